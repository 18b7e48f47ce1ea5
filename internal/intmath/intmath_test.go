package intmath

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRounding(t *testing.T) {
	assert.Equal(t, []int{0, 1, 1, 2}, []int{CeilDiv(0, 4), CeilDiv(1, 4), CeilDiv(4, 4), CeilDiv(5, 4)})
	assert.Equal(t, math.MaxInt/2+1, CeilDiv(math.MaxInt, 2))
	assert.Equal(t, 12, RoundUp(9, 4))
}

func TestGCDIsNonNegative(t *testing.T) {
	assert.Equal(t, []int{6, 6, 5, 0}, []int{GCD(12, -18), GCD(-12, 18), GCD(0, -5), GCD(0, 0)})
	assert.Equal(t, uint64(1<<63), GCD[uint64](1<<63, 0))
}

func TestCheckedArithmeticDetectsOverflow(t *testing.T) {
	fits := func(_ int, ok bool) bool { return ok }
	assert.True(t, fits(MulChecked(math.MaxInt, -1)))
	assert.False(t, fits(MulChecked(math.MaxInt/2+1, 2)))
	assert.True(t, fits(AddChecked(math.MaxInt, 0)))
	assert.False(t, fits(AddChecked(math.MaxInt, 1)))
	assert.False(t, fits(AddChecked(-math.MaxInt, -1)))
}

func TestSortByIsStable(t *testing.T) {
	values := []int{31, 12, 30, 11}
	SortBy(values, func(value *int) int { return *value / 10 })
	assert.Equal(t, []int{12, 11, 31, 30}, values)
}
