package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFileContainsEachHeadTransposed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "heads.bf16")
	require.NoError(t, writeFile(path))
	actual, err := os.ReadFile(path)
	require.NoError(t, err)

	raw := generateCheckpoint()[headerBytes:]
	var expected []byte
	for head := range headCount {
		for d := range headWidth {
			for input := range inputCount {
				expected = append(expected, raw[2*((input*headCount+head)*headWidth+d):][:2]...)
			}
		}
	}
	require.True(t, bytes.Equal(expected, actual))
}
