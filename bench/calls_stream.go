package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
)

// streamingCmd times the calls that need no second array against a Copy to one.
type streamingCmd struct{}

func (*streamingCmd) Run(p *printer) error {
	table := &benchmark.Table{
		Title:  benchmark.DescribeMachine() + ". One worker, 128 MiB or less. Write goes to io.Discard.",
		Header: []string{"shape", "order", "element bytes", "Copy GB/s", "PermuteInPlace × Copy", "Write × Copy"},
	}
	dst, src, transposed := make([]byte, 128<<20), make([]byte, 128<<20), []int{1, 0}
	benchmark.FillRandom(src)
	for _, c := range []struct {
		elementBytes int
		shape, order []int
	}{
		{4, []int{1000, 1000}, transposed},
		{8, []int{4096, 4096}, transposed},
		{4, []int{5791, 5791}, transposed},
		{1, []int{8192, 16384}, transposed},
		{4, []int{3967, 8447}, transposed},
		{4, []int{11_184_810, 3}, transposed},
		{1, []int{3000, 4000, 3}, []int{2, 0, 1}},
		{4, []int{32, 64, 128, 128}, []int{0, 2, 3, 1}},
		{1, []int{13020, 12, 859}, []int{0, 2, 1}},
		{4, []int{32768, 32, 32}, []int{0, 2, 1}},
		{2, []int{8, 2048, 32, 128}, []int{0, 2, 1, 3}},
		{4, []int{19, 23, 17, 11, 13, 31}, []int{5, 4, 3, 2, 1, 0}},
	} {
		shape, order := slices.Concat(c.shape, []int{c.elementBytes}), slices.Concat(c.order, []int{len(c.order)})
		from, sizeBytes := layout.RowMajor(shape...).Transpose(order...), intmath.Product(shape)
		var errs [3]error
		copyView := func() { errs[0] = strided.CopyToDense(dst, src, from, oneWorker) }
		benchmark.Quick.WarmUp(copyView)
		nanos := benchmark.Quick.MeasureCalls(copyView,
			func() { errs[1] = strided.PermuteInPlace(src[:sizeBytes], shape, order, oneWorker) },
			func() { _, errs[2] = strided.Write(io.Discard, src, from, oneWorker) })
		if err := errors.Join(errs[:]...); err != nil {
			return err
		}
		table.AddRow(fmt.Sprint(c.shape), fmt.Sprint(c.order), c.elementBytes, benchmark.FormatGBps(sizeBytes, nanos[0]), nanos[0]/nanos[1], nanos[0]/nanos[2])
	}
	return p.printTables(table)
}
