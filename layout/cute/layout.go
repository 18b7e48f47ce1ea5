package cute

import (
	"fmt"
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// A Layout maps indices and coordinates to offsets. It is a leaf size:stride, or a list of Layouts,
// which are its modes. The zero value is 1:0.
type Layout struct {
	last   int      // the size minus 1, which makes the zero value valid
	stride int      // of a leaf
	modes  []Layout // nil for a leaf
}

func newLeaf(size, stride int) Layout { return Layout{last: size - 1, stride: stride} }

// New returns shape:stride. The two must be congruent, and each size must be at least 1.
func New(shape, stride Tuple) (Layout, error) {
	for _, t := range []Tuple{shape, stride} {
		if err := t.validate(); err != nil {
			return Layout{}, err
		}
	}
	return buildLayout(shape, stride)
}

func buildLayout(shape, stride Tuple) (Layout, error) {
	if len(shape.items) != len(stride.items) {
		return Layout{}, fmt.Errorf("%w: shape %v and stride %v are not congruent", ErrInvalid, shape, stride)
	}
	if shape.items == nil {
		if shape.value < 1 {
			return Layout{}, fmt.Errorf("%w: size %d must be at least 1", ErrInvalid, shape.value)
		}
		return validateLayout(newLeaf(shape.value, stride.value))
	}
	modes := make([]Layout, len(shape.items))
	for i := range modes {
		var err error
		if modes[i], err = buildLayout(shape.items[i], stride.items[i]); err != nil {
			return Layout{}, err
		}
	}
	return validateLayout(Layout{modes: modes})
}

// Compact returns the layout of the given shape that maps each index to itself: CuTe's default,
// which is column-major.
func Compact(shape Tuple) (Layout, error) {
	if err := shape.validate(); err != nil {
		return Layout{}, err
	}
	var checked intmath.Checked // an overflow here is one of the size too, which buildLayout reports
	next := 1
	var assignStrides func(t Tuple) Tuple
	assignStrides = func(t Tuple) Tuple {
		if t.items == nil {
			stride := next
			next = checked.Mul(next, t.value)
			return Int(stride)
		}
		items := make([]Tuple, len(t.items))
		for i, item := range t.items {
			items[i] = assignStrides(item)
		}
		return Tuple{items: items}
	}
	return buildLayout(shape, assignStrides(shape))
}

// Join returns the layout whose modes are the given ones, as CuTe's make_layout(a, b, …) does.
func Join(modes ...Layout) (Layout, error) {
	if len(modes) == 0 {
		return Layout{}, fmt.Errorf("%w: Join needs at least one mode", ErrInvalid)
	}
	return validateLayout(Layout{modes: slices.Clone(modes)})
}

// validateLayout sets l's size, and rejects an l beyond the package's limits. Every Layout that
// the package returns has passed it, so offsets within the size never overflow.
func validateLayout(l Layout) (Layout, error) {
	leaves := l.listLeaves()
	if len(leaves) > MaxLeaves {
		return Layout{}, errTooLong
	}
	if l.Depth() > MaxDepth {
		return Layout{}, errTooDeep
	}
	var checked intmath.Checked
	size, cosize := 1, 1
	for _, m := range leaves {
		size = checked.Mul(size, m.Size())
		cosize = checked.Add(cosize, intmath.Abs(checked.Mul(m.last, m.stride)))
	}
	if checked.Overflow {
		return Layout{}, fmt.Errorf("%w: the size or an offset of %v overflows int", ErrTooLarge, l)
	}
	l.last = size - 1
	return l, nil
}

// Size returns the number of indices: the product of the shape.
func (l Layout) Size() int { return l.last + 1 }

// Cosize returns the distance from the lowest offset to the highest, plus one.
func (l Layout) Cosize() int {
	if l.modes == nil {
		return l.last*intmath.Abs(l.stride) + 1
	}
	cosize := 1
	for _, m := range l.modes {
		cosize += m.Cosize() - 1
	}
	return cosize
}

// Rank returns the number of top-level modes. A leaf has one, itself.
func (l Layout) Rank() int { return max(1, len(l.modes)) }

// Depth returns how deeply the shape nests: 0 for a leaf, 1 for a flat list.
func (l Layout) Depth() int {
	depth := 0
	for _, m := range l.modes {
		depth = max(depth, m.Depth()+1)
	}
	return depth
}

// Modes returns the top-level modes.
func (l Layout) Modes() []Layout {
	if l.modes == nil {
		return []Layout{l}
	}
	return slices.Clone(l.modes)
}

// Mode returns top-level mode i. It panics out of range, as indexing does.
func (l Layout) Mode(i int) Layout { return l.Modes()[i] }

// Shape returns the sizes of the leaves, nested as l is.
func (l Layout) Shape() Tuple { return l.mapLeaves(Layout.Size) }

// Stride returns the strides of the leaves, nested as l is.
func (l Layout) Stride() Tuple { return l.mapLeaves(func(m Layout) int { return m.stride }) }

// mapLeaves calls value on each leaf from left to right.
func (l Layout) mapLeaves(value func(Layout) int) Tuple {
	if l.modes == nil {
		return Int(value(l))
	}
	items := make([]Tuple, len(l.modes))
	for i, m := range l.modes {
		items[i] = m.mapLeaves(value)
	}
	return Tuple{items: items}
}

// String prints l as CuTe does, without the underscores of static integers.
func (l Layout) String() string { return l.Shape().String() + ":" + l.Stride().String() }

// At returns the offset of an index. As in CuTe, an index past the size continues along the last
// leaf. At panics if the index is negative.
func (l Layout) At(index int) int {
	if index < 0 {
		panic(fmt.Sprintf("cute: At: index %d must be at least 0", index))
	}
	if l.modes == nil {
		return index * l.stride
	}
	offset, end := 0, len(l.modes)-1
	for _, m := range l.modes[:end] {
		offset += m.At(index % m.Size())
		index /= m.Size()
	}
	return offset + l.modes[end].At(index)
}

// AtCoord returns the offset of a coordinate, as CuTe's crd2idx does. The coordinate nests as the
// shape does, except that an index may stand for any mode, at any level.
func (l Layout) AtCoord(coord Tuple) (int, error) {
	if coord.items == nil {
		if err := l.checkIndex(coord.value); err != nil {
			return 0, err
		}
		return l.At(coord.value), nil
	}
	if len(coord.items) != l.Rank() {
		return 0, fmt.Errorf("%w: coordinate %v must have the structure of shape %v", ErrInvalid, coord, l.Shape())
	}
	offset := 0
	for i, m := range l.Modes() {
		part, err := m.AtCoord(coord.items[i])
		if err != nil {
			return 0, err
		}
		offset += part
	}
	return offset, nil
}

// Coord splits an index into a coordinate that nests as the shape does, as CuTe's idx2crd does.
func (l Layout) Coord(index int) (Tuple, error) {
	if err := l.checkIndex(index); err != nil {
		return Tuple{}, err
	}
	return l.mapLeaves(func(m Layout) int {
		part := index % m.Size()
		index /= m.Size()
		return part
	}), nil
}

func (l Layout) checkIndex(index int) error {
	if index < 0 || index > l.last {
		return fmt.Errorf("%w: index %d is outside shape %v", ErrInvalid, index, l.Shape())
	}
	return nil
}

// listLeaves lists the leaves from left to right.
func (l Layout) listLeaves() []Layout { return l.appendLeaves(make([]Layout, 0, 8)) }

func (l Layout) appendLeaves(leaves []Layout) []Layout {
	if l.modes == nil {
		return append(leaves, l)
	}
	for _, m := range l.modes {
		leaves = m.appendLeaves(leaves)
	}
	return leaves
}
