package warp_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/tile/warp"
)

func TestHardwareCounters(t *testing.T) {
	type counters struct {
		Width       int   `json:"width"`
		Addresses   []int `json:"addresses"`
		GlobalLoad  int   `json:"global_load_sectors"`
		GlobalStore int   `json:"global_store_sectors"`
		SharedLoad  int   `json:"shared_load_wavefronts"`
		SharedStore int   `json:"shared_store_wavefronts"`
	}
	testutil.ReadJSONL(t, "warp_counters", func(t *testing.T, v counters) {
		for op, expected := range []int{warp.GlobalLoad: v.GlobalLoad, v.GlobalStore, v.SharedLoad, v.SharedStore} {
			actual, err := warp.H100().Cost(warp.Access{Op: warp.Op(op), Width: v.Width, Addresses: v.Addresses})
			require.NoError(t, err)
			assert.Equal(t, expected, actual, warp.Op(op))
			if wavefronts, err := warp.H100().ListWavefronts(warp.Access{Op: warp.Op(op), Width: v.Width, Addresses: v.Addresses}); warp.Op(op).IsShared() {
				require.NoError(t, err)
				assert.Len(t, wavefronts, expected)
			}
		}
	})
}

func TestWarpWidthIsAParameter(t *testing.T) {
	for width := 1; width <= 128; width *= 2 {
		row, column := make([]int, width), make([]int, width)
		for lane := range width {
			row[lane], column[lane] = 4*lane, 128*lane
		}
		getCost := func(op warp.Op, addresses []int) int {
			n, err := warp.Generic(width).Cost(warp.Access{Op: op, Width: 4, Addresses: addresses})
			require.NoError(t, err)
			return n
		}
		assert.Equal(t, max(1, width/8), getCost(warp.GlobalLoad, row))
		assert.Equal(t, width, getCost(warp.GlobalStore, column))
		assert.Equal(t, max(1, width/32), getCost(warp.SharedLoad, row))
		assert.Equal(t, width, getCost(warp.SharedStore, column))
	}
}

func TestInvalidAccesses(t *testing.T) {
	for _, a := range []warp.Access{
		{Op: warp.Barrier, Width: 4}, {Op: -1, Width: 4}, {Width: 0}, {Width: 3}, {Width: 32},
		{Width: 4, Addresses: []int{2}}, {Width: 4, Addresses: []int{-4}}, {Width: 4, Addresses: make([]int, 33)},
	} {
		_, err := warp.H100().Cost(a)
		assert.ErrorIs(t, err, warp.ErrInvalid, "%+v", a)
	}
	for _, d := range []warp.Device{{}, warp.Generic(-4), warp.Generic(24), warp.Generic(256)} {
		_, err := d.Cost(warp.Access{Width: 4})
		assert.ErrorContains(t, err, "WarpWidth")
	}
}

// Lanes that share contiguous vectors have the best possible addresses.
func TestMinCostIsALowerBoundThatBroadcastsReach(t *testing.T) {
	d, rng := warp.H100(), rand.New(rand.NewPCG(1, 1))
	for op := range warp.Barrier {
		for width := 1; width <= 16; width *= 2 {
			for lanesPerVector := 1; lanesPerVector <= 32; lanesPerVector *= 2 {
				contiguous, random := make([]int, 32), make([]int, 32)
				for lane := range contiguous {
					contiguous[lane], random[lane] = lane/lanesPerVector*width, max(warp.Idle, (rng.IntN(64/lanesPerVector)-1)*width)
				}
				counts, err := d.CountAccesses(warp.Access{Op: op, Width: width, Addresses: contiguous})
				require.NoError(t, err)
				assert.Equal(t, 1.0, counts[op].Ratio(), "%v of %d bytes, %d lanes for each", op, width, lanesPerVector)
				counts, err = d.CountAccesses(warp.Access{Op: op, Width: width, Addresses: random})
				require.NoError(t, err)
				assert.GreaterOrEqual(t, counts[op].Cost, counts[op].MinCost)
			}
		}
	}
}

func TestFindConflicts(t *testing.T) {
	conflicts, err := warp.H100().FindConflicts(warp.Access{Op: warp.SharedLoad, Width: 4, Addresses: []int{0, 128, 0, 4, 132, 260, 8, 8, warp.Idle}})
	require.NoError(t, err)
	assert.Equal(t, []warp.Conflict{{Bank: 1, Lanes: []int{3, 4, 5}, Wavefronts: 3}, {Bank: 0, Lanes: []int{0, 1, 2}, Wavefronts: 2}}, conflicts)

	// Lanes 0 and 8 of a 16-byte store are in different phases.
	conflicts, err = warp.H100().FindConflicts(warp.Access{Op: warp.SharedStore, Width: 16, Addresses: []int{0, 16, 32, 48, 64, 80, 96, 112, 128}})
	require.NoError(t, err)
	assert.Empty(t, conflicts)
}
