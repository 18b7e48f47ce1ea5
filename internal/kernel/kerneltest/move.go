package kerneltest

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
)

// listRows returns the offsets of the rows of a [kernel.Move] or a [kernel.Swap], in order.
func listRows(a kernel.Args) []kernel.Step {
	a.Steps = []kernel.Step{{Src: a.Pitch.Src}}
	return listPositions(&kernel.Spec{Strided: true}, &a)
}

// newMoveReference returns the reference of a [kernel.Move] or a [kernel.Swap].
func newMoveReference(family kernel.Family) kernel.Func {
	return func(base, _, _ unsafe.Pointer, a *kernel.Args) {
		for _, row := range listRows(*a) {
			to, from := getBytes(base, row.Dst, a.Size), getBytes(base, row.Src, a.Size)
			previous := slices.Clone(to)
			if copy(to, from); family == kernel.Swap {
				copy(from, previous)
			}
		}
	}
}

func (g sampleGenerator) drawMove(size int) sample {
	a := kernel.Args{Size: size, Pitch: kernel.Step{Src: size + g.IntN(line)}}
	if g.Family == kernel.Move && g.IntN(4) > 0 {
		a.Pitch.Src = 1 + g.IntN(min(size, 2*line))
	}
	pitch := g.drawPitch(a.Pitch.Src+size, 1) * (1 - 2*g.IntN(2))
	inner := kernel.Loop{Count: 1 + g.IntN(3), Stride: kernel.Step{Dst: pitch, Src: pitch + g.IntN(2)*max(pitch, 0)*16}}
	a.SetLoops(inner, kernel.Loop{Count: 1 + g.IntN(3), Stride: kernel.Step{Dst: 4 * pitch, Src: 4 * pitch}})
	s := sample{name: fmt.Sprint(size, " bytes at distance ", a.Pitch.Src), calls: []kernel.Args{a}}
	for _, row := range listRows(a) {
		s.writes = append(s.writes, span{row.Dst, size}, span{row.Src, size})
	}
	return s
}
