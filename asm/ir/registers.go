package ir

import (
	"fmt"
	"slices"
)

// A liveRange is the indices of the first and the last operation at which a value is live.
type liveRange struct{ first, last int }

// computeLiveRanges returns the live range of each value. One that is live on entry to a loop stays live to the loop's end.
func computeLiveRanges[V ~int](ops []Op, listValues func(*Op) []*V) map[V]*liveRange {
	ranges, labelIndices := map[V]*liveRange{}, map[Label]int{}
	for i := range ops {
		for _, v := range listValues(&ops[i]) {
			if ranges[*v] == nil {
				ranges[*v] = &liveRange{first: i}
			}
			ranges[*v].last = i
		}
		if ops[i].Code == OpLabel {
			labelIndices[ops[i].Label] = i
		}
		if loopStart, isBackward := labelIndices[ops[i].Label]; isBackward && ops[i].Code == OpBranch {
			for _, l := range ranges {
				if l.first < loopStart && l.last > loopStart {
					l.last = i
				}
			}
		}
	}
	delete(ranges, 0)
	return ranges
}

func (op *Op) listScalars() []*Scalar {
	return []*Scalar{&op.A, &op.B, &op.Mem.Base, &op.Mem.Index, &op.R}
}

func (op *Op) listVectors() []*Vector {
	all := []*Vector{&op.Out}
	for i := range op.In {
		all = append(all, &op.In[i])
	}
	return all
}

func (op *Op) endsBasicBlock() bool { return op.Code == OpLabel || op.Code == OpBranch }

// allocateScalarRegisters never spills. It leaves addends in memory as needed, and a description that
// still needs too many registers is wrong.
func (b *Builder) allocateScalarRegisters() {
	for {
		ops := slices.Clone(b.Ops)
		err := assignScalarRegisters(ops, b.Target.ScalarRegisterCount)
		if err == nil {
			b.Ops = ops
			return
		}
		if len(b.addends) == 0 {
			panic(fmt.Sprintf("%s: %v", b.Name, err))
		}
		addend := b.addends[0]
		read := slices.IndexFunc(b.Ops, func(op Op) bool { return op.R == addend })
		for i := range b.Ops {
			if op := &b.Ops[i]; op.B == addend {
				op.Code, op.B, op.Mem = OpAddWord, 0, b.Ops[read].Mem
			}
		}
		b.Ops, b.addends = slices.Delete(b.Ops, read, read+1), b.addends[1:]
	}
}

// assignScalarRegisters lets a result take the register of any operand but B, so that two-address
// machines can copy A first.
func assignScalarRegisters(ops []Op, registerCount int) error {
	liveRanges := computeLiveRanges(ops, (*Op).listScalars)
	registerValues := make([]Scalar, registerCount)
	for i := range ops {
		op := &ops[i]
		virtual := *op
		for _, s := range op.listScalars()[:4] {
			*s = Scalar(slices.Index(registerValues, *s)+1) * min(*s, 1)
		}
		if virtual.R != 0 && !slices.Contains(registerValues, virtual.R) {
			isFree := func(s Scalar) bool {
				return s == 0 || liveRanges[s].last < i || liveRanges[s].last == i && s != virtual.B
			}
			r := slices.IndexFunc(registerValues, isFree)
			if virtual.A != 0 && isFree(virtual.A) {
				r = int(op.A - 1)
			}
			if r < 0 {
				return fmt.Errorf("operation %d needs more than %d general registers", i, registerCount)
			}
			registerValues[r] = virtual.R
		}
		op.R = Scalar(slices.Index(registerValues, virtual.R)+1) * min(virtual.R, 1)
	}
	return nil
}
