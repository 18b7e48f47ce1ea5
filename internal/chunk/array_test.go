package chunk

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
)

func newArrayFromLayout(l layout.Layout) Array {
	strides, _ := l.Strides()
	return NewArray(l.Dimensions(), strides)
}

func TestCopyShapeGivesLongRunsOnBothSides(t *testing.T) {
	for _, c := range []struct {
		view         layout.Layout
		minRunLength int
	}{
		{layout.RowMajor(16384, 16384).Transpose(), 4096},
		{layout.RowMajor(20011, 20021).Transpose(), 4000},
		{layout.RowMajor(20000, 20000, 3).Transpose(2, 0, 1), 1 << 19},
		{layout.RowMajor(30, 30, 30, 30, 30, 30).Transpose(), 3600},
	} {
		from, to := newArrayFromLayout(c.view), newArrayFromLayout(layout.RowMajor(c.view.Dimensions()...))
		shape := from.ChooseCopyShape(to, 1<<24, 1<<20)
		assert.LessOrEqual(t, intmath.Product(shape), 1<<24)
		for _, operand := range []Array{from, to} {
			assert.GreaterOrEqual(t, operand.ListRuns(Box{Shape: shape}).Length, c.minRunLength, "%v", c.view)
		}
	}
}

func TestStreamShapeGrowsOnlyForLongerRuns(t *testing.T) {
	chooseShape := func(l layout.Layout) []int { return newArrayFromLayout(l).ChooseStreamShape(1<<10, 1<<16, 32) }
	assert.Equal(t, []int{32, 1024}, chooseShape(layout.RowMajor(1024, 1024).Transpose()))
	assert.Equal(t, []int{8, 8192}, chooseShape(layout.RowMajor(8192, 1024).Transpose()))
	assert.Equal(t, []int{1, 1024}, chooseShape(layout.RowMajor(1024, 1024).Flip(1)))
	assert.Equal(t, []int{1, 1024}, chooseShape(layout.RowMajor(1<<20, 3).Transpose()))
}
