package pix

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"slices"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// ToTensor stores the pixels of src in dst. to has the shape (height, width, channels), with its
// axes in any order in memory. The channels are gray (1), red, green and blue (3), or those and alpha (4).
//
// Values run from 0 to 255 and are not premultiplied: they are those that draw.Draw gives in an
// [image.NRGBA]. A 16-bit image keeps its precision, as sample/257, unless T is an integer type that
// has 8 bits or gets no formula. Each value is then converted as by [strided.Convert], whose options apply.
//
// An [image.Uniform] has any size. The one channel of an [image.Alpha] or [image.Alpha16] is its alpha.
func ToTensor[T strided.Number](dst []T, to layout.Layout, src image.Image, opts ...strided.Option) error {
	j := jobPool.Get().(*job)
	defer j.release()
	j.tensor = newTensorOperand(dst, &to)
	return j.convertToTensor(src, opts)
}

// FromTensor sets the pixels of dst from src, whose layout is as in [ToTensor]. Without a fourth
// channel the pixels are opaque.
//
// A formula applies to the tensor's values, as in [strided.Convert], and must give values from 0 to
// 255; [Denormalize] undoes a Normalize. They are rounded and clamped to the depth of dst, and then
// stored as draw.Draw stores those of an [image.NRGBA] or [image.NRGBA64].
func FromTensor[T strided.Number](dst draw.Image, src []T, from layout.Layout, opts ...strided.Option) error {
	j := jobPool.Get().(*job)
	defer j.release()
	j.tensor = newTensorOperand(src, &from)
	return j.convertFromTensor(dst, opts)
}

// Denormalize returns the option with which [FromTensor] undoes strided.Normalize with the same
// arguments: it computes x·(std·divisor) + mean·divisor.
func Denormalize(axis int, divisor float32, mean, std []float32) strided.Option {
	multiply := func(values []float32) []float32 {
		products := make([]float32, len(values))
		for i, x := range values {
			products[i] = x * divisor
		}
		return products
	}
	return strided.Affine(axis, multiply(std), multiply(mean))
}

// A tensorOperand is the tensor of a job.
type tensorOperand struct {
	array      run.Array
	layout     layout.Layout
	numberType kernel.Type

	channelCount int
	patchSize    image.Point
	// blockType is the form in which a block is converted from or to the tensor's type.
	blockType pixelType
}

func newTensorOperand[T strided.Number](data []T, l *layout.Layout) tensorOperand {
	numberType := kernel.GetType[T, strided.Float8E4M3, strided.Float8E5M2, strided.BFloat16]()
	return tensorOperand{array: run.NewArray(data), layout: *l, numberType: numberType}
}

// parseShape returns the size of the image that the tensor has. layoutName is the parameter, for errors.
func (t *tensorOperand) parseShape(layoutName string) (image.Point, error) {
	l := &t.layout
	if err := l.Err(); err != nil {
		return image.Point{}, err
	}
	if l.Rank() == 3 {
		t.channelCount = l.Dim(2)
	}
	if t.channelCount != 1 && t.channelCount != 3 && t.channelCount != 4 {
		return image.Point{}, fmt.Errorf("pix: %w: %s has shape %v, expected (height, width, channels) with 1, 3 or 4 channels; Select removes a batch axis, and Transpose(1, 2, 0) reorders CHW",
			strided.ErrShape, layoutName, l.Dimensions())
	}
	return image.Pt(l.Dim(1), l.Dim(0)), nil
}

// validateTensor checks the tensor against the image, and as the destination or the source of a conversion.
func (j *job) validateTensor(img *surface, isDestination bool) error {
	t, layoutName, imageName := &j.tensor, "from", "dst"
	broadcast := layout.RowMajor().Broadcast(j.size.Y, j.size.X, t.channelCount)
	if isDestination {
		layoutName, imageName = "to", "src"
	}
	if size := img.rect.Size(); size != j.size {
		return fmt.Errorf("pix: %w: %s has shape %v, expected the height %d and width %d of %s",
			strided.ErrShape, layoutName, t.layout.Dimensions(), size.Y, size.X, imageName)
	}
	if isDestination {
		r := run.Request{Dst: t.array, Src: run.Array{Length: 1}, Options: j.options}
		return r.Validate(&t.layout, &broadcast)
	}
	if t.array.Length < t.layout.Span() {
		return run.NewBoundsError("src", t.array.Length, &t.layout)
	}
	return j.options.Formula.Validate(&t.layout)
}

// getSpan returns the memory that the tensor's layout, which is not empty, spans.
func (t *tensorOperand) getSpan() *plane {
	data := t.array.Slice(t.layout.Lowest(), t.layout.Span()).GetBytes()
	return &plane{data: data, size: image.Pt(len(data), 1), sampleBytes: 1}
}

// detachFormula copies the formula's operands if writing to dst could change them.
func (j *job) detachFormula(dst run.Array) {
	if j.options.Formula.Overlaps(dst) {
		j.options.Formula.Detach()
	}
}

// has8BitColors reports whether the colors of a model have only 8 significant bits.
func has8BitColors(model color.Model) bool {
	switch m := model.(type) {
	case color.Palette:
		return true
	case *image.Uniform:
		switch m.C.(type) {
		case color.RGBA, color.NRGBA, color.Gray, color.Alpha, color.YCbCr, color.NYCbCrA, color.CMYK:
			return true
		}
	}
	return slices.Contains([]color.Model{
		color.RGBAModel, color.NRGBAModel, color.GrayModel, color.AlphaModel, color.YCbCrModel, color.NYCbCrAModel, color.CMYKModel, opaqueModel,
	}, model)
}

func (j *job) convertToTensor(src image.Image, opts []strided.Option) (err error) {
	t := &j.tensor
	if err := j.options.Parse(opts, run.OptionWorkers|run.OptionZeroPad|run.OptionConversion); err != nil {
		return err
	}
	if j.size, err = t.parseShape("to"); err != nil {
		return err
	}
	if err := j.src.describeSource(src, j.size); err != nil {
		return err
	}
	if err := j.validateTensor(&j.src, true); err != nil || j.src.rect.Empty() {
		return err
	}

	isWide := !t.numberType.IsInteger() || t.array.ElementBytes > 1 && j.options.Formula.Kind != 0
	span := t.getSpan()
	if j.src.encoding == encodingUnknown {
		temporaryType := typeNRGBA
		if isWide = isWide && !has8BitColors(src.ColorModel()); isWide || t.channelCount == 1 {
			temporaryType = typeNRGBA64
		}
		defer j.drawSource(src, temporaryType).Put()
	} else if isWide = isWide && j.src.is16Bit(); j.src.mayOverlap(span) {
		defer j.src.moveToBuffer(j.options.WorkerLimit).Put()
	}
	j.detachFormula(span.getSpan())

	if t.setBlockType(isWide); !j.tryFusedToTensor() {
		if from, ok := j.src.findChannelLayout(t); ok {
			r := run.Request{Dst: t.array, Src: run.NewArray(j.src.planes[0].data), Options: j.options}
			r.SetConversion(t.numberType, kernel.Uint8)
			r.Execute(&t.layout, &from)
			return nil
		}
		if j.src.encoding == encodingAlpha16 && t.channelCount == 1 {
			t.blockType.alphaMode = alphaPremultiplied
		}
		j.preparePalette(t.blockType)
		j.runTensorBlocks(&j.src, (*worker).convertBlockToTensor)
	}
	if j.options.ZeroPad {
		j.zeroPadding()
	}
	return nil
}

// findChannelLayout returns the layout of the tensor's channels in s, if s stores their values
// and needs no color kernel to reorder them.
func (s *surface) findChannelLayout(t *tensorOperand) (layout.Layout, bool) {
	p := &s.planes[0]
	switch {
	case s.encoding == encodingGray && t.channelCount < 4, s.encoding == encodingAlpha && t.channelCount == 1:
		return p.getLayout(0, t.channelCount, 0), true
	case s.encoding == encodingRGB && !s.isBGR && t.channelCount == p.sampleBytes && t.isInterleaved() && (!s.hasAlpha || s.alphaMode == alphaStraight):
		return p.getLayout(0, t.channelCount, 1), true
	}
	return layout.Layout{}, false
}

func (j *job) zeroPadding() {
	t := &j.tensor
	views, _ := t.layout.PaddingViews() // validateTensor has checked the error
	r := run.Request{Dst: t.array, Src: run.NewArray(make([]uint64, 1)), Options: run.Options{WorkerLimit: j.options.WorkerLimit}}
	r.Src.ElementBytes = t.array.ElementBytes
	for i := range views {
		r.ExecuteFill(&views[i])
	}
}

func (j *job) convertFromTensor(dst draw.Image, opts []strided.Option) (err error) {
	t := &j.tensor
	if err := j.options.Parse(opts, run.OptionWorkers|run.OptionConversion); err != nil {
		return err
	}
	if j.size, err = t.parseShape("from"); err != nil {
		return err
	}
	dstType, err := j.dst.describeDestination(dst)
	if err != nil {
		return err
	}
	if err := j.validateTensor(&j.dst, false); err != nil || j.dst.rect.Empty() {
		return err
	}

	if dstType == nil || dstType == typePaletted {
		temporaryType := typeNRGBA64
		if has8BitColors(dst.ColorModel()) {
			temporaryType = typeNRGBA
		}
		temporary, buffer := j.dst.allocateImage(temporaryType, j.dst.rect, nil, false)
		defer buffer.Put()
		j.writeTensorToSurface()
		draw.Draw(dst, j.dst.rect, temporary, j.dst.rect.Min, draw.Src)
		return nil
	}
	if span := t.getSpan(); j.dst.mayOverlap(span) {
		original, buffer := *span, run.GetBuffer(len(span.data))
		defer buffer.Put()
		span.data = buffer.Bytes
		copyPlane(span, &original, j.options.WorkerLimit)
		t.array.Data, t.layout = buffer.GetPointer(), layout.FromAxes(t.layout.Offset()-t.layout.Lowest(), t.layout.Axes()...)
	}
	j.detachFormula(j.dst.planes[0].getSpan())
	j.writeTensorToSurface()
	return nil
}

func (j *job) writeTensorToSurface() {
	t, p := &j.tensor, &j.dst.planes[0]
	if j.dst.encoding != encodingGray || t.channelCount != 1 {
		if t.setBlockType(j.dst.is16Bit()); !j.tryFusedFromTensor() {
			j.runTensorBlocks(&j.dst, (*worker).convertBlockFromTensor)
		}
		return
	}
	to := p.getLayout(0, t.channelCount, 1)
	r := run.Request{Dst: run.NewArray(p.data), Src: t.array, Options: j.options}
	r.SetConversion(kernel.Uint8, t.numberType)
	r.Execute(&to, &t.layout)
}
