package pix

import (
	"encoding/binary"
	"image"
	"image/color"
	"math"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// This file converts the blocks that no color kernel does. Each encoding is read to 16-bit colors and
// written from them, with the arithmetic of package image. The colors may be
// straight, although color.RGBA64 is premultiplied elsewhere.

func widenColor(c color.RGBA) color.RGBA64 {
	return color.RGBA64{uint16(c.R) * 0x101, uint16(c.G) * 0x101, uint16(c.B) * 0x101, uint16(c.A) * 0x101}
}

func narrowColor(c color.RGBA64) color.RGBA {
	return color.RGBA{uint8(c.R >> 8), uint8(c.G >> 8), uint8(c.B >> 8), uint8(c.A >> 8)}
}

func newRGBA64(r, g, b, a uint32) color.RGBA64 {
	return color.RGBA64{uint16(r), uint16(g), uint16(b), uint16(a)}
}

func toRGBA64(c color.Color) color.RGBA64 { return newRGBA64(c.RGBA()) }

// computeLuma returns the value of c in color.Gray16Model.
func computeLuma(c color.RGBA64) uint16 {
	return uint16((19595*uint32(c.R) + 38470*uint32(c.G) + 7471*uint32(c.B) + 1<<15) >> 16)
}

// getColorScratch returns a block's 16-bit colors, as pixels and as samples.
func (w *worker) getColorScratch(size image.Point) ([]color.RGBA64, run.Array) {
	samples := run.NewArray(w.getScratch[uint16](scratchColors))
	return unsafe.Slice((*color.RGBA64)(samples.Data), size.X*size.Y), samples
}

// highByteIndex is the offset of the high byte in a 16-bit sample of the host.
var highByteIndex = int(binary.NativeEndian.Uint16([]byte{0, 1}) >> 8)

// getPixelScratch returns a block of 8-bit RGBA pixels that keeps the alpha of t unchanged.
func (w *worker) getPixelScratch(t pixelType, size image.Point) window {
	w.setScratchSurface(&w.pixels, scratchPixels, pixelType{encoding: encodingRGB, format: kernel.Packed4, hasAlpha: true, alphaMode: t.alphaMode}, size)
	return window{surface: &w.pixels}
}

// copyBytes copies between scratch areas.
func copyBytes(dst []byte, to layout.Layout, src []byte, from layout.Layout) {
	r := run.Request{Dst: run.NewArray(dst), Src: run.NewArray(src), Options: run.Options{WorkerLimit: 1}}
	r.Execute(&to, &from)
}

// readColors returns the colors of a block, row by row, in the alpha mode of dst.
func (w *worker) readColors(dst pixelType, src window, size image.Point) []color.RGBA64 {
	colors, samples := w.getColorScratch(size)
	switch {
	case src.encoding == encodingChroma && src.format.IsExact(): // its colors have 16 significant bits
		for y := range size.Y {
			readYCbCrRow(colors[y*size.X:][:size.X], src.move(0, y))
		}
	case src.hasColorKernel():
		pixels, shape := w.getPixelScratch(src.pixelType, size), []int{4 * len(colors), 2}
		w.convertBytes(pixels, src, size)
		copyBytes(samples.GetBytes(), layout.RowMajor(shape...), pixels.planes[0].data, layout.New(0, shape, []int{1, 0}))
	default:
		for y := range size.Y {
			w.readPackedRow(colors[y*size.X:][:size.X], src.planes[0].getRow(src.X, src.Y+y, size.X), src.encoding)
		}
	}
	if src.encoding != encodingPaletted {
		convertAlpha(colors, dst, src.pixelType)
	}
	return colors
}

// preparePalette converts the source's palette, if it has one, for a destination of type dst.
func (j *job) preparePalette(dst pixelType) {
	colors := j.palette[:min(len(j.src.palette), paletteCapacity)]
	for i := range colors {
		colors[i] = toRGBA64(j.src.palette[i])
	}
	convertAlpha(colors, dst, j.src.pixelType)
}

// readYCbCrRow gives the colors of color.YCbCr.RGBA, without its branches, and the alpha of src.
func readYCbCrRow(colors []color.RGBA64, src window) {
	axis, chromaRow := src.chroma.x, src.chroma.y.getSampleIndex(src.Y)
	cb, cr := src.planes[1].getRow(0, chromaRow, src.planes[1].size.X), src.planes[2].getRow(0, chromaRow, src.planes[2].size.X)
	weights := kernel.GetJFIFWeights()
	saturate := func(sum int32) uint16 { return uint16(min(max(sum>>8, 0), math.MaxUint16)) }
	firstCell, firstColumn := axis.getCell(axis.origin), axis.origin+src.X
	for x, luma := range src.planes[0].getRow(src.X, src.Y, len(colors)) {
		i := axis.getCell(firstColumn+x) - firstCell
		y, a, b := int32(luma)*0x10101, int32(cr[i])-128, int32(cb[i])-128
		colors[x] = color.RGBA64{saturate(y + weights[0]*a), saturate(y + weights[1]*a + weights[2]*b), saturate(y + weights[3]*b), math.MaxUint16}
	}
	if src.hasAlpha {
		for x, alpha := range src.planes[3].getRow(src.X, src.Y, len(colors)) {
			colors[x].A = uint16(alpha) * 0x101
		}
	}
}

func (j *job) readPackedRow(colors []color.RGBA64, row []uint8, e encoding) {
	switch e {
	case encodingAlpha:
		for x, alpha := range row {
			colors[x] = widenColor(color.RGBA{alpha, alpha, alpha, alpha})
		}
	case encodingPaletted:
		for x, index := range row {
			colors[x] = j.palette[index]
		}
	case encodingCMYK:
		for x := range colors {
			pixel := (*[4]uint8)(row[4*x:])
			// This is color.CMYK.RGBA with a factor of 0x101 canceled.
			white := uint32(^pixel[3]) * 0x101
			colors[x] = newRGBA64(uint32(^pixel[0])*white/0xff, uint32(^pixel[1])*white/0xff, uint32(^pixel[2])*white/0xff, math.MaxUint16)
		}
	case encodingGray16:
		for x := range colors {
			luma := binary.BigEndian.Uint16(row[2*x:])
			colors[x] = color.RGBA64{luma, luma, luma, math.MaxUint16}
		}
	case encodingAlpha16:
		for x := range colors {
			alpha := binary.BigEndian.Uint16(row[2*x:])
			colors[x] = color.RGBA64{alpha, alpha, alpha, alpha}
		}
	case encodingRGBA16:
		for x := range colors {
			pixel := binary.BigEndian.Uint64(row[8*x:])
			colors[x] = color.RGBA64{uint16(pixel >> 48), uint16(pixel >> 32), uint16(pixel >> 16), uint16(pixel)}
		}
	}
}

// convertAlpha converts colors from the alpha mode of src to that of dst. Between two straight types
// it rounds through premultiplied colors, as image/draw does, unless src is RGB and dst has the same
// depth or is a tensor's gray channel.
func convertAlpha(colors []color.RGBA64, dst, src pixelType) {
	if !src.hasAlpha {
		return
	}
	if src.alphaMode == alphaStraight {
		keepsColors := dst.is16Bit() == src.is16Bit() || dst.encoding == encodingGray
		if dst.alphaMode == alphaStraight && keepsColors && src.encoding != encodingChroma {
			return
		}
		for i, c := range colors {
			if c.A != math.MaxUint16 {
				colors[i] = newRGBA64(color.NRGBA64(c).RGBA())
			}
		}
	}
	if dst.alphaMode == alphaStraight {
		for i, c := range colors {
			if alpha := uint32(c.A); alpha != 0 && alpha != math.MaxUint16 {
				divide := func(sample uint16) uint32 { return uint32(sample) * math.MaxUint16 / alpha }
				colors[i] = newRGBA64(divide(c.R), divide(c.G), divide(c.B), alpha)
			}
		}
	}
}

// writeColors stores the block of 16-bit colors in a surface that has neither chroma nor a palette.
func (w *worker) writeColors(dst window, size image.Point) {
	colors, samples := w.getColorScratch(size)
	if dst.encoding == encodingRGB {
		pixels, shape := w.getPixelScratch(dst.pixelType, size), []int{4 * len(colors)}
		copyBytes(pixels.planes[0].data, layout.RowMajor(shape...), samples.GetBytes(), layout.New(highByteIndex, shape, []int{2}))
		w.convertBytes(dst, pixels, size)
		return
	}
	for y := range size.Y {
		writePackedRow(dst.planes[0].getRow(dst.X, dst.Y+y, size.X), colors[y*size.X:][:size.X], dst.encoding)
	}
}

func writePackedRow(row []uint8, colors []color.RGBA64, e encoding) {
	switch e {
	case encodingGray:
		for x, c := range colors {
			row[x] = uint8(computeLuma(c) >> 8)
		}
	case encodingAlpha:
		for x, c := range colors {
			row[x] = uint8(c.A >> 8)
		}
	case encodingCMYK:
		for x, wide := range colors {
			c, pixel := narrowColor(wide), (*[4]uint8)(row[4*x:])
			pixel[0], pixel[1], pixel[2], pixel[3] = color.RGBToCMYK(c.R, c.G, c.B)
		}
	case encodingGray16:
		for x, c := range colors {
			binary.BigEndian.PutUint16(row[2*x:], computeLuma(c))
		}
	case encodingAlpha16:
		for x, c := range colors {
			binary.BigEndian.PutUint16(row[2*x:], c.A)
		}
	case encodingRGBA16:
		for x, c := range colors {
			binary.BigEndian.PutUint64(row[8*x:], uint64(c.R)<<48|uint64(c.G)<<32|uint64(c.B)<<16|uint64(c.A))
		}
	}
}
