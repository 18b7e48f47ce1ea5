// Package chunk divides an array's coordinates into boxes that fit a buffer.
package chunk

import (
	"iter"
	"slices"
)

// A Box is the part of an array that starts at Origin and has Shape.
type Box struct{ Origin, Shape []int }

// Cover yields, in row-major order, boxes of boxShape that cover an array with no empty axis. The
// last box along an axis may be shorter.
func Cover(arrayShape, boxShape []int) iter.Seq[Box] {
	return func(yield func(Box) bool) {
		for b := range CoverReusingBox(arrayShape, boxShape) {
			if !yield(Box{slices.Clone(b.Origin), slices.Clone(b.Shape)}) {
				return
			}
		}
	}
}

// CoverReusingBox is [Cover] without an allocation for each box. The caller must not modify or retain one.
func CoverReusingBox(arrayShape, boxShape []int) iter.Seq[Box] {
	return func(yield func(Box) bool) {
		b := Box{make([]int, len(arrayShape)), make([]int, len(arrayShape))}
		for {
			for axis, start := range b.Origin {
				b.Shape[axis] = min(boxShape[axis], arrayShape[axis]-start)
			}
			if !yield(b) {
				return
			}
			axis := len(arrayShape) - 1
			for ; axis >= 0 && boxShape[axis] >= arrayShape[axis]-b.Origin[axis]; axis-- {
				b.Origin[axis] = 0
			}
			if axis < 0 {
				return
			}
			b.Origin[axis] += boxShape[axis]
		}
	}
}

// ChooseContiguousShape returns the shape of the largest box of at most maxCount elements that is
// contiguous in a row-major array. The box has at least one element.
func ChooseContiguousShape(arrayShape []int, maxCount int) []int {
	shape := make([]int, len(arrayShape))
	for axis := len(arrayShape) - 1; axis >= 0; axis-- {
		shape[axis] = max(1, min(arrayShape[axis], maxCount))
		maxCount /= arrayShape[axis]
	}
	return shape
}
