package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
)

const maxBenchCandidates = 100

// A candidateResult has the times of one case's candidates, and of the plan that selected its own schedule.
type candidateResult struct {
	sizeBytes        int
	candidates       []benchmark.Candidate
	candidateNanos   []float64
	selectedNanos    float64
	selectedSchedule string
}

func measureCandidates(c benchmark.Case, dst, src []byte, maxCount int) (r candidateResult, err error) {
	plan, err := c.Bind(dst, src, strided.Workers(1))
	if err != nil {
		return r, err
	}
	if r.candidates, err = c.BindCandidates(dst, src, maxCount); err != nil {
		return r, err
	}
	benchmark.Full.WarmUp(plan.RunPlan)
	calls := []func(){plan.RunPlan}
	for _, candidate := range r.candidates {
		calls = append(calls, candidate.Run)
	}
	nanos := benchmark.Full.MeasureCalls(calls...)
	r.sizeBytes, r.selectedNanos, r.candidateNanos, r.selectedSchedule = c.Bytes(), nanos[0], nanos[1:], benchmark.ExtractSchedule(plan.DescribePlan())
	return r, nil
}

// computeSlowdown returns nanos divided by the time of the fastest candidate.
func (r candidateResult) computeSlowdown(nanos float64) float64 {
	return nanos / slices.Min(r.candidateNanos)
}

func formatSlowdown(slowdown float64) string { return fmt.Sprintf("%.1f%%", 100*(slowdown-1)) }

func (r candidateResult) tabulateSchedules() *benchmark.Table {
	table := &benchmark.Table{Header: []string{"candidate", "GB/s", "behind", "schedule"}}
	addRow := func(name any, nanos float64, schedule string) {
		table.AddRow(name, benchmark.FormatGBps(r.sizeBytes, nanos), formatSlowdown(r.computeSlowdown(nanos)), schedule)
	}
	for i, candidate := range r.candidates {
		addRow(i+1, r.candidateNanos[i], candidate.Schedule)
	}
	addRow("selected", r.selectedNanos, r.selectedSchedule)
	return table
}

// printCandidates prints a row for each case. It then prints the means, or the schedules if there is only one case.
func printCandidates(ctx context.Context, out io.Writer, cases []benchmark.Case, maxCount int) error {
	table := &benchmark.Table{
		Title: benchmark.DescribeMachine() + "\nOne worker. The first schedule has the best estimate, and the selected one results from the plan's own runs." +
			"\nBehind is the extra time over the fastest candidate.",
		Header:    []string{"case", "candidates", "fastest GB/s", "slowest GB/s", "first behind", "selected behind"},
		NameWidth: len("geomean"),
	}
	var last candidateResult
	var firstSlowdowns, selectedSlowdowns []float64
	err := printCaseRows(ctx, out, table, cases, func(c benchmark.Case, dst, src []byte) ([]any, error) {
		r, err := measureCandidates(c, dst, src, maxCount)
		if err != nil {
			return nil, err
		}
		first, selected := r.computeSlowdown(r.candidateNanos[0]), r.computeSlowdown(r.selectedNanos)
		last, firstSlowdowns, selectedSlowdowns = r, append(firstSlowdowns, first), append(selectedSlowdowns, selected)
		return []any{len(r.candidates), benchmark.FormatGBps(r.sizeBytes, slices.Min(r.candidateNanos)), benchmark.FormatGBps(r.sizeBytes, slices.Max(r.candidateNanos)),
			formatSlowdown(first), formatSlowdown(selected)}, nil
	})
	if err != nil {
		return err
	}
	if len(cases) == 1 {
		_, err = fmt.Fprint(out, "\n", last.tabulateSchedules())
		return err
	}
	table.AddRow("geomean", "", "", "", formatSlowdown(benchmark.ComputeGeometricMean(firstSlowdowns)), formatSlowdown(benchmark.ComputeGeometricMean(selectedSlowdowns)))
	return table.Flush(out)
}
