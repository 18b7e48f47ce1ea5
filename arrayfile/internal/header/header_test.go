package header

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestComputeArrayBytes(t *testing.T) {
	sizeBytes, err := ComputeArrayBytes([]int{1 << 20, 1 << 20}, 3)
	require.NoError(t, err)
	assert.Equal(t, int64(3<<40), sizeBytes)

	sizeBytes, err = ComputeArrayBytes([]int{math.MaxInt, math.MaxInt, math.MaxInt, 0}, 8)
	require.NoError(t, err)
	assert.Zero(t, sizeBytes)

	_, err = ComputeArrayBytes([]int{1 << 30, 1 << 30, 4}, 4)
	assert.ErrorContains(t, err, "overflows")
}
