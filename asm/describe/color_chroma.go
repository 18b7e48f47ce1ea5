package describe

import (
	"slices"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// This file converts luma and chroma. The arithmetic is on 16-bit elements, for the even and the odd
// pixels of a batch separately. Both use the same subsampled chroma, so upsampling costs nothing.

// A colorFormula is one of the conversions that [kernel.ColorMatrix] defines.
type colorFormula interface {
	// splitChroma returns the even and the odd bytes of v, in the form that weighChroma takes.
	splitChroma(v ir.Vector) [2]ir.Vector
	// widenChroma returns that form of unsigned 16-bit samples.
	widenChroma(v ir.Vector) ir.Vector
	// weighChroma returns what the samples a and b add to each channel.
	weighChroma(a, b ir.Vector) [3]colorTerm
	// weighLuma returns what the even and the odd bytes of v add to every channel.
	weighLuma(v ir.Vector) [2]colorTerm
	// addTerms returns a channel's values, before saturation to bytes.
	addTerms(luma, chroma colorTerm) ir.Vector
}

// A colorTerm is one addend of a channel. Only the exact formula has a separate fraction.
type colorTerm struct{ value, fraction ir.Vector }

// blendedOrder has the store order's quads in each of two lanes, and needs no permutation across them.
// On Zen 3 one such permutation delays a batch as much as ten other operations.
var blendedOrder = quadOrder{0, 4, 2, 6, 1, 5, 3, 7}

// getChromaOrder returns the order of the pixels during the conversion.
func (c *colorBuilder) getChromaOrder() quadOrder {
	if len(blendedOrder) == c.Width/4 && c.To != kernel.Planar {
		return blendedOrder
	}
	return c.getStoreOrder()
}

// loadSamples loads a byte for each pixel, in the order of getChromaOrder.
func (c *colorBuilder) loadSamples(address ir.Mem) ir.Vector {
	v := c.Load(address)
	if order := c.getChromaOrder(); !slices.Equal(order, blendedOrder) {
		return c.permuteQuads(v, c.getQuadOrder(1), order)
	}
	blend := func(firstQuad, wordMask int) {
		quads := c.Vector(ir.Op{Code: ir.OpRepeatLane, Mem: address.Plus(4 * firstQuad)})
		v = c.Vector(ir.Op{Code: ir.OpBlendWords, In: []ir.Vector{v, quads}, Imm: wordMask})
	}
	blend(3, 0b0000_1010)
	blend(1, 0b0101_0000)
	return v
}

// loadSubsamples loads a byte for every two pixels, as unsigned 16-bit elements in that order.
func (c *colorBuilder) loadSubsamples(address ir.Mem) ir.Vector {
	order := c.getChromaOrder()
	if !slices.Equal(order, blendedOrder) {
		return c.permuteQuads(c.Vector(ir.Op{Code: ir.OpZeroExtend, Mem: address, Size: 1, Imm: 2}), c.getQuadOrder(1), order)
	}
	return c.Apply(ir.OpShuffle, c.Vector(ir.Op{Code: ir.OpRepeatLane, Mem: address}), c.loadConstant(func(i int) int {
		if i%2 == 1 {
			return kernel.ZeroIndex
		}
		return 2*order[i/4] + i%4/2
	}))
}

func (c *colorBuilder) convertChromaBatch() {
	var f colorFormula = videoFormula{c}
	if c.From.IsExact() {
		f = exactFormula{c}
	}
	loadPlane := func(i int, rowOffset ir.Scalar) ir.Vector {
		return c.loadSamples(ir.Mem{Base: c.src[i].address, Index: rowOffset})
	}
	weighSubsampled := func(samples [2]ir.Vector) [2][3]colorTerm {
		terms := f.weighChroma(samples[0], samples[1])
		return [2][3]colorTerm{terms, terms}
	}

	var chroma [2][3]colorTerm // of the even and the odd pixels
	var luma ir.Vector
	order := c.getChromaOrder()
	switch c.From {
	case kernel.YCbCr444:
		a, b := f.splitChroma(loadPlane(1, 0)), f.splitChroma(loadPlane(2, 0))
		chroma = [2][3]colorTerm{f.weighChroma(a[0], b[0]), f.weighChroma(a[1], b[1])}
	case kernel.YUVSemiPlanar:
		chroma = weighSubsampled(f.splitChroma(c.orderGroups(loadPlane(1, 0))))
	case kernel.YUVPacked:
		var halves [2]ir.Vector
		for i := range halves {
			halves[i] = c.shuffleBytes(c.orderGroups(c.Load(ir.At(c.src[0].address, i*c.Width))), func(i int) int { return i%8*2 + i/8 })
		}
		evenBytes, oddBytes := emitZip(c.Builder, halves[0], halves[1], 8)
		luma, chroma = c.permuteQuads(evenBytes, c.getQuadOrder(2), order), weighSubsampled(f.splitChroma(c.permuteQuads(oddBytes, c.getQuadOrder(2), order)))
	default:
		var samples [2]ir.Vector
		for i := range samples {
			samples[i] = f.widenChroma(c.loadSubsamples(ir.At(c.src[1+i].address, 0)))
		}
		chroma = weighSubsampled(samples)
	}

	getIndex := func(pixel int) int { // a lane has its even pixels first
		return pixel%2*8 + 2*slices.Index(order, c.getStoreOrder()[pixel/4]) + pixel%4/2
	}
	convertRow := func(srcOffset ir.Scalar) (channels []ir.Vector) {
		if c.From != kernel.YUVPacked {
			luma = loadPlane(0, srcOffset)
		}
		y := f.weighLuma(luma)
		for i := range 3 {
			channels = append(channels, c.Compute(ir.OpPackUnsigned, 2, f.addTerms(y[0], chroma[0][i]), f.addTerms(y[1], chroma[1][i])))
		}
		return channels
	}
	storeRow := func(channels []ir.Vector, dstOffset ir.Scalar) {
		if !c.To.IsFloat() || c.storesPixels() {
			for i, samples := range channels {
				channels[i] = c.shuffleBytes(samples, getIndex)
			}
			c.storeChannels(channels, dstOffset)
			return
		}
		for i, samples := range channels {
			c.storeFloatGroup(i, dstOffset, func(quarter int) (ir.Vector, func(int, int) int) {
				return samples, func(_, pixel int) int { return getIndex(4*quarter + pixel) }
			})
		}
	}
	c.forEachChromaRow(convertRow, storeRow)
}

// forEachChromaRow converts and stores each row that has the batch's chroma. The offsets may be absent.
// Both rows are converted before either is stored, so that their long dependency chains overlap.
func (c *colorBuilder) forEachChromaRow(convertRow func(srcOffset ir.Scalar) []ir.Vector, storeRow func(channels []ir.Vector, dstOffset ir.Scalar)) {
	first := convertRow(0)
	if !c.From.HasSecondRow() {
		storeRow(first, 0)
		return
	}
	dstOffset := c.Read(c.getField("DstSecondRow"))
	emitIfSecondRow := func(emit func()) {
		skip := c.NewLabel()
		c.JumpIfConst(dstOffset, ir.Equal, 0, skip)
		emit()
		c.BindLabel(skip)
	}
	var second []ir.Vector
	emitIfSecondRow(func() { second = convertRow(c.Read(c.getField("SrcSecondRow"))) })
	storeRow(first, 0)
	emitIfSecondRow(func() { storeRow(second, dstOffset) })
}

// loadCoefficient broadcasts a coefficient of the matrix.
func (c *colorBuilder) loadCoefficient(path ...any) ir.Vector {
	return c.loadInvariant(ir.OpBroadcast, c.getField(append([]any{"Matrix"}, path...)...))
}

// videoFormula is [kernel.ColorMatrix.ConvertVideo]. A sample x is held as (x − 128)·256.
type videoFormula struct{ *colorBuilder }

func (f videoFormula) splitChroma(v ir.Vector) [2]ir.Vector {
	centered := f.Apply(ir.OpXorBits, v, f.repeatInt16(0x8080))
	return [2]ir.Vector{f.Shift(ir.OpShiftLeft, 2, centered, 8), f.Apply(ir.OpAndBits, centered, f.repeatInt16(0xff00))}
}

func (f videoFormula) widenChroma(v ir.Vector) ir.Vector {
	return f.Shift(ir.OpShiftLeft, 2, f.Apply(ir.OpXorBits, v, f.repeatInt16(0x8080)), 8)
}

func (f videoFormula) weighChroma(a, b ir.Vector) [3]colorTerm {
	weigh := func(i int, v ir.Vector) ir.Vector {
		return f.Apply(ir.OpMulQ15Int16, v, f.loadCoefficient("Weights", i))
	}
	return [3]colorTerm{{value: weigh(0, a)}, {value: f.Compute(ir.OpAddInts, 2, weigh(1, a), weigh(2, b))}, {value: weigh(3, b)}}
}

func (f videoFormula) weighLuma(v ir.Vector) (terms [2]colorTerm) {
	samples, scale, bias := f.splitChroma(v), f.loadCoefficient("LumaScale"), f.loadCoefficient("LumaBias")
	for parity, y := range samples {
		terms[parity].value = f.Compute(ir.OpAddInts, 2, f.Apply(ir.OpMulQ15Int16, y, scale), bias)
	}
	return terms
}

// addTerms saturates only sums that are far above 255.
func (f videoFormula) addTerms(luma, chroma colorTerm) ir.Vector {
	return f.Shift(ir.OpShiftRightSigned, 2, f.Apply(ir.OpAddSaturateInt16, luma.value, chroma.value), kernel.VideoFractionBits)
}

// exactFormula is [kernel.ColorMatrix.ConvertExact], whose 32-bit sums it adds in 16-bit halves. A
// chroma sample x is held as x − 128. A luma term's fraction is stored minus 0x8000, and a chroma
// term's is subtracted from 0x7fff: their sum then carries exactly where the first is the greater.
type exactFormula struct{ *colorBuilder }

func (f exactFormula) splitChroma(v ir.Vector) [2]ir.Vector {
	centered := f.Apply(ir.OpXorBits, v, f.repeatInt16(0x8080))
	even := f.Shift(ir.OpShiftLeft, 2, centered, 8)
	return [2]ir.Vector{f.Shift(ir.OpShiftRightSigned, 2, even, 8), f.Shift(ir.OpShiftRightSigned, 2, centered, 8)}
}

func (f exactFormula) widenChroma(v ir.Vector) ir.Vector {
	return f.Compute(ir.OpSubInts, 2, v, f.repeatInt16(128))
}

func (f exactFormula) weighChroma(a, b ir.Vector) [3]colorTerm {
	// weigh subtracts the product's fraction from minuend.
	weigh := func(i int, v, minuend ir.Vector) colorTerm {
		weight := f.loadCoefficient("Weights", i)
		fraction := f.Compute(ir.OpSubInts, 2, minuend, f.Apply(ir.OpMulLowInt16, v, weight))
		high := f.Apply(ir.OpMulHighInt16, v, weight)
		return colorTerm{f.Compute(ir.OpAddInts, 2, high, f.Apply(ir.OpMulLowInt16, v, f.loadCoefficient("WholeWeights", i))), fraction}
	}
	zeroFraction := f.repeatInt16(0x7fff)
	first := weigh(1, a, zeroFraction)
	green := weigh(2, b, first.fraction)
	carry := f.Apply(ir.OpGreaterInt16, green.fraction, first.fraction)
	green.value = f.Compute(ir.OpSubInts, 2, f.Compute(ir.OpAddInts, 2, first.value, green.value), carry)
	return [3]colorTerm{weigh(0, a, zeroFraction), green, weigh(3, b, zeroFraction)}
}

// weighLuma returns y·0x10101, whose fraction is y in both bytes.
func (f exactFormula) weighLuma(v ir.Vector) (terms [2]colorTerm) {
	for parity := range terms {
		repeated := f.shuffleBytes(v, func(i int) int { return i&^1 + parity })
		terms[parity] = colorTerm{
			f.Apply(ir.OpAndBits, repeated, f.repeatInt16(0x00ff)),
			f.Apply(ir.OpXorBits, repeated, f.repeatInt16(0x8000)),
		}
	}
	return terms
}

func (f exactFormula) addTerms(luma, chroma colorTerm) ir.Vector {
	sum := f.Compute(ir.OpAddInts, 2, luma.value, chroma.value)
	return f.Compute(ir.OpSubInts, 2, sum, f.Apply(ir.OpGreaterInt16, luma.fraction, chroma.fraction))
}
