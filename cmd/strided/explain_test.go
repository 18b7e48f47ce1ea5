package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
)

func TestExplain(t *testing.T) {
	stdout, stderr, status := execute(t, "explain", "1024x512", "ColumnMajor(1024, 512)", "--elem=2", "--candidates=3")
	assert.Zero(t, status, stderr)
	plan, err := strided.NewPlan[byte](layout.ColumnMajor(1024, 512).Bytes(2), layout.RowMajor(1024, 512).Bytes(2))
	assert.NoError(t, err)
	for _, expected := range []string{plan.String(), "NVIDIA H100: 1 kernel", "units of 2 bytes", "sectors", "wavefronts"} {
		assert.Contains(t, stdout, expected)
	}
	assert.Equal(t, 4, strings.Count(stdout, ", threads "))

	stdout, stderr, status = execute(t, "explain", "0x3", "0x3", "--warp-width=64", "--candidates=3")
	assert.Zero(t, status, stderr)
	assert.Contains(t, stdout, "warps of 64: 0 kernels")
}

func TestExplainCopyThatExceedsTheGPUModel(t *testing.T) {
	stdout, stderr, status := execute(t, "explain", "Morton(1000,1000)", "RowMajorBlockLinear(1000,1000,3,5)")
	assert.Zero(t, status, stderr)
	assert.Regexp(t, `(?s)CPU\n.+GPU model\n.*more than 16384 kernels`, stdout)
}

func TestExplainInvalidArguments(t *testing.T) {
	for expected, args := range map[string][]string{
		"<from>: ":                         {"what", "3x4"},
		"<to>: ":                           {"3x4", "what"},
		"shape [4 3] and the source [3 4]": {"3x4", "4x3"},
		"size = 17":                        {"3x4", "3x4", "--elem=17"},
		"LoadVector = 3":                   {"3x4", "3x4", "--schedule=tile 8x8, threads 8x8, loads of 3"},
		"MaxThreads = 1024":                {"3x4", "3x4", "--schedule=tile 8x8, threads 64x32"},
		"WarpWidth = 12":                   {"3x4", "3x4", "--warp-width=12"},
	} {
		_, stderr, status := execute(t, append([]string{"explain"}, args...)...)
		assert.Equal(t, exitFailure, status)
		assert.Contains(t, stderr, expected)
	}
}

func TestExplainUserSchedule(t *testing.T) {
	stdout, stderr, status := execute(t, "explain", "1024x1024", "ColumnMajor(1024,1024)", "--model=H200",
		"--schedule", "tile 32x32, threads 8x32", "--schedule", "tile 32x32, threads 8x32, padding of 1 after every 32")
	assert.Zero(t, status, stderr)
	assert.Regexp(t, `(?s)--schedule 1: .*NVIDIA H200.*shared load[^\n]* 32.00 × minimum.*--schedule 2: .*shared load[^\n]* 1.00 × minimum`, stdout)
}
