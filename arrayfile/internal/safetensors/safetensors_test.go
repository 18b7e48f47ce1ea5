package safetensors

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func makeFile(text string, dataBytes int) []byte {
	b := append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)
	return append(b, make([]byte, dataBytes)...)
}

func readHeader(b []byte) (Header, int64, error) {
	return ReadHeader(bytes.NewReader(b), int64(len(b)))
}

const sample = `{"b\"\n":{"dtype":"F8_E4M3","shape":[2,3],"data_offsets":[4,10]},
	"__metadata__": {"z":"<1>","a":"é"},
	"packed":{"shape":[4],"data_offsets":[10,12],"dtype":"F4"},
	"empty":{"dtype":"I64","shape":[0,5],"data_offsets":[4,4]},
	"scalar":{"dtype":"F32","shape":[],"data_offsets":[0,4]}}  `

func TestReadHeader(t *testing.T) {
	h, offset, err := readHeader(makeFile(sample, 12))
	require.NoError(t, err)
	assert.Equal(t, int64(8+len(sample)), offset)
	assert.Equal(t, []Tensor{
		{"b\"\n", "F8_E4M3", []int{2, 3}, 4, 6},
		{"packed", "F4", []int{4}, 10, 2},
		{"empty", "I64", []int{0, 5}, 4, 0},
		{"scalar", "F32", []int{}, 0, 4},
	}, h.Tensors)

	encoded, err := h.Encode()
	require.NoError(t, err)
	assert.Contains(t, string(encoded), `{"__metadata__":{"z":"<1>","a":"é"},"b\"\n":{"dtype":"F8_E4M3","shape":[2,3],"data_offsets":[4,10]},`)
}

func TestReadHeaderInvalidFiles(t *testing.T) {
	makeMember := func(shape, offsets string) string {
		return `"a":{"dtype":"U16","shape":` + shape + `,"data_offsets":` + offsets + `}`
	}
	valid := makeMember("[2]", "[0,4]")
	for _, c := range []struct {
		file     []byte
		expected string
	}{
		{[]byte("abc"), "truncated"},
		{[]byte("\xff\xff\xff\xff\xff\xff\xff\xff{}"), "the limit is 100000000"},
		{makeFile("{"+valid+"}", 0)[:20], "truncated: the header needs"},
		{makeFile("{"+valid+"}", 3), "declares 4 bytes of data, but only 3 follow"},
		{makeFile("{"+valid+"}", 5), "1 trailing bytes"},
		{makeFile("{"+valid+","+valid+"}", 4), "duplicate"},
		{makeFile("{"+valid+`,"b"`+valid[3:]+"}", 8), "may not overlap or leave gaps"},
		{makeFile("{"+valid+"}{}", 4), "only whitespace"},
		{makeFile("{"+valid, 4), "EOF"},
		{makeFile("[]", 0), "expected a JSON object"},
		{makeFile(`{"a":null}`, 0), "expected a dtype"},
		{makeFile("{"+makeMember("[3]", "[0,4]")+"}", 4), "does not match the 4 bytes"},
		{makeFile("{"+makeMember("[1073741824,1073741824,8]", "[0,0]")+"}", 0), "does not match"},
		{makeFile("{"+makeMember("[-2,-1]", "[0,4]")+"}", 4), "no negative length"},
		{makeFile("{"+makeMember("[2]", "[4,0]")+"}", 4), "data_offsets [4 0]"},
		{makeFile("{"+makeMember("[2"+strings.Repeat(",1", 64)+"]", "[0,4]")+"}", 4), "65 axes, expected at most 64"},
	} {
		_, _, err := readHeader(c.file)
		assert.ErrorContains(t, err, c.expected)
	}
}

func TestEncodeEnforcesTheReadLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("the header takes 100 MB")
	}
	_, err := Header{Metadata: []byte(`{"a":"` + strings.Repeat("x", maxHeaderBytes) + `"}`)}.Encode()
	assert.ErrorContains(t, err, "the limit is 100000000")
}

// FuzzReadSafetensors checks that every accepted header survives a round trip through Encode.
func FuzzReadSafetensors(f *testing.F) {
	f.Add(sample, uint8(12))
	f.Add("{}", uint8(0))
	f.Fuzz(func(t *testing.T, text string, dataBytes uint8) {
		h, _, err := readHeader(makeFile(text, int(dataBytes)))
		if err != nil {
			return
		}
		encoded, err := h.Encode()
		require.NoError(t, err)
		require.Zero(t, len(encoded)%8)
		decoded, _, err := readHeader(append(encoded, make([]byte, dataBytes)...))
		require.NoError(t, err)
		require.Equal(t, h.Tensors, decoded.Tensors)
		require.Equal(t, h.Metadata == nil, decoded.Metadata == nil)
	})
}
