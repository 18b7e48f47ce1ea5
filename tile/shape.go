// Package tile describes how a matrix is divided into tiles, and which thread loads which element.
//
// [Shape] is CUTLASS's four-axis shape. [Dimensions], [Order], [Stage] and [Loader] are CubeCL's
// tiling of a block of shared memory. Errors match those of package layout with [errors.Is].
package tile

import (
	"fmt"

	"github.com/strided/strided/layout"
)

// A Shape is a depth, height, width and channel count, of which C varies fastest. It also serves as
// a coordinate and as a set of strides. Its arithmetic is that of int, and wraps on overflow.
type Shape struct{ D, H, W, C int }

// NewShape fills a shape from the left and sets the rest to 1, so NewShape(8, 4) has D=8 and H=4.
func NewShape(sizes ...int) (Shape, error) {
	all := [4]int{1, 1, 1, 1}
	if copy(all[:], sizes) < len(sizes) {
		return Shape{}, newError(layout.ErrShape, "len(sizes) = %d, expected at most 4", len(sizes))
	}
	return Shape{all[0], all[1], all[2], all[3]}, nil
}

// String returns the shape as "(D,H,W,C)".
func (s Shape) String() string { return fmt.Sprintf("(%d,%d,%d,%d)", s.D, s.H, s.W, s.C) }

// WC returns W·C.
func (s Shape) WC() int { return s.W * s.C }

// HW returns H·W.
func (s Shape) HW() int { return s.H * s.W }

// HWC returns H·W·C.
func (s Shape) HWC() int { return s.H * s.W * s.C }

// DHW returns D·H·W.
func (s Shape) DHW() int { return s.D * s.H * s.W }

// Count returns D·H·W·C.
func (s Shape) Count() int { return s.D * s.HWC() }

// Scale multiplies all four sizes by k, so the count by k⁴.
func (s Shape) Scale(k int) Shape { return s.Mul(Shape{k, k, k, k}) }

// Add returns the sum of each pair of sizes.
func (s Shape) Add(t Shape) Shape { return Shape{s.D + t.D, s.H + t.H, s.W + t.W, s.C + t.C} }

// Sub returns the difference of each pair of sizes, which may be 0 or less.
func (s Shape) Sub(t Shape) Shape { return Shape{s.D - t.D, s.H - t.H, s.W - t.W, s.C - t.C} }

// Mul returns the product of each pair of sizes.
func (s Shape) Mul(t Shape) Shape { return Shape{s.D * t.D, s.H * t.H, s.W * t.W, s.C * t.C} }

// Max returns the greater of each pair of sizes.
func (s Shape) Max(t Shape) Shape {
	return Shape{max(s.D, t.D), max(s.H, t.H), max(s.W, t.W), max(s.C, t.C)}
}

// Min returns the lesser of each pair of sizes.
func (s Shape) Min(t Shape) Shape {
	return Shape{min(s.D, t.D), min(s.H, t.H), min(s.W, t.W), min(s.C, t.C)}
}

// Div returns the quotient of each pair of sizes, truncated. A divisor of 0 is an error.
func (s Shape) Div(t Shape) (Shape, error) {
	return s.divide(t, func(a, b int) int { return a / b })
}

// DivCeiling returns the quotient of each pair of sizes, rounded up: the number of tiles t that
// cover s. A divisor of 0 is an error.
func (s Shape) DivCeiling(t Shape) (Shape, error) { return s.divide(t, divideSignedCeiling) }

func (s Shape) divide(t Shape, div func(a, b int) int) (Shape, error) {
	if t.D == 0 || t.H == 0 || t.W == 0 || t.C == 0 {
		return Shape{}, newError(layout.ErrShape, "divisor = %v, expected no size of 0", t)
	}
	return Shape{div(s.D, t.D), div(s.H, t.H), div(s.W, t.W), div(s.C, t.C)}, nil
}

// Strides returns the packed strides of s. elementsPerAccess is the stride of C, and does not scale
// the others.
func (s Shape) Strides(elementsPerAccess int) Shape {
	return Shape{s.HWC(), s.WC(), s.C, elementsPerAccess}
}

// Offset returns the offset of a coordinate in the packed shape s. It checks no bounds.
func (s Shape) Offset(coord Shape) int { return s.Strides(1).Dot(coord) }

// Dot returns the offset of a coordinate under the strides s.
func (s Shape) Dot(coord Shape) int { return s.D*coord.D + s.H*coord.H + s.W*coord.W + s.C*coord.C }

// Coord returns the coordinate of a thread among threads arranged as s. It is the inverse of
// [Shape.Offset], for 0 ≤ thread < s.Count().
func (s Shape) Coord(thread int) (Shape, error) {
	if min(s.D, s.H, s.W, s.C) < 1 {
		return Shape{}, newError(layout.ErrShape, "shape = %v, expected every size to be at least 1", s)
	}
	pixel := thread / s.C
	row := pixel / s.W
	if thread < 0 || row/s.H >= s.D {
		return Shape{}, newError(layout.ErrBounds, "thread = %d, expected an index within shape %v", thread, s)
	}
	return Shape{row / s.H, row % s.H, pixel % s.W, thread % s.C}, nil
}

// ThreadOffset returns the offset, under strides, of a thread among threads arranged as s.
func (s Shape) ThreadOffset(thread int, strides Shape) (int, error) {
	coord, err := s.Coord(thread)
	return strides.Dot(coord), err
}

// Layout returns the packed layout of s, with coordinates (d, h, w, c).
func (s Shape) Layout() layout.Layout { return layout.RowMajor(s.D, s.H, s.W, s.C) }

// divideSignedCeiling is intmath.CeilDiv for operands of either sign.
func divideSignedCeiling(a, b int) int {
	if a%b != 0 && (a < 0) == (b < 0) {
		return a/b + 1
	}
	return a / b
}

func newError(kind error, format string, args ...any) error {
	return fmt.Errorf("tile: %w: %s", kind, fmt.Sprintf(format, args...))
}
