package arrayfile

import (
	"archive/zip"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/tensor"
)

func TestRewriteAcrossFormats(t *testing.T) {
	path := saveFile(t, "weights.npy", strings.Replace(makeNPY(">u2", "(2, 2)", "\x00\x01\x00\x02\x00\x03\x00\x04"), "False", "True ", 1))
	for _, extension := range []string{".npz", ".safetensors", ".npz", ".npy"} {
		outputPath := filepath.Join(t.TempDir(), "out"+extension)
		report, err := Rewrite(t.Context(), path, outputPath, RewriteOptions{})
		require.NoError(t, err)
		assert.Empty(t, report.Dropped)
		if path = outputPath; extension != ".npy" {
			assert.Equal(t, []float64{1, 3, 2, 4}, readValues(t, openForTest(t, path), "weights"))
		}
	}
	assert.Equal(t, makeNPY("<u2", "(2, 2)", "\x01\x00\x03\x00\x02\x00\x04\x00"), testutil.ReadDirectory(t, filepath.Dir(path))["out.npy"])
}

func TestRewriteConvertsEveryTrueByteToOne(t *testing.T) {
	actual, err := rewriteInPlace(t, "a.npy", makeNPY("|b1", "(4,)", "\x00\xff\xff\x01"), map[string]Change{"": {DType: tensor.Float32}})
	require.NoError(t, err)
	assert.Equal(t, makeNPY("<f4", "(4,)", "\x00\x00\x00\x00"+strings.Repeat("\x00\x00\x80\x3f", 3)), actual)
}

func TestRewriteReportsLostInformation(t *testing.T) {
	outputPath := filepath.Join(t.TempDir(), "out")
	report, err := Rewrite(t.Context(), saveFile(t, "m", modelFile), outputPath+".npz",
		makeOptions(map[string]Change{"packed": {Omit: true}, "fp8.weight": {DType: tensor.Int8}}))
	require.NoError(t, err)
	assert.Equal(t, Report{map[string]int64{"fp8.weight": 6}, []string{"the metadata"}}, report)

	report, err = Rewrite(t.Context(), saveFile(t, "m", makeNPZ(t, zip.Store, "a.npy", matrixNPY, "notes", "text")), outputPath+".safetensors", RewriteOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{`the member "notes"`}, report.Dropped)
}

func TestFailedRewriteChangesNothing(t *testing.T) {
	archive := makeNPZ(t, zip.Store, "a.npy", matrixNPY, "huge.npy", makeNPY("<f8", "(1000000, 1000000)", ""), "o.npy", pickledNPY)
	for _, c := range []struct {
		contents, name string
		change         Change
		expected       string
	}{
		{makeNPY("<c8", "()", "12345678"), "", Change{DType: tensor.Float32}, "cannot convert complex64 to float32"},
		{makeNPY("<U1", "()", "1234"), "", Change{DType: tensor.Float32}, "cannot convert <U1 to float32"},
		{matrixNPY, "", Change{Axes: []int{0, 1}, Pattern: "a b -> b a"}, "at most one"},
		{archive, "huge", transpose, `array "huge": truncated`},
		{archive, "o", transpose, "pickled"},
		{archive, "b", transpose, `no such array: "b"`},
		{strings.Replace(archive, "abcdef", "abcdeF", 1), "a", transpose, "checksum"},
		{modelFile, "packed", transpose, `array "packed": dtype "F4"`},
		{modelFile, "mask", Change{Axes: []int{0}}, `array "mask": shape [1 3] has 2 axes`},
	} {
		actual, err := rewriteInPlace(t, "input", c.contents, map[string]Change{c.name: c.change})
		assert.ErrorContains(t, err, "input: ")
		assert.ErrorContains(t, err, c.expected)
		assert.Equal(t, c.contents, actual)
	}
}

func TestProgressReachesTotalAndCanCancel(t *testing.T) {
	for contents, name := range map[string]string{
		matrixNPY: "", modelFile: "mask",
		makeNPZ(t, zip.Deflate, "a.npy", matrixNPY, "b.npy", matrixNPY, "c", "text"): "a",
		makeNPZ(t, zip.Store, "a.npy", matrixNPY, "b.npy", matrixNPY):                "a",
	} {
		path, options := saveFile(t, "a", contents), makeOptions(map[string]Change{name: transpose})
		ctx, cancel := context.WithCancel(t.Context())
		options.Progress = func(_, _ int64) { cancel() }
		_, err := Rewrite(ctx, path, path, options)
		cancel()
		assert.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, map[string]string{"a": contents}, testutil.ReadDirectory(t, filepath.Dir(path)))

		remainingBytes := int64(-1)
		options.Progress = func(doneBytes, totalBytes int64) { remainingBytes = totalBytes - doneBytes }
		_, err = Rewrite(t.Context(), path, path, options)
		require.NoError(t, err)
		assert.Zero(t, remainingBytes)
	}
}

func TestRewriteInvalidPaths(t *testing.T) {
	file := saveFile(t, "in.npy", matrixNPY)
	directory := filepath.Dir(file)
	missing := filepath.Join(directory, "missing", "out.npy")
	for _, c := range []struct{ inputPath, outputPath, expected string }{
		{file, missing, missing + ": "},
		{file, directory, directory + ": not a regular file"},
		{directory, file, directory + ": not a regular file"},
		{saveCheckpoint(t, sampleIndex), filepath.Join(directory, "index.json"), "not a directory"},
	} {
		_, err := Rewrite(t.Context(), c.inputPath, c.outputPath, RewriteOptions{})
		assert.ErrorContains(t, err, c.expected)
	}
}

func TestNewOutputIsAsPrivateAsInput(t *testing.T) {
	inputPath := saveFile(t, "in.npy", matrixNPY)
	_, err := Rewrite(t.Context(), inputPath, inputPath+".npz", RewriteOptions{})
	require.NoError(t, err)
	input, err := os.Stat(inputPath)
	require.NoError(t, err)
	output, err := os.Stat(inputPath + ".npz")
	require.NoError(t, err)
	assert.Equal(t, input.Mode(), output.Mode())
}

// FuzzRewrite checks that a file is either rejected and unchanged, or rewritten to a valid one.
func FuzzRewrite(f *testing.F) {
	f.Add(matrixNPY, "")
	f.Add(modelFile, "mask")
	f.Add(makeNPZ(f, zip.Store, "a.npy", matrixNPY, "b", "text"), "a")
	f.Add(makeNPZ(f, zip.Deflate, "a.npy", matrixNPY, "o.npy", pickledNPY), "a")
	f.Fuzz(func(t *testing.T, contents, name string) {
		changes := map[string]Change{name: transpose}
		actual, err := rewriteInPlace(t, "a", contents, changes)
		if err != nil {
			require.Equal(t, contents, actual)
			return
		}
		_, err = rewriteInPlace(t, "a", actual, changes)
		require.NoError(t, err)
	})
}
