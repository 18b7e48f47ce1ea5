package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/tensor"
)

type layoutsCmd struct {
	Sides []int `default:"4,8,16,32" help:"The interleaves, and the sides of the blocks."`
}

func (cmd *layoutsCmd) Run(p *printer) error {
	var blocks []benchmark.Size
	for _, side := range cmd.Sides {
		blocks = append(blocks, benchmark.Size{Rows: side, Columns: side})
	}
	table := &benchmark.Table{
		Title:  fmt.Sprintf("%s. Conversions between the standard layouts on one worker, with interleaves and blocks of %v.", benchmark.DescribeMachine(), cmd.Sides),
		Header: []string{"array", "pairs", "Go's copy, GB/s", "× copy, geomean", "× copy, min", "slowest pair"},
	}
	for _, elementType := range []tensor.DType{tensor.Float32, tensor.Uint8} {
		for _, shape := range [][]int{{1024, 1024}, {1000, 1003}, {8, 56, 56, 64}} {
			comparison := benchmark.Comparison{Shape: shape, Type: elementType, Tile: benchmark.Size{Rows: 16, Columns: 16}, Workers: 1, Layouts: benchmark.ListStandardLayouts(shape, cmd.Sides, blocks)}
			result, err := comparison.Run(context.Background(), benchmark.Quick)
			if err != nil {
				return err
			}
			summary, toBuiltinCopy := result.Summary, result.CopyGBps/result.BuiltinCopyGBps
			pair, array, _ := strings.Cut(summary.SlowestPair, ", ")
			table.AddRow(array, summary.PairCount, benchmark.FormatFloat(result.BuiltinCopyGBps, 1), summary.GeometricMean*toBuiltinCopy, summary.Min*toBuiltinCopy, pair)
		}
	}
	return p.printTables(table)
}
