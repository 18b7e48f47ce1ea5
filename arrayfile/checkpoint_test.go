package arrayfile

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

const sampleIndex = `{"metadata": {"total_size": 56, "total_parameters": 14}, "producer": {"x": 1},
	"weight_map": {"a": "1.safetensors", "b": "2.safetensors", "c": "./2.safetensors"}}`

// saveCheckpoint returns the path of the index. The second shard has a stale copy of "a".
func saveCheckpoint(t *testing.T, index string) string {
	t.Helper()
	path := saveFile(t, "model"+indexSuffix, index)
	matrix, vector := makeSequence(layout.RowMajor(2, 3)), makeSequence(layout.RowMajor(2))
	for name, entries := range map[string][]Entry{
		"1.safetensors": {{Name: "a", Tensor: matrix}},
		"2.safetensors": {{Name: "a", Tensor: matrix.WithLayout(matrix.Layout.Flip(0))}, {Name: "b", Tensor: matrix}, {Name: "c", Tensor: vector}},
	} {
		require.NoError(t, WriteFile(filepath.Join(filepath.Dir(path), name), entries, map[string]string{"format": "pt"}))
	}
	return path
}

func TestOpenCheckpoint(t *testing.T) {
	indexPath := saveCheckpoint(t, "\uFEFF"+sampleIndex)
	for _, path := range []string{indexPath, filepath.Dir(indexPath)} {
		f := openForTest(t, path)
		assert.True(t, f.IsSharded())
		assert.Equal(t, []string{"a", "b", "c"}, f.Names())
		assert.Equal(t, map[string]string{"format": "pt"}, f.Metadata())
		assert.Equal(t, []float64{0, 1, 2, 3, 4, 5}, readValues(t, f, "a"))
	}
}

func TestOpenInvalidCheckpoints(t *testing.T) {
	for expected, index := range map[string]string{
		"invalid checkpoint index":     sampleIndex[:40],
		`expected the key "weight_map`: `{"hidden_size": 8}`,
		"3.safetensors":                strings.Replace(sampleIndex, "1.s", "3.s", 1),
		`assigns "d" to shard`:         strings.Replace(sampleIndex, `"c"`, `"d"`, 1),
		"within the index's directory": strings.Replace(sampleIndex, "./2", "../2", 1),
	} {
		_, err := Open(saveCheckpoint(t, index))
		assert.ErrorContains(t, err, expected)
	}
}

func TestRewriteCheckpoint(t *testing.T) {
	options := makeOptions(map[string]Change{"b": {Axes: []int{1, 0}, DType: tensor.Float8E4M3}, "c": {Omit: true}})
	for _, output := range []string{"new/directory", ".", "model" + indexSuffix, "merged.safetensors", "merged.npz"} {
		indexPath := saveCheckpoint(t, sampleIndex)
		outputPath := filepath.Join(filepath.Dir(indexPath), output)
		_, err := Rewrite(t.Context(), indexPath, outputPath, options)
		if output == "merged.npz" {
			assert.ErrorIs(t, err, ErrUnsupportedDType)
			continue
		}
		require.NoError(t, err, output)
		f := openForTest(t, outputPath)
		assert.Equal(t, []string{"a", "b"}, f.Names())
		assert.Equal(t, map[string]string{"format": "pt"}, f.Metadata())
		assert.Equal(t, []float64{0, 1, 2, 3, 4, 5}, readValues(t, f, "a"))
		assert.Equal(t, []float64{0, 3, 1, 4, 2, 5}, readValues(t, f, "b"))
		if f.IsSharded() {
			index, err := os.ReadFile(f.path)
			require.NoError(t, err)
			assert.JSONEq(t, `{"metadata": {"total_size": 54, "total_parameters": 14}, "producer": {"x": 1},
				"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}`, string(index))
		}
	}
}

func TestCanceledCheckpointRewriteChangesNothing(t *testing.T) {
	directory := filepath.Dir(saveCheckpoint(t, sampleIndex))
	expected := testutil.ReadDirectory(t, directory)
	for _, outputPath := range []string{directory, filepath.Join(directory, "new", "directory")} {
		ctx, cancel := context.WithCancel(t.Context())
		options := makeOptions(map[string]Change{"a": transpose})
		options.Progress = func(doneBytes, totalBytes int64) {
			if doneBytes == totalBytes { // within the last shard
				cancel()
			}
		}
		_, err := Rewrite(ctx, directory, outputPath, options)
		cancel()
		assert.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, expected, testutil.ReadDirectory(t, directory))
	}
}

func TestRewriteCheckpointWithZeroArguments(t *testing.T) {
	indexPath := saveCheckpoint(t, sampleIndex)
	t.Chdir(t.TempDir())
	_, err := Rewrite(t.Context(), indexPath, "", RewriteOptions{})
	assert.ErrorContains(t, err, "the output path is empty")
	_, err = Rewrite(nil, indexPath, "out", RewriteOptions{}) //nolint:staticcheck // the nil context is under test
	assert.ErrorContains(t, err, "ctx is nil")
	assert.Empty(t, testutil.ReadDirectory(t, "."))
}

func TestNewDirectoryIsNoMoreAccessibleThanInput(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	in, out := filepath.Dir(saveCheckpoint(t, sampleIndex)), filepath.Join(t.TempDir(), "out")
	require.NoError(t, os.Chmod(in, 0o700))
	_, err := Rewrite(t.Context(), in, out+"/", RewriteOptions{})
	require.NoError(t, err)
	info, err := os.Stat(out)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())
}
