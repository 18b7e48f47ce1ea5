package ir

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
)

// A Buffer is the source or the destination of a simulated call.
type Buffer struct {
	Bytes   []byte
	Origin  int    // the index that the kernel's pointer addresses
	Allowed []bool // the bytes that the kernel may access
}

// A region is memory that a simulated kernel may access.
type region struct {
	name                   string
	start                  int64
	bytes                  []byte
	allowed                []bool // nil allows all
	isReadable, isWritable bool
}

// memory is the address space of a little-endian 64-bit machine, whatever the host is.
type memory []region

// A fault is a violation of a kernel's contract.
type fault struct{ error }

func raiseFault(format string, args ...any) { panic(fault{fmt.Errorf(format, args...)}) }

// mapBuffer maps a buffer at its real address, since alignment and a [kernel.PartialLineBuffer] depend on that.
func (m *memory) mapBuffer(name string, b Buffer, isWritable bool) int64 {
	start := int64(uintptr(unsafe.Pointer(unsafe.SliceData(b.Bytes))))
	*m = append(*m, region{name, start, b.Bytes, b.Allowed, !isWritable, isWritable})
	return start + int64(b.Origin)
}

// mapBytes maps bytes above every real address, and far from other regions.
func (m *memory) mapBytes(name string, bytes []byte, isWritable bool) int64 {
	start := 1<<60 + int64(len(*m))<<32
	*m = append(*m, region{name, start, bytes, nil, true, isWritable})
	return start
}

// getBytes returns the byteCount bytes at an address.
func (m memory) getBytes(address int64, byteCount int, isWrite bool) []byte {
	verb := "reads"
	if isWrite {
		verb = "writes"
	}
	nearest, distance := 0, int64(math.MaxInt64)
	for i := range m {
		r := &m[i]
		offset := address - r.start
		if offset < 0 || offset+int64(byteCount) > int64(len(r.bytes)) {
			if d := max(-offset, offset-int64(len(r.bytes))); d < distance {
				nearest, distance = i, d
			}
			continue
		}
		if isWrite && !r.isWritable || !isWrite && !r.isReadable {
			raiseFault("%s %s, which does not permit that access", verb, r.name)
		}
		for k := int(offset); r.allowed != nil && k < int(offset)+byteCount; k++ {
			if !r.allowed[k] {
				raiseFault("%s byte %d of %s, which is outside the ranges of the call", verb, k, r.name)
			}
		}
		return r.bytes[offset:][:byteCount]
	}
	r := m[nearest]
	raiseFault("%s %d bytes at offset %d of %s, whose length is %d", verb, byteCount, address-r.start, r.name, len(r.bytes))
	return nil
}

// appendEncoded appends v as a 64-bit machine stores it. Each slice and pointer becomes a read-only region.
func (m *memory) appendEncoded(encoded []byte, name string, v reflect.Value) []byte {
	appendWord := func(value int64) { encoded = binary.LittleEndian.AppendUint64(encoded, uint64(value)) }
	switch v.Kind() {
	case reflect.Int:
		appendWord(v.Int())
	case reflect.Struct:
		for field, value := range v.Fields() {
			encoded = m.appendEncoded(encoded, field.Name, value)
		}
	case reflect.Slice:
		elements, err := binary.Append(nil, binary.LittleEndian, v.Interface())
		for i := 0; err != nil && i < v.Len(); i++ { // an int has no fixed size
			elements = m.appendEncoded(elements, name, v.Index(i))
		}
		appendWord(m.mapBytes(name, elements, false))
		appendWord(int64(v.Len()))
		appendWord(int64(v.Len()))
	case reflect.Pointer: // to an array of bytes
		if v.IsNil() {
			appendWord(0)
		} else {
			appendWord(m.mapBytes(name, v.Elem().Bytes(), false))
		}
	default:
		panic(fmt.Sprintf("the simulator cannot encode %s, a %v", name, v.Type()))
	}
	return encoded
}

// mapPartialLines maps a copy of b, and returns a function that writes the copy back.
func (m *memory) mapPartialLines(b *kernel.PartialLineBuffer, prefetchBase int64) (address int64, writeBack func()) {
	var ends []byte
	for _, end := range b.Ends {
		ends = binary.LittleEndian.AppendUint64(ends, uint64(end))
	}
	lines := unsafe.Slice(&b.Lines[0][0], len(b.Lines)*kernel.CacheLineBytes)
	fields, _ := binary.Append(nil, binary.LittleEndian, []int64{
		m.mapBytes("Lines", lines, true), 0, 0, m.mapBytes("Ends", ends, true), 0, 0, int64(b.FirstSlot), prefetchBase,
	})
	return m.mapBytes("the partial line buffer", fields, false), func() {
		for i := range b.Ends {
			b.Ends[i] = uintptr(binary.LittleEndian.Uint64(ends[i*WordBytes:]))
		}
	}
}
