package pix

import (
	"image"
	"image/color"
	"math"
	"math/bits"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// This file moves blocks between scratch and the tensor. Package run does that as for any conversion,
// so the tensor's type, formula and layout need no code here.

// A tensorStage is a worker's state for the tensor side of its blocks.
type tensorStage struct {
	block   surface       // in scratchTensor, unless the job has 16-bit colors
	layout  layout.Layout // of the channels in scratchTensor
	request run.Request
}

// isInterleaved reports whether the channels of a pixel are adjacent in the tensor.
func (t *tensorOperand) isInterleaved() bool {
	stride, _ := t.layout.Stride(2)
	return t.channelCount > 1 && intmath.Abs(stride) == 1
}

// setBlockType selects the scratch format that the tensor's own order matches.
func (t *tensorOperand) setBlockType(isWide bool) {
	t.blockType = pixelType{encoding: encodingRGB, hasAlpha: t.channelCount == 4, alphaMode: alphaStraight}
	switch {
	case isWide:
		t.blockType.encoding = encodingRGBA16
	case t.channelCount == 1:
		t.blockType.encoding = encodingGray
	case t.isInterleaved() && t.channelCount == 3:
		t.blockType.format = kernel.Packed3
	case t.isInterleaved():
		t.blockType.format = kernel.Packed4
	}
}

// findPatchLength returns a step along an axis that moves all offsets of l by a constant, as a step
// of one patch does. It returns 0 if patches are too long for a block.
func findPatchLength(l *layout.Layout, axis int) int {
	const maxPatchLength = 128
	var buffer [run.StackRank]layout.Mode
	modes, length := l.AxisInto(buffer[:0], axis).Modes, 1
	for _, mode := range modes[:max(len(modes)-1, 0)] {
		if length *= min(mode.Size, maxPatchLength+1); length > maxPatchLength {
			return 0
		}
	}
	return length
}

// runTensorBlocks converts every block of a job between img and the tensor.
func (j *job) runTensorBlocks(img *surface, convertBlock func(w *worker, origin, size image.Point)) {
	t, alignment, pixelCount := &j.tensor, j.getBlockAlignment(), byteBlockPixelCount
	if t.blockType.encoding != encodingRGB || !img.hasColorKernel() {
		pixelCount = wideBlockPixelCount
	} else if t.isInterleaved() {
		pixelCount = interleavedBlockPixelCount
	}
	if t.patchSize = image.Pt(findPatchLength(&t.layout, 1), findPatchLength(&t.layout, 0)); t.patchSize.X > 1 {
		alignment.X = t.patchSize.X
	}
	if t.patchSize.Y > 1 {
		alignment.Y = t.patchSize.Y
	}
	rowStride, _ := t.layout.Stride(0)
	if columnStride, _ := t.layout.Stride(1); 0 < intmath.Abs(rowStride) && intmath.Abs(rowStride) < intmath.Abs(columnStride) {
		alignment.Y = kernel.CacheLineBytes // the tensor is transposed, and its lines are parts of columns
	}
	j.setBlockSize(pixelCount, alignment)
	j.run(t.channelCount*t.array.ElementBytes, convertBlock)
}

// prepareStage sets the scratch layout for a block, and returns the layout of that block in the tensor.
func (w *worker) prepareStage(origin, size image.Point) layout.Layout {
	t, s := &w.tensor, &w.stage
	start, shape := []int{origin.Y, origin.X, 0}, []int{size.Y, size.X, t.channelCount}
	if size != s.block.rect.Max {
		strides := []int{size.X, 1, w.getPlanePitch()}
		if t.isInterleaved() {
			strides = []int{size.X * t.channelCount, t.channelCount, 1}
		}
		s.block.rect.Max, s.layout = size, layout.New(0, shape, strides)
		if !t.blockType.is16Bit() {
			w.setScratchSurface(&s.block, scratchTensor, t.blockType, size)
		}
		s.request.Options = w.options
		s.request.WorkerLimit, s.request.ZeroPad = 1, false
		s.request.Operation.KeepCached = true // scratch and a model's input are both read next
	}
	if f := &w.options.Formula; !f.IsUniform() && (f.Layout != nil || f.Axis != 2) {
		s.request.Formula = f.Subview(start, shape)
	}
	if !t.layout.IsBlocked() {
		return t.layout.Subview(start, shape)
	}
	// Blocks that differ only in their offset share one plan.
	first := []int{origin.Y, origin.X, 0}
	for axis, length := range [...]int{t.patchSize.Y, t.patchSize.X} {
		if length > 0 {
			first[axis] %= length
		}
	}
	block := t.layout.Subview(first, shape)
	return block.WithOffset(block.Offset() + t.layout.At(start...) - t.layout.At(first...))
}

// getStageArray returns scratchTensor with its type: bytes, or for 16-bit colors a float type that has the tensor's precision.
func (w *worker) getStageArray() (run.Array, kernel.Type) {
	switch t := &w.tensor; {
	case !t.blockType.is16Bit():
		return run.NewArray(w.getScratch[uint8](scratchTensor)), kernel.Uint8
	case t.array.ElementBytes > 4 || t.array.ElementBytes == 4 && t.numberType.IsInteger():
		return run.NewArray(w.getScratch[float64](scratchTensor)), kernel.Float64
	default:
		return run.NewArray(w.getScratch[float32](scratchTensor)), kernel.Float32
	}
}

// The formulas between 16-bit samples and values from 0 to 255.
var (
	samplesToValues = run.Formula{Kind: kernel.Normalize, Divisor: 0x101, ScaleOrMean: run.NewArray([]float32{0}), BiasOrStd: run.NewArray([]float32{1})}
	valuesToSamples = run.Formula{Kind: kernel.Affine, ScaleOrMean: run.NewArray([]float32{0x101}), BiasOrStd: run.NewArray([]float32{0})}
)

// getColorLayout returns the layout of the tensor's channels in a block of 16-bit colors.
func (w *worker) getColorLayout(size image.Point) layout.Layout {
	return layout.New(0, []int{size.Y, size.X, w.tensor.channelCount}, []int{4 * size.X, 4, 1})
}

func (w *worker) convertBlockToTensor(origin, size image.Point) {
	t, s, src := &w.tensor, &w.stage, window{&w.src, origin}
	to := w.prepareStage(origin, size)
	values, valueType := w.getStageArray()
	if t.blockType.is16Bit() {
		colors := w.readColors(t.blockType, src, size)
		if t.channelCount == 1 {
			for i, c := range colors {
				colors[i].R = computeLuma(c)
			}
		}
		_, samples := w.getColorScratch(size)
		r := run.Request{Dst: values, Src: samples, Options: run.Options{WorkerLimit: 1, Formula: samplesToValues}}
		r.SetConversion(valueType, kernel.Uint16)
		r.Execute(&s.layout, new(w.getColorLayout(size)))
	} else {
		w.convertPixels(window{surface: &s.block}, src, size)
	}
	s.request.Dst, s.request.Src = t.array, values
	s.request.Operation.TotalBytesLog2 = uint8(bits.Len(uint(t.layout.Count()*t.array.ElementBytes)) - 1)
	s.request.SetConversion(t.numberType, valueType)
	s.request.Execute(&to, &s.layout)
}

func (w *worker) convertBlockFromTensor(origin, size image.Point) {
	t, s, dst := &w.tensor, &w.stage, window{&w.dst, origin}
	from := w.prepareStage(origin, size)
	values, valueType := w.getStageArray()
	s.request.Dst, s.request.Src = values, t.array
	s.request.SetConversion(valueType, t.numberType)
	s.request.Execute(&s.layout, &from)
	if !t.blockType.is16Bit() {
		w.convertPixels(dst, window{surface: &s.block}, size)
		return
	}
	colors, samples := w.getColorScratch(size)
	r := run.Request{Dst: samples, Src: values, Options: run.Options{WorkerLimit: 1, Formula: valuesToSamples, Truncate: w.options.Truncate}}
	r.SetConversion(kernel.Uint16, valueType)
	r.Execute(new(w.getColorLayout(size)), &s.layout)
	for i, c := range colors {
		switch t.channelCount {
		case 1:
			colors[i] = color.RGBA64{c.R, c.R, c.R, math.MaxUint16}
		case 3:
			colors[i].A = math.MaxUint16
		}
	}
	convertAlpha(colors, dst.pixelType, t.blockType)
	w.writeColors(dst, size)
}
