package layout

import (
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// Capacity returns the length to allocate, as CUTLASS defines it: [Layout.Span], plus the padding
// that completes the last blocks and the rest of the last pitch.
func (l Layout) Capacity() int {
	if l.count == 0 {
		return 0
	}
	if l.isPadded() {
		if padded := l.includePadding(); padded.Err() == nil {
			l = padded
		}
	}
	// The mode with the largest stride is the one that steps by the pitch.
	var outer Mode
	for axis := range l.Rank() {
		a := l.getAxis(axis).getDeclared(new([1]Mode))
		first, last := a.Start, a.Start+a.Length-1
		for _, mode := range a.Modes {
			size, stride := min(mode.Size, last-first+1), intmath.Abs(mode.Stride)
			if stride > outer.Stride || stride == outer.Stride && len(a.Modes) > 1 && size > outer.Size {
				outer = Mode{size, stride}
			}
			first, last = first/mode.Size, last/mode.Size
		}
	}
	// A sum that overflows is negative, so max ignores it.
	return max(l.span, l.lowest+mulOrZero(outer.Size, outer.Stride))
}

// PaddingViews returns disjoint layouts that together cover the padding of l: the elements that its
// constructor added to complete the last blocks. The gap that a pitch leaves is not padding.
//
// It fails with [ErrPadding] on a view that cuts a blocked axis, where the rest of a block may
// contain another view's elements, and if the padding shares an offset with anything else in l.
func (l Layout) PaddingViews() ([]Layout, error) {
	switch {
	case l.Err() != nil:
		return nil, l.Err()
	case l.isCut:
		return nil, newError(ErrPadding, "%v comes from a view that cuts a blocked axis", l)
	case l.count == 0 || !l.isPadded():
		return nil, nil
	}
	remaining := l.includePadding()
	if remaining.Err() != nil {
		return nil, remaining.Err()
	}
	if !remaining.IsInjective() {
		return nil, newError(ErrPadding, "%v with its padding is not injective", l)
	}
	var views []Layout
	for axis, state := range l.extension.axes {
		if !state.isPadded() {
			continue
		}
		a := state.block.declared
		if a.Lead > 0 {
			views = append(views, remaining.Slice(axis, 0, a.Lead, 1))
		}
		if a.Padding > 0 {
			views = append(views, remaining.Slice(axis, a.Lead+a.Length, remaining.Dim(axis), 1))
		}
		remaining = remaining.Slice(axis, a.Lead, a.Lead+a.Length, 1)
	}
	return views, nil
}

func (l *Layout) isPadded() bool {
	return l.extension != nil && slices.ContainsFunc(l.extension.axes, axisState.isPadded)
}

// includePadding returns the view of l whose windows include their padding.
func (l Layout) includePadding() Layout {
	axes := l.unpackAxes(new(axisBuffer))
	for axis, state := range axes {
		if state.isPadded() {
			a := state.block.declared
			l.offset += a.At(-a.Lead)
			axes[axis] = newAxisState(Axis{Modes: a.Modes, Start: a.Start - a.Lead, Length: a.Lead + a.Length + a.Padding})
		}
	}
	l.setAxes(axes)
	return l
}
