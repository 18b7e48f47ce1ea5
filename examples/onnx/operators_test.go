package main

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

func makeSequence(shape ...int) tensor.Tensor {
	l := layout.RowMajor(shape...)
	values := make([]int16, l.Count())
	for i := range values {
		values[i] = int16(i)
	}
	return tensor.FromSlice(values, l)
}

// formatResult returns the shape and the values of y, or the error.
func formatResult(y tensor.Tensor, err error) string {
	values := make([]float64, y.Layout.Count())
	if err == nil {
		err = tensor.Copy(tensor.FromSlice(values, y.Layout), y)
	}
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(y.Layout.Dimensions(), values)
}

func TestOperators(t *testing.T) {
	x, nine := makeSequence(2, 3), tensor.FromSlice([]int16{9}, layout.RowMajor())
	assert.Equal(t, "[3 2] [0 3 1 4 2 5]", formatResult(Transpose(x, nil)))
	assert.Equal(t, "[2 2] [2 0 5 3]", formatResult(Slice(x, []int{-1}, []int{math.MinInt}, []int{-1}, []int{-2})))
	assert.Equal(t, "[0 2] []", formatResult(Slice(x, []int{1000, 1}, []int{1000, math.MaxInt}, nil, nil)))
	assert.Equal(t, "[2 4] [0 1 2 0 3 4 5 1]", formatResult(Concat([]tensor.Tensor{x, makeSequence(2, 1)}, -1)))
	assert.Equal(t, "[2 4] [9 9 0 1 9 9 3 4]", formatResult(Pad(x, []int{2, -1}, nine, []int{-1}, tensor.PadConstant)))
	assert.Equal(t, "[3 4] [3 4 5 4 0 1 2 1 3 4 5 4]", formatResult(Pad(x, []int{1, 0, 0, 1}, tensor.Tensor{}, nil, tensor.PadReflect)))
	assert.Equal(t, "[2 4] [0 1 0 1 0 1 0 1]", formatResult(Tile(makeSequence(1, 2), []int{2, 2})))
	assert.Equal(t, "[0 6] []", formatResult(Tile(x, []int{0, 2})))
	assert.Equal(t, "[1 2 2] [0 0 1 1]", formatResult(Expand(makeSequence(2, 1), []int{1, 1, 2})))
	assert.Equal(t, "[2] [2 5]", formatResult(Gather(x, tensor.FromSlice([]int32{-1}, layout.RowMajor()), 1)))
	assert.Equal(t, "[1 2 2 2] [0 2 4 6 1 3 5 7]", formatResult(DepthToSpace(makeSequence(1, 8, 1, 1), 2, "DCR")))
	assert.Equal(t, "[1 1 2 4] [0 2 1 3 4 6 5 7]", formatResult(DepthToSpace(makeSequence(1, 4, 1, 2), 2, "CRD")))

	floats := tensor.FromSlice([]float32{-1.75, 0, 1e6}, layout.RowMajor(3))
	assert.Equal(t, "[3] [-1 0 1e+06]", formatResult(Cast(floats, tensor.Int64, true)))
	assert.Equal(t, "[3] [1 0 1]", formatResult(Cast(floats, tensor.Bool, true)))
	assert.Equal(t, "[3] [-1.75 0 448]", formatResult(Cast(floats, tensor.Float8E4M3, true)))
	assert.Equal(t, "[3] [-1.75 0 57344]", formatResult(Cast(floats, tensor.Float8E5M2, true)))
	assert.Equal(t, "[3] [-1.75 0 NaN]", formatResult(Cast(floats, tensor.Float8E4M3, false)))
	assert.Equal(t, "[3] [-1.75 0 +Inf]", formatResult(Cast(floats, tensor.Float8E5M2, false)))

	for expected, lengths := range map[string][]int{"[2 2] [0 1 3 4]; [2 1] [2 5]": nil, "[2 0] []; [2 3] [0 1 2 3 4 5]": {0, 3}} {
		parts, err := Split(x, -1, lengths, 2)
		assert.Equal(t, expected, formatResult(parts[0], err)+"; "+formatResult(parts[1], err))
	}
}

func TestOperatorsReportInvalidValues(t *testing.T) {
	x := makeSequence(2, 3)
	_, err := Gather(x, tensor.FromSlice([]int64{2}, layout.RowMajor(1)), 0)
	assert.ErrorIs(t, err, strided.ErrBounds)
	_, err = Expand(x, []int{4})
	assert.ErrorIs(t, err, strided.ErrShape)
	_, err = Split(x, 1, []int{1, 1}, 2)
	assert.ErrorIs(t, err, strided.ErrShape)
}
