package chunk

import (
	"math"
	"slices"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
)

// An Array is a strided array in memory or in a file. A box of it is cheap to access if it consists
// of long runs, which are sequences of elements that are adjacent in storage order.
type Array struct {
	shape, strides []int
	order          []int // the axes that occupy storage, innermost first
}

// NewArray describes an array with no empty axis. A run includes any gaps between its elements.
func NewArray(shape, strides []int) Array {
	a := Array{shape: shape, strides: strides}
	for axis, stride := range strides {
		if stride != 0 && shape[axis] > 1 {
			a.order = append(a.order, axis)
		}
	}
	intmath.SortBy(a.order, func(axis *int) int { return intmath.Abs(strides[*axis]) })
	return a
}

// measureRun returns the length of the runs in a box of the given shape, and the index in a.order of
// the first axis that the box covers only in part, or len(a.order).
func (a Array) measureRun(shape []int) (length, partialIndex int) {
	length = 1
	for i, axis := range a.order {
		if length *= shape[axis]; shape[axis] < a.shape[axis] {
			return length, i
		}
	}
	return length, len(a.order)
}

// Runs describes the runs of a box in an array.
type Runs struct {
	Count, Length int
	Offset        func(runIndex int) int
}

// ListRuns returns the runs of b, by ascending offset.
func (a Array) ListRuns(b Box) Runs {
	length, partialIndex := a.measureRun(b.Shape)
	outerAxes := a.order[min(partialIndex+1, len(a.order)):]
	count, firstOffset := 1, 0
	for _, axis := range outerAxes {
		count *= b.Shape[axis]
	}
	for axis, start := range b.Origin {
		firstOffset += start * a.strides[axis]
	}
	return Runs{count, length, func(runIndex int) int {
		offset := firstOffset
		for _, axis := range outerAxes {
			offset += runIndex % b.Shape[axis] * a.strides[axis]
			runIndex /= b.Shape[axis]
		}
		return offset
	}}
}

// GetPackedLayout returns the layout of b in a buffer that concatenates its runs.
func (a Array) GetPackedLayout(b Box) layout.Layout {
	strides, stride := make([]int, len(a.shape)), 1
	for _, axis := range a.order {
		strides[axis] = stride
		stride *= b.Shape[axis]
	}
	return layout.New(0, b.Shape, strides)
}

// ChooseStreamShape returns the shape of the boxes in which to copy a to a row-major stream. It is
// the smallest, of minCount to maxCount elements, whose runs in a reach runLength or cannot grow.
func (a Array) ChooseStreamShape(minCount, maxCount, runLength int) []int {
	maxLength, _ := a.measureRun(ChooseContiguousShape(a.shape, maxCount))
	for count := minCount; ; count = min(2*count, maxCount) {
		shape := ChooseContiguousShape(a.shape, count)
		if length, _ := a.measureRun(shape); length >= min(runLength, maxLength) {
			return shape
		}
	}
}

// ChooseCopyShape returns the shape of the boxes in which to copy a to an array that can be written in
// any order. It doubles the shorter of the two arrays' runs until both reach runLength or the box has
// maxCount elements. A transpose gets runs of about √maxCount.
func (a Array) ChooseCopyShape(to Array, maxCount, runLength int) []int {
	shape := slices.Repeat([]int{1}, len(a.shape))
	for {
		minLength, axis := math.MaxInt, -1
		for _, operand := range []Array{to, a} {
			if length, partialIndex := operand.measureRun(shape); partialIndex < len(operand.order) && length < minLength {
				minLength, axis = length, operand.order[partialIndex]
			}
		}
		if minLength >= runLength {
			break
		}
		extent := min(2*shape[axis], a.shape[axis], maxCount/(intmath.Product(shape)/shape[axis]))
		if extent <= shape[axis] {
			break
		}
		shape[axis] = extent
	}
	for axis, length := range a.shape { // equalizes the extents, so that the last box is not much smaller
		shape[axis] = intmath.CeilDiv(length, intmath.CeilDiv(length, shape[axis]))
	}
	return shape
}
