package main

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/benchmark"
)

func TestMeasureCasesTimesEveryImplementation(t *testing.T) {
	for _, thenRead := range []bool{false, true} {
		cmd := compareCmd{Quick: true, Runs: 2, ThenRead: thenRead, Peers: regexp.MustCompile(goLoopName)}
		results, err := cmd.measureCases([]benchmark.Case{benchmark.NewTransposeCase(4, 8, 9)})
		require.NoError(t, err)
		require.Len(t, results, 1)
		for _, implementation := range []string{stridedName, memcpyName, goLoopName} {
			assert.Positive(t, results[0].nanos[implementation], implementation)
		}
	}
}

func TestSelectMedianRunUsesTheRatio(t *testing.T) {
	newRun := func(stridedNanos, peerNanos float64) caseResult {
		return caseResult{nanos: map[string]float64{stridedName: stridedNanos, "opencv": peerNanos}}
	}
	assert.Equal(t, newRun(50, 100), selectMedianRun([]caseResult{newRun(50, 100), newRun(10, 10), newRun(20, 80)}))
}

func TestThenReadSelectsCachedSizes(t *testing.T) {
	cmd := compareCmd{Cases: caseSelection{Set: new("weak"), Match: regexp.MustCompile("mat_u")}, ThenRead: true, Threads: 2}
	cases, description, err := cmd.selectCases()
	require.NoError(t, err)
	require.Len(t, cases, 1)
	assert.Equal(t, "mat_u16_1201x1803", cases[0].Name)
	assert.Equal(t, "weak set matching mat_u, then one read, 2 threads", description)
}
