package run

import (
	"slices"
	"unsafe"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/plan"
	"github.com/strided/strided/layout"
)

// This file runs plain copies between layouts that [nest.BuildInline] accepts, in a third of the time that it takes
// to fill in and validate a [Request]. Each Try function reports whether it has done the copy. It declines, and writes
// nothing, if the arguments are unusual or invalid, so the request remains the only source of errors.

// TryCopy is strided.Copy, or strided.CopyToDense if to is nil. The arrays have elements of one size.
func TryCopy(dst Array, to *layout.Layout, src Array, from *layout.Layout, pointers *PointerType, workerLimit int) bool {
	var loops [nest.MaxInlineRank]nest.Loop
	dstOrigin, srcOrigin, loopCount := nest.BuildInline(&loops, dst.Length, to, src.Length, from)
	if loopCount < 0 || dst.ElementBytes == 0 {
		return false
	}
	count, size, dstStart, srcStart := from.Count(), dst.ElementBytes, dst.getAddress(dstOrigin), src.getAddress(srcOrigin)
	switch loops := loops[:loopCount]; {
	case loopCount == 1 && pointers == nil && isContiguous(&loops[0]) && count*size <= maxPlainLoopBytes:
		copy(makeSlice[byte](dstStart, count*size), makeSlice[byte](srcStart, count*size))
	case !dst.Overlaps(src):
		if count > maxPlainFillCount && from.Extent() == 1 {
			pointers.fillLoops(dstStart, srcStart, loops, count, size, workerLimit)
		} else if isPlainLoopFaster(loops, count, size) { // saves a level of calls
			pointers.copyReordered(dstStart, srcStart, loops, size)
		} else {
			pointers.copyDisjoint(dstStart, srcStart, loops, count, size, workerLimit)
		}
	case count*size <= maxPlainLoopBytes && dstStart != srcStart && haveEqualStrides(loops) && isMonotonic(loops):
		pointers.shiftLoops(dstStart, srcStart, loops, size)
	case count*size > maxPlainLoopBytes || !pointers.tryFlipLoops(dstStart, srcStart, loops, count, size):
		var r Request
		var n nest.Nest // both are assigned by field, because copying a struct that was just stored stalls
		r.Dst, r.Src, r.Pointers, r.WorkerLimit, r.Operation.ElementBytes = dst, src, pointers, workerLimit, size
		if n.Dst, n.Src, n.Loops = dstOrigin, srcOrigin, loops; !r.executeIfAliased(&n) {
			r.executeNest(&n, count)
		}
	}
	return true
}

// Permute is strided.Permute for valid arguments, and arrays of equal lengths that contain at least one byte. It
// builds no layouts, which programs that only permute then need not link.
func Permute(dst, src Array, shape, order []int, pointers *PointerType, workerLimit int) {
	var buffer [StackRank]nest.Loop
	loops, dstStride := buffer[:0], 1
	for _, axis := range slices.Backward(order) {
		switch length, srcStride, last := shape[axis], intmath.Product(shape[axis+1:]), len(loops)-1; {
		case length == 1:
		case last >= 0 && srcStride == loops[last].N*loops[last].Src:
			loops[last].N *= length
		default:
			loops = append(loops, nest.Loop{N: length, Dst: dstStride, Src: srcStride})
		}
		dstStride *= shape[axis]
	}
	switch count, size := src.Length, src.ElementBytes; {
	case !dst.Overlaps(src):
		pointers.copyDisjoint(dst.Data, src.Data, loops, count, size, workerLimit)
	case count*size <= overlapBlockBytes:
		scratch, pooled := pointers.GetScratch(count, size)
		pointers.copyLoops(scratch, src.Data, []nest.Loop{{N: count, Dst: 1, Src: 1}}, size)
		pointers.copyDisjoint(dst.Data, scratch, loops, count, size, workerLimit)
		pooled.Put()
	case pointers == nil && size > overlapBlockBytes: // as bytes, so that the scratch may be smaller than an element
		Permute(Array{dst.Data, count * size, 1}, Array{src.Data, count * size, 1}, append(slices.Clip(shape), size), append(slices.Clip(order), len(order)), nil, workerLimit)
	default:
		r := Request{Dst: dst, Src: src, Pointers: pointers, Operation: plan.Operation{ElementBytes: size}, Options: Options{WorkerLimit: workerLimit}}
		r.permuteAliased(&nest.Nest{Loops: loops}, shape, order)
	}
}

// copyDisjoint copies count elements of type t, which may be nil, from the origin of loops in normal form. It
// may reorder the loops.
func (t *PointerType) copyDisjoint(dst, src unsafe.Pointer, loops []nest.Loop, count, size, workerLimit int) {
	if !isPlainLoopFaster(loops, count, size) {
		Execute(t.GetTarget(), loops, &plan.Operation{ElementBytes: size}, dst, src, nil, workerLimit)
	} else {
		t.copyReordered(dst, src, loops, size)
	}
}

// copyReordered is [PointerType.copyLoops] for disjoint arrays in L1. It may reorder the loops.
func (t *PointerType) copyReordered(dst, src unsafe.Pointer, loops []nest.Loop, size int) {
	rowLength, outer := splitRow(loops)
	if t != nil && rowLength < minRowLength {
		outer = loops
	}
	if len(outer) > 1 {
		moveLongestLoopsFirst(outer)
	}
	if rowBytes := rowLength * size; t == nil && rowBytes <= maxShortRowBytes {
		getShortRowFunc(rowBytes).runLoops(dst, src, outer, rowBytes, size)
	} else {
		t.copyLoops(dst, src, loops, size)
	}
}

// moveLongestLoopsFirst selects the two loops of a [matrixFunc]. That minimizes the number of loop entries, which is
// all that matters in L1.
func moveLongestLoopsFirst(loops []nest.Loop) {
	for first := range min(2, len(loops)-1) {
		for i := first + 1; i < len(loops); i++ {
			if a, b := &loops[first], &loops[i]; b.N > a.N { // by field, because a wide load of fields that were just stored stalls
				a.N, a.Dst, a.Src, b.N, b.Dst, b.Src = b.N, b.Dst, b.Src, a.N, a.Dst, a.Src
			}
		}
	}
}

// maxPlainFillCount exceeds maxPlainLoopElements, because a planned fill also needs pooled memory.
const maxPlainFillCount = 384

// TryFill is strided.Fill.
func TryFill[T any](dst []T, to *layout.Layout, value *T, workerLimit int) bool {
	var buffer [nest.MaxInlineRank]nest.Loop
	origin, _, loopCount := nest.BuildInline(&buffer, len(dst), to, len(dst), to)
	array, pointers := NewArray(dst), FindPointerType[T]()
	if loopCount < 0 || array.ElementBytes == 0 {
		return false
	}
	loops, first, count := buffer[:loopCount], array.getAddress(origin), to.Count()
	for i := range loops {
		loops[i].Src = 0
	}
	if count <= maxPlainFillCount && count*array.ElementBytes <= maxPlainLoopBytes && (allowsMisalignedAccess || uintptr(first)%unsafe.Alignof(*value) == 0) {
		*(*T)(first) = *value // and is the source of the others
		moveLongestLoopsFirst(loops)
		matrixFunc(copyMatrix[T]).runLoops(first, first, loops, 1, array.ElementBytes)
		return true
	}
	// A kernel's source escapes to the heap, so value is read from pooled memory.
	source, pooled := pointers.GetScratch(1, array.ElementBytes)
	*(*T)(source) = *value
	pointers.fillLoops(first, source, loops, count, array.ElementBytes, workerLimit)
	pooled.Put()
	return true
}

// fillLoops is [PointerType.copyDisjoint] for loops that repeat one source element. It copies contiguous rows
// from a pattern in L1, at the speed of the stores for elements of any size.
func (t *PointerType) fillLoops(dst, src unsafe.Pointer, loops []nest.Loop, count, size, workerLimit int) {
	const maxPatternBytes = 4 << 10
	if len(loops) == 0 || loops[0].Dst != 1 || 2*size > maxPatternBytes {
		t.copyDisjoint(dst, src, loops, count, size, workerLimit)
		return
	}
	const minBuiltinRowBytes = 256 // from which the builtin copy is as fast as a kernel
	// Doubling keeps a pattern a multiple of a cache line where it can be, and about as long as the square root of the work.
	rowLength, length := loops[0].N, 1
	for length < rowLength && 2*length*size <= maxPatternBytes && (length*size < minBuiltinRowBytes || length < count/16) {
		length *= 2
	}
	length = min(length, rowLength)
	pattern, pooled := t.GetScratch(length, size)
	t.copyLoops(pattern, src, nil, size)
	for filled := 1; filled < length; filled *= 2 {
		t.copyLoops(unsafe.Add(pattern, filled*size), pattern, []nest.Loop{{N: min(filled, length-filled), Dst: 1, Src: 1}}, size)
	}
	copyPatterns := func(start, length, repeatCount int) {
		var buffer [StackRank]nest.Loop
		n := nest.Normalize(nest.Nest{Loops: append(append(buffer[:0], nest.Loop{N: length, Dst: 1, Src: 1}, nest.Loop{N: repeatCount, Dst: length}), loops[1:]...)})
		t.copyDisjoint(unsafe.Add(dst, start*size), pattern, n.Loops, n.Count(), size, workerLimit)
	}
	copyPatterns(0, length, rowLength/length)
	if remainder := rowLength % length; remainder > 0 {
		copyPatterns(rowLength-remainder, remainder, 1)
	}
	pooled.Put()
}
