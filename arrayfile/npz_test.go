package arrayfile

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"hash/crc32"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type localMember struct {
	name            string
	method          uint16
	extra, contents string
}

// readLocalMembers reads an archive by its local headers alone, as cnpy and Java's ZipInputStream do.
func readLocalMembers(t *testing.T, archive string) (members []localMember) {
	t.Helper()
	for strings.HasPrefix(archive, "PK\x03\x04") {
		var h struct {
			Signature                                 uint32
			Version, Flags, Method, Time, Date        uint16
			CRC32, CompressedBytes, UncompressedBytes uint32
			NameBytes, ExtraBytes                     uint16
		}
		require.NoError(t, binary.Read(strings.NewReader(archive), binary.LittleEndian, &h))
		require.Zero(t, h.Flags&zipFlagDataDescriptor)
		name, rest := archive[30:][:h.NameBytes], archive[30+h.NameBytes:]
		extra, data := rest[:h.ExtraBytes], []byte(rest[h.ExtraBytes:][:h.CompressedBytes])
		if archive = rest[h.ExtraBytes:][h.CompressedBytes:]; h.Method == zip.Deflate {
			var err error
			data, err = io.ReadAll(flate.NewReader(bytes.NewReader(data)))
			require.NoError(t, err)
		}
		require.Len(t, data, int(h.UncompressedBytes))
		require.Equal(t, crc32.ChecksumIEEE(data), h.CRC32)
		members = append(members, localMember{name, h.Method, extra, string(data)})
	}
	require.True(t, strings.HasPrefix(archive, "PK\x01\x02"), "expected the central directory")
	return members
}

func TestNPZLocalHeadersHaveSizes(t *testing.T) {
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		input := makeNPZ(t, method, "net/w.npy", matrixNPY, "other.npy", matrixNPY, "o.npy", pickledNPY, "notes.txt", "some text", "last", matrixNPY)
		actual, err := rewriteInPlace(t, "a.npz", input, map[string]Change{"net/w": transpose, "last": transpose})
		require.NoError(t, err)
		assert.Equal(t, []localMember{
			{"net/w.npy", method, "", transposedNPY}, {"other.npy", method, "", matrixNPY}, {"o.npy", method, "", pickledNPY},
			{"notes.txt", method, "", "some text"}, {"last", method, "", transposedNPY},
		}, readLocalMembers(t, actual))
		assert.Equal(t, []float64{'a', 'd', 'b', 'e', 'c', 'f'}, readValues(t, openForTest(t, saveFile(t, "a.npz", actual)), "last"))
	}
}

func TestNPZKeepsExtraFieldsAndDirectories(t *testing.T) {
	const timestampField, zip64Field = "UT\x05\x00\x01abcd", "\x01\x00\x08\x0012345678"
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	// zip.Writer takes no data for a directory, so this one is renamed below.
	for _, member := range [][2]string{{"dir!", ""}, {"dir/a.npy", matrixNPY}, {"b.npy", matrixNPY}} {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: member[0], Method: zip.Deflate, Extra: []byte(zip64Field + timestampField)})
		require.NoError(t, err)
		_, err = io.WriteString(w, member[1])
		require.NoError(t, err)
	}
	require.NoError(t, archive.SetComment("a comment"))
	require.NoError(t, archive.Close())

	actual, err := rewriteInPlace(t, "a.npz", strings.ReplaceAll(buffer.String(), "dir!", "dir/"), map[string]Change{"dir/a": transpose})
	require.NoError(t, err)
	assert.Equal(t, []localMember{
		{"dir/", zip.Store, timestampField, ""}, {"dir/a.npy", zip.Deflate, timestampField, transposedNPY}, {"b.npy", zip.Deflate, timestampField, matrixNPY},
	}, readLocalMembers(t, actual))
	assert.True(t, strings.HasSuffix(actual, "a comment"))
}

func TestNPZNamesMatchNumPy(t *testing.T) {
	f := openForTest(t, saveFile(t, "a.npz", makeNPZ(t, zip.Store,
		"first.npy", matrixNPY, "second", matrixNPY, "text.npy", "not an array", "__MACOSX/._first.npy", "\x00\x05\x16\x07 resource",
		"both", transposedNPY, "both.npy", matrixNPY, "appended.npy", matrixNPY, "appended.npy", transposedNPY)))
	assert.Equal(t, []string{"first", "second", "both", "both.npy", "appended"}, f.Names())
	for _, name := range []string{"both", "appended"} {
		info, err := f.Info(name)
		require.NoError(t, err)
		assert.Equal(t, []int{3, 2}, info.Shape, name)
	}
}

func TestNPZLimits(t *testing.T) {
	path := saveFile(t, "a.npz", makeNPZ(t, zip.Store, "a.npy", matrixNPY, strings.Repeat("b", 10000), matrixNPY))
	for _, limits := range []archiveLimits{{1, 1 << 20}, {2, 9000}} {
		_, err := openFile(path, limits)
		assert.ErrorContains(t, err, "too many members")
	}
	f, err := openFile(path, archiveLimits{2, 1 << 20})
	require.NoError(t, err)
	assert.NoError(t, f.Close())
}
