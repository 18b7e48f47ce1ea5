// Package layout describes where the elements of an array are stored in a slice.
//
// A [Layout] is a function from coordinates to offsets. It accesses no data. One type covers
// strided views (transposed, sliced, flipped, broadcast) and blocked storage (interleaved,
// block-linear, NCxHWx, Morton order), and any two layouts of one shape define a copy.
//
// Offsets and strides count elements, and axes count from 0. No offset is negative.
//
// Calls chain. A step that fails returns a Layout that carries its error through every later step,
// to [Layout.Err] and to any function that takes it.
//
// Up to rank 6, constructors and views of strided layouts do not allocate. Those of other layouts
// allocate unless the result's axes are in a bounded cache of recent results.
package layout

import "slices"

const (
	// MaxRank is the maximum number of axes.
	MaxRank = 64
	// maxModeCount is the maximum number of modes in one axis.
	maxModeCount = 64
	// maxInlineRank is the maximum rank of a layout that is stored without a pointer.
	maxInlineRank = 6
)

// A Layout maps coordinates to offsets. It is an immutable value, and safe to share.
// Compare layouts with [Layout.Equal]. The zero value carries [ErrUnset].
//
// A layout that carries an error has rank 0 and no elements.
type Layout struct {
	// modes contains the axes of an inline layout. Unused entries are zero.
	modes                       [maxInlineRank]Mode
	offset, count, lowest, span int
	// extension contains the axes, or the error, of a layout that is not inline.
	extension *extension
	rank      uint8

	isInline          bool // valid, of rank at most maxInlineRank, and with one unpadded mode in each axis
	isProvedInjective bool
	isBlocked         bool // some axis has no uniform stride
	isCut             bool // a view has cut a blocked axis, or dropped its padding
}

// Err returns the error of the first step that failed in building l, or nil.
func (l Layout) Err() error {
	switch {
	case l.isInline:
		return nil
	case l.extension == nil:
		return ErrUnset
	}
	return l.extension.err
}

// Rank returns the number of axes.
func (l Layout) Rank() int { return int(l.rank) }

// Count returns the number of coordinates: the product of the lengths, so 1 at rank 0.
func (l Layout) Count() int { return l.count }

// Offset returns the offset of coordinate (0, …, 0).
func (l Layout) Offset() int { return l.offset }

// Lowest returns the lowest offset of any element, or 0 if l is empty.
func (l Layout) Lowest() int { return l.lowest }

// Span returns the highest offset + 1, which is the length that a slice needs, or 0 if l is empty.
func (l Layout) Span() int { return l.span }

// Extent returns the length of the range from the lowest offset to the highest, or 0 if l is empty.
func (l Layout) Extent() int { return l.span - l.lowest }

// IsBlocked reports whether some axis has no uniform stride.
func (l Layout) IsBlocked() bool { return l.isBlocked }

const axisOutOfRange = "layout: axis is negative, or not less than the rank"

// Dim returns the length of an axis. It panics if there is no such axis.
func (l Layout) Dim(axis int) int {
	if uint(axis) >= uint(l.rank) {
		panic(axisOutOfRange)
	}
	if !l.isInline {
		return l.extension.axes[axis].length
	}
	// The indices are constants because the compiler copies all of l for a variable index.
	switch axis {
	case 0:
		return l.modes[0].Size
	case 1:
		return l.modes[1].Size
	case 2:
		return l.modes[2].Size
	case 3:
		return l.modes[3].Size
	case 4:
		return l.modes[4].Size
	}
	return l.modes[5].Size
}

// Stride returns the distance between adjacent indices of an axis, or false if blocks make that
// distance vary. It panics if there is no such axis.
func (l Layout) Stride(axis int) (int, bool) {
	if uint(axis) >= uint(l.rank) {
		panic(axisOutOfRange)
	}
	if !l.isInline {
		return l.extension.axes[axis].stride, l.extension.isUniform[axis]
	}
	switch axis { // constant indices, as in Dim
	case 0:
		return l.modes[0].Stride, true
	case 1:
		return l.modes[1].Stride, true
	case 2:
		return l.modes[2].Stride, true
	case 3:
		return l.modes[3].Stride, true
	case 4:
		return l.modes[4].Stride, true
	}
	return l.modes[5].Stride, true
}

// Dimensions returns the length of each axis, in a new slice.
func (l Layout) Dimensions() []int {
	shape := make([]int, l.rank)
	for axis := range shape {
		shape[axis] = l.getAxis(axis).length
	}
	return shape
}

// Strides returns the stride of each axis in a new slice, or false if l is blocked or carries an error.
func (l Layout) Strides() ([]int, bool) {
	if l.isBlocked || l.Err() != nil {
		return nil, false
	}
	strides := make([]int, l.rank)
	for axis := range strides {
		strides[axis] = l.getAxis(axis).stride
	}
	return strides, true
}

// Axes returns a deep copy of the axes. FromAxes(l.Offset(), l.Axes()...) is equal to l.
func (l Layout) Axes() []Axis {
	modeCount := 0
	for axis := range l.Rank() {
		modeCount += len(l.getAxis(axis).getDeclared(new([1]Mode)).Modes)
	}
	axes, modes := make([]Axis, l.rank), make([]Mode, modeCount)
	for axis := range axes {
		axes[axis] = l.AxisInto(modes, axis)
		modes = modes[len(axes[axis].Modes):]
		axes[axis].Modes = slices.Clip(axes[axis].Modes)
	}
	return axes
}

// AxisInto returns one element of [Layout.Axes], and stores its modes in buffer if that has the
// capacity. It panics if there is no such axis.
func (l Layout) AxisInto(buffer []Mode, axis int) Axis {
	if uint(axis) >= uint(l.rank) {
		panic(axisOutOfRange)
	}
	a := l.getAxis(axis).getDeclared(new([1]Mode))
	return Axis{append(buffer[:0], a.Modes...), a.Start, a.Length, a.Padding, a.Lead}
}

// At returns the offset of a coordinate. Like indexing, it panics if the coordinate is out of
// range; it also panics if l carries an error.
func (l Layout) At(coord ...int) int { return l.computeOffset(coord) }

func (l *Layout) computeOffset(coord []int) int {
	if !l.isInline && l.Err() != nil {
		panic(l.Err())
	}
	if len(coord) != l.Rank() {
		panic(l.newCoordinateError(coord))
	}
	offset := l.offset
	for axis, index := range coord {
		a := l.getAxis(axis)
		if uint(index) >= uint(a.length) {
			panic(l.newCoordinateError(coord))
		}
		offset += a.computeOffset(index)
	}
	return offset
}

func (l *Layout) newCoordinateError(coord []int) error {
	return newError(ErrBounds, "At: coordinate %v is outside shape %v", slices.Clone(coord), l.Dimensions())
}

// Equal reports whether l and m have the same shape and the same offset at every coordinate,
// however they were built. A layout that carries an error equals nothing.
func (l Layout) Equal(m Layout) bool {
	if l.Err() != nil || m.Err() != nil || l.rank != m.rank || l.count > 0 && l.offset != m.offset {
		return false
	}
	for axis := range l.Rank() {
		a, b := l.getAxis(axis), m.getAxis(axis)
		if a.length != b.length || l.count > 0 && !a.hasSameOffsets(b) {
			return false
		}
	}
	return true
}

// SameAxes reports whether l and m differ at most in their offset: their axes are the same after
// [Axis.Simplify], and so is their padding. Aligned tiles of one blocked layout are an example. With
// [Layout.HashAxes] it makes a layout the key of a cache. Neither allocates.
func (l Layout) SameAxes(m Layout) bool { return l.hasSameAxes(&m) }

func (l *Layout) hasSameAxes(m *Layout) bool {
	if l.rank != m.rank || l.isCut != m.isCut || l.Err() != nil || m.Err() != nil {
		return false
	}
	if l.extension != nil && l.extension == m.extension {
		return true
	}
	for axis := range l.Rank() {
		if !l.getAxis(axis).isEquivalent(m.getAxis(axis)) {
			return false
		}
	}
	return true
}

// HashAxes returns a hash that is equal for layouts for which [Layout.SameAxes] is true.
// It may change between releases.
func (l Layout) HashAxes() uint64 {
	var hash uint64
	if l.extension != nil {
		hash = l.extension.equivalenceHash
	} else {
		hash = hashModes(0, l.modes[:l.rank])
	}
	return hash ^ hash>>32 // callers may use the low bits
}

// IsDense reports whether the elements are contiguous in row-major order, from any offset.
// For column-major order, call it on l.Transpose().
func (l Layout) IsDense() bool {
	if l.count == 0 {
		return l.Err() == nil
	}
	packedStride := 1
	for axis := l.Rank() - 1; axis >= 0; axis-- {
		a := l.getAxis(axis)
		if a.isBlocked || a.length > 1 && a.stride != packedStride {
			return false
		}
		packedStride *= a.length
	}
	return true
}
