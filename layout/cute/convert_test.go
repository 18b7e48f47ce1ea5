package cute_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
)

func TestConversionKeepsOffsets(t *testing.T) {
	as := newLayoutGenerator(4, 4, -9, 9)
	forEachSeed(func(seed int) {
		a := as.Example(seed)
		l := a.ToLayout(200)
		require.NoError(t, l.Err())
		coord := make([]int, l.Rank())
		for i, expected := range listOffsets(a) {
			for k := range coord {
				coord[k], i = i%l.Dim(k), i/l.Dim(k)
			}
			require.Equal(t, 200+expected, l.At(coord...))
		}
		back, err := cute.FromLayout(l)
		require.NoError(t, err)
		require.Equal(t, a.Rank(), back.Rank())
		require.Equal(t, listOffsets(a), listOffsets(back))
	})
}

func TestWindowConvertsOrFails(t *testing.T) {
	for _, text := range []string{"((4,5)):((1,9))", "((2,3,4)):((1,5,31))", "((6,2,2)):((3,1,40))", "((2,2,2,2)):((1,4,16,64))"} {
		whole := cute.MustParse(text).ToLayout(0)
		for start := range whole.Count() {
			var expected []int
			for stop := start + 1; stop <= whole.Count(); stop++ {
				expected = append(expected, whole.At(stop-1)-whole.At(start))
				r, err := cute.FromLayout(whole.Slice(0, start, stop, 1))
				if !isLayout(expected) {
					require.ErrorIs(t, err, cute.ErrNoLayout)
					continue
				}
				require.NoError(t, err)
				require.Equal(t, expected, listOffsets(r))
			}
		}
	}
}

func TestConversionEdgeCases(t *testing.T) {
	_, err := cute.FromLayout(layout.RowMajor(3, 0))
	require.ErrorIs(t, err, cute.ErrNoLayout)
	_, err = cute.FromLayout(layout.RowMajor(-1))
	require.ErrorIs(t, err, layout.ErrShape)
	scalar, err := cute.FromLayout(layout.RowMajor())
	require.NoError(t, err)
	require.Equal(t, 1, scalar.Size())
	require.ErrorIs(t, cute.MustParse("4:-1").ToLayout(2).Err(), layout.ErrBounds)
}
