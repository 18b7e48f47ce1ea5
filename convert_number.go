package strided

import (
	"math"
	"strconv"

	"github.com/x448/float16"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/plan"
)

// Float16 is the IEEE 754 half-precision float.
type Float16 = float16.Float16

// A BFloat16 is the high half of a float32: the same range, with 8 significant bits. As with the other
// short floats, a Go conversion applies to its bits, and [Convert] to its value.
type BFloat16 uint16

// Float32 returns the value of b, exactly.
func (b BFloat16) Float32() float32 { return math.Float32frombits(uint32(b) << 16) }

// String formats the value of b.
func (b BFloat16) String() string { return formatFloat(b.Float32()) }

// A Float8E4M3 is the 8-bit float of the OCP specification that has 4 exponent bits and no infinity,
// also known as E4M3FN. Conversion to it saturates at ±448, and keeps a NaN.
type Float8E4M3 uint8

// Float32 returns the value of f, exactly.
func (f Float8E4M3) Float32() float32 { return kernel.Float8E4M3.Float8Format().Decode(uint8(f)) }

// String formats the value of f.
func (f Float8E4M3) String() string { return formatFloat(f.Float32()) }

// A Float8E5M2 is the high byte of a [Float16]. Its greatest finite value is 57344, and conversion to
// it overflows to infinity.
type Float8E5M2 uint8

// Float32 returns the value of f, exactly.
func (f Float8E5M2) Float32() float32 { return kernel.Float8E5M2.Float8Format().Decode(uint8(f)) }

// String formats the value of f.
func (f Float8E5M2) String() string { return formatFloat(f.Float32()) }

func formatFloat(x float32) string { return strconv.FormatFloat(float64(x), 'g', -1, 32) }

// Number is the element types that [Convert] takes. It lists exact types, so that another
// package's 8- or 16-bit float is not converted as an integer.
type Number interface {
	uint8 | int8 | uint16 | int16 | uint32 | int32 | uint64 | int64 | int |
		Float8E4M3 | Float8E5M2 | Float16 | BFloat16 | float32 | float64
}

func getNumberType[T Number]() kernel.Type {
	return kernel.GetType[T, Float8E4M3, Float8E5M2, BFloat16]()
}

// converterProvider implements run.ConverterProvider.
type converterProvider struct{}

func (converterProvider) GetConverter(s *kernel.Set) plan.Converter {
	return plan.NewConverter(getConverter(s))
}
