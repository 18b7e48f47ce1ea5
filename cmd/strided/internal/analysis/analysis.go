// Package analysis builds the report of "strided analyze": the cost of a kernel's accesses to a tile,
// its conflicts, and a better layout.
package analysis

import (
	"fmt"
	"slices"

	"github.com/strided/strided/tile/warp"
	"github.com/strided/strided/vulkan"
)

// A Use is a [warp.Use] with the text that names it in the report.
type Use struct {
	warp.Use
	Name string
}

// A Report has a section for each kind of memory that the uses access.
type Report struct {
	Model        string       `json:"model"`
	ElementBytes int          `json:"element_bytes"`
	Global       *Section     `json:"global,omitempty"`
	Shared       *Section     `json:"shared,omitempty"`
	Loaders      []LoaderCost `json:"loaders,omitempty"`

	device warp.Device
}

// Stats is [warp.AccessStats] with its ratio, for JSON.
type Stats struct {
	Requests int     `json:"requests"`
	Cost     int     `json:"cost"`
	MinCost  int     `json:"min_cost"`
	Ratio    float64 `json:"ratio"`
}

func newStats(s warp.AccessStats) Stats { return Stats{s.Requests, s.Cost, s.MinCost, s.Ratio()} }

// A Section describes all accesses to one tile.
type Section struct {
	Layout string `json:"layout"`
	Unit   string `json:"unit"` // of the costs: "sector" or "wavefront"
	Stats
	Uses       []UseCost   `json:"uses"`
	Suggestion *Suggestion `json:"suggestion"` // nil if no improvement was found
	Timing     *Timing     `json:"timing,omitempty"`

	total    warp.AccessStats
	accesses []warp.Access
}

// A UseCost describes the accesses of one use.
type UseCost struct {
	Op         string `json:"op"`
	Name       string `json:"name"`
	WidthBytes int    `json:"width_bytes"`
	Stats
	Worst WarpAccess `json:"worst"`
}

// A WarpAccess is one instruction of one warp.
type WarpAccess struct {
	Instruction int        `json:"instruction"` // within its use
	Warp        int        `json:"warp"`
	Cost        int        `json:"cost"`
	MinCost     int        `json:"min_cost"`
	Addresses   []int      `json:"addresses"` // in bytes, for each lane; -1 if idle
	Conflicts   []Conflict `json:"conflicts"`

	access warp.Access
}

// A Conflict is [warp.Conflict], for JSON.
type Conflict struct {
	Bank       int   `json:"bank"`
	Lanes      []int `json:"lanes"`
	Wavefronts int   `json:"wavefronts"`
}

// A Suggestion is a change that lowers a section's cost. One of Layout, ThreadValues and Loader is set.
type Suggestion struct {
	Layout       string   `json:"layout,omitempty"`        // in CuTe's notation
	ThreadValues []string `json:"thread_values,omitempty"` // for each use
	Loader       string   `json:"loader,omitempty"`
	ExtraBytes   int      `json:"extra_bytes"` // of shared memory
	Stats

	section *Section // the same uses after the change
}

// A Timing compares a section's accesses on a device with those of its suggestion. Without a
// suggestion, both measurements are of the same accesses.
type Timing struct {
	Device            string  `json:"device"`
	Nanos             float64 `json:"ns"`
	SuggestedNanos    float64 `json:"suggested_ns"`
	MeasuredSlowdown  float64 `json:"measured_slowdown"`
	PredictedSlowdown float64 `json:"predicted_slowdown"`
}

// NewReport returns a report without sections.
func NewReport(device warp.Device, elementBytes int) *Report {
	return &Report{Model: device.Name, ElementBytes: elementBytes, device: device}
}

// newSection costs each use, given a function that lists its accesses.
func (r *Report) newSection(layoutText string, uses []Use, listAccesses func(warp.Use) ([]warp.Access, error)) (*Section, error) {
	s := &Section{Layout: layoutText, Unit: uses[0].Op.CostUnit()}
	for _, u := range uses {
		accesses, err := listAccesses(u.Use)
		if err != nil {
			return nil, fmt.Errorf("%v by %s: %w", u.Op, u.Name, err)
		}
		counts, err := r.device.CountAccesses(accesses...)
		if err != nil {
			return nil, fmt.Errorf("%v by %s: %w", u.Op, u.Name, err)
		}
		s.Uses = append(s.Uses, UseCost{u.Op.String(), u.Name, accesses[0].Width, newStats(counts[u.Op]), r.findWorstAccess(accesses)})
		s.total, s.accesses = s.total.Add(counts[u.Op]), append(s.accesses, accesses...)
	}
	s.Stats = newStats(s.total)
	return s, nil
}

// findWorstAccess returns the first of some valid accesses that exceeds its minimum cost by the most.
func (r *Report) findWorstAccess(accesses []warp.Access) (worst WarpAccess) {
	for instruction, a := range accesses {
		for warpIndex, part := range a.SplitByWarp(r.device.WarpWidth) {
			counts, _ := r.device.CountAccesses(part)
			if s := counts[a.Op]; worst.Cost == 0 || s.Cost-s.MinCost > worst.Cost-worst.MinCost {
				worst = WarpAccess{instruction, warpIndex, s.Cost, s.MinCost, part.Addresses, []Conflict{}, part}
			}
		}
	}
	conflicts, _ := r.device.FindConflicts(worst.access)
	for _, c := range conflicts {
		worst.Conflicts = append(worst.Conflicts, Conflict(c))
	}
	return worst
}

// suggest makes changed the section's suggestion, if it is better than both the section and any earlier one.
func (s *Section) suggest(suggestion Suggestion, changed *Section) {
	if changed.Cost < s.Cost && (s.Suggestion == nil || changed.Cost < s.Suggestion.Cost) {
		suggestion.Stats, suggestion.section = changed.Stats, changed
		s.Suggestion = &suggestion
	}
}

// Measure times each section and its suggestion on a device.
func (r *Report) Measure(d *vulkan.Device) (err error) {
	for _, s := range r.listSections() {
		suggested := s
		if s.Suggestion != nil {
			suggested = s.Suggestion.section
		}
		t := &Timing{Device: d.Info().Name, PredictedSlowdown: float64(max(s.Cost, 1)) / float64(max(suggested.Cost, 1))}
		if t.Nanos, err = d.TimeAccesses(s.accesses...); err != nil {
			return err
		}
		if t.SuggestedNanos, err = d.TimeAccesses(suggested.accesses...); err != nil {
			return err
		}
		if t.SuggestedNanos > 0 {
			t.MeasuredSlowdown = t.Nanos / t.SuggestedNanos
		}
		s.Timing = t
	}
	return nil
}

func (r *Report) listSections() []*Section {
	return slices.DeleteFunc([]*Section{r.Global, r.Shared}, func(s *Section) bool { return s == nil })
}
