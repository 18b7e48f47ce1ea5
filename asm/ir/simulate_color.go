package ir

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/strided/strided/internal/kernel"
)

// ColorArgsLayout is [kernel.ColorArgs] as a 64-bit machine stores it. It has no padding.
type ColorArgsLayout struct {
	CommonBits                                      [kernel.CacheLineBytes]byte
	Dst, Src                                        [4]struct{ Data, Stride int64 }
	UnitCount, RowCount, DstSecondRow, SrcSecondRow int64
	Order, Fill                                     [4]byte
	Matrix                                          kernel.ColorMatrix
	Operands                                        kernel.ColorOperandTable
}

// mapColorArgs maps a copy of a, whose planes are in the simulated destination and source. It
// returns a function that writes back the field that a kernel may change.
func (m *memory) mapColorArgs(a *kernel.ColorArgs) (address int64, writeBack func()) {
	l := ColorArgsLayout{
		UnitCount: int64(a.UnitCount), RowCount: int64(a.RowCount),
		DstSecondRow: int64(a.DstSecondRow), SrcSecondRow: int64(a.SrcSecondRow),
		Order: a.Order, Fill: a.Fill, Matrix: a.Matrix, Operands: a.Operands, CommonBits: a.CommonBits,
	}
	for i := range l.Dst {
		l.Dst[i].Data, l.Dst[i].Stride = int64(uintptr(a.Dst[i].Data)), int64(a.Dst[i].Stride)
		l.Src[i].Data, l.Src[i].Stride = int64(uintptr(a.Src[i].Data)), int64(a.Src[i].Stride)
	}
	encoded, _ := binary.Append(nil, binary.LittleEndian, l) // cannot fail on fixed sizes
	return m.mapBytes("the color arguments", encoded, true), func() { copy(a.CommonBits[:], encoded) }
}

// simulateColorOp executes an operation that only the color kernel uses.
func (s *simulator) simulateColorOp(op *Op, out []byte) {
	if op.Code == OpLoadFloat16 {
		steps := op.ExpandLoadFloat16()
		s.simulateNumberOp(&steps[0], s.vectors[op.Out][:op.Width])
		s.simulateNumberOp(&steps[1], out)
		return
	}
	if op.Code == OpRepeatLane {
		copy(out, bytes.Repeat(s.read(op.Mem, kernel.LaneBytes), 2))
		return
	}
	if op.Code == OpScaleAdd || op.Code == OpAddProduct {
		s.simulateNumberOp(&Op{Code: OpMulAdd, In: []Vector{op.In[2%len(op.In)], op.In[0], op.In[1]}, Width: op.Width, Size: op.Size}, out)
		return
	}
	if op.Code == OpRoundUnclamped {
		for i := 0; i < op.Width; i += 4 {
			load := func(input int) float64 {
				return float64(math.Float32frombits(binary.LittleEndian.Uint32(s.getInput(op, input)[i:])))
			}
			result := int32(math.MinInt32) // the extremes are the values that a missing saturation changes most
			if x := load(0); x > load(1) {
				result = math.MaxInt32
			} else if x >= 0 {
				result = int32(math.RoundToEven(x))
			}
			binary.LittleEndian.PutUint32(out[i:], uint32(result))
		}
		return
	}
	for i := 0; i < op.Width; i += 2 {
		load := func(input int) int32 { return int32(int16(binary.LittleEndian.Uint16(s.getInput(op, input)[i:]))) }
		x, y := load(0), load(1)
		if x == math.MinInt16 && y == x && (op.Code == OpMulHighInt16 || op.Code == OpMulQ15Int16) {
			raiseFault("multiplies %d by itself, for which the instruction sets give different results", x)
		}
		results := [...]int32{min(max(x+y, math.MinInt16), math.MaxInt16), x * y, x * y >> 16, (x*y + 1<<14) >> 15, (y - x) >> 31}
		binary.LittleEndian.PutUint16(out[i:], uint16(results[op.Code-OpAddSaturateInt16]))
	}
}
