package ir

import (
	"maps"
	"slices"

	"github.com/strided/strided/internal/kernel"
)

// A vectorAllocator assigns vector registers. When they run out, the value whose next use is furthest
// is spilled to the stack. Only pinned values stay in registers across a label or a branch.
type vectorAllocator struct {
	*Builder
	sourceOps      []Op
	liveRanges     map[Vector]*liveRange
	registerValues []Vector
	pinned         map[Vector]bool
	spillOffsets   map[Vector]int
	frame          Scalar
	opIndex        int
}

// minUnpinnedCount is the number of registers that pinned values leave for other values.
const minUnpinnedCount = 4

func (b *Builder) allocateVectorRegisters() {
	a := vectorAllocator{
		Builder: b, sourceOps: b.Ops, liveRanges: computeLiveRanges(b.Ops, (*Op).listVectors),
		registerValues: make([]Vector, b.Target.VectorRegisterCount), pinned: map[Vector]bool{}, spillOffsets: map[Vector]int{},
	}
	b.Ops = nil
	a.frame = b.Scalar(Op{Code: OpFrame})
	for i, op := range a.sourceOps {
		a.opIndex = i
		a.allocateOperands(op)
	}
	if b.FrameBytes == 0 {
		b.Ops = b.Ops[1:]
	}
}

func (a *vectorAllocator) allocateOperands(op Op) {
	a.costCounter = op.costCounter
	if op.endsBasicBlock() {
		for r, v := range a.registerValues {
			if v != 0 && !a.pinned[v] {
				a.spill(r)
			}
		}
	}
	in, out := op.In, op.Out
	op.In = make([]Vector, len(in))
	for i, v := range in {
		op.In[i] = a.reload(v, in)
	}
	if v := out; v != 0 {
		var r int
		if len(in) > 0 && a.liveRanges[in[0]].last == a.opIndex && !slices.Contains(in[1:], in[0]) {
			r = int(op.In[0] - 1)
			a.release(in[0])
		} else {
			r = a.allocateRegister(in)
		}
		a.registerValues[r], op.Out = v, Vector(r+1)
		crossesBlocks := slices.ContainsFunc(a.sourceOps[a.opIndex:a.liveRanges[v].last], func(o Op) bool { return o.endsBasicBlock() })
		if crossesBlocks && len(a.pinned) < len(a.registerValues)-minUnpinnedCount {
			a.pinned[v] = true
		}
	}
	a.Ops = append(a.Ops, op)
	candidates := append([]Vector{out}, in...)
	if op.endsBasicBlock() { // the values that were live on entry to a loop expire at its end
		candidates = slices.Concat(a.registerValues, slices.Collect(maps.Keys(a.spillOffsets)))
	}
	for _, v := range candidates {
		if v != 0 && a.liveRanges[v].last == a.opIndex {
			a.release(v)
		}
	}
}

func (a *vectorAllocator) release(v Vector) {
	if r := slices.Index(a.registerValues, v); r >= 0 {
		a.registerValues[r] = 0
	}
	delete(a.pinned, v)
	delete(a.spillOffsets, v)
}

// reload returns the register of v, and reloads v if it was spilled.
func (a *vectorAllocator) reload(v Vector, excluded []Vector) Vector {
	r := slices.Index(a.registerValues, v)
	if r < 0 {
		r = a.allocateRegister(excluded)
		a.registerValues[r] = v
		a.Width = a.sourceOps[a.liveRanges[v].first].Width
		a.Emit(Op{Code: OpLoad, Out: Vector(r + 1), Mem: At(a.frame, a.spillOffsets[v]), Size: a.Width})
	}
	return Vector(r + 1)
}

// allocateRegister returns a free register, without spilling any of excluded.
func (a *vectorAllocator) allocateRegister(excluded []Vector) int {
	if r := slices.Index(a.registerValues, 0); r >= 0 {
		return r
	}
	victim, furthest := -1, -1
	for r, v := range a.registerValues {
		if a.pinned[v] || slices.Contains(excluded, v) {
			continue
		}
		next := slices.IndexFunc(a.sourceOps[a.opIndex:], func(o Op) bool { return slices.Contains(o.In, v) })
		if next < 0 {
			next = len(a.sourceOps)
		}
		if next > furthest {
			victim, furthest = r, next
		}
	}
	a.spill(victim)
	return victim
}

func (a *vectorAllocator) spill(r int) {
	v := a.registerValues[r]
	a.registerValues[r] = 0
	if _, isSpilled := a.spillOffsets[v]; isSpilled {
		return
	}
	offset, used := 0, slices.Collect(maps.Values(a.spillOffsets))
	for slices.Contains(used, offset) {
		offset += a.Target.Width
	}
	a.spillOffsets[v] = offset
	a.FrameBytes = max(a.FrameBytes, (offset/kernel.CacheLineBytes+1)*kernel.CacheLineBytes)
	a.Width = a.sourceOps[a.liveRanges[v].first].Width
	a.Emit(Op{Code: OpStore, In: []Vector{Vector(r + 1)}, Mem: At(a.frame, offset), Size: a.Width})
}
