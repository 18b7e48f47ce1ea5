package npy

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/tensor"
)

func makeFile(version byte, text string, dataBytes int) []byte {
	b := binary.LittleEndian.AppendUint32(append([]byte(Magic), version, 0), uint32(len(text)))
	b = append(b[:8+getLengthFieldBytes(version)], text...)
	return append(b, make([]byte, dataBytes)...)
}

func makeDict(descr, shape string) string {
	return "{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + ", }\n"
}

func readHeader(b []byte) (Header, int64, error) {
	return ReadHeader(bytes.NewReader(b), int64(len(b)))
}

var elementSizes = map[string]int{
	`'<f4'`: 4, `'>c16'`: 16, `'|b1'`: 1, `'<f16'`: 16, `'f8'`: 8, `'float32'`: 4, `u'<i2'`: 2,
	`'|S5'`: 5, `'<U3'`: 12, `'|V0'`: 0, `'<M8[25ns]'`: 8, `'<m8'`: 8, `[]`: 0,
	`[('a', '|u1'), ('', '|V3'), ('b', '<f4', (2, 3))]`:             28,
	`[(('title', 'a'), [('x', '<i2', (2L,)), ('y', '|S1')], (3,))]`: 15,
	`[('it\'s "O", ]', '<i8'), ("'|O'", ('<f4', (2,)), 3)]`:         32,
}

func TestElementSizes(t *testing.T) {
	for descr, size := range elementSizes {
		h, _, err := readHeader(makeFile(1, makeDict(descr, "(2, 3)"), 6*size))
		require.NoError(t, err, descr)
		assert.Equal(t, size, h.Descr.DType().Size(), descr)
		assert.Equal(t, descr, h.Descr.text)
	}
}

func TestHeadersOfOtherWriters(t *testing.T) {
	for _, text := range []string{
		`{'descr':'>i2','fortran_order':True,'shape':(2,3)}`,
		`{"shape": (2L, 3L,), "fortran_order": True, "descr": ">i2"}   ` + "\r\n",
		"{\n\t'fortran_order' : True ,\n\t'descr' : '>i2' , 'shape' : [2, 3] }",
	} {
		for version := byte(1); version <= 3; version++ {
			b := makeFile(version, text, 12)
			h, offset, err := readHeader(b)
			require.NoError(t, err, text)
			assert.Equal(t, int64(len(b)-12), offset)
			assert.Equal(t, []int{2, 3}, h.Shape)
			assert.True(t, h.IsColumnMajor)
			assert.Equal(t, tensor.Int16, h.Descr.DType())
			assert.True(t, h.Descr.IsBigEndian())
		}
	}
}

func TestReadHeaderInvalidFiles(t *testing.T) {
	for _, c := range []struct {
		file     []byte
		expected string
	}{
		{nil, "truncated"},
		{[]byte("a,b,c\n1,2,3\n"), "not a .npy file"},
		{makeFile(4, "{}", 0), "version is 4.0"},
		{[]byte(Magic + "\x02\x00\xff\xff\xff\xff"), "4294967295 bytes, and the limit is 1048576"},
		{makeFile(1, makeDict("'<f4'", "(2,)"), 0)[:30], "truncated: the header needs"},
		{makeFile(1, makeDict("'<f4'", "(2,)"), 7), "declares 8 bytes of data, but only 7 follow"},
		{makeFile(1, makeDict("'<f4'", "(2,)"), 9), "1 trailing bytes"},
		{makeFile(1, makeDict("'<f4'", "(1073741824, 1073741824, 16)"), 0), "overflows int64"},
		{makeFile(1, makeDict("'<f4'", "(-1,)"), 0), `axis length is "-1"`},
		{makeFile(1, makeDict("'<f4'", "(99999999999999999999,)"), 0), "expected an integer from 0"},
		{makeFile(1, makeDict("'<f4'", "("+strings.Repeat("1,", 65)+")"), 4), "65 axes, expected at most 64"},
		{makeFile(1, makeDict("'|O'", "(2,)"), 0), "pickled"},
		{makeFile(1, makeDict("[('a', [('b', '|O8')])]", "(2,)"), 0), "pickled"},
		{makeFile(1, makeDict("'<i3'", "()"), 3), "unknown dtype"},
		{makeFile(1, makeDict("'<f8[s]'", "()"), 8), "unknown dtype"},
		{makeFile(1, makeDict("'<U999999999'", "()"), 0), "element size exceeds"},
		{makeFile(1, makeDict("[('a', '|V2147483647'), ('b', '|u1')]", "()"), 0), "element size exceeds"},
		{makeFile(1, makeDict("[('a',)]", "()"), 0), "expected (name, type)"},
		{makeFile(1, makeDict(strings.Repeat("[", 9999), "()"), 0), "depth exceeds 64"},
		{makeFile(1, makeDict("__import__('os')", "()"), 0), "expected a value at byte 10"},
		{makeFile(1, "{'descr': '<f4', 'shape': ()}", 4), "expected the keys"},
		{makeFile(1, "{'descr': '<f4', 'shape': (), 'fortran_order': 1}", 4), "expected True or False"},
		{makeFile(1, "{'descr' '<f4'}", 4), "expected a colon"},
		{makeFile(1, "{} x", 4), "expected the end"},
	} {
		_, _, err := readHeader(c.file)
		assert.ErrorContains(t, err, c.expected)
	}
}

func TestEncodeChoosesTheLowestVersion(t *testing.T) {
	for _, c := range []struct {
		name                          string
		inputVersion, expectedVersion byte
	}{
		{"a", 3, 1},
		{"\xe9", 2, 1},
		{"温度", 3, 3},
		{strings.Repeat("a", 1<<16), 3, 2},
	} {
		h, _, err := readHeader(makeFile(c.inputVersion, makeDict("[('"+c.name+"', '|u1')]", "()"), 1))
		require.NoError(t, err)
		encoded, err := h.Encode()
		require.NoError(t, err)
		assert.Equal(t, c.expectedVersion, encoded[len(Magic)])
		assert.Contains(t, string(encoded), c.name)
	}
}

// FuzzReadHeader checks that every accepted header survives a round trip through Encode.
func FuzzReadHeader(f *testing.F) {
	for descr, size := range elementSizes {
		f.Add(makeFile(1, makeDict(descr, "(2,)"), 2*size))
		f.Add(makeFile(3, makeDict(descr, "(0, 7)"), 0))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		h, offset, err := readHeader(b)
		if err != nil {
			require.NotContains(t, err.Error(), "\n")
			return
		}
		encoded, err := h.Encode()
		require.NoError(t, err)
		require.Zero(t, len(encoded)%64)
		decoded, _, err := readHeader(append(encoded, b[offset:]...))
		require.NoError(t, err)
		require.Equal(t, h, decoded)
	})
}
