package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/cpuid/v2"

	"github.com/strided/strided/internal/benchmark"
)

// lossThreshold is the speedup below which a case counts as slower than its fastest peer.
const lossThreshold = 0.95

type reportCmd struct {
	Saved []string `arg:"" type:"existingfile" help:"Files that compare --output wrote. The Markdown has one row for each, and every case of the first."`
	Chart string   `type:"path" placeholder:"FILE.svg" help:"Also draw the chart of the first file."`
}

func (cmd *reportCmd) Run(p *printer) error {
	var comparisons []comparison
	var ratioTables []*benchmark.RatioTable
	for _, path := range cmd.Saved {
		c, err := loadComparison(path)
		if err != nil {
			return err
		}
		comparisons, ratioTables = append(comparisons, c), append(ratioTables, c.listRatioTables()...)
	}
	overview := tabulateOverview(comparisons)
	text := joinTables(ratioTables, (*benchmark.RatioTable).String) + "\n" + overview.String()
	tables := []*benchmark.Table{overview, tabulateGroups(comparisons), tabulateLosses(comparisons), comparisons[0].tabulateCases()}
	tables = slices.DeleteFunc(tables, func(t *benchmark.Table) bool { return t == nil })
	if err := p.printForms(text, joinTables(tables, (*benchmark.Table).FormatMarkdown)); err != nil || cmd.Chart == "" {
		return err
	}
	return comparisons[0].drawChart(cmd.Chart)
}

// formatThroughputs returns the GB/s of copies of sizeBytes that take each of the times.
func formatThroughputs(sizeBytes int, nanos ...float64) (cells []any) {
	for _, ns := range nanos {
		cells = append(cells, benchmark.FormatGBps(sizeBytes, ns))
	}
	return cells
}

// listRatioTables returns our speedups over the fastest peer, memcpy and the Go loop, and a table for each further instruction set.
func (c comparison) listRatioTables() []*benchmark.RatioTable {
	table := &benchmark.RatioTable{
		Title:         c.machine + "; " + c.description,
		RatioHeadings: []string{"× peer", "× memcpy", "× Go loop"}, NoteHeadings: []string{"GB/s", "ns", "size", "fastest peer"},
	}
	hasPeers := slices.ContainsFunc(c.results, func(r caseResult) bool { return r.findFastestPeer() != "" })
	if !hasPeers {
		table.RatioHeadings = table.RatioHeadings[1:2]
	}
	for _, r := range c.results {
		peer, nanos := r.findFastestPeer(), r.nanos[stridedName]
		ratios := []float64{r.computeSpeedup(peer), r.computeSpeedup(memcpyName), r.computeSpeedup(goLoopName)}
		if !hasPeers {
			ratios = ratios[1:2]
		}
		table.Rows = append(table.Rows, benchmark.RatioRow{Name: r.name, Group: r.group, Ratios: ratios,
			Notes: []any{benchmark.FormatGBps(r.sizeBytes, nanos), benchmark.FormatFloat(nanos, 0), humanize.IBytes(uint64(r.sizeBytes)), peer}})
	}
	tables := []*benchmark.RatioTable{table}
	for _, implementation := range slices.Sorted(maps.Keys(c.results[0].nanos)) {
		if isa, ok := strings.CutPrefix(implementation, stridedName+"-"); ok {
			tables = append(tables, c.compareISA(implementation, isa))
		}
	}
	return tables
}

// compareISA compares our default instruction set with isa, and isa with the fastest peer.
func (c comparison) compareISA(implementation, isa string) *benchmark.RatioTable {
	table := &benchmark.RatioTable{Title: "Against strided on " + isa, RatioHeadings: []string{"× " + isa, isa + " × peer"}, NoteHeadings: []string{"GB/s", isa + " GB/s"}}
	for _, r := range c.results {
		group, speedup := "beyond L2", r.computeSpeedup(implementation)
		if 2*r.sizeBytes <= cpuid.CPU.Cache.L2 {
			group = "within L2"
		}
		table.Rows = append(table.Rows, benchmark.RatioRow{Name: r.name, Group: group, Ratios: []float64{speedup, r.computeSpeedup(r.findFastestPeer()) / speedup},
			Notes: formatThroughputs(r.sizeBytes, r.nanos[stridedName], r.nanos[implementation])})
	}
	return table
}

// listSpeedups returns the measured speedups in group, or in all groups if it is "", over implementation, or over the fastest peer if it is "".
func (c comparison) listSpeedups(group, implementation string) (speedups []float64) {
	for _, r := range c.results {
		if speedup := r.computeSpeedup(cmp.Or(implementation, r.findFastestPeer())); !math.IsNaN(speedup) && (group == "" || r.group == group) {
			speedups = append(speedups, speedup)
		}
	}
	return speedups
}

func (c comparison) listLosses() []caseResult {
	return slices.DeleteFunc(slices.Clone(c.results), func(r caseResult) bool { return !(r.computeSpeedup(r.findFastestPeer()) < lossThreshold) })
}

func tabulateOverview(comparisons []comparison) *benchmark.Table {
	table := &benchmark.Table{Header: []string{"comparison", "cases", "× peer, geomean", "× peer, min", fmt.Sprint("cases under ", lossThreshold),
		"× memcpy, geomean", "× memcpy, min", "× Go loop, geomean"}}
	var machines []string
	for _, c := range comparisons {
		if machine, _, _ := strings.Cut(c.machine, ", GOMAXPROCS"); !slices.Contains(machines, machine) {
			machines = append(machines, machine)
		}
		peers, memcpy := c.listSpeedups("", ""), c.listSpeedups("", memcpyName)
		var lossCount any = len(c.listLosses())
		if peers == nil {
			lossCount = math.NaN()
		}
		table.AddRow(c.description, len(c.results), benchmark.ComputeGeometricMean(peers), benchmark.ComputeMin(peers), lossCount,
			benchmark.ComputeGeometricMean(memcpy), benchmark.ComputeMin(memcpy), benchmark.ComputeGeometricMean(c.listSpeedups("", goLoopName)))
	}
	table.Title = strings.Join(machines, "; ") + "."
	return table
}

// tabulateGroups returns nil if no comparison has a peer and a named group.
func tabulateGroups(comparisons []comparison) *benchmark.Table {
	comparisons = slices.DeleteFunc(slices.Clone(comparisons), func(c comparison) bool { return c.listSpeedups("", "") == nil })
	var groups []string
	for _, c := range comparisons {
		for _, r := range c.results {
			if r.group != "" && !slices.Contains(groups, r.group) {
				groups = append(groups, r.group)
			}
		}
	}
	if groups == nil {
		return nil
	}
	table := &benchmark.Table{Title: "The geometric mean of × peer in each group:", Header: append([]string{"comparison"}, groups...)}
	for _, c := range comparisons {
		cells := []any{c.description}
		for _, group := range groups {
			cells = append(cells, benchmark.ComputeGeometricMean(c.listSpeedups(group, "")))
		}
		table.AddRow(cells...)
	}
	return table
}

// tabulateLosses returns nil if there are none.
func tabulateLosses(comparisons []comparison) *benchmark.Table {
	if !slices.ContainsFunc(comparisons, func(c comparison) bool { return len(c.listLosses()) > 0 }) {
		return nil
	}
	table := &benchmark.Table{Title: fmt.Sprintf("The cases under %v × peer:", lossThreshold), Header: []string{"comparison", "case", "fastest peer", "× peer", "× memcpy"}}
	for _, c := range comparisons {
		for _, r := range c.listLosses() {
			table.AddRow(c.description, "`"+r.name+"`", r.findFastestPeer(), r.computeSpeedup(r.findFastestPeer()), r.computeSpeedup(memcpyName))
		}
	}
	return table
}

func (c comparison) tabulateCases() *benchmark.Table {
	table := &benchmark.Table{Title: fmt.Sprintf("Every case (%s):", c.description), Header: []string{"case", "GB/s", "× memcpy", "fastest peer", "peer's GB/s", "× peer"}}
	for _, r := range c.results {
		peer, nanos := r.findFastestPeer(), r.nanos[stridedName]
		speedup := r.computeSpeedup(peer)
		table.AddRow("`"+r.name+"`", benchmark.FormatGBps(r.sizeBytes, nanos), r.computeSpeedup(memcpyName), peer, benchmark.FormatGBps(r.sizeBytes, nanos*speedup), speedup)
	}
	return table
}
