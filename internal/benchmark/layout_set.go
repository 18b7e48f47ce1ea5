package benchmark

import (
	"fmt"

	"github.com/strided/strided/layout"
)

// A Size is a number of rows and of columns.
type Size struct {
	Rows    int `json:"rows"`
	Columns int `json:"cols"`
}

// String returns text such as "3x4".
func (s Size) String() string { return fmt.Sprintf("%dx%d", s.Rows, s.Columns) }

// A NamedLayout is a layout with a short label for headings, and a full name.
type NamedLayout struct {
	Label  string        `json:"label"`
	Name   string        `json:"name"`
	Layout layout.Layout `json:"layout"`
}

// ListStandardLayouts returns CUTLASS's matrix layouts for a shape of rank 2, its tensor layouts for rank 4 (n, h, w, c)
// and rank 5 (n, d, h, w, c), and row-major and column-major order for any other rank.
// A blocked layout appears once for each interleave or block.
func ListStandardLayouts(shape, interleaves []int, blocks []Size) []NamedLayout {
	switch len(shape) {
	case 4:
		return listImageLayouts(layout.Dims{N: shape[0], H: shape[1], W: shape[2], C: shape[3]}, interleaves)
	case 5:
		n, d, h, w, c := shape[0], shape[1], shape[2], shape[3], shape[4]
		return []NamedLayout{
			{"NDHWC", "NDHWC", layout.NDHWC(layout.VolumeDims{N: n, D: d, H: h, W: w, C: c})},
			{"NCDHW", "NCDHW", layout.RowMajor(n, c, d, h, w).Transpose(0, 2, 3, 4, 1)},
		}
	}
	layouts := []NamedLayout{{"R", "RowMajor", layout.RowMajor(shape...)}, {"C", "ColumnMajor", layout.ColumnMajor(shape...)}}
	if len(shape) == 2 {
		layouts = append(layouts, listBlockedMatrixLayouts(shape[0], shape[1], interleaves, blocks)...)
	}
	return layouts
}

func listBlockedMatrixLayouts(rowCount, columnCount int, interleaves []int, blocks []Size) (layouts []NamedLayout) {
	for _, n := range interleaves {
		layouts = append(layouts,
			NamedLayout{fmt.Sprint("RI", n), fmt.Sprint("RowMajorInterleaved ", n), layout.RowMajorInterleaved(rowCount, columnCount, n, 0)},
			NamedLayout{fmt.Sprint("CI", n), fmt.Sprint("ColumnMajorInterleaved ", n), layout.ColumnMajorInterleaved(rowCount, columnCount, n, 0)})
	}
	for _, b := range blocks {
		suffix := b.String()
		if b.Rows == b.Columns {
			suffix = fmt.Sprint(b.Rows)
		}
		layouts = append(layouts,
			NamedLayout{"RB" + suffix, fmt.Sprint("RowMajorBlockLinear ", b), layout.RowMajorBlockLinear(rowCount, columnCount, b.Rows, b.Columns, 0)},
			NamedLayout{"CB" + suffix, fmt.Sprint("ColumnMajorBlockLinear ", b), layout.ColumnMajorBlockLinear(rowCount, columnCount, b.Rows, b.Columns, 0)})
	}
	return layouts
}

func listImageLayouts(dims layout.Dims, interleaves []int) []NamedLayout {
	layouts := []NamedLayout{{"NHWC", "NHWC", layout.NHWC(dims)}, {"NCHW", "NCHW", layout.NCHW(dims)}}
	for _, n := range interleaves {
		layouts = append(layouts,
			NamedLayout{fmt.Sprintf("NC%dHW%[1]d", n), fmt.Sprint("NCxHWx ", n), layout.NCxHWx(dims, n)},
			NamedLayout{fmt.Sprintf("C%dRSK%[1]d", n), fmt.Sprint("CxRSKx ", n), layout.CxRSKx(dims, n)})
	}
	return layouts
}
