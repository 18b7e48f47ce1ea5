package main

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/jpeg"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTensorMatchesFormula(t *testing.T) {
	for size, window := range map[image.Point]image.Rectangle{
		{64, 33}: image.Rect(0, 155, 640, 485),
		{9, 64}:  image.Rect(275, 0, 365, 640),
	} {
		photo := image.NewRGBA(image.Rectangle{Max: size})
		for i := range size.X * size.Y {
			x, y := i%size.X, i/size.X
			photo.Set(x, y, color.RGBA{R: uint8(4 * x), G: uint8(4 * y), B: 200, A: 255})
		}
		var file, out bytes.Buffer
		require.NoError(t, jpeg.Encode(&file, photo, nil))
		path := filepath.Join(t.TempDir(), "photo.jpg")
		require.NoError(t, os.WriteFile(path, file.Bytes(), 0o600))

		require.NoError(t, convertFile(&out, path))

		tensor := make([]float32, 3*side*side)
		require.Equal(t, 4*len(tensor), out.Len())
		require.NoError(t, binary.Read(&out, binary.NativeEndian, tensor))
		decoded, err := jpeg.Decode(&file)
		require.NoError(t, err)
		scaled := scaleToFit(decoded)
		for i, actual := range tensor {
			c, p, value := i/side/side, image.Pt(i%side, i/side%side), byte(gray)
			if p.In(window) {
				value = scaled.Pix[scaled.PixOffset(p.X-window.Min.X, p.Y-window.Min.Y)+c]
			}
			if expected := (float32(value)/255 - mean[c]) / std[c]; actual != expected {
				t.Fatalf("channel %d at %v is %v, expected %v", c, p, actual, expected)
			}
		}
	}
}
