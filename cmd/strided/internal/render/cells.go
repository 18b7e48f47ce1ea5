package render

// A Label is the content of one cell of [NewLabelGrid]. Cells of one Group have one color; an empty
// Text has none.
type Label struct {
	Text  string
	Group int
}

// NewLabelGrid returns a grid of arbitrary labels, with its rows and columns numbered from 0. Rows
// must have equal lengths.
func NewLabelGrid(title string, labels [][]Label, notes ...string) *Grid {
	g := &Grid{title: sanitizeTitle(title), notes: notes}
	for i, row := range labels {
		g.rows = append(g.rows, heading{coord: []int{i}})
		cells := make([]cell, len(row))
		for j, label := range row {
			if i == 0 {
				g.cols = append(g.cols, heading{coord: []int{j}})
			}
			if cells[j] = (cell{".", mark{color: noColor}}); label.Text != "" {
				cells[j] = cell{label.Text, mark{color: label.Group % len(palette)}}
			}
		}
		g.cells = append(g.cells, cells)
	}
	return g
}
