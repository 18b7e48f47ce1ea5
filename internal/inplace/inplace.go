// Package inplace plans the permutation of a dense array's axes within its own memory.
//
// It has no kernels and touches no data. It selects one of four methods, each made of ordinary copies
// between disjoint parts of the array and a small scratch:
//
//   - an array that fits the scratch is copied there and back (permuteThroughBuffer);
//   - a square matrix swaps pairs of tiles across its diagonal (swapTiles);
//   - long contiguous runs move along the permutation's cycles (followCycles);
//   - any other array is first regrouped into such runs (permuteInThreePasses).
package inplace

import (
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/nest"
)

// A Copier moves the elements. Offsets below the array's length address the array, and the offsets
// after it address the scratch.
type Copier interface {
	// Copy runs loops, which are in normal form, from these origins. The two sides are disjoint.
	Copy(dst, src int, loops []nest.Loop)
}

// A Schedule is a permutation that is ready to run.
type Schedule struct {
	// ScratchCount is the number of elements in the scratch. With the bookkeeping they take at most
	// 1/16 of the array plus 3 MiB, or else one element.
	ScratchCount int

	pass                   pass
	batchCount, arrayCount int // pass runs on batchCount arrays of arrayCount elements
}

// A pass reorders the array at offset data, with the scratch at offset scratch.
type pass struct {
	scratchCount int
	run          func(c Copier, data, scratch int) // nil if there is nothing to do
}

// limits are the sizes, in elements, that select the method.
type limits struct {
	maxBuffered int // the largest array that is permuted through the scratch
	maxGroup    int // small arrays pass through the scratch together, so that their copy prefetches
	minPanel    int // the smallest panel that amortizes a planned copy
	maxPanel    int
	maxTile     int // of a square matrix
	minRun      int // the shortest run that follows cycles without regrouping
	minChunk    int // the run length that regrouping aims for
	maxSegment  int // the longest part of a run that follows a cycle at one time
}

// NewSchedule plans the permutation of a row-major array whose axis order[k] becomes axis k. The
// caller has validated shape and order, and the array has at least one byte.
func NewSchedule(shape, order []int, elementBytes int) Schedule {
	countElements := func(byteCount int) int { return max(1, byteCount/elementBytes) }
	lim := limits{
		maxBuffered: countElements(3 << 20),
		maxGroup:    countElements(1 << 20),
		minPanel:    countElements(256 << 10),
		maxPanel:    countElements(2<<20) + intmath.Product(shape)/64,
		maxTile:     countElements(128 << 10),
		minRun:      countElements(512),
		minChunk:    countElements(64 << 10),
		maxSegment:  countElements(64 << 10),
	}
	return lim.newSchedule(newPermutation(shape, order))
}

func (lim *limits) newSchedule(p permutation) Schedule {
	if len(p.shape) < 2 {
		return Schedule{}
	}
	batchCount, p := p.splitBatch()
	outer, runLength := p.splitRun()
	count := intmath.Product(p.shape)
	isSquare := len(outer.shape) == 2 && outer.shape[0] == outer.shape[1]

	s := Schedule{batchCount: batchCount, arrayCount: count}
	switch {
	case count <= lim.minPanel:
		s = Schedule{pass: lim.permuteThroughBuffer(p, batchCount), batchCount: 1, arrayCount: batchCount * count}
	case isSquare && runLength <= lim.maxSegment/4:
		s.pass = lim.swapTiles(outer.shape[0], runLength)
	case runLength >= lim.minRun:
		s.pass = lim.followCycles(outer, runLength, 0, 0)
	case count <= lim.maxBuffered:
		s.pass = lim.permuteThroughBuffer(p, 1)
	default:
		s.pass = lim.permuteInThreePasses(p)
	}
	s.ScratchCount = s.pass.scratchCount
	return s
}

// Run reorders the array.
func (s *Schedule) Run(c Copier) {
	for i := range s.batchCount {
		s.pass.run(c, i*s.arrayCount, s.batchCount*s.arrayCount)
	}
}

// buildLoops returns the loops of a copy between two arrays with positive strides.
func buildLoops(shape, dstStrides, srcStrides []int) []nest.Loop {
	loops := make([]nest.Loop, len(shape))
	for axis, length := range shape {
		loops[axis] = nest.Loop{N: length, Dst: dstStrides[axis], Src: srcStrides[axis]}
	}
	return nest.Normalize(nest.Nest{Loops: loops}).Loops
}

func buildContiguousLoops(count int) []nest.Loop { return buildLoops([]int{count}, []int{1}, []int{1}) }

// permuteThroughBuffer permutes a batch of arrays through the scratch, in groups if they are small.
func (lim *limits) permuteThroughBuffer(p permutation, batchCount int) pass {
	count := intmath.Product(p.shape)
	planGroup := func(arrayCount int) func(c Copier, data, scratch int) {
		load := buildLoops(prepend(arrayCount, p.shape), prepend(count, p.getTargetStrides()), prepend(count, p.getSourceStrides()))
		store := buildContiguousLoops(arrayCount * count)
		return func(c Copier, data, scratch int) {
			c.Copy(scratch, data, load)
			c.Copy(data, scratch, store)
		}
	}
	groupSize := min(batchCount, max(1, lim.maxGroup/count))
	permuteGroup := planGroup(groupSize)
	return pass{groupSize * count, func(c Copier, data, scratch int) {
		for range batchCount / groupSize {
			permuteGroup(c, data, scratch)
			data += groupSize * count
		}
		if remainder := batchCount % groupSize; remainder > 0 {
			planGroup(remainder)(c, data, scratch)
		}
	}}
}
