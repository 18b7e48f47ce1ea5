package run

import (
	"math"
	"slices"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
)

// TryMoveDenseRuns is [Request.ExecuteIndexed] for small disjoint row-major arrays: a table of shape
// (rowCount, tableLength, runBytes), and a list with len(indices) in place of tableLength. It declines, and
// writes nothing, if an index is not in [0, tableLength) or a kernel would be faster.
func TryMoveDenseRuns[I Index](list, table []byte, rowCount, tableLength, runBytes int, indices []I, isScatter bool) bool {
	var m indexedMatrix // assigned by field, because copying a struct that was just stored stalls
	m.rowCount, m.rowDst, m.rowSrc = rowCount, len(indices)*runBytes, tableLength*runBytes
	m.listStride, m.tableStride, m.tableLength, m.isScatter = runBytes, runBytes, tableLength, isScatter
	dst, src := unsafe.Pointer(&list[0]), unsafe.Pointer(&table[0])
	if isScatter {
		dst, src, m.rowDst, m.rowSrc = src, dst, m.rowSrc, m.rowDst
	}
	const minShuffledRowCount = 8 * minRecordCount // which amortizes the request too
	if rowCount >= minShuffledRowCount && m.rowDst <= MaxRecordBytes || !AreIndicesBelow(indices, tableLength) {
		return false
	}
	moveIndexedRuns(dst, src, &m, runBytes, indices)
	return true
}

// An indexedMatrix is rows of an indirect loop, with strides in bytes.
type indexedMatrix struct {
	rowCount, rowDst, rowSrc int
	listStride, tableStride  int
	tableLength              int
	isScatter, exceedsCache  bool
}

// moveIndexedRuns copies contiguous runs of runBytes.
func moveIndexedRuns[I Index](dst, src unsafe.Pointer, m *indexedMatrix, runBytes int, indices []I) {
	// Loads of elements overlap their cache misses, but stores need the kernel's prefetches for that.
	if m.isScatter && m.tableLength*runBytes > hostTarget.L3Bytes/2 && m.tryKernel(dst, src, runBytes, NewArray(indices)) {
		return
	}
	switch runBytes {
	case 1:
		moveIndexedElements[[1]byte](dst, src, *m, indices)
	case 2:
		moveIndexedElements[[2]byte](dst, src, *m, indices)
	case 4:
		moveIndexedElements[[4]byte](dst, src, *m, indices)
	case 8:
		moveIndexedElements[[8]byte](dst, src, *m, indices)
	default:
		if runBytes == 16 && m.tableLength*runBytes <= hostTarget.L2Bytes {
			moveIndexedElements[[16]byte](dst, src, *m, indices)
			return
		}
		if m.tryKernel(dst, src, runBytes, NewArray(indices)) {
			return
		}
		for row := range m.rowCount {
			if to, from := unsafe.Add(dst, row*m.rowDst), unsafe.Add(src, row*m.rowSrc); m.isScatter {
				scatterRuns(to, m.tableStride, from, m.listStride, runBytes, indices)
			} else {
				gatherRuns(to, m.listStride, from, m.tableStride, runBytes, indices)
			}
		}
	}
}

// tryKernel runs m with a [kernel.Gather] or a [kernel.Scatter], if one is faster than the builtin copy.
func (m *indexedMatrix) tryKernel(dst, src unsafe.Pointer, runBytes int, indices Array) bool {
	kernels, listStride := &getTensorKernels().gather, kernel.Step{Dst: m.listStride}
	if m.isScatter {
		kernels, listStride = &getTensorKernels().scatter, kernel.Step{Src: m.listStride}
	}
	k := kernels[0]
	switch {
	case k == nil || uint64(m.tableLength) > math.MaxUint32:
		return false
	case m.exceedsCache && runBytes >= kernels[1].MinSize:
		k = kernels[1]
	case runBytes >= maxKernelRunBytes:
		return false
	}
	var runs kernel.IndexedRuns
	runs.IndexBytes, runs.Size, runs.ListStride, runs.TableStride = indices.ElementBytes, runBytes, m.listStride, m.tableStride
	indexBytes, lookahead := indices.GetBytes(), 0
	if m.tableLength*runBytes > hostTarget.L2Bytes/2 {
		lookahead = min(getLookahead(runBytes), indices.Length)
	}
	headCount := indices.Length - lookahead
	for row := range m.rowCount {
		offset := kernel.Step{Dst: row * m.rowDst, Src: row * m.rowSrc}
		if runs.Indices, runs.Count, runs.Lookahead = indexBytes, headCount, lookahead; headCount > 0 {
			callWithAux(k.Func, unsafe.Add(dst, offset.Dst), unsafe.Add(src, offset.Src), unsafe.Pointer(&runs))
		}
		if lookahead > 0 { // no indices follow the last runs
			runs.Indices, runs.Count, runs.Lookahead = indexBytes[headCount*runs.IndexBytes:], lookahead, 0
			offset = offset.Add(listStride, headCount)
			callWithAux(k.Func, unsafe.Add(dst, offset.Dst), unsafe.Add(src, offset.Src), unsafe.Pointer(&runs))
		}
	}
	if k.NonTemporal {
		fenceStores()
	}
	return true
}

// gatherRuns and scatterRuns are not inlined, so that few values are live across each call of the builtin copy.
//
//go:noinline
func gatherRuns[I Index](list unsafe.Pointer, listStride int, table unsafe.Pointer, tableStride, runBytes int, indices []I) {
	for position, index := range indices {
		moveBytes(unsafe.Add(list, position*listStride), unsafe.Add(table, int(index)*tableStride), runBytes)
	}
}

//go:noinline
func scatterRuns[I Index](table unsafe.Pointer, tableStride int, list unsafe.Pointer, listStride, runBytes int, indices []I) {
	for position, index := range indices {
		moveBytes(unsafe.Add(table, int(index)*tableStride), unsafe.Add(list, position*listStride), runBytes)
	}
}

func getElement[T any](origin unsafe.Pointer, offsetBytes int) *T {
	return (*T)(unsafe.Add(origin, offsetBytes))
}

func moveIndexedElements[T any, I Index](dst, src unsafe.Pointer, m indexedMatrix, indices []I) {
	size := int(unsafe.Sizeof(*new(T)))
	for row := range m.rowCount {
		switch to, from := unsafe.Add(dst, row*m.rowDst), unsafe.Add(src, row*m.rowSrc); {
		case m.listStride == size && m.tableStride == size && m.isScatter:
			scatterElements(to, unsafe.Slice((*T)(from), len(indices)), indices)
		case m.listStride == size && m.tableStride == size:
			gatherElements(unsafe.Slice((*T)(to), len(indices)), from, indices)
		case m.isScatter:
			for position, index := range indices {
				*getElement[T](to, int(index)*m.tableStride) = *getElement[T](from, position*m.listStride)
			}
		default:
			for position, index := range indices {
				*getElement[T](to, position*m.listStride) = *getElement[T](from, int(index)*m.tableStride)
			}
		}
	}
}

// gatherElements is unrolled, since the loop's own instructions are as many as those of an element.
func gatherElements[T any, I Index](dst []T, table unsafe.Pointer, indices []I) {
	size, i := int(unsafe.Sizeof(dst[0])), 0
	for dst = dst[:len(indices)]; i < len(indices)-3; i += 4 {
		dst[i] = *getElement[T](table, int(indices[i])*size)
		dst[i+1] = *getElement[T](table, int(indices[i+1])*size)
		dst[i+2] = *getElement[T](table, int(indices[i+2])*size)
		dst[i+3] = *getElement[T](table, int(indices[i+3])*size)
	}
	for ; i < len(indices); i++ {
		dst[i] = *getElement[T](table, int(indices[i])*size)
	}
}

func scatterElements[T any, I Index](table unsafe.Pointer, src []T, indices []I) {
	size, i := int(unsafe.Sizeof(src[0])), 0
	for src = src[:len(indices)]; i < len(indices)-3; i += 4 {
		*getElement[T](table, int(indices[i])*size) = src[i]
		*getElement[T](table, int(indices[i+1])*size) = src[i+1]
		*getElement[T](table, int(indices[i+2])*size) = src[i+2]
		*getElement[T](table, int(indices[i+3])*size) = src[i+3]
	}
	for ; i < len(indices); i++ {
		*getElement[T](table, int(indices[i])*size) = src[i]
	}
}

// AreIndicesBelow reports whether every index is in [0, length). It may also report false if some
// index is 2^32 or more.
//
// The kernel's maxima of 32-bit words are themselves indices: one is out of range if any that it covers is.
func AreIndicesBelow[I Index](indices []I, length int) bool {
	if len(indices)*int(unsafe.Sizeof(I(0))) < 2*kernel.ReductionBytes {
		return areIndicesBelow(indices, uint64(length))
	}
	if size, k := int(unsafe.Sizeof(I(0))), getTensorKernels().reduceMax; k != nil {
		const maxCallBytes = 1 << 20 // a kernel is not preemptible
		var maxima [kernel.ReducedBytes / 4]I
		var args kernel.Args
		for ; len(indices)*size >= kernel.ReductionBytes; indices = indices[4*args.Pitch.Src/size:] {
			args.Pitch.Src = min(len(indices)*size, maxCallBytes) &^ (kernel.ReductionBytes - 1) / 4
			callKernel(k, hideFromEscapeAnalysis(unsafe.Pointer(&maxima)), unsafe.Pointer(&indices[0]), &args)
		}
		if !areIndicesBelow(maxima[:kernel.ReducedBytes/size], uint64(length)) {
			return false
		}
	}
	return areIndicesBelow(indices, uint64(length))
}

func areIndicesBelow[I Index](indices []I, limit uint64) bool {
	for ; len(indices) >= 4; indices = indices[4:] {
		if uint64(indices[0]) >= limit || uint64(indices[1]) >= limit || uint64(indices[2]) >= limit || uint64(indices[3]) >= limit {
			return false
		}
	}
	return !slices.ContainsFunc(indices, func(index I) bool { return uint64(index) >= limit })
}
