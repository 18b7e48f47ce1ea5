package plan

import (
	"math"

	"github.com/strided/strided/internal/intmath"
)

// A trait is a part of a schedule. The shortlist has the best schedule for each of its values.
type trait int

const (
	storeMode  trait = iota
	accessMode       // the stores, the buffers, prefetching and interleaving
	blockShape
	tiling
	everything
)

func (t trait) isShared(a, b *Schedule) bool {
	switch t {
	case storeMode:
		return a.NonTemporal == b.NonTemporal
	case accessMode:
		return a.NonTemporal == b.NonTemporal && a.BufferSrc == b.BufferSrc && a.BufferDst == b.BufferDst && a.Prefetch == b.Prefetch &&
			a.Interleaved == b.Interleaved
	case blockShape:
		return a.BlockShape == b.BlockShape
	case tiling:
		return a.Tiling == b.Tiling
	default:
		return false
	}
}

// AppendShortlist appends at most count schedules that are worth timing. The estimate may be wrong
// about the CPU, so the list starts with the best schedule of each way to access memory, and has each
// block shape once before it has any twice.
func (p *problem) AppendShortlist(list []RankedSchedule, count int) []RankedSchedule {
	defer p.rankedSchedules.releaseTo(p.rankedSchedules.wholeLength)
	all := p.rankedSchedules.allocate(maxCandidateCount * max(len(p.BlockShapes), len(cachedShapes)))[:0]
	for s := range p.ListSchedules() {
		all = append(all, RankedSchedule{s, p.EstimateCycles(&s)})
	}
	intmath.SortBy(all, func(s *RankedSchedule) float64 { return s.Cycles })

	start := len(list)
	for _, round := range [...]struct {
		trait
		maxSlowdown float64
		// shapeCount limits a round to the profile's first shapes. They win most often, also where the
		// estimate does not show why.
		shapeCount int
	}{{storeMode, math.Inf(1), 0}, {accessMode, 1.8, 0}, {blockShape, 1.3, 2}, {blockShape, 1.5, 0}, {tiling, 2, 0}, {blockShape, 2.5, 0}, {everything, math.Inf(1), 0}} {
		// Within L2 the cache sizes are reliable, and non-temporal stores are never faster.
		if round.trait == storeMode && p.getWorkingSetBytes() <= p.L2Bytes {
			continue
		}
		for i := 0; i < len(all) && len(list)-start < count && all[i].Cycles <= round.maxSlowdown*all[0].Cycles; i++ {
			s, isNew := &all[i].Schedule, round.shapeCount == 0
			for _, shape := range p.BlockShapes[:min(round.shapeCount, len(p.BlockShapes))] {
				isNew = isNew || s.SrcRowBytes == shape.SrcRowBytes && s.DstRowBytes == shape.DstRowBytes && !s.NonTemporal
			}
			for j := start; j < len(list) && isNew; j++ {
				isNew = !round.isShared(&list[j].Schedule, s) && !p.AreEquivalent(&list[j].Schedule, s)
			}
			if isNew {
				list = append(list, all[i])
			}
		}
	}
	return list
}
