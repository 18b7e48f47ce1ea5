package strided_test

import (
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

// A mirrored patch is copied to the middle of an image, whose other elements are unchanged.
func ExampleCopy() {
	image, patch := []byte("....\n....\n....\n....\n"), []byte("abcd")
	to := layout.RowMajor(4, 5).Subview([]int{1, 1}, []int{2, 2})
	from := layout.RowMajor(2, 2).Flip(1)
	if err := strided.Copy(image, to, patch, from); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", image)
	// Output:
	// ....
	// .ba.
	// .dc.
	// ....
}

func ExampleCopy_error() {
	matrix := layout.RowMajor(3, 4)
	err := strided.Copy(make([]int, 10), matrix, make([]int, 12), matrix)
	fmt.Println(errors.Is(err, strided.ErrBounds))
	fmt.Println(err)
	// Output:
	// true
	// strided: out of bounds: len(dst) = 10, expected at least 12 for layout (3,4):(4,1)
}

func ExampleDense() {
	src := []int{
		1, 2, 3, 4,
		5, 6, 7, 8,
	}
	evenColumns, err := strided.Dense(src, layout.RowMajor(2, 4).Slice(1, 0, 4, 2))
	fmt.Println(evenColumns, err)
	// Output: [1 3 5 7] <nil>
}

func ExampleCopyToDense() {
	matrix, column := []int{1, 2, 3, 4, 5, 6}, make([]int, 2)
	err := strided.CopyToDense(column, matrix, layout.RowMajor(2, 3).Select(1, 2))
	fmt.Println(column, err)
	// Output: [3 6] <nil>
}

func ExampleFill() {
	identity := make([]float64, 9)
	if err := strided.Fill(identity, layout.RowMajor(3, 3).Diagonal(0, 1), 1); err != nil {
		log.Fatal(err)
	}
	fmt.Println(identity)
	// Output: [1 0 0 0 1 0 0 0 1]
}

// Three rows are packed into a panel of four, as a matrix multiplication expects.
func ExampleZeroPad() {
	src := []int{
		1, 2,
		3, 4,
		5, 6,
	}
	panel := []int{9, 9, 9, 9, 9, 9, 9, 9}
	to := layout.RowMajorInterleaved(3, 2, 4, 0)
	if err := strided.Copy(panel, to, src, layout.RowMajor(3, 2), strided.ZeroPad()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(panel)
	// Output: [1 3 5 0 2 4 6 0]
}

func TestInjectiveDestinationWithoutCheapProof(t *testing.T) {
	dst := make([]int, 8)
	require.NoError(t, strided.Copy(dst, layout.New(0, []int{3, 2}, []int{2, 3}), makeSequence[int](7)[1:], layout.RowMajor(3, 2)))
	assert.Equal(t, []int{1, 0, 3, 2, 5, 4, 0, 6}, dst)
}

func TestDenseNeverSharesMemory(t *testing.T) {
	src := makeSequence[int](6)
	actual, err := strided.Dense(src, layout.RowMajor(2, 3))
	require.NoError(t, err)
	clear(src)
	assert.Equal(t, makeSequence[int](6), actual)
}

func checkElementType[T any](t *testing.T, value func(int) T) {
	t.Run(fmt.Sprintf("%T", (*T)(nil))[1:], func(t *testing.T) {
		const rows, cols = 19, 35
		src, expected, actual := make([]T, rows*cols), make([]T, rows*cols), make([]T, rows*cols)
		for i := range src {
			src[i] = value(i)
			expected[i%cols*rows+i/cols] = src[i]
		}
		require.NoError(t, strided.Transpose(actual, src, rows, cols))
		assert.Equal(t, expected, actual)
		require.NoError(t, strided.Transpose(actual, actual, cols, rows))
		assert.Equal(t, src, actual)

		padded := slices.Repeat(src[1:2], 4)
		require.NoError(t, strided.Fill(padded, layout.RowMajorInterleaved(3, 1, 4, 0), src[2], strided.ZeroPad()))
		assert.Equal(t, []T{src[2], src[2], src[2], *new(T)}, padded)
	})
}

func TestAnyElementType(t *testing.T) {
	type paddedStruct struct {
		a byte
		b int64
	}
	type hiddenPointer struct {
		n     int32
		inner [2]struct{ s []int }
	}
	checkElementType(t, func(i int) bool { return i%3 > 0 })
	checkElementType(t, func(int) struct{} { return struct{}{} })
	checkElementType(t, func(int) [0]*int { return [0]*int{} })
	checkElementType(t, func(i int) complex64 { return complex(float32(i), -1) })
	checkElementType(t, func(i int) paddedStruct { return paddedStruct{byte(i), int64(i)} })
	checkElementType(t, func(i int) [100]uint32 { return [100]uint32{0: uint32(i), 99: uint32(i)} })
	checkElementType(t, func(i int) string { return fmt.Sprint(i) })
	checkElementType(t, func(i int) any { return i })
	checkElementType(t, func(i int) map[int]int { return map[int]int{i: i} })
	checkElementType(t, func(i int) hiddenPointer { return hiddenPointer{int32(i), [2]struct{ s []int }{1: {[]int{i}}}} })
}

// Each kind of view, as source and as destination, large enough to be divided into blocks and into calls of bounded length.
func TestViewsOfManyBlocks(t *testing.T) {
	for i, kind := range viewKinds {
		t.Run(kind.name, func(t *testing.T) {
			if testing.Short() && kind.size == 1 {
				t.Skip("the reference takes long over so many elements")
			}
			view := kind.view(600/kind.size+3, 1031)
			packed := getRowMajor(view)
			viewBytes := fillRandom(testutil.NewGuardedBytes(t, view.Span()*kind.size, testutil.GuardSide(i%2)), 1)
			packedBytes := testutil.NewGuardedBytes(t, packed.Span()*kind.size, testutil.GuardSide(i/2%2))
			expected, expectedStrided := make([]byte, len(packedBytes)), slices.Clone(viewBytes)
			copyReference(kind.size, expected, packed, viewBytes, view)

			require.NoError(t, callsByElementBytes[kind.size].copy(packedBytes, packed, viewBytes, view))
			requireSameBytes(t, expected, packedBytes, "gathered")
			if view.IsInjective() {
				copyReference(kind.size, expectedStrided, view, fillRandom(packedBytes, 2), packed)
				require.NoError(t, callsByElementBytes[kind.size].run(viewBytes, view, packedBytes, packed))
				requireSameBytes(t, expectedStrided, viewBytes, "scattered")
			}
		})
	}
}

// Non-temporal stores fill whole cache lines, which the gap between two rows of a window shares with them.
func TestLargeWindowPreservesGaps(t *testing.T) {
	rows, cols, pitch := 1601, 1599, 1602
	if testing.Short() {
		rows = 201
	}
	src := make([]complex128, rows*cols)
	for i := range src {
		src[i] = complex(float64(i), 1)
	}
	dst := make([]complex128, rows*pitch)
	for _, from := range []layout.Layout{layout.ColumnMajor(rows, cols), layout.RowMajor(rows, cols)} {
		clear(dst)
		require.NoError(t, strided.Copy(dst, layout.RowMajor(rows, pitch).Slice(1, 1, 1+cols, 1), src, from))
		strides, _ := from.Strides()
		for i, actual := range dst {
			var expected complex128
			if r, c := i/pitch, i%pitch-1; c >= 0 && c < cols {
				expected = complex(float64(r*strides[0]+c*strides[1]), 1)
			}
			if actual != expected {
				t.Fatalf("from %v: element %d is %v, expected %v", from, i, actual, expected)
			}
		}
	}
}

// listAliasedViews returns pairs of overlapping views that need no scratch in proportion to their
// size, which is about side² elements.
func listAliasedViews(side int) map[string][2]layout.Layout {
	flat, square, wide := layout.RowMajor(side*side+3), layout.RowMajor(side, side), layout.RowMajor(side/2, 2*side)
	window := layout.RowMajor(side+5, side+9).Subview([]int{2, 3}, []int{side, side})
	cache, pixels, words := layout.RowMajor(4, side*side/64, 16), layout.RowMajor(side/3, side, 4), layout.RowMajor(side*side/4, 4)
	cube := layout.RowMajor(71, 72, 73).Subview([]int{0, 1, 2}, []int{70, 70, 70})
	return map[string][2]layout.Layout{
		"identity":                 {window, window},
		"shift up":                 {flat.Slice(0, 3, side*side+3, 1), flat.Slice(0, 0, side*side, 1)},
		"shift down":               {flat.Slice(0, 0, side*side, 1), flat.Slice(0, 3, side*side+3, 1)},
		"shift of a cache":         {cache.Slice(1, 0, cache.Dim(1)-5, 1), cache.Slice(1, 5, cache.Dim(1), 1)},
		"shift of one channel":     {pixels.Select(2, 1).Slice(1, 1, side, 1), pixels.Select(2, 1).Slice(1, 0, side-1, 1)},
		"reversal":                 {flat, flat.Flip(0)},
		"vertical flip":            {window, window.Flip(0)},
		"horizontal flip":          {pixels, pixels.Flip(1)},
		"byte swap":                {words, words.Flip(1)},
		"shifted flip":             {window, layout.RowMajor(side+5, side+9).Subview([]int{0, 0}, []int{side, side}).Flip(0)},
		"square transpose":         {square, square.Transpose()},
		"transpose of a window":    {window, window.Transpose()},
		"rotation of a window":     {window, window.Transpose().Flip(0)},
		"rotation of three axes":   {cube, cube.Transpose(1, 2, 0).Flip(1)},
		"rotation":                 {getRowMajor(wide.Transpose()), wide.Transpose().Flip(1)},
		"shifted transpose":        {layout.New(1, []int{2 * side, side / 2}, []int{side / 2, 1}), wide.Transpose()},
		"compaction":               {square, window},
		"expansion":                {pixels.Slice(2, 0, 3, 1), layout.RowMajor(side/3, side, 3)},
		"broadcast of its own row": {square, square.Slice(0, 7, 8, 1).Broadcast(side, side)},
	}
}

func TestAliasedViewsUseBoundedScratch(t *testing.T) {
	testutil.SkipIfRaceDetector(t)
	sides := []int{101, 1030}
	if testing.Short() {
		sides[1] = 400
	}
	for _, side := range sides {
		for name, views := range listAliasedViews(side) {
			to, from := views[0], views[1]
			actual := makeSequence[float64](max(to.Span(), from.Span()))
			expected, srcOffsets := slices.Clone(actual), listOffsets32(from)
			for i, offset := range listOffsets32(to) {
				expected[offset] = float64(srcOffsets[i])
			}
			allocated := countAllocatedBytes(func() { require.NoError(t, strided.Copy(actual, to, actual, from)) })
			assert.True(t, slices.Equal(expected, actual), "%s, side %d", name, side)
			assert.Less(t, allocated, 4<<20, name)
		}
	}
}

func TestAliasedViewsOfPointers(t *testing.T) {
	for name, views := range listAliasedViews(270) {
		to, from := views[0], views[1]
		values := makeSequence[int32](max(to.Span(), from.Span()))
		actual := make([][2]*int32, len(values))
		for i := range actual {
			actual[i][1] = &values[i]
		}
		expected, srcOffsets := slices.Clone(actual), listOffsets32(from)
		for i, offset := range listOffsets32(to) {
			expected[offset] = actual[srcOffsets[i]]
		}
		require.NoError(t, strided.Copy(actual, to, actual, from))
		assert.True(t, slices.Equal(expected, actual), name)
	}
}

// checkSelfCopyProperty copies a permuted, flipped and shifted view onto itself. Large elements take
// a small shape past the sizes at which overlapping views are divided into blocks.
func checkSelfCopyProperty(t *rapid.T) {
	gen := newGenerator(t)
	rank, maxCount := 1+gen.drawIndex(4), 2000
	shape, parentShape, origin := make([]int, rank), make([]int, rank), make([]int, rank)
	side := 1 + gen.drawIndex([]int{2000, 44, 12, 6}[rank-1])
	isDense := gen.drawIndex(2) == 0
	for axis := range shape {
		shape[axis] = max(min(gen.drawOneOf(side, side, side, 1+gen.drawIndex(2*side)), maxCount), 1)
		maxCount /= shape[axis]
		if parentShape[axis] = shape[axis]; !isDense {
			parentShape[axis] += gen.drawIndex(2)
		}
	}
	view := layout.RowMajor(parentShape...).Subview(origin, shape)
	from := view.Transpose(gen.drawOrder(rank)...)
	for range gen.drawIndex(3) {
		from = from.Flip(gen.drawIndex(rank))
	}
	to := view
	if !slices.Equal(from.Dimensions(), shape) {
		to = getRowMajor(from)
	}
	size := gen.drawOneOf(24, 300, 1500, 1500)
	shifts := []int{0, gen.drawOneOf(0, 0, 1, size, gen.drawIndex(to.Span()*size))}
	first := gen.drawIndex(2)
	dstStart, srcStart := shifts[first], shifts[1-first]
	t.Logf("%d-byte elements from %v at byte %d to %v at byte %d", size, from, srcStart, to, dstStart)
	memory := fillRandom(make([]byte, view.Span()*size+shifts[1]), 1)
	expected := slices.Clone(memory)
	copyReference(size, expected[dstStart:], to, memory[srcStart:], from)

	require.NoError(t, gen.drawCopyCall(1)(memory[dstStart:], to.Bytes(size), memory[srcStart:], from.Bytes(size)))
	requireSameBytes(t, expected, memory)
}

func TestSelfCopyMatchesReference(t *testing.T) { checkProperty(t, 600, checkSelfCopyProperty) }

func TestFlipsAndShiftsOfEveryShortRowLength(t *testing.T) {
	for _, isa := range []string{"generic", strided.ISA()} {
		t.Run(isa, func(t *testing.T) {
			t.Cleanup(strided.SetTargetForTest(isa, 1<<20, 1<<20))
			for rowBytes := 1; rowBytes <= 200; rowBytes++ {
				l := layout.RowMajor(401, rowBytes)
				wide := layout.RowMajor(9, rowBytes+3)
				left, right := wide.Slice(1, 0, rowBytes, 1), wide.Slice(1, 3, rowBytes+3, 1)
				for _, views := range [][2]layout.Layout{{l, l.Flip(0)}, {left, right}, {right, left}} {
					data := fillRandom(make([]byte, l.Count()), 1)
					expected := slices.Clone(data)
					copyReference(1, expected, views[0], data, views[1])
					require.NoError(t, strided.Copy(data, views[0], data, views[1]))
					requireSameBytes(t, expected, data, views)
				}
			}
		})
	}
}

// A fill copies rows from a pattern, whose length depends on the element, the row and the view.
// The first call of a shape runs the plain loop or a minimal plan, and later ones run a cached plan.
func TestRepeatedCopiesOfEveryShortRowLength(t *testing.T) {
	for rowBytes := 1; rowBytes <= 70; rowBytes++ {
		for _, side := range []int{3, 11, 59} {
			from := layout.RowMajor(side, 2, side+1, rowBytes+1).Slice(3, 1, rowBytes+1, 1).Transpose(2, 1, 0, 3)
			to := layout.RowMajor(side+1, 2, side, rowBytes+2).Slice(3, 1, rowBytes+1, 1).Flip(2)
			src, expected := fillRandom(make([]byte, from.Span()), 1), make([]byte, to.Span()+1)
			copyReference(1, expected, to, src, from)
			for call := range 3 {
				dst := make([]byte, len(expected))
				require.NoError(t, strided.Copy(dst, to, src, from))
				requireSameBytes(t, expected, dst, "call %d from %v", call, from)
			}
		}
	}
}

func TestFillOfRowsAroundPatternLengths(t *testing.T) {
	for _, rowLength := range []int{2, 127, 128, 129, 1024, 4097, 70_001} {
		for _, rowCount := range []int{1, 3, 200_000 / rowLength} {
			to := layout.RowMajor(rowCount, rowLength+1).Slice(1, 1, rowLength+1, 1)
			checkFilledRows(t, to, byte(7))
			checkFilledRows(t, to, [3]byte{1, 2, 3})
			checkFilledRows(t, to, new(int))
		}
	}
}

func checkFilledRows[T comparable](t *testing.T, to layout.Layout, value T) {
	expected, filled, broadcast := make([]T, to.Span()+1), make([]T, to.Span()+1), make([]T, to.Span()+1)
	for i := range to.Span() {
		if i%(to.Dim(1)+1) != 0 {
			expected[i] = value
		}
	}
	require.NoError(t, strided.Fill(filled, to, value))
	require.NoError(t, strided.Copy(broadcast, to, []T{value}, layout.RowMajor().Broadcast(to.Dimensions()...)))
	require.True(t, slices.Equal(expected, filled), "Fill of %v with %T", to, value)
	require.True(t, slices.Equal(expected, broadcast), "Copy to %v of %T", to, value)
}

func TestSmallFlipsInPlace(t *testing.T) {
	for _, shape := range [][]int{{2}, {7}, {3, 1, 5}, {4, 5, 3}, {2, 3, 4, 5}, {5, 4, 12}} {
		for axis := range shape {
			for _, to := range []layout.Layout{layout.RowMajor(shape...), layout.ColumnMajor(shape...).Flip(0), layout.RowMajor(append(shape, 2)...).Select(len(shape), 1)} {
				for _, from := range []layout.Layout{to.Flip(axis), to.Flip(axis).Flip(0)} {
					data, expected := makeSequence[uint16](to.Span()), makeSequence[uint16](to.Span())
					for coordinate := range testutil.EnumerateCoordinates(shape) {
						expected[to.At(coordinate...)] = data[from.At(coordinate...)]
					}
					require.NoError(t, strided.Copy(data, to, data, from))
					require.Equal(t, expected, data, "%v from %v", to, from)
				}
			}
		}
	}
}

func TestConversionWithinOneBuffer(t *testing.T) {
	testutil.SkipIfRaceDetector(t)
	const count = 3 << 20
	l, floats := layout.RowMajor(count), make([]float32, count)
	for i := range floats {
		floats[i] = float32(i % 251)
	}
	expected := slices.Clone(floats)
	narrow, err := strided.AsBytes(floats)
	require.NoError(t, err)
	assert.Less(t, countAllocatedBytes(func() {
		require.NoError(t, strided.Convert(narrow, l, floats, l))
		require.NoError(t, strided.Convert(floats, l, narrow, l))
	}), 1<<20)
	assert.True(t, slices.Equal(expected, floats))
}

func TestKnownViews(t *testing.T) {
	for text, expected := range map[string][]int{
		"(3,1):(1,3)":      {0, 1, 2},
		"(1,2,3):(-6,3,1)": {0, 1, 2, 3, 4, 5},
		"(1,2):(5,1)":      {0, 1},
		"(4):(-2)+8":       {8, 6, 4, 2},
		"(2,2):(4,1)":      {0, 1, 4, 5},
	} {
		from := mustParse(t, text)
		actual, err := strided.Dense(makeSequence[int](from.Span()), from)
		require.NoError(t, err)
		assert.Equal(t, expected, actual, text)
	}
}

func TestStrideOfUnitAxisIsIgnored(t *testing.T) {
	for _, stride := range []int{0, -6, math.MaxInt, math.MinInt + 1} {
		l, actual := layout.New(0, []int{2, 1, 3}, []int{3, stride, 1}), make([]float64, 6)
		require.NoError(t, strided.Copy(actual, l, makeSequence[float64](6), l))
		assert.Equal(t, makeSequence[float64](6), actual)
	}
}

func TestEmptyCopiesDoNothing(t *testing.T) {
	for _, text := range []string{"(1,0):(0,0)", "(0,1):(0,0)", "(5,0):(0,1)+32"} {
		l := mustParse(t, text)
		assert.NoError(t, strided.Copy[float32](nil, l, nil, l), text)
		assert.NoError(t, strided.Fill[float32](nil, l, 1, strided.ZeroPad()), text)
	}
	assert.NoError(t, strided.Transpose[float32](nil, nil, 0, math.MaxInt))
}

func TestBroadcastOfOneElement(t *testing.T) {
	for _, n := range []int{1, 7, 8, 9, 59, 60, 61, 255, 256, 257, 600} {
		src := testutil.NewGuardedSlice[float32](t, 1, testutil.GuardAtEnd)
		src[0] = 7
		actual, err := strided.Dense(src, layout.New(0, []int{n, n}, []int{0, 0}))
		require.NoError(t, err)
		assert.True(t, slices.Equal(slices.Repeat([]float32{7}, n*n), actual), n)
	}
}

func TestTransposeOntoItself(t *testing.T) {
	data := makeSequence[float32](16)
	require.NoError(t, strided.Copy(data, mustParse(t, "(3,3):(4,1)"), data, mustParse(t, "(3,3):(1,4)")))
	assert.Equal(t, []float32{0, 4, 8, 3, 1, 5, 9, 7, 2, 6, 10, 11, 12, 13, 14, 15}, data)

	tall := makeSequence[float64](6)
	require.NoError(t, strided.Transpose(tall, tall, 3, 2))
	assert.Equal(t, []float64{0, 2, 4, 1, 3, 5}, tall)
}

func TestOverlappingWindows(t *testing.T) {
	window := func(offset int) layout.Layout { return layout.New(offset, []int{2, 2}, []int{3, 1}) }
	for _, to := range []int{0, 1, 3, 4} {
		for _, from := range []int{0, 1, 3, 4} {
			data, expected := makeSequence[byte](9), makeSequence[byte](9)
			copyReference(1, expected, window(to), data, window(from))
			require.NoError(t, strided.Copy(data, window(to), data, window(from)))
			assert.Equal(t, expected, data, "from %d to %d", from, to)
		}
	}
}

func TestCopyIntoAWindowChangesOnlyTheWindow(t *testing.T) {
	actual, expected := make([]int, 125), make([]int, 125)
	for i := range 27 {
		expected[i/9*25+i/3%3*5+i%3] = i + 1
	}
	require.NoError(t, strided.Copy(actual, mustParse(t, "(3,3,3):(25,5,1)"), makeSequence[int](28)[1:], layout.RowMajor(3, 3, 3)))
	assert.Equal(t, expected, actual)
}

func TestCropOfThreeBytePixels(t *testing.T) {
	var image [][3]byte
	for i := range byte(16) {
		image = append(image, [3]byte{i, i + 100, i + 200})
	}
	actual, err := strided.Dense(image, mustParse(t, "(2,2):(4,1)"))
	require.NoError(t, err)
	assert.Equal(t, [][3]byte{image[0], image[1], image[4], image[5]}, actual)
}

func TestSevenChannelsInBlocksOfEight(t *testing.T) {
	dims := layout.Dims{N: 1, C: 7, H: 1, W: 5}
	to := layout.NCxHWx(dims, 8)
	actual, expected := make([]int, to.Capacity()), make([]int, 40)
	for i := range 35 {
		expected[8*(i%5)+i/5] = i + 1
	}
	require.NoError(t, strided.Copy(actual, to, makeSequence[int](36)[1:], layout.NCHW(dims)))
	assert.Equal(t, expected, actual)
}

func TestFieldsOfPackedRecords(t *testing.T) {
	for _, c := range []struct{ first, distant int }{{0, 12}, {1, 9}} {
		records := testutil.NewGuardedBytes(t, c.first+5*c.distant+8, testutil.GuardAtEnd)
		copy(records, makeSequence[byte](100))
		var expected []byte
		for i := range 6 {
			expected = append(expected, records[c.first+i*c.distant:][:8]...)
		}
		actual, err := strided.Dense(records, layout.New(c.first, []int{6, 8}, []int{c.distant, 1}))
		require.NoError(t, err)
		assert.Equal(t, expected, actual)
	}
}

func TestPaddingChannelsAreWrittenOnlyOnRequest(t *testing.T) {
	const nan = 0x7FC00000
	dims := layout.Dims{N: 1, C: 17, H: 9, W: 5}
	to, from := layout.NCxHWx(dims, 4), layout.NCxHWx(dims, 16)
	for padding, opts := range map[uint32][]strided.Option{nan: nil, 0: {strided.ZeroPad()}} {
		actual, expected := slices.Repeat([]uint32{nan}, 20*45), slices.Repeat([]uint32{padding}, 20*45)
		for i := range 17 * 45 {
			c, pixel := i/45, i%45
			expected[c/4*180+pixel*4+c%4] = uint32(c/16*720 + pixel*16 + c%16)
		}
		require.NoError(t, strided.Copy(actual, to, makeSequence[uint32](from.Capacity()), from, opts...))
		assert.Equal(t, expected, actual)
	}
}

func TestSignalingNaNsKeepTheirBits(t *testing.T) {
	for _, n := range []int{1, 3, 4, 8, 33, 100} {
		matrix := layout.RowMajor(n, n)
		for _, from := range []layout.Layout{matrix, matrix.Transpose(), matrix.Flip(1), layout.RowMajor().Broadcast(n, n)} {
			singles, err := strided.Dense(slices.Repeat([]float32{math.Float32frombits(0x7F800001)}, n*n), from)
			require.NoError(t, err)
			doubles, err := strided.Dense(slices.Repeat([]float64{math.Float64frombits(0x7FF0000000000001)}, n*n), from)
			require.NoError(t, err)
			assert.False(t, slices.ContainsFunc(singles, func(v float32) bool { return math.Float32bits(v) != 0x7F800001 }), "%v", from)
			assert.False(t, slices.ContainsFunc(doubles, func(v float64) bool { return math.Float64bits(v) != 0x7FF0000000000001 }), "%v", from)
		}
	}
}

func TestFillWithNegativeZero(t *testing.T) {
	actual := make([]float64, 100)
	require.NoError(t, strided.Fill(actual, layout.RowMajor(100), math.Copysign(0, -1)))
	assert.False(t, slices.ContainsFunc(actual, func(v float64) bool { return !math.Signbit(v) }))
}

// drawCopyCall draws Copy or a plan, which may take different paths.
func (gen generator) drawCopyCall(size int) func([]byte, layout.Layout, []byte, layout.Layout, ...strided.Option) error {
	if gen.drawIndex(2) == 0 {
		return callsByElementBytes[size].run
	}
	return callsByElementBytes[size].copy
}

func checkCopyProperty(t *rapid.T) {
	gen := newGenerator(t)
	gen.checkCopy(gen.drawOneOf(gen.drawElementBytes(), gen.drawElementBytes(), 1+gen.drawIndex(32)), gen.drawShape(maxDrawnCount), gen.drawWorkers()...)
}

// checkParallelCopyProperty grows a shape to megabytes, so that the copy uses several workers.
func checkParallelCopyProperty(t *rapid.T) {
	gen := newGenerator(t)
	size, shape := gen.drawOneOf(4, 8, 12, 16, 16, 31), append(gen.drawShape(maxDrawnCount), 1)
	for axis := range shape {
		shape[axis] = max(shape[axis], 1)
	}
	for minBytes := gen.drawOneOf(2, 3, 5) << 20; layout.RowMajor(shape...).Count()*size < minBytes; {
		axis := gen.drawIndex(len(shape))
		shape[axis] += shape[axis]/2 + 1
	}
	gen.checkCopy(size, shape, strided.Workers(2+gen.drawIndex(6)))
}

func (gen generator) checkCopy(size int, shape []int, opts ...strided.Option) {
	t := gen.T
	to, from := gen.drawView(shape, false), gen.drawView(shape, true)
	t.Logf("%d-byte elements from %v to %v", size, from, to)
	dst, allocation := gen.drawBuffer(to.Span()*size, 1)
	src, _ := gen.drawBuffer(from.Span()*size, 2)
	expected, expectedWhole := cloneBuffer(dst, allocation)
	srcBefore := slices.Clone(src)
	copyReference(size, expected, to, src, from)
	if gen.drawIndex(8) == 7 || callsByElementBytes[size] == nil {
		size, to, from = 1, to.Bytes(size), from.Bytes(size)
	}

	require.NoError(t, gen.drawCopyCall(size)(dst, to, src, from, opts...))
	requireSameBytes(t, expectedWhole, allocation, "dst")
	requireSameBytes(t, srcBefore, src, "src")
}

func checkOverlapProperty(t *rapid.T) {
	gen := newGenerator(t)
	size, shape := gen.drawElementBytes(), gen.drawShape(maxDrawnCount)
	to := gen.drawView(shape, false)
	from := to
	if gen.drawIndex(4) > 0 {
		from = gen.drawView(shape, true)
	}
	// One slice starts within the other, possibly in the middle of an element.
	span := max(to.Span(), from.Span(), 1)
	shifts := []int{0, gen.drawOneOf(0, 1, gen.drawIndex(70), gen.drawIndex(span), span-1)*size + gen.drawOneOf(0, 0, 0, 1)}
	first := gen.drawIndex(2)
	dstStart, srcStart := shifts[first], shifts[1-first]
	t.Logf("%d-byte elements from %v at byte %d to %v at byte %d", size, from, srcStart, to, dstStart)
	memory, allocation := gen.drawBuffer(span*size+shifts[1], 1)
	expected, expectedWhole := cloneBuffer(memory, allocation)
	copyReference(size, expected[dstStart:], to, memory[srcStart:], from)

	require.NoError(t, gen.drawCopyCall(size)(memory[dstStart:][:span*size], to, memory[srcStart:][:span*size], from, gen.drawWorkers()...))
	requireSameBytes(t, expectedWhole, allocation)
}

func checkZeroPadProperty(t *rapid.T) {
	gen := newGenerator(t)
	size, shape := gen.drawElementBytes(), gen.drawShape(maxDrawnCount)
	to, from := gen.drawStorage(shape), gen.drawView(shape, true)
	if to.Count() == 0 || to.Capacity() > maxDrawnSpan {
		to = layout.RowMajor(shape...)
	}
	if len(shape) > 0 && gen.drawIndex(4) == 3 {
		to = to.Flip(gen.drawIndex(len(shape)))
	}
	t.Logf("%d-byte elements from %v to %v", size, from, to)
	padded := to
	if to.Count() > 0 {
		padded = includePadding(to)
	}
	capacity := max(padded.Span(), from.Span()) * size
	dst, allocation := gen.drawBuffer(capacity, 1)
	src := dst
	if gen.drawIndex(6) < 5 {
		src, _ = gen.drawBuffer(capacity, 2)
	}
	expected, expectedWhole := cloneBuffer(dst, allocation)
	copyReference(size, expected, padded, make([]byte, size), layout.RowMajor().Broadcast(padded.Dimensions()...))
	copyReference(size, expected, to, src, from)

	require.NoError(t, gen.drawCopyCall(size)(dst[:padded.Span()*size], to, src, from, append(gen.drawWorkers(), strided.ZeroPad())...))
	requireSameBytes(t, expectedWhole, allocation)
}

func checkFillProperty(t *rapid.T) {
	gen := newGenerator(t)
	size, shape := gen.drawElementBytes(), gen.drawShape(maxDrawnCount)
	to, value := gen.drawView(shape, false), make([]byte, size)
	if gen.drawIndex(4) > 0 { // zero may have a path of its own
		fillRandom(value, 2)
	}
	t.Logf("% x to %v", value, to)
	dst, allocation := gen.drawBuffer(to.Span()*size, 1)
	expected, expectedWhole := cloneBuffer(dst, allocation)
	copyReference(size, expected, to, value, layout.RowMajor().Broadcast(shape...))

	require.NoError(t, callsByElementBytes[size].fill(dst, to, value, gen.drawWorkers()...))
	requireSameBytes(t, expectedWhole, allocation)
}

// checkPointersProperty covers the typed moves, which share no kernel with pointer-free types.
func checkPointersProperty(t *rapid.T) {
	gen := newGenerator(t)
	shape := gen.drawShape(maxDrawnCount / 4)
	to, from := gen.drawView(shape, false), gen.drawView(shape, true)
	t.Logf("from %v to %v", from, to)
	targets := makeSequence[int](max(to.Span(), from.Span()))
	src := make([]*int, len(targets))
	for i := range src {
		src[i] = &targets[i]
	}
	dst := src
	if gen.drawIndex(3) < 2 {
		dst = make([]*int, len(src))
	}
	expected := slices.Clone(dst)
	for c := range testutil.EnumerateCoordinates(shape) {
		expected[to.At(c...)] = src[from.At(c...)]
	}

	require.NoError(t, strided.Copy(dst, to, src, from, gen.drawWorkers()...))
	require.True(t, slices.Equal(expected, dst))
}

func checkDenseProperty(t *rapid.T) {
	gen := newGenerator(t)
	shape := gen.drawShape(maxDrawnCount / 4)
	from := gen.drawView(shape, true)
	var expected []uint32
	for c := range testutil.EnumerateCoordinates(shape) {
		expected = append(expected, uint32(from.At(c...)))
	}

	actual, err := strided.Dense(makeSequence[uint32](from.Span()), from, gen.drawWorkers()...)
	require.NoError(t, err)
	require.True(t, slices.Equal(expected, actual), "%v", from)

	memory := makeSequence[uint32](max(from.Span(), from.Count()) + 1)
	expected = append(expected, memory[len(expected):]...)
	require.NoError(t, strided.CopyToDense(memory, memory, from, gen.drawWorkers()...))
	require.True(t, slices.Equal(expected, memory), "%v onto its source", from)
}

func TestCopyMatchesReference(t *testing.T)         { checkProperty(t, 2000, checkCopyProperty) }
func TestParallelCopyMatchesReference(t *testing.T) { checkProperty(t, 15, checkParallelCopyProperty) }
func TestOverlapMatchesReference(t *testing.T)      { checkProperty(t, 500, checkOverlapProperty) }
func TestZeroPadClearsOnlyPadding(t *testing.T)     { checkProperty(t, 300, checkZeroPadProperty) }
func TestFillMatchesReference(t *testing.T)         { checkProperty(t, 300, checkFillProperty) }
func TestPointerCopyMatchesReference(t *testing.T)  { checkProperty(t, 300, checkPointersProperty) }
func TestDenseMatchesReference(t *testing.T)        { checkProperty(t, 100, checkDenseProperty) }

// FuzzCopy lets the fuzzer control the draws of all the properties.
// Its inputs are long, so give it -fuzzminimizetime 1x, or it spends its time on shortening them.
func FuzzCopy(f *testing.F) {
	for seed := range byte(32) {
		f.Add(fillRandom(make([]byte, 16<<10), seed))
	}
	properties := []func(*rapid.T){
		checkCopyProperty, checkCopyProperty, checkCopyProperty, checkOverlapProperty, checkPermuteProperty,
		checkZeroPadProperty, checkFillProperty, checkPointersProperty, checkPlanesRoundTrip,
	}
	f.Fuzz(rapid.MakeFuzz(func(t *rapid.T) { properties[generator{t}.drawIndex(len(properties))](t) }))
}

// Views that differ only in their offsets share an entry of the step cache.
func TestBlockedCopiesAtManyOffsets(t *testing.T) {
	matrix, panel := layout.RowMajor(20, 30), layout.RowMajorInterleaved(7, 5, 4, 0)
	src := makeSequence[byte](matrix.Count())
	for offset := range 12 {
		for _, opts := range [][]strided.Option{nil, {strided.ZeroPad()}} {
			to, from := panel.WithOffset(offset).Flip(0), matrix.Subview([]int{offset, 2 * offset}, []int{7, 5}).Flip(1)
			actual, expected := fillRandom(make([]byte, 60), 1), fillRandom(make([]byte, 60), 1)
			if opts != nil {
				clear(expected[offset:][:panel.Capacity()])
			}
			copyReference(1, expected, to, src, from)
			require.NoError(t, strided.Copy(actual, to, src, from, opts...))
			requireSameBytes(t, expected, actual, "offset %d", offset)
		}
	}
}

func TestDisjointBlockedViewsOfOneSliceUseNoScratch(t *testing.T) {
	testutil.SkipIfRaceDetector(t)
	blocks := layout.RowMajorBlockLinear(1000, 2000, 8, 8, 0)
	left, right := blocks.Slice(1, 0, 997, 1), blocks.Slice(1, 1000, 1997, 1)
	data := makeSequence[int32](blocks.Capacity())
	assert.Less(t, countAllocatedBytes(func() { require.NoError(t, strided.Copy(data, left, data, right)) }), 1<<20)
	actual, err := strided.Dense(data, left)
	require.NoError(t, err)
	assert.True(t, slices.Equal(listOffsets32(right), actual))
}

// Each axis of this window has three runs of blocks, so the copy has 3^rank nests.
func TestCostOfBlockedWindowIsProportional(t *testing.T) {
	testutil.SkipIfRaceDetector(t)
	const rank = 9
	axes := make([]layout.Axis, rank)
	for k := range axes {
		axes[k] = layout.Axis{Modes: []layout.Mode{{Size: 2, Stride: 1 << k}, {Size: 3, Stride: int(math.Pow(3, float64(k))) << rank}}, Start: 1, Length: 4}
	}
	window := layout.FromAxes(1<<rank, axes...)
	rowMajor := getRowMajor(window)
	src, blocked := fillRandom(make([]byte, window.Count()), 1), make([]byte, window.Span())
	expected, actual := make([]uint16, len(src)), make([]uint16, len(src))
	for i, x := range src {
		expected[i] = uint16(x) * uint16(i%4)
	}
	allocated := countAllocatedBytes(func() {
		require.NoError(t, strided.Copy(blocked, window, src, rowMajor))
		require.NoError(t, strided.Copy(blocked, window, blocked, window.Flip(0)))
		require.NoError(t, strided.Convert(actual, rowMajor, blocked, window.Flip(0), strided.Affine(rank-1, []float32{0, 1, 2, 3}, nil)))
	})
	assert.True(t, slices.Equal(expected, actual))
	assert.Less(t, allocated, 16*len(src))
}

// Small views have their own paths, which the other properties seldom exercise.
func TestSmallCallsMatchReference(t *testing.T) {
	checkProperty(t, 1500, func(t *rapid.T) {
		gen := generator{t}
		shape := gen.drawShape(gen.drawOneOf(12, 100, 400))
		to, from := gen.drawView(shape, false), gen.drawView(shape, true)
		if gen.drawIndex(3) == 0 {
			from = to
		}
		span := max(to.Span(), from.Span(), 1)
		dstStart, srcStart := gen.drawOneOf(0, 1, 5, span), gen.drawOneOf(0, 0, 2)
		t.Logf("from %v at %d to %v at %d", from, srcStart, to, dstStart)
		original := makeSequence[float32](2*span + 5)
		expected, actual := slices.Clone(original), slices.Clone(original)
		wide, expectedWide := make([]int64, span), make([]int64, span)
		for c := range testutil.EnumerateCoordinates(shape) {
			expected[dstStart+to.At(c...)], expectedWide[to.At(c...)] = original[srcStart+from.At(c...)], int64(from.At(c...))
		}
		require.NoError(t, strided.Copy(actual[dstStart:], to, actual[srcStart:], from))
		require.True(t, slices.Equal(expected, actual))
		require.NoError(t, strided.Convert(wide, to, original, from))
		require.True(t, slices.Equal(expectedWide, wide))
	})
}
