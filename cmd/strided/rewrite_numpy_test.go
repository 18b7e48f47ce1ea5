package main

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestRewriteMatchesNumPy has NumPy write the inputs and verify the outputs. The
// .safetensors cases also need the Python packages safetensors and ml_dtypes.
// STRIDED_PYTHON names the interpreter; STRIDED_REQUIRE_NUMPY=1 forbids a skip.
func TestRewriteMatchesNumPy(t *testing.T) {
	python := cmp.Or(os.Getenv("STRIDED_PYTHON"), "python3")
	if err := exec.Command(python, "-c", "import numpy").Run(); err != nil {
		require.NotEqual(t, "1", os.Getenv("STRIDED_REQUIRE_NUMPY"), "%s cannot import NumPy: %v", python, err)
		t.Skipf("%s cannot import NumPy (%v); set STRIDED_PYTHON to an interpreter that can", python, err)
	}
	directory := t.TempDir()
	runScript := func(action string) []byte {
		output, err := exec.Command(python, "testdata/numpy_cases.py", action, directory).CombinedOutput()
		require.NoError(t, err, "%s", output[max(0, len(output)-2000):])
		return output
	}

	cases := runScript("write")
	require.NotEmpty(t, cases)
	for line := range bytes.Lines(cases) {
		var args []string
		require.NoError(t, json.Unmarshal(line, &args))
		_, stderr, status := execute(t, args...)
		require.Zero(t, status, "%v: %s", args, stderr)
	}
	runScript("check")
}
