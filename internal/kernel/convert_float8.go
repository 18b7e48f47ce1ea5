package kernel

import "math"

// A Float8Format is the encoding of an 8-bit float of the OCP specification.
type Float8Format struct {
	MantissaBits int
	// MinNormal is the least normal magnitude. Limit is the magnitude to which larger ones are
	// clamped, and NaNMagnitude the one that would have the code of a NaN if the format had no
	// special values.
	MinNormal, Limit, NaNMagnitude float32
}

// Float8Format returns the encoding of [Float8E4M3] or [Float8E5M2]. The Limit of E4M3 is its
// greatest value, and that of E5M2 has the code of infinity.
func (t Type) Float8Format() Float8Format {
	if t == Float8E4M3 {
		return Float8Format{MantissaBits: 3, MinNormal: 0x1p-6, Limit: 448, NaNMagnitude: 480}
	}
	return Float8Format{MantissaBits: 2, MinNormal: 0x1p-14, Limit: 0x1p16, NaNMagnitude: 0x1.8p16}
}

// Fields of a float32.
const (
	Float32MantissaBits = 23
	Float32ExponentMask = 0xff << Float32MantissaBits
)

// RoundingBias returns what an encoder adds to the bits of 2^e to get the addend that rounds a
// magnitude of exponent e. Its low byte rebiases the exponent.
func (f Float8Format) RoundingBias() uint32 {
	droppedBits := Float32MantissaBits - f.MantissaBits
	scale := uint32(droppedBits) << Float32MantissaBits
	return scale | -((math.Float32bits(f.MinNormal)+scale)>>droppedBits)&0xff
}

// encode stores the codes of the values nearest to the float32 bits in src, with ties to even.
//
// The addend's unit in the last place is that of the result, so the addition rounds, and leaves the
// significand in the low byte. The exponent is added to it, which also handles a carry.
func (f Float8Format) encode(dst []uint8, src []uint32) {
	limit, minNormal, bias := math.Float32bits(f.Limit), math.Float32bits(f.MinNormal), f.RoundingBias()
	droppedBits := uint(Float32MantissaBits-f.MantissaBits) % 32
	for i, bits := range src[:len(dst)] {
		magnitude := min(bits&math.MaxInt32, limit)
		if bits&math.MaxInt32 > Float32ExponentMask {
			magnitude = math.Float32bits(f.NaNMagnitude)
		}
		addend := max(magnitude&Float32ExponentMask, minNormal) + bias
		sum := math.Float32bits(math.Float32frombits(magnitude) + math.Float32frombits(addend))
		dst[i] = uint8(sum+addend>>droppedBits) | uint8(bits>>24)&0x80
	}
}

// Decode returns the value of a code, exactly.
func (f Float8Format) Decode(code uint8) float32 {
	exponent, significand := int(code&0x7f>>f.MantissaBits), int(code)&(1<<f.MantissaBits-1)
	if exponent > 0 {
		exponent, significand = exponent-1, significand+1<<f.MantissaBits
	}
	magnitude := math.Ldexp(float64(significand)*float64(f.MinNormal), exponent-f.MantissaBits)
	switch {
	case magnitude > float64(f.Limit):
		magnitude = math.NaN()
	case magnitude == 0x1p16:
		magnitude = math.Inf(1)
	}
	return math.Float32frombits(math.Float32bits(float32(magnitude)) | uint32(code&0x80)<<24)
}
