package pix_test

import (
	"fmt"
	"image"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/pix"
)

// BenchmarkSources converts every type of source. bench/jobs/images has the comparison with other libraries.
func BenchmarkSources(b *testing.B) {
	normalize, oneWorker := strided.Normalize(2, 255, mean[:3], std[:3]), strided.Workers(1)
	for _, side := range []int{32, 224} {
		r := image.Rect(0, 0, side, side)
		dst, data := image.NewRGBA(r), make([]float32, 3*side*side)
		planar, interleaved := newPlanarLayout(r.Size(), 3), layout.RowMajor(side, side, 3)
		for _, src := range newSources(r) {
			getName := func(to string) string { return fmt.Sprintf("side=%d/to=%s/from=%s", side, to, describeImage(src)) }
			benchmarkCall(b, getName("RGBA-by-draw"), func() error { drawImage(dst, src); return nil })
			benchmarkCall(b, getName("RGBA"), func() error { return pix.Copy(dst, src, oneWorker) })
			benchmarkCall(b, getName("CHW"), func() error { return pix.ToTensor(data, planar, src, normalize, oneWorker) })
			benchmarkCall(b, getName("HWC"), func() error { return pix.ToTensor(data, interleaved, src, normalize, oneWorker) })
		}
	}
}

// BenchmarkTensors converts a frame to tensors of several types and layouts, and back.
func BenchmarkTensors(b *testing.B) {
	for _, size := range []image.Point{{224, 224}, {1904, 1064}} {
		const patch = 14
		planar := newPlanarLayout(size, 3)
		benchmarkTensor[float32](b, "CHW", planar)
		benchmarkTensor[float32](b, "HWC", layout.RowMajor(size.Y, size.X, 3))
		benchmarkTensor[float32](b, "patches", layout.RowMajor(size.Y/patch, size.X/patch, 3, patch, patch).Rearrange("h w c p q -> (h p) (w q) c", nil))
		benchmarkTensor[strided.Float16](b, "HWC", layout.RowMajor(size.Y, size.X, 3))
		benchmarkTensor[strided.BFloat16](b, "CHW", planar)
		benchmarkTensor[int8](b, "HWC", layout.RowMajor(size.Y, size.X, 3))
	}
}

func benchmarkTensor[T strided.Number](b *testing.B, layoutName string, l layout.Layout) {
	r, oneWorker := image.Rect(0, 0, l.Dim(1), l.Dim(0)), strided.Workers(1)
	frame, data, dst := newFrames(r, pix.BT709, pix.LimitedRange)[0], make([]T, l.Span()), image.NewRGBA(r)
	normalize, denormalize := strided.Normalize(2, 255, mean[:3], std[:3]), pix.Denormalize(2, 255, mean[:3], std[:3])
	name := fmt.Sprintf("size=%dx%d/type=%T/layout=%s/call=", r.Dx(), r.Dy(), data[0], layoutName)
	benchmarkCall(b, name+"ToTensor", func() error { return pix.ToTensor(data, l, frame, normalize, oneWorker) })
	benchmarkCall(b, name+"FromTensor", func() error { return pix.FromTensor(dst, data, l, denormalize, oneWorker) })
}

func benchmarkCall(b *testing.B, name string, call func() error) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		require.NoError(b, call())
		for b.Loop() {
			_ = call() // it has succeeded with these arguments
		}
	})
}
