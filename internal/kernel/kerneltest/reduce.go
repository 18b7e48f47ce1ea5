package kerneltest

import (
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
)

// reduceMax is the reference of a [kernel.ReduceMax].
func reduceMax(dst, src, _ unsafe.Pointer, a *kernel.Args) {
	for offset := 0; offset < 4*a.Pitch.Src; offset += 4 {
		greatest := getBytes(dst, offset%kernel.ReducedBytes, 4)
		binary.LittleEndian.PutUint32(greatest, max(binary.LittleEndian.Uint32(greatest), binary.LittleEndian.Uint32(getBytes(src, offset, 4))))
	}
}

func (g sampleGenerator) drawReduceMax() sample {
	byteCount := (1 + g.IntN(5)) * kernel.ReductionBytes
	return sample{
		name: fmt.Sprint(byteCount, " bytes"), calls: []kernel.Args{{Pitch: kernel.Step{Src: byteCount / 4}}},
		writes: []span{{0, kernel.ReducedBytes}}, reads: []span{{0, byteCount}},
	}
}
