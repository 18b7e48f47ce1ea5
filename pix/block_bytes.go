package pix

import (
	"bytes"
	"encoding/binary"
	"image"
	"math"
	"unsafe"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/run"
)

// This file converts blocks of 8-bit pixels with the color kernels.

// A kernelSet has the assembly kernels of one conversion, the widest first.
type kernelSet struct {
	isPortable         bool
	kernels            []kernel.ColorKernel
	nonTemporalKernels []kernel.ColorKernel
}

// kernelSets is indexed by the source's format, and then the destination's.
var kernelSets = func() (sets [kernel.PixelFormatCount][kernel.YCbCr444]kernelSet) {
	for _, spec := range kernel.ListColorSpecs() {
		sets[spec.From][spec.To].isPortable = spec.IsPortable()
	}
	if kernel.VectorColors != nil {
		for _, k := range kernel.VectorColors.ListColorKernels(strided.ISA()) {
			if set := &sets[k.From][k.To]; k.NonTemporal {
				set.nonTemporalKernels = append(set.nonTemporalKernels, k)
			} else {
				set.kernels = append(set.kernels, k)
			}
		}
	}
	return sets
}()

// hasColorKernel reports whether a color kernel can read s.
func (s *surface) hasColorKernel() bool {
	return s.encoding == encodingRGB || s.encoding == encodingChroma || s.encoding == encodingGray
}

// changesAlphaMode reports whether the colors of translucent pixels differ between two types.
func changesAlphaMode(dst, src pixelType) bool { return src.hasAlpha && src.alphaMode != dst.alphaMode }

// isDirect reports whether one kernel converts src, which a kernel can read, to dst.
func (j *job) isDirect(dst, src *surface) bool {
	return kernelSets[src.format][dst.format].isPortable && !changesAlphaMode(dst.pixelType, src.pixelType) && !src.hasAlphaPlane() && !j.isInPlace
}

// convertBytes converts a block that a kernel can read to encodingRGB. If no one kernel does that,
// the block passes through planes. A planar surface is always scratch, so it serves as those.
func (w *worker) convertBytes(dst, src window, size image.Point) {
	if w.isDirect(dst.surface, src.surface) {
		w.runColorKernel(dst, src, size)
		return
	}
	planes := src
	if src.format != kernel.Planar {
		if planes = dst; dst.format != kernel.Planar {
			planes = window{surface: &w.planes}
			w.setScratchSurface(planes.surface, scratchPlanes, pixelType{encoding: encodingRGB, hasAlpha: src.hasAlpha}, size)
		}
		w.runColorKernel(planes, src, size)
	}
	if src.hasAlphaPlane() {
		applyAlphaPlane(&planes.planes, dst.pixelType, src, size)
	} else if changesAlphaMode(dst.pixelType, src.pixelType) {
		convertPlanarAlpha(&planes.planes, size.X*size.Y, dst.alphaMode)
	}
	if dst.format != kernel.Planar {
		w.runColorKernel(dst, planes, size)
	}
}

func containsOnly(samples []byte, value byte) bool {
	return bytes.Count(samples, []byte{value}) == len(samples)
}

// convertPlanarAlpha converts dense planes to mode from the other one.
func convertPlanarAlpha(planes *[4]plane, pixelCount int, mode alphaMode) {
	alphas := planes[3].data[:pixelCount]
	if containsOnly(alphas, math.MaxUint8) {
		return
	}
	// Most pixels of a translucent image are usually opaque too.
	const groupLength = 8
	factors := &alphaFactors[mode]
	for start := 0; start < pixelCount; start += groupLength {
		group := alphas[start:min(start+groupLength, pixelCount)]
		if len(group) == groupLength && binary.NativeEndian.Uint64(group) == math.MaxUint64 {
			continue
		}
		red, green, blue := planes[0].data[start:][:len(group)], planes[1].data[start:][:len(group)], planes[2].data[start:][:len(group)]
		for i, alpha := range group {
			factor := factors[alpha]
			r, g, b := uint32(red[i])*factor, uint32(green[i])*factor, uint32(blue[i])*factor
			red[i], green[i], blue[i] = uint8(r>>alphaFactorShift), uint8(g>>alphaFactorShift), uint8(b>>alphaFactorShift)
		}
	}
}

const alphaFactorShift = 24

// alphaFactors has, for each destination mode and alpha, the fixed-point factor that takes an 8-bit
// sample to the high byte of image/color's 16-bit result. The factors are rounded up, by less than
// could change that byte. A product wraps where image/draw does: if a color exceeds its alpha.
var alphaFactors = func() (factors [2][256]uint32) {
	divideUp := func(numerator, denominator uint64) uint32 {
		return uint32((numerator<<(alphaFactorShift-8) + denominator - 1) / denominator)
	}
	factors[alphaStraight][0] = 1 << alphaFactorShift
	for alpha := uint64(1); alpha <= math.MaxUint8; alpha++ {
		factors[alphaPremultiplied][alpha] = divideUp(alpha*0x101, math.MaxUint8)
		factors[alphaStraight][alpha] = divideUp(math.MaxUint16, alpha)
	}
	return factors
}()

func (p *plane) getKernelPlane(x, y int) kernel.ColorPlane {
	return kernel.ColorPlane{Data: unsafe.Pointer(&p.data[y*p.stride+x*p.sampleBytes]), Stride: p.stride}
}

// setKernelPlanes sets planes to those of a window without chroma. If reverses, red and blue are swapped.
func (v window) setKernelPlanes(planes *[4]kernel.ColorPlane, reverses bool) {
	planes[0] = v.planes[0].getKernelPlane(v.X, v.Y)
	if !v.format.IsPlanar() {
		return
	}
	for i := 1; i < len(planes); i++ {
		if planes[i] = planes[0]; v.encoding != encodingGray {
			planes[i] = v.planes[i].getKernelPlane(v.X, v.Y)
		}
	}
	if reverses {
		planes[0], planes[2] = planes[2], planes[0]
	}
}

// runColorKernel converts a block with the kernel for the two formats. Alpha is copied or made opaque.
func (w *worker) runColorKernel(dst, src window, size image.Point) {
	if src.encoding == encodingChroma {
		w.convertChroma(dst, src, size)
	} else {
		a, reverses := &w.args, dst.isBGR != src.isBGR
		dst.setKernelPlanes(&a.Dst, reverses)
		src.setKernelPlanes(&a.Src, reverses)
		a.UnitCount, a.RowCount = size.X, size.Y
		a.Order = [4]byte{0, 1, 2, 3}
		a.Fill = [4]byte{}
		if a.Dst[0].Stride == size.X*dst.planes[0].sampleBytes && a.Src[0].Stride == size.X*src.planes[0].sampleBytes {
			a.UnitCount, a.RowCount = size.X*size.Y, 1
		}
		if reverses {
			a.Order[0], a.Order[2] = 2, 0
		}
		if !src.hasAlpha || !dst.hasAlpha {
			a.Order[3], a.Fill[3] = 0, math.MaxUint8
		}
		if spec := w.selectSpec(dst, src); w.isInterleaved && !spec.NonTemporal && a.RowCount == 1 && !src.format.IsPlanar() && !dst.format.IsPlanar() {
			w.callKernelInterleaved(spec)
		} else {
			w.callKernel(spec)
		}
	}
	if dst.format == kernel.Planar && dst.hasAlpha && !src.hasAlpha {
		alphas := dst.planes[3].data[:size.X*size.Y]
		alphas[0] = math.MaxUint8
		for filled := 1; filled < len(alphas); {
			filled += copy(alphas[filled:], alphas[:filled])
		}
	}
}

// selectSpec returns the kernel for w.args. Non-temporal stores need rows of whole cache lines.
func (w *worker) selectSpec(dst, src window) kernel.ColorSpec {
	a := &w.args
	rowBytes := a.UnitCount * src.format.UnitPixelCount() * dst.planes[0].sampleBytes
	rowBoundaries := uintptr(a.Dst[0].Data) | uintptr(dst.planes[0].stride) | uintptr(rowBytes)
	return kernel.ColorSpec{From: src.format, To: dst.format, NonTemporal: w.isNonTemporal && rowBoundaries%kernel.CacheLineBytes == 0}
}

// callKernel runs the widest kernel that accepts w.args. It is a preemption point, since it is never inlined.
//
//go:noinline
func (w *worker) callKernel(spec kernel.ColorSpec) {
	set := &kernelSets[spec.From][spec.To]
	kernels := set.kernels
	if spec.NonTemporal && set.nonTemporalKernels != nil {
		kernels = set.nonTemporalKernels
	}
	for i := range kernels {
		if k := &kernels[i]; w.args.UnitCount >= k.MinUnitCount {
			k.Func(nil, nil, unsafe.Pointer(&w.args), nil)
			return
		}
	}
	spec.RunPortable(&w.args)
}

// callKernelInterleaved converts one row of packed pixels by alternating between several parts of it,
// because the hardware prefetchers run only about a kilobyte ahead in each stream.
func (w *worker) callKernelInterleaved(spec kernel.ColorSpec) {
	a, profile := &w.args, &run.GetHostTarget().Profile
	dst, src, pixelCount := a.Dst[0].Data, a.Src[0].Data, a.UnitCount
	dstPixelBytes, srcPixelBytes := spec.To.UnitBytes(0), spec.From.UnitBytes(0)
	convertAt := func(x int) {
		a.Dst[0].Data, a.Src[0].Data = unsafe.Add(dst, x*dstPixelBytes), unsafe.Add(src, x*srcPixelBytes)
		w.callKernel(spec)
	}
	a.RowCount, a.UnitCount = profile.InterleavedStreamCount, profile.InterleavedBytes/profile.InterleavedStreamCount/dstPixelBytes
	partLength := pixelCount / a.RowCount / a.UnitCount * a.UnitCount
	a.Dst[0].Stride, a.Src[0].Stride = partLength*dstPixelBytes, partLength*srcPixelBytes
	for x := 0; x < partLength; x += a.UnitCount {
		convertAt(x)
	}
	if end := partLength * a.RowCount; end < pixelCount {
		// The remainder overlaps the last part, since a kernel for floats has a MinUnitCount and no portable form.
		start := max(min(end, pixelCount-a.UnitCount), 0)
		a.RowCount, a.UnitCount = 1, pixelCount-start
		convertAt(start)
	}
}
