package jobs

import (
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/pix"
)

var mean, std = []float32{0.485, 0.456, 0.406}, []float32{0.229, 0.224, 0.225}

func newModelInput() (img *image.RGBA, planes []float32) {
	img = image.NewRGBA(image.Rect(0, 0, 640, 640))
	for i := range img.Pix {
		img.Pix[i] = byte(i % 251)
	}
	return img, make([]float32, len(img.Pix)/4*3)
}

func normalizeByLoop(planes []float32, img *image.RGBA) {
	n := len(img.Pix) / 4
	r, g, b := planes[:n], planes[n:][:n], planes[2*n:][:n]
	for i := range r {
		pixel := img.Pix[4*i : 4*i+4]
		r[i] = (float32(pixel[0])/255 - mean[0]) / std[0]
		g[i] = (float32(pixel[1])/255 - mean[1]) / std[1]
		b[i] = (float32(pixel[2])/255 - mean[2]) / std[2]
	}
}

func normalizeByConvert(planes []float32, img *image.RGBA, formula strided.Option) error {
	pixels, from, err := pix.RGB(img)
	if err != nil {
		return err
	}
	to := layout.RowMajor(3, img.Rect.Dy(), img.Rect.Dx())
	return strided.Convert(planes, to, pixels, from.Transpose(2, 0, 1), formula, strided.Workers(1))
}

func TestNormalizeMatchesLoop(t *testing.T) {
	img, expected := newModelInput()
	actual := make([]float32, len(expected))
	normalizeByLoop(expected, img)
	require.NoError(t, normalizeByConvert(actual, img, strided.Normalize(0, 255, mean, std)))
	require.Equal(t, expected, actual)
}

// BenchmarkNormalize converts RGBA to normalized planes on one thread. The native peers need the
// program that peers/build.sh makes, which times itself.
func BenchmarkNormalize(b *testing.B) {
	img, planes := newModelInput()
	b.Run("lib=loop", func(b *testing.B) {
		for b.Loop() {
			normalizeByLoop(planes, img)
		}
	})
	var scale, bias []float32
	for c := range mean {
		scale, bias = append(scale, 1/(255*std[c])), append(bias, -mean[c]/std[c])
	}
	for i, formula := range []strided.Option{strided.Normalize(0, 255, mean, std), strided.Affine(0, scale, bias)} {
		b.Run([...]string{"lib=strided", "lib=strided-affine"}[i], func(b *testing.B) {
			for b.Loop() {
				if err := normalizeByConvert(planes, img, formula); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	for _, peer := range []string{"opencv", "opencv-strips", "onednn", "pytorch"} {
		b.Run("lib="+peer, func(b *testing.B) {
			peerDirectory := os.Getenv("STRIDED_PEERS")
			if peerDirectory == "" {
				b.Skip("STRIDED_PEERS is not set")
			}
			const callCount = "500"
			out, err := exec.Command(filepath.Join(peerDirectory, "normalize"), peer, callCount).CombinedOutput()
			require.NoError(b, err, "%s", out)
			nanoseconds, err := strconv.ParseFloat(string(out), 64)
			require.NoError(b, err)
			b.ReportMetric(nanoseconds, "ns/op")
		})
	}
}
