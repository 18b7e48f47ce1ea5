package describe

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// ExactRun describes a kernel for runs of byteCount bytes: a power of two, or a lane and a half.
func ExactRun(t ir.Target, byteCount int, v Variant) *ir.Program {
	spec := newSpec(fmt.Sprint("run", byteCount), kernel.Run, v)
	spec.MinSize, spec.MaxSize = byteCount, byteCount
	return describeRun(t, spec, 4, func(b *ir.Builder, _ ir.Scalar) func(to, from ir.Mem) {
		headBytes := 1 << (bits.Len(uint(byteCount)) - 1)
		return func(to, from ir.Mem) {
			if emitCopy(b, to, from, headBytes, v.NonTemporal); headBytes < byteCount {
				emitCopy(b, to.Plus(headBytes), from.Plus(headBytes), byteCount-headBytes, false)
			}
		}
	})
}

// ShortRun describes a kernel for runs of more than headBytes and at most headBytes + tailBytes. The
// tail ends with the run, and so may overlap the head.
func ShortRun(t ir.Target, headBytes, tailBytes int, v Variant) *ir.Program {
	spec := newSpec(fmt.Sprint("runUpTo", headBytes+tailBytes), kernel.Run, v)
	spec.MinSize, spec.MaxSize = headBytes+1, headBytes+tailBytes
	return describeRun(t, spec, 1, func(b *ir.Builder, size ir.Scalar) func(to, from ir.Mem) {
		return func(to, from ir.Mem) {
			emitCopy(b, to, from, headBytes, false)
			to.Index, from.Index = size, size
			emitCopy(b, to.Plus(-tailBytes), from.Plus(-tailBytes), tailBytes, false)
		}
	})
}

// LongRun describes a kernel for runs of a cache line or more. It stores whole aligned lines between the two ends.
func LongRun(t ir.Target, v Variant) *ir.Program {
	spec := newSpec("runLong", kernel.Run, v)
	spec.MinSize, spec.MaxSize = lineBytes, math.MaxInt32
	return describeRun(t, spec, 1, func(b *ir.Builder, last ir.Scalar) func(to, from ir.Mem) {
		b.Advance(last, -lineBytes)
		return func(to, from ir.Mem) {
			emitLineCopy := func(offset ir.Scalar, nonTemporal bool) {
				emitCopy(b, ir.Mem{Base: to.Base, Index: offset}, ir.Mem{Base: from.Base, Index: offset}, lineBytes, nonTemporal)
			}
			emitAlignedLines := func(offset, limit ir.Scalar) {
				b.While(offset, limit, func() {
					b.AccumulateCost(&b.ExtraCost, func() {
						emitLineCopy(offset, v.NonTemporal)
						b.Advance(offset, lineBytes)
					})
				})
			}
			if !v.NonTemporal {
				emitLineCopy(0, false)
				emitAlignedLines(b.Minus(b.And(b.Plus(to.Base, lineBytes), -lineBytes), to.Base), last)
				emitLineCopy(last, false)
				return
			}
			// The ends are exact, because a line that gets both kinds of store is written to memory in parts.
			offset := b.Minus(b.And(b.Plus(to.Base, lineBytes-1), -lineBytes), to.Base)
			emitShortCopy(b, to.Base, from.Base, offset)
			emitAlignedLines(offset, b.Plus(last, 1))
			emitShortCopy(b, b.Sum(offset, to.Base), b.Sum(offset, from.Base), b.Minus(b.Plus(last, lineBytes), offset))
		}
	})
}

// describeRun emits the loops of a Run kernel, which moves runCount runs in an iteration. newRunEmitter
// receives Args.Size, and returns the function that emits one run. If runCount is 1, the addresses
// that it receives have no index.
func describeRun(t ir.Target, spec kernel.Spec, runCount int, newRunEmitter func(b *ir.Builder, size ir.Scalar) func(to, from ir.Mem)) *ir.Program {
	spec.Width, spec.TileY = min(t.Width, 1<<(bits.Len(uint(spec.MaxSize))-1)), runCount
	if !spec.Strided {
		spec.TileY, spec.Batch = 1, runCount
	}
	b := ir.NewBuilder(t, spec)
	args, size := b.Param(ir.Args), ir.Scalar(0)
	if spec.MinSize < spec.MaxSize {
		size = b.Read(ir.Field(args, "Size"))
	}
	emitRun := newRunEmitter(b, size)
	if spec.Strided {
		// The triple pitches are computed in the loop, which leaves a register for each of its strides.
		dstPitch, srcPitch := loadPitch(b, args, "Dst", min(runCount, 2)), loadPitch(b, args, "Src", min(runCount, 2))
		emitStridedLoops(b, args, func(dst, src ir.Scalar) {
			getDstRow, getSrcRow := dstPitch.getRows(dst), srcPitch.getRows(src)
			for i := range runCount {
				emitRun(getDstRow(i), getSrcRow(i))
			}
		})
		return b.Finish()
	}
	dst, src := b.Param(ir.Dst), b.Param(ir.Src)
	emitPrefetchingStepLoop(b, args, func(step ir.Scalar) {
		for i := range runCount {
			to, from := loadIndexedAddress(b, dst, step, 2*i), loadIndexedAddress(b, src, step, 2*i+1)
			if runCount == 1 {
				to, from = ir.At(b.Address(to), 0), ir.At(b.Address(from), 0)
			}
			emitRun(to, from)
		}
	})
	return b.Finish()
}
