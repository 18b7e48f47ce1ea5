package describe

import (
	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// emitStridedLoops emits the three loops of a strided kernel around emitTile, whose cost is the
// kernel's. Prefetching is outside the inner loop, which therefore has only four instructions of overhead.
func emitStridedLoops(b *ir.Builder, args ir.Scalar, emitTile func(dst, src ir.Scalar)) {
	usesPrefetch := b.Family != kernel.Split && b.Family != kernel.Merge
	var next ir.Scalar
	if usesPrefetch {
		next = b.Read(ir.Field(args, "PrefetchOffsets"))
	}
	emitStepLoop(b, args, func(step ir.Scalar) {
		dst, src := computeStepAddresses(b, ir.Dst, step)[0], computeStepAddresses(b, ir.Src, step)[0]
		emitLoop := func(name string, costCounter *int, emitBody func()) {
			advance := func(field string) {
				b.AddWord(dst, ir.Field(args, name, field, "Dst"))
				b.AddWord(src, ir.Field(args, name, field, "Src"))
			}
			remaining, done := b.Read(ir.Field(args, name, "Count")), b.NewLabel()
			advanceByStride := func() { advance("Stride") }
			if name == "Inner" { // two more loads in each iteration slow a copy within L2 by up to 10%
				dstStride, srcStride := b.ReadAddend(ir.Field(args, name, "Stride", "Dst")), b.ReadAddend(ir.Field(args, name, "Stride", "Src"))
				advanceByStride = func() {
					b.Add(dst, dstStride)
					b.Add(src, srcStride)
				}
			}
			loop := b.NewBoundLabel()
			b.AccumulateCost(costCounter, func() {
				emitBody()
				advanceByStride()
				b.Advance(remaining, -1)
				b.JumpIfConst(remaining, ir.Greater, 1, loop)
			})
			b.JumpIfConst(remaining, ir.Equal, 0, done)
			advance("Overlap")
			b.Jump(loop)
			b.BindLabel(done)
		}
		emitLoop("Outer", nil, func() {
			if usesPrefetch {
				prefetcher{b, args, next, b.Copy(next)}.emitPrefetches()
			}
			emitLoop("Inner", &b.Cost, func() { emitTile(dst, src) })
		})
	})
}

// A pitch is the distance between the rows of a strided tile in one operand.
type pitch struct {
	*ir.Builder
	single, triple ir.Scalar
}

// loadPitch leaves the triple of a large tile to getRows, since the spill frame needs its register.
func loadPitch(b *ir.Builder, args ir.Scalar, operand string, rowCount int) pitch {
	p := pitch{Builder: b}
	if rowCount > 1 {
		p.single = b.Read(ir.Field(args, "Pitch", operand))
	}
	if 3 < rowCount && rowCount < 16 {
		p.computeTriple()
	}
	return p
}

func (p *pitch) computeTriple() {
	p.triple = p.Address(ir.Mem{Base: p.single, Index: p.single, Shift: 1})
}

// getRows returns the addresses of the rows from base. Four rows share a base register, and rows
// that are requested in ascending order cost one addition for each four.
func (p pitch) getRows(base ir.Scalar) func(row int) ir.Mem {
	group, groupBase := 0, base
	return func(row int) ir.Mem {
		if row/4 < group {
			group, groupBase = 0, base
		}
		for ; group < row/4; group++ {
			groupBase = p.Address(ir.Mem{Base: groupBase, Index: p.single, Shift: 2})
		}
		if row%4 == 3 && p.triple == 0 {
			p.computeTriple()
		}
		m := [...]ir.Mem{{}, {Index: p.single}, {Index: p.single, Shift: 1}, {Index: p.triple}}[row%4]
		m.Base = groupBase
		return m
	}
}
