package neon

import (
	"fmt"
	"math/bits"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// formatSecondOperand returns an operation's B, or else its Imm.
func formatSecondOperand(op ir.Op) string {
	if op.B != 0 {
		return formatGPR(op.B)
	}
	return fmt.Sprint("$", op.Imm)
}

func (e *emitter) emitScalarOp(op ir.Op) {
	switch op.Code {
	case ir.OpParam:
		e.emitLine("MOVD %s+%d(FP), %s", ir.Param(op.Imm).Name(), op.Imm*ir.WordBytes, formatGPR(op.R))
	case ir.OpTable:
		e.emitLine("MOVD $%s, %s", e.declareTable(e.Tables[op.Imm]), formatGPR(op.R))
	case ir.OpFrame: // the word at RSP is the link register's
		e.emitLine("ADD $%d, RSP, %s", ir.WordBytes+kernel.CacheLineBytes-1, formatGPR(op.R))
		e.emitLine("AND $%d, %s", -kernel.CacheLineBytes, formatGPR(op.R))
	case ir.OpSet:
		e.emitLine("MOVD %s, %s", formatSecondOperand(op), formatGPR(op.R))
	case ir.OpAdd, ir.OpSub, ir.OpAnd:
		name := map[ir.Code]string{ir.OpAdd: "ADD", ir.OpSub: "SUB", ir.OpAnd: "AND"}[op.Code]
		e.emitLine("%s %s, %s, %s", name, formatSecondOperand(op), formatGPR(op.A), formatGPR(op.R))
	case ir.OpMul:
		if op.B != 0 {
			e.emitLine("MUL %s, %s, %s", formatGPR(op.B), formatGPR(op.A), formatGPR(op.R))
		} else {
			e.emitMultiplication(op)
		}
	case ir.OpAddress:
		e.emitLine("ADD %s, %s, %s", formatIndex(op.Mem), formatGPR(op.Mem.Base), formatGPR(op.R))
		if op.Mem.Disp != 0 {
			e.emitLine("ADD $%d, %s", op.Mem.Disp, formatGPR(op.R))
		}
	case ir.OpAddWord:
		e.emitLine("MOVD %s, R%d", e.formatScalarAddress(op.Mem), addressRegister)
		e.emitLine("ADD R%d, %s", addressRegister, formatGPR(op.R))
		e.cachedAddress = ir.Mem{}
	case ir.OpRead:
		e.emitLine("%s %s, %s", map[int]string{1: "MOVBU", 2: "MOVHU", 4: "MOVWU", 8: "MOVD"}[op.Size], e.formatScalarAddress(op.Mem), formatGPR(op.R))
	case ir.OpWrite:
		e.emitLine("%s %s, %s", map[int]string{1: "MOVB", 2: "MOVH", 4: "MOVW", 8: "MOVD"}[op.Size], formatGPR(op.A), e.formatScalarAddress(op.Mem))
	case ir.OpLabel:
		fmt.Fprintf(&e.text, "l%d:\n", op.Label)
	case ir.OpBranch:
		if op.Cond != ir.Always {
			e.emitLine("CMP %s, %s", formatSecondOperand(op), formatGPR(op.A))
		}
		e.emitLine("%s l%d", [...]string{
			ir.Always: "JMP", ir.Equal: "BEQ", ir.Less: "BLT", ir.LessOrEqual: "BLE", ir.GreaterOrEqual: "BGE", ir.Greater: "BGT",
		}[op.Cond], op.Label)
	case ir.OpPrefetch:
		e.emitLine("PRFM (R%d), PLDL2KEEP", e.emitFullAddress(op.Mem))
	case ir.OpPrefetchForStore:
		e.emitLine("PRFM (R%d), PSTL2KEEP", e.emitFullAddress(op.Mem))
	case ir.OpFence:
		e.emitLine("DMB $0xa") // ISHST
	default:
		panic(fmt.Sprint("the arm64 emitter does not implement scalar operation ", op.Code))
	}
}

// emitMultiplication handles a power of two, or three times one.
func (e *emitter) emitMultiplication(op ir.Op) {
	shift, from := bits.TrailingZeros(uint(op.Imm)), formatGPR(op.A)
	switch op.Imm >> shift {
	case 1:
	case 3:
		e.emitLine("ADD %s<<1, %s, %s", from, from, formatGPR(op.R))
		from = formatGPR(op.R)
	default:
		panic(fmt.Sprintf("%s: OpMul by %d, expected a power of two or three times one", e.Name, op.Imm))
	}
	e.emitLine("LSL $%d, %s, %s", shift, from, formatGPR(op.R))
}
