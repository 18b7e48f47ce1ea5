package benchmark

import (
	"math"
	"slices"
)

// ComputeMedian returns the median of values, which must not be empty.
func ComputeMedian(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// ComputeGeometricMean returns the geometric mean of positive values, or NaN if there are none.
func ComputeGeometricMean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}

// ComputeMin returns the minimum of values, or NaN if there are none.
func ComputeMin(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return slices.Min(values)
}

// ComputeGBps returns the throughput of a copy of sizeBytes that takes nanos. It counts bytes read plus bytes written.
func ComputeGBps(sizeBytes int, nanos float64) float64 { return 2 * float64(sizeBytes) / nanos }
