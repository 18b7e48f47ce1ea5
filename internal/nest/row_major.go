package nest

import "github.com/strided/strided/layout"

// GetInlineAxes returns the length and the stride of each axis of l, which the caller must not modify. The rank is at
// most [MaxInlineRank]. All lengths are 0 if l is blocked or padded.
func GetInlineAxes(l *layout.Layout) []layout.Mode { return getInlineModes(l)[:l.Rank()] }

// IsInlineRowMajor reports whether l is valid, not empty and row-major, and has at most [MaxInlineRank] axes without
// blocks or padding.
func IsInlineRowMajor(l *layout.Layout) bool {
	count, modes := 1, getInlineModes(l)
	for axis := uint(l.Rank() - 1); axis < MaxInlineRank; axis-- {
		if modes[axis].Stride != count && modes[axis].Size != 1 {
			return false
		}
		count *= modes[axis].Size
	}
	return count == l.Count() && count > 0 && l.Rank() <= MaxInlineRank
}
