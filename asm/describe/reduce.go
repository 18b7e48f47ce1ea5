package describe

import (
	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// ReduceMax describes the kernel of that family, on vectors of at most two lanes. It reads the quarters of the
// source together, because four streams load from memory half again as fast as one.
func ReduceMax(t ir.Target) *ir.Program {
	const stepBytes = kernel.ReductionBytes / 4
	b := ir.NewBuilder(t, kernel.Spec{Name: "reduceMax", Family: kernel.ReduceMax})
	src, pitch, maxima := b.Param(ir.Src), b.Read(ir.Field(b.Param(ir.Args), "Pitch", "Src")), b.Param(ir.Dst)
	quarters := []ir.Scalar{src, b.Sum(src, pitch)}
	quarters = append(quarters, b.Sum(quarters[1], pitch))
	quarters = append(quarters, b.Sum(quarters[2], pitch))
	offset, loop := b.Const(0), b.NewBoundLabel()
	var reduce func(start, byteCount int) ir.Vector
	reduce = func(start, byteCount int) ir.Vector {
		if byteCount == kernel.ReducedBytes {
			return b.Load(ir.Mem{Base: quarters[start/stepBytes], Index: offset, Disp: start % stepBytes})
		}
		return b.Compute(ir.OpMaxUnsigned, 4, reduce(start, byteCount/2), reduce(start+byteCount/2, byteCount/2))
	}
	for start := 0; start < kernel.ReducedBytes; start += b.Width {
		b.Store(ir.At(maxima, start), b.Compute(ir.OpMaxUnsigned, 4, reduce(start, kernel.ReductionBytes), b.Load(ir.At(maxima, start))), false)
	}
	b.Advance(offset, stepBytes)
	b.JumpIf(offset, ir.Less, pitch, loop)
	return b.Finish()
}
