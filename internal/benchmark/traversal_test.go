package benchmark

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

// listReadOffsets returns the offset of each byte that the traversal reads, in order.
func listReadOffsets(t Traversal) (offsets []int) {
	for _, step := range t.steps {
		for _, group := range step.groups {
			for _, offset := range group.offsets {
				for i := range group.sizeBytes {
					offsets = append(offsets, step.base+int(offset)+i)
				}
			}
		}
	}
	return offsets
}

func checkTraversals(t require.TestingT, l layout.Layout, elementBytes int, tile Size) {
	_, data := NewBuffers(Case{ElementBytes: elementBytes, To: l, From: l})
	rowAxis, _ := findPlaneAxes(l.Rank())
	for _, traversal := range ListTraversals(l, elementBytes, tile) {
		var expected []int
		var checksum byte
		for coord := range testutil.EnumerateCoordinates(l.Dimensions()) {
			readCount := 1
			if traversal.Name == "stencil" && rowAxis >= 0 { // once more for each adjacent row
				readCount += min(coord[rowAxis], 1) + min(l.Dim(rowAxis)-1-coord[rowAxis], 1)
			}
			for i := range readCount * elementBytes {
				offset := l.At(coord...)*elementBytes + i%elementBytes
				expected, checksum = append(expected, offset), checksum^data[offset]
			}
		}
		slices.Sort(expected)
		require.Equal(t, expected, slices.Sorted(slices.Values(listReadOffsets(traversal))), "%v by %s", l, traversal.Name)
		require.Equal(t, checksum, traversal.Read(data), "%v by %s", l, traversal.Name)
	}
}

func TestTraversalsReadEveryElement(t *testing.T) {
	for _, shape := range [][]int{{70}, {35, 38}, {2, 5, 6, 7}, {2, 2, 3, 4, 3}} {
		for i, named := range ListStandardLayouts(shape, []int{4}, []Size{{3, 8}}) {
			checkTraversals(t, named.Layout, 1<<(i%4), Size{8, 5})
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SliceOfN(rapid.IntRange(1, 5), 1, 4).Draw(t, "shape")
		elementBytes := rapid.SampledFrom([]int{1, 2, 3, 4, 8, 16}).Draw(t, "elementBytes")
		checkTraversals(t, testutil.DrawNested(t, shape), elementBytes, Size{2, 3})
	})
}

func TestTraversalOrder(t *testing.T) {
	actual := map[string][]int{}
	for _, traversal := range ListTraversals(layout.RowMajor(2, 3), 1, Size{2, 2}) {
		actual[traversal.Name] = listReadOffsets(traversal)
	}
	assert.Equal(t, map[string][]int{
		"rows": {0, 1, 2, 3, 4, 5}, "columns": {0, 3, 1, 4, 2, 5}, "tiles": {0, 1, 3, 4, 2, 5}, "stencil": {0, 1, 3, 4, 2, 5, 0, 1, 3, 4, 2, 5},
	}, actual)
}

func TestLinesPerRegion(t *testing.T) {
	for _, c := range []struct {
		layout   layout.Layout
		expected []float64 // of the first three traversals
	}{
		{layout.RowMajor(32, 64), []float64{4, 32, 8}},
		{layout.ColumnMajor(32, 64).Flip(1), []float64{64, 2, 8}},
		{layout.RowMajorBlockLinear(32, 64, 4, 4, 0), []float64{16, 8, 4}},
		{layout.NCHW(layout.Dims{N: 2, H: 5, W: 32, C: 3}), []float64{2, 5, 3}},
	} {
		for i, traversal := range ListTraversals(c.layout, 4, Size{8, 8})[:3] {
			assert.Equal(t, c.expected[i], traversal.LinesPerRegion, "%v by %s", c.layout, traversal.Name)
		}
	}
}
