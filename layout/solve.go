package layout

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// This file solves bounded linear Diophantine equations, depth first.

// A term is coefficient·x for some 0 ≤ x ≤ maxValue. The sum of the terms of an equation must fit a uint64.
type term struct {
	coefficient, maxValue uint64
	// The later terms sum to a multiple of laterGCD, of at most laterMaxSum.
	laterMaxSum, laterGCD uint64
}

// appendTerms appends a term for each mode that changes the offset.
func appendTerms(terms []term, modes []Mode) []term {
	for _, mode := range modes {
		if mode.Size > 1 && mode.Stride != 0 {
			terms = append(terms, term{coefficient: uint64(intmath.Abs(mode.Stride)), maxValue: uint64(mode.Size - 1)})
		}
	}
	return terms
}

// sortTerms sorts by descending coefficient.
func sortTerms(terms []term) []term {
	slices.SortFunc(terms, func(a, b term) int { return cmp.Compare(b.coefficient, a.coefficient) })
	return terms
}

// fuseTerms merges sorted terms whose sums are all the multiples of the smaller coefficient up to
// their maximum.
func fuseTerms(terms []term) []term {
	for small := len(terms) - 1; small > 0; small-- {
		for large := small - 1; large >= 0; large-- {
			s, l := &terms[small], terms[large]
			if ratio := l.coefficient / s.coefficient; l.coefficient%s.coefficient == 0 && ratio-1 <= s.maxValue {
				s.maxValue += ratio * l.maxValue
				terms = slices.Delete(terms, large, large+1)
				small--
			}
		}
	}
	return terms
}

// canSum reports whether terms can add up to sum. It overwrites terms.
func (s *search) canSum(terms []term, sum uint64) bool {
	if len(terms) == 0 {
		return sum == 0
	}
	terms = fuseTerms(sortTerms(terms))
	var maxSum, divisor uint64
	for k := len(terms) - 1; k >= 0; k-- {
		t := &terms[k]
		t.laterMaxSum, t.laterGCD = maxSum, divisor
		maxSum, divisor = maxSum+t.coefficient*t.maxValue, intmath.GCD(divisor, t.coefficient)
	}
	return sum <= maxSum && sum%divisor == 0 && s.assignTerms(terms, sum)
}

// assignTerms requires sum to be at most the terms' maximum, and a multiple of their common divisor.
func (s *search) assignTerms(terms []term, sum uint64) bool {
	if len(terms) == 1 {
		return true
	}
	t := &terms[0]
	low, high := uint64(0), min(t.maxValue, sum/t.coefficient)
	if sum > t.laterMaxSum {
		low = (sum-t.laterMaxSum-1)/t.coefficient + 1
	}
	if low > high {
		return false
	}
	// Only one value in each period leaves a multiple of laterGCD.
	divisor := intmath.GCD(t.coefficient, t.laterGCD)
	period := t.laterGCD / divisor
	first := mulMod(sum/divisor, invertMod(t.coefficient/divisor, period), period)
	for skip := (first + period - low%period) % period; skip <= high-low && s.consumeStep(); skip = period {
		low += skip
		if s.assignTerms(terms[1:], sum-low*t.coefficient) {
			return true
		}
	}
	return false
}

func mulMod(a, b, modulus uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return bits.Rem64(high, low, modulus)
}

// invertMod returns x with a·x ≡ 1 (mod modulus), for coprime a and modulus below 2⁶³.
func invertMod(a, modulus uint64) uint64 {
	x, nextX := int64(0), int64(1)
	for remainder, nextRemainder := int64(modulus), int64(a%modulus); nextRemainder != 0; {
		quotient := remainder / nextRemainder
		remainder, nextRemainder, x, nextX = nextRemainder, remainder-quotient*nextRemainder, nextX, x-quotient*nextX
	}
	if x < 0 {
		x += int64(modulus)
	}
	return uint64(x)
}
