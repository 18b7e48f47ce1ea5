package benchmark

import (
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// computeSourceStrides returns the shape of the destination of a permutation, and the source's stride for each of its axes.
// It does not use package layout, so that the reference is independent of the code under test.
func (c Case) computeSourceStrides() (shape, strides []int) {
	for _, axis := range c.Order {
		shape, strides = append(shape, c.Shape[axis]), append(strides, intmath.Product(c.Shape[axis+1:]))
	}
	return shape, strides
}

// newGoLoop returns the hand-written nested loop for the permutation c: it writes dst in order and reads src by its strides.
// It merges adjacent axes beforehand, and moves contiguous rows with copy.
func newGoLoop[T any](dst, src []T, c Case) func() {
	shape, strides := mergeAxes(c.computeSourceStrides())
	dst = dst[:c.Count()]
	return func() { runGoLoop(dst, src, shape, strides) }
}

func runGoLoop[T any](dst, src []T, shape, strides []int) {
	if len(shape) > 2 {
		n := len(dst) / shape[0]
		for i := range shape[0] {
			runGoLoop(dst[i*n:][:n], src[i*strides[0]:], shape[1:], strides[1:])
		}
		return
	}
	rowCount, columnCount, rowStride, columnStride := shape[0], shape[1], strides[0], strides[1]
	for i := range rowCount {
		row := dst[i*columnCount:][:columnCount]
		if columnStride == 1 {
			copy(row, src[i*rowStride:])
			continue
		}
		for j := range row {
			row[j] = src[i*rowStride+j*columnStride]
		}
	}
}

// mergeAxes drops axes of extent 1 and merges adjacent axes, but returns at least two.
func mergeAxes(shape, strides []int) (mergedShape, mergedStrides []int) {
	for i, n := range shape {
		if last := len(mergedShape) - 1; last >= 0 && mergedStrides[last] == n*strides[i] {
			mergedShape[last], mergedStrides[last] = mergedShape[last]*n, strides[i]
		} else if n > 1 {
			mergedShape, mergedStrides = append(mergedShape, n), append(mergedStrides, strides[i])
		}
	}
	for len(mergedShape) < 2 {
		mergedShape, mergedStrides = slices.Insert(mergedShape, 0, 1), slices.Insert(mergedStrides, 0, 0)
	}
	return mergedShape, mergedStrides
}

// RunReference writes the result of the permutation c to dst, one element at a time.
func RunReference(dst, src []byte, c Case) {
	shape, strides := c.computeSourceStrides()
	coord, offset := make([]int, len(shape)), 0
	for i := range c.Count() {
		copy(dst[i*c.ElementBytes:][:c.ElementBytes], src[offset*c.ElementBytes:])
		for axis := len(shape) - 1; axis >= 0; axis-- {
			offset += strides[axis]
			if coord[axis]++; coord[axis] < shape[axis] {
				break
			}
			coord[axis], offset = 0, offset-shape[axis]*strides[axis]
		}
	}
}
