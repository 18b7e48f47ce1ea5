package benchmark

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRatioTableSortsAndSummarizes(t *testing.T) {
	table := RatioTable{RatioHeadings: []string{"x", "y"}, NoteHeadings: []string{"note"}, Rows: []RatioRow{
		{"fast", "g", []float64{8, math.NaN()}, []any{7}},
		{"slow", "h", []float64{0.5, 3}, []any{9}},
	}}
	assert.Equal(t, `case     x     y  note
slow  0.50  3.00     9
fast  8.00     -     7

group  cases  x, geomean  x, min  y, geomean  y, min
g          1        8.00    8.00           -       -
h          1        0.50    0.50        3.00    3.00
all        2        2.00    0.50        3.00    3.00
`, table.String())
}
