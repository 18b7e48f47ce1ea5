package strided_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

// A numberType is one strided.Number.
type numberType struct {
	*testutil.NumberFormat
	convertTo []convertFunc // by index in numberTypes
}

type convertFunc func(dst []byte, to layout.Layout, src []byte, from layout.Layout, opts ...strided.Option) error

var numberTypes = []numberType{
	newNumberType[uint8]("uint8"), newNumberType[int8]("int8"), newNumberType[uint16]("uint16"), newNumberType[int16]("int16"),
	newNumberType[uint32]("uint32"), newNumberType[int32]("int32"), newNumberType[uint64]("uint64"), newNumberType[int64]("int64"),
	newNumberType[int](fmt.Sprint("int", strconv.IntSize)),
	newNumberType[strided.Float8E4M3]("float8_e4m3fn"), newNumberType[strided.Float8E5M2]("float8_e5m2"),
	newNumberType[strided.Float16]("float16"), newNumberType[strided.BFloat16]("bfloat16"),
	newNumberType[float32]("float32"), newNumberType[float64]("float64"),
}

func findNumberType(name string) int {
	return slices.IndexFunc(numberTypes, func(n numberType) bool { return n.Name == name })
}

func newNumberType[T strided.Number](name string) numberType {
	return numberType{testutil.NumberFormats[name], []convertFunc{
		convertBytes[uint8, T], convertBytes[int8, T], convertBytes[uint16, T], convertBytes[int16, T],
		convertBytes[uint32, T], convertBytes[int32, T], convertBytes[uint64, T], convertBytes[int64, T], convertBytes[int, T],
		convertBytes[strided.Float8E4M3, T], convertBytes[strided.Float8E5M2, T], convertBytes[strided.Float16, T],
		convertBytes[strided.BFloat16, T], convertBytes[float32, T], convertBytes[float64, T],
	}}
}

func convertBytes[D, S strided.Number](dst []byte, to layout.Layout, src []byte, from layout.Layout, opts ...strided.Option) error {
	return strided.Convert(typedCalls[D]{}.castSlice(dst), to, typedCalls[S]{}.castSlice(src), from, opts...)
}

// A referenceFormula defines the conversion options. The zero value is none.
type referenceFormula struct {
	axis                   int
	divisor                float32 // not 0 for Normalize
	scaleOrMean, biasOrStd []float32
	hasFloat64Operands     bool           // for Affine; they are a third of the float32 values
	factorLayout           *layout.Layout // for Scale
	truncate               bool
}

func (f *referenceFormula) getOperand(values []float32, index int) float64 {
	if f.hasFloat64Operands {
		return float64(values[index%len(values)]) / 3
	}
	return float64(values[index%len(values)])
}

func (f *referenceFormula) listOptions() (opts []strided.Option) {
	listFloat64s := func(values []float32) (operands []float64) {
		for i := range values {
			operands = append(operands, f.getOperand(values, i))
		}
		return operands
	}
	switch {
	case f.scaleOrMean == nil:
	case f.factorLayout != nil:
		opts = append(opts, strided.Scale(f.scaleOrMean, *f.factorLayout))
	case f.divisor != 0:
		opts = append(opts, strided.Normalize(f.axis, f.divisor, f.scaleOrMean, f.biasOrStd))
	case f.hasFloat64Operands:
		opts = append(opts, strided.Affine(f.axis, listFloat64s(f.scaleOrMean), listFloat64s(f.biasOrStd)))
	default:
		opts = append(opts, strided.Affine(f.axis, f.scaleOrMean, f.biasOrStd))
	}
	if f.truncate {
		opts = append(opts, strided.Truncate())
	}
	return opts
}

// apply rounds each step from float64, which has enough bits for that to equal a float32 step.
func (f *referenceFormula) apply(number testutil.Number, coordinate []int, to, from numberType) testutil.Number {
	if f.scaleOrMean == nil {
		return number
	}
	round := func(x float64) float64 { return float64(float32(x)) }
	if f.hasFloat64Operands || !to.FitsFloat32() || !from.FitsFloat32() {
		round = func(x float64) float64 { return math.Float64frombits(math.Float64bits(x)) }
	}
	var index int
	if f.factorLayout != nil {
		index = f.factorLayout.At(coordinate...)
	} else {
		index = coordinate[f.axis]
	}
	switch x, first := number.Float64(), f.getOperand(f.scaleOrMean, index); {
	case f.biasOrStd == nil:
		return testutil.NewNumber(round(x * first))
	case f.divisor == 0:
		return testutil.NewNumber(round(round(float64(x*first)) + f.getOperand(f.biasOrStd, index)))
	default:
		return testutil.NewNumber(round(round(round(x/float64(f.divisor))-first) / f.getOperand(f.biasOrStd, index)))
	}
}

// A conversionCase is one call of Convert. allocation contains dst, and no other byte of it may change.
type conversionCase struct {
	dstType, srcType     int // in numberTypes
	dst, allocation, src []byte
	to, from             layout.Layout
	formula              referenceFormula
}

func (c conversionCase) requireMatchesReference(t require.TestingT, opts ...strided.Option) {
	dstType, srcType := numberTypes[c.dstType], numberTypes[c.srcType]
	expected, expectedAllocation := cloneBuffer(c.dst, c.allocation)
	original := slices.Clone(c.src)
	description := fmt.Sprintf("%s %v to %s %v", srcType.Name, c.from, dstType.Name, c.to)
	require.NoError(t, srcType.convertTo[c.dstType](c.dst, c.to, c.src, c.from, append(opts, c.formula.listOptions()...)...), description)

	for coordinate := range testutil.EnumerateCoordinates(c.to.Dimensions()) {
		input, offset := srcType.LoadCode(original[c.from.At(coordinate...)*srcType.Size:]), c.to.At(coordinate...)*dstType.Size
		expectedCode := dstType.Encode(c.formula.apply(srcType.Decode(input), coordinate, dstType, srcType), c.formula.truncate)
		actualCode := dstType.LoadCode(c.dst[offset:])
		if expectedCode != actualCode && dstType.Decode(expectedCode) != dstType.Decode(actualCode) { // all NaNs decode alike
			require.FailNow(t, "wrong value", "%s at %v: %#x gives %#x, expected %#x", description, coordinate, input, actualCode, expectedCode)
		}
		dstType.StoreCode(expected[offset:], actualCode)
	}
	requireSameBytes(t, expectedAllocation, c.allocation, description)
}
