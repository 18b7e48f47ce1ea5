package strided_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
)

func ExampleAs() {
	file := []byte("#rgbRGBxyzXYZ") // one byte of header, then 2×2 pixels
	pixels, err := strided.As[[3]byte](file[1:])
	if err != nil {
		panic(err)
	}
	transposed := make([][3]byte, 4)
	if err := strided.Transpose(transposed, pixels, 2, 2); err != nil {
		panic(err)
	}
	fmt.Printf("%s\n", transposed)
	// Output: [rgb xyz RGB XYZ]
}

func TestAsSharesMemoryAtAnyAddress(t *testing.T) {
	const rows, cols = 37, 70
	for offset := range 8 {
		b := make([]byte, offset, offset+8*rows*cols+64)
		for i := range rows * cols {
			b = binary.NativeEndian.AppendUint64(b, uint64(i))
		}
		values, err := strided.As[uint64](b[offset:])
		require.NoError(t, err)
		assert.Equal(t, rows*cols, cap(values))

		require.NoError(t, strided.PermuteInPlace(values, []int{rows, cols}, []int{1, 0}))
		for i := range rows * cols {
			require.Equal(t, uint64(i%rows*cols+i/rows), binary.NativeEndian.Uint64(b[offset+8*i:]))
		}
	}
}

func TestAsInvalidArguments(t *testing.T) {
	_, err := strided.As[float32](make([]byte, 7))
	assert.ErrorIs(t, err, strided.ErrLength)
	assert.ErrorContains(t, err, "len(b) = 7")
	_, err = strided.As[struct{}](make([]byte, 1))
	assert.ErrorIs(t, err, strided.ErrLength)
	_, err = strided.As[struct{ names [2]string }](nil)
	assert.ErrorIs(t, err, strided.ErrPointers)

	none, err := strided.As[float32](nil)
	assert.NoError(t, err)
	assert.Empty(t, none)
}

func TestAsBytesSharesMemory(t *testing.T) {
	values := []uint16{0, 0}
	b, err := strided.AsBytes(values)
	require.NoError(t, err)
	binary.NativeEndian.PutUint16(b[2:], 7)
	assert.Equal(t, []uint16{0, 7}, values)
	assert.Len(t, b, 4)

	_, err = strided.AsBytes([]string{"pointer"})
	assert.ErrorIs(t, err, strided.ErrPointers)
}
