package asm

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/strided/strided/asm/describe"
	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/kernel/kerneltest"
)

func TestColorDescriptionsMatchReference(t *testing.T) {
	for _, target := range slices.Concat(slices.Collect(maps.Values(colorTargets))...) {
		for _, spec := range kernel.ListColorSpecs() {
			program := describe.Color(target, spec)
			simulate := func(dst, src kerneltest.Buffer, a *kernel.ColorArgs) error {
				_, err := ir.Simulate(target, program, ir.Buffer(dst), ir.Buffer(src), a, new(kernel.Args))
				return err
			}
			assert.NoError(t, kerneltest.SweepColor(t, spec, target.Width/spec.From.UnitPixelCount(), simulate), target.Name)
		}
	}
}
