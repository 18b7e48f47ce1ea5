package benchmark

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRunReference(t *testing.T) {
	actual := make([]byte, 12)
	RunReference(actual, []byte("aAbBcCdDeEfF"), NewTransposeCase(2, 2, 3))
	assert.Equal(t, "aAdDbBeEcCfF", string(actual))
}

func TestGoLoopMatchesReference(t *testing.T) {
	for _, c := range append(ListStandardCases(), GenerateRandomCases(3, 100)...) {
		if c.ElementBytes = 1; c.Count() > 1<<17 {
			continue
		}
		src, actual, expected := make([]byte, c.Count()), make([]byte, c.Count()), make([]byte, c.Count())
		FillRandom(src)
		newGoLoop(actual, src, c)()
		RunReference(expected, src, c)
		require.Equal(t, expected, actual, c.Name)
	}
}
