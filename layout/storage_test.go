package layout_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

func TestQueriesDoNotAllocate(t *testing.T) {
	l, sum := layout.RowMajorBlockLinear(9, 9, 4, 4, 0), 0
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		if stride, ok := l.Stride(0); !ok && l.Err() == nil && l.IsBlocked() && l.IsInjective() {
			sum = stride + l.Dim(1) + l.Lowest() + l.Span() + l.Count() + l.At(8, 8)
		}
	}))
	assert.Positive(t, sum)
}

func TestStridedViewsDoNotAllocate(t *testing.T) {
	// Each run has a new shape, so that no cache can hide an allocation.
	var result layout.Layout
	for name, build := range map[string]func(n int) layout.Layout{
		"New":         func(n int) layout.Layout { return layout.New(9*n, []int{n, 2, 3}, []int{-1, 4 * n, n}) },
		"Identity":    func(n int) layout.Layout { return layout.Identity([]int{2, 2}, []int{n << 16, 1}) },
		"RowMajor":    func(n int) layout.Layout { return layout.RowMajor(n, 2, 3, 4, 5, 6) },
		"ColumnMajor": func(n int) layout.Layout { return layout.ColumnMajor(n, 0, 3).Flip(0).Slice(2, 0, 3, 2).Reshape(0, n) },
		"Contiguous":  func(n int) layout.Layout { return layout.Contiguous(layout.KindColumnMajor, n, n%2, 2*n) },
		"NHWC":        func(n int) layout.Layout { return layout.NHWC(layout.Dims{N: 1, H: n, W: 2, C: 3}) },
		"NCHW":        func(n int) layout.Layout { return layout.NCHW(layout.Dims{N: 1, H: n, W: 2, C: 3}) },
		"NDHWC":       func(n int) layout.Layout { return layout.NDHWC(layout.VolumeDims{N: 1, D: 2, H: n, W: 2, C: 3}) },
		"FromModes":   func(n int) layout.Layout { return layout.FromModes(0, []layout.Mode{{n, 2}}, []layout.Mode{{2, 1}}) },
		"Subview":     func(n int) layout.Layout { return layout.RowMajor(n, 9).Subview([]int{1, 2}, []int{n - 1, 3}) },
		"Slice":       func(n int) layout.Layout { return layout.RowMajor(n, 9).Slice(0, 1, n, 2).SliceClamped(1, -1, 0, -2) },
		"Transpose": func(n int) layout.Layout {
			return layout.RowMajor(n, 2, 3, 4, 5, 6).Transpose(1, 0, 3, 2, 5, 4).Transpose().Flip(5)
		},
		"Select": func(n int) layout.Layout {
			return layout.RowMajor(n, 2, 3, 4, 5, 6).Select(1, 1).Unsqueeze(5).Squeeze(5)
		},
		"Broadcast": func(n int) layout.Layout { return layout.RowMajor(n, 1).Broadcast(2, 2, 2, 2, n, 2) },
		"AsStrided": func(n int) layout.Layout { return layout.RowMajor(n, 4).AsStrided([]int{n}, []int{4}, 1).WithOffset(n) },
		"Window":    func(n int) layout.Layout { return layout.RowMajor(n, n, 2, 2, 2).Window(0, 2).Diagonal(0, 1).Bytes(4) },
		"Reshape":   func(n int) layout.Layout { return layout.RowMajor(n, 12).Reshape(n, 3, 4).Flip(0).Reshape(-1, 2, 2, 3) },
		"Rearrange": func(n int) layout.Layout {
			return layout.RowMajor(2, n, 12).Rearrange("b t (h d) -> b h t d", map[string]int{"h": 3}).
				Rearrange("b h t d -> t b h d", nil).Rearrange("... h d -> ... (h d) copies", map[string]int{"copies": 2})
		},
	} {
		n := 2
		assert.Zero(t, testing.AllocsPerRun(50, func() { n++; result = build(n) }), name)
		require.NoError(t, result.Err(), name)
	}
}

// Appending a mode of size 1 keeps the offsets of an axis, and disables the fast paths.
func TestFastPathsMatchGeneralPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := testutil.DrawShape(t, 5, 5)
		l := layout.New(1000, shape, rapid.SliceOfN(rapid.IntRange(-40, 40), len(shape), len(shape)).Draw(t, "strides"))
		if rapid.Bool().Draw(t, "packed") {
			l = layout.RowMajor(shape...)
		}
		view := drawStep(t, l).view
		if view.Err() != nil {
			return
		}
		axes := view.Axes()
		for axis := range axes {
			axes[axis].Modes = append(axes[axis].Modes, layout.Mode{Size: 1})
		}
		expected := layout.FromAxes(view.Offset(), axes...)
		require.Equal(t, []any{expected.Count(), expected.Lowest(), expected.Span(), expected.ProvedInjective(), expected.IsBlocked()},
			[]any{view.Count(), view.Lowest(), view.Span(), view.ProvedInjective(), view.IsBlocked()}, "%v", view)
	})
}
