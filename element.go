package strided

import (
	"unsafe"

	"github.com/strided/strided/internal/run"
)

func sizeOf[T any]() int {
	var element *T
	return int(unsafe.Sizeof(*element))
}

// getAddress returns the address of s[i], which must exist.
func getAddress[T any](s []T, i int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), i*sizeOf[T]())
}

// slicesOverlap reports whether two slices, neither of them empty, share memory.
func slicesOverlap[T any](a, b []T) bool { return run.NewArray(a).Overlaps(run.NewArray(b)) }
