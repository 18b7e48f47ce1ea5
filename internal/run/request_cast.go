package run

import (
	"slices"
	"unsafe"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
)

// This file is the plain loop of the conversions that a Go conversion defines. Conversion kernels need
// contiguous rows, and only vector instructions amortize the passes that pack them.

// maxCastCount is the number of elements up to which a cast is faster than a pipeline of vector kernels.
const maxCastCount = 192

// findCast returns nil unless Go's conversion between two different types is that of strided.Convert.
// It may allocate.
func findCast(to, from kernel.Type) matrixFunc {
	switch from {
	case kernel.Uint8:
		return findCastFrom[uint8](to, from)
	case kernel.Int8:
		return findCastFrom[int8](to, from)
	case kernel.Uint16:
		return findCastFrom[uint16](to, from)
	case kernel.Int16:
		return findCastFrom[int16](to, from)
	case kernel.Uint32:
		return findCastFrom[uint32](to, from)
	case kernel.Int32:
		return findCastFrom[int32](to, from)
	}
	switch {
	case from == kernel.Float32 && to == kernel.Float64:
		return castMatrix[float64, float32]
	case from == kernel.Float64 && to == kernel.Float32:
		return castMatrix[float32, float64]
	case from == kernel.Int64 && to == kernel.Float64: // to float32, 32-bit hosts round twice
		return castMatrix[float64, int64]
	}
	return nil
}

func findCastFrom[S uint8 | int8 | uint16 | int16 | uint32 | int32](to, from kernel.Type) matrixFunc {
	switch {
	case to == kernel.Float32:
		return castMatrix[float32, S]
	case to == kernel.Float64:
		return castMatrix[float64, S]
	case to.Size() <= from.Size() || from.IsSigned() && !to.IsSigned(): // saturates
		return nil
	}
	switch to {
	case kernel.Uint16, kernel.Int16:
		return castMatrix[int16, S]
	case kernel.Uint32, kernel.Int32:
		return castMatrix[int32, S]
	case kernel.Uint64, kernel.Int64:
		return castMatrix[int64, S]
	}
	return nil
}

type castable interface {
	uint8 | int8 | uint16 | int16 | uint32 | int32 | int64 | float32 | float64
}

// castMatrix is [copyMatrix] with a conversion. An element may be its own source.
func castMatrix[D, S castable](dst, src unsafe.Pointer, _, innerCount, innerDst, innerSrc, outerCount, outerDst, outerSrc int) {
	for row := range outerCount {
		to, from := unsafe.Add(dst, row*outerDst), unsafe.Add(src, row*outerSrc)
		// The last element is outside the loops, so that no pointer leaves its array.
		remaining := innerCount
		for ; remaining > 4; remaining -= 4 {
			// Four values in distinct registers: a scalar conversion on amd64 depends on the previous value of its register.
			thirdTo, thirdFrom := unsafe.Add(to, 2*innerDst), unsafe.Add(from, 2*innerSrc)
			a, b, c, d := D(*(*S)(from)), D(*(*S)(unsafe.Add(from, innerSrc))), D(*(*S)(thirdFrom)), D(*(*S)(unsafe.Add(thirdFrom, innerSrc)))
			*(*D)(to), *(*D)(unsafe.Add(to, innerDst)), *(*D)(thirdTo), *(*D)(unsafe.Add(thirdTo, innerDst)) = a, b, c, d
			to, from = unsafe.Add(to, 4*innerDst), unsafe.Add(from, 4*innerSrc)
		}
		for ; remaining > 1; remaining-- {
			*(*D)(to) = D(*(*S)(from))
			to, from = unsafe.Add(to, innerDst), unsafe.Add(from, innerSrc)
		}
		*(*D)(to) = D(*(*S)(from))
	}
}

// minCastRowLength is the length of an innermost loop that amortizes the loop around it.
const minCastRowLength = 6

// A caster is a [castFunc]. The interface keeps its methods out of programs that only copy.
type caster interface {
	// isFaster is [Request.prefersPlainLoop] for a conversion.
	isFaster(loops []nest.Loop, count, dstBytes, srcBytes int) bool
	// run is [Request.runPlainLoop] for a conversion.
	run(dst, src unsafe.Pointer, loops []nest.Loop, dstBytes, srcBytes, workerLimit int)
}

// A castFunc is a result of [findCast].
type castFunc matrixFunc

// hideLoops keeps loops on the stack across an indirect call that does not retain them, such as a [caster]'s method.
func hideLoops(loops []nest.Loop) []nest.Loop {
	return makeSlice[nest.Loop](hideFromEscapeAnalysis(unsafe.Pointer(unsafe.SliceData(loops))), len(loops))
}

func (castFunc) isFaster(loops []nest.Loop, count, dstBytes, srcBytes int) bool {
	switch {
	case count < kernel.ConvertBatch:
		return true
	case hasVectorKernels() && !needsScalarPasses(loops):
		return count <= maxCastCount && (!isContiguous(&loops[0]) || loops[0].N < kernel.ConvertBatch)
	case count <= hostTarget.L2Bytes/2/(dstBytes+srcBytes):
		return true
	case len(loops) == 1:
		return true
	case loops[0].N < minCastRowLength && loops[1].N > maxCastCount: // the cast would make a pass for each index of loops[0]
		return false
	}
	// Outside L2, the pipeline's tiles are faster unless each line of the source is loaded only once. The lines of the
	// loops inside the one that shares them stay in the cache, unless they are too many or map to few sets.
	const line = kernel.CacheLineBytes
	lineCount, hasConflicts := 1, false
	for _, l := range loops {
		if intmath.Abs(l.Src)*srcBytes <= line/2 {
			return lineCount <= hostTarget.L2Bytes/2/line && (!hasConflicts || lineCount <= hostTarget.L1Ways)
		}
		lineCount, hasConflicts = lineCount*l.N, hasConflicts || l.Src*srcBytes%(8*line) == 0
	}
	return false
}

// needsScalarPasses reports whether a pipeline would both pack the source and unpack the result one element at a time.
func needsScalarPasses(loops []nest.Loop) bool {
	const maxShuffledStep = 4
	return loops[0].Dst > 1 && intmath.Abs(loops[0].Src) > maxShuffledStep && !slices.ContainsFunc(loops, func(l nest.Loop) bool { return intmath.Abs(l.Src) == 1 })
}

func (f castFunc) run(dst, src unsafe.Pointer, loops []nest.Loop, dstBytes, srcBytes, workerLimit int) {
	var buffer [StackRank]nest.Loop
	byteLoops, count := buffer[:0], 1
	for i := range loops {
		l := &loops[i]
		byteLoops, count = append(byteLoops, nest.Loop{N: l.N, Dst: l.Dst * dstBytes, Src: l.Src * srcBytes}), count*l.N
	}
	if len(loops) > 1 && loops[0].N < min(minCastRowLength, loops[1].N) {
		byteLoops[0], byteLoops[1] = byteLoops[1], byteLoops[0]
	}
	if count > maxCastCount {
		// The destination's bytes fit an int. Those of a broadcast source may not.
		if workerCount := CountWorkers(&hostTarget.Tuning, count*dstBytes, workerLimit); workerCount > 1 {
			matrixFunc(f).runLoopsInParallel(dst, src, append([]nest.Loop(nil), byteLoops...), workerCount)
			return
		}
	}
	matrixFunc(f).runLoops(dst, src, byteLoops, 1, 1)
}

// runLoopsInParallel takes strides in bytes, and divides the outermost loop that is long enough.
func (f matrixFunc) runLoopsInParallel(dst, src unsafe.Pointer, loops []nest.Loop, workerCount int) {
	const minPartLength = 4 // keeps the workers' parts nearly equal
	split := len(loops) - 1
	for split > 0 && loops[split].N < minPartLength*workerCount {
		split--
	}
	ParallelForRanges(workerCount, loops[split].N, func(first, end int) {
		var buffer [StackRank]nest.Loop
		part := append(buffer[:0], loops...)
		if part[split].N = end - first; first < end {
			f.runLoops(unsafe.Add(dst, first*part[split].Dst), unsafe.Add(src, first*part[split].Src), part, 1, 1)
		}
	})
}
