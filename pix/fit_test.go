package pix

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/run"
)

// countFits returns how many of the options one kernel reproduces, for float32 and for float16.
func countFits(t *testing.T, opts ...strided.Option) (counts [2]int) {
	if strided.ISA() == "generic" {
		t.Skip("the instruction set is generic")
	}
	var cache fitCache
	for _, option := range opts {
		var o run.Options
		require.NoError(t, o.Parse([]strided.Option{option}, run.OptionConversion))
		if cache.findFit(&o.Formula, kernel.Float32, kernel.Float32Planes) != nil {
			counts[0]++
		}
		if cache.findFit(&o.Formula, kernel.Float16, kernel.Float16Planes) != nil {
			counts[1]++
		}
	}
	return counts
}

func TestCommonFormulasHaveFits(t *testing.T) {
	zero, half, one := []float32{0}, []float32{0.5}, []float32{1}
	for name, option := range map[string]strided.Option{
		"none":             {},
		"0 to 1":           strided.Normalize(2, 255, zero, one),
		"-1 to 1":          strided.Normalize(2, 255, half, half),
		"-1 to 1 by 127.5": strided.Normalize(2, 127.5, one, one),
		"mean 127.5":       strided.Normalize(2, 1, []float32{127.5}, []float32{128}),
		"ImageNet":         strided.Normalize(2, 255, []float32{0.485, 0.456, 0.406}, []float32{0.229, 0.224, 0.225}),
		"ImageNet to 255":  strided.Normalize(2, 1, []float32{123.675, 116.28, 103.53}, []float32{58.395, 57.12, 57.375}),
		"CLIP":             strided.Normalize(2, 255, []float32{0.48145466, 0.4578275, 0.40821073}, []float32{0.26862954, 0.26130258, 0.27577711}),
		"affine":           strided.Affine(2, []float32{0.017, -0.3, 9}, half),
		"scale":            strided.Affine(0, []float32{-1.0 / 255}, nil),
	} {
		assert.Equal(t, [2]int{1, 1}, countFits(t, option), name)
	}
}

func TestMostRandomFormulasHaveFits(t *testing.T) {
	const optionCount = 200
	rng, opts := rand.New(rand.NewPCG(1, 2)), make([]strided.Option, optionCount)
	for i := range opts {
		generate := func() []float32 {
			return []float32{0.1 + rng.Float32()/2, 0.1 + rng.Float32()/2, 0.1 + rng.Float32()/2}
		}
		opts[i] = strided.Normalize(2, 255, generate(), generate())
	}
	for _, count := range countFits(t, opts...) {
		assert.GreaterOrEqual(t, count, optionCount*9/10)
	}
}
