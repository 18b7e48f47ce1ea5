package describe

import (
	"math"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// This file loads and stores floats. A batch is three groups of four vectors of float32 values, and the
// vectors of a group have the same operands. In planes a group is a channel. Of packed floats it is every third vector.

// A quarterSet has a vector for each quarter of a batch. Each step is applied to all four before the
// next, which keeps independent operations adjacent for cores with small schedulers.
type quarterSet [4]ir.Vector

func (q *quarterSet) apply(step func(x ir.Vector) ir.Vector) {
	for i, x := range q {
		q[i] = step(x)
	}
}

// loadOperand returns a field of [kernel.ColorOperands] for each value of a group's vectors.
func (c *colorBuilder) loadOperand(group int, field string) ir.Vector {
	if c.From.IsPackedFloat() || c.To.IsPackedFloat() {
		return c.loadInvariant(ir.OpLoad, c.getField("Operands", field, group*c.Width/4%3))
	}
	return c.loadInvariant(ir.OpBroadcast, c.getField("Operands", field, group))
}

func (c *colorBuilder) loadFloatConstant(x float32) ir.Vector {
	return c.loadWordConstant(func(int) int { return int(math.Float32bits(x)) })
}

// applyOperand combines each vector of a group with an operand.
func (c *colorBuilder) applyOperand(q *quarterSet, code ir.Code, group int, field string) {
	operand := c.loadOperand(group, field)
	q.apply(func(x ir.Vector) ir.Vector { return c.Compute(code, 4, x, operand) })
}

// applyFusedScale multiplies a group by its Scale and adds its Bias, with one rounding.
func (c *colorBuilder) applyFusedScale(q *quarterSet, group int) {
	scale, addend := c.loadOperand(group, "Scale"), c.loadOperand(group, "Bias")
	q.apply(func(x ir.Vector) ir.Vector {
		if c.Target.HasScaleAdd {
			return c.Compute(ir.OpScaleAdd, 4, x, scale, addend)
		}
		return c.Compute(ir.OpMulAdd, 4, addend, x, scale)
	})
}

// locateFloats returns the address of a group's vector in planes of format f, and its size there.
func (c *colorBuilder) locateFloats(f kernel.PixelFormat, planes []planeCursor, group, quarter int) (address ir.Mem, size int) {
	size = c.Width / 4 * f.ToPlanarFloat().UnitBytes(group)
	if f.IsPackedFloat() {
		return ir.At(planes[0].address, (3*quarter+group)*size), size
	}
	return ir.At(planes[group].address, quarter*size), size
}

// loadFloatGroup returns the int32 values that a group of the source rounds to, before saturation to bytes.
func (c *colorBuilder) loadFloatGroup(group int) (q quarterSet) {
	for i := range q {
		if address, size := c.locateFloats(c.From, c.src, group, i); size < c.Width {
			q[i] = c.Vector(ir.Op{Code: ir.OpLoadFloat16, Mem: address})
		} else {
			q[i] = c.Load(address)
		}
	}
	c.applyOperand(&q, ir.OpMulFloats, group, "Scale")
	if c.Target.HasScaleAdd && c.From.ToPlanarFloat() == kernel.Float16Planes {
		// On Zen both conversions use the adder's ports. x·1 + Bias is the same sum on the multiplier's.
		one, bias := c.loadFloatConstant(1), c.loadOperand(group, "Bias")
		q.apply(func(x ir.Vector) ir.Vector { return c.Compute(ir.OpScaleAdd, 4, x, one, bias) })
	} else {
		c.applyOperand(&q, ir.OpAddFloats, group, "Bias")
	}
	limit := c.loadFloatConstant(math.MaxUint8)
	q.apply(func(x ir.Vector) ir.Vector { return c.Apply(ir.OpRoundUnclamped, x, limit) })
	return q
}

// loadFloatChannel returns the bytes that a source plane rounds to, in the order that storeChannels takes.
func (c *colorBuilder) loadFloatChannel(channel int) ir.Vector {
	q := c.loadFloatGroup(channel)
	low, high := c.Compute(ir.OpPackSigned, 4, q[0], q[1]), c.Compute(ir.OpPackSigned, 4, q[2], q[3])
	return c.toStoreOrder(c.Compute(ir.OpPackUnsigned, 2, low, high), 4)
}

// loadPackedFloats returns the bytes that a batch rounds to, as four Packed3 pixels at the start of each lane.
func (c *colorBuilder) loadPackedFloats() quarterSet {
	q := c.loadFloatGroup(0)
	for i, second := range c.loadFloatGroup(1) {
		q[i] = c.Compute(ir.OpPackSigned, 4, q[i], second)
	}
	for i, third := range c.loadFloatGroup(2) {
		q[i] = c.Compute(ir.OpPackUnsigned, 2, q[i], c.Compute(ir.OpPackSigned, 4, third, third))
	}
	if laneCount := c.Width / laneBytes; laneCount > 1 {
		control := c.loadWordConstant(func(i int) int {
			wordIndex := i/4*3 + i%4%3 // in memory order; word g of each lane has come from group g
			return wordIndex%laneCount*4 + wordIndex/laneCount
		})
		q.apply(func(x ir.Vector) ir.Vector { return c.Apply(ir.OpPermuteWords, x, control) })
	}
	return q
}

// storeFloatGroup converts and stores a group. locate returns the vector that has the samples of a
// quarter, four in each lane, and the index of each within its lane.
func (c *colorBuilder) storeFloatGroup(group int, rowOffset ir.Scalar, locate func(quarter int) (ir.Vector, func(laneIndex, sample int) int)) {
	var q quarterSet
	for quarter := range q {
		samples, getIndex := locate(quarter)
		q[quarter] = c.Apply(ir.OpShuffle, samples, c.loadConstant(func(i int) int {
			if i%4 == 0 {
				return getIndex(i/laneBytes, i/4%4)
			}
			return kernel.ZeroIndex
		}))
	}
	q.apply(func(x ir.Vector) ir.Vector { return c.Compute(ir.OpInt32ToFloat, 4, x) })
	switch c.To.ToPlanarFloat() {
	case kernel.Float32Planes:
		c.applyOperand(&q, ir.OpMulFloats, group, "Scale")
		c.applyOperand(&q, ir.OpAddFloats, group, "Bias")
	case kernel.Float16Planes:
		c.applyFusedScale(&q, group)
		q.apply(func(x ir.Vector) ir.Vector { return c.Apply(ir.OpFloat32ToFloat16, x) })
	case kernel.QuotientPlanes:
		c.applyOperand(&q, ir.OpAddProduct, group, "Scale")
		c.applyOperand(&q, ir.OpAddFloats, group, "Bias")
		high, low := c.loadOperand(group, "High"), c.loadOperand(group, "Low")
		q.apply(func(x ir.Vector) ir.Vector {
			return c.Compute(ir.OpMulAdd, 4, c.Compute(ir.OpMulFloats, 4, x, low), x, high)
		})
	}
	for quarter, x := range q {
		address, size := c.locateFloats(c.To, c.dst, group, quarter)
		if address.Index = rowOffset; size < c.Width {
			c.Emit(ir.Op{Code: ir.OpStorePart, Mem: address, Size: size, In: []ir.Vector{x}})
		} else {
			c.Store(address, x, c.NonTemporal)
		}
	}
}

// storePackedFloats stores the first three channels of Packed4 pixels.
func (c *colorBuilder) storePackedFloats(pixels quarterSet, rowOffset ir.Scalar) {
	for group := range 3 {
		getSampleIndex := func(laneIndex, sample int) int { return group*c.Width/4 + 4*laneIndex + sample }
		// A lane of floats has the samples of two pixels, which are in one lane of pixels.
		getSourceLane := func(laneIndex int) int { return getSampleIndex(laneIndex, 0) / 3 / 4 }
		q, lastLane := pixels, c.Width/laneBytes-1
		if getSourceLane(0) != 0 || getSourceLane(lastLane) != lastLane {
			control := c.loadWordConstant(func(i int) int { return getSourceLane(i/4)*4 + i%4 })
			q.apply(func(x ir.Vector) ir.Vector { return c.Apply(ir.OpPermuteWords, x, control) })
		}
		c.storeFloatGroup(group, rowOffset, func(quarter int) (ir.Vector, func(int, int) int) {
			return q[quarter], func(laneIndex, sample int) int {
				index := getSampleIndex(laneIndex, sample)
				return index/3%4*4 + index%3
			}
		})
	}
}

// widenPixels converts a batch of packed pixels to planes of floats, which needs no separate channels.
func (c *colorBuilder) widenPixels() {
	quarters, getStart := c.loadPackedBatch()
	for channel := range c.dst {
		c.storeFloatGroup(channel, 0, func(i int) (ir.Vector, func(int, int) int) {
			return quarters[i], func(laneIndex, pixel int) int { return getStart(i, laneIndex, pixel) + channel }
		})
	}
}
