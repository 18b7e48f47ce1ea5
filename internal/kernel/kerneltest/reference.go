package kerneltest

import (
	"encoding/binary"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
)

// NewReference returns the slow, obvious kernel that defines the result of every kernel with a spec.
func NewReference(s *kernel.Spec) kernel.Func {
	switch s.Family {
	case kernel.Flush:
		return flush
	case kernel.RecordShuffle:
		return shuffleRecords
	case kernel.CopySegments:
		return kernel.CopySegmentsPortably
	case kernel.Gather, kernel.Scatter:
		return newIndexedRunsReference(s.Family)
	case kernel.StoreLines:
		return storeLines
	case kernel.SplitSamples:
		return newSplitSamplesReference(s)
	case kernel.ReduceMax:
		return reduceMax
	case kernel.Move, kernel.Swap:
		return newMoveReference(s.Family)
	case kernel.Convert:
		return s.Operation.GetPortableKernel().Func
	}
	return func(dst, src, _ unsafe.Pointer, a *kernel.Args) {
		for _, m := range ListMoves(s, a) {
			if s.Converts() {
				s.Operation.GetPortableKernel().Func(dst, src, nil, &kernel.Args{Steps: []kernel.Step{m.Step}, Size: 1})
				continue
			}
			copy(getBytes(dst, m.Dst, m.ByteCount), getBytes(src, m.Src, m.ByteCount))
		}
	}
}

// A Move copies contiguous bytes.
type Move struct {
	kernel.Step
	ByteCount int
}

// ListMoves returns all that one call of a Run, Transpose, Split, Merge or Shuffle kernel copies.
func ListMoves(s *kernel.Spec, a *kernel.Args) (moves []Move) {
	tile := listTileMoves(s, a)
	for _, position := range listPositions(s, a) {
		for _, m := range tile {
			moves = append(moves, Move{m.Add(position, 1), m.ByteCount})
		}
	}
	return moves
}

func listPositions(s *kernel.Spec, a *kernel.Args) (positions []kernel.Step) {
	if !s.Strided {
		return a.Steps
	}
	for _, offset := range a.Steps {
		iterate := func(l kernel.Loop, visit func()) {
			for i := range l.Count {
				if i > 0 && i == l.Count-1 {
					offset = offset.Add(l.Overlap, 1)
				}
				visit()
				offset = offset.Add(l.Stride, 1)
			}
		}
		iterate(a.Outer, func() { iterate(a.Inner, func() { positions = append(positions, offset) }) })
	}
	return positions
}

func listTileMoves(s *kernel.Spec, a *kernel.Args) (moves []Move) {
	add := func(dst, src, byteCount int) { moves = append(moves, Move{kernel.Step{Dst: dst, Src: src}, byteCount}) }
	switch s.Family {
	case kernel.Run:
		for i := range s.TileY {
			add(i*a.Pitch.Dst, i*a.Pitch.Src, a.Size)
		}
	case kernel.Transpose, kernel.Split, kernel.Merge:
		dstRows, srcRows := a.DstRows, a.SrcRows
		switch {
		case s.Family == kernel.Split:
			srcRows = listMultiples(s.TileX*s.ElementBytes, s.TileY)
		case s.Family == kernel.Merge:
			dstRows = listMultiples(s.TileY*s.ElementBytes, s.TileX)
		case s.Strided:
			dstRows, srcRows = listMultiples(a.Pitch.Dst, s.TileX), listMultiples(a.Pitch.Src, s.TileY)
		}
		for x, dstRow := range dstRows {
			for y, srcRow := range srcRows {
				add(dstRow+y*getDstBytes(s, s.ElementBytes), srcRow+x*s.ElementBytes, s.ElementBytes)
			}
		}
	case kernel.Shuffle:
		for output, dstRow := range a.DstRows {
			for i := range s.Width {
				if source := decodeControl(s, a.Control, output, i); source >= 0 {
					for y := range max(s.TileY, 1) {
						add(dstRow+y*s.Width+i, a.SrcRows[source/s.Width]+y*a.Pitch.Src+source%s.Width, 1)
					}
				}
			}
		}
	}
	return moves
}

// getDstBytes returns the bytes that a kernel writes for srcBytes of its source.
func getDstBytes(s *kernel.Spec, srcBytes int) int {
	if s.Converts() {
		return srcBytes / s.Operation.From.Size() * s.Operation.To.Size()
	}
	return srcBytes
}

func listMultiples(stride, count int) (multiples []int) {
	for i := range count {
		multiples = append(multiples, i*stride)
	}
	return multiples
}

// decodeControl returns the sources[i] that [kernel.Spec.Encode] was given for an output.
func decodeControl(s *kernel.Spec, control []byte, output, i int) int {
	record, groupBytes, unitBytes := control[s.ControlBytes(output):], s.ShuffleKind.InputsPerGroup()*s.Width, s.ElementBytes
	if s.ShuffleKind == kernel.TransposeShuffle {
		partBytes, index := s.Width/s.Inputs, int(record[s.Width*s.Batch+i-i%unitBytes])*unitBytes
		input := index / partBytes
		return input*s.Width + int(control[s.ControlBytes(input)+output*partBytes+index%partBytes])*unitBytes + i%unitBytes
	}
	hasBit := func(mask, bit int) bool {
		return binary.LittleEndian.Uint64(record[s.Width+mask*kernel.MaskBytes:])>>bit&1 != 0
	}
	for group := s.CountGroups() - 1; group >= 0; group-- {
		index := int(record[i-i%unitBytes])*unitBytes + i%unitBytes
		var isSource bool
		switch s.ShuffleKind {
		case kernel.PermuteTwoSourcesMasked:
			isSource = hasBit(0, i) && hasBit(1+group, i/unitBytes)
		case kernel.PermuteTwoSources:
			isSource = group == 0 || record[group*s.Width+i] != 0
		default:
			index = int(record[group*s.CountLanes()*s.Width+i])
			isSource = index != kernel.ZeroIndex
		}
		if isSource {
			return group*groupBytes + index
		}
	}
	return -1
}

// flush leaves no pending bytes, so it equals a Flush kernel after [kernel.PartialLineBuffer.Drain].
func flush(dst, src, _ unsafe.Pointer, a *kernel.Args) {
	for _, step := range a.Steps {
		copy(getBytes(dst, step.Dst, a.Size), getBytes(src, step.Src, a.Size))
	}
}

func getBytes(base unsafe.Pointer, offset, byteCount int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(base, offset)), byteCount)
}
