package layout_test

import (
	"fmt"
	"testing"

	"github.com/strided/strided/layout"
)

// BenchmarkCalls shows that no call's cost depends on the number of elements.
func BenchmarkCalls(b *testing.B) {
	var result layout.Layout
	for _, n := range []int{50, 20_000} {
		matrix, blocked, morton := layout.RowMajor(n, n), layout.RowMajorBlockLinear(n+3, n+3, 8, 8, 0), layout.Morton(n, n)
		even, odd, text := matrix.Slice(1, 0, n, 2), matrix.Slice(1, 1, n, 2), blocked.String()
		heads, step := layout.RowMajor(2, n, 8, 64), 0
		for _, c := range []struct {
			name string
			call func()
		}{
			{"RowMajor", func() { result = layout.RowMajor(n, n) }},
			{"New", func() { result = layout.New(3, []int{n, n}, []int{n + 8, 1}) }},
			{"NCHW", func() { result = layout.NCHW(layout.Dims{N: 1, H: n, W: n, C: 3}) }},
			{"Contiguous", func() { result = layout.Contiguous(layout.KindRowMajor, n, n, n+8) }},
			{"BlockLinear", func() { result = layout.RowMajorBlockLinear(n+3, n+3, 8, 8, 0) }},
			{"BlockLinear-uncached", func() { step++; result = layout.RowMajorBlockLinear(n+step%9973, n, 8, 8, 0) }},
			{"Morton", func() { result = layout.Morton(n, n) }},
			{"Transpose", func() { result = heads.Transpose(0, 2, 1, 3) }},
			{"Transpose-Morton", func() { result = morton.Transpose() }},
			{"Subview", func() { result = matrix.Subview([]int{3, 5}, []int{20, 20}) }},
			{"Subview-blocked", func() { result = blocked.Subview([]int{3, 5}, []int{20, 20}) }},
			{"Slice", func() { result = matrix.Slice(1, 3, 20, 1) }},
			{"Flip", func() { result = matrix.Flip(1) }},
			{"Select", func() { result = heads.Select(2, 3) }},
			{"Unsqueeze", func() { result = matrix.Unsqueeze(1) }},
			{"Broadcast", func() { result = matrix.Broadcast(3, n, n) }},
			{"Reshape", func() { result = heads.Reshape(2*n, 512) }},
			{"Reshape-inferred", func() { result = matrix.Reshape(10, -1) }},
			{"Chain", func() {
				result = layout.RowMajor(n, n, 3).Subview([]int{3, 5, 0}, []int{20, 20, 3}).Flip(1).Transpose(2, 0, 1)
			}},
			{"Rearrange-reorder", func() { result = heads.Rearrange("b t h d -> b h t d", nil) }},
			{"Rearrange-split", func() { result = matrix.Rearrange("t (h d) -> h t d", map[string]int{"h": 10}) }},
			{"Rearrange-blocked", func() { result = heads.Rearrange("b t h d -> b h (t d)", nil) }},
			{"At", func() { matrix.At(n-1, 7) }},
			{"At-blocked", func() { blocked.At(n-1, 17) }},
			{"At-Morton", func() { morton.At(n-1, 17) }},
			{"Coord", func() { matrix.Coord(n + 7) }},
			{"Coord-Morton", func() { morton.Coord(n) }},
			{"Capacity", func() { matrix.Capacity() }},
			{"Capacity-blocked", func() { blocked.Capacity() }},
			{"PaddingViews", func() { _, _ = blocked.PaddingViews() }},
			{"Overlaps", func() { layout.Overlaps(even, odd) }},
			{"Overlaps-Morton", func() { layout.Overlaps(morton.Slice(1, 0, 21, 1), morton.Slice(1, 21, n, 1)) }},
			{"IsInjective-uncached", func() { step++; layout.New(0, []int{n, n}, []int{n + step%9973, n + step%9973 + 1}).IsInjective() }},
			{"Parse", func() { result, _ = layout.Parse(text) }},
		} {
			b.Run(fmt.Sprintf("%s/%d", c.name, n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					c.call()
				}
			})
		}
	}
	if result.Err() != nil && result != (layout.Layout{}) {
		b.Fatal(result.Err())
	}
}

// BenchmarkAdversarialInjective measures the worst case of IsInjective.
func BenchmarkAdversarialInjective(b *testing.B) {
	for _, rank := range []int{12, 18, 22} {
		b.Run(fmt.Sprint(rank), func(b *testing.B) {
			l, unusedStride := newConwayGuyLayout(rank), 0
			for b.Loop() {
				// A new stride on an axis of length 1 bypasses the cache of results.
				unusedStride++
				strides, _ := l.Strides()
				layout.New(0, append(l.Dimensions(), 1), append(strides, unusedStride)).IsInjective()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(l.Count()), "ns/element")
		})
	}
}
