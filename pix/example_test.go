package pix_test

import (
	"fmt"
	"image"
	"image/color"
	"log"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/pix"
)

// Convert a decoder's frame to the planes of a model's input, with values from 0 to 1.
func ExampleToTensor() {
	frame := &pix.NV12{
		Y: []byte{16, 235, 235, 16}, YStride: 2, UV: []byte{128, 128}, UVStride: 2,
		Rect: image.Rect(0, 0, 2, 2), Matrix: pix.BT709, Range: pix.LimitedRange,
	}
	input := make([]float32, 3*2*2)
	planes := layout.RowMajor(3, 2, 2).Transpose(1, 2, 0)
	if err := pix.ToTensor(input, planes, frame, strided.Normalize(2, 255, []float32{0}, []float32{1})); err != nil {
		log.Fatal(err)
	}
	fmt.Println(input)
	// Output: [0 1 1 0 0 1 1 0 0 1 1 0]
}

// Convert a model's output, with values from -1 to 1, to an opaque image.
func ExampleFromTensor() {
	output := []float32{-1, 1, 0, 0.5, 2, -3}
	img := image.NewRGBA(image.Rect(0, 0, 2, 1))
	planes, half := layout.RowMajor(3, 1, 2).Transpose(1, 2, 0), []float32{0.5}
	if err := pix.FromTensor(img, output, planes, pix.Denormalize(2, 255, half, half)); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", img.Pix)
	// Output: [0 128 255 255 255 191 0 255]
}

func ExampleCopy() {
	screen := &pix.BGRX{Pix: []byte{10, 20, 30, 0}, Stride: 4, Rect: image.Rect(0, 0, 1, 1)}
	img := image.NewRGBA(screen.Rect)
	if err := pix.Copy(img, screen); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d\n", img.Pix)
	// Output: [30 20 10 255]
}

func ExampleView() {
	img := &image.Gray{Pix: []byte{1, 2, 3, 4, 5, 6}, Stride: 3, Rect: image.Rect(0, 0, 3, 2)}
	data, view, err := pix.View(img.SubImage(image.Rect(1, 0, 3, 2)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(view.Dimensions())
	fmt.Println(strided.Dense(data, view))
	// Output:
	// [2 2 1]
	// [2 3 5 6] <nil>
}

// Split an image into a red, a green and a blue plane.
func ExampleRGB() {
	img := image.NewRGBA(image.Rect(0, 0, 2, 1))
	img.Set(0, 0, color.RGBA{R: 10, G: 20, B: 30, A: 255})
	img.Set(1, 0, color.RGBA{R: 11, G: 21, B: 31, A: 255})
	data, view, err := pix.RGB(img)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(strided.Dense(data, view.Transpose(2, 0, 1)))
	// Output: [10 11 20 21 30 31] <nil>
}

func ExampleOrient() {
	stored := &image.Gray{Pix: []byte{1, 2, 3, 4, 5, 6}, Stride: 3, Rect: image.Rect(0, 0, 3, 2)}
	oriented, err := pix.Orient(stored, 6) // 90° clockwise
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %d\n", oriented.Bounds(), oriented.(*image.Gray).Pix)
	// Output: (0,0)-(2,3) [4 1 5 2 6 3]
}
