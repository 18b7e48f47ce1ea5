package plan

import (
	"math"
	"slices"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
)

// A fusedAxis is loops that are contiguous on one side, taken as one axis.
type fusedAxis struct {
	loops  []int
	length int // in runs
}

// findFusedAxes returns the axes that are contiguous in the source and in the destination. The shorter
// axis has priority for a loop that would continue both.
//
// A kernel with short source rows passes its TileX as minX, and others 0. It is efficient only on a long
// y, which then has priority once x has that length, up to the rows that L1 keeps for the next tiles.
func (p *problem) findFusedAxes(minX int) (x, y fusedAxis) {
	n := len(p.fullExtents)
	x, y = fusedAxis{p.ints.allocate(n)[:0], 1}, fusedAxis{p.ints.allocate(n)[:0], 1}
	var used loopSet
	// extend returns the loops that may still continue the axis.
	extend := func(axis *fusedAxis, strides, order []int) []int {
		for len(order) > 0 && strides[order[0]] == 0 {
			order = order[1:]
		}
		if len(order) == 0 || used.contains(order[0]) || intmath.Abs(strides[order[0]]) != axis.length*p.getRunBytes() {
			return nil
		}
		loop := order[0]
		if minX > 0 && axis == &y && (y.length >= p.StreamCount*2 || p.fullExtents[loop] > p.MaxTableLength/y.length) {
			return nil
		}
		axis.loops, axis.length = append(axis.loops, loop), axis.length*p.fullExtents[loop]
		used |= 1 << loop
		return order[1:]
	}
	for xOrder, yOrder := p.src.order[1:], p.dst.order[1:]; len(xOrder)+len(yOrder) > 0; {
		if len(xOrder) == 0 || len(yOrder) > 0 && (y.length <= x.length && minX == 0 || 0 < minX && minX <= x.length) {
			yOrder = extend(&y, p.dst.strides, yOrder)
		} else {
			xOrder = extend(&x, p.src.strides, xOrder)
		}
	}
	return x, y
}

// getAxes returns the axes of a Transpose, Split or Merge kernel.
func (p *problem) getAxes(k *kernel.Kernel) (x, y fusedAxis) {
	if hasShortRows(k) && !k.Strided {
		return p.findFusedAxes(k.TileX)
	}
	return p.x, p.y
}

func hasShortRows(k *kernel.Kernel) bool {
	return k.Family == kernel.Transpose && k.Width != 0 && k.TileX*k.ElementBytes <= kernel.LaneBytes/2
}

// A kernelCandidate is a kernel that suits the nest, with its cycles if all data were in L1.
type kernelCandidate struct {
	Tiling
	alongSrc bool // the cheaper order of tiles
	cycles   float64
}

const (
	maxCandidateCount = 8
	// maxCandidateSlowdown admits kernels that do more work, since their accesses may suit the caches better.
	maxCandidateSlowdown = 3
	// A longer run may be divided among blocks, into parts of at least minRunPartBytes.
	maxUndividedRunBytes, minRunPartBytes = 4096, 1024
)

// A searchDepth is how far the search for kernels goes.
type searchDepth int

const (
	// minimalSearch considers one tile kernel, and others only if there is none.
	minimalSearch searchDepth = iota
	bestSearch
	fullSearch // also keeps the slower candidates
)

// loadConversionCandidate sets the only candidate of a conversion: a transpose that converts, if one
// fits the innermost loops, or else the pipeline, which has no kernel.
func (p *problem) loadConversionCandidate() {
	p.candidates = p.memory.candidates.allocate(1)
	if len(p.steps) > 1 || !p.isTransposed() || p.Indirection != 0 {
		return
	}
	k, x, y := p.Converter.FindTranspose(p.steps[0]), &p.loops[p.src.order[1]], &p.loops[1]
	if k != nil && intmath.Abs(x.Src) == p.src.unitBytes && y.Dst == p.dst.unitBytes && x.N >= k.TileX && y.N >= k.TileY {
		p.x, p.y = fusedAxis{p.src.order[1:2], x.N}, fusedAxis{p.dst.order[1:2], y.N}
		p.candidates[0] = kernelCandidate{Tiling: Tiling{Kernel: k}, alongSrc: x.N*k.TileY > y.N*k.TileX}
	}
}

// getKernelCandidates returns the cheapest tilings, in ascending order. There is none if the nest has
// planes that no kernel can address.
func (p *problem) getKernelCandidates(depth searchDepth) []kernelCandidate {
	if p.candidates != nil {
		return p.candidates
	}
	c := candidateList{p, p.memory.candidates.allocate(maxCandidateCount + 1)[:0], 1}
	if depth == fullSearch {
		c.maxSlowdown = maxCandidateSlowdown
	}
	if c.addTileKernels(depth); depth == minimalSearch && len(c.list) > 0 {
		return c.list
	}
	if p.planeLoop == 0 {
		c.addRunKernels()
	}
	// Planning a shuffle takes about as long as the plain loop over 8,192 runs.
	if depth != minimalSearch || p.GetByteCount() > 8192*p.getRunBytes() {
		c.addShuffleKernels()
	}
	for len(c.list) > 0 && c.list[len(c.list)-1].cycles > c.getLimit() {
		c.list = c.list[:len(c.list)-1]
	}
	if depth == fullSearch {
		p.candidates = c.list
	}
	return c.list
}

type candidateList struct {
	*problem
	list        []kernelCandidate
	maxSlowdown float64
}

// getLimit returns the cycles above which a candidate is of no interest.
func (c *candidateList) getLimit() float64 {
	if len(c.list) == 0 {
		return math.Inf(1)
	}
	return c.list[0].cycles * c.maxSlowdown
}

func (c *candidateList) add(candidate kernelCandidate) {
	if candidate.cycles <= c.getLimit() {
		c.list = append(c.list, candidate)
		intmath.SortBy(c.list, func(k *kernelCandidate) float64 { return k.cycles })
		c.list = c.list[:min(len(c.list), maxCandidateCount)]
	}
}

// addTiling adds t, at its cost as one block with the cheaper loop order.
func (c *candidateList) addTiling(t Tiling) {
	defer c.ints.releaseTo(c.ints.wholeLength)
	tile := c.getTile(t)
	dstLoop, srcLoop := c.getInnerLoop(t, false), c.getInnerLoop(t, true)
	alongSrc := t.Kernel.Strided && c.fullExtents[srcLoop]/tile[srcLoop] > c.fullExtents[dstLoop]/tile[dstLoop] && t.Kernel.Family == kernel.Transpose
	c.add(kernelCandidate{t, alongSrc, c.estimateKernelCycles(t, tile, c.fullExtents, c.getInnerLoop(t, alongSrc))})
}

func (c *candidateList) addTileKernels(depth searchDepth) {
	if len(c.x.loops) == 0 || len(c.y.loops) == 0 {
		return
	}
	x, y := &c.loops[c.x.loops[0]], &c.loops[c.y.loops[0]]
	var cheapest *kernel.Kernel
	minCycles, runCount := math.Inf(1), float64(c.fullExtents.getVolume()/c.getRunBytes())
	for _, k := range c.Kernels.GetTileKernels(c.getRunBytes()) {
		var fits bool
		xLength, yLength := c.x.length, c.y.length
		switch {
		case hasShortRows(k) && !k.Strided:
			if depth != minimalSearch && c.planeLoop == 0 {
				xAxis, yAxis := c.getAxes(k)
				xLength, yLength = xAxis.length, yAxis.length
				fits = xLength >= k.TileX && yLength >= k.TileY
			}
		case k.Family == kernel.Split:
			fits = x.N == k.TileX && y.N >= k.TileY && y.Src == x.N*k.ElementBytes && (c.planeLoop == 0 || c.planeLoop == c.x.loops[0])
		case k.Family == kernel.Merge:
			fits = y.N == k.TileY && x.N >= k.TileX && x.Dst == y.N*k.ElementBytes && x.Src > 0 && (c.planeLoop == 0 || c.planeLoop == c.y.loops[0])
		case k.Strided:
			fits = x.N >= k.TileX && y.N >= k.TileY && c.planeLoop == 0
		default:
			fits = c.x.length >= k.TileX && c.y.length >= k.TileY
		}
		if !fits {
			continue
		}
		// The tiles alone are a lower bound, and cheap to count.
		if k.Strided {
			xLength, yLength = x.N, y.N
		}
		tileCount := float64(intmath.CeilDiv(xLength, k.TileX)*intmath.CeilDiv(yLength, k.TileY)) * runCount / float64(xLength*yLength)
		if cycles := tileCount * float64(k.Cost) * c.InstructionCycles; depth != minimalSearch && cycles <= c.getLimit() {
			c.addTiling(Tiling{Kernel: k})
		} else if cycles < minCycles {
			cheapest, minCycles = k, cycles
		}
	}
	if depth == minimalSearch && cheapest != nil {
		c.add(kernelCandidate{Tiling: Tiling{Kernel: cheapest}, alongSrc: cheapest.Strided && x.N*cheapest.TileY > y.N*cheapest.TileX})
	}
}

// addRunKernels adds the plain loop, which suits every nest: the cheapest strided and indexed
// kernels for the run's size, and the builtin copy for long runs.
func (c *candidateList) addRunKernels() {
	runBytes := c.getRunBytes()
	runCount := float64(c.fullExtents.getVolume() / runBytes)
	for _, strided := range [...]bool{true, false} {
		k := c.findRunKernel(runBytes, strided)
		if getRunCost(k, runBytes)*c.InstructionCycles*runCount > c.getLimit() {
			continue
		}
		if k.TileY == 1 {
			c.addTiling(Tiling{Kernel: k})
			continue
		}
		// The loop that the kernel unrolls is the first that is long enough in the order of either side,
		// or the first that is long enough to amortize the outer loop.
		var added loopSet
		for i, order := range [...][]int{c.dst.order, c.src.order, c.dst.order} {
			minLength := k.TileY << (i / 2 * 3)
			j := slices.IndexFunc(order[1:], func(loop int) bool { return c.fullExtents[loop] >= minLength })
			if j >= 0 && !added.contains(order[1+j]) {
				added |= 1 << order[1+j]
				c.addTiling(Tiling{Kernel: k, UnrolledLoop: uint8(order[1+j])})
			}
		}
	}
	if builtin := &kernel.BuiltinCopies[1]; runBytes > 4*lineBytes && c.Kernels.Flush != nil {
		c.addTiling(Tiling{Kernel: builtin})
	}
}

// findRunKernel prefers assembly to the builtin copy, which has no prefetches or non-temporal variant.
func (p *problem) findRunKernel(runBytes int, strided bool) (best *kernel.Kernel) {
	for _, k := range p.Kernels.Runs {
		if k.MinSize <= runBytes && min(runBytes, MaxBlockBytes) <= k.MaxSize && k.Strided == strided &&
			(k.Width != 0 || p.Kernels.Flush == nil) &&
			(best == nil || getRunCost(k, runBytes) < getRunCost(best, runBytes)) {
			best = k
		}
	}
	return best
}

func getRunCost(k *kernel.Kernel, runBytes int) float64 {
	return float64(k.Cost)/float64(k.Batch*k.TileY) + float64(k.ExtraCost)*float64((runBytes-1)/lineBytes)
}

// getTile returns the smallest extents that a call of t's kernel can move.
func (p *problem) getTile(t Tiling) extents {
	tile, k := p.newUnitExtents(), t.Kernel
	switch {
	case k == nil:
	case k.Family == kernel.Shuffle:
		p.setShuffleTile(tile, k.Width, t.ShuffleRule)
		if k.Strided {
			tile[t.UnrolledLoop] *= k.TileY
		}
	case k.Family == kernel.Run:
		if t.UnrolledLoop != 0 {
			tile[t.UnrolledLoop] = k.TileY
		}
		if tile[0] > maxUndividedRunBytes {
			tile[0] = max(minRunPartBytes/p.Kernels.Granularity, 1) * p.Kernels.Granularity
		}
	default:
		x, y := p.getAxes(k)
		p.growTile(tile, x.loops, k.TileX)
		p.growTile(tile, y.loops, k.TileY)
	}
	return tile
}

// growTile grows tile along loops until they contain length runs.
func (p *problem) growTile(tile extents, loops []int, length int) {
	for _, i := range loops {
		if length <= p.fullExtents[i] {
			tile[i] = length
			return
		}
		tile[i], length = p.fullExtents[i], intmath.CeilDiv(length, p.fullExtents[i])
	}
}

// getInnerLoop returns the innermost loop over the tiles of t.
func (p *problem) getInnerLoop(t Tiling, alongSrc bool) int {
	switch k := t.Kernel; {
	case t.UnrolledLoop != 0:
		return int(t.UnrolledLoop)
	case k.Family == kernel.Run || k.Family == kernel.Shuffle:
		return p.getLoopOrder(alongSrc)[min(1, len(p.loops)-1)]
	case k.Family == kernel.Merge || k.Family == kernel.Transpose && k.Strided && alongSrc:
		return p.x.loops[0]
	default:
		return p.y.loops[0]
	}
}

func (p *problem) getLoopOrder(alongSrc bool) []int {
	if alongSrc {
		return p.src.order
	}
	return p.dst.order
}
