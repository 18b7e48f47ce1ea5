//go:build linux || darwin || windows

package testutil

import (
	"runtime/debug"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

//go:nocheckptr
func writeByteUnchecked(b []byte, i int) { *(*byte)(unsafe.Add(unsafe.Pointer(&b[0]), i)) = 1 }

func TestGuardPageFaults(t *testing.T) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	for _, n := range []int{1, 100, 4096, 70000} {
		for side, outsideIndex := range map[GuardSide]int{GuardAtStart: -1, GuardAtEnd: n} {
			b := NewGuardedBytes(t, n, side)
			assert.Equal(t, make([]byte, n), b)
			assert.Equal(t, n, cap(b))
			b[0], b[n-1] = 1, 1
			assert.Panics(t, func() { writeByteUnchecked(b, outsideIndex) }, "%d bytes, index %d", n, outsideIndex)
		}
	}
}

func TestSliceLengths(t *testing.T) {
	assert.Empty(t, NewGuardedSlice[uint32](t, 0, GuardAtEnd))
	assert.Equal(t, make([][3]byte, 5), NewGuardedSlice[[3]byte](t, 5, GuardAtEnd))
}
