package plan

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/strided/strided/internal/cpu"
	"github.com/strided/strided/internal/kernel"
)

// A Schedule is every decision about how a nest is executed. All schedules of a nest write the same bytes.
type Schedule struct {
	Tiling
	cpu.BlockShape
	// Parallel divides the blocks among workers. The planner lists no such schedule, and only a trial proposes one.
	Parallel bool
	// Undivided makes the nest one block if one call can move it, even beyond L1. That shortens planning.
	Undivided bool
}

// A Tiling is a kernel, and how its tile maps to the nest's loops.
type Tiling struct {
	// Kernel has ordinary stores; NonTemporal selects its variant. It is nil for the pipeline of a conversion.
	Kernel       *kernel.Kernel
	UnrolledLoop uint8 // the loop that a strided Run kernel unrolls, or 0
	ShuffleRule  ShuffleRule
}

// String describes s on one line.
func (s Schedule) String() string {
	var b strings.Builder
	if s.Kernel == nil {
		b.WriteString("conversion")
	} else {
		b.WriteString(s.Kernel.Name)
	}
	if s.UnrolledLoop != 0 {
		fmt.Fprintf(&b, " along loop %d", s.UnrolledLoop)
	}
	formatRow := func(byteCount int) string {
		if byteCount >= cpu.Unlimited {
			return "whole"
		}
		return strconv.Itoa(byteCount) + "-byte"
	}
	formatSide := func(isSrc bool) string {
		if isSrc {
			return "src"
		}
		return "dst"
	}
	fmt.Fprintf(&b, ", %s src rows, %s dst rows, tiles along %s, blocks along %s",
		formatRow(s.SrcRowBytes), formatRow(s.DstRowBytes), formatSide(s.TilesAlongSrc), formatSide(s.BlocksAlongSrc))
	for i, isSet := range [...]bool{s.BufferSrc, s.BufferDst, s.Prefetch, s.Interleaved, s.NonTemporal} {
		if isSet {
			b.WriteString([...]string{", buffered src", ", buffered dst", ", prefetch", ", interleaved", ", non-temporal stores"}[i])
		}
	}
	return b.String()
}

// A RankedSchedule is a schedule with its estimate.
type RankedSchedule struct {
	Schedule
	Cycles float64
}

// wholeRows is the shape of a nest that fits L1.
var wholeRows = cpu.BlockShape{SrcRowBytes: cpu.Unlimited, DstRowBytes: cpu.Unlimited}

// ChooseSchedule returns the schedule for a first run. It considers fewer schedules the smaller the
// nest is, so that planning stays a small part of the call. It multiplies the estimates of
// non-temporal stores by nonTemporalFactor, and returns false if the nest has planes that no kernel
// can address.
func (p *problem) ChooseSchedule(nonTemporalFactor float64) (Schedule, bool) {
	if p.fitsL1() || p.Indirection == IndirectSteps {
		return p.chooseCachedSchedule(bestSearch)
	}
	const bytesPerSchedule = 64 << 10 // take a few times as long to copy as a schedule takes to estimate
	best, remainingCount := RankedSchedule{Cycles: math.Inf(1)}, 6+p.GetByteCount()/bytesPerSchedule
	for s := range p.ListSchedules() {
		cycles := p.EstimateCycles(&s)
		if s.NonTemporal {
			cycles *= nonTemporalFactor
		}
		if cycles < best.Cycles {
			best = RankedSchedule{s, cycles}
		}
		if remainingCount--; remainingCount == 0 {
			break
		}
	}
	return best.Schedule, best.SrcRowBytes != 0
}

// ChooseMinimalSchedule returns a schedule for a nest without planes that fits L2 and may run only once.
func (p *problem) ChooseMinimalSchedule() Schedule {
	s, _ := p.chooseCachedSchedule(minimalSearch)
	s.Undivided = true
	return s
}

// chooseCachedSchedule returns the cheapest kernel, with its longer loop innermost.
func (p *problem) chooseCachedSchedule(depth searchDepth) (Schedule, bool) {
	s := Schedule{BlockShape: wholeRows}
	candidates := p.getKernelCandidates(depth)
	if len(candidates) == 0 {
		return s, false
	}
	s.Tiling, s.TilesAlongSrc = candidates[0].Tiling, candidates[0].alongSrc
	return s, true
}

// ListSchedules yields the legal combinations of the kernel candidates and the profile's block
// shapes. Those of the first candidates and shapes come first.
func (p *problem) ListSchedules() iter.Seq[Schedule] {
	return func(yield func(Schedule) bool) {
		candidates, shapes := p.getKernelCandidates(fullSearch), p.BlockShapes
		if p.fitsL1() {
			shapes = cachedShapes
		}
		for rank := range len(shapes) + len(candidates) - 1 {
			for i := max(rank-len(shapes)+1, 0); i <= min(rank, len(candidates)-1); i++ {
				if s := (Schedule{Tiling: candidates[i].Tiling, BlockShape: shapes[rank-i]}); p.Legalize(&s) && !yield(s) {
					return
				}
			}
		}
	}
}

var cachedShapes = []cpu.BlockShape{
	{SrcRowBytes: cpu.Unlimited, DstRowBytes: cpu.Unlimited},
	{SrcRowBytes: cpu.Unlimited, DstRowBytes: cpu.Unlimited, TilesAlongSrc: true},
}

// AppendNeighbors appends the legal schedules that differ from s in one decision other than the
// store mode and Parallel, and that lead to another pass.
func (p *problem) AppendNeighbors(list []RankedSchedule, s Schedule) []RankedSchedule {
	add := func(tiling Tiling, shape cpu.BlockShape) {
		if neighbor := (Schedule{Tiling: tiling, BlockShape: shape, Parallel: s.Parallel}); p.Legalize(&neighbor) && !p.AreEquivalent(&neighbor, &s) {
			list = append(list, RankedSchedule{neighbor, p.EstimateCycles(&neighbor)})
		}
	}
	for _, c := range p.getKernelCandidates(fullSearch) {
		add(c.Tiling, s.BlockShape)
	}
	mark := p.ints.wholeLength
	block := p.getBlocking(&s).block
	srcRowBytes, dstRowBytes := p.src.getFootprint(block, sourceGapBytes).rowBytes, p.dst.getFootprint(block, sourceGapBytes).rowBytes
	p.ints.releaseTo(mark)

	var shapes [9]cpu.BlockShape
	for i := range shapes {
		shapes[i] = s.BlockShape
	}
	shapes[0].TilesAlongSrc = !s.TilesAlongSrc
	shapes[1].SrcRowBytes = min(2*max(srcRowBytes, s.SrcRowBytes), cpu.Unlimited)
	shapes[2].DstRowBytes = min(2*max(dstRowBytes, s.DstRowBytes), cpu.Unlimited)
	shapes[3].SrcRowBytes = max(srcRowBytes/2, 1)
	shapes[4].DstRowBytes = max(dstRowBytes/2, 1)
	shapes[5].BlocksAlongSrc = !s.BlocksAlongSrc
	shapes[6].Prefetch = !s.Prefetch
	shapes[7].BufferSrc = !s.BufferSrc
	shapes[8].Interleaved = !s.Interleaved
	for i, shape := range shapes {
		if i == 0 || !p.fitsL1() {
			add(s.Tiling, shape)
		}
	}
	return list
}

// AreEquivalent reports whether two legal schedules access memory in the same way.
func (p *problem) AreEquivalent(a, b *Schedule) bool {
	if a.Tiling != b.Tiling || !accessMode.isShared(a, b) || a.TilesAlongSrc != b.TilesAlongSrc || a.Parallel != b.Parallel {
		return false
	}
	defer p.ints.releaseTo(p.ints.wholeLength)
	block := p.getBlocking(a).block
	return slices.Equal(block, p.getBlocking(b).block) && p.getBlockLoop(a.BlocksAlongSrc, block) == p.getBlockLoop(b.BlocksAlongSrc, block)
}

// getBlockLoop returns the innermost loop over blocks, or -1 if neither side's rows continue.
func (p *problem) getBlockLoop(alongSrc bool, block extents) int {
	first, _ := p.dst.findRowLoop(block, p.fullExtents, sourceGapBytes)
	second, _ := p.src.findRowLoop(block, p.fullExtents, sourceGapBytes)
	if first < 0 || alongSrc && second >= 0 {
		return second
	}
	return first
}

// Legalize reports whether the nest can run by s. It first clears the decisions that the kernel
// ignores, and adds the buffer that non-temporal stores need if the kernel cannot issue them.
func (p *problem) Legalize(s *Schedule) bool {
	k := s.Kernel
	isTranspose := k != nil && k.Family == kernel.Transpose
	if s.Prefetch && !p.canPrefetch(k) || s.BufferSrc && (!isTranspose || !p.canBuffer(&p.src)) {
		return false
	}
	if s.NonTemporal {
		if p.Kernels.Flush == nil || p.InPlace || p.KeepCached && p.getWorkingSetBytes() <= p.L3Bytes {
			return false
		}
		s.BufferDst = s.BufferDst || !p.canStoreWholeLines(s)
	}
	if s.BufferDst && (!p.canBuffer(&p.dst) || !isTranspose && !s.NonTemporal) {
		return false
	}
	if k == nil {
		s.TilesAlongSrc = s.TilesAlongSrc && p.isTransposed() && !s.Interleaved
	} else if s.UnrolledLoop != 0 || !isTranspose && k.Family != kernel.Run || !s.BufferDst && p.getInnerLoop(s.Tiling, true) == p.getInnerLoop(s.Tiling, false) && len(p.loops) < 5 {
		s.TilesAlongSrc = false
	}
	return !s.Interleaved || p.canInterleave(s)
}

// isTransposed reports whether the two sides have different innermost loops.
func (p *problem) isTransposed() bool { return len(p.loops) > 1 && p.src.order[1] != 1 }

// canPrefetch is false for portable kernels, which have no such instruction.
func (p *problem) canPrefetch(k *kernel.Kernel) bool {
	if p.Kernels.Flush == nil || p.Indirection != 0 {
		return false
	}
	return k == nil || k.Width != 0 && k.Family != kernel.Split && k.Family != kernel.Merge && p.getRunBytes() <= p.MaxPrefetchedRunBytes
}

// canBuffer reports whether a side has rows without gaps that amortize a copy through a buffer.
func (p *problem) canBuffer(side *operandStrides) bool {
	if p.Kernels.Granularity > 1 || p.Indirection != 0 {
		return false
	}
	_, rowBytes := side.findRowLoop(p.fullExtents, p.fullExtents, 0)
	return rowBytes >= p.MinFlushedRowBytes
}

// canStoreWholeLines reports whether the kernel has a non-temporal variant, and all its destination
// rows start at multiples of a cache line.
func (p *problem) canStoreWholeLines(s *Schedule) bool {
	t := s.Tiling
	if t.Kernel == nil || p.Kernels.FindNonTemporalVariant(t.Kernel) == nil || p.planeLoop > 1 {
		return false
	}
	if p.hasLongRuns(s) {
		return true
	}
	defer p.ints.releaseTo(p.ints.wholeLength)
	tile := p.getTile(t)
	offsets := p.dst.getFootprint(tile, 0).rowBytes
	if t.Kernel.Family == kernel.Run {
		offsets = tile[0]
	}
	return (offsets|p.dst.combineRowStrides(p.dst.getFootprint(p.fullExtents, 0))|p.dst.combineRowStrides(p.dst.getFootprint(tile, 0)))%lineBytes == 0
}

// hasLongRuns reports whether the kernel aligns its own stores, and the two partial lines of a run
// are a small part of it.
func (p *problem) hasLongRuns(s *Schedule) bool {
	return s.Kernel != nil && s.Kernel.AlignsStores() && !s.Interleaved && p.getRunBytes() >= minRunPartBytes
}
