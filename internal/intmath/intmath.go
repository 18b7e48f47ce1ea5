// Package intmath provides the integer arithmetic that the standard library lacks.
package intmath

import (
	"math"
	"math/bits"
)

// Abs returns the magnitude of a, which must not be math.MinInt.
func Abs(a int) int { return max(a, -a) }

// CeilDiv returns a/b rounded up, for a ≥ 0 and b > 0. It does not overflow.
func CeilDiv(a, b int) int { return a/b + min(a%b, 1) }

// RoundUp returns the least multiple of b that is at least a, for a ≥ 0 and b > 0.
func RoundUp(a, b int) int { return CeilDiv(a, b) * b }

// GCD returns the non-negative greatest common divisor of a and b.
func GCD[T int | uint64](a, b T) T {
	for b != 0 {
		a, b = b, a%b
	}
	if a < 0 {
		return -a
	}
	return a
}

// Product returns the product of values, without an overflow check.
func Product(values []int) int {
	product := 1
	for _, value := range values {
		product *= value
	}
	return product
}

// MulChecked returns a·b, and whether it is within ±math.MaxInt.
func MulChecked(a, b int) (product int, ok bool) {
	high, low := bits.Mul(uint(Abs(a)), uint(Abs(b)))
	return a * b, high == 0 && low <= math.MaxInt
}

// AddChecked returns a+b, and whether it is within ±math.MaxInt.
func AddChecked(a, b int) (sum int, ok bool) {
	sum = a + b
	return sum, (sum > a) == (b > 0) && sum != math.MinInt
}

// Checked performs a sequence of operations, and records whether any result was outside
// ±math.MaxInt. The zero value is ready to use.
type Checked struct{ Overflow bool }

// Mul returns a·b.
func (c *Checked) Mul(a, b int) int {
	product, ok := MulChecked(a, b)
	if !ok {
		c.Overflow = true
	}
	return product
}

// Add returns a+b.
func (c *Checked) Add(a, b int) int {
	sum, ok := AddChecked(a, b)
	if !ok {
		c.Overflow = true
	}
	return sum
}

// SortBy is a stable insertion sort, for lists of axes or loops. Each use of a library sort would add
// tens of kilobytes to every program.
func SortBy[E any, K int | float64](s []E, getKey func(*E) K) {
	for i := 1; i < len(s); i++ {
		for j := i; j > 0 && getKey(&s[j]) < getKey(&s[j-1]); j-- {
			s[j], s[j-1] = s[j-1], s[j]
		}
	}
}
