package plan

import (
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
)

// canInterleave reports whether the blocks of s are a few long sequential streams beyond L2.
func (p *problem) canInterleave(s *Schedule) bool {
	if s.BufferSrc || s.Prefetch || p.InPlace || p.Indirection != 0 || p.getWorkingSetBytes() <= 2*p.L2Bytes || p.fitsL1() {
		return false
	}
	defer p.ints.releaseTo(p.ints.wholeLength)
	b := p.getBlocking(s)
	dstRowCount, srcRowCount := p.dst.getFootprint(b.subBlock, sourceGapBytes).rowCount, p.src.getFootprint(b.subBlock, sourceGapBytes).rowCount
	return min(dstRowCount, srcRowCount) == 1 && max(dstRowCount, srcRowCount) <= p.StreamCount && (b.partCount > 1 || s.BufferDst)
}

func (p *problem) setInterleavedSubBlock(b *blocking) {
	b.subBlock, b.partLoop = p.shrinkBlock(b, p.InterleavedBytes)
	b.partCount = p.InterleavedStreamCount / p.src.getFootprint(b.subBlock, sourceGapBytes).rowCount
	if b.partCount < 2 {
		return
	}
	b.subBlock, b.partLoop = p.shrinkBlock(b, p.InterleavedBytes/b.partCount)
	// An odd number of sub-blocks gives the parts different offsets in a page, and so different cache sets.
	roundExtent := b.partCount * b.subBlock[b.partLoop]
	if roundCount := b.block[b.partLoop] / roundExtent; roundCount > 1 && b.block[b.partLoop] < p.fullExtents[b.partLoop] {
		b.block[b.partLoop] = (roundCount - 1 | 1) * roundExtent
	}
}

// shrinkBlock shortens the loops of the block until it has about byteCount bytes. It starts with the
// loop that spans the most memory on both sides, which it returns.
func (p *problem) shrinkBlock(b *blocking, byteCount int) (e extents, firstLoop int) {
	e, firstLoop = p.ints.clone(b.block), -1
	for {
		loop, maxSpan := -1, -1
		for i, extent := range e {
			if span := extent * min(p.dst.strides[i], intmath.Abs(p.src.strides[i])); extent > b.minimum[i] && span > maxSpan {
				loop, maxSpan = i, span
			}
		}
		if loop < 0 || e.getVolume()*p.unitBytes <= 2*byteCount {
			return e, max(firstLoop, 0)
		}
		stepBytes := e.getVolume() * p.unitBytes / e[loop] * b.minimum[loop]
		if e[loop] = max(byteCount/stepBytes, 1) * b.minimum[loop]; firstLoop < 0 {
			firstLoop = loop
		}
	}
}

// divideIntoParts returns the extents of a part of the block e, and the index along partLoop at which
// each part starts, or e and nil. The last part ends with e, and so may overlap the previous one.
func (l *lowering) divideIntoParts(e extents) (part extents, starts []int) {
	loop := l.partLoop
	count := min(l.partCount, e[loop]/l.subBlock[loop])
	if count < 2 {
		return e, nil
	}
	part, starts = l.ints.clone(e), l.ints.allocate(count)
	part[loop] = intmath.RoundUp(intmath.CeilDiv(e[loop], count), l.minimum[loop])
	for i := range starts {
		starts[i] = min(i*part[loop], e[loop]-part[loop])
	}
	return part, starts
}

// repeatInParts extends the calls of a sub-block to the same sub-block of each part. The parts have
// consecutive regions of each buffer.
func (l *lowering) repeatInParts(calls []Call, starts []int, src *operandStrides, srcSpace Space) {
	pitch := intmath.RoundUp(l.reservedBytes, lineBytes) | lineBytes
	l.pass.BufferBytes = max(l.pass.BufferBytes, pitch*len(starts))
	for i := range calls {
		c := &calls[i]
		steps, operandRows := c.Args.Steps, c.Args.SrcRows
		c.Args.Steps = l.memory.steps.allocate(len(steps) * len(starts))[:0]
		if c.OperandSpace != Dst {
			c.Args.SrcRows = l.ints.allocate(len(operandRows) * len(starts))[:0]
		}
		for part, start := range starts {
			var offsets [SpaceCount]int
			for space := Buffer0; space < SpaceCount; space++ {
				offsets[space] = part * pitch
			}
			offsets[srcSpace] = 0
			l.advanceOffsets(&offsets, l.partLoop, start, src, srcSpace)
			for j, step := range steps {
				c.Args.Steps = append(c.Args.Steps, kernel.Step{Dst: step.Dst + offsets[c.DstSpace], Src: step.Src + offsets[c.SrcSpace]})
				if c.OperandSpace != Dst {
					c.Args.SrcRows = append(c.Args.SrcRows, operandRows[j]+offsets[c.OperandSpace])
				}
			}
		}
	}
}
