package layout_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

func TestPaddingViews(t *testing.T) {
	l := layout.NCxHWx(layout.Dims{N: 2, H: 1, W: 2, C: 5}, 4)
	for _, image := range []layout.Layout{l.Select(0, 1), l.Slice(0, 1, 2, 1).Reshape(2, 5), l.Rearrange("n h w c -> n c (h w)", nil).Select(0, 1).Transpose()} {
		views, err := image.PaddingViews()
		require.NoError(t, err)
		require.Len(t, views, 1)
		assert.Equal(t, []int{25, 26, 27, 29, 30, 31}, testutil.ListOffsets(views[0]))
	}
	for _, whole := range []layout.Layout{layout.Contiguous(layout.KindRowMajor, 2, 3, 8).Slice(1, 0, 2, 1), layout.Morton(4, 4), l.Slice(0, 0, 0, 1)} {
		views, err := whole.PaddingViews()
		require.NoError(t, err)
		assert.Empty(t, views)
	}
	for _, cut := range []layout.Layout{
		l.Slice(3, 0, 3, 1), l.Slice(3, 0, 4, 1), l.Slice(3, 1, 5, 1), l.Slice(3, 0, 5, 4), l.Select(3, 4), l.Slice(3, 0, 2, 1).Flip(0).Bytes(2),
		layout.Morton(4, 4).Slice(0, 0, 2, 1), layout.NCxHWx(layout.Dims{N: 1, H: 2, W: 2, C: 3}, 4).Reshape(-1),
		mustParse(t, "((4,2)[0:7]):((1,8))"), mustParse(t, "(2,4[0:3+1]):(3,1)"),
	} {
		_, err := cut.PaddingViews()
		assert.ErrorIs(t, err, layout.ErrPadding, "%v", cut)
	}
}

func drawNamed(t *rapid.T) layout.Layout {
	n := func(maxValue int) int { return rapid.IntRange(1, maxValue).Draw(t, "n") }
	return rapid.SampledFrom([]func() layout.Layout{
		func() layout.Layout { return layout.RowMajorInterleaved(n(20), n(20), n(8), 0) },
		func() layout.Layout { return layout.ColumnMajorInterleaved(n(20), n(20), n(8), 0) },
		func() layout.Layout { return layout.RowMajorBlockLinear(n(20), n(20), n(8), n(8), 0) },
		func() layout.Layout { return layout.ColumnMajorBlockLinear(n(20), n(20), n(8), n(8), 0) },
		func() layout.Layout { return layout.NCxHWx(layout.Dims{N: n(3), H: n(3), W: n(3), C: n(20)}, n(8)) },
		func() layout.Layout { return layout.CxRSKx(layout.Dims{N: n(3), H: n(3), W: n(3), C: n(20)}, n(8)) },
		func() layout.Layout { return layout.Morton(n(20), n(20)) },
		func() layout.Layout { return layout.Morton(n(9), n(9), n(9)) },
	}).Draw(t, "kind")()
}

func TestElementsAndPaddingFillTheCapacityOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := drawNamed(t)
		capacity := l.Capacity()
		for range rapid.IntRange(0, 4).Draw(t, "views") {
			switch axis := rapid.IntRange(0, l.Rank()-1).Draw(t, "axis"); rapid.IntRange(0, 4).Draw(t, "op") {
			case 0:
				l = l.Transpose()
			case 1:
				l, capacity = l.Bytes(2), capacity*2
			case 2:
				l = l.Subview(make([]int, l.Rank()), l.Dimensions())
			default:
				l = l.Flip(axis)
			}
		}
		checkProperties(t, l)
		l, err := layout.Parse(l.String())
		require.NoError(t, err)
		require.Equal(t, capacity, l.Capacity())
		views, err := l.PaddingViews()
		require.NoError(t, err)
		offsets := testutil.ListOffsets(l)
		for _, v := range views {
			offsets = append(offsets, testutil.ListOffsets(v)...)
		}
		slices.Sort(offsets)
		require.Equal(t, testutil.ListOffsets(layout.RowMajor(capacity)), offsets)
	})
}
