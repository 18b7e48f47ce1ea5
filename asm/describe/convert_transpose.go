package describe

import (
	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// ConvertingTranspose describes a strided transpose that converts each destination row of its tile before
// it stores it. op is a primitive between floats, one twice as wide as the other.
func ConvertingTranspose(t ir.Target, op kernel.Operation) *ir.Program {
	srcBytes, dstBytes := op.From.Size(), op.To.Size()
	spec := newSpec(op.Name()+"Transposed", kernel.Transpose, Variant{Strided: true})
	spec.Operation, spec.ElementBytes, spec.Width = op, srcBytes, t.Width
	spec.TileX, spec.TileY = max(laneBytes/srcBytes, 4), t.Width/min(srcBytes, dstBytes)
	c := &converter{Builder: ir.NewBuilder(t, spec), constants: map[string]ir.Vector{}}
	args := c.Param(ir.Args)
	c.preambleIndex = len(c.Ops)

	var row []ir.Vector // the vectors of one destination row so far
	input := source{produce: func(first, _ int) ir.Vector {
		if offset := first * srcBytes; offset%c.Width == 0 {
			return row[offset/c.Width]
		}
		return c.Apply(ir.OpHighHalf, row[0])
	}}
	tile := tileEmitter{Builder: c.Builder, unitBytes: srcBytes, expandLanes: func(v ir.Vector, _ bool) ir.Vector { return v }}
	tile.store = func(m ir.Mem, v ir.Vector, endsRow bool) {
		if row = append(row, v); !endsRow {
			return
		}
		start, produce := m.Plus(-(len(row)-1)*c.Width), c.describePrimitive(op, input)
		for offset := 0; offset < spec.TileY*dstBytes; offset += c.Width {
			c.Store(start.Plus(offset), produce(offset/dstBytes, c.Width/dstBytes), false)
		}
		row = nil
	}
	tile.emitStrided(args)
	return c.Finish()
}
