package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// execute runs a command line in this process.
func execute(t *testing.T, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var stdoutText, stderrText strings.Builder
	status = run(t.Context(), args, &stdoutText, &stderrText)
	return stdoutText.String(), stderrText.String(), status
}

func TestHelp(t *testing.T) {
	for _, args := range [][]string{nil, {"--help"}, {"-h"}} {
		stdout, stderr, status := execute(t, args...)
		assert.Zero(t, status)
		assert.Contains(t, stdout, "Usage: strided")
		assert.Empty(t, stderr)
	}
}

func TestUsageErrorIsOneLine(t *testing.T) {
	stdout, stderr, status := execute(t, "no\nsuch")
	assert.Equal(t, exitUsage, status)
	assert.Empty(t, stdout)
	assert.Regexp(t, `^strided: [^\n]*such[^\n]*\n$`, stderr)
}
