package benchmark

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Table prints as aligned text or as Markdown. Columns of numbers are right-aligned.
type Table struct {
	Title  string
	Header []string
	// NameWidth is the minimum width of the first column. Set it when Flush runs before all rows are known.
	NameWidth int

	rows         [][]string
	flushedCount int // lines, with the header
}

// AddRow appends a row. A float64 has two decimals, NaN is "-", and any other value prints as with fmt.Sprint.
func (t *Table) AddRow(cells ...any) {
	row := make([]string, max(len(cells), len(t.Header)))
	for i, cell := range cells {
		if value, isFloat := cell.(float64); isFloat {
			row[i] = FormatFloat(value, 2)
		} else {
			row[i] = fmt.Sprint(cell)
		}
	}
	t.rows = append(t.rows, row[:len(t.Header)])
}

// FormatFloat formats value with decimalCount decimals, and NaN as "-".
func FormatFloat(value float64, decimalCount int) string {
	if math.IsNaN(value) {
		return "-"
	}
	return fmt.Sprintf("%.*f", decimalCount, value)
}

// FormatGBps formats the throughput of a copy of sizeBytes that takes nanos.
func FormatGBps(sizeBytes int, nanos float64) string {
	return FormatFloat(ComputeGBps(sizeBytes, nanos), 1)
}

// String returns the table as aligned text.
func (t *Table) String() string { return t.formatText(0) }

// Flush writes the part of the text that no earlier Flush has written, so that a slow benchmark can print each row as it completes.
func (t *Table) Flush(out io.Writer) error {
	_, err := io.WriteString(out, t.formatText(t.flushedCount))
	t.flushedCount = 1 + len(t.rows)
	return err
}

func (t *Table) formatText(firstLine int) string {
	var text strings.Builder
	if firstLine == 0 && t.Title != "" {
		text.WriteString(t.Title + "\n\n")
	}
	lines := append([][]string{t.Header}, t.rows...)
	widths, isNumeric := make([]int, len(t.Header)), t.findNumericColumns()
	widths[0] = t.NameWidth
	for _, line := range lines {
		for i, cell := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, line := range lines[firstLine:] {
		cells := make([]string, len(line))
		for i, cell := range line {
			if isNumeric[i] {
				cells[i] = fmt.Sprintf("%*s", widths[i], cell)
			} else {
				cells[i] = fmt.Sprintf("%-*s", widths[i], cell)
			}
		}
		text.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	return text.String()
}

// FormatMarkdown returns the title as a paragraph, and the table in GitHub's Markdown.
func (t *Table) FormatMarkdown() string {
	var text strings.Builder
	if t.Title != "" {
		text.WriteString(t.Title + "\n\n")
	}
	writeLine := func(cells []string) {
		for _, cell := range cells {
			text.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		text.WriteString("|\n")
	}
	writeLine(t.Header)
	for _, isNumeric := range t.findNumericColumns() {
		if isNumeric {
			text.WriteString("|--:")
		} else {
			text.WriteString("|---")
		}
	}
	text.WriteString("|\n")
	for _, row := range t.rows {
		writeLine(row)
	}
	return text.String()
}

// numericCell matches a number with an optional unit, and the cells that stand for no value.
var numericCell = regexp.MustCompile(`^(-?|[-+]?[\d.]+ ?[%×\pL]{0,3})$`)

func (t *Table) findNumericColumns() []bool {
	isNumeric := make([]bool, len(t.Header))
	for i := 1; i < len(isNumeric); i++ {
		isNumeric[i] = !slices.ContainsFunc(t.rows, func(row []string) bool { return !numericCell.MatchString(row[i]) })
	}
	return isNumeric
}
