package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/strided/strided/cmd/strided/internal/render"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/tile/warp"
)

// FormatText returns the report for a terminal, with ANSI colors or without.
func (r *Report) FormatText(isColored bool) string {
	paragraphs := []string{fmt.Sprintf("%s, %d-byte elements\n", r.Model, r.ElementBytes)}
	for _, s := range r.listSections() {
		paragraphs = append(paragraphs, r.formatCosts(s))
		if s.Cost > s.MinCost {
			paragraphs = append(paragraphs, formatConflicts(s))
		}
		paragraphs = append(paragraphs, r.drawAccess(s, s.findWorstUse()).RenderText(isColored), formatSuggestion(s))
		if s.Suggestion != nil && s == r.Shared {
			paragraphs = append(paragraphs, r.drawAccess(s.Suggestion.section, s.findWorstUse()).RenderText(isColored))
		}
		if s.Timing != nil {
			paragraphs = append(paragraphs, formatTiming(s))
		}
	}
	if len(r.Loaders) > 1 {
		table := benchmark.Table{Header: []string{"comparison", "sectors", "× minimum", "wavefronts", "× minimum"}}
		for _, l := range r.Loaders {
			table.AddRow(l.Name, l.Global.Cost, l.Global.Ratio, l.Shared.Cost, l.Shared.Ratio)
		}
		paragraphs = append(paragraphs, table.String())
	}
	return strings.Join(paragraphs, "\n")
}

// FormatSVG draws the worst access of the section that is furthest from its minimum.
func (r *Report) FormatSVG() string {
	sections := r.listSections()
	slices.Reverse(sections) // a tie goes to shared memory
	worst := slices.MaxFunc(sections, func(a, b *Section) int { return cmp.Compare(a.Ratio, b.Ratio) })
	return r.drawAccess(worst, worst.findWorstUse()).RenderSVG()
}

func (r *Report) formatCosts(s *Section) string {
	table := benchmark.Table{
		Title:  "Shared memory: " + s.Layout,
		Header: []string{"access", "bytes", "requests", s.Unit + "s", "minimum", "× minimum", "by"},
	}
	if s == r.Global {
		table.Title = "Global memory: " + s.Layout
	}
	for _, u := range s.Uses {
		table.AddRow(u.Op, u.WidthBytes, u.Requests, u.Cost, u.MinCost, u.Ratio, u.Name)
	}
	if len(s.Uses) > 1 {
		table.AddRow("total", "", s.Requests, s.Cost, s.MinCost, s.Ratio)
	}
	return table.String()
}

func formatConflicts(s *Section) string {
	const maxConflictsShown = 4
	var text strings.Builder
	for _, u := range s.Uses {
		w := u.Worst
		if w.Cost == w.MinCost {
			continue
		}
		fmt.Fprintf(&text, "%s by %s: instruction %d of warp %d takes %d %ss, and the minimum is %d\n", u.Op, u.Name, w.Instruction, w.Warp, w.Cost, s.Unit, w.MinCost)
		for _, c := range w.Conflicts[:min(len(w.Conflicts), maxConflictsShown)] {
			fmt.Fprintf(&text, "  %d-way conflict in bank %d: lanes %s\n", c.Wavefronts, c.Bank, formatLanes(c.Lanes))
		}
		if rest := len(w.Conflicts) - maxConflictsShown; rest > 0 {
			fmt.Fprintf(&text, "  and %d more, which --json lists\n", rest)
		}
	}
	return text.String()
}

// formatLanes abbreviates three or more consecutive lanes, as in "0-3, 8, 9".
func formatLanes(lanes []int) string {
	var parts []string
	for len(lanes) > 0 {
		count := 1
		for count < len(lanes) && lanes[count] == lanes[0]+count {
			count++
		}
		if count < 3 {
			parts, lanes = append(parts, strconv.Itoa(lanes[0])), lanes[1:]
		} else {
			parts, lanes = append(parts, fmt.Sprint(lanes[0], "-", lanes[count-1])), lanes[count:]
		}
	}
	return strings.Join(parts, ", ")
}

func formatSuggestion(s *Section) string {
	g := s.Suggestion
	switch {
	case s.Cost == s.MinCost:
		return fmt.Sprintf("No suggestion: the %ss are at their minimum.\n", s.Unit)
	case g == nil && s.Unit == "sector":
		return "No suggestion: no other order of threads that was tried touches fewer sectors. Check the alignment and length of the rows.\n"
	case g == nil:
		return "No suggestion: no swizzle or padding that was tried takes fewer wavefronts. Change a thread-value layout.\n"
	}
	text := fmt.Sprintf("Suggestion: %s\n  %d %ss instead of %d, %.2f × minimum", g.Layout+g.Loader+strings.Join(g.ThreadValues, " and "), g.Cost, s.Unit, s.Cost, g.Ratio)
	switch {
	case g.ThreadValues != nil:
		text += ", with these thread-value layouts"
	case g.ExtraBytes > 0:
		text += fmt.Sprintf(", with %d more bytes of shared memory", g.ExtraBytes)
	}
	return text + "\n"
}

func formatTiming(s *Section) string {
	t := s.Timing
	table := benchmark.Table{
		Title:  "Throughput on " + t.Device + ", with all multiprocessors repeating the accesses",
		Header: []string{"pattern", s.Unit + "s", "ns", "predicted slowdown", "measured slowdown"},
	}
	table.AddRow("given", s.Cost, benchmark.FormatFloat(t.Nanos, 4), t.PredictedSlowdown, t.MeasuredSlowdown)
	if s.Suggestion != nil {
		table.AddRow("suggested", s.Suggestion.Cost, benchmark.FormatFloat(t.SuggestedNanos, 4), 1.0, 1.0)
	} else {
		table.AddRow("given, again", s.Cost, benchmark.FormatFloat(t.SuggestedNanos, 4), 1.0, 1.0)
	}
	return table.String()
}

// findWorstUse returns the index of the use that exceeds its minimum cost by the most.
func (s *Section) findWorstUse() (worst int) {
	for i, u := range s.Uses {
		if u.Cost-u.MinCost > s.Uses[worst].Cost-s.Uses[worst].MinCost {
			worst = i
		}
	}
	return worst
}

// drawAccess draws the lanes of a use's worst access over banks, or over the words of its sectors.
func (r *Report) drawAccess(s *Section, useIndex int) *render.Grid {
	const wordBytes = 4
	u := s.Uses[useIndex]
	a := u.Worst.access
	rows, _ := r.device.ListWavefronts(a) // a is valid
	columnCount, legend := r.device.Banks, "Rows are wavefronts and columns are banks."
	if a.Op.IsGlobal() {
		rows, columnCount, legend = r.groupLanesBySector(a), r.device.SectorBytes/wordBytes, "Rows are sectors and columns are their words."
	}
	labels := make([][]render.Label, len(rows))
	for i, lanes := range rows {
		labels[i] = make([]render.Label, columnCount)
		for _, lane := range lanes {
			for word := range intmath.CeilDiv(a.Width, wordBytes) {
				if label := &labels[i][(a.Addresses[lane]/wordBytes+word)%columnCount]; label.Text == "" {
					*label = render.Label{Text: strconv.Itoa(lane), Group: lane}
				}
			}
		}
	}
	title := fmt.Sprintf("%s, instruction %d of warp %d, in %s", u.Op, u.Worst.Instruction, u.Worst.Warp, s.Layout)
	return render.NewLabelGrid(title, labels, legend+" A cell has the first lane that accesses the word.")
}

func (r *Report) groupLanesBySector(a warp.Access) (rows [][]int) {
	lanesBySector := map[int][]int{}
	for lane, address := range a.Addresses {
		if sector := address / r.device.SectorBytes; address != warp.Idle {
			lanesBySector[sector] = append(lanesBySector[sector], lane)
		}
	}
	for _, sector := range slices.Sorted(maps.Keys(lanesBySector)) {
		rows = append(rows, lanesBySector[sector])
	}
	return rows
}
