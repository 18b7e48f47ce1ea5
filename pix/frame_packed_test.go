package pix_test

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/strided/strided/pix"
)

func TestPackedFramesStoreTheirByteOrder(t *testing.T) {
	r, c := image.Rect(4, 4, 5, 5), color.RGBA{1, 2, 3, 4}
	for img, expected := range map[draw.Image][]byte{
		pix.NewBGRA(r): {3, 2, 1, 4}, pix.NewBGRX(r): {3, 2, 1, 255}, pix.NewRGB24(r): {1, 2, 3}, pix.NewBGR24(r): {3, 2, 1},
	} {
		img.Set(4, 4, c)
		img.Set(5, 4, color.White)
		assert.Equal(t, expected, listPlanes(img)[0].Bytes(), describeImage(img))
		assert.Equal(t, img.ColorModel().Convert(c), img.At(4, 4), describeImage(img))
	}
	assert.Equal(t, color.RGBA{3, 2, 1, 255}, (&pix.BGRX{Pix: []byte{1, 2, 3, 0}, Rect: r}).At(4, 4))
}

func TestConstructorRejectsOverflow(t *testing.T) {
	assert.Panics(t, func() { pix.NewRGB24(image.Rect(0, 0, math.MaxInt/2, 2)) })
}
