package pix

import (
	"fmt"
	"image"

	"github.com/strided/strided/internal/kernel"
)

// cellSizes has, for each subsampling ratio, the size in pixels of the cell that shares one chroma sample.
var cellSizes = []image.Point{
	image.YCbCrSubsampleRatio444: {1, 1},
	image.YCbCrSubsampleRatio422: {2, 1},
	image.YCbCrSubsampleRatio420: {2, 2},
	image.YCbCrSubsampleRatio440: {1, 2},
	image.YCbCrSubsampleRatio411: {4, 1},
	image.YCbCrSubsampleRatio410: {4, 2},
}

// A matrixPair has the matrix that gives red, green and blue, and that which gives them in reverse.
type matrixPair struct{ rgb, bgr kernel.ColorMatrix }

func newMatrixPair(m kernel.ColorMatrix) matrixPair { return matrixPair{m, m.Reverse()} }

var jfifMatrices = newMatrixPair(kernel.NewJFIFMatrix())

// chromaSampling describes the chroma of a surface.
type chromaSampling struct {
	x, y     cellAxis
	cb, cr   sampleLocation
	matrices *matrixPair
}

// A sampleLocation is a byte of each sample of a plane.
type sampleLocation struct{ planeIndex, byteIndex int }

// A cellAxis maps the pixels along one axis of an image to chroma samples.
type cellAxis struct {
	origin     int // the coordinate of pixel 0
	cellLength int // 1, 2 or 4
	// truncates is set for image.YCbCr, whose division of a coordinate rounds toward zero. Its cell
	// around coordinate 0 is therefore longer than the others.
	truncates bool
}

func (a *cellAxis) getCell(coordinate int) int {
	if a.truncates && coordinate < 0 {
		coordinate += a.cellLength - 1
	}
	return coordinate >> (a.cellLength / 2)
}

// getSampleIndex returns the sample of a pixel. Both count from the start of the image.
func (a *cellAxis) getSampleIndex(pixelIndex int) int {
	return a.getCell(a.origin+pixelIndex) - a.getCell(a.origin)
}

func (a *cellAxis) countSamples(pixelCount int) int {
	if pixelCount == 0 {
		return 0
	}
	return a.getSampleIndex(pixelCount-1) + 1
}

// countWholeCells returns the number of consecutive whole cells that start at pixelIndex and have at
// most pixelCount pixels in total.
func (a *cellAxis) countWholeCells(pixelIndex, pixelCount int) int {
	coordinate := a.origin + pixelIndex
	switch {
	case a.cellLength == 1:
		return pixelCount
	case pixelCount < a.cellLength || a.getCell(coordinate) != a.getCell(coordinate+a.cellLength-1):
		return 0
	case a.truncates && coordinate < 0 && coordinate+pixelCount > 0:
		pixelCount = 1 - coordinate
	}
	return pixelCount / a.cellLength
}

// describeChroma sets the planes of s if img has luma and chroma. s.rect is set and valid.
func (s *surface) describeChroma(img image.Image, imageName string) error {
	switch m := img.(type) {
	case *image.YCbCr:
		return s.describeYCbCr(m, imageName)
	case *image.NYCbCrA:
		err := s.describeYCbCr(&m.YCbCr, imageName)
		s.hasAlpha, s.alphaMode = true, alphaStraight
		s.addPlane("A", m.A, m.AStride, s.rect.Size(), 1)
		return err
	case *NV12:
		size := s.setChroma(kernel.YUVSemiPlanar, image.Pt(2, 2), sampleLocation{1, 0}, sampleLocation{1, 1})
		s.addPlane("Y", m.Y, m.YStride, s.rect.Size(), 1)
		s.addPlane("UV", m.UV, m.UVStride, size, 2)
		return s.setVideoMatrices(m.Matrix, m.Range, imageName)
	case *NV21:
		size := s.setChroma(kernel.YUVSemiPlanar, image.Pt(2, 2), sampleLocation{1, 1}, sampleLocation{1, 0})
		s.addPlane("Y", m.Y, m.YStride, s.rect.Size(), 1)
		s.addPlane("VU", m.VU, m.VUStride, size, 2)
		return s.setVideoMatrices(m.Matrix, m.Range, imageName)
	case *I420:
		size := s.setChroma(kernel.YUVPlanar, image.Pt(2, 2), sampleLocation{1, 0}, sampleLocation{2, 0})
		s.addPlane("Y", m.Y, m.YStride, s.rect.Size(), 1)
		s.addPlane("U", m.U, m.UStride, size, 1)
		s.addPlane("V", m.V, m.VStride, size, 1)
		return s.setVideoMatrices(m.Matrix, m.Range, imageName)
	case *YUYV:
		size := s.setChroma(kernel.YUVPacked, image.Pt(2, 1), sampleLocation{0, 1}, sampleLocation{0, 3})
		s.addPlane("Pix", m.Pix, m.Stride, size, 4)
		return s.setVideoMatrices(m.Matrix, m.Range, imageName)
	}
	return nil
}

func (s *surface) describeYCbCr(m *image.YCbCr, imageName string) error {
	if m.SubsampleRatio < 0 || int(m.SubsampleRatio) >= len(cellSizes) {
		return fmt.Errorf("%w: %s.SubsampleRatio = %d, expected a constant of package image", ErrMalformed, imageName, m.SubsampleRatio)
	}
	cellSize, format := cellSizes[m.SubsampleRatio], kernel.YCbCr422
	if cellSize.X == 1 {
		format = kernel.YCbCr444
	}
	size := s.setChroma(format, cellSize, sampleLocation{1, 0}, sampleLocation{2, 0})
	s.chroma.matrices = &jfifMatrices
	s.addPlane("Y", m.Y, m.YStride, s.rect.Size(), 1)
	s.addPlane("Cb", m.Cb, m.CStride, size, 1)
	s.addPlane("Cr", m.Cr, m.CStride, size, 1)
	return nil
}

// setChroma returns the size of a chroma plane, in samples.
func (s *surface) setChroma(format kernel.PixelFormat, cellSize image.Point, cb, cr sampleLocation) image.Point {
	s.encoding, s.format = encodingChroma, format
	s.chroma = chromaSampling{
		x: cellAxis{s.rect.Min.X, cellSize.X, format.IsExact()}, y: cellAxis{s.rect.Min.Y, cellSize.Y, format.IsExact()},
		cb: cb, cr: cr,
	}
	return image.Pt(s.chroma.x.countSamples(s.rect.Dx()), s.chroma.y.countSamples(s.rect.Dy()))
}

func (s *surface) addPlane(fieldName string, data []byte, stride int, size image.Point, sampleBytes int) {
	s.planes[s.planeCount] = plane{fieldName, data, stride, size, sampleBytes}
	s.planeCount++
}

func (s *surface) setVideoMatrices(m Matrix, r Range, imageName string) error {
	if s.chroma.matrices = findVideoMatrices(m, r); s.chroma.matrices == nil {
		return fmt.Errorf("%w: %s.Matrix = %d and %[2]s.Range = %[4]d, expected BT601 or BT709, and LimitedRange or FullRange", ErrMalformed, imageName, m, r)
	}
	return nil
}

// hasAlphaPlane reports whether s is an image.NYCbCrA.
func (s *surface) hasAlphaPlane() bool { return s.encoding == encodingChroma && s.hasAlpha }

// getSamples returns the luma and chroma of a pixel, whose coordinates are relative to s.rect.Min.
func (s *surface) getSamples(x, y int) (luma, cb, cr uint8) {
	c := &s.chroma
	column, row := c.x.getSampleIndex(x), c.y.getSampleIndex(y)
	getChroma := func(l sampleLocation) uint8 { return s.planes[l.planeIndex].getRow(column, row, 1)[l.byteIndex] }
	if s.format == kernel.YUVPacked {
		x = 4*column + 2*((s.rect.Min.X+x)&1)
	}
	return s.planes[0].data[y*s.planes[0].stride+x], getChroma(c.cb), getChroma(c.cr)
}
