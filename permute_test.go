package strided_test

import (
	"fmt"
	"log"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

func ExampleTranspose() {
	src := []float32{
		1, 2, 3,
		4, 5, 6,
	}
	dst := make([]float32, len(src))
	if err := strided.Transpose(dst, src, 2, 3); err != nil {
		log.Fatal(err)
	}
	fmt.Println(dst)
	// Output: [1 4 2 5 3 6]
}

// An image of 2×2 pixels with 3 channels becomes 3 planes of 2×2.
func ExamplePermute() {
	hwc := []byte("rgbrgbRGBRGB")
	chw := make([]byte, len(hwc))
	if err := strided.Permute(chw, hwc, []int{2, 2, 3}, []int{2, 0, 1}); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", chw)
	// Output: rrRRggGGbbBB
}

// A server that already has a goroutine on every core can limit each copy to its caller's.
func ExampleWorkers() {
	src, dst := make([]float32, 2048*1024), make([]float32, 2048*1024)
	src[1] = 7
	err := strided.Transpose(dst, src, 2048, 1024, strided.Workers(1))
	fmt.Println(dst[2048], err)
	// Output: 7 <nil>
}

func ExamplePermuteInPlace() {
	data := []float64{
		0, 1,
		2, 3,
		4, 5,
	}
	if err := strided.PermuteInPlace(data, []int{3, 2}, []int{1, 0}); err != nil {
		panic(err)
	}
	fmt.Println(data)
	// Output: [0 2 4 1 3 5]
}

func TestElementLargerThanOneKernelCall(t *testing.T) {
	const size = 300<<10 + 1
	src, actual, expected := fillRandom(make([]byte, 6*size), 1), make([]byte, 6*size), make([]byte, 6*size)
	copyReference(size, expected, layout.RowMajor(3, 2), src, layout.ColumnMajor(3, 2))
	e := typedCalls[[size]byte]{}
	require.NoError(t, strided.Transpose(e.castSlice(actual), e.castSlice(src), 2, 3))
	requireSameBytes(t, expected, actual)
}

// Plans are cached between calls, so they must not retain the caller's slices.
func TestPlanCacheKeysAreDistinct(t *testing.T) {
	shape, order := make([]int, 3), make([]int, 3)
	for range 2 {
		for c := range testutil.EnumerateCoordinates([]int{3, 3, 3, 3}) {
			size := 1 << c[0]
			shape[c[1]], shape[(c[1]+1)%3], shape[(c[1]+2)%3] = 8, 9, 20
			order[c[2]], order[(c[2]+1)%3], order[(c[2]+2)%3] = c[3], (c[3]+2)%3, (c[3]+1)%3
			from := layout.RowMajor(shape...).Transpose(order...)
			src := fillRandom(make([]byte, from.Count()*size), 1)
			actual, expected := make([]byte, len(src)), make([]byte, len(src))
			copyReference(size, expected, getRowMajor(from), src, from)
			require.NoError(t, callsByElementBytes[size].permute(actual, src, shape, order))
			requireSameBytes(t, expected, actual, "%d bytes, shape %v, order %v", size, shape, order)
		}
	}
}

// Package inplace tests its methods on small arrays; these exercise each one with the real limits.
var inPlaceCases = []struct{ shape, order []int }{
	{nil, nil},
	{[]int{3, 0, 2}, []int{2, 0, 1}},
	{[]int{2, 3, 4}, []int{1, 2, 0}},
	{[]int{1, 300, 1, 400}, []int{2, 1, 3, 0}},       // nothing moves
	{[]int{3001, 9, 11}, []int{0, 2, 1}},             // many small arrays
	{[]int{301, 403}, []int{1, 0}},                   // through the scratch
	{[]int{2, 601, 601}, []int{0, 2, 1}},             // squares
	{[]int{2, 3, 5, 20_011}, []int{0, 2, 1, 3}},      // long runs
	{[]int{1201, 1009}, []int{1, 0}},                 // primes
	{[]int{400_009, 3}, []int{1, 0}},                 // three columns
	{[]int{13, 31, 7, 19, 23}, []int{4, 2, 0, 3, 1}}, // high rank
}

func TestPermuteInPlaceMatchesReference(t *testing.T) {
	for _, c := range inPlaceCases {
		from := layout.RowMajor(c.shape...).Transpose(c.order...)
		data := makeSequence[int32](from.Count() + 1)
		require.NoError(t, strided.PermuteInPlace(data[:from.Count()], c.shape, c.order), c)
		assert.True(t, slices.Equal(append(listOffsets32(from), int32(from.Count())), data), c)
	}
}

func TestPermuteInPlaceMovesPointersDuringGC(t *testing.T) {
	for _, c := range inPlaceCases {
		from := layout.RowMajor(c.shape...).Transpose(c.order...)
		values := makeSequence[int32](from.Count())
		data := make([]*int32, len(values))
		for i := range data {
			data[i] = &values[i]
		}
		collected := make(chan struct{})
		go func() { runtime.GC(); close(collected) }()
		require.NoError(t, strided.PermuteInPlace(data, c.shape, c.order), c)
		<-collected
		assert.True(t, slices.EqualFunc(listOffsets32(from), data, func(expected int32, actual *int32) bool { return expected == *actual }), c)
	}
}

func TestPermuteInPlaceInvalidArguments(t *testing.T) {
	for _, rows := range []int{2, 1 << 16} {
		data, shape, order := makeSequence[int32](3*rows), []int{rows, 3}, []int{1, 0}
		assert.ErrorIs(t, strided.PermuteInPlace(data, shape, []int{1, 1}), strided.ErrOrder)
		assert.ErrorIs(t, strided.PermuteInPlace(data, shape, nil), strided.ErrOrder)
		assert.ErrorIs(t, strided.PermuteInPlace(data, []int{rows, 2}, order), strided.ErrLength)
		assert.ErrorIs(t, strided.PermuteInPlace(data, []int{-rows, -3}, order), strided.ErrShape)
		assert.ErrorIs(t, strided.PermuteInPlace(data, shape, order, strided.ZeroPad()), strided.ErrOption)
		assert.ErrorIs(t, strided.PermuteInPlace(data, shape, order, strided.Workers(0)), strided.ErrOption)
		assert.ErrorIs(t, strided.PermuteInPlace(data, shape, order, strided.Affine(0, []float32{1}, []float32{0})), strided.ErrOption)
		assert.True(t, slices.IsSorted(data))
	}
}

// The thresholds for workers and non-temporal stores depend on the CPU's caches, so the sizes exceed common ones.
func TestLargePermutations(t *testing.T) {
	sizes := []int{3 << 20, 40 << 20}
	if testing.Short() {
		sizes = sizes[:1]
	}
	checkPermutations(t, sizes...)
}

func checkPermutations(t *testing.T, sizes ...int) {
	const extraBytes = 1 << 20
	capacity := slices.Max(sizes) + extraBytes
	memory, source := testutil.NewGuardedBytes(t, capacity, testutil.GuardAtStart), fillRandom(testutil.NewGuardedBytes(t, capacity, testutil.GuardAtEnd), 1)
	expected, zeros := make([]byte, capacity), make([]byte, capacity)
	for _, size := range sizes {
		for _, form := range []struct {
			elem         int
			shape, order []int // 0 marks the axis whose length is derived from the size
		}{
			{1, []int{0, 4096}, []int{1, 0}},
			{2, []int{1031, 0}, []int{1, 0}},
			{4, []int{1024, 0}, []int{1, 0}},
			{4, []int{0, 3, 517}, []int{2, 1, 0}},
			{8, []int{50, 50, 0}, []int{2, 0, 1}},
			{16, []int{0, 509}, []int{1, 0}},
			{2, []int{0, 3}, []int{1, 0}},
			{4, []int{3, 0}, []int{1, 0}},
			{3, []int{0, 1080}, []int{1, 0}},
			{8, []int{0, 33, 25}, []int{1, 0, 2}},
			{8, []int{2, 3, 0, 2, 2, 3, 2, 2}, []int{6, 3, 0, 7, 2, 5, 1, 4}},
		} {
			c := benchmark.Case{ElementBytes: form.elem, Shape: slices.Clone(form.shape), Order: form.order}
			freeAxis := slices.Index(c.Shape, 0)
			c.Shape[freeAxis] = 1
			c.Shape[freeAxis] = size / c.Bytes()
			t.Run(fmt.Sprint("e", c.ElementBytes, c.Shape, c.Order), func(t *testing.T) {
				n := c.Bytes()
				src := source[capacity-n:]
				benchmark.RunReference(expected, src, c)
				for _, run := range []struct{ workers, offset int }{{1, 0}, {2, c.ElementBytes}, {5, 4099}} {
					allocation := memory[:run.offset+n+4096]
					clear(allocation)
					require.NoError(t, callsByElementBytes[c.ElementBytes].permute(allocation[run.offset:][:n], src, c.Shape, c.Order, strided.Workers(run.workers)))
					requireSameBytes(t, expected[:n], allocation[run.offset:][:n], "%+v", run)
					requireSameBytes(t, zeros[:run.offset], allocation[:run.offset], "before dst, %+v", run)
					requireSameBytes(t, zeros[:4096], allocation[run.offset+n:], "after dst, %+v", run)
				}
			})
		}
	}
}

func TestKnownPermutations(t *testing.T) {
	for _, c := range []struct {
		shape, order []int
		expected     []float64
	}{
		{[]int{2, 2, 1, 1}, []int{0, 2, 3, 1}, []float64{0, 1, 2, 3}},
		{[]int{1, 1}, []int{1, 0}, []float64{0}},
		{nil, nil, []float64{0}},
		{[]int{3, 0}, []int{1, 0}, []float64{}},
		{[]int{3, 4}, []int{1, 0}, []float64{0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11}},
		{[]int{2, 3, 4}, []int{1, 2, 0}, []float64{0, 12, 1, 13, 2, 14, 3, 15, 4, 16, 5, 17, 6, 18, 7, 19, 8, 20, 9, 21, 10, 22, 11, 23}},
	} {
		actual := slices.Repeat([]float64{-1}, len(c.expected))
		require.NoError(t, strided.Permute(actual, makeSequence[float64](len(actual)), c.shape, c.order))
		assert.Equal(t, c.expected, actual, "shape %v, order %v", c.shape, c.order)
	}
}

func TestInversePermutationRestoresArray(t *testing.T) {
	permuted, outputs := make([]int, 24), make([]int, 24)
	require.NoError(t, strided.Permute(permuted, makeSequence[int](24), []int{2, 3, 4}, []int{1, 2, 0}))
	require.NoError(t, strided.Permute(outputs, permuted, []int{3, 4, 2}, []int{2, 0, 1}))
	assert.Equal(t, makeSequence[int](24), outputs)
}

func TestReversingManyAxesReversesTheBits(t *testing.T) {
	for rank := range 18 {
		order := makeSequence[int](rank)
		slices.Reverse(order)
		actual, expected := make([]uint32, 1<<rank), make([]uint32, 1<<rank)
		for i := range expected {
			for bit := range rank {
				expected[i] |= uint32(i>>bit&1) << (rank - 1 - bit)
			}
		}
		require.NoError(t, strided.Permute(actual, makeSequence[uint32](1<<rank), slices.Repeat([]int{2}, rank), order))
		require.True(t, slices.Equal(expected, actual), "rank %d", rank)
	}
}

func TestRank64(t *testing.T) {
	shape, order := slices.Repeat([]int{1}, 64), makeSequence[int](64)
	shape[5], shape[63] = 2, 3
	slices.Reverse(order)
	actual := make([]int, 6)
	require.NoError(t, strided.Permute(actual, makeSequence[int](6), shape, order))
	assert.Equal(t, []int{0, 3, 1, 4, 2, 5}, actual)
}

func TestSmallTransposeReadsInBounds(t *testing.T) {
	const maxBytes = 17 * 17 * 16
	for _, side := range []testutil.GuardSide{testutil.GuardAtStart, testutil.GuardAtEnd} {
		memory, source := testutil.NewGuardedBytes(t, maxBytes, side), fillRandom(testutil.NewGuardedBytes(t, maxBytes, side), 1)
		for _, size := range []int{1, 2, 3, 4, 8, 16} {
			for c := range testutil.EnumerateCoordinates([]int{17, 17}) {
				rows, cols := c[0]+1, c[1]+1
				n, offset := rows*cols*size, 0
				if side == testutil.GuardAtEnd {
					offset = maxBytes - n
				}
				clear(memory)
				expected := make([]byte, maxBytes)
				copyReference(size, expected[offset:], layout.RowMajor(cols, rows), source[offset:], layout.ColumnMajor(cols, rows))
				require.NoError(t, callsByElementBytes[size].permute(memory[offset:][:n], source[offset:][:n], []int{rows, cols}, []int{1, 0}))
				requireSameBytes(t, expected, memory, "%d×%d of %d bytes", rows, cols, size)
			}
		}
	}
}

func checkPermuteProperty(t *rapid.T) {
	gen := newGenerator(t)
	size, shape := gen.drawElementBytes(), gen.drawShape(maxDrawnCount)
	order := gen.drawOrder(len(shape))
	from := layout.RowMajor(shape...).Transpose(order...)
	t.Logf("%d-byte elements, shape %v, order %v", size, shape, order)
	dst, allocation := gen.drawBuffer((from.Count()+gen.drawOneOf(0, 0, 3))*size, 1)
	src := dst[:from.Count()*size]
	if gen.drawIndex(6) < 5 {
		src, _ = gen.drawBuffer(len(src), 2)
	}
	expected, expectedWhole := cloneBuffer(dst, allocation)
	copyReference(size, expected, getRowMajor(from), src, from)

	require.NoError(t, callsByElementBytes[size].permute(dst, src, shape, order, gen.drawWorkers()...))
	requireSameBytes(t, expectedWhole, allocation)
}

func TestPermuteMatchesReference(t *testing.T) { checkProperty(t, 1000, checkPermuteProperty) }

func TestPermuteInPlaceUsesBoundedScratch(t *testing.T) {
	testutil.SkipIfRaceDetector(t)
	data := make([]int32, 4<<20)
	for _, shape := range [][]int{{2048, 2048}, {2053, 2039}, {1_398_101, 3}} {
		allocated := countAllocatedBytes(func() {
			require.NoError(t, strided.PermuteInPlace(data[:shape[0]*shape[1]], shape, []int{1, 0}))
		})
		assert.LessOrEqual(t, allocated, 4*len(data)/16+4<<20, shape)
	}

	hugeElements := make([][8 << 20]byte, 4)
	hugeElements[1][len(hugeElements[1])-1] = 7
	allocated := countAllocatedBytes(func() { require.NoError(t, strided.PermuteInPlace(hugeElements, []int{2, 2}, []int{1, 0})) })
	assert.LessOrEqual(t, allocated, 4<<20)
	assert.Equal(t, byte(7), hugeElements[2][len(hugeElements[2])-1])
}
