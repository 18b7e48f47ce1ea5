// Letterbox converts a JPEG file to the input of a vision model: a normalized 1×3×640×640 float32 tensor,
// with the image scaled to fit and centered between gray bars.
//
//	cd examples && go run ./letterbox photo.jpg > tensor.f32
package main

import (
	"image"
	"image/color"
	"image/jpeg"
	"io"
	"log"
	"os"

	"golang.org/x/image/draw"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/pix"
)

const (
	side = 640
	gray = 114
)

// ImageNet's statistics, for red, green and blue.
var (
	mean = []float32{0.485, 0.456, 0.406}
	std  = []float32{0.229, 0.224, 0.225}
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: letterbox PHOTO.jpg > TENSOR")
	}
	if err := convertFile(os.Stdout, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func convertFile(out io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	photo, err := jpeg.Decode(file)
	if err != nil {
		return err
	}
	tensor := make([]float32, 3*side*side)
	if err := writeLetterbox(tensor, scaleToFit(photo)); err != nil {
		return err
	}
	_, err = strided.Write(out, tensor, layout.RowMajor(len(tensor)))
	return err
}

// scaleToFit scales an image so that its longer side is the tensor's.
func scaleToFit(photo image.Image) *image.RGBA {
	size := photo.Bounds().Size()
	size = size.Mul(side).Div(max(size.X, size.Y, 1))
	scaled := image.NewRGBA(image.Rect(0, 0, max(size.X, 1), max(size.Y, 1)))
	draw.BiLinear.Scale(scaled, scaled.Rect, photo, photo.Bounds(), draw.Src, nil)
	return scaled
}

// writeLetterbox fills the tensor's three planes with gray, and stores img at their center.
func writeLetterbox(tensor []float32, img image.Image) error {
	planes := layout.RowMajor(3, side, side).Transpose(1, 2, 0) // indexed as (y, x, channel)
	normalize := strided.Normalize(2, 255, mean, std)
	if err := pix.ToTensor(tensor, planes, image.NewUniform(color.Gray{Y: gray}), normalize); err != nil {
		return err
	}
	height, width := img.Bounds().Dy(), img.Bounds().Dx()
	window := planes.Subview([]int{(side - height) / 2, (side - width) / 2, 0}, []int{height, width, 3})
	return pix.ToTensor(tensor, window, img, normalize)
}
