package cute

import "fmt"

// RightInverse returns a layout r of the indices at which a has the offsets 0, 1, 2 and so on:
//
//	a.At(r.At(i)) == i for 0 ≤ i < r.Size()
//
// If a is injective and has no negative stride, r is maximal: r.Size() is not an offset of a.
// Without a stride of 1, r is 1:0.
func RightInverse(a Layout) Layout {
	var leaves []Layout
	size := 1
	for _, m := range sortByStride(a.listLeaves()) {
		if m.stride == size {
			leaves = append(leaves, newLeaf(m.Size(), m.weight))
			size *= m.Size()
		}
	}
	r := newFlatLayout(mergeLeaves(leaves))
	r.last = size - 1
	return r
}

// LeftInverse returns a layout r that maps each offset of a to its index:
//
//	r.At(a.At(i)) == i for 0 ≤ i < a.Size()
//
// Other offsets may map to any index. It fails with [ErrNotInjective] if a is not
// injective, and with [ErrNoLayout] if the inverse is a function that no layout computes.
func LeftInverse(a Layout) (Layout, error) {
	leaves := mergeLeaves(a.listLeaves())
	digits := sortByStride(leaves)
	if len(digits) == 0 {
		return Layout{}, nil
	}
	if digits[0].stride < 0 {
		return Layout{}, fmt.Errorf("%w: %v has negative offsets, so it has no left inverse", ErrNoLayout, a)
	}
	if inverse := invertNested(digits); inverse != nil {
		return coalesceLeaves(inverse)
	}
	if hasKnownCollision(leaves) {
		return Layout{}, fmt.Errorf("%w: %v is not injective, so it has no left inverse", ErrNotInjective, a)
	}
	return searchLeftInverse(a)
}

// invertNested extracts each digit from the offset by division, which works when every stride is a
// multiple of the one before it and exceeds the offsets of that leaf. Otherwise it returns nil.
func invertNested(digits []digit) []Layout {
	if digits[0].stride == 0 {
		return nil
	}
	leaves := []Layout{newLeaf(digits[0].stride, 0)}
	for i, m := range digits {
		radix := m.Size()
		if i+1 < len(digits) {
			next := digits[i+1].stride
			if radix = next / m.stride; next%m.stride != 0 || radix < m.Size() {
				return nil
			}
		}
		leaves = append(leaves, newLeaf(radix, m.weight))
	}
	return leaves
}
