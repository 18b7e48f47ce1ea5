package inplace

import (
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// permuteInThreePasses handles any permutation.
//
// A panel is a contiguous part of the source, or of the target, that fits in cache: some inner axes
// in full, and a slice of the next one. The intersection of a source panel and a target panel is a
// chunk. With panels of B elements in an array of N, a chunk has at least B²/N, so panels of a few
// MiB give chunks of many KiB.
//
//  1. Regroup each source panel so that its chunks are contiguous.
//  2. Move the chunks along cycles, each into its target panel.
//  3. Unpack the chunks of each target panel.
//
// Pass 1 writes each panel over the previous one, which is still in cache, and only the first goes
// through the scratch. That leaves the array rotated by one panel, and pass 3 does the reverse.
//
// Where a slice does not divide its axis, the remaining elements are saved in the scratch. Pass 1
// closes the gaps that they leave, and pass 3 opens new ones.
func (lim *limits) permuteInThreePasses(p permutation) pass {
	part := lim.choosePartition(p)
	sourceOrder := makeIdentity(len(p.shape))
	source := operand{sourceOrder, p.getSourceStrides(), part.sourcePanel}
	target := operand{p.order, p.getTargetStrides(), part.targetPanel}

	// An operand whose chunks are already contiguous needs no pass.
	chunkStrides := getDenseStrides(part.chunk, sourceOrder)
	if !part.isPacked(source, chunkStrides) {
		chunkStrides = getDenseStrides(part.chunk, p.order)
	}
	pack, sourceShift := part.packPanels(source, chunkStrides)
	unpack, targetShift := part.unpackPanels(target, chunkStrides)
	cycles := lim.followCycles(permutation{part.grid, p.order}, intmath.Product(part.chunk), sourceShift, targetShift)
	passes := []pass{pack, cycles, unpack}
	scratchCount := max(pack.scratchCount, cycles.scratchCount, unpack.scratchCount)

	remainder := slices.Clone(p.shape)
	for axis, covered := range zipWith(part.grid, part.chunk, multiply) {
		if remainder[axis] -= covered; remainder[axis] > 0 {
			savedStrides, savedOffset := getDenseStrides(remainder, sourceOrder), scratchCount
			save, restore := buildLoops(remainder, savedStrides, source.strides), buildLoops(remainder, target.strides, savedStrides)
			passes = slices.Insert(passes, 0, pass{run: func(c Copier, data, scratch int) {
				c.Copy(scratch+savedOffset, data+covered*source.strides[axis], save)
			}})
			passes = append(passes, pass{run: func(c Copier, data, scratch int) {
				c.Copy(data+covered*target.strides[axis], scratch+savedOffset, restore)
			}})
			scratchCount += intmath.Product(remainder)
		}
		remainder[axis] = covered
	}
	return pass{scratchCount, func(c Copier, data, scratch int) {
		for _, pass := range passes {
			if pass.run != nil {
				pass.run(c, data, scratch)
			}
		}
	}}
}

// An operand is the source or the target.
type operand struct {
	order   []int // its axes, outermost first
	strides []int
	panel   []int // the shape of one panel
}

// getModeStrides splits each axis into two modes, over the chunks and within one. It returns their
// strides in the operand's own array, and once the chunks are packed.
func (part *partition) getModeStrides(o operand, chunkStrides []int) (unpacked, packed []int) {
	gridStrides := getDenseStrides(part.grid, o.order)
	for axis := range gridStrides {
		gridStrides[axis] *= intmath.Product(part.chunk)
	}
	return slices.Concat(zipWith(o.strides, part.chunk, multiply), o.strides), slices.Concat(gridStrides, chunkStrides)
}

func (part *partition) isPacked(o operand, chunkStrides []int) bool {
	unpacked, packed := part.getModeStrides(o, chunkStrides)
	for mode, length := range slices.Concat(part.grid, part.chunk) {
		if length > 1 && unpacked[mode] != packed[mode] {
			return false
		}
	}
	return true
}

// describePanels returns the lengths of one panel's modes, the number of panels, and the offset of
// each in the operand's own array.
func (part *partition) describePanels(o operand) (shape []int, panelCount int, getPanelOffset func(panelIndex int) int) {
	chunkCounts := zipWith(o.panel, part.chunk, divide)
	grid, strides := zipWith(part.grid, chunkCounts, divide), zipWith(o.strides, o.panel, multiply)
	return slices.Concat(chunkCounts, part.chunk), intmath.Product(grid), func(panelIndex int) int { return getOffset(panelIndex, grid, o.order, strides) }
}

// packPanels plans pass 1. It also returns the number of chunks by which that rotates the array.
func (part *partition) packPanels(o operand, chunkStrides []int) (_ pass, shift int) {
	if part.isPacked(o, chunkStrides) {
		return pass{}, 0
	}
	unpacked, packed := part.getModeStrides(o, chunkStrides)
	shape, panelCount, getPanelOffset := part.describePanels(o)
	panelLength := intmath.Product(shape)
	pack, contiguous := buildLoops(shape, packed, unpacked), buildContiguousLoops(panelLength)
	return pass{panelLength, func(c Copier, data, scratch int) {
		free := scratch
		for i := range panelCount {
			c.Copy(free, data+getPanelOffset(i), pack)
			free = data + i*panelLength
		}
		c.Copy(free, scratch, contiguous)
	}}, panelLength / intmath.Product(part.chunk)
}

// unpackPanels plans pass 3, the inverse of packPanels.
func (part *partition) unpackPanels(o operand, chunkStrides []int) (_ pass, shift int) {
	if part.isPacked(o, chunkStrides) {
		return pass{}, 0
	}
	unpacked, packed := part.getModeStrides(o, chunkStrides)
	shape, panelCount, getPanelOffset := part.describePanels(o)
	panelLength := intmath.Product(shape)
	unpack, contiguous := buildLoops(shape, unpacked, packed), buildContiguousLoops(panelLength)
	return pass{panelLength, func(c Copier, data, scratch int) {
		c.Copy(scratch, data+(panelCount-1)*panelLength, contiguous)
		for i := panelCount - 1; i > 0; i-- {
			c.Copy(data+getPanelOffset(i), data+(i-1)*panelLength, unpack)
		}
		c.Copy(data, scratch, unpack)
	}}, panelLength / intmath.Product(part.chunk)
}
