// Package recipes has the functions of docs/recipes.md, so that they are tested.
package recipes

import (
	"github.com/strided/strided"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

// AppendToCache stores the keys (tokens, heads·width) after the first length tokens of a cache of
// shape (heads, capacity, width).
func AppendToCache(cache, keys tensor.Tensor, length int) error {
	heads := keys.Layout.Rearrange("token (head d) -> head token d", map[string]int{"head": cache.Layout.Dim(0)})
	free := cache.Layout.Slice(1, length, length+keys.Layout.Dim(0), 1)
	return tensor.Copy(cache.WithLayout(free), keys.WithLayout(heads))
}

// StoreInPagedCache stores token i of keys (tokens, heads, width) in slot slots[i] of a cache of shape
// (pages·pageLength, heads, width).
func StoreInPagedCache(cache, keys tensor.Tensor, slots []int32) error {
	return tensor.Put(cache, keys, tensor.FromSlice(slots, layout.RowMajor(len(slots))), 0)
}

// PackPanels returns the matrix a as panels of panelHeight rows, each stored column by column.
func PackPanels(a []float32, from layout.Layout, panelHeight int) ([]float32, error) {
	to := layout.RowMajorInterleaved(from.Dim(0), from.Dim(1), panelHeight, 0)
	panels := make([]float32, to.Capacity())
	return panels, strided.Copy(panels, to, a, from, strided.ZeroPad())
}

// Im2col returns the matrix (channels·size·size, positions) of the patches of a zero-padded image of
// shape (channels, height, width).
func Im2col(image tensor.Tensor, size, step, border int) ([]float32, error) {
	l := layout.RowMajor(image.Layout.Dim(0), image.Layout.Dim(1)+2*border, image.Layout.Dim(2)+2*border)
	padded := make([]float32, l.Count())
	if err := tensor.Pad(tensor.FromSlice(padded, l), image, tensor.Padding{Before: []int{0, border, border}}); err != nil {
		return nil, err
	}
	windows := l.Window(1, size).Window(2, size) // (channel, y, x, patch row, patch column)
	windows = windows.SliceClamped(1, 0, l.Dim(1), step).SliceClamped(2, 0, l.Dim(2), step)
	return strided.Dense(padded, windows.Transpose(0, 3, 4, 1, 2))
}

// DecodeFortranRecord returns a big-endian REAL*8 array as row-major float32.
func DecodeFortranRecord(record []byte, shape ...int) ([]float32, error) {
	const markerBytes = 4 // the length that precedes a sequential record
	src := tensor.Tensor{DType: tensor.Float64, Layout: layout.ColumnMajor(shape...), Data: record[markerBytes:], BigEndian: true}
	values := make([]float32, src.Layout.Count())
	return values, tensor.Copy(tensor.FromSlice(values, layout.RowMajor(shape...)), src)
}

// DecodePCM splits little-endian samples of type Int16, Int24 or Int32 into planes with values in [-1, 1].
func DecodePCM(planes [][]float32, data []byte, sampleType tensor.DType) error {
	frameCount, dsts := len(planes[0]), make([]tensor.Tensor, len(planes))
	for i, plane := range planes {
		dsts[i] = tensor.FromSlice(plane, layout.RowMajor(frameCount, 1))
	}
	src := tensor.Tensor{DType: sampleType, Layout: layout.RowMajor(frameCount, len(planes)), Data: data}
	scale := 1 / float32(int64(1)<<(8*sampleType.Size()-1))
	return tensor.Split(dsts, src, 1, strided.Affine(0, []float32{scale}, nil))
}

// StoreChunk copies the decompressed chunk at gridIndex into the array.
func StoreChunk(array, chunk tensor.Tensor, gridIndex []int) error {
	origin, shape := make([]int, len(gridIndex)), chunk.Layout.Dimensions()
	for axis, index := range gridIndex {
		origin[axis] = index * shape[axis]
		shape[axis] = min(shape[axis], array.Layout.Dim(axis)-origin[axis])
	}
	inside := chunk.Layout.Subview(make([]int, len(shape)), shape)
	return tensor.Copy(array.WithLayout(array.Layout.Subview(origin, shape)), chunk.WithLayout(inside))
}
