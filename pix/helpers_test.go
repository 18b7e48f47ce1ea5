package pix_test

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/strided/strided/pix"
)

type subImager interface {
	image.Image
	SubImage(image.Rectangle) image.Image
}

// listPlanes returns the byte slices of an image.
func listPlanes(img image.Image) (planes []reflect.Value) {
	for _, field := range reflect.VisibleFields(reflect.TypeOf(img).Elem()) {
		if field.Type == reflect.TypeFor[[]byte]() {
			planes = append(planes, reflect.ValueOf(img).Elem().FieldByIndex(field.Index))
		}
	}
	return planes
}

// fillRandom fills every plane of an image from a fixed seed. Premultiplied colors may exceed their alpha.
func fillRandom[T image.Image](img T) T {
	rng := rand.NewChaCha8([32]byte{})
	for _, plane := range listPlanes(img) {
		_, _ = rng.Read(plane.Bytes())
	}
	return img
}

// makeOpaque sets every alpha of an 8-bit image with four channels but the last pixel's.
func makeOpaque(data []byte) {
	for i := 3; i < len(data)-4; i += 4 {
		data[i] = 255
	}
}

// testPalette has translucent, 16-bit and duplicate colors.
var testPalette = func() (palette color.Palette) {
	for i := range uint8(85) {
		palette = append(palette, color.NRGBA{3 * i, 200, 255 - i, i * i}, color.Gray16{uint16(i) * 701}, color.RGBA{i / 2, 7, 0, 255})
	}
	return append(palette, color.Transparent)
}()

// newPackedImages returns a random image of each type with one plane.
func newPackedImages(r image.Rectangle) []subImager {
	return []subImager{
		fillRandom(image.NewAlpha(r)), fillRandom(image.NewAlpha16(r)), fillRandom(image.NewGray(r)), fillRandom(image.NewGray16(r)),
		fillRandom(image.NewRGBA(r)), fillRandom(image.NewNRGBA(r)), fillRandom(image.NewRGBA64(r)), fillRandom(image.NewNRGBA64(r)),
		fillRandom(image.NewCMYK(r)), fillRandom(image.NewPaletted(r, testPalette)),
		fillRandom(pix.NewBGRA(r)), fillRandom(pix.NewBGRX(r)), fillRandom(pix.NewRGB24(r)), fillRandom(pix.NewBGR24(r)),
	}
}

// newFrames returns a random frame of each YUV type, whose planes have padded strides and minimal lengths.
func newFrames(r image.Rectangle, m pix.Matrix, valueRange pix.Range) []subImager {
	w, h := r.Dx(), r.Dy()
	cellColumns, cellRows := (r.Max.X+1)>>1-r.Min.X>>1, (r.Max.Y+1)>>1-r.Min.Y>>1
	newPlane := func(rowBytes, rowCount, paddingBytes int) ([]byte, int) {
		return make([]byte, max((rowBytes+paddingBytes)*rowCount-paddingBytes, 0)), rowBytes + paddingBytes
	}
	nv12, nv21 := &pix.NV12{Rect: r, Matrix: m, Range: valueRange}, &pix.NV21{Rect: r, Matrix: m, Range: valueRange}
	i420, yuyv := &pix.I420{Rect: r, Matrix: m, Range: valueRange}, &pix.YUYV{Rect: r, Matrix: m, Range: valueRange}
	nv12.Y, nv12.YStride = newPlane(w, h, 0)
	nv12.UV, nv12.UVStride = newPlane(2*cellColumns, cellRows, 3)
	nv21.Y, nv21.YStride = newPlane(w, h, 5)
	nv21.VU, nv21.VUStride = newPlane(2*cellColumns, cellRows, 0)
	i420.Y, i420.YStride = newPlane(w, h, 1)
	i420.U, i420.UStride = newPlane(cellColumns, cellRows, 2)
	i420.V, i420.VStride = newPlane(cellColumns, cellRows, 7)
	yuyv.Pix, yuyv.Stride = newPlane(4*cellColumns, h, 6)
	return []subImager{fillRandom(nv12), fillRandom(nv21), fillRandom(i420), fillRandom(yuyv)}
}

// A foreignImage has only the methods of image.Image, and a foreignDestination those of draw.Image.
type (
	foreignImage       struct{ image.Image }
	foreignDestination struct{ draw.Image }
)

// newSources returns a sub-image with the bounds r of every type of image.
func newSources(r image.Rectangle) (sources []image.Image) {
	outer := image.Rect(r.Min.X-5, r.Min.Y-4, r.Max.X+2, r.Max.Y+3)
	outer.Max.X, outer.Max.Y = max(outer.Max.X, 0), max(outer.Max.Y, 0) // image.NewYCbCr allocates too little otherwise
	rgba, nrgba, bgra := fillRandom(image.NewRGBA(r)), fillRandom(image.NewNRGBA(r)), fillRandom(pix.NewBGRA(r))
	makeOpaque(rgba.Pix)
	makeOpaque(nrgba.Pix)
	makeOpaque(bgra.Pix)
	whole := append(newPackedImages(outer), rgba, nrgba, bgra, fillRandom(image.NewGray(r)), fillRandom(pix.NewBGR24(r)))
	for ratio := range image.YCbCrSubsampleRatio410 + 1 {
		whole = append(whole, fillRandom(image.NewYCbCr(outer, ratio)))
	}
	masked := fillRandom(image.NewNYCbCrA(outer, image.YCbCrSubsampleRatio411))
	for i := range masked.A { // runs of transparent and of opaque pixels
		masked.A[i] = uint8(i / 83 % 2 * 255)
	}
	whole = append(whole, fillRandom(image.NewNYCbCrA(outer, image.YCbCrSubsampleRatio420)), masked)
	whole = append(whole, newFrames(r, pix.BT709, pix.LimitedRange)...)
	whole = append(whole, newFrames(outer, pix.BT601, pix.FullRange)...)
	for _, img := range whole {
		sources = append(sources, img.SubImage(r))
	}
	return append(sources, r, image.NewUniform(color.NRGBA{200, 100, 50, 77}), image.NewUniform(color.Gray16{12345}),
		foreignImage{fillRandom(image.NewNRGBA(r))}, foreignImage{fillRandom(image.NewRGBA64(r))},
		foreignImage{fillRandom(image.NewYCbCr(outer, image.YCbCrSubsampleRatio422)).SubImage(r)})
}

// listTestBounds returns rectangles with odd and negative origins, and with widths around those of the vectors.
func listTestBounds() []image.Rectangle {
	bounds := []image.Rectangle{image.Rect(-35, -3, 36, 4), image.Rect(3, 5, 4, 6), image.Rect(0, 0, 64, 2)}
	if testing.Short() {
		return bounds
	}
	return append(bounds, image.Rect(1, 1, 135, 4), image.Rect(-40, -6, -7, -1), image.Rect(2, 0, 19, 3), image.Rect(-2, -2, 3, 3))
}

// A destination is a sub-image, and the memory of the image that contains it.
type destination struct {
	draw.Image
	memory []byte
}

// newDestinations returns a random destination of every type, with the given size. Each call gives equal ones.
func newDestinations(size image.Point) (destinations []destination) {
	r := image.Rectangle{Max: size}.Add(image.Pt(-1, 2))
	for _, img := range append(newPackedImages(r.Inset(-1)), fillRandom(image.NewRGBA(r)), fillRandom(pix.NewRGB24(r))) {
		destinations = append(destinations, destination{img.SubImage(r).(draw.Image), listPlanes(img)[0].Bytes()})
	}
	nrgba, rgba64 := fillRandom(image.NewNRGBA(r)), fillRandom(image.NewRGBA64(r))
	return append(destinations, destination{foreignDestination{nrgba}, nrgba.Pix}, destination{foreignDestination{rgba64}, rgba64.Pix})
}

func drawImage[T draw.Image](dst T, src image.Image) T {
	origin := src.Bounds().Min
	if _, isUniform := src.(*image.Uniform); isUniform {
		origin = image.Point{}
	}
	draw.Draw(dst, dst.Bounds(), src, origin, draw.Src)
	return dst
}

func describeImage(img image.Image) string {
	if m, ok := img.(*image.YCbCr); ok {
		return fmt.Sprint(m.SubsampleRatio, m.Rect)
	}
	return fmt.Sprintf("%T%v", img, img.Bounds())
}

// requireEqualSlices reports only the first difference, which is faster and shorter than testify's diff.
func requireEqualSlices[T comparable](t *testing.T, expected, actual []T, context ...any) {
	t.Helper()
	if len(actual) != len(expected) {
		t.Fatalf("%v: length = %d, expected %d", context, len(actual), len(expected))
	}
	for i := range expected {
		if actual[i] != expected[i] {
			t.Fatalf("%v: element %d of %d = %v, expected %v", context, i, len(actual), actual[i], expected[i])
		}
	}
}
