package tensor_test

import (
	"bytes"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

func ExampleTake() {
	// Two BGRA pixels become RGBA.
	pixels, rgba := layout.RowMajor(2, 4), make([]byte, 8)
	order := tensor.FromSlice([]int{2, 1, 0, 3}, layout.RowMajor(4))
	err := tensor.Take(tensor.FromSlice(rgba, pixels), tensor.FromSlice([]byte("bgraBGRA"), pixels), order, -1)
	fmt.Println(string(rgba), err)
	// Output: rgbaRGBA <nil>
}

func ExamplePut() {
	cache := make([]float32, 8)
	rows := tensor.FromSlice([]float32{1, 2, 3, 4}, layout.RowMajor(2, 2))
	positions := tensor.FromSlice([]int64{-1, 1}, layout.RowMajor(2))
	err := tensor.Put(tensor.FromSlice(cache, layout.RowMajor(4, 2)), rows, positions, 0)
	fmt.Println(cache, err)
	// Output: [0 0 3 4 0 0 1 2] <nil>
}

func checkSelection(t *testing.T, g *generator, isPut bool) {
	tableShape := g.drawShape(1)
	axis := g.drawOneOf(g.IntN(len(tableShape)), len(tableShape)-1)
	length := tableShape[axis]
	g.maxCount = max(g.maxCount*length/max(intmath.Product(tableShape), 1), 2)
	indexShape := g.drawOneOf(g.drawShape(0), []int{length}, []int{1 + g.IntN(g.maxCount)})
	if length == 0 {
		indexShape = append(indexShape, 0)
	}
	listShape := slices.Concat(tableShape[:axis], indexShape, tableShape[axis+1:])
	dstShape, srcShape := listShape, tableShape
	if isPut {
		dstShape, srcShape = srcShape, dstShape
	}
	var dst, src tensor.Tensor
	if g.isAliased {
		dst, src = g.drawTensor(dstShape, false), g.drawTensor(srcShape, true)
	} else {
		src, dst = g.drawTensor(srcShape, true), g.drawTensor(dstShape, false)
	}
	indexType := g.drawOneOf(tensor.Int64, tensor.Int32, tensor.Int8+tensor.DType(g.IntN(int(tensor.Uint64-tensor.Int8)+1)))
	indices := g.allocateTensor(indexType, g.IntN(6) == 0, g.drawLayout(indexShape, true), true)
	format, permutation, hasNegatives := getComponentFormat(indexType), g.Perm(length), g.IntN(3) == 0
	getIndexBytes := func(c []int) []byte { return indices.Data[indices.Layout.At(c...)*format.Size:] }
	isPermutation, position := g.IntN(2) == 0, 0
	for c := range testutil.EnumerateCoordinates(indexShape) {
		index := g.IntN(length)
		if position++; isPermutation {
			index = permutation[position%length]
		}
		if hasNegatives {
			index -= g.IntN(2) * length
		}
		storeCode(format, getIndexBytes(c), indices.BigEndian, format.Encode(testutil.NewNumber(float64(index)), false))
	}
	g.drawFormula(srcShape)

	e := g.newExpectation()
	for c := range testutil.EnumerateCoordinates(listShape) {
		index := int(format.Decode(loadCode(format, getIndexBytes(c[axis:][:len(indexShape)]), indices.BigEndian)).Float64())
		tableCoordinate := slices.Concat(c[:axis], []int{(index + length) % length}, c[axis+len(indexShape):])
		if isPut {
			e.expectCopy(dst, tableCoordinate, src, c, append([]int{}, c...))
		} else {
			e.expectCopy(dst, c, src, tableCoordinate, tableCoordinate)
		}
	}
	call := tensor.Take
	if isPut {
		call = tensor.Put
	}
	e.requireMet(t, call(dst, src, indices, g.drawOneOf(axis, axis-len(tableShape)), g.opts...), dst, src, indices)
}

func TestTakeMatchesReference(t *testing.T) {
	forEachSeed(t, 2000, func(t *testing.T, g *generator) { checkSelection(t, g, false) })
}

func TestPutMatchesReference(t *testing.T) {
	forEachSeed(t, 2000, func(t *testing.T, g *generator) { checkSelection(t, g, true) })
}

func TestTakeAndPutOfLargeSlices(t *testing.T) {
	const rowLength = 300_000
	table := slices.Concat(slices.Repeat([]float32{1}, rowLength), slices.Repeat([]float32{2}, rowLength))
	list := make([]float64, 3*rowLength)
	require.NoError(t, tensor.Take(newTensor(list, 3, rowLength), newTensor(table, 2, rowLength), newTensor([]uint8{1, 0, 1}), 0))
	require.True(t, slices.Equal(slices.Concat(slices.Repeat([]float64{2}, rowLength), slices.Repeat([]float64{1}, rowLength), slices.Repeat([]float64{2}, rowLength)), list))
	require.NoError(t, tensor.Put(newTensor(table, 2, rowLength), newTensor(list, 3, rowLength), newTensor([]int{0, 1, 0}), 0))
	require.True(t, slices.Equal(slices.Concat(slices.Repeat([]float32{2}, rowLength), slices.Repeat([]float32{1}, rowLength)), table))
}

func TestTakeAndPutOfLongRows(t *testing.T) {
	const rowCount, rowLength = 3, 20_001
	table, l := make([]byte, rowCount*rowLength), layout.RowMajor(rowCount, rowLength)
	for i := range table {
		table[i] = byte(i % 251)
	}
	expected, err := strided.Dense(table, l.Flip(0))
	require.NoError(t, err)
	for _, call := range []func(dst, src, indices tensor.Tensor, axis int, opts ...strided.Option) error{tensor.Take, tensor.Put} {
		actual := make([]byte, len(table))
		require.NoError(t, call(tensor.FromSlice(actual, l), tensor.FromSlice(table, l), newTensor([]int32{2, 1, 0}), 0))
		require.True(t, slices.Equal(expected, actual))
	}
}

func TestPutWithBroadcastIndicesStoresOnlyTheLastSlices(t *testing.T) {
	const repeatCount = math.MaxInt / 8
	table := make([]float32, 6)
	rows := tensor.FromSlice([]float32{1, 2, 3, 4}, layout.RowMajor(2, 2).Broadcast(repeatCount, 2, 2))
	indices := tensor.FromSlice([]int8{-1, 0}, layout.RowMajor(2).Broadcast(repeatCount, 2))
	require.NoError(t, tensor.Put(newTensor(table, 3, 2), rows, indices, 0, strided.Affine(2, []float32{1, 10}, nil)))
	require.Equal(t, []float32{3, 40, 0, 0, 1, 20}, table)
}

func TestTakeOfEmptySlicesChecksBroadcastIndicesOnce(t *testing.T) {
	const repeatCount = math.MaxInt / 8
	dst := newTensor([]byte{}, repeatCount, 0)
	indices := tensor.FromSlice([]int64{2}, layout.RowMajor().Broadcast(repeatCount))
	require.NoError(t, tensor.Take(dst, newTensor([]byte{}, 3, 0), indices, 0))
	require.ErrorIs(t, tensor.Take(dst, newTensor([]byte{}, 2, 0), indices, 0), strided.ErrBounds)
}

func TestTakeAndPutRejectIndexWindowsAboveTheLimit(t *testing.T) {
	const side = 1 << 15
	indices := tensor.FromSlice(make([]int64, 2*side-1), layout.RowMajor(2*side-1).Window(0, side))
	src := tensor.FromSlice([]byte{1}, layout.RowMajor().Broadcast(side, side))
	require.ErrorIs(t, tensor.Put(newTensor(make([]byte, 3)), src, indices, 0), strided.ErrOverflow)
	require.ErrorIs(t, tensor.Take(newTensor([]byte{}, side, side, 0), newTensor([]byte{}, 3, 0), indices, 0), strided.ErrOverflow)
}

func TestPutDoesNotExpandASourceOfOverlappingWindows(t *testing.T) {
	const side = 2048
	for name, opts := range map[string][]strided.Option{"copy": nil, "formula": {strided.Affine(1, slices.Repeat([]float32{1}, side), nil)}} {
		memory := make([]float32, 2*side)
		for i := range memory {
			memory[i] = float32(i)
		}
		expected := slices.Clone(memory[side:])
		windows := tensor.FromSlice(memory, layout.RowMajor(2*side).Slice(0, 1, 2*side, 1).Window(0, side))
		allocatedBytes := measureAllocatedBytes(func() {
			require.NoError(t, tensor.Put(newTensor(memory, 1, side), windows, newTensor(make([]int32, side)), 0, opts...))
		})
		require.Equal(t, expected, memory[:side], name)
		require.Less(t, allocatedBytes, uint64(side*side*2), name)
	}
}

func measureAllocatedBytes(call func()) uint64 {
	var before, after runtime.MemStats
	runtime.GC() // two collections empty the pools of scratch
	runtime.GC()
	runtime.ReadMemStats(&before)
	call()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestTakeDoesNotExpandBroadcastIndices(t *testing.T) {
	testutil.SkipIfRaceDetector(t)
	const repeatCount = 1 << 20
	// The table and the indices are both inside the destination.
	memory := make([]byte, 3*repeatCount)
	copy(memory, "abcd")
	indices := tensor.FromSlice([]int64{3, -4, 1}, layout.RowMajor(3).Broadcast(repeatCount, 3))
	indices.Data = memory[8:][:copy(memory[8:], indices.Data)]
	allocatedBytes := measureAllocatedBytes(func() {
		require.NoError(t, tensor.Take(newTensor(memory, repeatCount, 3), newTensor(memory[:4]), indices, 0))
	})
	require.True(t, string(memory) == strings.Repeat("dab", repeatCount))
	require.Less(t, allocatedBytes, uint64(indices.Layout.Count()))
}

func TestTakeDoesNotExpandABroadcastTableForItsFormula(t *testing.T) {
	testutil.SkipIfRaceDetector(t)
	const indexCount, length = 1 << 15, 1 << 22
	table, dst := tensor.FromSlice([]float64{1}, layout.RowMajor().Broadcast(length)), make([]float64, indexCount)
	factors := strided.Scale([]float32{3}, table.Layout)
	allocatedBytes := measureAllocatedBytes(func() {
		require.NoError(t, tensor.Take(newTensor(dst), table, newTensor(make([]int32, indexCount)), 0, factors))
	})
	require.Equal(t, slices.Repeat([]float64{3}, indexCount), dst)
	require.Less(t, allocatedBytes, uint64(length*8))
}

func TestPutWithIndexWindowsRunsInRowMajorOrder(t *testing.T) {
	const side = 700
	values, scales := make([]int16, 2*side-1), make([]float32, side)
	for i := range values {
		values[i], scales[i%side] = int16(i), float32(i%side)
	}
	indices := tensor.FromSlice(values, layout.RowMajor(len(values)).Window(0, side))
	ones, dst := tensor.FromSlice([]float32{1}, layout.RowMajor().Broadcast(side, side)), make([]float32, len(values))

	values[len(values)-2] = math.MaxInt16
	require.ErrorContains(t, tensor.Put(newTensor(dst), ones, indices, 0), "indices[698 699] = 32767 is out of range")
	require.Equal(t, make([]float32, len(dst)), dst)

	values[len(values)-2] = -2
	require.NoError(t, tensor.Put(newTensor(dst), ones, indices, 0, strided.Affine(0, scales, nil)))
	for i, row := range dst {
		require.Equal(t, float32(min(i, side-1)), row)
	}
}

func TestTakeFindsAnInvalidIndexAtAnyPosition(t *testing.T) {
	const count = 300
	table, dst := newTensor(make([]byte, 5)), newTensor(make([]byte, count))
	for position := range count {
		for _, invalid := range []int64{5, -6, math.MaxInt32, math.MinInt32, 1 << 32, math.MaxInt64, math.MinInt64} {
			wide, narrow := slices.Repeat([]int64{4}, count), slices.Repeat([]int32{4}, count)
			wide[position], narrow[position] = invalid, int32(invalid)
			message := fmt.Sprintf("indices[%d] = %d is out of range", position, invalid)
			require.ErrorContains(t, tensor.Take(dst, table, newTensor(wide), 0), message)
			if int64(narrow[position]) == invalid {
				require.ErrorContains(t, tensor.Take(dst, table, newTensor(narrow), 0), message)
			}
		}
	}
}

func TestTakeAndPutInvalidArguments(t *testing.T) {
	table := newTensor(make([]int16, 18), 3, 6)
	take := func(indices tensor.Tensor, axis int) func([]float32) error {
		return func(dst []float32) error { return tensor.Take(newTensor(dst, 2, 2, 6), table, indices, axis) }
	}
	put := func(indices tensor.Tensor) func([]float32) error {
		return func(dst []float32) error { return tensor.Put(newTensor(dst, 4, 6), table, indices, 0) }
	}
	requireRejected(t, []invalidCall{
		{take(newTensor([]int8{0, 1, 2, 3}, 2, 2), 0), strided.ErrBounds, "indices[1 1] = 3 is out of range for axis 0, which has length 3"},
		{take(newTensor([]uint64{0, 1, math.MaxUint64, 2}, 2, 2), 0), strided.ErrBounds, "indices[1 0] = 18446744073709551615"},
		{take(newTensor([]uint32{0, 1, math.MaxUint32, 2}, 2, 2), 0), strided.ErrBounds, "indices[1 0] = 4294967295"},
		{take(newTensor(make([]float32, 4), 2, 2), 0), tensor.ErrDType, "indices.DType = float32"},
		{take(newTensor(make([]bool, 4), 2, 2), 0), tensor.ErrDType, "indices.DType = bool"},
		{take(newTensor(make([]int32, 3), 2, 2), 0), strided.ErrBounds, "len(indices.Data) = 12"},
		{take(newTensor(make([]int32, 4)), 0), strided.ErrShape, "dst has shape [2 2 6], expected [4 6]"},
		{take(newTensor(make([]int32, 4), 2, 2), 2), strided.ErrShape, "axis = 2 is out of range for the 2 axes of src"},
		{put(newTensor([]int{0, 1, -5})), strided.ErrBounds, "indices[2] = -5 is out of range for axis 0, which has length 4"},
		{put(newTensor([]int{0, 1})), strided.ErrShape, "src has shape [3 6], expected [2 6]"},
		{func(dst []float32) error {
			return tensor.Take(newTensor(dst, 1, 0), newTensor(dst, 0, 0), newTensor([]int{0}), 0)
		}, strided.ErrBounds, "has length 0"},
	})
}

// The check reads blocks of 1 MiB as four streams, and the rest one by one.
func TestTakeRejectsOneIndexAmongManyBeforeItWrites(t *testing.T) {
	t.Run("int32", requireEveryIndexChecked[int32])
	t.Run("int64", requireEveryIndexChecked[int64])
}

func requireEveryIndexChecked[I int32 | int64](t *testing.T) {
	src := newTensor([]uint8{1, 2, 3})
	for _, count := range []int{127, 389, 300_007} {
		indices, output := testutil.NewGuardedSlice[I](t, count, testutil.GuardAtEnd), make([]uint8, count)
		for position := count - 1; position >= 0; position -= 1 + count/1000*47 {
			indices[position] = []I{3, -4, I(1) << (8*unsafe.Sizeof(I(0)) - 2)}[position%3]
			err := tensor.Take(newTensor(output), src, newTensor(indices), 0)
			require.ErrorContains(t, err, fmt.Sprintf("indices[%d] = %d is out of range", position, indices[position]))
			require.Equal(t, count, bytes.Count(output, []byte{0}))
			indices[position] = 0
		}
		require.NoError(t, tensor.Take(newTensor(output), src, newTensor(indices), 0))
		require.Equal(t, count, bytes.Count(output, []byte{1}))
	}
}
