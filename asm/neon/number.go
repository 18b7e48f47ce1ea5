package neon

import (
	"fmt"

	"github.com/strided/strided/asm/ir"
)

// halfArrangements names the low half of a vector by the size of its units.
var halfArrangements = map[int]string{1: "B8", 2: "H4", 4: "S2"}

var binaryMnemonics = map[ir.Code]string{
	ir.OpAndBits: "VAND", ir.OpAndNotBits: "VBIC", ir.OpOrBits: "VORR", ir.OpXorBits: "VEOR",
	ir.OpAddInts: "VADD", ir.OpSubInts: "VSUB", ir.OpEqualInts: "VCMEQ",
	ir.OpMinSigned: "VSMIN", ir.OpMaxSigned: "VSMAX", ir.OpMinUnsigned: "VUMIN", ir.OpMaxUnsigned: "VUMAX",
	ir.OpAddFloats: "VFADD", ir.OpSubFloats: "VFSUB", ir.OpMulFloats: "VFMUL", ir.OpDivFloats: "VFDIV",
	ir.OpMinFloats: "VFMIN", ir.OpMaxFloats: "VFMAX", ir.OpGreaterOrEqualFloats: "VFCMGE",
}

// emitNumberOp emits an operation on numbers.
func (e *emitter) emitNumberOp(op ir.Op) {
	const bytes, singles, doubles = "B16", "S4", "D2"
	units := arrangements[max(op.Size, 1)]
	format := func(v ir.Vector, units string) string { return fmt.Sprintf("V%d.%s", v-1, units) }
	emitBinary := func(mnemonic, units string) {
		e.emitLine("%s %s, %s, %s", mnemonic, format(op.In[1], units), format(op.In[0], units), format(op.Out, units))
	}
	if mnemonic, found := binaryMnemonics[op.Code]; found {
		emitBinary(mnemonic, units)
		return
	}
	// Each unary instruction reads the result of the previous one.
	var in ir.Vector
	if len(op.In) > 0 {
		in = op.In[0]
	}
	emitUnary := func(mnemonic, from, to string) {
		e.emitLine("%s %s, %s", mnemonic, format(in, from), format(op.Out, to))
		in = op.Out
	}
	emitEncoded := func(encoding int, text string) { // for instructions that Go's assembler lacks
		e.emitLine("WORD $0x%08x // "+text, encoding|int(in-1)<<5|int(op.Out-1), op.Out-1, in-1)
	}
	scalarMoves := map[int]string{4: "FMOVS", 8: "FMOVD"}
	emitPartialLoad := func(size int) {
		if in = op.Out; size == 2 {
			e.emitLine("VLD1R (R%d), [%s]", e.emitFullAddress(op.Mem), format(op.Out, arrangements[size]))
		} else {
			e.emitLine("%s %s, F%d", scalarMoves[size], e.formatDisplaced(op.Mem), op.Out-1)
		}
	}
	switch op.Code {
	case ir.OpLoadPart:
		emitPartialLoad(op.Size)
	case ir.OpStorePart:
		e.emitLine("%s F%d, %s", scalarMoves[op.Size], in-1, e.formatDisplaced(op.Mem))
	case ir.OpBroadcast:
		e.emitLine("VLD1R (R%d), [%s]", e.emitFullAddress(op.Mem), format(op.Out, units))
	case ir.OpTestBits:
		e.emitLine("VUADDLV %s, V%d", format(in, bytes), op.Out-1)
		e.emitLine("FMOVD F%d, %s", op.Out-1, formatGPR(op.R))
		e.cachedAddress = ir.Mem{}
	case ir.OpHighHalf:
		emitUnary("VZIP2 "+format(in, doubles)+",", doubles, doubles)
	case ir.OpJoinHalves:
		emitBinary("VZIP1", doubles)
	case ir.OpZeroExtend, ir.OpSignExtend:
		if len(op.In) == 0 {
			emitPartialLoad(op.Width / op.Imm * op.Size)
		}
		for size := op.Size; size < op.Imm; size *= 2 {
			emitUnary([...]string{"VUXTL", "VSXTL"}[op.Code-ir.OpZeroExtend], halfArrangements[size], arrangements[2*size])
		}
	case ir.OpPackSigned, ir.OpPackUnsigned:
		mnemonic := [...]string{"VSQXTN", "VSQXTUN"}[op.Code-ir.OpPackSigned]
		emitUnary(mnemonic, units, halfArrangements[op.Size/2])
		in = op.In[1]
		emitUnary(mnemonic+"2", units, arrangements[op.Size/2])
	case ir.OpPackWords:
		emitBinary(fmt.Sprint("VUZP", op.Imm+1), singles)
	case ir.OpFloat16ToFloat32:
		emitEncoded(0x0e217800, "fcvtl v%d.4s, v%d.4h")
	case ir.OpFloat32ToFloat16:
		emitEncoded(0x0e216800, "fcvtn v%d.4h, v%d.4s")
	case ir.OpFloat32ToFloat64:
		emitUnary("VFCVTL", "S2", doubles)
	case ir.OpFloat64ToFloat32:
		emitUnary("VFCVTN", doubles, "S2")
	case ir.OpInt32ToFloat:
		if units == doubles {
			emitUnary("VSXTL", "S2", doubles)
		}
		emitUnary("VSCVTF", units, units)
	case ir.OpFloat32ToInt32:
		if op.Imm == 1 {
			emitUnary("VFCVTZS", singles, singles)
		} else {
			emitEncoded(0x4e21a800, "fcvtns v%d.4s, v%d.4s")
		}
	case ir.OpTruncate:
		emitUnary("VFRINTZ", units, units)
	case ir.OpShiftLeft, ir.OpShiftRight, ir.OpShiftRightSigned:
		emitUnary(fmt.Sprintf("%s $%d,", [...]string{"VSHL", "VUSHR", "VSSHR"}[op.Code-ir.OpShiftLeft], op.Imm), units, units)
	case ir.OpMulAdd, ir.OpMulSub:
		if op.Out != in {
			emitUnary("VMOV", bytes, bytes)
		}
		mnemonic := [...]string{"VFMLA", "VFMLS"}[op.Code-ir.OpMulAdd]
		e.emitLine("%s %s, %s, %s", mnemonic, format(op.In[2], singles), format(op.In[1], singles), format(op.Out, singles))
	case ir.OpSelectNotNaN:
		emitUnary("VFCMEQ "+format(in, units)+",", units, units)
		e.emitLine("VBSL %s, %s, %s", format(op.In[2], bytes), format(op.In[1], bytes), format(op.Out, bytes))
	default:
		panic(fmt.Sprint("the arm64 emitter does not implement vector operation ", op.Code))
	}
}
