package x86

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/strided/strided/asm/ir"
)

type instruction = func(...operand.Op)

// instructionsBySize is indexed by the bytes in a number.
type instructionsBySize [17]instruction

// emitNumberOp emits an operation on numbers. Some need F16C or FMA3 in addition to AVX2.
func (e *emitter) emitNumberOp(op ir.Op) {
	getLowPart := func(v ir.Vector, bytes int) reg.Register { return getVectorRegister(v, max(bytes, 16)) }
	in := func(i int) reg.Register { return getVectorRegister(op.In[i], op.Width) }
	out, half := getVectorRegister(op.Out, op.Width), op.Width/2
	selectByEncoding := func(vex, evex instruction) instruction {
		if needsEVEX(op) {
			return evex
		}
		return vex
	}
	movePart := func(from, to operand.Op) {
		switch op.Size {
		case 4:
			e.VMOVD(from, to)
		case 8:
			e.VMOVQ(from, to)
		default:
			e.VMOVUPS(from, to)
		}
	}

	if binary := e.findBinaryInstruction(op); binary != nil {
		binary(in(1), in(0), out)
		return
	}
	switch op.Code {
	case ir.OpLoadPart:
		movePart(toMemoryOperand(op.Mem), getLowPart(op.Out, op.Size))
	case ir.OpStorePart:
		movePart(getLowPart(op.In[0], op.Size), toMemoryOperand(op.Mem))
	case ir.OpBroadcast:
		instructionsBySize{4: e.VBROADCASTSS, 8: e.VBROADCASTSD, 16: func(o ...operand.Op) { e.VBROADCASTI128(o[0], o[1]) }}[op.Size](toMemoryOperand(op.Mem), out)
	case ir.OpTestBits:
		if result := getGPR(op.R); needsEVEX(op) {
			e.VPTESTMD(in(0), in(0), maskRegister)
			e.KMOVW(maskRegister, result.As32())
		} else {
			e.XORL(result.As32(), result.As32())
			e.VPTEST(in(0), in(0))
			e.SETNE(result.As8())
		}
	case ir.OpHighHalf:
		selectByEncoding(func(o ...operand.Op) { e.VEXTRACTI128(o[0], o[1], o[2]) }, e.VEXTRACTI64X4)(operand.U8(1), in(0), getLowPart(op.Out, half))
	case ir.OpJoinHalves:
		selectByEncoding(func(o ...operand.Op) { e.VINSERTI128(o[0], o[1], o[2], o[3]) }, e.VINSERTI64X4)(operand.U8(1), getLowPart(op.In[1], half), in(0), out)
	case ir.OpZeroExtend, ir.OpSignExtend:
		var source operand.Op
		if len(op.In) > 0 {
			source = getLowPart(op.In[0], op.Width/op.Imm*op.Size)
		} else {
			source = toMemoryOperand(op.Mem)
		}
		map[[2]int][2]instruction{
			{1, 2}: {e.VPMOVZXBW, e.VPMOVSXBW}, {1, 4}: {e.VPMOVZXBD, e.VPMOVSXBD}, {1, 8}: {e.VPMOVZXBQ, e.VPMOVSXBQ},
			{2, 4}: {e.VPMOVZXWD, e.VPMOVSXWD}, {2, 8}: {e.VPMOVZXWQ, e.VPMOVSXWQ}, {4, 8}: {e.VPMOVZXDQ, e.VPMOVSXDQ},
		}[[2]int{op.Size, op.Imm}][op.Code-ir.OpZeroExtend](source, out)
	case ir.OpPackWords:
		e.VSHUFPS(operand.U8(0x88+0x55*op.Imm), in(1), in(0), out)
	case ir.OpFloat16ToFloat32:
		e.VCVTPH2PS(getLowPart(op.In[0], half), out)
	case ir.OpFloat32ToFloat16:
		e.VCVTPS2PH(operand.U8(0), in(0), getLowPart(op.Out, half))
	case ir.OpFloat32ToFloat64:
		e.VCVTPS2PD(getLowPart(op.In[0], half), out)
	case ir.OpFloat64ToFloat32:
		selectByEncoding(e.VCVTPD2PSY, e.VCVTPD2PS)(in(0), getLowPart(op.Out, half))
	case ir.OpInt32ToFloat:
		instructionsBySize{4: e.VCVTDQ2PS, 8: e.VCVTDQ2PD}[op.Size](getLowPart(op.In[0], op.Width/op.Size*4), out)
	case ir.OpFloat32ToInt32:
		[...]instruction{e.VCVTPS2DQ, e.VCVTTPS2DQ}[op.Imm](in(0), out)
	case ir.OpTruncate:
		const towardZero = operand.U8(3)
		if needsEVEX(op) {
			instructionsBySize{4: e.VRNDSCALEPS, 8: e.VRNDSCALEPD}[op.Size](towardZero, in(0), out)
		} else {
			map[int]func(mode, from, to operand.Op){4: e.VROUNDPS, 8: e.VROUNDPD}[op.Size](towardZero, in(0), out)
		}
	case ir.OpAndNotBits:
		e.VANDNPS(in(0), in(1), out)
	case ir.OpShiftLeft, ir.OpShiftRight, ir.OpShiftRightSigned:
		[...]instructionsBySize{
			{2: e.VPSLLW, 4: e.VPSLLD, 8: e.VPSLLQ}, {2: e.VPSRLW, 4: e.VPSRLD, 8: e.VPSRLQ}, {2: e.VPSRAW, 4: e.VPSRAD},
		}[op.Code-ir.OpShiftLeft][op.Size](operand.U8(op.Imm), in(0), out)
	case ir.OpEqualInts:
		e.emitComparison(op, instructionsBySize{1: e.VPCMPEQB, 2: e.VPCMPEQW, 4: e.VPCMPEQD}[op.Size], in(1), in(0))
	case ir.OpGreaterOrEqualFloats:
		const greaterOrEqual = operand.U8(0x1d)
		e.emitComparison(op, instructionsBySize{4: e.VCMPPS, 8: e.VCMPPD}[op.Size], greaterOrEqual, in(1), in(0))
	case ir.OpSelectNotNaN:
		const ordered = operand.U8(7)
		compare := instructionsBySize{4: e.VCMPPS, 8: e.VCMPPD}[op.Size]
		if needsEVEX(op) {
			compare(ordered, in(0), in(0), maskRegister)
			instructionsBySize{4: e.VBLENDMPS, 8: e.VBLENDMPD}[op.Size](in(1), in(2), maskRegister, out)
		} else {
			compare(ordered, in(0), in(0), out)
			e.VBLENDVPS(out, in(1), in(2), out)
		}
	case ir.OpMulAdd, ir.OpMulSub:
		if op.Out != op.In[0] {
			e.VMOVAPS(in(0), out)
		}
		[...]instruction{e.VFMADD231PS, e.VFNMADD231PS}[op.Code-ir.OpMulAdd](in(2), in(1), out)
	default:
		panic(fmt.Sprint("the amd64 emitter does not implement vector operation ", op.Code))
	}
}

// findBinaryInstruction returns the instruction that computes op from In[1] and In[0], or nil.
func (e *emitter) findBinaryInstruction(op ir.Op) instruction {
	if bitwise := map[ir.Code]instruction{ir.OpAndBits: e.VANDPS, ir.OpOrBits: e.VORPS, ir.OpXorBits: e.VXORPS}[op.Code]; bitwise != nil {
		return bitwise
	}
	bySize, found := map[ir.Code]instructionsBySize{
		ir.OpPackSigned:   {2: e.VPACKSSWB, 4: e.VPACKSSDW},
		ir.OpPackUnsigned: {2: e.VPACKUSWB, 4: e.VPACKUSDW},
		ir.OpAddInts:      {1: e.VPADDB, 2: e.VPADDW, 4: e.VPADDD, 8: e.VPADDQ},
		ir.OpSubInts:      {1: e.VPSUBB, 2: e.VPSUBW, 4: e.VPSUBD, 8: e.VPSUBQ},
		ir.OpMinSigned:    {1: e.VPMINSB, 2: e.VPMINSW, 4: e.VPMINSD},
		ir.OpMaxSigned:    {1: e.VPMAXSB, 2: e.VPMAXSW, 4: e.VPMAXSD},
		ir.OpMinUnsigned:  {1: e.VPMINUB, 2: e.VPMINUW, 4: e.VPMINUD},
		ir.OpMaxUnsigned:  {4: e.VPMAXUD},
		ir.OpAddFloats:    {4: e.VADDPS, 8: e.VADDPD},
		ir.OpSubFloats:    {4: e.VSUBPS, 8: e.VSUBPD},
		ir.OpMulFloats:    {4: e.VMULPS, 8: e.VMULPD},
		ir.OpDivFloats:    {4: e.VDIVPS, 8: e.VDIVPD},
		ir.OpMinFloats:    {4: e.VMINPS, 8: e.VMINPD},
		ir.OpMaxFloats:    {4: e.VMAXPS, 8: e.VMAXPD},
	}[op.Code]
	if !found {
		return nil
	}
	return bySize[op.Size]
}

// emitComparison sets op.Out to a vector mask. An EVEX comparison writes only a mask register.
func (e *emitter) emitComparison(op ir.Op, compare instruction, operands ...operand.Op) {
	out := getVectorRegister(op.Out, op.Width)
	if !needsEVEX(op) {
		compare(append(operands, out)...)
		return
	}
	compare(append(operands, maskRegister)...)
	map[int]func(from, to operand.Op){1: e.VPMOVM2B, 2: e.VPMOVM2W, 4: e.VPMOVM2D, 8: e.VPMOVM2Q}[op.Size](maskRegister, out)
}
