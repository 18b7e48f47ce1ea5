// Package layoutchart draws a comparison of layouts as SVG.
package layoutchart

import (
	"encoding/xml"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/strided/strided/internal/benchmark"
)

// Lengths in pixels.
const (
	margin          = 16
	rowHeight       = 22
	charWidth       = 7 // of 11px monospace text, rounded up
	barWidth        = 70
	readColumnWidth = barWidth + 19*charWidth
)

var barColors = [...]string{"#4c8fd6", "#e08a3c", "#55a868", "#b07cc6", "#c9a227"}

const document = `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img" font-family="Menlo,Consolas,'DejaVu Sans Mono',monospace" font-size="11" fill="#1f2328">
<title>Comparison of layouts</title>
<style>.title,.caption{font-weight:bold}.title{fill:#0550ae}.note{fill:#57606a}.cell{text-anchor:middle}.name{text-anchor:end}</style>
<rect width="100%%" height="100%%" rx="6" fill="#f6f8fa"/>
%[3]s</svg>
`

// RenderSVG draws each result as a heat map of its conversions, bars for its reads, and its ranking.
func RenderSVG(report benchmark.Report) string {
	c := canvas{y: margin}
	c.drawLine("note", report.FormatMachine())
	if len(report.Results) > 1 {
		c.drawLine("note", "All "+report.Summary.String())
	}
	for _, result := range report.Results {
		c.drawLine("title", result.FormatTitle())
		c.left = 0
		for _, l := range result.Layouts {
			c.left = max(c.left, margin+measureText(formatHeading(l.Name, l.Label))+charWidth)
		}
		c.drawConversions(result)
		c.drawReads(result)
		c.drawRanking(result)
	}
	return fmt.Sprintf(document, c.width+margin, c.y+margin, &c.body)
}

// A canvas is an SVG body that grows to the right and down.
type canvas struct {
	body     strings.Builder
	width, y int
	left     int // the x coordinate at which the row headings end
}

// formatHeading truncates a long name; the label keeps the heading unique.
func formatHeading(name, label string) string {
	const maxNameLength = 40
	switch {
	case name == label:
		return name
	case utf8.RuneCountInString(name) > maxNameLength:
		return fmt.Sprintf("%.*s… (%s)", maxNameLength-1, name, label)
	}
	return fmt.Sprintf("%s (%s)", name, label)
}

func (c *canvas) drawConversions(r benchmark.Result) {
	cellWidth := 6 * charWidth
	for _, l := range r.Layouts {
		cellWidth = max(cellWidth, measureText(l.Label)+charWidth)
	}
	c.drawLine("caption", benchmark.ConversionCaption)
	c.drawText("name", c.left-charWidth, `from \ to`)
	for k, l := range r.Layouts {
		c.drawText("cell", c.left+k*cellWidth+cellWidth/2, l.Label)
	}
	c.y += rowHeight
	for _, l := range r.Layouts {
		c.drawText("name", c.left-charWidth, formatHeading(l.Name, l.Label))
		for k, conversion := range l.Conversions {
			c.drawRectangle(c.left+k*cellWidth, cellWidth-1, 0, computeHeatColor(conversion.Ratio))
			c.drawText("cell", c.left+k*cellWidth+cellWidth/2, benchmark.FormatFloat(conversion.Ratio, 2))
		}
		c.y += rowHeight
	}
	c.drawLine("note", r.Summary.String())
	c.y += rowHeight / 2
}

func (c *canvas) drawReads(r benchmark.Result) {
	maxGBps := 0.0
	for _, l := range r.Layouts {
		for _, read := range l.Reads {
			maxGBps = max(maxGBps, read.GBps)
		}
	}
	c.drawLine("caption", r.FormatReadCaption())
	for k, read := range r.Layouts[0].Reads {
		c.drawLabel("", c.left+k*readColumnWidth, read.Traversal)
	}
	c.y += rowHeight
	for _, l := range r.Layouts {
		c.drawText("name", c.left-charWidth, formatHeading(l.Name, l.Label))
		for k, read := range l.Reads {
			c.drawBar(c.left+k*readColumnWidth, barWidth*read.GBps/maxGBps, barColors[k], fmt.Sprintf("%.1f (%s lines)", read.GBps, read.FormatLines()))
		}
		c.y += rowHeight
	}
	c.y += rowHeight / 2
}

func (c *canvas) drawRanking(r benchmark.Result) {
	c.drawLine("caption", benchmark.RankingCaption)
	for _, score := range r.Ranking {
		c.drawText("name", c.left-charWidth, formatHeading(score.Name, score.Label))
		c.drawBar(c.left, readColumnWidth*score.ReadMean/r.Ranking[0].ReadMean, barColors[0],
			fmt.Sprintf("%.2f (slowest: %s, %.2f)", score.ReadMean, score.SlowestTraversal, score.ReadMin))
		c.y += rowHeight
	}
	c.y += rowHeight / 2
}

// computeHeatColor interpolates from orange at a ratio of 0, through white, to blue at 1.
func computeHeatColor(ratio float64) string {
	end, weight := [3]float64{240, 140, 70}, 1-2*ratio
	if ratio > 0.5 {
		end, weight = [3]float64{110, 170, 230}, 2*min(ratio, 1)-1
	}
	mixChannel := func(k int) int { return int(255 + (end[k]-255)*weight) }
	return fmt.Sprintf("#%02x%02x%02x", mixChannel(0), mixChannel(1), mixChannel(2))
}

func measureText(text string) int { return utf8.RuneCountInString(text) * charWidth }

func (c *canvas) drawLine(class, text string) {
	c.drawLabel(class, margin, text)
	c.y += rowHeight
}

// drawLabel draws text that starts at x.
func (c *canvas) drawLabel(class string, x int, text string) {
	c.drawText(class, x, text)
	c.width = max(c.width, x+measureText(text))
}

func (c *canvas) drawText(class string, x int, text string) {
	fmt.Fprintf(&c.body, `<text class="%s" x="%d" y="%d">`, class, x, c.y+rowHeight*2/3)
	_ = xml.EscapeText(&c.body, []byte(text)) // a strings.Builder does not fail
	c.body.WriteString("</text>\n")
}

func (c *canvas) drawBar(x int, length float64, color, label string) {
	width := max(1, int(length))
	c.drawRectangle(x, width, 3, color)
	c.drawLabel("", x+width+charWidth/2, label)
}

func (c *canvas) drawRectangle(x, width, inset int, color string) {
	fmt.Fprintf(&c.body, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`, x, c.y+inset, width, rowHeight-1-2*inset, color)
	c.width = max(c.width, x+width)
}
