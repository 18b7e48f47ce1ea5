package benchmark

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

const (
	maxExtent      = 1 << 24 // a traversal has a table entry for each index of an axis
	maxLayoutCount = 64
)

// A Comparison measures layouts of one shape: the conversion between each pair, and each traversal of each layout.
type Comparison struct {
	Shape   []int
	Type    tensor.DType
	Tile    Size // of the traversal by tiles; its width is also that of the stencil's strips
	Workers int  // of each conversion
	Layouts []NamedLayout
}

// Validate returns an error if the comparison cannot run.
func (c Comparison) Validate() error {
	switch {
	case binders[c.Type.Size()] == nil:
		return fmt.Errorf("element type %v has %d bytes, expected 1, 2, 3, 4, 6, 8, 12 or 16", c.Type, c.Type.Size())
	case len(c.Shape) == 0 || slices.Min(c.Shape) < 1 || slices.Max(c.Shape) > maxExtent:
		return fmt.Errorf("shape %v: expected at least one axis, and extents from 1 to %d", c.Shape, maxExtent)
	case min(c.Tile.Rows, c.Tile.Columns) < 1:
		return fmt.Errorf("tile %v: each side must be at least 1", c.Tile)
	case c.Workers < 1:
		return fmt.Errorf("workers = %d, expected at least 1", c.Workers)
	case len(c.Layouts) < 2 || len(c.Layouts) > maxLayoutCount:
		return fmt.Errorf("%d layouts, expected 2 to %d", len(c.Layouts), maxLayoutCount)
	}
	for _, named := range c.Layouts {
		if err := c.validateLayout(named.Layout); err != nil {
			return fmt.Errorf("%s: %w", named.Name, err)
		}
	}
	return nil
}

func (c Comparison) validateLayout(l layout.Layout) error {
	switch {
	case l.Err() != nil:
		return l.Err()
	case !slices.Equal(l.Dimensions(), c.Shape):
		return fmt.Errorf("the layout has shape %v, expected %v", l.Dimensions(), c.Shape)
	case l.Span() > MaxBufferBytes/c.Type.Size():
		return fmt.Errorf("%d elements of %v exceed the limit of %d MiB", l.Span(), c.Type, MaxBufferBytes>>20)
	case !l.IsInjective():
		return errors.New("the layout is not injective, so it cannot be the destination of a conversion")
	}
	return nil
}

// Bytes returns the size of the array without padding.
func (c Comparison) Bytes() int { return intmath.Product(c.Shape) * c.Type.Size() }

// NewConversionCase returns the case that converts between two of the layouts.
func (c Comparison) NewConversionCase(to, from NamedLayout) Case {
	return Case{Name: from.Label + "-to-" + to.Label, ElementBytes: c.Type.Size(), To: to.Layout, From: from.Layout}
}

// NewBuffers returns buffers that are large enough for each of the layouts.
func (c Comparison) NewBuffers() (dst, src []byte) {
	var cases []Case
	for _, named := range c.Layouts {
		cases = append(cases, c.NewConversionCase(named, named))
	}
	return NewBuffers(cases...)
}

// Run measures every pair of layouts and every traversal, with all samples interleaved.
func (c Comparison) Run(ctx context.Context, config Config) (Result, error) {
	if err := c.Validate(); err != nil {
		return Result{}, err
	}
	dst, src := c.NewBuffers()
	bindConversion := func(to, from NamedLayout) (Calls, error) {
		calls, err := c.NewConversionCase(to, from).Bind(dst, src, strided.Workers(c.Workers))
		if err = errors.Join(err, ctx.Err()); err == nil {
			config.WarmUp(calls.RunPlan)
		}
		return calls, err
	}
	flat := NamedLayout{Layout: layout.RowMajor(intmath.Product(c.Shape))}
	baseline, err := bindConversion(flat, flat)
	if err != nil {
		return Result{}, err
	}

	var calls []func()
	var targets []*float64 // for each call, where its throughput goes
	addCall := func(call func(), gbps *float64) { calls, targets = append(calls, call), append(targets, gbps) }
	// Each baseline is measured once for each layout, which makes its median the most reliable figure.
	layoutCount, array := len(c.Layouts), src[:c.Bytes()]
	builtinCopies, flatCopies, sequentialReads := make([]float64, layoutCount), make([]float64, layoutCount), make([]float64, layoutCount)
	layouts := make([]LayoutResult, layoutCount)
	for i, from := range c.Layouts {
		addCall(baseline.BuiltinCopy, &builtinCopies[i])
		addCall(baseline.RunPlan, &flatCopies[i])
		addCall(func() { ReadSequential(array) }, &sequentialReads[i])
		traversals := ListTraversals(from.Layout, c.Type.Size(), c.Tile)
		layouts[i] = LayoutResult{NamedLayout: from, Conversions: make([]ConversionResult, layoutCount), Reads: make([]ReadResult, len(traversals))}
		for k, to := range c.Layouts {
			conversion, err := bindConversion(to, from)
			if err != nil {
				return Result{}, err
			}
			layouts[i].Conversions[k].Label = to.Label
			addCall(conversion.RunPlan, &layouts[i].Conversions[k].GBps)
		}
		for k, traversal := range traversals {
			layouts[i].Reads[k] = ReadResult{Traversal: traversal.Name, LinesPerRegion: traversal.LinesPerRegion}
			addCall(func() { traversal.Read(src) }, &layouts[i].Reads[k].GBps)
		}
	}
	for i, nanos := range config.MeasureCalls(calls...) {
		*targets[i] = ComputeGBps(c.Bytes(), nanos)
	}

	// ComputeGBps counts a write for each read, and the traversals write nothing.
	for _, l := range layouts {
		for k := range l.Reads {
			l.Reads[k].GBps /= 2
		}
	}
	result := Result{
		Shape: c.Shape, Plane: findPlaneSize(c.Shape), Type: c.Type.String(), Tile: c.Tile, Workers: c.Workers, Layouts: layouts,
		BuiltinCopyGBps: ComputeMedian(builtinCopies), SequentialReadGBps: ComputeMedian(sequentialReads) / 2,
	}
	result.CopyGBps = max(result.BuiltinCopyGBps, ComputeMedian(flatCopies))
	result.computeRatios()
	return result, nil
}

func findPlaneSize(shape []int) Size {
	if len(shape) == 1 {
		return Size{1, shape[0]}
	}
	rowAxis, columnAxis := findPlaneAxes(len(shape))
	return Size{shape[rowAxis], shape[columnAxis]}
}
