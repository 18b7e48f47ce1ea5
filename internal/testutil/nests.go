package testutil

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/nest"
)

// A SizedNest is a nest in normal form whose lowest offset is 0 on both sides.
type SizedNest struct {
	nest.Nest
	ElementBytes     int
	DstSpan, SrcSpan int // in elements
}

// NewSizedNest normalizes loops in place.
func NewSizedNest(elementBytes int, loops ...nest.Loop) SizedNest {
	n := SizedNest{Nest: nest.Nest{Loops: nest.Normalize(nest.Nest{Loops: loops}).Loops}, ElementBytes: elementBytes, DstSpan: 1, SrcSpan: 1}
	for _, l := range n.Loops {
		n.DstSpan += (l.N - 1) * l.Dst
		n.SrcSpan += (l.N - 1) * intmath.Abs(l.Src)
		n.Src += (l.N - 1) * max(-l.Src, 0)
	}
	return n
}

// NewTransposeNest returns the nest that transposes a row-major matrix.
func NewTransposeNest(elementBytes, rowCount, columnCount int) SizedNest {
	return NewSizedNest(elementBytes, nest.Loop{N: rowCount, Dst: 1, Src: columnCount}, nest.Loop{N: columnCount, Dst: rowCount, Src: 1})
}

func (n SizedNest) String() string {
	return fmt.Sprintf("%d-byte elements, loops %v", n.ElementBytes, n.Loops)
}

// VisitElements calls visit with the offsets of each element, in elements.
func (n SizedNest) VisitElements(visit func(dst, src, index int)) {
	var iterate func(loops []nest.Loop, dst, src, index int)
	iterate = func(loops []nest.Loop, dst, src, index int) {
		if len(loops) == 0 {
			visit(dst, src, index)
			return
		}
		l := loops[len(loops)-1]
		for i := range l.N {
			iterate(loops[:len(loops)-1], dst+i*l.Dst, src+i*l.Src, index+i*l.Index)
		}
	}
	iterate(n.Loops, 0, n.Src, 0)
}

// DrawNest returns a nest of at most maxBytes that permutes, pads, steps, flips, broadcasts or reads
// overlapping windows. It also draws elementBytes if that is 0.
func DrawNest(rng *rand.Rand, elementBytes, maxBytes int) SizedNest {
	drawOneOf := func(values ...int) int { return values[rng.IntN(len(values))] }
	if elementBytes == 0 {
		elementBytes = drawOneOf(1, 1, 1, 1, 2, 2, 3, 4, 4, 4, 6, 8, 8, 12, 16, 32, 64, 1+rng.IntN(280))
	}
	loops, isAligned := make([]nest.Loop, drawOneOf(1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 9)), rng.IntN(3) == 0
	maxLength := max(maxBytes/elementBytes, 1)
	for i := range loops {
		length := drawOneOf(2, 3, 4, 2+rng.IntN(16), 1+rng.IntN(70), 1+rng.IntN(300), 1+rng.IntN(maxLength))
		if i == len(loops)-1 && rng.IntN(2) == 0 {
			length = 1 + rng.IntN(maxLength)
		}
		if isAligned {
			length = drawOneOf(1<<rng.IntN(8), 3<<rng.IntN(3), max(length&-64, 1))
		}
		loops[i].N = min(length, maxLength)
		maxLength /= loops[i].N
	}

	drawStrides := func(getStride func(*nest.Loop) *int) {
		stride, hasGaps := 1, rng.IntN(3) == 0
		for position, i := range rng.Perm(len(loops)) {
			switch {
			case !hasGaps || position > 3:
			case position == 0:
				stride = drawOneOf(1, 1, 1, 2, 3, 4)
			case isAligned:
				stride += drawOneOf(0, 0, -stride&63) * min(stride/8, 1)
			default:
				stride += drawOneOf(0, 0, 1, rng.IntN(stride))
			}
			*getStride(&loops[i]) = stride
			stride *= loops[i].N
		}
	}
	drawStrides(func(l *nest.Loop) *int { return &l.Dst })
	drawStrides(func(l *nest.Loop) *int { return &l.Src })
	if rng.IntN(3) == 0 {
		for i := range loops {
			l := &loops[i]
			l.Src = drawOneOf(l.Src, l.Src, l.Src, -l.Src, -l.Src, 0, rng.IntN(l.Src+1))
		}
	}
	return NewSizedNest(elementBytes, loops...)
}

// ReduceIfShort returns a tenth of count under -short.
func ReduceIfShort(count int) int {
	if testing.Short() {
		return intmath.CeilDiv(count, 10)
	}
	return count
}
