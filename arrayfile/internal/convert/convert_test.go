package convert

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

func TestWriterAcceptsPartialElements(t *testing.T) {
	src := bytes.Repeat([]byte{1, 2, 3, 0xff, 0xfe, 0xfd}, batchBytes/8+1)
	expected := bytes.Repeat([]byte{3, 2, 1, 0, 0xfd, 0xfe, 0xff, 0xff}, batchBytes/8+1)
	for _, writeBytes := range []int{1, 1000, len(src)} {
		elementCount := min(len(src)/3, 1000*writeBytes)
		var actual bytes.Buffer
		w := &writer{Conversion: Conversion{From: Encoding{tensor.Int24, true}, To: Encoding{DType: tensor.Int32}}, dst: &actual}
		for data := range slices.Chunk(src[:3*elementCount], writeBytes) {
			n, err := w.Write(data)
			require.NoError(t, err)
			require.Equal(t, len(data), n)
		}
		assert.True(t, bytes.Equal(expected[:4*elementCount], actual.Bytes()), "writes of %d bytes", writeBytes)
	}
}

func TestWriteViewAtMaximumRank(t *testing.T) {
	view := layout.RowMajor(append(slices.Repeat([]int{1}, layout.MaxRank-2), 2, 2)...).Transpose()
	var actual bytes.Buffer
	encoding := Encoding{DType: tensor.Uint16}
	require.NoError(t, Conversion{From: encoding, To: encoding}.WriteView(&actual, []byte("aabbccdd"), view))
	assert.Equal(t, "aaccbbdd", actual.String())
}
