package neon

import (
	"fmt"
	"strings"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// arrangements names a vector by the size of its units.
var arrangements = map[int]string{1: "B16", 2: "H8", 4: "S4", 8: "D2"}

func formatByteVector(v ir.Vector) string { return fmt.Sprintf("V%d.B16", v-1) }

// tryEmitPair emits two loads or stores of adjacent vectors as one instruction, and reports whether it could.
func (e *emitter) tryEmitPair(a, b ir.Op) bool {
	const maxOffsetBytes = 64 * kernel.LaneBytes // a signed 7-bit count of vectors
	if a.Code != b.Code || a.Size != kernel.LaneBytes || b.Size != kernel.LaneBytes || b.Mem != a.Mem.Plus(kernel.LaneBytes) ||
		a.Mem.Disp%kernel.LaneBytes != 0 || a.Mem.Disp < -maxOffsetBytes || a.Mem.Disp >= maxOffsetBytes {
		return false
	}
	switch a.Code {
	case ir.OpLoad:
		e.emitLine("FLDPQ %s, (F%d, F%d)", e.formatDisplaced(a.Mem), a.Out-1, b.Out-1)
	case ir.OpStore:
		e.emitLine("FSTPQ (F%d, F%d), %s", a.In[0]-1, b.In[0]-1, e.formatDisplaced(a.Mem))
	case ir.OpStoreNonTemporal: // Go's assembler has no STNP
		first, second, base := int(a.In[0]-1), int(b.In[0]-1), e.emitBaseAddress(a.Mem)
		address := fmt.Sprint("x", base)
		if a.Mem.Disp != 0 {
			address += fmt.Sprint(", #", a.Mem.Disp)
		}
		word := 0xac000000 | uint32(a.Mem.Disp/kernel.LaneBytes&0x7f<<15|second<<10|base<<5|first)
		e.emitLine("WORD $0x%08x // stnp q%d, q%d, [%s]", word, first, second, address)
	default:
		return false
	}
	return true
}

func (e *emitter) emitLoad(m ir.Mem, v ir.Vector) {
	if !e.tryEmitRegisterOffset(0x3ce06800, "ldr", m, v) {
		e.emitLine("FMOVQ %s, F%d", e.formatDisplaced(m), v-1)
	}
}

func (e *emitter) emitStore(m ir.Mem, v ir.Vector) {
	if !e.tryEmitRegisterOffset(0x3ca06800, "str", m, v) {
		e.emitLine("FMOVQ F%d, %s", v-1, e.formatDisplaced(m))
	}
}

// tryEmitRegisterOffset emits the form that Go's assembler lacks for whole vectors, if that saves an addition.
func (e *emitter) tryEmitRegisterOffset(encoding uint32, name string, m ir.Mem, v ir.Vector) bool {
	if m.Index == 0 || m.Disp != 0 || m.Shift != 0 || m == e.cachedAddress {
		return false
	}
	base, index := getRegisterNumber(m.Base), getRegisterNumber(m.Index)
	e.emitLine("WORD $0x%08x // %s q%d, [x%d, x%d]", encoding|uint32(index<<16|base<<5|int(v-1)), name, v-1, base, index)
	return true
}

// emitChannelLoad emits the loads of all channels of one address as one instruction.
func (e *emitter) emitChannelLoad(ops []ir.Op) {
	channels := make([]ir.Vector, len(ops))
	for i, op := range ops {
		if op.Code != ir.OpLoadChannel || op.Mem != ops[0].Mem || op.Imm != i {
			panic(e.Name + ": the OpLoadChannel operations of one address must be consecutive, in channel order")
		}
		channels[i] = op.Out
	}
	e.emitLine("VLD%d (R%d), %s", len(ops), e.emitFullAddress(ops[0].Mem), formatRegisterList(channels, ops[0].Size))
}

func (e *emitter) emitVectorOp(op ir.Op) {
	copyFirstInput := func() {
		if op.Out != op.In[0] {
			e.emitLine("VMOV %s, %s", formatByteVector(op.In[0]), formatByteVector(op.Out))
		}
	}
	switch op.Code {
	case ir.OpLoad:
		if op.Size < op.Width {
			e.emitLine("FMOVD %s, F%d", e.formatDisplaced(op.Mem), op.Out-1)
			e.emitLine("VLD1 (R%d), V%d.S[2]", e.emitFullAddress(op.Mem.Plus(8)), op.Out-1)
		} else {
			e.emitLoad(op.Mem, op.Out)
		}
	case ir.OpStore, ir.OpStoreNonTemporal: // only a pair has a non-temporal form
		if op.Size < op.Width {
			e.emitLine("FMOVD F%d, %s", op.In[0]-1, e.formatDisplaced(op.Mem))
			e.emitLine("VST1 V%d.S[2], (R%d)", op.In[0]-1, e.emitFullAddress(op.Mem.Plus(8)))
		} else {
			e.emitStore(op.Mem, op.In[0])
		}
	case ir.OpStoreChannels:
		e.emitLine("VST%d %s, (R%d)", len(op.In), formatRegisterList(op.In, op.Size), e.emitFullAddress(op.Mem))
	case ir.OpZip:
		e.emitLine("VZIP%d V%d.%s, V%d.%[3]s, V%[5]d.%[3]s", op.Imm+1, op.In[1]-1, arrangements[op.Size], op.In[0]-1, op.Out-1)
	case ir.OpShuffle:
		e.emitLine("VTBL %s, %s, %s", formatByteVector(op.In[1]), formatRegisterList(op.In[:1], 1), formatByteVector(op.Out))
	case ir.OpLookUp:
		e.emitLine("VTBL %s, %s, %s", formatByteVector(op.In[0]), formatRegisterList(op.In[1:], 1), formatByteVector(op.Out))
	case ir.OpLookUpExtend:
		copyFirstInput()
		e.emitLine("VTBX %s, %s, %s", formatByteVector(op.In[1]), formatRegisterList(op.In[2:], 1), formatByteVector(op.Out))
	case ir.OpSelect:
		copyFirstInput()
		e.emitLine("VBSL %s, %s, %s", formatByteVector(op.In[2]), formatByteVector(op.In[1]), formatByteVector(op.Out))
	default:
		e.emitNumberOp(op)
	}
}

// formatRegisterList formats vectors, which must be consecutive registers.
func formatRegisterList(vectors []ir.Vector, unitBytes int) string {
	names := make([]string, len(vectors))
	for i, v := range vectors {
		names[i] = fmt.Sprintf("V%d.%s", v-1, arrangements[unitBytes])
	}
	return "[" + strings.Join(names, ", ") + "]"
}
