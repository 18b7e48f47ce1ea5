package main

import (
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/layout"
)

type gcLatencyCmd struct {
	MiB      int           `name:"mib" default:"256" help:"The size of each copy."`
	Duration time.Duration `default:"700ms" help:"How long each copy is repeated."`
}

func (cmd *gcLatencyCmd) Run(p *printer) error {
	if cmd.MiB < 1 || cmd.MiB > 1024 {
		return fmt.Errorf("--mib = %d, expected 1 to 1024", cmd.MiB)
	}
	if runtime.GOMAXPROCS(0) < 2 {
		return fmt.Errorf("GOMAXPROCS = %d, expected at least 2, so that a collection can start during a copy", runtime.GOMAXPROCS(0))
	}
	sizeBytes := cmd.MiB << 20
	side := int(math.Sqrt(float64(sizeBytes)))
	cases := []benchmark.Case{
		benchmark.NewViewCase("float32 transpose", 4, layout.ColumnMajor(side/2, side/2)),
		benchmark.NewViewCase("uint8 transpose, odd sides", 1, layout.ColumnMajor(side-1, side-1)),
		benchmark.NewViewCase("uint8 pixels to planes", 1, layout.ColumnMajor(3, sizeBytes/3)),
		benchmark.NewViewCase("contiguous copy", 4, layout.RowMajor(sizeBytes/4)),
	}
	table := &benchmark.Table{
		Title:  fmt.Sprintf("%s. Upper bounds on the time that each stop-the-world waited for running goroutines, during copies of %d MiB.", benchmark.DescribeMachine(), cmd.MiB),
		Header: []string{"copy", "workers", "stops", "median, µs", "99th percentile, µs", "max, µs"},
	}
	dst, src := benchmark.NewBuffers(cases...)
	for _, c := range cases {
		for _, workerCount := range []int{1, 2} {
			calls, err := c.Bind(dst, src, strided.Workers(workerCount))
			if err != nil {
				return err
			}
			waits := measureStopLatencies(func() {
				for start := time.Now(); time.Since(start) < cmd.Duration; {
					calls.RunPlan()
				}
			})
			if len(waits) == 0 {
				return fmt.Errorf("%s: no collection started within --duration %v", c.Name, cmd.Duration)
			}
			table.AddRow(c.Name, workerCount, len(waits), waits[len(waits)/2].Microseconds(), waits[len(waits)*99/100].Microseconds(), waits[len(waits)-1].Microseconds())
		}
	}
	return p.printTables(table)
}

// measureStopLatencies forces garbage collections while work runs. It returns, in ascending order,
// an upper bound on the time that each stop-the-world waited for running goroutines.
func measureStopLatencies(work func()) (waits []time.Duration) {
	readHistogram := func() *metrics.Float64Histogram {
		sample := []metrics.Sample{{Name: "/sched/pauses/stopping/gc:seconds"}}
		metrics.Read(sample)
		return sample[0].Value.Float64Histogram()
	}
	before, done := readHistogram(), make(chan struct{})
	go func() {
		work()
		close(done)
	}()
	for {
		select {
		case <-time.After(2 * time.Millisecond):
			runtime.GC()
		case <-done:
			after := readHistogram()
			for i, count := range after.Counts {
				for range count - before.Counts[i] {
					waits = append(waits, time.Duration(after.Buckets[i+1]*float64(time.Second)))
				}
			}
			return waits
		}
	}
}
