package cute

import "fmt"

// A Tiler is the second operand of [Compose], [LogicalProduct] and the divisions: a [Layout] or a
// [Tile], which applies to the whole first operand, or a [ByMode].
type Tiler interface {
	// applyOperation runs op on each pair of a mode of a and the layout that the tiler has for it.
	applyOperation(a Layout, op operation) (Layout, error)
}

type operation func(a, b Layout) (Layout, error)

// Tile stands for the layout n:1, which is n consecutive indices.
type Tile int

// ByMode applies its entry k to mode k of the first operand, and leaves any further modes unchanged.
type ByMode []Tiler

func (l Layout) applyOperation(a Layout, op operation) (Layout, error) { return op(a, l) }

func (t Tile) applyOperation(a Layout, op operation) (Layout, error) {
	b, err := buildLayout(Int(int(t)), Int(1))
	if err != nil {
		return Layout{}, err
	}
	return op(a, b)
}

func (t ByMode) applyOperation(a Layout, op operation) (Layout, error) {
	if len(t) == 0 || len(t) > a.Rank() {
		return Layout{}, fmt.Errorf("%w: ByMode has %d entries, expected from 1 to the rank of %v, which is %d", ErrInvalid, len(t), a, a.Rank())
	}
	modes := a.Modes()
	for i, b := range t {
		var err error
		if modes[i], err = applyTiler(modes[i], b, op); err != nil {
			return Layout{}, err
		}
	}
	return validateLayout(Layout{modes: modes})
}

func applyTiler(a Layout, b Tiler, op operation) (Layout, error) {
	if b == nil {
		return Layout{}, fmt.Errorf("%w: the tiler for %v is nil", ErrInvalid, a)
	}
	return b.applyOperation(a, op)
}
