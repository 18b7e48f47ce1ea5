package strided_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
)

func ExampleConvert() {
	weights := []float32{1, 2, 3.14159, 4, 5, 1e-3}
	halves := make([]strided.BFloat16, 6)
	err := strided.Convert(halves, layout.RowMajor(3, 2), weights, layout.RowMajor(2, 3).Transpose())
	fmt.Println(halves, err)
	// Output: [1 4 2 5 3.140625 0.0009994507] <nil>
}

func ExampleConvert_saturation() {
	values := []float64{0.5, 1.5, 2.5, -300, 300, math.NaN()}
	small, flat := make([]int8, len(values)), layout.RowMajor(len(values))
	err := strided.Convert(small, flat, values, flat)
	fmt.Println(small, err)
	// Output: [0 2 2 -128 127 0] <nil>
}

// drawConversion returns a case without buffers.
func (gen generator) drawConversion(maxCount int) conversionCase {
	shape := gen.drawShape(maxCount)
	return conversionCase{
		dstType: gen.drawIndex(len(numberTypes)), srcType: gen.drawIndex(len(numberTypes)),
		to: gen.drawView(shape, false), from: gen.drawView(shape, true), formula: gen.drawFormula(shape),
	}
}

func TestConvertBetweenAnyLayouts(t *testing.T) {
	property := func(t *rapid.T) {
		gen := newGenerator(t)
		c := gen.drawConversion(gen.drawOneOf(500, 8000, 50000))
		c.dst, c.allocation = gen.drawBuffer(c.to.Span()*numberTypes[c.dstType].Size, 1)
		c.src, _ = gen.drawBuffer(c.from.Span()*numberTypes[c.srcType].Size, 2)
		c.requireMatchesReference(t, gen.drawWorkers()...)
	}
	t.Run("temporal", func(t *testing.T) { checkProperty(t, 600, property) })
	t.Run("non-temporal", func(t *testing.T) {
		t.Cleanup(strided.SetTargetForTest(strided.ISA(), 80<<10, 1<<10))
		checkProperty(t, 600, property)
	})
}

func TestConvertOverlappingViews(t *testing.T) {
	checkProperty(t, 300, func(t *rapid.T) {
		gen := newGenerator(t)
		c, shiftBytes := gen.drawConversion(gen.drawOneOf(500, 20000)), gen.drawIndex(9)
		if isInPlace := gen.drawIndex(2) == 0; isInPlace {
			c.from, shiftBytes = c.to, 0
			for numberTypes[c.srcType].Size != numberTypes[c.dstType].Size {
				c.srcType = (c.srcType + 1) % len(numberTypes)
			}
		}
		c.dst, c.allocation = gen.drawBuffer(max(c.to.Span()*numberTypes[c.dstType].Size, c.from.Span()*numberTypes[c.srcType].Size+shiftBytes), 1)
		c.src = c.dst[shiftBytes:]
		c.requireMatchesReference(t)
	})
}

func TestConvertOnSeveralWorkers(t *testing.T) {
	const rowCount, columnCount = 777, 1031
	t.Cleanup(strided.SetTargetForTest(strided.ISA(), 1<<20, 1<<20))
	src, dst := fillRandom(make([]byte, rowCount*columnCount), 1), make([]byte, 4*rowCount*columnCount)
	for axis, from := range []layout.Layout{layout.RowMajor(rowCount, columnCount), layout.ColumnMajor(rowCount, columnCount)} {
		formula := referenceFormula{axis: axis, scaleOrMean: makeSequence[float32](from.Dim(axis)), biasOrStd: []float32{0.5}}
		conversionCase{findNumberType("float32"), findNumberType("uint8"), dst, dst, src, getRowMajor(from), from, formula}.requireMatchesReference(t, strided.Workers(3))
	}
}

// Short strided views take the plain loop for the pairs of types that have one.
func TestConvertShortViewsBetweenAllTypes(t *testing.T) {
	for dstType := range numberTypes {
		for srcType := range numberTypes {
			for _, shape := range [][]int{{1, 1}, {5, 3}, {2, 9}, {2, 5, 4, 3}, {2, 2, 2, 2, 5}} {
				to, from := layout.RowMajor(shape...).Flip(0), layout.ColumnMajor(shape...)
				dst, src := make([]byte, to.Span()*numberTypes[dstType].Size), fillRandom(make([]byte, from.Span()*numberTypes[srcType].Size), 1)
				conversionCase{dstType, srcType, dst, dst, src, to, from, referenceFormula{}}.requireMatchesReference(t)
			}
		}
	}
}

func TestConvertWithoutVectorKernelsOnSeveralWorkers(t *testing.T) {
	t.Cleanup(strided.SetTargetForTest("generic", 1<<20, 1<<20))
	to := layout.RowMajor(2, 251, 1031)
	src, dst := fillRandom(make([]byte, 2*to.Count()), 1), make([]byte, 8*to.Count())
	conversionCase{findNumberType("float64"), findNumberType("int16"), dst, dst, src, to, to.Flip(1), referenceFormula{}}.requireMatchesReference(t, strided.Workers(3))
}

func TestConvertToOwnTypeKeepsBits(t *testing.T) {
	const signalingNaN = 0x7f800001
	dst, l := make([]float32, 1), layout.RowMajor()
	require.NoError(t, strided.Convert(dst, l, []float32{math.Float32frombits(signalingNaN)}, l))
	require.EqualValues(t, signalingNaN, math.Float32bits(dst[0]))
}

func TestConvertInvalidArguments(t *testing.T) {
	l, one, three := layout.RowMajor(2, 3), []float32{1}, []float32{1, 2, 3}
	for _, c := range []struct {
		to       layout.Layout
		opts     []strided.Option
		expected error
		text     string
	}{
		{l, []strided.Option{strided.Affine(2, one, one)}, strided.ErrOption, "axis = 2 is out of range for shape [2 3]"},
		{l, []strided.Option{strided.Affine(-1, one, one)}, strided.ErrOption, "axis = -1"},
		{l, []strided.Option{strided.Affine(0, three, one)}, strided.ErrOption, "len(scale) = 3, expected 1 or 2 for axis 0 of shape [2 3]"},
		{l, []strided.Option{strided.Normalize(1, 255, three, nil)}, strided.ErrOption, "len(std) = 0"},
		{l, []strided.Option{strided.Affine(1, one, one), strided.Normalize(1, 255, one, one)}, strided.ErrOption, "not both"},
		{l, []strided.Option{strided.Affine(1, one, nil), strided.Scale(three, l)}, strided.ErrOption, "Affine or Scale, not both"},
		{l, []strided.Option{strided.Affine(1, one, []float32{})}, strided.ErrOption, "len(bias) = 0"},
		{l, []strided.Option{strided.Scale(three, l)}, strided.ErrBounds, "len(factors) = 3, expected at least 6"},
		{l, []strided.Option{strided.Scale(three, layout.RowMajor(3))}, strided.ErrOption, "l has shape [3], expected that of the elements, [2 3]"},
		{l, []strided.Option{strided.Scale(three, layout.Layout{})}, layout.ErrUnset, "Scale"},
		{l, []strided.Option{strided.Workers(0)}, strided.ErrOption, "Workers(0)"},
		{layout.RowMajor(3, 2), nil, strided.ErrShape, "[3 2]"},
		{layout.New(1, []int{2, 3}, []int{3, 1}), nil, strided.ErrBounds, "at least 7"},
		{layout.RowMajor(3).Broadcast(2, 3), nil, strided.ErrSelfOverlap, "not injective"},
		{layout.Layout{}, nil, layout.ErrUnset, ""},
	} {
		dst := make([]float32, 6)
		err := strided.Convert(dst, c.to, []uint8{1, 2, 3, 4, 5, 6}, l, c.opts...)
		require.ErrorIs(t, err, c.expected)
		require.ErrorContains(t, err, c.text)
		require.Equal(t, make([]float32, 6), dst)
	}
	for _, option := range []strided.Option{strided.Affine(0, one, one), strided.Truncate()} {
		require.ErrorIs(t, strided.Copy(make([]float32, 3), layout.RowMajor(3), three, layout.RowMajor(3), option), strided.ErrOption)
	}
}
