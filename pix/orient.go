package pix

import (
	"fmt"
	"image"
	"slices"

	"github.com/strided/strided"
)

// An orientation mirrors the stored image's axes, and then may transpose them.
type orientation struct{ flipsX, flipsY, transposes bool }

// orientations is indexed by EXIF orientation.
var orientations = [...]orientation{
	2: {flipsX: true},
	3: {flipsX: true, flipsY: true},
	4: {flipsY: true},
	5: {transposes: true},
	6: {flipsY: true, transposes: true},
	7: {flipsX: true, flipsY: true, transposes: true},
	8: {flipsX: true, transposes: true},
}

// Orient returns img as it is to be displayed, given the orientation from its EXIF data:
//
//	0, 1 unchanged              5 transposed
//	2 mirrored left to right    6 rotated 90° clockwise
//	3 rotated 180°              7 transposed, then rotated 180°
//	4 mirrored top to bottom    8 rotated 90° counterclockwise
//
// The result is a new image with its origin at (0, 0), and every pixel has exactly the color that it
// had. Orient accepts each image type of package image and of this package. The result has the same
// type, except that a YUV frame gives an [image.RGBA].
//
// A YCbCr image keeps its subsampling, transformed with it, where that can represent the same colors.
// Otherwise chroma samples are repeated: 4:2:0 of odd width, mirrored left to right, becomes 4:4:0.
func Orient(img image.Image, exifOrientation int) (image.Image, error) {
	if exifOrientation < 0 || exifOrientation >= len(orientations) {
		return nil, fmt.Errorf("%w: exifOrientation = %d, expected 0 to 8", ErrOrientation, exifOrientation)
	}
	var s surface
	t, err := s.describe(img, "img")
	if err != nil {
		return nil, err
	}
	o := orientations[exifOrientation]
	switch m := img.(type) {
	case *image.Uniform:
		return image.NewUniform(m.C), nil
	case image.Rectangle:
		return o.transformBounds(m.Size()), nil
	case *image.YCbCr, *image.NYCbCrA:
		return o.transformYCbCr(&s)
	case *NV12, *NV21, *I420, *YUYV:
		converted := image.NewRGBA(s.rect)
		if err := Copy(converted, img); err != nil {
			return nil, err
		}
		return Orient(converted, exifOrientation)
	}
	if t == nil {
		return nil, fmt.Errorf("%w: img is a %T, expected a type of package image or pix; Copy converts any type", ErrFormat, img)
	}
	fields, err := o.transformPlane(&s.planes[0])
	if err != nil {
		return nil, err
	}
	return t.wrap(&fields, slices.Clone(s.palette)), nil
}

func (o orientation) transformBounds(size image.Point) image.Rectangle {
	if o.transposes {
		size.X, size.Y = size.Y, size.X
	}
	return image.Rectangle{Max: size}
}

func (o orientation) transformPlane(p *plane) (packedFields, error) {
	from := p.getLayout(0, p.sampleBytes, 1)
	if o.flipsY {
		from = from.Flip(0)
	}
	if o.flipsX {
		from = from.Flip(1)
	}
	if o.transposes {
		from = from.Transpose(1, 0, 2)
	}
	data, err := strided.Dense(p.data, from)
	bounds := o.transformBounds(p.size)
	return packedFields{data, bounds.Dx() * p.sampleBytes, bounds}, err
}
