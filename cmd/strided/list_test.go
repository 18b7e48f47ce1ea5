package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestList(t *testing.T) {
	path := saveModel(t)
	stdout, stderr, status := execute(t, "list", path)
	require.Zero(t, status, stderr)
	assert.Equal(t, `NAME    DTYPE    SHAPE   BYTES
weight  float32  [2, 2]  16
ids     int64    [2]     16
mask    bool     []      1
3 arrays, 33 B
`, stdout)

	stdout, stderr, status = execute(t, "list", "--json", path)
	require.Zero(t, status, stderr)
	assert.JSONEq(t, `[{"name": "weight", "dtype": "float32", "shape": [2, 2], "size_bytes": 16},
		{"name": "ids", "dtype": "int64", "shape": [2], "size_bytes": 16},
		{"name": "mask", "dtype": "bool", "shape": [], "size_bytes": 1}]`, stdout)
}

func TestQuoteUnprintable(t *testing.T) {
	for text, expected := range map[string]string{"温度 a.b": "温度 a.b", "": `""`, "a\tb\n\x1b[2J": `"a\tb\n\x1b[2J"`} {
		assert.Equal(t, expected, quoteUnprintable(text))
	}
}
