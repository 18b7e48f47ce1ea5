package kerneltest

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
)

// The operands are stored in the source buffer, after its rows.
const scaleOrMeanOffset, biasOrStdOffset = 16 << 10, 24 << 10

func (g sampleGenerator) drawConversion(length int) sample {
	op := g.Operation
	dstBytes, srcBytes, operandBytes := length*op.To.Size(), length*op.From.Size(), length*op.OperandBytes()
	if op.From == kernel.Uint8Stride4 {
		srcBytes -= op.From.Size() - 1
	}
	if op.PerRow {
		operandBytes = op.OperandBytes()
	}
	a := kernel.Args{Steps: g.drawSteps(dstBytes, srcBytes), Size: length}
	g.drawPrefetches(&a)
	s := sample{name: fmt.Sprint(length, " numbers")}
	s.allowAccess(a.Steps, []span{{0, dstBytes}}, []span{{0, srcBytes}})
	if op.Formula != 0 {
		a.SrcRows, _ = g.drawRows(len(a.Steps), operandBytes, op.OperandBytes())
		for _, row := range a.SrcRows {
			s.reads = append(s.reads, span{scaleOrMeanOffset + row, operandBytes})
			if op.Formula.OperandCount() > 1 {
				s.reads = append(s.reads, span{biasOrStdOffset + row, operandBytes})
			}
		}
	}
	s.calls = []kernel.Args{a}
	return s
}

// fillNumbers fills a conversion's source with numbers, and with operands that suit every formula.
// It returns the *[kernel.Operands], or nil if there is no formula.
func fillNumbers(op kernel.Operation, s sample, src Buffer) any {
	rng := rand.New(rand.NewPCG(1, uint64(len(src.Bytes))))
	fillSpans := func(spans []span, size int, drawBits func() uint64) {
		for _, r := range spans {
			for number := range slices.Chunk(src.Bytes[src.Origin+r.offset:][:r.size], size) {
				putBits(number, drawBits())
			}
		}
	}
	stepCount, from := len(s.calls[0].Steps), op.From.ComponentType()
	if op.Formula == 0 {
		stepCount = len(s.reads)
	}
	for row := range slices.Chunk(s.reads[:stepCount], 1) {
		limit := [...]float64{math.Inf(1), math.Inf(1), 0x1p31, 0x1p51}[rng.IntN(4)]
		fillSpans(row, from.Size(), func() uint64 { return drawNumberNear(rng, from, limit) })
	}
	if op.Formula == 0 {
		return nil
	}
	fillSpans(s.reads[stepCount:], op.OperandBytes(), func() uint64 { return drawOperand(rng, op) })
	o := &kernel.Operands{ScaleOrMean: unsafe.Add(src.Pointer(), scaleOrMeanOffset), PrefetchBase: src.Pointer()}
	if op.Formula.OperandCount() > 1 {
		o.BiasOrStd = unsafe.Add(src.Pointer(), biasOrStdOffset)
	}
	o.SetDivisor(255)
	return o
}

// drawNumber returns the bits of a number. Uniform bits would almost never be within the range of a
// narrower type, or next to a tie or a limit, so most numbers are a short significand of random
// magnitude, plus or minus one unit.
func drawNumber(rng *rand.Rand, t kernel.Type) uint64 {
	significand := int64(rng.Uint64()>>(64-rng.IntN(27))) * int64(1-2*rng.IntN(2))
	units := uint64(rng.IntN(3) - 1)
	switch {
	case rng.IntN(4) == 0 || t.Size() <= 2 && rng.IntN(2) == 0:
		return rng.Uint64()
	case t != kernel.Float32 && t != kernel.Float64:
		return uint64(significand<<rng.IntN(8*t.Size())) + units
	case rng.IntN(8) == 0:
		special := [...]float64{0, math.Inf(1), math.NaN(), 448, 57344, 0x1p15, 0x1p31, 0x1p32, 0x1p51, 0x1p52, 0x1p63, 0x1p64}
		return encodeFloat(math.Copysign(special[rng.IntN(len(special))], float64(significand)), t.Size()) + units
	default:
		return encodeFloat(math.Ldexp(float64(significand), rng.IntN(70)-30), t.Size()) + units
	}
}

// drawNumberNear is drawNumber for a magnitude that is at most about limit. Some kernels have a path for a
// batch of such numbers.
func drawNumberNear(rng *rand.Rand, t kernel.Type, limit float64) uint64 {
	for {
		bits := drawNumber(rng, t)
		value := map[kernel.Type]float64{
			kernel.Int64: float64(int64(bits)), kernel.Float32: float64(math.Float32frombits(uint32(bits))), kernel.Float64: math.Float64frombits(bits),
		}[t]
		if math.IsInf(limit, 1) || math.Abs(value) <= limit*1.001 {
			return bits
		}
	}
}

// drawOperand returns a positive number near 1, or for Scale, which has no restriction, often any number.
func drawOperand(rng *rand.Rand, op kernel.Operation) uint64 {
	if op.Formula == kernel.Scale && !op.Float64Operands && rng.IntN(3) > 0 {
		return drawNumber(rng, kernel.Float32)
	}
	return encodeFloat(rng.Float64()+0.1, op.OperandBytes())
}

func encodeFloat(x float64, size int) uint64 {
	if size == 4 {
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// getLowBytes returns the n least significant bytes of a word in the host's byte order.
func getLowBytes(word []byte, n int) []byte {
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		return word[:n]
	}
	return word[len(word)-n:]
}

func putBits(number []byte, bits uint64) {
	copy(number, getLowBytes(binary.NativeEndian.AppendUint64(nil, bits), len(number)))
}

// mergeNaNs gives the same bits to all NaNs that a conversion wrote.
func mergeNaNs(op kernel.Operation, s sample, dst Buffer) {
	t := op.To.ComponentType()
	maxMagnitude, isFloat := map[kernel.Type]uint64{
		kernel.Float8E4M3: 0x7e, kernel.Float8E5M2: 0x7c, kernel.Float16: 0x7c00, kernel.BFloat16: 0x7f80,
		kernel.Float32: 0xff << 23, kernel.Float32RoundToOdd: 0xff << 23, kernel.Float64: 0x7ff << 52,
	}[t]
	if !isFloat || op.Swap {
		return
	}
	word := make([]byte, 8)
	for _, w := range s.writes {
		for number := range slices.Chunk(dst.Bytes[dst.Origin+w.offset:][:w.size], t.Size()) {
			copy(getLowBytes(word, t.Size()), number)
			if binary.NativeEndian.Uint64(word)&(1<<(8*t.Size()-1)-1) > maxMagnitude {
				putBits(number, math.MaxUint64)
			}
		}
	}
}
