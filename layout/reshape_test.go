package layout_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

func TestMergingAxesCanBeUndone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := testutil.DrawShape(t, 4, 6)
		l := layout.New(1000, shape, rapid.SliceOfN(rapid.IntRange(-30, 30), len(shape), len(shape)).Draw(t, "strides"))
		flat := l.Reshape(-1)
		require.NoError(t, flat.Err())
		require.Equal(t, testutil.ListOffsets(l), testutil.ListOffsets(flat))
		require.True(t, l.Equal(flat.Reshape(shape...)))
	})
}
