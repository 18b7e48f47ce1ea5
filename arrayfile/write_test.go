package arrayfile

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

func makeSequence(l layout.Layout) tensor.Tensor {
	values := make([]float32, l.Span())
	for i := range values {
		values[i] = float32(i % 100)
	}
	return tensor.FromSlice(values, l)
}

func TestWriteFileRoundTripsViews(t *testing.T) {
	bigEndian := tensor.Tensor{DType: tensor.Uint16, Layout: layout.RowMajor(2), Data: []byte{0, 0, 1, 0, 2}[1:], BigEndian: true}
	for name, src := range map[string]tensor.Tensor{
		"scalar":     makeSequence(layout.RowMajor(3).Select(0, 2)),
		"empty":      makeSequence(layout.RowMajor(2, 0)),
		"strided":    makeSequence(layout.RowMajor(5, 7).Slice(1, 1, 7, 2).Flip(0).Transpose()),
		"broadcast":  makeSequence(layout.RowMajor(3).Broadcast(2, 3)),
		"blocked":    makeSequence(layout.Morton(5, 6)),
		"batches":    makeSequence(layout.RowMajor(301, 257).Transpose()),
		"big-endian": bigEndian,
	} {
		for _, extension := range Extensions() {
			for _, dtype := range []tensor.DType{0, tensor.Float16, tensor.Int64} {
				path := filepath.Join(t.TempDir(), "out"+extension)
				require.NoError(t, WriteFile(path, []Entry{{Name: name, Tensor: src, DType: dtype}}, nil))
				f := openForTest(t, path)
				actual, err := f.MapTensor(f.Names()[0])
				require.NoError(t, err)
				require.Contains(t, []tensor.DType{dtype, src.DType}, actual.DType)
				require.Equal(t, dtype == 0, actual.DType == src.DType)
				require.False(t, actual.BigEndian)
				require.True(t, actual.Layout.Equal(layout.RowMajor(src.Layout.Dimensions()...)))
				require.Equal(t, getValues(t, src), getValues(t, actual), "%s as %v in %s", name, dtype, extension)
			}
		}
	}
}

func TestWriteFileKeepsOrderAndText(t *testing.T) {
	names, src := []string{"z", "\"},\n温度", "a/b.npy", ""}, makeSequence(layout.RowMajor(3))
	var entries []Entry
	for i, name := range names {
		entries = append(entries, Entry{Name: name, Tensor: src, DType: tensor.Int8 + tensor.DType(i%2)})
	}
	for extension, metadata := range map[string]map[string]string{".NPZ": nil, ".safetensors": {"a\"": "\\\x00"}} {
		path := filepath.Join(t.TempDir(), "out"+extension)
		require.NoError(t, WriteFile(path, entries, metadata))
		f := openForTest(t, path)
		assert.Equal(t, names, f.Names())
		assert.Equal(t, metadata, f.Metadata())
	}
}

func TestWriteFileInvalidArguments(t *testing.T) {
	src := makeSequence(layout.RowMajor(3))
	opaque := tensor.Tensor{DType: tensor.Opaque(4), Layout: src.Layout, Data: src.Data}
	for _, c := range []struct {
		name     string
		entries  []Entry
		metadata map[string]string
		expected string
	}{
		{"a.bin", nil, nil, `the extension is ".bin"`},
		{"a.npy", nil, nil, "exactly one array, but there are 0"},
		{"a.npz", nil, map[string]string{"a": "b"}, "stores no metadata"},
		{"a.npz", []Entry{{Name: "a", Tensor: src}, {Name: "a", Tensor: src}}, nil, `two entries are named "a"`},
		{"a.npz", []Entry{{Name: "a\x00b", Tensor: src}}, nil, "without NUL"},
		{"a.npz", []Entry{{Name: "a", Tensor: src, DType: tensor.BFloat16}}, nil, `array "a": unsupported dtype: the .npz format cannot store bfloat16`},
		{"a.npy", []Entry{{Tensor: src.WithLayout(layout.RowMajor(4))}}, nil, "expected at least 4"},
		{"a.npy", []Entry{{}}, nil, "Layout"},
		{"a.npy", []Entry{{Tensor: opaque, DType: tensor.Float32}}, nil, "cannot convert opaque(4) to float32"},
		{"a.safetensors", []Entry{{Tensor: opaque}}, nil, "cannot store opaque(4)"},
		{"a.safetensors", []Entry{{Name: "__metadata__", Tensor: src}}, nil, "reserved"},
		{"a.safetensors", []Entry{{Name: "\xff", Tensor: src}}, nil, "UTF-8"},
	} {
		path := saveFile(t, c.name, "original")
		assert.ErrorContains(t, WriteFile(path, c.entries, c.metadata), c.expected)
		assert.Equal(t, map[string]string{c.name: "original"}, testutil.ReadDirectory(t, filepath.Dir(path)))
	}
}

func TestWriteFileMemoryIsBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("the file takes 64 MiB")
	}
	const sizeBytes = 64 << 20
	src := makeSequence(layout.RowMajor(4096).Broadcast(sizeBytes/4/4096, 4096))
	path := filepath.Join(t.TempDir(), "out.npz")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.NoError(t, WriteFile(path, []Entry{{Name: "a", Tensor: src}}, nil))
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(sizeBytes/3))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Greater(t, info.Size(), int64(sizeBytes))
}
