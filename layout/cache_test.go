package layout_test

import (
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/strided/strided/layout"
)

func TestRepeatedBlockedViewsDoNotAllocate(t *testing.T) {
	var result layout.Layout
	for name, build := range map[string]func() layout.Layout{
		"Morton": func() layout.Layout { return layout.Morton(255, 255).Flip(0).Transpose() },
		"panel": func() layout.Layout {
			return layout.RowMajorInterleaved(99, 64, 8, 0).Subview([]int{8, 3}, []int{21, 9})
		},
		"blocks": func() layout.Layout {
			return layout.ColumnMajorBlockLinear(99, 64, 8, 4, 0).Slice(0, 1, 90, 2).Bytes(2)
		},
		"NCxHWx": func() layout.Layout { return layout.NCxHWx(layout.Dims{N: 2, H: 3, W: 3, C: 9}, 4).Select(0, 1) },
		"merge":  func() layout.Layout { return layout.RowMajor(2, 3, 4, 5).Rearrange("b h t d -> b t (h d)", nil) },
		"flat":   func() layout.Layout { return layout.ColumnMajor(2, 3, 4).Reshape(-1) },
	} {
		assert.Zero(t, testing.AllocsPerRun(50, func() { result = build() }), name)
		assert.True(t, result.IsBlocked(), name)
	}
}

func TestSameAxesSurvivesEviction(t *testing.T) {
	build := func() layout.Layout { return layout.RowMajorBlockLinear(30, 31, 4, 8, 0).Slice(0, 3, 29, 1) }
	first := build()
	for n := range 10_000 {
		layout.RowMajorBlockLinear(9+n, 9+n, 4, 8, 0)
	}
	second := build().WithOffset(1000)
	assert.True(t, first.SameAxes(second))
	assert.Equal(t, first.HashAxes(), second.HashAxes())
}

func TestCachesAreSafeForConcurrentUse(t *testing.T) {
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for n := 1; n < 700; n++ {
				blocked := layout.RowMajorInterleaved(4*n, 3, 4, 0)
				name := "c" + strconv.Itoa(n)
				merged := layout.RowMajor(n, 3).Rearrange("r "+name+" -> ("+name+" r)", nil)
				if blocked.At(4*n-1, 2) != 12*n-1 || merged.At(n) != 1 || !layout.New(0, []int{n, n}, []int{n, n + 1}).IsInjective() {
					t.Errorf("n = %d gives %v and %v", n, blocked, merged)
				}
			}
		})
	}
	group.Wait()
}

// The result for one layout must not be reused for another offset, other strides or other sizes.
func TestRearrangeCacheKeysAreDistinct(t *testing.T) {
	for range 2 {
		for _, source := range []layout.Layout{cube, cube.WithOffset(9), cube.Flip(1), layout.ColumnMajor(2, 6, 4)} {
			for _, h := range []int{1, 2, 3, 6} {
				expected := source.Reshape(2, h, 6/h, 4).Transpose(1, 0, 3, 2).Reshape(2*h, -1)
				actual := source.Rearrange("a (h d) c -> (h a) (c d)", sizes{"h": h})
				checkProperties(t, actual)
				assert.True(t, expected.Equal(actual), "%v with h = %d gives %v", source, h, actual)
			}
		}
	}
}
