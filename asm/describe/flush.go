package describe

import (
	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// Flush describes the kernel that writes rows of any alignment with non-temporal stores. Those are fast
// only if they fill a line, so the pending bytes in the row's slot are merged with the row's first
// ones. If the slot belongs to another row, both parts use ordinary stores.
func Flush(t ir.Target) *ir.Program {
	b := ir.NewBuilder(t, kernel.Spec{Name: "flush", Family: kernel.Flush, NonTemporal: true})
	args := b.Param(ir.Args)
	getField := func(name string) ir.Mem { return ir.FieldOf[kernel.PartialLineBuffer](b.Param(ir.Aux), name) }
	slot := b.Read(ir.Field(args, "Slot"))
	b.AddWord(slot, getField("FirstSlot"))
	pendingLine, pendingEnd := b.Times(slot, lineBytes), ir.At(b.Times(slot, wordBytes), 0)
	b.AddWord(pendingLine, getField("Lines"))
	b.AddWord(pendingEnd.Base, getField("Ends"))

	emitPrefetchingStepLoop(b, args, func(step ir.Scalar) {
		dst, src := computeStepAddresses(b, ir.Dst, step)[0], computeStepAddresses(b, ir.Src, step)[0]
		continued, wholeLines, done := b.NewLabel(), b.NewLabel(), b.NewLabel()
		previousEnd := b.Read(pendingEnd)
		b.Write(pendingEnd, b.Sum(b.Read(ir.Field(args, "Size")), dst))
		offset := b.Minus(b.And(b.Plus(dst, lineBytes-1), -lineBytes), dst) // of the first whole line
		b.JumpIf(previousEnd, ir.Equal, dst, continued)
		emitShortCopy(b, b.And(previousEnd, -lineBytes), pendingLine, b.And(previousEnd, lineBytes-1))
		emitShortCopy(b, dst, src, offset)
		b.Jump(wholeLines)

		b.BindLabel(continued)
		b.JumpIfConst(offset, ir.Equal, 0, wholeLines)
		masks := getPendingMasks(b)
		for i := 0; i < lineBytes; i += b.Width {
			isPending := b.Load(ir.Mem{Base: masks, Index: offset, Disp: i})
			v := b.Apply(ir.OpSelect, isPending, b.Load(ir.At(pendingLine, i)), b.Load(ir.Mem{Base: src, Index: offset, Disp: i - lineBytes}))
			b.Store(ir.Mem{Base: dst, Index: offset, Disp: i - lineBytes}, v, true)
		}

		b.BindLabel(wholeLines)
		limit := b.Plus(b.Read(ir.Field(args, "Size")), 1-lineBytes)
		b.While(offset, limit, func() {
			emitCopy(b, ir.Mem{Base: dst, Index: offset}, ir.Mem{Base: src, Index: offset}, lineBytes, true)
			b.Advance(offset, lineBytes)
		})
		b.JumpIf(offset, ir.Equal, b.Plus(limit, lineBytes-1), done)
		emitCopy(b, ir.At(pendingLine, 0), ir.Mem{Base: src, Index: offset}, lineBytes, false)
		b.BindLabel(done)
		b.Advance(pendingLine, lineBytes)
		b.Advance(pendingEnd.Base, wordBytes)
	})
	return b.Finish()
}

// Fence describes the kernel that follows non-temporal stores.
func Fence(t ir.Target) *ir.Program {
	b := ir.NewBuilder(t, kernel.Spec{Name: "fence", Family: kernel.Fence})
	b.Emit(ir.Op{Code: ir.OpFence})
	return b.Finish()
}
