package pix

import (
	"image"
	"image/color"
	"math"

	"github.com/strided/strided/internal/intmath"
)

// BGRA is an image whose pixels are the bytes blue, green, red and alpha. As in [image.RGBA], the
// colors are premultiplied by alpha. Use [BGRX] if the fourth byte is undefined.
type BGRA struct {
	// The pixel at (x, y) starts at Pix[(y-Rect.Min.Y)*Stride + (x-Rect.Min.X)*4].
	Pix    []uint8
	Stride int
	Rect   image.Rectangle
}

// NewBGRA allocates an image with the bounds r. Like [image.NewRGBA], it panics if r is too large.
func NewBGRA(r image.Rectangle) *BGRA { return (*BGRA)(allocatePacked(r, 4)) }

// ColorModel returns [color.RGBAModel].
func (p *BGRA) ColorModel() color.Model { return color.RGBAModel }

// Bounds returns p.Rect.
func (p *BGRA) Bounds() image.Rectangle { return p.Rect }

// At returns [BGRA.RGBAAt].
func (p *BGRA) At(x, y int) color.Color { return p.RGBAAt(x, y) }

// RGBA64At returns [BGRA.RGBAAt] with 16-bit channels.
func (p *BGRA) RGBA64At(x, y int) color.RGBA64 { return widenColor(p.RGBAAt(x, y)) }

// RGBAAt returns the color at (x, y), or zero if that pixel is outside Rect or Pix.
func (p *BGRA) RGBAAt(x, y int) color.RGBA { return (*packedFields)(p).getColor(typeBGRA, x, y) }

// Set is [BGRA.SetRGBA64] for any color.
func (p *BGRA) Set(x, y int, c color.Color) { p.SetRGBA64(x, y, toRGBA64(c)) }

// SetRGBA64 sets the color at (x, y), unless that pixel is outside Rect or Pix.
func (p *BGRA) SetRGBA64(x, y int, c color.RGBA64) { (*packedFields)(p).setColor(typeBGRA, x, y, c) }

// SubImage returns the part of p within r, which shares its pixels.
func (p *BGRA) SubImage(r image.Rectangle) image.Image { return (*BGRA)((*packedFields)(p).crop(r, 4)) }

// BGRX is an opaque image whose pixels are the bytes blue, green and red, and one that is unused, as in
// most screen captures. That byte is ignored when read, and written as 255.
type BGRX struct {
	// The pixel at (x, y) starts at Pix[(y-Rect.Min.Y)*Stride + (x-Rect.Min.X)*4].
	Pix    []uint8
	Stride int
	Rect   image.Rectangle
}

// NewBGRX allocates an image with the bounds r. Like [image.NewRGBA], it panics if r is too large.
func NewBGRX(r image.Rectangle) *BGRX { return (*BGRX)(allocatePacked(r, 4)) }

// ColorModel returns the model that composites a color over black.
func (p *BGRX) ColorModel() color.Model { return opaqueModel }

// Bounds returns p.Rect.
func (p *BGRX) Bounds() image.Rectangle { return p.Rect }

// At returns [BGRX.RGBAAt].
func (p *BGRX) At(x, y int) color.Color { return p.RGBAAt(x, y) }

// RGBA64At returns [BGRX.RGBAAt] with 16-bit channels.
func (p *BGRX) RGBA64At(x, y int) color.RGBA64 { return widenColor(p.RGBAAt(x, y)) }

// RGBAAt returns the color at (x, y), or zero if that pixel is outside Rect or Pix.
func (p *BGRX) RGBAAt(x, y int) color.RGBA { return (*packedFields)(p).getColor(typeBGRX, x, y) }

// Set is [BGRX.SetRGBA64] for any color.
func (p *BGRX) Set(x, y int, c color.Color) { p.SetRGBA64(x, y, toRGBA64(c)) }

// SetRGBA64 sets the color at (x, y), unless that pixel is outside Rect or Pix.
func (p *BGRX) SetRGBA64(x, y int, c color.RGBA64) { (*packedFields)(p).setColor(typeBGRX, x, y, c) }

// SubImage returns the part of p within r, which shares its pixels.
func (p *BGRX) SubImage(r image.Rectangle) image.Image { return (*BGRX)((*packedFields)(p).crop(r, 4)) }

// Opaque returns true.
func (p *BGRX) Opaque() bool { return true }

// RGB24 is an opaque image whose pixels are the bytes red, green and blue.
type RGB24 struct {
	// The pixel at (x, y) starts at Pix[(y-Rect.Min.Y)*Stride + (x-Rect.Min.X)*3].
	Pix    []uint8
	Stride int
	Rect   image.Rectangle
}

// NewRGB24 allocates an image with the bounds r. Like [image.NewRGBA], it panics if r is too large.
func NewRGB24(r image.Rectangle) *RGB24 { return (*RGB24)(allocatePacked(r, 3)) }

// ColorModel returns the model that composites a color over black.
func (p *RGB24) ColorModel() color.Model { return opaqueModel }

// Bounds returns p.Rect.
func (p *RGB24) Bounds() image.Rectangle { return p.Rect }

// At returns [RGB24.RGBAAt].
func (p *RGB24) At(x, y int) color.Color { return p.RGBAAt(x, y) }

// RGBA64At returns [RGB24.RGBAAt] with 16-bit channels.
func (p *RGB24) RGBA64At(x, y int) color.RGBA64 { return widenColor(p.RGBAAt(x, y)) }

// RGBAAt returns the color at (x, y), or zero if that pixel is outside Rect or Pix.
func (p *RGB24) RGBAAt(x, y int) color.RGBA { return (*packedFields)(p).getColor(typeRGB24, x, y) }

// Set is [RGB24.SetRGBA64] for any color.
func (p *RGB24) Set(x, y int, c color.Color) { p.SetRGBA64(x, y, toRGBA64(c)) }

// SetRGBA64 sets the color at (x, y), unless that pixel is outside Rect or Pix.
func (p *RGB24) SetRGBA64(x, y int, c color.RGBA64) { (*packedFields)(p).setColor(typeRGB24, x, y, c) }

// SubImage returns the part of p within r, which shares its pixels.
func (p *RGB24) SubImage(r image.Rectangle) image.Image {
	return (*RGB24)((*packedFields)(p).crop(r, 3))
}

// Opaque returns true.
func (p *RGB24) Opaque() bool { return true }

// BGR24 is an opaque image whose pixels are the bytes blue, green and red, as in OpenCV.
type BGR24 struct {
	// The pixel at (x, y) starts at Pix[(y-Rect.Min.Y)*Stride + (x-Rect.Min.X)*3].
	Pix    []uint8
	Stride int
	Rect   image.Rectangle
}

// NewBGR24 allocates an image with the bounds r. Like [image.NewRGBA], it panics if r is too large.
func NewBGR24(r image.Rectangle) *BGR24 { return (*BGR24)(allocatePacked(r, 3)) }

// ColorModel returns the model that composites a color over black.
func (p *BGR24) ColorModel() color.Model { return opaqueModel }

// Bounds returns p.Rect.
func (p *BGR24) Bounds() image.Rectangle { return p.Rect }

// At returns [BGR24.RGBAAt].
func (p *BGR24) At(x, y int) color.Color { return p.RGBAAt(x, y) }

// RGBA64At returns [BGR24.RGBAAt] with 16-bit channels.
func (p *BGR24) RGBA64At(x, y int) color.RGBA64 { return widenColor(p.RGBAAt(x, y)) }

// RGBAAt returns the color at (x, y), or zero if that pixel is outside Rect or Pix.
func (p *BGR24) RGBAAt(x, y int) color.RGBA { return (*packedFields)(p).getColor(typeBGR24, x, y) }

// Set is [BGR24.SetRGBA64] for any color.
func (p *BGR24) Set(x, y int, c color.Color) { p.SetRGBA64(x, y, toRGBA64(c)) }

// SetRGBA64 sets the color at (x, y), unless that pixel is outside Rect or Pix.
func (p *BGR24) SetRGBA64(x, y int, c color.RGBA64) { (*packedFields)(p).setColor(typeBGR24, x, y, c) }

// SubImage returns the part of p within r, which shares its pixels.
func (p *BGR24) SubImage(r image.Rectangle) image.Image {
	return (*BGR24)((*packedFields)(p).crop(r, 3))
}

// Opaque returns true.
func (p *BGR24) Opaque() bool { return true }

var opaqueModel = color.ModelFunc(func(c color.Color) color.Color {
	rgba := narrowColor(toRGBA64(c))
	rgba.A = math.MaxUint8
	return rgba
})

func allocatePacked(r image.Rectangle, pixelBytes int) *packedFields {
	stride, strideFits := intmath.MulChecked(r.Dx(), pixelBytes)
	totalBytes, totalFits := intmath.MulChecked(stride, r.Dy())
	if r.Dx() < 0 || r.Dy() < 0 || !strideFits || !totalFits {
		panic("pix: r = " + r.String() + " has a negative size, or more bytes than an int can count")
	}
	return &packedFields{make([]uint8, totalBytes), stride, r}
}

// getSuffix returns data from an offset on, or nil if that is out of range.
func getSuffix(data []uint8, offset int) []uint8 {
	if uint(offset) > uint(len(data)) {
		return nil
	}
	return data[offset:]
}

// seekPixel returns Pix from the pixel at (x, y) on, or nil if that is outside Rect.
func (f *packedFields) seekPixel(x, y, pixelBytes int) []uint8 {
	if !image.Pt(x, y).In(f.Rect) {
		return nil
	}
	return getSuffix(f.Pix, (y-f.Rect.Min.Y)*f.Stride+(x-f.Rect.Min.X)*pixelBytes)
}

func (f *packedFields) getColor(t *packedType, x, y int) color.RGBA {
	pixel := f.seekPixel(x, y, t.pixelBytes)
	if len(pixel) < t.pixelBytes {
		return color.RGBA{}
	}
	c := color.RGBA{pixel[0], pixel[1], pixel[2], math.MaxUint8}
	if t.isBGR {
		c.R, c.B = c.B, c.R
	}
	if t.hasAlpha {
		c.A = pixel[3]
	}
	return c
}

func (f *packedFields) setColor(t *packedType, x, y int, wide color.RGBA64) {
	pixel, c := f.seekPixel(x, y, t.pixelBytes), narrowColor(wide)
	if t.isBGR {
		c.R, c.B = c.B, c.R
	}
	if !t.hasAlpha {
		c.A = math.MaxUint8
	}
	if len(pixel) >= t.pixelBytes {
		copy(pixel[:t.pixelBytes], []uint8{c.R, c.G, c.B, c.A})
	}
}

func (f *packedFields) crop(r image.Rectangle, pixelBytes int) *packedFields {
	r = r.Intersect(f.Rect)
	return &packedFields{f.seekPixel(r.Min.X, r.Min.Y, pixelBytes), f.Stride, r}
}
