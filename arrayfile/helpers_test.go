package arrayfile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

var (
	matrixNPY     = makeNPY("|u1", "(2, 3)", "abcdef")
	transposedNPY = makeNPY("|u1", "(3, 2)", "adbecf")
	pickledNPY    = makeNPY("|O", "(1,)", "\x80\x03N.")
	modelFile     = makeSafetensors(`{"__metadata__":{"format":"pt"},`+
		`"fp8.weight":{"dtype":"F8_E5M2","shape":[2,3],"data_offsets":[0,6]},`+
		`"mask":{"dtype":"U8","shape":[1,3],"data_offsets":[6,9]},`+
		`"packed":{"dtype":"F4","shape":[2,2],"data_offsets":[9,11]}}`, "abcdef\x01\x02\x03xy")

	transpose = Change{Axes: []int{1, 0}}
)

func makeNPY(descr, shape, data string) string {
	return fmt.Sprintf("\x93NUMPY\x01\x00\x76\x00%-117s\n%s", "{'descr': '"+descr+"', 'fortran_order': False, 'shape': "+shape+", }", data)
}

// makeNPZ writes members with data descriptors, as archive/zip does by default.
func makeNPZ(t testing.TB, method uint16, namesAndContents ...string) string {
	t.Helper()
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for i := 0; i < len(namesAndContents); i += 2 {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: namesAndContents[i], Method: method})
		require.NoError(t, err)
		_, err = io.WriteString(w, namesAndContents[i+1])
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return buffer.String()
}

func makeSafetensors(header, data string) string {
	header += strings.Repeat(" ", -len(header)&7)
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + data
}

// saveFile writes a file into a new directory.
func saveFile(t *testing.T, name, contents string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

func openForTest(t *testing.T, path string) *File {
	t.Helper()
	f, err := Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, f.Close()) })
	return f
}

// getValues returns the elements of src in row-major order.
func getValues(t *testing.T, src tensor.Tensor) []float64 {
	t.Helper()
	values := make([]float64, src.Layout.Count())
	require.NoError(t, tensor.Copy(tensor.FromSlice(values, layout.RowMajor(src.Layout.Dimensions()...)), src))
	return values
}

func readValues(t *testing.T, f *File, name string) []float64 {
	t.Helper()
	src, err := f.ReadTensor(name)
	require.NoError(t, err)
	return getValues(t, src)
}

func makeOptions(changes map[string]Change) RewriteOptions {
	return RewriteOptions{SelectChanges: func(*File) (map[string]Change, error) { return changes, nil }}
}

// rewriteInPlace returns the file's contents afterward, and checks that no other file remains.
func rewriteInPlace(t *testing.T, name, contents string, changes map[string]Change) (string, error) {
	t.Helper()
	path := saveFile(t, name, contents)
	_, err := Rewrite(t.Context(), path, path, makeOptions(changes))
	files := testutil.ReadDirectory(t, filepath.Dir(path))
	require.Len(t, files, 1)
	return files[name], err
}
