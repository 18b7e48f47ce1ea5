package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/layout"
)

type benchCmd struct {
	Copies  benchCopiesCmd  `cmd:"" default:"withargs" help:"Time common copies, your own shape, or a table of cases. This is the default for \"bench\"."`
	Layouts benchLayoutsCmd `cmd:"" help:"Compare layouts of any rank: converting between them, and reading them."`
}

type benchCopiesCmd struct {
	Shape      string         `xor:"source" placeholder:"SHAPE" help:"Time a row-major array of this shape, such as 8x64x56x56."`
	Axes       string         `placeholder:"ORDER" help:"With --shape: the order of the result's axes, such as 0,2,3,1 (reversed)."`
	Type       string         `aliases:"dtype" placeholder:"TYPE" help:"With --shape: the element type, or its size in bytes (float32)."`
	Cases      string         `xor:"source" aliases:"table" placeholder:"FILE" help:"Time the cases of a TSV or CSV table with the columns shape, perm and elem_bytes (or dtype), and optionally name and group."`
	Match      *regexp.Regexp `default:"." placeholder:"REGEXP" help:"Time only the copies whose name or group matches."`
	Candidates int            `placeholder:"N" help:"Time the planner's N best schedules of each copy on one worker, and print how far the selected one is behind the fastest."`
}

func (c *benchCopiesCmd) Run(ctx context.Context, out io.Writer) error {
	if c.Candidates < 0 || c.Candidates > maxBenchCandidates {
		return fmt.Errorf("--candidates = %d, expected 1 to %d", c.Candidates, maxBenchCandidates)
	}
	cases, err := c.selectCases()
	if err != nil {
		return err
	}
	if c.Candidates > 0 {
		return printCandidates(ctx, out, cases, c.Candidates)
	}
	return printThroughput(ctx, out, cases)
}

func (c *benchCopiesCmd) selectCases() ([]benchmark.Case, error) {
	cases, err := c.listCases()
	if err != nil {
		return nil, err
	}
	if cases = benchmark.SelectCases(cases, c.Match); len(cases) == 0 {
		return nil, fmt.Errorf("--match %q matches no case's name or group", c.Match)
	}
	for _, selected := range cases {
		if selected.Bytes() > benchmark.MaxBufferBytes {
			return nil, fmt.Errorf("%s has %d bytes, and the limit is %d MiB", selected.Name, selected.Bytes(), benchmark.MaxBufferBytes>>20)
		}
	}
	return cases, nil
}

func (c *benchCopiesCmd) listCases() ([]benchmark.Case, error) {
	switch {
	case c.Shape != "":
		userCase, err := c.parseCase()
		return []benchmark.Case{userCase}, err
	case c.Axes != "" || c.Type != "":
		return nil, errors.New("--axes and --type require --shape")
	case c.Cases != "":
		return benchmark.ReadCaseFile(c.Cases)
	}
	return listCommonCases(), nil
}

func (c *benchCopiesCmd) parseCase() (userCase benchmark.Case, err error) {
	userCase.ElementBytes = 4
	if c.Type != "" {
		if userCase.ElementBytes, err = benchmark.ParseElementBytes(c.Type); err != nil {
			return userCase, fmt.Errorf("--type: %w", err)
		}
	}
	if userCase.Shape, err = benchmark.ParseShape(c.Shape, userCase.ElementBytes); err != nil {
		return userCase, fmt.Errorf("--shape: %w", err)
	}
	if c.Axes == "" {
		for axis := range slices.Backward(userCase.Shape) {
			userCase.Order = append(userCase.Order, axis)
		}
	} else if userCase.Order, err = benchmark.ParseOrder(c.Axes, userCase.Shape); err != nil {
		return userCase, fmt.Errorf("--axes: %w", err)
	}
	userCase.Name = userCase.DescribePermutation()
	return userCase, nil
}

// listCommonCases returns copies of each kind, from a few bytes to more than the last-level cache.
func listCommonCases() []benchmark.Case {
	newPermutation := func(name string, elementBytes int, shape []int, order ...int) benchmark.Case {
		return benchmark.Case{Name: name, ElementBytes: elementBytes, Shape: shape, Order: order}
	}
	matrix, frame := layout.RowMajor(1000, 1003), layout.RowMajor(1080, 1920, 3)
	images := layout.Dims{N: 8, H: 56, W: 56, C: 64}
	return []benchmark.Case{
		newPermutation("transpose float32 8x8", 4, []int{8, 8}, 1, 0),
		newPermutation("transpose float32 256x256", 4, []int{256, 256}, 1, 0),
		newPermutation("transpose float32 1000x1003", 4, []int{1000, 1003}, 1, 0),
		newPermutation("transpose float32 4096x4096", 4, []int{4096, 4096}, 1, 0),
		newPermutation("transpose uint8 2048x2048", 1, []int{2048, 2048}, 1, 0),
		newPermutation("transpose uint16 1000x1003", 2, []int{1000, 1003}, 1, 0),
		newPermutation("transpose float64 1024x1024", 8, []int{1024, 1024}, 1, 0),
		newPermutation("RGB pixels to planes, 1080p", 1, []int{1080, 1920, 3}, 2, 0, 1),
		newPermutation("RGB planes to pixels, 1080p", 1, []int{3, 1080, 1920}, 1, 2, 0),
		benchmark.NewViewCase("RGB 90° rotation, 1080p", 1, frame.Transpose(1, 0, 2).Flip(1)),
		benchmark.NewViewCase("RGB horizontal flip, 1080p", 1, frame.Flip(1)),
		newPermutation("NCHW to NHWC float32 8x64x56x56", 4, []int{8, 64, 56, 56}, 0, 2, 3, 1),
		{Name: "NCHW to NCxHWx<16> float32", ElementBytes: 4, To: layout.NCxHWx(images, 16), From: layout.NCHW(images)},
		newPermutation("attention heads 16-bit 512x32x128", 2, []int{512, 32, 128}, 1, 0, 2),
		newPermutation("8 axes of 4 reversed, float32", 4, slices.Repeat([]int{4}, 8), 7, 6, 5, 4, 3, 2, 1, 0),
		{Name: "rows to 8x8 blocks float32 1000x1003", ElementBytes: 4, To: layout.RowMajorBlockLinear(1000, 1003, 8, 8, 0), From: matrix},
	}
}

// printCaseRows measures each case and prints its row at once.
func printCaseRows(ctx context.Context, out io.Writer, table *benchmark.Table, cases []benchmark.Case,
	measureCase func(c benchmark.Case, dst, src []byte) ([]any, error)) error {
	for _, c := range cases {
		table.NameWidth = max(table.NameWidth, utf8.RuneCountInString(c.Name))
	}
	dst, src := benchmark.NewBuffers(cases...)
	for _, c := range cases {
		if err := ctx.Err(); err != nil {
			return err
		}
		cells, err := measureCase(c, dst, src)
		if err != nil {
			return err
		}
		table.AddRow(append([]any{c.Name}, cells...)...)
		if err := table.Flush(out); err != nil {
			return err
		}
	}
	return nil
}

func printThroughput(ctx context.Context, out io.Writer, cases []benchmark.Case) error {
	return printCaseRows(ctx, out, &benchmark.Table{
		Title: benchmark.DescribeMachine() + "\nGB/s, read plus written. copy() moves the same number of bytes without reordering them." +
			"\nThe speedup is that of 1 worker over the Go loop.",
		Header: []string{"case", "default", "1 worker", "copy()", "Go loop", "speedup"},
	}, cases, measureThroughput)
}

func measureThroughput(c benchmark.Case, dst, src []byte) ([]any, error) {
	parallel, err := c.Bind(dst, src)
	if err != nil {
		return nil, err
	}
	serial, err := c.Bind(dst, src, strided.Workers(1))
	if err != nil {
		return nil, err
	}
	benchmark.Quick.WarmUp(parallel.RunPlan, serial.RunPlan)
	calls := []func(){parallel.RunPlan, serial.RunPlan, serial.BuiltinCopy}
	if c.IsPermutation() {
		calls = append(calls, serial.GoLoop)
	}
	nanos := append(benchmark.Quick.MeasureCalls(calls...), math.NaN())[:4]
	var cells []any
	for _, ns := range nanos {
		cells = append(cells, benchmark.FormatGBps(c.Bytes(), ns))
	}
	return append(cells, benchmark.FormatFloat(nanos[3]/nanos[1], 1)), nil
}
