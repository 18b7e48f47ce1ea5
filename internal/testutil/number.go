package testutil

import (
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// A Number is an exact value of any [NumberFormat]: ±Significand·2^Exponent, an infinity or a NaN.
type Number struct {
	IsNegative, IsInf, IsNaN bool
	Significand              uint64
	Exponent                 int
}

// A NumberFormat is the reference implementation of a number type, in integer arithmetic. Its bytes
// are in the host's order.
type NumberFormat struct {
	Name         string
	Size         int
	IsBool       bool
	IsSigned     bool // of an integer
	MantissaBits int  // of a float, without the implicit bit
	HasNoInf     bool // the float saturates, and only the code of all ones is a NaN
}

// NumberFormats is indexed by NumPy's names.
var NumberFormats = indexFormats(
	NumberFormat{Name: "bool", Size: 1, IsBool: true},
	NumberFormat{Name: "uint8", Size: 1}, NumberFormat{Name: "int8", Size: 1, IsSigned: true},
	NumberFormat{Name: "uint16", Size: 2}, NumberFormat{Name: "int16", Size: 2, IsSigned: true},
	NumberFormat{Name: "int24", Size: 3, IsSigned: true},
	NumberFormat{Name: "uint32", Size: 4}, NumberFormat{Name: "int32", Size: 4, IsSigned: true},
	NumberFormat{Name: "uint64", Size: 8}, NumberFormat{Name: "int64", Size: 8, IsSigned: true},
	NumberFormat{Name: "float8_e4m3fn", Size: 1, MantissaBits: 3, HasNoInf: true}, NumberFormat{Name: "float8_e5m2", Size: 1, MantissaBits: 2},
	NumberFormat{Name: "float16", Size: 2, MantissaBits: 10}, NumberFormat{Name: "bfloat16", Size: 2, MantissaBits: 7},
	NumberFormat{Name: "float32", Size: 4, MantissaBits: 23}, NumberFormat{Name: "float64", Size: 8, MantissaBits: 52},
)

func indexFormats(formats ...NumberFormat) map[string]*NumberFormat {
	byName := map[string]*NumberFormat{}
	for _, f := range formats {
		byName[f.Name] = &f
	}
	return byName
}

// IsFloat reports whether f is a floating-point format.
func (f *NumberFormat) IsFloat() bool { return f.MantissaBits > 0 }

// FitsFloat32 reports whether float32 represents every value of f.
func (f *NumberFormat) FitsFloat32() bool { return f.Size < 4 || f.Size == 4 && f.IsFloat() }

func (f *NumberFormat) getSignBit() uint64 { return 1 << (8*f.Size - 1) }

// getMinExponent returns the exponent of the least subnormal.
func (f *NumberFormat) getMinExponent() int {
	return 2 - 1<<(8*f.Size-2-f.MantissaBits) - f.MantissaBits
}

// getMaxCode returns the greatest magnitude that is not a NaN, which is an infinity if f has one.
func (f *NumberFormat) getMaxCode() uint64 {
	if f.HasNoInf {
		return f.getSignBit() - 2
	}
	return f.getSignBit() - 1<<f.MantissaBits
}

func (f *NumberFormat) getLowBytes(word []byte) []byte {
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		return word[:f.Size]
	}
	return word[len(word)-f.Size:]
}

// LoadCode returns the bits of the number at the start of b.
func (f *NumberFormat) LoadCode(b []byte) uint64 {
	var word [8]byte
	copy(f.getLowBytes(word[:]), b)
	return binary.NativeEndian.Uint64(word[:])
}

// StoreCode sets the number at the start of b to the low bits of code.
func (f *NumberFormat) StoreCode(b []byte, code uint64) {
	var word [8]byte
	binary.NativeEndian.PutUint64(word[:], code)
	copy(b, f.getLowBytes(word[:]))
}

// Decode returns the value of a code.
func (f *NumberFormat) Decode(code uint64) Number {
	isNegative, magnitude := code&f.getSignBit() != 0, code&(f.getSignBit()-1)
	switch {
	case f.IsBool:
		return Number{Significand: min(code, 1)}
	case f.IsSigned && isNegative:
		return Number{IsNegative: true, Significand: f.getSignBit() - magnitude}
	case !f.IsFloat():
		return Number{Significand: code}
	case magnitude > f.getMaxCode():
		return Number{IsNaN: true}
	case magnitude == f.getMaxCode() && !f.HasNoInf:
		return Number{IsNegative: isNegative, IsInf: true}
	}
	binade := max(magnitude>>f.MantissaBits, 1) - 1
	return Number{IsNegative: isNegative, Significand: magnitude - binade<<f.MantissaBits, Exponent: f.getMinExponent() + int(binade)}
}

// roundToUnit returns the magnitude of x in units of 2^exponent, or the greatest uint64 if it overflows.
func (x Number) roundToUnit(exponent int, truncate bool) uint64 {
	switch shift := exponent - x.Exponent; {
	case x.IsInf || x.Significand != 0 && bits.Len64(x.Significand)-shift > 64:
		return math.MaxUint64
	case shift <= 0:
		return x.Significand << -shift
	case shift > 64:
		return 0
	default:
		quotient, half := x.Significand>>shift, uint64(1)<<(shift-1)
		if remainder := x.Significand - quotient<<shift; !truncate && (remainder > half || remainder == half && quotient%2 == 1) {
			quotient++
		}
		return quotient
	}
}

// Encode returns the code of the value nearest to x, with ties to even. truncate applies to integers.
func (f *NumberFormat) Encode(x Number, truncate bool) uint64 {
	allBits := f.getSignBit()<<1 - 1
	switch {
	case f.IsBool && (x.IsNaN || x.IsInf):
		return 1
	case f.IsBool:
		return min(x.Significand, 1)
	case f.IsFloat():
		return f.encodeFloat(x)
	case x.IsNaN || x.IsNegative && !f.IsSigned:
		return 0
	case x.IsNegative:
		return -min(x.roundToUnit(0, truncate), f.getSignBit()) & allBits
	case f.IsSigned:
		return min(x.roundToUnit(0, truncate), f.getSignBit()-1)
	default:
		return min(x.roundToUnit(0, truncate), allBits)
	}
}

func (f *NumberFormat) encodeFloat(x Number) (code uint64) {
	switch {
	case x.IsNaN:
		return f.getSignBit() - 1
	case x.IsInf:
		code = f.getMaxCode()
	case x.Significand != 0:
		unit := max(x.Exponent+bits.Len64(x.Significand)-1-f.MantissaBits, f.getMinExponent())
		code = min(uint64(unit-f.getMinExponent())<<f.MantissaBits+x.roundToUnit(unit, false), f.getMaxCode())
	}
	if x.IsNegative {
		code |= f.getSignBit()
	}
	return code
}

// NewNumber returns the value of x.
func NewNumber(x float64) Number { return NumberFormats["float64"].Decode(math.Float64bits(x)) }

// Float64 returns the float64 nearest to x.
func (x Number) Float64() float64 {
	return math.Float64frombits(NumberFormats["float64"].Encode(x, false))
}

// ListEdgeCases returns every number of a format of 1 or 2 bytes. For a wider one it returns some
// random numbers, and those at and next to each limit and each kind of tie of any format: for the
// 8-bit floats, every tie.
func (f *NumberFormat) ListEdgeCases() []byte {
	var codes []uint64
	addNeighbors := func(x Number) {
		for _, x.IsNegative = range []bool{false, true} {
			code := f.Encode(x, false)
			codes = append(codes, code-1, code, code+1)
		}
	}
	if f.Size <= 2 {
		for code := range uint64(1) << (8 * f.Size) {
			codes = append(codes, code)
		}
	} else {
		for _, x := range []float64{0, math.Inf(1), math.NaN(), math.MaxFloat64, 0x1p-1022} {
			addNeighbors(NewNumber(x))
		}
		for exponent := -152; exponent <= 129; exponent++ {
			// Each precision of a normal float, of a subnormal one, and of an integer.
			for _, digits := range []int{8, 11, 24, 53, exponent + 1, exponent + 25, exponent + 134, exponent + 150} {
				for quarters := -3; quarters <= 6 && 0 < digits && digits <= 62; quarters++ {
					addNeighbors(Number{Significand: uint64(int64(1)<<digits*2 + int64(quarters)), Exponent: exponent - digits - 1})
				}
			}
			for significand := uint64(16); significand < 32 && -20 <= exponent && exponent <= 17; significand++ {
				addNeighbors(Number{Significand: significand, Exponent: exponent - 4})
			}
		}
		rng := rand.New(rand.NewPCG(1, 2))
		for range 4096 {
			codes = append(codes, rng.Uint64(), rng.Uint64()>>rng.IntN(64))
		}
		slices.Sort(codes)
		codes = slices.Compact(codes)
	}
	numbers := make([]byte, len(codes)*f.Size)
	for i, code := range codes {
		f.StoreCode(numbers[i*f.Size:], code)
	}
	return numbers
}
