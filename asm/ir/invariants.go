package ir

import (
	"cmp"
	"slices"
)

// ReuseInvariantLoads removes as many repeated loads as the vector registers allow without a spill.
// The loops start at operation loopStart, and isInvariant has the results of their loads from memory
// that never changes. A load is replaced by the previous one of its basic block, the nearest first,
// and then by one before the loops.
func (b *Builder) ReuseInvariantLoads(loopStart int, isInvariant map[Vector]bool) {
	liveRanges := computeLiveRanges(b.Ops, (*Op).listVectors)
	freeCounts := b.countFreeVectorRegisters(liveRanges)
	// tryReserve takes a register at each operation of gaps, or at none.
	tryReserve := func(gaps ...liveRange) bool {
		if slices.ContainsFunc(gaps, func(g liveRange) bool { return g.first <= g.last && slices.Min(freeCounts[g.first:g.last+1]) < 1 }) {
			return false
		}
		for _, g := range gaps {
			for i := g.first; i <= g.last; i++ {
				freeCounts[i]--
			}
		}
		return true
	}

	var groups [][]*invariantLoad // each has the loads of one value, in order
	var repeats []*invariantLoad
	for i, op := range b.Ops {
		if !isInvariant[op.Out] {
			continue
		}
		load := &invariantLoad{op: op, liveRange: *liveRanges[op.Out]}
		k := slices.IndexFunc(groups, func(g []*invariantLoad) bool { return g[0].op.Code == op.Code && g[0].op.Mem == op.Mem })
		if k < 0 {
			groups = append(groups, []*invariantLoad{load})
			continue
		}
		load.previous, groups[k] = groups[k][len(groups[k])-1], append(groups[k], load)
		if !slices.ContainsFunc(b.Ops[load.previous.first:i], func(o Op) bool { return o.endsBasicBlock() }) {
			repeats = append(repeats, load)
		}
	}

	replacements := map[Vector]Vector{}
	slices.SortStableFunc(repeats, func(x, y *invariantLoad) int { return cmp.Compare(x.first-x.previous.last, y.first-y.previous.last) })
	for _, load := range repeats {
		if tryReserve(load.getGap()) {
			replacements[load.op.Out] = load.previous.op.Out
		}
	}
	var hoisted []Op
	for _, group := range groups {
		gaps := []liveRange{{loopStart, group[0].first - 1}, {group[len(group)-1].last, len(b.Ops) - 1}}
		for _, load := range group[1:] {
			if replacements[load.op.Out] == 0 {
				gaps = append(gaps, load.getGap())
			}
		}
		if tryReserve(gaps...) {
			hoisted = append(hoisted, group[0].op)
			for _, load := range group {
				replacements[load.op.Out] = group[0].op.Out
			}
		}
	}

	b.Ops = slices.DeleteFunc(b.Ops, func(op Op) bool { return replacements[op.Out] != 0 })
	for i := range b.Ops {
		op := &b.Ops[i]
		op.In = slices.Clone(op.In)
		for k := range op.In {
			for next := replacements[op.In[k]]; next != 0 && next != op.In[k]; next = replacements[next] {
				op.In[k] = next
			}
		}
	}
	b.Ops = slices.Insert(b.Ops, loopStart, hoisted...)
}

type invariantLoad struct {
	op Op
	liveRange
	previous *invariantLoad // of the same value
}

// getGap returns the operations at which reusing the previous load needs another register. They include
// its last use, whose result then cannot take its register.
func (l *invariantLoad) getGap() liveRange { return liveRange{l.previous.last, l.first - 1} }

// countFreeVectorRegisters returns, for each operation, the registers that a further live value may take.
func (b *Builder) countFreeVectorRegisters(liveRanges map[Vector]*liveRange) []int {
	counts := slices.Repeat([]int{b.Target.VectorRegisterCount}, len(b.Ops))
	for _, l := range liveRanges {
		for i := l.first; i <= l.last; i++ {
			counts[i]--
		}
	}
	for i, op := range b.Ops {
		switch {
		case op.endsBasicBlock():
			counts[i] -= minUnpinnedCount
		case op.Out != 0 && len(op.In) > 0 && liveRanges[op.In[0]].last == i && !slices.Contains(op.In[1:], op.In[0]):
			counts[i]++
		}
	}
	return counts
}
