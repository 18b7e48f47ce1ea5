package layout_test

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/layout"
)

func TestErrorsNameTheValues(t *testing.T) {
	const sqrtMaxInt = 1 << (bits.UintSize / 2)
	m, blocked := layout.RowMajor(3, 4), layout.RowMajorInterleaved(16, 2, 4, 0)
	for _, c := range []struct {
		l    layout.Layout
		kind error
		text string
	}{
		{layout.Layout{}, layout.ErrUnset, "zero Layout"},
		{layout.New(8, []int{4}, []int{-42}), layout.ErrBounds, "offset -118"},
		{layout.New(0, []int{4}, []int{-1}), layout.ErrBounds, "offset -3"},
		{layout.New(-1, nil, nil), layout.ErrBounds, "-1"},
		{layout.New(0, []int{4, 2}, []int{1}), layout.ErrShape, "[4 2]"},
		{layout.New(math.MaxInt, []int{1}, []int{1}), layout.ErrOverflow, "(1):(1)+"},
		{layout.New(0, []int{2}, []int{math.MinInt}), layout.ErrOverflow, "(2):"},
		{layout.RowMajor(3, -4), layout.ErrShape, "[3 -4]"},
		{layout.RowMajor(sqrtMaxInt, sqrtMaxInt), layout.ErrOverflow, "overflows int"},
		{layout.RowMajor(slices.Repeat([]int{2}, 64)...), layout.ErrOverflow, "overflows int"},
		{layout.RowMajor(slices.Repeat([]int{1}, 65)...), layout.ErrShape, "rank 65"},
		{layout.RowMajor(slices.Repeat([]int{1}, 64)...).Bytes(2), layout.ErrShape, "rank 65"},
		{layout.Morton(sqrtMaxInt-1, sqrtMaxInt/2-1), layout.ErrOverflow, "shape"},
		{layout.Morton(3, -1), layout.ErrShape, "[3 -1]"},
		{layout.Contiguous(2, 3, 4, 0), layout.ErrShape, "Kind(2)"},
		{layout.Contiguous(layout.KindRowMajor, 3, 4, 3), layout.ErrShape, "pitch 3"},
		{layout.Contiguous(layout.KindRowMajor, 3, 4, -4), layout.ErrShape, "pitch -4"},
		{layout.Contiguous(layout.KindRowMajor, 3, 4, math.MaxInt), layout.ErrOverflow, "[3 4]"},
		{layout.RowMajorInterleaved(3, 4, 0, 0), layout.ErrShape, "of 0"},
		{layout.RowMajorBlockLinear(3, 4, sqrtMaxInt, sqrtMaxInt, 0), layout.ErrOverflow, "[3 4]"},
		{layout.FromModes(0, []layout.Mode{{-2, 1}, {-2, 1}}), layout.ErrShape, "-2"},
		{layout.FromModes(0, []layout.Mode{{sqrtMaxInt, 0}, {sqrtMaxInt, 0}}), layout.ErrOverflow, "axis 0"},
		{layout.FromAxes(0, layout.Axis{Modes: []layout.Mode{{4, 1}}, Start: 2, Length: 3}), layout.ErrBounds, "length 3"},
		{layout.RowMajor(1, 2, 3).Transpose(1, 0), layout.ErrShape, "[1 0]"},
		{m.Transpose(1, 1), layout.ErrShape, "[1 1]"},
		{m.Subview([]int{1, 1}, []int{3, 1}), layout.ErrBounds, "[3 1]"},
		{m.Subview([]int{math.MaxInt, 0}, []int{2, 1}), layout.ErrBounds, "[2 1]"},
		{m.Slice(2, 0, 1, 1), layout.ErrShape, "axis 2"},
		{m.Slice(0, 2, 1, 1), layout.ErrBounds, "2:1"},
		{m.Slice(0, 0, 1, 0), layout.ErrShape, "step 0"},
		{m.SliceClamped(0, 0, 1, 0), layout.ErrShape, "step must not be 0"},
		{m.SliceClamped(-1, 0, 1, 1), layout.ErrShape, "axis -1"},
		{m.Flip(0).WithOffset(7), layout.ErrBounds, "offset -1"},
		{m.WithOffset(math.MaxInt), layout.ErrOverflow, "(3,4):(4,1)+"},
		{m.Flip(-1), layout.ErrShape, "axis -1"},
		{m.Select(0, 3), layout.ErrBounds, "index 3"},
		{m.Squeeze(0), layout.ErrShape, "[3 4]"},
		{m.Unsqueeze(3), layout.ErrShape, "axis 3"},
		{m.Diagonal(1, 1), layout.ErrShape, "are both 1"},
		{m.Window(0, 4), layout.ErrShape, "size 4"},
		{m.Broadcast(4), layout.ErrShape, "[4]"},
		{m.AsStrided([]int{4}, []int{4}, 0), layout.ErrBounds, "0:13"},
		{m.Reshape(5, -1), layout.ErrShape, "[5 -1]"},
		{m.Reshape(-1, -1), layout.ErrShape, "[-1 -1]"},
		{m.Reshape(0, -1), layout.ErrShape, "[0 -1]"},
		{m.Transpose().Reshape(3, 4), layout.ErrNeedsCopy, "[3 4]"},
		{m.Bytes(0), layout.ErrShape, "size 0"},
		{m.Bytes(math.MaxInt / 4), layout.ErrOverflow, "(3,4):(4,1)"},
		{blocked.Slice(0, 0, 16, 3), layout.ErrNeedsCopy, "step 3"},
		{blocked.Window(0, 3), layout.ErrNeedsCopy, "axis 0"},
	} {
		require.ErrorIs(t, c.l.Err(), c.kind, c.text)
		assert.ErrorContains(t, c.l.Err(), c.text)

		later := c.l.Transpose().Subview(nil, nil).Broadcast(1).AsStrided(nil, nil, 0).Slice(0, 0, 0, 1).Flip(0).Reshape(1).
			Bytes(1).Rearrange("->", nil).Select(0, 0).Squeeze(0).Unsqueeze(0).Diagonal(0, 1).Window(0, 1).
			SliceClamped(0, 0, 0, 1).WithOffset(0)
		assert.Equal(t, c.l.Err(), later.Err(), "the first error is the one that is kept")
		assert.Zero(t, later.Count()+later.Rank()+later.Span()+later.Capacity()+later.Extent())
		assert.False(t, later.Equal(later) || later.IsDense() || later.IsInjective() || layout.Overlaps(later, m))
		assert.Contains(t, later.String(), c.text)
		assert.Panics(t, func() { later.At() })
	}
}
