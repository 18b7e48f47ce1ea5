package cute_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided/layout/cute"
)

func listOffsets(l cute.Layout) []int {
	all := make([]int, l.Size())
	for i := range all {
		all[i] = l.At(i)
	}
	return all
}

func areDistinct(values []int) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(values)))) == len(values)
}

// newLayoutGenerator draws nested layouts of at most the given number of leaves.
func newLayoutGenerator(leaves, maxSize, minStride, maxStride int) *rapid.Generator[cute.Layout] {
	return rapid.Custom(func(t *rapid.T) cute.Layout {
		var modes []cute.Layout
		for range rapid.IntRange(1, leaves).Draw(t, "leaves") {
			m, err := cute.New(cute.Int(rapid.IntRange(1, maxSize).Draw(t, "size")), cute.Int(rapid.IntRange(minStride, maxStride).Draw(t, "stride")))
			require.NoError(t, err)
			if n := len(modes); n > 0 && rapid.IntRange(0, 3).Draw(t, "nest") == 3 {
				m, modes = joinModes(t, modes[n-1], m), modes[:n-1]
			}
			modes = append(modes, m)
		}
		return joinModes(t, modes...)
	})
}

func joinModes(t require.TestingT, modes ...cute.Layout) cute.Layout {
	l, err := cute.Join(modes...)
	require.NoError(t, err)
	return l
}

func listLeaves(l cute.Layout) (leaves []cute.Layout) {
	if l.Depth() == 0 {
		return []cute.Layout{l}
	}
	for _, m := range l.Modes() {
		leaves = append(leaves, listLeaves(m)...)
	}
	return leaves
}

// forEachSeed calls check with the same seeds on every run.
func forEachSeed(check func(seed int)) {
	seeds := 3000
	if testing.Short() {
		seeds = 600
	}
	for seed := range seeds {
		check(2 * seed)
	}
}

// isLayout tries every factorization of len(values) as a shape.
func isLayout(values []int) bool {
	for n := 2; n <= len(values); n++ {
		isLinear := len(values)%n == 0
		var outer []int
		for i := 0; isLinear && i < len(values); i++ {
			isLinear = values[i] == values[i-i%n]+i%n*values[1]
			if i%n == 0 {
				outer = append(outer, values[i])
			}
		}
		if isLinear && isLayout(outer) {
			return true
		}
	}
	return len(values) == 1
}

// isComposable reports by enumeration whether a∘b is a layout that nests as b does.
func isComposable(a, b cute.Layout) bool {
	sums := []int{0}
	for _, leaf := range listLeaves(b) {
		var leafOffsets, extended []int
		for _, index := range listOffsets(leaf) {
			leafOffsets = append(leafOffsets, a.At(index))
			for _, sum := range sums {
				extended = append(extended, sum+a.At(index))
			}
		}
		if sums = extended; !isLayout(leafOffsets) {
			return false
		}
	}
	return slices.EqualFunc(sums, listOffsets(b), func(sum, index int) bool { return sum == a.At(index) })
}

func requireComposition(t *testing.T, a, b, r cute.Layout) {
	t.Helper()
	require.Equal(t, b.Size(), r.Size(), "%v o %v = %v", a, b, r)
	for i := range b.Size() {
		if a.At(b.At(i)) != r.At(i) {
			t.Fatalf("%v o %v = %v is wrong at %d", a, b, r, i)
		}
	}
	for k, m := range b.Modes() {
		if b.Depth() > 0 {
			require.Equal(t, m.Size(), r.Mode(k).Size())
		}
	}
}

func checkCompose(t *testing.T, a, b cute.Layout) {
	t.Helper()
	r, err := cute.Compose(a, b)
	if isComposable(a, b) {
		require.NoError(t, err)
		requireComposition(t, a, b, r)
	} else {
		require.ErrorIs(t, err, cute.ErrNoLayout, "%v o %v", a, b)
	}
}

func TestComposeSatisfiesLawOrFails(t *testing.T) {
	as, bs := newLayoutGenerator(4, 6, -3, 12), newLayoutGenerator(3, 6, 0, 12)
	forEachSeed(func(seed int) { checkCompose(t, as.Example(seed), bs.Example(seed+1)) })
}

// The strides of these layouts make a carry into the second leaf and one into the third cancel.
func TestComposeWhenCarriesCancel(t *testing.T) {
	bs := newLayoutGenerator(3, 4, 0, 20)
	forEachSeed(func(seed int) {
		m, n := 2+seed/2%3, 2+seed/6%4
		a, err := cute.New(cute.Ints(m, n, 5), cute.Ints(0, 1, n-1))
		require.NoError(t, err)
		checkCompose(t, a, bs.Example(seed))
	})
}

func TestCoalesceKeepsOffsetsWithFewestLeaves(t *testing.T) {
	as := newLayoutGenerator(5, 4, -4, 8)
	forEachSeed(func(seed int) {
		a := as.Example(seed)
		r := cute.Coalesce(a)
		require.Equal(t, listOffsets(a), listOffsets(r))
		require.LessOrEqual(t, r.Depth(), 1)
		require.Equal(t, slices.Max(listOffsets(a))-slices.Min(listOffsets(a))+1, r.Cosize())
		for k := 1; k < r.Rank(); k++ {
			require.NotEqual(t, r.Mode(k-1).At(r.Mode(k-1).Size()), r.Mode(k).At(1))
		}
	})
}

// tileInterval covers 0, 1, 2… with shifted copies of a set, each of which is forced, until they
// make a whole interval of at least the given size. It returns the shifts, or nil.
func tileInterval(set []int, size int) (shifts []int) {
	covered := map[int]bool{}
	for next := 0; next < size || next < len(covered); next++ {
		if covered[next] {
			continue
		}
		for _, x := range set {
			if covered[next+x] || next > size+4*slices.Max(set) {
				return nil
			}
			covered[next+x] = true
		}
		shifts = append(shifts, next)
	}
	return shifts
}

func TestComplementSatisfiesLawOrFails(t *testing.T) {
	as := newLayoutGenerator(3, 4, 1, 16)
	forEachSeed(func(seed int) {
		a, size := as.Example(seed), 1+seed%97
		r, err := cute.Complement(a, size)
		switch shifts := tileInterval(listOffsets(a), size); {
		case !areDistinct(listOffsets(a)):
			require.ErrorIs(t, err, cute.ErrNotInjective, a)
		case shifts == nil:
			require.ErrorIs(t, err, cute.ErrNoLayout, a)
		default:
			require.NoError(t, err)
			require.Equal(t, shifts, listOffsets(r), a)
		}
	})
}

func TestRightInverseIsLongest(t *testing.T) {
	as := newLayoutGenerator(4, 4, -1, 8)
	forEachSeed(func(seed int) {
		a := as.Example(seed)
		r := cute.RightInverse(a)
		for i, index := range listOffsets(r) {
			require.Less(t, index, a.Size())
			require.Equal(t, i, a.At(index))
		}
		if all := listOffsets(a); areDistinct(all) && slices.Min(all) == 0 {
			require.NotContains(t, all, r.Size())
		}
	})
}

// isInvertible tries every shape and every small stride, a leaf at a time. known[x] is the value at x
// of the leaves so far.
func isInvertible(offsets, known []int) bool {
	for index, x := range offsets {
		if x < len(known) && known[x] != index {
			return false
		}
	}
	highest := slices.Max(offsets)
	for size := 2; size <= highest/len(known)+1; size++ {
		for stride := -len(offsets); stride <= len(offsets); stride++ {
			extended := make([]int, size*len(known))
			for x := range extended {
				extended[x] = known[x%len(known)] + x/len(known)*stride
			}
			if isInvertible(offsets, extended) {
				return true
			}
		}
	}
	return len(known) > highest
}

func TestLeftInverseSatisfiesLawOrFails(t *testing.T) {
	as, rejectedCount := newLayoutGenerator(3, 4, 0, 12), 0
	forEachSeed(func(seed int) {
		a := as.Example(seed)
		r, err := cute.LeftInverse(a)
		switch {
		case !areDistinct(listOffsets(a)):
			require.ErrorIs(t, err, cute.ErrNotInjective, a)
		case err != nil:
			require.ErrorIs(t, err, cute.ErrNoLayout, a)
			if a.Cosize() < 24 {
				require.False(t, isInvertible(listOffsets(a), []int{0}), a)
				rejectedCount++
			}
		default:
			require.GreaterOrEqual(t, r.Size(), a.Cosize())
			for i, x := range listOffsets(a) {
				require.Equal(t, i, r.At(x), "%v, %v", a, r)
			}
		}
	})
	require.Positive(t, rejectedCount)
}

func TestDivideSatisfiesLawOrFails(t *testing.T) {
	as, bs := newLayoutGenerator(3, 8, -2, 12), newLayoutGenerator(2, 4, 1, 4)
	forEachSeed(func(seed int) {
		a, b := as.Example(seed), bs.Example(seed+1)
		r, err := cute.LogicalDivide(a, b)
		rest, complementErr := cute.Complement(b, a.Size())
		if complementErr != nil || !isComposable(a, joinModes(t, b, rest)) {
			require.True(t, errors.Is(err, cute.ErrNoLayout) || errors.Is(err, cute.ErrNotInjective), err)
			return
		}
		require.NoError(t, err)
		requireComposition(t, a, joinModes(t, b, rest), r)
	})
}

func TestDivisionsByModeAgree(t *testing.T) {
	as := newLayoutGenerator(4, 6, 0, 30).Filter(func(a cute.Layout) bool { return a.Rank() >= 2 })
	forEachSeed(func(seed int) {
		a, m, n := as.Example(seed), 1+seed%3, 1+seed/6%4
		b := cute.ByMode{cute.Tile(m), cute.Tile(n)}
		logical, err := cute.LogicalDivide(a, b)
		zipped, zippedErr := cute.ZippedDivide(a, b)
		tiled, tiledErr := cute.TiledDivide(a, b)
		require.Equal(t, err, zippedErr)
		require.Equal(t, err, tiledErr)
		if err != nil {
			return
		}
		rows, cols := logical.Mode(0), logical.Mode(1)
		for k, divided := range []cute.Layout{rows, cols} {
			for i, offset := range listOffsets(divided) {
				require.Equal(t, a.Mode(k).At(i), offset)
			}
		}
		inner := joinModes(t, rows.Mode(0), cols.Mode(0))
		outer := append([]cute.Layout{rows.Mode(1), cols.Mode(1)}, a.Modes()[2:]...)
		require.Equal(t, m*n, inner.Size())
		require.Equal(t, joinModes(t, inner, joinModes(t, outer...)), zipped)
		require.Equal(t, joinModes(t, append([]cute.Layout{inner}, outer...)...), tiled)
	})
}

func TestProductSatisfiesLawOrFails(t *testing.T) {
	as, bs := newLayoutGenerator(2, 4, 1, 8), newLayoutGenerator(2, 4, 0, 6)
	forEachSeed(func(seed int) {
		a, b := as.Example(seed), bs.Example(seed+1)
		r, err := cute.LogicalProduct(a, b)
		complement, complementErr := cute.Complement(a, a.Size()*b.Cosize())
		if complementErr != nil || !isComposable(complement, b) {
			require.Error(t, err)
			return
		}
		require.NoError(t, err)
		require.Equal(t, a, r.Mode(0))
		requireComposition(t, complement, b, r.Mode(1))
		require.Equal(t, areDistinct(listOffsets(b)), areDistinct(listOffsets(r)))
	})
}

func TestCoordinatesAndIndicesAgree(t *testing.T) {
	as := newLayoutGenerator(4, 3, -9, 9)
	forEachSeed(func(seed int) {
		a := as.Example(seed)
		require.Equal(t, a, cute.MustParse(a.String()))
		for i, expected := range listOffsets(a) {
			coord, err := a.Coord(i)
			require.NoError(t, err)
			actual, err := a.AtCoord(coord)
			require.NoError(t, err)
			require.Equal(t, expected, actual)
		}
	})
}

func TestSwizzlePermutesEachPeriod(t *testing.T) {
	for bits := range 4 {
		for base := range 3 {
			for _, shift := range []int{bits, -bits, bits + 2, -bits - 1} {
				s, err := cute.NewSwizzle(bits, base, shift)
				require.NoError(t, err)
				highest := 0
				for x := range 2 * s.Period() {
					y := s.Apply(x)
					highest = max(highest, y)
					span := cute.Swizzled{Swizzle: s, Offset: x}.Span()
					if s.Apply(y) != x || y/s.Period() != x/s.Period() || (x^y)%(1<<base) != 0 || span <= highest {
						t.Fatalf("%v maps %d to %d, with a span of %d", s, x, y, span)
					}
				}
			}
		}
	}
}
