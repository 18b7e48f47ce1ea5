package layout_test

import (
	"errors"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

func TestWindowsThatShareOneElementOverlap(t *testing.T) {
	for _, a := range []int{0, 1, 3, 4} {
		for _, b := range []int{0, 1, 3, 4} {
			assert.True(t, layout.Overlaps(layout.New(a, []int{2, 2}, []int{3, 1}), layout.New(b, []int{2, 2}, []int{3, 1})))
		}
	}
}

// These calls would not finish if they enumerated the elements.
func TestLargeLayouts(t *testing.T) {
	const n = 1 << (bits.UintSize/2 - 2)
	m := layout.RowMajor(n, n)
	assert.False(t, layout.Overlaps(m.Slice(1, 0, n, 2), m.Slice(1, 1, n, 2)))
	assert.False(t, layout.Overlaps(m.Slice(1, 0, n/2, 1), m.Slice(1, n/2, n, 1)))
	assert.True(t, layout.Overlaps(m.Slice(1, 0, n/2+1, 1), m.Slice(1, n/2, n, 1)))
	assert.True(t, layout.New(0, []int{n, n}, []int{n, n + 1}).IsInjective())
	assert.False(t, layout.New(0, []int{n + 2, n + 1}, []int{n, n + 1}).IsInjective())

	z := layout.Morton(n, n).Subview([]int{3, 5}, []int{n - 4, n - 9})
	coord, ok := z.Coord(z.At(n/3, n/5))
	assert.True(t, ok)
	assert.Equal(t, []int{n / 3, n / 5}, coord)
	assert.Equal(t, n*n, layout.Morton(n, n).Capacity())
}

// Conway and Guy's sequence has distinct subset sums, and gives a search nothing to prune.
func newConwayGuyLayout(n int) layout.Layout {
	u := []int{0, 1}
	for k := 1; k < n; k++ {
		u = append(u, 2*u[k]-u[k-int(math.Round(math.Sqrt(float64(2*k))))])
	}
	strides := make([]int, n)
	for k := range strides {
		strides[k] = u[n] - u[k]
	}
	return layout.New(0, slices.Repeat([]int{2}, n), strides)
}

func TestAdversarialStrides(t *testing.T) {
	l := newConwayGuyLayout(20)
	assert.False(t, l.ProvedInjective())
	assert.True(t, l.IsInjective())
	assert.False(t, layout.Overlaps(l.Select(7, 0), l.Select(7, 1)))
}

func TestOverlapsAndEqualAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := testutil.DrawShape(t, 3, 9)
		a := drawLayout(t, shape)
		if rapid.Bool().Draw(t, "reshaped") {
			shape = testutil.DrawShape(t, 3, 9)
		}
		b := drawLayout(t, shape)
		offsetsA, offsetsB := testutil.ListOffsets(a), testutil.ListOffsets(b)
		require.Equal(t, slices.Equal(a.Dimensions(), shape) && slices.Equal(offsetsA, offsetsB), a.Equal(b))
		slices.Sort(offsetsA)
		expected := slices.ContainsFunc(offsetsB, func(offset int) bool {
			_, found := slices.BinarySearch(offsetsA, offset)
			return found
		})
		require.Equal(t, expected, layout.Overlaps(a, b), "%v and %v", a, b)
		require.Equal(t, expected, layout.Overlaps(b, a), "%v and %v", b, a)
	})
}

func TestViewsOfNamedLayoutsAreProvedInjective(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := drawNamed(t)
		for range 4 {
			require.True(t, l.ProvedInjective(), "%v", l)
			axis := rapid.IntRange(0, l.Rank()-1).Draw(t, "axis")
			start := rapid.IntRange(0, l.Dim(axis)-1).Draw(t, "start")
			stop := rapid.IntRange(start+1, l.Dim(axis)).Draw(t, "stop")
			if view := l.Slice(axis, start, stop, rapid.IntRange(1, 4).Draw(t, "step")); !errors.Is(view.Err(), layout.ErrNeedsCopy) {
				l = view.Flip(axis).Transpose()
			}
		}
	})
}

// mortonBits is the number of bits of the largest Morton layout in these tests.
const mortonBits = bits.UintSize - 4

// Two subviews of one injective layout overlap exactly if their index ranges intersect on every axis.
func TestOverlapsOnLargeBlockedSubviews(t *testing.T) {
	parents := []layout.Layout{layout.RowMajorBlockLinear(1<<(mortonBits/2)-3, 1<<(mortonBits/2)-5, 7, 12, 0)}
	for _, rank := range []int{2, 3, 5, 10} {
		parents = append(parents, layout.Morton(slices.Repeat([]int{1 << min(mortonBits/rank, 12)}, rank)...))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, parent := range parents {
		for trial := range 12 {
			views, separatedAxis := [2]layout.Layout{parent, parent}, random.IntN(parent.Rank())
			for axis, length := range parent.Dimensions() {
				// The ranges share index middle, except that one axis of every other trial is cut there.
				middle := 1 + random.IntN(length-1)
				starts, stops := [2]int{random.IntN(middle), random.IntN(middle)}, [2]int{length - random.IntN(length-middle), length - random.IntN(length-middle)}
				if axis == separatedAxis {
					starts[1], stops[0] = middle, middle+trial%2
				}
				for i := range views {
					views[i] = views[i].Slice(axis, starts[i], stops[i], 1)
				}
			}
			a, b := views[0], views[1].Flip(0).Transpose()
			require.Equal(t, trial%2 == 1, layout.Overlaps(a, b), "%v and %v", a, b)
			require.Equal(t, trial%2 == 1, layout.MayOverlap(a, b, 200_000), "%v and %v", a, b)
		}
	}
}

func TestOverlapsOnDerivedMortonViews(t *testing.T) {
	const n = 1 << min(mortonBits/3, 12)
	window := layout.Morton(n, n, n).Subview([]int{1, 3, 5}, []int{n - 2, n - 6, n - 8})
	even, odd := window.Slice(2, 0, n-8, 2), window.Slice(2, 1, n-8, 2)
	assert.False(t, layout.Overlaps(even, odd))
	assert.False(t, layout.Overlaps(window.Select(1, 77), window.Slice(1, 78, n-6, 1)))
	assert.True(t, layout.Overlaps(window.Select(1, 78), window.Slice(1, 78, n-6, 1)))
	assert.True(t, layout.Overlaps(window, window.WithOffset(window.Offset()+12345)))
	assert.False(t, layout.Overlaps(window.Bytes(2).Select(3, 0), window.Bytes(2).Select(3, 1)))

	// A new axis stores a second copy of the even indices at the odd offsets, or at even ones.
	stack := func(stride int) layout.Layout {
		return layout.FromAxes(even.Offset(), append(even.Axes(), layout.Axis{Modes: []layout.Mode{{2, stride}}, Length: 2})...)
	}
	interleaved, colliding := stack(12345), stack(12346)
	assert.False(t, interleaved.ProvedInjective() || colliding.ProvedInjective())
	assert.True(t, interleaved.IsInjective())
	assert.False(t, colliding.IsInjective())

	repeated := window.Broadcast(2, n-2, n-6, n-8)
	assert.False(t, repeated.IsInjective())
	coord, ok := repeated.Coord(window.At(n/3, n/5, n/7))
	require.True(t, ok)
	assert.Equal(t, []int{n / 3, n / 5, n / 7}, coord[1:])
}

// The modes of each window span more than an int, although the windows do not.
func TestOverlapsNearMaxInt(t *testing.T) {
	const large = math.MaxInt / 8
	axis := layout.Axis{Modes: []layout.Mode{{4, large}, {2, 3*large + 1}}, Start: 3, Length: 3}
	other := layout.Axis{Modes: []layout.Mode{{4, large + 2}, {2, 3*large + 13}}, Start: 3, Length: 3}
	l := layout.FromAxes(0, axis, other)
	require.NoError(t, l.Err())
	offsets := testutil.ListOffsets(l)
	for shift := range 12 {
		expected := slices.ContainsFunc(offsets, func(offset int) bool { return slices.Contains(offsets, offset+shift) })
		assert.Equal(t, expected, layout.MayOverlap(l, l.WithOffset(shift), math.MaxInt), "shift %d", shift)
	}
}

func TestMayOverlapIsConservative(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawLayout(t, testutil.DrawShape(t, 3, 12)), drawLayout(t, testutil.DrawShape(t, 3, 12))
		overlaps := layout.Overlaps(a, b)
		require.Equal(t, overlaps, layout.MayOverlap(a, b, math.MaxInt))
		require.True(t, layout.MayOverlap(a, b, rapid.IntRange(-1, 20).Draw(t, "maxSteps")) || !overlaps)
	})
	l := newConwayGuyLayout(20)
	assert.True(t, layout.MayOverlap(l.Select(7, 0), l.Select(7, 1), 100), "the views are disjoint, but that takes more steps")

	matrix, mayOverlap := layout.RowMajor(1000, 1000), true
	assert.Zero(t, testing.AllocsPerRun(10, func() { mayOverlap = layout.MayOverlap(matrix.Slice(1, 0, 500, 1), matrix.Slice(1, 500, 1000, 1), 4) }))
	assert.False(t, mayOverlap)
}
