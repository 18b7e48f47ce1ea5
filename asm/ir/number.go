package ir

// The operations on numbers. Size is the bytes in each number, unless stated otherwise. An input or
// result whose numbers are narrower than the other's fills the low part of its vector; the rest is
// undefined. Rounding is to nearest, with ties to even.
const (
	OpLoadPart   Code = 64 + iota // the low Size bytes of Out = those at Mem
	OpStorePart                   // Size bytes at Mem = the low ones of In[0]
	OpBroadcast                   // each number of Out = the number at Mem
	OpHighHalf                    // the low half of Out = the high half of In[0]
	OpJoinHalves                  // Out = the low half of In[0], then that of In[1]
	OpTestBits                    // R is positive if In[0] has a nonzero bit, and otherwise 0; Out is undefined

	OpZeroExtend   // Out = the unsigned integers of In[0], or without inputs those at Mem, in Imm bytes each
	OpSignExtend   // the same for signed integers
	OpPackSigned   // in each lane, the signed integers of In[0] and then In[1], saturated to Size/2 bytes
	OpPackUnsigned // the same, saturated to unsigned integers
	OpPackWords    // in each lane, the even (Imm 0) or odd 4-byte words of In[0] and then In[1]

	OpFloat16ToFloat32 // Out = the float16 values of In[0] as float32
	OpFloat32ToFloat16 // the reverse
	OpFloat32ToFloat64 // Out = the float32 values of In[0] as float64
	OpFloat64ToFloat32 // the reverse
	OpInt32ToFloat     // Out = the int32 values of In[0] as floats of Size bytes
	// OpFloat32ToInt32 rounds toward zero if Imm is 1. Below the range it gives math.MinInt32. Above
	// it, and for a NaN, it gives that on x86, and saturates or gives 0 on NEON.
	OpFloat32ToInt32
	OpTruncate // Out = the floats of In[0], rounded toward zero

	OpAndBits          // Out = In[0] & In[1]
	OpAndNotBits       // Out = In[0] &^ In[1]
	OpOrBits           // Out = In[0] | In[1]
	OpXorBits          // Out = In[0] ^ In[1]
	OpAddInts          // Out = In[0] + In[1], as integers
	OpSubInts          // Out = In[0] - In[1]
	OpShiftLeft        // Out = In[0] << Imm; Size ≥ 2
	OpShiftRight       // Out = In[0] >> Imm, unsigned; Size ≥ 2
	OpShiftRightSigned // Out = In[0] >> Imm, signed; Size is 2 or 4
	OpMinSigned        // Out = min(In[0], In[1]); Size ≤ 4
	OpMaxSigned        // Out = max(In[0], In[1]); Size ≤ 4
	OpMinUnsigned      // Out = min(In[0], In[1]); Size ≤ 4
	OpMaxUnsigned      // Out = max(In[0], In[1]); Size is 4
	OpEqualInts        // Out = all ones where In[0] == In[1], and otherwise zero; Size ≤ 4

	OpAddFloats            // Out = In[0] + In[1], as floats
	OpSubFloats            // Out = In[0] - In[1]
	OpMulFloats            // Out = In[0] * In[1]
	OpDivFloats            // Out = In[0] / In[1]
	OpMinFloats            // Out = min(In[0], In[1]); a NaN if In[1] is, and undefined if only In[0] is
	OpMaxFloats            // Out = max(In[0], In[1]); undefined for a NaN
	OpGreaterOrEqualFloats // Out = all ones where In[0] >= In[1], and otherwise zero
	OpSelectNotNaN         // Out = In[1], or In[2] where In[0] is a NaN

	OpMulAdd // Out = In[0] + In[1]*In[2], as float32, rounded once
	OpMulSub // Out = In[0] - In[1]*In[2], likewise
)

// Compute appends an operation on numbers of size bytes.
func (b *Builder) Compute(code Code, size int, in ...Vector) Vector {
	return b.Vector(Op{Code: code, Size: size, In: in})
}

// TestBits returns a positive scalar if x has a nonzero bit, and otherwise 0.
func (b *Builder) TestBits(x Vector) Scalar {
	b.lastVector++
	return b.Scalar(Op{Code: OpTestBits, Out: b.lastVector, In: []Vector{x}})
}

// Shift appends a shift of numbers of size bytes.
func (b *Builder) Shift(code Code, size int, x Vector, bitCount int) Vector {
	return b.Vector(Op{Code: code, Size: size, Imm: bitCount, In: []Vector{x}})
}
