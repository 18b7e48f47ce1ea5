package safetensors

import "github.com/strided/strided/tensor"

// ElementType is a dtype as the format spells it, such as "BF16".
type ElementType string

// DType returns the element's dtype. It is opaque for the float8 encodings that
// package tensor lacks, and zero for packed sub-byte types and unknown ones.
func (e ElementType) DType() tensor.DType {
	for dtype := tensor.Bool; dtype <= tensor.Complex128; dtype++ {
		if e != "" && string(e) == dtype.SafetensorsName() {
			return dtype
		}
	}
	if e == "F8_E8M0" || e == "F8_E4M3FNUZ" || e == "F8_E5M2FNUZ" {
		return tensor.Opaque(1)
	}
	return 0
}

// IsBigEndian returns false: the format is little-endian.
func (ElementType) IsBigEndian() bool { return false }

// String returns the format's name for e.
func (e ElementType) String() string { return string(e) }
