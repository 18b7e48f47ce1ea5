package recipes

import (
	"encoding/binary"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

func TestPageShowsTheTestedCode(t *testing.T) {
	readText := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	source, blocks := readText("recipes.go"), regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(readText("../../docs/recipes.md"), -1)
	require.Len(t, blocks, strings.Count(source, "\nfunc "))
	for _, block := range blocks {
		require.Contains(t, source, block[1])
	}
}

func TestAppendToCache(t *testing.T) {
	values := make([]int8, 2*3*2)
	cache, keys := tensor.FromSlice(values, layout.RowMajor(2, 3, 2)), tensor.FromSlice([]float32{1, 2, 3, 4, 5, 6, 7, 8}, layout.RowMajor(2, 4))
	require.NoError(t, AppendToCache(cache, keys, 1))
	require.Equal(t, []int8{0, 0, 1, 2, 5, 6, 0, 0, 3, 4, 7, 8}, values)
	require.ErrorIs(t, AppendToCache(cache, keys, 2), strided.ErrBounds)
}

func TestStoreInPagedCache(t *testing.T) {
	values := make([]int8, 3*2)
	keys := tensor.FromSlice([]float32{1, 2, 3, 4}, layout.RowMajor(2, 1, 2))
	require.NoError(t, StoreInPagedCache(tensor.FromSlice(values, layout.RowMajor(3, 1, 2)), keys, []int32{2, 0}))
	require.Equal(t, []int8{3, 4, 0, 0, 1, 2}, values)
}

func TestPackPanels(t *testing.T) {
	panels, err := PackPanels([]float32{1, 2, 3, 4, 5, 6}, layout.RowMajor(3, 2), 2)
	require.NoError(t, err)
	require.Equal(t, []float32{1, 3, 2, 4, 5, 0, 6, 0}, panels)
}

func TestIm2col(t *testing.T) {
	columns, err := Im2col(tensor.FromSlice([]uint8{1, 2, 3, 4, 5, 6}, layout.RowMajor(1, 2, 3)), 2, 2, 1)
	require.NoError(t, err)
	require.Equal(t, []float32{0, 0, 0, 5, 0, 0, 4, 6, 0, 2, 0, 0, 1, 3, 0, 0}, columns)
}

func TestDecodeFortranRecord(t *testing.T) {
	record, err := binary.Append([]byte{0, 0, 0, 48}, binary.BigEndian, []float64{1, 4, 2, 5, 3, 6})
	require.NoError(t, err)
	values, err := DecodeFortranRecord(record, 2, 3)
	require.NoError(t, err)
	require.Equal(t, []float32{1, 2, 3, 4, 5, 6}, values)
}

func TestDecodePCM(t *testing.T) {
	for sampleType, data := range map[tensor.DType][]byte{
		tensor.Int16: {0, 0x40, 0, 0x80, 0, 0xe0, 0, 0},
		tensor.Int24: {0, 0, 0x40, 0, 0, 0x80, 0, 0, 0xe0, 0, 0, 0},
	} {
		planes := [][]float32{{9, 9}, {9, 9}}
		require.NoError(t, DecodePCM(planes, data, sampleType))
		require.Equal(t, [][]float32{{0.5, -0.25}, {-1, 0}}, planes)
	}
}

func TestStoreChunk(t *testing.T) {
	values := make([]int16, 9)
	array, chunk := tensor.FromSlice(values, layout.RowMajor(3, 3)), tensor.FromSlice([]int16{1, 2, 3, 4}, layout.RowMajor(2, 2))
	require.NoError(t, StoreChunk(array, chunk, []int{0, 1}))
	require.NoError(t, StoreChunk(array, chunk, []int{1, 0}))
	require.Equal(t, []int16{0, 0, 1, 0, 0, 3, 1, 2, 0}, values)
	require.Error(t, StoreChunk(array, chunk, []int{2, 0}))
}
