package pix

import (
	"image"
	"image/color"
	"math"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/layout"
)

// This file converts blocks of luma and chroma with the color kernels.

// convertChroma divides a block into whole chroma cells, which a kernel converts, and the rows and
// columns that are part of one.
func (w *worker) convertChroma(dst, src window, size image.Point) {
	c := &src.chroma
	for x := 0; x < size.X; {
		unitCount := c.x.countWholeCells(src.X+x, size.X-x)
		if unitCount == 0 {
			convertChromaColumn(dst.move(x, 0), src.move(x, 0), size.Y)
			x++
			continue
		}
		for y := 0; y < size.Y; {
			cellCount, cellHeight := c.y.countWholeCells(src.Y+y, size.Y-y), c.y.cellLength
			if cellCount == 0 {
				cellCount, cellHeight = 1, 1
			}
			w.convertChromaCells(dst.move(x, y), src.move(x, y), image.Pt(unitCount, cellCount), cellHeight)
			y += cellCount * cellHeight
		}
		x += unitCount * c.x.cellLength
	}
}

func (v window) move(x, y int) window { return window{v.surface, v.Add(image.Pt(x, y))} }

// convertChromaCells converts a rectangle of cellCounts cells, each of which has cellHeight rows.
func (w *worker) convertChromaCells(dst, src window, cellCounts image.Point, cellHeight int) {
	a, c := &w.args, &src.chroma
	first, second := c.cr, c.cb
	if a.Matrix = c.matrices.rgb; dst.isBGR {
		first, second, a.Matrix = c.cb, c.cr, c.matrices.bgr
	}
	column, row := c.x.getSampleIndex(src.X), c.y.getSampleIndex(src.Y)
	a.Src[1] = src.planes[first.planeIndex].getKernelPlane(column, row)
	a.Src[2] = src.planes[second.planeIndex].getKernelPlane(column, row)
	a.UnitCount, a.RowCount, a.DstSecondRow, a.SrcSecondRow = cellCounts.X, cellCounts.Y, 0, 0
	if c.x.cellLength > src.format.UnitPixelCount() {
		w.repeatChroma()
	}
	i, k := byte(first.byteIndex), byte(second.byteIndex)
	if src.format == kernel.YUVPacked {
		dst.setKernelPlanes(&a.Dst, false)
		a.Src[0], a.Order = a.Src[1], [4]byte{0, i, 2, k}
		w.callKernel(w.selectSpec(dst, src))
		return
	}
	a.Order = [4]byte{i, k, i + 2, k + 2}
	for y := range cellHeight {
		dst.move(0, y).setKernelPlanes(&a.Dst, false)
		a.Src[0] = src.planes[0].getKernelPlane(src.X, src.Y+y)
		if cellHeight > 1 && src.format.HasSecondRow() {
			a.DstSecondRow, a.SrcSecondRow = a.Dst[0].Stride, a.Src[0].Stride
		}
		a.Src[0].Stride *= cellHeight
		for i := range a.Dst {
			a.Dst[i].Stride *= cellHeight
		}
		if w.callKernel(w.selectSpec(dst, src)); a.DstSecondRow != 0 {
			return
		}
	}
}

// repeatChroma replaces the 4:1:1 or 4:1:0 chroma of w.args by scratch that has each sample twice.
func (w *worker) repeatChroma() {
	a, scratch := &w.args, w.getScratch[uint8](scratchChroma)
	shape := []int{a.RowCount, a.UnitCount, 2}
	for i := 1; i <= 2; i++ {
		from, repeated := layout.New(0, shape, []int{a.Src[i].Stride, 1, 0}), scratch[i*w.getPlanePitch():]
		copyBytes(repeated, layout.RowMajor(shape...), unsafe.Slice((*byte)(a.Src[i].Data), from.Span()), from)
		a.Src[i] = kernel.ColorPlane{Data: unsafe.Pointer(&repeated[0]), Stride: 2 * a.UnitCount}
	}
	a.UnitCount *= 2
}

func convertChromaColumn(dst, src window, height int) {
	convert := (*kernel.ColorMatrix).ConvertVideo
	if src.format.IsExact() {
		convert = (*kernel.ColorMatrix).ConvertExact
	}
	for y := range height {
		luma, cb, cr := src.getSamples(src.X, src.Y+y)
		channels := convert(&src.chroma.matrices.rgb, luma, cr, cb)
		if dst.isBGR {
			channels[0], channels[2] = channels[2], channels[0]
		}
		if dst.format == kernel.Packed4 {
			*(*[4]uint8)(dst.planes[0].getRow(dst.X, dst.Y+y, 1)) = [4]uint8{channels[0], channels[1], channels[2], math.MaxUint8}
			continue
		}
		for i, sample := range channels {
			dst.planes[i].getRow(dst.X, dst.Y+y, 1)[0] = sample
		}
	}
}

// applyAlphaPlane completes dense planes that have the colors of src as if it were opaque. image/draw
// multiplies 16-bit colors by alpha, so each group of pixels that is not opaque is converted again.
func applyAlphaPlane(planes *[4]plane, dst pixelType, src window, size image.Point) {
	const groupLength = 32
	var buffer [groupLength]color.RGBA64
	for y := range size.Y {
		copy(planes[3].getRow(0, y, size.X), src.planes[3].getRow(src.X, src.Y+y, size.X))
		for x := 0; x < size.X; x += groupLength {
			colors := buffer[:min(groupLength, size.X-x)]
			alphas := planes[3].getRow(x, y, len(colors))
			if containsOnly(alphas, math.MaxUint8) {
				continue
			}
			red, green, blue := planes[0].getRow(x, y, len(colors)), planes[1].getRow(x, y, len(colors)), planes[2].getRow(x, y, len(colors))
			if containsOnly(alphas, 0) {
				clear(red)
				clear(green)
				clear(blue)
				continue
			}
			readYCbCrRow(colors, src.move(x, y))
			convertAlpha(colors, dst, src.pixelType)
			for i, c := range colors {
				red[i], green[i], blue[i] = uint8(c.R>>8), uint8(c.G>>8), uint8(c.B>>8)
			}
		}
	}
}
