package cute

import "github.com/strided/strided/internal/intmath"

// Coalesce returns the flat layout with the fewest leaves that has l's size and l's offsets:
//
//	Coalesce(l).At(i) == l.At(i) for 0 ≤ i < l.Size()
func Coalesce(l Layout) Layout {
	flat := newFlatLayout(mergeLeaves(l.listLeaves()))
	flat.last = l.last
	return flat
}

// mergeLeaves drops the leaves of size 1 and merges contiguous ones, in place.
func mergeLeaves(leaves []Layout) []Layout {
	merged := leaves[:0]
	for _, m := range leaves {
		switch end := len(merged) - 1; {
		case m.Size() == 1:
		case end >= 0 && merged[end].isContiguousWith(m):
			merged[end] = newLeaf(merged[end].Size()*m.Size(), merged[end].stride)
		default:
			merged = append(merged, m)
		}
	}
	return merged
}

// isContiguousWith reports whether the leaf next starts at the offset that follows the last index of the leaf l.
func (l Layout) isContiguousWith(next Layout) bool {
	var checked intmath.Checked
	return checked.Mul(l.Size(), l.stride) == next.stride && !checked.Overflow
}

// newFlatLayout wraps leaves as CuTe does: none gives 1:0, and one gives a leaf. It leaves the size unset.
func newFlatLayout(leaves []Layout) Layout {
	switch len(leaves) {
	case 0:
		return Layout{}
	case 1:
		return leaves[0]
	}
	return Layout{modes: leaves}
}

// coalesceLeaves is Coalesce of leaves that may be beyond the package's limits.
func coalesceLeaves(leaves []Layout) (Layout, error) {
	l, err := validateLayout(newFlatLayout(leaves))
	return Coalesce(l), err
}
