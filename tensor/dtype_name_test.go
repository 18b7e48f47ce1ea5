package tensor

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseDTypeSpellings(t *testing.T) {
	for expected, names := range map[DType][]string{
		Bool:       {"|b1", "BOOL", "np.bool_", "torch.bool"},
		Int8:       {"I8", "|i1", "i1", "np.byte"},
		Int16:      {"torch.short", "i16", "<i2"},
		Int32:      {"torch.int", "i4", "I32"},
		Int64:      {"torch.long", "<i8", "I64", "dtype('int64')"},
		Uint8:      {"U8", "|u1", "u1", "numpy.uint8"},
		Uint64:     {"<u8", "=u8", "u64"},
		Float8E4M3: {"F8_E4M3", "torch.float8_e4m3fn", "ml_dtypes.float8_e4m3fn", "float8_e4m3", "Float8E4M3"},
		Float16:    {"half", "torch.half", "FP16", "f16", "<f2"},
		BFloat16:   {"BF16", "jnp.bfloat16"},
		Float32:    {" Float32 ", "torch.float", "f4", "'<f4'", `np.dtype("<f4")`, "F32"},
		Float64:    {"<f8", "torch.double"},
		Complex64:  {"<c8", "torch.cfloat", "C64"},
	} {
		for _, name := range names {
			actual, err := ParseDType(name)
			require.NoError(t, err, name)
			assert.Equal(t, expected, actual, name)
		}
	}
}

func TestParseDTypeInvalidNames(t *testing.T) {
	for expected, names := range map[string][]string{
		"ambiguous":  {"i8", "u8", "f8", "F8", "float", "np.float", "int", "fp8"},
		"big-endian": {">f4"},
		// Sub-byte types, NumPy's strings and long double, and other float8 encodings.
		"unknown": {"", "<", "F4", "I4", "U4", "U1", "I2", "<U8", "<U16", "<f16", "<i32", "opaque(3)",
			"F8_E8M0", "ml_dtypes.float8_e4m3", "torch.float8_e4m3fnuz"},
	} {
		for _, name := range names {
			_, err := ParseDType(name)
			assert.ErrorIs(t, err, ErrDType, name)
			assert.ErrorContains(t, err, expected, name)
		}
	}
}

func TestDTypeNamesRoundTrip(t *testing.T) {
	for expected := Bool; expected.isNamed(); expected++ {
		for _, name := range []string{expected.String(), "<" + expected.NumPyCode(), expected.SafetensorsName()} {
			if name != "" && name != "<" {
				actual, err := ParseDType(name)
				require.NoError(t, err)
				assert.Equal(t, expected, actual, name)
			}
		}
	}
}
