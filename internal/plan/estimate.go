package plan

import (
	"math"
	"math/bits"

	"github.com/strided/strided/internal/cpu"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
)

// EstimateCycles predicts the time of a legal schedule: the kernel's instructions, the copies through
// buffers, and each side's cache lines at the level where the data is.
func (p *problem) EstimateCycles(s *Schedule) float64 {
	defer p.ints.releaseTo(p.ints.wholeLength)
	b := p.getBlocking(s)
	// A sweep is what the innermost loop moves. Its rows are the ones in use at a time.
	sweep, tile, computeCycles := b.subBlock, b.subBlock, p.estimateConversionCycles()
	if s.Kernel != nil {
		inner := p.getInnerLoop(s.Tiling, s.TilesAlongSrc)
		sweep, tile, computeCycles = p.ints.clone(b.tile), b.tile, p.estimateKernelCycles(s.Tiling, b.tile, b.subBlock, inner)
		sweep[0], sweep[inner] = b.subBlock[0], b.subBlock[inner]
		if s.Kernel.Family == kernel.Transpose && !s.Kernel.Strided {
			_, y := p.getAxes(s.Kernel)
			for _, i := range y.loops {
				sweep[i] = b.subBlock[i]
			}
		}
	}
	if p.fitsL1() {
		return computeCycles
	}

	blockLoop := p.getBlockLoop(s.BlocksAlongSrc, b.block)
	src := p.describeAccess(&p.src, tile, sweep, b.block, blockLoop, s.BufferSrc)
	dst := p.describeAccess(&p.dst, tile, sweep, b.block, blockLoop, s.BufferDst)
	if k := s.Kernel; k != nil && k.Family == kernel.Transpose && k.Strided && k.Width < lineBytes {
		src.accessBytes = min(src.accessBytes, kernel.LaneBytes)
	}
	bufferCycles := p.estimateBufferCycles(&src) + p.estimateBufferCycles(&dst)
	getL2Fraction := func(e extents) float64 { return float64(e.getVolume()*p.unitBytes) / float64(p.L2Bytes) }
	if s.Prefetch {
		computeCycles += src.lineCount * (p.PrefetchCycles + getL2Fraction(b.block)*p.LargeBlockCycles)
		// A strided kernel prefetches a whole sweep at once, and no store overlaps that.
		if src.scatter = 0; s.Kernel != nil && s.Kernel.Strided && !s.BufferDst {
			src.scatter = max(math.Log2(float64(sweep.getVolume()*p.unitBytes)/float64(p.StreamCount*lineBytes)), 0)
		}
	}
	if s.BufferSrc || s.BufferDst {
		bufferCycles += dst.lineCount * getL2Fraction(b.subBlock) * p.LargeBlockCycles
	}
	computeCycles += p.estimateConflictCycles(&src, &p.SrcConflicts)
	if !s.NonTemporal {
		computeCycles += p.estimateConflictCycles(&dst, &p.DstConflicts)
	} else if !s.BufferDst { // rows that share a cache set also share a memory channel
		f := p.dst.getFootprint(sweep, 0)
		dst.scatter = math.Log2(float64(min(f.rowCount, p.L1WayBytes/lineBytes)) / float64(p.countCacheSets(&p.dst, sweep, f)))
	}

	if s.Kernel != nil && s.Kernel.Family == kernel.Transpose && !s.BufferSrc && !s.BufferDst {
		x, y := &p.loops[p.x.loops[0]], &p.loops[p.y.loops[0]]
		difference := (x.Dst - x.Src) | (y.Dst - y.Src) | p.L1WayBytes // as in a square matrix of side 2^k + 1
		computeCycles += src.lineCount * float64(difference&-difference) / float64(p.L1WayBytes) * p.AliasCycles
	}

	memoryCycles := 0.0
	for level, fraction := range p.getLevelFractions() {
		costs := &p.Levels[level]
		read, write := &costs.Read, &costs.Write
		if s.Prefetch {
			read = &costs.PrefetchedRead
		}
		if s.NonTemporal {
			write = &costs.NonTemporalWrite
		}
		if s.Interleaved && cpu.Level(level) == cpu.Memory {
			fraction *= 1 - p.InterleavedGain
		}
		memoryCycles += fraction * (src.estimateCycles(read) + dst.estimateCycles(write))
	}
	return max(computeCycles, memoryCycles) + p.SerialFraction*min(computeCycles, memoryCycles) + bufferCycles
}

// estimateKernelCycles returns the cycles of a tiling on data in L1, in calls of the given extents.
func (p *problem) estimateKernelCycles(t Tiling, tile, call extents, innerLoop int) float64 {
	k, callCount := t.Kernel, float64(p.fullExtents.countTiles(call))
	tileCount, cost, loopCycles := float64(p.fullExtents.countTiles(tile)), float64(k.Cost), 0.0
	switch {
	case k.Family == kernel.Run:
		cost = getRunCost(k, call[0]) * float64(k.TileY)
		tileCount *= float64(intmath.CeilDiv(p.getRunBytes(), call[0])) / float64(intmath.CeilDiv(p.getRunBytes(), tile[0]))
		if !k.Strided {
			loopCycles = math.Ceil(tileCount/float64(k.Batch)) * p.TableStepCycles
		}
	case k.Family == kernel.Shuffle:
		s := p.getShuffleShape(k, tile)
		cost, tileCount = float64(k.Cost+s.countVectors(s.out)*k.ExtraCost), math.Ceil(tileCount/float64(k.Batch))
		loopCycles = tileCount * p.TableStepCycles
	case !k.Strided:
		x, y := p.getAxes(k)
		stepCount := float64(p.fullExtents.getVolume() / (p.getRunBytes() * x.length * y.length))
		rowCount := stepCount * float64(intmath.CeilDiv(x.length, k.TileX))
		tileCount = rowCount * float64(intmath.CeilDiv(y.length, k.TileY))
		loopCycles = stepCount*p.StepCycles + rowCount*p.OuterLoopCycles + callCount*p.IndexedCallCycles
	}
	if k.Family == kernel.Transpose || k.Family == kernel.Split {
		storeBytes, pitch := min(k.Width, k.TileY*k.ElementBytes), p.dst.strides[p.x.loops[0]]
		if alignment := pitch & -pitch; alignment < storeBytes {
			storeCycles := p.UnalignedStoreCycles
			if storeBytes == lineBytes {
				storeCycles = p.SplitLineStoreCycles
			}
			loopCycles += tileCount * float64(k.TileX*k.TileY*k.ElementBytes*(storeBytes-alignment)) / float64(storeBytes*storeBytes) * storeCycles
		}
	}
	if k.Strided {
		loopCycles += tileCount / float64(intmath.CeilDiv(call[innerLoop], tile[innerLoop])) * p.OuterLoopCycles
		// The two strided loops cover at most the two longest ones. The others are steps.
		var longest, second int
		for i := 1; i < len(call); i++ {
			count := call[i] / tile[i]
			longest, second = max(longest, count), max(second, min(longest, count))
		}
		loopCycles += tileCount / float64(max(longest, 1)*max(second, 1)) * p.StepCycles
	}
	return tileCount*cost*p.InstructionCycles + loopCycles + callCount*p.CallCycles
}

// estimateConversionCycles takes each step of a conversion to cost as much as a copy to a buffer.
func (p *problem) estimateConversionCycles() float64 {
	return float64(len(p.steps)) * float64(p.GetByteCount()) / lineBytes * p.BufferCycles
}

// getWorkingSetBytes returns the bytes that the whole call reads and writes.
func (p *problem) getWorkingSetBytes() int {
	const maxSideBytes = math.MaxInt / 4
	byteCount := 0
	for _, side := range [...]*operandStrides{&p.dst, &p.src} {
		f := side.getFootprint(p.fullExtents, sourceGapBytes)
		byteCount += int(min(float64(max(f.rowBytes, lineBytes))*float64(f.rowCount), maxSideBytes))
	}
	return max(byteCount, 2<<min(p.TotalBytesLog2, bits.UintSize-3))
}

// getLevelFractions returns the fraction of the data that each level supplies. A cache begins to miss
// at half its size, since it also holds other data, and hardly hits at twice its size.
func (p *problem) getLevelFractions() [cpu.LevelCount]float64 {
	byteCount := float64(p.getWorkingSetBytes())
	getMissRate := func(cacheBytes int) float64 { return min(max(byteCount/float64(cacheBytes)-0.5, 0)/1.5, 1) }
	l3MissRate := getMissRate(int(float64(p.L3Bytes) * p.UsableL3Fraction))
	l2MissRate := max(getMissRate(p.L2Bytes), l3MissRate)
	return [...]float64{cpu.L2: max(getMissRate(p.L1Bytes)-l2MissRate, 0), cpu.L3: l2MissRate - l3MissRate, cpu.Memory: l3MissRate}
}

// An access describes how a schedule traverses one side.
type access struct {
	lineCount, rowCount, segmentCount float64
	revisitCount                      float64 // of each line, after it has left L1
	resumeCount                       float64
	scatter                           float64 // doublings of the rows in use beyond what the prefetchers follow well
	linesPerSet                       float64 // of the rows in use
	accessBytes                       int     // of a row, at one time
	isUnaligned, isBuffered           bool
}

func (a *access) estimateCycles(c *cpu.AccessCosts) float64 {
	return a.lineCount*(c.LineCycles+a.scatter*c.ScatterCycles) + a.segmentCount*c.SegmentCycles + a.resumeCount*c.ResumeCycles
}

func (p *problem) describeAccess(side *operandStrides, tile, sweep, block extents, blockLoop int, isBuffered bool) access {
	inBlock, inSweep := side.getFootprint(block, sourceGapBytes), side.getFootprint(sweep, sourceGapBytes)
	blockCount := float64(p.fullExtents.getVolume()) / float64(block.getVolume())
	a := access{rowCount: blockCount * float64(inBlock.rowCount), isBuffered: isBuffered, accessBytes: inBlock.rowBytes}
	a.lineCount, a.segmentCount = a.rowCount*float64(max(inBlock.rowBytes, lineBytes))/lineBytes, a.rowCount

	// The hardware prefetchers follow rows from one block to the next, if there are few.
	rowLoop, _ := side.findRowLoop(block, p.fullExtents, sourceGapBytes)
	isContinued := rowLoop >= 0 && rowLoop == blockLoop
	if isContinued {
		a.segmentCount *= float64(block[rowLoop]) / float64(p.fullExtents[rowLoop])
		a.resumeCount = a.rowCount * min(float64(inBlock.rowCount)/float64(2*p.StreamCount), 1)
	}
	if a.isUnaligned = side.combineRowStrides(inBlock)%lineBytes != 0; a.isUnaligned && !isContinued {
		a.lineCount += a.rowCount
	}
	if !isBuffered {
		getLinesPerElement := func(e extents, f footprint) float64 {
			return float64(max(f.rowBytes, lineBytes)) * float64(f.rowCount) / float64(e.getVolume())
		}
		if sweepBytes := max(inSweep.rowBytes, lineBytes) * inSweep.rowCount; sweepBytes > p.L1Bytes/2 {
			a.revisitCount = max(getLinesPerElement(sweep, inSweep)/getLinesPerElement(block, inBlock)-1, 0)
		}
		a.scatter = max(math.Log2(float64(2*inSweep.rowCount)/float64(p.StreamCount)), 0)
		inTile := side.getFootprint(tile, sourceGapBytes)
		a.linesPerSet = max(float64(inSweep.rowCount)/float64(p.countCacheSets(side, sweep, inSweep)), float64(inTile.rowCount)/float64(p.countCacheSets(side, tile, inTile)))
		a.accessBytes = inTile.rowBytes
	}
	return a
}

// countCacheSets estimates the number of L1 sets that the rows of f start in. It is small if some
// small multiple of the pitch is near a multiple of a way's size.
func (p *problem) countCacheSets(side *operandStrides, e extents, f footprint) int {
	setCount := 1
	for i, stride := range side.strides {
		if f.rowLoops.contains(i) {
			count := e[i]
			for period := 1; period < count; period *= 2 {
				drift := intmath.Abs((intmath.Abs(stride)%p.L1WayBytes*period+p.L1WayBytes/2)%p.L1WayBytes - p.L1WayBytes/2)
				count = min(count, period*max(intmath.CeilDiv(e[i]/period*drift, lineBytes), 1))
			}
			setCount *= count
		}
	}
	return min(setCount, p.L1WayBytes/lineBytes)
}

func (p *problem) estimateConflictCycles(a *access, c *cpu.ConflictCosts) float64 {
	missRate, accessCount := min(max(a.linesPerSet/float64(p.L1Ways)-0.5, 0), 1), float64(lineBytes)/float64(a.accessBytes)
	cycles := max(accessCount-1, 0) * c.PartialCycles
	if a.isUnaligned {
		cycles += min(accessCount, 1) * c.UnalignedCycles
	}
	l2Load := min(a.linesPerSet*float64(p.L1WayBytes)/float64(p.L2Bytes), 2)
	return a.lineCount * (missRate*cycles + l2Load*c.L2Cycles + a.revisitCount*p.RevisitCycles)
}

func (p *problem) estimateBufferCycles(a *access) float64 {
	if !a.isBuffered {
		return 0
	}
	return a.lineCount*p.BufferCycles + a.rowCount*p.BufferRowCycles
}
