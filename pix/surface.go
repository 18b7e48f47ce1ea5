package pix

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"reflect"
	"slices"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/run"
)

// An encoding is the meaning of an image's samples.
type encoding uint8

const (
	encodingUnknown encoding = iota // accessible only through the image's methods
	encodingRGB                     // 8-bit red, green, blue and perhaps alpha
	encodingChroma                  // 8-bit luma, chroma and perhaps alpha
	encodingGray
	encodingAlpha
	encodingCMYK
	encodingPaletted
	encodingRGBA16 // this and the following have big-endian 16-bit samples
	encodingGray16
	encodingAlpha16
)

// An alphaMode tells whether colors are multiplied by their alpha.
type alphaMode uint8

const (
	alphaPremultiplied alphaMode = iota
	alphaStraight
)

// A pixelType describes the pixels of a surface. Two images of one Go type have equal pixel types.
type pixelType struct {
	encoding encoding
	format   kernel.PixelFormat // of encodingRGB and encodingChroma; Planar for encodingGray
	hasAlpha bool
	// alphaMode also applies to a destination without alpha: it stores the colors in this mode.
	alphaMode alphaMode
	isBGR     bool
}

func (t pixelType) is16Bit() bool { return t.encoding >= encodingRGBA16 }

// A surface is the memory of an image or of a scratch block, in one form for all types.
type surface struct {
	pixelType
	rect       image.Rectangle
	planes     [4]plane // as in the kernel format; alpha is plane 3
	planeCount int
	chroma     chromaSampling
	palette    color.Palette
}

// A window is the pixels of a surface from an offset on. The offset is relative to rect.Min.
type window struct {
	*surface
	image.Point
}

// packedFields are the fields of every image type with one plane, so that it converts to each.
type packedFields struct {
	Pix    []uint8
	Stride int
	Rect   image.Rectangle
}

// A packedType describes an image type with one plane.
type packedType struct {
	pixelType
	pixelBytes int
	// wrap returns the image of this type with fields f. Only a Paletted image uses the palette.
	wrap func(f *packedFields, palette color.Palette) image.Image
}

func newPackedType[T ~struct {
	Pix    []uint8
	Stride int
	Rect   image.Rectangle
}](pixelBytes int, t pixelType) *packedType {
	return &packedType{t, pixelBytes, func(f *packedFields, _ color.Palette) image.Image { return any(new(T(*f))).(image.Image) }}
}

var (
	typeAlpha    = newPackedType[image.Alpha](1, pixelType{encoding: encodingAlpha, hasAlpha: true})
	typeAlpha16  = newPackedType[image.Alpha16](2, pixelType{encoding: encodingAlpha16, hasAlpha: true})
	typeGray     = newPackedType[image.Gray](1, pixelType{encoding: encodingGray})
	typeGray16   = newPackedType[image.Gray16](2, pixelType{encoding: encodingGray16})
	typeCMYK     = newPackedType[image.CMYK](4, pixelType{encoding: encodingCMYK})
	typeRGBA64   = newPackedType[image.RGBA64](8, pixelType{encoding: encodingRGBA16, hasAlpha: true})
	typeNRGBA64  = newPackedType[image.NRGBA64](8, pixelType{encoding: encodingRGBA16, hasAlpha: true, alphaMode: alphaStraight})
	typeRGBA     = newPackedType[image.RGBA](4, pixelType{encoding: encodingRGB, format: kernel.Packed4, hasAlpha: true})
	typeNRGBA    = newPackedType[image.NRGBA](4, pixelType{encoding: encodingRGB, format: kernel.Packed4, hasAlpha: true, alphaMode: alphaStraight})
	typeBGRA     = newPackedType[BGRA](4, pixelType{encoding: encodingRGB, format: kernel.Packed4, hasAlpha: true, isBGR: true})
	typeBGRX     = newPackedType[BGRX](4, pixelType{encoding: encodingRGB, format: kernel.Packed4, isBGR: true})
	typeRGB24    = newPackedType[RGB24](3, pixelType{encoding: encodingRGB, format: kernel.Packed3})
	typeBGR24    = newPackedType[BGR24](3, pixelType{encoding: encodingRGB, format: kernel.Packed3, isBGR: true})
	typePaletted = &packedType{pixelType{encoding: encodingPaletted, hasAlpha: true}, 1, func(f *packedFields, palette color.Palette) image.Image {
		return &image.Paletted{Pix: f.Pix, Stride: f.Stride, Rect: f.Rect, Palette: palette}
	}}
)

// findPackedType returns the type and the fields of an image with one plane and no palette, or else nil.
func findPackedType(img image.Image) (*packedType, *packedFields) {
	switch m := img.(type) {
	case *image.Alpha:
		return typeAlpha, (*packedFields)(m)
	case *image.Alpha16:
		return typeAlpha16, (*packedFields)(m)
	case *image.Gray:
		return typeGray, (*packedFields)(m)
	case *image.Gray16:
		return typeGray16, (*packedFields)(m)
	case *image.CMYK:
		return typeCMYK, (*packedFields)(m)
	case *image.RGBA64:
		return typeRGBA64, (*packedFields)(m)
	case *image.NRGBA64:
		return typeNRGBA64, (*packedFields)(m)
	case *image.RGBA:
		return typeRGBA, (*packedFields)(m)
	case *image.NRGBA:
		return typeNRGBA, (*packedFields)(m)
	case *BGRA:
		return typeBGRA, (*packedFields)(m)
	case *BGRX:
		return typeBGRX, (*packedFields)(m)
	case *RGB24:
		return typeRGB24, (*packedFields)(m)
	case *BGR24:
		return typeBGR24, (*packedFields)(m)
	}
	return nil, nil
}

// describe sets s, which is zero, to the surface of img, and validates it. imageName is the parameter, for errors.
// It returns the type of an image with one plane, or else nil.
func (s *surface) describe(img image.Image, imageName string) (t *packedType, err error) {
	if v := reflect.ValueOf(img); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil, fmt.Errorf("%w: %s is nil", ErrMalformed, imageName)
	}
	s.rect = img.Bounds()
	if size := s.rect.Size(); s.rect != s.rect.Canon() || size.X < 0 || size.Y < 0 {
		return nil, fmt.Errorf("%w: %s has bounds %v, expected Min <= Max and a size that fits an int", ErrMalformed, imageName, s.rect)
	}
	t, fields := findPackedType(img)
	if t != nil {
		s.setPacked(t, fields)
	} else if m, ok := img.(*image.Paletted); ok {
		t, s.palette = typePaletted, m.Palette
		s.setPacked(t, &packedFields{m.Pix, m.Stride, m.Rect})
	} else if err := s.describeChroma(img, imageName); err != nil {
		return nil, err
	}
	for i := range s.planeCount {
		if err := s.planes[i].validate(imageName); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// reset makes s zero, and writes only the planes that it has. A tuple assignment of the
// structs would copy them through the stack.
func (s *surface) reset() {
	for i := range s.planeCount {
		s.planes[i] = plane{}
	}
	s.pixelType = pixelType{}
	s.rect = image.Rectangle{}
	s.chroma = chromaSampling{}
	s.planeCount, s.palette = 0, nil
}

func (s *surface) setPacked(t *packedType, f *packedFields) {
	s.pixelType = t.pixelType
	s.rect = f.Rect
	s.planeCount = 1
	p := &s.planes[0]
	p.fieldName, p.data, p.stride, p.sampleBytes = "Pix", f.Pix, f.Stride, t.pixelBytes
	p.size.X, p.size.Y = f.Rect.Dx(), f.Rect.Dy()
}

// describeSource is describe for an image whose colors are read. A Uniform image takes the given size.
func (s *surface) describeSource(src image.Image, uniformSize image.Point) error {
	if _, err := s.describe(src, "src"); err != nil {
		return err
	}
	if m, ok := src.(*image.Uniform); ok {
		if m.C == nil {
			return fmt.Errorf("%w: src.C is nil", ErrMalformed)
		}
		s.rect = image.Rectangle{Max: uniformSize}
	}
	if s.encoding != encodingPaletted || s.rect.Empty() {
		return nil
	}
	for y := 0; y < s.rect.Dy() && len(s.palette) < paletteCapacity; y++ {
		if index := slices.Max(s.planes[0].getRow(0, y, s.rect.Dx())); int(index) >= len(s.palette) {
			return fmt.Errorf("%w: src has index %d in row %d, expected less than len(src.Palette) = %d", ErrMalformed, index, s.rect.Min.Y+y, len(s.palette))
		}
	}
	return s.validatePalette("src")
}

// paletteCapacity is the number of colors that a byte can index.
const paletteCapacity = 256

func (s *surface) validatePalette(imageName string) error {
	if i := slices.IndexFunc(s.palette, func(c color.Color) bool { return c == nil }); i >= 0 {
		return fmt.Errorf("%w: %s.Palette[%d] is nil", ErrMalformed, imageName, i)
	}
	return nil
}

// describeDestination is describe for an image whose colors are written.
func (s *surface) describeDestination(dst image.Image) (*packedType, error) {
	t, err := s.describe(dst, "dst")
	if err != nil {
		return nil, err
	}
	return t, s.validatePalette("dst")
}

// mayOverlap reports whether a plane of s may share a byte with p. Neither is empty.
func (s *surface) mayOverlap(p *plane) bool {
	for i := range s.planeCount {
		if s.planes[i].mayOverlap(p) {
			return true
		}
	}
	return false
}

// countBytes returns the size of the samples of s, without the padding of its rows.
func (s *surface) countBytes() (byteCount int) {
	for i := range s.planeCount {
		byteCount += s.planes[i].getRowBytes() * s.planes[i].size.Y
	}
	return byteCount
}

// isDense reports whether s has no chroma, and no padding between its rows.
func (s *surface) isDense() bool {
	return s.encoding != encodingChroma && s.planes[0].stride == s.planes[0].getRowBytes()
}

// moveToBuffer copies the planes of s, which is not empty, to a buffer and makes s refer to that.
// The caller must Put the buffer.
func (s *surface) moveToBuffer(workerLimit int) *run.Buffer {
	buffer := run.GetBuffer(s.countBytes())
	free := buffer.Bytes
	for i := range s.planeCount {
		p := &s.planes[i]
		original := *p
		p.stride = p.getRowBytes()
		p.data, free = free[:p.stride*p.size.Y], free[p.stride*p.size.Y:]
		copyPlane(p, &original, workerLimit)
	}
	return buffer
}

// allocateImage sets s to a temporary image of type t, and returns it. If isUniform, all rows share
// their memory, and the image is only the first. The caller must Put the buffer.
func (s *surface) allocateImage(t *packedType, rect image.Rectangle, palette color.Palette, isUniform bool) (draw.Image, *run.Buffer) {
	f := packedFields{Stride: rect.Dx() * t.pixelBytes, Rect: rect}
	if isUniform {
		f.Rect.Max.Y = rect.Min.Y + 1
	}
	buffer := run.GetBuffer(f.Stride * f.Rect.Dy())
	f.Pix = buffer.Bytes
	*s = surface{palette: palette}
	if s.setPacked(t, &f); isUniform {
		s.rect, s.planes[0].size, s.planes[0].stride = rect, rect.Size(), 0
	}
	return t.wrap(&f, palette).(draw.Image), buffer
}
