package testutil

import (
	"iter"

	"pgregory.net/rapid"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
)

// EnumerateCoordinates yields each coordinate of a shape in row-major order, in a slice that it reuses.
func EnumerateCoordinates(shape []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		coord := make([]int, len(shape))
		for count := intmath.Product(shape); count > 0 && yield(coord); count-- {
			for k := len(shape) - 1; k >= 0; k-- {
				if coord[k]++; coord[k] < shape[k] {
					break
				}
				coord[k] = 0
			}
		}
	}
}

// ListOffsets returns At of each coordinate, in row-major order.
func ListOffsets(l layout.Layout) []int {
	offsets := make([]int, 0, l.Count())
	for coord := range EnumerateCoordinates(l.Dimensions()) {
		offsets = append(offsets, l.At(coord...))
	}
	return offsets
}

// DrawShape draws a shape of up to maxRank axes, each of 1 to maxLength indices.
func DrawShape(t *rapid.T, maxRank, maxLength int) []int {
	return rapid.SliceOfN(rapid.IntRange(1, maxLength), 0, maxRank).Draw(t, "shape")
}

// DrawNested draws an injective layout of the given shape. Its axes are windows on up to four modes,
// which are stored in any order and direction, some with gaps between them.
func DrawNested(t *rapid.T, shape []int) layout.Layout {
	axes, modes := drawAxes(t, shape)
	stride := 1
	for _, m := range rapid.Permutation(modes).Draw(t, "order") {
		stride += rapid.SampledFrom([]int{0, 0, 0, 1}).Draw(t, "gap")
		m.Stride = stride * rapid.SampledFrom([]int{1, 1, 1, -1}).Draw(t, "direction")
		stride *= m.Size
	}
	return buildLayout(t, axes)
}

// DrawOverlapping draws a layout of the given shape with arbitrary small strides, so that it
// may not be injective.
func DrawOverlapping(t *rapid.T, shape []int) layout.Layout {
	axes, modes := drawAxes(t, shape)
	limit := rapid.SampledFrom([]int{4, 30, 300, 100_000}).Draw(t, "limit")
	for _, m := range modes {
		m.Stride = rapid.IntRange(-limit, limit).Draw(t, "stride")
	}
	return buildLayout(t, axes)
}

func drawAxes(t *rapid.T, shape []int) (axes []layout.Axis, modes []*layout.Mode) {
	axes = make([]layout.Axis, len(shape))
	for k, n := range shape {
		a, block := &axes[k], 1
		for _, size := range rapid.SliceOfN(rapid.SampledFrom([]int{2, 4, 3, 2, 6, 8, 5, 1}), 0, 3).Draw(t, "blocks") {
			if block*size <= 2*n {
				a.Modes, block = append(a.Modes, layout.Mode{Size: size}), block*size
			}
		}
		if a.Length = n; rapid.Bool().Draw(t, "shifted") {
			a.Start = rapid.IntRange(0, block).Draw(t, "start")
		}
		a.Modes = append(a.Modes, layout.Mode{Size: max(1, intmath.CeilDiv(a.Start+n, block))})
		for i := range a.Modes {
			modes = append(modes, &a.Modes[i])
		}
	}
	return axes, modes
}

// buildLayout puts the lowest element at or just above offset 0.
func buildLayout(t *rapid.T, axes []layout.Axis) layout.Layout {
	offset := rapid.IntRange(0, 5).Draw(t, "offset")
	for _, a := range axes {
		lowest := 0
		for i := range a.Length {
			lowest = min(lowest, a.At(i))
		}
		offset -= lowest
	}
	l := layout.FromAxes(offset, axes...)
	if l.Err() != nil {
		t.Fatal(l.Err())
	}
	return l
}
