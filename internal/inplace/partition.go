package inplace

import (
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// A partition divides an array into panels and chunks; see permuteInThreePasses.
type partition struct {
	sourcePanel, targetPanel, chunk []int // shapes
	grid                            []int // the number of whole chunks along each axis
}

// choosePartition returns the smallest panels that give long enough chunks.
func (lim *limits) choosePartition(p permutation) partition {
	for size := lim.minPanel; ; size = min(2*size, lim.maxPanel) {
		source, sourceAxis := choosePanelShape(p.shape, makeIdentity(len(p.shape)), size)
		target, targetAxis := choosePanelShape(p.shape, p.order, size)
		chunk := zipWith(source, target, func(a, b int) int { return min(a, b) })
		if axis := sourceAxis; axis == targetAxis {
			source[axis], target[axis] = chunk[axis], chunk[axis] // one slice need not divide the other
		}
		if intmath.Product(chunk) < lim.minChunk && size < lim.maxPanel {
			continue
		}
		covered := slices.Clone(p.shape)
		covered[sourceAxis] -= covered[sourceAxis] % source[sourceAxis]
		covered[targetAxis] -= covered[targetAxis] % target[targetAxis]
		return partition{source, target, chunk, zipWith(covered, chunk, divide)}
	}
}

// choosePanelShape returns a contiguous box of at most maxCount elements in an array whose axes nest
// in the given order, and the axis that it slices.
func choosePanelShape(shape, order []int, maxCount int) (panel []int, slicedAxis int) {
	panel = slices.Repeat([]int{1}, len(shape))
	for _, slicedAxis = range slices.Backward(order) {
		if shape[slicedAxis] > maxCount {
			panel[slicedAxis] = chooseSliceLength(shape[slicedAxis], maxCount)
			break
		}
		panel[slicedAxis] = shape[slicedAxis]
		maxCount /= shape[slicedAxis]
	}
	return panel, slicedAxis
}

// chooseSliceLength returns a length of at most limit that divides axisLength with a remainder of at
// most 1/64 of it. It prefers no remainder, and then a multiple of the vector width.
func chooseSliceLength(axisLength, limit int) int {
	for length := limit; 3*length > limit; length = axisLength / (axisLength/length + 1) {
		if axisLength%length == 0 {
			return length
		}
	}
	for step := 64; ; step /= 2 {
		for length := limit - limit%step; length > 0 && (2*length > limit || step == 1); length -= step {
			if axisLength%length <= axisLength/64 {
				return length
			}
		}
	}
}
