package main

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSplitBytes(t *testing.T) {
	streams, err := splitBytes([]byte{1, 2, 3, 4, 5, 6, 7, 8}, 4)
	require.NoError(t, err)
	assert.Equal(t, []byte{1, 5, 2, 6, 3, 7, 4, 8}, streams)

	_, err = splitBytes(make([]byte, 66), 8)
	require.Error(t, err)
}

func TestSplitCompressesBetterAndRoundTrips(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, printSizes(&out))
	var raw, beforeSplit, afterSplit int
	_, err := fmt.Fscanf(&out, "%d bytes deflate to %d, and after the split to %d; restored: true\n", &raw, &beforeSplit, &afterSplit)
	require.NoError(t, err)
	assert.Less(t, afterSplit, beforeSplit)
}
