package pix

import (
	"image"
	"slices"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
)

// transformYCbCr returns an *image.YCbCr, or an *image.NYCbCrA if s has alpha.
func (o orientation) transformYCbCr(s *surface) (image.Image, error) {
	luma, err := o.transformPlane(&s.planes[0])
	if err != nil {
		return nil, err
	}
	result := &image.YCbCr{Y: luma.Pix, YStride: luma.Stride, Rect: luma.Rect}
	if err := o.transformChroma(result, s); err != nil {
		return nil, err
	}
	if !s.hasAlpha {
		return result, nil
	}
	alpha, err := o.transformPlane(&s.planes[3])
	if err != nil {
		return nil, err
	}
	return &image.NYCbCrA{YCbCr: *result, A: alpha.Pix, AStride: alpha.Stride}, nil
}

// transformChroma sets the subsampling ratio and the chroma planes of result.
func (o orientation) transformChroma(result *image.YCbCr, s *surface) error {
	x := chromaAxis{s.chroma.x, s.rect.Dx(), 1, o.flipsX}
	y := chromaAxis{s.chroma.y, s.rect.Dy(), s.planes[1].stride, o.flipsY}
	cellSize := image.Pt(x.cellLength, y.cellLength)
	if o.transposes {
		x, y = y, x
	}
	if !s.rect.Empty() {
		cellSize = image.Pt(x.findResultCellLength(4), y.findResultCellLength(2)) // no ratio has taller cells
	}
	result.SubsampleRatio = image.YCbCrSubsampleRatio(slices.Index(cellSizes, cellSize))
	if s.rect.Empty() {
		return nil
	}
	columnRuns, width := x.listRuns(cellSize.X)
	rowRuns, height := y.listRuns(cellSize.Y)
	result.Cb, result.Cr, result.CStride = make([]byte, width*height), make([]byte, width*height), width
	if err := copyRuns(result.Cb, width, s.planes[1].data, rowRuns, columnRuns); err != nil {
		return err
	}
	return copyRuns(result.Cr, width, s.planes[2].data, rowRuns, columnRuns)
}

// A chromaAxis is one axis of a stored chroma plane, in the direction in which it is read.
type chromaAxis struct {
	cellAxis
	pixelCount int
	stride     int // bytes between samples
	isFlipped  bool
}

// getStoredSample returns the index of the stored sample of the result's pixel i.
func (a *chromaAxis) getStoredSample(i int) int {
	if a.isFlipped {
		i = a.pixelCount - 1 - i
	}
	return a.getSampleIndex(i)
}

// findResultCellLength returns the greatest cell length, up to limit, at which the result's pixels of
// each cell have one stored sample.
func (a *chromaAxis) findResultCellLength(limit int) int {
	length := min(a.cellLength, limit)
	for i := 1; i < a.pixelCount && length > 1; i++ {
		for i%length != 0 && a.getStoredSample(i) != a.getStoredSample(i-1) {
			length /= 2
		}
	}
	return length
}

// A sampleRun is a range of the result's chroma axis that has sampleCount stored samples, each repeatCount times.
type sampleRun struct {
	start, sampleCount, repeatCount int
	offset, stride                  int // in the stored plane
}

// listRuns divides the result's axis into runs, and returns its length in samples. There are at most
// five: the cell at each end, the one around coordinate 0, and the ranges between them.
func (a *chromaAxis) listRuns(cellLength int) (runs []sampleRun, length int) {
	length = (a.pixelCount-1)/cellLength + 1
	stride := a.stride
	if a.isFlipped {
		stride = -stride
	}
	for start := 0; start < length; {
		sampleIndex, repeatCount := a.getStoredSample(start*cellLength), 1
		for start+repeatCount < length && a.getStoredSample((start+repeatCount)*cellLength) == sampleIndex {
			repeatCount++
		}
		if last := len(runs) - 1; last >= 0 && runs[last].repeatCount == repeatCount {
			runs[last].sampleCount++
		} else {
			runs = append(runs, sampleRun{start, 1, repeatCount, sampleIndex * a.stride, stride})
		}
		start += repeatCount
	}
	return runs, length
}

func copyRuns(dst []byte, dstStride int, src []byte, rowRuns, columnRuns []sampleRun) error {
	for _, y := range rowRuns {
		for _, x := range columnRuns {
			shape := []int{y.sampleCount, y.repeatCount, x.sampleCount, x.repeatCount}
			to := layout.New(y.start*dstStride+x.start, shape, []int{y.repeatCount * dstStride, dstStride, x.repeatCount, 1})
			from := layout.New(y.offset+x.offset, shape, []int{y.stride, 0, x.stride, 0})
			if err := strided.Copy(dst, to, src, from); err != nil {
				return err
			}
		}
	}
	return nil
}
