package testutil

import (
	"os"
	"unsafe"
)

// A GuardSide selects the end of a buffer that is adjacent to a protected page.
type GuardSide int

const (
	GuardAtStart GuardSide = iota // the byte before the buffer is protected
	GuardAtEnd                    // the byte after the buffer is protected
)

// T is the part of testing.TB and rapid.T that this package uses.
type T interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
}

// NewGuardedBytes returns n zero bytes that stay valid until t ends.
// A page is committed on first access, so n may be many gigabytes. Only Linux, macOS and Windows
// protect the adjacent page.
func NewGuardedBytes(t T, n int, side GuardSide) []byte {
	t.Helper()
	page := os.Getpagesize()
	usable := (n/page + 1) * page
	pages, release, err := mapWithGuardPages(usable, page)
	if err != nil {
		t.Fatalf("guard: mapping %d bytes: %v", n, err)
	}
	t.Cleanup(func() {
		if err := release(); err != nil {
			t.Fatalf("guard: unmapping %d bytes: %v", n, err)
		}
	})
	if side == GuardAtEnd && n > 0 {
		return pages[usable-n : usable : usable]
	}
	return pages[:n:n]
}

// NewGuardedSlice is NewGuardedBytes for n elements of a type that contains no pointers.
func NewGuardedSlice[E any](t T, n int, side GuardSide) []E {
	t.Helper()
	b := NewGuardedBytes(t, n*int(unsafe.Sizeof(*new(E))), side)
	return unsafe.Slice((*E)(unsafe.Pointer(unsafe.SliceData(b))), n)
}
