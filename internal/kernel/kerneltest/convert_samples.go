package kerneltest

import (
	"encoding/binary"
	"fmt"
	"math"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
)

// newSplitSamplesReference is little-endian, as every target that has the kernel is.
func newSplitSamplesReference(s *kernel.Spec) kernel.Func {
	return func(dst, src, _ unsafe.Pointer, a *kernel.Args) {
		scale, bias := math.Float32frombits(binary.LittleEndian.Uint32(a.Control)), math.Float32frombits(binary.LittleEndian.Uint32(a.Control[4:]))
		for frame := range a.Size {
			for channel, plane := range a.DstRows {
				var word [4]byte
				copy(word[4-s.ElementBytes:], getBytes(src, (frame*s.TileX+channel)*s.ElementBytes, s.ElementBytes))
				value := float32(int32(binary.LittleEndian.Uint32(word[:])) >> (32 - 8*s.ElementBytes))
				binary.LittleEndian.PutUint32(getBytes(dst, plane+4*frame, 4), math.Float32bits(float32(value*scale)+bias))
			}
		}
	}
}

func (g sampleGenerator) drawSplitSamples() sample {
	a := kernel.Args{Size: kernel.SampleBatch * (1 + g.IntN(3))}
	a.Control, _ = binary.Append(nil, binary.LittleEndian, []float32{g.Float32(), g.Float32()}) // cannot fail on fixed sizes
	a.DstRows, _ = g.drawRows(g.TileX, 4*a.Size, g.getAlignment())
	s := sample{name: fmt.Sprint(a.Size, " frames"), calls: []kernel.Args{a}, reads: []span{{0, a.Size*g.TileX*g.ElementBytes + 4}}}
	for _, plane := range a.DstRows {
		s.writes = append(s.writes, span{plane, 4 * a.Size})
	}
	return s
}
