package warp

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
	"github.com/strided/strided/tile"
)

// LoadCost returns the sectors (counts[GlobalLoad]) and wavefronts (counts[SharedStore]) with which
// a load fills its stage from a matrix. See [ListLoadAccesses].
func (d Device) LoadCost(load tile.Load, from layout.Layout, elementBytes int) (Counts, error) {
	accesses, err := ListLoadAccesses(load, from, elementBytes)
	if err != nil {
		return Counts{}, err
	}
	return d.CountAccesses(accesses...)
}

// ListLoadAccesses returns the global loads, and then the shared stores, with which a load fills its
// stage from the matrix from, whose offset 0 is aligned to a sector. The stage starts at element (0,0);
// pass a subview for another origin. Elements past the matrix's edge are stored and not loaded.
//
// Units are consecutive threads. A line is moved in the widest vectors, up to 16 bytes, that are
// contiguous and aligned for all units.
func ListLoadAccesses(load tile.Load, from layout.Layout, elementBytes int) ([]Access, error) {
	stage, use, err := DescribeLoad(load, elementBytes)
	if err != nil {
		return nil, err
	}
	if err := from.Err(); err != nil {
		return nil, fmt.Errorf("%w: from: %w", ErrInvalid, err)
	}
	if from.Rank() != 2 {
		return nil, fmt.Errorf("%w: from has shape %v, expected rank 2", ErrInvalid, from.Dimensions())
	}
	if limit := math.MaxInt / elementBytes; from.Span() > limit {
		return nil, fmt.Errorf("%w: from spans %d elements of %d bytes, expected at most %d", ErrLimit, from.Span(), elementBytes, limit)
	}
	stores, err := stage.ListAccesses(use)
	if err != nil {
		return nil, err
	}
	rowCount := load.Stage().Dimensions().TotalRows()
	matrix := memoryView{true, elementBytes, stage.Layout.Size(), func(index int) int {
		if row, col := index%rowCount, index/rowCount; row < from.Dim(0) && col < from.Dim(1) {
			return from.At(row, col)
		}
		return Idle
	}}
	for use.Op = GlobalLoad; ; use.Vector /= 2 {
		if loads, err := matrix.listAccesses(use); err == nil || use.Vector == 1 {
			return append(loads, stores...), err
		}
	}
}

// DescribeLoad returns a load's stage and its shared stores, so that [Device.SharedCost] and
// [Device.Arrange] can combine them with the uses that read the stage.
func DescribeLoad(load tile.Load, elementBytes int) (SharedTile, Use, error) {
	stage := load.Stage()
	if err := stage.Layout().Err(); err != nil {
		return SharedTile{}, Use{}, fmt.Errorf("%w: load has no stage, expected a result of tile.Stage.Load", ErrInvalid)
	}
	l, err := cute.FromLayout(stage.Layout())
	if err := cmp.Or(checkAccessBytes("elementBytes", elementBytes), err); err != nil {
		return SharedTile{}, Use{}, err
	}
	valueCount := load.Rounds() * stage.LineSize()
	if valueCount < 1 || load.Units() > maxIndexCount/valueCount {
		return SharedTile{}, Use{}, fmt.Errorf("%w: load has %d units of %d values, expected at most %d values in all", ErrLimit, load.Units(), valueCount, maxIndexCount)
	}
	rowCount := stage.Dimensions().TotalRows()
	indexStride := rowCount // between the elements of a line
	if stage.Kind() == layout.KindColumnMajor {
		indexStride = 1
	}
	use := Use{Op: SharedStore, Vector: getAlignment(stage.LineSize(), maxAccessBytes/elementBytes)}
	use.Indices = slices.Collect(slices.Chunk(slices.Repeat([]int{Idle}, load.Units()*valueCount), valueCount))
	for unit, indices := range use.Indices {
		for task := range load.Tasks(unit) {
			for i := range stage.LineSize() {
				indices[i] = task.Row + rowCount*task.Col + i*indexStride
			}
			indices = indices[stage.LineSize():]
		}
	}
	return SharedTile{Layout: l, Size: elementBytes}, use, nil
}
