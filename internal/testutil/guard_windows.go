package testutil

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// mapWithGuardPages commits size bytes in the middle of a reservation, whose first and last pages fault.
func mapWithGuardPages(size, page int) (usable []byte, release func() error, err error) {
	reservation, err := windows.VirtualAlloc(0, uintptr(size+2*page), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	if err != nil {
		return nil, nil, err
	}
	start, err := windows.VirtualAlloc(reservation+uintptr(page), uintptr(size), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	if err != nil {
		return nil, nil, err
	}
	release = func() error { return windows.VirtualFree(reservation, 0, windows.MEM_RELEASE) }
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&start)), size), release, nil
}
