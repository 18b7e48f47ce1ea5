package plan

import (
	"cmp"
	"math/bits"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
)

// maxShuffleOutputCount keeps a shuffle's control well inside L1.
const maxShuffleOutputCount = 32

// A ShuffleRule gives the tile of a shuffle its extent along each loop whose stride is less than a vector.
type ShuffleRule uint8

const (
	wholeNest ShuffleRule = iota
	exactVectors
	atLeastOneVector
	atMostOneVector
	atMostTwoVectors
	shuffleRuleCount
	// oneDstVector is the rule of strided shuffles: the first loops, as far as they fill one vector of the destination.
	oneDstVector
)

func (p *problem) setShuffleTile(tile extents, vectorBytes int, rule ShuffleRule) {
	if rule == wholeNest {
		copy(tile, p.fullExtents)
		return
	}
	for i := 1; i < len(tile); i++ {
		if tile[i] = 1; rule == oneDstVector {
			if rowBytes := tile[:i].getVolume(); p.dst.strides[i] == rowBytes {
				tile[i] = max(min(vectorBytes/rowBytes, p.fullExtents[i]), 1)
			}
			continue
		}
		for _, stride := range [...]int{p.dst.strides[i], intmath.Abs(p.src.strides[i])} {
			if 0 < stride && stride < vectorBytes {
				extent := vectorBytes / stride
				switch rule {
				case exactVectors:
					extent = vectorBytes >> bits.TrailingZeros(uint(stride))
				case atLeastOneVector:
					extent = intmath.CeilDiv(vectorBytes, stride)
				case atMostTwoVectors:
					extent = 2 * vectorBytes / stride
				}
				tile[i] = max(tile[i], min(extent, p.fullExtents[i]))
			}
		}
	}
}

// addShuffleKernels adds the best tiling of each group of shuffles. A group is consecutive kernels
// that differ only in their numbers of inputs and outputs.
func (c *candidateList) addShuffleKernels() {
	byteCount := c.GetByteCount()
	if c.getRunBytes() >= lineBytes || len(c.Kernels.Shuffles) == 0 {
		return
	}
	// A tile kernel without overlap does the same moves without a control.
	if len(c.list) > 0 && byteCount > maxShuffleOutputCount*lineBytes {
		if k := c.list[0].Kernel; k.Family != kernel.Run && k.TileX*k.TileY*k.ElementBytes >= lineBytes && c.x.length >= 4*k.TileX && c.y.length >= 4*k.TileY {
			return
		}
	}
	alignment := c.getRunBytes()
	for _, l := range c.loops[1:] {
		alignment |= l.Dst | l.Src
	}
	defer c.ints.releaseTo(c.ints.wholeLength)
	tile := c.newUnitExtents()
	c.addStridedShuffle(tile)
	for remaining := c.Kernels.Shuffles; len(remaining) > 0; {
		k, n := remaining[0], 1
		for n < len(remaining) && remaining[n].ShuffleKind == k.ShuffleKind && remaining[n].ElementBytes == k.ElementBytes && (remaining[n].Outputs == 0) == (k.Outputs == 0) {
			n++
		}
		group := remaining[:n]
		remaining = remaining[n:]
		minOutputCost := float64(k.ExtraCost)
		if k.Outputs > 0 {
			minOutputCost = 0.8 * float64(k.Cost) / float64(k.Outputs)
		}
		best := kernelCandidate{cycles: c.getLimit()}
		if alignment%k.ElementBytes != 0 || minOutputCost*c.InstructionCycles*float64(byteCount) > best.cycles*float64(k.Width*k.Batch) {
			continue
		}
		previousVolume := 0
		for rule := range shuffleRuleCount {
			c.setShuffleTile(tile, k.Width, rule)
			if volume := tile.getVolume(); volume != previousVolume && volume <= maxShuffleOutputCount*k.Width {
				previousVolume = volume
				c.improveShuffle(&best, group, tile, rule)
			}
		}
		if best.Kernel != nil {
			c.add(best)
		}
	}
}

// addStridedShuffle adds the kernel for a destination that is contiguous over a lane, and that one loop
// continues. That suits reversed and stepped sources, and short axes that are permuted in place. tile is scratch.
func (c *candidateList) addStridedShuffle(tile extents) {
	c.setShuffleTile(tile, kernel.LaneBytes, oneDstVector)
	loop := tile.findFirstBelow(c.fullExtents)
	if loop < 0 || c.planeLoop != 0 || tile.getVolume() != kernel.LaneBytes || c.dst.strides[loop]*tile[loop] != kernel.LaneBytes {
		return
	}
	for _, k := range c.Kernels.StridedShuffles {
		s := shuffleShape{kernel: k, in: c.src.getFootprint(tile, k.Width-1)}
		if c.fullExtents[loop] >= k.TileY*tile[loop] && k.Inputs >= s.countVectors(s.in) && (!s.needsPaddedSource() || c.canPadSource()) {
			c.addTiling(Tiling{Kernel: k, UnrolledLoop: uint8(loop), ShuffleRule: oneDstVector})
			return
		}
	}
}

// A shuffleShape is the vectors of a shuffle's tile.
type shuffleShape struct {
	kernel  *kernel.Kernel
	tile    extents
	in, out footprint
}

func (p *problem) getShuffleShape(k *kernel.Kernel, tile extents) shuffleShape {
	if k.Strided { // the shape of one output
		tile = p.newUnitExtents()
		p.setShuffleTile(tile, k.Width, oneDstVector)
	}
	dstGapBytes := 0
	if k.IsMasked() {
		dstGapBytes = k.Width - 1
	}
	return shuffleShape{k, tile, p.src.getFootprint(tile, k.Width-1), p.dst.getFootprint(tile, dstGapBytes)}
}

func (s *shuffleShape) countVectors(f footprint) int {
	return f.rowCount * intmath.CeilDiv(f.rowBytes, s.kernel.Width)
}

// needsPaddedSource reports whether the kernel would load more than a source row.
func (s *shuffleShape) needsPaddedSource() bool {
	return !s.kernel.IsMasked() && s.in.rowBytes < s.kernel.Width
}

// improveShuffle replaces best if a kernel of the group moves tile in fewer cycles. Without masks,
// every vector must be inside a row, and every byte of a destination row must be the tile's.
func (p *problem) improveShuffle(best *kernelCandidate, group []*kernel.Kernel, tile extents, rule ShuffleRule) {
	s := p.getShuffleShape(group[0], tile)
	if !s.kernel.IsMasked() && s.out.rowBytes < s.kernel.Width || s.needsPaddedSource() && !p.canPadSource() || tile[p.planeLoop] != p.fullExtents[p.planeLoop] {
		return
	}
	inputCount, outputCount := s.countVectors(s.in), s.countVectors(s.out)
	for _, s.kernel = range group {
		k := s.kernel
		if k.Inputs < inputCount || outputCount > cmp.Or(k.Outputs, maxShuffleOutputCount) || k.ShuffleKind == kernel.TransposeShuffle && k.Inputs != inputCount {
			continue
		}
		t := Tiling{Kernel: k, ShuffleRule: rule}
		cycles := p.estimateKernelCycles(t, tile, p.fullExtents, 0)
		if cycles < best.cycles && (k.ShuffleKind != kernel.TransposeShuffle || p.encodeControl(&s) != nil) {
			*best = kernelCandidate{Tiling: t, cycles: cycles}
		}
		return
	}
}

// canPadSource reports whether the whole source is shorter than a lane, as a broadcast value is, and
// is written often enough to amortize a copy to a buffer that a vector can be loaded from.
func (p *problem) canPadSource() bool {
	f := p.src.getFootprint(p.fullExtents, kernel.LaneBytes)
	return f.rowCount == 1 && f.rowBytes < kernel.LaneBytes && p.GetByteCount() >= 4*lineBytes && p.Indirection == 0
}

// getVectorStart returns the offset of vector index of a row. Without masks the last one ends with the row.
func (s *shuffleShape) getVectorStart(f footprint, index int) int {
	if s.kernel.IsMasked() {
		return index * s.kernel.Width
	}
	return max(min(index*s.kernel.Width, f.rowBytes-s.kernel.Width), 0)
}

// encodeControl traces each byte of the tile from its input to its output. It returns nil if the
// kernel cannot do that.
func (p *problem) encodeControl(s *shuffleShape) []byte {
	defer p.ints.releaseTo(p.ints.wholeLength)
	k := s.kernel
	inPitch, outPitch := intmath.RoundUp(s.in.rowBytes, k.Width), intmath.RoundUp(s.out.rowBytes, k.Width)
	in, out := p.packRows(&p.src, s.tile, s.in, inPitch), p.packRows(&p.dst, s.tile, s.out, outPitch)
	inOffsets := p.listOffsets(in.strides, out.order, s.tile, allLoops, -s.in.rowStart)

	sources := p.ints.allocate(s.out.rowCount * outPitch)
	for i := range sources {
		sources[i] = -1
	}
	lastVector := inPitch - k.Width
	overlapBytes := lastVector - s.getVectorStart(s.in, lastVector/k.Width)
	for i, outOffset := range p.listOffsets(out.strides, out.order, s.tile, allLoops, 0) {
		sources[outOffset] = inOffsets[i]
		if overlapBytes != 0 && inOffsets[i]%inPitch >= lastVector {
			sources[outOffset] += overlapBytes
		}
	}

	vectorsPerRow := outPitch / k.Width
	outputCount := max(s.out.rowCount*vectorsPerRow, k.Outputs)
	control := p.bytes.allocate(k.ControlBytes(outputCount) + lineBytes)
	control = control[kernel.BytesToLineBoundary(control):]
	for output := range outputCount {
		i := output
		if i >= s.out.rowCount*vectorsPerRow {
			i = 0
		}
		outputSources := sources[i/vectorsPerRow*outPitch+s.getVectorStart(s.out, i%vectorsPerRow):][:k.Width]
		if !k.CanEncode(outputSources) {
			return nil
		}
		k.Encode(control, output, outputSources)
	}
	return control
}

// listVectors returns the offsets of the tile's vectors on one side. It repeats the first up to minCount.
func (p *problem) listVectors(s *shuffleShape, side *operandStrides, f footprint, minCount int) []int {
	offsets := p.ints.allocate(max(s.countVectors(f), minCount))[:0]
	for _, row := range p.listOffsets(side.strides, side.order, s.tile, f.rowLoops, f.rowStart) {
		for i := range intmath.CeilDiv(f.rowBytes, s.kernel.Width) {
			offsets = append(offsets, row+s.getVectorStart(f, i))
		}
	}
	for len(offsets) < minCount {
		offsets = append(offsets, offsets[0])
	}
	return offsets
}
