package x86

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// getSecondOperand returns an operation's B, or else its Imm.
func getSecondOperand(op ir.Op) operand.Op {
	if op.B != 0 {
		return getGPR(op.B)
	}
	return operand.I32(op.Imm)
}

func formatLabel(l ir.Label) string { return fmt.Sprint("l", int(l)) }

func (e *emitter) emitScalarOp(op ir.Op) {
	emitTwoAddress := func(instruction func(from, to operand.Op)) {
		if op.R != op.A {
			e.MOVQ(getGPR(op.A), getGPR(op.R))
		}
		instruction(getSecondOperand(op), getGPR(op.R))
	}
	switch op.Code {
	case ir.OpParam:
		e.MOVQ(operand.NewParamAddr(ir.Param(op.Imm).Name(), op.Imm*ir.WordBytes), getGPR(op.R))
	case ir.OpTable:
		e.LEAQ(e.tables[string(e.Tables[op.Imm])], getGPR(op.R))
	case ir.OpFrame:
		e.LEAQ(e.AllocLocal(e.FrameBytes+kernel.CacheLineBytes).Offset(kernel.CacheLineBytes-1), getGPR(op.R))
		e.ANDQ(operand.I32(-kernel.CacheLineBytes), getGPR(op.R))
	case ir.OpSet:
		e.MOVQ(getSecondOperand(op), getGPR(op.R))
	case ir.OpAdd:
		if op.R == op.A {
			emitTwoAddress(e.ADDQ)
		} else {
			e.LEAQ(toMemoryOperand(ir.Mem{Base: op.A, Index: op.B, Disp: op.Imm}), getGPR(op.R))
		}
	case ir.OpSub:
		emitTwoAddress(e.SUBQ)
	case ir.OpAnd:
		emitTwoAddress(e.ANDQ)
	case ir.OpMul:
		if op.B != 0 {
			emitTwoAddress(func(from, to operand.Op) { e.IMULQ(from, to) })
		} else {
			e.emitMultiplication(op)
		}
	case ir.OpAddress:
		e.LEAQ(toMemoryOperand(op.Mem), getGPR(op.R))
	case ir.OpAddWord:
		e.ADDQ(toMemoryOperand(op.Mem), getGPR(op.R))
	case ir.OpRead:
		map[int]func(m, r operand.Op){1: e.MOVBQZX, 2: e.MOVWQZX, 4: e.MOVLQZX, 8: e.MOVQ}[op.Size](toMemoryOperand(op.Mem), getGPR(op.R))
	case ir.OpWrite:
		r := getGPR(op.A)
		part := map[int]reg.Register{1: r.As8(), 2: r.As16(), 4: r.As32(), 8: r}[op.Size]
		map[int]func(r, m operand.Op){1: e.MOVB, 2: e.MOVW, 4: e.MOVL, 8: e.MOVQ}[op.Size](part, toMemoryOperand(op.Mem))
	case ir.OpLabel:
		e.Label(formatLabel(op.Label))
	case ir.OpBranch:
		if op.Cond != ir.Always {
			e.CMPQ(getGPR(op.A), getSecondOperand(op))
		}
		[...]func(operand.Op){
			ir.Always: e.JMP, ir.Equal: e.JE, ir.Less: e.JL, ir.LessOrEqual: e.JLE, ir.GreaterOrEqual: e.JGE, ir.Greater: e.JG,
		}[op.Cond](operand.LabelRef(formatLabel(op.Label)))
	case ir.OpPrefetch, ir.OpPrefetchForStore:
		e.PREFETCHT1(toMemoryOperand(op.Mem))
	case ir.OpFence:
		e.SFENCE()
	default:
		panic(fmt.Sprint("the amd64 emitter does not implement scalar operation ", op.Code))
	}
}

func (e *emitter) emitMultiplication(op ir.Op) {
	switch op.Imm {
	case 1, 2, 4, 8:
		e.MOVQ(getGPR(op.A), getGPR(op.R)) // Avo drops a move to the same register
		if op.Imm > 1 {
			e.SHLQ(operand.U8(min(op.Imm/2, 3)), getGPR(op.R))
		}
	default:
		e.IMUL3Q(operand.I32(op.Imm), getGPR(op.A), getGPR(op.R))
	}
}
