package convert

import (
	"io"
	"math"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

func getOverflowCount[T tensor.Element](t *testing.T, to tensor.DType, values ...T) int {
	t.Helper()
	src := tensor.FromSlice(values, layout.RowMajor(len(values)))
	c := Conversion{From: Encoding{src.DType, src.BigEndian}, To: Encoding{DType: to}, OverflowCount: new(atomic.Int64)}
	require.NoError(t, c.WriteView(io.Discard, src.Data, src.Layout))
	return int(c.OverflowCount.Load())
}

func TestOverflowCountAtRangeLimits(t *testing.T) {
	for dtype, c := range map[tensor.DType]struct{ inRange, outOfRange []float64 }{
		tensor.Int8:       {[]float64{-128.5, 127.49}, []float64{-128.51, 127.5}},
		tensor.Uint8:      {[]float64{-0.5, 0, 255.49}, []float64{-0.51, 255.5}},
		tensor.Int32:      {[]float64{math.MinInt32, math.MaxInt32}, []float64{math.MinInt32 - 1, math.MaxInt32 + 1}},
		tensor.Int64:      {[]float64{-0x1p63, 0x1p63 - 1024}, []float64{-0x1p63 - 2048, 0x1p63}},
		tensor.Uint64:     {[]float64{0x1p64 - 2048}, []float64{-1, 0x1p64}},
		tensor.Float8E4M3: {[]float64{448, -464}, []float64{464.01, -1000}},
		tensor.Float8E5M2: {[]float64{61439}, []float64{-61440}},
		tensor.Float16:    {[]float64{65519.99}, []float64{65520, -70000}},
		tensor.BFloat16:   {[]float64{3.39e38}, []float64{math.MaxFloat32}},
		tensor.Float32:    {[]float64{math.MaxFloat32}, []float64{0x1.ffffffp127, -math.MaxFloat64}},
		tensor.Complex64:  {[]float64{math.MaxFloat32}, []float64{1e39}},
	} {
		assert.Zero(t, getOverflowCount(t, dtype, append(c.inRange, math.NaN(), math.Inf(1), math.Inf(-1))...), dtype)
		for _, x := range c.outOfRange {
			for index := range 40 { // every lane of containsMagnitude, and its tail
				values := make([]float64, 40)
				values[index] = x
				require.Equal(t, 1, getOverflowCount(t, dtype, values...), "%v to %v at index %d", x, dtype, index)
			}
		}
	}
}

func TestOverflowCountOfOtherSources(t *testing.T) {
	assert.Equal(t, 1, getOverflowCount[int64](t, tensor.Float16, 2049, 70000))
	assert.Equal(t, 1, getOverflowCount[uint64](t, tensor.Int64, math.MaxInt64, math.MaxInt64+1))
	assert.Equal(t, 2, getOverflowCount[int64](t, tensor.Uint64, math.MaxInt64, -1, math.MinInt64))
	assert.Equal(t, 1, getOverflowCount[int8](t, tensor.Uint64, 1, -1))
	assert.Equal(t, 2, getOverflowCount[complex128](t, tensor.Complex64, 1e39-1e39i, 1))
	assert.Zero(t, getOverflowCount[float32](t, tensor.Bool, 1e30))
}
