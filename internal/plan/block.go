package plan

import (
	"github.com/strided/strided/internal/kernel"
)

// MaxBlockBytes bounds the work between two preemption points, since assembly has none. Only a
// single element that contains pointers can exceed it.
const MaxBlockBytes = 256 << 10

// A blocking is the extents of a schedule. A remainder that is shorter than minimum joins the block
// or sub-block before it.
type blocking struct {
	tile, minimum, subBlock, block extents
	// An interleaved block is divided along partLoop into partCount parts, whose sub-blocks move together.
	partLoop, partCount int
}

func (p *problem) getBlocking(s *Schedule) blocking {
	b := blocking{tile: p.getTile(s.Tiling)}
	if p.isOneBlock(s, b.tile) {
		b.minimum, b.subBlock, b.block = b.tile, p.fullExtents, p.fullExtents
		return b
	}
	b.minimum = p.getMinimumBlock(s, b.tile)
	b.block = p.growBlock(s, &b)
	b.subBlock = b.block
	if s.Interleaved {
		p.setInterleavedSubBlock(&b)
	} else if !s.TilesAlongSrc && (s.BufferDst || s.Kernel == nil && !p.convertsInOneCall(s, b.block)) {
		b.subBlock = p.ints.clone(b.minimum)
		for maxBytes := p.getMaxSubBlockBytes(s); ; {
			if loop := b.subBlock.findFirstBelow(b.block); loop < 0 || !p.tryDouble(b.subBlock, b.minimum, b.block, loop, maxBytes) {
				break
			}
		}
	}
	return b
}

// isOneBlock reports whether the whole nest fits the limits of one call and, unless s is undivided, L1.
func (p *problem) isOneBlock(s *Schedule, tile extents) bool {
	if s.Kernel == nil {
		return p.GetByteCount() <= p.getMaxSubBlockBytes(s)
	}
	return (s.Undivided || p.fitsL1()) && p.GetByteCount() <= p.getMaxBlockBytes(s, tile)
}

func (p *problem) fitsL1() bool { return p.GetByteCount() <= p.L1Bytes/2 }

// getMaxSubBlockBytes counts the wider side of a conversion, which has two buffers of its widest type.
func (p *problem) getMaxSubBlockBytes(s *Schedule) int {
	if s.Kernel != nil {
		return p.SubBlockBytes
	}
	byteCount := p.SubBlockBytes * p.unitBytes / p.getWidestBytes() / min(len(p.steps), 2)
	if s.NonTemporal { // so that the work on a sub-block overlaps the stores of the previous one
		byteCount /= 2
	}
	return byteCount
}

func (p *problem) getMaxBlockBytes(s *Schedule, tile extents) int {
	maxBytes, k := MaxBlockBytes, s.Kernel
	if s.BufferSrc || s.BufferDst || s.Prefetch || k == nil || !k.Strided {
		maxBytes = min(maxBytes, p.MaxBufferedBlockBytes)
	}
	if k == nil && s.TilesAlongSrc { // the whole block passes through the buffers
		maxBytes = min(maxBytes, maxBytes*p.unitBytes/p.getWidestBytes())
	}
	if s.Parallel {
		maxBytes = min(maxBytes, max(p.GetByteCount()/p.MinParallelBlockCount, 2*p.MinBlockBytes))
	}
	if k != nil && !k.Strided && k.Family != kernel.Transpose {
		maxBytes = min(maxBytes, p.MaxTableLength*min(tile.getVolume(), maxBytes))
	}
	return maxBytes
}

// tryDouble doubles one extent of e, up to limit. It fails if e, with the longest remainders that
// can join it, would exceed maxBytes. All growth goes through here, which enforces [MaxBlockBytes].
func (p *problem) tryDouble(e, minimum, limit extents, loop, maxBytes int) bool {
	previous := e[loop]
	e[loop] += min(previous, limit[loop]-previous)
	byteCount := p.unitBytes
	for i, extent := range e {
		byteCount *= extent + min(minimum[i]-1, limit[i]-extent)
	}
	if byteCount > min(maxBytes, MaxBlockBytes) {
		e[loop] = previous
	}
	return e[loop] != previous
}

// getMinimumBlock grows the tile to the rows that buffers, non-temporal stores and conversion kernels need.
func (p *problem) getMinimumBlock(s *Schedule, tile extents) extents {
	e := extents(p.ints.clone(tile))
	if p.planeLoop != 0 {
		e[p.planeLoop] = p.fullExtents[p.planeLoop]
	}
	growRows := func(side *operandStrides, gapBytes, minRowBytes int) {
		for {
			loop, rowBytes := side.findRowLoop(e, p.fullExtents, gapBytes)
			if loop < 0 || rowBytes >= minRowBytes || !p.tryDouble(e, e, p.fullExtents, loop, 4*p.SubBlockBytes) {
				return
			}
		}
	}
	if s.Kernel == nil {
		growRows(&p.dst, p.dst.unitBytes-1, max(lineBytes, kernel.ConvertBatch*p.dst.unitBytes))
		growRows(&p.src, sourceGapBytes, max(lineBytes, kernel.ConvertBatch*p.src.unitBytes))
	} else if s.BufferDst || s.NonTemporal {
		growRows(&p.dst, 0, lineBytes)
		growRows(&p.src, sourceGapBytes, lineBytes)
	}
	return e
}

// growBlock lengthens the rows of the side that is further from its length in s, and exceeds neither.
// A block that is then small grows along loops that lengthen no row.
func (p *problem) growBlock(s *Schedule, b *blocking) extents {
	e, maxBytes := extents(p.ints.clone(b.minimum)), p.getMaxBlockBytes(s, b.tile)
	for {
		dstLoop, dstRowBytes := p.dst.findRowLoop(e, p.fullExtents, sourceGapBytes)
		srcLoop, srcRowBytes := p.src.findRowLoop(e, p.fullExtents, sourceGapBytes)
		// A row with gaps ends short of its nominal length.
		growsDst, growsSrc := dstLoop >= 0 && dstRowBytes*4 < s.DstRowBytes*3, srcLoop >= 0 && srcRowBytes*4 < s.SrcRowBytes*3
		loop := -1
		switch {
		case dstLoop == srcLoop && dstLoop >= 0:
			if growsDst && growsSrc || e.getVolume()*p.unitBytes < p.MinBlockBytes && (s.Kernel == nil || s.Kernel.Family != kernel.Transpose) {
				loop = dstLoop
			}
		case growsSrc && (!growsDst || int64(srcRowBytes)*int64(s.DstRowBytes) < int64(dstRowBytes)*int64(s.SrcRowBytes)):
			loop = srcLoop
		case growsDst:
			loop = dstLoop
		}
		for i := 0; loop < 0 && i < len(e) && e.getVolume()*p.unitBytes < p.MinBlockBytes; i++ {
			if i != dstLoop && i != srcLoop && e[i] < p.fullExtents[i] {
				loop = i
			}
		}
		if loop < 0 || !p.tryDouble(e, b.minimum, p.fullExtents, loop, maxBytes) {
			return e
		}
	}
}
