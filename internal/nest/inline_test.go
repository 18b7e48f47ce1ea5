package nest_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/layout"
)

// BuildInline reads a private field of layout.Layout, so this test also fails if that field moves.
func TestBuildInlineMatchesBuildStrided(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		shape := make([]int, rng.IntN(nest.MaxInlineRank+1))
		for axis := range shape {
			shape[axis] = 1 + rng.IntN(3)
		}
		drawView := func() layout.Layout {
			l := [...]layout.Layout{layout.RowMajor(shape...), layout.ColumnMajor(shape...), layout.RowMajor(append(slices.Clip(shape), 2)...).Select(len(shape), 1)}[rng.IntN(3)]
			if axis := rng.IntN(2 * nest.MaxInlineRank); axis < len(shape) {
				l = l.Flip(axis)
			}
			return l
		}
		to, from := drawView(), drawView()
		toArgument := &to
		if rng.IntN(4) == 0 {
			to, toArgument = layout.RowMajor(shape...), nil
		}
		var loops [nest.MaxInlineRank]nest.Loop
		dst, src, loopCount := nest.BuildInline(&loops, to.Span(), toArgument, from.Span(), &from)
		require.GreaterOrEqual(t, loopCount, 0, "%v from %v", to, from)
		require.Equal(t, nest.BuildStrided([]nest.Loop{}, &to, &from, -1), nest.Nest{Dst: dst, Src: src, Loops: loops[:loopCount]}, "%v from %v", to, from)
		_, _, loopCount = nest.BuildInline(&loops, to.Span()-1, toArgument, from.Span(), &from)
		require.Equal(t, -1, loopCount, "short dst of %v", to)
		_, _, loopCount = nest.BuildInline(&loops, to.Span(), toArgument, from.Span()-1, &from)
		require.Equal(t, -1, loopCount, "short src of %v", from)
	}
}

func TestBuildInlineRejectsOtherLayouts(t *testing.T) {
	for name, pair := range map[string][2]layout.Layout{
		"invalid": {layout.RowMajor(), layout.RowMajor(-1)},
		"empty":   {layout.RowMajor(0, 2), layout.RowMajor(0, 2)},
		"shapes":  {layout.RowMajor(2, 3), layout.RowMajor(3, 2)},
		"ranks":   {layout.RowMajor(2, 1), layout.RowMajor(2)},
		"blocked": {layout.RowMajor(8, 8), layout.Morton(8, 8)},
		"padded":  {layout.RowMajorInterleaved(3, 8, 4, 0), layout.RowMajorInterleaved(3, 8, 4, 0)},
		"rank 7":  {layout.RowMajor(2, 2, 2, 2, 2, 2, 2), layout.RowMajor(2, 2, 2, 2, 2, 2, 2)},
	} {
		for i := range pair {
			_, _, loopCount := nest.BuildInline(new([nest.MaxInlineRank]nest.Loop), math.MaxInt, &pair[i], math.MaxInt, &pair[1-i])
			assert.Equal(t, -1, loopCount, name)
		}
	}
}
