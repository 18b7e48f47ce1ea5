package nest

import (
	"unsafe"

	"github.com/strided/strided/layout"
)

// MaxInlineRank is the number of axes that a layout stores without a pointer.
const MaxInlineRank = 6

// getInlineModes returns the first field of l: the mode of each axis, or zeros if l is blocked, padded, invalid or of a
// higher rank. The accessors of a Layout branch on the axis, and would double the time of [BuildInline].
func getInlineModes(l *layout.Layout) *[MaxInlineRank]layout.Mode {
	return (*[MaxInlineRank]layout.Mode)(unsafe.Pointer(l))
}

// BuildInline is [BuildStrided] for layouts that are not yet validated. A nil to is the row-major layout of from's
// shape. loopCount is -1 unless both are valid, not empty, of one shape, and have at most [MaxInlineRank] axes
// without blocks or padding, both fit the lengths of their arrays, and to is proved injective.
func BuildInline(loops *[MaxInlineRank]Loop, dstLength int, to *layout.Layout, srcLength int, from *layout.Layout) (dst, src, loopCount int) {
	rank, dstSpan := from.Rank(), from.Count()
	if src = from.Offset(); to != nil {
		if to.Rank() != rank || to.Count() == 0 || !to.ProvedInjective() {
			return 0, 0, -1
		}
		dst, dstSpan = to.Offset(), to.Span()
	}
	if rank > MaxInlineRank || from.Count() == 0 || from.Span() > srcLength || dstSpan > dstLength {
		return 0, 0, -1
	}
	// dstEnd and srcEnd are the strides of an axis that continues the last loop.
	dstEnd, srcEnd, isNormal := 1, 0, true
	for axis := rank - 1; axis >= 0; axis-- {
		length, dstStride, srcStride := getInlineModes(from)[axis].Size, dstEnd, getInlineModes(from)[axis].Stride
		if to != nil {
			if dstStride = getInlineModes(to)[axis].Stride; getInlineModes(to)[axis].Size != length {
				return 0, 0, -1
			}
		}
		if dstStride < 0 {
			dst, src, dstStride, srcStride = dst+(length-1)*dstStride, src+(length-1)*srcStride, -dstStride, -srcStride
		}
		switch {
		case length == 0:
			return 0, 0, -1
		case length == 1:
			continue
		case dstStride == dstEnd && srcStride == srcEnd && loopCount > 0:
			loops[loopCount-1].N *= length
		default:
			l := &loops[loopCount]
			l.N, l.Dst, l.Src, l.Index, isNormal, loopCount = length, dstStride, srcStride, 0, isNormal && dstStride >= max(dstEnd, 1), loopCount+1
		}
		dstEnd, srcEnd = length*dstStride, length*srcStride
	}
	if !isNormal {
		dst, src, _, loopCount = normalizeLoops(dst, src, 0, loops[:loopCount])
	}
	return dst, src, loopCount
}
