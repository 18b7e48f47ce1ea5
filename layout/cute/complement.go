package cute

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// Complement returns the layout r, with ascending strides, that fills the gaps of a and repeats it:
//
//	the sums of an offset of a and an offset of r are 0 … k−1, each once
//
// where k is the least such number that is at least size. Leaves of a with stride 0 are ignored.
// It fails with [ErrNotInjective] if a is known not to be injective, and otherwise with [ErrNoLayout]
// if copies of a cannot fill its gaps, as for (2,2):(1,3).
func Complement(a Layout, size int) (Layout, error) {
	if size < 1 {
		return Layout{}, fmt.Errorf("%w: the complement of %v needs a size of at least 1, and size is %d", ErrInvalid, a, size)
	}
	nonZeroLeaves := slices.DeleteFunc(a.listLeaves(), func(m Layout) bool { return m.stride == 0 })
	var gaps []Layout
	var checked intmath.Checked
	coveredSize := 1
	for _, m := range sortByStride(nonZeroLeaves) {
		if m.stride < 0 {
			return Layout{}, fmt.Errorf("%w: %v has negative offsets, so it has no complement", ErrNoLayout, a)
		}
		if m.stride%coveredSize != 0 {
			if hasKnownCollision(nonZeroLeaves) {
				return Layout{}, fmt.Errorf("%w: %v is not injective, so it has no complement", ErrNotInjective, a)
			}
			return Layout{}, fmt.Errorf("%w: a complement of %v would leave gaps or overlap: stride %d is not a multiple of %d",
				ErrNoLayout, a, m.stride, coveredSize)
		}
		gaps = append(gaps, newLeaf(m.stride/coveredSize, coveredSize))
		if coveredSize = checked.Mul(m.Size(), m.stride); checked.Overflow {
			return Layout{}, fmt.Errorf("%w: the complement of %v overflows int", ErrTooLarge, a)
		}
	}
	return coalesceLeaves(append(gaps, newLeaf(intmath.CeilDiv(size, coveredSize), coveredSize)))
}

// A digit is a leaf, and the step of the index that moves along it.
type digit struct {
	Layout
	weight int
}

// sortByStride returns the leaves longer than 1 by ascending stride, and then by ascending size.
func sortByStride(leaves []Layout) []digit {
	digits := make([]digit, 0, len(leaves))
	weight := 1
	for _, m := range leaves {
		if m.Size() > 1 {
			digits = append(digits, digit{m, weight})
		}
		weight *= m.Size()
	}
	slices.SortStableFunc(digits, func(a, b digit) int {
		return cmp.Or(cmp.Compare(a.stride, b.stride), cmp.Compare(a.last, b.last))
	})
	return digits
}

// hasKnownCollision reports whether the leaves are known not to be injective. The exact question is
// NP-hard, so for a large layout it only counts offsets and tries each pair of leaves.
func hasKnownCollision(leaves []Layout) bool {
	digits, size := sortByStride(leaves), 1
	for i, m := range digits {
		size *= m.Size()
		if m.stride == 0 {
			return true
		}
		for _, n := range digits[:i] {
			if g := intmath.GCD(intmath.Abs(m.stride), intmath.Abs(n.stride)); intmath.Abs(m.stride)/g < n.Size() && intmath.Abs(n.stride)/g < m.Size() {
				return true
			}
		}
	}
	l := newFlatLayout(mergeLeaves(leaves))
	if size > l.Cosize() {
		return true
	}
	return size <= maxSearchSteps && !l.ToLayout(l.Cosize()-Swizzled{Layout: l}.Span()).IsInjective()
}
