package cute

import (
	"fmt"

	"github.com/strided/strided/layout"
)

// ToLayout returns l as a layout for strided.Copy, with one axis for each top-level mode:
//
//	l.ToLayout(offset).At(i, j, …) == offset + l.AtCoord((i, j, …))
//
// If that would be negative at any coordinate, the result carries an error.
func (l Layout) ToLayout(offset int) layout.Layout {
	axes := make([][]layout.Mode, l.Rank())
	for k, mode := range l.Modes() {
		for _, m := range mode.listLeaves() {
			axes[k] = append(axes[k], layout.Mode{Size: m.Size(), Stride: m.stride})
		}
	}
	return layout.FromModes(offset, axes...)
}

// FromLayout returns the layout r, with one top-level mode for each axis of l, for which
//
//	r.ToLayout(l.Offset()).Equal(l)
//
// except that a scalar gives 1:0. It fails with [ErrNoLayout] if l is empty, or has an axis that
// blocks do not divide, such as 7 rows interleaved by 4.
func FromLayout(l layout.Layout) (Layout, error) {
	if err := l.Err(); err != nil {
		return Layout{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if l.Count() == 0 {
		return Layout{}, fmt.Errorf("%w: %v is empty", ErrNoLayout, l)
	}
	if l.Rank() == 0 {
		return Layout{}, nil
	}
	modes := make([]Layout, l.Rank())
	for k, axis := range l.Axes() {
		var err error
		if modes[k], err = validateLayout(newFlatLayout(inferLeaves(axis))); err != nil {
			return Layout{}, err
		}
	}
	r, err := Join(modes...)
	if err != nil {
		return Layout{}, err
	}
	if !r.ToLayout(l.Offset()).Equal(l) {
		return Layout{}, fmt.Errorf("%w: an axis of %v starts or ends inside a block", ErrNoLayout, l)
	}
	return r, nil
}

// inferLeaves returns the only leaves that could equal an axis: its first evenly spaced run, then
// that of the starts of such runs, and so on.
func inferLeaves(axis layout.Axis) (leaves []Layout) {
	axis = axis.Simplify()
	for ok := true; ok && axis.Length > 1; {
		block := axis.Modes[0].Size
		n := min(axis.Length, max(2, block-axis.Start%block))
		leaves = append(leaves, newLeaf(n, axis.At(1)))
		if n == axis.Length {
			break
		}
		if axis.Length == 2*n {
			return append(leaves, newLeaf(2, axis.At(n)))
		}
		axis, ok = axis.Take(0, axis.Length/n, n)
	}
	return leaves
}
