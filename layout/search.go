package layout

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// A search decides whether sets of offsets intersect. The problem is NP-hard, so a search has a
// budget of steps. Once that is exhausted its answers are meaningless.
type search struct{ remainingSteps int64 }

func newUnlimitedSearch() search { return search{math.MaxInt64} }

// consumeStep takes one step from the budget, and reports whether there was one.
func (s *search) consumeStep() bool {
	s.remainingSteps--
	return !s.isExhausted()
}

func (s *search) isExhausted() bool { return s.remainingSteps < 0 }

// findOverlap reports whether a and b share an offset.
func (s *search) findOverlap(a, b *Layout) bool {
	if a.lowest >= b.span || b.lowest >= a.span {
		return false
	}
	if !a.isInline || !b.isInline {
		return s.findCommonOffset(a.listSimplifiedAxes(), b.listSimplifiedAxes(), b.offset-a.offset)
	}
	// Counting up from the lowest offset of a must meet counting down from the highest of b.
	var buffer [2 * maxInlineRank]term
	return s.canSum(appendTerms(appendTerms(buffer[:0], a.modes[:a.rank]), b.modes[:b.rank]), uint64(b.span-1-a.lowest))
}

// findCollision reports whether two coordinates of axes share an offset. For each axis it looks for
// a pair of coordinates that first differ there.
func (s *search) findCollision(axes []Axis) bool {
	for axis, a := range axes {
		intersects := func(first, second Axis, distance int) bool {
			return s.isExhausted() || s.findCommonOffset(append([]Axis{first}, axes[axis+1:]...), append([]Axis{second}, axes[axis+1:]...), distance)
		}
		// The indices are in different segments.
		maxSizes := make([]int, len(a.Modes))
		for seg := range a.iterateSegments {
			modes := a.appendSegmentModes(nil, seg)
			for k, mode := range modes {
				maxSizes[k] = max(maxSizes[k], mode.Size)
			}
			end := seg.first + multiplySizes(modes)
			if end < a.Length && intersects(newFullAxis(modes), Axis{Modes: a.Modes, Start: a.Start + end, Length: a.Length - end}, a.At(end)-a.At(seg.first)) {
				return true
			}
		}
		// They are in one segment, and top is the highest digit that differs. Only the difference
		// matters, so the smaller digit can be 0.
		for top, size := range maxSizes {
			if size > 1 && intersects(newFullAxis(a.Modes[:top]), newFullAxis(a.appendSegmentModes(nil, segment{0, top, size - 1})), a.Modes[top].Stride) {
				return true
			}
		}
	}
	return false
}

// findCommonOffset reports whether two lists of axes, none of them empty, share an offset when the
// origin of b is distance elements after that of a.
//
// Each mode is one digit of a linear equation, and each window bounds the digits of its axis
// lexicographically. Dividing the windows into segments would give a number of equations that is
// exponential in the rank. Instead this is a dynamic program over the digits, by descending stride,
// whose state is the remaining sum and the set of bounds that are still tight.
func (s *search) findCommonOffset(a, b []Axis, distance int) bool {
	e, operands := equation{search: *s}, [2][]Axis{a, b}
	var maxSum, originSum uint64
	var partialAxes axisSet
	for operand, axes := range operands {
		for axis, window := range axes {
			originSum += e.appendDigits(window, operand, axis)
			if window.isPartial() {
				partialAxes[operand] |= 1 << axis
			}
		}
	}
	slices.SortStableFunc(e.digits, func(a, b digit) int { return cmp.Compare(b.sortKey, a.sortKey) })
	for k := len(e.digits) - 1; k >= 0; k-- {
		d := &e.digits[k]
		var carry uint64
		if maxSum, carry = bits.Add64(maxSum, d.coefficient*uint64(d.size-1), 0); carry != 0 {
			return s.findCommonOffsetInSegments(a, b, distance)
		}
		d.maxSum = maxSum
	}
	if distance < 0 && uint64(-distance) > originSum || distance > 0 && uint64(distance) > maxSum-originSum {
		return false
	}
	sum := originSum + uint64(distance)
	isSolvable := e.solveRelaxations(operands, partialAxes, sum) && e.solveFrom(state{sum: sum, tightLow: partialAxes, tightHigh: partialAxes}, pendingTerms{})
	*s = e.search
	return isSolvable
}

// findCommonOffsetInSegments is for windows whose complete modes have an extent that overflows.
// It divides one window into segments, whose extents are within that of their layout.
func (s *search) findCommonOffsetInSegments(a, b []Axis, distance int) bool {
	axis := slices.IndexFunc(a, Axis.isPartial)
	if axis < 0 {
		return s.findCommonOffsetInSegments(b, a, -distance)
	}
	window, axes := a[axis], slices.Clone(a)
	for seg := range window.iterateSegments {
		axes[axis] = newFullAxis(window.appendSegmentModes(nil, seg))
		if !s.consumeStep() || s.findCommonOffset(axes, b, distance-window.At(seg.first)) {
			return true
		}
	}
	return false
}

// An equation is Σ coefficient·x = sum over its digits. The first operand counts up from its lowest
// offset and the second counts down from its highest, so no coefficient is negative.
type equation struct {
	search
	digits       []digit
	failedStates map[state]bool
	scratch      []term
}

// A digit is one mode of one axis of an operand.
type digit struct {
	coefficient   uint64
	size          int
	isReversed    bool // x is size-1 minus the digit
	operand, axis int
	// low and high are this digit of the first and the last index of the window.
	low, high int
	// limitsLow and limitsHigh report whether that index also limits the lower digits.
	limitsLow, limitsHigh bool
	sortKey               uint64 // the maximum coefficient of this and the lower digits of the axis
	maxSum                uint64 // of this and all later digits of the equation
}

// An axisSet has one bit for each axis of each operand.
type axisSet [2]uint64

// A state is a subproblem: the digits from digitIndex on must add up to sum. A bound of an axis is
// tight if all of its higher digits equal those of the bound.
type state struct {
	digitIndex          int
	sum                 uint64
	tightLow, tightHigh axisSet
}

// pendingTerms are earlier digits that still have a range of values. They add up to a multiple of
// divisor, of at most maxSum.
type pendingTerms struct {
	terms           []term
	maxSum, divisor uint64
}

const (
	// maxRemainderCount is the number of possible values at which pending terms are enumerated.
	maxRemainderCount = 16
	// maxFailedStateCount bounds the memory of a search to about 32 MiB.
	maxFailedStateCount = 1 << 18
)

// appendDigits appends the digits of a window, highest first, and returns their sum at index 0.
func (e *equation) appendDigits(window Axis, operand, axis int) (originSum uint64) {
	start, first, last := len(e.digits), window.Start, window.Start+window.Length-1
	d := digit{operand: operand, axis: axis}
	for _, mode := range window.Modes {
		if mode.Size == 1 {
			continue
		}
		d.coefficient, d.size, d.isReversed = uint64(intmath.Abs(mode.Stride)), mode.Size, (mode.Stride < 0) == (operand == 0)
		d.low, d.high, d.sortKey = first%mode.Size, last%mode.Size, max(d.sortKey, d.coefficient)
		e.digits, originSum = append(e.digits, d), originSum+d.computeMinSum(d.low, d.low)
		d.limitsLow, d.limitsHigh = d.limitsLow || d.low > 0, d.limitsHigh || d.high < d.size-1
		first, last = first/mode.Size, last/mode.Size
	}
	slices.Reverse(e.digits[start:])
	return originSum
}

// computeMinSum returns the minimum of coefficient·x for the values low to high of the digit.
func (d *digit) computeMinSum(low, high int) uint64 {
	if d.isReversed {
		return d.coefficient * uint64(d.size-1-high)
	}
	return d.coefficient * uint64(low)
}

// solveRelaxations returns false if the equation has no solution even with the bounds of only one
// axis and of its counterpart in the other operand. That decides disjoint subviews of one layout
// with a number of states that is not exponential in the rank.
func (e *equation) solveRelaxations(operands [2][]Axis, partialAxes axisSet, sum uint64) bool {
	for operand, axes := range operands {
		for axis, window := range axes {
			if partialAxes[operand]>>axis&1 == 0 {
				continue
			}
			bounded := axisSet{partialAxes[0] & (1 << axis), partialAxes[1] & (1 << axis)}
			for otherAxis, other := range operands[1-operand] {
				if other.isPartial() && intmath.Abs(other.Modes[0].Stride) == intmath.Abs(window.Modes[0].Stride) {
					bounded[1-operand] |= 1 << otherAxis
				}
			}
			if bounded != partialAxes && !e.solveFrom(state{sum: sum, tightLow: bounded, tightHigh: bounded}, pendingTerms{}) {
				return false
			}
		}
	}
	return true
}

// solveFrom reports whether pending and the digits of a state can add up to its sum.
func (e *equation) solveFrom(current state, pending pendingTerms) bool {
	var maxSum uint64
	if current.digitIndex < len(e.digits) {
		maxSum = e.digits[current.digitIndex].maxSum
	}
	switch {
	case current.sum > pending.maxSum+maxSum || !e.consumeStep():
		return false
	case len(pending.terms) > 0 && maxSum/pending.divisor < maxRemainderCount:
		return e.enumeratePending(current, pending, maxSum)
	case len(pending.terms) > 0:
		return e.branchOnDigit(current, pending)
	case current.digitIndex == len(e.digits):
		return true
	case e.failedStates[current]:
		return false
	case e.branchOnDigit(current, pending):
		return true
	}
	if e.failedStates == nil || len(e.failedStates) >= maxFailedStateCount {
		e.failedStates = map[state]bool{}
	}
	e.failedStates[current] = true
	return false
}

// enumeratePending tries each remainder that pending can leave for the later digits, which add up to at most maxSum.
func (e *equation) enumeratePending(current state, pending pendingTerms, maxSum uint64) bool {
	next, limit := current, min(maxSum, current.sum)
	for next.sum = current.sum % pending.divisor; next.sum <= limit; next.sum += pending.divisor {
		if pendingSum := current.sum - next.sum; pendingSum <= pending.maxSum {
			e.scratch = append(e.scratch[:0], pending.terms...)
			if e.canSum(e.scratch, pendingSum) && e.solveFrom(next, pendingTerms{terms: pending.terms[len(pending.terms):]}) {
				return true
			}
		}
		if limit-next.sum < pending.divisor {
			break // the next remainder could overflow
		}
	}
	return false
}

// branchOnDigit divides the values of the next digit into at most three ranges: the value that keeps
// each bound tight, and the values between them.
func (e *equation) branchOnDigit(current state, pending pendingTerms) bool {
	d := &e.digits[current.digitIndex]
	axisBit := uint64(1) << d.axis
	solveRange := func(low, high int, isLowTight, isHighTight bool) bool {
		next, nextPending, minSum := current, pending, d.computeMinSum(low, high)
		if low > high || minSum > current.sum {
			return false
		}
		next.digitIndex, next.sum = next.digitIndex+1, next.sum-minSum
		if !isLowTight {
			next.tightLow[d.operand] &^= axisBit
		}
		if !isHighTight {
			next.tightHigh[d.operand] &^= axisBit
		}
		if low < high && d.coefficient > 0 {
			t := term{coefficient: d.coefficient, maxValue: uint64(high - low)}
			nextPending = pendingTerms{append(pending.terms, t), pending.maxSum + t.coefficient*t.maxValue, intmath.GCD(pending.divisor, t.coefficient)}
		}
		return e.solveFrom(next, nextPending)
	}
	low, high, isLowTight, isHighTight := 0, d.size-1, false, false
	if current.tightLow[d.operand]&axisBit != 0 {
		low, isLowTight = d.low, d.limitsLow
	}
	if current.tightHigh[d.operand]&axisBit != 0 {
		high, isHighTight = d.high, d.limitsHigh
	}
	if low == high {
		return solveRange(low, high, isLowTight, isHighTight)
	}
	innerLow, innerHigh := low, high
	if isLowTight {
		innerLow++
	}
	if isHighTight {
		innerHigh--
	}
	return solveRange(innerLow, innerHigh, false, false) ||
		isLowTight && solveRange(low, low, true, false) || isHighTight && solveRange(high, high, false, true)
}
