package warp_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout/cute"
	"github.com/strided/strided/tile/warp"
)

// Each fragment is read from a row-major tile whose rows all start in one bank.
func TestFragmentCosts(t *testing.T) {
	type fragment struct {
		Tile   [2]int  `json:"tile"`
		Lanes  []int   `json:"lanes"`
		Layout string  `json:"layout"`
		Index  [][]int `json:"index"`
	}
	d := warp.H100()
	testutil.ReadJSONL(t, "mma_tv", func(t *testing.T, v fragment) {
		const pitch = 64
		rows := warp.SharedTile{Layout: cute.MustParse(fmt.Sprintf("(%d,%d):(%d,1)", v.Tile[0], v.Tile[1], pitch)), Size: 4}
		use := warp.Use{Op: warp.SharedLoad, ThreadValue: cute.MustParse(v.Layout), Lanes: v.Lanes}
		sumLaneCosts := func(a warp.Arrangement) (total int) {
			for value := range v.Index[0] {
				addresses := slices.Repeat([]int{warp.Idle}, slices.Max(v.Lanes)+1)
				for thread, lane := range v.Lanes {
					index := v.Index[thread][value]
					addresses[lane] = 4 * a.Apply(index%v.Tile[0]*pitch+index/v.Tile[0])
				}
				for lanes := range slices.Chunk(addresses, d.WarpWidth) {
					cost, err := d.Cost(warp.Access{Op: warp.SharedLoad, Width: 4, Addresses: lanes})
					require.NoError(t, err)
					total += cost
				}
			}
			return total
		}
		original, err := d.SharedCost(rows, use)
		require.NoError(t, err)
		assert.Equal(t, sumLaneCosts(warp.Arrangement{}), original.Cost)

		best, cost, err := d.Arrange(rows, use)
		require.NoError(t, err)
		assert.Equal(t, sumLaneCosts(best), cost.Cost)
		for pad := range 32 {
			assert.LessOrEqual(t, cost.Cost, sumLaneCosts(warp.Arrangement{PadEvery: pitch, PadBy: pad}))
		}
	})
}

func TestInvalidUses(t *testing.T) {
	shared, tv := warp.SharedTile{Layout: cute.MustParse("(8,8):(8,1)"), Size: 4}, cute.MustParse("(8,8):(1,8)")
	for text, use := range map[string]warp.Use{
		"Op = global load":    {ThreadValue: tv},
		"two modes":           {Op: warp.SharedLoad},
		"Vector = 8":          {Op: warp.SharedLoad, ThreadValue: tv, Vector: 8},
		"expected contiguous": {Op: warp.SharedLoad, ThreadValue: cute.MustParse("(8,8):(8,1)"), Vector: 2},
		"outside the tile":    {Op: warp.SharedLoad, ThreadValue: cute.MustParse("(8,9):(1,8)")},
		"distinct lanes":      {Op: warp.SharedLoad, ThreadValue: tv, Lanes: make([]int, 8)},
		"at most 65536 v":     {Op: warp.SharedLoad, ThreadValue: cute.MustParse("(1024,1024):(0,0)")},
	} {
		_, err := warp.H100().SharedCost(shared, use)
		assert.ErrorContains(t, err, text)
		_, _, err = warp.H100().Arrange(shared, use)
		assert.ErrorContains(t, err, text)
	}
}

func TestGlobalCost(t *testing.T) {
	const byRows, byColumns = "(32,32):(32,1)", "(32,32):(1,32)"
	for _, test := range []struct {
		tile, threadValue string
		vector            int
		expected          [3]int // requests, sectors, minimum
	}{
		{"(32,32):(4096,1)", byRows, 1, [3]int{32, 128, 128}},
		{"(32,32):(4096,1)", byColumns, 1, [3]int{32, 1024, 128}},
		{"(32,32):(-4096,1)", byRows, 1, [3]int{32, 128, 128}},
		{"(32,32):(4097,1)", byRows, 1, [3]int{32, 4*4 + 28*5, 128}},
		{"(32,32):(1048576,1)", "((8,32),4):((128,1),32)", 4, [3]int{8, 128, 128}},
		{"(32,32):(0,0)", byRows, 1, [3]int{32, 32, 32}},
	} {
		for _, op := range []warp.Op{warp.GlobalLoad, warp.GlobalStore} {
			stats, err := warp.H100().GlobalCost(cute.MustParse(test.tile), 4, warp.Use{Op: op, ThreadValue: cute.MustParse(test.threadValue), Vector: test.vector})
			require.NoError(t, err)
			assert.Equal(t, test.expected, [3]int{stats.Requests, stats.Cost, stats.MinCost}, test)
		}
	}
}

func TestGlobalCostInvalidArguments(t *testing.T) {
	matrix, rows := cute.MustParse("(8,8):(9,1)"), cute.MustParse("(8,8):(1,8)")
	getError := func(_ warp.AccessStats, err error) error { return err }
	d := warp.H100()
	for text, err := range map[string]error{
		"Op = shared load":           getError(d.GlobalCost(matrix, 4, warp.Use{Op: warp.SharedLoad, ThreadValue: rows})),
		"elementBytes = 3":           getError(d.GlobalCost(matrix, 3, warp.Use{ThreadValue: rows})),
		"offsets [9 10 11 12]":       getError(d.GlobalCost(matrix, 4, warp.Use{ThreadValue: rows, Vector: 4})),
		"WarpWidth = 0":              getError(warp.Device{}.GlobalCost(matrix, 4, warp.Use{ThreadValue: rows})),
		"elements of 16 bytes":       getError(d.GlobalCost(cute.MustParse(fmt.Sprintf("2:%d", math.MaxInt/8)), 16)),
		"the same positive number":   getError(d.GlobalCost(matrix, 4, warp.Use{Indices: [][]int{{1}, {1, 2}}})),
		"index 64, outside the tile": getError(d.GlobalCost(matrix, 4, warp.Use{Indices: [][]int{{warp.Idle}, {64}}})),
	} {
		assert.ErrorContains(t, err, text)
	}
}
