package describe

import (
	"math"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// This file converts float8 to bfloat16 by table look-up, where a row has one scale.
//
// Multiplication by a power of two commutes with rounding, unless a product leaves the normal range.
// The result of a code is then that of the code in the lowest normal binade with the same mantissa,
// plus the difference of their exponents. So each row converts one lane of representative codes.

// The biased exponents of the scales whose products with every float8 value are normal.
const minTableScaleExponent, maxTableScaleExponent = 32, 224

func (c *converter) hasRowTable() bool {
	op := c.Operation
	return op.Formula == kernel.Scale && op.PerRow && op.From.Size() == 1 && op.To == kernel.BFloat16
}

// jumpUnlessTableApplies tests the scale at an address.
func (c *converter) jumpUnlessTableApplies(scale ir.Scalar, target ir.Label) {
	exponent := c.And(c.Scalar(ir.Op{Code: ir.OpRead, Mem: ir.At(scale, 0), Size: 4}), kernel.Float32ExponentMask)
	c.JumpIfConst(exponent, ir.Less, minTableScaleExponent<<kernel.Float32MantissaBits, target)
	c.JumpIfConst(exponent, ir.Greater, maxTableScaleExponent<<kernel.Float32MantissaBits, target)
}

// getTableCode returns the code of an entry: the subnormals and the lowest binade, and for E5M2 also
// its infinity and NaNs.
func (c *converter) getTableCode(entry int) uint8 {
	if c.Operation.From == kernel.Float8E5M2 && entry >= 12 {
		return uint8(0x70 + entry)
	}
	return uint8(entry)
}

// getCodeShift returns the shift that aligns the exponent of a code with that of a bfloat16.
func (c *converter) getCodeShift() int { return 7 - c.Operation.From.Float8Format().MantissaBits }

// getFillBits returns the bits of a bfloat16 that a shifted code does not cover. They are set in it, so that
// the shifted code of an E4M3 NaN is itself a NaN.
func (c *converter) getFillBits() uint32 { return 0x7fff &^ (0x7f << c.getCodeShift()) }

// buildRowTable returns, in every lane, the low and the high bytes of what each entry's shifted code
// lacks of its result.
func (c *converter) buildRowTable(scale ir.Vector) (low, high ir.Vector) {
	format, wordCount := c.Operation.From.Float8Format(), c.Width/4
	var parts []ir.Vector
	for first := 0; first < laneBytes; first += wordCount {
		loadWords := func(getWord func(code uint8) uint32) ir.Vector {
			bytes := makeBytes(c.Width, func(i int) int { return int(getWord(c.getTableCode(first+i/4)) >> (8 * (i % 4))) })
			return c.Load(ir.At(c.Table(bytes), 0))
		}
		x := c.Compute(ir.OpMulFloats, 4, loadWords(func(code uint8) uint32 { return math.Float32bits(format.Decode(code)) }), scale)
		// The addend rounds, as in encodeBFloat16, and subtracts the shifted code. A NaN here has no
		// low bits that could carry.
		odd := c.Apply(ir.OpAndBits, c.Shift(ir.OpShiftRight, 4, x, 16), c.getRepeated(4, 1))
		addend := loadWords(func(code uint8) uint32 { return 0x7fff - (uint32(code)<<c.getCodeShift()|c.getFillBits())<<16 })
		parts = append(parts, c.Compute(ir.OpAddInts, 4, c.Compute(ir.OpAddInts, 4, x, addend), odd))
	}
	// Each lane has a slot of one word for the low bytes of each part, and then for the high bytes. A vector
	// takes four slots.
	gatherSlots := memoize(func(vectorIndex int) (gathered ir.Vector) {
		for p, part := range parts {
			control := c.Load(ir.At(c.Table(makeBytes(c.Width, func(i int) int {
				if slot := vectorIndex*4 + i%laneBytes/4; slot%len(parts) == p && slot < 2*len(parts) {
					return i%4*4 + 2 + slot/len(parts)
				}
				return kernel.ZeroIndex
			})), 0))
			if shuffled := c.Apply(ir.OpShuffle, part, control); p == 0 {
				gathered = shuffled
			} else {
				gathered = c.Apply(ir.OpOrBits, gathered, shuffled)
			}
		}
		return gathered
	})
	getTable := func(firstSlot int) ir.Vector {
		laneCount := c.Width / laneBytes
		return c.permuteWords(gatherSlots(firstSlot/4), func(i int) int { return i%4%laneCount*4 + firstSlot%4 + i%4/laneCount })
	}
	return getTable(0), getTable(len(parts))
}

// loadTableCodes loads count codes in the order in which interleaving takes them: the low halves of all lanes, and
// then the high halves.
func (c *converter) loadTableCodes(first, count int) ir.Vector {
	codes := c.loadNumbers(c.src, first, count)
	if c.Width != 2*laneBytes {
		return c.permuteWords(codes, func(i int) int { return i%4/2*c.Width/8 + i/4*2 + i%2 })
	}
	// A blend exchanges the two middle quarters, and leaves the shuffle units free.
	middle := c.Vector(ir.Op{Code: ir.OpBroadcast, Mem: ir.At(c.src.address, first+laneBytes/2), Size: laneBytes})
	return c.Vector(ir.Op{Code: ir.OpBlendWords, In: []ir.Vector{codes, middle}, Imm: 0b0011_1100})
}

// emitTableGroup converts a vector of codes, or the half that a batch fills.
func (c *converter) emitTableGroup(first int, low, high ir.Vector) {
	getBytes := func(value uint64) ir.Vector { return c.getRepeated(1, value) }
	count, binade := min(c.Width, c.batchLength), uint64(1)<<c.Operation.From.Float8Format().MantissaBits
	codes := c.loadTableCodes(first, count)
	magnitudes := c.Apply(ir.OpAndBits, codes, getBytes(0x7f))
	normal := c.Apply(ir.OpOrBits, c.Apply(ir.OpAndBits, codes, getBytes(binade-1)), getBytes(binade))
	entries := c.Compute(ir.OpMinUnsigned, 1, normal, magnitudes)
	if c.Operation.From == kernel.Float8E5M2 {
		isSpecial := c.Compute(ir.OpEqualInts, 1, c.Apply(ir.OpOrBits, magnitudes, getBytes(binade-1)), getBytes(0x7f))
		entries = c.Apply(ir.OpOrBits, entries, c.Apply(ir.OpAndBits, isSpecial, getBytes(8)))
	} else { // a NaN gets kernel.ZeroIndex
		entries = c.Apply(ir.OpOrBits, entries, c.Compute(ir.OpEqualInts, 1, magnitudes, getBytes(0x7f)))
	}
	lowBytes, highBytes := c.Apply(ir.OpShuffle, low, entries), c.Apply(ir.OpShuffle, high, entries)
	for half := range 2 * count / c.Width {
		interleave := func(x, y ir.Vector) ir.Vector {
			return c.Vector(ir.Op{Code: ir.OpZip, Size: 1, Imm: half, In: []ir.Vector{x, y}})
		}
		shifted := c.Shift(ir.OpShiftRightSigned, 2, interleave(codes, codes), 8-c.getCodeShift())
		shifted = c.Apply(ir.OpOrBits, shifted, c.getRepeated(2, uint64(c.getFillBits())))
		c.storeResult(first+half*c.Width/2, c.Width/2, c.Compute(ir.OpAddInts, 2, shifted, interleave(lowBytes, highBytes)))
	}
}
