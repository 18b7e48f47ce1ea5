package layoutchart

import (
	"encoding/xml"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/tensor"
)

func TestRenderSVGEscapesNames(t *testing.T) {
	const name = `<script>&"'`
	for _, shape := range [][]int{{9, 7}, {2, 3, 4, 5}} {
		layouts := benchmark.ListStandardLayouts(shape, nil, nil)
		layouts[1].Label, layouts[1].Name = "L1", name+"\x01"
		comparison := benchmark.Comparison{Shape: shape, Type: tensor.Float64, Tile: benchmark.Size{Rows: 4, Columns: 4}, Workers: 1, Layouts: layouts}
		result, err := comparison.Run(t.Context(), benchmark.Config{SampleDuration: 20 * time.Microsecond, MinRounds: 1, MaxRounds: 1})
		require.NoError(t, err)
		var svg struct {
			Text []string `xml:"text"`
		}
		require.NoError(t, xml.Unmarshal([]byte(RenderSVG(benchmark.NewReport(result))), &svg))
		assert.Subset(t, svg.Text, []string{name + "\ufffd (L1)", "stencil", benchmark.RankingCaption})
	}
}
