package layout_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

func TestOffsets(t *testing.T) {
	for name, c := range map[string]struct {
		l              layout.Layout
		shape, offsets []int
	}{
		"scalar":                {layout.RowMajor(), []int{}, []int{0}},
		"transposed row":        {mustParse(t, "(1,3):(3,1)").Transpose(), []int{3, 1}, []int{0, 1, 2}},
		"stride of a unit axis": {mustParse(t, "(1,2,3):(-6,3,1)"), []int{1, 2, 3}, []int{0, 1, 2, 3, 4, 5}},
		"no columns":            {mustParse(t, "(1,0):(0,0)"), []int{1, 0}, []int{}},
		"no rows":               {mustParse(t, "(0,1):(0,0)"), []int{0, 1}, []int{}},
		"slice keeps the rank":  {layout.RowMajor(1, 5).Slice(1, 0, 2, 1), []int{1, 2}, []int{0, 1}},
		"backward":              {mustParse(t, "4:-2+8"), []int{4}, []int{8, 6, 4, 2}},
		"column-major":          {layout.ColumnMajor(2, 3), []int{2, 3}, []int{0, 2, 4, 1, 3, 5}},
		"permuted":              {layout.RowMajor(2, 1, 3).Transpose(1, 2, 0), []int{1, 3, 2}, []int{0, 3, 1, 4, 2, 5}},
		"channel blocks":        {layout.NCxHWx(layout.Dims{N: 1, H: 1, W: 2, C: 3}, 8), []int{1, 1, 2, 3}, []int{0, 1, 2, 8, 9, 10}},
		"Morton":                {layout.Morton(3, 4), []int{3, 4}, []int{0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13}},
		"wide Morton":           {layout.Morton(2, 7), []int{2, 7}, []int{0, 1, 4, 5, 8, 9, 12, 2, 3, 6, 7, 10, 11, 14}},
		"empty Morton":          {layout.Morton(0, 3), []int{0, 3}, []int{}},
		"empty blocks":          {layout.RowMajorBlockLinear(5, 0, 2, 2, 0).Flip(0).Flip(1), []int{5, 0}, []int{}},
		"large step":            {layout.RowMajor(3, 2).Slice(0, 1, 3, math.MaxInt), []int{1, 2}, []int{2, 3}},
		"large unit stride":     {layout.New(0, []int{1}, []int{math.MinInt}).Flip(0).Bytes(2), []int{1, 2}, []int{0, 1}},
		"empty and large":       {layout.RowMajor(0, math.MaxInt, math.MaxInt).Reshape(5, 0), []int{5, 0}, []int{}},
		"step across blocks":    {layout.RowMajorInterleaved(8, 2, 4, 0).Slice(0, 1, 8, 2).Select(1, 0), []int{4}, []int{1, 3, 9, 11}},
		"blocked diagonal":      {layout.Morton(4, 4).Diagonal(0, 1), []int{4}, []int{0, 3, 12, 15}},
	} {
		t.Run(name, func(t *testing.T) {
			checkProperties(t, c.l)
			assert.Equal(t, c.shape, c.l.Dimensions())
			assert.Equal(t, c.offsets, testutil.ListOffsets(c.l))
		})
	}
}

func TestAccessorsPanicOutOfRange(t *testing.T) {
	for _, coord := range [][]int{{3, 0}, {0, -1}, {0}, {0, 0, 0}} {
		assert.Panics(t, func() { layout.RowMajor(3, 4).At(coord...) })
	}
	for _, l := range []layout.Layout{layout.RowMajor(3, 4), layout.Morton(3, 4), {}} {
		for _, axis := range []int{-1, 2, 6} {
			assert.Panics(t, func() { l.Dim(axis) })
			assert.Panics(t, func() { l.Stride(axis) })
			assert.Panics(t, func() { l.AxisInto(nil, axis) })
		}
	}
}

func TestSlicesAreNotShared(t *testing.T) {
	modes := []layout.Mode{{2, 1}, {2, 10}}
	l := layout.FromModes(0, modes)
	modes[0].Stride, l.Axes()[0].Modes[1].Stride, l.Dimensions()[0] = 7, 7, 7
	assert.Equal(t, "((2,2)):((1,10))", l.String())
}

func TestEqualIgnoresRepresentation(t *testing.T) {
	for _, c := range [][2]string{
		{"((2,3)):((1,2))", "6:1"},
		{"((2,2,2)[2:6]):((1,10,12))", "4:1"},
		{"((4,2)[2:6]):((1,10))", "((2,2)):((1,8))"},
		{"((4,3)[3:7]):((1,10))", "((3,2)[2:6]):((1,9))"},
		{"(0,3):(1,2)+4", "(0,3):(9,9)"},
	} {
		assert.True(t, mustParse(t, c[0]).Equal(mustParse(t, c[1])), c)
	}
	assert.False(t, mustParse(t, "((4,2)[2:6]):((1,10))").Equal(mustParse(t, "((2,2)):((1,9))")))
}

func drawLayout(t *rapid.T, shape []int) layout.Layout {
	if rapid.Bool().Draw(t, "nested") {
		return testutil.DrawNested(t, shape)
	}
	return testutil.DrawOverlapping(t, shape)
}

// checkProperties compares every query of a small layout with the list of its offsets.
func checkProperties(t require.TestingT, l layout.Layout) {
	require.NoError(t, l.Err())
	parsed, err := layout.Parse(l.String())
	require.NoError(t, err)
	require.Equal(t, l.String(), parsed.String())
	require.True(t, l.Equal(parsed), "%v", l)
	require.True(t, l.Equal(layout.FromAxes(l.Offset(), l.Axes()...)), "%v", l)

	offsets := testutil.ListOffsets(l)
	require.Equal(t, offsets, testutil.ListOffsets(parsed))
	sorted := slices.Compact(slices.Sorted(slices.Values(offsets)))
	injective := len(sorted) == len(offsets)
	require.Equal(t, injective, l.IsInjective(), "%v", l)
	require.True(t, injective || !l.ProvedInjective(), "%v", l)
	if len(offsets) == 0 {
		require.Zero(t, l.Span())
		return
	}
	require.Equal(t, sorted[0], l.Lowest(), "%v", l)
	require.Equal(t, sorted[len(sorted)-1]+1, l.Span(), "%v", l)
	require.GreaterOrEqual(t, l.Capacity(), l.Span())
	require.Equal(t, slices.Equal(sorted, offsets) && l.Extent() == l.Count(), l.IsDense(), "%v", l)

	for i := 0; i < len(sorted); i += 1 + len(sorted)/40 {
		for offset := sorted[i] - 1; offset <= sorted[i]+1; offset++ {
			_, expected := slices.BinarySearch(sorted, offset)
			if coord, ok := l.Coord(offset); ok != expected || ok && l.At(coord...) != offset {
				require.Failf(t, "wrong Coord", "%v at offset %d gives %v, %v", l, offset, coord, ok)
			}
		}
	}
	for k, a := range l.Axes() {
		isUniform := true
		for i := range a.Length {
			isUniform = isUniform && a.At(i) == i*a.At(min(1, a.Length-1))
		}
		stride, ok := l.Stride(k)
		require.Equal(t, isUniform, ok, "%v", l)
		require.True(t, !ok || a.Length == 1 || stride == a.At(1), "%v", l)
	}
}

func TestAtIsTheSumOfDigitsTimesStrides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := drawLayout(t, testutil.DrawShape(t, 3, 14))
		axes := l.Axes()
		for coord := range testutil.EnumerateCoordinates(l.Dimensions()) {
			expected := l.Offset()
			for k, a := range axes {
				x, origin := a.Start+coord[k], a.Start
				for _, m := range a.Modes {
					expected += (x%m.Size - origin%m.Size) * m.Stride
					x, origin = x/m.Size, origin/m.Size
				}
			}
			if actual := l.At(coord...); actual != expected {
				t.Fatalf("%v at %v is %d, expected %d", l, coord, actual, expected)
			}
		}
		checkProperties(t, l)
	})
}

func TestSameAxesMatchesAlignedTiles(t *testing.T) {
	l := layout.RowMajorBlockLinear(64, 64, 4, 8, 0)
	getTile := func(row, col int) layout.Layout { return l.Subview([]int{row, col}, []int{16, 8}) }
	assert.True(t, getTile(0, 0).SameAxes(getTile(20, 24)))
	assert.Equal(t, getTile(0, 0).HashAxes(), getTile(20, 24).HashAxes())
	assert.False(t, getTile(0, 0).SameAxes(getTile(21, 24)))

	inline, twoModes := layout.RowMajor(6), mustParse(t, "((2,3)):((1,2))")
	assert.True(t, inline.SameAxes(twoModes))
	assert.Equal(t, inline.HashAxes(), twoModes.HashAxes())
}

func TestSameAxesDistinguishesPaddingAndStrides(t *testing.T) {
	layouts := []layout.Layout{
		mustParse(t, "((4,2)[0:7+1]):((1,8))"), mustParse(t, "((4,2)[0:7]):((1,8))"), mustParse(t, "((4,2)[0:7+1]):((1,9))"),
		layout.RowMajor(7), layout.RowMajor(7, 1), layout.RowMajor(14).Slice(0, 0, 14, 2), layout.RowMajor(),
	}
	for i, a := range layouts {
		for j, b := range layouts {
			assert.Equal(t, i == j, a.SameAxes(b), "%v and %v", a, b)
		}
		assert.True(t, a.SameAxes(a.WithOffset(5)))
		assert.False(t, a.SameAxes(layout.Layout{}) || layout.RowMajor(-1).SameAxes(a))
	}
}
