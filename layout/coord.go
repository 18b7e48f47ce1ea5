package layout

import (
	"cmp"
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// Coord returns a coordinate whose offset is the given one, or false if there is none, as in padding
// and in the gap after a row. If l is injective there is at most one.
func (l Layout) Coord(offset int) ([]int, bool) {
	switch {
	case offset < l.lowest || offset >= l.span:
		return nil, false
	case l.isProvedInjective:
		return l.findCoordByDivision(offset)
	}
	return l.findCoordByBisection(offset)
}

// findCoordByDivision requires nested modes, whose digits are the quotients by descending stride.
func (l *Layout) findCoordByDivision(offset int) ([]int, bool) {
	type axisMode struct {
		Mode
		axis, indexStep int
	}
	modes, coord := make([]axisMode, 0, 16), make([]int, l.rank)
	offset -= l.offset
	for axis := range coord {
		a, indexStep := l.getAxis(axis).getSimplified(new([1]Mode)), 1
		coord[axis] = -a.Start
		offset += evaluateModes(a.Modes, a.Start)
		for _, mode := range a.Modes {
			if mode.Size > 1 {
				modes = append(modes, axisMode{mode, axis, indexStep})
				offset -= min(0, (mode.Size-1)*mode.Stride)
			}
			indexStep *= mode.Size
		}
	}
	slices.SortFunc(modes, func(a, b axisMode) int { return cmp.Compare(intmath.Abs(b.Stride), intmath.Abs(a.Stride)) })
	for _, mode := range modes {
		digit := offset / intmath.Abs(mode.Stride)
		if digit < 0 || digit >= mode.Size {
			return nil, false
		}
		offset -= digit * intmath.Abs(mode.Stride)
		if mode.Stride < 0 {
			digit = mode.Size - 1 - digit
		}
		coord[mode.axis] += digit * mode.indexStep
	}
	for axis, index := range coord {
		if index < 0 || index >= l.getAxis(axis).length {
			return nil, false
		}
	}
	if offset != 0 {
		return nil, false
	}
	return coord, true
}

// findCoordByBisection halves each axis in turn, and keeps a half that contains offset.
func (l *Layout) findCoordByBisection(offset int) ([]int, bool) {
	s, axes, distance := newUnlimitedSearch(), l.listSimplifiedAxes(), offset-l.offset
	if !s.findCommonOffset(axes, nil, distance) {
		return nil, false
	}
	coord := make([]int, len(axes))
	for axis := range axes {
		for a := &axes[axis]; a.Length > 1; {
			length, half := a.Length, a.Length/2
			if a.Length = half; !s.findCommonOffset(axes, nil, distance) {
				distance -= a.At(half)
				coord[axis], a.Start, a.Length = coord[axis]+half, a.Start+half, length-half
			}
		}
	}
	return coord, true
}
