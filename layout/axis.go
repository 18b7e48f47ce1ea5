package layout

import (
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// A Mode is one digit of a mixed-radix index: it takes Size values, Stride elements apart.
type Mode struct{ Size, Stride int }

// An Axis is a window on the product of its modes. Index i of the axis is number Start+i of that
// product, written with one digit for each mode. A strided axis has one mode; rows interleaved by
// 4 have two, {4, 1} and {ceil(rows/4), pitch}.
type Axis struct {
	Modes         []Mode // fastest-varying first
	Start, Length int
	// Padding counts the indices after the window that only complete its last block.
	Padding int
	// Lead counts such indices before the window, where Flip moves them.
	Lead int
}

// A modeBuffer has the capacity for the modes of a Morton axis of up to 65,536 indices.
type modeBuffer [16]Mode

// At returns the offset of index i of the axis relative to index 0, in elements.
func (a Axis) At(i int) int {
	return evaluateModes(a.Modes, a.Start+i) - evaluateModes(a.Modes, a.Start)
}

// evaluateModes returns the offset of an index in the product of modes.
func evaluateModes(modes []Mode, index int) (offset int) {
	for _, mode := range modes {
		if index < mode.Size || mode.Size == 0 {
			return offset + index*mode.Stride
		}
		offset += index % mode.Size * mode.Stride
		index /= mode.Size
	}
	return offset
}

// Simplify returns an axis with the same offsets and no padding, in which no mode can be dropped,
// shortened or merged with an adjacent one. If the offsets are evenly spaced it has exactly one
// mode, and starts at 0. The axis must be one that [FromAxes] accepts.
func (a Axis) Simplify() Axis { return a.simplifyInto(make([]Mode, 0, max(len(a.Modes), 1))) }

// simplifyInto stores the modes in buffer, which may be a.Modes itself.
func (a Axis) simplifyInto(buffer []Mode) Axis {
	if stride, ok := a.findUniformStride(); ok {
		return Axis{Modes: append(buffer[:0], Mode{a.Length, stride}), Length: a.Length}
	}
	modes := coalesceModes(buffer, a.Modes)
	first, last, blockLength := a.Start, a.Start+a.Length-1, 1
	top := 0
	for ; first/modes[top].Size != last/modes[top].Size; top++ {
		first, last, blockLength = first/modes[top].Size, last/modes[top].Size, blockLength*modes[top].Size
	}
	modes[top].Size = last - first + 1
	return Axis{Modes: modes[:top+1], Start: a.Start % blockLength, Length: a.Length}
}

// Take returns the simplified axis of the count indices first, first+step, …, which must all be in
// the window, with step ≥ 1. It reports false if step neither divides a block nor skips whole ones.
func (a Axis) Take(first, count, step int) (Axis, bool) { return a.TakeInto(nil, first, count, step) }

// TakeInto is [Axis.Take] that stores the result's modes in buffer, if that has the capacity for those of a.
func (a Axis) TakeInto(buffer []Mode, first, count, step int) (Axis, bool) {
	if count <= 2 {
		stride := 0
		if count == 2 {
			stride = evaluateModes(a.Modes, a.Start+first+step) - evaluateModes(a.Modes, a.Start+first)
		}
		return Axis{Modes: append(buffer[:0], Mode{count, stride}), Length: count}, true
	}
	window := Axis{Modes: a.Modes, Start: a.Start + first, Length: (count-1)*step + 1}.simplifyInto(buffer)
	if step == 1 {
		return window, true
	}
	for len(window.Modes) > 1 && step%window.Modes[0].Size == 0 {
		size := window.Modes[0].Size
		window.Modes, window.Start, step = window.Modes[1:], window.Start/size, step/size
	}
	inner := &window.Modes[0]
	if len(window.Modes) > 1 && inner.Size%step != 0 {
		return Axis{}, false
	}
	*inner = Mode{intmath.CeilDiv(inner.Size, step), inner.Stride * step}
	window.Start, window.Length = window.Start/step, count
	return window.simplifyInto(window.Modes), true
}

// coalesceModes drops the modes of size 1, and merges contiguous ones. buffer may be modes itself.
func coalesceModes(buffer, modes []Mode) []Mode {
	result := buffer[:0]
	for _, mode := range modes {
		if mode.Size == 1 {
			continue
		}
		if last := len(result) - 1; last >= 0 && result[last].Size*result[last].Stride == mode.Stride {
			result[last].Size *= mode.Size
			continue
		}
		result = append(result, mode)
	}
	return result
}

// findUniformStride returns the distance between adjacent indices, if it is the same throughout the
// window. That distance depends only on the mode in which the carry stops.
func (a Axis) findUniformStride() (stride int, ok bool) {
	if a.Length < 2 {
		if len(a.Modes) > 0 {
			stride = a.Modes[0].Stride
		}
		return stride, true
	}
	first, last, innerExtent, isFound := a.Start, a.Start+a.Length-1, 0, false
	for _, mode := range a.Modes {
		incomingCarries := last - first
		first, last = first/mode.Size, last/mode.Size
		if incomingCarries > last-first {
			if isFound && stride != mode.Stride-innerExtent {
				return 0, false
			}
			stride, isFound = mode.Stride-innerExtent, true
		}
		innerExtent += (mode.Size - 1) * mode.Stride
	}
	return stride, true
}

// multiplySizes returns the number of indices in the product of modes.
func multiplySizes(modes []Mode) int {
	product := 1
	for _, mode := range modes {
		product *= mode.Size
	}
	return product
}

// newFullAxis returns the axis whose window is the whole product of modes.
func newFullAxis(modes []Mode) Axis { return Axis{Modes: modes, Length: multiplySizes(modes)} }

// isPartial reports whether the window omits some indices of the product of the modes.
func (a Axis) isPartial() bool { return a.Length < multiplySizes(a.Modes) }

func (a Axis) isPadded() bool { return a.Padding > 0 || a.Lead > 0 }

func (a Axis) isIdentical(b Axis) bool {
	return a.Start == b.Start && a.Length == b.Length && a.Padding == b.Padding && a.Lead == b.Lead && slices.Equal(a.Modes, b.Modes)
}

// cloneInto returns a copy of a whose modes are in buffer, if that has the capacity.
func (a Axis) cloneInto(buffer *modeBuffer) Axis {
	return Axis{append(buffer[:0], a.Modes...), a.Start, a.Length, a.Padding, a.Lead}
}

// validate checks the preconditions of the other methods. axis names the axis in the error.
func (a Axis) validate(axis int) error {
	if len(a.Modes) > maxModeCount {
		return newError(ErrShape, "axis %d has %d modes, above the limit of %d", axis, len(a.Modes), maxModeCount)
	}
	var checked intmath.Checked
	size, extent := 1, 0
	for _, mode := range a.Modes {
		if mode.Size < 0 {
			return newError(ErrShape, "axis %d has a mode of size %d, expected at least 0", axis, mode.Size)
		}
		size = checked.Mul(size, mode.Size)
		extent = checked.Add(extent, checked.Mul(max(mode.Size-1, 0), intmath.Abs(mode.Stride)))
	}
	// A single stride is checked with the whole layout, which may be empty.
	if checked.Overflow && (len(a.Modes) > 1 || a.isPadded()) {
		return newError(ErrOverflow, "the size or an offset of axis %d, with modes %v, overflows int", axis, slices.Clone(a.Modes))
	}
	if min(a.Start, a.Length, a.Padding, a.Lead) < 0 || a.Lead > a.Start ||
		a.Length > size-a.Start || a.Padding > size-a.Start-a.Length {
		return newError(ErrBounds, "axis %d has start %d, length %d, padding %d and lead %d, which must be within the %d indices of its modes",
			axis, a.Start, a.Length, a.Padding, a.Lead, size)
	}
	return nil
}

// A segment is a range of an axis, from index first, that is a product of modes: all values of the
// modes before number top, and topSize values of that one.
type segment struct{ first, top, topSize int }

// iterateSegments yields at most two segments for each mode, which cover the window.
func (a Axis) iterateSegments(yield func(segment) bool) {
	for index, end := a.Start, a.Start+a.Length; index < end; {
		top, blockLength := 0, 1
		for top < len(a.Modes)-1 {
			next := blockLength * a.Modes[top].Size
			if next > end-index || index%next != 0 {
				break
			}
			top, blockLength = top+1, next
		}
		size := a.Modes[top].Size
		topSize := min((end-index)/blockLength, size-index/blockLength%size)
		if !yield(segment{index - a.Start, top, topSize}) {
			return
		}
		index += topSize * blockLength
	}
}

// appendSegmentModes appends the modes of a segment of a.
func (a Axis) appendSegmentModes(modes []Mode, s segment) []Mode {
	return append(append(modes, a.Modes[:s.top]...), Mode{s.topSize, a.Modes[s.top].Stride})
}

// computeBounds returns the minimum and the maximum of At.
func (a Axis) computeBounds() (minOffset, maxOffset int) {
	var buffer modeBuffer
	origin := evaluateModes(a.Modes, a.Start)
	for s := range a.iterateSegments {
		low, high := computeModeBounds(a.appendSegmentModes(buffer[:0], s))
		first := evaluateModes(a.Modes, a.Start+s.first) - origin
		minOffset, maxOffset = min(minOffset, first+low), max(maxOffset, first+high)
	}
	return minOffset, maxOffset
}

// computeModeBounds returns the minimum and the maximum offset in the product of modes.
func computeModeBounds(modes []Mode) (minOffset, maxOffset int) {
	for _, mode := range modes {
		last := (mode.Size - 1) * mode.Stride
		minOffset, maxOffset = minOffset+min(last, 0), maxOffset+max(last, 0)
	}
	return minOffset, maxOffset
}

// haveSameOffsets compares two simplified axes of one length.
func haveSameOffsets(a, b Axis) bool {
	if a.isIdentical(b) {
		return true
	}
	// Both are linear within their innermost blocks, so it is enough to compare the ends of those.
	sizeA, sizeB := a.Modes[0].Size, b.Modes[0].Size
	for index := 0; index < a.Length; {
		count := min(sizeA-(a.Start+index)%sizeA, sizeB-(b.Start+index)%sizeB, a.Length-index)
		if a.At(index) != b.At(index) || a.At(index+count-1) != b.At(index+count-1) {
			return false
		}
		index += count
	}
	return true
}
