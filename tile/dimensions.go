package tile

import (
	"fmt"

	"github.com/strided/strided/layout"
)

// Dimensions is a grid of CountRows×CountCols tiles, each of TileRows×TileCols elements.
// CubeCL calls it TilingDimensions.
type Dimensions struct{ TileRows, TileCols, CountRows, CountCols int }

// TotalRows returns the number of rows of elements in the grid.
func (d Dimensions) TotalRows() int { return d.TileRows * d.CountRows }

// TotalCols returns the number of columns of elements in the grid.
func (d Dimensions) TotalCols() int { return d.TileCols * d.CountCols }

// TotalSize returns the number of elements in the grid.
func (d Dimensions) TotalSize() int { return d.TileSize() * d.TileCount() }

// TileSize returns the number of elements in one tile.
func (d Dimensions) TileSize() int { return d.TileRows * d.TileCols }

// TileCount returns the number of tiles.
func (d Dimensions) TileCount() int { return d.CountRows * d.CountCols }

// Transpose exchanges rows and columns.
func (d Dimensions) Transpose() Dimensions {
	return Dimensions{d.TileCols, d.TileRows, d.CountCols, d.CountRows}
}

// String returns text such as "2×4 tiles of 16×16".
func (d Dimensions) String() string {
	return fmt.Sprintf("%d×%d tiles of %d×%d", d.CountRows, d.CountCols, d.TileRows, d.TileCols)
}

// Validate returns an error for a field below 1, or a total size that overflows.
func (d Dimensions) Validate() error {
	if min(d.TileRows, d.TileCols, d.CountRows, d.CountCols) < 1 {
		return newError(layout.ErrShape, "dimensions = %v, expected every size to be at least 1", d)
	}
	return layout.RowMajor(d.CountRows, d.CountCols, d.TileRows, d.TileCols).Err()
}

// MNK is the size of the product of an M×K and a K×N matrix.
type MNK struct{ M, N, K int }

// Operands returns the tilings of the three matrices of out = lhs·rhs, given the size of one tile's
// product and the number of tiles along each axis.
func Operands(tile, count MNK) (lhs, rhs, out Dimensions) {
	return Dimensions{tile.M, tile.K, count.M, count.K},
		Dimensions{tile.K, tile.N, count.K, count.N},
		Dimensions{tile.M, tile.N, count.M, count.N}
}
