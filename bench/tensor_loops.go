package main

import (
	"math"
	"math/bits"

	"github.com/x448/float16"

	"github.com/strided/strided"
	"github.com/strided/strided/tensor"
)

// This file has the Go loops that the calls of package tensor replace. They use copy for contiguous
// rows, and neither validate their arguments nor saturate.

// A castLoop converts a matrix. Between equal types it swaps bytes.
type castLoop struct {
	to, from tensor.DType
	bind     func(dst, src tensor.Tensor, isTransposed bool) func()
}

// newCastLoop takes the loop over a row whose source elements are stride apart.
func newCastLoop[D, S strided.Number](convertRow func(dst []D, src []S, stride int)) castLoop {
	return castLoop{tensor.DTypeOf[D](), tensor.DTypeOf[S](), func(dst, src tensor.Tensor, isTransposed bool) func() {
		output, input, rowCount, columnCount := viewAs[D](dst), viewAs[S](src), dst.Layout.Dim(0), dst.Layout.Dim(1)
		if !isTransposed {
			return func() { convertRow(output, input, 1) }
		}
		return func() {
			for row := range rowCount {
				convertRow(output[row*columnCount:][:columnCount], input[row:], rowCount)
			}
		}
	}}
}

func newGoCastLoop[D, S strided.Number]() castLoop {
	return newCastLoop(func(dst []D, src []S, _ int) {
		for i, x := range src[:len(dst)] {
			dst[i] = D(x)
		}
	})
}

func listCasts() []castLoop {
	return []castLoop{
		newGoCastLoop[float32, uint8](), newGoCastLoop[uint8, float32](), newGoCastLoop[float32, int16](), newGoCastLoop[int16, float32](),
		newGoCastLoop[float32, int32](), newGoCastLoop[int32, float32](), newGoCastLoop[float32, int64](), newGoCastLoop[int64, float32](),
		newGoCastLoop[float64, float32](), newGoCastLoop[float32, float64](), newGoCastLoop[float64, int64](), newGoCastLoop[int64, float64](),
		newGoCastLoop[int64, int32](), newGoCastLoop[int32, int64](), newGoCastLoop[int64, uint16](), newGoCastLoop[uint16, int64](),
		newGoCastLoop[int32, uint8](), newGoCastLoop[int8, int32](), newGoCastLoop[uint32, uint64](), newGoCastLoop[float32, uint32](),
		newCastLoop(func(dst, src []uint32, _ int) {
			for i, x := range src[:len(dst)] {
				dst[i] = bits.ReverseBytes32(x)
			}
		}),
	}
}

func encodeBFloat16(x float32) strided.BFloat16 {
	code := math.Float32bits(x)
	return strided.BFloat16((code + 0x7fff + code>>16&1) >> 16)
}

func listHalfCasts() []castLoop {
	return []castLoop{
		newCastLoop(func(dst []strided.Float16, src []float32, stride int) {
			for i := range dst {
				dst[i] = float16.Fromfloat32(src[i*stride])
			}
		}),
		newCastLoop(func(dst []float32, src []strided.Float16, stride int) {
			for i := range dst {
				dst[i] = src[i*stride].Float32()
			}
		}),
		newCastLoop(func(dst []strided.BFloat16, src []float32, stride int) {
			for i := range dst {
				dst[i] = encodeBFloat16(src[i*stride])
			}
		}),
		newCastLoop(func(dst []float32, src []strided.BFloat16, stride int) {
			for i := range dst {
				dst[i] = src[i*stride].Float32()
			}
		}),
	}
}

func bindPartitionLoop(whole tensor.Tensor, parts []tensor.Tensor, isSplit bool) func() {
	rowCount, partData, rowBytes := whole.Layout.Dim(0), make([][]byte, len(parts)), make([]int, len(parts))
	for i, part := range parts {
		partData[i], rowBytes[i] = part.Data, len(part.Data)/rowCount
	}
	return func() {
		rest := whole.Data
		for row := range rowCount {
			for i, length := range rowBytes {
				if part := partData[i][row*length:][:length]; isSplit {
					copy(part, rest)
				} else {
					copy(rest, part)
				}
				rest = rest[length:]
			}
		}
	}
}

func bindRowLoop(dst, src []byte, indices []int64, rowBytes int, isPut bool) func() {
	if isPut {
		return func() {
			for i, index := range indices {
				copy(dst[int(index)*rowBytes:][:rowBytes], src[i*rowBytes:])
			}
		}
	}
	return func() {
		for i, index := range indices {
			copy(dst[i*rowBytes:][:rowBytes], src[int(index)*rowBytes:])
		}
	}
}

// elementLoops is indexed by element size.
var elementLoops = [...]interface {
	bindSelection(dst, src tensor.Tensor, indices []int64, isPut bool) func()
	bindPad(dst, src tensor.Tensor, mode tensor.PadMode, before []int) func()
}{1: typedLoops[uint8]{}, 2: typedLoops[uint16]{}, 4: typedLoops[uint32]{}, 8: typedLoops[uint64]{}}

type typedLoops[T any] struct{}

// bindSelection selects along the last axis of a matrix.
func (typedLoops[T]) bindSelection(dst, src tensor.Tensor, indices []int64, isPut bool) func() {
	output, input, rowCount, dstLength, srcLength := viewAs[T](dst), viewAs[T](src), dst.Layout.Dim(0), dst.Layout.Dim(1), src.Layout.Dim(1)
	return func() {
		for row := range rowCount {
			if to, from := output[row*dstLength:][:dstLength], input[row*srcLength:][:srcLength]; isPut {
				for i, index := range indices {
					to[index] = from[i]
				}
			} else {
				for i, index := range indices {
					to[i] = from[index]
				}
			}
		}
	}
}

// listPaddedIndices returns the source of each index of a padded axis, or -1. The padding is shorter than the axis.
func listPaddedIndices(mode tensor.PadMode, before, srcLength, dstLength int) []int {
	indices := make([]int, dstLength)
	for i := range indices {
		index, last := i-before, srcLength-1
		if index < 0 || index > last {
			edge := min(max(index, 0), last)
			index = [...]int{tensor.PadConstant: -1, tensor.PadEdge: edge, tensor.PadReflect: 2*edge - index, tensor.PadWrap: (index + srcLength) % srcLength}[mode]
		}
		indices[i] = index
	}
	return indices
}

// bindPad pads the last two of three axes.
func (typedLoops[T]) bindPad(dst, src tensor.Tensor, mode tensor.PadMode, before []int) func() {
	output, input := viewAs[T](dst), viewAs[T](src)
	planeCount, height, width, dstWidth, left := src.Layout.Dim(0), src.Layout.Dim(1), src.Layout.Dim(2), dst.Layout.Dim(2), before[2]
	rows, columns := listPaddedIndices(mode, before[1], height, dst.Layout.Dim(1)), listPaddedIndices(mode, left, width, dstWidth)
	return func() {
		var zero T
		rest := output
		for plane := range planeCount {
			for _, row := range rows {
				to := rest[:dstWidth]
				if rest = rest[dstWidth:]; row < 0 {
					clear(to)
					continue
				}
				from := input[(plane*height+row)*width:][:width]
				copy(to[left:], from)
				for _, border := range [2][2]int{{0, left}, {left + width, dstWidth}} {
					for x := border[0]; x < border[1]; x++ {
						if mode == tensor.PadConstant {
							to[x] = zero
						} else {
							to[x] = from[columns[x]]
						}
					}
				}
			}
		}
	}
}

func bindDequantizationLoop(dst, src tensor.Tensor, factors []float32, blockHeight, blockWidth int) func() {
	var values [256]float32
	for code := range values {
		values[code] = strided.Float8E4M3(code).Float32()
	}
	output, rowCount, blocksPerRow := viewAs[strided.BFloat16](dst), dst.Layout.Dim(0), dst.Layout.Dim(1)/blockWidth
	return func() {
		for row := range rowCount {
			for block, factor := range factors[row/blockHeight*blocksPerRow:][:blocksPerRow] {
				start := (row*blocksPerRow + block) * blockWidth
				to := output[start:][:blockWidth]
				for i, code := range src.Data[start:][:len(to)] {
					to[i] = encodeBFloat16(values[code] * factor)
				}
			}
		}
	}
}

func bindPCMLoop(planes []tensor.Tensor, src tensor.Tensor, scale float32) func() {
	outputs, frameCount := make([][]float32, len(planes)), src.Layout.Dim(0)
	for i, plane := range planes {
		outputs[i] = viewAs[float32](plane)
	}
	if src.DType == tensor.Int16 {
		samples := viewAs[int16](src)
		return func() {
			for frame := range frameCount {
				for channel, sample := range samples[frame*len(outputs):][:len(outputs)] {
					outputs[channel][frame] = float32(sample) * scale
				}
			}
		}
	}
	samples := viewAs[[3]byte](src)
	return func() {
		for frame := range frameCount {
			for channel, output := range outputs {
				sample := &samples[frame*len(outputs)+channel]
				output[frame] = float32(int32(sample[0])|int32(sample[1])<<8|int32(int8(sample[2]))<<16) * scale
			}
		}
	}
}
