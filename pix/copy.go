package pix

import (
	"fmt"
	"image"
	"image/draw"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/run"
)

// Copy sets dst to the pixels that draw.Draw with draw.Src gives. The images must have equal sizes,
// and their origins may differ; an [image.Uniform] has any size. [strided.Workers] applies.
//
// The images may share memory. A type from another package is read with At or written with Set, on
// the caller's goroutine.
func Copy(dst draw.Image, src image.Image, opts ...strided.Option) error {
	j := jobPool.Get().(*job)
	defer j.release()
	if err := j.options.Parse(opts, run.OptionWorkers); err != nil {
		return err
	}
	dstType, err := j.dst.describeDestination(dst)
	if err != nil {
		return err
	}
	j.size = j.dst.rect.Size()
	if err := j.src.describeSource(src, j.size); err != nil {
		return err
	}
	if size := j.src.rect.Size(); size != j.size {
		return fmt.Errorf("pix: %w: dst is %d×%d and src is %d×%d, expected equal sizes", strided.ErrShape, j.size.X, j.size.Y, size.X, size.Y)
	}
	switch {
	case j.dst.rect.Empty():
	case dstType == nil:
		draw.Draw(dst, j.dst.rect, src, j.src.rect.Min, draw.Src)
	case dstType == typePaletted || j.src.encoding == encodingUnknown:
		buffer := j.drawSource(src, dstType)
		copyPlane(&j.dst.planes[0], &j.src.planes[0], j.options.WorkerLimit)
		buffer.Put()
	// image/draw normalizes a CMYK pixel, and BGRX.Set writes the unused byte.
	case j.dst.pixelType == j.src.pixelType && dstType != typeCMYK && dstType != typeBGRX:
		copyPlane(&j.dst.planes[0], &j.src.planes[0], j.options.WorkerLimit)
	default:
		j.copyPixels()
	}
	return nil
}

// drawSource replaces j.src by a temporary image of type t, into which image/draw has converted src.
// Reading all of src first is correct even if it is a view of the destination. The caller must Put the buffer.
func (j *job) drawSource(src image.Image, t *packedType) *run.Buffer {
	_, isUniform := src.(*image.Uniform)
	temporary, buffer := j.src.allocateImage(t, j.src.rect, j.dst.palette, isUniform)
	draw.Draw(temporary, temporary.Bounds(), src, j.src.rect.Min, draw.Src)
	return buffer
}

func (j *job) copyPixels() {
	if dst, src := &j.dst.planes[0], &j.src.planes[0]; j.src.mayOverlap(dst) {
		j.isInPlace = j.src.encoding != encodingChroma && &dst.data[0] == &src.data[0] && dst.stride == src.stride && dst.sampleBytes == src.sampleBytes
		if !j.isInPlace {
			defer j.src.moveToBuffer(j.options.WorkerLimit).Put()
		}
	}
	pixelCount, convert := wideBlockPixelCount, (*worker).copyBlock
	switch {
	case j.dst.encoding != encodingRGB || !j.src.hasColorKernel():
		j.preparePalette(j.dst.pixelType)
	case !j.isDirect(&j.dst, &j.src):
		pixelCount = byteBlockPixelCount
	default:
		pixelCount, convert = directBlockPixelCount, (*worker).copyDirectBlock
		j.selectMemoryAccess(j.dst.countBytes() + j.src.countBytes())
		if j.dst.isDense() && j.src.isDense() {
			j.mergeRows(&j.dst, &j.src)
		}
	}
	j.setBlockSize(pixelCount, j.getBlockAlignment())
	j.run(max(j.dst.planes[0].sampleBytes, j.src.planes[0].sampleBytes), convert)
}

func (w *worker) copyBlock(origin, size image.Point) {
	w.convertPixels(window{&w.dst, origin}, window{&w.src, origin}, size)
}

func (w *worker) copyDirectBlock(origin, size image.Point) {
	w.runColorKernel(window{&w.dst, origin}, window{&w.src, origin}, size)
}
