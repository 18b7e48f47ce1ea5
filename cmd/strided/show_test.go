package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestShowJoinsArguments(t *testing.T) {
	stdout, stderr, status := execute(t, "show", "Sw<1,0,1>", "o", "(_2,", "_2):(_2,", "_1)", "--by", "bank")
	assert.Zero(t, status, stderr)
	assert.Equal(t, `Sw<1,0,1> o (_2, _2):(_2, _1)
    0     1
  ┌────────────
0 │ 0 B0  1 B1
1 │ 3 B3  2 B2
B is the bank in which a 4-byte element starts.
`, stdout)
}

func TestShowFlags(t *testing.T) {
	for expected, args := range map[string][]string{
		"corner of 40000×50000":       {"40000x50000"},
		"top left 2×40 corner":        {"99x99", "--rows", "2", "--cols", "40"},
		"128-byte cache line of a 2-": {"4x4", "--line", "128", "--elem", "2"},
		"2 T0V1":                      {"2x4", "--threads", "(4,2):(1,4)"},
		"block of 3 offsets":          {"4x4", "--block", "3", "-o", "-"},
		"axes 0 to 2 down, no axis":   {"2x2x2", "--row-axes", "3"},
	} {
		stdout, stderr, status := execute(t, append([]string{"show"}, args...)...)
		assert.Zero(t, status, stderr)
		assert.Contains(t, stdout, expected)
	}
}

func TestShowWritesSVGOnlyOnSuccess(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a picture.svg")
	stdout, _, status := execute(t, "show", "Morton(4,4)", "-o", path)
	assert.Zero(t, status)
	assert.Empty(t, stdout)
	_, _, status = execute(t, "show", "Morton(4,", "-o", path)
	assert.Equal(t, exitFailure, status)

	svg, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(svg), "<title>Morton(4,4)</title>")
}

func TestShowErrors(t *testing.T) {
	for expected, args := range map[string][]string{
		"only SVG":            {"-o", filepath.Join(t.TempDir(), "picture.png")},
		"needs --threads":     {"--by", "thread"},
		"by bank and by line": {"--by", "bank", "--line", "32"},
		"index 16 is outside": {"--threads", "(32,2)"},
		"it has 3 modes":      {"--threads", "(2,2,2)"},
		"above the limit":     {"--threads", "(9999,9999):(0,0)"},
		"--threads: cute":     {"--threads", "(4,"},
		"elements of 0 bytes": {"--by", "bank", "--elem", "0"},
		"lines of 0":          {"--line", "0"},
		"blocks of -1":        {"--block", "-1"},
		"from 1 to 256":       {"--rows", "1000"},
		"3 axes as rows":      {"--row-axes", "3"},
	} {
		stdout, stderr, status := execute(t, append([]string{"show", "4x4"}, args...)...)
		assert.Equal(t, exitFailure, status, args)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, expected)
	}
}
