package strided

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// Transpose writes to dst the transpose of src, a row-major matrix of exactly rows×cols elements.
// dst needs at least as many, and may overlap src. [Workers] applies.
func Transpose[T any](dst, src []T, rows, cols int, opts ...Option) error {
	// A loop moves maxLoopCount elements in less time than a look-up in the plan cache takes. Up to
	// maxDirectBytes the copy has one worker, and the general validation would be a large part of its time.
	const maxLoopCount, maxDirectBytes = 32, 32 << 10
	count := len(src)
	_, hasOnlyWorkers := run.ParseWorkerLimit(opts)
	if uint(rows|cols) > maxDirectBytes || count != rows*cols || uint(count-1) >= uint(min(len(dst), maxDirectBytes/max(sizeOf[T](), 1))) ||
		sizeOf[T]() == 0 || slicesOverlap(dst[:count], src) || !hasOnlyWorkers {
		return Permute(dst, src, []int{rows, cols}, []int{1, 0}, opts...)
	}
	if count > maxLoopCount {
		run.Transpose(run.FindPointerType[T]().GetTarget(), sizeOf[T](), getAddress(dst, 0), getAddress(src, 0), rows, cols)
		return nil
	}
	from := 0
	for row := range rows {
		for to := row; to < count; to += rows {
			*(*T)(getAddress(dst, to)) = *(*T)(getAddress(src, from))
			from++
		}
	}
	return nil
}

// Permute reorders the axes of src, a row-major array with exactly the elements of shape: axis k of
// the result is axis order[k] of src. dst needs at least as many elements, and may overlap src.
// [Workers] applies.
func Permute[T any](dst, src []T, shape, order []int, opts ...Option) error {
	return permuteArray(dst, src, "src", shape, order, opts)
}

// PermuteInPlace reorders the axes of a row-major array within its own memory: afterward axis k is
// what axis order[k] was, and data is again row-major. data must have exactly the elements of shape.
//
// Extra memory is at most 1/16 of the data plus 4 MiB; a type that contains pointers needs at least
// one element. If there is memory for a second array, [Permute] to it is faster. [Workers] applies.
func PermuteInPlace[T any](data []T, shape, order []int, opts ...Option) error {
	return permuteArray(data, data, "data", shape, order, opts)
}

// permuteArray is Permute, with errors that call the source srcName.
func permuteArray[T any](dst, src []T, srcName string, shape, order []int, opts []Option) error {
	count, err := checkPermutation(shape, order)
	switch {
	case err != nil:
		return err
	case len(src) != count:
		return fmt.Errorf("strided: %w: len(%s) = %d, expected %d for shape %v", ErrLength, srcName, len(src), count, slices.Clone(shape))
	case len(dst) < count:
		return fmt.Errorf("strided: %w: len(dst) = %d, expected at least %d for shape %v", ErrLength, len(dst), count, slices.Clone(shape))
	}
	workerLimit, err := parseWorkerLimit(opts)
	if err != nil || count == 0 || sizeOf[T]() == 0 {
		return err
	}
	run.Permute(run.NewArray(dst[:count]), run.NewArray(src), shape, order, run.FindPointerType[T](), workerLimit)
	return nil
}

// checkPermutation returns the number of elements in shape. Its errors contain clones of the slices,
// so that the caller's can stay on the stack.
func checkPermutation(shape, order []int) (count int, err error) {
	if len(shape) > layout.MaxRank {
		return 0, fmt.Errorf("strided: %w: len(shape) = %d, expected at most %d", ErrShape, len(shape), layout.MaxRank)
	}
	count, fits, empty := 1, true, false
	for _, length := range shape {
		if length < 0 {
			return 0, fmt.Errorf("strided: %w: shape = %v, expected no negative length", ErrShape, slices.Clone(shape))
		}
		var ok bool
		count, ok = intmath.MulChecked(count, length)
		fits, empty = fits && ok, empty || length == 0
	}
	if !fits && !empty {
		return 0, fmt.Errorf("strided: %w: shape = %v has more elements than an int can count", ErrOverflow, slices.Clone(shape))
	}
	var seen uint64
	for _, axis := range order {
		if uint(axis) < uint(len(shape)) {
			seen |= 1 << axis
		}
	}
	if len(order) != len(shape) || bits.OnesCount64(seen) != len(shape) {
		return 0, fmt.Errorf("strided: %w: order = %v, expected each axis of shape %v once, counted from 0", ErrOrder, slices.Clone(order), slices.Clone(shape))
	}
	return count, nil
}
