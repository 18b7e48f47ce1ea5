package main

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// drawChart writes a chart with one row for each case, which has a mark for strided and one for the fastest peer.
// The file's extension selects the format.
func (r comparison) drawChart(path string) error {
	var names []string
	var stridedPoints, peerPoints plotter.XYs
	p := plot.New()
	for i, c := range slices.Backward(r.results) {
		if c.findFastestPeer() == "" || c.nanos[memcpyName] == 0 {
			return fmt.Errorf("%s: the chart requires the times of a peer and of memcpy", c.name)
		}
		y := float64(len(r.results) - 1 - i)
		names = append(names, fmt.Sprintf("%s   %.1f×", c.name, c.computeSpeedup(c.findFastestPeer())))
		stridedPoints = append(stridedPoints, plotter.XY{X: c.computeSpeedup(memcpyName), Y: y})
		peerPoints = append(peerPoints, plotter.XY{X: c.nanos[memcpyName] / c.nanos[c.findFastestPeer()], Y: y})
		connector, err := plotter.NewLine(plotter.XYs{stridedPoints[len(stridedPoints)-1], peerPoints[len(peerPoints)-1]})
		if err != nil {
			return err
		}
		connector.Color, connector.Width = color.Gray{Y: 200}, 2
		p.Add(connector)
	}
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = color.Gray{Y: 242}, color.Gray{Y: 215}
	p.Add(grid)
	for _, series := range []struct {
		name   string
		points plotter.XYs
		style  draw.GlyphStyle
	}{
		{"the fastest peer of the case", peerPoints, draw.GlyphStyle{Color: color.RGBA{0xe6, 0x9f, 0x00, 0xff}, Radius: 3, Shape: draw.BoxGlyph{}}},
		{stridedName, stridedPoints, draw.GlyphStyle{Color: color.RGBA{0x00, 0x72, 0xb2, 0xff}, Radius: 3.2, Shape: draw.CircleGlyph{}}},
	} {
		marks, err := plotter.NewScatter(series.points)
		if err != nil {
			return err
		}
		marks.GlyphStyle = series.style
		p.Add(marks)
		p.Legend.Add(series.name, marks)
	}

	p.Title.Text, p.X.Label.Text = r.machine, "throughput relative to memcpy"
	p.NominalY(names...)
	const legendRows = 3
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, max(p.X.Max, 1)*1.03, -1, float64(len(names)+legendRows)
	p.Legend.Top, p.Legend.Left = true, true // text after its mark, since viewers' fonts differ in width
	for _, text := range []*draw.TextStyle{&p.Title.TextStyle, &p.Legend.TextStyle, &p.X.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label} {
		text.Font.Variant, text.Font.Size = "Sans", 9
	}
	return p.Save(9*vg.Inch, vg.Length(11*(len(names)+legendRows)+60), path)
}
