package run

import (
	"unsafe"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/layout"
)

// This file decides whether two views share memory, and selects the method for those that do.

const (
	// overlapBlockBytes is the size of the blocks that pass through scratch, which stay in L1 or L2.
	overlapBlockBytes = 16 << 10
	// maxOverlapScratchBytes bounds the scratch where a permutation needs larger blocks.
	maxOverlapScratchBytes = 1 << 20
	// minAliasTestBytes is the size below which a copy through scratch costs less than the test that
	// could avoid it.
	minAliasTestBytes = 256
)

// rangesOverlap reports whether the address ranges of two views, which are not empty, intersect.
func (r *Request) rangesOverlap(to, from *layout.Layout) bool {
	return r.Dst.Slice(to.Lowest(), to.Span()).Overlaps(r.Src.Slice(from.Lowest(), from.Span()))
}

// blockedViewsMayAlias reports whether two views whose ranges intersect may address a common byte. Its
// search stops before it costs as much as the copy of the source that it could avoid.
func (r *Request) blockedViewsMayAlias(to, from *layout.Layout) bool {
	const bytesPerSearchStep = 2 << 10
	size, distance := r.Src.ElementBytes, int(uintptr(r.Dst.Data)-uintptr(r.Src.Data))
	maxSteps := from.Count() / max(bytesPerSearchStep/size, 1)
	if r.Dst.ElementBytes != size || distance%size != 0 || maxSteps < 4 {
		return true
	}
	return layout.MayOverlap(to.WithOffset(to.Offset()+max(distance/size, 0)), from.WithOffset(from.Offset()+max(-distance/size, 0)), maxSteps)
}

// getDistance returns the address of the origin of n's destination minus that of its source.
func (r *Request) getDistance(n *nest.Nest) int {
	return int(uintptr(r.Dst.getAddress(n.Dst)) - uintptr(r.Src.getAddress(n.Src)))
}

// A byteRange is a half-open range of addresses, relative to that of the source array.
type byteRange struct{ start, end int }

// getRanges returns the bytes that the two sides of a nest in normal form span.
func (r *Request) getRanges(n *nest.Nest) (dst, src byteRange) {
	dstEnd, srcStart, srcEnd := n.Dst+1, n.Src, n.Src+1
	for i := range n.Loops {
		l := &n.Loops[i]
		dstEnd += (l.N - 1) * l.Dst
		srcStart, srcEnd = srcStart+(l.N-1)*min(l.Src, 0), srcEnd+(l.N-1)*max(l.Src, 0)
	}
	base, dstBytes, srcBytes := int(uintptr(r.Dst.Data)-uintptr(r.Src.Data)), r.Dst.ElementBytes, r.Src.ElementBytes
	return byteRange{base + n.Dst*dstBytes, base + dstEnd*dstBytes}, byteRange{srcStart * srcBytes, srcEnd * srcBytes}
}

func (a byteRange) overlaps(b byteRange) bool { return a.start < b.end && b.start < a.end }

// nestMayAlias reports whether the two sides of n may address a common byte. It proves them disjoint
// if they use different residues modulo a common divisor of their outer strides, as two channels or
// two windows of one array do. Its cost depends only on the number of loops.
func (r *Request) nestMayAlias(n *nest.Nest, count int) bool {
	dst, src := r.getRanges(n)
	if !dst.overlaps(src) {
		return false
	}
	if count*r.Src.ElementBytes < minAliasTestBytes || dst.start == src.start {
		return true
	}
	for _, candidate := range n.Loops {
		for _, minOuterStride := range [...]int{candidate.Dst * r.Dst.ElementBytes, intmath.Abs(candidate.Src) * r.Src.ElementBytes} {
			modulus, extents := 0, [...]int{r.Dst.ElementBytes, r.Src.ElementBytes}
			for _, l := range n.Loops {
				for side, stride := range [...]int{l.Dst * r.Dst.ElementBytes, intmath.Abs(l.Src) * r.Src.ElementBytes} {
					if stride < minOuterStride {
						extents[side] += (l.N - 1) * stride
					} else if stride != modulus {
						modulus = intmath.GCD(stride, modulus)
					}
				}
			}
			if modulus-extents[0] < extents[1] {
				continue
			}
			residue := (src.start - dst.start) % modulus
			if residue < 0 {
				residue += modulus
			}
			if extents[0] <= residue && residue <= modulus-extents[1] {
				return false
			}
		}
	}
	return true
}

// executeIfAliased runs a nest whose destination may share memory with its source. If it proves them
// disjoint, it returns false and writes nothing.
func (r *Request) executeIfAliased(n *nest.Nest) bool {
	count := n.Count()
	if !r.nestMayAlias(n, count) {
		return false
	}
	r.executeAliased(n, count)
	return true
}

// executeAliased runs a nest of count elements as if it read all of the source first. Only the last
// method needs scratch in proportion to the source.
func (r *Request) executeAliased(n *nest.Nest, count int) {
	isCopy, isShift, swapLoop := r.Operation.Converter == nil, r.isShift(n), -1
	if isCopy && !isShift {
		swapLoop, _ = findSwapLoop(n.Loops, r.getDistance(n), count, r.Dst.ElementBytes)
	}
	switch {
	case isShift && r.getDistance(n) == 0:
		if !isCopy {
			inPlace := *r
			inPlace.Operation.InPlace = true
			inPlace.executeNest(n, count)
		}
	case isCopy && r.Pointers == nil && r.Src.ElementBytes > overlapBlockBytes:
		r.executeAliasedBytes(n, count)
	case isCopy && isShift && isMonotonic(n.Loops):
		r.executeShift(n)
	case swapLoop >= 0:
		r.executeSwaps(n, swapLoop, count)
	case count*r.Src.ElementBytes > overlapBlockBytes && (r.executeBlocksInOrder(n, overlapBlockBytes) ||
		isCopy && r.executePermutation(n, count) || r.executeBlocksInOrder(n, maxOverlapScratchBytes)):
	default:
		scratch, buffer := r.Pointers.GetScratch(countSourceElements(n.Loops), r.Src.ElementBytes)
		r.loadScratch(scratch, n)
		r.storeScratch(scratch, n)
		buffer.Put()
	}
}

// executeAliasedBytes copies large elements as bytes, so that the scratch may be smaller than one.
func (r *Request) executeAliasedBytes(n *nest.Nest, count int) {
	size, request := r.Src.ElementBytes, *r
	request.Dst.ElementBytes, request.Src.ElementBytes, request.Operation.ElementBytes = 1, 1, 1
	var buffer [StackRank]nest.Loop
	loops := append(buffer[:0], nest.Loop{N: size, Dst: 1, Src: 1})
	for _, l := range n.Loops {
		loops = append(loops, nest.Loop{N: l.N, Dst: l.Dst * size, Src: l.Src * size})
	}
	byteNest := nest.Normalize(nest.Nest{Dst: n.Dst * size, Src: n.Src * size, Loops: loops})
	request.executeAliased(&byteNest, count*size)
}

// isShift reports whether each element's destination is at the same distance from its source.
func (r *Request) isShift(n *nest.Nest) bool {
	return r.Dst.ElementBytes == r.Src.ElementBytes && haveEqualStrides(n.Loops)
}

func haveEqualStrides(loops []nest.Loop) bool {
	for i := range loops {
		if loops[i].Dst != loops[i].Src {
			return false
		}
	}
	return true
}

// isMonotonic reports whether loops visit the destination in the order of its addresses.
func isMonotonic(loops []nest.Loop) bool {
	extent := 1
	for i := range loops {
		l := &loops[i]
		if l.Dst < extent {
			return false
		}
		extent += (l.N - 1) * l.Dst
	}
	return true
}

// countSourceElements counts an element that a loop of stride 0 repeats only once.
func countSourceElements(loops []nest.Loop) int {
	count := 1
	for _, l := range loops {
		if l.Src != 0 {
			count *= l.N
		}
	}
	return count
}

// loadScratch copies the source of n to scratch, packed in the order of n's loops.
func (r *Request) loadScratch(scratch unsafe.Pointer, n *nest.Nest) {
	var buffer [StackRank]nest.Loop
	loops, count := buffer[:0], 1
	for _, l := range n.Loops {
		if l.Src != 0 {
			loops = append(loops, nest.Loop{N: l.N, Dst: count, Src: l.Src})
			count *= l.N
		}
	}
	load, request := nest.Normalize(nest.Nest{Src: n.Src, Loops: loops}), r.newStagingRequest(scratch)
	request.executeNest(&load, count)
}

// storeScratch runs n with the result of loadScratch as its source.
func (r *Request) storeScratch(scratch unsafe.Pointer, n *nest.Nest) {
	var buffer [StackRank]nest.Loop
	loops, stride := buffer[:0], 1
	for _, l := range n.Loops {
		if l.Src != 0 {
			l.Src, stride = stride, stride*l.N
		}
		loops = append(loops, l)
	}
	store, src := nest.Normalize(nest.Nest{Dst: n.Dst, Index: n.Index, Loops: loops}), r.Src.Data
	r.Src.Data = scratch
	r.executeNest(&store, store.Count())
	r.Src.Data = src
}
