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

// convertExactly inverts the definitions of luma and chroma in ITU-R BT.601 and BT.709.
func convertExactly(m pix.Matrix, valueRange pix.Range, y, u, v byte) [3]float64 {
	redWeight, blueWeight := 0.299, 0.114
	if m == pix.BT709 {
		redWeight, blueWeight = 0.2126, 0.0722
	}
	luma, cb, cr := (float64(y)-16)/219, (float64(u)-128)/224, (float64(v)-128)/224
	if valueRange == pix.FullRange {
		luma, cb, cr = float64(y)/255, (float64(u)-128)/255, (float64(v)-128)/255
	}
	red, blue := luma+2*(1-redWeight)*cr, luma+2*(1-blueWeight)*cb
	green := (luma - redWeight*red - blueWeight*blue) / (1 - redWeight - blueWeight)
	return [3]float64{min(max(255*red, 0), 255), min(max(255*green, 0), 255), min(max(255*blue, 0), 255)}
}

// The frame has all pairs of chroma samples, each with four luma values that change between rounds.
func TestFramesAreWithinBoundOfExactFormula(t *testing.T) {
	const side, maxError = 512, 0.55
	roundStep := 7
	if testing.Short() {
		roundStep = 64
	}
	frame := &pix.NV12{Y: make([]byte, side*side), YStride: side, UV: make([]byte, side*side/2), UVStride: side, Rect: image.Rect(0, 0, side, side)}
	for i := range side * side / 4 {
		frame.UV[2*i], frame.UV[2*i+1] = byte(i), byte(i>>8)
	}
	actual := image.NewRGBA(frame.Rect)
	for _, frame.Matrix = range []pix.Matrix{pix.BT601, pix.BT709} {
		for _, frame.Range = range []pix.Range{pix.LimitedRange, pix.FullRange} {
			for round := 0; round < 64; round += roundStep {
				for i := range frame.Y {
					frame.Y[i] = byte(round + i/2*5 + i%2*64 + i/side%2*128)
				}
				require.NoError(t, pix.Copy(actual, frame))
				for i, y := range frame.Y {
					u, v := byte(i%side/2), byte(i/side/2)
					for channel, expected := range convertExactly(frame.Matrix, frame.Range, y, u, v) {
						if sample := actual.Pix[4*i+channel]; math.Abs(float64(sample)-expected) > maxError {
							t.Fatalf("Matrix %d, Range %d: channel %d of (%d, %d, %d) = %d, expected %.3f", frame.Matrix, frame.Range, channel, y, u, v, sample, expected)
						}
					}
				}
			}
		}
	}
}

// The samples are those of red and blue in limited-range BT.709, with a darker luma in odd columns.
func TestFramesAddressTheirPlanes(t *testing.T) {
	r, luma := image.Rect(0, 0, 4, 1), []byte{63, 16, 32, 16}
	for _, frame := range []image.Image{
		&pix.NV12{Y: luma, UV: []byte{102, 240, 240, 118}, Rect: r, Matrix: pix.BT709},
		&pix.NV21{Y: luma, VU: []byte{240, 102, 118, 240}, Rect: r, Matrix: pix.BT709},
		&pix.I420{Y: luma, U: []byte{102, 240}, V: []byte{240, 118}, Rect: r, Matrix: pix.BT709},
		&pix.YUYV{Pix: []byte{63, 102, 16, 240, 32, 240, 16, 118}, Rect: r, Matrix: pix.BT709},
	} {
		assert.Equal(t, []byte{255, 1, 0, 255, 201, 0, 0, 255, 1, 0, 255, 255, 0, 0, 237, 255}, drawImage(image.NewRGBA(r), frame).Pix, describeImage(frame))
	}
}

func TestSubImageKeepsColors(t *testing.T) {
	r := image.Rect(-5, -3, 6, 6)
	for _, img := range append(newFrames(r, pix.BT601, pix.LimitedRange), newPackedImages(r)[10:]...) {
		for _, crop := range []image.Rectangle{image.Rect(-4, -2, 3, 3), image.Rect(-3, 1, 1, 9), image.Rect(5, 5, 6, 6), image.Rect(20, 20, 30, 30)} {
			sub := img.SubImage(crop)
			require.Equal(t, crop.Intersect(r), sub.Bounds())
			for i := range 15 * 15 {
				p, expected := image.Pt(i%15-7, i/15-7), color.Color(color.RGBA{})
				if p.In(sub.Bounds()) {
					expected = img.At(p.X, p.Y)
				}
				require.Equal(t, expected, sub.At(p.X, p.Y), "%s at %v", describeImage(sub), p)
			}
		}
	}
}
