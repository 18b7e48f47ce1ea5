//go:build linux || darwin

package testutil

import "golang.org/x/sys/unix"

// mapWithGuardPages maps size bytes with a protected page on either side.
func mapWithGuardPages(size, page int) (usable []byte, release func() error, err error) {
	mapping, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, nil, err
	}
	usable = mapping[page : page+size]
	return usable, func() error { return unix.Munmap(mapping) }, unix.Mprotect(usable, unix.PROT_READ|unix.PROT_WRITE)
}
