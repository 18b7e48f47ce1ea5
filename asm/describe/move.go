package describe

import (
	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// MoveOrSwap describes a [kernel.Move] or a [kernel.Swap], on vectors of at most two lanes. It has loops
// for each range of sizes. The two ends of a row are loaded first and stored last, so they may overlap
// each other and the middle.
func MoveOrSwap(t ir.Target, family kernel.Family) *ir.Program {
	b := ir.NewBuilder(t, kernel.Spec{Name: map[kernel.Family]string{kernel.Move: "move", kernel.Swap: "swap"}[family], Family: family})
	args, done := b.Param(ir.Args), b.NewLabel()
	size := b.Read(ir.Field(args, "Size"))
	// load returns the function that emits the stores.
	load := func(dst, src, index ir.Scalar, offset, byteCount int) (store func()) {
		to, from := ir.Mem{Base: dst, Index: index, Disp: offset}, ir.Mem{Base: src, Index: index, Disp: offset}
		storeSrc := emitLoad(b, from, byteCount)
		if family == kernel.Move {
			return func() { storeSrc(to, false) }
		}
		storeDst := emitLoad(b, to, byteCount)
		return func() {
			storeSrc(to, false)
			storeDst(from, false)
		}
	}
	const headBytes = lineBytes / 2
	for minBytes := lineBytes; minBytes >= 1; minBytes /= 2 {
		smaller := b.NewLabel()
		b.JumpIfConst(size, ir.Less, minBytes+minBytes/lineBytes, smaller)
		emitRowLoops(b, args, func(dst, src ir.Scalar) {
			storeHead, storeTail := load(dst, src, 0, 0, min(minBytes, headBytes)), load(dst, src, size, -minBytes, minBytes)
			if minBytes == lineBytes {
				offset := b.Minus(b.And(b.Plus(dst, headBytes), -headBytes), dst)
				b.While(offset, b.Plus(size, -lineBytes), func() {
					load(dst, src, offset, 0, lineBytes)()
					b.Advance(offset, lineBytes)
				})
			}
			storeHead()
			storeTail()
		})
		b.Jump(done)
		b.BindLabel(smaller)
	}
	b.BindLabel(done)
	return b.Finish()
}

// emitRowLoops emits the loops of a Move or a Swap, which have no steps and no overlapping last iteration.
func emitRowLoops(b *ir.Builder, args ir.Scalar, emitRow func(dst, src ir.Scalar)) {
	dst := b.Param(ir.Dst)
	src := b.Sum(b.Read(ir.Field(args, "Pitch", "Src")), dst)
	emitLoop := func(name string, emitBody func()) {
		remaining := b.Read(ir.Field(args, name, "Count"))
		loop := b.NewBoundLabel()
		emitBody()
		b.AddWord(dst, ir.Field(args, name, "Stride", "Dst"))
		b.AddWord(src, ir.Field(args, name, "Stride", "Src"))
		b.Advance(remaining, -1)
		b.JumpIfConst(remaining, ir.Greater, 0, loop)
	}
	emitLoop("Outer", func() { emitLoop("Inner", func() { emitRow(dst, src) }) })
}
