package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

// Each operator takes any views, and returns row-major tensors. The lengths of its attributes and the
// ranges of its axes are those that ONNX's checker and shape inference accept.

// allocate returns a row-major tensor. If the shape is invalid, the call that takes it reports that.
func allocate(dtype tensor.DType, shape []int) tensor.Tensor {
	l := layout.RowMajor(shape...)
	return tensor.Tensor{DType: dtype, Layout: l, Data: make([]byte, l.Count()*dtype.Size())}
}

// materialize copies a view of the data of x.
func materialize(x tensor.Tensor, view layout.Layout) (tensor.Tensor, error) {
	y := allocate(x.DType, view.Dimensions())
	return y, tensor.Copy(y, x.WithLayout(view))
}

// resolveAxis returns axes[i] counted from 0, or i if the optional axes are absent.
func resolveAxis(x tensor.Tensor, axes []int, i int) int {
	if axes == nil {
		return i
	}
	return (axes[i] + x.Layout.Rank()) % x.Layout.Rank()
}

// Transpose reverses the axes if perm is absent.
func Transpose(x tensor.Tensor, perm []int) (tensor.Tensor, error) {
	return materialize(x, x.Layout.Transpose(perm...))
}

// Slice takes optional axes and steps.
func Slice(x tensor.Tensor, starts, ends, axes, steps []int) (tensor.Tensor, error) {
	if steps == nil {
		steps = slices.Repeat([]int{1}, len(starts))
	}
	view := x.Layout
	for i := range starts {
		view = view.SliceClamped(resolveAxis(x, axes, i), starts[i], ends[i], steps[i])
	}
	return materialize(x, view)
}

// Concat joins one or more inputs.
func Concat(inputs []tensor.Tensor, axis int) (tensor.Tensor, error) {
	shape, axis := inputs[0].Layout.Dimensions(), resolveAxis(inputs[0], []int{axis}, 0)
	for _, x := range inputs[1:] {
		shape[axis] += x.Layout.Dim(axis)
	}
	y := allocate(inputs[0].DType, shape)
	return y, tensor.Concat(y, inputs, axis)
}

// Split makes outputCount parts. Without lengths they are equal, except that the last may be shorter.
func Split(x tensor.Tensor, axis int, lengths []int, outputCount int) ([]tensor.Tensor, error) {
	shape, axis := x.Layout.Dimensions(), resolveAxis(x, []int{axis}, 0)
	outputs, total := make([]tensor.Tensor, outputCount), shape[axis]
	for i, equal := 0, (total+outputCount-1)/outputCount; i < outputCount; i++ {
		if shape[axis] = min(equal, max(total-i*equal, 0)); lengths != nil {
			shape[axis] = lengths[i]
		}
		outputs[i] = allocate(x.DType, shape)
	}
	return outputs, tensor.Split(outputs, x, axis)
}

// Pad takes the widths before each of the optional axes, and then those after. A negative width crops.
func Pad(x tensor.Tensor, pads []int, value tensor.Tensor, axes []int, mode tensor.PadMode) (tensor.Tensor, error) {
	shape, before, view := x.Layout.Dimensions(), make([]int, x.Layout.Rank()), x.Layout
	for i := range len(pads) / 2 {
		axis, first, last := resolveAxis(x, axes, i), pads[i], pads[len(pads)/2+i]
		view = view.Slice(axis, max(-first, 0), shape[axis]+min(last, 0), 1)
		before[axis], shape[axis] = max(first, 0), shape[axis]+first+last
	}
	y := allocate(x.DType, shape)
	return y, tensor.Pad(y, x.WithLayout(view), tensor.Padding{Mode: mode, Before: before, Value: value})
}

// Tile puts a broadcast axis before each axis, and merges each pair.
func Tile(x tensor.Tensor, repeats []int) (tensor.Tensor, error) {
	view, paired, shape := x.Layout, []int{}, x.Layout.Dimensions()
	for axis, length := range shape {
		view, paired, shape[axis] = view.Unsqueeze(2*axis), append(paired, repeats[axis], length), repeats[axis]*length
	}
	return materialize(x, view.Broadcast(paired...).Reshape(shape...))
}

// Expand broadcasts in both directions: a length of 1 in shape keeps that of x.
func Expand(x tensor.Tensor, shape []int) (tensor.Tensor, error) {
	shape = slices.Concat(slices.Repeat([]int{1}, max(x.Layout.Rank()-len(shape), 0)), shape)
	for axis, length := range x.Layout.Dimensions() {
		if i := len(shape) - x.Layout.Rank() + axis; shape[i] == 1 {
			shape[i] = length
		}
	}
	return materialize(x, x.Layout.Broadcast(shape...))
}

// Gather is NumPy's take.
func Gather(x, indices tensor.Tensor, axis int) (tensor.Tensor, error) {
	shape, axis := x.Layout.Dimensions(), resolveAxis(x, []int{axis}, 0)
	y := allocate(x.DType, slices.Concat(shape[:axis], indices.Layout.Dimensions(), shape[axis+1:]))
	return y, tensor.Take(y, x, indices, axis)
}

// DepthToSpace takes the mode "DCR" or "CRD".
func DepthToSpace(x tensor.Tensor, blockSize int, mode string) (tensor.Tensor, error) {
	channels, found := map[string]string{"DCR": "(i j c)", "CRD": "(c i j)"}[mode]
	if !found {
		return tensor.Tensor{}, fmt.Errorf("DepthToSpace: mode = %q, expected DCR or CRD", mode)
	}
	return materialize(x, x.Layout.Rearrange("n "+channels+" h w -> n c (h i) (w j)", map[string]int{"i": blockSize, "j": blockSize}))
}

// Cast differs from ONNX in one case: an integer beyond the range of an integer type saturates, where
// ONNX drops its high bits.
func Cast(x tensor.Tensor, to tensor.DType, saturate bool) (tensor.Tensor, error) {
	y := allocate(to, x.Layout.Dimensions())
	err := tensor.Copy(y, x, strided.Truncate())
	if err == nil && (saturate && to == tensor.Float8E5M2 || !saturate && to == tensor.Float8E4M3) {
		err = replaceOverflows(y, x)
	}
	return y, err
}

// replaceOverflows gives a float8 tensor the overflow behavior that its type does not have by default.
func replaceOverflows(y, x tensor.Tensor) error {
	values := make([]float64, len(y.Data))
	err := tensor.Copy(tensor.FromSlice(values, y.Layout), x)
	for i, value := range values {
		if y.DType == tensor.Float8E5M2 && y.Data[i]&0x7f == 0x7c {
			y.Data[i]-- // from an infinity to the greatest finite value
		} else if y.DType == tensor.Float8E4M3 && math.Abs(value) > 464 {
			y.Data[i] |= 0x7f // from 448 to a NaN
		}
	}
	return err
}
