package pix_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/pix"
)

// checkOrient compares all eight orientations with EXIF's definition: the sides of the displayed image
// along which the stored row 0 and column 0 are.
func checkOrient(t *testing.T, img image.Image) {
	t.Helper()
	sides := [][2]string{
		{"top", "left"}, {"top", "right"}, {"bottom", "right"}, {"bottom", "left"},
		{"left", "top"}, {"right", "top"}, {"right", "bottom"}, {"left", "bottom"},
	}
	for i, side := range sides {
		oriented, err := pix.Orient(img, i+1)
		require.NoError(t, err)
		require.IsType(t, img, oriented)
		stored, size := img.Bounds(), img.Bounds().Size()
		if i >= 4 {
			size.X, size.Y = size.Y, size.X
		}
		require.Equal(t, image.Rectangle{Max: size}, oriented.Bounds())
		for y := range size.Y {
			for x := range size.X {
				getDistance := func(side string) int {
					return map[string]int{"top": y, "left": x, "bottom": size.Y - 1 - y, "right": size.X - 1 - x}[side]
				}
				if expected := img.At(stored.Min.X+getDistance(side[1]), stored.Min.Y+getDistance(side[0])); oriented.At(x, y) != expected {
					t.Fatalf("%T %v, orientation %d: (%d,%d) is %v, expected %v", img, stored, i+1, x, y, oriented.At(x, y), expected)
				}
			}
		}
	}
}

func TestOrientPacked(t *testing.T) {
	for _, img := range newPackedImages(image.Rect(-3, 5, 68, 38)) {
		checkOrient(t, img)
		for _, crop := range []image.Rectangle{image.Rect(1, 6, 36, 25), image.Rect(67, 5, 68, 38), image.Rect(0, 37, 9, 38), {}} {
			checkOrient(t, img.SubImage(crop))
		}
	}
	checkOrient(t, image.NewGray(image.Rect(0, 0, 0, 5)))
	checkOrient(t, image.Rect(2, 3, 5, 9))
}

func TestOrientYCbCr(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for ratio := range image.YCbCrSubsampleRatio410 + 1 {
		t.Run(ratio.String(), func(t *testing.T) {
			whole := fillRandom(image.NewNYCbCrA(image.Rect(-13, -13, 24, 24), ratio))
			checkOrient(t, whole)
			checkOrient(t, whole.SubImage(image.Rectangle{}))
			checkOrient(t, fillRandom(image.NewYCbCr(image.Rect(0, 0, 71, 36), ratio)))
			for range 120 {
				origin := image.Pt(rng.IntN(22)-13, rng.IntN(22)-13)
				crop := image.Rectangle{origin, origin.Add(image.Pt(1+rng.IntN(14), 1+rng.IntN(14)))}
				checkOrient(t, whole.YCbCr.SubImage(crop))
			}
		})
	}
}

func TestOrientSubsampleRatio(t *testing.T) {
	const r444, r422, r420, r440, r411, r410 = 0, 1, 2, 3, 4, 5
	for _, c := range []struct {
		from                       image.YCbCrSubsampleRatio
		width, height, orientation int
		expected                   image.YCbCrSubsampleRatio
	}{
		{r420, 8, 6, 6, r420}, {r420, 7, 5, 5, r420}, {r420, 7, 6, 2, r440}, {r420, 8, 5, 4, r422}, {r420, 7, 5, 3, r444},
		{r422, 8, 5, 6, r440}, {r411, 8, 4, 3, r411}, {r411, 10, 4, 2, r422}, {r411, 8, 4, 8, r440}, {r410, 8, 4, 6, r420},
	} {
		oriented, err := pix.Orient(image.NewYCbCr(image.Rect(0, 0, c.width, c.height), c.from), c.orientation)
		require.NoError(t, err)
		assert.Equal(t, c.expected, oriented.(*image.YCbCr).SubsampleRatio, c)
	}
}

func TestOrientDecodedJPEG(t *testing.T) {
	var file bytes.Buffer
	require.NoError(t, jpeg.Encode(&file, fillRandom(image.NewRGBA(image.Rect(0, 0, 75, 49))), nil))
	photo, err := jpeg.Decode(&file)
	require.NoError(t, err)
	checkOrient(t, photo)
}

func TestOrientResultSharesNoMemory(t *testing.T) {
	img := image.NewPaletted(image.Rect(0, 0, 2, 2), color.Palette{color.Black, color.White})
	oriented, err := pix.Orient(img, 1)
	require.NoError(t, err)
	img.Pix[0], img.Palette[0] = 1, color.White
	assert.Equal(t, color.Black, oriented.At(0, 0))

	oriented, err = pix.Orient(image.White, 6)
	require.NoError(t, err)
	assert.Equal(t, image.White, oriented)
}

func TestOrientationZeroIsUnchanged(t *testing.T) {
	r := image.Rect(0, 0, 6, 4)
	for _, img := range append(newPackedImages(r), fillRandom(image.NewYCbCr(r, image.YCbCrSubsampleRatio420))) {
		oriented, err := pix.Orient(img, 0)
		require.NoError(t, err)
		assert.Equal(t, img, oriented)
	}
}

func TestOrientFrames(t *testing.T) {
	for _, frame := range newFrames(image.Rect(1, 1, 38, 12), pix.BT709, pix.LimitedRange) {
		expected, err := pix.Orient(drawImage(image.NewRGBA(frame.Bounds()), frame), 6)
		require.NoError(t, err)
		actual, err := pix.Orient(frame, 6)
		require.NoError(t, err)
		assert.Equal(t, expected, actual)
	}
}

func TestOrientInvalidArguments(t *testing.T) {
	img := image.NewGray(image.Rect(0, 0, 4, 4))
	for _, orientation := range []int{-1, 9} {
		_, err := pix.Orient(img, orientation)
		require.ErrorIs(t, err, pix.ErrOrientation)
	}
	_, err := pix.Orient(foreignImage{img}, 1)
	require.ErrorIs(t, err, pix.ErrFormat)
}

func BenchmarkOrient(b *testing.B) {
	for _, size := range []image.Point{{160, 120}, {4032, 3024}, {4031, 3023}} {
		r := image.Rectangle{Max: size}
		for _, img := range []image.Image{image.NewYCbCr(r, image.YCbCrSubsampleRatio420), image.NewGray(r), image.NewNRGBA(r), image.NewRGBA64(r)} {
			fillRandom(img)
			for _, orientation := range []int{2, 4, 6} {
				b.Run(fmt.Sprintf("%s/%dx%d/%d", reflect.TypeOf(img).Elem().Name(), size.X, size.Y, orientation), func(b *testing.B) {
					for b.Loop() {
						if _, err := pix.Orient(img, orientation); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		}
	}
}
