package describe

import (
	"math"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// convertFloats converts to or from float32.
func (c *converter) convertFloats(from, to kernel.Type, input source) producer {
	switch {
	case from.Size() == 1:
		return c.decodeFloat8(from, input)
	case from == kernel.Float16:
		return input.produce.then(func(x ir.Vector) ir.Vector { return c.Apply(ir.OpFloat16ToFloat32, x) })
	case from == kernel.BFloat16:
		return c.extend(input, ir.OpZeroExtend, 2, 4).then(func(x ir.Vector) ir.Vector { return c.Shift(ir.OpShiftLeft, 4, x, 16) })
	case to.Size() == 1:
		return c.narrowSigned(input.produce.then(func(x ir.Vector) ir.Vector { return c.encodeFloat8(to.Float8Format(), x) }), 4, kernel.Uint8)
	case to == kernel.Float16:
		return c.narrowFloats(input.produce, 4, ir.OpFloat32ToFloat16)
	case to == kernel.BFloat16:
		return c.narrowSigned(input.produce.then(c.encodeBFloat16), 4, kernel.Uint16)
	case to == kernel.Float64:
		return input.produce.then(func(x ir.Vector) ir.Vector { return c.Apply(ir.OpFloat32ToFloat64, x) })
	case to == kernel.Float32RoundToOdd:
		input.produce = input.produce.then(func(x ir.Vector) ir.Vector { return c.roundToOdd(8, x, c.getRepeated(8, kernel.RoundToOddDroppedBits)) })
	}
	return c.narrowFloats(input.produce, 8, ir.OpFloat64ToFloat32)
}

// narrowFloats applies an operation that produces half a vector, twice if count needs it.
func (c *converter) narrowFloats(input producer, fromSize int, code ir.Code) producer {
	return func(first, count int) ir.Vector {
		if count*fromSize <= c.Width {
			return c.Apply(code, input(first, count))
		}
		return c.Apply(ir.OpJoinHalves, c.Apply(code, input(first, count/2)), c.Apply(code, input(first+count/2, count/2)))
	}
}

// encodeBFloat16 adds just under half a unit, and the unit's own bit to break ties. The CPUs'
// instructions for this flush subnormals to zero.
func (c *converter) encodeBFloat16(x ir.Vector) ir.Vector {
	const quietNaN = 0x7fc0 << 16
	odd := c.Apply(ir.OpAndBits, c.Shift(ir.OpShiftRight, 4, x, 16), c.getRepeated(4, 1))
	rounded := c.Compute(ir.OpAddInts, 4, odd, c.Compute(ir.OpAddInts, 4, x, c.getRepeated(4, 0x7fff)))
	return c.Shift(ir.OpShiftRight, 4, c.Compute(ir.OpSelectNotNaN, 4, x, rounded, c.getRepeated(4, quietNaN)), 16)
}

// encodeFloat8 leaves each code in a 4-byte word. The method is that of the portable kernel.
func (c *converter) encodeFloat8(format kernel.Float8Format, x ir.Vector) ir.Vector {
	getFloat := func(value float32) ir.Vector { return c.getRepeatedFloat(4, float64(value)) }
	sign := c.Shift(ir.OpShiftLeft, 4, c.Shift(ir.OpShiftRight, 4, x, 31), 7)
	clamped := c.Compute(ir.OpMinSigned, 4, c.Apply(ir.OpAndBits, x, c.getRepeated(4, math.MaxInt32)), getFloat(format.Limit))
	magnitude := c.Compute(ir.OpSelectNotNaN, 4, x, clamped, getFloat(format.NaNMagnitude))
	power := c.Compute(ir.OpMaxSigned, 4, c.Apply(ir.OpAndBits, magnitude, c.getRepeated(4, kernel.Float32ExponentMask)), getFloat(format.MinNormal))
	addend := c.Compute(ir.OpAddInts, 4, power, c.getRepeated(4, uint64(format.RoundingBias())))
	sum := c.Compute(ir.OpAddFloats, 4, magnitude, addend)
	code := c.Compute(ir.OpAddInts, 4, sum, c.Shift(ir.OpShiftRight, 4, addend, kernel.Float32MantissaBits-format.MantissaBits))
	return c.Apply(ir.OpOrBits, c.Apply(ir.OpAndBits, code, c.getRepeated(4, math.MaxInt8)), sign)
}

// decodeFloat8 goes through float16, whose conversion handles subnormals at full speed. It makes a
// whole vector of float16 for every two results.
func (c *converter) decodeFloat8(from kernel.Type, input source) producer {
	extended := c.extend(input, ir.OpSignExtend, 1, 2)
	toFloat16 := func(x ir.Vector) ir.Vector {
		if from == kernel.Float8E5M2 {
			return c.Shift(ir.OpShiftLeft, 2, x, 8)
		}
		// The shift leaves a copy of the sign in the top bit of the exponent. That bit must be set
		// only for a NaN, which is the one code from which the addition carries into it.
		x = c.Shift(ir.OpShiftLeft, 2, x, 7)
		carried := c.Compute(ir.OpAddInts, 2, x, c.getRepeated(2, 1<<7))
		return c.Apply(ir.OpXorBits, c.Apply(ir.OpAndBits, carried, c.getRepeated(2, 1<<14)), x)
	}
	var halves ir.Vector
	return func(first, count int) ir.Vector {
		if first%(2*count) == 0 {
			halves = toFloat16(extended(first, 2*count))
		} else {
			halves = c.Apply(ir.OpHighHalf, halves)
		}
		x := c.Apply(ir.OpFloat16ToFloat32, halves)
		if from == kernel.Float8E4M3 {
			const exponentBiasDifference = 15 - 7
			return c.Compute(ir.OpMulFloats, 4, x, c.getRepeatedFloat(4, 1<<exponentBiasDifference))
		}
		return x
	}
}
