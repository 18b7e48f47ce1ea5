package layout

import (
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// Reshape gives the elements, taken in row-major order, a new shape. One length may be -1, and is
// then inferred.
//
// It never copies. Axes that are not contiguous merge into a blocked axis, so it succeeds in many
// cases where NumPy would copy. It fails with [ErrNeedsCopy] if a new axis would end inside a block.
func (l Layout) Reshape(shape ...int) Layout {
	l.reshapeTo(shape)
	return l
}

func (l *Layout) reshapeTo(shape []int) {
	if l.Err() != nil {
		return
	}
	if l.reshapeRowMajor(shape) {
		return
	}
	axes := makeAxes(new(axisBuffer), len(shape))
	if err := l.resolveLengths(axes, shape); err != nil {
		l.setError(err)
		return
	}
	if l.count == 0 {
		for axis := len(axes) - 1; axis >= 0; axis-- {
			axes[axis].stride = 1
			if axis+1 < len(axes) {
				axes[axis].stride = mulOrZero(axes[axis+1].stride, max(axes[axis+1].length, 1))
			}
		}
	} else if dropsPadding, ok := reshapeAxes(axes, l.unpackAxes(new(axisBuffer))); ok {
		l.isCut = l.isCut || dropsPadding
	} else {
		l.failf(ErrNeedsCopy, "Reshape: an axis of shape %v would end inside a block of %v", slices.Clone(shape), *l)
		return
	}
	l.setRegroupedAxes(axes)
}

// reshapeRowMajor is the fast path for a layout with the strides of RowMajor, and a shape without a -1.
// It returns false, and leaves l unchanged, unless the result is valid and inline.
func (l *Layout) reshapeRowMajor(shape []int) bool {
	if !l.isInline || l.count == 0 || len(shape) > maxInlineRank {
		return false
	}
	for axis, stride := l.Rank()-1, 1; axis >= 0; axis-- {
		if l.modes[axis].Stride != stride {
			return false
		}
		stride *= l.modes[axis].Size
	}
	count := 1
	for _, length := range shape {
		count = mulOrZero(count, max(length, 0))
	}
	if count != l.count {
		return false
	}
	l.modes, l.rank = [maxInlineRank]Mode{}, uint8(len(shape))
	for axis, stride := len(shape)-1, 1; axis >= 0; axis-- {
		l.modes[axis] = Mode{shape[axis], stride}
		stride *= shape[axis]
	}
	return true
}

// resolveLengths sets the lengths of axes to shape, infers a length of -1, and checks the element count.
func (l *Layout) resolveLengths(axes []axisState, shape []int) error {
	var checked intmath.Checked
	count, inferredAxis, isEmpty := 1, -1, false
	for axis, length := range shape {
		switch {
		case length >= 0:
			axes[axis].length, count, isEmpty = length, checked.Mul(count, length), isEmpty || length == 0
		case length == -1 && inferredAxis < 0:
			inferredAxis = axis
		default:
			return newError(ErrShape, "Reshape: shape %v has a negative length; only one length may be -1", slices.Clone(shape))
		}
	}
	if checked.Overflow && !isEmpty {
		return newError(ErrOverflow, "Reshape: the element count of shape %v overflows int", slices.Clone(shape))
	}
	if inferredAxis >= 0 {
		if isEmpty {
			return newError(ErrShape, "Reshape: the -1 in shape %v is ambiguous, since another length is 0", slices.Clone(shape))
		}
		axes[inferredAxis].length = l.count / count
		count *= axes[inferredAxis].length
	}
	if count != l.count {
		return newError(ErrShape, "Reshape: shape %v must have the %d elements of shape %v", slices.Clone(shape), l.count, l.Dimensions())
	}
	return nil
}

// reshapeAxes gives the axes of target, whose lengths are set, the offsets of source. The lengths of
// both have the same product, which is not 0. It works backward through the shortest groups of axes
// whose products are equal.
func reshapeAxes(target, source []axisState) (dropsPadding, ok bool) {
	for i, j := len(source), len(target); i > 0 || j > 0; {
		switch {
		case i > 0 && j > 0 && source[i-1].length == target[j-1].length:
			i, j = i-1, j-1
			target[j] = source[i]
		case i > 0 && source[i-1].length == 1:
			i--
			dropsPadding = dropsPadding || source[i].isPadded()
		case target[j-1].length == 1:
			j--
			target[j] = newUnitAxis(target[j+1:])
		default:
			sourceEnd, targetEnd := i, j
			for sourceCount, targetCount := 1, 1; sourceCount != targetCount || sourceCount == 1; {
				if sourceCount < targetCount {
					i--
					sourceCount *= source[i].length
					dropsPadding = dropsPadding || source[i].isPadded()
				} else {
					j--
					targetCount *= target[j].length
				}
			}
			if !regroupContiguous(target[j:targetEnd], source[i:sourceEnd]) && !regroupModes(target[j:targetEnd], source[i:sourceEnd]) {
				return false, false
			}
		}
	}
	return dropsPadding, true
}

// regroupContiguous is the fast path of regroupModes, for a source that has one uniform stride.
func regroupContiguous(target, source []axisState) bool {
	stride := source[len(source)-1].stride
	expectedStride := stride
	for _, a := range slices.Backward(source) {
		if a.isBlocked || a.length > 1 && a.stride != expectedStride {
			return false
		}
		expectedStride *= a.length
	}
	for axis := len(target) - 1; axis >= 0; axis-- {
		target[axis].stride = stride
		stride *= target[axis].length
	}
	return true
}

// regroupModes distributes the modes of source over target, whose lengths are set and have the same
// product. Only the first axis of either may be a proper window on its modes.
func regroupModes(target, source []axisState) bool {
	var buffer, takenBuffer modeBuffer
	modes, start, innerCount := buffer[:0], 0, 1
	for axis, state := range slices.Backward(source) {
		a := state.getSimplified(new([1]Mode))
		if axis > 0 && multiplySizes(a.Modes) != state.length {
			return false
		}
		modes = append(modes, a.Modes...)
		start, innerCount = a.Start*innerCount, innerCount*state.length
	}
	if (Axis{Modes: modes}).validate(0) != nil {
		return false
	}
	modes = coalesceModes(modes, modes)
	for axis := len(target) - 1; axis > 0; axis-- {
		remaining := target[axis].length
		if remaining == 1 {
			target[axis] = newUnitAxis(target[axis+1:])
			continue
		}
		if start%remaining != 0 {
			return false
		}
		start /= remaining
		taken := takenBuffer[:0]
		for len(modes) > 1 && remaining%modes[0].Size == 0 {
			taken, remaining, modes = append(taken, modes[0]), remaining/modes[0].Size, modes[1:]
		}
		if mode := modes[0]; remaining > 1 {
			if len(modes) > 1 && mode.Size%remaining != 0 {
				return false
			}
			taken = append(taken, Mode{remaining, mode.Stride})
			modes[0] = Mode{intmath.CeilDiv(mode.Size, remaining), mode.Stride * remaining}
		}
		target[axis] = newAxisState(Axis{Modes: taken, Length: target[axis].length})
	}
	outer := Axis{Modes: modes, Start: start, Length: target[0].length}
	// Coalesced modes that the window covers completely are already simplified.
	if len(modes) == 1 || start != 0 || multiplySizes(modes) != outer.Length || modes[0].Size == 1 {
		outer = outer.simplifyInto(modes)
	}
	target[0] = newAxisState(outer)
	return true
}
