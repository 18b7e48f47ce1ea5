package describe

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// Channels describes a [kernel.Split] or a [kernel.Merge], on vectors of at most two lanes. Every
// store is a whole vector. Up to four channels, a tile has a whole cache line of each plane.
func Channels(t ir.Target, family kernel.Family, elementBytes, channelCount int, nonTemporal bool) *ir.Program {
	return (&channelEmitter{elementBytes: elementBytes, channelCount: channelCount}).finish(t, family, nonTemporal)
}

// ShortMerge describes a [kernel.Merge] whose tile has half a cache line of each plane.
func ShortMerge(t ir.Target, elementBytes, channelCount int) *ir.Program {
	return (&channelEmitter{elementBytes: elementBytes, channelCount: channelCount, isShort: true}).finish(t, kernel.Merge, false)
}

type channelEmitter struct {
	*ir.Builder
	elementBytes, channelCount int
	isShort                    bool

	constants       [][]byte
	constantTable   ir.Scalar
	constantVectors []ir.Vector // empty if they do not fit the registers
}

// finish describes the kernel twice. The first time counts the constants, which decides whether they stay in registers.
func (c *channelEmitter) finish(t ir.Target, family kernel.Family, nonTemporal bool) *ir.Program {
	c.describe(t, family, nonTemporal)
	return c.describe(t, family, nonTemporal).Finish()
}

func (c *channelEmitter) describe(t ir.Target, family kernel.Family, nonTemporal bool) *ir.Builder {
	n, planeBytes := c.channelCount, lineBytes
	if n > 4 || c.isShort {
		planeBytes = 2 * laneBytes
	}
	name, rowsField, x, y := "split", "DstRows", n, planeBytes/c.elementBytes
	if family == kernel.Merge {
		name, rowsField, x, y = "merge", "SrcRows", y, x
	}
	if c.isShort {
		name = "shortMerge"
	}
	spec := newSpec(fmt.Sprintf("%s%dBy%d", name, c.elementBytes, n), family, Variant{true, nonTemporal})
	spec.ElementBytes, spec.TileX, spec.TileY, spec.Width = c.elementBytes, x, y, t.Width
	c.Builder = ir.NewBuilder(t, spec)
	args := c.Param(ir.Args)

	const temporaryVectorCount, loopScalarCount = 3, 8
	if len(c.constants) > 0 {
		c.constantTable = c.Table(slices.Concat(c.constants...))
	}
	if len(c.constants)+2*n+temporaryVectorCount <= t.VectorRegisterCount {
		for i := range c.constants {
			c.constantVectors = append(c.constantVectors, c.Load(ir.At(c.constantTable, i*c.Width)))
		}
	}
	rows := c.Read(ir.Field(args, rowsField))
	getRowOffset := func(channel int) ir.Scalar { return c.Read(ir.At(rows, channel*wordBytes)) }
	if n+loopScalarCount <= t.ScalarRegisterCount {
		getRowOffset = memoize(getRowOffset)
		for channel := range n {
			getRowOffset(channel)
		}
	}

	emitStridedLoops(c.Builder, args, func(dst, src ir.Scalar) {
		if family == kernel.Split {
			c.emitSplit(func(channel int) ir.Mem { return ir.Mem{Base: dst, Index: getRowOffset(channel)} }, src, planeBytes)
		} else {
			c.emitMerge(dst, func(channel int) ir.Mem { return ir.Mem{Base: src, Index: getRowOffset(channel)} }, planeBytes)
		}
	})
	return c.Builder
}

// emitSplit loads each lane from its own frames, so that no shuffle crosses lanes.
func (c *channelEmitter) emitSplit(getPlane func(channel int) ir.Mem, src ir.Scalar, planeBytes int) {
	n, rounds := c.channelCount, [][]ir.Vector(nil)
	for offset := 0; offset < planeBytes; offset += c.Width {
		vectors := make([]ir.Vector, n)
		for i := range vectors {
			if n <= c.Target.MaxChannelCount {
				vectors[i] = c.Vector(ir.Op{Code: ir.OpLoadChannel, Mem: ir.At(src, offset*n), Size: c.elementBytes, Imm: i})
			} else {
				vectors[i] = c.LoadLanes(func(l int) ir.Mem { return ir.At(src, (offset+l*laneBytes)*n+i*laneBytes) })
			}
		}
		if n > c.Target.MaxChannelCount {
			vectors = c.splitLanes(vectors)
		}
		rounds = append(rounds, vectors)
	}
	for channel := range n {
		plane := getPlane(channel)
		for round, vectors := range rounds {
			c.Store(plane.Plus(round*c.Width), vectors[channel], c.NonTemporal)
		}
	}
}

func (c *channelEmitter) emitMerge(dst ir.Scalar, getPlane func(channel int) ir.Mem, planeBytes int) {
	n := c.channelCount
	for offset := 0; offset < planeBytes; offset += c.Width {
		vectors, packed := make([]ir.Vector, n), ir.At(dst, offset*n)
		for channel := range vectors {
			vectors[channel] = c.Load(getPlane(channel).Plus(offset))
		}
		if n <= c.Target.MaxChannelCount {
			c.Emit(ir.Op{Code: ir.OpStoreChannels, In: vectors, Mem: packed, Size: c.elementBytes})
			continue
		}
		// In memory the first lanes of all vectors precede the second ones.
		vectors = c.mergeLanes(vectors, c.elementBytes)
		if n == 2 && c.isShort { // Stores of lanes are slower in L1, and faster to L3.
			for i := range 2 * n {
				c.StoreLane(vectors[i%n], i/n, packed.Plus(i*laneBytes))
			}
			continue
		}
		for i, v := range vectors {
			if first, second := 2*i, 2*i+1; c.Width > laneBytes {
				op := ir.Op{Code: ir.OpUnzipLanes, In: []ir.Vector{vectors[first%n], vectors[second%n]}, Imm: first / n}
				if second == n {
					op.Code, op.Imm = ir.OpBlendWords, 0xf0
				}
				v = c.Vector(op)
			}
			c.Store(packed.Plus(i*c.Width), v, c.NonTemporal)
		}
	}
}

// splitLanes turns consecutive lanes of packed frames into one lane for each channel.
func (c *channelEmitter) splitLanes(vectors []ir.Vector) []ir.Vector {
	n, unitBytes := len(vectors), c.elementBytes
	unitCount := laneBytes / unitBytes
	if n%2 == 1 {
		// n is coprime to unitCount, so the elements of a channel all have different positions in their lanes.
		planes := make([]ir.Vector, n)
		for channel := range planes {
			blended := c.blendUnits(vectors, unitBytes, func(position int) int { return findPackedLane(position, channel, n, unitCount) })
			planes[channel] = c.shuffleUnits(blended, unitBytes, func(frame int) int { return (frame*n + channel) % unitCount })
		}
		return planes
	}
	if frameCount := unitCount / n; bits.OnesCount(uint(n)) == 1 && frameCount > 1 {
		for i, v := range vectors {
			vectors[i] = c.shuffleUnits(v, unitBytes, func(position int) int { return position%frameCount*n + position/frameCount })
		}
		unitBytes = laneBytes / n
	}
	return emitPerfectShuffles(c.Builder, vectors, unitBytes)
}

// emitPerfectShuffles is splitLanes for one channel or an even number. A perfect shuffle doubles each index
// modulo the unit count minus 1. Doing so once for each bit of a position in a lane is the transposition.
func emitPerfectShuffles(b *ir.Builder, vectors []ir.Vector, unitBytes int) []ir.Vector {
	for n, size := len(vectors), unitBytes; n > 1 && size < laneBytes; size *= 2 {
		var zipped []ir.Vector
		for i := range n / 2 {
			low, high := emitZip(b, vectors[i], vectors[i+n/2], unitBytes)
			zipped = append(zipped, low, high)
		}
		vectors = zipped
	}
	return vectors
}

// findPackedLane returns the index of the packed lane that has an element of channel at position.
func findPackedLane(position, channel, channelCount, unitCount int) (index int) {
	for (index*unitCount+position)%channelCount != channel {
		index++
	}
	return index
}

// mergeLanes is the inverse of splitLanes, for units of any size.
func (c *channelEmitter) mergeLanes(planes []ir.Vector, unitBytes int) []ir.Vector {
	n, unitCount := len(planes), laneBytes/unitBytes
	if n == 1 || unitCount == 1 {
		return planes
	}
	if n%2 == 0 {
		low, high := make([]ir.Vector, n/2), make([]ir.Vector, n/2)
		for i := range low {
			low[i], high[i] = emitZip(c.Builder, planes[2*i], planes[2*i+1], unitBytes)
		}
		return slices.Concat(c.mergeLanes(low, 2*unitBytes), c.mergeLanes(high, 2*unitBytes))
	}
	positioned, packed := make([]ir.Vector, n), make([]ir.Vector, n)
	for channel, plane := range planes {
		positioned[channel] = c.shuffleUnits(plane, unitBytes, func(position int) int {
			return (findPackedLane(position, channel, n, unitCount)*unitCount + position) / n
		})
	}
	for i := range packed {
		packed[i] = c.blendUnits(positioned, unitBytes, func(position int) int { return (i*unitCount + position) % n })
	}
	return packed
}

// shuffleUnits returns the vector that has, at each position of a lane, the unit of v at getSource(position).
func (c *channelEmitter) shuffleUnits(v ir.Vector, unitBytes int, getSource func(position int) int) ir.Vector {
	control := makeBytes(c.Width, func(i int) int { return getSource(i%laneBytes/unitBytes)*unitBytes + i%unitBytes })
	if slices.IsSorted(control[:laneBytes]) {
		return v
	}
	return c.Apply(ir.OpShuffle, v, c.getConstant(control))
}

// blendUnits returns the vector that has, at each position of a lane, the unit of vectors[getSource(position)].
func (c *channelEmitter) blendUnits(vectors []ir.Vector, unitBytes int, getSource func(position int) int) ir.Vector {
	result := vectors[getSource(0)]
	// Positions that are congruent modulo len(vectors) have one source, so all blends share their masks.
	for position := 1; position < min(len(vectors), laneBytes/unitBytes); position++ {
		source, wordMask := getSource(position), 0
		mask := makeBytes(c.Width, func(i int) int {
			if getSource(i%laneBytes/unitBytes) != source {
				return 0
			}
			wordMask |= 1 << (i / 4)
			return 0xff
		})
		if unitBytes >= 4 && c.Width == 2*laneBytes {
			result = c.Vector(ir.Op{Code: ir.OpBlendWords, In: []ir.Vector{result, vectors[source]}, Imm: wordMask})
		} else {
			result = c.Apply(ir.OpSelect, c.getConstant(mask), vectors[source], result)
		}
	}
	return result
}

func (c *channelEmitter) getConstant(value []byte) ir.Vector {
	i := slices.IndexFunc(c.constants, func(known []byte) bool { return slices.Equal(known, value) })
	if i < 0 {
		i, c.constants = len(c.constants), append(c.constants, value)
	}
	if len(c.constantVectors) > 0 {
		return c.constantVectors[i]
	}
	return c.Load(ir.At(c.constantTable, i*c.Width))
}
