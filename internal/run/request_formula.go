package run

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/layout"
)

// A Formula is the arithmetic of a conversion. The zero value is none.
type Formula struct {
	Kind    kernel.Formula
	Option  OptionKind // the constructor, for messages
	Divisor float32
	// The operands are float32 or float64. BiasOrStd is unused if Kind is kernel.Scale. Each has one
	// value or one for each index of Axis, unless Layout is set: it maps coordinates to ScaleOrMean.
	ScaleOrMean, BiasOrStd Array
	Axis                   int
	Layout                 *layout.Layout
}

// Validate checks f against a valid layout. A layout of rank 0 counts as one element on axis 0.
func (f *Formula) Validate(l *layout.Layout) error {
	if f.Kind == 0 {
		return nil
	}
	if f.Layout != nil {
		return f.validateLayout(l)
	}
	if f.Axis < 0 || f.Axis >= max(l.Rank(), 1) {
		return fmt.Errorf("strided: %w: %v: axis = %d is out of range for shape %v", ErrOption, f.Option, f.Axis, l.Dimensions())
	}
	length := 1
	if l.Rank() > 0 {
		length = l.Dim(f.Axis)
	}
	valueCounts := [...]int{f.ScaleOrMean.Length, f.BiasOrStd.Length}
	for i, valueCount := range valueCounts[:f.Kind.OperandCount()] {
		if valueCount != 1 && valueCount != length {
			names := [...]string{"scale", "bias"}
			if f.Kind == kernel.Normalize {
				names = [...]string{"mean", "std"}
			}
			return fmt.Errorf("strided: %w: %v: len(%s) = %d, expected 1 or %d for axis %d of shape %v",
				ErrOption, f.Option, names[i], valueCount, length, f.Axis, l.Dimensions())
		}
	}
	return nil
}

func (f *Formula) validateLayout(l *layout.Layout) error {
	switch {
	case f.Layout.Err() != nil:
		return fmt.Errorf("strided: %w: Scale: %w", ErrOption, f.Layout.Err())
	case checkShapes(f.Layout, l) != nil:
		return fmt.Errorf("strided: %w: Scale: %w: l has shape %v, expected that of the elements, %v", ErrOption, layout.ErrShape, f.Layout.Dimensions(), l.Dimensions())
	case f.ScaleOrMean.Length < f.Layout.Span():
		return fmt.Errorf("strided: %w: Scale: %w: len(factors) = %d, expected at least %d for layout %s",
			ErrOption, layout.ErrBounds, f.ScaleOrMean.Length, f.Layout.Span(), f.Layout.String())
	}
	return nil
}

// IsUniform reports whether f, which is valid, is absent or has the same operands at every coordinate.
func (f *Formula) IsUniform() bool {
	return f.Kind == 0 || f.Layout == nil && f.ScaleOrMean.Length <= 1 && f.BiasOrStd.Length <= 1
}

// Subview returns f, which is valid, as it applies to a subview that is not empty.
func (f *Formula) Subview(origin, shape []int) Formula {
	subview := *f
	if f.Layout != nil {
		subview.Layout = new(f.Layout.Subview(origin, shape))
		return subview
	}
	if f.ScaleOrMean.Length > 1 {
		subview.ScaleOrMean = f.ScaleOrMean.Slice(origin[f.Axis], origin[f.Axis]+shape[f.Axis])
	}
	if f.BiasOrStd.Length > 1 {
		subview.BiasOrStd = f.BiasOrStd.Slice(origin[f.Axis], origin[f.Axis]+shape[f.Axis])
	}
	return subview
}

// Overlaps reports whether an operand of f shares memory with a, which is not empty.
func (f *Formula) Overlaps(a Array) bool {
	return f.ScaleOrMean.Length > 0 && a.Overlaps(f.ScaleOrMean) || f.BiasOrStd.Length > 0 && a.Overlaps(f.BiasOrStd)
}

// Detach replaces the operands of f, which is valid, by copies.
func (f *Formula) Detach() {
	if f.Layout != nil && f.Layout.Count() > 0 {
		f.ScaleOrMean = f.ScaleOrMean.Slice(f.Layout.Lowest(), f.Layout.Span())
		f.Layout = new(f.Layout.WithOffset(f.Layout.Offset() - f.Layout.Lowest()))
	}
	f.ScaleOrMean.Data = unsafe.Pointer(unsafe.SliceData(slices.Clone(f.ScaleOrMean.GetBytes())))
	f.BiasOrStd.Data = unsafe.Pointer(unsafe.SliceData(slices.Clone(f.BiasOrStd.GetBytes())))
}
