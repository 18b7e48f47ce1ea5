package tile

import "github.com/strided/strided/layout"

// A Stage is a grid of tiles stored in one block of shared memory. It is read and written in lines:
// vectors of adjacent elements along the contiguous axis. It is immutable.
type Stage struct {
	dims     Dimensions
	kind     layout.Kind
	lineSize int
	strided  bool
	layout   layout.Layout
}

// ContiguousStage returns the stage that stores each tile contiguously, in the given order.
// kind is the order within a tile, whose contiguous side lineSize must divide.
func ContiguousStage(d Dimensions, order Order, kind layout.Kind, lineSize int) (Stage, error) {
	tiles, err := order.Layout(d)
	if err != nil {
		return Stage{}, err
	}
	tileLayout := layout.Contiguous(kind, d.TileRows, d.TileCols, 0)
	if tileLayout.Err() != nil {
		return Stage{}, tileLayout.Err()
	}
	axes := tileLayout.Axes()
	for k, a := range tiles.Axes() {
		for _, m := range a.Modes {
			axes[k].Modes = append(axes[k].Modes, layout.Mode{Size: m.Size, Stride: m.Stride * d.TileSize()})
		}
	}
	return Stage{d, kind, lineSize, false, layout.FromModes(0, axes[0].Modes, axes[1].Modes)}.checkLineSize()
}

// StridedStage returns the stage that is one packed matrix, of which each tile is a window.
// lineSize must divide the contiguous side of a tile.
func StridedStage(d Dimensions, kind layout.Kind, lineSize int) (Stage, error) {
	if err := d.Validate(); err != nil {
		return Stage{}, err
	}
	return Stage{d, kind, lineSize, true, layout.Contiguous(kind, d.TotalRows(), d.TotalCols(), 0)}.checkLineSize()
}

func (s Stage) checkLineSize() (Stage, error) {
	if err := s.layout.Err(); err != nil {
		return Stage{}, err
	}
	if side := s.getLineMajorDimensions().TileCols; s.lineSize < 1 || side%s.lineSize != 0 {
		return Stage{}, newError(layout.ErrShape, "lineSize = %d, expected a divisor of %d, the contiguous side of a %v tile", s.lineSize, side, s.kind)
	}
	return s, nil
}

// getLineMajorDimensions returns the dimensions, transposed if necessary so that lines run along rows.
func (s Stage) getLineMajorDimensions() Dimensions {
	if s.kind == layout.KindColumnMajor {
		return s.dims.Transpose()
	}
	return s.dims
}

// Dimensions returns the grid of tiles.
func (s Stage) Dimensions() Dimensions { return s.dims }

// Kind returns the axis that lines run along.
func (s Stage) Kind() layout.Kind { return s.kind }

// LineSize returns the number of elements in a line.
func (s Stage) LineSize() int { return s.lineSize }

// Layout returns the map from a row and column of the stage to an offset in elements.
// Divide an offset by [Stage.LineSize] for the index of its line.
func (s Stage) Layout() layout.Layout { return s.layout }

// Tile returns the view of the tile in the given row and column of the grid.
func (s Stage) Tile(row, col int) layout.Layout {
	d := s.dims
	return s.layout.Reshape(d.CountRows, d.TileRows, d.CountCols, d.TileCols).Select(2, col).Select(0, row)
}

// Lines returns the number of lines in the stage.
func (s Stage) Lines() int { return s.countLines(s.dims.TotalSize()) }

// TileLines returns the number of lines from the start of a tile to its end. In a strided stage that
// range contains lines of other tiles too.
func (s Stage) TileLines() int { return s.countLines(s.Tile(0, 0).Extent()) }

// TileStride returns the number of lines from one row of a tile to the next, or from one column to
// the next if the stage is column-major.
func (s Stage) TileStride() int {
	if s.strided {
		return s.countLines(s.getLineMajorDimensions().TotalCols())
	}
	return s.countLines(s.getLineMajorDimensions().TileCols)
}

// countLines returns 0 for the zero Stage.
func (s Stage) countLines(elements int) int { return elements / max(s.lineSize, 1) }
