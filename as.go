package strided

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/strided/strided/internal/run"
)

// As returns b's memory as a slice of T, in the host's byte order and without a copy. The length of
// b must be a multiple of T's size, and T must contain no pointers.
//
// b may start at any address, as a tensor inside a mapped file does. Every call in this package
// accepts the result. So does ordinary indexing on amd64 and arm64; sync/atomic and some other
// processors need aligned addresses.
func As[T any](b []byte) ([]T, error) {
	if err := checkNoPointers[T](); err != nil {
		return nil, err
	}
	if len(b) == 0 {
		return nil, nil
	}
	size := sizeOf[T]()
	if size == 0 || len(b)%size != 0 {
		return nil, fmt.Errorf("strided: %w: len(b) = %d, expected a multiple of the element size, %d bytes", ErrLength, len(b), size)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&b[0])), len(b)/size), nil
}

// AsBytes returns the memory of s as bytes, without a copy. It is the inverse of [As]. T must contain
// no pointers.
func AsBytes[T any](s []T) ([]byte, error) {
	if err := checkNoPointers[T](); err != nil {
		return nil, err
	}
	return run.NewArray(s).GetBytes(), nil
}

// checkNoPointers guards the calls that treat elements as bytes.
func checkNoPointers[T any]() error {
	if run.FindPointerType[T]() != nil {
		return fmt.Errorf("strided: %w: %v", ErrPointers, reflect.TypeFor[T]())
	}
	return nil
}
