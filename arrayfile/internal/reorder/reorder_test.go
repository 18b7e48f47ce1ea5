package reorder

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided/arrayfile/internal/convert"
	"github.com/strided/strided/internal/chunk"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

type memoryFile []byte

func (m memoryFile) WriteAt(p []byte, offset int64) (int, error) {
	if n := copy(m[offset:], p); n < len(p) {
		return n, assert.AnError
	}
	return len(p), nil
}

func makeIdentity(elementBytes int) convert.Conversion {
	encoding := convert.Encoding{DType: tensor.Opaque(elementBytes)}
	return convert.Conversion{From: encoding, To: encoding}
}

func TestCopyMatchesReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SliceOfN(rapid.IntRange(1, 7), 0, 4).Draw(t, "shape")
		size := rapid.IntRange(1, 20).Draw(t, "size")
		conversion := makeIdentity(size)
		if rapid.Bool().Draw(t, "widen") { // appends a zero byte to each element
			size, conversion.From.DType, conversion.To.DType = 1, tensor.Uint8, tensor.Uint16
		}
		src := make([]byte, intmath.Product(shape)*size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(src)

		view := layout.RowMajor(shape...).Broadcast(append([]int{rapid.IntRange(1, 3).Draw(t, "repeats")}, shape...)...)
		view = view.Transpose(rapid.Permutation([]int{0, 1, 2, 3, 4}[:view.Rank()]).Draw(t, "order")...)
		var expected []byte
		for b := range chunk.Cover(view.Dimensions(), chunk.ChooseContiguousShape(view.Dimensions(), 1)) {
			expected = append(expected, src[view.At(b.Origin...)*size:][:size]...)
			expected = append(expected, make([]byte, conversion.To.DType.Size()-size)...)
		}
		if rapid.Bool().Draw(t, "merge") {
			view = view.Reshape(-1)
		}

		c := NewCopier(rapid.IntRange(32, 4000).Draw(t, "memory"))
		c.targetRunBytes = rapid.IntRange(8, 500).Draw(t, "targetRunBytes")
		c.minReadBytes = rapid.IntRange(1, 100).Draw(t, "minReadBytes")
		actual := make(memoryFile, len(expected))
		require.NoError(t, c.Copy(actual, bytes.NewReader(src), view, conversion))
		require.Equal(t, expected, []byte(actual))
		for range bufferCount {
			require.LessOrEqual(t, cap(<-c.buffers), c.maxChunkBytes)
		}
	})
}

func TestShortReadsOnlyForCacheableArrays(t *testing.T) {
	selectShape := func(length int) []int {
		shape := []int{length, length}
		return NewCopier(32<<20).selectChunkShape(chunk.NewArray(shape, []int{1, length}), chunk.NewArray(shape, []int{length, 1}), length*length, 1)
	}
	assert.Equal(t, []int{2048, 8192}, selectShape(8192))
	assert.Equal(t, []int{4096, 4096}, selectShape(40960))
}

func TestCopyReturnsIOErrors(t *testing.T) {
	c, view := NewCopier(64), layout.RowMajor(20, 30).Transpose()
	assert.ErrorIs(t, c.Copy(make(memoryFile, 600), bytes.NewReader(make([]byte, 599)), view, makeIdentity(1)), io.ErrUnexpectedEOF)
	assert.ErrorIs(t, c.Copy(make(memoryFile, 599), bytes.NewReader(make([]byte, 600)), view, makeIdentity(1)), assert.AnError)
}
