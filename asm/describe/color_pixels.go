package describe

import (
	"slices"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// This file loads and stores 8-bit channels.

// A quadOrder is the order of a batch's pixels in a channel's vector: its 4-byte word i contains
// pixels 4·order[i] to 4·order[i]+3. Shuffles stay within lanes, so each format has the order in
// which it loads or stores without crossing them. One permutation then connects any two.
type quadOrder []int

// getQuadOrder returns the order of a plane that has pixelBytes bytes for each pixel, and whose
// vectors are loaded or stored whole.
func (c *colorBuilder) getQuadOrder(pixelBytes int) quadOrder {
	order, laneCount, quadsPerLane := make(quadOrder, c.Width/4), c.Width/laneBytes, 4/pixelBytes
	for i := range order {
		laneIndex, vectorIndex := i/4, i%4/quadsPerLane
		order[i] = (vectorIndex*laneCount+laneIndex)*quadsPerLane + i%quadsPerLane
	}
	return order
}

// getStoreOrder returns the order that storeChannels takes.
func (c *colorBuilder) getStoreOrder() quadOrder {
	if c.To == kernel.Packed4 || c.To.IsFloat() {
		return c.getQuadOrder(4)
	}
	return c.getQuadOrder(1)
}

// toStoreOrder permutes a channel that was loaded from a plane with pixelBytes bytes for each pixel.
func (c *colorBuilder) toStoreOrder(v ir.Vector, pixelBytes int) ir.Vector {
	return c.permuteQuads(v, c.getQuadOrder(pixelBytes), c.getStoreOrder())
}

func (c *colorBuilder) permuteQuads(v ir.Vector, from, to quadOrder) ir.Vector {
	if slices.Equal(from, to) {
		return v
	}
	return c.Apply(ir.OpPermuteWords, v, c.loadWordConstant(func(i int) int { return slices.Index(from, to[i]) }))
}

// zipFour interleaves the units of four vectors, and passes each result to use as soon as it exists.
func (c *colorBuilder) zipFour(v []ir.Vector, unitBytes int, use func(i int, result ir.Vector)) {
	var first, second [2]ir.Vector
	first[0], first[1] = emitZip(c.Builder, v[0], v[1], unitBytes)
	second[0], second[1] = emitZip(c.Builder, v[2], v[3], unitBytes)
	for i := range first {
		low, high := emitZip(c.Builder, first[i], second[i], 2*unitBytes)
		use(2*i, low)
		use(2*i+1, high)
	}
}

// loadQuads loads four packed source pixels into each lane, those from getPixel(laneIndex) on.
// getLeadingBytes returns the number of bytes of a lane that precede them: no load may pass the end of the batch.
func (c *colorBuilder) loadQuads(getPixel func(laneIndex int) int) (v ir.Vector, getLeadingBytes func(laneIndex int) int) {
	src := c.src[0]
	getLeadingBytes = func(laneIndex int) int {
		return max((getPixel(laneIndex)-c.Width)*src.unitBytes+laneBytes, 0)
	}
	return c.LoadLanes(func(laneIndex int) ir.Mem {
		return ir.At(src.address, getPixel(laneIndex)*src.unitBytes-getLeadingBytes(laneIndex))
	}), getLeadingBytes
}

// loadQuarter is loadQuads for consecutive pixels: a quarter of the batch.
func (c *colorBuilder) loadQuarter(quarter int) (v ir.Vector, getLeadingBytes func(laneIndex int) int) {
	if c.From == kernel.Packed4 {
		return c.Load(ir.At(c.src[0].address, quarter*c.Width)), func(int) int { return 0 }
	}
	if c.Width == 2*laneBytes && quarter%3 != 0 { // one load has both quads, with four other bytes at each end
		return c.Load(ir.At(c.src[0].address, quarter*c.Width/4*3-4)), func(laneIndex int) int { return 4 - 4*laneIndex }
	}
	return c.loadQuads(func(laneIndex int) int { return quarter*c.Width/4 + 4*laneIndex })
}

// loadChannels returns the channels of a batch, in the order that storeChannels takes.
func (c *colorBuilder) loadChannels() []ir.Vector {
	var channels []ir.Vector
	if c.From.IsPlanar() {
		for i, plane := range c.src {
			if c.From.IsFloat() {
				channels = append(channels, c.loadFloatChannel(i))
			} else {
				channels = append(channels, c.toStoreOrder(c.Load(ir.At(plane.address, 0)), 1))
			}
		}
		return channels
	}
	// Loading two lanes separately costs less than a permutation across them. Loading four does not.
	pixelBytes := c.src[0].unitBytes
	loadsWhole := pixelBytes == 4 && c.Width > 2*laneBytes
	var sorted []ir.Vector
	for vectorIndex := range 4 {
		var v ir.Vector
		var getLeadingBytes func(int) int
		if loadsWhole {
			v, getLeadingBytes = c.loadQuarter(vectorIndex)
		} else {
			v, getLeadingBytes = c.loadQuads(func(laneIndex int) int { return laneIndex*laneBytes + 4*vectorIndex })
		}
		sorted = append(sorted, c.Apply(ir.OpShuffle, v, c.loadConstant(func(i int) int {
			return getLeadingBytes(i/laneBytes) + i%4*pixelBytes + i/4%4%pixelBytes
		})))
	}
	c.zipFour(sorted, 4, func(_ int, channel ir.Vector) {
		if loadsWhole {
			channel = c.toStoreOrder(channel, 4)
		}
		channels = append(channels, channel)
	})
	return channels
}

// storeChannels stores a batch, rowOffset bytes after the destination's cursors. rowOffset may be absent.
func (c *colorBuilder) storeChannels(channels []ir.Vector, rowOffset ir.Scalar) {
	address := ir.Mem{Base: c.dst[0].address, Index: rowOffset}
	switch {
	case c.To == kernel.Planar:
		for i, plane := range c.dst {
			c.Store(ir.Mem{Base: plane.address, Index: rowOffset}, channels[i], false)
		}
	case c.storesPixels():
		if len(channels) == 3 {
			channels = append(channels, c.repeatInt16(0xffff))
		}
		var pixels quarterSet
		c.zipFour(channels, 1, func(i int, v ir.Vector) { pixels[i] = c.applyFill(v) })
		c.storePixels(pixels, rowOffset)
	default:
		for third := range 3 {
			var parts [3]ir.Vector
			for channel := range parts {
				parts[channel] = c.shuffleBytes(channels[channel], func(i int) int {
					if i += third * laneBytes; i%3 == channel {
						return i / 3
					}
					return kernel.ZeroIndex
				})
			}
			merged := c.Apply(ir.OpOrBits, c.Apply(ir.OpOrBits, parts[0], parts[1]), parts[2])
			c.StoreLanes(merged, func(laneIndex int) ir.Mem { return address.Plus((3*laneIndex + third) * laneBytes) })
		}
	}
}

// storePixels is storeChannels for Packed4 pixels.
func (c *colorBuilder) storePixels(pixels quarterSet, rowOffset ir.Scalar) {
	if c.To.IsFloat() {
		c.storePackedFloats(pixels, rowOffset)
		return
	}
	for i, v := range pixels {
		c.Store(ir.Mem{Base: c.dst[0].address, Index: rowOffset, Disp: i * c.Width}, v, c.NonTemporal)
	}
}

// applyFill applies ColorArgs.Fill to a vector of Packed4 pixels, if the source's format has it.
func (c *colorBuilder) applyFill(pixels ir.Vector) ir.Vector {
	if c.From.HasChroma() || c.From.IsFloat() && c.From.IsPlanar() || c.To.IsFloat() {
		return pixels
	}
	return c.Apply(ir.OpOrBits, pixels, c.loadInvariant(ir.OpBroadcast, c.getField("Fill")))
}

// applyOrder permutes the bytes of v by ColorArgs.Order. The source group of word i starts at byte
// getStart(i) of its lane.
func (c *colorBuilder) applyOrder(v ir.Vector, getStart func(wordIndex int) int) ir.Vector {
	starts := c.addConstant(func(i int) int { return getStart(i / 4) })
	return c.Apply(ir.OpShuffle, v, c.hoist(starts, func() ir.Vector {
		return c.Compute(ir.OpAddInts, 2, c.Load(starts), c.Vector(ir.Op{Code: ir.OpBroadcast, Size: 4, Mem: c.getField("Order")}))
	}))
}

// orderGroups permutes each 4-byte group of v by ColorArgs.Order.
func (c *colorBuilder) orderGroups(v ir.Vector) ir.Vector {
	return c.applyOrder(v, func(wordIndex int) int { return wordIndex % 4 * 4 })
}

// loadPackedBatch returns the pixels of a packed source, four in each lane, and the index of each one's first byte in its lane.
func (c *colorBuilder) loadPackedBatch() (quarters quarterSet, getStart func(quarter, laneIndex, pixel int) int) {
	if c.From.IsFloat() {
		return c.loadPackedFloats(), func(_, _, pixel int) int { return 3 * pixel }
	}
	var leadingByteGetters [4]func(laneIndex int) int
	for i := range quarters {
		quarters[i], leadingByteGetters[i] = c.loadQuarter(i)
	}
	if c.From == kernel.Packed4 && c.To.IsFloat() {
		common := c.Load(c.getField("CommonBits"))
		all := c.Apply(ir.OpAndBits, c.Apply(ir.OpAndBits, quarters[0], quarters[1]), c.Apply(ir.OpAndBits, quarters[2], quarters[3]))
		c.Store(c.getField("CommonBits"), c.Apply(ir.OpAndBits, common, all), false)
	}
	return quarters, func(quarter, laneIndex, pixel int) int {
		return leadingByteGetters[quarter](laneIndex) + pixel*c.src[0].unitBytes
	}
}

// shufflePixels converts a batch between two packed formats, which needs no separate channels.
func (c *colorBuilder) shufflePixels() {
	pixels, getStart := c.loadPackedBatch()
	for i, v := range pixels {
		pixels[i] = c.applyFill(c.applyOrder(v, func(wordIndex int) int { return getStart(i, wordIndex/4, wordIndex%4) }))
	}
	c.storePixels(pixels, 0)
}
