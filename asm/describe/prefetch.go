package describe

import (
	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// A prefetcher iterates over Args.PrefetchOffsets. Interleaving the prefetches with the copy keeps reads
// and writes to memory in flight together.
type prefetcher struct {
	*ir.Builder
	args, next, prefetchLimit ir.Scalar
}

func newPrefetcher(b *ir.Builder, args ir.Scalar) prefetcher {
	next := b.Read(ir.Field(args, "PrefetchOffsets"))
	return prefetcher{b, args, next, b.Copy(next)}
}

// emitPrefetchesOrBranch prefetches one iteration's lines, or branches to target if there are none. An
// entry has kernel.PrefetchRateScale bytes, so Args.PrefetchRate is a number of bytes of the list.
func (p prefetcher) emitPrefetchesOrBranch(target ir.Label) {
	p.AddWord(p.prefetchLimit, ir.Field(p.args, "PrefetchRate"))
	p.JumpIf(p.next, ir.GreaterOrEqual, p.prefetchLimit, target)
	p.AccumulateCost(nil, func() {
		loop, base := p.NewBoundLabel(), p.Param(ir.Aux)
		if p.Family == kernel.Flush {
			base = p.Read(ir.FieldOf[kernel.PartialLineBuffer](base, "PrefetchBase"))
		}
		if p.Operation.Formula != 0 {
			base = p.Read(ir.At(base, prefetchBaseOffset))
		}
		for i := range kernel.PrefetchBatchSize {
			p.Emit(ir.Op{Code: ir.OpPrefetch, Mem: loadIndexedAddress(p.Builder, base, p.next, i)})
		}
		p.Advance(p.next, kernel.PrefetchBatchSize*wordBytes)
		p.JumpIf(p.next, ir.Less, p.prefetchLimit, loop)
	})
}

// emitPrefetches prefetches one iteration's lines, if there are any.
func (p prefetcher) emitPrefetches() {
	target := p.NewLabel()
	p.emitPrefetchesOrBranch(target)
	p.BindLabel(target)
}
