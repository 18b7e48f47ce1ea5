package tensor

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// maxPairwiseCount is the number of destinations up to which testing each pair is the faster method.
const maxPairwiseCount = 16

// An addressRange is the memory that a destination spans.
type addressRange struct {
	start, end uintptr
	index      int // in dsts
}

// checkDisjoint checks that no two of the valid tensors dsts share a byte. Views may interleave.
func checkDisjoint(dsts []Tensor) error {
	var buffer [run.StackRank]addressRange
	ranges, isSorted := buffer[:0], true
	for i := range dsts {
		if dsts[i].hasBytes() {
			array := dsts[i].getRange()
			start := uintptr(array.Data)
			isSorted = isSorted && (len(ranges) == 0 || ranges[len(ranges)-1].start <= start)
			ranges = append(ranges, addressRange{start, start + uintptr(array.Length*array.ElementBytes), i})
		}
	}
	if !isSorted {
		slices.SortFunc(ranges, func(a, b addressRange) int { return cmp.Compare(a.start, b.start) })
	}
	for len(ranges) > 1 {
		count, end := 1, ranges[0].end
		for ; count < len(ranges) && ranges[count].start < end; count++ {
			end = max(end, ranges[count].end)
		}
		if count > 1 && (count <= maxPairwiseCount || !coverDistinctBytes(dsts, ranges[:count], end)) {
			if err := checkPairs(dsts, ranges[:count]); err != nil {
				return err
			}
		}
		ranges = ranges[count:]
	}
	return nil
}

// checkPairs takes ranges in the order of their starts.
func checkPairs(dsts []Tensor, ranges []addressRange) error {
	for i, a := range ranges {
		for _, b := range ranges[i+1:] {
			if b.start < a.end && layout.Overlaps(getByteLayout(&dsts[a.index], 0), getByteLayout(&dsts[b.index], int(b.start-a.start))) {
				return fmt.Errorf("tensor: %w: dsts[%d] and dsts[%d] share memory", strided.ErrSelfOverlap, min(a.index, b.index), max(a.index, b.index))
			}
		}
	}
	return nil
}

// getByteLayout returns the layout of the bytes of t, moved so that the lowest is at start.
func getByteLayout(t *Tensor, start int) layout.Layout {
	l := t.Layout
	for axis := l.Rank() - 1; l.Rank() == layout.MaxRank; axis-- { // an injective layout has fewer axes above length 1
		if l.Dim(axis) == 1 {
			l = l.Squeeze(axis)
		}
	}
	l = l.Bytes(t.DType.Size())
	return l.WithOffset(l.Offset() - l.Lowest() + start)
}

// coverDistinctBytes marks the bytes of each destination in a map of the addresses up to end, and counts them.
func coverDistinctBytes(dsts []Tensor, ranges []addressRange, end uintptr) bool {
	marks := run.GetBuffer(int(end - ranges[0].start))
	defer marks.Put()
	clear(marks.Bytes)
	r, expectedCount := run.Request{Dst: run.NewArray(marks.Bytes), Src: run.NewArray([]byte{1}), Options: run.Options{WorkerLimit: 1}}, 0
	for _, a := range ranges {
		l := getByteLayout(&dsts[a.index], int(a.start-ranges[0].start))
		r.ExecuteFill(&l)
		expectedCount += l.Count()
	}
	return bytes.Count(marks.Bytes, []byte{1}) == expectedCount
}
