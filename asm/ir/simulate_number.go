package ir

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/x448/float16"

	"github.com/strided/strided/internal/kernel"
)

// mapOperands maps a copy of o, whose pointers are into the source.
func (m *memory) mapOperands(o *kernel.Operands) int64 {
	bytes, _ := binary.Append(nil, binary.LittleEndian, struct {
		pointers [3]uint64
		numbers  [3]float32
	}{
		[3]uint64{uint64(uintptr(o.ScaleOrMean)), uint64(uintptr(o.BiasOrStd)), uint64(uintptr(o.PrefetchBase))},
		[3]float32{o.Divisor, o.Reciprocal[0], o.Reciprocal[1]},
	}) // cannot fail on fixed sizes
	return m.mapBytes("the operands", bytes, false)
}

// A numberVector is little-endian numbers of size bytes.
type numberVector struct {
	bytes []byte
	size  int
}

func (v numberVector) getUnsigned(i int) uint64 {
	var word [WordBytes]byte
	copy(word[:], v.bytes[i*v.size:][:v.size])
	return binary.LittleEndian.Uint64(word[:])
}

func (v numberVector) getSigned(i int) int64 {
	unusedBits := 64 - 8*v.size
	return int64(v.getUnsigned(i)) << unusedBits >> unusedBits
}

func (v numberVector) getFloat(i int) float64 {
	switch bits := v.getUnsigned(i); v.size {
	case 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case 4:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

func (v numberVector) setBits(count int, compute func(i int) uint64) {
	for i := range count {
		var word [WordBytes]byte
		binary.LittleEndian.PutUint64(word[:], compute(i))
		copy(v.bytes[i*v.size:], word[:v.size])
	}
}

// setFloats rounds from float64. After one operation on float32 values, that equals rounding once.
func (v numberVector) setFloats(count int, compute func(i int) float64) {
	v.setBits(count, func(i int) uint64 {
		switch x := compute(i); v.size {
		case 2:
			return uint64(float16.Fromfloat32(float32(x)))
		case 4:
			return uint64(math.Float32bits(float32(x)))
		default:
			return math.Float64bits(x)
		}
	})
}

// simulateNumberOp executes an operation on numbers.
func (s *simulator) simulateNumberOp(op *Op, out []byte) {
	switch {
	case op.Code < OpZeroExtend:
		s.simulateMove(op, out)
	case op.Code < OpAndBits:
		s.simulateTypeChange(op, out)
	case op.Code < OpAddFloats:
		s.simulateIntegerOp(op, out)
	default:
		s.simulateFloatOp(op, out)
	}
}

func (s *simulator) simulateMove(op *Op, out []byte) {
	switch half := op.Width / 2; op.Code {
	case OpLoadPart:
		copy(out, s.read(op.Mem, op.Size))
	case OpStorePart:
		s.write(op.Mem, s.getInput(op, 0)[:op.Size])
	case OpBroadcast:
		for i := 0; i < op.Width; i += op.Size {
			copy(out[i:], s.read(op.Mem, op.Size))
		}
	case OpTestBits:
		s.scalars[op.R] = int64(slices.Max(s.getInput(op, 0)))
	case OpHighHalf:
		copy(out, s.getInput(op, 0)[half:])
	case OpJoinHalves:
		copy(out, s.getInput(op, 0)[:half])
		copy(out[half:], s.getInput(op, 1))
	}
}

func (s *simulator) simulateTypeChange(op *Op, out []byte) {
	getInput := func(size int) numberVector {
		if len(op.In) == 0 {
			return numberVector{s.read(op.Mem, op.Width/op.Imm*size), size}
		}
		return numberVector{s.getInput(op, 0), size}
	}
	convertFloats := func(fromSize, toSize int) {
		numberVector{out, toSize}.setFloats(op.Width/max(fromSize, toSize), getInput(fromSize).getFloat)
	}
	pack := func(size int, narrow func(x int64) int64) {
		perLane := kernel.LaneBytes / size
		numberVector{out, size / 2}.setBits(2*op.Width/size, func(i int) uint64 {
			input := numberVector{s.getInput(op, i/perLane%2), size}
			return uint64(narrow(input.getSigned(i/(2*perLane)*perLane + i%perLane)))
		})
	}
	switch halfRange := int64(1) << max(4*op.Size-1, 0); op.Code {
	case OpZeroExtend:
		numberVector{out, op.Imm}.setBits(op.Width/op.Imm, getInput(op.Size).getUnsigned)
	case OpSignExtend:
		numberVector{out, op.Imm}.setBits(op.Width/op.Imm, func(i int) uint64 { return uint64(getInput(op.Size).getSigned(i)) })
	case OpPackSigned:
		pack(op.Size, func(x int64) int64 { return min(max(x, -halfRange), halfRange-1) })
	case OpPackUnsigned:
		pack(op.Size, func(x int64) int64 { return min(max(x, 0), 2*halfRange-1) })
	case OpPackWords:
		pack(8, func(x int64) int64 { return x >> (32 * op.Imm) })
	case OpFloat16ToFloat32:
		convertFloats(2, 4)
	case OpFloat32ToFloat16:
		convertFloats(4, 2)
	case OpFloat32ToFloat64:
		convertFloats(4, 8)
	case OpFloat64ToFloat32:
		convertFloats(8, 4)
	case OpInt32ToFloat:
		numberVector{out, op.Size}.setFloats(op.Width/op.Size, func(i int) float64 { return float64(getInput(4).getSigned(i)) })
	case OpFloat32ToInt32:
		numberVector{out, 4}.setBits(op.Width/4, func(i int) uint64 {
			x := [...]func(float64) float64{math.RoundToEven, math.Trunc}[op.Imm](getInput(4).getFloat(i))
			switch isNEON := op.Width == kernel.LaneBytes; {
			case !isNEON && !(x <= math.MaxInt32):
				return 1 << 31
			case math.IsNaN(x):
				return 0
			}
			return uint64(int64(min(max(x, math.MinInt32), math.MaxInt32)))
		})
	case OpTruncate:
		numberVector{out, op.Size}.setFloats(op.Width/op.Size, func(i int) float64 { return math.Trunc(getInput(op.Size).getFloat(i)) })
	}
}

// getOperands returns the inputs of an operation. Absent ones repeat the last.
func (s *simulator) getOperands(op *Op, size int) (x, y, z numberVector) {
	last := len(op.In) - 1
	return numberVector{s.getInput(op, 0), size}, numberVector{s.getInput(op, min(1, last)), size}, numberVector{s.getInput(op, last), size}
}

func toMask(condition bool) uint64 {
	if condition {
		return math.MaxUint64
	}
	return 0
}

func (s *simulator) simulateIntegerOp(op *Op, out []byte) {
	size := op.Size
	if op.Code <= OpXorBits {
		size = WordBytes
	}
	x, y, _ := s.getOperands(op, size)
	numberVector{out, size}.setBits(op.Width/size, func(i int) uint64 {
		switch a, b := x.getUnsigned(i), y.getUnsigned(i); op.Code {
		case OpAndBits:
			return a & b
		case OpAndNotBits:
			return a &^ b
		case OpOrBits:
			return a | b
		case OpXorBits:
			return a ^ b
		case OpAddInts:
			return a + b
		case OpSubInts:
			return a - b
		case OpShiftLeft:
			return a << op.Imm
		case OpShiftRight:
			return a >> op.Imm
		case OpShiftRightSigned:
			return uint64(x.getSigned(i) >> op.Imm)
		case OpMinSigned:
			return uint64(min(x.getSigned(i), y.getSigned(i)))
		case OpMaxSigned:
			return uint64(max(x.getSigned(i), y.getSigned(i)))
		case OpMinUnsigned:
			return min(a, b)
		case OpMaxUnsigned:
			return max(a, b)
		default:
			return toMask(a == b)
		}
	})
}

func (s *simulator) simulateFloatOp(op *Op, out []byte) {
	x, y, z := s.getOperands(op, op.Size)
	result, count := numberVector{out, op.Size}, op.Width/op.Size
	switch op.Code {
	case OpGreaterOrEqualFloats:
		result.setBits(count, func(i int) uint64 { return toMask(x.getFloat(i) >= y.getFloat(i)) })
		return
	case OpSelectNotNaN:
		result.setBits(count, func(i int) uint64 {
			isNaN := toMask(math.IsNaN(x.getFloat(i)))
			return y.getUnsigned(i)&^isNaN | z.getUnsigned(i)&isNaN
		})
		return
	}
	result.setFloats(count, func(i int) float64 {
		switch a, b := x.getFloat(i), y.getFloat(i); op.Code {
		case OpAddFloats:
			return a + b
		case OpSubFloats:
			return a - b
		case OpMulFloats:
			return a * b
		case OpDivFloats:
			return a / b
		case OpMinFloats:
			return min(a, b)
		case OpMaxFloats:
			return max(a, b)
		case OpMulAdd:
			return addRoundedToFloat32(a, b*z.getFloat(i))
		case OpMulSub:
			return addRoundedToFloat32(a, -b*z.getFloat(i))
		default:
			panic(fmt.Sprint("the simulator does not implement vector operation ", op.Code))
		}
	})
}

// addRoundedToFloat32 rounds a sum once, to the precision of a float32.
func addRoundedToFloat32(x, y float64) float64 {
	if math.IsNaN(x + y) {
		return x + y
	}
	sum, _ := new(big.Float).SetPrec(24).Add(big.NewFloat(x), big.NewFloat(y)).Float64()
	return sum
}
