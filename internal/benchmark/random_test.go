package benchmark

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRandomCasesAreSeededAndCoverTheStandardGroups(t *testing.T) {
	collectGroups := func(cases []Case) map[string]bool {
		groups := map[string]bool{}
		for _, c := range cases {
			groups[c.Group] = true
		}
		return groups
	}
	assert.Equal(t, GenerateRandomCases(1, 20), GenerateRandomCases(1, 20))
	assert.NotEqual(t, GenerateRandomCases(1, 20), GenerateRandomCases(2, 20))
	assert.Equal(t, collectGroups(ListStandardCases()), collectGroups(GenerateRandomCases(1, 20)))
}
