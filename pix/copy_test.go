package pix_test

import (
	"image"
	"image/color"
	"image/draw"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/pix"
)

func TestCopyMatchesDraw(t *testing.T) {
	for _, r := range listTestBounds() {
		for _, src := range newSources(r) {
			expected, actual := newDestinations(r.Size()), newDestinations(r.Size())
			for i, dst := range actual {
				drawImage(expected[i].Image, src)
				require.NoError(t, pix.Copy(dst.Image, src))
				requireEqualSlices(t, expected[i].memory, dst.memory, describeImage(src), "to", describeImage(dst.Image))
			}
		}
	}
}

// The sizes have several blocks in each direction, and the last has enough pixels for two workers.
func TestCopyMatchesDrawAcrossBlocks(t *testing.T) {
	for _, r := range []image.Rectangle{image.Rect(-101, -51, 100, 50), image.Rect(1, 1, 9002, 4)} {
		for _, src := range newSources(r) {
			actual := image.NewRGBA(r)
			require.NoError(t, pix.Copy(actual, src))
			requireEqualSlices(t, drawImage(image.NewRGBA(r), src).Pix, actual.Pix, describeImage(src))
		}
	}
	r := image.Rect(1, 1, 1302, 802)
	src, actual := fillRandom(image.NewYCbCr(r, image.YCbCrSubsampleRatio420)), image.NewRGBA(r)
	require.NoError(t, pix.Copy(actual, src, strided.Workers(3)))
	requireEqualSlices(t, drawImage(image.NewRGBA(r), src).Pix, actual.Pix)
}

// The destination exceeds the last-level cache of most CPUs. Only the first width gives aligned rows.
func TestCopyToLargeImage(t *testing.T) {
	if testing.Short() {
		t.Skip("the images have 30 MB")
	}
	r := image.Rect(0, 0, 3600, 2100)
	memory := fillRandom(image.NewRGBA(r)).Pix
	for _, src := range []subImager{
		&pix.BGRA{Pix: memory, Stride: 4 * r.Dx(), Rect: r}, &pix.RGB24{Pix: memory, Stride: 3 * r.Dx(), Rect: r},
		&pix.NV12{Y: memory, YStride: r.Dx(), UV: memory[r.Dx()*r.Dy():], UVStride: r.Dx(), Rect: r},
		&pix.YUYV{Pix: memory, Stride: 2 * r.Dx(), Rect: r}, fillRandom(image.NewYCbCr(r, image.YCbCrSubsampleRatio410)),
	} {
		for _, width := range []int{r.Dx(), r.Dx() - 1} {
			crop, actual := image.Rect(0, 0, width, r.Dy()), image.NewRGBA(r)
			require.NoError(t, pix.Copy(actual.SubImage(crop).(draw.Image), src.SubImage(crop)))
			for y := 0; y < r.Dy(); y += 97 {
				row := image.Rect(0, y, width, y+1)
				requireEqualSlices(t, drawImage(image.NewRGBA(row), src.SubImage(row)).Pix, actual.Pix[y*actual.Stride:][:4*width], describeImage(src), "row", y)
			}
		}
	}
}

// The images of the first height fill most of a 32 MiB cache, and the destination is not aligned.
func TestCopyToLargeDenseImage(t *testing.T) {
	if testing.Short() {
		t.Skip("the images have 15 MB or more")
	}
	for _, r := range []image.Rectangle{image.Rect(0, 0, 2561, 1441), image.Rect(0, 0, 2561, 2001)} {
		for _, src := range []image.Image{fillRandom(pix.NewBGRA(r)), fillRandom(pix.NewRGB24(r))} {
			actual := &image.RGBA{Pix: make([]byte, 4*r.Dx()*r.Dy()+4)[4:], Stride: 4 * r.Dx(), Rect: r}
			require.NoError(t, pix.Copy(actual, src))
			requireEqualSlices(t, drawImage(image.NewRGBA(r), src).Pix, actual.Pix, describeImage(src))
		}
	}
}

// Each image has all pairs of chroma samples, with the luma offset from them.
func TestCopyMatchesDrawForEveryYCbCrColor(t *testing.T) {
	r, lumaStep := image.Rect(0, 0, 256, 256), 1
	if testing.Short() {
		lumaStep = 51
	}
	src, expected, actual := image.NewYCbCr(r, image.YCbCrSubsampleRatio444), image.NewRGBA(r), image.NewRGBA(r)
	for offset := 0; offset < 256; offset += lumaStep {
		for i := range src.Y {
			src.Y[i], src.Cb[i], src.Cr[i] = byte(offset+i), byte(i), byte(i>>8)
		}
		require.NoError(t, pix.Copy(actual, src))
		requireEqualSlices(t, drawImage(expected, src).Pix, actual.Pix, "luma offset", offset)
	}
}

func TestCopyMatchesDrawForEveryAlpha(t *testing.T) {
	r := image.Rect(0, 0, 256, 256)
	premultiplied := image.NewRGBA(r)
	for i := range 256 * 256 {
		copy(premultiplied.Pix[4*i:], []byte{byte(i), byte(i + 1), byte(i + 2), byte(i >> 8)})
	}
	straight := (*image.NRGBA)(premultiplied)
	rgba, nrgba := image.NewRGBA(r), image.NewNRGBA(r)
	require.NoError(t, pix.Copy(rgba, straight))
	require.NoError(t, pix.Copy(nrgba, premultiplied))
	requireEqualSlices(t, drawImage(image.NewRGBA(r), straight).Pix, rgba.Pix)
	requireEqualSlices(t, drawImage(image.NewNRGBA(r), premultiplied).Pix, nrgba.Pix)
}

// A mirroredImage is a view that Copy cannot recognize as sharing memory.
type mirroredImage struct{ image.Image }

func (m mirroredImage) At(x, y int) color.Color { return m.Image.At(m.Bounds().Max.X-1-x, y) }

func TestCopyReadsOverlappingSourceFirst(t *testing.T) {
	const width, height, stride = 150, 70, 1280
	r := image.Rect(0, 0, width, height)
	newImages := func(memory []byte) []image.Image {
		return []image.Image{
			&image.RGBA{Pix: memory, Stride: stride, Rect: r}, &pix.BGRA{Pix: memory, Stride: stride, Rect: r},
			&image.NRGBA{Pix: memory, Stride: stride - 4, Rect: r}, &pix.BGR24{Pix: memory, Stride: stride, Rect: r},
			&image.CMYK{Pix: memory, Stride: stride, Rect: r}, &image.Gray{Pix: memory, Stride: stride, Rect: r},
			&pix.NV12{Y: memory, YStride: width, UV: memory[width*height:], UVStride: width, Rect: r},
			mirroredImage{&image.RGBA{Pix: memory, Stride: stride, Rect: r}},
		}
	}
	initial := fillRandom(image.NewGray(image.Rect(0, 0, stride, height+6))).Pix
	const srcOffset = 2 * stride
	for _, dstOffset := range []int{srcOffset, srcOffset + 4, srcOffset - 4, 0, 5 * stride, srcOffset + 4*width, srcOffset + 4*width - 1} {
		for _, dstIndex := range []int{0, 3} {
			for i, src := range newImages(initial[srcOffset:]) {
				expected, actual := slices.Clone(initial), slices.Clone(initial)
				drawImage(newImages(expected[dstOffset:])[dstIndex].(draw.Image), src)
				require.NoError(t, pix.Copy(newImages(actual[dstOffset:])[dstIndex].(draw.Image), newImages(actual[srcOffset:])[i]))
				requireEqualSlices(t, expected, actual, describeImage(src), "dstOffset", dstOffset, "dstIndex", dstIndex)
			}
		}
	}
}

func TestCopyAcceptsEmptyImages(t *testing.T) {
	for _, r := range []image.Rectangle{{}, image.Rect(3, 3, 3, 9), image.Rect(3, 3, 9, 3)} {
		for _, src := range append(newFrames(r, pix.BT601, pix.LimitedRange), newPackedImages(r)...) {
			assert.NoError(t, pix.Copy(image.NewRGBA(r), src), describeImage(src))
		}
	}
}

func TestCopyInvalidArguments(t *testing.T) {
	r := image.Rect(0, 0, 4, 3)
	dst, src := image.NewRGBA(r), fillRandom(image.NewGray(r))
	err := pix.Copy(dst, fillRandom(image.NewGray(image.Rect(0, 0, 3, 4))))
	require.ErrorIs(t, err, strided.ErrShape)
	assert.ErrorContains(t, err, "dst is 4×3 and src is 3×4")
	for _, option := range []strided.Option{strided.Workers(0), strided.ZeroPad(), strided.Normalize(2, 1, []float32{0}, []float32{1})} {
		assert.ErrorIs(t, pix.Copy(dst, src, option), strided.ErrOption)
	}
	assert.ErrorIs(t, pix.Copy(nil, src), pix.ErrMalformed)
	assert.ErrorIs(t, pix.Copy(&image.RGBA{Pix: dst.Pix[1:], Stride: 16, Rect: r}, src), pix.ErrMalformed)
	assert.ErrorIs(t, pix.Copy(image.NewPaletted(r, color.Palette{nil}), src), pix.ErrMalformed)
	assert.Equal(t, image.NewRGBA(r), dst)
}
