package tensor

import (
	"unsafe"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/run"
)

// zeroPattern is the source of a constant of 0.
var zeroPattern [kernel.MaxUnrolledRunBytes]byte

// A densePadder pads rows, which start at the innermost axis that has padding.
type densePadder struct {
	mode                           PadMode
	before, dstLengths, srcLengths [nest.MaxInlineRank]int
	dst, src                       []byte
	rowAxis, sliceBytes            int
	dstBytes, srcBytes             int    // of a row
	pattern                        []byte // whole elements of the constant, not on the stack

	copier run.RowCopier
}

// A rowTemplate is the segments of a row of dst. Their source offsets are relative to the source row, or for a
// constant to the source tensor.
type rowTemplate struct {
	segments   [2*maxBorderLaneCount + 1]kernel.Segment
	shuffles   [2 * maxBorderLaneCount][kernel.LaneBytes]byte
	isShuffled [2 * maxBorderLaneCount]bool
	count      int
}

// maxBorderLaneCount is the number of shuffles that may write a border, in place of a run for each slice.
const maxBorderLaneCount = 2

// maxBorderWidth is the number of slices beyond which a planned copy reverses or repeats them faster.
const maxBorderWidth = 16

func tryPadDense(dst, src *Tensor, padding *Padding, opts []strided.Option) bool {
	p := densePadder{mode: padding.Mode, dst: dst.getDenseBytes(), src: src.getDenseBytes(), pattern: zeroPattern[:]}
	rank := dst.Layout.Rank()
	workerLimit, hasOnlyWorkers := run.ParseWorkerLimit(opts)
	if !hasOnlyWorkers || p.mode < PadConstant || p.mode > PadWrap || !dst.hasSameFormat(src) || p.dst == nil || p.src == nil ||
		src.Layout.Rank() != rank || len(padding.Before) != rank || rank == 0 || slicesOverlap(p.dst, p.src) {
		return false
	}
	dstAxes, srcAxes := nest.GetInlineAxes(&dst.Layout), nest.GetInlineAxes(&src.Layout)
	for axis, width := range padding.Before {
		p.dstLengths[axis], p.srcLengths[axis] = dstAxes[axis].Size, srcAxes[axis].Size
		excess := p.dstLengths[axis] - p.srcLengths[axis]
		if p.before[axis] = width; width < 0 || width > excess {
			return false
		} else if excess > 0 {
			p.rowAxis = axis
		}
	}
	size := dst.DType.Size()
	rowCount := countElements(dstAxes[:p.rowAxis])
	p.sliceBytes = countElements(dstAxes[p.rowAxis+1:]) * size
	p.dstBytes, p.srcBytes = p.dstLengths[p.rowAxis]*p.sliceBytes, p.srcLengths[p.rowAxis]*p.sliceBytes
	before, srcLength := p.before[p.rowAxis], p.srcLengths[p.rowAxis]
	width, workerCount := max(before, p.dstLengths[p.rowAxis]-srcLength-before), run.CountRowWorkers(len(p.dst), workerLimit)
	if rowCount > maxShortRowCount && p.dstBytes <= run.MaxRecordBytes || p.dstBytes >= run.MinLargeBytes || workerCount > 1 && rowCount < minWorkerRowCount*workerCount ||
		p.mode == PadReflect && width >= srcLength || p.mode == PadWrap && width > srcLength ||
		(p.mode == PadEdge || p.mode == PadReflect) && width > maxBorderWidth {
		return false
	}
	var patternBuffer *run.Buffer
	if value := &padding.Value; p.mode == PadConstant && !isZeroTensor(value) {
		if size > len(p.pattern) || !value.hasSameFormat(dst) || !value.isValid() || value.Layout.Count() != 1 {
			return false
		}
		patternBuffer = run.GetBuffer(len(p.pattern) / size * size)
		p.pattern = patternBuffer.Bytes
		for filledBytes := copy(p.pattern, value.Data[value.Layout.Offset()*size:][:size]); filledBytes < len(p.pattern); {
			filledBytes += copy(p.pattern[filledBytes:], p.pattern[:filledBytes])
		}
	}
	p.copier.Dst, p.copier.Src = unsafe.Pointer(&p.dst[0]), unsafe.Pointer(&p.src[0])
	p.copier.TotalBytes, p.copier.RowBytes, p.copier.RunCount = len(p.dst), p.dstBytes, 1
	if p.copier.AllowsBuffer = true; p.mode == PadEdge || p.mode == PadReflect {
		p.copier.RunCount = max(width/2, 1) // each slice of an exact border is a run
	}
	if workerCount > 1 {
		p := p
		run.ParallelForRanges(workerCount, rowCount, func(first, end int) { new(p).padRows(first, end) })
	} else {
		p.padRows(0, rowCount)
	}
	patternBuffer.Put()
	return true
}

// addSegment adds count runs of size bytes, unless they are empty.
func (p *densePadder) addSegment(t *rowTemplate, dstOffset, srcOffset, size, count, srcStride int) {
	if size > 0 && count > 0 {
		s := &t.segments[t.count]
		s.Offset, s.Pitch.Dst = kernel.Step{Dst: dstOffset, Src: srcOffset}, p.dstBytes
		s.Size, s.Count, s.SrcStride = size, count, srcStride
		t.count++
	}
}

func (p *densePadder) addConstant(t *rowTemplate, dstOffset, byteCount int) {
	pattern, count := getDistance(p.src, p.pattern), 0
	if byteCount > len(p.pattern) {
		count = byteCount / len(p.pattern)
		p.addSegment(t, dstOffset, pattern, len(p.pattern), count, 0)
	}
	p.addSegment(t, dstOffset+count*len(p.pattern), pattern, byteCount-count*len(p.pattern), 1, 0)
}

// addBorder adds width slices, from a position relative to the start of the source row. It may write into the
// interior of the row.
func (p *densePadder) addBorder(t *rowTemplate, position, width int) {
	index, step, _ := p.mode.findSourceRun(position, p.srcLengths[p.rowAxis])
	size := p.sliceBytes
	switch dstOffset, srcOffset := (position+p.before[p.rowAxis])*size, index*size; {
	case index < 0:
		p.addConstant(t, dstOffset, width*size)
	case step == 1 || width <= 1:
		p.addSegment(t, dstOffset, srcOffset, width*size, 1, 0)
	case size > kernel.LaneBytes/2 || width > kernel.LaneBytes/size*maxBorderLaneCount || p.srcBytes < kernel.LaneBytes || !p.copier.AllowsShuffles():
		p.addSegment(t, dstOffset, srcOffset, size, width, step*size)
	default:
		// Each lane is stored toward the interior, so that the next segment overwrites the rest of it.
		for width > 0 {
			count, first, padBytes := min(width, kernel.LaneBytes/size), 0, 0
			if position >= 0 {
				first, padBytes = width-count, kernel.LaneBytes-count*size
			}
			from := srcOffset + first*step*size
			lane := min(from+(count-1)*step*size, p.srcBytes-kernel.LaneBytes)
			for slice := range count {
				for k := range size {
					t.shuffles[t.count][padBytes+slice*size+k] = byte(from + slice*step*size + k - lane)
				}
			}
			p.addSegment(t, dstOffset+first*size-padBytes, lane, kernel.LaneBytes, 1, 0)
			if t.isShuffled[t.count-1], width = true, width-count; position < 0 {
				dstOffset, srcOffset = dstOffset+count*size, srcOffset+count*step*size
			}
		}
	}
}

// padRows writes the rows of dst from first up to end.
func (p *densePadder) padRows(first, end int) {
	var coordinate [nest.MaxInlineRank]int
	for axis, row := p.rowAxis-1, first; axis >= 0 && row > 0; axis-- {
		coordinate[axis], row = row%p.dstLengths[axis], row/p.dstLengths[axis]
	}
	var copied, constant rowTemplate
	before, srcLength := p.before[p.rowAxis], p.srcLengths[p.rowAxis]
	p.addBorder(&copied, -before, before)
	p.addBorder(&copied, srcLength, p.dstLengths[p.rowAxis]-before-srcLength)
	p.addSegment(&copied, before*p.sliceBytes, 0, p.srcBytes, 1, 0)
	for i, isShuffled := range copied.isShuffled {
		if isShuffled { // here, because a pointer that is stored through a parameter escapes
			copied.segments[i].Shuffle = &copied.shuffles[i]
		}
	}
	segments, srcOrigin := copied.segments[:copied.count], 0
	if p.mode == PadConstant {
		p.addConstant(&constant, 0, p.dstBytes)
		segments = segments[len(segments)-1:] // those that read the source
	}
	for first < end {
		srcRow, step, count := p.findSourceRows(&coordinate)
		t := &constant
		if srcRow >= 0 {
			origin := (srcRow - first*step) * p.srcBytes // of row 0, if the step applied from there
			for i := range segments {
				segments[i].Offset.Src += origin - srcOrigin
				segments[i].Pitch.Src = step * p.srcBytes
			}
			t, srcOrigin = &copied, origin
		}
		p.copier.CopyRows(t.segments[:t.count], first, first+min(count, end-first))
		first += count
		for axis := p.rowAxis - 1; axis >= 0; axis, count = axis-1, 1 {
			if coordinate[axis] += count; coordinate[axis] < p.dstLengths[axis] {
				break
			}
			coordinate[axis] = 0
		}
	}
	p.copier.Finish()
}

// findSourceRows is [PadMode.findSourceRun] for the rows from a coordinate on.
func (p *densePadder) findSourceRows(coordinate *[nest.MaxInlineRank]int) (srcRow, step, count int) {
	count = 1
	for axis := range p.rowAxis {
		var index int
		index, step, count = p.mode.findSourceRun(coordinate[axis]-p.before[axis], p.srcLengths[axis])
		if count = min(count, p.dstLengths[axis]-coordinate[axis]); index < 0 || srcRow < 0 {
			srcRow = -1
		} else {
			srcRow = srcRow*p.srcLengths[axis] + index
		}
	}
	return srcRow, step, count
}
