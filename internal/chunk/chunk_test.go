package chunk

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCover(t *testing.T) {
	assert.Equal(t, []Box{
		{[]int{0, 0}, []int{2, 4}}, {[]int{0, 4}, []int{2, 1}},
		{[]int{2, 0}, []int{1, 4}}, {[]int{2, 4}, []int{1, 1}},
	}, slices.Collect(Cover([]int{3, 5}, []int{2, 4})))
	assert.Len(t, slices.Collect(Cover(nil, nil)), 1)
}

func TestChooseContiguousShape(t *testing.T) {
	for maxCount, expected := range map[int][]int{0: {1, 1, 1}, 4: {1, 1, 4}, 14: {1, 2, 5}, 45: {2, 4, 5}, 99: {3, 4, 5}} {
		assert.Equal(t, expected, ChooseContiguousShape([]int{3, 4, 5}, maxCount), "maxCount %d", maxCount)
	}
}
