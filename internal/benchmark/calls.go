package benchmark

import (
	"bytes"
	"fmt"
	"math/rand/v2"

	"github.com/strided/strided"
)

// Calls are the implementations of one case, bound to one pair of buffers.
type Calls struct {
	DescribePlan func() string // Plan.String
	RunPlan      func()        // Plan.Run
	Copy         func()        // strided.Copy
	Permute      func()        // strided.Permute; nil unless the case is a permutation
	GoLoop       func()        // a hand-written nested loop; nil unless the case is a permutation
	BuiltinCopy  func()        // the baseline: Go's copy of the same number of bytes
}

// Bind plans c for two buffers. It runs the plan once and verifies a sample of the result.
func (c Case) Bind(dst, src []byte, opts ...strided.Option) (Calls, error) {
	bind, ok := binders[c.ElementBytes]
	if !ok {
		return Calls{}, fmt.Errorf("%s: ElementBytes = %d, expected 1, 2, 3, 4, 6, 8, 12 or 16", c.Name, c.ElementBytes)
	}
	calls, err := bind(c, dst, src, opts)
	if err != nil {
		return Calls{}, fmt.Errorf("%s: %w", c.Name, err)
	}
	sizeBytes := c.Bytes()
	calls.BuiltinCopy = func() { copy(dst[:sizeBytes], src) }
	return calls, c.compareSample(dst, src)
}

var binders = map[int]func(Case, []byte, []byte, []strided.Option) (Calls, error){
	1: bindTyped[uint8], 2: bindTyped[uint16], 3: bindTyped[[3]uint8], 4: bindTyped[float32],
	6: bindTyped[[3]uint16], 8: bindTyped[float64], 12: bindTyped[[3]float32], 16: bindTyped[complex128],
}

func bindTyped[T any](c Case, dstBytes, srcBytes []byte, opts []strided.Option) (Calls, error) {
	dst, src := castSlice[T](dstBytes), castSlice[T](srcBytes)
	to, from := c.Layouts()
	plan, err := strided.NewPlan[T](to, from, opts...)
	if err != nil {
		return Calls{}, err
	}
	clear(dst[:min(len(dst), to.Span())])
	if err := plan.Run(dst, src); err != nil {
		return Calls{}, err
	}
	// The same arguments have passed validation, so the timed calls cannot fail.
	calls := Calls{
		DescribePlan: plan.String,
		RunPlan:      func() { _ = plan.Run(dst, src) },
		Copy:         func() { _ = strided.Copy(dst, to, src, from, opts...) },
	}
	if c.IsPermutation() {
		array, shape, order := src[:c.Count()], c.Shape, c.Order
		calls.Permute = func() { _ = strided.Permute(dst, array, shape, order, opts...) }
		calls.GoLoop = newGoLoop(dst, array, c)
	}
	return calls, nil
}

// VerifyCall clears dst, makes the call, and compares 1,000 random elements with their source.
func (c Case) VerifyCall(dst, src []byte, call func()) error {
	to, _ := c.Layouts()
	clear(dst[:to.Span()*c.ElementBytes])
	call()
	return c.compareSample(dst, src)
}

func (c Case) compareSample(dst, src []byte) error {
	to, from := c.Layouts()
	shape, rng := to.Dimensions(), rand.New(rand.NewPCG(1, 1))
	coord := make([]int, len(shape))
	for range min(1000, to.Count()) {
		for axis, extent := range shape {
			coord[axis] = rng.IntN(extent)
		}
		actual, expected := dst[to.At(coord...)*c.ElementBytes:][:c.ElementBytes], src[from.At(coord...)*c.ElementBytes:][:c.ElementBytes]
		if !bytes.Equal(actual, expected) {
			return fmt.Errorf("%s: the element at %v is %#x, expected %#x", c.Name, coord, actual, expected)
		}
	}
	return nil
}
