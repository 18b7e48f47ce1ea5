package neon

import "github.com/strided/strided/asm/ir"

// emitColorOp emits an operation that only the color kernel uses.
func (e *emitter) emitColorOp(op ir.Op) {
	if op.Code == ir.OpLoadFloat16 {
		for _, step := range op.ExpandLoadFloat16() {
			e.emitNumberOp(step)
		}
		return
	}
	first, second, out := int(op.In[0]-1), int(op.In[1]-1), int(op.Out-1)
	emitEncoded := func(encoding int, mnemonic string) { // for instructions that Go's assembler lacks
		e.emitLine("WORD $0x%08x // %s v%d.8h, v%d.8h, v%d.8h", encoding|second<<16|first<<5|out, mnemonic, out, first, second)
	}
	switch op.Code {
	case ir.OpMulHighInt16: // sqdmulh doubles the product
		emitEncoded(0x4e60b400, "sqdmulh")
		e.emitLine("VSSHR $1, V%d.H8, V%[1]d.H8", out)
	case ir.OpMulQ15Int16:
		emitEncoded(0x6e60b400, "sqrdmulh")
	case ir.OpAddProduct:
		op.Code, op.In = ir.OpMulAdd, []ir.Vector{op.In[0], op.In[0], op.In[1]}
		e.emitNumberOp(op)
	case ir.OpRoundUnclamped: // the conversion saturates, and gives 0 for a NaN
		op.Code = ir.OpFloat32ToInt32
		e.emitNumberOp(op)
	default:
		mnemonic := map[ir.Code]string{ir.OpAddSaturateInt16: "VSQADD", ir.OpMulLowInt16: "VMUL", ir.OpGreaterInt16: "VCMGT"}[op.Code]
		e.emitLine("%s V%d.H8, V%d.H8, V%d.H8", mnemonic, second, first, out)
	}
}
