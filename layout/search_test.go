package layout

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// The exported functions enumerate small layouts, so this test calls the search without a budget.
func TestSearchAgreesWithEnumeration(t *testing.T) {
	draw := func(t *rapid.T) (Layout, map[int]bool) {
		axis := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Mode {
			return Mode{rapid.IntRange(1, 4).Draw(t, "size"), rapid.IntRange(-90, 90).Draw(t, "stride")}
		}), 1, 3)
		l := FromModes(rapid.IntRange(2000, 2300).Draw(t, "offset"), axis.Draw(t, "rows"), axis.Draw(t, "cols"))
		for axis, length := range l.Dimensions() {
			start := rapid.IntRange(0, length-1).Draw(t, "start")
			l = l.Slice(axis, start, rapid.IntRange(start+1, length).Draw(t, "stop"), 1)
		}
		offsets := map[int]bool{}
		for i := range l.Count() {
			offsets[l.At(i/l.Dim(1), i%l.Dim(1))] = true
		}
		return l, offsets
	}
	rapid.Check(t, func(t *rapid.T) {
		a, offsetsA := draw(t)
		b, offsetsB := draw(t)
		s := newUnlimitedSearch()
		require.Equal(t, len(offsetsA) < a.Count(), s.findCollision(a.listSimplifiedAxes()), "%v", a)
		shared := false
		for offset := range offsetsA {
			shared = shared || offsetsB[offset]
		}
		require.Equal(t, shared, s.findOverlap(&a, &b), "%v and %v", a, b)
	})
}
