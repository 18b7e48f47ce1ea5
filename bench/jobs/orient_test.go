package jobs

import (
	"fmt"
	"image"
	"math/rand/v2"
	"testing"

	"github.com/disintegration/imaging"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/pix"
)

// imagingOrient is indexed by EXIF orientation. Its rotations are counterclockwise.
var imagingOrient = []func(image.Image) *image.NRGBA{
	2: imaging.FlipH, 3: imaging.Rotate180, 4: imaging.FlipV,
	5: imaging.Transpose, 6: imaging.Rotate270, 7: imaging.Transverse, 8: imaging.Rotate90,
}

// newRandomPhoto returns an image of the type that image/jpeg gives for a photo.
func newRandomPhoto(width, height int) *image.YCbCr {
	photo := image.NewYCbCr(image.Rect(0, 0, width, height), image.YCbCrSubsampleRatio420)
	rng := rand.NewChaCha8([32]byte{})
	for _, plane := range [][]byte{photo.Y, photo.Cb, photo.Cr} {
		_, _ = rng.Read(plane)
	}
	return photo
}

func TestOrientMatchesImaging(t *testing.T) {
	photo := newRandomPhoto(67, 45)
	for orientation := 2; orientation <= 8; orientation++ {
		oriented, err := pix.Orient(photo, orientation)
		require.NoError(t, err)
		require.Equal(t, imagingOrient[orientation](photo), imaging.Clone(oriented))
	}
}

// BenchmarkOrient orients a 12-megapixel photo. Both libraries allocate their result, and use the
// cores that -cpu gives them.
func BenchmarkOrient(b *testing.B) {
	photo := newRandomPhoto(4032, 3024)
	for _, c := range []struct {
		name string
		img  image.Image
	}{{"jpeg", photo}, {"jpeg-odd", newRandomPhoto(4031, 3023)}, {"nrgba", imaging.Clone(photo)}} {
		for orientation := 2; orientation <= 8; orientation++ {
			name := fmt.Sprintf("image=%s/orientation=%d/lib=", c.name, orientation)
			b.Run(name+"imaging", func(b *testing.B) {
				for b.Loop() {
					imagingOrient[orientation](c.img)
				}
			})
			b.Run(name+"strided", func(b *testing.B) {
				for b.Loop() {
					if _, err := pix.Orient(c.img, orientation); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
