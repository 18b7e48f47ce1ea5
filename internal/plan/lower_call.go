package plan

import (
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
)

// lowerKernelCall sets c to move e with the schedule's kernel.
func (l *lowering) lowerKernelCall(c *Call, e extents, dst, src *operandStrides) {
	k, a := l.Kernel, &c.Args
	c.Kernel = k
	tile, start := extents(l.ints.clone(l.tile)), kernel.Step{}
	switch {
	case k.Family == kernel.Run:
		tile[0], a.Size = e[0], e[0]
		a.Pitch = kernel.Step{Dst: dst.strides[l.UnrolledLoop], Src: src.strides[l.UnrolledLoop]}
	case k.Family == kernel.Shuffle:
		a.Control, a.Pitch.Src = l.control, src.strides[l.UnrolledLoop]*l.shuffle.tile[l.UnrolledLoop]
		a.DstRows, a.SrcRows = l.listVectors(&l.shuffle, dst, l.shuffle.out, k.Outputs), l.listVectors(&l.shuffle, src, l.shuffle.in, k.Inputs)
	case k.Strided:
		start = l.setStridedRows(a, dst, src)
	default:
		l.setIndexedRows(a, tile, e, dst, src)
	}
	order := l.getLoopOrder(l.TilesAlongSrc)
	if k.Strided {
		l.setStridedLoops(a, tile, e, dst, src, order)
	}
	a.Steps = l.listSteps(e, tile, dst.strides, src.strides, order, start, k.Batch)
}

// setStridedRows describes the rows of a strided tile, and returns the offsets of its first element.
// Kernels read at ascending addresses, so a source row that descends starts at its last element.
func (l *lowering) setStridedRows(a *kernel.Args, dst, src *operandStrides) (start kernel.Step) {
	k, x := l.Kernel, l.x.loops[0]
	a.Pitch = kernel.Step{Dst: dst.strides[x], Src: src.strides[l.y.loops[0]]}
	if src.strides[x] < 0 {
		start, a.Pitch.Dst = start.Add(kernel.Step{Dst: dst.strides[x], Src: src.strides[x]}, k.TileX-1), -a.Pitch.Dst
	}
	listPlanes := func(count, pitch int) []int {
		offsets := l.ints.allocate(count)
		for i := range offsets {
			offsets[i] = i * pitch
		}
		return offsets
	}
	switch k.Family {
	case kernel.Split:
		a.DstRows = listPlanes(k.TileX, a.Pitch.Dst)
	case kernel.Merge:
		a.SrcRows = listPlanes(k.TileY, a.Pitch.Src)
	}
	return start
}

// setStridedLoops gives a strided kernel the first two loops that have several tiles, and extends tile over them.
func (l *lowering) setStridedLoops(a *kernel.Args, tile, e extents, dst, src *operandStrides, order []int) {
	loops, count := [2]kernel.Loop{{Count: 1}, {Count: 1}}, 0
	add := func(i int) {
		if count < len(loops) && tile[i] < e[i] {
			stride, iterationCount := kernel.Step{Dst: dst.strides[i], Src: src.strides[i]}, intmath.CeilDiv(e[i], tile[i])
			loops[count] = kernel.Loop{
				Count: iterationCount, Stride: kernel.Step{}.Add(stride, tile[i]), Overlap: kernel.Step{}.Add(stride, e[i]-iterationCount*tile[i]),
			}
			tile[i], count = e[i], count+1
		}
	}
	add(l.getInnerLoop(l.Tiling, l.TilesAlongSrc))
	add(l.getInnerLoop(l.Tiling, !l.TilesAlongSrc))
	for _, i := range order {
		add(i)
	}
	a.SetLoops(loops[0], loops[1])
}

// setIndexedRows lists the rows of an indexed transpose, and extends tile over their loops.
func (l *lowering) setIndexedRows(a *kernel.Args, tile, e extents, dst, src *operandStrides) {
	xAxis, yAxis := l.getAxes(l.Kernel)
	x, y := l.getContiguousLoops(xAxis.loops, e), l.getContiguousLoops(yAxis.loops, e)
	ascending, start := l.ints.clone(dst.strides), kernel.Step{}
	for i := range e {
		if x.contains(i) || y.contains(i) {
			tile[i] = e[i]
		}
		if x.contains(i) && src.strides[i] < 0 {
			start, ascending[i] = start.Add(kernel.Step{Dst: dst.strides[i], Src: src.strides[i]}, e[i]-1), -ascending[i]
		}
	}
	a.DstRows, a.SrcRows = l.listOffsets(ascending, l.src.order, e, x, start.Dst), l.listOffsets(src.strides, l.dst.order, e, y, start.Src)
}

// getContiguousLoops returns the first loops of a fused axis, as far as they are contiguous in e.
func (p *problem) getContiguousLoops(loops []int, e extents) (set loopSet) {
	for _, i := range loops {
		if set |= 1 << i; e[i] < p.fullExtents[i] {
			break
		}
	}
	return set
}

// storesWholeLines reports whether every store of c, in any block, is a part of a whole aligned line,
// given a destination that starts one.
func storesWholeLines(c *Call, outerLoops []OuterLoop) bool {
	k, a := c.Kernel, &c.Args
	offsets := c.Dst | a.Size | a.Inner.Stride.Dst | a.Inner.Overlap.Dst | a.Outer.Stride.Dst | a.Outer.Overlap.Dst
	if k.Family == kernel.Transpose || k.Family == kernel.Run && k.TileY > 1 {
		offsets |= a.Pitch.Dst | len(a.SrcRows)*k.ElementBytes
	}
	for _, step := range a.Steps {
		offsets |= step.Dst
	}
	for _, row := range a.DstRows {
		offsets |= row
	}
	for i := range outerLoops {
		offsets |= outerLoops[i].Strides.Dst
	}
	return offsets%lineBytes == 0
}

// addPrefetches lists the source lines of e row by row, the order that memory serves best, and
// distributes them over the iterations of the calls. A flush takes twice the part of another call,
// since it waits longest, for its stores.
func (l *lowering) addPrefetches(calls Block, e extents) {
	f := l.src.getFootprint(e, sourceGapBytes)
	linesPerRow := intmath.CeilDiv(f.rowBytes, lineBytes)
	if l.src.combineRowStrides(f)%lineBytes != 0 && f.rowBytes > kernel.LaneBytes {
		linesPerRow++
	}
	getWeight := func(c *Call) int {
		switch {
		case c.PackingKey != 0 || c.Kernel.CountPrefetchIterations(&c.Args) == 0:
			return 0
		case c.Kernel.Family == kernel.Flush && c.Args.Size <= l.MaxPrefetchedRunBytes:
			return 2
		default:
			return 1
		}
	}
	const batch = kernel.PrefetchBatchSize * kernel.PrefetchRateScale
	totalWeight, lineCount := 0, f.rowCount*linesPerRow
	for i := range calls {
		totalWeight += getWeight(&calls[i])
	}
	// The positions in the list are in units of 1/PrefetchRateScale lines.
	starts, position, weight := l.ints.allocate(len(calls)), 0, 0
	for i := range calls {
		c := &calls[i]
		if starts[i] = position / kernel.PrefetchRateScale; getWeight(c) > 0 {
			weight += getWeight(c)
			iterationCount := c.Kernel.CountPrefetchIterations(&c.Args)
			rate := intmath.CeilDiv(max(lineCount*kernel.PrefetchRateScale*weight/totalWeight-position, 0), iterationCount)
			if c.Kernel.Strided {
				rate = intmath.RoundUp(rate, batch)
			}
			c.Args.PrefetchRate, position = rate, position+rate*iterationCount
		}
	}

	lines := l.ints.allocate(max(intmath.CeilDiv(position, kernel.PrefetchRateScale), lineCount) + kernel.PrefetchBatchSize)[:0]
	for _, row := range l.listOffsets(l.src.strides, l.src.order, e, f.rowLoops, f.rowStart) {
		for i := range linesPerRow {
			lines = append(lines, row+min(i*lineBytes, f.rowBytes-1))
		}
	}
	lines = fillCapacity(lines)
	for i := range calls {
		calls[i].Args.PrefetchOffsets = lines[starts[i]:]
	}
}
