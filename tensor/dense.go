package tensor

import (
	"math/bits"
	"runtime"
	"slices"
	"unsafe"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// This file runs the calls on row-major tensors of one format with the row kernels, which need no plan.
// Each function reports whether it has done the call. It declines, and writes nothing, if the arguments
// are unusual or invalid, so it is no source of errors.

const (
	// Planned copies are faster for segments below minSegmentBytes, once maxShortRowCount rows amortize their set-up.
	minSegmentBytes, maxShortRowCount = 9, 128
	// minWorkerRowCount keeps the workers' shares nearly equal.
	minWorkerRowCount = 8
)

// getDenseBytes returns the elements of t, or nil unless it is valid, row-major and has bytes.
func (t *Tensor) getDenseBytes() []byte {
	size := t.DType.Size()
	overflow, endBytes := bits.Mul(uint(t.Layout.Span()), uint(size))
	if overflow != 0 || endBytes == 0 || endBytes > uint(len(t.Data)) || !nest.IsInlineRowMajor(&t.Layout) {
		return nil
	}
	return t.Data[t.Layout.Offset()*size : endBytes]
}

func countElements(axes []layout.Mode) int {
	count := 1
	for i := range axes {
		count *= axes[i].Size
	}
	return count
}

// haveEqualLengths compares all axes but the one at skippedAxis.
func haveEqualLengths(a, b []layout.Mode, skippedAxis int) bool {
	if len(a) != len(b) {
		return false
	}
	for axis := range a {
		if a[axis].Size != b[axis].Size && axis != skippedAxis {
			return false
		}
	}
	return true
}

func slicesOverlap(a, b []byte) bool {
	distance := uint(getDistance(b, a))
	return distance < uint(len(b)) || -distance < uint(len(a))
}

// getDistance returns the offset of data from origin, which may be in another allocation.
func getDistance(origin, data []byte) int {
	return int(uintptr(unsafe.Pointer(unsafe.SliceData(data))) - uintptr(unsafe.Pointer(unsafe.SliceData(origin))))
}

func tryPartitionDense(whole *Tensor, parts []Tensor, axis int, isSplit bool, opts []strided.Option) bool {
	workerLimit, hasOnlyWorkers := run.ParseWorkerLimit(opts)
	data, rank := whole.getDenseBytes(), whole.Layout.Rank()
	if !hasOnlyWorkers || data == nil || axis < -rank || axis >= rank {
		return false
	}
	if axis < 0 {
		axis += rank
	}
	axes, size := nest.GetInlineAxes(&whole.Layout), whole.DType.Size()
	rowCount, sliceBytes := countElements(axes[:axis]), countElements(axes[axis+1:])*size
	rowBytes, workerCount := axes[axis].Size*sliceBytes, run.CountRowWorkers(len(data), workerLimit)
	if rowCount > maxShortRowCount && rowBytes/minSegmentBytes < len(parts) || workerCount > 1 && rowCount < minWorkerRowCount*workerCount {
		return false
	}
	var segments []kernel.Segment
	switch { // the first two are on the stack
	case len(parts) <= 4:
		segments = new([4]kernel.Segment)[:len(parts)]
	case len(parts) <= 8:
		segments = new([8]kernel.Segment)[:len(parts)]
	default:
		segments = make([]kernel.Segment, len(parts))
	}
	start, highest := 0, uintptr(0)
	for i := range parts {
		part, s := &parts[i], &segments[i]
		// This is getDenseBytes and haveEqualLengths in one loop, which halves the time for each part.
		if !part.hasSameFormat(whole) || part.Layout.Rank() != rank {
			return false
		}
		partAxes, count := nest.GetInlineAxes(&part.Layout)[:len(axes)], 1
		for k := len(axes) - 1; k >= 0; k-- {
			length := partAxes[k].Size
			if partAxes[k].Stride != count && length != 1 || length != axes[k].Size && k != axis {
				return false
			}
			count *= length
		}
		overflow, endBytes := bits.Mul(uint(part.Layout.Span()), uint(size))
		if count == 0 || overflow != 0 || endBytes > uint(len(part.Data)) {
			return false
		}
		partData := part.Data[int(endBytes)-count*size : endBytes]
		offset := getDistance(data, partData)
		if s.Size, s.Count = partAxes[axis].Size*sliceBytes, 1; s.Size > rowBytes-start || slicesOverlap(data, partData) {
			return false
		}
		if isSplit {
			overlapsPart := func(other kernel.Segment) bool {
				distance := uint(offset - other.Offset.Dst)
				return distance < uint(rowCount*other.Size) || -distance < uint(len(partData))
			}
			address := uintptr(unsafe.Pointer(&partData[0]))
			if address < highest && (i > maxPairwiseCount || slices.ContainsFunc(segments[:i], overlapsPart)) {
				return false
			}
			s.Offset, s.Pitch, highest = kernel.Step{Dst: offset, Src: start}, kernel.Step{Dst: s.Size, Src: rowBytes}, max(highest, address+uintptr(len(partData)))
		} else {
			s.Offset, s.Pitch = kernel.Step{Dst: start, Src: offset}, kernel.Step{Dst: rowBytes, Src: s.Size}
		}
		start += s.Size
	}
	if start < rowBytes {
		return false
	}
	if rowCount == 1 && rowBytes < run.MinLargeBytes { // too few copies to amortize a kernel call
		for i := range parts {
			to, from := data[:segments[i].Size], parts[i].Data[parts[i].Layout.Offset()*size:]
			if isSplit {
				to, from = from, to
			}
			data = data[copy(to, from):]
		}
		return true
	}
	var c run.RowCopier // assigned by field, because copying a struct that was just stored stalls
	c.Dst, c.Src = unsafe.Pointer(&data[0]), unsafe.Pointer(&data[0])
	c.TotalBytes, c.RowBytes, c.RunCount, c.AllowsBuffer = len(data), rowBytes, len(parts), !isSplit
	if workerCount > 1 {
		c, segments := c, slices.Clone(segments)
		run.ParallelForRanges(workerCount, rowCount, func(first, end int) {
			c := c
			c.CopyRows(segments, first, end)
			c.Finish()
		})
	} else {
		c.CopyRows(segments, 0, rowCount)
		c.Finish()
	}
	runtime.KeepAlive(parts)
	return true
}

func (s *selection) tryDense(list, table, indices *Tensor, opts []strided.Option) bool {
	_, hasOnlyWorkers := run.ParseWorkerLimit(opts)
	listData, tableData, indexData := list.getDenseBytes(), table.getDenseBytes(), indices.getDenseBytes()
	axis, rank := s.axis, table.Layout.Rank()
	if !hasOnlyWorkers || listData == nil || tableData == nil || indexData == nil || len(listData) >= run.MinLargeBytes || axis < -rank || axis >= rank ||
		indices.BigEndian != hostIsBigEndian || !list.hasSameFormat(table) || list.Layout.Rank() != rank-1+indices.Layout.Rank() {
		return false
	}
	if axis < 0 {
		axis += rank
	}
	listAxes, tableAxes, indexAxes, dst := nest.GetInlineAxes(&list.Layout), nest.GetInlineAxes(&table.Layout), nest.GetInlineAxes(&indices.Layout), listData
	if s.isPut {
		dst = tableData
	}
	outer, inner, end := tableAxes[:axis], tableAxes[axis+1:], axis+len(indexAxes)
	if !haveEqualLengths(listAxes[:axis], outer, -1) || !haveEqualLengths(listAxes[axis:end], indexAxes, -1) || !haveEqualLengths(listAxes[end:], inner, -1) ||
		slicesOverlap(listData, tableData) || slicesOverlap(dst, indexData) {
		return false
	}
	rowCount, length, runBytes, count := countElements(outer), tableAxes[axis].Size, countElements(inner)*table.DType.Size(), indices.Layout.Count()
	switch first := unsafe.Pointer(&indexData[0]); indices.DType {
	case Int32:
		return run.TryMoveDenseRuns(listData, tableData, rowCount, length, runBytes, unsafe.Slice((*int32)(first), count), s.isPut)
	case Int64:
		return run.TryMoveDenseRuns(listData, tableData, rowCount, length, runBytes, unsafe.Slice((*int64)(first), count), s.isPut)
	}
	return false
}
