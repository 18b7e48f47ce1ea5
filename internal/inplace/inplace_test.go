package inplace

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

// A referenceCopier is the array followed by the scratch. It moves one element at a time.
type referenceCopier struct {
	t      *rapid.T
	memory []int
}

func (c *referenceCopier) Copy(dst, src int, loops []nest.Loop) {
	var shape, dstStrides, srcStrides []int
	for _, l := range loops {
		shape, dstStrides, srcStrides = append(shape, l.N), append(dstStrides, l.Dst), append(srcStrides, l.Src)
	}
	to, from := layout.New(dst, shape, dstStrides), layout.New(src, shape, srcStrides)
	if layout.Overlaps(to, from) {
		c.t.Fatalf("the copy from %v to %v overlaps", from, to)
	}
	srcOffsets := testutil.ListOffsets(from)
	for i, offset := range testutil.ListOffsets(to) {
		c.memory[offset] = c.memory[srcOffsets[i]]
	}
}

func drawPermutation(t *rapid.T, maxLength, maxCount int) (shape, order []int) {
	for range rapid.IntRange(2, 7).Draw(t, "rank") {
		n := rapid.OneOf(rapid.IntRange(1, 5), rapid.IntRange(17, 64), rapid.IntRange(64, maxLength)).Draw(t, "length")
		if len(shape) > 0 && rapid.IntRange(0, 5).Draw(t, "square") == 0 {
			n = shape[len(shape)-1]
		}
		if n <= maxCount/intmath.Product(shape) {
			shape = append(shape, n)
		}
	}
	return shape, rapid.Permutation(makeIdentity(len(shape))).Draw(t, "order")
}

// With small limits, small arrays exercise every method.
func TestEveryMethodMatchesReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 4 {
			shape, order := drawPermutation(t, 300, 10_000)
			lim := limits{
				maxGroup:   rapid.IntRange(1, 200).Draw(t, "maxGroup"),
				minPanel:   rapid.IntRange(1, 64).Draw(t, "minPanel"),
				maxTile:    rapid.IntRange(1, 300).Draw(t, "maxTile"),
				minRun:     rapid.IntRange(1, 200).Draw(t, "minRun"),
				minChunk:   rapid.IntRange(1, 64).Draw(t, "minChunk"),
				maxSegment: rapid.IntRange(1, 40).Draw(t, "maxSegment"),
			}
			lim.maxBuffered = lim.minPanel + rapid.IntRange(0, 64).Draw(t, "maxBuffered")
			lim.maxPanel = lim.minPanel + rapid.IntRange(0, 4000).Draw(t, "maxPanel")

			schedule, count := lim.newSchedule(newPermutation(shape, order)), intmath.Product(shape)
			copier := referenceCopier{t, makeIdentity(count + schedule.ScratchCount)}
			schedule.Run(&copier)
			expected := testutil.ListOffsets(layout.RowMajor(shape...).Transpose(order...))
			require.True(t, slices.Equal(expected, copier.memory[:count]), "shape %v, order %v", shape, order)
		}
	})
}

func TestScratchIsBounded(t *testing.T) {
	checkScratch := func(t require.TestingT, shape, order []int) {
		require.LessOrEqual(t, NewSchedule(shape, order, 1).ScratchCount, intmath.Product(shape)/64*3+3<<20, "shape %v, order %v", shape, order)
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 8 {
			shape, order := drawPermutation(t, 1<<20, 1<<29)
			checkScratch(t, shape, order)
		}
	})

	// Short prime axes cannot be sliced, so they give the smallest chunks. Each chunk costs one bit,
	// and the bits must fit in the 1/64 of the array that the scratch leaves.
	for _, shape := range [][]int{{61, 61, 61, 61}, {31, 61, 61, 61, 31}, {2, 61, 59, 61, 59, 2}, {7, 61, 61, 61, 61, 3}} {
		order := makeIdentity(len(shape))
		slices.Reverse(order)
		checkScratch(t, shape, order)
		lim := limits{minPanel: 1, minChunk: 8, maxPanel: 2<<20 + intmath.Product(shape)/64}
		assert.GreaterOrEqual(t, intmath.Product(lim.choosePartition(permutation{shape, order}).chunk), 8)
	}
}
