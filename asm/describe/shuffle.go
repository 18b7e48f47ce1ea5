package describe

import (
	"fmt"
	"slices"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// newShuffleBuilder starts a kernel that moves units of spec.ElementBytes. On a target that cannot
// shuffle across lanes, each lane executes its own step. If a vector is one lane, a batch has several
// rounds, which amortizes the loop overhead.
func newShuffleBuilder(t ir.Target, spec kernel.Spec) *ir.Builder {
	spec.Family, spec.Width = kernel.Shuffle, t.Width
	if !t.IsMasked() {
		spec.Width, spec.Batch = laneBytes, t.Width/laneBytes
	}
	if t.Width == laneBytes && spec.Inputs <= 4 {
		spec.Batch = 4
	}
	return ir.NewBuilder(t, spec)
}

// countRounds returns the number of times that a batch fills the input registers.
func countRounds(b *ir.Builder) int { return b.Batch / b.CountLanes() }

// Shuffle describes a kernel that computes any number of output vectors from inputCount inputs, with
// masks if the target has them.
func Shuffle(t ir.Target, unitBytes, inputCount int) *ir.Program {
	b := newShuffleBuilder(t, kernel.Spec{Name: fmt.Sprintf("shuffle%dFrom%d", unitBytes, inputCount), ElementBytes: unitBytes, Inputs: inputCount, ShuffleKind: t.ShuffleKind})
	args := b.Param(ir.Args)
	rowsEnd := computeTableEnd(b, args, "DstRows", wordBytes)

	emitPrefetchingStepLoop(b, args, func(step ir.Scalar) {
		control := b.Read(ir.Field(args, "Control"))
		src, in := memoize(newRowAddresser(b, args, ir.Src, 0)(step)), make([][]ir.Vector, countRounds(b))
		for round := range in {
			in[round] = loadInputs(b, src, round, control)
		}
		dst, row := computeStepAddresses(b, ir.Dst, step), b.Read(ir.Field(args, "DstRows"))
		b.AccumulateCost(&b.ExtraCost, func() {
			loop := b.NewBoundLabel()
			record := ir.At(control, b.ControlBytes(0))
			loadIndices := memoize(func(i int) ir.Vector { return b.Load(record.Plus(i * b.Width)) })
			addresses := memoize(func(int) batchAddresses { return addOffset(dst, b.Read(ir.At(row, 0))) })
			for round := range in {
				v := emitOutput(b, in[round], record, loadIndices)
				storeOutput(b, addresses(0), round, v, record)
			}
			b.Advance(control, b.ControlBytes(1)-b.ControlBytes(0))
			b.Advance(row, wordBytes)
			b.JumpIf(row, ir.Less, rowsEnd, loop)
		})
	})
	return b.Finish()
}

// StridedShuffle describes the strided form of [kernel.Shuffle], on vectors of at most two lanes. A tile is a
// cache line of the destination, and every store is a whole vector.
func StridedShuffle(t ir.Target, inputCount int) *ir.Program {
	spec := newSpec(fmt.Sprint("shuffle1From", inputCount), kernel.Shuffle, Variant{Strided: true})
	spec.ShuffleKind, spec.ElementBytes, spec.Width, spec.TileY, spec.Inputs, spec.Outputs = t.ShuffleKind, 1, laneBytes, lineBytes/laneBytes, inputCount, 1
	b := ir.NewBuilder(t, spec)
	args := b.Param(ir.Args)
	control, rows, srcPitch := b.Read(ir.Field(args, "Control")), b.Read(ir.Field(args, "SrcRows")), loadPitch(b, args, "Src", spec.TileY)
	indices := make([]ir.Vector, b.CountGroups())
	for i := range indices {
		indices[i] = b.LoadLanes(func(int) ir.Mem { return ir.At(control, i*laneBytes) })
	}
	emitStridedLoops(b, args, func(dst, src ir.Scalar) {
		in := make([]ir.Vector, inputCount)
		getRows := func(input int) func(int) ir.Mem {
			return srcPitch.getRows(b.Sum(b.Read(ir.At(rows, input*wordBytes)), src))
		}
		if inputCount < 4 { // the addresses of four inputs exceed the registers
			getRows = memoize(getRows)
		}
		for offset := 0; offset < lineBytes; offset += b.Width {
			for i := range in {
				getRow := getRows(i)
				in[i] = b.LoadLanes(func(lane int) ir.Mem { return getRow(offset/laneBytes + lane) })
			}
			b.Store(ir.At(dst, offset), emitOutput(b, in, ir.Mem{}, func(group int) ir.Vector { return indices[group] }), false)
		}
	})
	return b.Finish()
}

// ShuffleNxN describes a kernel that computes n whole vectors from n, as a dense rearrangement requires.
func ShuffleNxN(t ir.Target, unitBytes, n int, nonTemporal bool) *ir.Program {
	spec := kernel.Spec{Name: "Fixed", ElementBytes: unitBytes, ShuffleKind: t.ShuffleKind, NonTemporal: nonTemporal}
	if t.IsMasked() {
		spec.ShuffleKind = kernel.PermuteTwoSources
	}
	return describeFixedShuffle(t, spec, n, func(b *ir.Builder, in []ir.Vector, getControl func(record, i int) ir.Vector, store func(int, ir.Vector)) {
		for out := range n {
			store(out, emitOutput(b, in, ir.Mem{}, func(i int) ir.Vector { return getControl(out, i) }))
		}
	})
}

// TransposeShuffle describes the n×n shuffle of [kernel.TransposeShuffle]. n is a power of two.
func TransposeShuffle(t ir.Target, unitBytes, n int, nonTemporal bool) *ir.Program {
	spec := kernel.Spec{Name: "Transposed", ElementBytes: unitBytes, ShuffleKind: kernel.TransposeShuffle, NonTemporal: nonTemporal}
	return describeFixedShuffle(t, spec, n, func(b *ir.Builder, in []ir.Vector, getControl func(record, i int) ir.Vector, store func(int, ir.Vector)) {
		permute := func(v, indices ir.Vector) ir.Vector {
			if b.Spec.Width == laneBytes {
				return b.Apply(ir.OpShuffle, v, indices)
			}
			return b.Vector(ir.Op{Code: ir.OpPermute, In: []ir.Vector{indices, v}, Size: unitBytes})
		}
		columns := make([]columnVector, n)
		for i, v := range in {
			columns[i].vector = permute(v, getControl(i, 0))
		}
		(&tileEmitter{Builder: b, unitBytes: b.Spec.Width / n}).interleave(columns, 1)
		sortByColumn(columns)
		for out, s := range columns {
			store(out, permute(s.vector, getControl(out, 1)))
		}
	})
}

// describeFixedShuffle describes a kernel with n inputs and n outputs. The counts are constant, so the row
// addresses and the control stay in registers if they fit.
func describeFixedShuffle(t ir.Target, spec kernel.Spec, n int, body func(*ir.Builder, []ir.Vector, func(record, i int) ir.Vector, func(int, ir.Vector))) *ir.Program {
	spec.Name, spec.Inputs, spec.Outputs = fmt.Sprint("shuffle", spec.ElementBytes, spec.Name, n, getStoreSuffix(spec.NonTemporal)), n, n
	b := newShuffleBuilder(t, spec)
	args := b.Param(ir.Args)

	const loopScalarCount, temporaryVectorCount = 7, 4
	residentSrcCount, residentDstCount := 0, 0
	if freeScalarCount := t.ScalarRegisterCount - loopScalarCount; 2*n <= freeScalarCount {
		residentSrcCount, residentDstCount = n, n
	} else if n+b.Batch < freeScalarCount {
		residentSrcCount = n
	}
	src, dst := newRowAddresser(b, args, ir.Src, residentSrcCount), newRowAddresser(b, args, ir.Dst, residentDstCount)
	var residentControl []ir.Vector
	if n*b.CountGroups()+n+temporaryVectorCount <= t.VectorRegisterCount {
		control := b.Read(ir.Field(args, "Control"))
		for i := range n * b.CountGroups() {
			residentControl = append(residentControl, b.Load(ir.At(control, i*b.Width)))
		}
	}

	emitPrefetchingStepLoop(b, args, func(step ir.Scalar) {
		srcRows, dstRows := src(step), memoize(func(int) func(int) batchAddresses { return dst(step) })
		for round := range countRounds(b) {
			in := loadInputs(b, srcRows, round, 0)
			getControl := func(record, i int) ir.Vector { return residentControl[record*b.CountGroups()+i] }
			if residentControl == nil {
				base := b.Read(ir.Field(args, "Control"))
				getControl = func(record, i int) ir.Vector { return b.Load(ir.At(base, b.ControlBytes(record)+i*b.Width)) }
			}
			getDstRow := dstRows(0)
			body(b, in, getControl, func(out int, v ir.Vector) { storeOutput(b, getDstRow(out), round, v, ir.Mem{}) })
		}
	})
	return b.Finish()
}

// A batchAddresses returns the address of a row for each step of a batch.
type batchAddresses func(l int) ir.Mem

func addOffset(bases []ir.Scalar, offset ir.Scalar) batchAddresses {
	return func(l int) ir.Mem { return ir.Mem{Base: bases[l], Index: offset} }
}

// newRowAddresser returns the addresses of the source or destination rows, by step and row. If
// residentCount is not 0, it is the number of rows, and each address is loaded into a register here.
func newRowAddresser(b *ir.Builder, args ir.Scalar, operand ir.Param, residentCount int) func(step ir.Scalar) func(row int) batchAddresses {
	field := ir.Field(args, map[ir.Param]string{ir.Dst: "DstRows", ir.Src: "SrcRows"}[operand])
	if residentCount == 0 {
		return func(step ir.Scalar) func(int) batchAddresses {
			bases, table := computeStepAddresses(b, operand, step), b.Read(field)
			return func(row int) batchAddresses { return addOffset(bases, b.Read(ir.At(table, row*wordBytes))) }
		}
	}
	base, table, rows := b.Param(operand), b.Read(field), make([]ir.Scalar, residentCount)
	for i := range rows {
		rows[i] = b.Sum(b.Read(ir.At(table, i*wordBytes)), base)
	}
	return func(step ir.Scalar) func(int) batchAddresses {
		offsets := loadStepOffsets(b, operand, step)
		return func(row int) batchAddresses { return addOffset(offsets, rows[row]) }
	}
}

func loadInputs(b *ir.Builder, getRow func(int) batchAddresses, round int, control ir.Scalar) []ir.Vector {
	in := make([]ir.Vector, b.Inputs)
	for i := range in {
		switch addresses := getRow(i); {
		case b.IsMasked():
			b.Mask(ir.At(control, i*kernel.MaskBytes))
			in[i] = b.Vector(ir.Op{Code: ir.OpLoadMasked, Mem: addresses(0)})
		case b.CountLanes() == 1:
			in[i] = b.Load(addresses(round))
		default:
			in[i] = b.LoadLanes(addresses)
		}
	}
	return in
}

// emitOutput computes one output. getControl returns the vectors of its record, whose masks are read from memory.
func emitOutput(b *ir.Builder, in []ir.Vector, record ir.Mem, getControl func(i int) ir.Vector) (out ir.Vector) {
	var indices ir.Vector
	if b.ShuffleKind.InputsPerGroup() == 2 {
		indices = getControl(0)
		out = indices
	}
	for i, group := range slices.Collect(slices.Chunk(in, b.ShuffleKind.InputsPerGroup())) {
		emitLookUp := func(code ir.Code, first ...ir.Vector) ir.Vector {
			return b.Vector(ir.Op{Code: code, In: append(first, group...), Size: b.ElementBytes})
		}
		switch {
		case b.ShuffleKind == kernel.PermuteTwoSourcesMasked:
			b.Mask(record.Plus(b.Width + (1+i)*kernel.MaskBytes))
			out = emitLookUp(ir.OpPermuteMasked, out)
		case b.ShuffleKind == kernel.PermuteTwoSources && i == 0:
			out = emitLookUp(ir.OpPermute, indices)
		case b.ShuffleKind == kernel.PermuteTwoSources:
			out = b.Apply(ir.OpSelect, getControl(i), emitLookUp(ir.OpPermute, indices), out)
		case b.ShuffleKind == kernel.ShuffleOneSource && i == 0:
			out = b.Apply(ir.OpShuffle, group[0], getControl(i))
		case b.ShuffleKind == kernel.ShuffleOneSource:
			out = b.Apply(ir.OpOr, out, b.Apply(ir.OpShuffle, group[0], getControl(i)))
		case i == 0:
			out = emitLookUp(ir.OpLookUp, getControl(i))
		default:
			out = emitLookUp(ir.OpLookUpExtend, out, getControl(i))
		}
	}
	return out
}

func storeOutput(b *ir.Builder, addresses batchAddresses, round int, v ir.Vector, record ir.Mem) {
	switch {
	case b.IsMasked():
		b.Mask(record.Plus(b.Width))
		b.Emit(ir.Op{Code: ir.OpStoreMasked, Mem: addresses(0), In: []ir.Vector{v}})
	case b.CountLanes() == 1:
		b.Store(addresses(round), v, b.NonTemporal)
	default:
		b.StoreLanes(v, addresses)
	}
}
