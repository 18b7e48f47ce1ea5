package run

import (
	"encoding/binary"
	"runtime"
	"slices"
	"unsafe"

	"github.com/strided/strided/internal/nest"
)

// findSwapLoop returns the outermost reversed loop, if loops flip a view in place and swapping its elements is faster than
// moving blocks through scratch. Otherwise it returns -1. distance is the address of the destination minus that of the source.
func findSwapLoop(loops []nest.Loop, distance, count, size int) (swapLoop, reversedCount int) {
	for i := range loops {
		switch l := &loops[i]; l.Src {
		case -l.Dst:
			swapLoop, reversedCount, distance = i, reversedCount+1, distance+(l.N-1)*l.Dst*size
		case l.Dst:
		default:
			return -1, 0
		}
	}
	if reversedCount == 0 || distance != 0 {
		return -1, 0
	}
	// Vector kernels shuffle shorter rows faster, despite their second pass.
	const minSwapRowBytes, maxSwapCount = 8, 4 * maxPlainLoopElements
	if rowLength, _ := splitRow(loops); rowLength*size < minSwapRowBytes && count > rowLength*maxSwapCount && loops[0].Dst == 1 && hasVectorKernels() {
		return -1, 0
	}
	return swapLoop, reversedCount
}

// tryFlipLoops is executeSwaps for one block in which one loop is reversed. It may modify loops, unless it returns false.
func (t *PointerType) tryFlipLoops(dst, src unsafe.Pointer, loops []nest.Loop, count, size int) bool {
	swapLoop, reversedCount := findSwapLoop(loops, int(uintptr(dst)-uintptr(src)), count, size)
	if reversedCount != 1 || isByteSwap(loops, swapLoop, size) {
		return false
	}
	loops[swapLoop].N /= 2
	t.swapLoops(dst, src, loops, size)
	return true
}

func isByteSwap(loops []nest.Loop, swapLoop, size int) bool {
	l := &loops[0]
	return swapLoop == 0 && size == 1 && l.Dst == 1 && (l.N == 2 || l.N == 4 || l.N == 8)
}

// executeSwaps flips a view by exchanging the two halves of swapLoop, without scratch.
func (r *Request) executeSwaps(n *nest.Nest, swapLoop, count int) {
	var halfLoops, blockLoops [StackRank]nest.Loop
	l := n.Loops[swapLoop]
	if isByteSwap(n.Loops, swapLoop, r.Dst.ElementBytes) {
		dst := r.Dst.getAddress(n.Dst)
		matrixFunc(reverseBytes).runLoops(dst, dst, n.Loops[1:], l.N, 1)
		return
	}
	half := nest.Nest{Dst: n.Dst, Src: n.Src, Loops: append(halfLoops[:0], n.Loops...)}
	if half.Loops[swapLoop].N = l.N / 2; l.N/2 == 1 {
		half.Loops = slices.Delete(half.Loops, swapLoop, swapLoop+1)
	}
	if count*r.Dst.ElementBytes <= maxUnpreemptedBytes {
		r.Pointers.swapLoops(r.Dst.getAddress(n.Dst), r.Src.getAddress(n.Src), half.Loops, r.Dst.ElementBytes)
	} else {
		s := newBlockSequence(half.Loops, maxUnpreemptedBytes/2/r.Dst.ElementBytes)
		for blockIndex := range s.blockCount {
			block := s.getBlock(blockLoops[:], &half, blockIndex)
			r.Pointers.swapLoops(r.Dst.getAddress(block.Dst), r.Src.getAddress(block.Src), block.Loops, r.Dst.ElementBytes)
		}
	}
	// The middle index of an odd length maps to itself, but inner loops may still be reversed.
	if l.N%2 == 1 && slices.ContainsFunc(n.Loops[:swapLoop], func(inner nest.Loop) bool { return inner.Src < 0 }) {
		loops := append(append(halfLoops[:0], n.Loops[:swapLoop]...), n.Loops[swapLoop+1:]...)
		middle := nest.Normalize(nest.Nest{Dst: n.Dst + l.N/2*l.Dst, Src: n.Src + l.N/2*l.Src, Loops: loops})
		r.executeAliased(&middle, count/l.N)
	}
}

// swapLoops exchanges the two sides of loops, which are disjoint, for elements of type t, which may be nil.
func (t *PointerType) swapLoops(dst, src unsafe.Pointer, loops []nest.Loop, size int) {
	const minBufferedRowBytes = 144 // from here on, three calls of the builtin copy beat a loop over words
	rowLength, outerLoops := splitRow(loops)
	if t == nil || rowLength > 1 && rowLength*size >= minBufferedRowBytes {
		loops = outerLoops
	}
	switch rowBytes := rowLength * size; {
	case t != nil && (rowLength == 1 || rowBytes < minBufferedRowBytes):
		t.swapMatrix.runLoops(dst, src, loops, 1, size)
	case t != nil:
		t.swapRows.runLoops(dst, src, loops, rowLength, size)
	case allowsMisalignedAccess && rowBytes < len(swapFuncs) && swapFuncs[rowBytes] != nil:
		swapFuncs[rowBytes].runLoops(dst, src, loops, 1, size)
	case hostTarget.Kernels.Swap != nil:
		matrixFunc(swapRowsByKernel).runLoops(dst, src, loops, rowBytes, size)
	case rowBytes < minBufferedRowBytes:
		matrixFunc(swapShortRows).runLoops(dst, src, loops, rowBytes, size)
	default:
		buffer := GetBuffer(min(rowBytes, overlapBlockBytes/2))
		matrixFunc(func(dst, src unsafe.Pointer, rowLength, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc int) {
			swapRowsThrough(buffer.Bytes, dst, src, rowLength, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc)
		}).runLoops(dst, src, loops, rowBytes, size)
		buffer.Put()
	}
}

// swapFuncs is indexed by element size. Its types fit in registers, which arrays do not, but need
// a processor that allows misaligned access.
var swapFuncs = [...]matrixFunc{
	1: swapMatrix[uint8], 2: swapMatrix[uint16], 3: swapMatrix[struct{ a, b, c uint8 }], 4: swapMatrix[uint32], 8: swapMatrix[uint64],
	12: swapMatrix[struct{ a, b, c uint32 }], 16: swapMatrix[struct{ a, b uint64 }],
}

const allowsMisalignedAccess = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64" || runtime.GOARCH == "386"

// reverseBytes reverses each row in place, of 2, 4 or 8 bytes.
func reverseBytes(dst, _ unsafe.Pointer, rowBytes, innerCount, innerDst, _, outerCount, outerDst, _ int) {
	for row := range outerCount {
		switch start := unsafe.Add(dst, row*outerDst); rowBytes {
		case 2:
			for i := range innerCount {
				word := (*[2]byte)(unsafe.Add(start, i*innerDst))[:]
				binary.BigEndian.PutUint16(word, binary.LittleEndian.Uint16(word))
			}
		case 4:
			for i := range innerCount {
				word := (*[4]byte)(unsafe.Add(start, i*innerDst))[:]
				binary.BigEndian.PutUint32(word, binary.LittleEndian.Uint32(word))
			}
		default:
			for i := range innerCount {
				word := (*[8]byte)(unsafe.Add(start, i*innerDst))[:]
				binary.BigEndian.PutUint64(word, binary.LittleEndian.Uint64(word))
			}
		}
	}
}

// swapMatrix is for rows of one element.
func swapMatrix[T any](dst, src unsafe.Pointer, _, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc int) {
	for row := range outerCount {
		a, b := unsafe.Add(dst, row*outerDst), unsafe.Add(src, row*outerSrc)
		for remaining := innerCount; ; remaining, a, b = remaining-2, unsafe.Add(a, 2*innerDst), unsafe.Add(b, 2*innerSrc) {
			if *(*T)(a), *(*T)(b) = *(*T)(b), *(*T)(a); remaining == 1 { // before a pointer could leave its array
				break
			}
			nextA, nextB := (*T)(unsafe.Add(a, innerDst)), (*T)(unsafe.Add(b, innerSrc))
			if *nextA, *nextB = *nextB, *nextA; remaining == 2 {
				break
			}
		}
	}
}

func swapRowsByKernel(dst, src unsafe.Pointer, rowBytes, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc int) {
	callRowKernel(hostTarget.Kernels.Swap, dst, src, rowBytes, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc)
}

func swapShortRows(dst, src unsafe.Pointer, rowBytes, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc int) {
	for row := range outerCount {
		for i := range innerCount {
			a, b, offset := unsafe.Add(dst, row*outerDst+i*innerDst), unsafe.Add(src, row*outerSrc+i*innerSrc), 0
			if 4 <= rowBytes && rowBytes < 8 { // two overlapping halves, all loaded before the first store
				firstA, firstB, lastA, lastB := (*[4]byte)(a), (*[4]byte)(b), (*[4]byte)(unsafe.Add(a, rowBytes-4)), (*[4]byte)(unsafe.Add(b, rowBytes-4))
				*firstA, *lastA, *firstB, *lastB = *firstB, *lastB, *firstA, *lastA
				continue
			}
			if rowBytes < 4 {
				for ; offset < rowBytes; offset++ {
					x, y := (*byte)(unsafe.Add(a, offset)), (*byte)(unsafe.Add(b, offset))
					*x, *y = *y, *x
				}
				continue
			}
			// The last word may overlap the one before it, so it is loaded first and stored last.
			lastA, lastB := (*[8]byte)(unsafe.Add(a, rowBytes-8))[:], (*[8]byte)(unsafe.Add(b, rowBytes-8))[:]
			wordA, wordB := binary.NativeEndian.Uint64(lastA), binary.NativeEndian.Uint64(lastB)
			for ; offset+16 < rowBytes; offset += 16 {
				swapWords(unsafe.Add(a, offset), unsafe.Add(b, offset))
				swapWords(unsafe.Add(a, offset+8), unsafe.Add(b, offset+8))
			}
			if offset+8 < rowBytes {
				swapWords(unsafe.Add(a, offset), unsafe.Add(b, offset))
			}
			binary.NativeEndian.PutUint64(lastA, wordB)
			binary.NativeEndian.PutUint64(lastB, wordA)
		}
	}
}

// swapWords exchanges 8 bytes at any alignment through registers, where an array would use the stack.
func swapWords(a, b unsafe.Pointer) {
	x, y := (*[8]byte)(a)[:], (*[8]byte)(b)[:]
	u, v := binary.NativeEndian.Uint64(x), binary.NativeEndian.Uint64(y)
	binary.NativeEndian.PutUint64(x, v)
	binary.NativeEndian.PutUint64(y, u)
}

// swapRows passes the rows through Scratch, an array of T on the stack.
func swapRows[T, Scratch any](dst, src unsafe.Pointer, rowLength, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc int) {
	var scratch Scratch
	saved := unsafe.Slice((*T)(unsafe.Pointer(&scratch)), unsafe.Sizeof(scratch)/max(unsafe.Sizeof(*(*T)(dst)), 1))
	swapRowsThrough(saved, dst, src, rowLength, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc)
}

func swapRowsThrough[T any](scratch []T, dst, src unsafe.Pointer, rowLength, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc int) {
	size, saved := int(unsafe.Sizeof(scratch[0])), unsafe.Pointer(&scratch[0])
	for row := range outerCount {
		for i := range innerCount {
			a, b := unsafe.Add(dst, row*outerDst+i*innerDst), unsafe.Add(src, row*outerSrc+i*innerSrc)
			for remaining := rowLength; ; a, b = unsafe.Add(a, len(scratch)*size), unsafe.Add(b, len(scratch)*size) {
				length := min(remaining, len(scratch))
				copy(makeSlice[T](saved, length), makeSlice[T](a, length))
				copy(makeSlice[T](a, length), makeSlice[T](b, length))
				copy(makeSlice[T](b, length), makeSlice[T](saved, length))
				if remaining -= length; remaining == 0 {
					break
				}
			}
		}
	}
}
