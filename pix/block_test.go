// The race detector makes sync.Pool drop items.

//go:build !race

package pix_test

import (
	"image"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/pix"
)

// The image has more blocks than the plan cache has entries, and planning allocates.
func TestBlocksOfPatchesShareTheirPlan(t *testing.T) {
	src := image.NewYCbCr(image.Rect(0, 0, 100*14, 80*14), image.YCbCrSubsampleRatio420)
	l := layout.RowMajor(80, 100, 3, 14, 14).Rearrange("h w c p q -> (h p) (w q) c", nil)
	data := make([]uint8, l.Span())
	assert.Less(t, testing.AllocsPerRun(2, func() { require.NoError(t, pix.ToTensor(data, l, src, strided.Workers(1))) }), 100.0)
}

func TestWarmCallsDoNotAllocate(t *testing.T) {
	r := image.Rect(1, 1, 70, 70)
	normalize, denormalize := strided.Normalize(2, 255, mean[:3], std[:3]), pix.Denormalize(2, 255, mean[:3], std[:3])
	dst, l, data := image.NewRGBA(r), newPlanarLayout(r.Size(), 3), make([]float32, 3*r.Dx()*r.Dy())
	for _, src := range newSources(r) {
		switch src.(type) {
		case foreignImage, image.Rectangle, *image.Uniform:
			continue
		}
		// The average is rounded down, which ignores the one plan that the tuner allocates for its choice.
		assert.Zero(t, testing.AllocsPerRun(60, func() {
			require.NoError(t, pix.Copy(dst, src))
			require.NoError(t, pix.ToTensor(data, l, src, normalize))
			require.NoError(t, pix.FromTensor(dst, data, l, denormalize))
		}), describeImage(src))
	}
}
