package describe

import (
	"fmt"
	"slices"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
)

// SplitSamples describes the kernel of that family, on vectors of at most two lanes. It transposes 4-byte
// words, each of which has a 24-bit sample in its high bytes, or up to two 16-bit samples of one frame.
func SplitSamples(t ir.Target, sampleBytes, channelCount int, nonTemporal bool) *ir.Program {
	c := sampleEmitter{sampleBytes: sampleBytes, samplesPerWord: 4 / sampleBytes, planeCount: channelCount}
	c.elementBytes, c.channelCount = 4, intmath.CeilDiv(channelCount, c.samplesPerWord)
	c.describeSamples(t, nonTemporal) // only collects the constants
	c.describeSamples(t, nonTemporal)
	return c.Finish()
}

// A sampleEmitter has one channel for each word of a frame.
type sampleEmitter struct {
	channelEmitter
	sampleBytes, samplesPerWord, planeCount int
}

func (c *sampleEmitter) describeSamples(t ir.Target, nonTemporal bool) {
	c.Builder = ir.NewBuilder(t, kernel.Spec{
		Name:   fmt.Sprintf("splitInt%dBy%dToFloat32%s", 8*c.sampleBytes, c.planeCount, getStoreSuffix(nonTemporal)),
		Family: kernel.SplitSamples, ElementBytes: c.sampleBytes, TileX: c.planeCount, NonTemporal: nonTemporal,
	})
	if len(c.constants) > 0 {
		c.constantTable = c.Table(slices.Concat(c.constants...))
	}
	args, dst, src := c.Param(ir.Args), c.Param(ir.Dst), c.Param(ir.Src)
	control, planeOffsets := c.Read(ir.Field(args, "Control")), c.Read(ir.Field(args, "DstRows"))
	scale := c.Vector(ir.Op{Code: ir.OpBroadcast, Mem: ir.At(control, 0), Size: 4})
	bias := c.Vector(ir.Op{Code: ir.OpBroadcast, Mem: ir.At(control, 4), Size: 4})
	// Non-temporal stores need a whole line of each plane. Ordinary ones get it if the registers suffice.
	roundLength, frameCount := c.Width/c.elementBytes, kernel.SampleBatch
	if !nonTemporal && frameCount/roundLength*c.channelCount > t.VectorRegisterCount/2 {
		frameCount = roundLength
	}
	remaining, loop := c.Read(ir.Field(args, "Size")), c.NewBoundLabel()
	var rounds [][]ir.Vector
	for first := 0; first < frameCount; first += roundLength {
		words := c.loadWords(src, first)
		if c.channelCount > 1 {
			words = c.splitLanes(words)
		}
		rounds = append(rounds, words)
	}
	for planeIndex := range c.planeCount {
		plane := ir.Mem{Base: dst, Index: c.Read(ir.At(planeOffsets, planeIndex*wordBytes))}
		for i, words := range rounds {
			samples := words[planeIndex/c.samplesPerWord]
			if c.samplesPerWord == 2 && planeIndex%2 == 0 {
				samples = c.Shift(ir.OpShiftLeft, 4, samples, 16)
			}
			samples = c.Shift(ir.OpShiftRightSigned, 4, samples, 32-8*c.sampleBytes)
			product := c.Compute(ir.OpMulFloats, 4, c.Compute(ir.OpInt32ToFloat, 4, samples), scale)
			c.Store(plane.Plus(i*c.Width), c.Compute(ir.OpAddFloats, 4, product, bias), nonTemporal)
		}
	}
	c.Advance(dst, 4*frameCount)
	c.Advance(src, frameCount*c.planeCount*c.sampleBytes)
	c.Advance(remaining, -frameCount)
	c.JumpIfConst(remaining, ir.Greater, 0, loop)
}

// loadWords returns the input of splitLanes, from frame first on.
func (c *sampleEmitter) loadWords(src ir.Scalar, first int) []ir.Vector {
	const laneLength = laneBytes / 4
	frameBytes, storedBytes := c.planeCount*c.sampleBytes, c.sampleBytes*c.samplesPerWord // of a word
	getWordOffset := func(word int) int { return word/c.channelCount*frameBytes + word%c.channelCount*storedBytes }
	if c.channelCount == 1 {
		return []ir.Vector{c.Load(ir.At(src, first*frameBytes))}
	}
	vectors, controls := make([]ir.Vector, c.channelCount), memoize(func(bytes string) ir.Vector { return c.getConstant([]byte(bytes)) })
	identity := makeBytes(c.Width, func(i int) int { return i % laneBytes })
	for i := range vectors {
		start := getWordOffset(i * laneLength)
		vectors[i] = c.LoadLanes(func(lane int) ir.Mem { return ir.At(src, (first+lane*laneLength)*frameBytes+start) })
		control := makeBytes(c.Width, func(k int) int {
			return getWordOffset(i*laneLength+k%laneBytes/4) - start + max(k%4-(4-storedBytes), 0)
		})
		if !slices.Equal(control, identity) {
			vectors[i] = c.Apply(ir.OpShuffle, vectors[i], controls(string(control)))
		}
	}
	return vectors
}
