package strided_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/tensor"
)

// benchmarkCall reports the throughput of a call that transfers trafficBytes, read plus written.
func benchmarkCall(b *testing.B, trafficBytes int, call func()) {
	benchmark.Quick.WarmUp(call)
	b.SetBytes(int64(trafficBytes))
	for b.Loop() {
		call()
	}
}

// BenchmarkCases times each standard case on one worker, with the builtin copy and a nested loop as baselines.
// To compare them: go test -run '^$' -bench Cases -count 6 | benchstat -col /by -
func BenchmarkCases(b *testing.B) {
	for _, c := range benchmark.ListStandardCases() {
		b.Run(c.Name, func(b *testing.B) {
			dst, src := benchmark.NewBuffers(c)
			calls, err := c.Bind(dst, src, strided.Workers(1))
			require.NoError(b, err)
			for _, implementation := range []struct {
				name string
				call func()
			}{{"loop", calls.GoLoop}, {"plan", calls.RunPlan}, {"permute", calls.Permute}, {"copy", calls.BuiltinCopy}} {
				b.Run("by="+implementation.name, func(b *testing.B) { benchmarkCall(b, 2*c.Bytes(), implementation.call) })
			}
		})
	}
}

// runComparisons runs one sub-benchmark for each element type and each standard set of layouts.
func runComparisons(b *testing.B, run func(*testing.B, benchmark.Comparison)) {
	tile := benchmark.Size{Rows: 16, Columns: 16}
	for _, elementType := range []tensor.DType{tensor.Float32, tensor.Uint8} {
		for _, shape := range [][]int{{1024, 1024}, {1000, 1003}, {8, 56, 56, 64}} {
			layouts := benchmark.ListStandardLayouts(shape, []int{8}, []benchmark.Size{tile})
			b.Run(fmt.Sprintf("%v/%s", elementType, benchmark.FormatShape(shape)), func(b *testing.B) {
				run(b, benchmark.Comparison{Shape: shape, Type: elementType, Tile: tile, Workers: 1, Layouts: layouts})
			})
		}
	}
}

// BenchmarkLayoutSummary reports the geometric mean and the minimum of the conversions' throughputs, relative to memcpy.
func BenchmarkLayoutSummary(b *testing.B) {
	runComparisons(b, func(b *testing.B, comparison benchmark.Comparison) {
		for b.Loop() {
			result, err := comparison.Run(b.Context(), benchmark.Quick)
			require.NoError(b, err)
			b.ReportMetric(result.Summary.GeometricMean, "geomean")
			b.ReportMetric(result.Summary.Min, "min")
		}
	})
}

// BenchmarkLayoutConvert times the conversion between each pair of layouts.
func BenchmarkLayoutConvert(b *testing.B) {
	runComparisons(b, func(b *testing.B, comparison benchmark.Comparison) {
		dst, src := comparison.NewBuffers()
		sizeBytes := comparison.Bytes()
		b.Run("copy", func(b *testing.B) { benchmarkCall(b, 2*sizeBytes, func() { copy(dst, src[:sizeBytes]) }) })
		for _, from := range comparison.Layouts {
			for _, to := range comparison.Layouts {
				c := comparison.NewConversionCase(to, from)
				b.Run(c.Name, func(b *testing.B) {
					calls, err := c.Bind(dst, src, strided.Workers(1))
					require.NoError(b, err)
					benchmarkCall(b, 2*sizeBytes, calls.RunPlan)
				})
			}
		}
	})
}

// BenchmarkLayoutRead times each traversal of each layout, with a sequential read as the baseline.
func BenchmarkLayoutRead(b *testing.B) {
	runComparisons(b, func(b *testing.B, comparison benchmark.Comparison) {
		_, src := comparison.NewBuffers()
		sizeBytes := comparison.Bytes()
		b.Run("sequential", func(b *testing.B) { benchmarkCall(b, sizeBytes, func() { benchmark.ReadSequential(src[:sizeBytes]) }) })
		for _, named := range comparison.Layouts {
			for _, traversal := range benchmark.ListTraversals(named.Layout, comparison.Type.Size(), comparison.Tile) {
				b.Run(named.Label+"-by-"+traversal.Name, func(b *testing.B) {
					benchmarkCall(b, sizeBytes, func() { traversal.Read(src) })
					b.ReportMetric(traversal.LinesPerRegion, "lines")
				})
			}
		}
	})
}
