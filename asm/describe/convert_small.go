package describe

import (
	"math"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// AVX2 has no conversion between floats and 64-bit integers, and an emulation for all values is slower than
// the scalar instruction. Most such integers are counts or indices, so a batch of small values takes a shorter path.

// A smallPath converts the numbers within a range.
type smallPath struct {
	// test maps a vector of numbers to one that has a bit of mask in each number outside the range.
	test    func(x ir.Vector) ir.Vector
	mask    uint64
	convert producer
}

// findSmallPath returns nil if the operation has none.
func (c *converter) findSmallPath() *smallPath {
	op, size := c.Operation, c.src.size
	// A magnitude from limit on, or a NaN, carries into the sign bit.
	testMagnitude := func(limitBits uint64) func(ir.Vector) ir.Vector {
		signBit := uint64(1) << (8*size - 1)
		return func(x ir.Vector) ir.Vector {
			return c.Compute(ir.OpAddInts, size, c.Apply(ir.OpAndBits, x, c.getRepeated(size, signBit-1)), c.getRepeated(size, signBit-limitBits))
		}
	}
	load := producer(c.loadSource)
	switch {
	case op.Formula != 0:
	case op.From == kernel.Int64 && op.To == kernel.Float32:
		test := func(x ir.Vector) ir.Vector { return c.Compute(ir.OpAddInts, 8, x, c.getRepeated(8, 1<<31)) }
		return &smallPath{test, math.MaxUint32 << 32, c.narrow(load, 8, c.packLowWords).then(func(x ir.Vector) ir.Vector {
			return c.Compute(ir.OpInt32ToFloat, 4, x)
		})}
	case op.From == kernel.Float32 && op.To == kernel.Int64:
		integers := source{produce: load.then(c.convertFloat32ToInt32)}
		return &smallPath{testMagnitude(uint64(math.Float32bits(1 << 31))), 1 << 31, c.extend(integers, ir.OpSignExtend, 4, 8)}
	case op.From == kernel.Float64 && op.To == kernel.Int64:
		return &smallPath{testMagnitude(math.Float64bits(1 << 51)), 1 << 63, load.then(func(x ir.Vector) ir.Vector {
			if op.Truncate {
				x = c.Compute(ir.OpTruncate, 8, x)
			}
			addend := c.getRepeatedFloat(8, kernel.RoundingAddend)
			return c.Compute(ir.OpSubInts, 8, c.Compute(ir.OpAddFloats, 8, x, addend), addend)
		})}
	}
	return nil
}

// emitSmallBatch converts a batch, or else jumps to general.
func (c *converter) emitSmallBatch(p *smallPath, general ir.Label) {
	count := c.Width / c.src.size
	outside := p.test(c.loadSource(0, count))
	for first := count; first < c.batchLength; first += count {
		outside = c.Apply(ir.OpOrBits, outside, p.test(c.loadSource(first, count)))
	}
	c.JumpIfConst(c.TestBits(c.Apply(ir.OpAndBits, outside, c.getRepeated(c.src.size, p.mask))), ir.Greater, 0, general)
	c.storeResults(p.convert, c.batchLength, min(c.Width/c.dst.size, c.batchLength))
}
