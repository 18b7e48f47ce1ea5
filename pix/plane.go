package pix

import (
	"fmt"
	"image"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// A plane is a rectangle of samples, stored row by row.
type plane struct {
	fieldName   string // of data, for errors
	data        []byte
	stride      int
	size        image.Point // in samples
	sampleBytes int
}

// validate rejects a plane whose rows overlap or exceed its data. imageName is the parameter that has it.
func (p *plane) validate(imageName string) error {
	if p.size.X == 0 || p.size.Y == 0 {
		return nil
	}
	rowBytes, rowFits := intmath.MulChecked(p.size.X, p.sampleBytes)
	if rowFits && p.size.Y > 1 && p.stride < rowBytes {
		return fmt.Errorf("%w: the stride of %s.%s is %d, expected at least the %d bytes of a row", ErrMalformed, imageName, p.fieldName, p.stride, rowBytes)
	}
	lastRow, lastRowFits := intmath.MulChecked(p.size.Y-1, p.stride)
	spanBytes, spanFits := intmath.AddChecked(lastRow, rowBytes)
	if !rowFits || !lastRowFits || !spanFits {
		return fmt.Errorf("%w: %s.%s has %d rows of %d samples with stride %d, more bytes than an int can count",
			ErrMalformed, imageName, p.fieldName, p.size.Y, p.size.X, p.stride)
	}
	if len(p.data) < spanBytes {
		return fmt.Errorf("%w: len(%s.%s) = %d, expected at least %d for %d rows of %d bytes with stride %d",
			ErrMalformed, imageName, p.fieldName, len(p.data), spanBytes, p.size.Y, rowBytes, p.stride)
	}
	return nil
}

func (p *plane) getRowBytes() int { return p.size.X * p.sampleBytes }

// getRow returns sampleCount samples from (x, y) on.
func (p *plane) getRow(x, y, sampleCount int) []byte {
	return p.data[y*p.stride+x*p.sampleBytes:][:sampleCount*p.sampleBytes]
}

// getSpan returns the bytes from the first sample of a plane that is not empty to its last.
func (p *plane) getSpan() run.Array {
	return run.NewArray(p.data[:(p.size.Y-1)*p.stride+p.getRowBytes()])
}

// getLayout returns the layout of shape (height, width, channelCount) over p.data.
func (p *plane) getLayout(firstChannel, channelCount, channelStride int) layout.Layout {
	return layout.New(firstChannel, []int{p.size.Y, p.size.X, channelCount}, []int{p.stride, p.sampleBytes, channelStride})
}

// copyPlane copies between valid planes of equal size, which may overlap.
func copyPlane(dst, src *plane, workerLimit int) {
	to, from := dst.getLayout(0, dst.sampleBytes, 1), src.getLayout(0, src.sampleBytes, 1)
	r := run.Request{Dst: run.NewArray(dst.data), Src: run.NewArray(src.data), Options: run.Options{WorkerLimit: workerLimit}}
	r.Execute(&to, &from)
}

// mayOverlap reports whether two planes that are not empty may have a common byte. It is exact for
// planes of equal stride, such as two sub-images of one image.
func (p *plane) mayOverlap(q *plane) bool {
	a, b := p.getSpan(), q.getSpan()
	if !a.Overlaps(b) {
		return false
	}
	if p.stride != q.stride || p.stride < max(p.getRowBytes(), q.getRowBytes()) {
		return true
	}
	column := int(uintptr(b.Data)-uintptr(a.Data)) % p.stride // of q's first byte, from p's
	if column < 0 {
		column += p.stride
	}
	return column < p.getRowBytes() || p.stride-column < q.getRowBytes()
}
