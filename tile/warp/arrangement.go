package warp

import (
	"fmt"
	"strings"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout/cute"
)

// An Arrangement moves offsets in shared memory to avoid bank conflicts: first the swizzle,
// then the padding. The zero value is the identity.
type Arrangement struct {
	Swizzle         cute.Swizzle
	PadEvery, PadBy int // PadBy unused offsets follow every PadEvery; a pitch of 33 for 32 is 32 and 1
}

// maxArrangedOffset bounds the offsets and periods of an Arrangement.
const maxArrangedOffset = 1 << 22

// Apply returns the swizzled and padded offset.
func (a Arrangement) Apply(offset int) int { return a.applyPadding(a.Swizzle.Apply(offset)) }

func (a Arrangement) applyPadding(offset int) int {
	if a.PadEvery > 0 {
		offset += offset / a.PadEvery * a.PadBy
	}
	return offset
}

// PaddingLayout returns the padding alone as a CuTe layout, for the offsets below span. Without
// padding, or for an invalid one, it is the identity.
func (a Arrangement) PaddingLayout(span int) cute.Layout {
	span = max(span, 1)
	if a.PadEvery > 0 && a.check() == nil {
		if l, err := cute.New(cute.Ints(a.PadEvery, intmath.CeilDiv(span, a.PadEvery)), cute.Ints(1, a.PadEvery+a.PadBy)); err == nil {
			return l
		}
	}
	identity, _ := cute.Compact(cute.Int(span)) // span is positive
	return identity
}

// String describes the swizzle and the padding.
func (a Arrangement) String() string {
	var parts []string
	if a.Swizzle.Bits() > 0 {
		parts = append(parts, "swizzle "+a.Swizzle.String())
	}
	if a.PadEvery != 0 || a.PadBy != 0 {
		parts = append(parts, fmt.Sprintf("padding of %d after every %d", a.PadBy, a.PadEvery))
	}
	if parts == nil {
		return "no swizzle or padding"
	}
	return strings.Join(parts, " and ")
}

func (a Arrangement) check() error {
	if a.PadEvery < 0 || a.PadBy < 0 || a.PadBy > 0 && a.PadEvery == 0 {
		return fmt.Errorf("%w: PadEvery = %d and PadBy = %d, expected neither negative, and PadEvery positive if PadBy is", ErrInvalid, a.PadEvery, a.PadBy)
	}
	if max(a.PadEvery, a.Swizzle.Period()) > maxArrangedOffset || a.PadBy > 8*a.PadEvery {
		return fmt.Errorf("%w: Arrangement = %v, expected periods of at most %d and PadBy at most 8·PadEvery", ErrLimit, a, maxArrangedOffset)
	}
	return nil
}

// getGranularity returns the longest aligned block, up to limit, that stays contiguous and aligned.
func (a Arrangement) getGranularity(limit int) int {
	if a.Swizzle.Bits() > 0 {
		limit = min(limit, 1<<a.Swizzle.Base())
	}
	return getAlignment(a.PadEvery|a.PadBy, limit)
}

// getSpan returns a length that contains the arranged offsets of 0 to n-1.
func (a Arrangement) getSpan(n int) int {
	last := n - 1
	if a.Swizzle.Bits() > 0 {
		last |= a.Swizzle.Period()>>max(0, a.Swizzle.Shift()) - 1
	}
	return a.applyPadding(last) + 1
}
