package main

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/arrayfile"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

// Neither side of the matrix is a multiple of the block length, and blocks span heads.
const (
	headLength, columnCount = 6, 37
	rowCount                = (4 + 2 + 2) * headLength
	blockLength             = 10
	blockRows, blockColumns = 5, 4
)

var testConfig = config{headCount: 4, kvHeadCount: 2, blockLength: blockLength}

func getCode(row, column int) strided.Float8E4M3 {
	return strided.Float8E4M3((row*columnCount+column)%0x7f | row%2<<7)
}

// getScale returns powers of two, so that every product is exact in bfloat16.
func getScale(blockIndex int) float32 { return float32(math.Ldexp(1, blockIndex-10)) }

func saveInput(t *testing.T) string {
	t.Helper()
	var codes []strided.Float8E4M3
	var scales, bias []float32
	for row := range rowCount {
		bias = append(bias, float32(row))
		for column := range columnCount {
			codes = append(codes, getCode(row, column))
		}
	}
	for blockIndex := range blockRows * blockColumns {
		scales = append(scales, getScale(blockIndex))
	}
	path := filepath.Join(t.TempDir(), "in.safetensors")
	require.NoError(t, arrayfile.WriteFile(path, []arrayfile.Entry{
		{Name: "qkv_proj.weight", Tensor: tensor.FromSlice(codes, layout.RowMajor(rowCount, columnCount))},
		{Name: "qkv_proj.weight_scale_inv", Tensor: tensor.FromSlice(scales, layout.RowMajor(blockRows, blockColumns))},
		{Name: "qkv_proj.bias", Tensor: tensor.FromSlice(bias, layout.RowMajor(rowCount))},
		{Name: "position_ids", Tensor: tensor.FromSlice([]int64{0, 70000}, layout.RowMajor(2))},
	}, map[string]string{"format": "pt"}))
	return path
}

func TestConvertCheckpoint(t *testing.T) {
	outputPath := filepath.Join(t.TempDir(), "out.safetensors")
	require.NoError(t, testConfig.convertCheckpoint(saveInput(t), outputPath))
	output, err := arrayfile.Open(outputPath)
	require.NoError(t, err)
	defer output.Close()
	assert.Len(t, output.Names(), 7)
	assert.Equal(t, map[string]string{"format": "pt"}, output.Metadata())

	assertArray := func(name string, dtype tensor.DType, expected []float32, shape ...int) {
		stored, err := output.ReadTensor(name)
		require.NoError(t, err)
		assert.Equal(t, dtype, stored.DType, name)
		actual := make([]float32, len(expected))
		require.NoError(t, tensor.Copy(tensor.FromSlice(actual, layout.RowMajor(shape...)), stored))
		assert.Equal(t, expected, actual, name)
	}
	assertArray("position_ids", tensor.Int64, []float32{0, 70000}, 2)

	rope, identity := [headLength]int{0, 2, 4, 1, 3, 5}, [headLength]int{0, 1, 2, 3, 4, 5}
	for name, part := range map[string]struct {
		firstHead, headCount int
		rowOrder             [headLength]int
	}{"q_proj": {0, 4, rope}, "k_proj": {4, 2, rope}, "v_proj": {6, 2, identity}} {
		var weight, bias []float32
		for i := range part.headCount * headLength {
			row := (part.firstHead+i/headLength)*headLength + part.rowOrder[i%headLength]
			bias = append(bias, float32(row))
			for column := range columnCount {
				weight = append(weight, getCode(row, column).Float32()*getScale(row/blockLength*blockColumns+column/blockLength))
			}
		}
		assertArray(name+".weight", tensor.BFloat16, weight, len(bias), columnCount)
		assertArray(name+".bias", tensor.Float32, bias, len(bias))
	}
}

func TestConvertCheckpointInvalidConfig(t *testing.T) {
	inputPath := saveInput(t)
	for expected, c := range map[string]config{"scales for blocks of 8": {4, 2, 8}, "7 heads of even length": {3, 2, blockLength}} {
		assert.ErrorContains(t, c.convertCheckpoint(inputPath, inputPath+".safetensors"), expected)
	}
}
