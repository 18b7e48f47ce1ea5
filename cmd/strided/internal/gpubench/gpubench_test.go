package gpubench

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/strided/strided/internal/benchmark"
)

func TestShrinkCase(t *testing.T) {
	c := benchmark.Case{ElementBytes: 4, Shape: []int{8191, 3, 4096}}
	assert.Equal(t, []int{255, 3, 256}, ShrinkCase(c, 1<<20).Shape)
	assert.Equal(t, []int{1, 1, 1}, ShrinkCase(c, 0).Shape)
	assert.Equal(t, []int{8191, 3, 4096}, c.Shape)
}
