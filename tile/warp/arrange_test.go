package warp_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/layout/cute"
	"github.com/strided/strided/tile/warp"
)

func TestArrange(t *testing.T) {
	for _, test := range []struct{ tile, threads, expected string }{
		{"(32,32):(32,1)", "(32,32):(1,32)", "swizzle Sw<5,0,5>"},
		{"(32,32):(32,1)", "(32,32):(32,1)", "no swizzle or padding"},
		{"(32,6):(6,1)", "(32,6):(1,32)", "swizzle Sw<1,0,5>"},
		{"(32,96):(96,1)", "(32,96):(1,32)", "swizzle Sw<5,0,5>"},
	} {
		a, cost, err := warp.H100().Arrange(warp.SharedTile{Layout: cute.MustParse(test.tile), Size: 4},
			warp.Use{Op: warp.SharedLoad, ThreadValue: cute.MustParse(test.threads)})
		require.NoError(t, err)
		assert.Equal(t, test.expected, a.String(), test.tile)
		assert.Equal(t, 1.0, cost.Ratio(), test.tile)
	}
}

func TestArrangeCombinesSwizzleAndPadding(t *testing.T) {
	d, shared := warp.H100(), warp.SharedTile{Layout: cute.MustParse("(8,128):(128,1)"), Size: 4}
	uses := []warp.Use{
		{Op: warp.SharedStore, ThreadValue: cute.MustParse("((2,128),4):((4,8),1)")},
		{Op: warp.SharedLoad, ThreadValue: cute.MustParse("((16,16),(8,8)):((64,0),(8,1))"), Vector: 4},
	}
	expected := warp.AccessStats{Requests: 160, Cost: 544, MinCost: 544}
	arrangement, stats, err := d.Arrange(shared, uses...)
	require.NoError(t, err)
	assert.Equal(t, expected, stats)
	stats, err = d.SharedCost(warp.SharedTile{Layout: shared.Layout, Size: 4, Arrangement: arrangement}, uses...)
	require.NoError(t, err)
	assert.Equal(t, expected, stats)

	swizzled, stats, err := d.ArrangeLayout(shared, uses...)
	require.NoError(t, err)
	assert.Equal(t, expected, stats, swizzled)
}

func TestArrangeReportsTheCostOfItsResult(t *testing.T) {
	d, rng := warp.H100(), rand.New(rand.NewPCG(1, 1))
	for range 40 {
		elementBytes, vector := 1<<rng.IntN(3), 1<<rng.IntN(3)
		pitch := vector * (8 + rng.IntN(9))
		shared := warp.SharedTile{Layout: cute.MustParse(fmt.Sprintf("(32,%d):(%d,1)", 8*vector, pitch)), Size: elementBytes, Offset: pitch * rng.IntN(3)}
		uses := []warp.Use{
			{Op: warp.SharedStore, ThreadValue: cute.MustParse(fmt.Sprintf("((8,32),%d):((%d,1),32)", vector, 32*vector)), Vector: vector},
			{Op: warp.SharedLoad, ThreadValue: cute.MustParse("((16,2),2):((2,32),1)")},
		}
		original, err := d.SharedCost(shared, uses...)
		require.NoError(t, err)

		swizzled, expected, err := d.ArrangeLayout(shared, uses...)
		require.NoError(t, err)
		actual, err := d.SharedCost(warp.SharedTile{Layout: swizzled.Layout, Size: elementBytes, Offset: swizzled.Offset, Arrangement: warp.Arrangement{Swizzle: swizzled.Swizzle}}, uses...)
		require.NoError(t, err)
		require.Equal(t, expected, actual, "%+v", shared)

		shared.Arrangement, expected, err = d.Arrange(shared, uses...)
		require.NoError(t, err)
		actual, err = d.SharedCost(shared, uses...)
		require.NoError(t, err)
		require.Equal(t, expected, actual, "%+v", shared)
		require.True(t, original.MinCost <= actual.Cost && actual.Cost <= original.Cost)
	}
}
