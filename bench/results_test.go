package main

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newSampleComparison() comparison {
	return comparison{"a CPU", "sample", []caseResult{
		{"fast", "g", 1000, map[string]float64{stridedName: 100, memcpyName: 50, goLoopName: 1600, "opencv": 800, "strided-avx2": 150}},
		{"<slow>", "h", 1000, map[string]float64{stridedName: 100, memcpyName: 50, goLoopName: 50, "strided-avx2": 10}},
	}}
}

func TestSavedComparisonLoads(t *testing.T) {
	path, expected := filepath.Join(t.TempDir(), "saved.tsv"), newSampleComparison()
	expected.results = append(expected.results, expected.results[1])
	require.NoError(t, expected.save(path))
	actual, err := loadComparison(path)
	require.NoError(t, err)
	assert.Equal(t, expected, actual)
	_, err = loadComparison("go.mod")
	assert.ErrorContains(t, err, "not a file that compare --output wrote")
}

func TestBaselineMergeKeepsOwnTimes(t *testing.T) {
	current := comparison{results: []caseResult{{name: "fast", nanos: map[string]float64{stridedName: 200, memcpyName: 70, goLoopName: 1700}}}}
	current.mergeBaseline(newSampleComparison())
	assert.Equal(t, map[string]float64{stridedName: 200, memcpyName: 50, goLoopName: 1700, "opencv": 800}, current.results[0].nanos)
	assert.True(t, math.IsNaN(current.results[0].computeSpeedup("jax")))
}
