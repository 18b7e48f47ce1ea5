package kernel

import (
	"math/bits"

	"github.com/x448/float16"
)

// A Type is a format of numbers, in the host's byte order.
type Type uint8

// The types.
const (
	// Bool is one byte. Any value but 0 converts as 1, and any number but 0 converts to 1.
	Bool Type = iota + 1
	Uint8
	// Uint8Stride4 is a uint8 in every fourth byte, as in RGBA pixels. A kernel may read the bytes between.
	Uint8Stride4
	Uint16
	Uint32
	Uint64
	Int8
	Int16
	Int24
	Int32
	Int64
	Float8E4M3
	Float8E5M2
	Float16
	BFloat16
	Float32
	// Float32RoundToOdd is a float32 of at most 16 significant bits, the last of them set if any
	// dropped bit was. Rounding it to a float of 8 or 16 bits gives what rounding the original would
	// have. Sixteen bits are few enough to be exact at bfloat16's smallest tie, 2^-134.
	Float32RoundToOdd
	Float64
	Complex64
	Complex128

	typeCount
)

var typeNames = [typeCount]string{
	"", "Bool", "Uint8", "Uint8Stride4", "Uint16", "Uint32", "Uint64", "Int8", "Int16", "Int24", "Int32", "Int64",
	"Float8E4M3", "Float8E5M2", "Float16", "BFloat16", "Float32", "Float32RoundToOdd", "Float64", "Complex64", "Complex128",
}

var typeSizes = [typeCount]uint8{
	Bool: 1, Uint8: 1, Uint8Stride4: 4, Uint16: 2, Uint32: 4, Uint64: 8, Int8: 1, Int16: 2, Int24: 3, Int32: 4, Int64: 8,
	Float8E4M3: 1, Float8E5M2: 1, Float16: 2, BFloat16: 2, Float32: 4, Float32RoundToOdd: 4, Float64: 8, Complex64: 8, Complex128: 16,
}

// RoundToOddDroppedBits masks the bits of a float64 that a [Float32RoundToOdd] drops.
const RoundToOddDroppedBits uint64 = 1<<(53-16) - 1

// String returns the name of the constant.
func (t Type) String() string { return typeNames[t] }

// Size returns the distance in bytes between consecutive numbers.
func (t Type) Size() int { return int(typeSizes[t]) }

// IsInteger reports whether t is a signed or an unsigned integer type.
func (t Type) IsInteger() bool { return Uint8 <= t && t <= Int64 }

// IsSigned reports whether t is a signed integer type.
func (t Type) IsSigned() bool { return Int8 <= t && t <= Int64 }

// IsComplex reports whether t is a pair of floats.
func (t Type) IsComplex() bool { return t >= Complex64 }

func (t Type) isShortFloat() bool { return Float8E4M3 <= t && t <= BFloat16 }

// fitsFloat32 reports whether float32 represents every value of a real type.
func (t Type) fitsFloat32() bool { return t.Size() < 4 || t == Float32 || t == Uint8Stride4 }

// ComponentType returns the type of the parts of a complex type, and otherwise t.
func (t Type) ComponentType() Type {
	switch t {
	case Complex64:
		return Float32
	case Complex128:
		return Float64
	}
	return t
}

// IntegerRange returns the least and the greatest value of an integer type.
func (t Type) IntegerRange() (minimum int64, maximum uint64) {
	maximum = ^uint64(0) >> (64 - 8*t.Size())
	if t.IsSigned() {
		return -int64(maximum/2) - 1, maximum / 2
	}
	return 0, maximum
}

// getUnsignedType returns the unsigned integer type of 1, 2, 4 or 8 bytes.
func getUnsignedType(size int) Type {
	return [...]Type{1: Uint8, 2: Uint16, 4: Uint32, 8: Uint64}[size]
}

// GetType returns the Type of T, a strided.Number. The other parameters are the root package's floats.
func GetType[T, E4M3, E5M2, BF16 any]() Type {
	switch any((*T)(nil)).(type) {
	case *float32:
		return Float32
	case *float64:
		return Float64
	case *uint8:
		return Uint8
	case *uint16:
		return Uint16
	case *uint32:
		return Uint32
	case *uint64:
		return Uint64
	case *int8:
		return Int8
	case *int16:
		return Int16
	case *int32:
		return Int32
	case *int64:
		return Int64
	case *int:
		return [...]Type{Int32, Int64}[bits.UintSize/64]
	case *float16.Float16:
		return Float16
	case *BF16:
		return BFloat16
	case *E4M3:
		return Float8E4M3
	case *E5M2:
		return Float8E5M2
	default:
		return 0
	}
}
