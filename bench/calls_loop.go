package main

import (
	"slices"
	"unsafe"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/layout"
)

// This file has the baselines of the calls benchmark, and its buffers.

// allocateOperands returns a destination, and a source of distinct values.
func allocateOperands[D, S any](memory *callMemory, dstLength, srcLength int) ([]D, []S) {
	return allocateOperand[D](&memory.dst, dstLength), allocateOperand[S](&memory.src, srcLength)
}

func allocateOperand[T any](buffer *[]byte, length int) []T {
	if _, isPointer := any((*T)(nil)).(**int); isPointer {
		pointers, targets := make([]*int, length), make([]int, 1009)
		for i := range pointers {
			pointers[i] = &targets[i%len(targets)]
		}
		return any(pointers).([]T)
	}
	byteCount := length * int(unsafe.Sizeof(*new(T)))
	if len(*buffer) < byteCount {
		*buffer = make([]byte, 2*byteCount)
		benchmark.FillRandom(*buffer)
	}
	operand, _ := strided.As[T]((*buffer)[:byteCount]) // T has no pointers
	return operand
}

// viewBytes returns a function that returns the memory of s.
func viewBytes[T any](s []T) func() []byte {
	return func() []byte {
		return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
	}
}

// A loopNest is four nested loops in the order of the destination, outermost first.
type loopNest struct {
	dst, src                      int
	shape, dstStrides, srcStrides [4]int
}

// newLoopNest takes strided layouts of rank 4 at most.
func newLoopNest(to, from layout.Layout) *loopNest {
	n := &loopNest{dst: to.Offset(), src: from.Offset(), shape: [4]int{1, 1, 1, 1}}
	dstStrides, _ := to.Strides()
	srcStrides, _ := from.Strides()
	var axes []int
	for axis := range to.Rank() {
		if to.Dim(axis) > 1 {
			axes = append(axes, axis)
		}
	}
	slices.SortFunc(axes, func(a, b int) int { return max(dstStrides[b], -dstStrides[b]) - max(dstStrides[a], -dstStrides[a]) })
	for i, axis := range axes {
		level := 4 - len(axes) + i
		n.shape[level], n.dstStrides[level], n.srcStrides[level] = to.Dim(axis), dstStrides[axis], srcStrides[axis]
	}
	return n
}

// getMatrix returns the offsets of one iteration of the two outer loops. The compiler inlines it.
func (n *loopNest) getMatrix(i, j int) (dst, src int) {
	return n.dst + i*n.dstStrides[0] + j*n.dstStrides[1], n.src + i*n.srcStrides[0] + j*n.srcStrides[1]
}

func copyByLoop[T any](dst, src []T, n *loopNest) {
	if n.dstStrides[3] == 1 && n.srcStrides[3] == 1 {
		copyRowsByLoop(dst, src, n)
		return
	}
	length, dstStride, srcStride := n.shape[3], n.dstStrides[3], n.srcStrides[3]
	for i := range n.shape[0] {
		for j := range n.shape[1] {
			dstStart, srcStart := n.getMatrix(i, j)
			for k := range n.shape[2] {
				to, from := dstStart+k*n.dstStrides[2], srcStart+k*n.srcStrides[2]
				for range length {
					dst[to] = src[from]
					to, from = to+dstStride, from+srcStride
				}
			}
		}
	}
}

func copyRowsByLoop[T any](dst, src []T, n *loopNest) {
	length := n.shape[3]
	for i := range n.shape[0] {
		for j := range n.shape[1] {
			to, from := n.getMatrix(i, j)
			for range n.shape[2] {
				copy(dst[to:to+length], src[from:])
				to, from = to+n.dstStrides[2], from+n.srcStrides[2]
			}
		}
	}
}

func fillByLoop[T any](dst []T, value T, n *loopNest) {
	length, stride := n.shape[3], n.dstStrides[3]
	for i := range n.shape[0] {
		for j := range n.shape[1] {
			start, _ := n.getMatrix(i, j)
			for k := range n.shape[2] {
				to := start + k*n.dstStrides[2]
				for range length {
					dst[to] = value
					to += stride
				}
			}
		}
	}
}

// goNumber is the types between which a Go conversion gives the result of Convert.
type goNumber interface {
	uint8 | int16 | int32 | float32 | float64
}

func convertByLoop[D, S goNumber](dst []D, src []S, n *loopNest) {
	length, dstStride, srcStride := n.shape[3], n.dstStrides[3], n.srcStrides[3]
	for i := range n.shape[0] {
		for j := range n.shape[1] {
			dstStart, srcStart := n.getMatrix(i, j)
			for k := range n.shape[2] {
				to, from := dstStart+k*n.dstStrides[2], srcStart+k*n.srcStrides[2]
				for range length {
					dst[to] = D(src[from])
					to, from = to+dstStride, from+srcStride
				}
			}
		}
	}
}

// newMatrixLoop returns the copy between two blocked matrices, with the offsets of their rows and
// columns computed in advance.
func newMatrixLoop[T any](dst []T, to layout.Layout, src []T, from layout.Layout) func() {
	type offsetPair struct{ dst, src int }
	rows, columns := make([]offsetPair, to.Dim(0)), make([]offsetPair, to.Dim(1))
	for i := range rows {
		rows[i] = offsetPair{to.At(i, 0), from.At(i, 0)}
	}
	for j := range columns {
		columns[j] = offsetPair{to.At(0, j) - to.Offset(), from.At(0, j) - from.Offset()}
	}
	return func() {
		for _, row := range rows {
			for _, column := range columns {
				dst[row.dst+column.dst] = src[row.src+column.src]
			}
		}
	}
}

func interleaveByLoop[T any](dst []T, planes [][]T) {
	for i := range planes[0] {
		frame := dst[i*len(planes):][:len(planes)]
		for k, plane := range planes {
			frame[k] = plane[i]
		}
	}
}

func deinterleaveByLoop[T any](planes [][]T, src []T) {
	for k, plane := range planes {
		for i := range plane {
			plane[i] = src[i*len(planes)+k]
		}
	}
}

// flipByLoop reverses the middle axis of a row-major array in place. row is scratch for the last axis.
func flipByLoop[T any](data []T, length int, row []T) {
	for matrix := range slices.Chunk(data, length*len(row)) {
		if len(row) == 1 {
			slices.Reverse(matrix)
			continue
		}
		for i, j := 0, length-1; i < j; i, j = i+1, j-1 {
			top, bottom := matrix[i*len(row):][:len(row)], matrix[j*len(row):][:len(row)]
			copy(row, top)
			copy(top, bottom)
			copy(bottom, row)
		}
	}
}
