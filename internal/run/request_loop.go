package run

import (
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
)

// The plain loop runs the nests that it finishes in less time than planning them takes.
const (
	maxPlainLoopElements = 96
	maxPlainLoopRows     = 32 // contiguous, and so moved by one call of the builtin copy each
	// maxPlainLoopBytes also bounds one call of the builtin copy, which cannot be preempted.
	maxPlainLoopBytes = 64 << 10
	// minRowLength is the number of elements from which the builtin copy is faster than a loop.
	minRowLength = 6
)

func isPlainLoopFaster(loops []nest.Loop, count, size int) bool {
	return count*size <= maxPlainLoopBytes &&
		(count <= maxPlainLoopRows || count <= maxPlainLoopElements && size <= kernel.LaneBytes || isContiguous(&loops[0]) && count <= loops[0].N*maxPlainLoopRows)
}

func (r *Request) prefersPlainLoop(loops []nest.Loop, count int) bool {
	if r.Operation.Converter != nil {
		return r.cast != nil && r.Formula.Kind == 0 && r.cast.isFaster(hideLoops(loops), count, r.Dst.ElementBytes, r.Src.ElementBytes)
	}
	return isPlainLoopFaster(loops, count, r.Dst.ElementBytes)
}

func isContiguous(l *nest.Loop) bool { return l.Dst == 1 && l.Src == 1 }

// A matrixFunc runs two nested loops over rows of rowLength elements. Its strides count bytes.
type matrixFunc func(dst, src unsafe.Pointer, rowLength, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc int)

// copyMatrix is for rows of one element, which must not partly overlap its source.
func copyMatrix[T any](dst, src unsafe.Pointer, _, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc int) {
	for row := range outerCount {
		to, from := row*outerDst, row*outerSrc
		for range innerCount {
			*(*kernel.Wrapper[T])(unsafe.Add(dst, to)) = *(*kernel.Wrapper[T])(unsafe.Add(src, from))
			to, from = to+innerDst, from+innerSrc
		}
	}
}

// copyShortRows is for rows of 4 to maxShortRowBytes bytes, which must not partly overlap their source.
func copyShortRows(dst, src unsafe.Pointer, rowBytes, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc int) {
	for row := range outerCount {
		to, from := row*outerDst, row*outerSrc
		for range innerCount {
			switch dstRow, srcRow := unsafe.Add(dst, to), unsafe.Add(src, from); {
			case rowBytes > 32:
				*(*kernel.Wrapper[[32]byte])(dstRow) = *(*kernel.Wrapper[[32]byte])(srcRow)
				*(*kernel.Wrapper[[32]byte])(unsafe.Add(dstRow, rowBytes-32)) = *(*kernel.Wrapper[[32]byte])(unsafe.Add(srcRow, rowBytes-32))
			case rowBytes > 16:
				*(*[16]byte)(dstRow) = *(*[16]byte)(srcRow)
				*(*[16]byte)(unsafe.Add(dstRow, rowBytes-16)) = *(*[16]byte)(unsafe.Add(srcRow, rowBytes-16))
			case rowBytes > 8:
				*(*[8]byte)(dstRow) = *(*[8]byte)(srcRow)
				*(*[8]byte)(unsafe.Add(dstRow, rowBytes-8)) = *(*[8]byte)(unsafe.Add(srcRow, rowBytes-8))
			default:
				*(*[4]byte)(dstRow) = *(*[4]byte)(srcRow)
				*(*[4]byte)(unsafe.Add(dstRow, rowBytes-4)) = *(*[4]byte)(unsafe.Add(srcRow, rowBytes-4))
			}
			to, from = to+innerDst, from+innerSrc
		}
	}
}

// copyRows allows a row to overlap its source.
func copyRows[T any](dst, src unsafe.Pointer, rowLength, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc int) {
	for row := range outerCount {
		to, from := unsafe.Add(dst, row*outerDst), unsafe.Add(src, row*outerSrc)
		for remaining := innerCount; ; to, from = unsafe.Add(to, innerDst), unsafe.Add(from, innerSrc) {
			copy(makeSlice[T](to, rowLength), makeSlice[T](from, rowLength))
			if remaining--; remaining == 0 { // before a pointer could leave its array
				break
			}
		}
	}
}

// moveRows is [copyRows] for bytes, where no row overlaps a source that starts before it.
func moveRows(dst, src unsafe.Pointer, rowBytes, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc int) {
	callRowKernel(hostTarget.Kernels.Move, dst, src, rowBytes, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc)
}

// callRowKernel is the [matrixFunc] of a [kernel.Move] or a [kernel.Swap].
func callRowKernel(k *kernel.Kernel, dst, src unsafe.Pointer, rowBytes, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc int) {
	var a kernel.Args // assigned by field, because copying a struct that was just stored stalls
	a.Size, a.Pitch.Src = rowBytes, int(uintptr(src)-uintptr(dst))
	a.Inner.Count, a.Inner.Stride.Dst, a.Inner.Stride.Src = innerCount, innerDst, innerSrc
	a.Outer.Count, a.Outer.Stride.Dst, a.Outer.Stride.Src = outerCount, outerDst-innerCount*innerDst, outerSrc-innerCount*innerSrc
	k.Func(dst, src, nil, (*kernel.Args)(hideFromEscapeAnalysis(unsafe.Pointer(&a))))
}

// makeSlice is unsafe.Slice without its checks, which cost a tenth of the copy of a short row.
func makeSlice[T any](data unsafe.Pointer, length int) []T {
	header := struct {
		data             unsafe.Pointer
		length, capacity int
	}{data, length, length}
	return *(*[]T)(unsafe.Pointer(&header))
}

// maxShortRowBytes is the longest row of [getShortRowFunc].
const maxShortRowBytes = 64

// copyFuncs is indexed by element size. Byte arrays may be stored at any address.
var copyFuncs = [...]matrixFunc{
	1: copyMatrix[[1]byte], 2: copyMatrix[[2]byte], 3: copyMatrix[[3]byte], 4: copyMatrix[[4]byte], 8: copyMatrix[[8]byte], 16: copyMatrix[[16]byte],
}

// getShortRowFunc returns the function that copies rows of rowBytes, none of which overlaps its source.
func getShortRowFunc(rowBytes int) matrixFunc {
	if rowBytes < len(copyFuncs) && copyFuncs[rowBytes] != nil {
		return copyFuncs[rowBytes]
	}
	return copyShortRows
}

// splitRow returns the length of a contiguous innermost loop, or 1, and the other loops.
func splitRow(loops []nest.Loop) (rowLength int, outer []nest.Loop) {
	if len(loops) > 0 && isContiguous(&loops[0]) {
		return loops[0].N, loops[1:]
	}
	return 1, loops
}

// runPlainLoop copies a nest in the order of its loops, or converts it.
func (r *Request) runPlainLoop(dst, src unsafe.Pointer, loops []nest.Loop) {
	if r.Operation.Converter != nil {
		r.cast.run(dst, src, hideLoops(loops), r.Dst.ElementBytes, r.Src.ElementBytes, r.WorkerLimit)
	} else {
		r.Pointers.copyLoops(dst, src, loops, r.Dst.ElementBytes)
	}
}

// copyLoops copies elements of type t, which may be nil, in the order of loops.
func (t *PointerType) copyLoops(dst, src unsafe.Pointer, loops []nest.Loop, size int) {
	const maxMovedRowBytes = 1 << 10 // from here on, the builtin copy amortizes its call
	rowLength, loops := splitRow(loops)
	f, rowBytes := matrixFunc(copyRows[byte]), rowLength*size
	distance := uintptr(dst) - uintptr(src) // in a shift, a row may partly overlap its source
	switch isDisjoint := min(distance, -distance) >= uintptr(rowBytes); {
	case t != nil && rowLength == 1 && isDisjoint:
		f = t.copyMatrix
	case t != nil:
		f, rowBytes = t.copyRows, rowLength
	case len(loops) == 0:
		copy(makeSlice[byte](dst, rowBytes), makeSlice[byte](src, rowBytes))
		return
	case rowBytes <= maxShortRowBytes && isDisjoint:
		f = getShortRowFunc(rowBytes)
	case rowBytes < maxMovedRowBytes && distance >= uintptr(rowBytes) && loops[0].N > 3 && hostTarget.Kernels.Move != nil:
		f = moveRows
	}
	f.runLoops(dst, src, loops, rowBytes, size)
}

func (f matrixFunc) runLoops(dst, src unsafe.Pointer, loops []nest.Loop, rowLength, size int) {
	switch len(loops) {
	case 0:
		f(dst, src, rowLength, 1, 0, 0, 1, 0, 0)
	case 1:
		f(dst, src, rowLength, loops[0].N, loops[0].Dst*size, loops[0].Src*size, 1, 0, 0)
	case 2:
		f(dst, src, rowLength, loops[0].N, loops[0].Dst*size, loops[0].Src*size, loops[1].N, loops[1].Dst*size, loops[1].Src*size)
	case 3: // saves the calls of a level of recursion
		for i, l := 0, (*[3]nest.Loop)(loops); i < l[2].N; i++ {
			f(unsafe.Add(dst, i*l[2].Dst*size), unsafe.Add(src, i*l[2].Src*size), rowLength, l[0].N, l[0].Dst*size, l[0].Src*size, l[1].N, l[1].Dst*size, l[1].Src*size)
		}
	default:
		last := len(loops) - 1
		for i, l := 0, &loops[last]; i < l.N; i++ {
			f.runLoops(unsafe.Add(dst, i*l.Dst*size), unsafe.Add(src, i*l.Src*size), loops[:last], rowLength, size)
		}
	}
}

func moveBytes(dst, src unsafe.Pointer, byteCount int) {
	copy(unsafe.Slice((*byte)(dst), byteCount), unsafe.Slice((*byte)(src), byteCount))
}
