package run

import (
	"math"
	"slices"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
)

const (
	// MaxRecordBytes is the size of the largest record that [Request.ExecuteRecords] writes.
	MaxRecordBytes = kernel.RecordLaneCount * kernel.LaneBytes
	// FillOffset is the source offset of an element that gets the fill value.
	FillOffset = math.MinInt
	// minRecordCount is the number of adjacent records that amortizes the construction of a shuffle.
	minRecordCount = 32
)

// ExecuteRecords copies one record at each iteration of n, which is in normal form. Element i of a
// destination record, which is contiguous, is element offsets[i] of the source record, or fill.
//
// The request is a plain copy between disjoint arrays. It reports false, and writes nothing, unless
// the records of the innermost loop are adjacent in the destination and suit the shuffle kernel.
func (r *Request) ExecuteRecords(n *nest.Nest, offsets []int, fill []byte) bool {
	if len(n.Loops) == 0 || n.Loops[0].N < minRecordCount || n.Loops[0].Dst != len(offsets) || n.Loops[0].Src < 0 {
		return false
	}
	s := recordShuffle{kernel: getTensorKernels().recordShuffle, srcStride: n.Loops[0].Src * r.Src.ElementBytes}
	if s.kernel == nil || !s.build(offsets, r.Src.ElementBytes, fill) {
		return false
	}
	count := n.Count()
	s.nonTemporal = len(n.Loops) == 1 && PrefersNonTemporalStores(count*s.recordBytes)
	if workerCount := r.CountWorkers(count * len(offsets)); workerCount > 1 {
		s, request, shared := s, *r, nest.Nest{Dst: n.Dst, Src: n.Src, Loops: slices.Clone(n.Loops)}
		ParallelForRanges(workerCount, count, func(first, end int) { s.runRecords(&request, &shared, first, end) })
	} else {
		s.runRecords(r, n, 0, count)
	}
	return true
}

// A recordShuffle is the arguments of a [kernel.RecordShuffle], whose iteration is a group of records.
// All offsets and sizes are in bytes.
type recordShuffle struct {
	kernel                 *kernel.Kernel
	nonTemporal            bool
	recordBytes, srcStride int
	sources                [MaxRecordBytes]int  // of each byte of a record, or FillOffset
	fill                   [MaxRecordBytes]byte // zero where a byte has a source

	recordsPerGroup        int
	dstOffsets, srcOffsets [kernel.RecordLaneCount]int
	control                [2 * MaxRecordBytes]byte
}

// build makes each lane produce the longest run of destination bytes whose sources fit one load. It
// reports whether the lanes together complete a record.
func (s *recordShuffle) build(offsets []int, elementBytes int, fill []byte) bool {
	for _, offset := range offsets {
		for i := range elementBytes {
			if s.sources[s.recordBytes] = offset*elementBytes + i; offset == FillOffset {
				s.sources[s.recordBytes], s.fill[s.recordBytes] = FillOffset, fill[i]
			}
			s.recordBytes++
		}
	}
	byteIndex := 0 // in the record that follows recordsPerGroup complete ones
	for lane := range kernel.RecordLaneCount {
		var sources [kernel.LaneBytes]int
		low, high, length := math.MaxInt, math.MinInt, 0
		s.dstOffsets[lane] = s.recordsPerGroup*s.recordBytes + byteIndex
		indices, fills := s.control[lane*kernel.LaneBytes:], s.control[MaxRecordBytes+lane*kernel.LaneBytes:]
		for ; length < kernel.LaneBytes; length++ {
			source := s.sources[byteIndex]
			if source != FillOffset {
				if source += s.recordsPerGroup * s.srcStride; max(high, source)-min(low, source) >= kernel.LaneBytes {
					break
				}
				low, high = min(low, source), max(high, source)
			}
			sources[length], fills[length] = source, s.fill[byteIndex]
			if byteIndex++; byteIndex == s.recordBytes {
				byteIndex, s.recordsPerGroup = 0, s.recordsPerGroup+1
			}
		}
		if low <= high {
			s.srcOffsets[lane] = low
		}
		for i, source := range sources[:length] {
			if indices[i] = byte(source - low); source == FillOffset {
				indices[i] = kernel.ZeroIndex
			}
		}
	}
	return s.recordsPerGroup > 0
}

func (s *recordShuffle) runRecords(r *Request, n *nest.Nest, first, end int) {
	if s.nonTemporal {
		s.flushRecords(r, n, first, end)
		return
	}
	rowLength, recordsPerCall := n.Loops[0].N, maxPlainLoopBytes/MaxRecordBytes*s.recordsPerGroup
	for first < end {
		column := first % rowLength
		dst, src := getIterationOffsets(n.Loops[1:], first/rowLength)
		dst, src = n.Dst+dst+column*n.Loops[0].Dst, n.Src+src+column*n.Loops[0].Src
		rowCount := min(rowLength-column, end-first)
		count := min(rowCount, recordsPerCall)
		s.shuffleRow(r.Dst.getAddress(dst), rowCount*s.recordBytes, r.Src, src, count)
		first += count
	}
}

// flushRecords runs a nest of one loop through a [lineWriter].
func (s *recordShuffle) flushRecords(r *Request, n *nest.Nest, first, end int) {
	if first == end {
		return
	}
	var w lineWriter
	w.open(r.Dst.getAddress(n.Dst + first*n.Loops[0].Dst))
	for first < end {
		// Whole groups, since the kernel leaves any other records to a slow loop.
		groupLength, src := min(s.recordsPerGroup, end-first), n.Src+first*n.Loops[0].Src
		chunk, groupCount := w.reserveChunk((end-first)/groupLength, groupLength*s.recordBytes, uintptr(r.Src.getAddress(src)))
		count := groupCount * groupLength
		s.shuffleRow(chunk, count*s.recordBytes+kernel.CacheLineBytes, r.Src, src, count)
		first += count
	}
	w.close()
}

// shuffleRow writes count records from the one at srcOffset on, and may overwrite up to dstBytes in all.
// A group's stores and loads reach beyond its records, so the last records are copied by bytes.
func (s *recordShuffle) shuffleRow(dst unsafe.Pointer, dstBytes int, source Array, srcOffset, count int) {
	src, strides := source.getAddress(srcOffset), [...]kernel.Step{{Dst: s.recordsPerGroup * s.recordBytes, Src: s.recordsPerGroup * s.srcStride}}
	dstSlack := dstBytes - s.dstOffsets[kernel.RecordLaneCount-1] - kernel.LaneBytes
	srcSlack := (source.Length-srcOffset)*source.ElementBytes - slices.Max(s.srcOffsets[:]) - kernel.LaneBytes
	args := kernel.Args{Steps: strides[:], DstRows: s.dstOffsets[:], SrcRows: s.srcOffsets[:], Control: s.control[:], Size: count / s.recordsPerGroup}
	for args.Size > 0 && ((args.Size-1)*strides[0].Dst > dstSlack || (args.Size-1)*strides[0].Src > srcSlack) {
		args.Size--
	}
	if args.Size > 0 {
		callKernel(s.kernel, dst, src, &args)
	}
	for record := args.Size * s.recordsPerGroup; record < count; record++ {
		for i, source := range s.sources[:s.recordBytes] {
			value := s.fill[i]
			if source != FillOffset {
				value = *(*byte)(unsafe.Add(src, record*s.srcStride+source))
			}
			*(*byte)(unsafe.Add(dst, record*s.recordBytes+i)) = value
		}
	}
}
