package benchmark

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStatistics(t *testing.T) {
	assert.Equal(t, 2.0, ComputeMedian([]float64{9, 1, 2}))
	assert.Equal(t, 2.5, ComputeMedian([]float64{9, 1, 2, 3}))
	assert.InDelta(t, 4, ComputeGeometricMean([]float64{2, 8}), 1e-12)
	assert.Equal(t, 4.0, ComputeGBps(1000, 500))
}
