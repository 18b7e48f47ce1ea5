package warp_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/tile"
	"github.com/strided/strided/tile/warp"
)

// The emulated accesses of every loader and stage must fill the stage as Load.Run does.
func TestLoadAccessesMatchRun(t *testing.T) {
	const elementBytes = 4
	dimensions := tile.Dimensions{TileRows: 24, TileCols: 24, CountRows: 2, CountCols: 2}
	for _, kind := range []layout.Kind{layout.KindRowMajor, layout.KindColumnMajor} {
		for _, lineSize := range []int{1, 3, 4, 8} {
			for loader := tile.Cyclic; loader <= tile.Tilewise; loader++ {
				stage, err := tile.ContiguousStage(dimensions, tile.Order(lineSize%3), kind, lineSize)
				if loader == tile.Strided {
					stage, err = tile.StridedStage(dimensions, kind, lineSize)
				}
				require.NoError(t, err)
				load, err := stage.Load(loader, map[tile.Loader]int{tile.Cyclic: 3, tile.CheckedCyclic: 5, tile.Strided: 1, tile.Tilewise: 4}[loader], 32)
				require.NoError(t, err)
				for _, from := range []layout.Layout{layout.RowMajor(64, 64), layout.ColumnMajor(50, 50), layout.RowMajor(41, 46).Flip(0)} {
					src, filled := make([]int, from.Span()), make([]int, dimensions.TotalSize())
					for offset := range src {
						src[offset] = offset + 1
					}
					require.NoError(t, load.Run(filled, src, from, 0, 0))
					accesses, err := warp.ListLoadAccesses(load, from, elementBytes)
					require.NoError(t, err)
					require.True(t, slices.Equal(filled, executeLoadAccesses(accesses, src, len(filled), elementBytes)), "%v, %v, lines of %d, from %v", loader, kind, lineSize, from)
				}
			}
		}
	}
}

// executeLoadAccesses gives each unit a queue of registers, which its loads fill and its stores drain.
func executeLoadAccesses(accesses []warp.Access, src []int, stageLength, elementBytes int) []int {
	stage, registers := slices.Repeat([]int{-1}, stageLength), map[int][]int{}
	for _, a := range accesses {
		count := a.Width / elementBytes
		for unit, address := range a.Addresses {
			values := make([]int, count)
			if a.Op == warp.SharedStore {
				if values, registers[unit] = registers[unit][:count], registers[unit][count:]; address != warp.Idle {
					copy(stage[address/elementBytes:], values)
				}
				continue
			}
			if address != warp.Idle {
				copy(values, src[address/elementBytes:])
			}
			registers[unit] = append(registers[unit], values...)
		}
	}
	return stage
}

func TestLoadCostInvalidArguments(t *testing.T) {
	stage, err := tile.ContiguousStage(warp.Block(8, 8), tile.RowMajor, layout.KindRowMajor, 1)
	require.NoError(t, err)
	load, err := stage.Load(tile.Cyclic, 1, 32)
	require.NoError(t, err)
	oversized, err := stage.Load(tile.CheckedCyclic, 1<<20, 1<<10)
	require.NoError(t, err)
	getError := func(_ warp.Counts, err error) error { return err }
	d, matrix := warp.H100(), layout.RowMajor(8, 8)
	for text, err := range map[string]error{
		"load has no stage": getError(d.LoadCost(tile.Load{}, matrix, 4)),
		"elementBytes = 0":  getError(d.LoadCost(load, matrix, 0)),
		"from: ":            getError(d.LoadCost(load, layout.Layout{}, 4)),
		"expected rank 2":   getError(d.LoadCost(load, layout.RowMajor(64), 4)),
		"1073741824 units":  getError(d.LoadCost(oversized, matrix, 4)),
	} {
		assert.ErrorContains(t, err, text)
	}
}
