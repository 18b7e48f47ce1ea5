package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBenchPrintsOneRowPerCase(t *testing.T) {
	table := filepath.Join(t.TempDir(), "cases.csv")
	require.NoError(t, os.WriteFile(table, []byte("Shape,Name,Perm,Elem_Bytes\n\n\"4,6\",mine,\"1,0\",2\n"), 0o600))
	for name, args := range map[string][]string{
		"transpose float32 8x8": {"--match", "8x8$"},
		"e1_2x3x4_2.0.1":        {"--shape", "2x3x4", "--axes", "-1,0,1", "--type", "uint8"},
		"e4_2x3x4_2.1.0":        {"--shape", "(2, 3, 4)"},
		"mine":                  {"--cases", table},
	} {
		stdout, stderr, status := execute(t, append([]string{"bench"}, args...)...)
		assert.Zero(t, status, stderr)
		assert.Regexp(t, `speedup\n`+name+`( +\d+\.\d){5}\n$`, stdout)
	}
}

func TestBenchInvalidArguments(t *testing.T) {
	for expected, args := range map[string][]string{
		`--match "nothing"`:          {"--match", "nothing"},
		"--candidates = -1":          {"--candidates", "-1"},
		"require --shape":            {"--axes", "1,0"},
		`--shape: "4x0"`:             {"--shape", "4x0"},
		"--type":                     {"--shape", "4x4", "--type", "float31"},
		`"0,0" is not a permutation`: {"--shape", "4x4", "--axes", "0,0"},
		"2000 MiB":                   {"--shape", "46000x46000", "--type", "uint8"},
		"missing.tsv":                {"--cases", filepath.Join(t.TempDir(), "missing.tsv")},
	} {
		stdout, stderr, status := execute(t, append([]string{"bench"}, args...)...)
		assert.Equal(t, exitFailure, status, expected)
		assert.Contains(t, stderr, expected)
		assert.Empty(t, stdout)
	}
}

func TestCommonCasesAreValid(t *testing.T) {
	for _, c := range listCommonCases() {
		to, from := c.Layouts()
		assert.NoError(t, from.Err(), c.Name)
		assert.Equal(t, from.Dimensions(), to.Dimensions(), c.Name)
	}
}

func TestBenchStopsWhenCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, printThroughput(ctx, io.Discard, listCommonCases()[:1]), context.Canceled)
}
