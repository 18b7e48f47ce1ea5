package benchmark

import (
	"encoding/binary"
	"runtime"
	"unsafe"
)

// A byteRun is a contiguous range of bytes.
type byteRun struct{ offset, sizeBytes int32 }

// appendRun merges r into the last run if they are adjacent.
func appendRun(runs []byteRun, r byteRun) []byteRun {
	if last := len(runs) - 1; last >= 0 && runs[last].offset+runs[last].sizeBytes == r.offset {
		runs[last].sizeBytes += r.sizeBytes
		return runs
	}
	return append(runs, r)
}

// A runGroup is consecutive runs of one size, so that the loop over them has no branch on the size.
type runGroup struct {
	sizeBytes int
	offsets   []int32
}

// A readStep reads groups at offsets relative to base.
type readStep struct {
	base   int
	groups []runGroup
}

// groupRuns returns the runs of the regions in their order, relative to the base of the first.
func groupRuns(regions []region) (groups []runGroup) {
	var runs []byteRun
	for _, region := range regions {
		for _, r := range region.runs {
			runs = appendRun(runs, byteRun{r.offset + int32(region.base-regions[0].base), r.sizeBytes})
		}
	}
	for _, r := range runs {
		if len(groups) == 0 || groups[len(groups)-1].sizeBytes != int(r.sizeBytes) {
			groups = append(groups, runGroup{sizeBytes: int(r.sizeBytes)})
		}
		last := &groups[len(groups)-1]
		last.offsets = append(last.offsets, r.offset)
	}
	return groups
}

// Read loads every element of every region from data. It returns the XOR of all bytes that it read, which keeps the
// compiler from removing the loads.
//
//go:noinline
func (t Traversal) Read(data []byte) byte {
	_ = data[t.spanBytes-1] // every run is within the layout's span
	var checksum uint64
	for _, step := range t.steps {
		base := unsafe.Pointer(&data[step.base])
		for _, group := range step.groups {
			checksum ^= readGroup(base, group.offsets, group.sizeBytes)
		}
	}
	return foldBytes(checksum)
}

// ReadSequential is the baseline of [Traversal.Read]: it loads data in address order, and returns the XOR of its bytes.
//
//go:noinline
func ReadSequential(data []byte) byte {
	return foldBytes(readRuns(unsafe.Pointer(unsafe.SliceData(data)), []int32{0}, len(data)))
}

func foldBytes(word uint64) byte {
	word ^= word >> 32
	word ^= word >> 16
	return byte(word ^ word>>8)
}

func readGroup(base unsafe.Pointer, offsets []int32, sizeBytes int) uint64 {
	switch {
	case sizeBytes == 16:
		return readPairs(base, offsets)
	case sizeBytes == 32:
		return readQuads(base, offsets)
	case sizeBytes == 1:
		return readScalars[uint8](base, offsets)
	case !allowsUnalignedLoads: // the remaining loops use typed loads
	case sizeBytes == 3:
		return readTriples[uint8](base, offsets)
	case sizeBytes == 6:
		return readTriples[uint16](base, offsets)
	case sizeBytes == 12:
		return readTriples[uint32](base, offsets)
	case sizeBytes == 2:
		return readScalars[uint16](base, offsets)
	case sizeBytes == 4:
		return readScalars[uint32](base, offsets)
	case sizeBytes == 8:
		return readScalars[uint64](base, offsets)
	}
	return readRuns(base, offsets, sizeBytes)
}

// allowsUnalignedLoads is true where a typed load needs no alignment.
const allowsUnalignedLoads = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64"

// readScalars is unrolled so that the loads, and not the loop, limit its speed.
func readScalars[T uint8 | uint16 | uint32 | uint64](base unsafe.Pointer, offsets []int32) uint64 {
	var even, odd T
	for ; len(offsets) >= 8; offsets = offsets[8:] {
		even ^= *(*T)(unsafe.Add(base, offsets[0])) ^ *(*T)(unsafe.Add(base, offsets[2])) ^ *(*T)(unsafe.Add(base, offsets[4])) ^ *(*T)(unsafe.Add(base, offsets[6]))
		odd ^= *(*T)(unsafe.Add(base, offsets[1])) ^ *(*T)(unsafe.Add(base, offsets[3])) ^ *(*T)(unsafe.Add(base, offsets[5])) ^ *(*T)(unsafe.Add(base, offsets[7]))
	}
	for _, offset := range offsets {
		even ^= *(*T)(unsafe.Add(base, offset))
	}
	return uint64(even ^ odd)
}

// readTriples reads runs of three values, as a stencil does across a layout's contiguous axis.
func readTriples[T uint8 | uint16 | uint32](base unsafe.Pointer, offsets []int32) uint64 {
	var checksum T
	for _, offset := range offsets {
		values := (*[3]T)(unsafe.Add(base, offset))
		checksum ^= values[0] ^ values[1] ^ values[2]
	}
	return uint64(checksum)
}

func loadWord(p unsafe.Pointer, offset int) uint64 {
	return binary.NativeEndian.Uint64((*[8]byte)(unsafe.Add(p, offset))[:])
}

// readPairs reads runs of two words.
func readPairs(base unsafe.Pointer, offsets []int32) (checksum uint64) {
	for _, offset := range offsets {
		p := unsafe.Add(base, offset)
		checksum ^= loadWord(p, 0) ^ loadWord(p, 8)
	}
	return checksum
}

// readQuads reads runs of four words.
func readQuads(base unsafe.Pointer, offsets []int32) uint64 {
	var even, odd uint64
	for _, offset := range offsets {
		p := unsafe.Add(base, offset)
		even, odd = even^loadWord(p, 0)^loadWord(p, 16), odd^loadWord(p, 8)^loadWord(p, 24)
	}
	return even ^ odd
}

// readRuns reads runs of any size.
func readRuns(base unsafe.Pointer, offsets []int32, sizeBytes int) uint64 {
	var a, b, c, d uint64
	for _, offset := range offsets {
		start, i := unsafe.Add(base, offset), 0
		for ; i <= sizeBytes-64; i += 64 {
			p := unsafe.Add(start, i)
			a, b = a^loadWord(p, 0)^loadWord(p, 32), b^loadWord(p, 8)^loadWord(p, 40)
			c, d = c^loadWord(p, 16)^loadWord(p, 48), d^loadWord(p, 24)^loadWord(p, 56)
		}
		for ; i <= sizeBytes-8; i += 8 {
			a ^= loadWord(start, i)
		}
		if i <= sizeBytes-4 {
			b, i = b^uint64(binary.NativeEndian.Uint32((*[4]byte)(unsafe.Add(start, i))[:])), i+4
		}
		for ; i < sizeBytes; i++ {
			c ^= uint64(*(*byte)(unsafe.Add(start, i)))
		}
	}
	return a ^ b ^ c ^ d
}
