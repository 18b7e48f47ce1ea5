package nest_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

func TestVisitOffsetsVisitsEachCoordinateOnce(t *testing.T) {
	for name, limit := range map[string][2]int{"one long axis": {1, 1500}, "matrices": {2, 60}, "high rank": {6, 5}} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			shape := testutil.DrawShape(t, limit[0], limit[1])
			to, from := testutil.DrawNested(t, shape), testutil.DrawOverlapping(t, shape)
			expected, actual, visitCount := map[int]int{}, map[int]int{}, 0
			for coord := range testutil.EnumerateCoordinates(shape) {
				expected[to.At(coord...)] = from.At(coord...)
			}
			nest.VisitOffsets(&to, &from, func(dst, src int, table []nest.Offsets) {
				for _, offsets := range table {
					actual[dst+offsets.Dst] = src + offsets.Src
				}
				visitCount += len(table)
			})
			require.Equal(t, expected, actual)
			require.Equal(t, to.Count(), visitCount)
		}))
	}
}

func TestVisitOffsetsSkipsEmptyShape(t *testing.T) {
	l := layout.Morton(0, 3)
	nest.VisitOffsets(&l, &l, func(int, int, []nest.Offsets) { t.Error("visit was called") })
}

func BenchmarkVisitOffsets(b *testing.B) {
	for _, c := range []struct {
		name string
		to   layout.Layout
	}{
		{"Morton-31x31", layout.Morton(31, 31)},
		{"Morton-255x255", layout.Morton(255, 255)},
		{"rank-10", newBlockedWindow(10)},
		{"rank-1", layout.Morton(256, 256).Reshape(-1)},
	} {
		b.Run(c.name, func(b *testing.B) {
			from := layout.RowMajor(c.to.Dimensions()...)
			dst, src := make([]byte, c.to.Span()), make([]byte, from.Span())
			b.ReportAllocs()
			for b.Loop() {
				nest.VisitOffsets(&c.to, &from, func(dstBase, srcBase int, table []nest.Offsets) {
					for _, offsets := range table {
						dst[dstBase+offsets.Dst] = src[srcBase+offsets.Src]
					}
				})
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(from.Count()), "ns/element")
		})
	}
}
