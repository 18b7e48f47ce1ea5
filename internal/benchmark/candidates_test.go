package benchmark

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/layout"
)

func TestBindCandidates(t *testing.T) {
	for _, c := range []Case{
		NewTransposeCase(4, 100, 130),
		NewTransposeCase(3, 1, 1),
		NewViewCase("flip", 2, layout.RowMajor(30, 50).Flip(0).Flip(1)),
		NewViewCase("several nests", 1, layout.RowMajorBlockLinear(21, 35, 8, 8, 0)),
	} {
		dst, src := NewBuffers(c)
		candidates, err := c.BindCandidates(dst, src, 3)
		require.NoError(t, err, c.Name)
		require.NotEmpty(t, candidates, c.Name)
		assert.LessOrEqual(t, len(candidates), 3, c.Name)
		assert.Regexp(t, `^[^\n]+$`, candidates[0].Schedule, c.Name)
	}
}
