package plan

import (
	"slices"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
)

// maxSlotCount bounds the partial line buffer. Rows beyond it share slots, which is correct but slower.
const maxSlotCount = 16 << 10

// A lowering is the construction of one pass.
type lowering struct {
	*problem
	*Schedule
	blocking
	pass *Pass

	shuffle shuffleShape
	control []byte
	// packingKey numbers the shapes of sub-blocks; see [Call.PackingKey].
	packingKey int
	// reservedBytes is the largest buffer of the sub-block that is being lowered.
	reservedBytes int
}

// Lower returns the pass of a legal schedule.
func (p *problem) Lower(s Schedule) *Pass {
	pass := &p.passes.allocate(1)[0]
	pass.Schedule, pass.Loops, pass.BlockCount = s, p.loops, 1
	l := &p.lowering
	*l = lowering{problem: p, Schedule: &pass.Schedule, pass: pass}
	l.blocking = p.getBlocking(l.Schedule)
	l.prepareShuffle()

	shapes, n := l.lowerOuterLoops(), len(l.block)
	pass.Blocks = p.blocks.allocate(len(shapes) / n)
	for i := range pass.Blocks {
		pass.Blocks[i] = l.lowerBlock(shapes[i*n:][:n])
	}
	if !s.NonTemporal {
		return pass
	}
	pass.Fence = p.Kernels.Fence
	if s.BufferDst {
		l.assignOuterSlots()
	}
	if s.BufferDst || p.hasLongRuns(&s) {
		return pass
	}
	s.BufferDst = p.canBuffer(&p.dst)
	s.NonTemporal = s.BufferDst
	pass.UnalignedFallback = p.Lower(s)
	return pass
}

func (l *lowering) prepareShuffle() {
	if l.Kernel != nil && l.Kernel.Family == kernel.Shuffle {
		l.shuffle = l.getShuffleShape(l.Kernel, l.tile)
		l.control = l.encodeControl(&l.shuffle)
	}
}

// lowerOuterLoops sets the loops over blocks, and returns the extents of each of the pass's Blocks, concatenated.
func (l *lowering) lowerOuterLoops() []int {
	if slices.Equal(l.block, l.fullExtents) {
		return l.block
	}
	// The first loops continue the rows of the two sides. The others go by their smaller stride.
	first, second := l.getBlockLoop(l.BlocksAlongSrc, l.block), l.getBlockLoop(!l.BlocksAlongSrc, l.block)
	order := l.ints.clone(l.dst.order)
	intmath.SortBy(order, func(loop *int) int {
		if i := slices.Index([]int{first, second}, *loop); i >= 0 {
			return i - 2
		}
		return min(l.dst.strides[*loop], intmath.Abs(l.src.strides[*loop]))
	})

	shapes, n := l.ints.clone(l.block), len(l.block)
	l.pass.OuterLoops = l.outerLoops.allocate(n)[:0]
	for _, i := range order {
		extent := l.block[i]
		count, lastExtent := divideLoop(l.fullExtents[i], extent, l.minimum[i])
		outer := OuterLoop{Count: count, Extent: extent, Length: l.fullExtents[i], Strides: Offsets{
			Dst: extent * l.dst.strides[i], Src: extent * l.src.strides[i], Operand: extent * l.formulaStrides[i],
		}}
		if lastExtent != extent {
			start := 0
			if count > 1 {
				start, outer.RemainderBit = len(shapes), len(shapes)/n
				shapes = append(append(l.ints.allocate(2 * start)[:0], shapes...), shapes...)
			}
			for j := start + i; j < len(shapes); j += n {
				shapes[j] = lastExtent
			}
		}
		if count > 1 {
			l.pass.OuterLoops = append(l.pass.OuterLoops, outer)
			l.pass.BlockCount *= count
		}
	}
	return shapes
}

// assignOuterSlots gives the blocks of the innermost outer loop their own slots, if they write
// different rows that the next outer loop continues.
func (l *lowering) assignOuterSlots() {
	if pass := l.pass; len(pass.OuterLoops) > 1 && l.getBlockLoop(l.BlocksAlongSrc, l.block) != l.getBlockLoop(false, l.block) {
		if inner := &pass.OuterLoops[0]; inner.Count <= maxSlotCount/max(pass.SlotCount, 1) {
			inner.Strides.Slot, pass.SlotCount = pass.SlotCount, pass.SlotCount*inner.Count
		}
	}
}

// lowerBlock returns the calls that move a block of extents e.
func (l *lowering) lowerBlock(e extents) Block {
	var sourceCalls []Call
	src, srcSpace := l.src, Src
	if l.BufferSrc || l.control != nil && l.shuffle.needsPaddedSource() {
		sourceCalls, srcSpace = l.calls.allocate(1), Buffer1
		src = l.lowerRowCopy(&sourceCalls[0], e, &l.src, srcSpace, false)
	}
	var calls Block
	if sourceCalls == nil && slices.Equal(l.subBlock, l.block) {
		calls = l.lowerSubBlock(e, &src, srcSpace)
		l.assignSlots(calls)
	} else {
		calls = l.lowerSubBlocks(sourceCalls, e, &src, srcSpace)
	}
	if l.NonTemporal && !l.BufferDst {
		l.useNonTemporalVariants(calls[len(sourceCalls):])
	}
	if l.Prefetch {
		l.addPrefetches(calls[len(sourceCalls):], e)
	}
	if l.planeLoop != 0 {
		l.separatePlanes(&calls[0])
	}
	return calls
}

// lowerSubBlocks appends the calls of each sub-block of e, in the destination's order. Sub-blocks of
// one shape share their tables.
func (l *lowering) lowerSubBlocks(prefix []Call, e extents, src *operandStrides, srcSpace Space) Block {
	n := len(e)
	e, partStarts := l.divideIntoParts(e)
	counts, lastExtents, shape := extents(l.ints.allocate(n)), l.ints.allocate(n), extents(l.ints.allocate(n))
	remainderCount := 0
	for i := range e {
		counts[i], lastExtents[i] = 1, e[i]
		if l.subBlock[i] < l.block[i] {
			counts[i], lastExtents[i] = divideLoop(e[i], l.subBlock[i], l.minimum[i])
		}
		if counts[i] > 1 && lastExtents[i] != l.subBlock[i] {
			remainderCount++
		}
	}
	templates := l.blocks.allocate(1 << remainderCount)
	calls := append(l.calls.allocate(len(prefix) + counts.getVolume()*l.getMaxStageCount())[:0], prefix...)
	for index := range counts.getVolume() {
		var offsets [SpaceCount]int
		remainders := 0
		for i, count := range counts {
			iteration := index % count
			index, shape[i] = index/count, l.subBlock[i]
			if count > 1 && lastExtents[i] != shape[i] {
				remainders = remainders*2 + (iteration+1)/count
			}
			if iteration == count-1 {
				shape[i] = lastExtents[i]
			}
			l.advanceOffsets(&offsets, i, iteration*l.subBlock[i], src, srcSpace)
		}
		if templates[remainders] == nil {
			l.reservedBytes = 0
			if templates[remainders] = l.lowerSubBlock(shape, src, srcSpace); partStarts != nil {
				l.repeatInParts(templates[remainders], partStarts, src, srcSpace)
			}
		}
		for _, c := range templates[remainders] {
			c.Dst, c.Src, c.Operand = c.Dst+offsets[c.DstSpace], c.Src+offsets[c.SrcSpace], c.Operand+offsets[c.OperandSpace]
			calls = append(calls, c)
		}
	}
	l.assignSlots(calls)
	return calls
}

// advanceOffsets moves the offsets in the arrays and the operands by count iterations of a loop.
func (l *lowering) advanceOffsets(offsets *[SpaceCount]int, loop, count int, src *operandStrides, srcSpace Space) {
	offsets[Dst] += count * l.dst.strides[loop]
	offsets[srcSpace] += count * src.strides[loop]
	offsets[ScaleOrMean] += count * l.formulaStrides[loop]
	offsets[BiasOrStd] = offsets[ScaleOrMean]
}

// lowerSubBlock returns the calls that move one sub-block.
func (l *lowering) lowerSubBlock(e extents, src *operandStrides, srcSpace Space) []Call {
	if l.Kernel == nil {
		return l.Converter.lowerSubBlock(l, e)
	}
	calls, dst := l.calls.allocate(l.getMaxStageCount()), l.dst
	if l.BufferDst {
		dst, calls[0].DstSpace = l.lowerRowCopy(&calls[1], e, &l.dst, Buffer0, true), Buffer0
	}
	calls[0].SrcSpace = srcSpace
	l.lowerKernelCall(&calls[0], e, &dst, src)
	return calls
}

// useNonTemporalVariants replaces the kernel of each call whose stores are aligned. The offsets of the
// calls must be final, since an unaligned non-temporal store faults.
func (l *lowering) useNonTemporalVariants(calls Block) {
	for i := range calls {
		if c := &calls[i]; l.hasLongRuns(l.Schedule) || storesWholeLines(c, l.pass.OuterLoops) {
			c.Kernel = l.Kernels.FindNonTemporalVariant(l.Kernel)
		}
	}
}

// getMaxStageCount returns the most calls of a sub-block. A conversion may pack two operands, copy at
// each end and flush.
func (l *lowering) getMaxStageCount() int {
	switch {
	case l.Kernel == nil:
		return len(l.steps) + 5
	case l.BufferDst:
		return 2
	default:
		return 1
	}
}

// lowerRowCopy sets c to copy the rows of e from the source to a buffer, or from a buffer to the
// destination. It returns the strides in the buffer.
func (l *lowering) lowerRowCopy(c *Call, e extents, side *operandStrides, buffer Space, isDst bool) operandStrides {
	gapBytes := 0
	if l.control != nil && !isDst {
		gapBytes = kernel.LaneBytes
	}
	f := side.getFootprint(e, gapBytes)
	// An odd number of lines distributes the rows over all cache sets.
	pitch := intmath.RoundUp(f.rowBytes, lineBytes) | lineBytes
	l.reserveBuffer(buffer, f.rowCount*pitch)
	packed := l.packRows(side, e, f, pitch)

	row := extents(l.ints.clone(e))
	for i := range row {
		if f.rowLoops.contains(i) {
			row[i] = 1
		}
	}
	c.Kernel, c.Args.Size = l.findRunKernel(f.rowBytes, false), f.rowBytes
	dst, src := packed.strides, side.strides
	c.DstSpace, c.SrcSpace = buffer, Src
	if isDst {
		dst, src, c.DstSpace, c.SrcSpace = src, dst, Dst, buffer
		if l.NonTemporal && f.rowBytes >= lineBytes {
			c.Kernel = l.Kernels.Flush
		}
	}
	c.Args.Steps = l.listSteps(e, row, dst, src, side.order, kernel.Step{Dst: f.rowStart, Src: f.rowStart}, c.Kernel.Batch)
	l.pass.BufferOrigin = max(l.pass.BufferOrigin, -f.rowStart)
	return packed
}

func (l *lowering) reserveBuffer(buffer Space, byteCount int) {
	l.reservedBytes = max(l.reservedBytes, byteCount)
	l.pass.BufferBytes, l.pass.BufferCount = max(l.pass.BufferBytes, byteCount), max(l.pass.BufferCount, int(buffer-Buffer0)+1)
}

// assignSlots gives each flush the slots of the previous one if it continues those rows, or else new slots.
func (l *lowering) assignSlots(calls Block) {
	var previous *Call
	for i := range calls {
		c := &calls[i]
		if c.Kernel.Family != kernel.Flush {
			continue
		}
		if previous != nil {
			if c.Args.Slot = previous.Args.Slot; c.Dst != previous.Dst+previous.Args.Size {
				c.Args.Slot += len(previous.Args.Steps)
			}
		}
		previous, l.pass.SlotCount = c, max(l.pass.SlotCount, c.Args.Slot+len(c.Args.Steps))
	}
}

// separatePlanes divides each offset on the side of the planes into a plane and an offset in it.
func (l *lowering) separatePlanes(c *Call) {
	loop, rows := &l.loops[l.planeLoop], c.Args.SrcRows
	if loop.Dst > loop.Src {
		rows = c.Args.DstRows
	}
	pitch := max(loop.Dst, loop.Src)
	c.PlaneRows = l.ints.allocate(len(rows))
	for i, offset := range rows {
		c.PlaneRows[i], rows[i] = offset/pitch, offset%pitch
	}
}
