package ir

import (
	"encoding/binary"
	"fmt"

	"github.com/strided/strided/internal/kernel"
)

func (s *simulator) simulateVectorOp(op *Op) {
	result := poisonVector
	if out := result[:op.Width]; op.Code.IsColor() {
		s.simulateColorOp(op, out)
	} else if op.Code >= OpLoadPart {
		s.simulateNumberOp(op, out)
	} else if op.Code < OpZip {
		s.simulateMemoryOp(op, out)
	} else {
		s.simulateShuffleOp(op, out)
	}
	s.vectors[op.Out] = result
}

func (s *simulator) getInput(op *Op, i int) []byte { return s.vectors[op.In[i]][:op.Width] }

func (s *simulator) isSelected(i int) bool { return s.mask>>i&1 != 0 }

// simulateMemoryOp executes a vector operation on memory.
func (s *simulator) simulateMemoryOp(op *Op, out []byte) {
	const laneBytes = kernel.LaneBytes
	switch op.Code {
	case OpLoad:
		copy(out, s.read(op.Mem, op.Size))
	case OpStore:
		s.write(op.Mem, s.getInput(op, 0)[:op.Size])
		if op.Size < op.Width { // AVX2 moves the second lane down to store it
			s.vectors[op.In[0]] = poisonVector
		}
	case OpStoreNonTemporal:
		s.checkNonTemporalStore(s.computeAddress(op.Mem), op.Size)
		s.write(op.Mem, s.getInput(op, 0))
	case OpLoadLane:
		copy(out, s.getInput(op, 0))
		copy(out[op.Imm*laneBytes:], s.read(op.Mem, laneBytes))
	case OpStoreLane:
		s.write(op.Mem, s.getInput(op, 0)[op.Imm*laneBytes:][:laneBytes])
	case OpLoadChannel:
		for i := 0; i < op.Width; i += op.Size {
			copy(out[i:], s.read(op.Mem.Plus(i*s.TileX+op.Imm*op.Size), op.Size))
		}
	case OpStoreChannels:
		for channel := range op.In {
			for i := 0; i < op.Width; i += op.Size {
				s.write(op.Mem.Plus(i*len(op.In)+channel*op.Size), s.getInput(op, channel)[i:][:op.Size])
			}
		}
	case OpMask:
		s.mask = binary.LittleEndian.Uint64(s.read(op.Mem, kernel.MaskBytes))
	case OpLoadMasked:
		for i := range out {
			if out[i] = 0; s.isSelected(i) {
				out[i] = s.read(op.Mem.Plus(i), 1)[0]
			}
		}
	case OpStoreMasked:
		for i := range out {
			if s.isSelected(i) {
				s.write(op.Mem.Plus(i), s.getInput(op, 0)[i:i+1])
			}
		}
	default:
		panic(fmt.Sprint("the simulator does not implement memory operation ", op.Code))
	}
}

// simulateShuffleOp executes a vector operation on registers.
func (s *simulator) simulateShuffleOp(op *Op, out []byte) {
	const laneBytes = kernel.LaneBytes
	getInputByte := func(input, i int) byte { return s.vectors[op.In[input]][i] }
	// getJoinedByte returns byte i of the concatenation of the inputs from index first.
	getJoinedByte := func(first, i int) byte { return getInputByte(first+i/op.Width, i%op.Width) }
	lookUp := func(indexInput, i int, fallback byte) byte {
		if index := int(getInputByte(indexInput, i)); index < (len(op.In)-indexInput-1)*op.Width {
			return getJoinedByte(indexInput+1, index)
		}
		return fallback
	}

	var computeByte func(i int) byte
	switch op.Code {
	case OpZip:
		computeByte = func(i int) byte {
			unit := i % laneBytes / op.Size
			return getInputByte(unit%2, i-i%laneBytes+op.Imm*laneBytes/2+unit/2*op.Size+i%op.Size)
		}
	case OpUnzipLanes:
		computeByte = func(i int) byte { return getJoinedByte(0, (i/laneBytes*2+op.Imm)*laneBytes+i%laneBytes) }
	case OpShuffle:
		computeByte = func(i int) byte {
			switch index := int(getInputByte(1, i)); {
			case index < laneBytes:
				return getInputByte(0, i-i%laneBytes+index)
			case index == kernel.ZeroIndex:
				return 0
			default: // the instruction sets differ
				return poisonByte
			}
		}
	case OpPermuteWords:
		computeByte = func(i int) byte { return getInputByte(0, int(getInputByte(1, i-i%4))*4%op.Width+i%4) }
	case OpPermute, OpPermuteMasked:
		computeByte = func(i int) byte {
			if op.Code == OpPermuteMasked && !s.isSelected(i/op.Size) {
				return getInputByte(0, i)
			}
			return getJoinedByte(1, int(getInputByte(0, i-i%op.Size))*op.Size%((len(op.In)-1)*op.Width)+i%op.Size)
		}
	case OpLookUp:
		computeByte = func(i int) byte { return lookUp(0, i, 0) }
	case OpLookUpExtend:
		computeByte = func(i int) byte { return lookUp(1, i, getInputByte(0, i)) }
	case OpOr:
		computeByte = func(i int) byte { return getInputByte(0, i) | getInputByte(1, i) }
	case OpBlendWords:
		computeByte = func(i int) byte { return getInputByte(op.Imm>>(i/4)&1, i) }
	case OpSelect:
		computeByte = func(i int) byte {
			switch getInputByte(0, i) {
			case 0xff:
				return getInputByte(1, i)
			case 0:
				return getInputByte(2, i)
			default: // the instruction sets differ
				return poisonByte
			}
		}
	default:
		panic(fmt.Sprint("the simulator does not implement vector operation ", op.Code))
	}
	for i := range out {
		out[i] = computeByte(i)
	}
}
