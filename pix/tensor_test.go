package pix_test

import (
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/pix"
)

var mean, std = []float32{0.485, 0.456, 0.406, 0.5}, []float32{0.229, 0.224, 0.225, 2}

func newPlanarLayout(size image.Point, channelCount int) layout.Layout {
	return layout.RowMajor(channelCount, size.Y, size.X).Transpose(1, 2, 0)
}

// listTensorLayouts returns planes, interleaved channels, each in reverse, a window of a batch,
// transposed planes, patches that the image does not fill, a mirrored window of patches, long column
// blocks, and channel blocks.
func listTensorLayouts(size image.Point, channelCount int) []layout.Layout {
	h, w := size.Y, size.X
	const patch = 14
	rows, columns := (h+patch-1)/patch, (w+patch-1)/patch
	planar, interleaved := newPlanarLayout(size, channelCount), layout.RowMajor(h, w, channelCount)
	return []layout.Layout{
		planar, interleaved, planar.Flip(2), interleaved.Flip(2).Flip(0),
		layout.RowMajor(2, channelCount, h+3, w+9).Select(0, 1).Transpose(1, 2, 0).Subview([]int{1, 4, 0}, []int{h, w, channelCount}),
		layout.ColumnMajor(h, w, channelCount),
		layout.RowMajor(rows, columns, channelCount, patch, patch).Rearrange("h w c p q -> (h p) (w q) c", nil).Subview([]int{0, 0, 0}, []int{h, w, channelCount}),
		layout.RowMajor(rows+1, columns+1, patch, patch, channelCount).Rearrange("h w p q c -> (h p) (w q) c", nil).Flip(1).Subview([]int{5, 3, 0}, []int{h, w, channelCount}),
		layout.RowMajor(w/200+1, h, channelCount, 200).Rearrange("w h c q -> h (w q) c", nil).Subview([]int{0, 0, 0}, []int{h, w, channelCount}),
		layout.NCxHWx(layout.Dims{N: 1, H: h, W: w, C: channelCount}, 8).Select(0, 0),
	}
}

func is16Bit(img image.Image) bool {
	model := img.ColorModel()
	if uniform, ok := img.(*image.Uniform); ok {
		_, isGray16 := uniform.C.(color.Gray16)
		return isGray16
	}
	return slices.Contains([]color.Model{color.RGBA64Model, color.NRGBA64Model, color.Gray16Model, color.Alpha16Model}, model)
}

// computeValues returns the row-major values of an image, by image/draw.
func computeValues(src image.Image, size image.Point, channelCount int, keepsPrecision bool) (values []float64) {
	r := image.Rectangle{Max: size}
	narrow, wide := drawImage(image.NewNRGBA(r), src), drawImage(image.NewNRGBA64(r), src)
	for i := range size.X * size.Y {
		x, y := i%size.X, i/size.X
		c8, c16 := narrow.NRGBAAt(x, y), wide.NRGBA64At(x, y)
		samples := []uint16{uint16(c8.R) << 8, uint16(c8.G) << 8, uint16(c8.B) << 8, uint16(c8.A) << 8}
		if keepsPrecision {
			samples = []uint16{c16.R, c16.G, c16.B, c16.A}
		}
		if channelCount == 1 {
			var opaque color.Color = color.RGBA64{c16.R, c16.G, c16.B, math.MaxUint16}
			switch src.(type) {
			case *image.NRGBA:
				opaque = color.RGBA{c8.R, c8.G, c8.B, math.MaxUint8}
			case *image.Alpha, *image.Alpha16:
				opaque = color.Gray16{c16.A}
			}
			samples[0] = color.Gray16Model.Convert(opaque).(color.Gray16).Y
		}
		for _, sample := range samples[:channelCount] {
			if keepsPrecision {
				values = append(values, float64(sample)/257)
			} else {
				values = append(values, float64(sample>>8))
			}
		}
	}
	return values
}

// checkToTensor compares ToTensor with a conversion of the image's values from type V. The elements
// outside the layout must not change.
func checkToTensor[T, V strided.Number](t *testing.T, to layout.Layout, src image.Image, keepsPrecision bool, opts ...strided.Option) {
	t.Helper()
	require.NoError(t, to.Err())
	size, from := image.Pt(to.Dim(1), to.Dim(0)), layout.RowMajor(to.Dimensions()...)
	values := make([]V, to.Count())
	require.NoError(t, strided.Convert(values, from, computeValues(src, size, to.Dim(2), keepsPrecision && is16Bit(src)), from))
	expected, actual := slices.Repeat([]T{99}, to.Capacity()+3), slices.Repeat([]T{99}, to.Capacity()+3)
	require.NoError(t, strided.Convert(expected, to, values, from, opts...))
	require.NoError(t, pix.ToTensor(actual, to, src, opts...))
	requireEqualSlices(t, expected, actual, describeImage(src), "to", fmt.Sprintf("%T", actual), to)
}

func TestToTensorMatchesDraw(t *testing.T) {
	for _, r := range listTestBounds() {
		for _, src := range newSources(r) {
			checkToTensor[strided.Float16, float32](t, newPlanarLayout(r.Size(), 3), src, true, strided.Normalize(2, 255, mean[:3], std[:3]))
			for _, channelCount := range []int{1, 3, 4} {
				planar, interleaved := newPlanarLayout(r.Size(), channelCount), layout.RowMajor(r.Dy(), r.Dx(), channelCount)
				checkToTensor[uint8, uint8](t, interleaved, src, false)
				checkToTensor[float32, float32](t, planar, src, true, strided.Normalize(2, 255, mean[:channelCount], std[:channelCount]))
			}
		}
	}
}

// listKernelLayouts returns the layouts that one kernel reads and writes: CHW and HWC, as RGB and as a window of BGR.
func listKernelLayouts(size image.Point) (layouts []layout.Layout) {
	outer := size.Add(image.Pt(3, 1))
	for _, l := range []layout.Layout{newPlanarLayout(outer, 3), layout.RowMajor(outer.Y, outer.X, 3)} {
		layouts = append(layouts, l.Flip(2).Subview([]int{1, 2, 0}, []int{size.Y, size.X, 3}))
	}
	return append(layouts, newPlanarLayout(size, 3), layout.RowMajor(size.Y, size.X, 3))
}

func TestToTensorKernelLayouts(t *testing.T) {
	r := image.Rect(-1, 1, 132, 5)
	normalize, affine := strided.Normalize(2, 255, mean[:3], std[:3]), strided.Affine(2, std[:3], mean[:3])
	for _, src := range newSources(r) {
		for _, to := range listKernelLayouts(r.Size()) {
			checkToTensor[float32, float32](t, to, src, true, normalize)
			checkToTensor[float32, float32](t, to, src, true, affine)
			checkToTensor[strided.Float16, float32](t, to, src, true, normalize)
		}
	}
}

// An axis of one block has a uniform stride, and still has padding.
func TestToTensorZeroPadsKernelLayouts(t *testing.T) {
	src := fillRandom(pix.NewRGB24(image.Rect(0, 0, 70, 5)))
	for _, paddedSize := range []image.Point{{80, 5}, {70, 8}} {
		for _, l := range []layout.Layout{newPlanarLayout(paddedSize, 3), layout.RowMajor(paddedSize.Y, paddedSize.X, 3)} {
			axes := l.Axes()
			axes[0].Length, axes[0].Padding, axes[1].Length, axes[1].Padding = 5, paddedSize.Y-5, 70, paddedSize.X-70
			checkToTensor[float32, float32](t, layout.FromAxes(0, axes...), src, true, strided.ZeroPad())
		}
	}
}

func TestToTensorLayouts(t *testing.T) {
	for _, r := range []image.Rectangle{image.Rect(1, 1, 132, 76), image.Rect(0, 0, 4500, 3)} {
		sources := []image.Image{
			fillRandom(image.NewYCbCr(r, image.YCbCrSubsampleRatio420)), fillRandom(image.NewRGBA(r)),
			fillRandom(pix.NewBGR24(r)), fillRandom(image.NewGray(r)), fillRandom(image.NewNRGBA64(r)),
		}
		for i, channelCount := range []int{3, 4, 1} {
			for k, to := range listTensorLayouts(r.Size(), channelCount) {
				for n, src := range sources {
					if i == 0 && !testing.Short() || (k+n)%5 == i {
						checkToTensor[float32, float32](t, to, src, true, strided.Affine(2, std[:channelCount], mean[:channelCount]))
					}
				}
			}
		}
	}
}

func TestToTensorTypesAndOptions(t *testing.T) {
	r := image.Rect(0, 0, 90, 101)
	to, normalize := newPlanarLayout(r.Size(), 3), strided.Normalize(2, 255, mean[:3], std[:3])
	ramp := make([]float32, r.Dy())
	for i := range ramp {
		ramp[i] = float32(i)
	}
	for _, src := range []image.Image{newFrames(r, pix.BT601, pix.LimitedRange)[0], fillRandom(image.NewRGBA64(r))} {
		checkToTensor[strided.Float16, float32](t, to, src, true, normalize)
		checkToTensor[strided.BFloat16, float32](t, to, src, true)
		checkToTensor[float64, float64](t, to, src, true, normalize)
		checkToTensor[int8, uint8](t, to, src, false, strided.Affine(2, []float32{1}, []float32{-128}))
		checkToTensor[strided.Float8E4M3, float32](t, to, src, true, normalize)
		checkToTensor[int64, uint8](t, to, src, false)
		checkToTensor[int8, uint8](t, to, src, false, strided.Affine(2, []float32{0.37}, nil), strided.Truncate())
		checkToTensor[float32, float32](t, to, src, true, strided.Affine(2, []float64{0.1, 0.2, 1.0 / 3}, []float64{-0.7}))
		checkToTensor[float32, float32](t, to, src, true, strided.Scale(ramp, layout.New(0, to.Dimensions(), []int{1, 0, 0})))
		checkToTensor[int32, uint8](t, to, src, false)
		checkToTensor[uint16, float32](t, to, src, true, strided.Affine(2, []float32{257}, []float32{0}))
		checkToTensor[float32, float32](t, to, src, true, strided.Affine(0, ramp, ramp))
		checkToTensor[float32, float32](t, to, src, true, strided.Affine(1, ramp[:r.Dx()], ramp[1:2]))
		checkToTensor[float32, float32](t, listTensorLayouts(r.Size(), 3)[9], src, true, strided.ZeroPad())
	}
	large := fillRandom(image.NewYCbCr(image.Rect(0, 0, 701, 451), image.YCbCrSubsampleRatio420))
	checkToTensor[float32, float32](t, newPlanarLayout(large.Rect.Size(), 3), large, true, normalize, strided.Workers(2))
}

// More formulas are used than fits are cached, and some have no fit.
func TestToTensorFormulasAreExact(t *testing.T) {
	src := pix.NewBGR24(image.Rect(0, 0, 256, 1))
	for i := range src.Pix {
		src.Pix[i] = byte(i/3 + i%3*85)
	}
	to, rng := newPlanarLayout(src.Rect.Size(), 3), rand.New(rand.NewPCG(3, 4))
	special := []float32{0, float32(math.Copysign(0, -1)), 1, -1, 0.5, 255, 127.5, 1e-40, 1e30}
	generate := func() float32 {
		if rng.IntN(3) == 0 {
			return special[rng.IntN(len(special))]
		}
		return rng.Float32()
	}
	for range 200 {
		first, second := []float32{generate(), generate(), generate()}, []float32{generate()}
		for _, option := range []strided.Option{strided.Normalize(2, 255, first, second), strided.Normalize(2, generate(), second, first), strided.Affine(2, first, second)} {
			checkBitsToTensor[float32](t, to, src, option)
			checkBitsToTensor[strided.Float16](t, to, src, option)
		}
	}
}

// checkBitsToTensor compares ToTensor with Convert bit for bit, except that all NaNs are equal.
func checkBitsToTensor[T float32 | strided.Float16](t *testing.T, to layout.Layout, src image.Image, option strided.Option) {
	data, from, err := pix.RGB(src)
	require.NoError(t, err)
	expected, actual := make([]T, to.Span()), make([]T, to.Span())
	require.NoError(t, strided.Convert(expected, to, data, from, option))
	require.NoError(t, pix.ToTensor(actual, to, src, option))
	getBits := func(values []T) []uint64 {
		wide, bits := make([]float64, len(values)), make([]uint64, len(values))
		require.NoError(t, strided.Convert(wide, to, values, to))
		for i, x := range wide {
			if bits[i] = math.Float64bits(x); math.IsNaN(x) {
				bits[i] = math.MaxUint64
			}
		}
		return bits
	}
	requireEqualSlices(t, getBits(expected), getBits(actual))
}

// newImageFromValues returns the NRGBA or NRGBA64 image that row-major values round to.
func newImageFromValues(values []float32, size image.Point, channelCount int, is16Bit bool) image.Image {
	narrow, wide := image.NewNRGBA(image.Rectangle{Max: size}), image.NewNRGBA64(image.Rectangle{Max: size})
	for i := range narrow.Pix {
		value := float32(255)
		if channel := i % 4; channel < 3 || channelCount == 4 {
			value = values[i/4*channelCount+channel%channelCount]
		}
		if value = min(max(value, 0), 255); math.IsNaN(float64(value)) {
			value = 0
		}
		narrow.Pix[i] = uint8(math.RoundToEven(float64(value)))
		binary.BigEndian.PutUint16(wide.Pix[2*i:], uint16(math.RoundToEven(float64(value*257))))
	}
	if is16Bit {
		return wide
	}
	return narrow
}

func TestFromTensorMatchesDraw(t *testing.T) {
	for _, size := range []image.Point{{1, 1}, {71, 3}, {131, 45}} {
		for _, channelCount := range []int{1, 3, 4} {
			values, rowMajor := make([]float32, size.X*size.Y*channelCount), layout.RowMajor(size.Y, size.X, channelCount)
			for i := range values {
				values[i] = float32(i*7919%2400)/8 - 20
			}
			values[len(values)/2] = float32(math.NaN())
			for k, from := range listTensorLayouts(size, channelCount) {
				src := make([]float32, from.Span())
				require.NoError(t, strided.Convert(src, from, values, rowMajor, strided.Affine(2, []float32{0.25}, []float32{1})))
				expected, actual := newDestinations(size), newDestinations(size)
				for i, dst := range actual {
					if size.Y > 3 && (i+k)%8 != 0 {
						continue
					}
					drawImage(expected[i].Image, newImageFromValues(values, size, channelCount, is16Bit(dst.Image)))
					require.NoError(t, pix.FromTensor(dst.Image, src, from, strided.Affine(2, []float32{4}, []float32{-4})))
					requireEqualSlices(t, expected[i].memory, dst.memory, from, "to", describeImage(dst.Image))
				}
			}
		}
	}
}

// The expected pixels are those of a conversion to bytes. A row of the wider image has two blocks.
func TestFromTensorTypesAndOptions(t *testing.T) {
	for _, from := range append(listKernelLayouts(image.Pt(70, 5)), newPlanarLayout(image.Pt(16390, 1), 3)) {
		values := make([]float32, from.Span())
		for i := range values {
			values[i] = float32(i*7919%2400)/8 - 20
		}
		copy(values[from.At(0, 40, 0):], []float32{float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()), 3e9, -3e9})
		halves := make([]strided.Float16, len(values))
		require.NoError(t, strided.Convert(halves, from, values, from))
		for _, option := range []strided.Option{
			{}, strided.Truncate(), strided.Affine(2, []float32{0.3, 1.7, -1}, []float32{5, -40, 200}), strided.Affine(1, []float32{0.7}, nil),
			strided.Affine(2, []float64{0.1}, []float64{0.45}), strided.Normalize(2, 3, mean[:3], std[:3]), strided.Affine(0, values[:from.Dim(0)], values[:1]),
		} {
			checkFromTensor(t, values, from, option)
			checkFromTensor(t, halves, from, option)
		}
	}
}

// The last pixels of the interleaved streams may be fewer than a kernel accepts.
func TestFromTensorBeyondCache(t *testing.T) {
	target := run.GetHostTarget()
	defer func(l3Bytes int) { target.L3Bytes = l3Bytes }(target.L3Bytes)
	target.L3Bytes = 1 << 10
	for _, width := range []int{100, 1024, 1025, 1031, 1055, 1087, 2049, 16384 + 1027} {
		from := layout.RowMajor(1, width, 3)
		values, halves := make([]float32, from.Span()), make([]strided.Float16, from.Span())
		for i := range values {
			values[i] = float32(i * 7919 % 256)
		}
		require.NoError(t, strided.Convert(halves, from, values, from))
		checkFromTensor(t, values, from, strided.Option{})
		checkFromTensor(t, halves, from, strided.Option{})
	}
}

func checkFromTensor[T strided.Number](t *testing.T, src []T, from layout.Layout, option strided.Option) {
	r := image.Rect(0, 0, from.Dim(1), from.Dim(0))
	for _, images := range [][2]draw.Image{{pix.NewBGRA(r), pix.NewBGRA(r)}, {image.NewRGBA(r), image.NewRGBA(r)}, {pix.NewRGB24(r), pix.NewRGB24(r)}} {
		expected, to, err := pix.OpaqueRGB(images[0])
		require.NoError(t, err)
		require.NoError(t, strided.Convert(expected, to, src, from, option))
		require.NoError(t, pix.FromTensor(images[1], src, from, option))
		requireEqualSlices(t, expected, listPlanes(images[1])[0].Bytes(), describeImage(images[1]), option)
	}
}

func TestRoundTripIsLossless(t *testing.T) {
	r := image.Rect(0, 0, 700, 450)
	l, data := newPlanarLayout(r.Size(), 4), make([]float32, 4*r.Dx()*r.Dy())
	narrow, narrowResult := fillRandom(image.NewNRGBA(r)), image.NewNRGBA(r)
	require.NoError(t, pix.ToTensor(data, l, narrow, strided.Normalize(2, 255, mean, std)))
	require.NoError(t, pix.FromTensor(narrowResult, data, l, pix.Denormalize(2, 255, mean, std)))
	requireEqualSlices(t, narrow.Pix, narrowResult.Pix)

	wide, wideResult := fillRandom(image.NewNRGBA64(r)), image.NewNRGBA64(r)
	require.NoError(t, pix.ToTensor(data, l, wide))
	require.NoError(t, pix.FromTensor(wideResult, data, l))
	requireEqualSlices(t, wide.Pix, wideResult.Pix)
}

// The first size has no aligned rows, and the tensors exceed the last-level cache of most CPUs.
func TestLargeRoundTripIsLossless(t *testing.T) {
	if testing.Short() {
		t.Skip("the tensors have 30 MB")
	}
	for _, size := range []image.Point{{2001, 1251}, {2000, 1250}} {
		r := image.Rectangle{Max: size}
		src, data := fillRandom(pix.NewBGR24(r)), make([]float32, 3*size.X*size.Y)
		expected := image.NewRGBA(r)
		require.NoError(t, pix.Copy(expected, src))
		for _, l := range []layout.Layout{newPlanarLayout(size, 3), layout.RowMajor(size.Y, size.X, 3).Flip(2)} {
			actual := image.NewRGBA(r)
			require.NoError(t, pix.ToTensor(data, l, src, strided.Normalize(2, 255, mean[:3], std[:3])))
			require.NoError(t, pix.FromTensor(actual, data, l, pix.Denormalize(2, 255, mean[:3], std[:3])))
			requireEqualSlices(t, expected.Pix, actual.Pix, l)
		}
	}
}

func TestTensorMayShareMemoryWithImage(t *testing.T) {
	r := image.Rect(0, 0, 130, 90)
	original := fillRandom(image.NewNRGBA(r))
	l := layout.RowMajor(5, r.Dy(), r.Dx()).Slice(0, 1, 5, 1).Transpose(1, 2, 0)
	expected, memory := make([]byte, l.Span()), make([]byte, l.Span())
	require.NoError(t, pix.ToTensor(expected, l, original))

	shared := &image.NRGBA{Pix: memory[:copy(memory, original.Pix)], Stride: original.Stride, Rect: r}
	require.NoError(t, pix.ToTensor(memory, l, shared))
	requireEqualSlices(t, expected[l.Lowest():], memory[l.Lowest():])
	require.NoError(t, pix.FromTensor(shared, memory, l))
	requireEqualSlices(t, original.Pix, shared.Pix)
}

func TestFormulaOperandsMayBeInTensor(t *testing.T) {
	src := fillRandom(pix.NewBGR24(image.Rect(0, 0, 130, 90)))
	l := newPlanarLayout(src.Rect.Size(), 3)
	expected, actual := make([]float32, l.Span()), make([]float32, l.Span())
	require.NoError(t, pix.ToTensor(expected, l, src, strided.Affine(2, std[:3], mean[:3])))
	require.NoError(t, pix.ToTensor(actual, l, src, strided.Affine(2, actual[:copy(actual, std[:3])], mean[:3])))
	requireEqualSlices(t, expected, actual)
}

func TestTensorInvalidArguments(t *testing.T) {
	img, l := image.NewRGBA(image.Rect(0, 0, 6, 5)), layout.RowMajor(5, 6, 3)
	for _, c := range []struct {
		length   int
		layout   layout.Layout
		option   strided.Option
		expected error
	}{
		{89, l, strided.Option{}, strided.ErrBounds},
		{90, layout.RowMajor(6, 5, 3), strided.Option{}, strided.ErrShape},
		{90, layout.RowMajor(3, 5, 6), strided.Option{}, strided.ErrShape},
		{90, layout.RowMajor(5, 6, 2), strided.Option{}, strided.ErrShape},
		{90, layout.RowMajor(5, 6), strided.Option{}, strided.ErrShape},
		{90, layout.RowMajor(1, 5, 6, 3), strided.Option{}, strided.ErrShape},
		{90, layout.Layout{}, strided.Option{}, layout.ErrUnset},
		{90, l, strided.Workers(0), strided.ErrOption},
		{90, l, strided.Normalize(2, 255, mean, std), strided.ErrOption},
		{90, l, strided.Normalize(3, 255, mean[:1], std[:1]), strided.ErrOption},
	} {
		data := slices.Repeat([]float32{7}, c.length)
		assert.ErrorIs(t, pix.ToTensor(data, c.layout, img, c.option), c.expected, c)
		assert.ErrorIs(t, pix.FromTensor(img, data, c.layout, c.option), c.expected, c)
		assert.Equal(t, slices.Repeat([]float32{7}, c.length), data)
	}
	data := slices.Repeat([]float32{7}, 90)
	assert.ErrorIs(t, pix.ToTensor(data, layout.RowMajor(5, 6, 1).Broadcast(5, 6, 3), img), strided.ErrSelfOverlap)
	assert.ErrorIs(t, pix.FromTensor(img, data, l, strided.ZeroPad()), strided.ErrOption)
	assert.ErrorIs(t, pix.FromTensor(nil, data, l), pix.ErrMalformed)
	assert.Equal(t, image.NewRGBA(img.Rect), img)

	empty := image.NewRGBA(image.Rect(0, 0, 0, 5))
	assert.NoError(t, pix.ToTensor[float32](nil, layout.RowMajor(5, 0, 3), empty))
	assert.NoError(t, pix.FromTensor[float32](empty, nil, layout.RowMajor(5, 0, 3)))
}
