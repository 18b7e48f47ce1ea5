package nest

import (
	"math"
	"slices"
	"sync"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
)

// ListNests returns disjoint nests, in normal form, that together visit each coordinate of two valid
// layouts of one shape once. There are none if the shape is empty. trackedAxis is the axis that Index
// follows, or -1.
//
// An axis whose blocks divide one another and are aligned needs one nest, and more only for remainder
// blocks. The counts of the axes multiply, so the total can be exponential in the rank: callers first
// check [IsFragmented] or [CountNests].
func ListNests(to, from layout.Layout, trackedAxis int) []Nest {
	if to.Count() == 0 {
		return nil
	}
	if !to.IsBlocked() && !from.IsBlocked() {
		return []Nest{BuildStrided(make([]Loop, to.Rank()), &to, &from, trackedAxis)}
	}
	s := splitterPool.Get().(*splitter)
	defer splitterPool.Put(s)
	s.reset(math.MaxInt / 4)
	s.nests = append(s.nests, Nest{Dst: to.Offset(), Src: from.Offset()})
	for axis := range to.Rank() {
		pair, outerEnd := s.loadAxis(&to, &from, axis), len(s.nests)
		if axis == trackedAxis {
			pair.indexStride = 1
		}
		s.splitRange(pair, 0, pair.dst.Length, 1)
		s.multiplyNests(0, outerEnd, Nest{})
	}
	loopCount := 0
	for i, n := range s.nests {
		s.nests[i] = Normalize(n)
		loopCount += len(s.nests[i].Loops)
	}
	nests, loops := slices.Clone(s.nests), make([]Loop, loopCount)
	for i := range nests {
		count := copy(loops, nests[i].Loops)
		nests[i].Loops, loops = loops[:count:count], loops[count:]
	}
	return nests
}

// CountNests returns the number of nests that [ListNests] would return, or limit+1 if that is less. Its time
// and memory are at most proportional to limit.
func CountNests(to, from layout.Layout, limit int) int {
	if to.Count() == 0 || !to.IsBlocked() && !from.IsBlocked() {
		return min(to.Count(), 1)
	}
	s := splitterPool.Get().(*splitter)
	defer splitterPool.Put(s)
	count := 1
	for axis := range to.Rank() {
		s.reset(limit / count)
		pair := s.loadAxis(&to, &from, axis)
		if s.splitRange(pair, 0, pair.dst.Length, 1); s.exceedsLimit || len(s.nests) > s.limit {
			return limit + 1
		}
		count *= len(s.nests)
	}
	return count
}

const (
	// MaxNestCount is the maximum number of nests of a copy that is not fragmented.
	MaxNestCount = 4096
	// smallNestCount is above the 9 nests of a matrix with remainder blocks on every side.
	smallNestCount = 16
)

// computeNestLimit returns the number of nests up to which a copy of elementCount elements is planned.
// Starting a nest costs about as much as enumerating minElementsPerNest elements. The square root
// makes the time and memory of planning negligible as the copy grows.
func computeNestLimit(elementCount int) int {
	const minElementsPerNest, minPlanningLimit = 24, 128
	planningLimit := min(max(int(math.Sqrt(float64(elementCount)))/2, minPlanningLimit), MaxNestCount)
	return max(min(elementCount/minElementsPerNest, planningLimit), smallNestCount)
}

// IsFragmented reports whether a copy has so many nests for its size that [VisitOffsets] is better
// than planning each of them.
func IsFragmented(to, from layout.Layout) bool {
	limit := computeNestLimit(to.Count())
	return CountNests(to, from, limit) > limit
}

// NeedsIntermediate reports whether two copies through a row-major buffer are faster than one. That
// is so for blocks that do not divide one another, and for Morton order against anything that is not
// aligned with it: each of their many nests must be planned, and traverses the whole array for a few
// elements. If it returns true, neither of the two copies is fragmented.
func NeedsIntermediate(to, from layout.Layout) bool {
	if !to.IsBlocked() || !from.IsBlocked() || CountNests(to, from, smallNestCount) < smallNestCount {
		return false
	}
	rowMajor, limit := layout.RowMajor(to.Dimensions()...), computeNestLimit(to.Count())
	firstCount, secondCount := CountNests(rowMajor, from, limit), CountNests(to, rowMajor, limit)
	threshold := 2*(firstCount+secondCount) + 1
	return max(firstCount, secondCount) <= limit && CountNests(to, from, threshold) > threshold
}

// A splitter is the working memory of ListNests, whose allocation would cost more than the rest of it.
// nests and modes are stacks.
type splitter struct {
	nests []Nest
	modes []layout.Mode
	loops []Loop

	dstModes, srcModes []layout.Mode // of the current axis

	// Once the result is known to have more than limit nests, exceedsLimit is set and splitting stops.
	limit        int
	exceedsLimit bool
}

var splitterPool = sync.Pool{New: func() any { return new(splitter) }}

func (s *splitter) reset(limit int) {
	s.nests, s.loops, s.limit, s.exceedsLimit = s.nests[:0], s.loops[:0], limit, false
}

// An axisPair is one axis of both layouts. indexStride is the stride of Loop.Index.
type axisPair struct {
	dst, src    layout.Axis
	indexStride int
}

func (s *splitter) loadAxis(to, from *layout.Layout, axis int) axisPair {
	pair := axisPair{dst: to.AxisInto(s.dstModes, axis), src: from.AxisInto(s.srcModes, axis)}
	s.dstModes, s.srcModes = pair.dst.Modes, pair.src.Modes
	return pair
}

// multiplyNests replaces nests[outerStart:] by the Cartesian product of the nests before innerStart
// and the others, translated by origin.
func (s *splitter) multiplyNests(outerStart, innerStart int, origin Nest) {
	end := len(s.nests)
	outerNests, innerNests := s.nests[outerStart:innerStart], s.nests[innerStart:]
	// Besides finished nests, the stack contains at most one more for each level of recursion.
	const maxDepth = 256
	if s.exceedsLimit || len(outerNests) > s.limit/len(innerNests) || outerStart > s.limit+maxDepth {
		s.exceedsLimit = true
		return
	}
	for _, outer := range outerNests {
		for _, inner := range innerNests {
			start := len(s.loops)
			s.loops = append(append(s.loops, inner.Loops...), outer.Loops...)
			s.nests = append(s.nests, Nest{
				Dst:   origin.Dst + outer.Dst + inner.Dst,
				Src:   origin.Src + outer.Src + inner.Src,
				Index: origin.Index + outer.Index + inner.Index,
				Loops: s.loops[start:],
			})
		}
	}
	s.nests = append(s.nests[:outerStart], s.nests[end:]...)
}

// splitRange pushes nests that cover count indices of pair from first on, with origins relative to
// that index. step must be compatible with the blocks of both layouts, as 1 and any period are.
func (s *splitter) splitRange(pair axisPair, first, count, step int) {
	if count == 1 {
		s.nests = append(s.nests, Nest{})
		return
	}
	modeCount := len(s.modes)
	pair = axisPair{s.takeIndices(pair.dst, first, count, step), s.takeIndices(pair.src, first, count, step), pair.indexStride * step}
	if !isBlocked(pair.dst) && !isBlocked(pair.src) {
		s.loops = append(s.loops, Loop{count, pair.dst.Modes[0].Stride, pair.src.Modes[0].Stride, pair.indexStride})
		s.nests = append(s.nests, Nest{Loops: s.loops[len(s.loops)-1:]})
	} else if period := pair.findPeriod(); period < count {
		s.splitPeriodic(pair, period)
	} else {
		s.splitBetweenBlocks(pair)
	}
	s.modes = s.modes[:modeCount]
}

func (s *splitter) takeIndices(a layout.Axis, first, count, step int) layout.Axis {
	start := len(s.modes)
	s.modes = append(s.modes, a.Modes...)
	a, _ = a.TakeInto(s.modes[start:], first, count, step)
	return a
}

// splitBetweenBlocks is for an axis with no period. Splitting it between the largest blocks removes
// a mode from one layout.
func (s *splitter) splitBetweenBlocks(pair axisPair) {
	coarser := pair.dst
	if getOuterBlockLength(pair.src) > getOuterBlockLength(coarser) {
		coarser = pair.src
	}
	blockLength := getOuterBlockLength(coarser)
	for first := 0; first < coarser.Length && !s.exceedsLimit; {
		count := min(blockLength-(coarser.Start+first)%blockLength, coarser.Length-first)
		s.splitRepeatedRange(pair, first, count, 1, 1)
		first += count
	}
}

// splitPeriodic splits the axis wherever either layout starts a period. That leaves at most two
// ranges that repeat, and a partial range at either end.
func (s *splitter) splitPeriodic(pair axisPair, period int) {
	a, b := (period-pair.dst.Start%period)%period, (period-pair.src.Start%period)%period
	if !isBlocked(pair.dst) {
		a = b
	} else if !isBlocked(pair.src) {
		b = a
	}
	a, b = min(a, b), max(a, b)
	length, coveredCount := pair.dst.Length, a
	s.splitRepeatedRange(pair, 0, a, 1, 1)
	for _, r := range [...]struct{ first, count int }{{a, b - a}, {b, period - (b - a)}} {
		if remaining := length - r.first - r.count; remaining >= 0 {
			repeatCount := remaining/period + 1
			s.splitRepeatedRange(pair, r.first, r.count, repeatCount, period)
			coveredCount += r.count * repeatCount
		}
	}
	s.splitRepeatedRange(pair, coveredCount, length-coveredCount, 1, 1)
}

// splitRepeatedRange covers the count indices from first on, repeatCount times, period indices apart.
func (s *splitter) splitRepeatedRange(pair axisPair, first, count, repeatCount, period int) {
	if count == 0 || s.exceedsLimit {
		return
	}
	outerStart := len(s.nests)
	s.splitRange(pair, first, repeatCount, period)
	innerStart := len(s.nests)
	s.splitRange(pair, first, count, 1)
	s.multiplyNests(outerStart, innerStart, Nest{Dst: pair.dst.At(first), Src: pair.src.At(first), Index: first * pair.indexStride})
}

// findPeriod returns a step above 1 that is compatible with the blocks of both layouts. It is the
// length if there is no shorter one.
func (pair axisPair) findPeriod() int {
	dstSize, srcSize := pair.dst.Modes[0].Size, pair.src.Modes[0].Size
	switch {
	case !isBlocked(pair.dst):
		return srcSize
	case !isBlocked(pair.src):
		return dstSize
	}
	if divisor := intmath.GCD(intmath.GCD(dstSize, srcSize), pair.dst.Start-pair.src.Start); divisor > 1 {
		return divisor
	}
	for period := computeCappedLCM(dstSize, srcSize, pair.dst.Length); ; {
		next := alignStep(pair.src, alignStep(pair.dst, period))
		if next == period {
			return period
		}
		period = next
	}
}

// alignStep returns the least multiple of step that divides one of a's blocks and consists of whole
// smaller ones, or a's length if that is less.
func alignStep(a layout.Axis, step int) int {
	blockLength := 1
	for _, mode := range a.Modes[:len(a.Modes)-1] {
		blockLength *= mode.Size
		if blockLength%step == 0 {
			break
		}
		step = computeCappedLCM(step, blockLength, a.Length)
	}
	return step
}

func isBlocked(a layout.Axis) bool { return len(a.Modes) > 1 }

// getOuterBlockLength returns the number of indices in one step of the last mode.
func getOuterBlockLength(a layout.Axis) int {
	blockLength := 1
	for _, mode := range a.Modes[:len(a.Modes)-1] {
		blockLength *= mode.Size
	}
	return blockLength
}

// computeCappedLCM returns the least common multiple, or limit if that is less.
func computeCappedLCM(a, b, limit int) int {
	if a /= intmath.GCD(a, b); a <= limit/b {
		return a * b
	}
	return limit
}
