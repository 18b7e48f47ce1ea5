package run

import (
	"math"
	"slices"
	"unsafe"

	"github.com/strided/strided/internal/inplace"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/nest"
)

// This file copies aliased nests whose two sides are the same set of offsets, up to a shift: flips,
// rotations and transposes within one view.

// executePermutation copies such a nest with bounded scratch. For any other it returns false and
// writes nothing.
func (r *Request) executePermutation(n *nest.Nest, count int) bool {
	// footprint has the loops of the source by ascending stride, and the origin of its lowest element.
	var footprintLoops [StackRank]nest.Loop
	footprint := nest.Nest{Dst: n.Dst, Src: n.Src, Loops: append(footprintLoops[:0], n.Loops...)}
	isFlip := true
	for i := range footprint.Loops {
		l := &footprint.Loops[i]
		footprint.Src += (l.N - 1) * min(l.Src, 0)
		isFlip = isFlip && l.Dst == intmath.Abs(l.Src)
		l.Dst = intmath.Abs(l.Src)
	}
	intmath.SortBy(hideLoops(footprint.Loops), func(l *nest.Loop) int { return l.Dst })
	if !isMonotonic(footprint.Loops) {
		return false
	}

	var axes [StackRank]tiledAxis
	var tiles tiling
	dstRange, srcRange := r.getRanges(n)
	byteCount := count * r.Src.ElementBytes
	isDense := dstRange.end-dstRange.start == byteCount && srcRange.end-srcRange.start == byteCount
	switch {
	case !isFlip && byteCount <= maxOverlapScratchBytes:
		return false
	case isFlip || !isDense:
		tileBytes := overlapBlockBytes
		if !isFlip {
			tileBytes = maxOverlapScratchBytes / 4 // a transposed tile needs long rows on both sides
		}
		var ok bool
		tiles, ok = newTiling(axes[:0], n.Loops, tileBytes/r.Src.ElementBytes)
		if !ok || tiles.countMaxTileElements() > max(2*maxOverlapScratchBytes/r.Src.ElementBytes, 1) {
			return false
		}
	}

	if dstRange.start != srcRange.start {
		var shiftLoops [StackRank]nest.Loop
		loops := shiftLoops[:0]
		for _, l := range footprint.Loops {
			loops = append(loops, nest.Loop{N: l.N, Dst: l.Dst, Src: l.Dst})
		}
		shift := nest.Normalize(nest.Nest{Dst: footprint.Dst, Src: footprint.Src, Loops: loops})
		r.executeShift(&shift)
	}
	within := *r
	within.Dst.Data = r.Dst.getAddress(n.Dst)
	within.Src = within.Dst
	if tiles != nil {
		within.executeTileCycles(tiles)
		return true
	}
	// The flips and the permutation of the axes are separate passes.
	shape, order := getPermutation(n.Loops, footprint.Loops)
	flip := nest.Normalize(nest.Nest{Src: n.Src - footprint.Src, Loops: footprint.Loops})
	within.executeAliased(&flip, count)
	within.permuteDense(shape, order, count)
	return true
}

// permuteAliased is [Permute] for arrays that overlap, with n as its nest. It is the part of executeAliased that
// applies to them, so that a program that only permutes does not link the rest.
func (r *Request) permuteAliased(n *nest.Nest, shape, order []int) {
	count, isIdentity := r.Src.Length, len(n.Loops) <= 1
	if !isIdentity && (r.executeBlocksInOrder(n, overlapBlockBytes) || count*r.Src.ElementBytes <= maxOverlapScratchBytes && r.executeBlocksInOrder(n, maxOverlapScratchBytes)) {
		return
	}
	if r.Dst.Data != r.Src.Data {
		r.executeShift(&nest.Nest{Loops: []nest.Loop{{N: count, Dst: 1, Src: 1}}})
	}
	if r.Src = r.Dst; !isIdentity {
		r.permuteDense(slices.Clone(shape), slices.Clone(order), count)
	}
}

// getPermutation returns the arguments of Permute for loops, which footprint has in source order.
func getPermutation(loops, footprint []nest.Loop) (shape, order []int) {
	for _, l := range slices.Backward(footprint) {
		shape = append(shape, l.N)
	}
	for _, l := range slices.Backward(loops) {
		order = append(order, len(loops)-1-slices.IndexFunc(footprint, func(f nest.Loop) bool { return f.Src == l.Src }))
	}
	return shape, order
}

// permuteDense permutes the row-major array of count elements at the start of r.Dst.
func (r *Request) permuteDense(shape, order []int, count int) {
	schedule := inplace.NewSchedule(shape, order, r.Dst.ElementBytes)
	scratch, buffer := r.Pointers.GetScratch(max(schedule.ScratchCount, 1), r.Dst.ElementBytes)
	copier := &inPlaceCopier{*r, r.Dst.Data, scratch, count}
	copier.request.Operation.KeepCached = true
	schedule.Run(copier)
	buffer.Put()
}

// An inPlaceCopier is the [inplace.Copier] of a request.
type inPlaceCopier struct {
	request       Request
	data, scratch unsafe.Pointer
	count         int
}

func (c *inPlaceCopier) getAddress(offset int) unsafe.Pointer {
	if offset >= c.count {
		return unsafe.Add(c.scratch, (offset-c.count)*c.request.Dst.ElementBytes)
	}
	return unsafe.Add(c.data, offset*c.request.Dst.ElementBytes)
}

func (c *inPlaceCopier) Copy(dst, src int, loops []nest.Loop) {
	n := nest.Nest{Loops: loops}
	c.request.Dst.Data, c.request.Src.Data = c.getAddress(dst), c.getAddress(src)
	c.request.executeNest(&n, n.Count())
}

// A tiling divides a view that is copied onto itself into tiles that the copy permutes. It has an
// axis for each loop.
type tiling []tiledAxis

// A tiledAxis is divided symmetrically, so that a flip maps tiles to tiles: sideCount tiles of
// extent indices from each end, and between them a tile of the remaining indices, if any.
type tiledAxis struct {
	nest.Loop
	sourceAxis                   int // the axis whose destination stride is this one's source stride
	extent, sideCount, tileCount int
}

// newTiling appends to t the tiling of loops, if their source permutes and flips the axes of their
// destination.
func newTiling(t tiling, loops []nest.Loop, tileElementCount int) (_ tiling, ok bool) {
	for _, l := range loops {
		sourceAxis := slices.IndexFunc(loops, func(other nest.Loop) bool { return other.Dst == intmath.Abs(l.Src) && other.N == l.N })
		if sourceAxis < 0 {
			return nil, false
		}
		t = append(t, tiledAxis{Loop: l, sourceAxis: sourceAxis})
	}
	// The axes of one cycle of the permutation share an extent. Inner cycles are served first.
	for first := range t {
		if t[first].extent > 0 {
			continue
		}
		cycleLength, length := 1, t[first].N
		for axis := t[first].sourceAxis; axis != first; axis = t[axis].sourceAxis {
			cycleLength++
		}
		extent := min(length, max(int(math.Pow(float64(tileElementCount), 1/float64(cycleLength))), 1))
		for axis := first; t[axis].extent == 0; axis = t[axis].sourceAxis {
			a := &t[axis]
			a.extent, a.sideCount = extent, length/2/extent
			a.tileCount = 2*a.sideCount + min(length%(2*extent), 1)
			tileElementCount /= extent
		}
	}
	return t, true
}

// getInterval returns the indices of a that a tile covers.
func (a *tiledAxis) getInterval(tileIndex int) (start, length int) {
	switch {
	case tileIndex < a.sideCount:
		return tileIndex * a.extent, a.extent
	case tileIndex >= a.tileCount-a.sideCount:
		return a.N - (a.tileCount-tileIndex)*a.extent, a.extent
	}
	return a.sideCount * a.extent, a.N - 2*a.sideCount*a.extent
}

func (t tiling) countMaxTileElements() int {
	count := 1
	for _, a := range t {
		count *= max(a.extent, a.N-2*a.sideCount*a.extent)
	}
	return count
}

// getTile returns the nest that writes a tile, with its loops in buffer, and the tile that it reads.
// Tiles are numbered with the innermost axis fastest.
func (t tiling) getTile(buffer []nest.Loop, tile int) (n nest.Nest, sourceTile int) {
	n.Loops = buffer[:0]
	for _, a := range t {
		tileIndex := tile % a.tileCount
		tile /= a.tileCount
		start, length := a.getInterval(tileIndex)
		n.Dst, n.Src = n.Dst+start*a.Dst, n.Src+start*a.Src-(a.N-1)*min(a.Src, 0)
		if length > 1 {
			n.Loops = append(n.Loops, nest.Loop{N: length, Dst: a.Dst, Src: a.Src})
		}
		if a.Src < 0 {
			tileIndex = a.tileCount - 1 - tileIndex
		}
		for i := range a.sourceAxis {
			tileIndex *= t[i].tileCount
		}
		sourceTile += tileIndex
	}
	return nest.Normalize(n), sourceTile
}

// executeTileCycles moves the tiles of the view at the start of r.Dst along the cycles of their
// permutation. One tile of each cycle passes through scratch.
func (r *Request) executeTileCycles(t tiling) {
	scratch, pooled := r.Pointers.GetScratch(t.countMaxTileElements(), r.Src.ElementBytes)
	tileCount := 1
	for _, a := range t {
		tileCount *= a.tileCount
	}
	var firstLoops, loops [StackRank]nest.Loop
	for firstTile := range tileCount {
		// A cycle starts at its lowest tile. Cycles are short, since they only permute and flip axes.
		first, secondTile := t.getTile(firstLoops[:], firstTile)
		tile := secondTile
		for tile > firstTile {
			_, tile = t.getTile(loops[:], tile)
		}
		if tile < firstTile {
			continue
		}
		r.loadScratch(scratch, &first)
		for tile = secondTile; tile != firstTile; {
			var n nest.Nest
			n, tile = t.getTile(loops[:], tile)
			r.executeNest(&n, n.Count())
		}
		r.storeScratch(scratch, &first)
	}
	pooled.Put()
}
