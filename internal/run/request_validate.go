package run

import (
	"errors"
	"fmt"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
)

// The root package exports and documents these.
var (
	ErrSelfOverlap = errors.New("destination overlaps itself")
	ErrOption      = errors.New("invalid option")
)

// Validate makes every check of a request, and writes nothing. It checks the arrays' lengths before
// injectivity, because they bound the cost of that test.
func (r *Request) Validate(to, from *layout.Layout) error {
	if err := checkShapes(to, from); err != nil {
		return err
	}
	if r.Dst.Length < to.Span() {
		return NewBoundsError("dst", r.Dst.Length, to)
	}
	if r.Src.Length < from.Span() {
		return NewBoundsError("src", r.Src.Length, from)
	}
	if !to.ProvedInjective() && !to.IsInjective() {
		return fmt.Errorf("strided: %w: the layout of dst, %s, is not injective", ErrSelfOverlap, to.String())
	}
	if r.ZeroPad {
		return r.validatePadding(to, from)
	}
	if r.Formula.Kind != 0 {
		return r.Formula.Validate(from)
	}
	return nil
}

func (r *Request) validatePadding(to, from *layout.Layout) error {
	span, err := getCachedPaddedSpan(to)
	if err != nil {
		return err
	}
	if r.Dst.Length < span {
		return newPaddingBoundsError(r.Dst.Length, to, span)
	}
	return r.Formula.Validate(from)
}

// getPaddedSpan returns the length of a destination with ZeroPad.
func getPaddedSpan(to *layout.Layout) (int, error) {
	padding, err := to.PaddingViews()
	if err != nil {
		return 0, fmt.Errorf("strided: %w: ZeroPad: %w", ErrOption, err)
	}
	span := to.Span()
	for _, view := range padding {
		span = max(span, view.Span())
	}
	return span, nil
}

// checkShapes checks that two layouts are valid and have equal shapes.
func checkShapes(to, from *layout.Layout) error {
	if err := to.Err(); err != nil {
		return err
	}
	if err := from.Err(); err != nil {
		return err
	}
	equal := to.Rank() == from.Rank()
	for axis := 0; equal && axis < to.Rank(); axis++ {
		equal = to.Dim(axis) == from.Dim(axis)
	}
	if !equal {
		return fmt.Errorf("strided: %w: dst has shape %v and src has shape %v, expected equal shapes", layout.ErrShape, to.Dimensions(), from.Dimensions())
	}
	return nil
}

// checkSpanBytes checks that an int can count the bytes of an array of span elements.
func checkSpanBytes(name string, span, elementBytes int) error {
	if _, ok := intmath.MulChecked(span, elementBytes); !ok {
		return fmt.Errorf("strided: %w: %s spans %d elements of %d bytes, more bytes than an int can count", layout.ErrOverflow, name, span, elementBytes)
	}
	return nil
}

// NewBoundsError reports that the named slice, of length elements, is too short for its layout.
func NewBoundsError(name string, length int, l *layout.Layout) error {
	return fmt.Errorf("strided: %w: len(%s) = %d, expected at least %d for layout %s", layout.ErrBounds, name, length, l.Span(), l.String())
}

func newPaddingBoundsError(length int, to *layout.Layout, span int) error {
	return fmt.Errorf("strided: %w: len(dst) = %d, expected at least %d for layout %s with ZeroPad", layout.ErrBounds, length, span, to.String())
}
