package run

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/kernel"
)

func TestSizeClassesAreConsecutiveAndTight(t *testing.T) {
	expectedClass := 0
	for byteCount := minBufferBytes; byteCount < math.MaxInt/2; expectedClass++ {
		class, capacity := findSizeClass(byteCount)
		require.Equal(t, expectedClass, class)
		require.GreaterOrEqual(t, int(capacity), byteCount)
		require.LessOrEqual(t, int(capacity), byteCount+byteCount/4)
		class, _ = findSizeClass(int(capacity))
		require.Equal(t, expectedClass, class)
		byteCount = int(capacity) + 1
	}
	class, _ := findSizeClass(math.MaxInt)
	assert.Less(t, class, len(bufferPools))
}

func TestGetBufferIsAlignedAndHasRequestedLength(t *testing.T) {
	for _, byteCount := range []int{0, 1, 1024, 1100, 1025, 1280, 100_000, 3} {
		b := GetBuffer(byteCount)
		assert.Len(t, b.Bytes, byteCount)
		assert.Zero(t, uintptr(b.GetPointer())%kernel.CacheLineBytes)
		b.Put()
	}
}
