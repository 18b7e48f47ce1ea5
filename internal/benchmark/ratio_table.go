package benchmark

import (
	"cmp"
	"math"
	"slices"
)

// A RatioTable has speed ratios for a set of cases; higher is better. It prints as two tables: the cases, and a summary.
type RatioTable struct {
	Title         string
	RatioHeadings []string // of the columns that are summarized; the first is the sort key
	NoteHeadings  []string // of the columns that are only printed
	Rows          []RatioRow
}

// A RatioRow is the measurements of one case.
type RatioRow struct {
	Name, Group string
	Ratios      []float64 // NaN where a ratio does not apply
	Notes       []any     // cells, as for Table.AddRow
}

// String returns the cases, the lowest ratio first, and then the summary.
func (t *RatioTable) String() string {
	sorted := *t
	sorted.Rows = slices.SortedStableFunc(slices.Values(t.Rows), func(a, b RatioRow) int { return cmp.Compare(a.Ratios[0], b.Ratios[0]) })
	cases := sorted.TabulateCases()
	cases.Title = t.Title
	return cases.String() + "\n" + t.TabulateSummary().String()
}

// TabulateCases returns a table with the rows in their order.
func (t *RatioTable) TabulateCases() *Table {
	table := &Table{Header: slices.Concat([]string{"case"}, t.RatioHeadings, t.NoteHeadings)}
	for _, row := range t.Rows {
		cells := []any{row.Name}
		for _, ratio := range row.Ratios {
			cells = append(cells, ratio)
		}
		table.AddRow(append(cells, row.Notes...)...)
	}
	return table
}

// TabulateSummary returns the geometric mean and the minimum of each ratio, for each group and for all cases.
func (t *RatioTable) TabulateSummary() *Table {
	table := &Table{Header: []string{"group", "cases"}}
	for _, heading := range t.RatioHeadings {
		table.Header = append(table.Header, heading+", geomean", heading+", min")
	}
	var groups []string
	rowsByGroup := map[string][]RatioRow{}
	for _, row := range t.Rows {
		if rowsByGroup[row.Group] == nil {
			groups = append(groups, row.Group)
		}
		rowsByGroup[row.Group] = append(rowsByGroup[row.Group], row)
	}
	if len(groups) > 1 {
		for _, group := range groups {
			table.AddRow(t.summarizeRows(group, rowsByGroup[group])...)
		}
	}
	table.AddRow(t.summarizeRows("all", t.Rows)...)
	return table
}

func (t *RatioTable) summarizeRows(name string, rows []RatioRow) []any {
	cells := []any{name, len(rows)}
	for column := range t.RatioHeadings {
		var ratios []float64
		for _, row := range rows {
			if !math.IsNaN(row.Ratios[column]) {
				ratios = append(ratios, row.Ratios[column])
			}
		}
		cells = append(cells, ComputeGeometricMean(ratios), ComputeMin(ratios))
	}
	return cells
}
