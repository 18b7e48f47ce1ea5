package layout

import (
	"math"
	"math/bits"
	"slices"
)

// Each exported constructor and view is an inlinable wrapper of a method that works in place,
// because a Layout is large enough that each copy of it is a measurable part of the cost.

// New returns the layout that maps coordinate c to offset + Σ c[k]·strides[k].
// Lengths may be 0, and strides 0 or negative, but no element may have a negative offset.
func New(offset int, shape, strides []int) (l Layout) {
	l.initStrided(offset, shape, strides)
	return l
}

// initStrided requires the zero Layout, as do the other init methods.
func (l *Layout) initStrided(offset int, shape, strides []int) {
	if len(shape) != len(strides) {
		l.failf(ErrShape, "shape %v has %d axes, but strides %v has %d", slices.Clone(shape), len(shape), slices.Clone(strides), len(strides))
		return
	}
	l.offset = offset
	if len(shape) <= maxInlineRank {
		for axis, length := range shape {
			l.modes[axis] = Mode{length, strides[axis]}
		}
		if l.rank, l.isInline = uint8(len(shape)), true; l.summarizeInline() {
			return
		}
	}
	axes := makeAxes(new(axisBuffer), len(shape))
	for axis, length := range shape {
		axes[axis] = axisState{length: length, stride: strides[axis]}
	}
	l.setAxes(axes)
}

// RowMajor returns the packed layout in which the last axis varies fastest, as in Go and C.
func RowMajor(shape ...int) (l Layout) {
	l.initPacked(shape, len(shape)-1, -1)
	return l
}

// ColumnMajor returns the packed layout in which the first axis varies fastest, as in Fortran.
func ColumnMajor(shape ...int) (l Layout) {
	l.initPacked(shape, 0, 1)
	return l
}

// initPacked assigns strides from fastestAxis on, in the given direction.
func (l *Layout) initPacked(shape []int, fastestAxis, direction int) {
	if len(shape) <= maxInlineRank {
		count := 1
		for axis := fastestAxis; uint(axis) < uint(len(shape)); axis += direction {
			l.modes[axis] = Mode{shape[axis], count}
			high, low := bits.Mul(uint(count), uint(shape[axis]))
			if count = int(low); high != 0 || low > math.MaxInt {
				count = 0
			}
		}
		if count > 0 {
			l.count, l.span, l.rank, l.isInline, l.isProvedInjective = count, count, uint8(len(shape)), true, true
			return
		}
	}
	axes, stride := makeAxes(new(axisBuffer), len(shape)), 1
	for axis := fastestAxis; uint(axis) < uint(len(shape)); axis += direction {
		axes[axis] = axisState{length: shape[axis], stride: stride}
		// If this overflows so does the count, which setAxes reports unless the layout is empty.
		stride = mulOrZero(stride, max(shape[axis], 1))
	}
	l.setAxes(axes)
}

// FromAxes returns the layout that maps coordinate c to offset + Σ axes[k].At(c[k]).
func FromAxes(offset int, axes ...Axis) (l Layout) {
	l.initAxes(offset, axes)
	return l
}

func (l *Layout) initAxes(offset int, axes []Axis) {
	states := makeAxes(new(axisBuffer), len(axes))
	for axis, a := range axes {
		if err := a.validate(axis); err != nil {
			l.setError(err)
			return
		}
		states[axis] = newAxisState(a)
		l.isCut = l.isCut || len(a.Modes) > 1 && !a.isPadded() && a.isPartial()
	}
	l.offset = offset
	l.setAxes(states)
}

// FromModes returns the layout in which each axis covers the whole product of its modes,
// the first of which varies fastest.
func FromModes(offset int, axes ...[]Mode) Layout {
	// An array, because the compiler moves modes that are stored through a slice to the heap.
	var buffer [maxInlineRank]Axis
	if len(axes) <= len(buffer) {
		for axis, modes := range axes {
			buffer[axis] = newFullAxis(modes)
		}
		return FromAxes(offset, buffer[:len(axes)]...)
	}
	fullAxes := make([]Axis, len(axes))
	for axis, modes := range axes {
		fullAxes[axis] = newFullAxis(slices.Clone(modes))
	}
	return FromAxes(offset, fullAxes...)
}
