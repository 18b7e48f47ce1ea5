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

func ExampleSplit() {
	// Interleaved 16-bit stereo becomes two planes of float32.
	pcm := tensor.FromSlice([]int16{0, 16384, -32768, 8192}, layout.RowMajor(2, 2))
	left, right, plane := make([]float32, 2), make([]float32, 2), layout.RowMajor(2, 1)
	planes := []tensor.Tensor{tensor.FromSlice(left, plane), tensor.FromSlice(right, plane)}
	err := tensor.Split(planes, pcm, -1, strided.Affine(0, []float32{0x1p-15}, nil))
	fmt.Println(left, right, err)
	// Output: [0 -1] [0.5 0.25] <nil>
}

func ExampleConcat() {
	joined := make([]float32, 6)
	err := tensor.Concat(tensor.FromSlice(joined, layout.RowMajor(2, 3)), []tensor.Tensor{
		tensor.FromSlice([]float32{1, 2, 4, 5}, layout.RowMajor(2, 2)),
		tensor.FromSlice([]int64{3, 6}, layout.RowMajor(2, 1)),
	}, 1)
	fmt.Println(joined, err)
	// Output: [1 2 3 4 5 6] <nil>
}

// drawParts returns the parts of an axis, which are often dense planes of one format.
func (g *generator) drawParts(shape []int, axis int, isSource bool) (parts []tensor.Tensor) {
	arePlanes, partShape := shape[axis] <= 80 && g.IntN(3) == 0, slices.Clone(shape)
	for remaining := shape[axis]; remaining > 0 || g.IntN(8) == 0; remaining -= partShape[axis] {
		if partShape[axis] = g.IntN(remaining + 1); arePlanes {
			partShape[axis] = min(remaining, 2-shape[axis]%2)
		}
		if arePlanes && len(parts) > 0 {
			parts = append(parts, g.allocateTensor(parts[0].DType, parts[0].BigEndian, layout.RowMajor(partShape...), isSource))
		} else {
			parts = append(parts, g.drawTensor(partShape, isSource))
		}
	}
	return parts
}

func forEachPartElement(parts []tensor.Tensor, axis int, visit func(part tensor.Tensor, partCoordinate, wholeCoordinate []int)) {
	start := 0
	for _, part := range parts {
		for c := range testutil.EnumerateCoordinates(part.Layout.Dimensions()) {
			wholeCoordinate := slices.Clone(c)
			wholeCoordinate[axis] += start
			visit(part, c, wholeCoordinate)
		}
		start += part.Layout.Dim(axis)
	}
}

func TestConcatMatchesReference(t *testing.T) {
	forEachSeed(t, 1500, func(t *testing.T, g *generator) {
		shape := g.drawShape(1)
		axis, dst := g.drawOneOf(g.IntN(len(shape)), len(shape)-1), g.drawTensor(shape, false)
		srcs := g.drawParts(shape, axis, true)
		if len(srcs) > 0 && g.IntN(8) == 0 {
			srcs[0] = dst.WithLayout(dst.Layout.Slice(axis, 0, srcs[0].Layout.Dim(axis), 1))
		}
		g.drawFormula(shape)
		e := g.newExpectation()
		forEachPartElement(srcs, axis, func(src tensor.Tensor, c, wholeCoordinate []int) {
			e.expectCopy(dst, wholeCoordinate, src, c, wholeCoordinate)
		})
		e.requireMet(t, tensor.Concat(dst, srcs, g.drawOneOf(axis, axis-len(shape)), g.opts...), append(srcs, dst)...)
	})
}

func TestSplitMatchesReference(t *testing.T) {
	forEachSeed(t, 1500, func(t *testing.T, g *generator) {
		shape := g.drawShape(1)
		axis := g.drawOneOf(g.IntN(len(shape)), len(shape)-1)
		dsts, src := g.drawParts(shape, axis, false), g.drawTensor(shape, true)
		if len(dsts) > 0 && !g.isAliased && src.Layout.IsInjective() && g.IntN(8) == 0 {
			dsts[0] = src.WithLayout(src.Layout.Slice(axis, 0, dsts[0].Layout.Dim(axis), 1))
		}
		g.drawFormula(shape)
		e := g.newExpectation()
		forEachPartElement(dsts, axis, func(dst tensor.Tensor, c, wholeCoordinate []int) {
			e.expectCopy(dst, c, src, wholeCoordinate, wholeCoordinate)
		})
		e.requireMet(t, tensor.Split(dsts, src, g.drawOneOf(axis, axis-len(shape)), g.opts...), append(dsts, src)...)
	})
}

func TestSplitAcceptsInterleavedDestinationsUnlessTheyShareBytes(t *testing.T) {
	for _, columnCount := range []int{3, 50} {
		values, matrix := make([]int32, 20*columnCount), layout.RowMajor(20, columnCount)
		for i := range values {
			values[i] = int32(i)
		}
		reversed := make([]int32, len(values))
		var dsts []tensor.Tensor
		for column := columnCount - 1; column >= 0; column-- {
			dsts = append(dsts, tensor.FromSlice(reversed, matrix.Slice(1, column, column+1, 1)))
		}
		require.NoError(t, tensor.Split(dsts, tensor.FromSlice(values, matrix), 1))
		expected, err := strided.Dense(values, matrix.Flip(1))
		require.NoError(t, err)
		require.Equal(t, expected, reversed)

		dsts[2].Data = dsts[2].Data[1:] // now its last byte is the first of dsts[1]
		err = tensor.Split(dsts, tensor.FromSlice(values, matrix), 1)
		require.ErrorIs(t, err, strided.ErrSelfOverlap)
		require.ErrorContains(t, err, "dsts[1] and dsts[2] share memory")
	}
}

func TestConcatAndSplitInvalidArguments(t *testing.T) {
	part := newTensor(make([]int16, 12), 4, 3)
	concat := func(axis int, srcs ...tensor.Tensor) func([]float32) error {
		return func(dst []float32) error { return tensor.Concat(newTensor(dst, 4, 6), srcs, axis) }
	}
	split := func(second tensor.Tensor) func([]float32) error {
		return func(dst []float32) error {
			return tensor.Split([]tensor.Tensor{newTensor(dst, 4, 3), second}, newTensor(make([]int8, 24), 4, 6), 1)
		}
	}
	huge := part.WithLayout(layout.RowMajor(1, 1).Broadcast(4, math.MaxInt/4))
	requireRejected(t, []invalidCall{
		{concat(2, part, part), strided.ErrShape, "axis = 2 is out of range for the 2 axes of dst"},
		{concat(-3, part, part), strided.ErrShape, "axis = -3"},
		{concat(1), strided.ErrShape, "add up to 0, expected 6"},
		{concat(1, part, part, part), strided.ErrShape, "the lengths of srcs on axis 1 add up to 9, expected 6"},
		{concat(1, huge, huge, huge, huge, huge), strided.ErrShape, "more than an int can count"},
		{concat(1, part, newTensor(make([]int16, 9), 3, 3)), strided.ErrShape, "srcs[1] has shape [3 3]"},
		{concat(1, part, newTensor(make([]int16, 12))), strided.ErrShape, "srcs[1] has shape [12]"},
		{concat(1, part, newTensor(make([]int16, 11), 4, 3)), strided.ErrBounds, "len(srcs[1].Data) = 22"},
		{concat(1, part, newTensor(make([]complex64, 12), 4, 3)), tensor.ErrDType, "srcs[1].DType = complex64"},
		{split(part.WithLayout(layout.RowMajor(3).Broadcast(4, 3))), strided.ErrSelfOverlap, "dsts[1]"},
		{split(tensor.Tensor{DType: tensor.Opaque(2), Layout: part.Layout, Data: part.Data}), tensor.ErrDType, "dsts[1].DType = opaque(2)"},
	})
}

func TestSplitPCMMatchesReference(t *testing.T) {
	forEachSeed(t, 300, func(t *testing.T, g *generator) {
		shape := []int{1 + g.IntN(g.drawOneOf(40, 1500)), 2 + g.IntN(8)}
		src := g.allocateTensor(g.drawOneOf(tensor.Int16, tensor.Int24), hostIsBigEndian, layout.RowMajor(shape...), false)
		// Planes at a pitch of whole cache lines admit non-temporal stores.
		pitch := g.drawOneOf(shape[0], intmath.RoundUp(shape[0], 16))
		planes, dsts := g.allocateTensor(tensor.Float32, hostIsBigEndian, layout.New(0, shape, []int{1, pitch}), false), []tensor.Tensor(nil)
		for channel := range shape[1] {
			dsts = append(dsts, planes.WithLayout(planes.Layout.Slice(1, channel, channel+1, 1)))
		}
		if g.IntN(4) > 0 {
			g.opts = append(g.opts, strided.Affine(0, []float32{-0.5}, nil))
			g.formula.getFactor = func([]int) float32 { return -0.5 }
		}
		e := g.newExpectation()
		expectAll(e, planes, src)
		e.requireMet(t, tensor.Split(dsts, src, 1, g.opts...), planes, src)
	})
}

func TestSplitPCMAppliesEveryFormula(t *testing.T) {
	samples, l := make([]int16, 200), layout.RowMajor(100, 2)
	for i := range samples {
		samples[i] = int16(i * 321)
	}
	for _, formula := range []strided.Option{
		strided.Affine(0, []float32{0.3}, []float32{7}), strided.Affine(0, []float64{0.3}, []float64{7}),
		strided.Affine(1, []float32{0.3, 2}, nil), strided.Normalize(0, 255, []float32{3}, []float32{7}),
	} {
		expected, actual := make([]float32, 200), make([]float32, 200)
		require.NoError(t, strided.Convert(expected, layout.ColumnMajor(100, 2), samples, l, formula))
		require.NoError(t, tensor.Split([]tensor.Tensor{newTensor(actual[:100], 100, 1), newTensor(actual[100:], 100, 1)}, tensor.FromSlice(samples, l), 1, formula))
		require.Equal(t, expected, actual)
	}
}

func TestConcatAndSplitOfLongRows(t *testing.T) {
	// With small caches the rows take non-temporal stores and several workers.
	for _, hasSmallCaches := range []bool{false, true} {
		if hasSmallCaches {
			useSmallCaches(t)
		}
		for _, shape := range [][2]int{{1, 900_003}, {2, 200_001}, {30, 70_001}, {9, 20_001}, {60, 1501}, {3001, 61}} {
			values, l, length := make([]int32, shape[0]*shape[1]), layout.RowMajor(shape[:]...), shape[1]/3
			for i := range values {
				values[i] = int32(i)
			}
			left, right, joined := make([]int32, shape[0]*length), make([]int32, shape[0]*(shape[1]-length)), make([]int32, len(values))
			parts := []tensor.Tensor{newTensor(left, shape[0], length), newTensor(right, shape[0], shape[1]-length)}
			require.NoError(t, tensor.Split(parts, tensor.FromSlice(values, l), 1, strided.Workers(min(1+shape[0]/20, 3))))
			expected, err := strided.Dense(values, l.Slice(1, length, shape[1], 1))
			require.NoError(t, err)
			require.True(t, slices.Equal(expected, right))
			require.NoError(t, tensor.Concat(tensor.FromSlice(joined, l), parts, 1, strided.Workers(min(1+shape[0]/20, 3))))
			require.True(t, slices.Equal(values, joined))
		}
	}
}

func TestConcatOfShortRowsAtEveryAlignment(t *testing.T) {
	forEachGuardedCase(t, 400, func(c *guardedCase) {
		lengths, rowBytes := make([]int, 1+c.IntN(11)), 0
		for i := range lengths {
			lengths[i] = 1 + c.IntN([]int{20, 70, 800}[c.IntN(3)])
			rowBytes += lengths[i]
		}
		rowCount := 1 + c.IntN(20000/rowBytes)
		rest, start := c.newSource(1, rowCount*rowBytes).Data, 0
		dst, expected := c.newDestination(1, rowCount, rowBytes)
		var srcs []tensor.Tensor
		for _, length := range lengths {
			srcs = append(srcs, tensor.Tensor{DType: dst.DType, Layout: layout.RowMajor(rowCount, length), Data: rest})
			for row := range rowCount {
				rest = rest[copy(expected[row*rowBytes+start:][:length], rest):]
			}
			start += length
		}
		c.requireExpected(t, tensor.Concat(dst, srcs, 1, c.drawWorkers()), append(srcs, dst)...)
	})
}
