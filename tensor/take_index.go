package tensor

import (
	"fmt"
	"unsafe"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// maxRepeatedIndexCount bounds the time for indices that outnumber their own memory and that of dst, as
// overlapping windows can.
const maxRepeatedIndexCount = 1 << 26

func newIndexTiling(t *Tensor) tiling {
	shape := t.Layout.Dimensions()
	return newTiling(new(layout.RowMajor(shape...)), shape, -1, maxTileIndexCount)
}

// checkRepeatedIndices returns the error of loadIndices, with the scratch of one tile.
func checkRepeatedIndices[I run.Index](r *run.Request, t Tensor, dst *Tensor, axis, length int) error {
	dropBroadcast(&t)
	if limit := max(t.Layout.Extent(), len(dst.Data), maxRepeatedIndexCount); t.Layout.Count() > limit {
		return fmt.Errorf("tensor: %w: indices has %d elements in layout %s, expected at most %d", strided.ErrOverflow, t.Layout.Count(), t.Layout.String(), limit)
	}
	tiles, origin, shape := newIndexTiling(&t), make([]int, t.Layout.Rank()), make([]int, t.Layout.Rank())
	for tileIndex := range tiles.tileCount {
		tiles.getTile(origin, shape, tileIndex)
		_, buffer, err := loadIndices[I](r, new(t.WithLayout(t.Layout.Subview(origin, shape))), dst, origin, axis, length)
		if buffer.Put(); err != nil {
			return err
		}
	}
	return nil
}

// loadIndices returns the elements of t in row-major order, each in [0, length), in memory that dst
// does not share. It uses that of t if possible. The caller must Put the buffer. If t is a tile, origin is its
// coordinate in the caller's indices.
func loadIndices[I run.Index](r *run.Request, t, dst *Tensor, origin []int, axis, length int) (indices []I, buffer *run.Buffer, err error) {
	count := t.Layout.Count()
	if count == 0 {
		return nil, nil, nil
	}
	format := Tensor{DType: Int32, BigEndian: hostIsBigEndian}
	if t.DType == Uint64 {
		format.DType = Uint64 // an index above MaxInt64 looks negative, and is rejected below
	} else if unsafe.Sizeof(I(0)) == 8 {
		format.DType = Int64
	}
	if t.hasSameFormat(&format) && t.Layout.IsDense() && (!dst.hasBytes() || !dst.getRange().Overlaps(t.getRange())) {
		if indices = unsafe.Slice((*I)(t.getRange().Data), count); run.AreIndicesBelow(indices, length) {
			return indices, nil, nil
		}
	}
	if limit := run.MaxScratchBytes / format.DType.Size(); count > limit {
		return nil, nil, fmt.Errorf("tensor: %w: indices has %d elements in layout %s, expected at most %d", strided.ErrOverflow, count, t.Layout.String(), limit)
	}
	var shape [run.StackRank]int
	scratch, buffer := newScratch(&format, run.AppendShape(shape[:0], &t.Layout))
	copyTensor(new(newCopyRequest(r)), &scratch, t)
	if indices = unsafe.Slice((*I)(buffer.GetPointer()), count); run.AreIndicesBelow(indices, length) {
		return indices, buffer, nil
	}
	for position, index := range indices {
		// Without a branch, which indices of mixed signs would mispredict.
		resolved := int64(index) + int64(index)>>63&int64(length)
		if uint64(resolved) >= uint64(length) || t.DType == Uint64 && index < 0 {
			buffer.Put()
			return nil, nil, newIndexError(t, origin, position, int64(index), axis, length)
		}
		indices[position] = I(resolved)
	}
	return indices, buffer, nil
}

func newIndexError(t *Tensor, origin []int, position int, index int64, axis, length int) error {
	var value any = index
	if t.DType == Uint64 {
		value = uint64(index)
	}
	coordinate, _ := layout.RowMajor(t.Layout.Dimensions()...).Coord(position)
	for k, start := range origin {
		coordinate[k] += start
	}
	return fmt.Errorf("tensor: %w: indices%v = %d is out of range for axis %d, which has length %d", strided.ErrBounds, coordinate, value, axis, length)
}
