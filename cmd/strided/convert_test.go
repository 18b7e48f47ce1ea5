package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/arrayfile"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

// saveModel writes a .safetensors file with a float, an integer and a bool array.
func saveModel(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.safetensors")
	require.NoError(t, arrayfile.WriteFile(path, []arrayfile.Entry{
		{Name: "weight", Tensor: tensor.FromSlice([]float32{1, 2, 3, 4}, layout.RowMajor(2, 2))},
		{Name: "ids", Tensor: tensor.FromSlice([]int64{2049, 70000}, layout.RowMajor(2))},
		{Name: "mask", Tensor: tensor.FromSlice([]bool{true}, layout.RowMajor())},
	}, map[string]string{"format": "pt"}))
	return path
}

func readTensors(t *testing.T, path string) (tensors []tensor.Tensor, dtypes []string) {
	t.Helper()
	file, err := arrayfile.Open(path)
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	for _, name := range file.Names() {
		array, err := file.ReadTensor(name)
		require.NoError(t, err)
		tensors, dtypes = append(tensors, array), append(dtypes, array.DType.String())
	}
	return tensors, dtypes
}

func TestConvertKeepsAxesAndIntegers(t *testing.T) {
	for _, c := range []struct {
		args, expectedDTypes []string
		expectedWarning      string
	}{
		{[]string{"--dtype", "float16"}, []string{"float16", "int64", "bool"}, ""},
		{[]string{"--dtype", "F8_E4M3", "--tensors", "*"}, []string{"float8_e4m3fn", "int64", "bool"}, ""},
		{[]string{"--dtype", "float16", "--tensors", "id?"}, []string{"float32", "int64", "bool"}, `unless --tensors names them exactly: "ids"`},
		{[]string{"--dtype", "I8"}, []string{"int8", "int64", "bool"}, `exactly: "ids", "mask"`},
		{[]string{"--dtype", "torch.int", "--tensors", "i*"}, []string{"float32", "int64", "bool"}, `exactly: "ids"`},
		{[]string{"--dtype", "torch.int", "--tensors", "{ids,m*}"}, []string{"float32", "int32", "bool"}, `exactly: "mask"`},
		{[]string{"--dtype", "float16", "--tensors", "{ids,mask}"}, []string{"float32", "float16", "float16"},
			`1 finite value overflowed or saturated in the conversion to float16, in "ids"`},
	} {
		path := saveModel(t)
		_, stderr, status := execute(t, append([]string{"convert", path, path}, c.args...)...)
		require.Zero(t, status, stderr)
		assert.Equal(t, c.expectedWarning == "", stderr == "", stderr)
		assert.Contains(t, stderr, c.expectedWarning)

		tensors, dtypes := readTensors(t, path)
		assert.Equal(t, c.expectedDTypes, dtypes, c.args)
		weight := make([]float32, 4)
		require.NoError(t, tensor.Copy(tensor.FromSlice(weight, layout.RowMajor(2, 2)), tensors[0]))
		assert.Equal(t, []float32{1, 2, 3, 4}, weight)
	}
}

func TestConvertChangesFormat(t *testing.T) {
	path := saveModel(t)
	_, stderr, status := execute(t, "convert", path, path+".npz")
	require.Zero(t, status, stderr)
	assert.Contains(t, stderr, "cannot store the metadata")
	expected, _ := readTensors(t, path)
	actual, _ := readTensors(t, path+".npz")
	require.Len(t, actual, len(expected))
	for i := range expected {
		assert.Equal(t, expected[i].Data, actual[i].Data)
	}

	_, stderr, status = execute(t, "convert", path+".npz", path+".npy", "--tensors", "ids")
	require.Zero(t, status, stderr)
	_, stderr, status = execute(t, "convert", path+".npy", path+".npy", "--dtype", "|u1")
	require.Zero(t, status, stderr)
	assert.Equal(t, "strided: warning: 2 finite values overflowed or saturated in the conversion to uint8\n", stderr)
	actual, _ = readTensors(t, path+".npy")
	assert.Equal(t, []byte{255, 255}, actual[0].Data)
}

func TestConvertInvalidArguments(t *testing.T) {
	path := saveModel(t)
	for expected, args := range map[string][]string{
		`the extension is ".gguf"`:                {path + ".gguf"},
		"there are 3 (--tensors NAME selects one": {path + ".npy"},
		"--tensors has no effect":                 {path + ".npz", "--tensors", "ids"},
		"the .npz format cannot store bfloat16":   {path + ".npz", "--dtype", "bf16"},
	} {
		_, stderr, status := execute(t, append([]string{"convert", path}, args...)...)
		assert.Equal(t, exitFailure, status)
		assert.Contains(t, stderr, expected)
		assert.NoFileExists(t, args[0])
	}
}
