package layout_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

func TestUnusedStepDoesNotChangeCapacity(t *testing.T) {
	assert.Equal(t, 4, layout.RowMajor(3, 2).Slice(0, 1, 3, 1000).Capacity())
}

// A step is a view, with its expected shape and the mapping from its coordinates to those of its source.
type step struct {
	view   layout.Layout
	shape  []int
	source func(coord []int) []int
}

func replaceAt(s []int, k, value int) []int {
	s = slices.Clone(s)
	s[k] = value
	return s
}

func drawStep(t *rapid.T, l layout.Layout) step {
	shape := l.Dimensions()
	drawInt := func(lo, hi int) int { return rapid.IntRange(lo, hi).Draw(t, "n") }
	op := rapid.SampledFrom([]string{
		"slice", "reshape", "flip", "subview", "transpose", "select", "unsqueeze", "broadcast", "diagonal", "window",
	}).Draw(t, "op")
	if len(shape) == 0 || len(shape) == 1 && op == "diagonal" {
		op = "unsqueeze"
	}
	axis := drawInt(0, max(len(shape)-1, 0))
	switch op {
	case "slice":
		start := drawInt(0, shape[axis]/2)
		stop, stepSize := shape[axis]-drawInt(0, shape[axis]-start), drawInt(1, 8)
		return step{l.Slice(axis, start, stop, stepSize), replaceAt(shape, axis, (stop-start+stepSize-1)/stepSize),
			func(c []int) []int { return replaceAt(c, axis, start+c[axis]*stepSize) }}
	case "flip":
		return step{l.Flip(axis), shape, func(c []int) []int { return replaceAt(c, axis, shape[axis]-1-c[axis]) }}
	case "subview":
		origin, size := make([]int, len(shape)), make([]int, len(shape))
		for k, n := range shape {
			origin[k] = drawInt(0, n-1)
			size[k] = n - origin[k] - drawInt(0, n-origin[k]-1)
		}
		return step{l.Subview(origin, size), size, func(c []int) []int {
			for k := range c {
				c[k] += origin[k]
			}
			return c
		}}
	case "transpose":
		order := rapid.Permutation(testutil.ListOffsets(layout.RowMajor(len(shape)))).Draw(t, "order")
		permuted := make([]int, len(shape))
		for k, from := range order {
			permuted[k] = shape[from]
		}
		return step{l.Transpose(order...), permuted, func(c []int) []int {
			source := make([]int, len(c))
			for k, from := range order {
				source[from] = c[k]
			}
			return source
		}}
	case "select":
		index := drawInt(0, shape[axis]-1)
		return step{l.Select(axis, index), slices.Delete(shape, axis, axis+1), func(c []int) []int { return slices.Insert(c, axis, index) }}
	case "unsqueeze":
		axis = drawInt(0, len(shape))
		return step{l.Unsqueeze(axis), slices.Insert(shape, axis, 1), func(c []int) []int { return slices.Delete(c, axis, axis+1) }}
	case "broadcast":
		wide := append([]int{2}, shape...)
		wide[1+axis] = max(shape[axis], 2)
		return step{l.Broadcast(wide...), wide, func(c []int) []int { return replaceAt(c[1:], axis, c[1+axis]%shape[axis]) }}
	case "diagonal":
		other := (axis + drawInt(1, len(shape)-1)) % len(shape)
		lo, hi := min(axis, other), max(axis, other)
		return step{l.Diagonal(axis, other), slices.Concat(shape[:lo], shape[lo+1:hi], shape[hi+1:], []int{min(shape[lo], shape[hi])}),
			func(c []int) []int {
				i := c[len(c)-1]
				return slices.Insert(slices.Insert(c[:len(c)-1], lo, i), hi, i)
			}}
	case "window":
		size := drawInt(1, shape[axis])
		return step{l.Window(axis, size), append(replaceAt(shape, axis, shape[axis]-size+1), size),
			func(c []int) []int { return replaceAt(c[:len(shape)], axis, c[axis]+c[len(shape)]) }}
	}
	var target []int
	for rest := l.Count(); rest > 1; {
		n := drawInt(1, 12)
		for rest%n != 0 {
			n = n%rest + 1
		}
		target, rest = append(target, n), rest/n
	}
	return step{l.Reshape(target...), target, func(c []int) []int {
		index, source := layout.RowMajor(target...).At(c...), make([]int, len(shape))
		for k, n := range slices.Backward(shape) {
			source[k], index = index%n, index/n
		}
		return source
	}}
}

func TestViewsSelectExpectedElements(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := drawLayout(t, testutil.DrawShape(t, 3, 16))
		for i := 0; i < 5 && l.Count() > 0 && l.Count() < 5000; i++ {
			s := drawStep(t, l)
			if errors.Is(s.view.Err(), layout.ErrNeedsCopy) {
				continue
			}
			checkProperties(t, s.view)
			require.True(t, slices.Equal(s.shape, s.view.Dimensions()), "%v of %v, expected shape %v", s.view, l, s.shape)
			for c := range testutil.EnumerateCoordinates(s.shape) {
				if actual, expected := s.view.At(c...), l.At(s.source(slices.Clone(c))...); actual != expected {
					t.Fatalf("%v of %v at %v is %d, expected %d", s.view, l, c, actual, expected)
				}
			}
			l = s.view
		}
	})
}

func TestBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, size := drawLayout(t, testutil.DrawShape(t, 2, 12)), rapid.IntRange(1, 5).Draw(t, "size")
		var expected []int
		for _, offset := range testutil.ListOffsets(l) {
			for b := range size {
				expected = append(expected, offset*size+b)
			}
		}
		require.Equal(t, expected, testutil.ListOffsets(l.Bytes(size)))
		checkProperties(t, l.Bytes(size))
	})
}

func TestSliceClamped(t *testing.T) {
	const omitted = math.MaxInt
	for _, c := range []struct {
		start, stop, step int
		expected          []int // list(range(7))[start:stop:step] in Python
	}{
		{1, 5, 1, []int{1, 2, 3, 4}},
		{-3, omitted, 1, []int{4, 5, 6}},
		{-100, -1, 3, []int{0, 3}},
		{5, 2, 1, []int{}},
		{100, 200, 1, []int{}},
		{omitted, math.MinInt, -1, []int{6, 5, 4, 3, 2, 1, 0}},
		{-2, 0, -2, []int{5, 3, 1}},
		{100, -8, -3, []int{6, 3, 0}},
		{3, -1, -1, []int{}},
		{-8, -100, -1, []int{}},
		{-7, -100, -1, []int{0}},
		{4, math.MinInt, math.MinInt, []int{4}},
		{math.MinInt, omitted, math.MaxInt, []int{0}},
	} {
		view := layout.RowMajor(7).SliceClamped(0, c.start, c.stop, c.step)
		checkProperties(t, view)
		assert.Equal(t, c.expected, testutil.ListOffsets(view), "%d:%d:%d", c.start, c.stop, c.step)
	}
	assert.Equal(t, []int{0, 3}, layout.RowMajor(0, 3).SliceClamped(0, -1, -5, -1).Dimensions())
	assert.Equal(t, []int{11, 9, 3, 1}, testutil.ListOffsets(layout.RowMajorInterleaved(8, 2, 4, 0).Select(1, 0).SliceClamped(0, -1, 0, -2)))
}

func TestWithOffset(t *testing.T) {
	for _, l := range []layout.Layout{layout.RowMajor(3, 4).Flip(0), layout.Morton(3, 5).Flip(1), layout.RowMajor(0, 2)} {
		moved := l.WithOffset(l.Offset() + 7)
		checkProperties(t, moved)
		assert.True(t, moved.Equal(layout.FromAxes(l.Offset()+7, l.Axes()...)), "%v", moved)
	}
}
