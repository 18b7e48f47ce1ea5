//go:build linux

// Images measures package pix against libyuv, OpenCV and image/draw on one thread, and prints the
// tables of docs/performance.md. It needs the program that jobs/peers/build.sh builds in $STRIDED_PEERS.
package main

import (
	"fmt"
	"image"
	"image/draw"
	"log"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/strided/strided/internal/benchmark"
)

type flags struct {
	Peers       string         `env:"STRIDED_PEERS" required:"" help:"The directory of the installed peers."`
	Conversions *regexp.Regexp `default:"." help:"Measure only the conversions that match, such as 'NV12 to float32'."`
	Sizes       []imageSize    `default:"224x224,640x480,1920x1080,3840x2160" help:"The widths and heights, which must be even."`
	Quick       bool           `help:"Take fewer samples."`
	Affine      bool           `help:"Normalize with Affine, the peers' formula, and not with Normalize."`
	Verbose     bool           `help:"Print the time of every variant."`
}

type imageSize image.Point

func (s *imageSize) UnmarshalText(text []byte) error {
	if _, err := fmt.Sscanf(string(text), "%dx%d", &s.X, &s.Y); err != nil || min(s.X, s.Y) < 2 || (s.X|s.Y)%2 != 0 {
		return fmt.Errorf("size is %q, expected an even width and height such as 640x480", text)
	}
	return nil
}

func (s imageSize) String() string { return fmt.Sprintf("%d×%d", s.X, s.Y) }

func main() {
	log.SetFlags(0)
	var f flags
	kong.Parse(&f)
	if f.Affine {
		normalize = newAffineNormalization()
	}
	if err := run(&f); err != nil {
		log.Fatal(err)
	}
}

func run(f *flags) error {
	maxPixelCount := 0
	for _, size := range f.Sizes {
		maxPixelCount = max(maxPixelCount, size.X*size.Y)
	}
	server, err := startServer(f.Peers, maxPixelBytes*maxPixelCount)
	if err != nil {
		return err
	}
	defer server.stop()
	fmt.Println(benchmark.DescribeMachine())
	toRGBA := []conversion{{"YCbCr", "RGBA"}, {"NV12", "RGBA"}, {"I420", "RGBA"}, {"BGRA", "RGBA"}, {"RGB24", "RGBA"}}
	var tensors []conversion
	for _, numberType := range []string{"float32", "float16"} {
		for _, format := range []string{"YCbCr", "NV12", "BGR24", "RGBA"} {
			tensors = append(tensors, conversion{format, numberType})
		}
		tensors = append(tensors, conversion{numberType, "RGBA"})
	}
	toRGBAResults, err := measureConversions(f, server, toRGBA)
	if err != nil {
		return err
	}
	table := newTable(f.Sizes)
	for _, r := range toRGBAResults {
		addRow(table, r.String(), drawBaseline, r)
		addRow(table, r.String(), peerBaseline, r)
	}
	fmt.Print("\n", table.FormatMarkdown())

	tensorResults, err := measureConversions(f, server, tensors)
	if err != nil {
		return err
	}
	table = newTable(f.Sizes)
	for _, r := range tensorResults {
		addRow(table, r.String(), peerBaseline, r)
	}
	for _, b := range []baseline{peerBaseline, stripBaseline, blobBaseline} {
		addRow(table, "geomean", b, tensorResults...)
	}
	fmt.Print("\n", table.FormatMarkdown())

	table = newTable(f.Sizes)
	for _, r := range tensorResults {
		addRow(table, r.String(), trafficBaseline, r)
	}
	addRow(table, "geomean", trafficBaseline, tensorResults...)
	fmt.Print("\n", table.FormatMarkdown())
	return nil
}

// A baseline is the fastest of the variants that it includes.
type baseline struct {
	name     string
	includes func(variant string) bool
}

const drawVariant = "draw.Draw"

var (
	drawBaseline = baseline{"`draw.Draw`", func(v string) bool { return v == drawVariant }}
	peerBaseline = baseline{"fastest peer", func(v string) bool {
		return v != drawVariant && !stripBaseline.includes(v) && !trafficBaseline.includes(v)
	}}
	trafficBaseline = baseline{"memory traffic alone", func(v string) bool { return strings.HasPrefix(v, "traffic/") }}
	stripBaseline   = baseline{"fastest peer, in strips", func(v string) bool { return strings.HasSuffix(v, "/strips") }}
	blobBaseline    = baseline{"`blobFromImage`", func(v string) bool { return strings.HasSuffix(v, "blobFromImage") }}
)

// A result has the nanoseconds of one conversion at each size.
type result struct {
	conversion
	ownNanos  []float64
	peerNanos []map[string]float64 // by variant
}

func measureConversions(f *flags, server *server, conversions []conversion) (results []result, err error) {
	for _, c := range conversions {
		if !f.Conversions.MatchString(c.String()) {
			continue
		}
		r := result{c, make([]float64, len(f.Sizes)), make([]map[string]float64, len(f.Sizes))}
		for i, size := range f.Sizes {
			if r.ownNanos[i], r.peerNanos[i], err = measureCase(f, server, c, image.Point(size)); err != nil {
				return nil, err
			}
		}
		results = append(results, r)
	}
	return results, nil
}

// getTimedSizeIndex returns the size whose time the tables have.
func getTimedSizeIndex(sizeCount int) int { return sizeCount / 2 }

func newTable(sizes []imageSize) *benchmark.Table {
	table := &benchmark.Table{Header: []string{"conversion", "baseline"}}
	for _, size := range sizes {
		table.Header = append(table.Header, fmt.Sprint("× at ", size))
	}
	table.Header = append(table.Header, "geomean", fmt.Sprint("our ms at ", sizes[getTimedSizeIndex(len(sizes))]))
	return table
}

// addRow adds our speed over the baseline's, as the geometric mean of the results that have its variants.
func addRow(table *benchmark.Table, name string, b baseline, results ...result) {
	if len(results) == 0 {
		return
	}
	row, allRatios, sizeCount := []any{name, b.name}, []float64(nil), len(results[0].ownNanos)
	for i := range sizeCount {
		var ratios []float64
		for _, r := range results {
			fastestNanos := math.Inf(1)
			for variant, nanos := range r.peerNanos[i] {
				if b.includes(variant) {
					fastestNanos = min(fastestNanos, nanos)
				}
			}
			if !math.IsInf(fastestNanos, 1) {
				ratios = append(ratios, fastestNanos/r.ownNanos[i])
			}
		}
		if ratios == nil {
			return
		}
		row, allRatios = append(row, benchmark.ComputeGeometricMean(ratios)), append(allRatios, ratios...)
	}
	milliseconds := math.NaN()
	if len(results) == 1 {
		milliseconds = results[0].ownNanos[getTimedSizeIndex(sizeCount)] / 1e6
	}
	table.AddRow(append(row, benchmark.ComputeGeometricMean(allRatios), milliseconds)...)
}

// measureCase verifies each variant against our result, and then times all of them interleaved.
func measureCase(f *flags, server *server, c conversion, size image.Point) (ownNanos float64, peerNanos map[string]float64, err error) {
	call, src := c.bind(server.dst, server.src, size)
	if err := call(); err != nil {
		return 0, nil, err
	}
	expected := c.sampleResult(server.dst, size)
	variants := server.listVariants(c)
	var batches []benchmark.Batch
	for _, variant := range variants {
		batches = append(batches, server.newBatch(c, variant, size))
	}
	if c == (conversion{"YCbCr", "RGBA"}) {
		dst := wrapImage("RGBA", server.dst, size).(draw.Image)
		variants = append(variants, drawVariant)
		batches = append(batches, benchmark.NewBatch(func() { draw.Draw(dst, dst.Bounds(), src, image.Point{}, draw.Src) }))
	}
	for i, batch := range batches {
		clear(server.dst[:formatBytes[c.to]*size.X*size.Y])
		if batch(1); server.err != nil {
			return 0, nil, server.err
		}
		if difference := computeMeanDifference(expected, c.sampleResult(server.dst, size)); !trafficBaseline.includes(variants[i]) && !(difference < maxMeanDifference) {
			return 0, nil, fmt.Errorf("%v: %s differs from pix by %.2f on average, expected less than %v", c, variants[i], difference, maxMeanDifference)
		}
	}

	config, own := benchmark.Full, benchmark.NewBatch(func() { _ = call() }) // it has succeeded with these arguments
	if f.Quick {
		config = benchmark.Quick
	}
	config.WarmUpBatch(own)
	nanos := config.MeasureBatches(slices.Concat(batches, []benchmark.Batch{own})...)
	peerNanos = map[string]float64{}
	for i, variant := range variants {
		if peerNanos[variant] = nanos[i]; f.Verbose {
			log.Printf("%v %v %s: %.1f µs", c, size, variant, nanos[i]/1000)
		}
	}
	if f.Verbose {
		log.Printf("%v %v pix: %.1f µs", c, size, nanos[len(variants)]/1000)
	}
	return nanos[len(variants)], peerNanos, server.err
}
