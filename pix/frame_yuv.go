package pix

import (
	"image"
	"image/color"
	"math"

	"github.com/strided/strided/internal/kernel"
)

// A Matrix is the weights of red, green and blue in a frame's luma.
type Matrix uint8

// The matrices.
const (
	BT601 Matrix = iota // standard-definition video, JPEG and most webcams
	BT709               // high-definition video
)

// A Range is the sample values that a frame uses.
type Range uint8

// The ranges.
const (
	LimitedRange Range = iota // luma from 16 to 235 and chroma from 16 to 240, as in most video
	FullRange                 // 0 to 255, as in JPEG
)

var videoMatrices = [...][2]matrixPair{BT601: newVideoMatrices(0.299, 0.114), BT709: newVideoMatrices(0.2126, 0.0722)}

func newVideoMatrices(red, blue float64) [2]matrixPair {
	return [...]matrixPair{
		LimitedRange: newMatrixPair(kernel.NewVideoMatrix(red, blue, false)),
		FullRange:    newMatrixPair(kernel.NewVideoMatrix(red, blue, true)),
	}
}

// findVideoMatrices returns nil unless m and r are among the constants.
func findVideoMatrices(m Matrix, r Range) *matrixPair {
	if m > BT709 || r > FullRange {
		return nil
	}
	return &videoMatrices[m][r]
}

// NV12 is a 4:2:0 frame with a luma plane and a plane of (U, V) pairs, as most hardware decoders give.
//
// The luma of (x, y) is Y[(y-Rect.Min.Y)*YStride + x-Rect.Min.X], and its chroma starts at
// UV[(y>>1-Rect.Min.Y>>1)*UVStride + (x>>1-Rect.Min.X>>1)*2].
type NV12 struct {
	Y, UV             []uint8
	YStride, UVStride int
	Rect              image.Rectangle
	Matrix            Matrix
	Range             Range
}

// ColorModel returns [color.RGBAModel].
func (p *NV12) ColorModel() color.Model { return color.RGBAModel }

// Bounds returns p.Rect.
func (p *NV12) Bounds() image.Rectangle { return p.Rect }

// Opaque returns true.
func (p *NV12) Opaque() bool { return true }

// At returns [NV12.RGBAAt].
func (p *NV12) At(x, y int) color.Color { return p.RGBAAt(x, y) }

// RGBA64At returns [NV12.RGBAAt] with 16-bit channels.
func (p *NV12) RGBA64At(x, y int) color.RGBA64 { return widenColor(p.RGBAAt(x, y)) }

// RGBAAt returns the color at (x, y), or zero if that pixel is outside Rect or a plane.
func (p *NV12) RGBAAt(x, y int) color.RGBA {
	luma, uv := p.seekPixel(x, y)
	return convertSamples(p.Matrix, p.Range, luma, uv, getSuffix(uv, 1))
}

// SubImage returns the part of p within r, which shares its samples.
func (p *NV12) SubImage(r image.Rectangle) image.Image {
	sub := *p
	sub.Rect = r.Intersect(p.Rect)
	sub.Y, sub.UV = p.seekPixel(sub.Rect.Min.X, sub.Rect.Min.Y)
	return &sub
}

func (p *NV12) seekPixel(x, y int) (luma, uv []uint8) {
	return seekLuma(p.Y, p.YStride, p.Rect, x, y), seekCell(p.UV, p.UVStride, p.Rect, x, y, 1, 2)
}

// NV21 is [NV12] with (V, U) pairs, as Android cameras give.
type NV21 struct {
	Y, VU             []uint8
	YStride, VUStride int
	Rect              image.Rectangle
	Matrix            Matrix
	Range             Range
}

// ColorModel returns [color.RGBAModel].
func (p *NV21) ColorModel() color.Model { return color.RGBAModel }

// Bounds returns p.Rect.
func (p *NV21) Bounds() image.Rectangle { return p.Rect }

// Opaque returns true.
func (p *NV21) Opaque() bool { return true }

// At returns [NV21.RGBAAt].
func (p *NV21) At(x, y int) color.Color { return p.RGBAAt(x, y) }

// RGBA64At returns [NV21.RGBAAt] with 16-bit channels.
func (p *NV21) RGBA64At(x, y int) color.RGBA64 { return widenColor(p.RGBAAt(x, y)) }

// RGBAAt returns the color at (x, y), or zero if that pixel is outside Rect or a plane.
func (p *NV21) RGBAAt(x, y int) color.RGBA {
	luma, vu := p.seekPixel(x, y)
	return convertSamples(p.Matrix, p.Range, luma, getSuffix(vu, 1), vu)
}

// SubImage returns the part of p within r, which shares its samples.
func (p *NV21) SubImage(r image.Rectangle) image.Image {
	sub := *p
	sub.Rect = r.Intersect(p.Rect)
	sub.Y, sub.VU = p.seekPixel(sub.Rect.Min.X, sub.Rect.Min.Y)
	return &sub
}

func (p *NV21) seekPixel(x, y int) (luma, vu []uint8) {
	return seekLuma(p.Y, p.YStride, p.Rect, x, y), seekCell(p.VU, p.VUStride, p.Rect, x, y, 1, 2)
}

// I420 is a 4:2:0 frame with three planes, also known as yuv420p. A YV12 frame is an I420 whose V
// precedes U in memory.
//
// The luma of (x, y) is Y[(y-Rect.Min.Y)*YStride + x-Rect.Min.X], and its chroma is at
// U[(y>>1-Rect.Min.Y>>1)*UStride + x>>1-Rect.Min.X>>1] and likewise in V.
type I420 struct {
	Y, U, V                   []uint8
	YStride, UStride, VStride int
	Rect                      image.Rectangle
	Matrix                    Matrix
	Range                     Range
}

// ColorModel returns [color.RGBAModel].
func (p *I420) ColorModel() color.Model { return color.RGBAModel }

// Bounds returns p.Rect.
func (p *I420) Bounds() image.Rectangle { return p.Rect }

// Opaque returns true.
func (p *I420) Opaque() bool { return true }

// At returns [I420.RGBAAt].
func (p *I420) At(x, y int) color.Color { return p.RGBAAt(x, y) }

// RGBA64At returns [I420.RGBAAt] with 16-bit channels.
func (p *I420) RGBA64At(x, y int) color.RGBA64 { return widenColor(p.RGBAAt(x, y)) }

// RGBAAt returns the color at (x, y), or zero if that pixel is outside Rect or a plane.
func (p *I420) RGBAAt(x, y int) color.RGBA {
	luma, u, v := p.seekPixel(x, y)
	return convertSamples(p.Matrix, p.Range, luma, u, v)
}

// SubImage returns the part of p within r, which shares its samples.
func (p *I420) SubImage(r image.Rectangle) image.Image {
	sub := *p
	sub.Rect = r.Intersect(p.Rect)
	sub.Y, sub.U, sub.V = p.seekPixel(sub.Rect.Min.X, sub.Rect.Min.Y)
	return &sub
}

func (p *I420) seekPixel(x, y int) (luma, u, v []uint8) {
	return seekLuma(p.Y, p.YStride, p.Rect, x, y), seekCell(p.U, p.UStride, p.Rect, x, y, 1, 1), seekCell(p.V, p.VStride, p.Rect, x, y, 1, 1)
}

// YUYV is a packed 4:2:2 frame, also known as YUY2, as most USB cameras give. Each pair of pixels,
// from an even x on, is the bytes Y, U, Y, V. A row consists of whole pairs, even if Rect cuts one.
//
// The pair of (x, y) starts at Pix[(y-Rect.Min.Y)*Stride + (x>>1-Rect.Min.X>>1)*4].
type YUYV struct {
	Pix    []uint8
	Stride int
	Rect   image.Rectangle
	Matrix Matrix
	Range  Range
}

// ColorModel returns [color.RGBAModel].
func (p *YUYV) ColorModel() color.Model { return color.RGBAModel }

// Bounds returns p.Rect.
func (p *YUYV) Bounds() image.Rectangle { return p.Rect }

// Opaque returns true.
func (p *YUYV) Opaque() bool { return true }

// At returns [YUYV.RGBAAt].
func (p *YUYV) At(x, y int) color.Color { return p.RGBAAt(x, y) }

// RGBA64At returns [YUYV.RGBAAt] with 16-bit channels.
func (p *YUYV) RGBA64At(x, y int) color.RGBA64 { return widenColor(p.RGBAAt(x, y)) }

// RGBAAt returns the color at (x, y), or zero if that pixel is outside Rect or a plane.
func (p *YUYV) RGBAAt(x, y int) color.RGBA {
	pair := p.seekPixel(x, y)
	return convertSamples(p.Matrix, p.Range, getSuffix(pair, x&1*2), getSuffix(pair, 1), getSuffix(pair, 3))
}

// SubImage returns the part of p within r, which shares its samples.
func (p *YUYV) SubImage(r image.Rectangle) image.Image {
	sub := *p
	sub.Rect = r.Intersect(p.Rect)
	sub.Pix = p.seekPixel(sub.Rect.Min.X, sub.Rect.Min.Y)
	return &sub
}

func (p *YUYV) seekPixel(x, y int) (pair []uint8) {
	return seekCell(p.Pix, p.Stride, p.Rect, x, y, 0, 4)
}

// seekLuma returns a luma plane from the sample of (x, y) on, or nil if that is outside rect.
func seekLuma(data []uint8, stride int, rect image.Rectangle, x, y int) []uint8 {
	return (&packedFields{data, stride, rect}).seekPixel(x, y, 1)
}

// seekCell is seekLuma for a plane with a sample of sampleBytes for two columns and 1<<rowShift rows.
func seekCell(data []uint8, stride int, rect image.Rectangle, x, y, rowShift, sampleBytes int) []uint8 {
	if !image.Pt(x, y).In(rect) {
		return nil
	}
	return getSuffix(data, (y>>rowShift-rect.Min.Y>>rowShift)*stride+(x>>1-rect.Min.X>>1)*sampleBytes)
}

// convertSamples returns the color of the first sample of each slice, or zero if one has none.
func convertSamples(m Matrix, r Range, luma, u, v []uint8) color.RGBA {
	matrices := findVideoMatrices(m, r)
	if matrices == nil || len(luma) == 0 || len(u) == 0 || len(v) == 0 {
		return color.RGBA{}
	}
	rgb := matrices.rgb.ConvertVideo(luma[0], v[0], u[0])
	return color.RGBA{rgb[0], rgb[1], rgb[2], math.MaxUint8}
}
