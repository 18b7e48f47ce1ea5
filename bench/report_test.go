package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReportWritesTextPageAndChart(t *testing.T) {
	directory := t.TempDir()
	saved, page, chart := filepath.Join(directory, "saved.tsv"), filepath.Join(directory, "page.md"), filepath.Join(directory, "chart.svg")
	require.NoError(t, newSampleComparison().save(saved))
	require.NoError(t, os.WriteFile(page, []byte("before\n<!-- begin report -->\nobsolete\n<!-- end report -->\nafter\n"), 0o600))
	var out strings.Builder
	cmd := reportCmd{Saved: []string{saved}, Chart: chart}
	require.NoError(t, cmd.Run(&printer{out: &out, Page: page, section: "report"}))

	assert.Regexp(t, `<slow> +0.50 +0.50 +0.50 .*goloop\nfast +8.00 +0.50 +16.00 .*opencv\n`, out.String())
	assert.Regexp(t, `fast +1.50 +5.33`, out.String())
	markdown, err := os.ReadFile(page)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^before\n<!-- begin report -->\na CPU.\n.*\|\n\n<!-- end report -->\nafter\n$`, string(markdown))
	assert.Contains(t, string(markdown), "| sample | 2 | 2.00 | 0.50 | 1 | 0.50 | 0.50 | 2.83 |")
	assert.Contains(t, string(markdown), "| sample | `<slow>` | goloop | 0.50 | 0.50 |")
	svg, err := os.ReadFile(chart)
	require.NoError(t, err)
	assert.Contains(t, string(svg), "&lt;slow&gt;")

	assert.ErrorContains(t, cmd.Run(&printer{out: &out, Page: page, section: "other"}), "<!-- begin other -->")
}
