package layout

import (
	"math"
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// checkAxis reports whether l is valid and has the given axis. Otherwise l carries an error afterward.
func (l *Layout) checkAxis(operation string, axis int) bool {
	if uint(axis) < uint(l.rank) {
		return true
	}
	l.failAxis(operation, axis)
	return false
}

func (l *Layout) failAxis(operation string, axis int) {
	if l.Err() == nil {
		l.failf(ErrShape, "%s: axis %d is out of range for shape %v", operation, axis, l.Dimensions())
	}
}

// Transpose reorders the axes: axis k of the result is axis order[k] of l.
// With no order it reverses them.
func (l Layout) Transpose(order ...int) Layout {
	l.transposeAxes(order)
	return l
}

func (l *Layout) transposeAxes(order []int) {
	if l.Err() != nil {
		return
	}
	var seen uint64
	for _, axis := range order {
		if len(order) != l.Rank() || uint(axis) >= uint(len(order)) || seen>>(axis&63)&1 != 0 {
			l.failf(ErrShape, "Transpose: order %v must name each of the %d axes of shape %v once, counting from 0",
				slices.Clone(order), l.Rank(), l.Dimensions())
			return
		}
		seen |= 1 << (axis & 63)
	}
	switch {
	case !l.isInline:
		axes := l.unpackAxes(new(axisBuffer))
		slices.Reverse(axes)
		for k, axis := range order {
			axes[k] = l.extension.axes[axis]
		}
		l.setAxes(axes)
	case len(order) == 0:
		slices.Reverse(l.modes[:l.rank])
	default:
		modes := l.modes
		for k, axis := range order {
			l.modes[k] = modes[axis]
		}
	}
}

// Subview returns the box of the given shape whose first coordinate is origin.
func (l Layout) Subview(origin, shape []int) Layout {
	l.takeSubview(origin, shape)
	return l
}

func (l *Layout) takeSubview(origin, shape []int) {
	if l.Err() != nil {
		return
	}
	if len(origin) != l.Rank() || len(shape) != len(origin) {
		l.failSubview(ErrShape, origin, shape)
		return
	}
	isEmpty := false
	for axis, length := range shape {
		if length < 0 {
			l.failSubview(ErrShape, origin, shape)
			return
		}
		if origin[axis] < 0 || length > l.getAxis(axis).length-origin[axis] {
			l.failSubview(ErrBounds, origin, shape)
			return
		}
		isEmpty = isEmpty || length == 0
	}
	if l.isInline && !isEmpty {
		for axis, length := range shape {
			l.offset += origin[axis] * l.modes[axis].Stride
			l.modes[axis].Size = length
		}
		l.summarizeSubset()
		return
	}
	axes := l.unpackAxes(new(axisBuffer))
	for axis, length := range shape {
		axes[axis] = l.narrowAxis(axes[axis], origin[axis], length)
	}
	l.setAxes(axes)
}

func (l *Layout) failSubview(kind error, origin, shape []int) {
	l.failf(kind, "Subview: origin %v and shape %v must describe a box within shape %v", slices.Clone(origin), slices.Clone(shape), l.Dimensions())
}

// narrowAxis returns length indices of a, an axis of l, and moves l's offset to the first of them.
// The offsets of an empty layout were never validated, so its offset does not move.
func (l *Layout) narrowAxis(a axisState, first, length int) axisState {
	if length == a.length {
		return a
	}
	if l.count > 0 && length > 0 {
		l.offset += a.computeOffset(first)
	}
	if a.block == nil {
		return axisState{length: length, stride: a.stride}
	}
	l.isCut = true
	return newAxisState(Axis{Modes: a.block.declared.Modes, Start: a.block.declared.Start + first, Length: length})
}

// Slice keeps the indices start, start+step, … below stop of one axis. It requires
// 0 ≤ start ≤ stop ≤ length and step ≥ 1; [Layout.SliceClamped] has Python's rules instead.
// On a blocked axis, step must divide the block size or be a multiple of it.
func (l Layout) Slice(axis, start, stop, step int) Layout {
	l.sliceAxis(axis, start, stop, step)
	return l
}

func (l *Layout) sliceAxis(axis, start, stop, step int) {
	if !l.checkAxis("Slice", axis) {
		return
	}
	if step < 1 {
		l.failf(ErrShape, "Slice: step %d must be at least 1", step)
		return
	}
	if start < 0 || start > stop || stop > l.getAxis(axis).length {
		l.failf(ErrBounds, "Slice: start:stop %d:%d must be an ascending range within axis %d of shape %v", start, stop, axis, l.Dimensions())
		return
	}
	if step >= stop-start {
		stop, step = start+min(stop-start, 1), 1 // an unused step must not increase Capacity
	}
	length := stop - start
	if step > 1 {
		length = intmath.CeilDiv(length, step)
	}
	if l.isInline && l.count > 0 && length > 0 {
		mode := &l.modes[axis]
		l.offset += start * mode.Stride
		*mode = Mode{length, mode.Stride * step}
		l.summarizeSubset()
		return
	}
	source := *l
	axes := l.unpackAxes(new(axisBuffer))
	a := l.narrowAxis(axes[axis], start, stop-start)
	if step > 1 {
		l.isCut = l.isCut || a.block != nil
		if !a.isBlocked {
			a = axisState{length: length, stride: mulOrZero(a.stride, step)}
		} else if stepped, ok := a.block.simplified.TakeInto(new(modeBuffer)[:], 0, length, step); ok {
			a = newAxisState(stepped)
		} else {
			l.failf(ErrNeedsCopy, "Slice: step %d must divide the block size of axis %d of %v, or be a multiple of it", step, axis, source)
			return
		}
	}
	axes[axis] = a
	l.setAxes(axes)
}

// SliceClamped is Python's start:stop:step on one axis. A negative start or stop counts from the
// end, both are then clamped to the axis, and a negative step runs backward. For a bound that
// Python omits, pass math.MaxInt or math.MinInt: [::-1] is (math.MaxInt, math.MinInt, -1).
// step must not be 0. As elsewhere in this package, axis counts from 0.
func (l Layout) SliceClamped(axis, start, stop, step int) Layout {
	l.sliceAxisClamped(axis, start, stop, step)
	return l
}

func (l *Layout) sliceAxisClamped(axis, start, stop, step int) {
	if !l.checkAxis("SliceClamped", axis) {
		return
	}
	length := l.getAxis(axis).length
	if start < 0 {
		start += length
	}
	if stop < 0 {
		stop += length
	}
	switch {
	case step == 0:
		l.failf(ErrShape, "SliceClamped: step must not be 0")
	case step > 0:
		start = min(max(start, 0), length)
		l.sliceAxis(axis, start, min(max(stop, start), length), step)
	default:
		start, stop, step = min(start, length-1), max(stop, -1), -max(step, -math.MaxInt)
		if start <= stop {
			l.sliceAxis(axis, 0, 0, 1)
			return
		}
		l.sliceAxis(axis, start-(start-stop-1)/step*step, start+1, step)
		l.flipAxis(axis)
	}
}

// Flip reverses an axis.
func (l Layout) Flip(axis int) Layout {
	l.flipAxis(axis)
	return l
}

func (l *Layout) flipAxis(axis int) {
	if !l.checkAxis("Flip", axis) {
		return
	}
	a := l.getAxis(axis)
	if l.count > 0 {
		l.offset += a.computeOffset(a.length - 1)
	}
	if l.isInline {
		l.modes[axis].Stride = -a.stride
		return
	}
	axes := l.unpackAxes(new(axisBuffer))
	axes[axis].stride = -a.stride
	if a.block != nil {
		flipped := a.block.declared.cloneInto(new(modeBuffer))
		for k := range flipped.Modes {
			flipped.Modes[k].Stride *= -1
		}
		flipped.Start = multiplySizes(flipped.Modes) - flipped.Start - flipped.Length
		flipped.Lead, flipped.Padding = flipped.Padding, flipped.Lead
		axes[axis] = newAxisState(flipped)
	}
	l.setAxes(axes)
}

// Select fixes an axis at one index, and drops that axis.
func (l Layout) Select(axis, index int) Layout {
	l.selectIndex(axis, index)
	return l
}

func (l *Layout) selectIndex(axis, index int) {
	if !l.checkAxis("Select", axis) {
		return
	}
	a := l.getAxis(axis)
	if uint(index) >= uint(a.length) {
		l.failf(ErrBounds, "Select: index %d is out of range for axis %d of shape %v", index, axis, l.Dimensions())
		return
	}
	if l.count > 0 {
		l.offset += a.computeOffset(index)
	}
	if l.isInline && l.count > 0 {
		l.rank--
		for k := axis; k < l.Rank(); k++ {
			l.modes[k] = l.modes[k+1]
		}
		l.modes[l.rank] = Mode{}
		l.summarizeSubset()
		return
	}
	l.isCut = l.isCut || a.block != nil && a.length > 1 || a.isPadded()
	l.setAxes(slices.Delete(l.unpackAxes(new(axisBuffer)), axis, axis+1))
}

// Squeeze drops an axis of length 1.
func (l Layout) Squeeze(axis int) Layout {
	l.squeezeAxis(axis)
	return l
}

func (l *Layout) squeezeAxis(axis int) {
	if !l.checkAxis("Squeeze", axis) {
		return
	}
	if length := l.getAxis(axis).length; length != 1 {
		l.failf(ErrShape, "Squeeze: axis %d of shape %v has length %d, expected 1", axis, l.Dimensions(), length)
		return
	}
	l.selectIndex(axis, 0)
}

// Unsqueeze inserts an axis of length 1, which becomes the given axis: from 0 to l.Rank().
func (l Layout) Unsqueeze(axis int) Layout {
	l.insertUnitAxis(axis)
	return l
}

func (l *Layout) insertUnitAxis(axis int) {
	if l.Err() != nil || uint(axis) > uint(l.rank) {
		l.failAxis("Unsqueeze", axis)
		return
	}
	if l.isInline && l.rank < maxInlineRank {
		unit := Mode{1, 1}
		if axis < l.Rank() {
			unit.Stride = mulOrZero(l.modes[axis].Size, l.modes[axis].Stride)
		}
		for k := l.Rank(); k > axis; k-- {
			l.modes[k] = l.modes[k-1]
		}
		l.modes[axis], l.rank = unit, l.rank+1
		return
	}
	axes := l.unpackAxes(new(axisBuffer))
	l.setAxes(slices.Insert(axes, axis, newUnitAxis(axes[axis:])))
}

// newUnitAxis returns an axis of length 1, with the stride that RowMajor would give it before innerAxes.
func newUnitAxis(innerAxes []axisState) axisState {
	if len(innerAxes) == 0 {
		return axisState{length: 1, stride: 1}
	}
	return axisState{length: 1, stride: mulOrZero(innerAxes[0].length, innerAxes[0].stride)}
}

// Broadcast repeats elements to fill a shape, as NumPy does: the axes align at the right, and new
// leading axes and axes of length 1 expand with a stride of 0.
func (l Layout) Broadcast(shape ...int) Layout {
	l.broadcastTo(shape)
	return l
}

func (l *Layout) broadcastTo(shape []int) {
	if l.Err() != nil {
		return
	}
	addedCount := len(shape) - l.Rank()
	if l.isInline && addedCount >= 0 && len(shape) <= maxInlineRank && l.tryBroadcastInline(shape) {
		return
	}
	axes, isCompatible := makeAxes(new(axisBuffer), len(shape)), addedCount >= 0
	for axis, length := range shape {
		axes[axis].length = length
		if axis < addedCount {
			continue
		}
		switch a := l.getAxis(axis - addedCount); a.length {
		case length:
			axes[axis] = a
		case 1:
			l.isCut = l.isCut || a.isPadded()
		default:
			isCompatible = false
		}
	}
	if !isCompatible {
		l.failf(ErrShape, "Broadcast: shape %v cannot be broadcast to %v", l.Dimensions(), slices.Clone(shape))
		return
	}
	l.setAxes(axes)
}

// tryBroadcastInline is the fast path of broadcastTo. It leaves l unchanged if the result is empty or invalid.
func (l *Layout) tryBroadcastInline(shape []int) bool {
	addedCount, count := len(shape)-l.Rank(), 1
	for axis, length := range shape {
		var fits bool
		if count, fits = intmath.MulChecked(count, length); !fits || length <= 0 {
			return false
		}
		if axis >= addedCount && l.modes[axis-addedCount].Size != length && l.modes[axis-addedCount].Size != 1 {
			return false
		}
	}
	for axis, length := range slices.Backward(shape) {
		stride := 0
		if axis >= addedCount && l.modes[axis-addedCount].Size == length {
			stride = l.modes[axis-addedCount].Stride
		}
		l.modes[axis] = Mode{length, stride}
	}
	l.count, l.rank, l.isProvedInjective = count, uint8(len(shape)), l.isProvedInjective && count == l.count
	return true
}

// WithOffset returns the layout with the axes of l whose coordinate (0, …, 0) is at offset.
func (l Layout) WithOffset(offset int) Layout {
	l.setOffset(offset)
	return l
}

func (l *Layout) setOffset(offset int) {
	if l.Err() != nil {
		return
	}
	s := summary{count: l.count, isBlocked: l.isBlocked, isProvedInjective: l.isProvedInjective}
	s.minOffset, s.maxOffset, l.offset = l.lowest-l.offset, l.span-1-l.offset, offset
	l.applySummary(s)
}

// AsStrided returns New(l.Offset()+relativeOffset, shape, strides), provided that it stays between
// the lowest and the highest offset of l. It may address the gaps between l's elements.
func (l Layout) AsStrided(shape, strides []int, relativeOffset int) (view Layout) {
	if l.Err() != nil {
		return l
	}
	offset, ok := intmath.AddChecked(l.offset, relativeOffset)
	if !ok {
		view.failf(ErrOverflow, "AsStrided: offset %d + relativeOffset %d overflows int", l.offset, relativeOffset)
		return view
	}
	if view.initStrided(offset, shape, strides); view.count > 0 && (view.lowest < l.lowest || view.span > l.span) {
		view.failf(ErrBounds, "AsStrided: %v covers offsets %d:%d, outside the range %d:%d of %v",
			view, view.lowest, view.span, l.lowest, l.span, l)
	}
	return view
}

// Diagonal drops two axes and appends one that advances along both, for the length of the shorter.
// Blocked axes must have the same block sizes.
func (l Layout) Diagonal(axis1, axis2 int) Layout {
	l.takeDiagonal(axis1, axis2)
	return l
}

func (l *Layout) takeDiagonal(axis1, axis2 int) {
	if !l.checkAxis("Diagonal", axis1) || !l.checkAxis("Diagonal", axis2) {
		return
	}
	if axis1 == axis2 {
		l.failf(ErrShape, "Diagonal: axis1 and axis2 are both %d, expected different axes", axis1)
		return
	}
	axes := l.unpackAxes(new(axisBuffer))
	a, b := axes[axis1], axes[axis2]
	l.isCut = l.isCut || a.block != nil || b.block != nil
	length := min(a.length, b.length)
	a, b = l.narrowAxis(a, 0, length), l.narrowAxis(b, 0, length)
	sum, ok := addAxes(new(modeBuffer), a.getSimplified(new([1]Mode)), b.getSimplified(new([1]Mode)))
	if !ok {
		l.failf(ErrNeedsCopy, "Diagonal: axes %d and %d of %v have different blocks", axis1, axis2, *l)
		return
	}
	if err := sum.validate(axis1); err != nil {
		l.setError(err)
		return
	}
	axes = slices.Delete(axes, max(axis1, axis2), max(axis1, axis2)+1)
	axes = slices.Delete(axes, min(axis1, axis2), min(axis1, axis2)+1)
	l.setAxes(append(axes, newAxisState(sum)))
}

// addAxes returns the axis whose offsets are the sums of those of two simplified axes.
func addAxes(buffer *modeBuffer, a, b Axis) (Axis, bool) {
	if len(a.Modes) < len(b.Modes) {
		a, b = b, a
	}
	sum := a.cloneInto(buffer)
	if len(b.Modes) == 1 {
		stride := b.Modes[0].Stride
		for k, mode := range a.Modes {
			sum.Modes[k].Stride += stride
			stride *= mode.Size
		}
		return sum, true
	}
	if a.Start != b.Start || !slices.EqualFunc(a.Modes, b.Modes, func(m, n Mode) bool { return m.Size == n.Size }) {
		return Axis{}, false
	}
	for k, mode := range b.Modes {
		sum.Modes[k].Stride += mode.Stride
	}
	return sum, true
}

// Window returns the sliding windows of size adjacent indices along an axis. That axis then indexes
// the windows, and a new last axis indexes the elements of each.
func (l Layout) Window(axis, size int) Layout {
	l.takeWindows(axis, size)
	return l
}

func (l *Layout) takeWindows(axis, size int) {
	if !l.checkAxis("Window", axis) {
		return
	}
	a := l.getAxis(axis)
	if size < 0 || size > a.length {
		l.failf(ErrShape, "Window: size %d must be from 0 to the length of axis %d of shape %v", size, axis, l.Dimensions())
		return
	}
	outer, inner := axisState{length: a.length - size + 1, stride: a.stride}, axisState{length: size, stride: a.stride}
	switch {
	case size == 1:
		outer = a
	case size == a.length:
		inner = a
	case a.isBlocked && size > 0:
		l.failf(ErrNeedsCopy, "Window: axis %d of %v is blocked, so size %d must be 1 or its length", axis, *l, size)
		return
	}
	axes := l.unpackAxes(new(axisBuffer))
	axes[axis], l.isCut = outer, l.isCut || a.block != nil
	l.setAxes(append(axes, inner))
}

// Bytes describes the same elements, of size bytes each, in a []byte: offsets count bytes, and a
// new last axis of length size indexes the bytes of each element.
func (l Layout) Bytes(size int) Layout {
	l.scaleToBytes(size)
	return l
}

func (l *Layout) scaleToBytes(size int) {
	if l.Err() != nil {
		return
	}
	if size < 1 {
		l.failf(ErrShape, "Bytes: size %d must be at least 1", size)
		return
	}
	var checked intmath.Checked
	offset := checked.Mul(l.offset, size)
	checked.Mul(l.span, size)
	axes := l.unpackAxes(new(axisBuffer))
	for axis, a := range axes {
		axes[axis].stride = mulOrZero(a.stride, size)
		if a.block == nil {
			continue
		}
		scaled := a.block.declared.cloneInto(new(modeBuffer))
		for k, mode := range scaled.Modes {
			checked.Mul(mode.Stride*(mode.Size-1), size)
			scaled.Modes[k].Stride = mulOrZero(mode.Stride, size)
		}
		if checked.Overflow = checked.Overflow || scaled.validate(axis) != nil; !checked.Overflow {
			axes[axis] = newAxisState(scaled)
		}
	}
	if checked.Overflow {
		l.failf(ErrOverflow, "Bytes: with size %d, an offset of %v overflows int", size, *l)
		return
	}
	l.offset = offset
	l.setAxes(append(axes, axisState{length: size, stride: 1}))
}
