package benchmark

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestComputeRatiosRanksLayouts(t *testing.T) {
	result := Result{Shape: []int{2, 3}, Type: "int8", CopyGBps: 20, SequentialReadGBps: 10, Layouts: []LayoutResult{
		{NamedLayout{Label: "A"}, []ConversionResult{{Label: "A", GBps: 0.1}, {Label: "B", GBps: 20}}, []ReadResult{{Traversal: "rows", GBps: 10}, {Traversal: "columns", GBps: 0.625}}},
		{NamedLayout{Label: "B"}, []ConversionResult{{Label: "A", GBps: 5}, {Label: "B", GBps: 90}}, []ReadResult{{Traversal: "rows", GBps: 2.5}, {Traversal: "columns", GBps: 10}}},
	}}
	result.computeRatios()
	assert.Equal(t, "2 pairs: geometric mean 0.50 of memcpy; minimum 0.25 (B to A, 2x3 int8)", result.Summary.String())
	assert.Regexp(t, `\n1 +B +0.50 +0.25 +rows +0.25 +1.00\n2 +A +0.25 +0.06 +columns +1.00 +0.25\n$`, NewReport(result).FormatTables((*Table).String))
}
