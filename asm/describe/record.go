package describe

import (
	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// RecordShuffle describes the kernel of that family. It works on single lanes, because each has its
// own source and destination offsets.
func RecordShuffle(t ir.Target) *ir.Program {
	b := ir.NewBuilder(t, kernel.Spec{Name: "shuffleRecords", Family: kernel.RecordShuffle})
	b.Width = laneBytes
	args := b.Param(ir.Args)
	var indices, fills [kernel.RecordLaneCount]ir.Vector
	var dstOffsets, srcOffsets [kernel.RecordLaneCount]ir.Scalar
	control := b.Read(ir.Field(args, "Control"))
	for i := range indices {
		indices[i], fills[i] = b.Load(ir.At(control, i*laneBytes)), b.Load(ir.At(control, (kernel.RecordLaneCount+i)*laneBytes))
	}
	dstRows, srcRows := b.Read(ir.Field(args, "DstRows")), b.Read(ir.Field(args, "SrcRows"))
	for i := range indices {
		if srcOffsets[i] = b.Read(ir.At(srcRows, i*wordBytes)); i > 0 {
			dstOffsets[i] = b.Read(ir.At(dstRows, i*wordBytes))
		}
	}
	strides, remaining := b.Read(ir.Field(args, "Steps")), b.Read(ir.Field(args, "Size"))
	dst, src := b.Param(ir.Dst), b.Param(ir.Src)
	loop := b.NewBoundLabel()
	var results [kernel.RecordLaneCount]ir.Vector
	for i := range results {
		loaded := b.Load(ir.Mem{Base: src, Index: srcOffsets[i]})
		results[i] = b.Apply(ir.OpOrBits, b.Apply(ir.OpShuffle, loaded, indices[i]), fills[i])
	}
	for i, result := range results {
		b.Store(ir.Mem{Base: dst, Index: dstOffsets[i]}, result, false)
	}
	b.AddWord(dst, ir.At(strides, 0))
	b.AddWord(src, ir.At(strides, wordBytes))
	b.Advance(remaining, -1)
	b.JumpIfConst(remaining, ir.Greater, 0, loop)
	return b.Finish()
}
