// Package nest turns a pair of layouts into loop nests in a normal form, for the CPU planner and
// the GPU model alike. No package below it depends on a named layout.
package nest

import "github.com/strided/strided/layout"

// A Loop runs N times. Dst and Src are its strides in elements. Index is the stride of the
// coordinate of one tracked axis, for parameters that vary along it, and is otherwise 0.
type Loop struct{ N, Dst, Src, Index int }

// A Nest copies one element for each combination of its loops' counters, so one if it has no loops.
// Dst, Src and Index are the values at which all counters are 0.
//
// In normal form the loops are innermost first, by ascending Dst stride. No Dst stride is negative
// (and none is 0 if the destination is injective), no N is 1, and no adjacent loops could be merged.
type Nest struct {
	Dst, Src, Index int
	Loops           []Loop
}

// Count returns the number of elements that n copies.
func (n Nest) Count() int {
	count := 1
	for _, loop := range n.Loops {
		count *= loop.N
	}
	return count
}

// Normalize returns n in normal form. It works in place on n.Loops, and does not allocate.
// A nest that copies nothing is returned as one loop with N = 0.
func Normalize(n Nest) Nest {
	dst, src, index, loopCount := normalizeLoops(n.Dst, n.Src, n.Index, n.Loops)
	return Nest{dst, src, index, n.Loops[:loopCount]}
}

// normalizeLoops takes and returns scalars, because the compiler copies a Nest through memory.
func normalizeLoops(dst, src, index int, loops []Loop) (newDst, newSrc, newIndex, loopCount int) {
	sortedCount := 0
	for _, loop := range loops {
		if loop.N == 1 {
			continue
		}
		if loop.N == 0 {
			loops[0] = Loop{Dst: 1, Src: 1}
			return 0, 0, 0, 1
		}
		if loop.Dst < 0 {
			last := loop.N - 1
			dst, src, index = dst+last*loop.Dst, src+last*loop.Src, index+last*loop.Index
			loop.Dst, loop.Src, loop.Index = -loop.Dst, -loop.Src, -loop.Index
		}
		i := sortedCount
		for ; i > 0 && loops[i-1].Dst > loop.Dst; i-- {
			// By field: a wide load of fields that were just stored would stall.
			previous := &loops[i-1]
			loops[i] = Loop{previous.N, previous.Dst, previous.Src, previous.Index}
		}
		loops[i] = loop
		sortedCount++
	}
	loopCount = min(sortedCount, 1)
	for _, loop := range loops[loopCount:sortedCount] {
		if inner := &loops[loopCount-1]; loop.Dst == inner.N*inner.Dst && loop.Src == inner.N*inner.Src && loop.Index == inner.N*inner.Index {
			inner.N *= loop.N
			continue
		}
		loops[loopCount] = loop
		loopCount++
	}
	return dst, src, index, loopCount
}

// BuildStrided returns the one nest, in normal form, that copies between two valid layouts of one
// shape, neither of them blocked. It stores the loops in buffer, so it does not allocate if that has
// the capacity for the rank. trackedAxis is the axis that Index follows, or -1.
func BuildStrided(buffer []Loop, to, from *layout.Layout, trackedAxis int) Nest {
	dst, src, index, loops := BuildStridedLoops(buffer, to, from, trackedAxis)
	return Nest{dst, src, index, loops}
}

// BuildStridedLoops returns the fields of [BuildStrided]'s result in registers. Returning a Nest
// costs a store-forwarding stall, which is as long as the rest of the call.
func BuildStridedLoops(buffer []Loop, to, from *layout.Layout, trackedAxis int) (dst, src, index int, loops []Loop) {
	loops = buffer[:0]
	// From the last axis, because the loops of a row-major destination are then already sorted.
	for axis := to.Rank() - 1; axis >= 0; axis-- {
		loop := Loop{N: to.Dim(axis)}
		loop.Dst, _ = to.Stride(axis)
		loop.Src, _ = from.Stride(axis)
		if axis == trackedAxis {
			loop.Index = 1
		}
		loops = append(loops, loop)
	}
	dst, src, index, loopCount := normalizeLoops(to.Offset(), from.Offset(), 0, loops)
	return dst, src, index, loops[:loopCount]
}
