package kernel

import "unsafe"

// A Segment is Count ≥ 1 runs of Size ≥ 1 bytes in each row. The runs are adjacent in the destination, and
// SrcStride apart in the source.
type Segment struct {
	Offset, Pitch          Step // of row 0, and between rows
	Size, Count, SrcStride int
	// Shuffle is nil, or Size is LaneBytes and byte i of each run is byte Shuffle[i] of its source. A kernel
	// with non-temporal stores requires nil.
	Shuffle *[LaneBytes]byte
}

// SegmentRows are the aux of a [CopySegments]: the rows from FirstRow up to EndRow, of at least one segment.
// Where two segments of a row overlap, the later one is written last.
type SegmentRows struct {
	Segments         []Segment
	FirstRow, EndRow int
	DstOrigin        int // added to each Offset.Dst
	// TileRowCount ≥ 1 is the number of rows in which a kernel copies one run before the next.
	TileRowCount int
	// Lookahead is the distance of the prefetches, in rows.
	Lookahead int
}

// IndexedRuns are the aux of a [Gather] or a [Scatter]: Count ≥ 1 runs of Size ≥ 1 bytes. Run i is at
// i·ListStride in the list, and at index i times TableStride in the table.
type IndexedRuns struct {
	// Indices has Count+Lookahead little-endian integers of IndexBytes each, which are in [0, 2^32).
	Indices                 []byte
	IndexBytes              int
	Count, Size             int
	ListStride, TableStride int
	// Lookahead is the distance of the prefetches, in runs.
	Lookahead int
}

// A LineRun is the aux of a [StoreLines].
type LineRun struct {
	Size           int // a positive multiple of CacheLineBytes
	PrefetchOffset int // from each line of the source to the line that is prefetched with it
}

// MaxUnrolledRunBytes is the longest run that a [CopySegments], [Gather] or [Scatter] copies without a loop.
// Only longer runs get non-temporal stores.
const MaxUnrolledRunBytes = 4 * CacheLineBytes

// CopySegmentsPortably is the portable [CopySegments]. It is exempt from checkptr because an offset may
// lead to another allocation.
//
//go:nocheckptr
func CopySegmentsPortably(dst, src, aux unsafe.Pointer, _ *Args) {
	rows := (*SegmentRows)(aux)
	var args Args
	for row := rows.FirstRow; row < rows.EndRow; row += rows.TileRowCount {
		for i := range rows.Segments {
			s := &rows.Segments[i]
			offset, rowCount := s.Offset.Add(s.Pitch, row), min(rows.TileRowCount, rows.EndRow-row)
			args.Size, args.Inner.Stride = s.Size, s.Pitch
			for run := range s.Count {
				s.copyRun(unsafe.Add(dst, rows.DstOrigin+offset.Dst+run*s.Size), unsafe.Add(src, offset.Src+run*s.SrcStride), rowCount, &args)
			}
		}
	}
}

// copyRun copies one run of s in each of rowCount rows. args has the Size and the Pitch of s.
func (s *Segment) copyRun(dst, src unsafe.Pointer, rowCount int, args *Args) {
	switch {
	case s.Shuffle != nil:
		for row := range rowCount {
			output, input := bytesAt(dst, row*s.Pitch.Dst, LaneBytes), bytesAt(src, row*s.Pitch.Src, LaneBytes)
			for i, index := range s.Shuffle {
				output[i] = input[index]
			}
		}
	case s.Size > 32:
		copyStrided[byte](dst, src, rowCount, args)
	case s.Size >= 16:
		moveEnds[[16]byte, [16]byte](dst, src, rowCount, args)
	case s.Size >= 8:
		moveEnds[[8]byte, [8]byte](dst, src, rowCount, args)
	case s.Size >= 4:
		moveEnds[[4]byte, [4]byte](dst, src, rowCount, args)
	case s.Size >= 2:
		moveEnds[[2]byte, [2]byte](dst, src, rowCount, args)
	default:
		moveEnds[byte, byte](dst, src, rowCount, args)
	}
}
