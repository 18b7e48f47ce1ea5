package arrayfile

import (
	"archive/zip"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/tensor"
)

func TestReadAndMapKeepLayoutAndByteOrder(t *testing.T) {
	array := strings.Replace(makeNPY(">i2", "(2, 2)", "\x00\x01\x00\x02\x00\x03\x01\x00"), "False", "True ", 1)
	for _, c := range []struct {
		contents, name string
		isMapped       bool
	}{{array, "", true}, {makeNPZ(t, zip.Store, "a.npy", array), "a", true}, {makeNPZ(t, zip.Deflate, "a.npy", array), "a", false}} {
		path := saveFile(t, "array.bin", c.contents)
		f := openForTest(t, path)
		assert.Equal(t, []string{c.name}, f.Names())
		info, err := f.Info(c.name)
		require.NoError(t, err)
		assert.Equal(t, Info{c.name, tensor.Int16, "int16", []int{2, 2}, 8, true, true, path}, info)

		expected := []float64{1, 3, 2, 256}
		mapped, err := f.MapTensor(c.name)
		require.NoError(t, err)
		assert.Equal(t, expected, getValues(t, mapped))
		mappedAgain, err := f.MapTensor(c.name)
		require.NoError(t, err)
		assert.Equal(t, c.isMapped, &mapped.Data[0] == &mappedAgain.Data[0])

		copied, err := f.ReadTensor(c.name)
		require.NoError(t, err)
		require.NoError(t, f.Close())
		assert.Equal(t, expected, getValues(t, copied))
		_, err = f.MapTensor(c.name)
		assert.ErrorIs(t, err, fs.ErrClosed)
	}
}

func TestUnreadableArrayDoesNotHideOthers(t *testing.T) {
	for contents, c := range map[string]struct{ readable, unreadable, expected string }{
		modelFile: {"mask", "packed", `dtype "F4"`},
		makeNPZ(t, zip.Store, "o.npy", pickledNPY, "a.npy", matrixNPY):                                            {"a", "o", "pickled"},
		strings.Replace(makeNPZ(t, zip.Store, "a.npy", matrixNPY, "b.npy", transposedNPY), "adbecf", "adbecF", 1): {"a", "b", "checksum"},
	} {
		f := openForTest(t, saveFile(t, "file", contents))
		assert.NotEmpty(t, readValues(t, f, c.readable))
		assert.Contains(t, f.Names(), c.unreadable)
		_, err := f.ReadTensor(c.unreadable)
		assert.ErrorContains(t, err, c.expected)
		_, err = f.ReadTensor("missing")
		assert.ErrorIs(t, err, ErrNotFound)
	}
}

func TestMetadataValuesAreText(t *testing.T) {
	f := openForTest(t, saveFile(t, "file", makeSafetensors(`{"__metadata__":{"a":"\u00e9","b":[1]}}`, "")))
	assert.Equal(t, map[string]string{"a": "é", "b": "[1]"}, f.Metadata())
	assert.Nil(t, openForTest(t, saveFile(t, "file", makeSafetensors(`{"__metadata__":null}`, ""))).Metadata())
}

func TestOpenInvalidFiles(t *testing.T) {
	for _, c := range []struct{ name, contents, expected string }{
		{"a.npy", "", "the file is empty"},
		{"a.npy", makeNPY("<f8", "(1000000, 1000000)", ""), "declares 8000000000000 bytes"},
		{"a.npy", pickledNPY, "pickled"},
		{"a.npy", "\x80\x04N.", "pickled"},
		{"a.npy", matrixNPY + matrixNPY, "several arrays"},
		{"a.csv", "1,2\n3,4\n", "unknown format"},
		{"a.safetensors", "version https://git-lfs.example/spec/v1\n", "Git LFS pointer"},
		{"a.pt", makeNPZ(t, zip.Store, "a/data.pkl", ""), "pickled"},
		{"a.zip", makeNPZ(t, zip.Store, "a.txt", ""), "no member in .npy format"},
	} {
		path := saveFile(t, c.name, c.contents)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Open(path)
		runtime.ReadMemStats(&after)
		assert.ErrorContains(t, err, path+": ")
		assert.ErrorContains(t, err, c.expected)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(4<<20))
	}
	_, err := Open(filepath.Join(t.TempDir(), "missing.npy"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestOpenRejectsEveryTruncation(t *testing.T) {
	for name, contents := range map[string]string{"a.npy": matrixNPY, "a.npz": makeNPZ(t, zip.Deflate, "a.npy", matrixNPY), "a.safetensors": modelFile} {
		for length := 1; length < len(contents); length++ {
			_, err := Open(saveFile(t, name, contents[:length]))
			require.ErrorContains(t, err, "truncated", "%s truncated to %d bytes", name, length)
		}
	}
}

func TestNilFile(t *testing.T) {
	var f *File // as a failed Open returns
	assert.Empty(t, f.Names())
	assert.Empty(t, f.Metadata())
	assert.False(t, f.IsSharded())
	_, infoErr := f.Info("a")
	_, readErr := f.ReadTensor("a")
	_, mapErr := f.MapTensor("a")
	for _, err := range []error{infoErr, readErr, mapErr, f.Close()} {
		assert.ErrorIs(t, err, fs.ErrInvalid)
	}
}
