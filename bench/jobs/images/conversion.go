//go:build linux

package main

import (
	"image"
	"image/draw"
	"math"
	"unsafe"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/pix"
)

// A conversion names two formats. "float32" and "float16" are three normalized planes of that type.
type conversion struct{ from, to string }

func (c conversion) String() string { return c.from + " to " + c.to }

// formatBytes is the size of a pixel, rounded up.
var formatBytes = map[string]int{"YCbCr": 2, "NV12": 2, "I420": 2, "RGB24": 3, "BGR24": 3, "RGBA": 4, "BGRA": 4, "float16": 6, "float32": maxPixelBytes}

const maxPixelBytes = 12

var (
	mean, std   = []float32{0.485, 0.456, 0.406}, []float32{0.229, 0.224, 0.225}
	normalize   = strided.Normalize(2, 255, mean, std)
	denormalize = pix.Denormalize(2, 255, mean, std)
	oneWorker   = strided.Workers(1)
)

func newAffineNormalization() strided.Option {
	var scale, bias []float32
	for channel := range mean {
		scale, bias = append(scale, 1/(255*std[channel])), append(bias, -mean[channel]/std[channel])
	}
	return strided.Affine(2, scale, bias)
}

// wrapImage returns a dense image over data, or nil if the format is a tensor's.
func wrapImage(format string, data []byte, size image.Point) image.Image {
	r, width, pixelCount := image.Rectangle{Max: size}, size.X, size.X*size.Y
	u, v := data[pixelCount:], data[pixelCount*5/4:]
	return map[string]image.Image{
		"YCbCr": &image.YCbCr{Y: data, Cb: u, Cr: v, YStride: width, CStride: width / 2, SubsampleRatio: image.YCbCrSubsampleRatio420, Rect: r},
		"NV12":  &pix.NV12{Y: data, UV: u, YStride: width, UVStride: width, Rect: r},
		"I420":  &pix.I420{Y: data, U: u, V: v, YStride: width, UStride: width / 2, VStride: width / 2, Rect: r},
		"RGB24": &pix.RGB24{Pix: data, Stride: 3 * width, Rect: r},
		"BGR24": &pix.BGR24{Pix: data, Stride: 3 * width, Rect: r},
		"RGBA":  &image.RGBA{Pix: data, Stride: 4 * width, Rect: r},
		"BGRA":  &pix.BGRA{Pix: data, Stride: 4 * width, Rect: r},
	}[format]
}

// A planarTensor is three planes of one number type.
type planarTensor interface {
	convertFrom(src image.Image) error
	convertTo(dst draw.Image) error
}

type typedTensor[T strided.Number] struct {
	data   []T
	layout layout.Layout
}

func newTypedTensor[T strided.Number](data []byte, size image.Point) *typedTensor[T] {
	return &typedTensor[T]{unsafe.Slice((*T)(unsafe.Pointer(&data[0])), 3*size.X*size.Y), layout.RowMajor(3, size.Y, size.X).Transpose(1, 2, 0)}
}

func (t *typedTensor[T]) convertFrom(src image.Image) error {
	return pix.ToTensor(t.data, t.layout, src, normalize, oneWorker)
}

func (t *typedTensor[T]) convertTo(dst draw.Image) error {
	return pix.FromTensor(dst, t.data, t.layout, denormalize, oneWorker)
}

// wrapTensor returns the tensor over data, or nil if the format is an image's.
func wrapTensor(format string, data []byte, size image.Point) planarTensor {
	return map[string]planarTensor{"float32": newTypedTensor[float32](data, size), "float16": newTypedTensor[strided.Float16](data, size)}[format]
}

// fillImage writes opaque pixels whose samples are from 96 to 159. No channel is then clamped, as in
// most of a photo, so the branches of image/draw are predicted.
func fillImage(data []byte, pixelBytes int) {
	benchmark.FillRandom(data)
	for i := range data {
		if data[i] = 96 + data[i]%64; pixelBytes == 4 && i%4 == 3 {
			data[i] = math.MaxUint8
		}
	}
}

// bind fills src, and returns our call for c and the source image, if there is one.
func (c conversion) bind(dst, src []byte, size image.Point) (call func() error, srcImage image.Image) {
	dstImage, _ := wrapImage(c.to, dst, size).(draw.Image)
	if t := wrapTensor(c.from, src, size); t != nil {
		fillImage(dst[:4*size.X*size.Y], 4)
		if err := t.convertFrom(dstImage); err != nil {
			return func() error { return err }, nil
		}
		return func() error { return t.convertTo(dstImage) }, nil
	}
	fillImage(src[:formatBytes[c.from]*size.X*size.Y], formatBytes[c.from])
	srcImage = wrapImage(c.from, src, size)
	if t := wrapTensor(c.to, dst, size); t != nil {
		return func() error { return t.convertFrom(srcImage) }, srcImage
	}
	return func() error { return pix.Copy(dstImage, srcImage, oneWorker) }, srcImage
}

// maxMeanDifference allows for the peers' lower precision. It counts steps of an 8-bit sample.
const maxMeanDifference = 1.5

// sampleResult returns evenly spaced values of the result in dst, in steps of an 8-bit sample.
func (c conversion) sampleResult(dst []byte, size image.Point) (values []float64) {
	const step = 101
	for i := 0; i < 3*size.X*size.Y; i += step {
		switch scale := 255 * float64(std[i/size.X/size.Y]); c.to {
		case "float32":
			values = append(values, scale*float64(*(*float32)(unsafe.Pointer(&dst[4*i]))))
		case "float16":
			values = append(values, scale*float64((*strided.Float16)(unsafe.Pointer(&dst[2*i])).Float32()))
		default:
			values = append(values, float64(dst[i*4/3]))
		}
	}
	return values
}

func computeMeanDifference(expected, actual []float64) (mean float64) {
	for i := range expected {
		mean += math.Abs(expected[i]-actual[i]) / float64(len(expected))
	}
	return mean
}
