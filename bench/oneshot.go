package main

import (
	"errors"
	"slices"

	"github.com/strided/strided/internal/benchmark"
)

type oneshotCmd struct{}

// minPlanParityBytes is the size from which a one-shot call should be about as fast as Plan.Run.
const minPlanParityBytes = 64 << 10

// listOneshotCases returns the smallest sizes to which each target applies, since the cost of a call matters most there.
func listOneshotCases() (cases []benchmark.Case) {
	for _, template := range [][2][]int{
		{{32, 32}, {1, 0}}, {{27, 41}, {1, 0}}, {{19, 19, 3}, {2, 0, 1}}, {{3, 19, 19}, {1, 2, 0}}, {{8, 8, 16}, {1, 0, 2}},
		{{10, 11, 10}, {2, 1, 0}}, {{2, 8, 8, 8}, {0, 2, 3, 1}}, {{5, 6, 7, 5}, {3, 1, 0, 2}}, {{4, 4, 8, 8}, {0, 2, 1, 3}},
	} {
		for _, elementBytes := range []int{1, 4, 8} {
			for i, minBytes := range []int{0, minPlanParityBytes} {
				c := benchmark.Case{Group: []string{"about 1,000 elements", "64 to 128 KiB"}[i], ElementBytes: elementBytes, Shape: slices.Clone(template[0]), Order: template[1]}
				for axis := 0; c.Bytes() < minBytes; axis = (axis + 1) % len(c.Shape) {
					if c.Shape[axis] > 3 { // the number of channels stays
						c.Shape[axis] *= 2
					}
				}
				c.Name = c.DescribePermutation()
				cases = append(cases, c)
			}
		}
	}
	return cases
}

func (*oneshotCmd) Run(p *printer) error {
	table := &benchmark.RatioTable{
		Title:         benchmark.DescribeMachine() + ". Repeated one-shot calls; each ratio is that of the slower of Permute and Copy.",
		RatioHeadings: []string{"× Plan.Run", "× Go loop"}, NoteHeadings: []string{"Permute ns", "Copy ns", "Plan.Run ns", "Go loop ns"},
	}
	cases := listOneshotCases()
	dst, src := benchmark.NewBuffers(cases...)
	for _, c := range cases {
		calls, err := c.Bind(dst, src)
		if err != nil {
			return err
		}
		if err := errors.Join(c.VerifyCall(dst, src, calls.Permute), c.VerifyCall(dst, src, calls.Copy)); err != nil {
			return err
		}
		benchmark.Quick.WarmUp(calls.Permute, calls.Copy, calls.RunPlan)
		nanos := benchmark.Quick.MeasureCalls(calls.Permute, calls.Copy, calls.RunPlan, calls.GoLoop)
		slower := max(nanos[0], nanos[1])
		row := benchmark.RatioRow{Name: c.Name, Group: c.Group, Ratios: []float64{nanos[2] / slower, nanos[3] / slower}}
		for _, ns := range nanos {
			row.Notes = append(row.Notes, benchmark.FormatFloat(ns, 0))
		}
		table.Rows = append(table.Rows, row)
	}
	return p.printRatios(table)
}
