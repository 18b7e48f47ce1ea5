package layout

import (
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// ProvedInjective reports whether a cheap proof shows that no two coordinates share an offset: the
// stride of each mode exceeds the extent of all modes with smaller strides. That holds for every
// named layout and its subviews, slices, flips and transposes. False proves nothing; see
// [Layout.IsInjective].
func (l Layout) ProvedInjective() bool { return l.isProvedInjective }

// areModesNested is the proof of [Layout.ProvedInjective]. The extent of modes must not overflow.
func areModesNested(modes []Mode) bool {
	for _, mode := range modes {
		stride, extent := intmath.Abs(mode.Stride), 0
		for _, inner := range modes {
			if innerStride := intmath.Abs(inner.Stride); innerStride <= stride {
				extent += (inner.Size - 1) * innerStride
			}
		}
		if innerExtent := extent - (mode.Size-1)*stride; mode.Size > 1 && stride <= innerExtent {
			return false
		}
	}
	return true
}

// IsInjective reports whether no two coordinates share an offset. The answer is exact, and recent
// answers are cached.
//
// Where the cheap proof fails it searches with a budget, and then enumerates the elements. A layout
// too large for that (over 2³³ offsets and 2²⁵ elements) is searched without a budget, which
// adversarial strides can make slow.
func (l Layout) IsInjective() bool { return l.isProvedInjective || l.getOrDecideInjectivity() }

type injectivityResult struct {
	layout      Layout
	isInjective bool
}

var injectivityCache cache[injectivityResult]

func (l *Layout) getOrDecideInjectivity() bool {
	if l.Err() != nil || l.count > l.Extent() {
		return false
	}
	hash := l.HashAxes()
	result := injectivityCache.findValue(hash, func(r *injectivityResult) bool { return r.layout.hasSameAxes(l) })
	if result == nil {
		result = injectivityCache.insertValue(hash, injectivityResult{*l, l.decideInjectivity()})
	}
	return result.isInjective
}

func (l *Layout) decideInjectivity() bool {
	s := newSearchBefore(l.count, l)
	if hasCollision := s.findCollision(l.listSimplifiedAxes()); !s.isExhausted() {
		return !hasCollision
	}
	seen, visitedCount := newOffsetSet(l), 0
	return l.visitOffsets(func(base int, deltas []int) bool {
		visitedCount += len(deltas)
		return seen.addOffsets(base, deltas)
	}) && visitedCount == l.count
}

// Overlaps reports whether two views of one slice share an offset. The answer is exact: the even
// and the odd columns of a matrix do not overlap. An empty layout, or one that carries an error,
// overlaps nothing. Its cost is bounded as that of [Layout.IsInjective] is.
func Overlaps(a, b Layout) bool {
	smaller, larger := &a, &b
	if a.count > b.count {
		smaller, larger = larger, smaller
	}
	s := newSearchBefore(larger.count, smaller)
	if overlaps := s.findOverlap(smaller, larger); !s.isExhausted() {
		return overlaps
	}
	seen := newOffsetSet(smaller)
	smaller.visitOffsets(func(base int, deltas []int) bool {
		seen.addOffsets(base, deltas)
		return true
	})
	return !larger.visitOffsets(func(base int, deltas []int) bool {
		return !slices.ContainsFunc(deltas, func(delta int) bool { return seen.containsOffset(base + delta) })
	})
}

// MayOverlap is [Overlaps] with a work limit: it returns true if it has no answer after maxSteps
// steps of the search, so only false is certain. A step takes on the order of 100 ns. Views of a
// strided array need a few steps, and those of a blocked one a few for each mode.
func MayOverlap(a, b Layout, maxSteps int) bool {
	s := search{remainingSteps: int64(max(maxSteps, 0))}
	return s.findOverlap(&a, &b) || s.isExhausted()
}

const (
	bitsPerMapEntry = 256     // the approximate size of an entry of a Go map
	maxSetBits      = 1 << 33 // 1 GiB
	visitsPerStep   = 256     // a step of the search costs at most about this many visits to elements
)

// newSearchBefore returns the search that precedes an enumeration of visitCount elements against the
// set of the offsets of l. It costs less than that enumeration, unless the set would be too large.
func newSearchBefore(visitCount int, l *Layout) search {
	if int64(l.Extent()) > maxSetBits && l.count > maxSetBits/bitsPerMapEntry {
		return newUnlimitedSearch()
	}
	return search{remainingSteps: int64(visitCount)/visitsPerStep + 4}
}

// listSimplifiedAxes returns the simplified axes, whose modes must not be modified.
func (l *Layout) listSimplifiedAxes() []Axis {
	axes, buffers := make([]Axis, l.rank), make([][1]Mode, l.rank)
	for axis := range axes {
		axes[axis] = l.getAxis(axis).getSimplified(&buffers[axis])
	}
	return axes
}

// visitOffsets reports whether visit returns true for the offset of each coordinate of a layout that
// is not empty, omitting the repeats that a stride of 0 causes. It passes the offsets in batches:
// base plus each of deltas.
func (l *Layout) visitOffsets(visit func(base int, deltas []int) bool) bool {
	const batchSize = 256
	var deltas []int
	var visitTerms func(base int, terms []term) bool
	visitTerms = func(base int, terms []term) bool {
		if len(terms) == 0 {
			return visit(base, deltas)
		}
		for value := range int(terms[0].maxValue) + 1 {
			if !visitTerms(base+value*int(terms[0].coefficient), terms[1:]) {
				return false
			}
		}
		return true
	}
	var terms, outerTerms []term
	var visitSegments func(offset int, modes []Mode, axes []Axis) bool
	visitSegments = func(offset int, modes []Mode, axes []Axis) bool {
		if len(axes) > 0 {
			for s := range axes[0].iterateSegments {
				if !visitSegments(offset+axes[0].At(s.first), axes[0].appendSegmentModes(modes, s), axes[1:]) {
					return false
				}
			}
			return true
		}
		terms, outerTerms, deltas = sortTerms(appendTerms(terms[:0], modes)), outerTerms[:0], append(deltas[:0], 0)
		for _, t := range slices.Backward(terms) {
			if len(deltas) >= batchSize || int(t.maxValue) >= batchSize*batchSize/len(deltas) {
				outerTerms = append(outerTerms, t)
				continue
			}
			for i := range len(deltas) * int(t.maxValue) {
				deltas = append(deltas, deltas[i]+int(t.coefficient))
			}
		}
		minOffset, _ := computeModeBounds(modes)
		return visitTerms(offset+minOffset, sortTerms(outerTerms))
	}
	return visitSegments(l.offset, nil, l.listSimplifiedAxes())
}

// An offsetSet is a bitmap, or a map where that is smaller.
type offsetSet struct {
	lowest int
	bitmap []uint64
	sparse map[int]bool
}

// newOffsetSet returns an empty set that can contain the offsets of l.
func newOffsetSet(l *Layout) *offsetSet {
	if l.count < l.Extent()/bitsPerMapEntry {
		return &offsetSet{sparse: make(map[int]bool, l.count)}
	}
	return &offsetSet{lowest: l.lowest, bitmap: make([]uint64, l.Extent()/64+1)}
}

func (s *offsetSet) containsOffset(offset int) bool {
	if s.sparse != nil {
		return s.sparse[offset]
	}
	index := uint(offset - s.lowest)
	return index/64 < uint(len(s.bitmap)) && s.bitmap[index/64]>>(index%64)&1 != 0
}

// addOffsets adds base plus each of deltas, and reports whether all were new.
func (s *offsetSet) addOffsets(base int, deltas []int) bool {
	if s.sparse != nil {
		previousCount := len(s.sparse)
		for _, delta := range deltas {
			s.sparse[base+delta] = true
		}
		return len(s.sparse) == previousCount+len(deltas)
	}
	var duplicates uint64
	for _, delta := range deltas {
		index := uint(base - s.lowest + delta)
		word, bit := &s.bitmap[index/64], uint64(1)<<(index%64)
		duplicates |= *word & bit
		*word |= bit
	}
	return duplicates == 0
}
