package benchmark

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
)

func TestCallsMatchReference(t *testing.T) {
	for elementBytes := range binders {
		c := Case{ElementBytes: elementBytes, Shape: []int{3, 5, 7}, Order: []int{2, 0, 1}}
		dst, src := NewBuffers(c)
		calls, err := c.Bind(dst, src)
		require.NoError(t, err)
		expected := make([]byte, c.Bytes())
		RunReference(expected, src, c)
		for _, call := range []func(){calls.RunPlan, calls.Copy, calls.Permute, calls.GoLoop} {
			assert.NoError(t, c.VerifyCall(dst, src, call))
			assert.Equal(t, expected, dst[:len(expected)])
		}
		assert.ErrorContains(t, c.VerifyCall(dst, src, calls.BuiltinCopy), "expected 0x")
	}
}

func TestBindInvalidArguments(t *testing.T) {
	_, err := NewViewCase("odd", 5, layout.RowMajor(2)).Bind(nil, nil)
	assert.ErrorContains(t, err, "ElementBytes = 5")
	_, err = NewViewCase("short", 4, layout.RowMajor(2)).Bind(nil, nil)
	assert.ErrorIs(t, err, strided.ErrBounds)
}
