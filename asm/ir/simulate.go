package ir

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"

	"github.com/strided/strided/internal/kernel"
)

// poisonByte fills the bytes that an operation leaves undefined, so that a kernel that uses them fails its test.
const poisonByte = 0xd7

// maxOperationCount detects a kernel that does not terminate.
const maxOperationCount = 1 << 26

// A vector is a register of the widest target.
type vector [kernel.CacheLineBytes]byte

var poisonVector = vector(bytes.Repeat([]byte{poisonByte}, kernel.CacheLineBytes))

type simulator struct {
	*Program
	memory
	params     [4]int64
	tables     []int64
	frame      int64
	scalars    []int64 // register 0 is an absent operand, and is always 0
	vectors    []vector
	mask       uint64
	prefetched []int
	// nextNonTemporal is the address that continues an incomplete line of non-temporal stores, or 0.
	nextNonTemporal int64
}

// Simulate runs one call of p on the registers of t, on any host. aux is nil, or the pointer
// that the kernel's family specifies. It returns the offsets from src's origin that were prefetched.
//
// It is an error to read what is not src, a table or the frame; to write what is not dst or the
// frame; to access a byte that its Buffer does not allow; and to fill part of a cache line with non-temporal stores.
func Simulate(t Target, p *Program, dst, src Buffer, aux any, args *kernel.Args) (prefetched []int, err error) {
	s := simulator{
		Program: p, mask: poisonByte,
		scalars: slices.Repeat([]int64{poisonByte << 40}, t.ScalarRegisterCount+1), vectors: slices.Repeat([]vector{poisonVector}, t.VectorRegisterCount+1),
	}
	s.scalars[0] = 0
	s.params[Dst], s.params[Src] = s.mapBuffer("dst", dst, true), s.mapBuffer("src", src, false)
	s.memory[0].isReadable = p.Family.ReadsDst()
	s.params[Aux] = s.params[Src]
	s.frame = s.mapBytes("the frame", bytes.Repeat([]byte{poisonByte}, p.FrameBytes), true)
	s.params[Args] = s.mapBytes("the arguments", s.appendEncoded(nil, "", reflect.ValueOf(*args)), false)
	for _, table := range p.Tables {
		s.tables = append(s.tables, s.mapBytes("a constant table", table, false))
	}
	if operands, ok := aux.(*kernel.Operands); ok {
		s.params[Aux] = s.mapOperands(operands)
	}
	switch aux.(type) {
	case *kernel.SegmentRows, *kernel.IndexedRuns, *kernel.LineRun:
		s.params[Aux] = s.mapBytes("aux", s.appendEncoded(nil, "", reflect.ValueOf(aux).Elem()), false)
	}
	if color, ok := aux.(*kernel.ColorArgs); ok {
		var writeBack func()
		s.params[Aux], writeBack = s.mapColorArgs(color)
		defer writeBack()
	}
	if partialLines, ok := aux.(*kernel.PartialLineBuffer); ok {
		var writeBack func()
		s.params[Aux], writeBack = s.mapPartialLines(partialLines, s.params[Src])
		defer writeBack()
	}
	err = s.run(t)
	return s.prefetched, err
}

func (s *simulator) run(t Target) (err error) {
	labelIndices, opIndex := map[Label]int{}, 0
	defer func() {
		switch r := recover().(type) {
		case nil:
		case fault:
			err = fmt.Errorf("%s, operation %d: %w", s.Name, opIndex, r.error)
		default:
			panic(r)
		}
	}()
	for opIndex = range s.Ops {
		op := &s.Ops[opIndex]
		op.checkRegisters(t)
		if op.Code == OpLabel {
			labelIndices[op.Label] = opIndex
		}
	}
	opIndex = 0
	for executedCount := 0; opIndex < len(s.Ops); executedCount, opIndex = executedCount+1, opIndex+1 {
		switch op := &s.Ops[opIndex]; {
		case executedCount == maxOperationCount:
			raiseFault("has not returned after %d operations", executedCount)
		case op.Code == OpBranch:
			if op.Cond.evaluate(s.scalars[op.A], s.getSecondOperand(op)) {
				opIndex = labelIndices[op.Label]
			}
		case op.Code < OpLoad:
			s.simulateScalarOp(op)
		default:
			s.simulateVectorOp(op)
		}
	}
	s.checkNonTemporalStore(0, 0)
	return nil
}

// checkNonTemporalStore requires that consecutive stores complete each line. Otherwise a core writes
// partial lines to memory, at several times the cost of ordinary stores.
func (s *simulator) checkNonTemporalStore(address int64, byteCount int) {
	if address != s.nextNonTemporal && (s.nextNonTemporal != 0 || address%kernel.CacheLineBytes != 0) {
		raiseFault("non-temporal store at offset %d of a line does not start a line or continue the previous store", address%kernel.CacheLineBytes)
	}
	if s.nextNonTemporal = address + int64(byteCount); s.nextNonTemporal%kernel.CacheLineBytes == 0 {
		s.nextNonTemporal = 0
	}
}

// registerListStarts has the index of the first list input of each operation that takes a list of consecutive registers.
var registerListStarts = map[Code]int{OpStoreChannels: 0, OpLookUp: 1, OpLookUpExtend: 2}

// checkRegisters checks the emitters' assumptions about an operation's registers.
func (op *Op) checkRegisters(t Target) {
	if r := max(op.R, op.A, op.B, op.Mem.Base, op.Mem.Index); int(r) > t.ScalarRegisterCount {
		raiseFault("uses general register %d of %d", r, t.ScalarRegisterCount)
	}
	if op.R != 0 && op.R == op.B && op.R != op.A && op.Code != OpSet {
		raiseFault("overwrites its second operand")
	}
	for i, v := range op.In {
		if v < 1 || int(max(v, op.Out)) > t.VectorRegisterCount {
			raiseFault("uses vector registers %d and %d of %d", v, op.Out, t.VectorRegisterCount)
		}
		if i > 0 && v == op.Out {
			raiseFault("overwrites input %d", i)
		}
		if first, hasList := registerListStarts[op.Code]; hasList && i > first && v != op.In[i-1]+1 {
			raiseFault("lists registers %v, which are not consecutive", op.In)
		}
	}
}

func (c Cond) evaluate(a, b int64) bool {
	return [...]bool{Always: true, Equal: a == b, Less: a < b, LessOrEqual: a <= b, GreaterOrEqual: a >= b, Greater: a > b}[c]
}

func (s *simulator) getSecondOperand(op *Op) int64 {
	if op.B != 0 {
		return s.scalars[op.B]
	}
	return int64(op.Imm)
}

func (s *simulator) computeAddress(m Mem) int64 {
	return s.scalars[m.Base] + s.scalars[m.Index]<<m.Shift + int64(m.Disp)
}

func (s *simulator) read(m Mem, n int) []byte { return s.getBytes(s.computeAddress(m), n, false) }
func (s *simulator) write(m Mem, from []byte) {
	copy(s.getBytes(s.computeAddress(m), len(from), true), from)
}

func (s *simulator) simulateScalarOp(op *Op) {
	a, b, r := s.scalars[op.A], s.getSecondOperand(op), &s.scalars[op.R]
	var word [WordBytes]byte
	switch op.Code {
	case OpParam:
		*r = s.params[op.Imm]
	case OpTable:
		*r = s.tables[op.Imm]
	case OpFrame:
		*r = s.frame
	case OpSet:
		*r = b
	case OpAdd:
		*r = a + b
	case OpSub:
		*r = a - b
	case OpAnd:
		*r = a & b
	case OpMul:
		*r = a * b
	case OpAddress:
		*r = s.computeAddress(op.Mem)
	case OpAddWord:
		*r = a + int64(binary.LittleEndian.Uint64(s.read(op.Mem, WordBytes)))
	case OpRead:
		copy(word[:], s.read(op.Mem, op.Size))
		*r = int64(binary.LittleEndian.Uint64(word[:]))
	case OpWrite:
		binary.LittleEndian.PutUint64(word[:], uint64(a))
		s.write(op.Mem, word[:op.Size])
	case OpPrefetch:
		s.prefetched = append(s.prefetched, int(s.computeAddress(op.Mem)-s.params[Src]))
	case OpLabel, OpPrefetchForStore, OpFence:
	default:
		panic(fmt.Sprint("the simulator does not implement scalar operation ", op.Code))
	}
}
