package describe

import (
	"github.com/strided/strided/asm/ir"
)

// emitCopy copies byteCount bytes: a power of two, or whole vectors.
func emitCopy(b *ir.Builder, to, from ir.Mem, byteCount int, nonTemporal bool) {
	emitLoad(b, from, byteCount)(to, nonTemporal)
}

// emitLoad emits the loads of an [emitCopy], and returns the function that emits its stores.
func emitLoad(b *ir.Builder, from ir.Mem, byteCount int) (emitStore func(to ir.Mem, nonTemporal bool)) {
	if byteCount < laneBytes {
		value := b.Scalar(ir.Op{Code: ir.OpRead, Mem: from, Size: byteCount})
		return func(to ir.Mem, _ bool) { b.Emit(ir.Op{Code: ir.OpWrite, Mem: to, Size: byteCount, A: value}) }
	}
	width := min(byteCount, b.Target.Width)
	vectors := make([]ir.Vector, byteCount/width)
	b.Width = width
	for i := range vectors {
		vectors[i] = b.Load(from.Plus(i * width))
	}
	b.Width = b.Target.Width
	return func(to ir.Mem, nonTemporal bool) {
		b.Width = width
		for i, v := range vectors {
			b.Store(to.Plus(i*width), v, nonTemporal)
		}
		b.Width = b.Target.Width
	}
}

// emitShortCopy copies byteCount bytes, less than a line, and accesses no others.
func emitShortCopy(b *ir.Builder, to, from, byteCount ir.Scalar) {
	done := b.NewLabel()
	b.JumpIfConst(byteCount, ir.Equal, 0, done)
	if b.Target.IsMasked() {
		b.Mask(ir.Mem{Base: getPrefixMasks(b), Index: b.Times(byteCount, wordBytes)})
		v := b.Vector(ir.Op{Code: ir.OpLoadMasked, Mem: ir.At(from, 0)})
		b.Emit(ir.Op{Code: ir.OpStoreMasked, Mem: ir.At(to, 0), In: []ir.Vector{v}})
		b.BindLabel(done)
		return
	}
	for partBytes := lineBytes / 2; partBytes >= 1; partBytes /= 2 {
		smaller := b.NewLabel()
		b.JumpIfConst(byteCount, ir.Less, partBytes, smaller)
		emitCopy(b, ir.At(to, 0), ir.At(from, 0), partBytes, false)
		emitCopy(b, ir.Mem{Base: to, Index: byteCount, Disp: -partBytes}, ir.Mem{Base: from, Index: byteCount, Disp: -partBytes}, partBytes, false)
		b.Jump(done)
		b.BindLabel(smaller)
	}
	b.BindLabel(done)
}

// getPrefixMasks returns the address of a table whose word n has its low n bits set.
func getPrefixMasks(b *ir.Builder) ir.Scalar {
	return b.Table(makeBytes((lineBytes+1)*wordBytes, func(i int) int { return 1<<min(max(i/wordBytes-i%wordBytes*8, 0), 8) - 1 }))
}

// getPendingMasks returns the address of a table that has n bytes of ones from offset lineBytes-n, and then zeros.
func getPendingMasks(b *ir.Builder) ir.Scalar {
	return b.Table(makeBytes(2*lineBytes, func(i int) int { return i/lineBytes - 1 }))
}
