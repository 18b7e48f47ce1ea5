package pix_test

import (
	"image"
	"image/color"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/pix"
)

func TestViewAddressesEachPixel(t *testing.T) {
	r, crop := image.Rect(-2, 1, 7, 8), image.Rect(-1, 3, 4, 6)
	for _, img := range newPackedImages(r) {
		whole := listPlanes(img)[0].Bytes()
		pixelBytes := len(whole) / (r.Dx() * r.Dy())
		data, l, err := pix.View(img.SubImage(crop))
		require.NoError(t, err)
		require.Equal(t, []int{3, 5, pixelBytes}, l.Dimensions())
		for y := range 3 {
			for x := range 5 {
				assert.Same(t, &whole[((y+2)*r.Dx()+x+2)*pixelBytes-1], &data[l.At(y, x, pixelBytes-1)])
			}
		}
	}
	_, _, err := pix.View(image.NewYCbCr(r, image.YCbCrSubsampleRatio420))
	require.ErrorIs(t, err, pix.ErrFormat)
}

func TestRGBAddressesEachChannel(t *testing.T) {
	for _, img := range newPackedImages(image.Rect(0, 0, 6, 5)) {
		data, l, err := pix.RGB(img.SubImage(image.Rect(2, 1, 6, 4)))
		var expected []byte
		switch c := img.At(5, 2).(type) {
		case color.RGBA:
			expected = []byte{c.R, c.G, c.B}
		case color.NRGBA:
			expected = []byte{c.R, c.G, c.B}
		case color.Gray:
			expected = []byte{c.Y, c.Y, c.Y}
		}
		if _, isPaletted := img.(*image.Paletted); isPaletted || expected == nil {
			require.ErrorIs(t, err, pix.ErrFormat)
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, []int{3, 4, 3}, l.Dimensions())
		assert.Equal(t, expected, []byte{data[l.At(1, 3, 0)], data[l.At(1, 3, 1)], data[l.At(1, 3, 2)]})
	}
}

func TestWritingThroughOpaqueRGBGivesVisiblePixels(t *testing.T) {
	r, crop := image.Rect(0, 0, 6, 5), image.Rect(2, 1, 5, 4)
	for _, img := range []subImager{image.NewRGBA(r), image.NewNRGBA(r), pix.NewBGRA(r), pix.NewBGRX(r), pix.NewBGR24(r)} {
		outside := img.At(5, 3)
		data, l, err := pix.OpaqueRGB(img.SubImage(crop))
		require.NoError(t, err)
		require.NoError(t, strided.Fill(data, l.Select(2, 0), 200))
		assert.Equal(t, color.RGBA{200, 0, 0, 255}, color.RGBAModel.Convert(img.At(4, 3)), describeImage(img))
		assert.Equal(t, outside, img.At(5, 3))
	}
	_, _, err := pix.OpaqueRGB(image.NewRGBA(image.Rectangle{}))
	require.NoError(t, err)
	_, _, err = pix.OpaqueRGB(image.NewGray(r))
	require.ErrorIs(t, err, pix.ErrFormat)
}
