package kerneltest

import (
	"fmt"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
)

// shuffleRecords is the reference of a [kernel.RecordShuffle].
func shuffleRecords(dst, src, _ unsafe.Pointer, a *kernel.Args) {
	const laneBytes, fillStart = kernel.LaneBytes, kernel.RecordLaneCount * kernel.LaneBytes
	for iteration := range a.Size {
		for lane := range kernel.RecordLaneCount {
			output := getBytes(dst, iteration*a.Steps[0].Dst+a.DstRows[lane], laneBytes)
			input := getBytes(src, iteration*a.Steps[0].Src+a.SrcRows[lane], laneBytes)
			for i, index := range a.Control[lane*laneBytes:][:laneBytes] {
				if output[i] = a.Control[fillStart+lane*laneBytes+i]; index != kernel.ZeroIndex {
					output[i] |= input[index]
				}
			}
		}
	}
}

func (g sampleGenerator) drawRecordShuffle() sample {
	const laneBytes, fillStart = kernel.LaneBytes, kernel.RecordLaneCount * kernel.LaneBytes
	a := kernel.Args{Size: 1 + g.IntN(4), Steps: []kernel.Step{{Src: g.IntN(70)}}, Control: make([]byte, 2*fillStart)}
	for range kernel.RecordLaneCount {
		a.DstRows, a.SrcRows = append(a.DstRows, a.Steps[0].Dst), append(a.SrcRows, g.IntN(90)-20)
		a.Steps[0].Dst += 1 + g.IntN(laneBytes)
	}
	for i := range fillStart {
		if a.Control[i] = byte(g.IntN(laneBytes)); g.IntN(4) == 0 {
			a.Control[i], a.Control[fillStart+i] = kernel.ZeroIndex, byte(g.Uint32())
		}
	}
	s := sample{name: fmt.Sprint(a.Size, " iterations"), calls: []kernel.Args{a}}
	for iteration := range a.Size {
		for lane := range kernel.RecordLaneCount {
			s.allowAccess([]kernel.Step{kernel.Step{}.Add(a.Steps[0], iteration)}, []span{{a.DstRows[lane], laneBytes}}, []span{{a.SrcRows[lane], laneBytes}})
		}
	}
	return s
}
