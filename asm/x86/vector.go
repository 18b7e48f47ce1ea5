package x86

import (
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/strided/strided/asm/ir"
)

// maskRegister is the only one in use; register renaming makes a second unnecessary.
var maskRegister = reg.K1

func getVectorRegister(v ir.Vector, width int) reg.Register {
	return reg.Vector.Lookup(reg.Index(v-1), map[int]reg.Spec{16: reg.S128, 32: reg.S256, 64: reg.S512}[width])
}

// needsEVEX reports whether an operation needs EVEX: for its width, or for a register above 15.
func needsEVEX(op ir.Op) bool {
	return op.Width == 64 || slices.Max(append([]ir.Vector{op.Out}, op.In...)) > 16
}

func (e *emitter) emitVectorOp(op ir.Op) {
	if op.Code < ir.OpZip {
		e.emitMemoryOp(op)
		return
	}
	if op.Code.IsColor() {
		e.emitColorOp(op)
		return
	}
	in := func(i int) reg.Register { return getVectorRegister(op.In[i], op.Width) }
	out := getVectorRegister(op.Out, op.Width)
	copyFirstInput := func() {
		if op.Out != op.In[0] {
			e.VMOVDQA64(in(0), out)
		}
	}
	switch op.Code {
	case ir.OpZip:
		map[int][2]func(...operand.Op){
			1: {e.VPUNPCKLBW, e.VPUNPCKHBW}, 2: {e.VPUNPCKLWD, e.VPUNPCKHWD},
			4: {e.VPUNPCKLDQ, e.VPUNPCKHDQ}, 8: {e.VPUNPCKLQDQ, e.VPUNPCKHQDQ},
		}[op.Size][op.Imm](in(1), in(0), out)
	case ir.OpUnzipLanes:
		if needsEVEX(op) {
			e.VSHUFI64X2(operand.U8(0x88+0x55*op.Imm), in(1), in(0), out)
		} else {
			e.VPERM2I128(operand.U8(0x20+0x11*op.Imm), in(1), in(0), out)
		}
	case ir.OpShuffle:
		e.VPSHUFB(in(1), in(0), out)
	case ir.OpPermuteWords:
		e.VPERMD(in(0), in(1), out)
	case ir.OpPermute, ir.OpPermuteMasked:
		result := []operand.Op{out}
		if op.Code == ir.OpPermuteMasked {
			result = []operand.Op{maskRegister, out}
		}
		if len(op.In) == 3 || op.Code == ir.OpPermuteMasked {
			copyFirstInput()
		}
		if len(op.In) == 2 {
			map[int]func(...operand.Op){1: e.VPERMB, 4: e.VPERMD}[op.Size](append([]operand.Op{in(1), in(0)}, result...)...)
		} else {
			map[int]func(...operand.Op){1: e.VPERMI2B, 4: e.VPERMI2D}[op.Size](append([]operand.Op{in(2), in(1)}, result...)...)
		}
	case ir.OpOr:
		e.VPOR(in(1), in(0), out)
	case ir.OpBlendWords:
		e.VPBLENDD(operand.U8(op.Imm), in(1), in(0), out)
	case ir.OpSelect:
		if needsEVEX(op) {
			copyFirstInput()
			e.VPTERNLOGD(operand.U8(0xca), in(2), in(1), out)
		} else {
			e.VPBLENDVB(in(0), in(1), in(2), out)
		}
	default:
		e.emitNumberOp(op)
	}
}
