package cute

import (
	"fmt"
	"math/bits"

	"github.com/strided/strided/internal/intmath"
)

// A Swizzle permutes offsets by XORing one field of bits into another, which distributes the rows of
// a tile over the banks of shared memory. It is its own inverse, keeps the low Base bits, and maps
// each aligned block of Period offsets onto itself. The zero value is the identity.
type Swizzle struct{ bits, base, shift int }

// maxSwizzleBits keeps a swizzle's period within an int.
const maxSwizzleBits = bits.UintSize - 2

// NewSwizzle returns CuTe's Swizzle<bits,base,shift>. The lower field starts at bit base, the upper
// one |shift| bits above it, and both are bits wide. A positive shift XORs the upper field into the
// lower, and a negative one the lower into the upper. The fields must not overlap.
func NewSwizzle(bits, base, shift int) (Swizzle, error) {
	s := Swizzle{bits, base, shift}
	switch {
	case bits < 0 || base < 0:
		return Swizzle{}, fmt.Errorf("%w: %v has negative bits or base", ErrInvalid, s)
	case max(bits, base, shift) > maxSwizzleBits || shift < -maxSwizzleBits || bits+base+intmath.Abs(shift) > maxSwizzleBits:
		return Swizzle{}, fmt.Errorf("%w: %v spans more than %d bits", ErrTooLarge, s, maxSwizzleBits)
	case intmath.Abs(shift) < bits:
		return Swizzle{}, fmt.Errorf("%w: the fields of %v overlap: |shift| must be at least %d", ErrInvalid, s, bits)
	}
	return s, nil
}

// Bits returns the width of the two fields; 0 for the identity.
func (s Swizzle) Bits() int { return s.bits }

// Base returns the number of low bits that never change.
func (s Swizzle) Base() int { return s.base }

// Shift returns how far to the right the source field moves.
func (s Swizzle) Shift() int { return s.shift }

// Mask returns the bits of the source field.
func (s Swizzle) Mask() int { return (1<<s.bits - 1) << (s.base + max(0, s.shift)) }

// Period returns the length of the aligned blocks that s permutes.
func (s Swizzle) Period() int { return 1 << (s.bits + s.base + intmath.Abs(s.shift)) }

// Apply returns the swizzled offset.
func (s Swizzle) Apply(offset int) int {
	if s.shift < 0 {
		return offset ^ (offset&s.Mask())<<-s.shift
	}
	return offset ^ (offset&s.Mask())>>s.shift
}

// String prints s as CuTe does, as in "Sw<3,3,3>".
func (s Swizzle) String() string { return fmt.Sprintf("Sw<%d,%d,%d>", s.bits, s.base, s.shift) }

// Swizzled is a layout composed with a swizzle: index i has the offset Swizzle(Offset + Layout(i)).
type Swizzled struct {
	Swizzle Swizzle
	Offset  int
	Layout  Layout
}

// At returns the offset of an index; see [Layout.At].
func (s Swizzled) At(index int) int { return s.Swizzle.Apply(s.Offset + s.Layout.At(index)) }

// Span returns a buffer length that covers every offset, provided that none is negative.
// A swizzle can move an offset past the layout's own end, so this is the layout's highest offset
// + 1, rounded up to a whole number of the blocks within which the swizzle moves offsets.
func (s Swizzled) Span() int {
	highest := s.Offset
	for _, m := range s.Layout.listLeaves() {
		highest += max(0, m.last*m.stride)
	}
	if s.Swizzle.bits > 0 {
		highest |= s.Swizzle.Period()>>max(0, s.Swizzle.shift) - 1
	}
	return highest + 1
}

// String prints s as CuTe does, as in "Sw<3,3,3> o 0 o (8,64):(64,1)", or the layout alone if
// there is no swizzle and no offset.
func (s Swizzled) String() string {
	if s.Swizzle == (Swizzle{}) && s.Offset == 0 {
		return s.Layout.String()
	}
	return fmt.Sprintf("%v o %d o %v", s.Swizzle, s.Offset, s.Layout)
}
