package tensor_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

func ExamplePad() {
	src := tensor.FromSlice([]int32{1, 2, 3}, layout.RowMajor(3))
	for mode := tensor.PadConstant; mode <= tensor.PadWrap; mode++ {
		padded := make([]int32, 10)
		err := tensor.Pad(tensor.FromSlice(padded, layout.RowMajor(10)), src, tensor.Padding{Mode: mode, Before: []int{2}})
		fmt.Println(mode, padded, err)
	}
	// Output:
	// constant [0 0 1 2 3 0 0 0 0 0] <nil>
	// edge [1 1 1 2 3 3 3 3 3 3] <nil>
	// reflect [3 2 1 2 3 2 1 2 3 2] <nil>
	// wrap [2 3 1 2 3 1 2 3 1 2] <nil>
}

// findPaddedIndex folds a position into [0, length) one reflection or period at a time. It returns -1
// for a constant.
func findPaddedIndex(mode tensor.PadMode, position, length int) int {
	for position < 0 || position >= length {
		switch {
		case mode == tensor.PadConstant:
			return -1
		case mode == tensor.PadEdge || length == 1:
			position = min(max(position, 0), length-1)
		case mode == tensor.PadWrap && position < 0:
			position += length
		case mode == tensor.PadWrap:
			position -= length
		case position < 0:
			position = -position
		default:
			position = 2*(length-1) - position
		}
	}
	return position
}

func TestPadMatchesReference(t *testing.T) {
	forEachSeed(t, 2500, func(t *testing.T, g *generator) {
		dstShape := g.drawShape(0)
		srcShape, padding := slices.Clone(dstShape), tensor.Padding{Mode: tensor.PadMode(g.IntN(4)), Before: make([]int, len(dstShape))}
		for axis, length := range dstShape {
			if length > 0 {
				srcShape[axis] = max(g.drawOneOf(length, length-1, length-2, g.IntN(length+1)), min(int(padding.Mode), 1))
				padding.Before[axis] = g.IntN(length - srcShape[axis] + 1)
			}
		}
		var dst, src tensor.Tensor
		if g.isAliased {
			dst, src = g.drawTensor(dstShape, false), g.drawTensor(srcShape, true)
		} else {
			src, dst = g.drawTensor(srcShape, true), g.drawTensor(dstShape, false)
		}
		if g.IntN(12) == 0 {
			src = dst.WithLayout(dst.Layout.Subview(padding.Before, srcShape))
		}
		if g.IntN(2) == 0 {
			padding.Value = g.drawTensor(g.drawOneOf(nil, []int{1}), true)
		}
		g.drawFormula(srcShape)

		e, srcCoordinate := g.newExpectation(), make([]int, len(srcShape))
		for c := range testutil.EnumerateCoordinates(dstShape) {
			for axis := range c {
				srcCoordinate[axis] = findPaddedIndex(padding.Mode, c[axis]-padding.Before[axis], srcShape[axis])
			}
			switch {
			case !slices.Contains(srcCoordinate, -1):
				e.expectCopy(dst, c, src, srcCoordinate, srcCoordinate)
			case padding.Value.DType != 0:
				e.expectCopy(dst, c, padding.Value, make([]int, padding.Value.Layout.Rank()), nil)
			default:
				clear(e.getElement(e.expected, dst, c))
			}
		}
		e.requireMet(t, tensor.Pad(dst, src, padding, g.opts...), dst, src)
	})
}

func TestPadOfManyRowsOnSeveralWorkers(t *testing.T) {
	useSmallCaches(t)
	for _, width := range []int{37, 301} {
		values, dstShape := make([]int32, 41*50*width), []int{41, 55, width + 3}
		for i := range values {
			values[i] = int32(i)
		}
		for mode := tensor.PadConstant; mode <= tensor.PadWrap; mode++ {
			// A column-major destination takes the planned copies, which the test above checks.
			expected, actual := make([]int32, intmath.Product(dstShape)), make([]int32, intmath.Product(dstShape))
			src, padding := newTensor(values, 41, 50, width), tensor.Padding{Mode: mode, Before: []int{0, 2, 1}, Value: newTensor([]int32{-1})}
			require.NoError(t, tensor.Pad(tensor.FromSlice(actual, layout.ColumnMajor(dstShape...)), src, padding))
			require.NoError(t, strided.CopyToDense(expected, actual, layout.ColumnMajor(dstShape...)))
			require.NoError(t, tensor.Pad(newTensor(actual, dstShape...), src, padding, strided.Workers(3)))
			require.True(t, slices.Equal(expected, actual), mode)
		}
	}
}

func TestPadInvalidArguments(t *testing.T) {
	src := newTensor(make([]int16, 6), 2, 3)
	pad := func(src tensor.Tensor, padding tensor.Padding) func([]float32) error {
		return func(dst []float32) error { return tensor.Pad(newTensor(dst, 4, 6), src, padding) }
	}
	requireRejected(t, []invalidCall{
		{pad(src, tensor.Padding{Mode: 4}), strided.ErrOption, "padding.Mode = 4"},
		{pad(src, tensor.Padding{Before: []int{1}}), strided.ErrShape, "len(padding.Before) = 1, expected 2"},
		{pad(src, tensor.Padding{Before: []int{0, -1}}), strided.ErrShape, "padding.Before[1] = -1"},
		{pad(src, tensor.Padding{Before: []int{0, 4}}), strided.ErrShape, "dst has length 6 on axis 1, expected at least padding.Before[1] = 4 plus the length of src, 3"},
		{pad(src, tensor.Padding{Before: []int{math.MaxInt, 0}}), strided.ErrShape, "dst has length 4 on axis 0"},
		{pad(newTensor(make([]int16, 6)), tensor.Padding{}), strided.ErrShape, "expected equal ranks"},
		{pad(newTensor([]int16{}, 2, 0), tensor.Padding{Mode: tensor.PadEdge}), strided.ErrShape, "src has length 0 on axis 1, which mode edge cannot extend"},
		{pad(src, tensor.Padding{Value: src}), strided.ErrShape, "padding.Value has shape [2 3], expected one element"},
		{pad(src, tensor.Padding{Value: newTensor([]complex64{1})}), tensor.ErrDType, "padding.Value.DType = complex64"},
		{pad(src, tensor.Padding{Value: tensor.Tensor{DType: tensor.Int8}}), layout.ErrUnset, "padding.Value.Layout"},
	})
}

// Borders of up to two lanes are shuffles, and beyond the cache rows pass through a buffer of one page.
func TestPadOfDenseRowsAtEveryWidthAndAlignment(t *testing.T) {
	forEachGuardedCase(t, 800, func(c *guardedCase) {
		mode, size, width := tensor.PadMode(c.IntN(4)), 1+c.IntN(9), 1+c.IntN([]int{18, 90, 450}[c.IntN(3)])
		left, right, height := c.IntN(min(width, 17)), c.IntN(min(width, 17)), 1+c.IntN(12000/((width+32)*size))
		src := c.newSource(size, 2, height, width)
		dst, expected := c.newDestination(size, 2, height+2, left+width+right)
		clear(expected)
		for at := range testutil.EnumerateCoordinates(dst.Layout.Dimensions()) {
			if y, x := findPaddedIndex(mode, at[1]-1, height), findPaddedIndex(mode, at[2]-left, width); x >= 0 && y >= 0 {
				copy(expected[dst.Layout.At(at...)*size:][:size], src.Data[src.Layout.At(at[0], y, x)*size:])
			}
		}
		c.requireExpected(t, tensor.Pad(dst, src, tensor.Padding{Mode: mode, Before: []int{0, 1, left}}, c.drawWorkers()), dst, src)
	})
}

func TestPadOfWideElementsWritesZerosWithoutAllocating(t *testing.T) {
	testutil.SkipIfRaceDetector(t)
	for _, size := range []int{17, 300} {
		input, output := slices.Repeat([]byte{1}, 2*size), slices.Repeat([]byte{7}, 3*size)
		dst := tensor.Tensor{DType: tensor.Opaque(size), Layout: layout.RowMajor(3), Data: output}
		src := tensor.Tensor{DType: dst.DType, Layout: layout.RowMajor(2).Flip(0), Data: input}
		var err error
		require.Zero(t, testing.AllocsPerRun(100, func() { err = tensor.Pad(dst, src, tensor.Padding{}, strided.Workers(1)) }))
		require.NoError(t, err)
		require.Equal(t, append(input, make([]byte, size)...), output)
	}
}
