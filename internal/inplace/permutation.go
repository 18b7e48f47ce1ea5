package inplace

import (
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// A permutation takes a row-major source array to a row-major target array.
// Every list of lengths or strides in this package is indexed by source axis.
type permutation struct {
	shape []int
	order []int // the source axes, from the target's outermost to its innermost
}

// newPermutation drops axes of length 1 and merges axes that stay adjacent.
func newPermutation(shape, order []int) permutation {
	target := getDenseStrides(shape, order)
	var p permutation
	var strides []int
	for axis, n := range shape {
		switch last := len(strides) - 1; {
		case n == 1:
		case last >= 0 && strides[last] == n*target[axis]:
			p.shape[last] *= n
			strides[last] = target[axis]
		default:
			p.shape, strides = append(p.shape, n), append(strides, target[axis])
		}
	}
	p.order = makeIdentity(len(p.shape))
	intmath.SortBy(p.order, func(axis *int) int { return -strides[*axis] })
	return p
}

// splitBatch splits off a first axis that stays first.
func (p permutation) splitBatch() (batchCount int, rest permutation) {
	if p.order[0] != 0 {
		return 1, p
	}
	rest.shape = p.shape[1:]
	for _, axis := range p.order[1:] {
		rest.order = append(rest.order, axis-1)
	}
	return p.shape[0], rest
}

// splitRun splits off a last axis that stays last.
func (p permutation) splitRun() (rest permutation, runLength int) {
	last := len(p.shape) - 1
	if p.order[last] != last {
		return p, 1
	}
	return permutation{p.shape[:last], p.order[:last]}, p.shape[last]
}

func (p permutation) getSourceStrides() []int {
	return getDenseStrides(p.shape, makeIdentity(len(p.shape)))
}
func (p permutation) getTargetStrides() []int { return getDenseStrides(p.shape, p.order) }

// getDenseStrides returns the strides of a dense array whose axes nest in the given order.
func getDenseStrides(shape, order []int) []int {
	strides, stride := make([]int, len(shape)), 1
	for _, axis := range slices.Backward(order) {
		strides[axis] = stride
		stride *= shape[axis]
	}
	return strides
}

// getOffset returns the offset under strides of the element at a linear index,
// when the axes of shape nest in the given order.
func getOffset(index int, shape, order, strides []int) int {
	offset := 0
	for _, axis := range slices.Backward(order) {
		offset += index % shape[axis] * strides[axis]
		index /= shape[axis]
	}
	return offset
}

func makeIdentity(rank int) []int {
	order := make([]int, rank)
	for i := range order {
		order[i] = i
	}
	return order
}

func prepend(first int, rest []int) []int { return append([]int{first}, rest...) }

// zipWith combines two lists axis by axis.
func zipWith(a, b []int, f func(a, b int) int) []int {
	c := make([]int, len(a))
	for i := range c {
		c[i] = f(a[i], b[i])
	}
	return c
}

func multiply(a, b int) int { return a * b }
func divide(a, b int) int   { return a / b }
