package main

import (
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"time"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
)

// callsCmd times calls, with their views built in each call, against the loops that they replace.
type callsCmd struct {
	Random   int            `placeholder:"N" help:"Draw N random calls. Without it, time a fixed list of everyday calls."`
	Small    bool           `help:"Draw calls of fewer than 1,024 elements."`
	MaxBytes int            `default:"67108864" help:"The largest size that is drawn, in bytes written."`
	Seed     *uint64        `help:"Seed of the random calls. By default a new one, which is printed."`
	Match    *regexp.Regexp `short:"m" default:"." placeholder:"REGEXP" help:"Keep the calls whose name matches."`
}

// A callCase is a call of the library. Its buffers exist only while it is timed.
type callCase struct {
	group, name string
	bind        func(memory *callMemory) boundCall
}

// A boundCall has two implementations that write the same output.
type boundCall struct {
	call   func() error
	loop   func()
	output func() []byte
	reset  func() // prepares the buffers for a comparison; nil clears the output
	// limit may be nil. It builds the views of the call, and then moves as many cache lines with the builtin copy.
	limit func()
	// buildViews is the part of call that builds the layouts and passes them. It is nil if call takes none.
	buildViews func()
	allocates  bool // whether both allocate their output
}

// callMemory is the buffers of all cases, so that their pages are mapped once.
type callMemory struct{ dst, src []byte }

func (cmd *callsCmd) Run(p *printer) error {
	if cmd.MaxBytes < 64<<10 || cmd.MaxBytes > 256<<20 {
		return fmt.Errorf("--max-bytes = %d, expected 64 KiB to 256 MiB", cmd.MaxBytes)
	}
	cases := listFixedCalls()
	title := benchmark.DescribeMachine() + ". One worker."
	if cmd.Random > 0 {
		if cmd.Seed == nil {
			cmd.Seed = new(rand.Uint64N(1e6))
		}
		title += fmt.Sprint(" Seed ", *cmd.Seed, ".")
		generator := callGenerator{rand.New(rand.NewPCG(*cmd.Seed, 1)), cmd.Small, cmd.MaxBytes}
		cases = nil
		for range cmd.Random {
			cases = append(cases, generator.drawCall())
		}
	}
	table := benchmark.RatioTable{Title: title, RatioHeadings: []string{"× loop"}, NoteHeadings: []string{"call ns", "loop ns", "ns over loop"}}
	if cmd.Random > 0 {
		table.RatioHeadings = append(table.RatioHeadings, "limit × loop")
	}
	var memory callMemory
	var viewNanos []float64 // for each row
	for _, c := range cases {
		name := c.group + " " + c.name
		if !cmd.Match.MatchString(name) {
			continue
		}
		bound := c.bind(&memory)
		if err := bound.verify(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		call := func() { _ = bound.call() }
		runtime.GC() // of what bind allocated, so that no write barrier is enabled
		benchmark.Quick.WarmUp(call)
		batches := []benchmark.Batch{bound.newBatch(call), bound.newBatch(bound.loop)}
		if bound.limit != nil && cmd.Random > 0 {
			batches = append(batches, benchmark.NewBatch(bound.limit))
		}
		nanos := append(benchmark.Quick.MeasureBatches(batches...), math.NaN())
		ratios := []float64{nanos[1] / nanos[0], nanos[1] / nanos[2]}[:len(table.RatioHeadings)]
		notes := []any{int(nanos[0]), int(nanos[1]), int(nanos[0] - nanos[1])}
		if viewNanos = append(viewNanos, 0); cmd.Small && bound.buildViews != nil {
			viewNanos[len(table.Rows)] = benchmark.Quick.MeasureCalls(bound.buildViews)[0]
		}
		table.Rows = append(table.Rows, benchmark.RatioRow{Name: name, Group: c.group, Ratios: ratios, Notes: notes})
	}
	if cmd.Random == 0 {
		fixed := table.TabulateCases()
		fixed.Title = title
		return p.printTables(fixed)
	}
	if p.section = "calls-random"; cmd.Small {
		p.section = "calls-small"
		overheads := tabulateOverheads(&table, viewNanos)
		return p.printForms(table.String()+"\n"+overheads.String(), overheads.FormatMarkdown())
	}
	if strided.ISA() == "generic" {
		p.section = "calls-generic"
	}
	table.Title += " " + describeSlowCalls(&table)
	return p.printRatios(&table)
}

// describeSlowCalls counts the rows that miss the target. Their second note is the time of the loop.
func describeSlowCalls(calls *benchmark.RatioTable) string {
	const targetRatio, shortLoopNanos = 0.9, 1000
	slowCount, shortCount := 0, 0
	for _, row := range calls.Rows {
		if row.Ratios[0] < targetRatio {
			if slowCount++; row.Notes[1].(int) < shortLoopNanos {
				shortCount++
			}
		}
	}
	return fmt.Sprintf("Calls under 0.9 × the loop: %d, of which %d have a loop of under 1 µs.", slowCount, shortCount)
}

// tabulateOverheads summarizes the last note of each row, which is the call's time minus the loop's. viewNanos has the
// time that the views of each row take to build.
func tabulateOverheads(calls *benchmark.RatioTable, viewNanos []float64) *benchmark.Table {
	const targetNanos = 60
	type summary struct {
		overheadNanos, viewNanos        []float64
		withinCount, withinCountNoViews int
	}
	summaries := map[string]summary{}
	for i, row := range calls.Rows {
		for _, group := range [...]string{row.Group, "all"} {
			s, overhead := summaries[group], float64(row.Notes[2].(int))
			s.overheadNanos, s.viewNanos = append(s.overheadNanos, overhead), append(s.viewNanos, viewNanos[i])
			if overhead <= targetNanos {
				s.withinCount++
			}
			if overhead-viewNanos[i] <= targetNanos {
				s.withinCountNoViews++
			}
			summaries[group] = s
		}
	}
	table := &benchmark.Table{Title: calls.Title, Header: []string{
		"group", "cases", "cases within 60 ns", "ns over loop, median", "ns over loop, max", "views alone, median ns", "cases within 60 ns plus their views",
	}}
	for _, group := range append(slices.DeleteFunc(slices.Sorted(maps.Keys(summaries)), func(group string) bool { return group == "all" }), "all") {
		if s, ok := summaries[group]; ok {
			table.AddRow(group, len(s.overheadNanos), s.withinCount, int(benchmark.ComputeMedian(s.overheadNanos)), int(slices.Max(s.overheadNanos)),
				int(benchmark.ComputeMedian(s.viewNanos)), s.withinCountNoViews)
		}
	}
	return table
}

// newBatch takes the fastest of several batches of a call that allocates, each after a garbage collection. Otherwise the
// two implementations would have unequal shares of collections and page faults.
func (c *boundCall) newBatch(f func()) benchmark.Batch {
	batch := benchmark.NewBatch(f)
	if !c.allocates {
		return batch
	}
	return func(callCount int) time.Duration {
		var durations [4]time.Duration
		for i := range durations {
			runtime.GC()
			f() // refills the pools that the collection emptied
			durations[i] = batch(callCount)
		}
		return slices.Min(durations[:])
	}
}

func (c *boundCall) verify() error {
	reset := c.reset
	if reset == nil {
		reset = func() { clear(c.output()) }
	}
	reset()
	c.loop()
	expected := crc32.ChecksumIEEE(c.output())
	reset()
	if err := c.call(); err != nil {
		return err
	}
	if actual := crc32.ChecksumIEEE(c.output()); actual != expected {
		return fmt.Errorf("the output has CRC %#x, expected the loop's %#x", actual, expected)
	}
	return nil
}
