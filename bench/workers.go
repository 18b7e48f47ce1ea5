package main

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
)

type workersCmd struct {
	Cases caseSelection `embed:""`
}

// minParallelCopyBytes is the size from which a case is also compared with Go's copy on all CPUs.
const minParallelCopyBytes = 16 << 20

func (cmd *workersCmd) Run(p *printer) error {
	cases, description, err := cmd.Cases.selectCases()
	if err != nil {
		return err
	}
	table := &benchmark.RatioTable{
		Title: benchmark.DescribeMachine() + "; " + description + ". The default number of workers against one worker, " +
			"with the other CPUs busy or idle, and from 16 MiB against Go's copy on all CPUs.",
		RatioHeadings: []string{"busy", "idle", "× parallel copy"}, NoteHeadings: []string{"GB/s", "1 worker GB/s"},
	}
	config := benchmark.Quick
	config.MinRounds = 5
	dst, src := benchmark.NewBuffers(cases...)
	for _, c := range cases {
		parallel, err := c.Bind(dst, src)
		if err != nil {
			return err
		}
		serial, err := c.Bind(dst, src, strided.Workers(1))
		if err != nil {
			return err
		}
		calls := []func(){parallel.RunPlan, serial.RunPlan}
		config.WarmUp(calls...)
		if c.Bytes() >= minParallelCopyBytes {
			calls = append(calls, func() { copyInParallel(dst[:c.Bytes()], src) })
		}
		idle := append(config.MeasureCalls(calls...), math.NaN())
		release := occupyOtherCPUs()
		busy := config.MeasureCalls(calls[:2]...)
		release()
		table.Rows = append(table.Rows, benchmark.RatioRow{Name: c.Name, Group: c.Group,
			Ratios: []float64{busy[1] / busy[0], idle[1] / idle[0], idle[2] / idle[0]}, Notes: formatThroughputs(c.Bytes(), idle[:2]...)})
	}
	return p.printRatios(table)
}

func copyInParallel(dst, src []byte) {
	var wg sync.WaitGroup
	partCount := runtime.GOMAXPROCS(0)
	for i := range partCount {
		start, end := len(dst)/partCount*i, len(dst)/partCount*(i+1)
		wg.Go(func() { copy(dst[start:end], src[start:]) })
	}
	wg.Wait()
}

// occupyOtherCPUs keeps a goroutine running on every CPU but the caller's.
func occupyOtherCPUs() (release func()) {
	var stop atomic.Bool
	var started, ended sync.WaitGroup
	for range runtime.GOMAXPROCS(0) - 1 {
		started.Add(1)
		ended.Go(func() {
			for started.Done(); !stop.Load(); {
			}
		})
	}
	started.Wait()
	return func() { stop.Store(true); ended.Wait() }
}
