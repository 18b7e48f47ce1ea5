package benchmark

import (
	"fmt"
	"strings"
)

// The captions that the tables and the chart have in common.
const (
	ConversionCaption = "Conversion throughput, relative to memcpy"
	RankingCaption    = "Ranking by the geometric mean of the reads, relative to a sequential read"
)

// FormatMachine names the CPU and the instruction set.
func (r Report) FormatMachine() string { return fmt.Sprintf("%s, %s kernels", r.CPU, r.ISA) }

// FormatTitle names the array and gives the baselines.
func (r Result) FormatTitle() string {
	axisNames := map[int]string{4: " (n, h, w, c)", 5: " (n, d, h, w, c)"}[len(r.Shape)]
	return fmt.Sprintf("%s%s %s, workers: %d; GB/s: memcpy %.1f, Go's copy %.1f, sequential read %.1f",
		FormatShape(r.Shape), axisNames, r.Type, r.Workers, r.CopyGBps, r.BuiltinCopyGBps, r.SequentialReadGBps)
}

// FormatReadCaption returns the caption of the reads.
func (r Result) FormatReadCaption() string {
	return fmt.Sprintf("Reads in GB/s, and the %d-byte cache lines in one row, column or other region; tiles are %v", cacheLineBytes, r.Tile)
}

// FormatLines returns LinesPerRegion with at least three significant digits.
func (r ReadResult) FormatLines() string {
	if r.LinesPerRegion < 100 {
		return fmt.Sprintf("%.3g", r.LinesPerRegion)
	}
	return fmt.Sprintf("%.0f", r.LinesPerRegion)
}

// FormatTables returns the tables of each result, each formatted by format, such as (*Table).String.
// A result's last table is its ranking.
func (r Report) FormatTables(format func(*Table) string) string {
	paragraphs := []string{r.FormatMachine() + "\n"}
	if len(r.Results) > 1 {
		paragraphs = append(paragraphs, fmt.Sprintf("All %v\n", r.Summary))
	}
	for _, result := range r.Results {
		paragraphs = append(paragraphs, result.FormatTitle()+"\n", format(result.tabulateConversions()), result.Summary.String()+"\n",
			format(result.tabulateReads()), format(result.tabulateRanking()))
	}
	return strings.Join(paragraphs, "\n")
}

func (r Result) tabulateConversions() *Table {
	table := &Table{Title: ConversionCaption, Header: []string{`from \ to`}}
	for _, l := range r.Layouts {
		table.Header = append(table.Header, l.Label)
	}
	for _, l := range r.Layouts {
		cells := []any{l.Label}
		for _, conversion := range l.Conversions {
			cells = append(cells, conversion.Ratio)
		}
		table.AddRow(cells...)
	}
	return table
}

func (r Result) tabulateReads() *Table {
	table := &Table{Title: r.FormatReadCaption(), Header: []string{"layout"}}
	for _, read := range r.Layouts[0].Reads {
		table.Header = append(table.Header, read.Traversal, "lines")
	}
	for _, l := range r.Layouts {
		cells := []any{l.Label}
		for _, read := range l.Reads {
			cells = append(cells, FormatFloat(read.GBps, 1), read.FormatLines())
		}
		table.AddRow(cells...)
	}
	return table
}

func (r Result) tabulateRanking() *Table {
	table := &Table{Title: RankingCaption, Header: []string{"rank", "layout", "read, geomean", "read, min", "slowest read", "convert from", "convert to", "name"}}
	for i, score := range r.Ranking {
		table.AddRow(i+1, score.Label, score.ReadMean, score.ReadMin, score.SlowestTraversal, score.ConvertFromMean, score.ConvertToMean, score.Name)
	}
	return table
}
