//go:build (linux || darwin) && (amd64 || arm64 || s390x)

package strided_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

// extendStride lengthens the stride of one axis of a strided layout until the span exceeds minSpan.
func extendStride(l layout.Layout, axis, minSpan int) layout.Layout {
	strides, _ := l.Strides()
	strides[axis] = minSpan/(l.Dim(axis)-1) + 1
	offset := 0
	for k, stride := range strides {
		offset -= min(0, stride*(l.Dim(k)-1))
	}
	return layout.New(offset, l.Dimensions(), strides)
}

// Each kind of view, with its outermost axis extended over 9 GiB, of which only a few pages are accessed.
// So the distance between two rows of one tile, and the offsets of tiles, pass 2^31 and 2^32 on either side of the copy.
func TestOffsetsPast32Bits(t *testing.T) {
	const minSpan = 9 << 30
	sparse := testutil.NewGuardedBytes(t, minSpan+1<<20, testutil.GuardAtStart)
	for _, kind := range viewKinds {
		for _, rows := range []int{3, 70} {
			view := kind.view(rows, 200)
			strides, _ := view.Strides()
			for _, c := range []struct{ sparse, compact layout.Layout }{
				{extendStride(view, slices.Index(strides, slices.Max(strides)), minSpan/kind.size), getRowMajor(view)},
				{extendStride(getRowMajor(view), 0, minSpan/kind.size), view},
			} {
				if !c.sparse.IsInjective() {
					continue
				}
				compact := fillRandom(make([]byte, c.compact.Span()*kind.size), byte(rows))
				require.NoError(t, callsByElementBytes[kind.size].copy(sparse, c.sparse, compact, c.compact), kind.name)
				actual := slices.Clone(compact)
				copyReference(kind.size, actual, c.compact, sparse, c.sparse)
				requireSameBytes(t, compact, actual, "%s to %v", kind.name, c.sparse)

				if c.compact.IsInjective() {
					clear(actual)
					expected := slices.Clone(actual)
					copyReference(kind.size, expected, c.compact, sparse, c.sparse)
					require.NoError(t, callsByElementBytes[kind.size].run(actual, c.compact, sparse, c.sparse), kind.name)
					requireSameBytes(t, expected, actual, "%s from %v", kind.name, c.sparse)
				}
			}
		}
	}
}

func TestPlanesAtLargeDistances(t *testing.T) {
	const n = 1000
	sparse := testutil.NewGuardedBytes(t, 9<<30, testutil.GuardAtStart)
	for count := 2; count <= 4; count++ {
		planes := [][]byte{sparse[8<<30:][:n], sparse[:n], sparse[5<<30:][:n], sparse[2<<30:][:n]}[:count]
		packed, actual := fillRandom(make([]byte, count*n), 1), make([]byte, count*n)
		require.NoError(t, strided.Deinterleave(planes, packed))
		interleaveReference(1, actual, planes)
		requireSameBytes(t, packed, actual)
		clear(actual)
		require.NoError(t, strided.Interleave(actual, planes))
		requireSameBytes(t, packed, actual)

		clear(actual)
		distant := layout.New(0, []int{n, count}, []int{1, 1<<31 + 1})
		require.NoError(t, strided.Copy(sparse, distant, packed, layout.RowMajor(n, count)))
		copyReference(1, actual, layout.RowMajor(n, count), sparse, distant)
		requireSameBytes(t, packed, actual)
	}
}

func TestRowAtOffset2GiB(t *testing.T) {
	src := testutil.NewGuardedBytes(t, 1<<31+16, testutil.GuardAtEnd)
	expected := makeSequence[byte](48)
	for row := range 3 {
		copy(src[row<<30:], expected[16*row:][:16])
	}
	actual, err := strided.Dense(src, layout.New(0, []int{3, 16}, []int{1 << 30, 1}))
	require.NoError(t, err)
	assert.Equal(t, expected, actual)
}

func TestStrideOf1GiB(t *testing.T) {
	src := testutil.NewGuardedSlice[float32](t, 15<<28+1, testutil.GuardAtEnd)
	for i := range 16 {
		src[i<<28] = float32(i)
	}
	actual, err := strided.Dense(src, layout.New(0, []int{16}, []int{1 << 28}))
	require.NoError(t, err)
	assert.Equal(t, makeSequence[float32](16), actual)
}

func TestConvertOffsetsPast32Bits(t *testing.T) {
	const rowCount, columnCount, minSpan = 70, 200, 9 << 28
	memory := testutil.NewGuardedSlice[float32](t, minSpan+1<<20, testutil.GuardAtStart)
	sparse, expected := extendStride(layout.RowMajor(rowCount, columnCount), 0, minSpan), makeSequence[uint16](rowCount*columnCount)
	for _, l3Bytes := range []int{32 << 20, 1 << 10} {
		t.Cleanup(strided.SetTargetForTest(strided.ISA(), 80<<10, l3Bytes))
		for _, dense := range []layout.Layout{layout.RowMajor(rowCount, columnCount), layout.ColumnMajor(rowCount, columnCount)} {
			require.NoError(t, strided.Convert(memory, sparse, expected, dense))
			for c := range testutil.EnumerateCoordinates(sparse.Dimensions()) {
				require.Equal(t, float32(dense.At(c...)), memory[sparse.At(c...)])
			}
			actual := make([]uint16, len(expected))
			require.NoError(t, strided.Convert(actual, dense, memory, sparse))
			require.Equal(t, expected, actual)
		}
	}
}
