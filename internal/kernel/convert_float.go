package kernel

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/x448/float16"
)

func addFloatPrimitives() {
	addOperation(Operation{From: Uint8Stride4, To: Float32}, decodeUint8Stride4)
	addTypeChange(Uint8, Float32, castNumbers[float32, uint8])
	addTypeChange(Int8, Float32, castNumbers[float32, int8])
	addTypeChange(Uint16, Float32, castNumbers[float32, uint16])
	addTypeChange(Int16, Float32, castNumbers[float32, int16])
	addTypeChange(Int24, Float32, decodeInt24[float32])
	addTypeChange(Int32, Float32, castNumbers[float32, int32])
	addTypeChange(Uint64, Float32, convertIntegers64ToFloat32[uint64])
	addTypeChange(Int64, Float32, convertIntegers64ToFloat32[int64])
	addTypeChange(Uint32, Float64, castNumbers[float64, uint32])
	addTypeChange(Int32, Float64, castNumbers[float64, int32])
	addTypeChange(Uint64, Float64, castNumbers[float64, uint64])
	addTypeChange(Int64, Float64, castNumbers[float64, int64])
	addTypeChange(Uint64, Float32RoundToOdd, roundIntegersToOdd[uint64])
	addTypeChange(Int64, Float32RoundToOdd, roundIntegersToOdd[int64])

	addTypeChange(Float32, Uint8, makeRounding[uint8, float32](Uint8))
	addTypeChange(Float32, Int8, makeRounding[int8, float32](Int8))
	addTypeChange(Float32, Uint16, makeRounding[uint16, float32](Uint16))
	addTypeChange(Float32, Int16, makeRounding[int16, float32](Int16))
	addTypeChange(Float32, Int32, makeRounding[int32, float32](Int32))
	addTypeChange(Float64, Uint32, makeRounding[uint32, float64](Uint32))
	addTypeChange(Float64, Int32, makeRounding[int32, float64](Int32))
	addTypeChange(Float64, Uint64, makeRounding[uint64, float64](Uint64))
	addTypeChange(Float64, Int64, makeRounding[int64, float64](Int64))
	addPrimitive(Operation{From: Float32, To: Float32, Truncate: true}, truncateFloats[float32])
	addPrimitive(Operation{From: Float64, To: Float64, Truncate: true}, truncateFloats[float64])

	addFloat8Primitives(Float8E4M3)
	addFloat8Primitives(Float8E5M2)
	addTypeChange(Float16, Float32, decodeFloat16)
	addTypeChange(Float32, Float16, encodeFloat16)
	addTypeChange(BFloat16, Float32, decodeBFloat16)
	addTypeChange(Float32, BFloat16, encodeBFloat16)
	addTypeChange(Float32, Float64, castNumbers[float64, float32])
	addTypeChange(Float64, Float32, castNumbers[float32, float64])
	addTypeChange(Float64, Float32RoundToOdd, roundFloatsToOdd)

	addTypeChange(Float32, Complex64, addImaginaryZeros[float32])
	addTypeChange(Float64, Complex128, addImaginaryZeros[float64])
	addComplexPrimitive(Operation{From: Complex64, To: Complex128}, castNumbers[float64, float32])
	addComplexPrimitive(Operation{From: Complex128, To: Complex64}, castNumbers[float32, float64])
}

// addComplexPrimitive adds an operation that converts both components alike.
func addComplexPrimitive[D, S any](o Operation, convertComponents func(dst []D, src []S)) {
	addOperation(o, func(dst, src unsafe.Pointer, length int, _ rowOperands) {
		convertComponents(asRow[D](dst, 2*length), asRow[S](src, 2*length))
	})
}

func addImaginaryZeros[F float](dst [][2]F, src []F) {
	for i, x := range src[:len(dst)] {
		dst[i][0], dst[i][1] = x, 0
	}
}

func decodeUint8Stride4(dst, src unsafe.Pointer, length int, _ rowOperands) {
	output := asRow[float32](dst, length)
	for i := range output {
		output[i] = float32(*(*uint8)(unsafe.Add(src, 4*i)))
	}
}

// RoundingAddend rounds a float64 of magnitude below 2^51 to an integer, and leaves its two's
// complement in the low bits of the sum.
const RoundingAddend = 3 << 51

// makeRounding returns the saturating conversion of floats to the integer type D, which is t.
func makeRounding[D integer, S float](t Type) func([]D, []S) {
	minimum, maximum := t.IntegerRange()
	low, high := float64(minimum), float64(maximum)
	fastLow, fastHigh := max(low, -1<<51), min(high, 1<<51)
	return func(dst []D, src []S) {
		for i, s := range src[:len(dst)] {
			switch x := float64(s); {
			case fastLow <= x && x <= fastHigh:
				dst[i] = D(math.Float64bits(x+RoundingAddend) - math.Float64bits(RoundingAddend))
			case x >= high:
				dst[i] = D(maximum)
			case x > low:
				dst[i] = D(math.RoundToEven(x))
			case x <= low:
				dst[i] = D(minimum)
			default:
				dst[i] = 0
			}
		}
	}
}

func truncateFloats[F float](dst, src []F) {
	for i, x := range src[:len(dst)] {
		dst[i] = F(math.Trunc(float64(x)))
	}
}

func addFloat8Primitives(t Type) {
	format := t.Float8Format()
	var values [1 << 8]float32
	for code := range values {
		values[code] = format.Decode(uint8(code))
	}
	addTypeChange(t, Float32, func(dst []float32, src []uint8) {
		for i, code := range src[:len(dst)] {
			dst[i] = values[code]
		}
	})
	addTypeChange(Float32, t, format.encode)
}

func decodeFloat16(dst []float32, src []float16.Float16) {
	for i, x := range src[:len(dst)] {
		dst[i] = x.Float32()
	}
}

func encodeFloat16(dst []float16.Float16, src []float32) {
	for i, x := range src[:len(dst)] {
		dst[i] = float16.Fromfloat32(x)
	}
}

func decodeBFloat16(dst []uint32, src []uint16) {
	for i, x := range src[:len(dst)] {
		dst[i] = uint32(x) << 16
	}
}

func encodeBFloat16(dst []uint16, src []uint32) {
	const quietBit = 1 << 22 // keeps a NaN from becoming an infinity when its low half is dropped
	for i, x := range src[:len(dst)] {
		if x&math.MaxInt32 > Float32ExponentMask {
			dst[i] = uint16((x | quietBit) >> 16)
		} else {
			dst[i] = uint16((x + 0x7fff + x>>16&1) >> 16)
		}
	}
}

// roundToOdd clears the low bits of x that droppedBits masks, and sets the next if any was set.
func roundToOdd(x, droppedBits uint64) uint64 {
	return (x | (x&droppedBits + droppedBits)) &^ droppedBits
}

func roundFloatToOdd(x float64) float32 {
	return float32(math.Float64frombits(roundToOdd(math.Float64bits(x), RoundToOddDroppedBits)))
}

func roundFloatsToOdd(dst []float32, src []float64) {
	for i, x := range src[:len(dst)] {
		dst[i] = roundFloatToOdd(x)
	}
}

// shortenTo53Bits rounds an integer that float64 may not represent to odd. That is symmetric, so it
// works on two's complement too.
func shortenTo53Bits[S int64 | uint64](x S) float64 {
	if high := x >> 52; high != 0 && high != ^S(0) {
		x = S(roundToOdd(uint64(x), 1<<(64-53)-1))
	}
	return float64(x)
}

func roundIntegersToOdd[S int64 | uint64](dst []float32, src []S) {
	for i, x := range src[:len(dst)] {
		dst[i] = roundFloatToOdd(shortenTo53Bits(x))
	}
}

// convertIntegers64ToFloat32 avoids Go's conversion on 32-bit hosts, which misrounds some integers.
func convertIntegers64ToFloat32[S int64 | uint64](dst []float32, src []S) {
	if bits.UintSize == 64 {
		castNumbers(dst, src)
		return
	}
	for i, x := range src[:len(dst)] {
		dst[i] = float32(shortenTo53Bits(x))
	}
}
