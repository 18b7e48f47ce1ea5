package warp

import (
	"cmp"
	"iter"
	"slices"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout/cute"
	"github.com/strided/strided/tile"
)

// The bounds of the search.
const (
	minTileBytes, maxTileBytes = 2 << 10, 16 << 10
	maxSearchSteps             = 8
	patchBytes                 = 512 // of the source, that a patch of narrow tiles reads together
	extraFinalistCount         = 12  // examined lane by lane, beyond the number asked for
)

type candidate struct {
	kernel *Kernel
	cycles float64
}

func compareCycles(a, b candidate) int { return cmp.Compare(a.cycles, b.cycles) }

// searchSchedules returns between 1 and n schedules for a region, the best first. It estimates every
// candidate as if its accesses were ideal, and then follows the lanes of the most promising.
func (d *Device) searchSchedules(r region, n int) []Schedule {
	var all, finalists []candidate
	for block := range r.listTiles() {
		for _, k := range d.listVariants(r, block) {
			all = append(all, candidate{k, d.estimateCycles(k, Counts{})})
		}
	}
	slices.SortStableFunc(all, compareCycles)
	for _, c := range all {
		if len(finalists)-n >= extraFinalistCount || len(finalists) >= n && c.cycles >= finalists[n-1].cycles {
			break
		}
		c = d.findBestArrangement(c.kernel)
		at, _ := slices.BinarySearchFunc(finalists, c, func(a, b candidate) int { return cmp.Or(compareCycles(a, b), -1) })
		finalists = slices.Insert(finalists, at, c)
	}
	var schedules []Schedule
	for _, c := range finalists[:min(n, len(finalists))] {
		schedules = append(schedules, c.kernel.Schedule)
	}
	if schedules == nil { // a very small copy, or a device with almost no shared memory
		schedules = append(schedules, Schedule{Tile: Block(d.WarpWidth, 1), Threads: tile.Shape{W: d.WarpWidth}, Direct: true})
	}
	return schedules
}

// listVariants returns the distinct kernels with one tile that fit the device, with no arrangement.
func (d *Device) listVariants(r region, block tile.Dimensions) (kernels []*Kernel) {
	widest := maxAccessBytes / r.unit
	for threads := min(64, d.MaxThreads); threads <= min(512, d.MaxThreads); threads *= 2 {
		k, err := d.fitSchedule(r, Schedule{Tile: block, Threads: tile.Shape{H: threads / d.WarpWidth, W: d.WarpWidth}, LoadVector: widest, StoreVector: widest})
		if err == nil && (threads <= 64 || 2*k.Store.Runs*k.Store.Vectors > threads) {
			kernels = append(kernels, k)
		}
	}
	// vary adds a changed copy of each kernel so far, where isDistinct accepts it.
	vary := func(change func(*Schedule), isDistinct func(old, changed *Kernel) bool) {
		for _, old := range kernels {
			s := old.Schedule
			if change(&s); s == old.Schedule {
				continue
			}
			if k, err := d.fitSchedule(r, s); err == nil && isDistinct(old, k) {
				kernels = append(kernels, k)
			}
		}
	}
	vary(func(s *Schedule) { s.StoreVector = max(1, widest/2) }, func(old, k *Kernel) bool { return k.Store.Vector < old.Store.Vector })
	vary(func(s *Schedule) { s.AlignBytes = d.SectorBytes }, func(_, k *Kernel) bool { return k.Halo > 0 })
	// Without a stage, loads are as good only where they are narrow anyway or adjacent lanes share sectors.
	vary(func(s *Schedule) { s.Direct = true }, func(old, _ *Kernel) bool { return old.Load.Vector == 1 || old.Loops[0].Stage <= 4 })

	var seen [][]int
	isNewOrder := func(old, k *Kernel) bool {
		return old.Schedule.Order == ByDestination && old.Schedule.Tile == block && !slices.ContainsFunc(seen, func(o []int) bool { return slices.Equal(o, k.listLaunchOrder()) })
	}
	for _, change := range []func(*Schedule){
		func(s *Schedule) { s.Order = BySource },
		func(s *Schedule) { s.Order = ByNearest },
		func(s *Schedule) {
			s.Tile.CountCols = 1 << floorLog2(min(max(patchBytes/(block.TileCols*r.unit), 1), 8))
		},
	} {
		if len(kernels) > 0 {
			seen = append(seen, kernels[len(kernels)-1].listLaunchOrder())
			vary(change, isNewOrder)
		}
	}
	return slices.DeleteFunc(kernels, func(k *Kernel) bool {
		return k.SharedBytes > d.SharedBytes || k.Store.Steps > maxSearchSteps || k.Load.Steps > 2*maxSearchSteps
	})
}

// listLaunchOrder lists the loops along which tiles follow one another, the fastest first.
func (k *Kernel) listLaunchOrder() []int {
	var inPatch, across []int
	for _, i := range k.region.orders[k.Schedule.Order] {
		if k.Loops[i].Patch > 1 {
			inPatch = append(inPatch, i)
		}
		if k.countPatches(i) > 1 {
			across = append(across, i)
		}
	}
	return slices.Compact(append(inPatch, across...))
}

// listTiles yields tiles of a useful size, in which each loop is whole or a power of two.
func (r region) listTiles() iter.Seq[tile.Dimensions] {
	count := 1
	for _, l := range r.loops {
		count *= l.N
	}
	minUnits, maxUnits := min(count, minTileBytes/r.unit), maxTileBytes/r.unit
	srcOrder, dstOrder := r.orders[BySource], r.orders[ByDestination]
	return func(yield func(tile.Dimensions) bool) {
		for _, cols := range listTileSides(r.listUntiledLoops(), srcOrder, maxUnits) {
			loops := r.listUntiledLoops()
			growTile(loops, srcOrder, cols)
			for _, rows := range listTileSides(loops, dstOrder, maxUnits/cols) {
				if rows*cols >= minUnits && !yield(Block(rows, cols)) {
					return
				}
			}
		}
	}
}

// listTileSides lists the factors, up to limit, by which a tile can grow along loops in an order.
func listTileSides(loops []Loop, order []int, limit int) []int {
	list, before := []int{1}, 1
	for _, i := range order {
		left := intmath.CeilDiv(loops[i].N, loops[i].Extent)
		for factor := 1; factor < left; {
			if factor = min(2*factor, left); factor > limit/before {
				return list
			}
			list = append(list, before*factor)
		}
		before *= left
	}
	return list
}

// findBestArrangement tries the paddings and swizzles that suit a kernel's stage.
func (d *Device) findBestArrangement(original *Kernel) candidate {
	best := candidate{original, d.estimateCycles(original, d.sampleAccesses(original))}
	if original.Schedule.Direct || len(original.Loops) == 0 || original.Loops[0].Stage == 0 {
		return best
	}
	// Adjacent lanes read the stage span apart, or pitch apart where the first loop is short.
	pitch, row, word := original.Loops[0].Stage, d.Banks*bankBytes/original.BytesPerUnit, max(1, bankBytes/original.BytesPerUnit)
	span := pitch * original.Store.Vector
	var options []Arrangement
	for _, granularity := range slices.Compact([]int{original.Load.Vector, word}) {
		base := floorLog2(granularity)
		if bits := floorLog2(min(row, pitch)) - base; isPowerOfTwo(span) && bits > 0 {
			swizzle, _ := cute.NewSwizzle(bits, base, floorLog2(max(span, row))-base) // the fields cannot overlap
			options = append(options, Arrangement{Swizzle: swizzle})
		}
		for _, every := range slices.Compact([]int{span, pitch, row}) {
			options = append(options, Arrangement{PadEvery: every, PadBy: granularity}, Arrangement{PadEvery: every, PadBy: 2 * granularity})
		}
	}
	for _, a := range options {
		k := *original
		if k.setArrangement(a) != nil || k.SharedBytes > min(d.SharedBytes, original.SharedBytes*3/2) {
			continue
		}
		if cycles := d.estimateCycles(&k, d.sampleAccesses(&k)); cycles < best.cycles {
			best = candidate{&k, cycles}
		}
	}
	return best
}
