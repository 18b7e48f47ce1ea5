package x86

import "github.com/strided/strided/asm/ir"

// emitColorOp emits an operation that only the color kernel uses.
func (e *emitter) emitColorOp(op ir.Op) {
	if op.Code == ir.OpLoadFloat16 {
		e.VCVTPH2PS(toMemoryOperand(op.Mem), getVectorRegister(op.Out, op.Width))
		return
	}
	if op.Code == ir.OpRepeatLane {
		e.VBROADCASTI128(toMemoryOperand(op.Mem), getVectorRegister(op.Out, op.Width))
		return
	}
	first, second, out := getVectorRegister(op.In[0], op.Width), getVectorRegister(op.In[1], op.Width), getVectorRegister(op.Out, op.Width)
	switch op.Code {
	case ir.OpGreaterInt16:
		op.Size = 2
		e.emitComparison(op, e.VPCMPGTW, second, first)
	case ir.OpScaleAdd, ir.OpAddProduct:
		if op.Out != op.In[0] {
			e.VMOVAPS(first, out)
		}
		e.VFMADD213PS(getVectorRegister(op.In[2%len(op.In)], op.Width), second, out)
	case ir.OpRoundUnclamped: // in this order the minimum keeps a NaN, which converts to math.MinInt32
		e.VMINPS(first, second, out)
		e.VCVTPS2DQ(out, out)
	default:
		map[ir.Code]instruction{
			ir.OpAddSaturateInt16: e.VPADDSW, ir.OpMulLowInt16: e.VPMULLW, ir.OpMulHighInt16: e.VPMULHW, ir.OpMulQ15Int16: e.VPMULHRSW,
		}[op.Code](second, first, out)
	}
}
