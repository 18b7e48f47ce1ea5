package tensor

import (
	"fmt"
	"slices"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/run"
)

// Concat joins srcs along an axis. Their lengths on it must add up to that of dst, and their other
// lengths must equal those of dst. They may have different DTypes.
//
// A source that already is its part of dst, as a cache that is being extended, is not copied.
func Concat(dst Tensor, srcs []Tensor, axis int, opts ...strided.Option) error {
	if tryPartitionDense(&dst, srcs, axis, false, opts) {
		return nil
	}
	var r run.Request
	p := partition{axis: axis}
	if err := p.validate(&r, &dst, srcs, opts); err != nil {
		return err
	}
	if err := validateDestination(&r, &dst); err != nil || !dst.hasBytes() {
		return err
	}
	protectOperands(&r, &dst)
	zeroPad := r.ZeroPad
	r.ZeroPad = false
	if slices.ContainsFunc(srcs, func(src Tensor) bool { return mayAlias(&dst, &src) }) {
		p.executeAliased(&r, &dst, srcs)
	} else {
		p.execute(&r, &dst, srcs)
	}
	if zeroPad {
		zeroBlockPadding(&r, &dst)
	}
	return nil
}

// Split is the inverse of [Concat]: the lengths of dsts on the axis give the parts. It reads src
// once, so it separates interleaved channels, or the fields of records, in one pass. No two
// destinations may share a byte.
func Split(dsts []Tensor, src Tensor, axis int, opts ...strided.Option) error {
	if tryPartitionDense(&src, dsts, axis, true, opts) {
		return nil
	}
	var r run.Request
	p := partition{axis: axis, isSplit: true}
	if err := p.validate(&r, &src, dsts, opts); err != nil {
		return err
	}
	for i := range dsts {
		if err := validateDestination(&r, &dsts[i]); err != nil {
			return fmt.Errorf("tensor: dsts[%d]: %w", i, err)
		}
	}
	if err := checkDisjoint(dsts); err != nil || !src.hasBytes() {
		return err
	}
	zeroPad, isAliased := r.ZeroPad, false
	r.ZeroPad = false
	for i := range dsts {
		if dsts[i].hasBytes() {
			protectOperands(&r, &dsts[i])
			isAliased = isAliased || mayAlias(&dsts[i], &src)
		}
	}
	if isAliased {
		p.executeAliased(&r, &src, dsts)
	} else {
		p.execute(&r, &src, dsts)
	}
	for i := 0; zeroPad && i < len(dsts); i++ {
		zeroBlockPadding(&r, &dsts[i])
	}
	return nil
}

// A partition divides a whole tensor along an axis into parts. A part without Data is skipped.
type partition struct {
	axis    int
	isSplit bool // the parts are the destinations
}

// validate parses the options, resolves the axis, and checks everything but the destinations' overlap.
func (p *partition) validate(r *run.Request, whole *Tensor, parts []Tensor, opts []strided.Option) (err error) {
	wholeName, partsName := "dst", "srcs"
	if p.isSplit {
		wholeName, partsName = "src", "dsts"
	}
	if err := parseOptions(r, opts, whole.Layout.Rank()); err != nil {
		return err
	}
	if !whole.isValid() {
		return whole.newValidationError(wholeName)
	}
	if p.axis, err = resolveAxis(p.axis, wholeName, whole); err != nil {
		return err
	}
	var totalLength int
	var fits bool
	for i := range parts {
		part := &parts[i]
		getName := func() string { return fmt.Sprintf("%s[%d]", partsName, i) }
		switch {
		case !part.isValid():
			return part.newValidationError(getName())
		case p.isSplit && !canConvert(r, part, whole):
			return newConversionError(r, getName(), part, wholeName, whole)
		case !p.isSplit && !canConvert(r, whole, part):
			return newConversionError(r, wholeName, whole, getName(), part)
		case !p.hasCompatibleShape(whole, part):
			return fmt.Errorf("tensor: %w: %s has shape %v, expected that of %s, %v, on every axis but %d",
				strided.ErrShape, getName(), part.Layout.Dimensions(), wholeName, whole.Layout.Dimensions(), p.axis)
		}
		if totalLength, fits = intmath.AddChecked(totalLength, part.Layout.Dim(p.axis)); !fits {
			return fmt.Errorf("tensor: %w: the lengths of %s on axis %d add up to more than an int can count", strided.ErrShape, partsName, p.axis)
		}
	}
	if totalLength != whole.Layout.Dim(p.axis) {
		return fmt.Errorf("tensor: %w: the lengths of %s on axis %d add up to %d, expected %d for %s of shape %v",
			strided.ErrShape, partsName, p.axis, totalLength, whole.Layout.Dim(p.axis), wholeName, whole.Layout.Dimensions())
	}
	return r.Formula.Validate(&whole.Layout)
}

func (p *partition) hasCompatibleShape(whole, part *Tensor) bool {
	isCompatible := part.Layout.Rank() == whole.Layout.Rank()
	for axis := 0; isCompatible && axis < whole.Layout.Rank(); axis++ {
		isCompatible = axis == p.axis || part.Layout.Dim(axis) == whole.Layout.Dim(axis)
	}
	return isCompatible
}

// executeAliased skips the parts that are in place, and copies the other sources that share memory
// with a destination to scratch.
func (p *partition) executeAliased(r *run.Request, whole *Tensor, parts []Tensor) {
	var originBuffer [run.StackRank]int
	var partBuffer [4]Tensor
	origin, parts := appendZeros(originBuffer[:0], whole.Layout.Rank()), append(partBuffer[:0], parts...)
	var buffers []*run.Buffer
	for i := range parts {
		switch part := &parts[i]; {
		case !mayAlias(whole, part):
		case isInPlace(r, whole, origin, part):
			part.Data = nil
		case p.isSplit:
			buffers = append(buffers, moveToScratch(r, whole))
		default:
			buffers = append(buffers, moveToScratch(r, part))
		}
		origin[p.axis] += parts[i].Layout.Dim(p.axis)
	}
	p.execute(r, whole, parts)
	for _, buffer := range buffers {
		buffer.Put()
	}
}

// minUntiledRunBytes is the contiguous length from which a part shares few cache lines with the others.
const minUntiledRunBytes = 16 * kernel.CacheLineBytes

func (p *partition) execute(r *run.Request, whole *Tensor, parts []Tensor) {
	var originBuffer, shapeBuffer [run.StackRank]int
	shape := run.AppendShape(shapeBuffer[:0], &whole.Layout)
	origin, size, tileBytes := appendZeros(originBuffer[:0], len(shape)), whole.DType.Size(), run.GetTileBytes()
	rowLength := intmath.Abs(getStride(&whole.Layout, p.axis)) * shape[p.axis]
	isInterleaved := len(parts) > 1 && !whole.Layout.IsBlocked() && rowLength < whole.Layout.Extent() && rowLength*size < len(parts)*minUntiledRunBytes
	if isInterleaved && p.tryMovePlanes(r, whole, parts, rowLength/len(parts)) {
		return
	}
	if !isInterleaved || whole.Layout.Count() <= 2*tileBytes/size {
		setTotalBytes(r, whole)
		p.moveBox(r, whole, parts, origin, shape)
		return
	}
	const minTileBytesPerPart = 2 << 10 // amortizes the call for each part
	t := newTiling(&whole.Layout, shape, p.axis, max(tileBytes, len(parts)*minTileBytesPerPart)/size)
	r.Dst = whole.getArray()
	if workerCount := r.CountWorkers(whole.Layout.Count()); workerCount > 1 {
		p, whole, parts := *p, *whole, slices.Clone(parts)
		t.runInParallel(*r, workerCount, func(r *run.Request, t *tiling, first, end int) { p.moveTiles(r, &whole, parts, t, first, end) })
	} else {
		p.moveTiles(r, whole, parts, &t, 0, t.tileCount)
	}
}

func (p *partition) moveTiles(r *run.Request, whole *Tensor, parts []Tensor, t *tiling, first, end int) {
	var originBuffer, shapeBuffer [run.StackRank]int
	origin, shape := appendZeros(originBuffer[:0], t.rank), appendZeros(shapeBuffer[:0], t.rank)
	for tileIndex := first; tileIndex < end; tileIndex++ {
		t.getTile(origin, shape, tileIndex)
		p.moveBox(r, whole, parts, origin, shape)
	}
}

// moveBox copies a box of whole that covers the axis. It modifies origin and shape.
func (p *partition) moveBox(r *run.Request, whole *Tensor, parts []Tensor, origin, shape []int) {
	var partOriginBuffer [run.StackRank]int
	box := boxCopy{shape: shape, dstOrigin: origin, srcOrigin: append(partOriginBuffer[:0], origin...)}
	if p.isSplit {
		box.dstOrigin, box.srcOrigin = box.srcOrigin, box.dstOrigin
	}
	for i := range parts {
		dst, src := whole, &parts[i]
		if shape[p.axis] = src.Layout.Dim(p.axis); shape[p.axis] > 0 && src.Data != nil {
			if p.isSplit {
				dst, src = src, dst
			}
			bindTensors(r, dst, src)
			box.executeWithFormula(r, &dst.Layout, &src.Layout, origin)
		}
		origin[p.axis] += shape[p.axis]
	}
}

// tryMovePlanes runs the partition if the parts are dense planes of one format, and a dense whole
// interleaves them in runs that fit a vector lane.
func (p *partition) tryMovePlanes(r *run.Request, whole *Tensor, parts []Tensor, runLength int) bool {
	first := &parts[0]
	if runLength*first.DType.Size() > kernel.LaneBytes || !r.Formula.IsUniform() || !whole.Layout.IsDense() {
		return false
	}
	var planeBuffer [run.StackRank][]byte
	planes := planeBuffer[:0]
	for i := range parts {
		part := &parts[i]
		if part.Data == nil || part.Layout.Count() != first.Layout.Count() || !part.hasSameFormat(first) || !part.Layout.IsDense() {
			return false
		}
		planes = append(planes, part.getRange().GetBytes())
	}
	if p.isSplit {
		bindTensors(r, first, whole)
		r.Src = whole.getRange()
	} else {
		bindTensors(r, whole, first)
		r.Dst = whole.getRange()
	}
	if r.Operation.Converter != nil {
		setTotalBytes(r, whole)
		r.ConvertPlanes(planes, runLength, p.isSplit)
		return true
	}
	frameCount := first.Layout.Count() / runLength
	for i := range planes { // ExecutePlanes counts their lengths in runs
		planes[i] = planes[i][:frameCount]
	}
	packed := run.Array{Data: whole.getRange().Data, Length: frameCount * len(planes), ElementBytes: runLength * whole.DType.Size()}
	run.CopyPlanes(packed, nil, planes, p.isSplit, false, r.WorkerLimit)
	return true
}
