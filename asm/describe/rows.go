package describe

import (
	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// This file describes the kernels whose run length is known only at run time. Each branches to a size
// class, which has its own loop over runs.

// A sizeClass copies a run as a head and a tail, which may overlap. The zero value is the class of long runs.
type sizeClass struct{ headBytes, tailBytes int }

var sizeClasses = []sizeClass{
	{1, 0}, {2, 0}, {2, 1}, {4, 0}, {4, 4}, {8, 0}, {8, 8}, {16, 0}, {16, 16}, {32, 0}, {32, 32}, {lineBytes, halfLineBytes},
	{lineBytes, lineBytes}, {2 * lineBytes, lineBytes}, {kernel.MaxUnrolledRunBytes - lineBytes, lineBytes}, {},
}

const halfLineBytes = lineBytes / 2

// emitSizeSwitch emits a binary search for the first of classes that covers size. A body must end with a jump.
func emitSizeSwitch(b *ir.Builder, size ir.Scalar, classes []sizeClass, emitBody func(sizeClass)) {
	if len(classes) == 1 {
		emitBody(classes[0])
		return
	}
	middle, shorter := len(classes)/2, b.NewLabel()
	if next := classes[middle]; next.headBytes > 0 && next.tailBytes == 0 {
		b.JumpIfConst(size, ir.Less, next.headBytes, shorter)
	} else {
		b.JumpIfConst(size, ir.LessOrEqual, classes[middle-1].headBytes+classes[middle-1].tailBytes, shorter)
	}
	emitSizeSwitch(b, size, classes[middle:], emitBody)
	b.BindLabel(shorter)
	emitSizeSwitch(b, size, classes[:middle], emitBody)
}

func emitPrefetch(b *ir.Builder, address ir.Mem) { b.Emit(ir.Op{Code: ir.OpPrefetch, Mem: address}) }

// emitEndPrefetches prefetches the first and the last line of a run.
func emitEndPrefetches(b *ir.Builder, run, size ir.Scalar) {
	emitPrefetch(b, ir.At(run, 0))
	emitPrefetch(b, ir.Mem{Base: run, Index: size, Disp: -1})
}

// emitRun copies size bytes. Unless nextRun is 0, it prefetches as many bytes from there.
func (c sizeClass) emitRun(b *ir.Builder, to, from, size, nextRun ir.Scalar) {
	if nextRun != 0 && c.tailBytes == 0 && c.headBytes > 0 {
		emitPrefetch(b, ir.At(nextRun, 0))
	} else if nextRun != 0 {
		emitEndPrefetches(b, nextRun, size)
		for offset := lineBytes; offset < c.headBytes+c.tailBytes; offset += lineBytes {
			emitPrefetch(b, ir.At(nextRun, min(offset, c.headBytes)))
		}
	}
	emitTail := func(tailBytes int) {
		emitCopy(b, ir.Mem{Base: to, Index: size, Disp: -tailBytes}, ir.Mem{Base: from, Index: size, Disp: -tailBytes}, tailBytes, false)
	}
	if c.headBytes > 0 {
		if emitCopy(b, ir.At(to, 0), ir.At(from, 0), c.headBytes, false); c.tailBytes > 0 {
			emitTail(c.tailBytes)
		}
		return
	}
	// An ordinary store to a line that also gets non-temporal ones is very slow, so those ends are exact.
	var offset ir.Scalar
	if b.NonTemporal {
		offset = b.And(b.Minus(b.Const(0), to), lineBytes-1)
		emitShortCopy(b, to, from, offset)
	} else {
		offset = b.Minus(b.And(b.Plus(to, b.Width), -b.Width), to)
		emitCopy(b, ir.At(to, 0), ir.At(from, 0), b.Width, false)
	}
	limit, loop := b.Plus(size, -lineBytes), b.NewBoundLabel()
	if nextRun != 0 {
		emitPrefetch(b, ir.Mem{Base: nextRun, Index: offset, Disp: lineBytes - 1})
	}
	emitCopy(b, ir.Mem{Base: to, Index: offset}, ir.Mem{Base: from, Index: offset}, lineBytes, b.NonTemporal)
	b.Advance(offset, lineBytes)
	if b.NonTemporal {
		b.JumpIf(offset, ir.LessOrEqual, limit, loop)
		emitShortCopy(b, b.Sum(to, offset), b.Sum(from, offset), b.Minus(size, offset))
	} else {
		b.JumpIf(offset, ir.Less, limit, loop)
		emitTail(lineBytes)
	}
}

// CopySegments describes the kernel of that family. The rows of a tile amortize the setup of each run.
func CopySegments(t ir.Target, nonTemporal bool) *ir.Program {
	const segmentBytes = 8 * wordBytes
	b := ir.NewBuilder(t, newSpec("copySegments", kernel.CopySegments, Variant{NonTemporal: nonTemporal}))
	getRowsField := func(name string) ir.Mem { return ir.FieldOf[kernel.SegmentRows](b.Param(ir.Aux), name) }
	row, tileLoop := b.Read(getRowsField("FirstRow")), b.NewBoundLabel()
	table := getRowsField("Segments")
	segment, remainingSegmentCount, segmentLoop := b.Read(table), b.Read(table.Plus(wordBytes)), b.NewBoundLabel()
	getField := func(path ...string) ir.Mem { return ir.FieldOf[kernel.Segment](segment, path...) }
	run, runLoop := b.Const(0), b.NewBoundLabel()
	computeAddress := func(operand ir.Param, side, runStride string) ir.Scalar {
		address := b.Sum(b.Product(b.Read(getField("Pitch", side)), row), b.Product(b.Read(getField(runStride)), run))
		b.AddWord(address, getField("Offset", side))
		b.Add(address, b.Param(operand))
		return address
	}
	to, from, size := computeAddress(ir.Dst, "Dst", "Size"), computeAddress(ir.Src, "Src", "SrcStride"), b.Read(getField("Size"))
	b.AddWord(to, getRowsField("DstOrigin"))
	computeDistance := func(side string) ir.Scalar {
		return b.Product(b.Read(getRowsField("Lookahead")), b.Read(getField("Pitch", side)))
	}
	remainingRowCount, isLastTile, runDone := b.Minus(b.Read(getRowsField("EndRow")), row), b.NewLabel(), b.NewLabel()
	tileRowCount := b.Read(getRowsField("TileRowCount"))
	b.JumpIf(remainingRowCount, ir.Less, tileRowCount, isLastTile)
	b.Set(remainingRowCount, tileRowCount)
	b.BindLabel(isLastTile)
	emitSizeSwitch(b, size, sizeClasses, func(c sizeClass) {
		getDistance := computeDistance
		if nonTemporal && c.headBytes >= laneBytes { // which has the registers for them
			getDistance = memoize(computeDistance)
			getDistance("Dst")
			getDistance("Src")
		}
		advance := func(row ir.Scalar, side string) { b.AddWord(row, getField("Pitch", side)) }
		if !nonTemporal && c.headBytes > 0 { // which has the registers for them
			pitches := map[string]ir.Scalar{"Dst": b.Read(getField("Pitch", "Dst")), "Src": b.Read(getField("Pitch", "Src"))}
			advance = func(row ir.Scalar, side string) { b.Add(row, pitches[side]) }
		}
		emitRowLoop := func(emitRow func()) {
			loop, unrollCount := b.NewBoundLabel(), 1
			if !nonTemporal && c.headBytes > 0 && c.headBytes <= laneBytes { // a taken branch costs as much as such a row
				unrollCount = 4
			}
			for i := range unrollCount {
				if i > 0 {
					b.JumpIfConst(remainingRowCount, ir.Equal, 0, runDone)
				}
				emitRow()
				advance(to, "Dst")
				advance(from, "Src")
				b.Advance(remainingRowCount, -1)
			}
			b.JumpIfConst(remainingRowCount, ir.Greater, 0, loop)
			b.Jump(runDone)
		}
		if !nonTemporal && c == (sizeClass{laneBytes, 0}) {
			shuffle, isCopy := b.Read(getField("Shuffle")), b.NewLabel()
			b.JumpIfConst(shuffle, ir.Equal, 0, isCopy)
			b.Width = laneBytes
			control := b.Load(ir.At(shuffle, 0))
			emitRowLoop(func() { b.Store(ir.At(to, 0), b.Apply(ir.OpShuffle, b.Load(ir.At(from, 0)), control), false) })
			b.Width = t.Width
			b.BindLabel(isCopy)
		}
		emitRowLoop(func() {
			var nextSrc ir.Scalar
			switch {
			case !nonTemporal:
			case c.headBytes == 0:
				emitEndPrefetches(b, b.Sum(getDistance("Dst"), to), size)
				nextSrc = b.Sum(getDistance("Src"), from)
			case c.headBytes >= laneBytes: // the runs are adjacent to others, which cover their last lines
				for offset := 0; offset < c.headBytes+c.tailBytes; offset += lineBytes {
					emitPrefetch(b, ir.Mem{Base: to, Index: getDistance("Dst"), Disp: offset})
					emitPrefetch(b, ir.Mem{Base: from, Index: getDistance("Src"), Disp: offset})
				}
			}
			c.emitRun(b, to, from, size, nextSrc)
		})
	})
	b.BindLabel(runDone)
	b.Advance(run, 1)
	b.JumpIf(run, ir.Less, b.Read(getField("Count")), runLoop)
	b.Advance(segment, segmentBytes)
	b.Advance(remainingSegmentCount, -1)
	b.JumpIfConst(remainingSegmentCount, ir.Greater, 0, segmentLoop)
	b.AddWord(row, getRowsField("TileRowCount"))
	b.JumpIf(row, ir.Less, b.Read(getRowsField("EndRow")), tileLoop)
	return b.Finish()
}

// MoveIndexedRuns describes a [kernel.Gather] or a [kernel.Scatter]. Non-temporal stores need no prefetch,
// except at the ends of a run.
func MoveIndexedRuns(t ir.Target, family kernel.Family, nonTemporal bool) *ir.Program {
	name, listParam, tableParam, classes := "gather", ir.Dst, ir.Src, sizeClasses
	if family == kernel.Scatter {
		name, listParam, tableParam = "scatter", ir.Src, ir.Dst
	}
	spec := newSpec(name, family, Variant{NonTemporal: nonTemporal})
	if spec.MinSize = 1; nonTemporal {
		spec.MinSize, classes = kernel.MaxUnrolledRunBytes+1, classes[len(classes)-1:]
	}
	b := ir.NewBuilder(t, spec)
	aux := b.Param(ir.Aux)
	getField := func(name string) ir.Mem { return ir.FieldOf[kernel.IndexedRuns](aux, name) }
	multiplyFields := func(x, y string) ir.Scalar { return b.Product(b.Read(getField(x)), b.Read(getField(y))) }
	list, index, size := b.Param(listParam), b.Read(getField("Indices")), b.Read(getField("Size"))
	end, done := b.Sum(multiplyFields("Count", "IndexBytes"), index), b.NewLabel()
	emitLoops := func(lookaheadBytes ir.Scalar) {
		emitSizeSwitch(b, size, classes, func(c sizeClass) {
			getTable, getStride := func() ir.Scalar { return b.Param(tableParam) }, func() ir.Scalar { return b.Read(getField("TableStride")) }
			if !nonTemporal { // which has the registers for them
				table, stride := getTable(), getStride()
				getTable, getStride = func() ir.Scalar { return table }, func() ir.Scalar { return stride }
			}
			computeRunAddress := func(index ir.Mem) ir.Scalar {
				return b.Sum(b.Product(b.Scalar(ir.Op{Code: ir.OpRead, Mem: index, Size: 4}), getStride()), getTable())
			}
			listStride, indexBytes, loop := b.ReadAddend(getField("ListStride")), b.ReadAddend(getField("IndexBytes")), b.NewBoundLabel()
			to, from, nextRun := list, computeRunAddress(ir.At(index, 0)), ir.Scalar(0)
			if lookaheadBytes != 0 {
				nextRun = computeRunAddress(ir.Mem{Base: index, Index: lookaheadBytes})
			}
			if family == kernel.Scatter {
				to, from = from, to
			}
			if nonTemporal {
				nextDst := b.Sum(multiplyFields("Lookahead", "ListStride"), list)
				if family == kernel.Scatter {
					nextDst, nextRun = nextRun, nextDst
				}
				emitEndPrefetches(b, nextDst, size)
			}
			c.emitRun(b, to, from, size, nextRun)
			b.Add(list, listStride)
			b.Add(index, indexBytes)
			b.JumpIf(index, ir.Less, end, loop)
			b.Jump(done)
		})
	}
	if !nonTemporal {
		prefetching := b.NewLabel()
		b.JumpIfConst(b.Read(getField("Lookahead")), ir.Greater, 0, prefetching)
		emitLoops(0)
		b.BindLabel(prefetching)
	}
	emitLoops(multiplyFields("Lookahead", "IndexBytes"))
	b.BindLabel(done)
	return b.Finish()
}

// StoreLines describes the kernel of that family.
func StoreLines(t ir.Target) *ir.Program {
	b := ir.NewBuilder(t, kernel.Spec{Name: "storeLines", Family: kernel.StoreLines, NonTemporal: true})
	readField := func(name string) ir.Scalar { return b.Read(ir.FieldOf[kernel.LineRun](b.Param(ir.Aux), name)) }
	to, from, prefetchOffset := b.Param(ir.Dst), b.Param(ir.Src), readField("PrefetchOffset")
	end, loop := b.Sum(readField("Size"), to), b.NewBoundLabel()
	emitPrefetch(b, ir.Mem{Base: from, Index: prefetchOffset})
	emitCopy(b, ir.At(to, 0), ir.At(from, 0), lineBytes, true)
	b.Advance(from, lineBytes)
	b.Advance(to, lineBytes)
	b.JumpIf(to, ir.Less, end, loop)
	return b.Finish()
}
