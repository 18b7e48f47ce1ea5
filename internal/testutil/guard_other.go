//go:build !linux && !darwin && !windows

package testutil

func mapWithGuardPages(size, _ int) (usable []byte, release func() error, err error) {
	return make([]byte, size), func() error { return nil }, nil
}
