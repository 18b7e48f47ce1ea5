// Package x86 translates programs to amd64 assembly through Avo. It uses only VEX and EVEX encodings
// of vector instructions, and physical registers, so Avo never selects one that the target lacks.
package x86

import (
	"encoding/binary"
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// generalRegisters excludes BP, which profilers read, and R15, which dynamic linking overwrites.
var generalRegisters = []reg.GPPhysical{
	reg.RAX, reg.RCX, reg.RDX, reg.RBX, reg.RSI, reg.RDI, reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14,
}

// The targets. AVX512 means F, BW, VL and DQ; VBMI adds byte permutes.
var (
	AVX2   = ir.Target{Name: "AVX2", Width: 32, VectorRegisterCount: 16, ScalarRegisterCount: len(generalRegisters), ShuffleKind: kernel.ShuffleOneSource, HasScaleAdd: true}
	AVX512 = ir.Target{Name: "AVX512", Width: 64, VectorRegisterCount: 32, ScalarRegisterCount: len(generalRegisters), ShuffleKind: kernel.PermuteTwoSourcesMasked, HasScaleAdd: true}
	VBMI   = ir.Target{Name: "VBMI", Width: 64, VectorRegisterCount: 32, ScalarRegisterCount: len(generalRegisters), ShuffleKind: kernel.PermuteTwoSourcesMasked, HasScaleAdd: true}
)

type emitter struct {
	*build.Context
	tables map[string]operand.Mem
	*ir.Program
}

// Emit returns the text of an assembly file that contains the programs.
func Emit(programs []*ir.Program) ([]byte, error) {
	e := emitter{Context: build.NewContext(), tables: map[string]operand.Mem{}}
	e.ConstraintExpr("!purego")
	for _, p := range programs {
		e.Program = p
		e.emitFunction()
	}
	file, err := e.Result()
	if err != nil {
		return nil, err
	}
	if err := pass.Compile.Execute(file); err != nil {
		return nil, err
	}
	return printer.NewGoAsm(printer.Config{Argv: []string{"go", "generate"}}).Print(file)
}

func (e *emitter) emitFunction() {
	for _, t := range e.Tables {
		e.declareTable(t)
	}
	e.Function(e.Name)
	e.SignatureExpr("func(dst, src, aux, args *byte)")
	if e.FrameBytes == 0 {
		e.Attributes(attr.NOSPLIT)
	}
	for _, op := range e.Ops {
		if op.Code < ir.OpLoad {
			e.emitScalarOp(op)
		} else {
			e.emitVectorOp(op)
		}
	}
	e.VZEROUPPER()
	e.RET()
}

func (e *emitter) declareTable(table []byte) {
	if _, known := e.tables[string(table)]; known {
		return
	}
	name := fmt.Sprint("table", len(e.tables))
	e.StaticGlobal(name)
	e.DataAttributes(attr.RODATA | attr.NOPTR)
	for i := 0; i < len(table); i += ir.WordBytes {
		e.AppendDatum(operand.U64(binary.LittleEndian.Uint64(table[i:])))
	}
	e.tables[string(table)] = operand.NewDataAddr(operand.NewStaticSymbol(name), 0)
}

func getGPR(s ir.Scalar) reg.GPPhysical { return generalRegisters[s-1] }

func toMemoryOperand(m ir.Mem) operand.Mem {
	if m.Index == 0 {
		return operand.Mem{Base: getGPR(m.Base), Disp: m.Disp}
	}
	return operand.Mem{Base: getGPR(m.Base), Index: getGPR(m.Index), Scale: 1 << m.Shift, Disp: m.Disp}
}
