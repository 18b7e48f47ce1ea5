package benchmark

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"unsafe"
)

// MaxBufferBytes limits each buffer whose size a user gives, so that a mistyped shape is an error and does not exhaust memory.
const MaxBufferBytes = 2000 << 20

// NewBuffers returns a destination and a source of random bytes that are large enough for each of the cases.
// Both are page-aligned and have one extra page, so that a caller can misalign them.
func NewBuffers(cases ...Case) (dst, src []byte) {
	pageBytes, sizeBytes := os.Getpagesize(), 0
	for _, c := range cases {
		sizeBytes = max(sizeBytes, c.BufferBytes())
	}
	allocateAligned := func() []byte {
		b := make([]byte, sizeBytes+2*pageBytes)
		return b[-uintptr(unsafe.Pointer(&b[0]))%uintptr(pageBytes):][:sizeBytes+pageBytes]
	}
	dst, src = allocateAligned(), allocateAligned()
	FillRandom(src)
	return dst, src
}

// FillRandom fills b with a fixed sequence of random bytes from 32 to 95. They form a normal, finite float of every width,
// which a routine that multiplies by 1 copies unchanged and at full speed.
func FillRandom(b []byte) {
	const eachByte = 0x0101010101010101
	rng := rand.NewPCG(1, 1)
	for ; len(b) >= 8; b = b[8:] {
		binary.LittleEndian.PutUint64(b, rng.Uint64()&(63*eachByte)+32*eachByte)
	}
	for i := range b {
		b[i] = byte(rng.Uint64()&63 + 32)
	}
}

// castSlice returns the whole elements of b, which must be aligned for T.
func castSlice[T any](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(*new(T))))
}
