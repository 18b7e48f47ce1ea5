package plan

import (
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
)

const lineBytes = kernel.CacheLineBytes

// sourceGapBytes is the distance up to which source bytes count as contiguous, since they share lines.
const sourceGapBytes = lineBytes - 1

// extents has an iteration count for each loop of the nest.
type extents []int

func (e extents) getVolume() int { return intmath.Product(e) }

// countTiles returns the number of tiles that cover e.
func (e extents) countTiles(tile extents) int {
	count := 1
	for i, length := range e {
		if tile[i] == 1 {
			count *= length
		} else if tile[i] != length {
			count *= intmath.CeilDiv(length, tile[i])
		}
	}
	return count
}

// findFirstBelow returns the innermost loop along which e is shorter than limit, or -1.
func (e extents) findFirstBelow(limit extents) int {
	for i := range e {
		if e[i] < limit[i] {
			return i
		}
	}
	return -1
}

// newUnitExtents returns the extents of one run.
func (p *problem) newUnitExtents() extents {
	e := extents(p.ints.allocate(len(p.fullExtents)))
	for i := range e {
		e[i] = 1
	}
	e[0] = p.getRunBytes()
	return e
}

// operandStrides describes the source or the destination.
type operandStrides struct {
	strides   []int
	order     []int // the loops, by ascending magnitude of stride
	unitBytes int   // of one iteration of loop 0
}

// A loopSet has a bit for each loop. A nest that fits in memory has fewer than 64.
type loopSet uint64

const allLoops = ^loopSet(0)

func (s loopSet) contains(loop int) bool { return s>>loop&1 != 0 }

// A footprint is the memory that some extents access on one side.
type footprint struct {
	rowBytes, rowCount int
	rowStart           int     // from the row's first element; negative if strides are
	rowLoops           loopSet // the loops that step from one row to the next
}

// getFootprint joins into rows the bytes that have at most gapBytes others between them.
func (s *operandStrides) getFootprint(e extents, gapBytes int) footprint {
	f := footprint{rowBytes: s.unitBytes, rowCount: 1}
	for _, i := range s.order {
		switch stride := s.strides[i]; {
		case e[i] == 1:
		case f.rowLoops != 0 || intmath.Abs(stride)-gapBytes > f.rowBytes:
			f.rowLoops |= 1 << i
			f.rowCount *= e[i]
		default:
			f.rowBytes += (e[i] - 1) * intmath.Abs(stride)
			f.rowStart += (e[i] - 1) * min(stride, 0)
		}
	}
	return f
}

// findRowLoop returns the loop whose growth would lengthen the rows of e, and their length. The loop
// is -1 if the rows are as long as limit allows.
func (s *operandStrides) findRowLoop(e, limit extents, gapBytes int) (loop, rowBytes int) {
	rowBytes = s.unitBytes
	for _, i := range s.order {
		stride := intmath.Abs(s.strides[i])
		if stride == 0 || limit[i] == 1 {
			continue
		}
		if stride-gapBytes > rowBytes {
			break
		}
		rowBytes += (e[i] - 1) * stride
		if e[i] < limit[i] {
			return i, rowBytes
		}
	}
	return -1, rowBytes
}

// combineRowStrides returns the bitwise or of the strides that step between the rows of f.
func (s *operandStrides) combineRowStrides(f footprint) (combined int) {
	for i, stride := range s.strides {
		if f.rowLoops.contains(i) {
			combined |= stride
		}
	}
	return combined
}

// packRows returns strides that keep the rows of f as they are, and put them pitch bytes apart.
func (p *problem) packRows(s *operandStrides, e extents, f footprint, pitch int) operandStrides {
	strides := p.ints.clone(s.strides)
	for _, i := range s.order {
		if f.rowLoops.contains(i) {
			strides[i] = pitch
			pitch *= e[i]
		}
	}
	return operandStrides{strides, s.order, s.unitBytes}
}

// listOffsets returns start plus the offset of each position of some loops of e, in the given order.
func (p *problem) listOffsets(strides, order []int, e extents, loops loopSet, start int) []int {
	count := 1
	for i := range e {
		if loops.contains(i) {
			count *= e[i]
		}
	}
	offsets := append(p.ints.allocate(count)[:0], start)
	for _, i := range order {
		if loops.contains(i) {
			period, stride := len(offsets), strides[i]
			offsets = offsets[:period*e[i]]
			for first, offset := range offsets[:period] { // the sum stays in a register
				for j := first + period; j < len(offsets); j += period {
					offset += stride
					offsets[j] = offset
				}
			}
		}
	}
	return offsets
}

// listSteps returns the positions of tile in e. Along each loop the last tile ends with e, and so may
// overlap the previous one. The last step is repeated to fill its batch.
func (p *problem) listSteps(e, tile extents, dst, src, order []int, start kernel.Step, batch int) []kernel.Step {
	steps := append(p.memory.steps.allocate(intmath.RoundUp(e.countTiles(tile), batch))[:0], start)
	for _, i := range order {
		inner, stride := steps, kernel.Step{Dst: dst[i], Src: src[i]}
		for index := 0; index+tile[i] < e[i]; {
			index = min(index+tile[i], e[i]-tile[i])
			for _, step := range inner {
				steps = append(steps, step.Add(stride, index))
			}
		}
	}
	return fillCapacity(steps)
}

// fillCapacity repeats the last element of s.
func fillCapacity[E any](s []E) []E {
	for len(s) < cap(s) {
		s = append(s, s[len(s)-1])
	}
	return s
}

// divideLoop divides length into count parts of extent. The last has lastExtent ≥ minExtent.
func divideLoop(length, extent, minExtent int) (count, lastExtent int) {
	if length <= extent {
		return 1, length
	}
	count = intmath.CeilDiv(length, extent)
	if lastExtent = length - (count-1)*extent; lastExtent < minExtent {
		return count - 1, lastExtent + extent
	}
	return count, lastExtent
}
