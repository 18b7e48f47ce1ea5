package render

import (
	"fmt"
	"html"
	"strings"
	"unicode/utf8"
)

// Lengths in pixels. A character's width is that of common monospace fonts, rounded up.
const (
	margin         = 12
	lineHeight     = 16
	gapSize        = 6
	cellCharWidth  = 8 // 13px text
	smallCharWidth = 7 // 11px text
)

// RenderSVG draws the grid on its own light background, so that it is legible on any page.
func (g *Grid) RenderSVG() string {
	rowWidth, offsetWidth, tagWidth := g.measureWidths()
	cellWidth, cellHeight := max(26, offsetWidth*cellCharWidth+8, tagWidth*smallCharWidth+4), 24
	if tagWidth > 0 {
		cellHeight += 12
	}
	left, top := margin+rowWidth*smallCharWidth+gapSize, margin+lineHeight+gapSize+g.countHeaderLines()*lineHeight
	xs, right := computePositions(g.cols, left, cellWidth)
	ys, bottom := computePositions(g.rows, top, cellHeight)

	var boxes, offsets, tags, headers, notes strings.Builder
	writeText := func(b *strings.Builder, x, y int, s string) {
		if s != "" {
			fmt.Fprintf(b, `<text x="%d" y="%d">%s</text>`, x, y, html.EscapeString(s))
		}
	}
	for k := range g.countHeaderLines() {
		for j, x := range xs {
			writeText(&headers, x+cellWidth/2, top-5-(g.countHeaderLines()-1-k)*lineHeight, g.formatHeader(k, j))
		}
	}
	var outlines [len(palette) + 1]strings.Builder // one path for each color keeps the file small
	for i, y := range ys {
		writeText(&headers, margin+rowWidth*smallCharWidth/2, y+cellHeight/2+4, joinInts(g.rows[i].coord, ","))
		for j, x := range xs {
			c := g.cells[i][j]
			fmt.Fprintf(&outlines[c.color-noColor], "M%d %dh%dv%dh-%[3]dz", x, y, cellWidth-1, cellHeight-1)
			writeText(&offsets, x+cellWidth/2, y+16, c.offset)
			writeText(&tags, x+cellWidth/2, y+29, c.tag)
		}
		offsets.WriteByte('\n')
	}
	for i := range outlines {
		if outlines[i].Len() > 0 {
			fmt.Fprintf(&boxes, "<path fill=\"%s\" d=\"%s\"/>\n", formatHexColor(i+noColor), &outlines[i])
		}
	}
	right = max(right, margin+utf8.RuneCountInString(g.title)*cellCharWidth)
	lines := g.notes
	if len(g.cols) > 0 {
		lines = append([]string{g.legend}, lines...)
	}
	for _, note := range lines {
		bottom += lineHeight
		writeText(&notes, margin, bottom+2, note)
		right = max(right, margin+utf8.RuneCountInString(note)*smallCharWidth)
	}
	width, height := right+margin, bottom+margin
	return fmt.Sprintf(svgPage, width, height, html.EscapeString(g.title), width-1, height-1, margin, margin+12,
		&boxes, &offsets, &tags, &headers, &notes)
}

const svgPage = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="Menlo,Consolas,'DejaVu Sans Mono',monospace" font-size="11">
<title>%[3]s</title>
<rect x=".5" y=".5" width="%[4]d" height="%[5]d" rx="6" fill="#f6f8fa" stroke="#afb8c1"/>
<text x="%[6]d" y="%[7]d" font-size="13" font-weight="bold">%[3]s</text>
%[8]s<g text-anchor="middle">
<g font-size="13">
%[9]s</g>
<g fill="#30363d" font-size="10">%[10]s</g>
<g fill="#57606a">%[11]s</g>
</g>
<g fill="#424a53">%[12]s</g>
</svg>
`

// computePositions returns where each row or column starts, and where the last one ends.
func computePositions(headings []heading, start, size int) (starts []int, end int) {
	end = start
	for _, h := range headings {
		if h.hasGap {
			end += gapSize
		}
		starts = append(starts, end)
		end += size
	}
	return starts, end
}
