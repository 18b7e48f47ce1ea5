package main

import (
	"fmt"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/layout"
)

// float16Cmd times conversions between float32 and the 16-bit floats.
type float16Cmd struct{}

func (*float16Cmd) Run(p *printer) error {
	table := &benchmark.Table{
		Title:  benchmark.DescribeMachine() + ". One worker. Speed over that of Go's copy with the same traffic.",
		Header: []string{"shape", "source", "to float16", "from float16", "to bfloat16", "from bfloat16", "float32 unchanged"},
	}
	var memory callMemory
	for _, shape := range [][]int{{200, 300}, {1000, 1000}, {4096, 4096}} {
		to := layout.RowMajor(shape...)
		copyDst, copySrc := allocateOperands[byte, byte](&memory, 4*to.Count(), 4*to.Count())
		for i, from := range []layout.Layout{to, layout.ColumnMajor(shape...)} {
			row := []any{fmt.Sprintf("%d×%d", shape[0], shape[1]), [...]string{"row-major", "transposed"}[i]}
			for column, bind := range []func(*callMemory, layout.Layout, layout.Layout) func() error{
				bindConversion[strided.Float16, float32], bindConversion[float32, strided.Float16],
				bindConversion[strided.BFloat16, float32], bindConversion[float32, strided.BFloat16], bindConversion[float32, float32],
			} {
				convert := bind(&memory, to, from)
				if err := convert(); err != nil {
					return err
				}
				meanElementBytes := [...]int{3, 3, 3, 3, 4}[column]
				call, copyBytes := func() { _ = convert() }, func() { copy(copyDst[:meanElementBytes*to.Count()], copySrc) }
				benchmark.Full.WarmUp(call)
				nanos := benchmark.Quick.MeasureCalls(call, copyBytes)
				row = append(row, nanos[1]/nanos[0])
			}
			table.AddRow(row...)
		}
	}
	return p.printTables(table)
}

func bindConversion[D, S strided.Number](memory *callMemory, to, from layout.Layout) func() error {
	dst, src := allocateOperands[D, S](memory, to.Span(), from.Span())
	return func() error { return strided.Convert(dst, to, src, from, oneWorker) }
}
