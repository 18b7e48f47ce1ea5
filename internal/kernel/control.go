package kernel

import (
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// A ShuffleKind is the method by which an instruction set selects bytes from several vectors. It determines the
// format of a Shuffle's control: a header, then one record for each output.
type ShuffleKind uint8

const (
	// PermuteTwoSourcesMasked replaces the masked units of an index vector by the units that they index in two inputs.
	// The header has a load mask for each input. A record is the index vector, the store mask,
	// and a mask for each pair. Masks have 64 bits; those of loads and stores count bytes.
	PermuteTwoSourcesMasked ShuffleKind = iota + 1
	// PermuteTwoSources permutes each pair of inputs by the same index vector. A
	// record is that vector, then for each pair but the first a vector with ones where it is the source.
	PermuteTwoSources
	// ShuffleOneSource shuffles one input, with zero for the index ZeroIndex, and the results are ORed. A
	// record has an index vector for each input, repeated for each step of a batch.
	ShuffleOneSource
	// TableLookup looks up in four inputs, and keeps the previous result for the index ZeroIndex. A record has
	// an index vector for each four.
	TableLookup
	// TransposeShuffle sorts each input by the output that its units go to, transposes the vectors,
	// and sorts each output. That is less work for many inputs, but each input can supply only
	// 1/Inputs of an output; see [Spec.CanEncode]. Record i is the index vectors of input i and
	// of output i, each repeated for each step of a batch.
	TransposeShuffle
)

// ZeroIndex is the index of a byte that another group of inputs supplies.
const ZeroIndex = 0xff

// MaskBytes is the size of a mask in a control.
const MaskBytes = 8

// InputsPerGroup returns the number of inputs that one instruction selects from.
func (k ShuffleKind) InputsPerGroup() int {
	return [...]int{PermuteTwoSourcesMasked: 2, PermuteTwoSources: 2, ShuffleOneSource: 1, TableLookup: 4, TransposeShuffle: 1}[k]
}

// IsMasked reports whether a Shuffle can leave bytes of its vectors unread and unwritten.
func (s *Spec) IsMasked() bool { return s.ShuffleKind == PermuteTwoSourcesMasked }

// CountGroups returns the number of shuffle instructions that compute one output of a Shuffle.
func (s *Spec) CountGroups() int {
	if s.ShuffleKind == TransposeShuffle {
		return 2
	}
	return intmath.CeilDiv(s.Inputs, s.ShuffleKind.InputsPerGroup())
}

// CanEncode reports whether [Spec.Encode] accepts sources.
func (s *Spec) CanEncode(sources []int) bool {
	if s.ShuffleKind != TransposeShuffle {
		return true
	}
	var usedBytes [LaneBytes]int
	for _, source := range sources {
		usedBytes[source/s.Width]++
	}
	return slices.Max(usedBytes[:])*s.Inputs <= s.Width
}

// CountLanes returns the number of a Shuffle's steps that share a register.
func (s *Spec) CountLanes() int {
	if s.ShuffleKind.InputsPerGroup() == 1 {
		return s.Batch
	}
	return 1
}

// ControlBytes returns the size of the control of a Shuffle with outputCount outputs, which is also the
// offset of the record that follows them.
func (s *Spec) ControlBytes(outputCount int) int {
	if !s.IsMasked() {
		return outputCount * s.CountGroups() * s.Width * s.CountLanes()
	}
	getMaskBytes := func(maskCount int) int { return (maskCount*MaskBytes + CacheLineBytes - 1) &^ (CacheLineBytes - 1) }
	return getMaskBytes(s.Inputs) + outputCount*(s.Width+getMaskBytes(1+s.CountGroups()))
}

// Encode adds one output to a control that was initially zero. Byte i of the output is byte
// sources[i]%Width of input sources[i]/Width. A masked kernel does not write byte i if sources[i] is
// negative or i ≥ len(sources).
func (s *Spec) Encode(control []byte, output int, sources []int) {
	if s.ShuffleKind == TransposeShuffle {
		s.encodeTranspose(control, output, sources)
		return
	}
	record := control[s.ControlBytes(output):s.ControlBytes(output+1)]
	if s.ShuffleKind.InputsPerGroup() == 2 {
		s.encodePairs(control, record, sources)
		return
	}
	for i := range record {
		record[i] = ZeroIndex
	}
	groupBytes := s.ShuffleKind.InputsPerGroup() * LaneBytes
	for i, source := range sources {
		for step := range s.CountLanes() {
			record[(source/groupBytes*s.CountLanes()+step)*LaneBytes+i] = byte(source % groupBytes)
		}
	}
}

func (s *Spec) encodePairs(header, record []byte, sources []int) {
	setBit := func(masks []byte, mask, bit int) { masks[mask*MaskBytes+bit>>3] |= 1 << (bit & 7) }
	isMasked, masks, shift := s.IsMasked(), record[CacheLineBytes:], s.ElementBytes/2 // ElementBytes is 1 or 4
	for i, source := range sources {
		if source < 0 {
			continue
		}
		pair, startsUnit := source/(2*CacheLineBytes), i&(s.ElementBytes-1) == 0
		if startsUnit {
			record[i] = byte(source % (2 * CacheLineBytes) >> shift)
		}
		switch {
		case isMasked:
			setBit(header, source/CacheLineBytes, source%CacheLineBytes)
			setBit(masks, 0, i)
			setBit(masks, 1+pair, i>>shift)
		case pair > 0:
			record[pair*CacheLineBytes+i] = 0xff
		}
	}
}

func (s *Spec) encodeTranspose(control []byte, output int, sources []int) {
	var usedBytes [LaneBytes]int
	partBytes, vectorBytes := s.Width/s.Inputs, s.Width*s.Batch
	for i := 0; i < len(sources); i += s.ElementBytes {
		input := sources[i] / s.Width
		for step := 0; step < vectorBytes; step += s.Width {
			control[2*input*vectorBytes+step+output*partBytes+usedBytes[input]] = byte(sources[i] % s.Width / s.ElementBytes)
			control[(2*output+1)*vectorBytes+step+i] = byte((input*partBytes + usedBytes[input]) / s.ElementBytes)
		}
		usedBytes[input] += s.ElementBytes
	}
}
