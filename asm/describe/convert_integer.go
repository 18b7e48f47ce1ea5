package describe

import (
	"math"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// extend widens integers with ir.OpZeroExtend or ir.OpSignExtend.
func (c *converter) extend(input source, code ir.Code, fromSize, toSize int) producer {
	if fromSize == toSize {
		return input.produce
	}
	return func(first, count int) ir.Vector {
		op := ir.Op{Code: code, Size: fromSize, Imm: toSize}
		if input.isMemory && count*toSize == c.Width {
			op.Mem = ir.At(c.src.address, first*fromSize)
		} else {
			op.In = []ir.Vector{input.produce(first, count)}
		}
		return c.Vector(op)
	}
}

func getExtensionCode(t kernel.Type) ir.Code {
	if t.IsSigned() {
		return ir.OpSignExtend
	}
	return ir.OpZeroExtend
}

// A packFunc halves the size of the numbers in each lane of two vectors, as ir.OpPackSigned does.
type packFunc func(x, y ir.Vector) ir.Vector

// narrow halves numbers of fromSize bytes with each of one or two packs, and then restores their order.
func (c *converter) narrow(input producer, fromSize int, packs ...packFunc) producer {
	var packLanes func(depth, first, count int) ir.Vector
	packLanes = func(depth, first, count int) ir.Vector {
		if depth == 0 {
			return input(first, count)
		}
		if capacity := c.Width / fromSize << (depth - 1); count > capacity {
			return packs[depth-1](packLanes(depth-1, first, capacity), packLanes(depth-1, first+capacity, capacity))
		}
		x := packLanes(depth-1, first, count)
		return packs[depth-1](x, x)
	}
	laneCount, wordsPerInput := c.Width/laneBytes, laneBytes/4>>len(packs)
	return func(first, count int) ir.Vector {
		return c.permuteWords(packLanes(len(packs), first, count), func(i int) int {
			chunk := i / wordsPerInput
			return chunk%laneCount*(laneBytes/4) + chunk/laneCount*wordsPerInput + i%wordsPerInput
		})
	}
}

// narrowSigned saturates signed integers of 2 or 4 bytes to a type that is no wider.
func (c *converter) narrowSigned(input producer, fromSize int, to kernel.Type) producer {
	var packs []packFunc
	for size := fromSize; size > to.Size(); size /= 2 {
		code := ir.OpPackSigned
		if size == 2*to.Size() && !to.IsSigned() {
			code = ir.OpPackUnsigned
		}
		packs = append(packs, func(x, y ir.Vector) ir.Vector { return c.Compute(code, size, x, y) })
	}
	if packs == nil {
		return input
	}
	return c.narrow(input, fromSize, packs...)
}

func (c *converter) packLowWords(x, y ir.Vector) ir.Vector { return c.Apply(ir.OpPackWords, x, y) }

func (c *converter) packHighWords(x, y ir.Vector) ir.Vector {
	return c.Vector(ir.Op{Code: ir.OpPackWords, Imm: 1, In: []ir.Vector{x, y}})
}

func (c *converter) convertIntegers(from, to kernel.Type, input source) producer {
	fromSize, toSize := getRegisterSize(from), getRegisterSize(to)
	minimum, maximum := to.IntegerRange()
	limit := func(p producer, code ir.Code, bound uint64) producer {
		return p.then(func(x ir.Vector) ir.Vector { return c.Compute(code, fromSize, x, c.getRepeated(fromSize, bound)) })
	}
	switch {
	case to.Size() > from.Size():
		return c.extend(input, getExtensionCode(from), fromSize, toSize)
	case fromSize == 8 && toSize == 8:
		return input.produce.then(func(x ir.Vector) ir.Vector { return c.changeSignedness64(from, x) })
	case fromSize == 8:
		return c.narrow(input.produce, fromSize, func(x, y ir.Vector) ir.Vector { return c.packInteger64(from, to, x, y) })
	case to == kernel.Int24:
		return limit(limit(input.produce, ir.OpMaxSigned, uint64(minimum)), ir.OpMinSigned, maximum)
	case !from.IsSigned():
		return c.narrowSigned(limit(input.produce, ir.OpMinUnsigned, maximum), fromSize, to)
	case fromSize == toSize:
		return limit(input.produce, ir.OpMaxSigned, 0)
	default:
		return c.narrowSigned(input.produce, fromSize, to)
	}
}

// narrowInt64 saturates to 1 or 2 bytes, and restores the order once for the first two packs.
func (c *converter) narrowInt64(input producer, to kernel.Type) producer {
	code := ir.OpPackSigned
	if to == kernel.Uint16 {
		code = ir.OpPackUnsigned
	}
	return c.narrowSigned(c.narrow(input, 8,
		func(x, y ir.Vector) ir.Vector { return c.packInteger64(kernel.Int64, kernel.Int32, x, y) },
		func(x, y ir.Vector) ir.Vector { return c.Compute(code, 4, x, y) }), 2, to)
}

// convertUint32ToFloat32 converts each half exactly, so only their sum rounds.
func (c *converter) convertUint32ToFloat32(x ir.Vector) ir.Vector {
	low, high := c.Apply(ir.OpAndBits, x, c.getRepeated(4, math.MaxUint16)), c.Shift(ir.OpShiftRight, 4, x, 16)
	return c.Compute(ir.OpMulAdd, 4, c.Compute(ir.OpInt32ToFloat, 4, low), c.Compute(ir.OpInt32ToFloat, 4, high), c.getRepeatedFloat(4, 1<<16))
}

// changeSignedness64 saturates without a 64-bit minimum or maximum, which AVX2 and NEON lack.
func (c *converter) changeSignedness64(from kernel.Type, x ir.Vector) ir.Vector {
	hasTopBit := c.Compute(ir.OpSubInts, 8, c.getRepeated(8, 0), c.Shift(ir.OpShiftRight, 8, x, 63))
	if from.IsSigned() {
		return c.Apply(ir.OpAndNotBits, x, hasTopBit)
	}
	return c.Apply(ir.OpAndBits, c.Apply(ir.OpOrBits, x, hasTopBit), c.getRepeated(8, math.MaxInt64))
}

// packInteger64 saturates to int32 or uint32. A number fits if its high word is the extension of its low word.
func (c *converter) packInteger64(from, to kernel.Type, x, y ir.Vector) ir.Vector {
	low, high := c.packLowWords(x, y), c.packHighWords(x, y)
	var extension ir.Vector
	if to.IsSigned() {
		extension = c.Shift(ir.OpShiftRightSigned, 4, low, 31)
	} else {
		extension = c.getRepeated(4, 0)
	}
	_, maximum := to.IntegerRange()
	fits := c.Compute(ir.OpEqualInts, 4, extension, high)
	if !from.IsSigned() {
		return c.Apply(ir.OpSelect, fits, low, c.getRepeated(4, maximum))
	}
	bound := c.Apply(ir.OpXorBits, c.Shift(ir.OpShiftRightSigned, 4, high, 31), c.getRepeated(4, maximum))
	return c.Apply(ir.OpSelect, fits, low, bound)
}

// testNonzero produces a byte for each number: 0 for a zero of either sign, and otherwise 1.
func (c *converter) testNonzero(from kernel.Type, input producer) producer {
	size := from.Size()
	if from != kernel.Bool && !from.IsInteger() {
		magnitudeMask := c.getRepeated(size, 1<<(8*size-1)-1)
		input = input.then(func(x ir.Vector) ir.Vector { return c.Apply(ir.OpAndBits, x, magnitudeMask) })
	}
	if size == 8 {
		size, input = 4, c.narrow(input, size, func(x, y ir.Vector) ir.Vector {
			return c.Apply(ir.OpOrBits, c.packLowWords(x, y), c.packHighWords(x, y))
		})
	}
	// Signed saturation keeps a nonzero integer nonzero.
	return c.narrowSigned(input, size, kernel.Int8).then(func(x ir.Vector) ir.Vector {
		return c.Compute(ir.OpMinUnsigned, 1, x, c.getRepeated(1, 1))
	})
}

func (c *converter) convertIntegersToFloats(from, to kernel.Type, input source) producer {
	switch {
	case from == kernel.Uint32:
		return c.extend(input, ir.OpZeroExtend, 4, 8).then(func(x ir.Vector) ir.Vector {
			offset := c.getRepeatedFloat(8, 0x1p52)
			return c.Compute(ir.OpSubFloats, 8, c.Apply(ir.OpOrBits, x, offset), offset)
		})
	case from.Size() < 8:
		return c.extend(input, getExtensionCode(from), getRegisterSize(from), 4).then(func(x ir.Vector) ir.Vector {
			return c.Compute(ir.OpInt32ToFloat, to.Size(), x)
		})
	case to == kernel.Float64:
		return c.convertIntegers64ToFloat64(from, input.produce, false)
	}
	return c.convertFloats(kernel.Float64, to, source{produce: c.convertIntegers64ToFloat64(from, input.produce, true)})
}

// convertIntegers64ToFloat64 works on the words of two vectors at a time. It makes each the mantissa of a
// float, of weight 1 or 2^32. Subtracting the implicit bits is exact, so only the final addition rounds.
// If roundsToOdd is set, that is exact too.
func (c *converter) convertIntegers64ToFloat64(from kernel.Type, input producer, roundsToOdd bool) producer {
	offset := 0x1p84 + 0x1p52
	if from.IsSigned() {
		offset += 0x1p63
	}
	var low, high ir.Vector
	return func(first, count int) ir.Vector {
		half := first / count % 2
		if half == 0 {
			x, y := input(first, count), input(first+count, count)
			if low, high = c.packLowWords(x, y), c.packHighWords(x, y); roundsToOdd {
				low = c.shortenTo53Bits(from, low, high)
			}
			if from.IsSigned() {
				high = c.Apply(ir.OpXorBits, high, c.getRepeated(4, 1<<31))
			}
		}
		withExponent := func(words ir.Vector, power float64) ir.Vector {
			return c.Vector(ir.Op{Code: ir.OpZip, Size: 4, Imm: half, In: []ir.Vector{words, c.getRepeated(4, math.Float64bits(power)>>32)}})
		}
		return c.Compute(ir.OpAddFloats, 8, c.Compute(ir.OpSubFloats, 8, withExponent(high, 0x1p84), c.getRepeatedFloat(8, offset)), withExponent(low, 0x1p52))
	}
}

// shortenTo53Bits returns the low words, rounded to odd at bit 11 where float64 may not represent the integer.
func (c *converter) shortenTo53Bits(from kernel.Type, low, high ir.Vector) ir.Vector {
	if from.IsSigned() {
		high = c.Compute(ir.OpAddInts, 4, high, c.getRepeated(4, 1<<(52-32)))
	}
	fits := c.Compute(ir.OpEqualInts, 4, c.Shift(ir.OpShiftRight, 4, high, 53-32), c.getRepeated(4, 0))
	return c.roundToOdd(4, low, c.Apply(ir.OpAndNotBits, c.getRepeated(4, 1<<(64-53)-1), fits))
}

// roundToOdd clears the low bits that dropped masks in each number. Adding the mask to those bits
// carries into the lowest retained bit, unless they are all zero.
func (c *converter) roundToOdd(size int, x, dropped ir.Vector) ir.Vector {
	carry := c.Compute(ir.OpAddInts, size, c.Apply(ir.OpAndBits, x, dropped), dropped)
	return c.Apply(ir.OpAndNotBits, c.Apply(ir.OpOrBits, carry, x), dropped)
}

// roundFloat32s leaves the lower limit to the conversion and the packs, which also turn a NaN into an
// unsigned 0.
func (c *converter) roundFloat32s(to kernel.Type, input producer) producer {
	_, maximum := to.IntegerRange()
	return c.narrowSigned(input.then(func(x ir.Vector) ir.Vector {
		if to.IsSigned() {
			x = c.Compute(ir.OpSelectNotNaN, 4, x, x, c.getRepeated(4, 0))
		}
		limit := c.getRepeatedFloat(4, float64(maximum))
		if to == kernel.Int32 { // the limit has rounded up to 2^31
			return c.Apply(ir.OpSelect, c.Compute(ir.OpGreaterOrEqualFloats, 4, x, limit), c.getRepeated(4, maximum), c.convertFloat32ToInt32(x))
		}
		return c.convertFloat32ToInt32(c.Compute(ir.OpMinFloats, 4, limit, x))
	}), 4, to)
}

func (c *converter) convertFloat32ToInt32(x ir.Vector) ir.Vector {
	conversion := ir.Op{Code: ir.OpFloat32ToInt32, In: []ir.Vector{x}}
	if c.Operation.Truncate {
		conversion.Imm = 1
	}
	return c.Vector(conversion)
}

func (c *converter) roundFloat64s(to kernel.Type, input producer) producer {
	minimum, maximum := to.IntegerRange()
	low, high := c.getRepeatedFloat(8, float64(minimum)), c.getRepeatedFloat(8, float64(maximum))
	clamped := input.then(func(x ir.Vector) ir.Vector {
		x = c.Compute(ir.OpSelectNotNaN, 8, x, x, c.getRepeated(8, 0))
		return c.Compute(ir.OpMinFloats, 8, c.Compute(ir.OpMaxFloats, 8, x, low), high)
	})
	if to.Size() == 8 {
		return clamped.then(func(x ir.Vector) ir.Vector {
			// high has rounded up to a power of two, which wraps around to one more than the maximum.
			return c.Compute(ir.OpAddInts, 8, c.Compute(ir.OpGreaterOrEqualFloats, 8, x, high), c.convertFloat64ToInteger64(x))
		})
	}
	return c.narrow(clamped.then(func(x ir.Vector) ir.Vector {
		return c.Compute(ir.OpAddFloats, 8, x, c.getRepeatedFloat(8, kernel.RoundingAddend))
	}), 8, c.packLowWords)
}

// convertFloat64ToInteger64 rounds x, of magnitude at most 2^64, modulo 2^64. One addition leaves the
// nearest multiple of 2^32 in a mantissa, and another the rounded remainder.
func (c *converter) convertFloat64ToInteger64(x ir.Vector) ir.Vector {
	highAddend, lowAddend := c.getRepeatedFloat(8, kernel.RoundingAddend<<32), c.getRepeatedFloat(8, kernel.RoundingAddend)
	high := c.Compute(ir.OpAddFloats, 8, x, highAddend)
	remainder := c.Compute(ir.OpSubFloats, 8, x, c.Compute(ir.OpSubFloats, 8, high, highAddend))
	low := c.Compute(ir.OpSubInts, 8, c.Compute(ir.OpAddFloats, 8, remainder, lowAddend), lowAddend)
	return c.Compute(ir.OpAddInts, 8, c.Shift(ir.OpShiftLeft, 8, high, 32), low)
}
