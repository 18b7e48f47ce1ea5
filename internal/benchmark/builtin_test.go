package benchmark

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEmbeddedTablesParse(t *testing.T) {
	assert.Len(t, ListStandardCases(), 71)
	assert.Len(t, ListWeakCases(), 23)
}

func TestTTCCasesFollowTheRule(t *testing.T) {
	cases := GenerateTTCCases()
	require.Len(t, cases, 57)
	for _, c := range cases {
		last := len(c.Shape) - 1
		assert.InEpsilon(t, 200<<20, c.Bytes(), 0.05, "%v", c.Shape)
		assert.Zero(t, c.Shape[last]%16+c.Shape[c.Order[last]]%16, "%v", c.Shape)
	}
	assert.Equal(t, [][]int{{7248, 7248}, {1216, 43456}, {43456, 1216}}, [][]int{cases[0].Shape, cases[1].Shape, cases[2].Shape})
}
