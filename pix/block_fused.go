package pix

import (
	"image"
	"math"
	"slices"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/layout"
)

// This file converts between 8-bit pixels and three channels of float32 or float16 with one kernel.
// Through scratch, a block's arithmetic and its memory traffic alternate; one kernel overlaps them.

// fusedState is the part of a job that such a kernel needs.
type fusedState struct {
	planes   surface // the tensor
	operands kernel.ColorOperandTable
	minWidth int // in pixels
}

// findFloatFormat returns the kernel format of a tensor that is rows of three planes or of packed pixels, or false.
func (t *tensorOperand) findFloatFormat() (kernel.PixelFormat, bool) {
	if t.channelCount != 3 || t.layout.IsBlocked() {
		return 0, false
	}
	rowStride, _ := t.layout.Stride(0)
	columnStride, _ := t.layout.Stride(1)
	format := kernel.Float32Planes
	if t.numberType == kernel.Float16 {
		format = kernel.Float16Planes
	} else if t.numberType != kernel.Float32 {
		return 0, false
	}
	if columnStride == 3 && t.isInterleaved() {
		return format.ToPackedFloat(), rowStride >= 0
	}
	return format, columnStride == 1 && rowStride >= 0
}

// setMinWidth reports whether the conversion has a kernel that accepts the job's width.
func (j *job) setMinWidth(from, to kernel.PixelFormat) bool {
	kernels := kernelSets[from][to].kernels
	if len(kernels) == 0 {
		return false
	}
	j.fused.minWidth = kernels[len(kernels)-1].MinUnitCount * from.UnitPixelCount()
	return j.size.X >= j.fused.minWidth
}

// runFused converts every block, with the tensor as a surface of the given format. img is the other side.
func (j *job) runFused(img *surface, format kernel.PixelFormat, operands [3]kernel.ColorOperands, convertBlock func(w *worker, origin, size image.Point)) {
	t, s := &j.tensor, &j.fused.planes
	data, elementBytes := t.array.Slice(0, t.layout.Span()).GetBytes(), t.array.ElementBytes
	rowStride, _ := t.layout.Stride(0)
	columnStride, _ := t.layout.Stride(1)
	channelStride, _ := t.layout.Stride(2)
	if rowStride == j.size.X*columnStride && img.isDense() && !j.options.ZeroPad { // the merged layout has no padding
		j.mergeRows(img)
		rowStride = j.size.X * columnStride
		t.layout = layout.New(t.layout.Offset(), []int{1, j.size.X, 3}, []int{rowStride, columnStride, channelStride})
	}
	s.pixelType = pixelType{encoding: encodingRGB, format: format, alphaMode: alphaStraight}
	for i := range s.planes { // the kernel ignores the fourth
		start := t.layout.Offset() + i%3*channelStride
		s.planes[i] = plane{data: data[start*elementBytes:], stride: rowStride * elementBytes, size: j.size, sampleBytes: elementBytes}
	}
	reverses := img.isBGR // runColorKernel then swaps two planes
	if format.IsPackedFloat() {
		if s.isBGR = channelStride < 0; s.isBGR {
			s.planes[0] = s.planes[2]
		}
		s.planes[0].sampleBytes, reverses = 3*elementBytes, s.isBGR
	}
	if reverses {
		slices.Reverse(operands[:])
	}
	for channel, o := range operands {
		j.fused.operands.SetChannel(channel, o)
	}
	j.setBlockSize(fusedBlockPixelCount, j.getBlockAlignment())
	j.run(3*elementBytes, convertBlock)
	clear(s.planes[:])
}

// tryFusedToTensor runs a job from the source to the tensor, if a kernel gives its exact results.
func (j *job) tryFusedToTensor() bool {
	format, hasFormat := j.tensor.findFloatFormat()
	if !hasFormat || !j.src.hasColorKernel() || j.src.hasAlphaPlane() || !j.setMinWidth(j.src.format, format) {
		return false
	}
	fit := j.fits.findFit(&j.options.Formula, j.tensor.numberType, format.ToPlanarFloat())
	if fit == nil {
		return false
	}
	if format.IsPackedFloat() {
		format = fit.format.ToPackedFloat()
	} else {
		format = fit.format
	}
	j.runFused(&j.src, format, fit.operands, (*worker).convertFusedBlockToTensor)
	return true
}

// convertFusedBlockToTensor converts through scratch the columns that the kernel cannot, and
// premultiplied pixels in which it finds an alpha below 255.
func (w *worker) convertFusedBlockToTensor(origin, size image.Point) {
	for end := origin.X + size.X; origin.X < end; origin.X += size.X {
		size.X = end - origin.X
		if axis := &w.src.chroma.x; w.src.encoding == encodingChroma {
			size.X = max(axis.countWholeCells(origin.X, size.X)*axis.cellLength, 1)
		}
		if size.X < w.fused.minWidth || !w.tryFusedKernel(origin, size) {
			w.convertBlockToTensor(origin, size)
		}
	}
}

func (w *worker) tryFusedKernel(origin, size image.Point) bool {
	dst, src, commonBits := window{&w.fused.planes, origin}, window{&w.src, origin}, &w.args.CommonBits
	w.args.Operands = w.fused.operands
	if !changesAlphaMode(dst.pixelType, src.pixelType) {
		w.runColorKernel(dst, src, size)
		return true
	}
	*commonBits = opaquePixels
	w.runColorKernel(dst, src, size)
	return *commonBits == opaquePixels
}

// opaquePixels has only the alpha bits set, so it is unchanged by an AND with opaque pixels.
var opaquePixels = func() (pixels [kernel.CacheLineBytes]byte) {
	for i := 3; i < len(pixels); i += 4 {
		pixels[i] = math.MaxUint8
	}
	return pixels
}()

// tryFusedFromTensor runs a job from the tensor to the destination, if a kernel has its formula.
func (j *job) tryFusedFromTensor() bool {
	format, hasFormat := j.tensor.findFloatFormat()
	if !hasFormat || j.dst.encoding != encodingRGB || j.options.Truncate || !j.setMinWidth(format, j.dst.format) {
		return false
	}
	f, isPerChannel := newChannelFormula(&j.options.Formula, j.tensor.numberType)
	if !isPerChannel || f.kind == kernel.Normalize || f.hasFloat64Operands {
		return false
	}
	var operands [3]kernel.ColorOperands
	for channel := range operands {
		operands[channel] = f.approximateAsAffine(channel)
	}
	j.selectMemoryAccess(j.dst.countBytes() + j.tensor.layout.Count()*j.tensor.array.ElementBytes)
	j.runFused(&j.dst, format, operands, func(w *worker, origin, size image.Point) {
		if size.X < w.fused.minWidth {
			w.convertBlockFromTensor(origin, size)
			return
		}
		w.args.Operands = w.fused.operands
		w.runColorKernel(window{&w.dst, origin}, window{&w.fused.planes, origin}, size)
	})
	return true
}
