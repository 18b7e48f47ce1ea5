package main

import (
	"encoding/json/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/layout"
)

func runBenchLayoutsJSON(t *testing.T, args ...string) benchmark.Report {
	path := filepath.Join(t.TempDir(), "out.JSON")
	_, stderr, status := execute(t, append([]string{"bench", "layouts", "--interleave=", "-o", path}, args...)...)
	require.Zero(t, status, stderr)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var report benchmark.Report
	require.NoError(t, json.Unmarshal(text, &report))
	require.Len(t, report.Results, 1)
	return report
}

func TestBenchLayoutsAddsUserLayouts(t *testing.T) {
	report := runBenchLayoutsJSON(t, "--type", "uint8", "--layout", "(12,20):(32,1)", "--block", "2x4")
	layouts := report.Results[0].Layouts
	require.Len(t, layouts, 5)
	assert.True(t, layouts[2].Layout.Equal(layout.RowMajorBlockLinear(12, 20, 2, 4, 0)))
	assert.Equal(t, "(12,20):(32,1)", layouts[4].Name)
	assert.Equal(t, 6.0, layouts[4].Reads[1].LinesPerRegion)
	assert.Equal(t, 20, report.Summary.PairCount)
	assert.Positive(t, report.Summary.Min)
}

func TestBenchLayoutsComparesTensorLayouts(t *testing.T) {
	result := runBenchLayoutsJSON(t, "--layout", "NCxHWx(n=2,h=3,w=4,c=6,interleave=4)").Results[0]
	assert.Equal(t, []int{2, 3, 4, 6}, result.Shape)
	var labels []string
	for _, score := range result.Ranking {
		labels = append(labels, score.Label)
	}
	assert.ElementsMatch(t, []string{"NHWC", "NCHW", "L1"}, labels)
	assert.Equal(t, "channels", result.Layouts[2].Reads[2].Traversal)
}

func TestBenchLayoutsFormats(t *testing.T) {
	for format, expected := range map[string]string{"table": `(?s)from \\ to.*\nrank .*\n2 .*Major\n$`, "markdown": `\| rank \|`, "svg": "</svg>"} {
		stdout, stderr, status := execute(t, "bench", "layouts", "--size", "9x7x2", "--format", format)
		require.Zero(t, status, stderr)
		assert.Regexp(t, expected, stdout)
		assert.Contains(t, stdout, "2 pairs")
	}
}

func TestParseBlockSizes(t *testing.T) {
	sizes, err := parseBlockSizes("--tile", "3x4", "3 X 4", "3×4", "3*4", "(3, 4)", "[3,4,]", "torch.Size([3, 4])")
	require.NoError(t, err)
	for _, size := range sizes {
		assert.Equal(t, benchmark.Size{Rows: 3, Columns: 4}, size)
	}
}

func TestBenchLayoutsInvalidArguments(t *testing.T) {
	for expected, args := range map[string][]string{
		"extent of 0":       {"--size", "0x4"},
		"write one shape":   {"--size", "8x8,16x16"},
		"2000 MiB":          {"--size", "30000"},
		"--tensor requires": {"--size", "8", "--tensor"},
		"3 extents":         {"--tile", "2x2x2"},
		"--type":            {"--type", "float31"},
		"workers = 0":       {"--workers", "0"},
		"Interleaved 0":     {"--interleave", "0"},
		"[3 4]":             {"--size", "8", "--layout", "(3,4):(4,1)"},
		"not injective":     {"--layout", "(3,4):(0,1)"},
		"*.svg":             {"-o", "chart.png"},
	} {
		stdout, stderr, status := execute(t, append([]string{"bench", "layouts"}, args...)...)
		assert.Equal(t, exitFailure, status, expected)
		assert.Contains(t, stderr, expected)
		assert.Empty(t, stdout)
	}
}
