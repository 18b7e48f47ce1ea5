package warp

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/strided/strided/layout/cute"
)

// Arrange returns the swizzle and padding under which the uses of a tile take the fewest wavefronts,
// and those wavefronts. It ignores the tile's own Arrangement.
//
// It tries every swizzle that XORs higher bits into the bank index, every padding of less than a row of
// banks after a stride of the layout or a power of two, and then every pair of the two. Among equals
// it prefers one of the two to a pair, and then the least memory. The search of pairs stops after a million
// warp accesses, which bounds its time for very large uses.
func (d Device) Arrange(t SharedTile, uses ...Use) (Arrangement, AccessStats, error) {
	t.Arrangement = Arrangement{}
	s, err := d.newArrangementSearch(t, uses)
	if err != nil {
		return Arrangement{}, AccessStats{}, err
	}
	return s.run(s.listPaddings(t), Arrangement.Apply), s.best, nil
}

// ArrangeLayout is [Device.Arrange] in the form that CuTe's kernels take: it returns a swizzle over a
// layout whose strides include the padding. So it tries only the paddings that strides can express,
// and applies them before the swizzle.
func (d Device) ArrangeLayout(t SharedTile, uses ...Use) (cute.Swizzled, AccessStats, error) {
	t.Arrangement = Arrangement{}
	s, err := d.newArrangementSearch(t, uses)
	if err != nil {
		return cute.Swizzled{}, AccessStats{}, err
	}
	padded := map[Arrangement]cute.Layout{{}: t.Layout}
	paddings := slices.DeleteFunc(s.listPaddings(t), func(padding Arrangement) bool {
		l, err := cute.Compose(padding.PaddingLayout(s.span), t.Layout)
		padded[padding] = l
		return err != nil || t.Offset%padding.PadEvery != 0
	})
	best := s.run(paddings, func(a Arrangement, offset int) int { return a.Swizzle.Apply(a.applyPadding(offset)) })
	return cute.Swizzled{Swizzle: best.Swizzle, Offset: best.applyPadding(t.Offset), Layout: padded[Arrangement{PadEvery: best.PadEvery, PadBy: best.PadBy}]}, s.best, nil
}

// maxPairEvaluations bounds the warp accesses that a search evaluates for pairs of a swizzle and a padding.
const maxPairEvaluations = 1 << 20

type arrangementSearch struct {
	device          *Device
	elementBytes    int
	span            int              // of the tile, in elements
	accesses        []weightedAccess // distinct warp accesses, with no arrangement
	best            AccessStats
	evaluationCount int
}

type weightedAccess struct {
	Access
	count, minCost int
}

func (d *Device) newArrangementSearch(t SharedTile, uses []Use) (*arrangementSearch, error) {
	accesses, err := t.ListAccesses(uses...)
	stats, err := d.sumCosts(accesses, err)
	if err != nil {
		return nil, err
	}
	s := &arrangementSearch{device: d, elementBytes: t.Size, span: t.Offset + getLowestOffset(t.Layout) + t.Layout.Cosize(), best: stats}
	indexByText := map[string]int{}
	for _, a := range accesses {
		for _, part := range a.SplitByWarp(d.WarpWidth) {
			key := fmt.Sprint(part)
			if _, ok := indexByText[key]; !ok {
				indexByText[key] = len(s.accesses)
				s.accesses = append(s.accesses, weightedAccess{Access: part, minCost: d.computeMinCost(part)})
			}
			s.accesses[indexByText[key]].count++
		}
	}
	return s, nil
}

func (s *arrangementSearch) listSwizzles() (swizzles []Arrangement) {
	bankBits := floorLog2(s.device.getBankRowBytes() / s.elementBytes)
	for bits := 1; bits <= bankBits; bits++ {
		for base := bankBits - bits; base >= 0; base-- {
			for shift := bits; 1<<(base+shift+bits-1) < s.span; shift++ {
				swizzle, _ := cute.NewSwizzle(bits, base, shift) // the fields cannot overlap
				swizzles = append(swizzles, Arrangement{Swizzle: swizzle})
			}
		}
	}
	return swizzles
}

func (s *arrangementSearch) listPaddings(t SharedTile) (paddings []Arrangement) {
	var periods []int
	for _, leaf := range listLeaves(t.Layout) {
		periods = append(periods, leaf.At(min(1, leaf.Size()-1)))
	}
	for period := 2; period < s.span; period *= 2 {
		periods = append(periods, period)
	}
	slices.Sort(periods)
	for _, period := range slices.Compact(periods) {
		for padding := 1; padding < min(s.device.getBankRowBytes()/s.elementBytes, period+1) && period < s.span; padding++ {
			paddings = append(paddings, Arrangement{PadEvery: period, PadBy: padding})
		}
	}
	return paddings
}

// run returns the best arrangement, and leaves its statistics in s.best.
func (s *arrangementSearch) run(paddings []Arrangement, apply func(a Arrangement, offset int) int) (best Arrangement) {
	try := func(a Arrangement) {
		if cost, ok := s.evaluate(a, apply); ok {
			best, s.best.Cost = a, cost
		}
	}
	sortBySpan := func(list []Arrangement) []Arrangement {
		slices.SortStableFunc(list, func(a, b Arrangement) int { return cmp.Compare(a.getSpan(s.span), b.getSpan(s.span)) })
		return list
	}
	swizzles := s.listSwizzles()
	for _, a := range sortBySpan(slices.Concat(swizzles, paddings)) {
		try(a)
	}
	s.evaluationCount = 0
	for _, padding := range sortBySpan(paddings) {
		for _, a := range swizzles {
			if s.evaluationCount > maxPairEvaluations {
				return best
			}
			a.PadEvery, a.PadBy = padding.PadEvery, padding.PadBy
			try(a)
		}
	}
	return best
}

// evaluate returns the wavefronts under an arrangement, or false as soon as it breaks a vector or
// cannot improve on s.best.
func (s *arrangementSearch) evaluate(a Arrangement, apply func(a Arrangement, offset int) int) (cost int, ok bool) {
	var storage [maxWarpWidth]int
	cost = s.best.MinCost
	for i := 0; i < len(s.accesses) && cost < s.best.Cost; i++ {
		access := s.accesses[i]
		s.evaluationCount++
		vector := access.Width / s.elementBytes
		mayBreakVector := a.getGranularity(vector) < vector
		moved := Access{Op: access.Op, Width: access.Width, Addresses: storage[:len(access.Addresses)]}
		for lane, address := range access.Addresses {
			if moved.Addresses[lane] = Idle; address == Idle {
				continue
			}
			offset := address / s.elementBytes
			first := apply(a, offset)
			for value := 0; mayBreakVector && value < vector; value++ {
				if first%vector != 0 || apply(a, offset+value) != first+value {
					return 0, false
				}
			}
			moved.Addresses[lane] = first * s.elementBytes
		}
		if excess := s.device.computeCost(moved) - access.minCost; excess > 0 {
			cost += excess * access.count
			// An access that conflicts under one arrangement often does under the next, so it moves forward.
			s.accesses[i], s.accesses[i/2] = s.accesses[i/2], access
		}
	}
	return cost, cost < s.best.Cost
}
