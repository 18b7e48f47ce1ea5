package x86

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"

	"github.com/strided/strided/asm/ir"
)

func (e *emitter) emitMemoryOp(op ir.Op) {
	m := toMemoryOperand(op.Mem)
	move := func(from, to operand.Op) {
		if needsEVEX(op) {
			e.VMOVDQU64(from, to)
		} else {
			e.VMOVDQU(from, to)
		}
	}
	switch op.Code {
	case ir.OpLoad:
		if op.Size < op.Width {
			e.loadThreeQuarters(op)
		} else {
			move(m, getVectorRegister(op.Out, op.Width))
		}
	case ir.OpStore:
		if op.Size < op.Width {
			e.storeThreeQuarters(op)
		} else {
			move(getVectorRegister(op.In[0], op.Width), m)
		}
	case ir.OpStoreNonTemporal:
		e.VMOVNTDQ(getVectorRegister(op.In[0], op.Width), m)
	case ir.OpLoadLane:
		if needsEVEX(op) {
			e.VINSERTI32X4(operand.U8(op.Imm), m, getVectorRegister(op.In[0], op.Width), getVectorRegister(op.Out, op.Width))
		} else {
			e.VINSERTI128(operand.U8(op.Imm), m, getVectorRegister(op.In[0], op.Width), getVectorRegister(op.Out, op.Width))
		}
	case ir.OpStoreLane:
		if needsEVEX(op) {
			e.VEXTRACTI32X4(operand.U8(op.Imm), getVectorRegister(op.In[0], op.Width), m)
		} else {
			e.VEXTRACTI128(operand.U8(op.Imm), getVectorRegister(op.In[0], op.Width), m)
		}
	case ir.OpMask:
		e.KMOVQ(m, maskRegister)
	case ir.OpLoadMasked:
		e.VMOVDQU8_Z(m, maskRegister, getVectorRegister(op.Out, op.Width))
	case ir.OpStoreMasked:
		e.VMOVDQU8(getVectorRegister(op.In[0], op.Width), maskRegister, m)
	default:
		panic(fmt.Sprint("the amd64 emitter does not implement memory operation ", op.Code))
	}
}

// loadThreeQuarters loads 24 bytes: the last eight into the low half of both lanes, and then the
// whole first lane over them.
func (e *emitter) loadThreeQuarters(op ir.Op) {
	out := getVectorRegister(op.Out, op.Width)
	e.VPBROADCASTQ(toMemoryOperand(op.Mem.Plus(16)), out)
	e.VINSERTI128(operand.U8(0), toMemoryOperand(op.Mem), out, out)
}

// storeThreeQuarters stores 24 bytes, and clobbers its input.
func (e *emitter) storeThreeQuarters(op ir.Op) {
	low := getVectorRegister(op.In[0], 16)
	e.VMOVDQU(low, toMemoryOperand(op.Mem))
	e.VEXTRACTI128(operand.U8(1), getVectorRegister(op.In[0], op.Width), low)
	e.VMOVQ(low, toMemoryOperand(op.Mem.Plus(16)))
}
