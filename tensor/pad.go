package tensor

import (
	"fmt"
	"math"
	"slices"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// A PadMode selects the values of the padding. The comments pad 1 2 3 by two elements on each side.
type PadMode int

// NumPy's modes.
const (
	PadConstant PadMode = iota // 0 0 | 1 2 3 | 0 0
	PadEdge                    // 1 1 | 1 2 3 | 3 3
	PadReflect                 // 3 2 | 1 2 3 | 2 1
	PadWrap                    // 2 3 | 1 2 3 | 1 2
)

// String returns NumPy's name for m.
func (m PadMode) String() string {
	if m < PadConstant || m > PadWrap {
		return fmt.Sprintf("PadMode(%d)", int(m))
	}
	return [...]string{"constant", "edge", "reflect", "wrap"}[m]
}

// Padding describes what [Pad] adds.
type Padding struct {
	Mode   PadMode
	Before []int  // for each axis; nil means none
	Value  Tensor // one element, for PadConstant; the zero Tensor means 0
}

// Pad copies src into dst, starting at the coordinate padding.Before, and fills the rest of dst. The
// padding may be wider than src, as in NumPy's pad. A formula does not apply to padding.Value.
//
// If src already is that part of dst, only the padding is written.
func Pad(dst, src Tensor, padding Padding, opts ...strided.Option) error {
	if tryPadDense(&dst, &src, &padding, opts) {
		return nil
	}
	var r run.Request
	if err := parseArguments(&r, &dst, &src, opts); err != nil {
		return err
	}
	var zeros [run.StackRank]int
	p := padder{mode: padding.Mode, before: padding.Before}
	if len(p.before) == 0 {
		p.before = appendZeros(zeros[:0], src.Layout.Rank())
	}
	if err := p.validate(&r, &dst, &src, &padding.Value); err != nil || !dst.hasBytes() {
		return err
	}
	protectOperands(&r, &dst)
	zeroPad := r.ZeroPad
	r.ZeroPad = false
	var value run.Array
	var valueBuffer *run.Buffer
	if p.mode == PadConstant && !isZeroTensor(&padding.Value) {
		value, valueBuffer = convertValue(&r, &dst, &padding.Value)
	} else {
		value, valueBuffer = getZeroElement(dst.DType.Size())
	}
	var srcBuffer *run.Buffer
	if mayAlias(&dst, &src) {
		if p.isInPlace = isInPlace(&r, &dst, p.before, &src); !p.isInPlace {
			srcBuffer = moveToScratch(&r, &src)
		}
	}
	p.execute(&r, &dst, &src, value)
	srcBuffer.Put()
	valueBuffer.Put()
	if zeroPad {
		zeroBlockPadding(&r, &dst)
	}
	return nil
}

func isZeroTensor(t *Tensor) bool {
	return t.DType == 0 && t.Data == nil && t.Layout.Rank() == 0 && t.Layout.Count() == 0
}

// convertValue returns the element of value in the format of dst. The caller must Put the buffer.
// The element is first copied by the builtin, so that no field of a Padding escapes to the heap.
func convertValue(r *run.Request, dst, value *Tensor) (run.Array, *run.Buffer) {
	dstSize, size := dst.DType.Size(), value.DType.Size()
	buffer := run.GetBuffer(size + dstSize)
	original := Tensor{DType: value.DType, Layout: layout.RowMajor(), Data: buffer.Bytes, BigEndian: value.BigEndian}
	copy(original.Data, value.Data[value.Layout.Offset()*size:][:size])
	if original.hasSameFormat(dst) {
		return original.getArray(), buffer
	}
	converted := Tensor{DType: dst.DType, Layout: original.Layout, Data: buffer.Bytes[size:], BigEndian: dst.BigEndian}
	copyTensor(&run.Request{Options: run.Options{Truncate: r.Truncate}}, &converted, &original)
	return converted.getArray(), buffer
}

// A padder copies the interior, and then extends it along one axis after another.
type padder struct {
	mode      PadMode
	before    []int
	isInPlace bool
}

func (p *padder) validate(r *run.Request, dst, src, value *Tensor) error {
	rank := src.Layout.Rank()
	switch {
	case p.mode < PadConstant || p.mode > PadWrap:
		return fmt.Errorf("tensor: %w: padding.Mode = %d, expected PadConstant, PadEdge, PadReflect or PadWrap", strided.ErrOption, int(p.mode))
	case dst.Layout.Rank() != rank:
		return fmt.Errorf("tensor: %w: dst has shape %v and src has shape %v, expected equal ranks", strided.ErrShape, dst.Layout.Dimensions(), src.Layout.Dimensions())
	case len(p.before) != rank:
		return fmt.Errorf("tensor: %w: len(padding.Before) = %d, expected %d for src of shape %v", strided.ErrShape, len(p.before), rank, src.Layout.Dimensions())
	case p.mode != PadConstant || isZeroTensor(value):
	case !value.isValid():
		return value.newValidationError("padding.Value")
	case value.Layout.Count() != 1:
		return fmt.Errorf("tensor: %w: padding.Value has shape %v, expected one element", strided.ErrShape, value.Layout.Dimensions())
	case !value.DType.ConvertsTo(dst.DType):
		return newConversionError(r, "dst", dst, "padding.Value", value)
	}
	for axis, before := range p.before {
		switch dstLength, srcLength := dst.Layout.Dim(axis), src.Layout.Dim(axis); {
		case before < 0:
			return fmt.Errorf("tensor: %w: padding.Before[%d] = %d, expected at least 0; Layout.Slice crops", strided.ErrShape, axis, before)
		case dstLength-srcLength < before:
			return fmt.Errorf("tensor: %w: dst has length %d on axis %d, expected at least padding.Before[%d] = %d plus the length of src, %d",
				strided.ErrShape, dstLength, axis, axis, before, srcLength)
		case srcLength == 0 && dstLength > 0 && p.mode != PadConstant:
			return fmt.Errorf("tensor: %w: src has length 0 on axis %d, which mode %v cannot extend to %d", strided.ErrShape, axis, p.mode, dstLength)
		}
	}
	if err := r.Formula.Validate(&src.Layout); err != nil {
		return err
	}
	return validateDestination(r, dst)
}

// maxPrefilledBytes is the size up to which one fill of all of dst costs less than one for each border.
const maxPrefilledBytes = 8 << 10

func (p *padder) execute(r *run.Request, dst, src *Tensor, value run.Array) {
	var originBuffer, shapeBuffer, axisBuffer [run.StackRank]int
	shape, size := run.AppendShape(shapeBuffer[:0], &src.Layout), dst.DType.Size()
	origin, axes := appendZeros(originBuffer[:0], len(shape)), appendAxesByStride(axisBuffer[:0], &dst.Layout)
	bindTensors(r, dst, src)
	switch {
	case src.Layout.Count() == 0, p.mode == PadConstant && !p.isInPlace && dst.Layout.Count() <= maxPrefilledBytes/size && !p.hasShortRecords(r, dst, src, axes):
		var dstShape [run.StackRank]int
		fill := run.Request{Dst: r.Dst, Src: value, Options: run.Options{WorkerLimit: r.WorkerLimit}}
		(&boxCopy{shape: run.AppendShape(dstShape[:0], &dst.Layout), dstOrigin: origin}).execute(&fill, &dst.Layout, nil)
		if src.Layout.Count() > 0 {
			(&boxCopy{shape: shape, dstOrigin: p.before, srcOrigin: origin}).execute(r, &dst.Layout, &src.Layout)
		}
		return
	case p.padsOnlyRecords(r, dst, src, axes) && p.shuffleRecords(r, dst, src, value, &boxCopy{shape: shape, dstOrigin: origin, srcOrigin: origin}, axes[0]):
		return
	case p.isInPlace || dst.Layout.IsBlocked() || dst.Layout.Count() <= 2*run.GetTileBytes()/size || !p.hasInnerPadding(dst, src, axes):
		setTotalBytes(r, dst)
		p.padBox(r, dst, src, value, origin, shape, axes)
		return
	}
	t := newTiling(&dst.Layout, shape, -1, run.GetTileBytes()/size)
	if workerCount := r.CountWorkers(dst.Layout.Count()); workerCount > 1 {
		p, dst, src := padder{mode: p.mode, before: slices.Clone(p.before)}, *dst, *src
		t.runInParallel(*r, workerCount, func(r *run.Request, t *tiling, first, end int) { p.padTiles(r, &dst, &src, value, t, first, end) })
	} else {
		p.padTiles(r, dst, src, value, &t, 0, t.tileCount)
	}
	copy(origin, p.before)
	innerCount := t.countUndividedAxes()
	for _, axis := range axes[:innerCount] {
		origin[axis], shape[axis] = 0, dst.Layout.Dim(axis)
	}
	p.extendBox(r, dst, value, origin, shape, axes[innerCount:])
}

// hasInnerPadding reports whether dst alternates between the interior and padding within a tile.
func (p *padder) hasInnerPadding(dst, src *Tensor, axes []int) bool {
	rowBytes := dst.DType.Size()
	for _, axis := range axes {
		if rowBytes *= dst.Layout.Dim(axis); dst.Layout.Dim(axis) > src.Layout.Dim(axis) {
			return rowBytes <= run.GetTileBytes()
		}
	}
	return false
}

func (p *padder) padTiles(r *run.Request, dst, src *Tensor, value run.Array, t *tiling, first, end int) {
	var originBuffer, shapeBuffer [run.StackRank]int
	origin, shape := appendZeros(originBuffer[:0], t.rank), appendZeros(shapeBuffer[:0], t.rank)
	innerAxes := t.order[:t.countUndividedAxes()]
	for tileIndex := first; tileIndex < end; tileIndex++ {
		t.getTile(origin, shape, tileIndex)
		p.padBox(r, dst, src, value, origin, shape, innerAxes)
	}
}

// padBox copies a box of src, and pads it along axes, which it covers. It modifies shape.
func (p *padder) padBox(r *run.Request, dst, src *Tensor, value run.Array, origin, shape, axes []int) {
	var dstOriginBuffer [run.StackRank]int
	box := boxCopy{shape: shape, dstOrigin: append(dstOriginBuffer[:0], p.before...), srcOrigin: origin}
	for axis := range origin {
		box.dstOrigin[axis] += origin[axis]
	}
	switch {
	case p.isInPlace:
	case p.hasShortRecords(r, dst, src, axes) && p.shuffleRecords(r, dst, src, value, &box, axes[0]):
		axes = axes[1:]
	default:
		box.executeWithFormula(r, &dst.Layout, &src.Layout, origin)
	}
	p.extendBox(r, dst, value, box.dstOrigin, shape, axes)
}

// hasShortRecords reports whether the innermost axis is padded, and short enough to be one shuffle.
func (p *padder) hasShortRecords(r *run.Request, dst, src *Tensor, axes []int) bool {
	if len(axes) == 0 || r.Operation.Converter != nil || dst.Layout.IsBlocked() || src.Layout.IsBlocked() {
		return false
	}
	length := dst.Layout.Dim(axes[0])
	return length > src.Layout.Dim(axes[0]) && length <= run.MaxRecordBytes/dst.DType.Size() && getStride(&dst.Layout, axes[0]) == 1
}

func (p *padder) padsOnlyRecords(r *run.Request, dst, src *Tensor, axes []int) bool {
	return !p.isInPlace && p.hasShortRecords(r, dst, src, axes) && dst.Layout.Count()/dst.Layout.Dim(axes[0]) == src.Layout.Count()/src.Layout.Dim(axes[0])
}

// shuffleRecords copies box and pads it along axis, in one kernel. If it succeeds, box covers the padding.
func (p *padder) shuffleRecords(r *run.Request, dst, src *Tensor, value run.Array, box *boxCopy, axis int) bool {
	var offsetBuffer [run.MaxRecordBytes]int
	offsets, srcLength := offsetBuffer[:dst.Layout.Dim(axis)], src.Layout.Dim(axis)
	for i := range offsets {
		if index, _, _ := p.mode.findSourceRun(i-p.before[axis], srcLength); index >= 0 {
			offsets[i] = index * getStride(&src.Layout, axis)
		} else {
			offsets[i] = run.FillOffset
		}
	}
	var loops [run.StackRank]nest.Loop
	start := box.dstOrigin[axis]
	box.dstOrigin[axis], box.shape[axis] = 0, 1
	if n := box.buildNest(loops[:0], &dst.Layout, &src.Layout); !r.ExecuteRecords(&n, offsets, value.GetBytes()) {
		box.dstOrigin[axis], box.shape[axis] = start, srcLength
		return false
	}
	box.shape[axis] = len(offsets)
	return true
}

// getPeriod returns the distance after which the modes that repeat src do so.
func (m PadMode) getPeriod(length int) int {
	if m == PadReflect {
		return max(2*(length-1), 1)
	}
	return length
}

// findSourceRun returns the index of src that is copied to a position relative to its start, or -1 for the
// constant. From there the index advances by step, for count positions.
func (m PadMode) findSourceRun(position, length int) (index, step, count int) {
	switch {
	case 0 <= position && position < length:
		return position, 1, length - position
	case m == PadConstant || m == PadEdge || length == 1:
		if index, count = length-1, math.MaxInt; position < 0 {
			index, count = 0, -position
		}
		if m == PadConstant {
			index = -1
		}
		return index, 0, count
	}
	period := m.getPeriod(length)
	if index = position % period; index < 0 {
		index += period
	}
	if m == PadReflect && index >= length-1 {
		return period - index, -1, period - index
	}
	return index, 1, length - index
}

// extendBox grows a box of dst to the full length of each of axes in turn. It modifies origin and shape.
func (p *padder) extendBox(r *run.Request, dst *Tensor, value run.Array, origin, shape, axes []int) {
	border, from := run.Request{Dst: r.Dst, Src: r.Dst, Options: run.Options{WorkerLimit: r.WorkerLimit}}, &dst.Layout
	if p.mode == PadConstant {
		border.Src, from = value, nil
	}
	var srcOriginBuffer [run.StackRank]int
	for _, axis := range axes {
		start, end, length := origin[axis], origin[axis]+shape[axis], dst.Layout.Dim(axis)
		if end-start == length {
			continue
		}
		box := boxCopy{shape: shape, dstOrigin: origin, srcOrigin: append(srcOriginBuffer[:0], origin...), hasStep: true, stepAxis: axis}
		copyIndices := func(dstStart, count, srcStart, step int) {
			if count > 0 {
				origin[axis], shape[axis], box.srcOrigin[axis], box.step = dstStart, count, srcStart, step
				box.execute(&border, &dst.Layout, from)
			}
		}
		period := p.mode.getPeriod(end - start)
		switch {
		case p.mode == PadConstant || p.mode == PadEdge || period == 1:
			copyIndices(0, start, start, 0)
			copyIndices(end, length-end, end-1, 0)
			start, end = 0, length
		case p.mode == PadReflect:
			countBefore, countAfter := min(start, period/2), min(length-end, period/2)
			copyIndices(start-countBefore, countBefore, start+countBefore, -1)
			copyIndices(end, countAfter, end-2, -1)
			start, end = start-countBefore, end+countAfter
		}
		// Each copy takes all the whole periods that are complete, so the range doubles.
		for start > 0 || end < length {
			distance := (end - start) / period * period
			countBefore, countAfter := min(start, distance), min(length-end, distance)
			copyIndices(start-countBefore, countBefore, start-countBefore+distance, 1)
			copyIndices(end, countAfter, end-distance, 1)
			start, end = start-countBefore, end+countAfter
		}
		origin[axis], shape[axis] = 0, length
	}
}
