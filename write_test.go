package strided_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

func ExampleWrite() {
	text := []byte("abc" + "def")
	n, err := strided.Write(os.Stdout, text, layout.RowMajor(2, 3).Transpose())
	fmt.Println("", n, err)
	// Output: adbecf 6 <nil>
}

func ExampleWriteAs() {
	pixels := []uint8{0, 51, 255, 255, 102, 0} // two RGB pixels
	planes := layout.RowMajor(2, 3).Transpose()

	var file bytes.Buffer
	if _, err := strided.WriteAs[float32](&file, pixels, planes, strided.Normalize(0, 255, []float32{0}, []float32{1})); err != nil {
		panic(err)
	}
	fmt.Println(strided.As[float32](file.Bytes()))
	// Output: [0 1 0.2 0.4 1 0] <nil>
}

func TestWriteUsesBoundedScratch(t *testing.T) {
	testutil.SkipIfRaceDetector(t)
	src, from := make([][8]uint64, 1<<20), layout.RowMajor(1<<16, 16).Transpose()
	allocated := countAllocatedBytes(func() {
		n, err := strided.Write(io.Discard, src, from)
		require.NoError(t, err)
		assert.Equal(t, int64(64<<20), n)
	})
	assert.Less(t, allocated, 20<<20)
}

var writtenViews = []layout.Layout{
	layout.RowMajor(),
	layout.RowMajor(3, 0).Transpose(),
	layout.RowMajor(700, 300).Slice(0, 100, 650, 1),
	layout.RowMajor(1031, 1117).Transpose(),
	layout.RowMajor(600_001, 2).Transpose(),
	layout.RowMajor(5, 390, 7, 101).Transpose(2, 0, 3, 1).Flip(0).Flip(3).Slice(2, 1, 100, 2),
	layout.RowMajor(300, 1).Broadcast(2, 300, 400),
	layout.RowMajorBlockLinear(301, 403, 3, 8, 0).Transpose(),
	layout.RowMajor(2111, 2003).Transpose().Reshape(-1), // blocked, with a chunk boundary inside a mode
}

func TestWriteMatchesReference(t *testing.T) {
	for _, from := range writtenViews {
		var out bytes.Buffer
		n, err := strided.Write(&out, makeSequence[int32](from.Span()), from)
		require.NoError(t, err, "%v", from)
		assert.Equal(t, int64(4*from.Count()), n, "%v", from)
		actual, err := strided.As[int32](out.Bytes())
		require.NoError(t, err)
		assert.True(t, slices.Equal(listOffsets32(from), actual), "%v", from)
	}
}

// Each chunk must get its own part of a bias that has a value for every index.
func TestWriteAsMatchesReference(t *testing.T) {
	for _, from := range writtenViews {
		src, offsets, inner := makeSequence[int32](from.Span()), listOffsets32(from), 1
		for axis := max(from.Rank(), 1) - 1; axis >= 0; axis-- {
			bias := make([]float32, append(from.Dimensions(), 1)[axis])
			for i := range bias {
				bias[i] = float32(i)
			}
			expected := make([]float32, len(offsets))
			for i, offset := range offsets {
				expected[i] = float32(2*int(offset) + i/inner%len(bias))
			}
			inner *= len(bias)

			var out bytes.Buffer
			n, err := strided.WriteAs[float32](&out, src, from, strided.Affine(axis, []float32{2}, bias))
			require.NoError(t, err, "%v", from)
			assert.Equal(t, int64(4*from.Count()), n, "%v", from)
			actual, err := strided.As[float32](out.Bytes())
			require.NoError(t, err)
			assert.True(t, slices.Equal(expected, actual), "%v, axis %d", from, axis)
		}
	}
}

func TestWriteAsCountsTheBytesWritten(t *testing.T) {
	var out bytes.Buffer
	n, err := strided.WriteAs[uint8](&out, []float64{-1, 2.5, 300}, layout.RowMajor(3))
	assert.NoError(t, err)
	assert.Equal(t, int64(3), n)
	assert.Equal(t, []byte{0, 2, 255}, out.Bytes())

	n, err = strided.WriteAs[float64](&limitedWriter{capacity: 11, err: assert.AnError}, []uint8{1, 2}, layout.RowMajor(2))
	assert.Same(t, assert.AnError, err)
	assert.Equal(t, int64(11), n)
}

func TestWriteOfEmptyElements(t *testing.T) {
	n, err := strided.Write(io.Discard, make([]struct{}, 6), layout.RowMajor(2, 3).Transpose())
	assert.NoError(t, err)
	assert.Zero(t, n)
}

// A limitedWriter accepts capacity bytes and then returns err, which may be nil in violation of io.Writer's contract.
type limitedWriter struct {
	capacity, maxWriteBytes int
	err                     error
}

func (w *limitedWriter) Write(p []byte) (int, error) {
	w.maxWriteBytes = max(w.maxWriteBytes, len(p))
	n := min(len(p), w.capacity)
	if w.capacity -= n; n < len(p) {
		return n, w.err
	}
	return n, nil
}

func TestWriteReturnsWriterErrorAndCount(t *testing.T) {
	src := make([]int32, 900*900)
	for _, from := range []layout.Layout{layout.RowMajor(900, 900), layout.ColumnMajor(900, 900)} {
		for _, capacity := range []int{0, 5, 3<<20 + 3} {
			for writerError, expected := range map[error]error{assert.AnError: assert.AnError, nil: io.ErrShortWrite} {
				w := &limitedWriter{capacity: capacity, err: writerError}
				n, err := strided.Write(w, src, from)
				assert.Equal(t, int64(capacity), n)
				assert.Same(t, expected, err)
				assert.LessOrEqual(t, w.maxWriteBytes, 256<<10)
			}
		}
	}
}

func TestWriteInvalidArguments(t *testing.T) {
	var out bytes.Buffer
	getError := func(_ int64, err error) error { return err }
	src, from := make([]float64, 1<<18), layout.RowMajor(512, 512)
	assert.ErrorIs(t, getError(strided.Write(&out, src[1:], from.Flip(1))), strided.ErrBounds)
	assert.ErrorIs(t, getError(strided.Write(&out, src, layout.Layout{})), layout.ErrUnset)
	assert.ErrorIs(t, getError(strided.Write(&out, src, from, strided.ZeroPad())), strided.ErrOption)
	assert.ErrorIs(t, getError(strided.Write(&out, src, from, strided.Workers(0))), strided.ErrOption)
	assert.ErrorIs(t, getError(strided.Write(&out, []string{""}, layout.RowMajor(1))), strided.ErrPointers)
	two := []float32{1, 2}
	assert.ErrorIs(t, getError(strided.Write(&out, src, from, strided.Affine(0, two[:1], two[:1]))), strided.ErrOption)
	assert.ErrorIs(t, getError(strided.WriteAs[int8](&out, src, from, strided.Affine(0, two, two))), strided.ErrOption)
	assert.ErrorIs(t, getError(strided.WriteAs[int8](&out, src, from, strided.ZeroPad())), strided.ErrOption)
	assert.ErrorIs(t, getError(strided.WriteAs[int8](&out, src[1:], from)), strided.ErrBounds)
	if math.MaxInt == math.MaxInt64 {
		assert.ErrorIs(t, getError(strided.Write(&out, src, layout.RowMajor().Broadcast(math.MaxInt/2))), strided.ErrOverflow)
	}
	assert.Zero(t, out.Len())
}

func TestWriteAsDoesNotAllocateForEachChunk(t *testing.T) {
	testutil.SkipIfRaceDetector(t)
	src, scale, bias := make([]uint8, 1024), make([]float32, 1024), []float32{1}
	countAllocations := func(rows int) float64 {
		return testing.AllocsPerRun(2, func() {
			from := layout.RowMajor(1024).Broadcast(rows, 1024)
			_, err := strided.WriteAs[float32](io.Discard, src, from, strided.Affine(1, scale, bias), strided.Workers(1))
			require.NoError(t, err)
		})
	}
	assert.Less(t, countAllocations(16<<10)-countAllocations(1<<10), 20.0) // 60 more chunks
}
