package main

import (
	"fmt"
	"slices"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/layout"
)

type smallCmd struct{}

//go:noinline
func transposeWithLoop(dst, src []float32, rowCount, columnCount int) {
	for row := range rowCount {
		for column := range columnCount {
			dst[column*rowCount+row] = src[row*columnCount+column]
		}
	}
}

func (*smallCmd) Run(p *printer) error {
	src := []float32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}
	expected, planResult, transposeResult := make([]float32, 16), make([]float32, 16), make([]float32, 16)
	plan, err := strided.NewPlan[float32](layout.RowMajor(4, 4), layout.ColumnMajor(4, 4))
	if err != nil {
		return err
	}
	nanos := benchmark.Full.MeasureCalls(
		func() { transposeWithLoop(expected, src, 4, 4) },
		func() { _ = plan.Run(planResult, src) },
		func() { _ = strided.Transpose(transposeResult, src, 4, 4) },
	)
	if !slices.Equal(planResult, expected) || !slices.Equal(transposeResult, expected) {
		return fmt.Errorf("got %v from Plan.Run and %v from Transpose, expected %v", planResult, transposeResult, expected)
	}
	table := &benchmark.Table{Title: benchmark.DescribeMachine() + ". A 4×4 float32 transpose.", Header: []string{"call", "ns", "× Go loop"}}
	for i, name := range []string{"Go loop", "Plan.Run", "Transpose"} {
		table.AddRow(name, benchmark.FormatFloat(nanos[i], 1), nanos[0]/nanos[i])
	}
	return p.printTables(table)
}
