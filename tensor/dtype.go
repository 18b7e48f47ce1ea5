package tensor

import "github.com/strided/strided/internal/kernel"

// A DType is the type of a tensor's elements. The zero value is not a type.
type DType int

// The types that convert to one another. Complex numbers do not convert to real ones.
const (
	Bool DType = iota + 1 // one byte; any value but 0 is true
	Int8
	Int16
	Int24 // three bytes, as in PCM audio
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float8E4M3 // see [strided.Float8E4M3]
	Float8E5M2 // see [strided.Float8E5M2]
	Float16
	BFloat16
	Float32
	Float64
	Complex64
	Complex128
)

// Opaque returns the type of elements of size bytes that have no byte order and convert to no other
// type, such as records and fixed-width strings. For a negative size it returns the zero DType.
func Opaque(size int) DType { return DType(^max(size, -1)) }

// dtypes describes each named type. It is the only table of dtype names.
var dtypes = [...]struct {
	size            int
	name            string // NumPy's, or that of ml_dtypes
	numpyCode       string
	safetensorsName string
	aliases         string // lowercase, separated by spaces
}{
	Bool:       {1, "bool", "b1", "BOOL", "bool_ ?"},
	Int8:       {1, "int8", "i1", "I8", "np.byte"},
	Int16:      {2, "int16", "i2", "I16", "i16 short"},
	Int24:      {3, "int24", "", "", "i24"},
	Int32:      {4, "int32", "i4", "I32", "i32 intc torch.int"},
	Int64:      {8, "int64", "i8", "I64", "i64 long longlong"},
	Uint8:      {1, "uint8", "u1", "U8", "ubyte"},
	Uint16:     {2, "uint16", "u2", "U16", "u16 ushort"},
	Uint32:     {4, "uint32", "u4", "U32", "u32 uintc"},
	Uint64:     {8, "uint64", "u8", "U64", "u64 ulonglong"},
	Float8E4M3: {1, "float8_e4m3fn", "", "F8_E4M3", "float8_e4m3 float8e4m3fn float8e4m3 f8_e4m3 fp8_e4m3 e4m3fn e4m3"},
	Float8E5M2: {1, "float8_e5m2", "", "F8_E5M2", "float8e5m2 f8_e5m2 fp8_e5m2 e5m2"},
	Float16:    {2, "float16", "f2", "F16", "f16 fp16 half"},
	BFloat16:   {2, "bfloat16", "", "BF16", "bf16"},
	Float32:    {4, "float32", "f4", "F32", "f32 fp32 single torch.float"},
	Float64:    {8, "float64", "f8", "F64", "f64 fp64 double"},
	Complex64:  {8, "complex64", "c8", "C64", "c64 csingle torch.cfloat"},
	Complex128: {16, "complex128", "c16", "", "c128 cdouble"},
}

var kernelTypes = [len(dtypes)]kernel.Type{
	Bool: kernel.Bool, Int8: kernel.Int8, Int16: kernel.Int16, Int24: kernel.Int24, Int32: kernel.Int32, Int64: kernel.Int64,
	Uint8: kernel.Uint8, Uint16: kernel.Uint16, Uint32: kernel.Uint32, Uint64: kernel.Uint64,
	Float8E4M3: kernel.Float8E4M3, Float8E5M2: kernel.Float8E5M2, Float16: kernel.Float16, BFloat16: kernel.BFloat16,
	Float32: kernel.Float32, Float64: kernel.Float64, Complex64: kernel.Complex64, Complex128: kernel.Complex128,
}

func (t DType) isNamed() bool { return Bool <= t && t <= Complex128 }

// IsOpaque reports whether t is a result of [Opaque].
func (t DType) IsOpaque() bool { return t < 0 }

// IsInteger reports whether t is a signed or an unsigned integer type. Bool is neither.
func (t DType) IsInteger() bool { return Int8 <= t && t <= Uint64 }

// IsFloat reports whether t is a real floating-point type.
func (t DType) IsFloat() bool { return Float8E4M3 <= t && t <= Float64 }

// IsComplex reports whether t is Complex64 or Complex128.
func (t DType) IsComplex() bool { return t == Complex64 || t == Complex128 }

// ConvertsTo reports whether the calls of this package can store elements of type t as type to.
func (t DType) ConvertsTo(to DType) bool {
	if t.IsOpaque() {
		return t == to
	}
	return t.isNamed() && to.isNamed() && (!t.IsComplex() || to.IsComplex())
}

// Size returns the number of bytes in an element, or 0 if t is not a type.
func (t DType) Size() int {
	if t.isNamed() {
		return dtypes[t].size
	}
	return max(int(^t), 0)
}
