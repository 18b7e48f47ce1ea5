package nest_test

import (
	"cmp"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

type visit struct{ dst, src, index int }

func appendVisits(visits []visit, origin visit, loops []nest.Loop) []visit {
	if len(loops) == 0 {
		return append(visits, origin)
	}
	l := loops[0]
	for i := range l.N {
		visits = appendVisits(visits, visit{origin.dst + i*l.Dst, origin.src + i*l.Src, origin.index + i*l.Index}, loops[1:])
	}
	return visits
}

// checkNests compares the nests with a loop over At, and checks their normal form.
func checkNests(t require.TestingT, to, from layout.Layout, trackedAxis int) {
	var actual, expected []visit
	for c := range testutil.EnumerateCoordinates(to.Dimensions()) {
		m := visit{dst: to.At(c...), src: from.At(c...)}
		if trackedAxis >= 0 {
			m.index = c[trackedAxis]
		}
		expected = append(expected, m)
	}
	count := 0
	for _, n := range nest.ListNests(to, from, trackedAxis) {
		actual = appendVisits(actual, visit{n.Dst, n.Src, n.Index}, n.Loops)
		count += n.Count()
		var in nest.Loop
		for _, l := range n.Loops {
			merges := l == nest.Loop{N: l.N, Dst: in.N * in.Dst, Src: in.N * in.Src, Index: in.N * in.Index}
			if l.N < 2 || l.Dst <= in.Dst || merges {
				require.Failf(t, "not in normal form", "%+v", n)
			}
			in = l
		}
	}
	compareDst := func(a, b visit) int { return cmp.Compare(a.dst, b.dst) }
	slices.SortFunc(actual, compareDst)
	slices.SortFunc(expected, compareDst)
	require.True(t, slices.Equal(expected, actual), "%v from %v", to, from)
	require.Equal(t, to.Count(), count)

	nestCount := len(nest.ListNests(to, from, trackedAxis))
	for _, limit := range []int{1, max(nestCount/2, 1), max(nestCount-1, 1), nestCount, nestCount + 1} {
		require.Equal(t, min(nestCount, limit+1), nest.CountNests(to, from, limit), "limit %d", limit)
	}
}

func TestNestsVisitEachCoordinateOnce(t *testing.T) {
	for name, limit := range map[string][2]int{"one long axis": {1, 1500}, "matrices": {2, 60}, "high rank": {5, 6}} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			shape := testutil.DrawShape(t, limit[0], limit[1])
			source := rapid.SampledFrom([]func(*rapid.T, []int) layout.Layout{testutil.DrawNested, testutil.DrawOverlapping}).Draw(t, "source")
			checkNests(t, testutil.DrawNested(t, shape), source(t, shape), rapid.IntRange(-1, len(shape)-1).Draw(t, "trackedAxis"))
		}))
	}
}

func TestNormalForm(t *testing.T) {
	m := layout.RowMajor(3, 4)
	for name, c := range map[string]struct {
		to, from    layout.Layout
		trackedAxis int
		expected    nest.Nest
	}{
		"one element":   {layout.RowMajor(1, 1), layout.New(5, []int{1, 1}, []int{9, 9}), 0, nest.Nest{Src: 5, Loops: []nest.Loop{}}},
		"contiguous":    {m, m, -1, nest.Nest{Loops: []nest.Loop{{12, 1, 1, 0}}}},
		"both flipped":  {m.Flip(0), m.Flip(0), -1, nest.Nest{Loops: []nest.Loop{{12, 1, 1, 0}}}},
		"trackedAxis":   {m.Flip(1), m.Flip(1), 1, nest.Nest{Index: 3, Loops: []nest.Loop{{4, 1, 1, -1}, {3, 4, 4, 0}}}},
		"transpose":     {layout.ColumnMajor(3, 4), m, -1, nest.Nest{Loops: []nest.Loop{{3, 1, 4, 0}, {4, 3, 1, 0}}}},
		"through Bytes": {m.Bytes(4), m.Bytes(4), -1, nest.Nest{Loops: []nest.Loop{{48, 1, 1, 0}}}},
		"same blocks":   {layout.Morton(8, 8), layout.Morton(8, 8), -1, nest.Nest{Loops: []nest.Loop{{64, 1, 1, 0}}}},
	} {
		assert.Equal(t, []nest.Nest{c.expected}, nest.ListNests(c.to, c.from, c.trackedAxis), name)
	}
}

func TestEmptyShapeHasNoNests(t *testing.T) {
	l := layout.RowMajor(3, 0, 2)
	assert.Empty(t, nest.ListNests(l, l, -1))
	assert.Zero(t, nest.BuildStrided(nil, &l, &l, -1).Count())
}

func TestNestCountIsIndependentOfSize(t *testing.T) {
	newBlocked := func(n, size, shift int) layout.Layout {
		return layout.RowMajorBlockLinear(n+shift, n+shift, size, size, 0).Subview([]int{shift, shift}, []int{n, n})
	}
	newMorton := func(n, shift int) layout.Layout {
		return layout.Morton(n+shift, n+shift).Subview([]int{shift, shift}, []int{n, n})
	}
	for _, n := range []int{96, 96 * 128} {
		for name, c := range map[string]struct {
			to, from layout.Layout
			maxCount int
		}{
			"dividing blocks":   {newBlocked(n, 4, 0), newBlocked(n, 32, 0), 1},
			"remainder":         {newBlocked(n+1, 8, 0), layout.RowMajor(n+1, n+1), 4},
			"two remainders":    {newBlocked(n, 8, 3), layout.ColumnMajor(n, n), 9},
			"different starts":  {newBlocked(n, 8, 3), newBlocked(n, 8, 6), 16},
			"no common factor":  {newBlocked(n, 3, 0), newBlocked(n, 4, 0), 36},
			"Morton":            {newMorton(n, 0), layout.RowMajor(n, n), 4},
			"shifted Morton":    {newMorton(n, 5), layout.RowMajor(n, n), 18 * 18},
			"Morton to shifted": {newMorton(n, 1), newMorton(n, 0), 26 * 26},
		} {
			assert.LessOrEqual(t, len(nest.ListNests(c.to, c.from, -1)), c.maxCount, "%s, %d", name, n)
			if n < 100 {
				checkNests(t, c.to, c.from, 1)
			}
		}
	}
}

func TestNeedsIntermediate(t *testing.T) {
	const rows, cols = 1000, 1003
	newBlocked := func(size int) layout.Layout { return layout.RowMajorBlockLinear(rows, cols, size, size, 0) }
	assert.True(t, nest.NeedsIntermediate(newBlocked(31), newBlocked(32)))
	assert.True(t, nest.NeedsIntermediate(newBlocked(3), layout.Morton(rows, cols)))
	assert.False(t, nest.NeedsIntermediate(newBlocked(4), newBlocked(32)))
	assert.False(t, nest.NeedsIntermediate(newBlocked(32), layout.Morton(rows, cols)))
	assert.False(t, nest.NeedsIntermediate(layout.RowMajor(rows, cols), layout.Morton(rows, cols)))
}

// newBlockedWindow returns a layout with a remainder block at both ends of each axis: 3^rank nests.
func newBlockedWindow(rank int) layout.Layout {
	axes, stride := make([]layout.Axis, rank), 1
	for axis := range axes {
		axes[axis] = layout.Axis{Modes: []layout.Mode{{Size: 2, Stride: 1 << axis}, {Size: 3, Stride: stride << rank}}, Start: 1, Length: 4}
		stride *= 3
	}
	return layout.FromAxes(0, axes...)
}

func TestIsFragmented(t *testing.T) {
	for name, c := range map[string]struct {
		l        layout.Layout
		expected bool
	}{
		"strided":          {layout.ColumnMajor(3, 4), false},
		"remainder blocks": {newBlockedWindow(2), false},
		"Morton 63x63":     {layout.Morton(63, 63), false},
		"Morton 255x255":   {layout.Morton(255, 255), false},
		"Morton 1000^3":    {layout.Morton(1000, 1000, 1000), false},
		"Morton 7x7x7":     {layout.Morton(7, 7, 7), true},
		"rank 10":          {newBlockedWindow(10), true},
	} {
		rowMajor := layout.RowMajor(c.l.Dimensions()...)
		assert.Equal(t, c.expected, nest.IsFragmented(c.l, rowMajor), name)
		assert.Equal(t, c.expected, nest.IsFragmented(rowMajor, c.l), name)
	}
}

func TestRoutingMemoryIsBounded(t *testing.T) {
	const length = 1 << 28
	window := newBlockedWindow(10)
	// One axis without a period, which needs a nest for every few indices.
	binary := layout.Morton(1<<14, 1<<14).Transpose().Reshape(length).Slice(0, 0, length-1, 1)
	ternary := layout.ColumnMajor(3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3).Reshape(-1).Slice(0, 0, length-1, 1)
	require.NoError(t, cmp.Or(binary.Err(), ternary.Err()))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	assert.True(t, nest.IsFragmented(window, layout.RowMajor(window.Dimensions()...)))
	assert.False(t, nest.NeedsIntermediate(window, window.Flip(0)))
	assert.True(t, nest.IsFragmented(binary, ternary))
	assert.True(t, nest.NeedsIntermediate(binary, ternary))
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16<<20))
}

func BenchmarkListNests(b *testing.B) {
	const rows, cols = 1000, 1003
	for _, c := range []struct {
		name     string
		to, from layout.Layout
	}{
		{"interleaved", layout.RowMajorInterleaved(rows, cols, 8, 0), layout.RowMajor(rows, cols)},
		{"remainder", layout.RowMajorBlockLinear(rows, cols, 32, 32, 0), layout.ColumnMajorBlockLinear(rows, cols, 4, 4, 0)},
		{"coprime", layout.RowMajorBlockLinear(rows, cols, 31, 31, 0), layout.RowMajorBlockLinear(rows, cols, 32, 32, 0)},
		{"morton", layout.Morton(rows, cols), layout.RowMajor(rows, cols)},
		{"shifted-morton", layout.Morton(rows, cols), layout.Morton(2048, 2048).Subview([]int{341, 341}, []int{rows, cols})},
	} {
		b.Run(c.name, func(b *testing.B) {
			var nests []nest.Nest
			for b.Loop() {
				nests = nest.ListNests(c.to, c.from, -1)
			}
			b.ReportMetric(float64(len(nests)), "nests")
		})
	}
}
