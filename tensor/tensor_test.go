package tensor_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

func TestDTypeOfFollowsTheUnderlyingType(t *testing.T) {
	type flag bool
	require.Equal(t, fmt.Sprintf("[bool int64 int%d uint%[1]d uint8 uint16 float8_e4m3fn float8_e5m2 float16 bfloat16 complex128]", strconv.IntSize), fmt.Sprint([]tensor.DType{
		tensor.DTypeOf[flag](), tensor.DTypeOf[time.Duration](), tensor.DTypeOf[int](), tensor.DTypeOf[uint](), tensor.DTypeOf[byte](), tensor.DTypeOf[uint16](),
		tensor.DTypeOf[strided.Float8E4M3](), tensor.DTypeOf[strided.Float8E5M2](), tensor.DTypeOf[strided.Float16](), tensor.DTypeOf[strided.BFloat16](),
		tensor.DTypeOf[complex128](),
	}))
}

func TestFromSliceSharesMemory(t *testing.T) {
	values := []uint16{0, 0}
	view := tensor.FromSlice(values, layout.RowMajor(2))
	require.NoError(t, view.Validate())
	view.Data[2], view.Data[3] = 1, 1
	require.Equal(t, []uint16{0, 0x101}, values)
	require.Equal(t, hostIsBigEndian, view.BigEndian)
	require.ErrorIs(t, view.WithLayout(layout.RowMajor(3)).Validate(), strided.ErrBounds)
	require.NoError(t, tensor.FromSlice[float32](nil, layout.RowMajor(0)).Validate())
}
