package run

import (
	"math"
	"slices"
	"unsafe"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/nest"
)

// This file runs aliased nests one block at a time, in a direction in which no block overwrites the
// source of a later one.

// A blockSequence divides a nest into blocks of consecutive iterations. A block contains the loops
// before splitLoop, and extent iterations of that one.
type blockSequence struct {
	splitLoop, extent int
	blockCount        int
	blockElementCount int // of the largest block
	splitCount        int // blocks along splitLoop
}

func newBlockSequence(loops []nest.Loop, maxElementCount int) blockSequence {
	s := blockSequence{blockCount: 1, blockElementCount: 1}
	for ; s.splitLoop < len(loops) && s.blockElementCount*loops[s.splitLoop].N <= maxElementCount; s.splitLoop++ {
		s.blockElementCount *= loops[s.splitLoop].N
	}
	if s.splitLoop < len(loops) {
		s.extent = max(maxElementCount/s.blockElementCount, 1)
		s.blockElementCount *= s.extent
		s.splitCount = intmath.CeilDiv(loops[s.splitLoop].N, s.extent)
		s.blockCount = s.splitCount * nest.Nest{Loops: loops[s.splitLoop+1:]}.Count()
	}
	return s
}

// getBlock returns a block of n in normal form, whose loops are stored in buffer.
func (s *blockSequence) getBlock(buffer []nest.Loop, n *nest.Nest, blockIndex int) nest.Nest {
	block := nest.Nest{Dst: n.Dst, Src: n.Src, Index: n.Index, Loops: append(buffer[:0], n.Loops[:s.splitLoop]...)}
	for i, l := range n.Loops[s.splitLoop:] {
		var start int
		if i == 0 {
			start, blockIndex = blockIndex%s.splitCount*s.extent, blockIndex/s.splitCount
			if l.N = min(s.extent, l.N-start); l.N > 1 {
				block.Loops = append(block.Loops, l)
			}
		} else {
			start, blockIndex = blockIndex%l.N, blockIndex/l.N
		}
		block.Dst, block.Src, block.Index = block.Dst+start*l.Dst, block.Src+start*l.Src, block.Index+start*l.Index
	}
	return block
}

func (s *blockSequence) getBlockIndex(position int, descending bool) int {
	if descending {
		return s.blockCount - 1 - position
	}
	return position
}

// maxUnpreemptedBytes is the most that a call may move between two preemption points.
const maxUnpreemptedBytes = 256 << 10

// executeShift copies a monotonic shift without scratch, as memmove does.
func (r *Request) executeShift(n *nest.Nest) {
	descending := r.getDistance(n) > 0
	s := newBlockSequence(n.Loops, maxUnpreemptedBytes/r.Src.ElementBytes)
	var buffer [StackRank]nest.Loop
	for position := range s.blockCount {
		block := s.getBlock(buffer[:], n, s.getBlockIndex(position, descending))
		r.Pointers.shiftLoops(r.Dst.getAddress(block.Dst), r.Src.getAddress(block.Src), block.Loops, r.Src.ElementBytes)
	}
}

// shiftLoops copies one block of a monotonic shift of elements of type t, which may be nil. It may reverse loops.
func (t *PointerType) shiftLoops(dst, src unsafe.Pointer, loops []nest.Loop, size int) {
	for i := 0; i < len(loops) && uintptr(dst) > uintptr(src); i++ {
		if l := &loops[i]; !isContiguous(l) {
			lastOffset := (l.N - 1) * l.Dst * size
			dst, src, l.Dst, l.Src = unsafe.Add(dst, lastOffset), unsafe.Add(src, lastOffset), -l.Dst, -l.Src
		}
	}
	t.copyLoops(dst, src, loops, size)
}

// executeBlocksInOrder runs n through a scratch of blockBytes, if some direction is safe. That is so
// for a permutation within each block, such as a byte swap, and for a compaction or an expansion,
// such as a narrowing conversion. Otherwise it returns false and writes nothing.
func (r *Request) executeBlocksInOrder(n *nest.Nest, blockBytes int) bool {
	s := newBlockSequence(n.Loops, blockBytes/r.Src.ElementBytes)
	directions := [...]bool{false, true}
	safe := slices.IndexFunc(directions[:], func(descending bool) bool { return r.isSafeDirection(n, &s, descending) })
	if safe < 0 {
		return false
	}
	scratch, pooled := r.Pointers.GetScratch(s.blockElementCount, r.Src.ElementBytes)
	var buffer [StackRank]nest.Loop
	for position := range s.blockCount {
		block := s.getBlock(buffer[:], n, s.getBlockIndex(position, directions[safe]))
		if dst, src := r.getRanges(&block); dst.overlaps(src) {
			r.loadScratch(scratch, &block)
			r.storeScratch(scratch, &block)
		} else {
			r.executeNest(&block, block.Count())
		}
	}
	pooled.Put()
	return true
}

// isSafeDirection reports whether each block's source is outside the range that earlier blocks write.
func (r *Request) isSafeDirection(n *nest.Nest, s *blockSequence, descending bool) bool {
	var buffer [StackRank]nest.Loop
	written := byteRange{math.MaxInt, math.MinInt}
	for position := range s.blockCount {
		block := s.getBlock(buffer[:], n, s.getBlockIndex(position, descending))
		dst, src := r.getRanges(&block)
		if written.overlaps(src) {
			return false
		}
		written = byteRange{min(written.start, dst.start), max(written.end, dst.end)}
	}
	return true
}
