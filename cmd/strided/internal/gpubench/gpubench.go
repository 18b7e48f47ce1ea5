// Package gpubench times permutations on a Vulkan device, against a contiguous copy and against other schedules.
package gpubench

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/strided/strided"
	"github.com/strided/strided/cmd/strided/internal/gpucheck"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tile"
	"github.com/strided/strided/tile/warp"
	"github.com/strided/strided/vulkan"
)

//go:embed cases.tsv
var standardCases string

// ListStandardCases returns the cases that "strided gpu bench" times by default.
func ListStandardCases() ([]benchmark.Case, error) {
	return benchmark.ReadCases(strings.NewReader(standardCases))
}

// ShrinkCase halves a case's longest axes until it has at most maxBytes. An odd length stays odd.
func ShrinkCase(c benchmark.Case, maxBytes int) benchmark.Case {
	c.Shape = slices.Clone(c.Shape)
	for c.Bytes() > max(maxBytes, c.ElementBytes) {
		length := &c.Shape[slices.Index(c.Shape, slices.Max(c.Shape))]
		*length = *length/2 | *length&1
	}
	return c
}

// Options selects the schedules to time for each case.
type Options struct {
	CandidateCount int             // of the model's best
	Schedules      []warp.Schedule // the user's
}

// A Result is the timings of one case.
type Result struct {
	Device       string   `json:"device"`
	Case         string   `json:"case"`
	ElementBytes int      `json:"element_bytes"`
	Shape        []int    `json:"shape"`
	Order        []int    `json:"order"`
	CopyNanos    float64  `json:"copy_ns"`
	Candidates   []Timing `json:"candidates"`          // in the model's order
	Schedules    []Timing `json:"schedules,omitempty"` // the user's
}

// A Timing is the time of one schedule.
type Timing struct {
	Schedule string  `json:"schedule"`
	Nanos    float64 `json:"ns"`
}

// PrintJSON prints the Result of each case on one line.
func PrintJSON(ctx context.Context, out io.Writer, d *vulkan.Device, cases []benchmark.Case, options Options) error {
	encoder := jsontext.NewEncoder(out)
	for _, c := range cases {
		result, err := measureCase(ctx, d, c, options)
		if err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		if err := json.MarshalEncode(encoder, result); err != nil {
			return err
		}
	}
	return nil
}

// PrintTable prints a row for the model's first choice in each case, and one for each schedule of the user's.
func PrintTable(ctx context.Context, out io.Writer, d *vulkan.Device, cases []benchmark.Case, options Options) error {
	table := benchmark.Table{
		Title:  fmt.Sprintf("%v\nGB/s counts bytes read plus written. The baseline is the fastest of three contiguous copy shaders.", d.Info()),
		Header: []string{"case", "    MiB", "       µs", "   GB/s", "copy GB/s", "× copy"},
	}
	if options.CandidateCount > 1 {
		table.Header = append(table.Header, "best × copy", "timed", "behind best")
	}
	table.Header = append(table.Header, "schedule")
	for _, c := range cases {
		table.NameWidth = max(table.NameWidth, len(c.Name), len("  --schedule 10"))
	}
	var ratios, gaps []float64
	for _, c := range cases {
		r, err := measureCase(ctx, d, c, options)
		if err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		addRow := func(name string, m Timing, candidateCells ...any) {
			cells := []any{name, benchmark.FormatFloat(float64(c.Bytes())/(1<<20), 1), benchmark.FormatFloat(m.Nanos/1000, 1),
				benchmark.FormatGBps(c.Bytes(), m.Nanos), benchmark.FormatGBps(c.Bytes(), r.CopyNanos), benchmark.FormatFloat(r.CopyNanos/m.Nanos, 3)}
			if options.CandidateCount > 1 {
				cells = append(cells, candidateCells...)
			}
			table.AddRow(append(cells, m.Schedule)...)
		}
		first, best := r.Candidates[0], slices.MinFunc(r.Candidates, func(a, b Timing) int { return cmp.Compare(a.Nanos, b.Nanos) })
		ratios, gaps = append(ratios, r.CopyNanos/first.Nanos), append(gaps, 100*(first.Nanos/best.Nanos-1))
		addRow(c.Name, first, benchmark.FormatFloat(r.CopyNanos/best.Nanos, 3), len(r.Candidates), fmt.Sprintf("%.1f%%", gaps[len(gaps)-1]))
		for i, m := range r.Schedules {
			addRow(fmt.Sprint("  --schedule ", i+1), m, "", "", "")
		}
		if err := table.Flush(out); err != nil {
			return err
		}
	}
	summary := fmt.Sprintf("\nThe model's first choice: geometric mean %.3f × copy, minimum %.3f", benchmark.ComputeGeometricMean(ratios), slices.Min(ratios))
	if options.CandidateCount > 1 {
		summary += fmt.Sprintf("; behind the best timed by %.1f%% in the median, and %.1f%% at most", benchmark.ComputeMedian(gaps), slices.Max(gaps))
	}
	_, err := fmt.Fprintln(out, summary+".")
	return err
}

// measureCase verifies the first choice and the user's schedules against the CPU, and times all plans interleaved.
func measureCase(ctx context.Context, d *vulkan.Device, c benchmark.Case, options Options) (Result, error) {
	to, from := c.Layouts()
	models, err := d.Model().Rank(to, from, c.ElementBytes, options.CandidateCount)
	if err != nil {
		return Result{}, err
	}
	if len(models[0].Kernels) == 0 {
		return Result{}, fmt.Errorf("shape %v has no elements", c.Shape)
	}
	candidateCount := len(models)
	for i, s := range options.Schedules {
		model, err := d.Model().PlanWith(to, from, c.ElementBytes, s)
		if err != nil {
			return Result{}, fmt.Errorf("--schedule %d: %w", i+1, err)
		}
		models = append(models, model)
	}
	// A length that is a multiple of 16 bytes gives the baseline its widest accesses.
	flat := layout.RowMajor(intmath.RoundUp(c.Bytes(), 16))
	baselines, err := listBaselines(d.Model(), flat)
	if err != nil {
		return Result{}, err
	}
	f, err := newFixture(d, c, flat.Count())
	defer f.close()
	var batches []benchmark.Batch
	for i, model := range slices.Concat(models, baselines) {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return Result{}, err
		}
		var batch benchmark.Batch
		batch, err = f.newBatch(model, i == 0 || i >= candidateCount && i < len(models))
		batches = append(batches, batch)
	}
	if err != nil {
		return Result{}, err
	}
	nanos := benchmark.Full.MeasureBatches(batches...)
	timings := make([]Timing, len(models))
	for i, model := range models {
		timings[i] = Timing{model.Kernels[0].Schedule.String(), math.Round(nanos[i])}
	}
	return Result{
		Device: d.Info().Name, Case: c.Name, ElementBytes: c.ElementBytes, Shape: c.Shape, Order: c.Order,
		CopyNanos: math.Round(slices.Min(nanos[len(models):])), Candidates: timings[:candidateCount], Schedules: timings[candidateCount:],
	}, f.timingErr
}

// listBaselines returns plans for a contiguous copy: the model's, and fixed ones so that a poor choice by the
// model cannot lower the baseline.
func listBaselines(d warp.Device, flat layout.Layout) ([]*warp.Plan, error) {
	chosen, err := d.Plan(flat, flat, 1)
	plans := []*warp.Plan{chosen}
	for _, vectorsPerThread := range []int{1, 4} {
		threadCount := min(256, d.MaxThreads)
		fixed, fixedErr := d.PlanWith(flat, flat, 1, warp.Schedule{Tile: warp.Block(1, threadCount*vectorsPerThread), Threads: tile.Shape{W: threadCount}, Direct: true})
		plans, err = append(plans, fixed), cmp.Or(err, fixedErr)
	}
	return plans, err
}

// A fixture has the buffers and the compiled plans of one case.
type fixture struct {
	device           *vulkan.Device
	dst, src         *vulkan.Buffer
	expected, actual []byte
	plans            []*vulkan.Plan
	timingErr        error
}

func newFixture(d *vulkan.Device, c benchmark.Case, bufferBytes int) (f *fixture, err error) {
	f = &fixture{device: d}
	if f.src, err = d.NewBuffer(bufferBytes); err != nil {
		return f, err
	}
	if f.dst, err = d.NewBuffer(bufferBytes); err != nil {
		return f, err
	}
	data := make([]byte, c.Bytes())
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	f.expected, f.actual = make([]byte, c.Bytes()), data
	to, from := c.Layouts()
	return f, cmp.Or(f.src.Upload(0, data), strided.Copy(f.expected, to.Bytes(c.ElementBytes), data, from.Bytes(c.ElementBytes)))
}

func (f *fixture) close() {
	for _, p := range f.plans {
		_ = p.Close() // never fails
	}
	_, _ = f.dst.Close(), f.src.Close()
}

// newBatch compiles a plan, and returns its timer, which reports errors in f.timingErr.
func (f *fixture) newBatch(model *warp.Plan, shouldVerify bool) (benchmark.Batch, error) {
	p, err := f.device.Compile(model)
	if err != nil {
		return nil, err
	}
	f.plans = append(f.plans, p)
	if shouldVerify {
		clear(f.actual)
		if err := cmp.Or(f.dst.Upload(0, f.actual), p.Run(f.dst, f.src), f.dst.Download(0, f.actual), gpucheck.CompareWithCPU("device", f.actual, f.expected)); err != nil {
			return nil, err
		}
	}
	return func(callCount int) time.Duration {
		mean, err := p.Time(f.dst, f.src, min(callCount, vulkan.MaxRepeats))
		f.timingErr = cmp.Or(f.timingErr, err)
		return max(mean, 1) * time.Duration(callCount)
	}, nil
}
