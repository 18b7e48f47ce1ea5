package warp

import (
	"math"

	"github.com/strided/strided/internal/intmath"
)

// A kernel's time is modeled from four things that each limit how often a multiprocessor finishes
// a workgroup: memory traffic, passes through the load-store unit, instructions, and a workgroup's
// latency shared among those that are resident together.

// weights turn a workgroup's counts into cycles.
type weights struct {
	// Bytes of traffic for each byte that a tile, or a burst of consecutive tiles, leaves untouched
	// in a sector, a pair of sectors, 256 bytes, or 2 KiB (for a page of DRAM).
	loadTile, loadBurst, storeTile, storeBurst [4]float64

	// A further, bounded charge for each byte of a tile that shares its 256-byte blocks with others.
	sharedLoadBlock, sharedStoreBlock float64

	wavefront, line, gather, gatheredSector float64 // passes through the load-store unit

	// Instructions of a warp.
	perLoop, perStep, perGuard float64 // each for every loop
	perRead, perNarrowRead     float64
	perArrangedRead            float64 // where the arrangement is computed for each unit
	perSplitRead               float64 // where a vector wraps around a short loop
	perPartialRead             float64 // where every run has partial vectors

	latency, issueLatency, memoryLatency float64
	normExponent                         float64 // of the norm that lets the worst limit dominate
}

// fittedWeights comes from timings of schedules on an H100; docs/gpu.md lists the cases.
var fittedWeights = weights{
	loadTile: [4]float64{0, 0, 0.022, 0}, loadBurst: [4]float64{1, 0, 0, 0.0021},
	storeTile: [4]float64{0.44, 0.11, 0.0014, 0}, storeBurst: [4]float64{2, 0.47, 0.034, 0},
	sharedLoadBlock: 0.067, sharedStoreBlock: 0.067,
	wavefront: 0.2, line: 0.075, gather: 3.7, gatheredSector: 0.28,
	perLoop: 0.05, perStep: 2, perGuard: 2, perRead: 0.05, perNarrowRead: 0.71, perArrangedRead: 2.9, perSplitRead: 0.5, perPartialRead: 8.8,
	latency: 600, issueLatency: 24, memoryLatency: 1.5, normExponent: 3.7,
}

const (
	launchCycles        = 5000
	burstGroupCount     = 32   // workgroups that start close enough in time to share pages of DRAM
	maxResidentGroups   = 32   // at most, on one multiprocessor
	reservedSharedBytes = 1024 // bytes that each workgroup takes beyond its stage
)

// estimateCycles returns a kernel's modeled time. Where counts has no sample of an access, it is taken to be ideal.
func (d *Device) estimateCycles(k *Kernel, counts Counts) float64 {
	if k.Groups == 0 {
		return 0
	}
	w := &fittedWeights
	memory := k.estimateTrafficBytes(d.SectorBytes) / float64(k.Groups) / d.BytesPerCycle
	loadStoreCycles, instructions := d.estimateLoadStoreCycles(k, counts), d.estimateIssueCycles(k)
	latency := w.latency + w.memoryLatency*memory + w.issueLatency*(loadStoreCycles+instructions)/float64(intmath.CeilDiv(k.Threads, d.WarpWidth))
	resident := max(1, min(maxResidentGroups, d.ResidentThreads/k.Threads, d.ResidentSharedBytes/(k.SharedBytes+reservedSharedBytes)))
	norm := 0.0
	for _, limit := range [...]float64{memory, loadStoreCycles, instructions, latency / float64(resident)} {
		norm += math.Pow(limit, w.normExponent)
	}
	return launchCycles + latency + math.Pow(norm, 1/w.normExponent)*max(1, float64(k.Groups)/float64(d.Multiprocessors))
}

// findTypicalGroup returns a workgroup away from the edges, if there is one.
func (k *Kernel) findTypicalGroup() int {
	group := 0
	for i, l := range k.Loops {
		group += (k.countPatches(i) - 1) / 2 * l.PatchStep
	}
	return group
}

// sampleAccesses counts the accesses of one warp's first step on each side.
func (d *Device) sampleAccesses(k *Kernel) (c Counts) {
	for a := range k.traceAccesses(k.findTypicalGroup(), min(d.WarpWidth, k.Threads), 1) {
		c.add(d, a)
	}
	return c
}

// estimateTrafficBytes returns the bytes that the whole kernel moves, with a charge for blocks that it uses in part.
func (k *Kernel) estimateTrafficBytes(sectorBytes int) float64 {
	var tile, burst indices
	bytes, groups := float64(k.Unit), burstGroupCount
	for i, l := range k.Loops {
		bytes, tile[i], groups = bytes*float64(l.N), l.Extent, intmath.CeilDiv(groups, l.Patch)
	}
	for _, i := range k.region.orders[k.Schedule.Order] {
		l, patches := &k.Loops[i], min(groups, k.countPatches(i))
		burst[i], groups = min(l.N, l.Extent*l.Patch*patches), intmath.CeilDiv(groups, patches)
	}
	w, perByte := &fittedWeights, 2.0
	for n, block := range [...]int{sectorBytes, 2 * sectorBytes, 256, 2048} {
		perByte += w.loadTile[n]*k.getUnusedRatio(BySource, &tile, block) + w.loadBurst[n]*k.getUnusedRatio(BySource, &burst, block) +
			w.storeTile[n]*k.getUnusedRatio(ByDestination, &tile, block) + w.storeBurst[n]*k.getUnusedRatio(ByDestination, &burst, block)
	}
	perByte += w.sharedLoadBlock*min(1, 2*k.getUnusedRatio(BySource, &tile, 256)) + w.sharedStoreBlock*min(1, 2*k.getUnusedRatio(ByDestination, &tile, 256))
	return bytes * perByte
}

// getUnusedRatio returns, for each byte of a box on one side, the mean number of other bytes in the aligned
// blocks that the box touches.
func (k *Kernel) getUnusedRatio(side Order, box *indices, block int) float64 {
	span, units, startBits, isConnected := k.Unit, 1, k.Load.Offset*k.Unit, true
	if side == ByDestination {
		startBits = k.Store.Offset * k.Unit
	}
	for _, i := range k.region.orders[side] {
		l := &k.Loops[i]
		stride := intmath.Abs(l.Src) * k.Unit
		if side == ByDestination {
			stride = l.Dst * k.Unit
		}
		if isConnected = isConnected && stride > 0 && stride <= max(span, block); !isConnected {
			startBits |= stride
			continue
		}
		span, units = span+(box[i]-1)*stride, units*box[i]
		if box[i] < l.N {
			startBits |= box[i] * stride
		}
	}
	step := getAlignment(startBits, block)
	if side == ByDestination && k.Halo > 0 {
		step = max(step, min(block, k.Store.Align*k.Unit))
	}
	return max(0, float64(intmath.CeilDiv(span, step)*step+block-step)/float64(units*k.Unit)-1)
}

// countRequests returns the warp accesses that it takes to move a side's vectors once.
func (d *Device) countRequests(s *Side) float64 {
	return float64(intmath.CeilDiv(s.Runs*s.Vectors, d.WarpWidth))
}

// estimateLoadStoreCycles returns the cycles for which a workgroup occupies the load-store unit.
func (d *Device) estimateLoadStoreCycles(k *Kernel, counts Counts) float64 {
	getMinCost := func(width, capacity int) float64 { return float64(intmath.CeilDiv(d.WarpWidth*width, capacity)) }
	getCostPerRequest := func(op Op, width, capacity int) float64 {
		return max(getMinCost(width, capacity), float64(counts[op].Cost)/float64(max(1, counts[op].Requests)))
	}
	w, row := &fittedWeights, d.Banks*bankBytes
	getLineCycles := func(s *Side) float64 {
		return w.line * d.countRequests(s) * max(getMinCost(s.Vector*k.Unit, row), float64(d.WarpWidth)/float64(s.ThreadsPerRun))
	}
	reads := d.countRequests(&k.Store) * float64(k.Store.Vector)
	if k.Schedule.Direct {
		return getLineCycles(&k.Store) + reads*(w.gather+w.gatheredSector*getCostPerRequest(GlobalLoad, k.Unit, d.SectorBytes))
	}
	writes := d.countRequests(&k.Load) * float64(k.Load.Vector/k.ContiguousUnits)
	return getLineCycles(&k.Load) + getLineCycles(&k.Store) + w.wavefront*(writes*getCostPerRequest(SharedStore, k.ContiguousUnits*k.BytesPerUnit, row)+reads*getCostPerRequest(SharedLoad, k.Unit, row))
}

// estimateIssueCycles returns the cycles that a workgroup's index arithmetic takes.
func (d *Device) estimateIssueCycles(k *Kernel) float64 {
	w, load, store := &fittedWeights, &k.Load, &k.Store
	perWarp := w.perLoop * float64(2+len(k.Loops))
	for _, l := range k.Loops {
		if l.Extent > 1 {
			perWarp += w.perStep*float64(load.Steps+store.Steps) + w.perGuard*float64(load.Steps*int(load.Guard)+store.Steps*int(store.Guard))
		}
	}
	perRead := w.perRead
	if k.Unit < bankBytes {
		perRead += w.perNarrowRead
	}
	if !k.ConstantStride && store.Vector > 1 {
		if k.Schedule.Arrangement != (Arrangement{}) {
			perRead += w.perArrangedRead * float64(k.countAddressSteps()) / float64(store.Steps)
		}
		if store.Align > 1 || k.Loops[0].Extent%store.Vector != 0 {
			perRead += w.perSplitRead * float64(store.RunLoops-1)
		}
	}
	if store.Align > 1 && k.Halo == 0 {
		perRead += w.perPartialRead * min(1, float64(d.WarpWidth)/float64(store.ThreadsPerRun))
	}
	return perWarp*float64(intmath.CeilDiv(k.Threads, d.WarpWidth)) + perRead*d.countRequests(store)*float64(store.Vector)
}
