package describe

import (
	"github.com/strided/strided/asm/ir"
)

// emitStepLoop emits a loop that runs body for each batch of Args.Steps.
func emitStepLoop(b *ir.Builder, args ir.Scalar, body func(step ir.Scalar)) {
	step := b.Read(ir.Field(args, "Steps"))
	loop := b.NewBoundLabel()
	body(step)
	b.Advance(step, b.Batch*stepBytes)
	b.JumpIf(step, ir.Less, computeTableEnd(b, args, "Steps", stepBytes), loop)
}

// emitPrefetchingStepLoop is emitStepLoop for a short body, whose cost is the kernel's. It
// prefetches before each batch, and takes only one branch for a batch that has nothing to prefetch.
func emitPrefetchingStepLoop(b *ir.Builder, args ir.Scalar, body func(step ir.Scalar)) {
	prefetcher, step, end := newPrefetcher(b, args), b.Read(ir.Field(args, "Steps")), computeTableEnd(b, args, "Steps", stepBytes)
	first, done := b.NewLabel(), b.NewLabel()
	b.Jump(first)
	loop := b.NewBoundLabel()
	b.AccumulateCost(&b.Cost, func() {
		body(step)
		b.Advance(step, b.Batch*stepBytes)
		b.JumpIf(step, ir.GreaterOrEqual, end, done)
		b.BindLabel(first)
		prefetcher.emitPrefetchesOrBranch(loop)
	})
	b.Jump(loop)
	b.BindLabel(done)
}

// computeTableEnd returns the address after a table whose entries have entryBytes bytes.
func computeTableEnd(b *ir.Builder, args ir.Scalar, table string, entryBytes int) ir.Scalar {
	return b.Sum(b.Times(loadLength(b, args, table), entryBytes), b.Read(ir.Field(args, table)))
}

// loadStepOffsets returns the source or destination offset for each step of the batch.
func loadStepOffsets(b *ir.Builder, operand ir.Param, step ir.Scalar) []ir.Scalar {
	offsets := make([]ir.Scalar, b.Batch)
	for i := range offsets {
		offsets[i] = b.Read(ir.At(step, i*stepBytes+int(operand)*wordBytes))
	}
	return offsets
}

// computeStepAddresses returns the source or destination address for each step of the batch.
func computeStepAddresses(b *ir.Builder, operand ir.Param, step ir.Scalar) []ir.Scalar {
	bases, base := loadStepOffsets(b, operand, step), b.Param(operand)
	for _, offset := range bases {
		b.Add(offset, base)
	}
	return bases
}

func loadLength(b *ir.Builder, args ir.Scalar, field string) ir.Scalar {
	return b.Read(ir.Field(args, field).Plus(wordBytes))
}

// loadIndexedAddress returns the address base + table[i].
func loadIndexedAddress(b *ir.Builder, base, table ir.Scalar, i int) ir.Mem {
	return ir.Mem{Base: base, Index: b.Read(ir.At(table, i*wordBytes))}
}
