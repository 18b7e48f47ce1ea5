package strided_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

func ExampleAffine() {
	// Each row of the quantized matrix has its own scale.
	quantized, matrix := []int8{1, 2, 3, -4, -5, -6}, layout.RowMajor(2, 3)
	weights := make([]float32, 6)
	err := strided.Convert(weights, matrix, quantized, matrix, strided.Affine(0, []float32{0.5, 10}, nil))
	fmt.Println(weights, err)
	// Output: [0.5 1 1.5 -40 -50 -60] <nil>
}

func ExampleNormalize() {
	// Two RGBA pixels become three planes; alpha is left out.
	pixels := []uint8{255, 0, 0, 255, 0, 255, 255, 255}
	channels := layout.RowMajor(2, 4).Slice(1, 0, 3, 1).Transpose()
	planes := make([]float32, 6)
	mean, std := []float32{0.5, 0.5, 0}, []float32{0.5, 0.25, 1}
	err := strided.Convert(planes, layout.RowMajor(3, 2), pixels, channels, strided.Normalize(0, 255, mean, std))
	fmt.Println(planes, err)
	// Output: [1 -1 -2 2 0 1] <nil>
}

func ExampleScale() {
	// Each block of 2 columns has one factor, and the last block is incomplete.
	quantized, matrix := []int8{1, 2, 3, 4, 5, 6}, layout.RowMajor(2, 3)
	factors := []float32{0.5, 10, -1, 100}
	blocks := layout.RowMajor(2, 2).Rearrange("row block -> row (block 2)", nil).Slice(1, 0, 3, 1)
	weights := make([]float32, 6)
	err := strided.Convert(weights, matrix, quantized, matrix, strided.Scale(factors, blocks))
	fmt.Println(weights, err)
	// Output: [0.5 1 30 -4 -5 600] <nil>
}

func ExampleTruncate() {
	values, flat := []float32{1.9, -1.9, 2.5}, layout.RowMajor(3)
	integers := make([]int64, len(values))
	err := strided.Convert(integers, flat, values, flat, strided.Truncate())
	fmt.Println(integers, err)
	// Output: [1 -1 2] <nil>
}

func (gen generator) drawFormula(shape []int) referenceFormula {
	f, rng := referenceFormula{truncate: gen.drawIndex(4) == 0}, rand.New(rand.NewPCG(1, 2))
	makeOperands := func(count int) []float32 {
		operands := make([]float32, count)
		for i := range operands {
			operands[i] = rng.Float32() + 0.25
		}
		return operands
	}
	kind := gen.drawIndex(7)
	if kind >= 5 {
		f.factorLayout = new(gen.drawFactorLayout(shape))
		f.scaleOrMean = makeOperands(f.factorLayout.Span() + 1)
	}
	if kind >= 3 || len(shape) == 0 || slices.Contains(shape, 0) {
		return f
	}
	f.axis = gen.drawIndex(len(shape))
	length := shape[f.axis]
	f.scaleOrMean, f.biasOrStd = makeOperands(gen.drawOneOf(1, length, length)), makeOperands(gen.drawOneOf(1, length, length))
	switch f.hasFloat64Operands = kind > 0 && gen.drawIndex(3) == 0; kind {
	case 0:
		f.divisor = 255
	case 1:
		f.biasOrStd = nil
	}
	return f
}

// drawFactorLayout returns any view, or one of block scales that may start and end within a block.
func (gen generator) drawFactorLayout(shape []int) layout.Layout {
	if gen.drawIndex(3) == 0 {
		return gen.drawView(shape, true)
	}
	axes, stride := make([]layout.Axis, len(shape)), 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		blockLength := gen.drawOneOf(1, 2, 5, 32, 128)
		start := gen.drawOneOf(0, gen.drawIndex(blockLength))
		blockCount := (start+shape[axis])/blockLength + 1
		axes[axis] = layout.Axis{Modes: []layout.Mode{{Size: blockLength}, {Size: blockCount, Stride: stride}}, Start: start, Length: shape[axis]}
		stride *= blockCount
	}
	return layout.FromAxes(0, axes...)
}

func TestFormulasOnEdgeCasesMatchReference(t *testing.T) {
	infinity := float32(math.Inf(1))
	first := []float32{0.485, -3, 1e-30, 0, infinity, 1. / 255, 3e38}
	second := []float32{0.229, 0.5, -1e-40, 0, 1, float32(math.Copysign(0, -1)), -infinity}
	formulas := []referenceFormula{
		{scaleOrMean: first}, {scaleOrMean: first, biasOrStd: second}, {divisor: 255, scaleOrMean: first, biasOrStd: second},
		{scaleOrMean: first, hasFloat64Operands: true}, {scaleOrMean: first, biasOrStd: second, hasFloat64Operands: true, truncate: true},
	}
	rng, shape := rand.New(rand.NewPCG(1, 2)), []int{len(first), 100}
	for srcType, from := range numberTypes {
		edgeCases, src := from.ListEdgeCases(), []byte{}
		for range shape[0] * shape[1] {
			src = append(src, edgeCases[rng.IntN(len(edgeCases)/from.Size)*from.Size:][:from.Size]...)
		}
		for dstType, to := range numberTypes {
			dst := make([]byte, shape[0]*shape[1]*to.Size)
			for _, l := range []layout.Layout{layout.RowMajor(shape...), layout.ColumnMajor(shape...)} {
				for _, formula := range formulas {
					conversionCase{dstType, srcType, dst, dst, src, l, l, formula}.requireMatchesReference(t)
				}
			}
		}
	}
}

// Each call must plan for its own factors, although the layouts of the arrays are the same.
func TestScaleAppliesToEveryConvertingCall(t *testing.T) {
	const rowCount, columnCount = 1300, 517
	matrix, src := layout.RowMajor(rowCount, columnCount), slices.Repeat([]int8{2}, rowCount*columnCount)
	for _, blockLength := range []int{128, 100} {
		blocks := layout.RowMajor(13, 6).Flip(0).Rearrange("r c -> (r i) (c j)", map[string]int{"i": blockLength, "j": blockLength}).
			Subview([]int{0, 0}, []int{rowCount, columnCount})
		factors, expected, actual := makeSequence[float32](13*6), make([]float32, len(src)), make([]float32, len(src))
		for i := range expected {
			expected[i] = 2 * factors[blocks.At(i/columnCount, i%columnCount)]
		}
		require.NoError(t, strided.Convert(actual, matrix, src, matrix, strided.Scale(factors, blocks)))
		require.True(t, slices.Equal(expected, actual), "Convert")

		var written bytes.Buffer
		_, err := strided.WriteAs[float32](&written, src, matrix, strided.Scale(factors, blocks))
		require.NoError(t, err)
		require.True(t, slices.Equal(expected, typedCalls[float32]{}.castSlice(written.Bytes())), "WriteAs")

		plan, err := strided.NewConvertPlan[float32, int8](matrix, matrix, strided.Scale(factors, blocks))
		require.NoError(t, err)
		clear(factors)
		clear(actual)
		require.NoError(t, plan.Run(actual, src))
		require.True(t, slices.Equal(expected, actual), "ConvertPlan.Run")
	}
}

func TestConvertReadsOperandsBeforeWriting(t *testing.T) {
	l := layout.RowMajor(50, 100)
	dst, src := makeSequence[float32](l.Count()), slices.Repeat([]uint8{2}, l.Count())
	require.NoError(t, strided.Convert(dst, l, src, l, strided.Affine(1, dst[:100], dst[1:2])))
	for i, x := range dst {
		require.Equal(t, float32(i%100*2+1), x)
	}
}

func TestConvertZeroPadIgnoresFormula(t *testing.T) {
	dst := slices.Repeat([]float32{9}, 5)
	to, from := layout.RowMajorInterleaved(3, 1, 4, 0), layout.RowMajor(3, 1)
	require.NoError(t, strided.Convert(dst, to, []int8{1, 2, 3}, from, strided.ZeroPad(), strided.Affine(0, []float32{1}, []float32{4})))
	require.Equal(t, []float32{5, 6, 7, 0, 9}, dst)
}

func TestNormalizeMatchesNumPy(t *testing.T) {
	text, err := os.ReadFile("testdata/normalize_numpy.txt")
	require.NoError(t, err)
	var expected, pixels []byte
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); fields[0] != "#" {
			for _, field := range fields {
				bits, err := strconv.ParseUint(field, 16, 32)
				require.NoError(t, err)
				expected, pixels = binary.NativeEndian.AppendUint32(expected, uint32(bits)), append(pixels, byte(len(pixels)/len(fields)))
			}
		}
	}
	packed, planar := layout.RowMajor(256, 3), layout.ColumnMajor(256, 3)
	for _, to := range []layout.Layout{packed, planar} {
		dst := make([]float32, to.Count())
		require.NoError(t, strided.Convert(dst, to, pixels, packed, strided.Normalize(1, 255, []float32{0.485, 0.456, 0.406}, []float32{0.229, 0.224, 0.225})))
		actual, err := strided.Dense(dst, to)
		require.NoError(t, err)
		require.Equal(t, typedCalls[float32]{}.castSlice(expected), actual)
	}
}

// Bytes are normalized without a division where the operands allow it, so these are on both sides
// of each limit.
func TestNormalizeOfBytesEqualsDivision(t *testing.T) {
	const channelCount, valueCount = 64, 256
	rng := rand.New(rand.NewPCG(1, 2))
	drawOperand := func(exponents int) float32 {
		fraction := [...]uint32{rng.Uint32(), rng.Uint32(), ^uint32(rng.IntN(4)), uint32(rng.IntN(4))}[rng.IntN(4)]
		return math.Float32frombits(uint32(127-exponents+rng.IntN(2*exponents))<<23 | fraction%(1<<23))
	}
	src, dst := make([]uint8, 4*valueCount), make([]float32, channelCount*valueCount)
	for i := range src {
		src[i] = uint8(i / 4)
	}
	from := layout.New(0, []int{channelCount, valueCount}, []int{0, 4})
	for round := range 400 {
		exponents := [...]int{2, 20, 20, 100}[round%4]
		divisor := [...]float32{255, 127.5, 1, float32(1 + rng.IntN(1<<16)), -255, drawOperand(exponents), 0}[round%7]
		mean, std := make([]float32, channelCount), make([]float32, channelCount)
		for c := range mean {
			mean[c], std[c] = [...]float32{drawOperand(exponents), -drawOperand(exponents), 0, float32(c) / max(divisor, 1)}[c%4], drawOperand(exponents)
		}
		to := [...]layout.Layout{layout.RowMajor(channelCount, valueCount), layout.ColumnMajor(channelCount, valueCount)}[round/4%2]
		require.NoError(t, strided.Convert(dst, to, src, from, strided.Normalize(0, divisor, mean, std)))
		for c := range testutil.EnumerateCoordinates(to.Dimensions()) {
			expected, actual := (float32(c[1])/divisor-mean[c[0]])/std[c[0]], dst[to.At(c...)]
			if math.Float32bits(expected) != math.Float32bits(actual) && (expected == expected || actual == actual) {
				t.Fatalf("(%d/%x - %x) / %x gives %x, expected %x", c[1], divisor, mean[c[0]], std[c[0]], actual, expected)
			}
		}
	}
}

// The kernels of this conversion use a table for scales whose products are all normal, and arithmetic for the others.
func TestScaleOfFloat8ToBFloat16AtEveryExponent(t *testing.T) {
	rng, codes := rand.New(rand.NewPCG(1, 2)), makeSequence[uint8](256)
	scales := make([]float32, 4*256)
	for i := range scales {
		mantissa := [...]uint32{0, 1<<23 - 1, 1 << 15, rng.Uint32() >> 9}[i%4]
		scales[i] = math.Float32frombits(rng.Uint32()<<31 | uint32(i/4)<<23 | mantissa)
	}
	to := layout.RowMajor(len(scales), len(codes))
	dst, from := make([]byte, 2*to.Count()), layout.RowMajor(len(codes)).Broadcast(to.Dimensions()...)
	for _, name := range []string{"float8_e4m3fn", "float8_e5m2"} {
		conversionCase{findNumberType("bfloat16"), findNumberType(name), dst, dst, codes, to, from, referenceFormula{scaleOrMean: scales}}.requireMatchesReference(t)
	}
}
