package tensor_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

func ExampleCopy() {
	// Big-endian 24-bit samples, as in an AIFF file, become float32 in [-1, 1).
	samples := tensor.Tensor{DType: tensor.Int24, Layout: layout.RowMajor(2), Data: []byte{0x40, 0, 0, 0xe0, 0, 0}, BigEndian: true}
	values := make([]float32, 2)
	err := tensor.Copy(tensor.FromSlice(values, samples.Layout), samples, strided.Affine(0, []float32{0x1p-23}, nil))
	fmt.Println(values, err)
	// Output: [0.5 -0.25] <nil>
}

func expectAll(e *expectation, dst, src tensor.Tensor) {
	for c := range testutil.EnumerateCoordinates(dst.Layout.Dimensions()) {
		e.expectCopy(dst, c, src, c, append([]int{}, c...))
	}
}

func TestCopyMatchesReference(t *testing.T) {
	forEachSeed(t, 600, func(t *testing.T, g *generator) {
		shape := g.drawShape(0)
		dst, src := g.drawTensor(shape, false), g.drawTensor(shape, true)
		g.drawFormula(shape)
		e := g.newExpectation()
		expectAll(e, dst, src)
		e.requireMet(t, tensor.Copy(dst, src, g.opts...), dst, src)
	})
}

// The root package tests the edge cases between the other types.
func TestCopyEdgeCasesOfBoolInt24AndComplex(t *testing.T) {
	memory := make([]byte, 4<<20)
	for from := tensor.Bool; from <= tensor.Complex128; from++ {
		edgeCases := getComponentFormat(from).ListEdgeCases()
		l := layout.RowMajor(len(edgeCases) / from.Size())
		if testing.Short() {
			l = l.Slice(0, 0, l.Count(), 1+l.Count()/1000)
		}
		for to := tensor.Bool; to <= tensor.Complex128; to++ {
			if !from.ConvertsTo(to) || !slices.ContainsFunc([]tensor.DType{from, to}, func(d tensor.DType) bool { return d == tensor.Bool || d == tensor.Int24 || d.IsComplex() }) {
				continue
			}
			g := generator{Rand: rand.New(rand.NewPCG(1, 2)), memory: memory}
			src, dst := g.allocateTensor(from, hostIsBigEndian, l, true), g.allocateTensor(to, to%2 == 0, l, false)
			copy(src.Data, edgeCases)
			e := g.newExpectation()
			expectAll(e, dst, src)
			e.requireMet(t, tensor.Copy(dst, src), dst, src)
		}
	}
}

func TestCopyInvalidArguments(t *testing.T) {
	src, l := newTensor(make([]int16, 6), 2, 3), layout.RowMajor(2, 3)
	copyFrom := func(src tensor.Tensor, opts ...strided.Option) func([]float32) error {
		return func(dst []float32) error { return tensor.Copy(tensor.FromSlice(dst, l), src, opts...) }
	}
	complexes := newTensor(make([]complex64, 6), 2, 3)
	requireRejected(t, []invalidCall{
		{copyFrom(tensor.Tensor{}), layout.ErrUnset, "src.Layout"},
		{copyFrom(tensor.Tensor{Layout: l}), tensor.ErrDType, "src.DType = DType(0)"},
		{copyFrom(tensor.Tensor{DType: 99, Layout: l}), tensor.ErrDType, "src.DType = DType(99)"},
		{copyFrom(tensor.Tensor{DType: tensor.Int24, Layout: l, Data: make([]byte, 17)}), strided.ErrBounds, "len(src.Data) = 17, expected at least 6 elements of 3 bytes"},
		{copyFrom(tensor.Tensor{DType: tensor.Opaque(math.MaxInt), Layout: l}), strided.ErrBounds, "len(src.Data) = 0"},
		{copyFrom(tensor.Tensor{DType: tensor.Opaque(4), Layout: l, Data: make([]byte, 24)}), tensor.ErrDType, "opaque(4) does not convert to dst.DType = float32"},
		{copyFrom(complexes), tensor.ErrDType, "complex64 does not convert"},
		{copyFrom(src.WithLayout(l.Transpose())), strided.ErrShape, "[3 2]"},
		{copyFrom(src, strided.Affine(-3, []float32{1}, nil)), strided.ErrOption, "axis = -3"},
		{func([]float32) error { return tensor.Copy(complexes, src, strided.Affine(0, []float32{1}, nil)) }, strided.ErrOption, "Affine applies to real numbers"},
		{func(dst []float32) error {
			return tensor.Copy(tensor.FromSlice(dst, layout.RowMajor(3).Broadcast(2, 3)), src)
		}, strided.ErrSelfOverlap, "not injective"},
	})
}

func TestEveryCallZeroPads(t *testing.T) {
	src, indices := newTensor([]int8{1, 2, 3}, 3, 1), newTensor([]int{0, 1, 2})
	for name, call := range map[string]func(dst tensor.Tensor) error{
		"Copy":   func(dst tensor.Tensor) error { return tensor.Copy(dst, src, strided.ZeroPad()) },
		"Concat": func(dst tensor.Tensor) error { return tensor.Concat(dst, []tensor.Tensor{src}, 0, strided.ZeroPad()) },
		"Split":  func(dst tensor.Tensor) error { return tensor.Split([]tensor.Tensor{dst}, src, 0, strided.ZeroPad()) },
		"Take":   func(dst tensor.Tensor) error { return tensor.Take(dst, src, indices, 0, strided.ZeroPad()) },
		"Put":    func(dst tensor.Tensor) error { return tensor.Put(dst, src, indices, 0, strided.ZeroPad()) },
		"Pad":    func(dst tensor.Tensor) error { return tensor.Pad(dst, src, tensor.Padding{}, strided.ZeroPad()) },
	} {
		dst, blocked := slices.Repeat([]float32{9}, 5), layout.RowMajorInterleaved(3, 1, 4, 0)
		require.ErrorIs(t, call(tensor.FromSlice(dst[:3], blocked)), strided.ErrBounds, name)
		require.NoError(t, call(tensor.FromSlice(dst, blocked)), name)
		require.Equal(t, []float32{1, 2, 3, 0, 9}, dst, name)
	}
}

func TestCallsDoNotAllocate(t *testing.T) {
	testutil.SkipIfRaceDetector(t)
	for _, rowCount := range []int{40, 4000} {
		wide, left, right := make([]float32, rowCount*48), make([]float32, rowCount*24), make([]int16, rowCount*24)
		indices, one := make([]int64, 24), strided.Workers(1)
		for name, call := range map[string]func(wide, left, right tensor.Tensor) error{
			"Copy": func(_, left, right tensor.Tensor) error { return tensor.Copy(left, right, one) },
			"Concat": func(wide, left, right tensor.Tensor) error {
				return tensor.Concat(wide, []tensor.Tensor{left, right}, 1, one)
			},
			"Split": func(wide, left, right tensor.Tensor) error {
				return tensor.Split([]tensor.Tensor{left, right}, wide, 1, one)
			},
			"Take": func(wide, _, right tensor.Tensor) error { return tensor.Take(right, wide, newTensor(indices), 1, one) },
			"Put":  func(wide, left, _ tensor.Tensor) error { return tensor.Put(wide, left, newTensor(indices), 1, one) },
			"Pad": func(wide, left, _ tensor.Tensor) error {
				return tensor.Pad(wide, left, tensor.Padding{Mode: tensor.PadReflect, Before: []int{0, 9}}, one)
			},
		} {
			run := func() {
				if err := call(newTensor(wide, rowCount, 48), newTensor(left, rowCount, 24), newTensor(right, rowCount, 24)); err != nil {
					t.Fatal(err)
				}
			}
			// The tuner allocates for each schedule that it tries, so take the best of a few rounds.
			allocationCount := math.Inf(1)
			for round := 0; round < 20 && allocationCount > 0; round++ {
				allocationCount = testing.AllocsPerRun(10, run)
			}
			require.Zero(t, allocationCount, "%s of %d rows", name, rowCount)
		}
	}
}
