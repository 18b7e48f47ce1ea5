package cute_test

import (
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/layout/cute"
)

// Each of these is wrong or rejected in one of CuTe's own implementations, or is an edge case.
func TestKnownHardCases(t *testing.T) {
	for _, c := range []struct {
		op, a, b, expected string
		err                error
	}{
		{op: "composition", a: "(4,6,8):(2,3,5)", b: "6:3", err: cute.ErrNoLayout},
		{op: "composition", a: "(4,2,8):(3,12,97)", b: "3:3", expected: "3:9"},
		{op: "composition", a: "(4,6):(1,8)", b: "6:1", err: cute.ErrNoLayout},
		{op: "composition", a: "(2,2):(1,4)", b: "(2,2):(1,1)", err: cute.ErrNoLayout},
		{op: "composition", a: "(2,1):(1,7)", b: "4:1", expected: "(2,2):(1,7)"},
		{op: "composition", a: "8:1", b: "4:-1", err: cute.ErrNoLayout},
		{op: "composition", a: "2:" + strconv.Itoa(math.MaxInt/2), b: "4:1", err: cute.ErrTooLarge},
		{op: "left_inverse", a: "(4,8):(1,5)", expected: "(5,8):(1,4)"},
		{op: "left_inverse", a: "(2,2):(1,3)", expected: "(3,2):(1,2)"},
		{op: "left_inverse", a: "(3,2):(2,3)", expected: "(2,4):(2,1)"},
		{op: "left_inverse", a: "4:-1", err: cute.ErrNoLayout},
		{op: "left_inverse", a: "(1000,1000):(2,2001)", err: cute.ErrUndecided},
		{op: "right_inverse", a: "(2,4):(0,1)", expected: "4:2"},
		{op: "complement", a: "4:2", expected: "(2,3):(1,8)"},
		{op: "complement", a: "4:-1", err: cute.ErrNoLayout},
		{op: "complement", a: "(2,2):(1,3)", err: cute.ErrNoLayout},
		{op: "complement", a: "(3,4):(0,1)", expected: "6:4"},
		{op: "logical_product", a: "4:1", b: "2:1", expected: "(4,2):(1,4)"},
		{op: "logical_product", a: "4:1", b: strconv.Itoa(math.MaxInt/2) + ":1", err: cute.ErrTooLarge},
	} {
		r, err := algebraVector{Op: c.op, A: c.a, B: []byte(strconv.Quote(c.b)), Cotarget: 24}.runOperation(t)
		require.ErrorIs(t, err, c.err, c)
		if c.err == nil {
			assert.Equal(t, c.expected, r.String())
		}
	}
}

func TestSwizzledSpanCanExceedCosize(t *testing.T) {
	s, err := cute.ParseSwizzled("Sw<1,0,1> o 3:1")
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1, 3}, []int{s.At(0), s.At(1), s.At(2)})
	assert.Equal(t, 4, s.Span())
}

func TestInvalidArguments(t *testing.T) {
	a := cute.MustParse("(4,6):(1,4)")
	getError := func(_ any, err error) error { return err }
	for i, err := range []error{
		getError(cute.Parse("0:1")),
		getError(cute.Join()),
		getError(cute.Compact(cute.Ints())),
		getError(cute.Complement(a, 0)),
		getError(cute.Compose(a, nil)),
		getError(cute.Compose(a, cute.Tile(0))),
		getError(cute.ZippedDivide(a, cute.ByMode{})),
		getError(cute.TiledDivide(a, cute.ByMode{a, a, a})),
		getError(cute.LogicalDivide(a, cute.ByMode{nil})),
		getError(a.AtCoord(cute.Ints(4, 0))),
		getError(a.AtCoord(cute.Ints(0, 0, 0))),
		getError(a.Coord(-1)),
	} {
		require.ErrorIs(t, err, cute.ErrInvalid, "case %d", i)
	}
	assert.Panics(t, func() { a.At(-1) })
	assert.Equal(t, "1:0", cute.Layout{}.String())
}

// listOperations returns every operation on a tiled matrix with 2^(2·sideBits) elements.
func listOperations(tb testing.TB, sideBits int) map[string]func() (cute.Layout, error) {
	n := 1 << sideBits
	a, err := cute.New(
		cute.Nest(cute.Ints(8, n/8), cute.Ints(16, n/16)),
		cute.Nest(cute.Ints(16, 8*n), cute.Ints(1, 128)))
	require.NoError(tb, err)
	transposed, err := cute.New(cute.Ints(n, n), cute.Ints(n, 1))
	require.NoError(tb, err)
	overlapping, err := cute.New(cute.Ints(n, n), cute.Ints(1, 1))
	require.NoError(tb, err)
	tiles := cute.ByMode{cute.Tile(128), cute.Tile(64)}
	requireFailure := func(_ cute.Layout, err error) (cute.Layout, error) {
		if err == nil {
			tb.Error("expected an error")
		}
		return a, nil
	}
	return map[string]func() (cute.Layout, error){
		"Coalesce":            func() (cute.Layout, error) { return cute.Coalesce(a), nil },
		"Compose":             func() (cute.Layout, error) { return cute.Compose(a, transposed) },
		"ComposeRejected":     func() (cute.Layout, error) { return requireFailure(cute.Compose(a, overlapping)) },
		"Complement":          func() (cute.Layout, error) { return cute.Complement(cute.Layout{}, n*n) },
		"RightInverse":        func() (cute.Layout, error) { return cute.RightInverse(a), nil },
		"LeftInverse":         func() (cute.Layout, error) { return cute.LeftInverse(a) },
		"LeftInverseRejected": func() (cute.Layout, error) { return requireFailure(cute.LeftInverse(overlapping)) },
		"ZippedDivide":        func() (cute.Layout, error) { return cute.ZippedDivide(a, tiles) },
		"LogicalProduct":      func() (cute.Layout, error) { return cute.LogicalProduct(a.Mode(0), a.Mode(1).Mode(0)) },
	}
}

// largeSideBits gives 2^40 elements where that does not overflow int.
const largeSideBits = min(20, strconv.IntSize/2-3)

func TestLargeLayouts(t *testing.T) {
	for name, operation := range listOperations(t, largeSideBits) {
		r, err := operation()
		require.NoError(t, err, name)
		assert.GreaterOrEqual(t, r.Size(), 1<<largeSideBits, name)
	}
}

func BenchmarkAlgebra(b *testing.B) {
	for _, sideBits := range []int{7, largeSideBits} {
		for name, operation := range listOperations(b, sideBits) {
			b.Run(name+"/2^"+strconv.Itoa(2*sideBits), func(b *testing.B) {
				for b.Loop() {
					if _, err := operation(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
