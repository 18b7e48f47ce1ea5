package pix_test

import (
	"image"
	"image/color"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/pix"
)

// requireMalformedSource checks that Copy and ToTensor reject src, and write nothing.
func requireMalformedSource(t *testing.T, src image.Image, size image.Point) {
	t.Helper()
	dst := image.NewRGBA(image.Rectangle{Max: size})
	require.ErrorIs(t, pix.Copy(dst, src), pix.ErrMalformed)
	require.ErrorIs(t, pix.ToTensor(dst.Pix, newPlanarLayout(size, 4), src), pix.ErrMalformed)
	require.Equal(t, make([]byte, len(dst.Pix)), dst.Pix)
}

func TestMalformedImagesAreRejected(t *testing.T) {
	r := image.Rect(0, 0, 4, 4)
	for _, img := range []image.Image{
		nil, (*image.RGBA)(nil), (*pix.NV12)(nil),
		&image.Gray{Pix: make([]byte, 16), Stride: 3, Rect: r},
		&image.Gray{Pix: make([]byte, 16), Stride: -4, Rect: r},
		&image.Gray{Pix: make([]byte, 16), Stride: math.MaxInt, Rect: r},
		&image.Gray{Rect: image.Rectangle{Min: r.Max}},
		&image.RGBA{Pix: make([]byte, 16), Rect: image.Rect(0, 0, math.MaxInt, 2)},
		&image.RGBA{Rect: image.Rect(math.MinInt, 0, math.MaxInt, 1)},
		&pix.YUYV{Pix: make([]byte, 16), Rect: image.Rect(0, 0, math.MaxInt, 1)},
		&image.YCbCr{Y: make([]byte, 16), YStride: 4, Rect: r, SubsampleRatio: 9},
		newFrames(r, 2, pix.FullRange)[0], newFrames(r, pix.BT709, 2)[3],
	} {
		requireMalformedSource(t, img, r.Size())
		_, _, err := pix.View(img)
		require.ErrorIs(t, err, pix.ErrMalformed)
		_, _, err = pix.RGB(img)
		require.ErrorIs(t, err, pix.ErrMalformed)
		oriented, err := pix.Orient(img, 6)
		require.ErrorIs(t, err, pix.ErrMalformed)
		assert.Nil(t, oriented)
	}
}

func TestInvalidColorsAreRejected(t *testing.T) {
	r := image.Rect(0, 0, 4, 4)
	paletted := image.NewPaletted(r, color.Palette{color.White, color.Black})
	paletted.Pix[15] = 2
	for _, src := range []image.Image{paletted, image.NewPaletted(r, nil), image.NewPaletted(r, color.Palette{nil}), &image.Uniform{}} {
		requireMalformedSource(t, src, r.Size())
	}
}

func TestShortPlanesAreRejected(t *testing.T) {
	r := image.Rect(1, 1, 8, 6)
	frames := append(newFrames(r, pix.BT601, pix.LimitedRange), newPackedImages(r)[10:]...)
	for i, img := range append(append(frames, image.NewNYCbCrA(r, image.YCbCrSubsampleRatio420)), newPackedImages(r)[:10]...) {
		for _, plane := range listPlanes(img) {
			data := plane.Bytes()
			for _, length := range []int{0, len(data) - 1} {
				plane.SetBytes(data[:length:length])
				requireMalformedSource(t, img, r.Size())
				if i < len(frames) {
					assert.NotPanics(t, func() { drawImage(image.NewRGBA(r), img.SubImage(r.Inset(1))) })
					assert.NotPanics(t, func() { drawImage(image.NewRGBA(r), img) })
				}
			}
			plane.SetBytes(data)
		}
	}
	short := &pix.NV12{Y: make([]byte, 16), YStride: 4, UV: make([]byte, 7), UVStride: 4, Rect: image.Rect(0, 0, 4, 4)}
	assert.EqualError(t, pix.Copy(image.NewRGBA(short.Rect), short),
		"pix: malformed image: len(src.UV) = 7, expected at least 8 for 2 rows of 4 bytes with stride 4")
}
