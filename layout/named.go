package layout

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// Kind says which axis of a matrix is contiguous.
type Kind int

const (
	// KindRowMajor keeps each row contiguous.
	KindRowMajor Kind = iota
	// KindColumnMajor keeps each column contiguous.
	KindColumnMajor
)

// String returns "row-major" or "column-major".
func (k Kind) String() string {
	switch k {
	case KindRowMajor:
		return "row-major"
	case KindColumnMajor:
		return "column-major"
	}
	return fmt.Sprintf("Kind(%d)", int(k))
}

// Contiguous returns a rows×cols matrix whose rows, or columns, are contiguous and start pitch
// elements apart. Here and in the other matrix layouts a pitch of 0 means packed, and one that is
// less than the packed pitch is an error.
func Contiguous(kind Kind, rows, cols, pitch int) (l Layout) {
	l.initContiguous(kind, rows, cols, pitch)
	return l
}

func (l *Layout) initContiguous(kind Kind, rows, cols, pitch int) {
	if kind != KindRowMajor && kind != KindColumnMajor {
		l.failf(ErrShape, "Contiguous: kind is %v, expected KindRowMajor or KindColumnMajor", kind)
		return
	}
	shape, outer := []int{rows, cols}, int(kind)
	strides := []int{1, 1}
	strides[outer] = cmp.Or(pitch, shape[1-outer])
	if min(rows, cols) > 0 && strides[outer] >= shape[1-outer] && mulOrZero(shape[outer], strides[outer]) != 0 {
		l.initStrided(0, shape, strides)
		return
	}
	*l = packLevels(shape, pitch, newOuterLevel(1-outer), newOuterLevel(outer))
}

// RowMajorInterleaved returns a matrix stored in panels of interleave rows, pitch elements apart,
// each panel column by column: (r, c) is at r/interleave·pitch + c·interleave + r%interleave.
func RowMajorInterleaved(rows, cols, interleave, pitch int) (l Layout) {
	l.setMemoized("RowMajorInterleaved", []int{rows, cols, interleave, pitch}, func() Layout {
		return packLevels([]int{rows, cols}, pitch, newBlockLevel(0, interleave), newOuterLevel(1), newOuterLevel(0))
	})
	return l
}

// ColumnMajorInterleaved returns a matrix stored in panels of interleave columns, pitch elements
// apart, each panel row by row: (r, c) is at c/interleave·pitch + r·interleave + c%interleave.
func ColumnMajorInterleaved(rows, cols, interleave, pitch int) (l Layout) {
	l.setMemoized("ColumnMajorInterleaved", []int{rows, cols, interleave, pitch}, func() Layout {
		return packLevels([]int{rows, cols}, pitch, newBlockLevel(1, interleave), newOuterLevel(0), newOuterLevel(1))
	})
	return l
}

// RowMajorBlockLinear returns a matrix stored as row-major blocks in row-major order.
// Rows of blocks start pitch elements apart.
func RowMajorBlockLinear(rows, cols, blockRows, blockCols, pitch int) (l Layout) {
	l.setMemoized("RowMajorBlockLinear", []int{rows, cols, blockRows, blockCols, pitch}, func() Layout {
		return packLevels([]int{rows, cols}, pitch, newBlockLevel(1, blockCols), newBlockLevel(0, blockRows), newOuterLevel(1), newOuterLevel(0))
	})
	return l
}

// ColumnMajorBlockLinear returns a matrix stored as column-major blocks in column-major order.
// Columns of blocks start pitch elements apart.
func ColumnMajorBlockLinear(rows, cols, blockRows, blockCols, pitch int) (l Layout) {
	l.setMemoized("ColumnMajorBlockLinear", []int{rows, cols, blockRows, blockCols, pitch}, func() Layout {
		return packLevels([]int{rows, cols}, pitch, newBlockLevel(0, blockRows), newBlockLevel(1, blockCols), newOuterLevel(0), newOuterLevel(1))
	})
	return l
}

// Identity returns CUTLASS's IdentityTensorLayout, whose offset is the dot product of the
// coordinate and the strides.
func Identity(shape, strides []int) Layout { return New(0, shape, strides) }

// Dims is the size of a batch of images. Layouts built from it take coordinates as (n, h, w, c),
// whatever their order in memory.
type Dims struct{ N, H, W, C int }

const axisN, axisH, axisW, axisC = 0, 1, 2, 3

func (d Dims) getShape() []int { return []int{d.N, d.H, d.W, d.C} }

// VolumeDims is the size of a batch of volumes, whose coordinates are (n, d, h, w, c).
type VolumeDims struct{ N, D, H, W, C int }

// NHWC returns packed images in which the channels of a pixel are contiguous.
func NHWC(d Dims) Layout { return RowMajor(d.N, d.H, d.W, d.C) }

// NCHW returns packed images that store each channel in a separate plane.
// Its coordinates are still (n, h, w, c).
func NCHW(d Dims) (l Layout) {
	if l.initPacked([]int{d.N, d.C, d.H, d.W}, 3, -1); !l.isInline {
		return NHWC(d) // the same error, with the shape in coordinate order
	}
	l.modes[axisH], l.modes[axisW], l.modes[axisC] = l.modes[2], l.modes[3], l.modes[1]
	return l
}

// NDHWC returns packed volumes in which the channels of a voxel are contiguous.
func NDHWC(d VolumeDims) Layout { return RowMajor(d.N, d.D, d.H, d.W, d.C) }

// NCxHWx returns packed images whose planes each contain interleave channels, as oneDNN's nChw16c
// does for 16. The last plane is padded.
func NCxHWx(d Dims, interleave int) (l Layout) {
	l.setMemoized("NCxHWx", []int{d.N, d.H, d.W, d.C, interleave}, func() Layout {
		return packLevels(d.getShape(), 0, newBlockLevel(axisC, interleave),
			newOuterLevel(axisW), newOuterLevel(axisH), newOuterLevel(axisC), newOuterLevel(axisN))
	})
	return l
}

// CxRSKx returns packed convolution filters, stored in the order c/interleave, h, w, n,
// c%interleave. The last group of channels is padded.
func CxRSKx(d Dims, interleave int) (l Layout) {
	l.setMemoized("CxRSKx", []int{d.N, d.H, d.W, d.C, interleave}, func() Layout {
		return packLevels(d.getShape(), 0, newBlockLevel(axisC, interleave),
			newOuterLevel(axisN), newOuterLevel(axisW), newOuterLevel(axisH), newOuterLevel(axisC))
	})
	return l
}

// Morton returns Z-order: the offset interleaves the bits of the coordinates, with the last axis in
// the lowest bit. Each axis is padded to a power of two, and is skipped once it has no more bits.
func Morton(shape ...int) (l Layout) {
	l.setMemoized("Morton", shape, func() Layout { return buildMorton(shape) })
	return l
}

func buildMorton(shape []int) Layout {
	levels := make([]level, 0, bits.UintSize)
	for bit := range bits.UintSize {
		for axis, length := range slices.Backward(shape[:min(len(shape), MaxRank)]) {
			if length > 1 && (length-1)>>bit > 0 {
				levels = append(levels, newBlockLevel(axis, 2))
			}
		}
	}
	return packLevels(shape, 0, levels...)
}

// A constructorCall is a memoized call of a constructor of blocked layouts, or of a pattern.
type constructorCall struct {
	name      string
	arguments []int
	result    Layout
}

var constructorCache cache[constructorCall]

// setMemoized sets l to the result of build, which must depend only on name and arguments.
func (l *Layout) setMemoized(name string, arguments []int, build func() Layout) {
	hash := uint64(len(name))
	for _, argument := range arguments {
		hash = bits.RotateLeft64(hash, 11) + uint64(argument) // a multiplication in this dependency chain costs 4 ns
	}
	hash = hashPair(hash, 0, 0)
	call := constructorCache.findValue(hash, func(call *constructorCall) bool {
		return call.name == name && slices.Equal(call.arguments, arguments)
	})
	if call != nil {
		*l = call.result
	} else if *l = build(); !l.isInline && l.Err() == nil {
		constructorCache.insertValue(hash, constructorCall{name, slices.Clone(arguments), *l})
	}
}

// A level is one loop of a storage order: a block of an axis, or the remaining outer part of that axis.
type level struct {
	axis, size int
	isOuter    bool
}

func newBlockLevel(axis, size int) level { return level{axis: axis, size: size} }
func newOuterLevel(axis int) level       { return level{axis: axis, isOuter: true} }

// packLevels returns the layout that stores levels contiguously, innermost first. A pitch other
// than 0 is the stride of the last one.
func packLevels(shape []int, pitch int, levels ...level) (l Layout) {
	if len(shape) > MaxRank || slices.ContainsFunc(shape, func(length int) bool { return length < 0 }) {
		return RowMajor(shape...) // for its error
	}
	type axisMode struct {
		axis int
		mode Mode
	}
	var checked intmath.Checked
	axisModes, stride := make([]axisMode, 0, 8), 1
	for levelIndex, level := range levels {
		switch {
		case level.isOuter:
			level.size = shape[level.axis]
			for _, inner := range axisModes {
				if inner.axis == level.axis {
					level.size = intmath.CeilDiv(level.size, inner.mode.Size)
				}
			}
		case level.size < 1:
			l.failf(ErrShape, "axis %d has a block size or interleave of %d, expected at least 1", level.axis, level.size)
			return l
		case level.size == 1:
			continue
		}
		if levelIndex == len(levels)-1 && pitch != 0 {
			if pitch < stride {
				l.failf(ErrShape, "pitch %d is less than the packed pitch %d of shape %v", pitch, stride, slices.Clone(shape))
				return l
			}
			stride = pitch
		}
		axisModes = append(axisModes, axisMode{level.axis, Mode{level.size, stride}})
		if stride = checked.Mul(stride, max(level.size, 1)); checked.Overflow {
			l.failf(ErrOverflow, "the padded size of shape %v with pitch %d overflows int", slices.Clone(shape), pitch)
			return l
		}
	}
	var buffer modeBuffer
	axes := makeAxes(new(axisBuffer), len(shape))
	for axis, length := range shape {
		modes := buffer[:0]
		for _, m := range axisModes {
			if m.axis == axis {
				modes = append(modes, m.mode)
			}
		}
		axes[axis] = newAxisState(Axis{Modes: modes, Length: length, Padding: multiplySizes(modes) - length})
	}
	l.setAxes(axes)
	return l
}
