package main

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
)

// This file pairs each entry point with its loop.

var oneWorker = strided.Workers(1)

// A viewBuilder builds a layout anew in each call, as a user's program does.
type viewBuilder func() layout.Layout

// An elementBinder binds the calls for one element type.
type elementBinder interface {
	bindCopy(memory *callMemory, to, from viewBuilder) boundCall
	bindPlan(memory *callMemory, to, from viewBuilder) boundCall
	bindCopyToDense(memory *callMemory, from viewBuilder) boundCall
	bindDense(memory *callMemory, from viewBuilder) boundCall
	bindWrite(memory *callMemory, from viewBuilder) boundCall
	bindFill(memory *callMemory, to viewBuilder) boundCall
	bindPermute(memory *callMemory, shape, order []int, inPlace bool) boundCall
	bindPlanes(memory *callMemory, planeCount, frameCount int, split bool) boundCall
	bindShift(memory *callMemory, shape [3]int, distance int) boundCall
	bindFlip(memory *callMemory, shape [3]int) boundCall
}

type binderOf[T any] struct{}

func (binderOf[T]) bindCopy(memory *callMemory, to, from viewBuilder) boundCall {
	dst, src := allocateOperands[T, T](memory, to().Span(), from().Span())
	c := boundCall{
		call: func() error { return strided.Copy(dst, to(), src, from(), oneWorker) },
		loop: newCopyLoop(dst, to(), src, from()), output: viewBytes(dst), buildViews: func() { useViews(to(), from()) },
	}
	if !to().IsBlocked() && !from().IsBlocked() {
		size := int(unsafe.Sizeof(dst[0]))
		equalDst, equalSrc := allocateOperands[T, T](memory, countEqualTraffic(to(), from(), size), countEqualTraffic(to(), from(), size))
		c.limit = func() {
			useViews(to(), from())
			copy(equalDst, equalSrc)
		}
	}
	return c
}

// useViews takes layouts as strided.Copy does, and does nothing with them.
func useViews(to, from layout.Layout) { keepAlive(&to, &from) }

func useView(l layout.Layout) { keepAlive(&l, nil) }

//go:noinline
func keepAlive(_, _ *layout.Layout) {}

// countEqualTraffic returns the number of elements in a contiguous copy that accesses as many cache lines as two strided views.
func countEqualTraffic(to, from layout.Layout, size int) int {
	const lineBytes = 64
	byteCount := 0
	for _, l := range []layout.Layout{to, from} {
		n, rowBytes, rowCount := newLoopNest(l, l), size, 1
		for level, length := range slices.Backward(n.shape[:]) {
			if strideBytes := intmath.Abs(n.dstStrides[level]) * size; rowCount == 1 && strideBytes < rowBytes+lineBytes {
				rowBytes += (length - 1) * strideBytes
			} else {
				rowCount *= length
			}
		}
		byteCount += rowCount * max(rowBytes, lineBytes)
	}
	return intmath.CeilDiv(byteCount, 2*size)
}

func newCopyLoop[T any](dst []T, to layout.Layout, src []T, from layout.Layout) func() {
	if to.IsBlocked() || from.IsBlocked() {
		return newMatrixLoop(dst, to, src, from)
	}
	n := newLoopNest(to, from)
	return func() { copyByLoop(dst, src, n) }
}

func (binderOf[T]) bindPlan(memory *callMemory, to, from viewBuilder) boundCall {
	dst, src := allocateOperands[T, T](memory, to().Span(), from().Span())
	plan, _ := strided.NewPlan[T](to(), from(), oneWorker) // Run reports a nil plan
	return boundCall{call: func() error { return plan.Run(dst, src) }, loop: newCopyLoop(dst, to(), src, from()), output: viewBytes(dst)}
}

func getRowMajor(l layout.Layout) layout.Layout { return layout.RowMajor(l.Dimensions()...) }

func (binderOf[T]) bindCopyToDense(memory *callMemory, from viewBuilder) boundCall {
	dst, src := allocateOperands[T, T](memory, from().Count(), from().Span())
	return boundCall{
		call: func() error { return strided.CopyToDense(dst, src, from(), oneWorker) },
		loop: newCopyLoop(dst, getRowMajor(from()), src, from()), output: viewBytes(dst), buildViews: func() { useView(from()) },
	}
}

func (binderOf[T]) bindDense(memory *callMemory, from viewBuilder) boundCall {
	dst, src := allocateOperands[T, T](memory, from().Count(), from().Span())
	n := newLoopNest(getRowMajor(from()), from())
	return boundCall{
		call: func() (err error) {
			dst, err = strided.Dense(src, from(), oneWorker)
			return err
		},
		loop: func() {
			dst = make([]T, len(dst))
			copyByLoop(dst, src, n)
		},
		output: func() []byte { return viewBytes(dst)() }, allocates: true, buildViews: func() { useView(from()) },
	}
}

// bindWrite writes to a bytes.Buffer. Its loop packs the whole view first.
func (binderOf[T]) bindWrite(memory *callMemory, from viewBuilder) boundCall {
	packed, src := allocateOperands[T, T](memory, from().Count(), from().Span())
	pack, packedBytes := newCopyLoop(packed, getRowMajor(from()), src, from()), viewBytes(packed)()
	var w bytes.Buffer
	return boundCall{
		call: func() error {
			w.Reset()
			_, err := strided.Write(&w, src, from(), oneWorker)
			return err
		},
		loop: func() {
			w.Reset()
			pack()
			w.Write(packedBytes)
		},
		output: w.Bytes, buildViews: func() { useView(from()) },
	}
}

func (binderOf[T]) bindFill(memory *callMemory, to viewBuilder) boundCall {
	dst, value := allocateOperands[T, T](memory, to().Span(), 1)
	n := newLoopNest(to(), to())
	return boundCall{
		call: func() error { return strided.Fill(dst, to(), value[0], oneWorker) },
		loop: func() { fillByLoop(dst, value[0], n) }, output: viewBytes(dst), buildViews: func() { useView(to()) },
	}
}

// bindPermute's loop in place permutes to a second array, which it keeps, and copies that back.
func (binderOf[T]) bindPermute(memory *callMemory, shape, order []int, inPlace bool) boundCall {
	from := layout.RowMajor(shape...).Transpose(order...)
	dst, src := allocateOperands[T, T](memory, from.Count(), from.Count())
	n := newLoopNest(getRowMajor(from), from)
	c := boundCall{loop: func() { copyByLoop(dst, src, n) }, output: viewBytes(dst)}
	switch {
	case inPlace:
		temporary := make([]T, len(dst))
		c.call, c.reset = func() error { return strided.PermuteInPlace(dst, shape, order, oneWorker) }, func() { copy(dst, src) }
		c.loop = func() {
			copyByLoop(temporary, dst, n)
			copy(dst, temporary)
		}
	case slices.Equal(order, []int{1, 0}):
		c.call = func() error { return strided.Transpose(dst, src, shape[0], shape[1], oneWorker) }
	default:
		c.call = func() error { return strided.Permute(dst, src, shape, order, oneWorker) }
	}
	return c
}

func (binderOf[T]) bindPlanes(memory *callMemory, planeCount, frameCount int, split bool) boundCall {
	dst, src := allocateOperands[T, T](memory, planeCount*frameCount, planeCount*frameCount)
	planes := make([][]T, planeCount)
	for k := range planes {
		planes[k] = slices.Clone(src[k*frameCount:][:frameCount])
	}
	if !split {
		return boundCall{
			call: func() error { return strided.Interleave(dst, planes, oneWorker) },
			loop: func() { interleaveByLoop(dst, planes) }, output: viewBytes(dst),
		}
	}
	return boundCall{
		call:   func() error { return strided.Deinterleave(planes, src, oneWorker) },
		loop:   func() { deinterleaveByLoop(planes, src) },
		output: func() []byte { return viewBytes(slices.Concat(planes...))() },
		reset: func() {
			for _, plane := range planes {
				clear(plane)
			}
		},
	}
}

// bindShift moves the middle axis of an array toward index 0, as a KV cache drops its oldest entries.
func (binderOf[T]) bindShift(memory *callMemory, shape [3]int, distance int) boundCall {
	matrixLength := shape[1] * shape[2]
	data, src := allocateOperands[T, T](memory, shape[0]*matrixLength, shape[0]*matrixLength)
	loop := func() {
		for matrix := range slices.Chunk(data, matrixLength) {
			copy(matrix, matrix[distance*shape[2]:])
		}
	}
	buildViews := func() {
		l := layout.RowMajor(shape[:]...)
		useViews(l.Slice(1, 0, shape[1]-distance, 1), l.Slice(1, distance, shape[1], 1))
	}
	return boundCall{
		call: func() error {
			l := layout.RowMajor(shape[:]...)
			return strided.Copy(data, l.Slice(1, 0, shape[1]-distance, 1), data, l.Slice(1, distance, shape[1], 1), oneWorker)
		},
		limit: func() {
			buildViews()
			loop()
		},
		loop: loop, buildViews: buildViews, output: viewBytes(data), reset: func() { copy(data, src) },
	}
}

// bindFlip reverses the middle axis of an array in place.
func (binderOf[T]) bindFlip(memory *callMemory, shape [3]int) boundCall {
	count := shape[0] * shape[1] * shape[2]
	data, src := allocateOperands[T, T](memory, count, count)
	row := make([]T, shape[2])
	return boundCall{
		call: func() error {
			l := layout.RowMajor(shape[:]...)
			return strided.Copy(data, l, data, l.Flip(1), oneWorker)
		},
		buildViews: func() {
			l := layout.RowMajor(shape[:]...)
			useViews(l, l.Flip(1))
		},
		loop: func() { flipByLoop(data, shape[1], row) }, output: viewBytes(data), reset: func() { copy(data, src) },
	}
}

func bindConvert[D, S goNumber](memory *callMemory, to, from viewBuilder, planned bool) boundCall {
	dst, src := allocateOperands[D, S](memory, to().Span(), from().Span())
	n := newLoopNest(to(), from())
	c := boundCall{
		call: func() error { return strided.Convert(dst, to(), src, from(), oneWorker) },
		loop: func() { convertByLoop(dst, src, n) }, output: viewBytes(dst), buildViews: func() { useViews(to(), from()) },
	}
	if planned {
		plan, _ := strided.NewConvertPlan[D, S](to(), from(), oneWorker) // Run reports a nil plan
		c.call, c.buildViews = func() error { return plan.Run(dst, src) }, nil
	}
	return c
}
