package layout

import (
	"math"
	"math/bits"
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// This file defines how a Layout stores its axes. An operation unpacks them into an axisBuffer on
// the stack, edits them, and calls setAxes, which validates the result. The most frequent
// operations also have a fast path, which edits the modes of an inline layout in place and leaves
// errors and empty layouts to the general path.

// An axisState is an unpacked axis.
type axisState struct {
	length, stride int
	block          *block // nil for one mode with no padding
	isBlocked      bool   // stride does not apply
}

// An axisBuffer has the capacity for the axes of an inline layout.
type axisBuffer [maxInlineRank]axisState

// A block is the immutable description of an axis that has several modes, or padding.
type block struct {
	declared             Axis // as Axes returns it, with the padding and the pitch
	simplified           Axis
	minOffset, maxOffset int // the range of simplified.At
	hash                 uint64
}

// An extension is the immutable part of a layout that is not inline. It is independent of the offset.
type extension struct {
	err             error
	axes            []axisState
	equivalenceHash uint64 // for HashAxes
	summary         summary
	// isUniform duplicates !axes[k].isBlocked, which keeps Layout.Stride within the inlining budget.
	isUniform [MaxRank]bool
}

// A summary contains the properties of a list of axes that every copy needs.
type summary struct {
	count, minOffset, maxOffset                               int
	isBlocked, isProvedInjective, hasNegativeLength, overflow bool
}

// Blocks and extensions are interned, so that a repeated view does not allocate.
var (
	blockCache     cache[block]
	extensionCache cache[extension]
)

// newAxisState requires a valid axis, and keeps no reference to its modes.
func newAxisState(a Axis) axisState {
	if a.Length == 0 || len(a.Modes) <= 1 && !a.isPadded() {
		if len(a.Modes) == 0 {
			return axisState{length: a.Length}
		}
		return axisState{length: a.Length, stride: a.Modes[0].Stride}
	}
	b := internBlock(a)
	if len(b.simplified.Modes) > 1 {
		return axisState{length: a.Length, block: b, isBlocked: true}
	}
	return axisState{length: a.Length, stride: b.simplified.Modes[0].Stride, block: b}
}

func internBlock(a Axis) *block {
	hash := hashPair(hashPair(hashModes(0, a.Modes), a.Padding, a.Lead), a.Start, a.Length)
	if b := blockCache.findValue(hash, func(b *block) bool { return b.declared.isIdentical(a) }); b != nil {
		return b
	}
	modeCount := len(a.Modes)
	modes := make([]Mode, 2*modeCount)
	copy(modes, a.Modes)
	b := block{declared: Axis{modes[:modeCount:modeCount], a.Start, a.Length, a.Padding, a.Lead}, hash: hash}
	b.simplified = b.declared.simplifyInto(modes[modeCount:])
	b.minOffset, b.maxOffset = b.simplified.computeBounds()
	return blockCache.insertValue(hash, b)
}

func internExtension(axes []axisState) *extension {
	hash := uint64(len(axes))
	for _, a := range axes {
		if a.block != nil {
			hash += a.block.hash
		}
		hash = hashPair(hash, a.length, a.stride)
	}
	if e := extensionCache.findValue(hash, func(e *extension) bool { return e.hasAxes(axes) }); e != nil {
		return e
	}
	e := extension{axes: append(make([]axisState, 0, len(axes)), axes...), summary: summarizeAxes(axes)}
	for axis, a := range axes {
		e.isUniform[axis] = !a.isBlocked
		if a.isPadded() || a.isBlocked {
			e.equivalenceHash = hashModes(e.equivalenceHash+uint64(a.block.simplified.Start), a.block.simplified.Modes)
		}
		e.equivalenceHash = hashPair(e.equivalenceHash, a.length, a.stride)
	}
	return extensionCache.insertValue(hash, e)
}

func (e *extension) hasAxes(axes []axisState) bool {
	return slices.EqualFunc(e.axes, axes, func(a, b axisState) bool {
		return a == b || a.block != nil && b.block != nil && a.block.declared.isIdentical(b.block.declared)
	})
}

// getDeclared returns the axis as it was declared. Its modes are shared, or else stored in buffer.
func (a axisState) getDeclared(buffer *[1]Mode) Axis {
	if a.block != nil {
		return a.block.declared
	}
	buffer[0] = Mode{a.length, a.stride}
	return Axis{Modes: buffer[:], Length: a.length}
}

// getSimplified is getDeclared for the result of [Axis.Simplify].
func (a axisState) getSimplified(buffer *[1]Mode) Axis {
	if a.block != nil {
		return a.block.simplified
	}
	return a.getDeclared(buffer)
}

// computeOffset is [Axis.At].
func (a axisState) computeOffset(index int) int {
	if a.isBlocked {
		return a.block.simplified.At(index)
	}
	return index * a.stride
}

func (a axisState) isPadded() bool { return a.block != nil && a.block.declared.isPadded() }

// isEquivalent is [Layout.SameAxes] for one axis.
func (a axisState) isEquivalent(b axisState) bool {
	switch {
	case a.isPadded() || b.isPadded():
		return a.block != nil && b.block != nil && a.block.declared.isIdentical(b.block.declared)
	case a.isBlocked || b.isBlocked:
		return a.isBlocked == b.isBlocked && a.block.simplified.isIdentical(b.block.simplified)
	}
	return a.length == b.length && a.stride == b.stride
}

// hasSameOffsets compares two axes of one length.
func (a axisState) hasSameOffsets(b axisState) bool {
	if a.isBlocked && b.isBlocked {
		return haveSameOffsets(a.block.simplified, b.block.simplified)
	}
	return a.length == 1 || a.isBlocked == b.isBlocked && a.stride == b.stride
}

func (l *Layout) getAxis(axis int) axisState {
	if l.isInline {
		return axisState{length: l.modes[axis].Size, stride: l.modes[axis].Stride}
	}
	return l.extension.axes[axis]
}

// unpackAxes returns a copy of the axes of a valid layout, in buffer if that has the capacity.
func (l *Layout) unpackAxes(buffer *axisBuffer) []axisState {
	axes := makeAxes(buffer, l.Rank())
	for axis := range axes {
		axes[axis] = l.getAxis(axis)
	}
	return axes
}

// makeAxes returns rank zero axes, in buffer if that has the capacity. buffer must be zero.
func makeAxes(buffer *axisBuffer, rank int) []axisState {
	if rank > len(buffer) {
		return make([]axisState, rank)
	}
	return buffer[:rank]
}

// setAxes replaces the axes of l and validates the result. It keeps l.offset and l.isCut.
func (l *Layout) setAxes(axes []axisState) {
	if len(axes) > MaxRank {
		l.failf(ErrShape, "rank %d is above the limit of %d", len(axes), MaxRank)
		return
	}
	if !l.storeAxes(axes) {
		l.applySummary(l.extension.summary)
	} else if !l.summarizeInline() {
		l.applySummary(summarizeAxes(axes))
	}
}

// setRegroupedAxes is setAxes for axes that only split, merge and reorder those of l, so that the
// derived fields of an inline layout do not change.
func (l *Layout) setRegroupedAxes(axes []axisState) {
	if !l.isInline || l.count == 0 || len(axes) > maxInlineRank {
		l.setAxes(axes)
	} else if !l.storeAxes(axes) {
		l.applySummary(l.extension.summary)
	}
}

// storeAxes stores at most MaxRank axes, and reports whether they are inline.
func (l *Layout) storeAxes(axes []axisState) bool {
	l.modes = [maxInlineRank]Mode{}
	l.rank = uint8(len(axes))
	for axis := range axes {
		a := &axes[axis]
		if a.block != nil || axis >= maxInlineRank {
			l.modes = [maxInlineRank]Mode{}
			l.extension, l.isInline = internExtension(axes), false
			return false
		}
		l.modes[axis] = Mode{a.length, a.stride}
	}
	l.extension, l.isInline = nil, true
	return true
}

func summarizeAxes(axes []axisState) summary {
	var checked intmath.Checked
	var modeBuffer [4 * maxInlineRank]Mode
	s, modes, isEmpty := summary{count: 1}, modeBuffer[:0], false
	for _, a := range axes {
		s.hasNegativeLength, isEmpty = s.hasNegativeLength || a.length < 0, isEmpty || a.length == 0
		var low, high int
		if a.isBlocked {
			low, high, s.isBlocked = a.block.minOffset, a.block.maxOffset, true
			modes = append(modes, a.block.simplified.Modes...)
		} else {
			last := checked.Mul(a.length-1, a.stride)
			low, high = min(last, 0), max(last, 0)
			modes = append(modes, Mode{a.length, a.stride})
		}
		s.count, s.minOffset, s.maxOffset = checked.Mul(s.count, a.length), checked.Add(s.minOffset, low), checked.Add(s.maxOffset, high)
	}
	s.overflow = checked.Overflow && !isEmpty
	extent := 1 // of the complete modes, which may exceed that of the windows
	for _, mode := range modes {
		extent = checked.Add(extent, checked.Mul(mode.Size-1, intmath.Abs(mode.Stride)))
	}
	s.isProvedInjective = isEmpty || !checked.Overflow && areModesNested(modes)
	return s
}

// applySummary sets the derived fields of l, whose axes and offset are set, or its error.
func (l *Layout) applySummary(s summary) {
	var checked intmath.Checked
	l.count, l.lowest, l.span, l.isBlocked, l.isProvedInjective = s.count, 0, 0, s.isBlocked, s.isProvedInjective
	if s.count != 0 {
		l.lowest, l.span = checked.Add(l.offset, s.minOffset), checked.Add(checked.Add(l.offset, s.maxOffset), 1)
	}
	switch {
	case s.hasNegativeLength:
		l.failf(ErrShape, "shape %v has a negative length", l.Dimensions())
	case l.offset < 0:
		l.failf(ErrBounds, "offset %d is negative", l.offset)
	case s.overflow || checked.Overflow:
		l.failf(ErrOverflow, "the element count or an offset of %v overflows int", *l)
	case l.lowest < 0:
		l.failf(ErrBounds, "%v has an element at offset %d, expected at least 0", *l, l.lowest)
	}
}

// summarizeInline is the fast path of summarizeAxes and applySummary. It returns false if l is
// empty or invalid, or has values so large that they need exact overflow checks.
func (l *Layout) summarizeInline() bool {
	const limit = 1 << (bits.UintSize/2 - 3) // of sizes and strides, so that the offset and six extents cannot overflow
	count, lowest, highest, isOrdered := 1, l.offset, l.offset, true
	if uint(l.offset) > limit*limit {
		return false
	}
	modes := l.modes[:l.rank]
	for axis := len(modes) - 1; axis >= 0; axis-- {
		size, stride := modes[axis].Size, modes[axis].Stride
		magnitude := intmath.Abs(stride)
		high, product := bits.Mul(uint(count), uint(size))
		if uint(size-1)|uint(magnitude) >= limit || high != 0 || product > math.MaxInt {
			return false
		}
		// Strides that descend, as in views of a row-major array, are proved nested in this pass.
		if size > 1 && magnitude <= highest-lowest {
			isOrdered = false
		}
		last := (size - 1) * stride
		count, lowest, highest = int(product), lowest+min(last, 0), highest+max(last, 0)
	}
	l.count, l.lowest, l.span, l.isBlocked = count, lowest, highest+1, false
	l.isProvedInjective = isOrdered || areModesNested(modes)
	return lowest >= 0
}

// summarizeSubset is summarizeInline after a fast path has removed some, but not all, coordinates.
// That cannot overflow, and keeps the proof of injectivity.
func (l *Layout) summarizeSubset() {
	count, lowest, highest := 1, l.offset, l.offset
	for _, mode := range l.modes[:l.rank] {
		last := (mode.Size - 1) * mode.Stride
		count, lowest, highest = count*mode.Size, lowest+min(last, 0), highest+max(last, 0)
	}
	l.count, l.lowest, l.span = count, lowest, highest+1
	if !l.isProvedInjective {
		l.isProvedInjective = areModesNested(l.modes[:l.rank])
	}
}

// mulOrZero returns a·b, or 0 if that overflows. It is for strides that no offset depends on, such
// as that of an axis of length 1.
func mulOrZero(a, b int) int {
	if product, ok := intmath.MulChecked(a, b); ok {
		return product
	}
	return 0
}
