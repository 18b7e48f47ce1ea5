package kernel

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"
)

// A rowFunc is the portable form of an operation on length contiguous numbers.
type rowFunc func(dst, src unsafe.Pointer, length int, operands rowOperands)

type (
	unsigned interface {
		uint8 | uint16 | uint32 | uint64
	}
	integer interface {
		unsigned | int8 | int16 | int32 | int64
	}
	float interface{ float32 | float64 }
)

func asRow[T any](first unsafe.Pointer, length int) []T { return unsafe.Slice((*T)(first), length) }

// addPrimitive adds an operation without operands.
func addPrimitive[D, S any](o Operation, convert func(dst []D, src []S)) {
	addOperation(o, func(dst, src unsafe.Pointer, length int, _ rowOperands) {
		convert(asRow[D](dst, length), asRow[S](src, length))
	})
}

func addTypeChange[D, S any](from, to Type, convert func(dst []D, src []S)) {
	addPrimitive(Operation{From: from, To: to}, convert)
}

// castNumbers is for the pairs of types that Go's conversion defines, with at most one rounding.
func castNumbers[D, S integer | float](dst []D, src []S) {
	for i, x := range src[:len(dst)] {
		dst[i] = D(x)
	}
}

func addIntegerPrimitives() {
	addTypeChange(Uint8, Uint16, castNumbers[uint16, uint8])
	addTypeChange(Uint8, Uint32, castNumbers[uint32, uint8])
	addTypeChange(Uint8, Uint64, castNumbers[uint64, uint8])
	addTypeChange(Uint16, Uint32, castNumbers[uint32, uint16])
	addTypeChange(Uint16, Uint64, castNumbers[uint64, uint16])
	addTypeChange(Uint32, Uint64, castNumbers[uint64, uint32])
	addTypeChange(Int8, Int16, castNumbers[int16, int8])
	addTypeChange(Int8, Int32, castNumbers[int32, int8])
	addTypeChange(Int8, Int64, castNumbers[int64, int8])
	addTypeChange(Int16, Int32, castNumbers[int32, int16])
	addTypeChange(Int16, Int64, castNumbers[int64, int16])
	addTypeChange(Int32, Int64, castNumbers[int64, int32])
	addTypeChange(Int24, Int32, decodeInt24[int32])
	addTypeChange(Int32, Int24, encodeInt24)

	addSaturation[int8, uint8](Uint8, Int8)
	addSaturation[uint8, int8](Int8, Uint8)
	addSaturation[uint8, uint16](Uint16, Uint8)
	addSaturation[int16, uint16](Uint16, Int16)
	addSaturation[uint8, int16](Int16, Uint8)
	addSaturation[int8, int16](Int16, Int8)
	addSaturation[uint16, int16](Int16, Uint16)
	addSaturation[int32, uint32](Uint32, Int32)
	addSaturation[uint8, int32](Int32, Uint8)
	addSaturation[int8, int32](Int32, Int8)
	addSaturation[uint16, int32](Int32, Uint16)
	addSaturation[int16, int32](Int32, Int16)
	addSaturation[uint32, int32](Int32, Uint32)
	addSaturation[uint32, uint64](Uint64, Uint32)
	addSaturation[int64, uint64](Uint64, Int64)
	addSaturation[uint32, int64](Int64, Uint32)
	addSaturation[int32, int64](Int64, Int32)
	addSaturation[uint64, int64](Int64, Uint64)
}

func addSaturation[D, S integer](from, to Type) {
	srcMinimum, srcMaximum := from.IntegerRange()
	dstMinimum, dstMaximum := to.IntegerRange()
	minimum, maximum := S(max(srcMinimum, dstMinimum)), S(min(srcMaximum, dstMaximum))
	addTypeChange(from, to, func(dst []D, src []S) {
		for i, x := range src[:len(dst)] {
			dst[i] = D(min(max(x, minimum), maximum))
		}
	})
}

// An int24 is in the host's byte order.
type int24 = [3]byte

// getInt24LowByteIndex returns 0 on a little-endian host, and 2 on a big-endian one.
func getInt24LowByteIndex() int { return int(binary.NativeEndian.Uint16([]byte{0, 2})) & 2 }

func decodeInt24[D int32 | float32](dst []D, src []int24) {
	low := getInt24LowByteIndex()
	for i := range src[:len(dst)] {
		dst[i] = D(int32(src[i][low]) | int32(src[i][1])<<8 | int32(int8(src[i][low^2]))<<16)
	}
}

func encodeInt24(dst []int24, src []int32) {
	low := getInt24LowByteIndex()
	for i, x := range src[:len(dst)] {
		x = min(max(x, -1<<23), 1<<23-1)
		dst[i][low], dst[i][1], dst[i][low^2] = byte(x), byte(x>>8), byte(x>>16)
	}
}

func addBoolPrimitives() {
	addNonzeroTest[uint8](Bool, Uint8, math.MaxUint8)
	addNonzeroTest[uint8](Uint8, Bool, math.MaxUint8)
	addNonzeroTest[uint16](Uint16, Bool, math.MaxUint16)
	addNonzeroTest[uint32](Uint32, Bool, math.MaxUint32)
	addNonzeroTest[uint64](Uint64, Bool, math.MaxUint64)
	addNonzeroTest[uint8](Float8E4M3, Bool, math.MaxInt8)
	addNonzeroTest[uint16](Float16, Bool, math.MaxInt16)
	addNonzeroTest[uint32](Float32, Bool, math.MaxInt32)
	addNonzeroTest[uint64](Float64, Bool, math.MaxInt64)
}

func addNonzeroTest[S unsigned](from, to Type, magnitudeMask S) {
	addTypeChange(from, to, func(dst []bool, src []S) {
		for i, x := range src[:len(dst)] {
			dst[i] = x&magnitudeMask != 0
		}
	})
}

func addSwapPrimitives() {
	swap := func(t Type) Operation { return Operation{From: t, To: t, Swap: true} }
	addPrimitive(swap(Uint16), func(dst, src []uint16) {
		for i, x := range src[:len(dst)] {
			dst[i] = bits.ReverseBytes16(x)
		}
	})
	addPrimitive(swap(Int24), func(dst, src []int24) {
		for i := range src[:len(dst)] {
			dst[i][0], dst[i][1], dst[i][2] = src[i][2], src[i][1], src[i][0]
		}
	})
	addPrimitive(swap(Uint32), swapUint32s)
	addPrimitive(swap(Uint64), swapUint64s)
	addComplexPrimitive(swap(Complex64), swapUint32s)
	addComplexPrimitive(swap(Complex128), swapUint64s)
}

func swapUint32s(dst, src []uint32) {
	for i, x := range src[:len(dst)] {
		dst[i] = bits.ReverseBytes32(x)
	}
}

func swapUint64s(dst, src []uint64) {
	for i, x := range src[:len(dst)] {
		dst[i] = bits.ReverseBytes64(x)
	}
}
