package pix

import (
	"fmt"
	"image"
	"math"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
)

// View returns img's own bytes, and their layout of shape (height, width, bytes of a pixel).
// Coordinate (0, 0) is the pixel at img.Bounds().Min, in a sub-image too.
//
// It accepts every standard type that has a Pix field, and [BGRA], [BGRX], [RGB24] and [BGR24]. The
// bytes are as that type stores them: 16-bit samples are big-endian, and those of an [image.Paletted] are indices.
func View(img image.Image) ([]byte, layout.Layout, error) {
	var s surface
	t, err := s.describe(img, "img")
	if err != nil {
		return nil, layout.Layout{}, err
	}
	if t == nil {
		return nil, layout.Layout{}, fmt.Errorf("%w: img is a %T, expected a type with packed pixels; Copy and ToTensor accept any type", ErrFormat, img)
	}
	return s.planes[0].data, s.planes[0].getLayout(0, t.pixelBytes, 1), nil
}

// RGB is [View] of the channels red, green and blue, for reading. It accepts an [image.RGBA],
// [image.NRGBA], [image.Gray], [BGRA], [BGRX], [RGB24] or [BGR24]. It omits alpha without undoing
// premultiplication, and repeats a gray pixel's byte. To write colors, use [FromTensor] or [OpaqueRGB].
func RGB(img image.Image) ([]byte, layout.Layout, error) {
	var s surface
	if _, err := s.describe(img, "img"); err != nil {
		return nil, layout.Layout{}, err
	}
	switch p := &s.planes[0]; {
	case s.encoding == encodingGray:
		return p.data, p.getLayout(0, 3, 0), nil
	case s.encoding == encodingRGB && s.isBGR:
		return p.data, p.getLayout(2, 3, -1), nil
	case s.encoding == encodingRGB:
		return p.data, p.getLayout(0, 3, 1), nil
	}
	return nil, layout.Layout{}, fmt.Errorf("%w: img is a %T, expected packed 8-bit RGB or gray pixels; Copy and ToTensor accept any type", ErrFormat, img)
}

// OpaqueRGB is [RGB] for writing: it first sets the alpha of every pixel to 255, so that the colors
// written through the view are visible. It does not accept an [image.Gray].
func OpaqueRGB(img image.Image) ([]byte, layout.Layout, error) {
	var s surface
	if _, err := s.describe(img, "img"); err != nil {
		return nil, layout.Layout{}, err
	}
	if s.encoding != encodingRGB {
		return nil, layout.Layout{}, fmt.Errorf("%w: img is a %T, expected packed 8-bit RGB pixels; FromTensor accepts any type", ErrFormat, img)
	}
	if p := &s.planes[0]; s.hasAlpha {
		if err := strided.Fill(p.data, p.getLayout(3, 1, 1), math.MaxUint8); err != nil {
			return nil, layout.Layout{}, err
		}
	}
	return RGB(img)
}
