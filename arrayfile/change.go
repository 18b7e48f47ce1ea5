package arrayfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

// A Change is what [Rewrite] does to one array. The zero value copies the array.
type Change struct {
	Axes    []int          // as in NumPy's transpose, negative from the end; nil keeps the order
	Pattern string         // in place of Axes; see [layout.Layout.Rearrange]
	Sizes   map[string]int // the lengths that Pattern leaves open
	DType   tensor.DType   // converts to this type, little-endian; zero keeps the type
	Omit    bool           // leaves the array out
}

func (c Change) keepsData() bool { return c.Axes == nil && c.Pattern == "" && c.DType == 0 }

// getView returns the elements of the changed array as a view of a's data.
func (c Change) getView(a *storedArray) (layout.Layout, error) {
	view, err := a.getLayout()
	switch {
	case err != nil:
		return view, err
	case c.Axes != nil && c.Pattern != "":
		return view, errors.New("both Change.Axes and Change.Pattern are set, expected at most one")
	case c.Pattern != "":
		view = view.Rearrange(c.Pattern, c.Sizes)
	case c.Axes != nil:
		order, err := resolveAxes(c.Axes, a.shape)
		if err != nil {
			return view, err
		}
		view = view.Transpose(order...)
	}
	return view, view.Err()
}

// resolveAxes makes negative axes positive. Its errors quote the axes as given.
func resolveAxes(axes, shape []int) ([]int, error) {
	rank := len(shape)
	if len(axes) != rank {
		return nil, fmt.Errorf("shape %v has %d axes, but the order %v has %d", shape, rank, axes, len(axes))
	}
	var order []int
	for _, axis := range axes {
		if axis < -rank || axis >= rank {
			return nil, fmt.Errorf("shape %v has no axis %d: axes count from 0 to %d, or from %d to -1", shape, axis, rank-1, -rank)
		}
		if axis = (axis + rank) % rank; slices.Contains(order, axis) {
			return nil, fmt.Errorf("the order %v has axis %d twice", axes, axis)
		}
		order = append(order, axis)
	}
	return order, nil
}
