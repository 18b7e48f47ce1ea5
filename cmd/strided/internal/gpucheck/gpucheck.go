// Package gpucheck compares a Vulkan device, the GPU model's emulator and the CPU.
package gpucheck

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/internal/gpucase"
	"github.com/strided/strided/tile/warp"
	"github.com/strided/strided/vulkan"
)

// CheckSeed checks the copy for a seed, of about count elements. Two seeds in three use the model's
// choice of schedule, and the third a random one.
func CheckSeed(d *vulkan.Device, model warp.Device, seed uint64, count int) (report vulkan.Report, err error) {
	c := gpucase.GenerateCopy(seed, count)
	var plan *warp.Plan
	if seed%3 == 2 {
		plan, err = model.PlanWith(c.To, c.From, c.ElementBytes, gpucase.GenerateSchedule(seed))
	} else {
		plan, err = model.Plan(c.To, c.From, c.ElementBytes)
	}
	if err == nil {
		report, err = checkPlan(d, plan, c)
	}
	if err != nil {
		return report, fmt.Errorf("seed %d, %v: %w", seed, c, err)
	}
	return report, nil
}

// checkPlan compares the device with the emulator, and the emulator with the CPU.
func checkPlan(d *vulkan.Device, plan *warp.Plan, c gpucase.Copy) (vulkan.Report, error) {
	report, err := d.Validate(plan)
	if err != nil {
		return report, err
	}
	src, emulated := make([]byte, plan.SrcBytes), make([]byte, plan.DstBytes)
	benchmark.FillRandom(src)
	expected := slices.Clone(emulated)
	if _, err := plan.Emulate(emulated, src); err != nil {
		return report, err
	}
	if err := strided.Copy(expected, c.To.Bytes(c.ElementBytes), src, c.From.Bytes(c.ElementBytes)); err != nil {
		return report, err
	}
	return report, CompareWithCPU("emulator", emulated, expected)
}

// CompareWithCPU returns an error that names the first byte in which two results of equal length differ.
func CompareWithCPU(name string, actual, expected []byte) error {
	if bytes.Equal(actual, expected) {
		return nil
	}
	i := 0
	for actual[i] == expected[i] {
		i++
	}
	return fmt.Errorf("the %s's result differs from the CPU's at byte %d: got %#02x, expected %#02x", name, i, actual[i], expected[i])
}
