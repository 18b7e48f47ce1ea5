package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/layout"
)

type viewsCmd struct {
	Match   *regexp.Regexp `short:"m" default:"." placeholder:"REGEXP" help:"Keep the views whose name matches."`
	Verbose bool           `short:"v" help:"Log each plan."`
}

// listViewCases returns copies into an h×w array. A name begins with its group.
func listViewCases(h, w int) (cases []benchmark.Case) {
	addCases := func(name string, from layout.Layout, elementSizes ...int) {
		for _, elementBytes := range elementSizes {
			cases = append(cases, benchmark.NewViewCase(fmt.Sprintf("%s_e%d_%dx%d", name, elementBytes, h, w), elementBytes, from))
		}
	}
	image := layout.RowMajor(h, w)
	addCases("crop_wide", layout.RowMajor(h+9, w+37).Subview([]int{4, 13}, []int{h, w}), 1, 4)
	addCases("crop_20of32", layout.RowMajor(h*w/20, 32).Slice(1, 5, 25, 1), 1, 4)
	addCases("crop_3of4", layout.RowMajor(h, w, 4).Slice(2, 0, 3, 1), 1, 4)
	addCases("flip_rows", image.Flip(0), 1, 4)
	addCases("flip_columns", image.Flip(1), 1, 2, 3, 4, 8)
	addCases("flip_channels", layout.RowMajor(h, w, 3).Flip(2), 1, 4)
	addCases("flip_rotate", layout.RowMajor(w, h).Transpose().Flip(1), 1, 4)
	for step := 2; step <= 4; step++ {
		addCases(fmt.Sprint("step_", step), layout.RowMajor(h, step*w).Slice(1, 0, step*w, step), 1, 2, 4)
	}
	addCases("step_2x2", layout.RowMajor(2*h, 2*w).Slice(0, 0, 2*h, 2).Slice(1, 0, 2*w, 2), 1, 3, 4)
	addCases("broadcast_row", layout.RowMajor(w).Broadcast(h, w), 1, 4)
	addCases("broadcast_column", layout.RowMajor(h, 1).Broadcast(h, w), 1, 4)
	addCases("broadcast_1to3", layout.RowMajor(h, w, 1).Broadcast(h, w, 3), 1, 4)
	addCases("broadcast_pixel", layout.RowMajor(3).Broadcast(h, w, 3), 1, 4)
	addCases("odd_transpose", layout.RowMajor(w, h).Transpose(), 3, 6, 12)
	return cases
}

func (cmd *viewsCmd) Run(p *printer) error {
	cases := benchmark.SelectCases(slices.Concat(listViewCases(200, 300), listViewCases(1080, 1920)), cmd.Match)
	if len(cases) == 0 {
		return fmt.Errorf("--match %q matches no view's name", cmd.Match)
	}
	table := &benchmark.RatioTable{
		Title:         benchmark.DescribeMachine() + ". One worker, against Go's copy of the number of bytes that the view writes.",
		RatioHeadings: []string{"× copy"}, NoteHeadings: []string{"GB/s", "copy GB/s"},
	}
	dst, src := benchmark.NewBuffers(cases...)
	for _, c := range cases {
		calls, err := c.Bind(dst, src, strided.Workers(1))
		if err != nil {
			return err
		}
		benchmark.Quick.WarmUp(calls.RunPlan)
		nanos := benchmark.Quick.MeasureCalls(calls.RunPlan, calls.BuiltinCopy)
		if cmd.Verbose {
			fmt.Fprintln(os.Stderr, c.Name, calls.DescribePlan())
		}
		group, _, _ := strings.Cut(c.Name, "_")
		table.Rows = append(table.Rows, benchmark.RatioRow{Name: c.Name, Group: group, Ratios: []float64{nanos[1] / nanos[0]}, Notes: formatThroughputs(c.Bytes(), nanos...)})
	}
	return p.printRatios(table)
}
