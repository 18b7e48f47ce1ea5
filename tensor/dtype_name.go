package tensor

import (
	"fmt"
	"slices"
	"strings"
)

// String returns the name that NumPy or ml_dtypes has for t, such as "float32" or "float8_e4m3fn".
func (t DType) String() string {
	switch {
	case t.isNamed():
		return dtypes[t].name
	case t.IsOpaque():
		return fmt.Sprintf("opaque(%d)", t.Size())
	}
	return fmt.Sprintf("DType(%d)", int(t))
}

// NumPyCode returns NumPy's type string for t without the byte order, such as "f4", or "" if it has none.
func (t DType) NumPyCode() string {
	if !t.isNamed() {
		return ""
	}
	return dtypes[t].numpyCode
}

// SafetensorsName returns the name of t in a .safetensors header, such as "BF16", or "" if it has none.
func (t DType) SafetensorsName() string {
	if !t.isNamed() {
		return ""
	}
	return dtypes[t].safetensorsName
}

// ambiguousNames count bytes in NumPy and bits elsewhere, or differ in width or encoding between libraries.
var ambiguousNames = []string{"u8", "i8", "f8", "c8", "c16", "fp8", "float8", "int", "uint", "float", "complex", "byte"}

// ParseDType returns the type that NumPy, PyTorch, JAX or safetensors calls name: "float32",
// "torch.float", "<f4", "dtype('float32')" or "F32". Letter case matters only in the short codes,
// where NumPy's count bytes and those of safetensors count bits: "<i8" is Int64 and "I8" is Int8.
// A name whose meaning differs between the libraries, such as "i8" or "float", is an error.
func ParseDType(name string) (DType, error) {
	text := strings.TrimSpace(name)
	if _, argument, isCall := strings.Cut(text, "dtype("); isCall {
		text = strings.TrimSuffix(argument, ")")
	}
	text = strings.Trim(text, `'" `)
	qualified := strings.Replace(strings.ToLower(text), "numpy.", "np.", 1)
	library, unqualified, _ := strings.Cut(qualified, ".")
	if !slices.Contains([]string{"np", "jnp", "torch", "ml_dtypes", "tensor"}, library) {
		library, unqualified = "", qualified
	}
	isAmbiguous := slices.Contains(ambiguousNames, unqualified)
	// In ml_dtypes, float8_e4m3 is another encoding than float8_e4m3fn: it has infinities.
	isOtherEncoding := unqualified == "float8_e4m3" && (library == "ml_dtypes" || library == "jnp")

	var expected []string
	for t := Bool; t.isNamed(); t++ {
		row := dtypes[t]
		aliases := strings.Fields(row.aliases)
		isCode := row.numpyCode != "" && strings.TrimLeft(text, "<|=") == row.numpyCode && !isAmbiguous
		isName := unqualified == row.name || slices.Contains(aliases, unqualified) || slices.Contains(aliases, qualified)
		if isCode || isName && !isOtherEncoding || text != "" && text == row.safetensorsName {
			return t, nil
		}
		expected = append(expected, row.name)
	}
	problem := "unknown"
	if isAmbiguous {
		problem = "ambiguous"
	} else if strings.HasPrefix(text, ">") {
		problem = "big-endian"
	}
	return 0, fmt.Errorf("tensor: %w: %s name %.40q, expected one of %s", ErrDType, problem, name, strings.Join(expected, ", "))
}
