package tile

import (
	"fmt"

	"github.com/strided/strided/layout"
)

// An Order numbers the tiles of a grid.
type Order int

const (
	// RowMajor numbers the tiles row by row.
	RowMajor Order = 0
	// ColumnMajor numbers the tiles column by column. It is Ordered(1).
	ColumnMajor Order = 1
)

// Ordered assigns each plane an equal band of rows of tiles, and numbers each band column by column.
// The number of planes must divide the number of rows.
func Ordered(planes int) Order {
	if planes == 0 {
		return orderedZero
	}
	return Order(planes)
}

// orderedZero distinguishes Ordered(0), which is invalid, from RowMajor.
const orderedZero Order = -1 << 31

// String returns "row-major", "column-major" or "ordered(planes)".
func (o Order) String() string {
	switch o {
	case RowMajor:
		return "row-major"
	case ColumnMajor:
		return "column-major"
	case orderedZero:
		return "ordered(0)"
	}
	return fmt.Sprintf("ordered(%d)", int(o))
}

// Layout returns the map from a tile's row and column to its index. Its Coord is the inverse.
func (o Order) Layout(d Dimensions) (layout.Layout, error) {
	if err := d.Validate(); err != nil {
		return layout.Layout{}, err
	}
	if o == RowMajor {
		return layout.RowMajor(d.CountRows, d.CountCols), nil
	}
	if o < 0 || d.CountRows%int(o) != 0 {
		return layout.Layout{}, newError(layout.ErrShape, "order = %v, expected a positive plane count that divides CountRows = %d", o, d.CountRows)
	}
	return layout.RowMajorInterleaved(d.CountRows, d.CountCols, d.CountRows/int(o), 0), nil
}
