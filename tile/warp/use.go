package warp

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/strided/strided/layout/cute"
)

// A SharedTile is a tile in shared memory whose offset 0 is in bank 0.
type SharedTile struct {
	Layout      cute.Layout // from an index in the tile to an offset in elements
	Size        int         // bytes in an element: 1, 2, 4, 8 or 16
	Arrangement Arrangement // of those offsets
	Offset      int         // elements added before the Arrangement, as in CuTe's "swizzle o offset o layout"
}

// A Use is one pass of some threads over a tile in shared or global memory.
//
// It addresses the tile by index. As in CuTe, the index is column-major whatever the
// tile's strides are: in a tile of R rows, element (row, column) has the index row + R·column.
// So over the row-major tile (8,64):(64,1), the ThreadValue (64,8):(8,1) gives thread t column t,
// with one value for each row, and ((8,8),8):((64,1),8) gives each thread 8 adjacent elements of a row.
type Use struct {
	Op Op // a shared load or store for a [SharedTile], and a global one for [Device.GlobalCost]
	// ThreadValue has two modes, and maps a thread and one of its values to an index in the tile.
	ThreadValue cute.Layout
	// Vector is how many of a thread's consecutive values one access moves; they must be contiguous
	// and aligned in memory. 0 counts as 1.
	Vector int
	// Lanes, if not nil, gives each thread's lane, as CuTe's ThrID does; lanes past the first
	// warp's are in further warps.
	Lanes []int
	// Indices, if not nil, replaces ThreadValue for a mapping that is not a layout.
	// Indices[thread][value] is an index in the tile, or Idle. All threads have equally many values.
	Indices [][]int
}

// The limits on the lane count times the value count of a Use.
const (
	maxThreadValueSize = 1 << 16
	maxIndexCount      = 1 << 22
)

// SharedCost returns the wavefronts that the uses of a tile take.
func (d Device) SharedCost(t SharedTile, uses ...Use) (AccessStats, error) {
	return d.sumCosts(t.ListAccesses(uses...))
}

// GlobalCost returns the sectors that the uses of a tile in global memory touch. l maps an index in
// the tile to an offset in elements, from an address that is aligned to a sector. For a 32×32 tile of a
// row-major matrix with 4096 columns, l is (32,32):(4096,1).
func (d Device) GlobalCost(l cute.Layout, elementBytes int, uses ...Use) (AccessStats, error) {
	return d.sumCosts(ListGlobalAccesses(l, elementBytes, uses...))
}

func (d *Device) sumCosts(accesses []Access, err error) (total AccessStats, _ error) {
	if err != nil {
		return total, err
	}
	counts, err := d.CountAccesses(accesses...)
	for _, stats := range counts {
		total = total.Add(stats)
	}
	return total, err
}

// ListAccesses returns the instructions that [Device.SharedCost] sums: one for each vector of each use.
func (t SharedTile) ListAccesses(uses ...Use) ([]Access, error) {
	if err := cmp.Or(t.Arrangement.check(), checkAccessBytes("the element size", t.Size)); err != nil {
		return nil, err
	}
	if t.Layout.Cosize() > maxArrangedOffset || t.Offset > maxArrangedOffset {
		return nil, fmt.Errorf("%w: the tile %v spans %d elements from offset %d, expected at most %d each", ErrLimit, t.Layout, t.Layout.Cosize(), t.Offset, maxArrangedOffset)
	}
	if t.Offset < -getLowestOffset(t.Layout) {
		return nil, fmt.Errorf("%w: Offset = %d, expected at least %d so that no offset of the tile %v is negative", ErrInvalid, t.Offset, -getLowestOffset(t.Layout), t.Layout)
	}
	return memoryView{false, t.Size, t.Layout.Size(), func(index int) int { return t.Arrangement.Apply(t.Offset + t.Layout.At(index)) }}.listAccesses(uses...)
}

// ListGlobalAccesses returns the instructions that [Device.GlobalCost] sums: one for each vector of
// each use. If l has negative offsets, all addresses are increased by a multiple of [WindowAlign].
func ListGlobalAccesses(l cute.Layout, elementBytes int, uses ...Use) ([]Access, error) {
	if err := checkAccessBytes("elementBytes", elementBytes); err != nil {
		return nil, err
	}
	if limit := math.MaxInt/elementBytes - WindowAlign; l.Cosize() > limit {
		return nil, fmt.Errorf("%w: the tile %v spans %d elements of %d bytes, expected at most %d", ErrLimit, l, l.Cosize(), elementBytes, limit)
	}
	base := -(getLowestOffset(l) & -WindowAlign)
	return memoryView{true, elementBytes, l.Size(), func(index int) int { return base + l.At(index) }}.listAccesses(uses...)
}

// listLeaves returns the modes of l that have no modes of their own.
func listLeaves(l cute.Layout) (leaves []cute.Layout) {
	if l.Depth() == 0 {
		return []cute.Layout{l}
	}
	for _, mode := range l.Modes() {
		leaves = append(leaves, listLeaves(mode)...)
	}
	return leaves
}

func getLowestOffset(l cute.Layout) (lowest int) {
	for _, leaf := range listLeaves(l) {
		lowest += min(0, leaf.At(leaf.Size()-1))
	}
	return lowest
}

// A memoryView maps the indices of a tile to memory.
type memoryView struct {
	isGlobal     bool
	elementBytes int
	indexCount   int
	getOffset    func(index int) int // in elements; Idle for an element that is not accessed
}

func (m memoryView) listAccesses(uses ...Use) (accesses []Access, err error) {
	for _, u := range uses {
		if accesses, err = m.appendAccesses(accesses, u); err != nil {
			return nil, err
		}
	}
	return accesses, nil
}

func (m memoryView) appendAccesses(accesses []Access, u Use) ([]Access, error) {
	if m.isGlobal && !u.Op.IsGlobal() {
		return nil, fmt.Errorf("%w: Op = %v, expected a global load or store", ErrInvalid, u.Op)
	}
	if !m.isGlobal && !u.Op.IsShared() {
		return nil, fmt.Errorf("%w: Op = %v, expected a shared load or store", ErrInvalid, u.Op)
	}
	threadCount, valueCount, laneCount, err := u.getSizes()
	if err != nil {
		return nil, err
	}
	vector := cmp.Or(u.Vector, 1)
	if !isPowerOfTwo(vector) || vector > maxAccessBytes/m.elementBytes || valueCount%vector != 0 {
		return nil, fmt.Errorf("%w: Vector = %d, expected a power of two up to %d that divides the %d values of a thread", ErrInvalid, vector, maxAccessBytes/m.elementBytes, valueCount)
	}
	offsets := make([]int, vector)
	for first := 0; first < valueCount; first += vector {
		addresses := slices.Repeat([]int{Idle}, laneCount)
		for thread := range threadCount {
			for i := range offsets {
				if offsets[i], err = m.getValueOffset(u, thread, threadCount, first+i); err != nil {
					return nil, err
				}
			}
			if slices.Max(offsets) == Idle {
				continue
			}
			if !isAlignedVector(offsets) {
				return nil, fmt.Errorf("%w: Vector = %d, but values %d to %d of thread %d are at offsets %v, expected contiguous offsets from a multiple of %[2]d",
					ErrInvalid, vector, first, first+vector-1, thread, offsets)
			}
			lane := thread
			if u.Lanes != nil {
				lane = u.Lanes[thread]
			}
			addresses[lane] = offsets[0] * m.elementBytes
		}
		accesses = append(accesses, Access{Op: u.Op, Width: vector * m.elementBytes, Addresses: addresses})
	}
	return accesses, nil
}

func (m memoryView) getValueOffset(u Use, thread, threadCount, value int) (int, error) {
	var index int
	if u.Indices == nil {
		index = u.ThreadValue.At(thread + threadCount*value)
	} else if index = u.Indices[thread][value]; index == Idle {
		return Idle, nil
	}
	if index < 0 || index >= m.indexCount {
		return 0, fmt.Errorf("%w: value %d of thread %d has index %d, outside the tile's 0 to %d", ErrInvalid, value, thread, index, m.indexCount-1)
	}
	return m.getOffset(index), nil
}

func isAlignedVector(offsets []int) bool {
	for i, offset := range offsets {
		if offset != offsets[0]+i {
			return false
		}
	}
	return offsets[0]%len(offsets) == 0
}

func (u Use) getSizes() (threadCount, valueCount, laneCount int, err error) {
	limit := maxThreadValueSize
	switch {
	case u.Indices != nil:
		if len(u.Indices) == 0 || len(u.Indices[0]) == 0 || slices.ContainsFunc(u.Indices, func(row []int) bool { return len(row) != len(u.Indices[0]) }) {
			return 0, 0, 0, fmt.Errorf("%w: Indices has %d threads, expected at least 1, all with the same positive number of values", ErrInvalid, len(u.Indices))
		}
		threadCount, valueCount, limit = len(u.Indices), len(u.Indices[0]), maxIndexCount
	case u.ThreadValue.Rank() == 2:
		threadCount, valueCount = u.ThreadValue.Mode(0).Size(), u.ThreadValue.Mode(1).Size()
	default:
		return 0, 0, 0, fmt.Errorf("%w: ThreadValue = %v, expected two modes: threads and values", ErrInvalid, u.ThreadValue)
	}
	laneCount = threadCount
	if u.Lanes != nil {
		sorted := slices.Compact(slices.Sorted(slices.Values(u.Lanes)))
		if len(u.Lanes) != threadCount || len(sorted) != threadCount || sorted[0] < 0 {
			return 0, 0, 0, fmt.Errorf("%w: Lanes = %v, expected %d distinct lanes, none negative", ErrInvalid, u.Lanes, threadCount)
		}
		laneCount = min(sorted[threadCount-1], limit) + 1
	}
	if laneCount > limit/valueCount {
		return 0, 0, 0, fmt.Errorf("%w: a use has %d lanes of %d values, expected at most %d values in all", ErrLimit, laneCount, valueCount, limit)
	}
	return threadCount, valueCount, laneCount, nil
}
