package render

import (
	"encoding/xml"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
)

func buildOptions(t *testing.T, l layout.Layout) Options {
	t.Helper()
	coloring, err := ColorByBlock(l, 0)
	require.NoError(t, err)
	return Options{Title: "title", Layout: l, Coloring: coloring, RowAxes: l.Rank() / 2, Rows: 32, Cols: 32}
}

func newGrid(t *testing.T, o Options) *Grid {
	t.Helper()
	g, err := New(o)
	require.NoError(t, err)
	return g
}

func TestTextOfAHigherRank(t *testing.T) {
	assert.Equal(t, `title
       0         1
       0   1     0   1
    ┌──────────────────
0,0 │  0   4     1   5
0,1 │  2   6     3   7
    │
1,0 │  8  12     9  13
1,1 │ 10  14    11  15
Shape 2×2×2×2: axes 0 to 1 down, axes 2 to 3 across.
`, newGrid(t, buildOptions(t, layout.NCHW(layout.Dims{N: 2, H: 2, W: 2, C: 2}))).RenderText(false))
}

func TestColorOnlyAddsEscapesAndALegend(t *testing.T) {
	g := newGrid(t, buildOptions(t, layout.RowMajor(3, 4)))
	assert.NotContains(t, g.RenderText(false), "\x1b")
	assert.Equal(t, 12, strings.Count(g.RenderText(true), "\x1b[0m"))
	stripped := regexp.MustCompile(`\x1b\[[\d;]*m`).ReplaceAllString(g.RenderText(true), "")
	assert.Equal(t, g.RenderText(false)+g.legend+"\n", strings.ReplaceAll(stripped, " \n", "\n"))
}

func TestInferBlocks(t *testing.T) {
	for _, c := range []struct {
		layout   layout.Layout
		expected string
	}{
		{layout.RowMajor(2, 3), "000 111"},
		{layout.RowMajor(4), "0000"},
		{layout.ColumnMajor(2, 3), "012 012"},
		{layout.RowMajor(4, 4).Subview([]int{1, 2}, []int{2, 2}).Flip(0), "11 00"},
		{layout.RowMajorInterleaved(4, 2, 2, 0), "01 01 23 23"},
		{layout.RowMajorBlockLinear(4, 4, 2, 2, 0).Subview([]int{1, 1}, []int{3, 3}), "011 233 233"},
	} {
		var actual []byte
		for _, row := range newGrid(t, buildOptions(t, c.layout)).cells {
			for _, cell := range row {
				actual = append(actual, byte('0'+cell.color))
			}
			actual = append(actual, ' ')
		}
		assert.Equal(t, c.expected+" ", string(actual), c.layout)
	}
}

func TestTags(t *testing.T) {
	requireColoring := func(c Coloring, err error) Coloring {
		require.NoError(t, err)
		return c
	}
	for expected, coloring := range map[string]Coloring{
		"L0 L0 L1 L9 L10 L10":        requireColoring(ColorByLine(12, 20)),
		"B0 B2 B4 B0 B2 B4":          requireColoring(ColorByBank(8)),
		"B0 B0 B1 B8 B8 B9":          requireColoring(ColorByBank(2)),
		"T0V0 T0V1 - T1V0 T1V1 -":    requireColoring(ColorByThread([]int{2, 3}, cute.MustParse("(2,2):(1,2)"))),
		"T0V0+ T0V1+ T0V2+ - - -":    requireColoring(ColorByThread([]int{2, 3}, cute.MustParse("(2,3):(0,2)"))),
		"T0V0 T2V0 T4V0 T1V0 T3V0 -": requireColoring(ColorByThread([]int{2, 3}, cute.MustParse("5:1"))),
	} {
		o := buildOptions(t, layout.Contiguous(layout.KindRowMajor, 2, 3, 16))
		o.Coloring = coloring
		var tags []string
		for _, c := range slices.Concat(newGrid(t, o).cells...) {
			tags = append(tags, c.tag)
		}
		assert.Equal(t, expected, strings.Join(tags, " "))
	}
}

func TestTruncatedGridFitsWidthAndHasNote(t *testing.T) {
	o := buildOptions(t, layout.RowMajor(math.MaxInt/5000, 1000, 5))
	whole := newGrid(t, o)
	for width := 20; width < 100; width++ {
		o.Cols = whole.CountColumnsWithin(width)
		text := newGrid(t, o).RenderText(false)
		assert.Contains(t, text, "Only the top left 32×"+strconv.Itoa(o.Cols)+" corner")
		used := utf8.RuneCountInString(strings.Split(text, "\n")[3]) // the rule under the headers
		assert.True(t, used <= width && used > width-10, "%d of %d", used, width)
	}
}

func TestSVGContainsEveryOffsetAndEscapesTitle(t *testing.T) {
	o := buildOptions(t, layout.ColumnMajor(2, 3))
	o.Title = "<b a=\"1\">&amp;\x1b\xff\uffff\n]]>%d"
	var page struct {
		Title   string   `xml:"title"`
		Offsets []string `xml:"g>g>text"`
	}
	require.NoError(t, xml.Unmarshal([]byte(newGrid(t, o).RenderSVG()), &page))
	assert.Equal(t, "<b a=\"1\">&amp; \ufffd ]]>%d", page.Title)
	assert.Equal(t, []string{"0", "2", "4", "1", "3", "5"}, page.Offsets[:6])

	for _, l := range []layout.Layout{layout.RowMajor(), layout.RowMajor(3, 0)} {
		require.NoError(t, xml.Unmarshal([]byte(newGrid(t, buildOptions(t, l)).RenderSVG()), &page))
	}
}

// WCAG requires a contrast of 4.5 for small text; black offsets get at least 7.
func TestPaletteIsDistinctAndLight(t *testing.T) {
	seen := map[string]bool{}
	for i := range palette {
		seen[formatHexColor(i)] = true
		rgb, err := strconv.ParseUint(formatHexColor(i)[1:], 16, 24)
		require.NoError(t, err)
		luminance := 0.0
		for k, weight := range []float64{0.0722, 0.7152, 0.2126} {
			luminance += weight * math.Pow((float64(rgb>>(8*k)&255)/255+0.055)/1.055, 2.4)
		}
		assert.Greater(t, (luminance+0.05)/0.05, 7.0, formatHexColor(i))
	}
	assert.Len(t, seen, bankCount)
}
