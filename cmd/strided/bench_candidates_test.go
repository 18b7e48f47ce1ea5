package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/strided/strided/internal/benchmark"
)

func TestBenchCandidates(t *testing.T) {
	stdout, stderr, status := execute(t, "bench", "--candidates", "2", "--shape", "60x70")
	assert.Zero(t, status, stderr)
	assert.Regexp(t, `(?s)\ne4_60x70_1.0 +[12] .*%\n\ncandidate .*\n1 .*\nselected +[\d.]+ +-?[\d.]+% +\w`, stdout)

	stdout, stderr, status = execute(t, "bench", "--candidates", "1", "--match", "8x8$|256x256")
	assert.Zero(t, status, stderr)
	assert.Regexp(t, `\ngeomean +0.0% +-?[\d.]+%\n$`, stdout)
}

func TestSchedulesAreComparedWithTheFastestCandidate(t *testing.T) {
	r := candidateResult{sizeBytes: 1000, candidates: []benchmark.Candidate{{Schedule: "a"}, {Schedule: "b"}},
		candidateNanos: []float64{125, 100}, selectedNanos: 80, selectedSchedule: "c"}
	assert.Regexp(t, `\n1 +16.0 +25.0% +a\n2 +20.0 +0.0% +b\nselected +25.0 +-20.0% +c\n$`, r.tabulateSchedules().String())
}
