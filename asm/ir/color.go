package ir

// The operations that only the color kernel uses. Those named Int16 are on signed 16-bit integers.
const (
	OpAddSaturateInt16 Code = 512 + iota // Out = In[0] + In[1], saturated
	OpMulLowInt16                        // Out = In[0] * In[1], wrapped
	OpMulHighInt16                       // Out = In[0] * In[1] >> 16; not both are -32768
	OpMulQ15Int16                        // Out = (In[0] * In[1] + 1<<14) >> 15; likewise
	OpGreaterInt16                       // Out = -1 where In[0] > In[1], and otherwise 0

	OpLoadFloat16 // Out = the float16 values at Mem, as float32
	OpRepeatLane  // each lane of Out = the 16 bytes at Mem; 32-byte vectors only
	OpAddProduct  // Out = In[0] + In[0]*In[1], as float32, rounded once
	OpScaleAdd    // Out = In[0]*In[1] + In[2], as float32, rounded once; only if Target.HasScaleAdd

	// OpRoundUnclamped rounds the float32 values of In[0] to int32, for a caller that then saturates
	// them to the range from 0 to In[1]. It gives at most 0 for a NaN and below that range, and at
	// least In[1] above it; the instruction sets differ in which value.
	OpRoundUnclamped
)

// IsColor reports whether c is one of the operations above.
func (c Code) IsColor() bool { return OpAddSaturateInt16 <= c && c <= OpRoundUnclamped }

// ExpandLoadFloat16 returns the two operations that an OpLoadFloat16 combines.
func (op Op) ExpandLoadFloat16() [2]Op {
	return [...]Op{
		{Code: OpLoadPart, Out: op.Out, Mem: op.Mem, Width: op.Width, Size: op.Width / 2},
		{Code: OpFloat16ToFloat32, Out: op.Out, In: []Vector{op.Out}, Width: op.Width},
	}
}
