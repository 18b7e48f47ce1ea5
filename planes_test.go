package strided_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

func ExampleInterleave() {
	left, right := []int16{1, 2, 3}, []int16{-1, -2, -3}
	stereo := make([]int16, 6)
	if err := strided.Interleave(stereo, [][]int16{left, right}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(stereo)
	// Output: [1 -1 2 -2 3 -3]
}

func ExampleDeinterleave() {
	left, right := make([]int16, 3), make([]int16, 3)
	if err := strided.Deinterleave([][]int16{left, right}, []int16{1, -1, 2, -2, 3, -3}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(left, right)
	// Output: [1 2 3] [-1 -2 -3]
}

func TestLargePlanesAndFill(t *testing.T) {
	const size, n = 4, 300_007
	planes, outputs := make([][]byte, 3), make([][]byte, 3)
	for p := range planes {
		planes[p], outputs[p] = fillRandom(testutil.NewGuardedBytes(t, n*size, testutil.GuardAtEnd), byte(p)), testutil.NewGuardedBytes(t, n*size, testutil.GuardAtEnd)
	}
	packed, expected := testutil.NewGuardedBytes(t, 3*n*size, testutil.GuardAtEnd), make([]byte, 3*n*size)
	interleaveReference(size, expected, planes)

	require.NoError(t, callsByElementBytes[size].interleave(packed, planes, strided.Workers(3)))
	requireSameBytes(t, expected, packed)
	require.NoError(t, callsByElementBytes[size].deinterleave(outputs, packed, strided.Workers(3)))
	requireSameBytes(t, slices.Concat(planes...), slices.Concat(outputs...))
	require.NoError(t, callsByElementBytes[3].fill(packed, layout.RowMajor(n*size), []byte{1, 2, 3}, strided.Workers(3)))
	requireSameBytes(t, slices.Repeat([]byte{1, 2, 3}, n*size), packed)
}

func TestDeinterleaveRejectsTrailingElements(t *testing.T) {
	err := strided.Deinterleave(slices.Collect(slices.Chunk(make([]byte, 64), 8)), make([]byte, 66))
	require.ErrorIs(t, err, strided.ErrLength)
	assert.Regexp(t, `\b66\b`, err.Error())
	assert.Regexp(t, `\b(8|64)\b`, err.Error())
}

func TestBytePlanesAreEndianIndependent(t *testing.T) {
	src, err := binary.Append(nil, binary.LittleEndian, []uint32{0x04030201, 0x08070605})
	require.NoError(t, err)
	actual := make([]byte, 8)
	require.NoError(t, strided.Deinterleave(slices.Collect(slices.Chunk(actual, 2)), src))
	assert.Equal(t, []byte{1, 5, 2, 6, 3, 7, 4, 8}, actual)
}

func interleaveReference(size int, dst []byte, planes [][]byte) {
	for p, plane := range planes {
		for i := range len(plane) / size {
			copy(dst[(i*len(planes)+p)*size:][:size], plane[i*size:])
		}
	}
}

func checkPlanesRoundTrip(t *rapid.T) {
	gen := newGenerator(t)
	size, count := gen.drawElementBytes(), gen.drawOneOf(2, 3, 4, 1+gen.drawIndex(17), 1+gen.drawIndex(70))
	n := gen.drawOneOf(gen.drawIndex(140), gen.drawIndex(maxDrawnCount/count))
	t.Logf("%d planes of %d %d-byte elements", count, n, size)
	planes, outputs, outputAllocations, expectedOutputs := make([][]byte, count), make([][]byte, count), make([][]byte, count), make([][]byte, count)
	for p := range planes {
		planes[p], _ = gen.drawBuffer(n*size, byte(p))
		outputs[p], outputAllocations[p] = gen.drawBuffer(n*size, 255)
		expected, allocation := cloneBuffer(outputs[p], outputAllocations[p])
		copy(expected, planes[p])
		expectedOutputs[p] = allocation
	}
	packed, allocation := gen.drawBuffer(count*n*size, 254)
	expected, expectedWhole := cloneBuffer(packed, allocation)
	interleaveReference(size, expected, planes)

	require.NoError(t, callsByElementBytes[size].interleave(packed, planes, gen.drawWorkers()...))
	requireSameBytes(t, expectedWhole, allocation, "interleaved")
	require.NoError(t, callsByElementBytes[size].deinterleave(outputs, packed, gen.drawWorkers()...))
	for p := range outputs {
		requireSameBytes(t, expectedOutputs[p], outputAllocations[p], "plane %d", p)
	}
}

func TestPlanesRoundTrip(t *testing.T) { checkProperty(t, 300, checkPlanesRoundTrip) }

func TestPlanesInsideThePackedSlice(t *testing.T) {
	for _, n := range []int{1, 5, 1000, 100_000} {
		data := makeSequence[uint32](3 * n)
		planes := slices.Collect(slices.Chunk(data, n))
		expected, err := strided.Dense(data, layout.ColumnMajor(n, 3))
		require.NoError(t, err)

		require.NoError(t, strided.Interleave(data, planes))
		require.True(t, slices.Equal(expected, data), "Interleave, planes of %d", n)
		require.NoError(t, strided.Deinterleave(planes, data))
		require.True(t, slices.Equal(makeSequence[uint32](3*n), data), "Deinterleave, planes of %d", n)
	}
}

func TestInterleaveMayReadOnePlaneTwice(t *testing.T) {
	gray, rgb := []byte{1, 2}, []byte{9, 9, 9, 9, 9, 9, 9}
	require.NoError(t, strided.Interleave(rgb, [][]byte{gray, gray, gray}))
	assert.Equal(t, []byte{1, 1, 1, 2, 2, 2, 9}, rgb)
}

func TestDeinterleaveRejectsOverlappingPlanes(t *testing.T) {
	memory := make([]byte, 7)
	assert.ErrorIs(t, strided.Deinterleave([][]byte{memory[:4], memory[3:]}, makeSequence[byte](8)), strided.ErrSelfOverlap)
	assert.Equal(t, make([]byte, 7), memory)
}

func TestPlanesOfPointers(t *testing.T) {
	planes, packed := [][]string{{"a", "b", "c"}, {"A", "B", "C"}}, make([]string, 6)
	require.NoError(t, strided.Interleave(packed, planes))
	assert.Equal(t, []string{"a", "A", "b", "B", "c", "C"}, packed)
	outputs := [][]string{make([]string, 3), make([]string, 3)}
	require.NoError(t, strided.Deinterleave(outputs, packed))
	assert.Equal(t, planes, outputs)
}

func TestNoPlanes(t *testing.T) {
	assert.NoError(t, strided.Interleave[byte](nil, nil))
	assert.NoError(t, strided.Deinterleave[byte](nil, nil))
	assert.ErrorIs(t, strided.Deinterleave(nil, []byte{1}), strided.ErrLength)
}

func TestManyPlanes(t *testing.T) {
	for _, shape := range [][2]int{{5000, 10}, {5000, 1}, {65, 700}, {300, 257}, {9, 11}} {
		for _, size := range []int{1, 3, 8, 16, 20} {
			planes, outputs := make([][]byte, shape[0]), make([][]byte, shape[0])
			for k := range planes {
				planes[k], outputs[k] = fillRandom(make([]byte, shape[1]*size), byte(k+k/256)), make([]byte, shape[1]*size)
			}
			expected, actual := make([]byte, shape[0]*shape[1]*size), make([]byte, shape[0]*shape[1]*size)
			interleaveReference(size, expected, planes)
			require.NoError(t, callsByElementBytes[size].interleave(actual, planes))
			requireSameBytes(t, expected, actual, "shape %v, %d-byte elements", shape, size)
			require.NoError(t, callsByElementBytes[size].deinterleave(outputs, actual))
			requireSameBytes(t, slices.Concat(planes...), slices.Concat(outputs...), "shape %v, %d-byte elements", shape, size)
		}
	}
}

func TestDeinterleaveOverlapTestIsExact(t *testing.T) {
	checkProperty(t, 300, func(t *rapid.T) {
		gen := newGenerator(t)
		planeCount, length := 2+gen.drawIndex(30), 1+gen.drawIndex(5)
		memory, starts := make([]byte, 4*planeCount*length), make([]int, planeCount)
		for k := 1; k < planeCount; k++ {
			starts[k] = starts[k-1] + length + gen.drawIndex(2*length)
		}
		for range gen.drawIndex(3) {
			starts[gen.drawIndex(planeCount)] = gen.drawIndex(len(memory) - length)
		}
		var planes [][]byte
		for _, start := range starts {
			planes = append(planes, memory[start:][:length])
		}
		slices.Sort(starts)
		overlaps := false
		for k := 1; k < planeCount; k++ {
			overlaps = overlaps || starts[k]-starts[k-1] < length
		}
		require.Equal(t, overlaps, errors.Is(strided.Deinterleave(planes, make([]byte, planeCount*length)), strided.ErrSelfOverlap))
	})
}
