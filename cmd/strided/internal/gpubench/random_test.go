package gpubench

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGenerateCases(t *testing.T) {
	cases := GenerateCases(1, 200)
	assert.Equal(t, cases[:40], GenerateCases(1, 40))
	ranks, sizes := map[int]bool{}, map[int]bool{}
	for _, c := range cases {
		assert.True(t, 128<<20 <= c.Bytes() && c.Bytes() <= 512<<20, c.Name)
		ranks[len(c.Shape)], sizes[c.ElementBytes] = true, true
	}
	assert.Len(t, ranks, 5)
	assert.Len(t, sizes, 4)
}
