package run

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
)

// A Buffer is pooled memory that is not zeroed. Only one from [PointerType.GetScratch] may store pointers.
type Buffer struct {
	Bytes []byte // aligned to a cache line
	class int
	owner *PointerType // nil for pointer-free memory
}

const (
	minBufferBytes = 1 << minBufferShift
	minBufferShift = 10
	// classShift gives four size classes for each power of two, so at most a fifth of a buffer is unused.
	classShift = 2
)

// bufferPools has one pool for each size class. The garbage collector therefore frees a large buffer
// once no call of its size recurs, however many small calls follow.
var bufferPools [(bits.UintSize - minBufferShift) << classShift]sync.Pool

// GetBuffer returns a buffer of byteCount bytes.
func GetBuffer(byteCount int) *Buffer {
	class, capacity := findSizeClass(byteCount)
	b, _ := bufferPools[class].Get().(*Buffer)
	if b == nil {
		memory := make([]byte, capacity+kernel.CacheLineBytes)
		b = &Buffer{Bytes: memory[-uintptr(unsafe.Pointer(&memory[0]))%kernel.CacheLineBytes:], class: class}
	}
	b.Bytes = b.Bytes[:byteCount]
	return b
}

// Put returns b to its pool. It does nothing if b is nil.
func (b *Buffer) Put() {
	if b != nil { // separate, so that the compiler inlines the test
		b.returnToPool()
	}
}

func (b *Buffer) returnToPool() {
	if b.owner == nil {
		bufferPools[b.class].Put(b)
		return
	}
	b.owner.clear(b.Bytes) // so that the pool keeps none of the caller's objects alive
	b.owner.scratchPool.Put(b)
}

// GetPointer returns the address of b's first byte.
func (b *Buffer) GetPointer() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(b.Bytes)) }

func findSizeClass(byteCount int) (class int, capacity uint) {
	if byteCount <= minBufferBytes {
		return 0, minBufferBytes
	}
	shift := bits.Len(uint(byteCount-1)) - 1 - classShift
	stepCount := (byteCount-1)>>shift + 1
	return (shift+classShift-minBufferShift-1)<<classShift + stepCount, uint(stepCount) << shift
}
