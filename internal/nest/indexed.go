package nest

import (
	"slices"

	"github.com/strided/strided/layout"
)

// CanIndex reports whether [ListIndexed] takes three layouts: at least one must be strided, and the
// others must have few common nests.
func CanIndex(to, from, index *layout.Layout) bool {
	switch {
	case !index.IsBlocked():
		return true
	case to.IsBlocked() && from.IsBlocked():
		return false
	case from.IsBlocked():
		to = from
	}
	return !IsFragmented(*to, *index) && !NeedsIntermediate(*to, *index)
}

// ListIndexed is [ListNests] with an Index that follows the offsets of a third layout of the same shape,
// relative to that of its first element. The shape is not empty, and [CanIndex] holds.
func ListIndexed(to, from, index *layout.Layout) []Nest {
	sides := [...]*layout.Layout{to, from, index}
	linear := slices.IndexFunc(sides[:], func(l *layout.Layout) bool { return !l.IsBlocked() })
	first, second := (linear+1)%len(sides), (linear+2)%len(sides)
	firstAxes, secondAxes := sides[first].Axes(), sides[second].Axes()
	nests := []Nest{{Dst: to.Offset(), Src: from.Offset()}}
	for axis := range to.Rank() {
		// All divides the axis for two sides, and tracks the coordinate, which gives the third.
		stride, _ := sides[linear].Stride(axis)
		assignSides := func(firstValue, secondValue, coordinate int) (dst, src, index int) {
			var values [len(sides)]int
			values[first], values[second], values[linear] = firstValue, secondValue, coordinate*stride
			return values[0], values[1], values[2]
		}
		firstOffset, secondOffset := sides[first].Offset(), sides[second].Offset()
		var product []Nest
		for _, axisNest := range ListNests(layout.FromAxes(firstOffset, firstAxes[axis]), layout.FromAxes(secondOffset, secondAxes[axis]), 0) {
			for i := range axisNest.Loops {
				l := &axisNest.Loops[i]
				l.Dst, l.Src, l.Index = assignSides(l.Dst, l.Src, l.Index)
			}
			dst, src, index := assignSides(axisNest.Dst-firstOffset, axisNest.Src-secondOffset, axisNest.Index)
			for _, n := range nests {
				product = append(product, Nest{n.Dst + dst, n.Src + src, n.Index + index, slices.Concat(axisNest.Loops, n.Loops)})
			}
		}
		nests = product
	}
	for i := range nests {
		nests[i] = Normalize(nests[i])
	}
	return nests
}
