package benchmark

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/klauspost/cpuid/v2"

	"github.com/strided/strided"
)

// A Report has the results of comparisons on one machine. Its JSON form is the output of "strided bench layouts".
type Report struct {
	CPU     string   `json:"cpu"`
	ISA     string   `json:"isa"`
	Results []Result `json:"results"`
	Summary Summary  `json:"summary"`
}

// A Result has the measurements of one [Comparison].
type Result struct {
	Shape   []int  `json:"shape"`
	Plane   Size   `json:"size"` // the extents of the axes that index rows and columns
	Type    string `json:"type"`
	Tile    Size   `json:"tile"`
	Workers int    `json:"workers"`
	// CopyGBps is the baseline of the conversions: the faster of Go's copy and of a contiguous strided.Copy.
	CopyGBps           float64        `json:"copy_gbps"`
	BuiltinCopyGBps    float64        `json:"go_copy_gbps"`
	SequentialReadGBps float64        `json:"sequential_read_gbps"` // the baseline of the reads
	Layouts            []LayoutResult `json:"layouts"`
	Summary            Summary        `json:"summary"`
	Ranking            []LayoutScore  `json:"ranking"` // the fastest to read first
}

// A LayoutResult has the conversions from one layout to each layout, and its traversals.
type LayoutResult struct {
	NamedLayout
	Conversions []ConversionResult `json:"to"`
	Reads       []ReadResult       `json:"reads"`
}

// A ConversionResult is the throughput of a copy to the layout that has Label.
type ConversionResult struct {
	Label string  `json:"label"`
	GBps  float64 `json:"gbps"`  // bytes read plus written
	Ratio float64 `json:"share"` // relative to Result.CopyGBps
}

// A ReadResult is the throughput of a [Traversal].
type ReadResult struct {
	Traversal      string  `json:"by"`
	GBps           float64 `json:"gbps"`  // bytes of the array, each counted once
	Ratio          float64 `json:"ratio"` // relative to Result.SequentialReadGBps
	LinesPerRegion float64 `json:"lines"`
}

// A LayoutScore has the geometric means of one layout's ratios.
type LayoutScore struct {
	Label            string  `json:"label"`
	Name             string  `json:"name"`
	ReadMean         float64 `json:"read_geomean"`
	ReadMin          float64 `json:"read_min"`
	SlowestTraversal string  `json:"slowest_read"`
	ConvertFromMean  float64 `json:"convert_from_geomean"`
	ConvertToMean    float64 `json:"convert_to_geomean"`
}

// A Summary describes the ratios of the conversions between different layouts.
type Summary struct {
	PairCount     int     `json:"pairs"`
	GeometricMean float64 `json:"geomean"`
	Min           float64 `json:"worst"`
	SlowestPair   string  `json:"worst_pair"`
}

// String returns the summary as one line.
func (s Summary) String() string {
	return fmt.Sprintf("%d pairs: geometric mean %.2f of memcpy; minimum %.2f (%s)", s.PairCount, s.GeometricMean, s.Min, s.SlowestPair)
}

// NewReport returns the report of results that were measured on this machine.
func NewReport(results ...Result) Report {
	return Report{cpuid.CPU.BrandName, strided.ISA(), results, summarizeConversions(results...)}
}

// computeRatios derives the ratios, the summary and the ranking from the throughputs.
func (r *Result) computeRatios() {
	for _, l := range r.Layouts {
		for k := range l.Conversions {
			l.Conversions[k].Ratio = l.Conversions[k].GBps / r.CopyGBps
		}
		for k := range l.Reads {
			l.Reads[k].Ratio = l.Reads[k].GBps / r.SequentialReadGBps
		}
	}
	r.Summary = summarizeConversions(*r)
	for i := range r.Layouts {
		r.Ranking = append(r.Ranking, r.scoreLayout(i))
	}
	slices.SortStableFunc(r.Ranking, func(a, b LayoutScore) int { return cmp.Compare(b.ReadMean, a.ReadMean) })
}

func (r *Result) scoreLayout(index int) LayoutScore {
	l := r.Layouts[index]
	var reads, from, to []float64
	for _, read := range l.Reads {
		reads = append(reads, read.Ratio)
	}
	for k, other := range r.Layouts {
		if k != index {
			from, to = append(from, l.Conversions[k].Ratio), append(to, other.Conversions[index].Ratio)
		}
	}
	slowest := l.Reads[slices.Index(reads, slices.Min(reads))]
	return LayoutScore{l.Label, l.Name, ComputeGeometricMean(reads), slowest.Ratio, slowest.Traversal, ComputeGeometricMean(from), ComputeGeometricMean(to)}
}

// summarizeConversions omits the copy of a layout to itself, which would inflate the mean.
func summarizeConversions(results ...Result) (s Summary) {
	var ratios []float64
	for _, r := range results {
		for i, from := range r.Layouts {
			for k, to := range from.Conversions {
				if i == k {
					continue
				}
				if ratios = append(ratios, to.Ratio); len(ratios) == 1 || to.Ratio < s.Min {
					s.Min, s.SlowestPair = to.Ratio, fmt.Sprintf("%s to %s, %s %s", from.Label, to.Label, FormatShape(r.Shape), r.Type)
				}
			}
		}
	}
	s.PairCount, s.GeometricMean = len(ratios), ComputeGeometricMean(ratios)
	return s
}
