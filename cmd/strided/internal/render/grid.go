// Package render draws a layout as a grid of offsets, for a terminal or as SVG.
package render

//go:generate go run ./gallery ../../../../docs

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
)

// MaxSide is the maximum number of rows, and of columns, in a picture.
const MaxSide = 256

// ErrOptions reports options that cannot be drawn.
var ErrOptions = errors.New("cannot draw")

// Options describes a picture.
type Options struct {
	Title      string
	Layout     layout.Layout
	Swizzle    cute.Swizzle // applied to each offset
	Coloring   Coloring
	RowAxes    int // the number of leading axes that index rows; the others index columns
	Rows, Cols int // the maximum size of the top left corner that is drawn
}

// A Grid is the content of a picture, independent of the output format.
type Grid struct {
	title      string
	legend     string
	notes      []string
	rows, cols []heading
	cells      [][]cell
}

// A heading names a row or a column by its part of the coordinate.
type heading struct {
	coord  []int
	hasGap bool // the innermost axis restarts here
}

type cell struct {
	offset string
	mark
}

// New lays out a picture. Its cost depends only on the corner that it draws.
func New(o Options) (*Grid, error) {
	if err := o.Layout.Err(); err != nil {
		return nil, err
	}
	shape := o.Layout.Dimensions()
	if o.RowAxes < 0 || o.RowAxes > len(shape) {
		return nil, fmt.Errorf("%w %d axes as rows: expected from 0 to the rank, %d", ErrOptions, o.RowAxes, len(shape))
	}
	if min(o.Rows, o.Cols) < 1 || max(o.Rows, o.Cols) > MaxSide {
		return nil, fmt.Errorf("%w %d rows and %d columns: each must be from 1 to %d", ErrOptions, o.Rows, o.Cols, MaxSide)
	}
	g := &Grid{title: sanitizeTitle(o.Title), legend: o.Coloring.legend}
	if o.Layout.Count() == 0 {
		g.notes = []string{"Shape " + joinInts(shape, "×") + " has no elements."}
		return g, nil
	}
	var rowCount, colCount int
	g.rows, rowCount = listHeadings(shape[:o.RowAxes], o.Rows)
	g.cols, colCount = listHeadings(shape[o.RowAxes:], o.Cols)
	for _, row := range g.rows {
		cells := make([]cell, len(g.cols))
		for j, col := range g.cols {
			coord := append(row.coord[:len(row.coord):len(row.coord)], col.coord...)
			offset := o.Swizzle.Apply(o.Layout.At(coord...))
			cells[j] = cell{strconv.Itoa(offset), o.Coloring.markCell(coord, offset)}
		}
		g.cells = append(g.cells, cells)
	}
	if len(shape) > 2 {
		g.notes = append(g.notes, fmt.Sprintf("Shape %s: %s down, %s across.", joinInts(shape, "×"), formatAxisRange(0, o.RowAxes), formatAxisRange(o.RowAxes, len(shape))))
	}
	if len(g.rows) < rowCount || len(g.cols) < colCount {
		g.notes = append(g.notes, fmt.Sprintf("Only the top left %d×%d corner of %d×%d cells is shown.", len(g.rows), len(g.cols), rowCount, colCount))
	}
	return g, nil
}

// listHeadings lists the first coordinates of a shape, last axis fastest, and counts them all.
func listHeadings(shape []int, limit int) ([]heading, int) {
	count := intmath.Product(shape)
	list := make([]heading, min(count, limit))
	for i := range list {
		coord, innerLength := make([]int, len(shape)), 0
		for k, rest := len(shape)-1, i; k >= 0; k-- {
			coord[k], rest = rest%shape[k], rest/shape[k]
			if shape[k] > 1 {
				innerLength = cmp.Or(innerLength, shape[k])
			}
		}
		list[i] = heading{coord, i > 0 && i%innerLength == 0}
	}
	return list, count
}

func countGaps(headings []heading) (n int) {
	for _, h := range headings {
		if h.hasGap {
			n++
		}
	}
	return n
}

// countHeaderLines returns the number of axes that index columns.
func (g *Grid) countHeaderLines() int {
	if len(g.cols) == 0 {
		return 0
	}
	return len(g.cols[0].coord)
}

// formatHeader returns the label of column j on the given line. An outer index appears only in its
// first column.
func (g *Grid) formatHeader(line, j int) string {
	coord := g.cols[j].coord
	for _, inner := range coord[line+1:] {
		if inner != 0 {
			return ""
		}
	}
	return strconv.Itoa(coord[line])
}

// measureWidths returns the maximum width of a row heading, of an offset or a column heading, and of a tag.
func (g *Grid) measureWidths() (row, offset, tag int) {
	for i, cells := range g.cells {
		row = max(row, len(joinInts(g.rows[i].coord, ",")))
		for _, c := range cells {
			offset, tag = max(offset, len(c.offset)), max(tag, len(c.tag))
		}
	}
	for _, col := range g.cols {
		for _, n := range col.coord {
			offset = max(offset, len(strconv.Itoa(n)))
		}
	}
	return row, offset, tag
}

func formatAxisRange(start, stop int) string {
	switch stop - start {
	case 0:
		return "no axis"
	case 1:
		return fmt.Sprint("axis ", start)
	}
	return fmt.Sprintf("axes %d to %d", start, stop-1)
}

func joinInts(values []int, separator string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", separator)
}

// sanitizeTitle returns text as one short line, without control characters.
func sanitizeTitle(text string) string {
	const limit = 100
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !strconv.IsPrint(r) }), " "))
	if len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return string(runes)
}
