package describe

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// maxGroupOps limits the unrolling of a conversion, whose loop overhead is negligible beyond it.
const maxGroupOps = 48

// Convert describes the kernel of an operation. Each batch is a loop over groups of numbers, and
// the groups are as long as maxGroupOps allows.
func Convert(t ir.Target, op kernel.Operation) *ir.Program {
	for groupCount := 1; ; groupCount *= 2 {
		c := newConverter(t, op, groupCount)
		if opCount := c.emitKernel(); opCount <= maxGroupOps || c.groupLength <= c.getMinGroupLength() {
			return c.Finish()
		}
	}
}

// A cursor is the position in a row of numbers of size bytes.
type cursor struct {
	address ir.Scalar
	size    int
}

// A producer emits the operations that compute numbers [first, first+count) of a group, and returns
// the vector whose low part contains them. A narrowing step calls its producer for several vectors,
// and a widening step for part of one, so most operations work on full vectors.
type producer func(first, count int) ir.Vector

// A converter describes one conversion kernel. Its numbers are the components of complex ones.
type converter struct {
	*ir.Builder
	primitives               []kernel.Operation
	batchLength, groupLength int
	dst, src                 cursor
	operands                 formulaOperands

	constants     map[string]ir.Vector
	preambleIndex int  // in Ops, where loop invariants are inserted
	isCold        bool // the code that follows rarely runs, so it keeps no invariant in a register
}

func newConverter(t ir.Target, op kernel.Operation, groupCount int) *converter {
	c := &converter{
		Builder:     ir.NewBuilder(t, kernel.Spec{Name: op.Name(), Family: kernel.Convert, Operation: op, MinSize: kernel.ConvertBatch}),
		primitives:  op.ListPrimitives(),
		batchLength: kernel.ConvertBatch, dst: cursor{size: op.To.Size()}, src: cursor{size: op.From.Size()},
		constants: map[string]ir.Vector{},
	}
	if op.From.IsComplex() {
		c.batchLength, c.dst.size, c.src.size = 2*c.batchLength, c.dst.size/2, c.src.size/2
		c.primitives[0].From, c.primitives[0].To = op.From.ComponentType(), op.To.ComponentType()
	}
	c.groupLength = c.batchLength / groupCount
	return c
}

// getRegisterSize returns the bytes that a number takes in a vector.
func getRegisterSize(t kernel.Type) int {
	if t == kernel.Int24 {
		return kernel.Int32.Size()
	}
	return t.Size()
}

// getStoreLength returns the count of numbers in each store.
func (c *converter) getStoreLength() int {
	last := c.primitives[len(c.primitives)-1]
	size := getRegisterSize(last.To)
	if last.To == kernel.Float16 || last.From.Size() == 8 && (last.To == kernel.Float32 || last.To == kernel.Float32RoundToOdd) {
		size *= 2 // the instruction produces half a vector
	}
	return min(c.Width/size, c.batchLength)
}

// getMinGroupLength keeps a group at two vectors of float32, as decodeFloat8 and loadInt24 need.
func (c *converter) getMinGroupLength() int { return max(c.getStoreLength(), c.Width/2) }

// emitKernel returns the number of operations in a group.
func (c *converter) emitKernel() (groupOpCount int) {
	args := c.Param(ir.Args)
	prefetcher := newPrefetcher(c.Builder, args)
	c.beginFormula(args)
	c.preambleIndex = len(c.Ops)
	emitStepLoop(c.Builder, args, func(step ir.Scalar) {
		c.dst.address, c.src.address = computeStepAddresses(c.Builder, ir.Dst, step)[0], computeStepAddresses(c.Builder, ir.Src, step)[0]
		cursors := append(c.beginFormulaRow(), c.dst, c.src)
		advance := func(length int) {
			for _, row := range cursors {
				c.Advance(row.address, length*row.size)
			}
		}
		var rowDone ir.Label
		if c.hasRowTable() {
			arithmetic := c.NewLabel()
			c.jumpUnlessTableApplies(c.operands.rowAddress, arithmetic)
			low, high := c.buildRowTable(c.operands.scaleOrMean(0, 0))
			c.emitRow(args, cursors, func() {
				prefetcher.emitPrefetches()
				for first := 0; first < c.batchLength; first += c.Width {
					c.emitTableGroup(first, low, high)
				}
				advance(c.batchLength)
			})
			rowDone = c.NewLabel()
			c.Jump(rowDone)
			c.BindLabel(arithmetic)
			c.isCold = true
		}
		c.emitRow(args, cursors, func() {
			prefetcher.emitPrefetches()
			if p := c.findSmallPath(); p != nil {
				general, batchDone := c.NewLabel(), c.NewLabel()
				c.emitSmallBatch(p, general)
				advance(c.batchLength)
				c.Jump(batchDone)
				c.BindLabel(general)
				defer c.BindLabel(batchDone)
			}
			c.repeatGroups(func() {
				before := len(c.Ops) - c.preambleIndex
				c.emitGroup()
				groupOpCount = len(c.Ops) - c.preambleIndex - before
				advance(c.groupLength)
			})
		})
		if c.hasRowTable() {
			c.BindLabel(rowDone)
		}
	})
	return groupOpCount
}

// emitRow repeats a batch along a row. The last batch ends with the row, and so may overlap the previous one.
func (c *converter) emitRow(args ir.Scalar, cursors []cursor, emitBatch func()) {
	const batch = kernel.ConvertBatch
	remaining, done := c.Plus(c.Read(ir.Field(args, "Size")), -batch), c.NewLabel()
	loop := c.NewBoundLabel()
	if !c.hasRowTable() { // whose rows are short
		c.emitDstPrefetches(remaining)
	}
	emitBatch()
	c.Advance(remaining, -batch)
	c.JumpIfConst(remaining, ir.GreaterOrEqual, 0, loop)
	c.JumpIfConst(remaining, ir.Equal, -batch, done)
	for _, row := range cursors {
		c.Add(row.address, c.Times(remaining, row.size*c.batchLength/batch))
	}
	c.Emit(ir.Op{Code: ir.OpSet, R: remaining})
	c.Jump(loop)
	c.BindLabel(done)
}

// emitDstPrefetches prefetches a later batch, if the row has one. The hardware prefetchers fetch a
// destination too late from L3.
func (c *converter) emitDstPrefetches(remaining ir.Scalar) {
	const distanceBytes = 2 << 10
	done := c.NewLabel()
	c.JumpIfConst(remaining, ir.Less, distanceBytes/c.Operation.To.Size(), done)
	for offset := 0; offset < c.batchLength*c.dst.size; offset += lineBytes {
		c.Emit(ir.Op{Code: ir.OpPrefetchForStore, Mem: ir.At(c.dst.address, distanceBytes+offset)})
	}
	c.BindLabel(done)
}

func (c *converter) repeatGroups(emitGroup func()) {
	if c.groupLength == c.batchLength {
		emitGroup()
		return
	}
	remaining := c.Const(c.batchLength/c.groupLength - 1)
	loop := c.NewBoundLabel()
	emitGroup()
	c.Advance(remaining, -1)
	c.JumpIfConst(remaining, ir.GreaterOrEqual, 0, loop)
}

func (c *converter) emitGroup() {
	produce := c.describeFused()
	if produce == nil {
		input := source{produce: c.loadSource, isMemory: c.Operation.From != kernel.Int24 && c.Operation.From != kernel.Uint8Stride4}
		for _, primitive := range c.primitives {
			input = source{produce: c.describePrimitive(primitive, input)}
		}
		produce = input.produce
	}
	c.storeResults(produce, c.groupLength, c.getStoreLength())
}

// describeFused returns nil unless the operation has a shorter form than its primitives.
func (c *converter) describeFused() producer {
	switch op := c.Operation; {
	case op.Formula != 0:
	case op.From == kernel.Uint32 && op.To == kernel.Float32:
		return producer(c.loadSource).then(c.convertUint32ToFloat32)
	case op.From == kernel.Int64 && op.To.IsInteger() && op.To.Size() <= 2:
		return c.narrowInt64(c.loadSource, op.To)
	}
	return nil
}

// storeResults stores length numbers, count at a time. It computes several vectors first, so that a load
// rarely follows a store that the CPU could mistake for an alias.
func (c *converter) storeResults(produce producer, length, count int) {
	const storeBatchSize = 4
	for first := 0; first < length; first += storeBatchSize * count {
		var results []ir.Vector
		for i := first; i < min(first+storeBatchSize*count, length); i += count {
			results = append(results, produce(i, count))
		}
		for k, v := range results {
			c.storeResult(first+k*count, count, v)
		}
	}
}

// A source is the input of a primitive.
type source struct {
	produce  producer
	isMemory bool // the numbers are those at converter.src, unchanged
}

func (c *converter) loadNumbers(row cursor, first, count int) ir.Vector {
	address := ir.At(row.address, first*row.size)
	if size := count * row.size; size < c.Width {
		return c.Vector(ir.Op{Code: ir.OpLoadPart, Mem: address, Size: size})
	}
	return c.Load(address)
}

// loadSource loads Uint8Stride4 and Int24 as int32.
func (c *converter) loadSource(first, count int) ir.Vector {
	switch {
	case c.Operation.From == kernel.Int24:
		return c.loadInt24(first)
	case c.Operation.From != kernel.Uint8Stride4:
		return c.loadNumbers(c.src, first, count)
	case first+count < c.groupLength:
		return c.Apply(ir.OpAndBits, c.loadNumbers(c.src, first, count), c.getRepeated(4, 0xff))
	default: // The source may end with the group's last number.
		return c.Shift(ir.OpShiftRight, 4, c.Load(ir.At(c.src.address, first*c.src.size-3)), 24)
	}
}

const int24LaneBytes = laneBytes / 4 * 3

// loadInt24 loads most lanes 4 bytes early, so that no load passes the end of the group.
func (c *converter) loadInt24(first int) ir.Vector {
	getSkippedBytes := func(laneIndex int) int {
		if laneIndex > 0 || c.Width == laneBytes && first > 0 {
			return laneBytes - int24LaneBytes
		}
		return 0
	}
	lanes := c.LoadLanes(func(i int) ir.Mem { return ir.At(c.src.address, 3*first+i*int24LaneBytes-getSkippedBytes(i)) })
	toHighBytes := c.getConstant(func(i int) int { return getSkippedBytes(i/laneBytes) + i%laneBytes/4*3 + max(i%4-1, 0) })
	return c.Shift(ir.OpShiftRightSigned, 4, c.Apply(ir.OpShuffle, lanes, toHighBytes), 8)
}

func (c *converter) storeResult(first, count int, v ir.Vector) {
	address, size := ir.At(c.dst.address, first*c.dst.size), count*c.dst.size
	if c.Operation.To == kernel.Int24 {
		v = c.Apply(ir.OpShuffle, v, c.getConstant(func(i int) int { return (i%laneBytes/3*4 + i%laneBytes%3) % laneBytes }))
		v = c.permuteWords(v, func(i int) int { return (i/3*4 + i%3) % (c.Width / 4) })
	}
	switch {
	case size == c.Width, size == c.Width/4*3 && c.Width < 4*laneBytes:
		c.Emit(ir.Op{Code: ir.OpStore, Mem: address, Size: size, In: []ir.Vector{v}})
	case size == 3*laneBytes:
		c.Emit(ir.Op{Code: ir.OpStorePart, Mem: address, Size: 2 * laneBytes, In: []ir.Vector{v}})
		c.Emit(ir.Op{Code: ir.OpStoreLane, Mem: address.Plus(2 * laneBytes), Imm: 2, In: []ir.Vector{v}})
	default:
		c.Emit(ir.Op{Code: ir.OpStorePart, Mem: address, Size: size, In: []ir.Vector{v}})
	}
}

// permuteWords moves 4-byte words between lanes. With one lane, getSourceIndex must be the identity
// on the words that matter.
func (c *converter) permuteWords(x ir.Vector, getSourceIndex func(i int) int) ir.Vector {
	if c.Width == laneBytes {
		return x
	}
	return c.Apply(ir.OpPermuteWords, x, c.getConstant(func(i int) int { return getSourceIndex(i/4) >> (8 * (i % 4)) }))
}

// getInvariant returns the vector that emit computes, which it moves before all loops. emit runs
// once for each key.
func (c *converter) getInvariant(key string, emit func() ir.Vector) ir.Vector {
	if _, found := c.constants[key]; !found && c.isCold {
		return emit()
	} else if !found {
		end := len(c.Ops)
		c.constants[key] = emit()
		moved := slices.Clone(c.Ops[end:])
		c.Ops = slices.Insert(c.Ops[:end], c.preambleIndex, moved...)
		c.preambleIndex += len(moved)
	}
	return c.constants[key]
}

func (c *converter) getConstant(getByte func(i int) int) ir.Vector {
	bytes := makeBytes(c.Width, getByte)
	return c.getInvariant(string(bytes), func() ir.Vector { return c.Load(ir.At(c.Table(bytes), 0)) })
}

// getRepeated returns the vector in which each number of size bytes has the given bits.
func (c *converter) getRepeated(size int, bits uint64) ir.Vector {
	word := binary.LittleEndian.AppendUint64(nil, bits)
	bytes := makeBytes(ir.WordBytes, func(i int) int { return int(word[i%size]) })
	return c.getInvariant(string(bytes), func() ir.Vector {
		return c.Vector(ir.Op{Code: ir.OpBroadcast, Mem: ir.At(c.Table(bytes), 0), Size: ir.WordBytes})
	})
}

func (c *converter) getRepeatedFloat(size int, x float64) ir.Vector {
	if size == 4 {
		return c.getRepeated(size, uint64(math.Float32bits(float32(x))))
	}
	return c.getRepeated(size, math.Float64bits(x))
}

// then returns the producer that applies an operation on vectors to the results of p.
func (p producer) then(apply func(x ir.Vector) ir.Vector) producer {
	return func(first, count int) ir.Vector { return apply(p(first, count)) }
}

func (c *converter) describePrimitive(op kernel.Operation, input source) producer {
	switch size := getRegisterSize(op.From); {
	case op.Formula != 0:
		return c.applyFormula(op, input.produce)
	case op.Truncate && op.From == kernel.Float32 && c.Operation.To.IsInteger() && c.Operation.To.Size() <= 4:
		return input.produce // roundFloat32s does it
	case op.Truncate:
		return input.produce.then(func(x ir.Vector) ir.Vector { return c.Compute(ir.OpTruncate, size, x) })
	case op.Swap:
		reversal := func(i int) int { return i%laneBytes - i%size + max(op.From.Size()-1-i%size, 0) }
		return input.produce.then(func(x ir.Vector) ir.Vector { return c.Apply(ir.OpShuffle, x, c.getConstant(reversal)) })
	case op.From == kernel.Bool || op.To == kernel.Bool:
		return c.testNonzero(op.From, input.produce)
	case op.To == kernel.Complex64:
		return c.extend(input, ir.OpZeroExtend, size, 2*size)
	case op.From.IsInteger() && op.To.IsInteger():
		return c.convertIntegers(op.From, op.To, input)
	case op.From.IsInteger():
		return c.convertIntegersToFloats(op.From, op.To, input)
	case op.To.IsInteger() && op.From == kernel.Float32:
		return c.roundFloat32s(op.To, input.produce)
	case op.To.IsInteger():
		return c.roundFloat64s(op.To, input.produce)
	default:
		return c.convertFloats(op.From, op.To, input)
	}
}
