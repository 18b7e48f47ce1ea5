package run

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

func TestNestMayAliasFindsEveryCommonByte(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	memory, provedCount := make([]byte, 1<<16), 0
	for range 3000 {
		shape, pitch := []int{2 + rng.IntN(20), 2 + rng.IntN(5), 8 + rng.IntN(8)}, 16*(1+rng.IntN(4))
		drawView := func(elementBytes int) (Array, layout.Layout, []int) {
			strides := []int{pitch * (1 + rng.IntN(3)) * 8 / elementBytes, pitch * rng.IntN(3), 1 + rng.IntN(2)}
			l, start := layout.New(0, shape, strides).Flip(rng.IntN(3)), rng.IntN(400)
			byteOffsets := testutil.ListOffsets(l.Bytes(elementBytes))
			for i := range byteOffsets {
				byteOffsets[i] += start
			}
			return Array{NewArray(memory[start:]).Data, l.Span(), elementBytes}, l, byteOffsets
		}
		dst, to, written := drawView(1 << rng.IntN(3))
		src, from, read := drawView(1 << rng.IntN(3))
		r, n := Request{Dst: dst, Src: src}, nest.BuildStrided(nil, &to, &from, -1)
		if r.nestMayAlias(&n, n.Count()) {
			continue
		}
		provedCount++
		for _, offset := range written {
			memory[offset] = 1
		}
		require.False(t, slices.ContainsFunc(read, func(offset int) bool { return memory[offset] != 0 }), "%v and %v", to, from)
		clear(memory)
	}
	assert.Greater(t, provedCount, 50)
}

func TestInterleavedViewsAreProvedDisjoint(t *testing.T) {
	image := layout.RowMajor(64, 128, 4)
	left, right := image.Slice(1, 0, 64, 1), image.Slice(1, 64, 128, 1)
	memory := NewArray(make([]uint16, image.Count()))
	for name, views := range map[string][2]layout.Layout{
		"channels":          {image.Select(2, 0), image.Select(2, 3).Flip(0)},
		"halves":            {left, right},
		"transposed halves": {right, left.Transpose(1, 0, 2)},
		"fields":            {image.Slice(0, 0, 64, 2), image.Slice(0, 1, 64, 2)},
	} {
		r, n := Request{Dst: memory, Src: memory}, nest.BuildStrided(nil, &views[0], &views[1], -1)
		assert.False(t, r.nestMayAlias(&n, n.Count()), name)
	}
}

// Each tile must be written once, and read exactly the elements of one tile.
func TestTilingPermutesTiles(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 300 {
		side := 2 + rng.IntN(9)
		to := layout.RowMajor(side+1, side+1, side+1).Subview([]int{0, 0, 0}, []int{side, side, side})
		from := to.Transpose(rng.Perm(3)...).Flip(rng.IntN(3)).Flip(rng.IntN(3))
		tiles, ok := newTiling(nil, nest.BuildStrided(nil, &to, &from, -1).Loops, 1+rng.IntN(200))
		require.True(t, ok)
		listOffsets := func(tile int) (written, read []int, sourceTile int) {
			n, sourceTile := tiles.getTile(nil, tile)
			var shape, dstStrides, srcStrides []int
			for _, l := range n.Loops {
				shape, dstStrides, srcStrides = append(shape, l.N), append(dstStrides, l.Dst), append(srcStrides, l.Src)
			}
			require.LessOrEqual(t, n.Count(), tiles.countMaxTileElements())
			return testutil.ListOffsets(layout.New(n.Dst, shape, dstStrides)), testutil.ListOffsets(layout.New(n.Src, shape, srcStrides)), sourceTile
		}
		var covered []int
		for tile := 0; len(covered) < to.Count(); tile++ {
			written, read, sourceTile := listOffsets(tile)
			expected, _, _ := listOffsets(sourceTile)
			require.True(t, slices.Equal(slices.Sorted(slices.Values(expected)), slices.Sorted(slices.Values(read))), "%v", from)
			covered = append(covered, written...)
		}
		slices.Sort(covered)
		require.True(t, slices.Equal(testutil.ListOffsets(to), covered), "%v", from)
	}
}
