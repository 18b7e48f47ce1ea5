package main

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

// A tensorDescription is a case as serve_tensor.py receives it.
type tensorDescription struct {
	Operation       string
	Inputs, Outputs []tensorOperand
	Axis            int
	Mode            string
	Before          []int
}

// A tensorOperand is a row-major array in the source or the destination of the arena.
type tensorOperand struct {
	DType       string
	Shape       []int
	OffsetBytes int
	BigEndian   bool
}

// A tensorCase has the library's call, and a Go loop that writes the same bytes.
type tensorCase struct {
	tensorDescription
	benchmark.Random
	group, name string
	memory      arena

	srcBytes, dstBytes int // allocated from the arena
	movedBytes         int // read plus written
	fillers            []func() error
	call               func() error
	loop               func()
}

// tensorGroups draw a case whose larger side has about byteCount bytes.
var tensorGroups = []struct {
	name string
	draw func(c *tensorCase, byteCount int)
}{
	{"cast", func(c *tensorCase, byteCount int) { c.drawCast(byteCount, c.DrawOneOf(listCasts()...), false) }},
	{"cast-16-bit", func(c *tensorCase, byteCount int) { c.drawCast(byteCount, c.DrawOneOf(listHalfCasts()...), false) }},
	{"cast-16-bit-transposed", func(c *tensorCase, byteCount int) { c.drawCast(byteCount, c.DrawOneOf(listHalfCasts()...), true) }},
	{"concat", func(c *tensorCase, byteCount int) { c.drawPartition(byteCount, false) }},
	{"split", func(c *tensorCase, byteCount int) { c.drawPartition(byteCount, true) }},
	{"take-rows", func(c *tensorCase, byteCount int) { c.drawRowSelection(byteCount, false) }},
	{"put-rows", func(c *tensorCase, byteCount int) { c.drawRowSelection(byteCount, true) }},
	{"take-short-rows", (*tensorCase).drawShortRowSelection},
	{"take-elements", func(c *tensorCase, byteCount int) { c.drawElementSelection(byteCount, false) }},
	{"put-elements", func(c *tensorCase, byteCount int) { c.drawElementSelection(byteCount, true) }},
	{"take-channels", (*tensorCase).drawChannelSelection},
	{"pad", (*tensorCase).drawImagePad},
	{"pad-channels", (*tensorCase).drawChannelPad},
	{"dequantize", (*tensorCase).drawDequantization},
	{"pcm", (*tensorCase).drawPCM},
}

func drawTensorCases(seed uint64, countPerGroup, minBytes, maxBytes int, memory arena) iter.Seq[*tensorCase] {
	return func(yield func(*tensorCase) bool) {
		for groupIndex, group := range tensorGroups {
			for i := range countPerGroup {
				c := &tensorCase{Random: benchmark.Random{Rand: rand.New(rand.NewPCG(seed, uint64(groupIndex<<16+i)))}, group: group.name, memory: memory}
				position := (float64(i) + c.Float64()) / float64(countPerGroup)
				if group.draw(c, int(float64(minBytes)*math.Pow(float64(maxBytes)/float64(minBytes), position))); !yield(c) {
					return
				}
			}
		}
	}
}

func (c *tensorCase) drawDType() tensor.DType {
	return c.DrawOneOf(tensor.Float32, tensor.Float32, tensor.Float16, tensor.Uint8, tensor.Int64)
}

func (c *tensorCase) allocate(memory []byte, usedBytes *int, dtype tensor.DType, shape []int) (tensor.Tensor, tensorOperand) {
	l, offset := layout.RowMajor(shape...), *usedBytes
	*usedBytes = intmath.RoundUp(offset+l.Count()*dtype.Size(), 64)
	c.movedBytes += l.Count() * dtype.Size()
	return tensor.Tensor{DType: dtype, Layout: l, Data: memory[offset:][:l.Count()*dtype.Size()]}, tensorOperand{DType: dtype.String(), Shape: shape, OffsetBytes: offset}
}

func (c *tensorCase) addOutput(dtype tensor.DType, shape ...int) tensor.Tensor {
	t, operand := c.allocate(c.memory.dst, &c.dstBytes, dtype, shape)
	c.Outputs = append(c.Outputs, operand)
	return t
}

// addInput returns an array of numbers from 0 to 100, which every type can represent or round.
func (c *tensorCase) addInput(dtype tensor.DType, shape ...int) tensor.Tensor {
	t, operand := c.allocate(c.memory.src, &c.srcBytes, dtype, shape)
	c.Inputs = append(c.Inputs, operand)
	c.fillers = append(c.fillers, func() error {
		values := make([]float32, min(t.Layout.Count(), 10007))
		for i := range values {
			values[i] = 100 * c.Float32()
		}
		flat := layout.RowMajor(len(values))
		err := tensor.Copy(t.WithLayout(flat), tensor.FromSlice(values, flat))
		for filled := len(values) * dtype.Size(); filled < len(t.Data); {
			filled += copy(t.Data[filled:], t.Data[:filled])
		}
		return err
	})
	return t
}

// addIndices returns int64 indices below length. They are distinct if there are at most length.
func (c *tensorCase) addIndices(count, length int) (tensor.Tensor, []int64) {
	t := c.addInput(tensor.Int64, count)
	indices := viewAs[int64](t)
	c.fillers[len(c.fillers)-1] = func() error {
		permutation := c.Perm(length)
		for i := range indices {
			indices[i] = int64(permutation[i%length])
		}
		return nil
	}
	return t, indices
}

func viewAs[T any](t tensor.Tensor) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(t.Data))), len(t.Data)/int(unsafe.Sizeof(*new(T))))
}

func (c *tensorCase) fillInputs() error {
	for _, fill := range c.fillers {
		if err := fill(); err != nil {
			return err
		}
	}
	return nil
}

// bindBaselines returns the call without its error, and two contiguous copies of as many bytes.
func (c *tensorCase) bindBaselines() (call, builtinCopy, stridedCopy func()) {
	dst, src, flat := c.memory.dst[:c.movedBytes/2], c.memory.src, layout.RowMajor(c.movedBytes/2)
	return func() { _ = c.call() }, func() { copy(dst, src) }, func() { _ = strided.Copy(dst, flat, src, flat, oneWorker) }
}

func (c *tensorCase) drawCast(byteCount int, cast castLoop, isTransposed bool) {
	count := max(byteCount/max(cast.to.Size(), cast.from.Size()), 1024)
	side := int(math.Sqrt(float64(count)))
	columnCount := c.DrawLogUniform(side/2, 2*side)
	rowCount := count/columnCount + 1
	dst, src := c.addOutput(cast.to, rowCount, columnCount), c.addInput(cast.from, rowCount, columnCount)
	c.Operation, c.name = "cast", fmt.Sprintf("%v to %v %dx%d", cast.from, cast.to, rowCount, columnCount)
	if isTransposed {
		c.Operation, c.Inputs[0].Shape, src.Layout = "transpose", []int{columnCount, rowCount}, layout.ColumnMajor(rowCount, columnCount)
	}
	if src.BigEndian, c.Inputs[0].BigEndian = cast.to == cast.from, cast.to == cast.from; src.BigEndian {
		c.name = "big-endian " + c.name
	}
	c.call = func() error { return tensor.Copy(dst, src, strided.Truncate(), oneWorker) }
	c.loop = cast.bind(dst, src, isTransposed)
}

// drawPartition draws 2 to 6 parts of axis 1 of three, or of axis 0 when the first has length 1.
func (c *tensorCase) drawPartition(byteCount int, isSplit bool) {
	dtype, lengths := c.drawDType(), make([]int, 2+c.IntN(5))
	count := max(byteCount/dtype.Size(), 1024)
	rowLength := c.DrawOneOf(count, c.DrawLogUniform(2*len(lengths), min(count/4, 8192)), c.DrawLogUniform(64, min(count/4, 8192)))
	totalLength := 0
	for i := range lengths {
		lengths[i] = rowLength/len(lengths)/2 + 1 + c.IntN(rowLength/len(lengths))
		totalLength += lengths[i]
	}
	rowCount := max(count/totalLength, 1)
	addWhole, addPart := c.addOutput, c.addInput
	if c.Operation, c.Axis = "concat", 1; isSplit {
		c.Operation, addWhole, addPart = "split", addPart, addWhole
	}
	whole, parts := addWhole(dtype, rowCount, totalLength), make([]tensor.Tensor, len(lengths))
	for i, length := range lengths {
		parts[i] = addPart(dtype, rowCount, length)
	}
	c.name, c.loop = fmt.Sprintf("%v %d rows of %v", dtype, rowCount, lengths), bindPartitionLoop(whole, parts, isSplit)
	if c.call = func() error { return tensor.Concat(whole, parts, 1, oneWorker) }; isSplit {
		c.call = func() error { return tensor.Split(parts, whole, 1, oneWorker) }
	}
}

// bindSelection selects indexCount slices of an axis of a table.
func (c *tensorCase) bindSelection(dtype tensor.DType, tableShape []int, axis, indexCount int, isPut bool) (dst, src tensor.Tensor, indices []int64) {
	listShape := slices.Clone(tableShape)
	listShape[axis] = indexCount
	dstShape, srcShape := listShape, tableShape
	if c.Operation, c.Axis = "take", axis; isPut {
		c.Operation, dstShape, srcShape = "put", srcShape, dstShape
	}
	dst, src = c.addOutput(dtype, dstShape...), c.addInput(dtype, srcShape...)
	indexTensor, indices := c.addIndices(indexCount, tableShape[axis])
	c.movedBytes = 2*intmath.Product(listShape)*dtype.Size() + len(indexTensor.Data)
	c.name = fmt.Sprintf("%v %d on axis %d of %s", dtype, indexCount, axis, benchmark.FormatShape(tableShape))
	// Through a function value, each call would allocate its options.
	if c.call = func() error { return tensor.Take(dst, src, indexTensor, axis, oneWorker) }; isPut {
		c.call = func() error { return tensor.Put(dst, src, indexTensor, axis, oneWorker) }
	}
	return dst, src, indices
}

// drawRowSelection draws rows of 256 bytes or more, as in an embedding or a KV cache.
func (c *tensorCase) drawRowSelection(byteCount int, isPut bool) {
	dtype := c.drawDType()
	rowLength := c.DrawLogUniform(256, min(byteCount/4, 16<<10)) / dtype.Size()
	indexCount := max(byteCount/dtype.Size(), 1024)/rowLength + 1
	dst, src, indices := c.bindSelection(dtype, []int{indexCount + c.IntN(indexCount/4+1), rowLength}, 0, indexCount, isPut)
	c.loop = bindRowLoop(dst.Data, src.Data, indices, rowLength*dtype.Size(), isPut)
}

func (c *tensorCase) drawShortRowSelection(byteCount int) {
	rowLength := c.DrawLogUniform(3, 63)
	indexCount := byteCount/(4*rowLength+8) + 1024/rowLength
	dst, src, indices := c.bindSelection(tensor.Float32, []int{indexCount, rowLength}, 0, indexCount, false)
	c.loop = bindRowLoop(dst.Data, src.Data, indices, 4*rowLength, false)
}

// drawElementSelection draws single elements, of a vector or of each row of a matrix.
func (c *tensorCase) drawElementSelection(byteCount int, isPut bool) {
	dtype, count := c.drawDType(), max(byteCount/12, 1024)
	indexCount := c.DrawOneOf(count, c.DrawLogUniform(20, min(count/4, 4096)))
	length := indexCount + c.IntN(indexCount/4)
	if !isPut {
		length = c.DrawLogUniform(indexCount/16+1, length)
	}
	dst, src, indices := c.bindSelection(dtype, []int{intmath.CeilDiv(count, indexCount), length}, 1, indexCount, isPut)
	c.loop = elementLoops[dtype.Size()].bindSelection(dst, src, indices, isPut)
}

func (c *tensorCase) drawChannelSelection(byteCount int) {
	dtype, channelCount := c.DrawOneOf(tensor.Uint8, tensor.Uint8, tensor.Int16, tensor.Float32), c.DrawOneOf(3, 4, 4, 6)
	pixelCount := max(byteCount/dtype.Size(), 2048) / channelCount
	dst, src, indices := c.bindSelection(dtype, []int{pixelCount, channelCount}, 1, channelCount-c.IntN(2), false)
	c.loop = elementLoops[dtype.Size()].bindSelection(dst, src, indices, false)
}

func (c *tensorCase) bindPad(dtype tensor.DType, mode tensor.PadMode, srcShape, before, after []int) {
	dstShape := slices.Clone(srcShape)
	for axis := range dstShape {
		dstShape[axis] += before[axis] + after[axis]
	}
	dst, src := c.addOutput(dtype, dstShape...), c.addInput(dtype, srcShape...)
	c.Operation, c.Mode, c.Before = "pad", mode.String(), before
	c.name = fmt.Sprintf("%v %v %s to %s", dtype, mode, benchmark.FormatShape(srcShape), benchmark.FormatShape(dstShape))
	c.call = func() error { return tensor.Pad(dst, src, tensor.Padding{Mode: mode, Before: before}, oneWorker) }
	c.loop = elementLoops[dtype.Size()].bindPad(dst, src, mode, before)
}

// drawImagePad pads both axes of a batch of planes, as before a convolution.
func (c *tensorCase) drawImagePad(byteCount int) {
	dtype, border := c.drawDType(), c.DrawOneOf(1, 1, 2, 3, 8)
	count := max(byteCount/dtype.Size(), 1024)
	side := int(math.Sqrt(float64(count)))
	width := c.DrawLogUniform(min(side, 64), min(side, 2048))
	height := min(count/width, c.DrawLogUniform(width/2, 2*width))
	mode := c.DrawOneOf(tensor.PadConstant, tensor.PadConstant, tensor.PadEdge, tensor.PadReflect, tensor.PadWrap)
	borders := []int{0, border, border}
	c.bindPad(dtype, mode, []int{max(count/((width+2*border)*(height+2*border)), 1), height, width}, borders, borders)
}

func (c *tensorCase) drawChannelPad(byteCount int) {
	dtype, channels := c.DrawOneOf(tensor.Uint8, tensor.Float16, tensor.Float32), c.DrawOneOf([2]int{3, 4}, [2]int{3, 4}, [2]int{3, 8}, [2]int{6, 8})
	pixelCount := max(byteCount/dtype.Size(), 1024) / channels[1]
	c.bindPad(dtype, tensor.PadConstant, []int{1, pixelCount, channels[0]}, []int{0, 0, 0}, []int{0, 0, channels[1] - channels[0]})
}

// drawDequantization converts float8 weights that have a scale for each block of 128×128, or of 1×128.
func (c *tensorCase) drawDequantization(byteCount int) {
	const blockWidth = 128
	count := byteCount / 2
	columnCount := blockWidth * c.DrawLogUniform(1, int(math.Sqrt(float64(count)))/64)
	blockHeight := 1
	if count >= 4*blockWidth*columnCount {
		blockHeight = c.DrawOneOf(1, blockWidth, blockWidth)
	}
	rowCount := max(count/columnCount/blockHeight, 1) * blockHeight
	dst, src := c.addOutput(tensor.BFloat16, rowCount, columnCount), c.addInput(tensor.Float8E4M3, rowCount, columnCount)
	scales := c.addInput(tensor.Float32, rowCount/blockHeight, columnCount/blockWidth)
	factors, blocks := viewAs[float32](scales), scales.Layout.Rearrange("r c -> (r i) (c j)", map[string]int{"i": blockHeight, "j": blockWidth})
	c.Operation, c.name = "dequantize", fmt.Sprintf("%dx%d in blocks of %dx%d", rowCount, columnCount, blockHeight, blockWidth)
	c.call = func() error { return tensor.Copy(dst, src, strided.Scale(factors, blocks), oneWorker) }
	c.loop = bindDequantizationLoop(dst, src, factors, blockHeight, blockWidth)
}

func (c *tensorCase) drawPCM(byteCount int) {
	dtype, planes := c.DrawOneOf(tensor.Int16, tensor.Int24), make([]tensor.Tensor, 2+c.IntN(7))
	frameCount := intmath.CeilDiv(byteCount/4, len(planes))
	c.srcBytes = 64 // NumPy reads a 24-bit sample with the byte before it
	src, scale := c.addInput(dtype, frameCount, len(planes)), []float32{1 / float32(int(1)<<(8*dtype.Size()-1))}
	for i := range planes {
		planes[i] = c.addOutput(tensor.Float32, frameCount, 1)
	}
	c.Operation, c.name = "pcm", fmt.Sprintf("%v %d frames of %d channels", dtype, frameCount, len(planes))
	c.call = func() error { return tensor.Split(planes, src, 1, strided.Affine(0, scale, nil), oneWorker) }
	c.loop = bindPCMLoop(planes, src, scale[0])
}
