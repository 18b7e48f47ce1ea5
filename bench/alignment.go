package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/klauspost/cpuid/v2"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
)

type alignmentCmd struct {
	MiB int `name:"mib" default:"64" help:"The size of the largest matrix."`
}

// alignmentVariants are the changes to a square matrix of side 2^k. The offsets are in elements from the start of a page.
var alignmentVariants = []struct {
	heading                          string
	sideChange, dstOffset, srcOffset int
}{{"2^k", 0, 0, 0}, {"2^k−1", -1, 0, 0}, {"2^k+1", 1, 0, 0}, {"dst+1", 0, 1, 0}, {"src+1", 0, 0, 1}, {"dst+3 src+7", 0, 3, 7}}

func (cmd *alignmentCmd) Run(p *printer) error {
	if minMiB := cpuid.CPU.Cache.L2>>19 + 1; cmd.MiB < minMiB || cmd.MiB > 1024 {
		return fmt.Errorf("--mib = %d, expected %d to 1024", cmd.MiB, minMiB)
	}
	table := &benchmark.RatioTable{
		Title: benchmark.DescribeMachine() + ". Square transposes beyond L2, on one worker. " +
			"Each ratio is that of the slowest variant, to an aligned matrix of side 2^k or to Go's copy.",
		RatioHeadings: []string{"2^k±1", "misaligned", "× copy"},
	}
	for _, v := range alignmentVariants {
		table.NoteHeadings = append(table.NoteHeadings, v.heading+" GB/s")
	}
	maxSide := int(math.Sqrt(float64(cmd.MiB<<20)/16)) + 2
	dst, src := benchmark.NewBuffers(benchmark.NewTransposeCase(16, maxSide, maxSide))
	for _, elementBytes := range []int{1, 2, 4, 8, 16} {
		for side := 128; side*side*elementBytes <= cmd.MiB<<20; side *= 2 {
			if side*side*elementBytes <= cpuid.CPU.Cache.L2 {
				continue
			}
			row, err := measureAlignment(elementBytes, side, dst, src)
			if err != nil {
				return err
			}
			table.Rows = append(table.Rows, row)
		}
	}
	return p.printRatios(table)
}

func measureAlignment(elementBytes, side int, dst, src []byte) (benchmark.RatioRow, error) {
	var calls []func()
	var sizes []int
	for _, v := range alignmentVariants {
		c := benchmark.NewTransposeCase(elementBytes, side+v.sideChange, side+v.sideChange)
		bound, err := c.Bind(dst[v.dstOffset*elementBytes:], src[v.srcOffset*elementBytes:], strided.Workers(1))
		if err != nil {
			return benchmark.RatioRow{}, err
		}
		benchmark.Full.WarmUp(bound.RunPlan)
		calls, sizes = append(calls, bound.RunPlan), append(sizes, c.Bytes())
	}
	calls, sizes = append(calls, func() { copy(dst, src[:sizes[0]]) }), append(sizes, sizes[0])

	row := benchmark.RatioRow{Name: benchmark.NewTransposeCase(elementBytes, side, side).Name, Group: fmt.Sprint(elementBytes, "-byte")}
	var gbps []float64
	for i, nanos := range benchmark.Full.MeasureCalls(calls...) {
		gbps, row.Notes = append(gbps, benchmark.ComputeGBps(sizes[i], nanos)), append(row.Notes, benchmark.FormatGBps(sizes[i], nanos))
	}
	aligned, oddSides, misaligned, builtinCopy := gbps[0], gbps[1:3], gbps[3:6], gbps[6]
	row.Ratios, row.Notes = []float64{slices.Min(oddSides) / aligned, slices.Min(misaligned) / aligned, slices.Min(gbps[:6]) / builtinCopy}, row.Notes[:6]
	return row, nil
}
