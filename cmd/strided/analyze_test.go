package main

import (
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/cmd/strided/internal/analysis"
)

func analyzeAsJSON(t *testing.T, args ...string) (report analysis.Report) {
	t.Helper()
	stdout, stderr, status := execute(t, append([]string{"analyze", "--json"}, args...)...)
	require.Zero(t, status, stderr)
	require.NoError(t, json.Unmarshal([]byte(stdout), &report))
	return report
}

func TestAnalyzeNamesAndDrawsConflicts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "banks.svg")
	stdout, stderr, status := execute(t, "analyze", "32x32", "--load", "(32,32):(1,32)", "-o", path)
	require.Zero(t, status, stderr)
	assert.Regexp(t, `shared load +4 +32 +1024 +32 +32.00`, stdout)
	assert.Contains(t, stdout, "32-way conflict in bank 0: lanes 0-31")
	assert.Contains(t, stdout, "Suggestion: Sw<5,0,5> o 0 o (32,32):(32,1)")
	assert.Regexp(t, `\n31 │ +31( +\.){31}\n`, stdout)
	svg, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.NoError(t, xml.Unmarshal(svg, new(any)))
}

func TestAnalyzeSuggestionReachesItsCost(t *testing.T) {
	uses := []string{"--store=((2,128),4):((4,8),1)", "--load=((16,16),(8,8)):((64,0),(8,1))@4"}
	suggestion := analyzeAsJSON(t, append(uses, "(8,128):(128,1)")...).Shared.Suggestion
	require.NotNil(t, suggestion)
	assert.Equal(t, 544, suggestion.Cost)
	changed := analyzeAsJSON(t, append(uses, suggestion.Layout)...).Shared
	assert.Equal(t, 544, changed.Cost)
	assert.Nil(t, changed.Suggestion)
}

func TestAnalyzeCountsTheMemoryThatASwizzleAdds(t *testing.T) {
	suggestion := analyzeAsJSON(t, "(16,16):(64,1)", "--elem=2", "--load=((4,8),(2,2,2)):((32,1),(16,8,128))@2").Shared.Suggestion
	require.NotNil(t, suggestion)
	assert.Equal(t, "Sw<3,3,3> o 0 o (16,16):(64,1)", suggestion.Layout)
	assert.Equal(t, 2*(1024-976), suggestion.ExtraBytes)
}

func TestAnalyzeGlobal(t *testing.T) {
	global := analyzeAsJSON(t, "(32,32):(4096,1)", "--global", "--load=(32,32):(1,32)", "--vector=4").Global
	assert.Equal(t, analysis.Stats{Requests: 8, Cost: 256, MinCost: 128, Ratio: 2}, global.Stats)
	require.NotNil(t, global.Suggestion)
	assert.Equal(t, []string{"((8,4),(4,8)):((128,1),(32,4))"}, global.Suggestion.ThreadValues)
	assert.Equal(t, 128, global.Suggestion.Cost)

	misaligned := analyzeAsJSON(t, "(32,32):(4096,1)+1", "--global", "--store=32:32").Global
	assert.Equal(t, 5, misaligned.Cost)
}

func TestAnalyzeLoader(t *testing.T) {
	report := analyzeAsJSON(t, "--tile=32x8", "--tiles=2x4", "--loader=Cyclic", "--line=8", "--planes=4", "--elem=float16", "--order=ColMajor")
	assert.Equal(t, []int{256, 32}, []int{report.Global.Cost, report.Shared.Cost})
	require.NotNil(t, report.Global.Suggestion)
	assert.Equal(t, "strided loader", report.Global.Suggestion.Loader)
	assert.Len(t, report.Loaders, 3)

	stdout, stderr, status := execute(t, "analyze", "0x0", "--tile=5x3", "--loader=checked_cyclic", "--load=5:1")
	assert.Zero(t, status, stderr)
	assert.Regexp(t, `global load +4 +0 +0`, stdout)
}

func TestAnalyzeOnADevice(t *testing.T) {
	device := requireDevice(t)
	for _, args := range [][]string{{"--device", "32x32"}, {"32x32", "--device", "0"}} {
		shared := analyzeAsJSON(t, append(args, "--load=(32,32):(1,32)")...).Shared
		require.NotNil(t, shared.Timing)
		assert.Equal(t, device.Name, shared.Timing.Device)
		assert.Equal(t, float64(min(device.WarpWidth, 32)), shared.Timing.PredictedSlowdown)
		assert.Positive(t, shared.Timing.MeasuredSlowdown)
	}
}

func TestAnalyzeInvalidArguments(t *testing.T) {
	for expected, args := range map[string][]string{
		"expected a layout with --load": {"32x32"},
		"--load: ":                      {"32x32", "--load=what"},
		"the vector is x":               {"32x32", "--store=32:1@x"},
		"expected contiguous offsets":   {"32x32", "--load=(32,32):(32,1)@4"},
		"outside the tile":              {"4x4", "--load=32:1"},
		"the element size = 3":          {"32x32", "--load=32:1", "--elem=3"},
		"expected none in global":       {"Sw<3,3,3> o (8,64):(64,1)", "--load=32:1", "--global"},
		"require --loader":              {"--tile=8x8"},
		`--tile = ""`:                   {"--loader=cyclic"},
		`--loader = "random"`:           {"--loader=random", "--tile=8x8"},
		"expected a divisor":            {"--loader=cyclic", "--tile=5x3"},
		"expected at most 4194304":      {"--loader=cyclic", "--tile=16384x16384"},
		"WarpWidth = 3":                 {"32x32", "--load=32:1", "--warp-width=3"},
		"expected the extension .svg":   {"32x32", "--load=32:1", "-o", "banks.png"},
	} {
		_, stderr, status := execute(t, append([]string{"analyze"}, args...)...)
		assert.Equal(t, exitFailure, status, expected)
		assert.Contains(t, stderr, expected)
	}
}
