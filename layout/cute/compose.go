package cute

import (
	"fmt"
	"math"

	"github.com/strided/strided/internal/intmath"
)

// Compose returns the layout r that nests as b does, each leaf perhaps split further, with
//
//	r.At(i) == a.At(b.At(i)) for 0 ≤ i < b.Size()
//
// It fails with [ErrNoLayout] if there is none. It succeeds on some inputs that CuTe's rules of
// divisibility reject, such as (4,2,8):(3,12,97) with 3:3, and rejects those for which CuTe returns
// a layout that violates the law.
func Compose(a Layout, b Tiler) (Layout, error) { return applyTiler(a, b, composeLayouts) }

func composeLayouts(a, b Layout) (Layout, error) {
	c, err := newComposer(a, b)
	var r Layout
	if err == nil {
		r, err = c.composeMode(b)
	}
	if err == nil {
		err = c.checkSums()
	}
	if err != nil {
		return Layout{}, fmt.Errorf("%w, in %v composed with %v", err, a, b)
	}
	return r, nil
}

// A composer finds a∘b. An index of a is a number in mixed radix, and a is linear except where a
// sum of indices carries from one digit into the next. So the composer divides each leaf of b into
// runs on which a is linear, which is the only candidate, and then checks that the runs add up.
type composer struct {
	a         Layout   // flat, with no two leaves that merge
	carries   []int    // the index at which each leaf of a, after the first, takes its first step
	runs      []Layout // the linear runs of b found so far
	stepCount int
}

func newComposer(a, b Layout) (*composer, error) {
	for _, m := range b.listLeaves() {
		if m.stride < 0 && m.Size() > 1 {
			return nil, fmt.Errorf("%w: %v gives negative indices", ErrNoLayout, m)
		}
	}
	leaves := a.listLeaves()
	tail := leaves[len(leaves)-1]
	leaves = mergeLeaves(leaves)
	// Indices past the size continue along the last leaf, even one of size 1.
	if len(leaves) == 0 && b.Cosize() == 1 {
		leaves = append(leaves, Layout{})
	} else if tail.Size() == 1 && b.Cosize() > a.Size() && (len(leaves) == 0 || !leaves[len(leaves)-1].isContiguousWith(tail)) {
		leaves = append(leaves, tail)
	}
	c := &composer{a: Layout{modes: leaves}}
	var checked intmath.Checked
	size, extent := 1, 0
	for _, m := range leaves[:len(leaves)-1] {
		size *= m.Size()
		extent += m.Cosize() - 1
		c.carries = append(c.carries, size)
	}
	checked.Add(extent, intmath.Abs(checked.Mul((b.Cosize()-1)/size, leaves[len(leaves)-1].stride)))
	if checked.Overflow {
		return nil, fmt.Errorf("%w: an offset overflows int", ErrTooLarge)
	}
	return c, nil
}

func (c *composer) composeMode(b Layout) (Layout, error) {
	if b.modes == nil {
		return c.composeLeaf(b)
	}
	modes := make([]Layout, len(b.modes))
	for i, m := range b.modes {
		var err error
		if modes[i], err = c.composeMode(m); err != nil {
			return Layout{}, err
		}
	}
	return validateLayout(Layout{modes: modes})
}

func (c *composer) composeLeaf(b Layout) (Layout, error) {
	if b.Size() == 1 {
		return newLeaf(1, c.getUnitStride(b.stride)), nil
	}
	var runLeaves []Layout
	for size, stride := b.Size(), b.stride; size > 1; {
		n, err := c.measureLinearRun(size, stride)
		if err != nil {
			return Layout{}, err
		}
		if size%n != 0 {
			return Layout{}, fmt.Errorf("%w: along %v the stride changes after %d of %d indices, which is not a divisor",
				ErrNoLayout, b, n, size)
		}
		c.runs = append(c.runs, newLeaf(n, stride))
		runLeaves = append(runLeaves, newLeaf(n, c.a.At(stride)))
		size, stride = size/n, stride*n
	}
	return validateLayout(newFlatLayout(runLeaves))
}

// getUnitStride is the stride that pycute gives a leaf of size 1. Any would satisfy the law; this one
// makes results print as they do there.
func (c *composer) getUnitStride(stride int) int {
	if stride <= 0 {
		return 0
	}
	if product, ok := intmath.MulChecked(intmath.CeilDiv(stride, c.getLastCarry()), c.a.modes[len(c.carries)].stride); ok {
		return product
	}
	return 0
}

func (c *composer) getLastCarry() int {
	if len(c.carries) == 0 {
		return 1
	}
	return c.carries[len(c.carries)-1]
}

// computePeriod is the number of steps of the given stride after which the carries repeat.
func (c *composer) computePeriod(stride int) int {
	return c.getLastCarry() / intmath.GCD(c.getLastCarry(), stride)
}

// measureLinearRun returns the least i with a(i·stride) ≠ i·a(stride), or size if none is below it.
// It jumps from carry to carry; all but the last of them canceled each other, so they are few.
func (c *composer) measureLinearRun(size, stride int) (int, error) {
	step := c.a.At(stride)
	for i := 1; i < c.computePeriod(stride); c.stepCount++ {
		if c.stepCount > maxSearchSteps {
			return 0, errCarriesCancel
		}
		jump := math.MaxInt
		for _, carry := range c.carries {
			if rest := stride % carry; rest > 0 {
				jump = min(jump, intmath.CeilDiv(carry-i*stride%carry, rest))
			}
		}
		if jump >= size-i {
			break
		}
		i += jump
		var checked intmath.Checked
		if c.a.At(i*stride) != checked.Mul(i, step) || checked.Overflow {
			return i, nil
		}
	}
	return size, nil
}

var errCarriesCancel = fmt.Errorf("%w: carries still cancel after %d steps", ErrUndecided, maxSearchSteps)

// checkSums decides whether a of a sum of one index from each run is the sum of a of each.
func (c *composer) checkSums() error {
	var indices, offsets Layout
	total := 1
	for _, run := range c.runs {
		if period := c.computePeriod(run.stride); period > 1 {
			size := min(run.last, period) + 1
			indices.modes = append(indices.modes, newLeaf(size, run.stride))
			offsets.modes = append(offsets.modes, newLeaf(size, c.a.At(run.stride)))
			total *= size
		}
	}
	if len(indices.modes) < 2 || !c.canCarry(indices.modes) {
		return nil
	}
	// The last index causes every carry, so it violates the law unless they cancel. From there a step
	// coprime to total samples the indices evenly, and covers all of them if total is small.
	step := total/8*5 + 1
	for intmath.GCD(step, total) != 1 {
		step++
	}
	i := total - 1
	for range min(total, maxSearchSteps) {
		if index := indices.At(i); c.a.At(index) != offsets.At(i) {
			return fmt.Errorf("%w: the modes interfere: index %d has offset %d, but the offsets of its parts add up to %d",
				ErrNoLayout, index, c.a.At(index), offsets.At(i))
		}
		if i -= step; i < 0 {
			i += total
		}
	}
	if total > maxSearchSteps {
		return errCarriesCancel
	}
	return nil
}

func (c *composer) canCarry(runs []Layout) bool {
	for _, carry := range c.carries {
		sum := 0
		for _, run := range runs {
			sum += run.last * (run.stride % carry)
		}
		if sum >= carry {
			return true
		}
	}
	return false
}
