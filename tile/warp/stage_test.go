package warp

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
	"github.com/strided/strided/tile"
)

// A shader derives most stage addresses from a few others. Each such shortcut must agree with the
// address that the emulator computes from coordinates.
func TestStageAddressShortcuts(t *testing.T) {
	d, rng := H100(), rand.New(rand.NewPCG(1, 1))
	drawOneOf := func(values ...int) int { return values[rng.IntN(len(values))] }
	var useCounts [3]int
	for range 1500 {
		shape := []int{drawOneOf(1, 1, 3, 40), drawOneOf(3, 64, 200, 301), drawOneOf(2, 96, 256, 333)}
		from := layout.RowMajor(shape...).Transpose(rng.Perm(3)...)
		if rng.IntN(8) == 0 {
			from = from.Flip(rng.IntN(3))
		}
		regions, err := d.listRegions(layout.RowMajor(from.Dimensions()...), from, drawOneOf(1, 2, 4))
		require.NoError(t, err)
		s := Schedule{Tile: Block(drawOneOf(8, 32, 64, 96), drawOneOf(3, 16, 64)), Threads: tile.Shape{H: drawOneOf(8, 16, 32), W: drawOneOf(2, 4)}, LoadVector: drawOneOf(4, 16), StoreVector: drawOneOf(2, 4, 16), AlignBytes: drawOneOf(0, 16, 32)}
		k, err := d.fitSchedule(regions[0], s)
		if err != nil {
			continue
		}
		swizzle, _ := cute.NewSwizzle(drawOneOf(0, 0, 0, 2), 2, drawOneOf(2, 4, 6))
		pitch := k.Loops[0].Stage
		if k.setArrangement(Arrangement{swizzle, drawOneOf(pitch, pitch*k.Store.Vector, 128), drawOneOf(0, 4, 16)}) != nil {
			continue
		}
		w := k.newWorkgroup(rng.IntN(k.Groups))
		stepsPerRun := k.Store.getStepsPerRun()
		for range 20 {
			step, thread, unit := rng.IntN(k.Store.Steps), rng.IntN(k.Threads), rng.IntN(k.Store.Vector)
			v := w.getStoreVector(step, thread)
			if v.high-v.low != k.Store.Vector {
				continue
			}
			baseStep, baseUnit, distance := step, unit, 0
			if k.ConstantStride {
				baseUnit, distance = 0, unit*pitch*k.BytesPerUnit
			}
			if k.RunStepBytes > 0 {
				baseStep, distance = step%stepsPerRun, distance+step/stepsPerRun*k.RunStepBytes
			}
			if k.VectorStepBytes > 0 {
				baseStep, distance = baseStep-step%stepsPerRun, distance+step%stepsPerRun*k.VectorStepBytes
			}
			for i, isUsed := range []bool{k.ConstantStride, k.RunStepBytes > 0, k.VectorStepBytes > 0} {
				if isUsed {
					useCounts[i]++
				}
			}
			base := w.getStoreVector(baseStep, thread)
			require.Equal(t, w.getSourceAddress(&v, unit), w.getSourceAddress(&base, baseUnit)+distance, "%v from %v", k.Schedule, from)
		}
	}
	assert.Greater(t, slices.Min(useCounts[:]), 500)
}
