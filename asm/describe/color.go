package describe

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// Color describes the color kernel for two formats. An iteration converts a batch of as many pixels
// as a vector has bytes: the source's loader gives a vector for each channel, and the destination's
// storer takes them. The last batch of a row ends with the row, so it may overlap the one before.
func Color(t ir.Target, spec kernel.ColorSpec) *ir.Program {
	c := &colorBuilder{
		Builder: ir.NewBuilder(t, kernel.Spec{Name: spec.String()}), ColorSpec: spec,
		hoisted: map[ir.Mem]ir.Vector{}, isInvariant: map[ir.Vector]bool{},
	}
	c.args = c.Param(ir.Aux)
	c.pool = c.Scalar(ir.Op{Code: ir.OpTable})
	dstCount, srcCount := spec.CountPlanes()
	for i := range dstCount {
		c.dst = append(c.dst, c.newPlaneCursor("Dst", i, spec.To.UnitBytes(i)*spec.From.UnitPixelCount()))
	}
	for i := range srcCount {
		c.src = append(c.src, c.newPlaneCursor("Src", i, spec.From.UnitBytes(i)))
	}
	c.prologueEnd = len(c.Ops)
	c.forEachBatch(func() {
		switch {
		case spec.From.HasChroma():
			c.convertChromaBatch()
		case !spec.From.IsPlanar() && c.storesPixels():
			c.shufflePixels()
		case spec.To.IsFloat():
			c.widenPixels()
		default:
			c.storeChannels(c.loadChannels(), 0)
		}
	})
	if spec.NonTemporal {
		c.Emit(ir.Op{Code: ir.OpFence})
	}
	c.ReuseInvariantLoads(c.prologueEnd, c.isInvariant)
	c.Tables = [][]byte{bytes.Join(c.constants, nil)}
	return c.Finish()
}

type colorBuilder struct {
	*ir.Builder
	kernel.ColorSpec
	args, pool ir.Scalar // the addresses of the kernel.ColorArgs, and of the constants
	dst, src   []planeCursor

	constants   [][]byte
	hoisted     map[ir.Mem]ir.Vector
	isInvariant map[ir.Vector]bool
	prologueEnd int // the index of the first operation of the loops
}

// storesPixels reports whether the storer takes vectors of Packed4 pixels, and not of one channel.
func (c *colorBuilder) storesPixels() bool { return c.To == kernel.Packed4 || c.To.IsPackedFloat() }

// A planeCursor is the address of the current batch in one plane.
type planeCursor struct {
	address   ir.Scalar
	stride    ir.Mem
	unitBytes int
}

func (c *colorBuilder) newPlaneCursor(operand string, planeIndex, unitBytes int) planeCursor {
	return planeCursor{c.Read(c.getField(operand, planeIndex, "Data")), c.getField(operand, planeIndex, "Stride"), unitBytes}
}

// getField returns the address of a part of the arguments. path consists of field names and array indices.
func (c *colorBuilder) getField(path ...any) ir.Mem {
	address, t := ir.At(c.args, 0), reflect.TypeFor[ir.ColorArgsLayout]()
	for _, selector := range path {
		if index, isIndex := selector.(int); isIndex {
			address, t = address.Plus(index*int(t.Elem().Size())), t.Elem()
			continue
		}
		field, found := t.FieldByName(selector.(string))
		if !found {
			panic(fmt.Sprint(t, " has no field ", selector))
		}
		address, t = address.Plus(int(field.Offset)), field.Type
	}
	return address
}

func (c *colorBuilder) forEachBatch(convertBatch func()) {
	cursors, batch := slices.Concat(c.dst, c.src), c.Width/c.From.UnitPixelCount()
	remainingRowCount, rowDone := c.Read(c.getField("RowCount")), c.NewLabel()
	nextRow := c.NewBoundLabel()
	remainingUnitCount := c.Plus(c.Read(c.getField("UnitCount")), -batch)
	nextBatch := c.NewBoundLabel()
	c.emitPrefetches(batch)
	convertBatch()
	for _, cursor := range cursors {
		c.Advance(cursor.address, batch*cursor.unitBytes)
	}
	c.Advance(remainingUnitCount, -batch)
	c.JumpIfConst(remainingUnitCount, ir.GreaterOrEqual, 0, nextBatch)
	c.JumpIfConst(remainingUnitCount, ir.Equal, -batch, rowDone)
	for _, cursor := range cursors {
		c.Add(cursor.address, c.Times(remainingUnitCount, cursor.unitBytes))
	}
	c.Set(remainingUnitCount, c.Const(0))
	c.Jump(nextBatch)

	c.BindLabel(rowDone)
	for _, cursor := range cursors {
		rowBytes := c.Times(c.Read(c.getField("UnitCount")), cursor.unitBytes)
		c.Add(cursor.address, c.Minus(c.Read(cursor.stride), rowBytes))
	}
	c.Advance(remainingRowCount, -1)
	c.JumpIfConst(remainingRowCount, ir.GreaterOrEqual, 1, nextRow)
}

// emitPrefetches requests the lines of a later batch, in the kernels that stall on memory despite hardware
// prefetching: those that write two rows of bytes at once, those whose cached traffic is mostly reads,
// and the shuffles of packed bytes.
func (c *colorBuilder) emitPrefetches(batchUnitCount int) {
	const distanceBytes = 2048
	prefetchBatch := func(cursor planeCursor, first ir.Mem) {
		for offset := 0; offset < batchUnitCount*cursor.unitBytes; offset += lineBytes {
			c.Emit(ir.Op{Code: ir.OpPrefetch, Mem: first.Plus(offset)})
		}
	}
	switch {
	case c.From.HasSecondRow() && c.To == kernel.Packed4:
		prefetchNextRows := func(cursor planeCursor, secondRowField string) {
			nextRow := c.Sum(c.Read(cursor.stride), cursor.address)
			if prefetchBatch(cursor, ir.At(nextRow, 0)); secondRowField != "" {
				c.Add(nextRow, c.Read(c.getField(secondRowField)))
				prefetchBatch(cursor, ir.At(nextRow, 0))
			}
		}
		if !c.NonTemporal {
			prefetchNextRows(c.dst[0], "DstSecondRow")
		}
		prefetchNextRows(c.src[0], "SrcSecondRow")
		for _, cursor := range c.src[1:] {
			prefetchNextRows(cursor, "")
		}
	case c.NonTemporal || c.From.ToPlanarFloat() == kernel.Float32Planes || c.From == kernel.Packed4 && c.To == kernel.Float16Planes:
		for _, cursor := range c.src {
			prefetchBatch(cursor, ir.At(cursor.address, distanceBytes))
		}
	case (c.From == kernel.Packed3 || c.From == kernel.Packed4) && c.To == kernel.Packed4:
		prefetchBatch(c.dst[0], ir.At(c.dst[0].address, distanceBytes))
	}
}

// hoist returns the loop invariant that key names, which define computes once, before the loops.
func (c *colorBuilder) hoist(key ir.Mem, define func() ir.Vector) ir.Vector {
	if _, defined := c.hoisted[key]; !defined {
		loops := slices.Clone(c.Ops[c.prologueEnd:])
		c.Ops = c.Ops[:c.prologueEnd]
		c.hoisted[key] = define()
		c.prologueEnd, c.Ops = len(c.Ops), append(c.Ops, loops...)
	}
	return c.hoisted[key]
}

// loadInvariant emits a load that [ir.Builder.ReuseInvariantLoads] removes if a register is free.
func (c *colorBuilder) loadInvariant(code ir.Code, address ir.Mem) ir.Vector {
	size := c.Width
	if code == ir.OpBroadcast {
		size = 4
	}
	v := c.Vector(ir.Op{Code: code, Mem: address, Size: size})
	c.isInvariant[v] = true
	return v
}

// addConstant returns the address of the vector whose byte i is getByte(i).
func (c *colorBuilder) addConstant(getByte func(i int) int) ir.Mem {
	data := makeBytes(c.Width, getByte)
	index := slices.IndexFunc(c.constants, func(known []byte) bool { return bytes.Equal(known, data) })
	if index < 0 {
		index, c.constants = len(c.constants), append(c.constants, data)
	}
	return ir.At(c.pool, index*c.Width)
}

func (c *colorBuilder) loadConstant(getByte func(i int) int) ir.Vector {
	return c.loadInvariant(ir.OpLoad, c.addConstant(getByte))
}

// loadWordConstant returns the vector whose 4-byte word i is getWord(i).
func (c *colorBuilder) loadWordConstant(getWord func(i int) int) ir.Vector {
	return c.loadConstant(func(i int) int { return getWord(i/4) >> (i % 4 * 8) & 0xff })
}

// repeatInt16 returns a vector that has bits in each 16-bit element.
func (c *colorBuilder) repeatInt16(bits uint16) ir.Vector {
	pair := binary.LittleEndian.AppendUint16(nil, bits)
	return c.loadConstant(func(i int) int { return int(pair[i%2]) })
}

// shuffleBytes sets byte i of each lane to byte getIndex(i) of that lane of v.
func (c *colorBuilder) shuffleBytes(v ir.Vector, getIndex func(i int) int) ir.Vector {
	return c.Apply(ir.OpShuffle, v, c.loadConstant(func(i int) int { return getIndex(i % laneBytes) }))
}
