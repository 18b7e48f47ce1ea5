package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/strided/strided/cmd/strided/internal/gpubench"
	"github.com/strided/strided/cmd/strided/internal/gpucheck"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/tile/warp"
	"github.com/strided/strided/vulkan"
)

type gpuCmd struct {
	Device string `placeholder:"DEVICE" help:"An index from \"strided info\", or a part of a device's name or kind. By default, the first."`

	Validate gpuValidateCmd `cmd:"" help:"Validate the GPU model against a Vulkan device, address by address."`
	Bench    gpuBenchCmd    `cmd:"" help:"Time permutations on a Vulkan device."`
}

type gpuValidateCmd struct {
	Copies    int    `default:"200" placeholder:"N" help:"How many seeded copies to run (200)."`
	Seed      uint64 `placeholder:"N" help:"The seed of the first copy (0)."`
	Elements  int    `default:"10000" placeholder:"N" help:"The approximate maximum of elements in a copy (10000)."`
	WarpWidth int    `placeholder:"LANES" help:"Model warps of this width, instead of the one that the driver reports."`
	Layer     bool   `help:"Enable Khronos's validation layer, and fail if it reports anything."`
}

func (c *gpuValidateCmd) Run(ctx context.Context, parent *gpuCmd, out io.Writer) error {
	const maxElementCount = 1 << 20
	if c.Copies < 1 || c.Elements < 1 || c.Elements > maxElementCount {
		return fmt.Errorf("--copies = %d and --elements = %d, expected at least 1 each, and at most %d elements", c.Copies, c.Elements, maxElementCount)
	}
	var (
		mu       sync.Mutex
		layerErr error
	)
	options := vulkan.Options{Device: parent.Device}
	if c.Layer {
		options.Layer = func(message string) {
			mu.Lock()
			defer mu.Unlock()
			layerErr = cmp.Or(layerErr, fmt.Errorf("the validation layer reports: %s", message))
		}
	}
	d, err := vulkan.Open(options)
	if err != nil {
		return err
	}
	total, err := c.checkCopies(ctx, d, out)
	if err := cmp.Or(err, d.Close(), layerErr); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "The device, the emulator and the CPU agree on %d copies:\n%d kernels, %d workgroups, %d threads, %d accesses and %d bytes of results.\n",
		c.Copies, total.Kernels, total.Workgroups, total.Threads, total.Accesses, total.Bytes)
	return err
}

func (c *gpuValidateCmd) checkCopies(ctx context.Context, d *vulkan.Device, out io.Writer) (total vulkan.Report, err error) {
	model := d.Model()
	model.WarpWidth = cmp.Or(c.WarpWidth, model.WarpWidth)
	_, err = fmt.Fprintln(out, d.Info())
	for i := 0; i < c.Copies && err == nil; i++ {
		var report vulkan.Report
		report, err = gpucheck.CheckSeed(d, model, c.Seed+uint64(i), c.Elements)
		total.Add(report)
		err = cmp.Or(err, ctx.Err())
	}
	return total, err
}

type gpuBenchCmd struct {
	Shape      string         `xor:"source" placeholder:"SHAPE" help:"Time a row-major array of this shape, such as 8191x8193."`
	Axes       string         `placeholder:"ORDER" help:"With --shape: the order of the result's axes, such as 0,2,3,1 (reversed)."`
	Type       string         `aliases:"dtype" placeholder:"TYPE" help:"With --shape: the element type, or its size in bytes (float32)."`
	Cases      string         `xor:"source" placeholder:"FILE" help:"Time the cases of a table, as \"strided bench --cases\" does."`
	Random     int            `xor:"source" placeholder:"N" help:"Time N seeded shapes of 128 to 512 MiB."`
	Seed       uint64         `placeholder:"N" help:"With --random: the seed (0)."`
	Match      *regexp.Regexp `default:"." placeholder:"REGEXP" help:"Time only the cases whose name or group matches."`
	Candidates int            `default:"1" placeholder:"N" help:"Time the model's N best schedules for each case (1)."`
	Schedule   []string       `sep:"none" placeholder:"TEXT" help:"Also time this schedule, written as \"strided explain\" prints it. May be repeated."`
	Limit      float64        `placeholder:"MIB" help:"Shrink each case to this size. The default is 2 MiB on a software device, and no limit on others."`
	JSON       bool           `name:"json" help:"Print a line of JSON for each case, with the time of every schedule."`
}

func (c *gpuBenchCmd) Run(ctx context.Context, parent *gpuCmd, out io.Writer) error {
	const maxCandidateCount, maxRandomCount = 1000, 1000
	switch {
	case c.Candidates < 1 || c.Candidates > maxCandidateCount:
		return fmt.Errorf("--candidates = %d, expected 1 to %d", c.Candidates, maxCandidateCount)
	case c.Random < 0 || c.Random > maxRandomCount:
		return fmt.Errorf("--random = %d, expected 1 to %d", c.Random, maxRandomCount)
	case !(c.Limit >= 0):
		return fmt.Errorf("--limit = %v, expected a positive number of MiB", c.Limit)
	}
	schedules, err := parseSchedules(c.Schedule)
	if err != nil {
		return err
	}
	cases, err := c.listCases()
	if err != nil {
		return err
	}
	if cases = benchmark.SelectCases(cases, c.Match); len(cases) == 0 {
		return fmt.Errorf("--match %q matches no case's name or group", c.Match)
	}
	d, err := vulkan.Open(vulkan.Options{Device: parent.Device})
	if err != nil {
		return err
	}
	defer d.Close()
	if c.Limit == 0 && d.Info().Kind == "software" {
		c.Limit = 2
	}
	for i := range cases {
		if limit := c.Limit * (1 << 20); limit > 0 && limit < float64(cases[i].Bytes()) {
			cases[i] = gpubench.ShrinkCase(cases[i], int(limit))
		}
		if cases[i].Bytes() > benchmark.MaxBufferBytes {
			return fmt.Errorf("%s has %d bytes, expected at most %d MiB", cases[i].Name, cases[i].Bytes(), benchmark.MaxBufferBytes>>20)
		}
	}
	options := gpubench.Options{CandidateCount: c.Candidates, Schedules: schedules}
	if c.JSON {
		return gpubench.PrintJSON(ctx, out, d, cases, options)
	}
	return gpubench.PrintTable(ctx, out, d, cases, options)
}

func (c *gpuBenchCmd) listCases() ([]benchmark.Case, error) {
	switch {
	case c.Shape+c.Axes+c.Type+c.Cases != "":
		return (&benchCopiesCmd{Shape: c.Shape, Axes: c.Axes, Type: c.Type, Cases: c.Cases}).listCases()
	case c.Random > 0:
		return gpubench.GenerateCases(c.Seed, c.Random), nil
	}
	return gpubench.ListStandardCases()
}

func parseSchedules(texts []string) (schedules []warp.Schedule, err error) {
	for _, text := range texts {
		s, err := warp.ParseSchedule(text)
		if err != nil {
			return nil, fmt.Errorf("--schedule: %w", err)
		}
		schedules = append(schedules, s)
	}
	return schedules, nil
}

// modelFlags select the GPU that a command models.
type modelFlags struct {
	Model     string `xor:"model" placeholder:"GPU" help:"The GPU to model: h100 or h200 (h100)."`
	WarpWidth int    `xor:"model" placeholder:"LANES" help:"Model a generic GPU with warps of this width, a power of two up to 128."`
}

func (f modelFlags) getDevice() (warp.Device, error) {
	switch name := strings.ToLower(f.Model); {
	case f.WarpWidth != 0:
		return warp.Generic(f.WarpWidth), nil
	case name == "" || name == "h100":
		return warp.H100(), nil
	case name == "h200":
		return warp.H200(), nil
	}
	return warp.Device{}, fmt.Errorf("--model = %q, expected h100 or h200", f.Model)
}
