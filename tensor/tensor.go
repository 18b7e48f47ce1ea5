// Package tensor moves data between arrays whose element type is known only at run time.
//
// Every call takes any views, and converts in the same pass where the types or the byte orders of
// its tensors differ, by the rules of [strided.Convert]. A negative axis counts from the end. Every
// check precedes the first write, and if the arguments overlap, the result is as if all inputs had
// been read first.
//
// The options are those of strided.Convert. A formula, such as [strided.Affine], is indexed by the
// coordinates of src, or for [Concat] by those of dst.
package tensor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// ErrDType reports a DType that is not a type, does not suit its argument, or does not convert to
// the destination's. Other errors match those of package strided, such as [strided.ErrShape].
var ErrDType = errors.New("invalid dtype")

// A Tensor is a view of elements in memory that the caller owns.
type Tensor struct {
	DType     DType
	Layout    layout.Layout // in elements
	Data      []byte        // at any alignment
	BigEndian bool          // FromSlice sets the host's order
}

// Element is the types that [FromSlice] takes.
type Element interface {
	~bool | ~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint |
		~float32 | ~float64 | ~complex64 | ~complex128
}

var hostIsBigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// FromSlice returns the tensor that shares the memory of data.
//
// The 8- and 16-bit floats of package strided get their own DType. Any other named type gets that of
// its underlying type, so set DType afterward for another package's 16-bit float.
func FromSlice[T Element](data []T, l layout.Layout) Tensor {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(data[0])))
	return Tensor{DType: DTypeOf[T](), Layout: l, Data: bytes, BigEndian: hostIsBigEndian}
}

// DTypeOf returns the DType that [FromSlice] gives to a []T.
func DTypeOf[T Element]() DType {
	switch any((*T)(nil)).(type) {
	case *strided.Float8E4M3:
		return Float8E4M3
	case *strided.Float8E5M2:
		return Float8E5M2
	case *strided.Float16:
		return Float16
	case *strided.BFloat16:
		return BFloat16
	}
	return dtypeOfKind[reflect.TypeFor[T]().Kind()]
}

// intIs32Bits is 1 where int has 32 bits, and otherwise 0.
const intIs32Bits = DType(8/unsafe.Sizeof(0) - 1)

var dtypeOfKind = [...]DType{
	reflect.Bool: Bool, reflect.Int: Int64 - intIs32Bits, reflect.Uint: Uint64 - intIs32Bits,
	reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64,
	reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64,
	reflect.Float32: Float32, reflect.Float64: Float64, reflect.Complex64: Complex64, reflect.Complex128: Complex128,
}

// WithLayout returns another view of the same data: t.WithLayout(t.Layout.Transpose()).
func (t Tensor) WithLayout(l layout.Layout) Tensor {
	t.Layout = l
	return t
}

// Validate returns the error that any call would return for t: a DType that is not a type, the
// error that Layout carries, or Data that is too short for Layout.
func (t Tensor) Validate() error {
	if !t.isValid() {
		return t.newValidationError("tensor")
	}
	return nil
}

func (t *Tensor) isValid() bool {
	overflow, spanBytes := bits.Mul(uint(t.Layout.Span()), uint(t.DType.Size()))
	// A layout that carries an error has no elements, and a DType that is not a type has no bytes.
	return overflow == 0 && spanBytes <= uint(len(t.Data)) && (spanBytes > 0 || t.Layout.Err() == nil && (t.DType.isNamed() || t.DType.IsOpaque()))
}

// newValidationError describes a tensor that is not valid. name is the parameter.
func (t *Tensor) newValidationError(name string) error {
	switch {
	case t.Layout.Err() != nil:
		return fmt.Errorf("tensor: %s.Layout: %w", name, t.Layout.Err())
	case !t.DType.isNamed() && !t.DType.IsOpaque():
		return fmt.Errorf("tensor: %w: %s.DType = %v, expected a constant of package tensor or a result of Opaque", ErrDType, name, t.DType)
	}
	return fmt.Errorf("tensor: %w: len(%s.Data) = %d, expected at least %d elements of %d bytes for layout %s",
		strided.ErrBounds, name, len(t.Data), t.Layout.Span(), t.DType.Size(), t.Layout.String())
}

// getArray returns the elements of a valid tensor, up to the last one that its layout addresses.
func (t *Tensor) getArray() run.Array {
	return run.Array{Data: unsafe.Pointer(unsafe.SliceData(t.Data)), Length: t.Layout.Span(), ElementBytes: t.DType.Size()}
}

// getRange returns the memory between the lowest and the highest element of a tensor that has bytes.
func (t *Tensor) getRange() run.Array { return t.getArray().Slice(t.Layout.Lowest(), t.Layout.Span()) }

func (t *Tensor) hasBytes() bool { return t.Layout.Count() > 0 && t.DType.Size() > 0 }

// hasSameFormat reports whether equal values have equal bytes in t and u.
func (t *Tensor) hasSameFormat(u *Tensor) bool {
	return t.DType == u.DType && (t.BigEndian == u.BigEndian || t.DType.IsOpaque() || t.DType.Size() == 1)
}
