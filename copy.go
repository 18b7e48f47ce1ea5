package strided

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// Copy sets dst[to.At(c)] = src[from.At(c)] for every coordinate c, and writes nothing else.
//
// The layouts must have equal shapes, to must be injective, and each slice needs its layout's Span.
// If the views overlap, the result is as if src had been read first. [Workers] and [ZeroPad] apply.
func Copy[T any](dst []T, to layout.Layout, src []T, from layout.Layout, opts ...Option) error {
	return copyViews(dst, &to, src, &from, opts)
}

// copyViews takes pointers, as do the functions like it, so that a caller that inlines the exported
// function does not copy the layouts.
func copyViews[T any](dst []T, to *layout.Layout, src []T, from *layout.Layout, opts []Option) error {
	if workerLimit, ok := run.ParseWorkerLimit(opts); ok && run.TryCopy(run.NewArray(dst), to, run.NewArray(src), from, run.FindPointerType[T](), workerLimit) {
		return nil
	}
	var r run.Request
	r.SetSlices(dst, src)
	if err := r.Parse(opts, run.OptionWorkers|run.OptionZeroPad); err != nil {
		return err
	}
	if err := r.Validate(to, from); err != nil {
		return err
	}
	r.Execute(to, from)
	return nil
}

// CopyToDense copies the elements of a view to the start of dst, in row-major order. dst needs at
// least from.Count() elements, and may overlap src. [Workers] applies.
func CopyToDense[T any](dst, src []T, from layout.Layout, opts ...Option) error {
	if workerLimit, ok := run.ParseWorkerLimit(opts); ok && run.TryCopy(run.NewArray(dst), nil, run.NewArray(src), &from, run.FindPointerType[T](), workerLimit) {
		return nil
	}
	var r run.Request
	r.SetSlices(dst, src)
	if err := r.Parse(opts, run.OptionWorkers); err != nil {
		return err
	}
	if err := checkSource(len(src), &from); err != nil {
		return err
	}
	if len(dst) < from.Count() {
		return fmt.Errorf("strided: %w: len(dst) = %d, expected at least %d for shape %v", ErrBounds, len(dst), from.Count(), from.Dimensions())
	}
	r.ExecuteToDense(&from)
	return nil
}

// maxDenseBytes bounds the allocation of [Dense]: the runtime terminates a program that asks for more
// memory than the operating system grants.
const maxDenseBytes = min(math.MaxInt, 1<<45-1)

// Dense returns the elements of a view in a new slice, in row-major order. A result of 32 TiB or
// more (2 GiB on a 32-bit system) is an [ErrOverflow]. [Workers] applies.
func Dense[T any](src []T, from layout.Layout, opts ...Option) ([]T, error) {
	workerLimit, err := parseWorkerLimit(opts)
	if err != nil {
		return nil, err
	}
	if err := checkSource(len(src), &from); err != nil {
		return nil, err
	}
	if err := checkResultBytes(&from, sizeOf[T](), maxDenseBytes); err != nil {
		return nil, err
	}
	dst := make([]T, from.Count())
	if run.TryCopy(run.NewArray(dst), nil, run.NewArray(src), &from, run.FindPointerType[T](), workerLimit) {
		return dst, nil
	}
	return dst, CopyToDense(dst, src, from, opts...)
}

// Fill sets every element of a view to value. [Workers] and [ZeroPad] apply.
func Fill[T any](dst []T, to layout.Layout, value T, opts ...Option) error {
	if workerLimit, ok := run.ParseWorkerLimit(opts); ok && run.TryFill(dst, &to, &value, workerLimit) {
		return nil
	}
	var r run.Request
	r.SetSlices(dst, dst)
	if err := r.Parse(opts, run.OptionWorkers|run.OptionZeroPad); err != nil {
		return err
	}
	if err := r.Validate(&to, &to); err != nil || to.Count() == 0 || sizeOf[T]() == 0 {
		return err
	}
	// A kernel's source escapes to the heap, so value is read from pooled memory.
	source, buffer := r.Pointers.GetScratch(1, sizeOf[T]())
	*(*T)(source) = value
	r.Src.Data, r.Src.Length = source, 1
	r.ExecuteFill(&to)
	buffer.Put()
	return nil
}

// checkSource checks that a view of a slice of srcLength elements can be read.
func checkSource(srcLength int, from *layout.Layout) error {
	if err := from.Err(); err != nil {
		return err
	}
	if srcLength < from.Span() {
		return run.NewBoundsError("src", srcLength, from)
	}
	return nil
}

// checkResultBytes checks the size of a result that has one element for each coordinate of from.
func checkResultBytes(from *layout.Layout, elementBytes int, maxBytes int64) error {
	if high, low := bits.Mul64(uint64(from.Count()), uint64(elementBytes)); high != 0 || low > uint64(maxBytes) {
		return fmt.Errorf("strided: %w: from has %d elements of %d bytes, expected at most %d bytes in total", ErrOverflow, from.Count(), elementBytes, maxBytes)
	}
	return nil
}
