package render

import (
	"fmt"
	"sort"
	"strings"
)

// RenderText draws the grid for a terminal, with ANSI colors or without.
func (g *Grid) RenderText(colored bool) string {
	rowWidth, offsetWidth, tagWidth := g.measureWidths()
	lines := []string{g.title}
	// appendLine joins a row's heading and one padded entry for each column.
	appendLine := func(heading, rule string, entry func(j int) cell) {
		var b strings.Builder
		fmt.Fprintf(&b, "%*s %s", rowWidth, heading, rule)
		for j, col := range g.cols {
			if col.hasGap {
				b.WriteString("  ")
			}
			c := entry(j)
			text := fmt.Sprintf(" %*s", offsetWidth, c.offset)
			if tagWidth > 0 {
				text += fmt.Sprintf(" %-*s", tagWidth, c.tag)
			}
			if colored && c.color != noColor {
				fmt.Fprintf(&b, "\x1b[38;5;16;48;5;%dm%s \x1b[0m", palette[c.color], text)
			} else {
				b.WriteString(text + " ")
			}
		}
		lines = append(lines, strings.TrimRight(b.String(), " "))
	}
	for k := range g.countHeaderLines() {
		appendLine("", " ", func(j int) cell { return cell{g.formatHeader(k, j), mark{color: noColor}} })
	}
	margin := strings.Repeat(" ", rowWidth+1)
	if len(g.cols) > 0 {
		lines = append(lines, margin+"┌"+strings.Repeat("─", g.measureTextWidth(len(g.cols))))
	}
	for i, row := range g.rows {
		if row.hasGap {
			lines = append(lines, margin+"│")
		}
		appendLine(joinInts(row.coord, ","), "│", func(j int) cell { return g.cells[i][j] })
	}
	if len(g.cols) > 0 && (colored || tagWidth > 0) {
		lines = append(lines, g.legend)
	}
	return strings.Join(append(lines, g.notes...), "\n") + "\n"
}

// measureTextWidth returns the width of the first n columns, in characters.
func (g *Grid) measureTextWidth(n int) int {
	_, offsetWidth, tagWidth := g.measureWidths()
	return n*(offsetWidth+2+tagWidth+min(tagWidth, 1)) + 2*countGaps(g.cols[:n])
}

// CountColumnsWithin returns how many of the grid's columns fit a terminal of the given width; at least 1.
func (g *Grid) CountColumnsWithin(width int) int {
	rowWidth, _, _ := g.measureWidths()
	return max(1, sort.Search(len(g.cols), func(j int) bool { return rowWidth+2+g.measureTextWidth(j+1) > width }))
}
