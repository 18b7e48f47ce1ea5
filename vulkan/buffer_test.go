package vulkan

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTransfers(t *testing.T) {
	d := openDevice(t)
	long, data := newRandomBuffer(t, d, stagingBytes+1001)
	requireContents(t, long, data)

	b, err := d.NewBuffer(9)
	require.NoError(t, err)
	require.NoError(t, b.Upload(1, []uint16{0x0101, 0x0202}))
	require.NoError(t, b.Upload(9, []byte(nil)))
	assert.ErrorIs(t, b.Upload(3, []uint16{1, 2}), ErrInvalid)
	assert.ErrorIs(t, b.Download(-1, []byte{0}), ErrInvalid)
	assert.ErrorIs(t, b.Download(math.MaxInt, []float64{0}), ErrInvalid)
	requireContents(t, b, []byte{0, 0, 1, 1, 2, 2, 0, 0, 0})
}

func TestAllocationCountIsLimited(t *testing.T) {
	d := openDevice(t)
	assert.GreaterOrEqual(t, d.limits.MaxMemoryAllocationCount, uint32(4096), "Vulkan's minimum")
	d.limits.MaxMemoryAllocationCount = 1
	b, err := d.NewBuffer(1)
	require.NoError(t, err)
	_, err = d.NewBuffer(1)
	assert.ErrorIs(t, err, ErrLimit)
	assert.ErrorContains(t, err, "maxMemoryAllocationCount = 1")
	require.NoError(t, b.Close())
	_, err = d.NewBuffer(1)
	assert.NoError(t, err)
}
