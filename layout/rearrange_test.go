package layout_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

type sizes = map[string]int

var cube = layout.RowMajor(2, 6, 4)

var rearrangements = []struct {
	pattern  string
	sizes    sizes
	expected layout.Layout
}{
	{"a b c -> c a b", nil, cube.Transpose(2, 0, 1)},
	{"\ufeffa b\u00a0c → c a b\r\n", nil, cube.Transpose(2, 0, 1)},
	{" a\tb c->c(a b) ", sizes{"b": 6}, cube.Transpose(2, 0, 1).Reshape(4, 12)},
	{"a (h d) c -> h a d c", sizes{"h": 2}, cube.Reshape(2, 2, 3, 4).Transpose(1, 0, 2, 3)},
	{"a (h d) c -> a (d h) c", sizes{"d": 2}, cube.Reshape(2, 3, 2, 4).Transpose(0, 2, 1, 3).Reshape(2, 6, 4)},
	{"a (h p) (w q) -> (a p q) h w", sizes{"p": 2, "q": 2}, cube.Reshape(2, 3, 2, 2, 2).Transpose(0, 2, 4, 1, 3).Reshape(8, 3, 2)},
	{"... c -> c ...", nil, cube.Transpose(2, 0, 1)},
	{"a … -> (…) a", nil, cube.Transpose(1, 2, 0).Reshape(24, 2)},
	{"a b ... c -> (...) a b c", nil, cube.Unsqueeze(0)},
	{"a b c -> 1 a () (b 1) c", nil, cube.Reshape(1, 2, 1, 6, 4)},
	{"a b c -> a b c new", sizes{"new": 3}, cube.Unsqueeze(3).Broadcast(2, 6, 4, 3)},
	{"a b c -> a (b 2) c", nil, cube.Unsqueeze(2).Broadcast(2, 6, 2, 4).Reshape(2, 12, 4)},
	{"a b c -> (2 a) b c 2", nil, cube.Unsqueeze(3).Broadcast(2, 2, 6, 4, 2).Reshape(4, 6, 4, 2)},
	{"a b c -> (a none) b c", sizes{"none": 0}, layout.RowMajor(0, 6, 4)},
	{"größe b_1 c2 -> c2 b_1 größe", nil, cube.Transpose()},
}

func TestRearrange(t *testing.T) {
	for _, c := range rearrangements {
		actual := cube.Rearrange(c.pattern, c.sizes)
		assert.True(t, actual.Equal(c.expected), "%s gives %v, expected %v", c.pattern, actual, c.expected)
	}
	assert.Equal(t, []int{3}, layout.RowMajor(1, 3, 1).Rearrange("1 a () -> a", nil).Dimensions())
	assert.Equal(t, []int{3, 0}, layout.RowMajor(0, 6).Rearrange("a (b c) -> b (c a)", sizes{"c": 2}).Dimensions())
	assert.Equal(t, 1, layout.RowMajor().Rearrange("->", nil).Count())

	unpacked := layout.RowMajorBlockLinear(8, 6, 4, 2, 0).Rearrange("(y r) (x c) -> y x r c", sizes{"r": 4, "c": 2})
	assert.True(t, unpacked.IsDense())
}

func TestRearrangeErrorsLocateTheirCause(t *testing.T) {
	for _, c := range []struct {
		pattern  string
		sizes    sizes
		kind     error
		expected string
	}{
		{"a b c", nil, layout.ErrSyntax, `"->", found the end, at column 6`},
		{"a, b, c -> a b c", nil, layout.ErrSyntax, `found ",", at column 2`},
		{"a b c -> a b c -> a", nil, layout.ErrSyntax, "column 16"},
		{"a b c -> a (b (c))", nil, layout.ErrSyntax, "column 15"},
		{"a b c -> a (b c", nil, layout.ErrSyntax, "column 16"},
		{"a b c -> a b c)", nil, layout.ErrSyntax, "column 15"},
		{"a b a -> a b", nil, layout.ErrSyntax, "twice, at column 5"},
		{"a b c -> a b", nil, layout.ErrSyntax, `"c" is missing on the right, at column 5`},
		{"é b c -> é b", nil, layout.ErrSyntax, "column 5"},
		{"a ... -> a", nil, layout.ErrSyntax, "column 3"},
		{"... a ... -> ... a", nil, layout.ErrSyntax, "column 7"},
		{"a b c -> a b c ...", nil, layout.ErrSyntax, "column 16"},
		{"a (...) -> a ...", nil, layout.ErrSyntax, "column 4"},
		{"a (b 2) c -> a b c 2", nil, layout.ErrSyntax, "column 6"},
		{"a b c -> a b c 0", nil, layout.ErrSyntax, "column 16"},
		{"a b 2c -> a b 2c", nil, layout.ErrSyntax, "column 5"},
		{"a b c -> a b c" + strings.Repeat(" 1", 1000), nil, layout.ErrSyntax, "more than"},
		{"a b -> b a", nil, layout.ErrShape, "2 axes, but shape [2 6 4] has 3"},
		{"a b c d ... -> a b c d ...", nil, layout.ErrShape, "4 axes"},
		{"a 1 c -> a c", nil, layout.ErrShape, "length 6 is given length 1, at column 3"},
		{"a (h d) c -> a h d c", nil, layout.ErrShape, `"h" or "d", at column 6`},
		{"a (h d) c -> a h d c", sizes{"h": 4}, layout.ErrShape, "6 is not divisible by 4, at column 3"},
		{"a (h d) c -> a h d c", sizes{"h": 0}, layout.ErrShape, "column 3"},
		{"a (h d) c -> a h d c", sizes{"h": -1}, layout.ErrShape, "column 4"},
		{"a (h d) c -> a h d c", sizes{"h": math.MaxInt, "d": 2}, layout.ErrOverflow, "column 3"},
		{"a b c -> a b c", sizes{"typo": 1}, layout.ErrShape, `"typo"`},
		{"a b c -> a b c d", nil, layout.ErrShape, "column 16"},
		{"a b c -> a b (c d)", sizes{"d": math.MaxInt}, layout.ErrOverflow, "column 14"},
	} {
		err := cube.Rearrange(c.pattern, c.sizes).Err()
		require.ErrorIs(t, err, c.kind, c.pattern)
		assert.ErrorContains(t, err, c.expected)
	}
	err := layout.RowMajorInterleaved(12, 2, 4, 0).Rearrange("(a b) c -> a b c", sizes{"b": 3}).Err()
	assert.ErrorIs(t, err, layout.ErrNeedsCopy)
}

func FuzzRearrange(f *testing.F) {
	for _, c := range rearrangements {
		f.Add(c.pattern, uint8(0), 2, 3)
	}
	sources := []layout.Layout{
		cube, cube.Transpose().Flip(1), layout.RowMajor(), layout.RowMajor(1, 12), layout.RowMajor(4, 0),
		layout.RowMajorBlockLinear(7, 8, 4, 2, 0), layout.Morton(8, 8).Slice(0, 2, 8, 1),
	}
	f.Fuzz(func(t *testing.T, pattern string, source uint8, h, d int) {
		given := sizes{}
		for name, n := range (sizes{"h": h, "d": d}) {
			if n != 1 && strings.Contains(pattern, name) {
				given[name] = n
			}
		}
		from := sources[int(source)%len(sources)]
		actual := from.Rearrange(pattern, given)
		if actual.Err() != nil {
			return
		}
		checkPropertiesAtAnySize(t, actual)
		if actual.Count() == 0 || actual.Count() > 4096 {
			return
		}
		// The same pattern on the row-major indices gives the source of each element.
		offsets := testutil.ListOffsets(from)
		numbers := testutil.ListOffsets(layout.RowMajor(from.Dimensions()...).Rearrange(pattern, given))
		for i, offset := range testutil.ListOffsets(actual) {
			require.Equal(t, offsets[numbers[i]], offset)
		}
		slices.Sort(numbers)
		require.Len(t, slices.Compact(numbers), from.Count(), "no element is lost")
	})
}
