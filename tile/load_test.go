package tile_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tile"
)

type grid struct {
	TileShape [2]int `json:"tile_shape"`
	TileCount [2]int `json:"tile_count"`
}

func (g grid) getDimensions() tile.Dimensions {
	return tile.Dimensions{TileRows: g.TileShape[0], TileCols: g.TileShape[1], CountRows: g.TileCount[0], CountCols: g.TileCount[1]}
}

type tilingVector struct {
	grid
	Op           string     `json:"op"`
	TotalSize    int        `json:"total_size"`
	TotalRow     int        `json:"total_row"`
	TotalCol     int        `json:"total_col"`
	TileSize     int        `json:"tile_size"`
	Tiles        int        `json:"tiles"`
	ShapeMNK     [3]int     `json:"tile_shape_mnk"`
	CountMNK     [3]int     `json:"tile_count_mnk"`
	LHS          grid       `json:"lhs"`
	RHS          grid       `json:"rhs"`
	Out          grid       `json:"out"`
	Order        string     `json:"order"`
	Planes       int        `json:"planes"`
	PlaneDim     int        `json:"plane_dim"`
	NthToRowCol  [][]int    `json:"nth_to_row_col"`
	Stage        string     `json:"stage"`
	MatrixLayout string     `json:"matrix_layout"`
	LineSize     int        `json:"line_size"`
	TileStart    []int      `json:"tile_start"`
	TileLength   int        `json:"tile_length"`
	TileStride   int        `json:"tile_stride"`
	Loader       string     `json:"loader"`
	Units        [][][3]int `json:"units"`
	Error        string     `json:"error"`
}

func (v tilingVector) getOrder() tile.Order {
	return map[string]tile.Order{"RowMajor": tile.RowMajor, "ColMajor": tile.ColumnMajor, "Ordered": tile.Ordered(v.Planes)}[v.Order]
}

func (v tilingVector) newStage(t *testing.T) (s tile.Stage) {
	kind := map[string]layout.Kind{"RowMajor": layout.KindRowMajor, "ColMajor": layout.KindColumnMajor}[v.MatrixLayout]
	var err error
	if v.Stage == "strided" || v.Loader == "strided" {
		s, err = tile.StridedStage(v.getDimensions(), kind, v.LineSize)
	} else {
		s, err = tile.ContiguousStage(v.getDimensions(), v.getOrder(), kind, v.LineSize)
	}
	require.NoError(t, err)
	return s
}

func TestTilingVectors(t *testing.T) {
	testutil.ReadJSONL(t, "tiling", func(t *testing.T, v tilingVector) {
		d := v.getDimensions()
		switch v.Op {
		case "dimensions":
			assert.Equal(t, []int{v.TotalSize, v.TotalRow, v.TotalCol, v.TileSize, v.Tiles},
				[]int{d.TotalSize(), d.TotalRows(), d.TotalCols(), d.TileSize(), d.TileCount()})
		case "operands":
			mnk := func(s [3]int) tile.MNK { return tile.MNK{M: s[0], N: s[1], K: s[2]} }
			lhs, rhs, out := tile.Operands(mnk(v.ShapeMNK), mnk(v.CountMNK))
			assert.Equal(t, []tile.Dimensions{v.LHS.getDimensions(), v.RHS.getDimensions(), v.Out.getDimensions()}, []tile.Dimensions{lhs, rhs, out})
		case "order":
			d.TileRows, d.TileCols = 1, 1
			indices, err := v.getOrder().Layout(d)
			require.NoError(t, err)
			for n, expected := range v.NthToRowCol {
				actual, _ := indices.Coord(n)
				assert.Equal(t, expected, actual)
			}
		case "stage":
			s := v.newStage(t)
			assert.Equal(t, v.TileLength, s.TileLines())
			for n, expected := range v.TileStart {
				assert.Equal(t, expected*v.LineSize, s.Tile(n/d.CountCols, n%d.CountCols).Offset())
			}
			if v.Stage == "strided" {
				assert.Equal(t, v.TileStride, s.TileStride())
			}
		case "load":
			checkLoad(t, v)
		default:
			t.Fatalf("unknown op %q", v.Op)
		}
	})
}

func checkLoad(t *testing.T, v tilingVector) {
	loader := map[string]tile.Loader{"cyclic": tile.Cyclic, "cyclic_checked": tile.CheckedCyclic, "strided": tile.Strided, "tilewise": tile.Tilewise}[v.Loader]
	s := v.newStage(t)
	load, err := s.Load(loader, v.Planes, v.PlaneDim)
	if v.Error != "" {
		require.ErrorIs(t, err, layout.ErrShape)
		return
	}
	require.NoError(t, err)
	require.Len(t, v.Units, load.Units())
	for unit, expected := range v.Units {
		actual := [][3]int{}
		for task := range load.Tasks(unit) {
			actual = append(actual, [3]int{task.Line, task.Row, task.Col})
		}
		require.Equal(t, expected, actual)
	}

	// The stage extends past the matrix's last row and column.
	matrix := layout.ColumnMajor(s.Dimensions().TotalRows()+1, s.Dimensions().TotalCols())
	src, stage := testutil.ListOffsets(layout.RowMajor(matrix.Count())), slices.Repeat([]int{-1}, s.Layout().Span())
	require.NoError(t, load.Run(stage, src, matrix, 2, 1))
	expected := make([]int, len(stage))
	for c := range testutil.EnumerateCoordinates([]int{matrix.Dim(0) - 2, matrix.Dim(1) - 1}) {
		expected[s.Layout().At(c...)] = matrix.At(c[0]+2, c[1]+1)
	}
	assert.Equal(t, expected, stage)
}

func TestCheckedCyclicStopsAtTheLastLine(t *testing.T) {
	s, err := tile.ContiguousStage(grid{[2]int{3, 5}, [2]int{1, 1}}.getDimensions(), tile.RowMajor, layout.KindRowMajor, 1)
	require.NoError(t, err)
	load, err := s.Load(tile.CheckedCyclic, 1, 4)
	require.NoError(t, err)
	assert.Equal(t, 4, load.Rounds())
	assert.Len(t, slices.Collect(load.Tasks(2)), 4)
	assert.Len(t, slices.Collect(load.Tasks(3)), 3)
	assert.Empty(t, slices.Collect(load.Tasks(4)))
}

func TestInvalidArguments(t *testing.T) {
	d := grid{[2]int{4, 6}, [2]int{3, 2}}.getDimensions()
	contiguous, err := tile.ContiguousStage(d, tile.RowMajor, layout.KindRowMajor, 2)
	require.NoError(t, err)
	strided, err := tile.StridedStage(d, layout.KindRowMajor, 2)
	require.NoError(t, err)
	load, err := strided.Load(tile.Strided, 1, 2)
	require.NoError(t, err)
	getError := func(_ any, err error) error { return err }
	buf := make([]int, d.TotalSize())
	for _, c := range []struct {
		err, kind error
		expected  string
	}{
		{getError(tile.Ordered(2).Layout(d)), layout.ErrShape, "ordered(2)"},
		{getError(tile.Ordered(0).Layout(d)), layout.ErrShape, "ordered(0)"},
		{getError(tile.Ordered(-3).Layout(d)), layout.ErrShape, "ordered(-3)"},
		{getError(tile.StridedStage(tile.Dimensions{}, 0, 1)), layout.ErrShape, "0×0"},
		{getError(tile.StridedStage(grid{[2]int{math.MaxInt, 2}, [2]int{1, 1}}.getDimensions(), 0, 1)), layout.ErrOverflow, "int"},
		{getError(tile.StridedStage(d, layout.KindRowMajor, 4)), layout.ErrShape, "lineSize = 4"},
		{getError(tile.StridedStage(d, layout.KindColumnMajor, 0)), layout.ErrShape, "lineSize = 0"},
		{getError(tile.ContiguousStage(d, tile.RowMajor, layout.KindColumnMajor, 3)), layout.ErrShape, "lineSize = 3"},
		{getError(tile.ContiguousStage(d, tile.RowMajor, 7, 1)), layout.ErrShape, "Kind(7)"},
		{getError(contiguous.Load(tile.Strided, 1, 1)), layout.ErrShape, "strided stage"},
		{getError(strided.Load(tile.Cyclic, 1, 1)), layout.ErrShape, "contiguous stage"},
		{getError(contiguous.Load(tile.Cyclic, 0, 32)), layout.ErrShape, "planes = 0"},
		{getError(contiguous.Load(9, 1, 1)), layout.ErrShape, "Loader(9)"},
		{getError(tile.Stage{}.Load(tile.Cyclic, 1, 1)), layout.ErrUnset, "zero"},
		{contiguous.Tile(3, 0).Err(), layout.ErrBounds, "3"},
		{load.Run(buf[1:], buf, layout.RowMajor(2, 2), 0, 0), layout.ErrBounds, "143"},
		{load.Run(buf, buf, layout.RowMajor(4), 0, 0), layout.ErrShape, "[4]"},
		{load.Run(buf, buf, layout.RowMajor(2, 2), -1, 0), layout.ErrBounds, "-1"},
	} {
		require.ErrorIs(t, c.err, c.kind, c.expected)
		assert.ErrorContains(t, c.err, c.expected)
	}
}
