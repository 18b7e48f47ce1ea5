package run

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/plan"
)

// This file runs the kernels of package tensor that copy whole rows without a plan.

// tensorKernels are nil where a set has no vector kernels. The arrays have ordinary stores first, and then
// non-temporal ones.
type tensorKernels struct {
	set                                  *kernel.Set
	recordShuffle, reduceMax, storeLines *kernel.Kernel
	copySegments, gather, scatter        [2]*kernel.Kernel
}

var cachedTensorKernels atomic.Pointer[tensorKernels]

func getTensorKernels() *tensorKernels {
	if k := cachedTensorKernels.Load(); k != nil && k.set == hostTarget.Kernels {
		return k
	}
	return loadTensorKernels()
}

func loadTensorKernels() *tensorKernels {
	converter := hostConverters.GetConverter(hostTarget.Kernels)
	findVariants := func(family kernel.Family) [2]*kernel.Kernel {
		return [...]*kernel.Kernel{converter.FindTensorKernel(family, 0, 0, false), converter.FindTensorKernel(family, 0, 0, true)}
	}
	k := &tensorKernels{
		hostTarget.Kernels, findVariants(kernel.RecordShuffle)[0], findVariants(kernel.ReduceMax)[0], findVariants(kernel.StoreLines)[1],
		findVariants(kernel.CopySegments), findVariants(kernel.Gather), findVariants(kernel.Scatter),
	}
	cachedTensorKernels.Store(k)
	return k
}

// PrefersNonTemporalStores reports whether a call that writes byteCount bytes, and reads about as many,
// exceeds the cache.
func PrefersNonTemporalStores(byteCount int) bool {
	return byteCount >= hostTarget.L3Bytes/16*5 && hostTarget.Kernels.Fence != nil
}

func fenceStores() { hostTarget.Kernels.Fence.Func(nil, nil, nil, nil) }

// getLookahead returns the distance in rows at which a prefetch hides the latency of memory. It is 0 for
// rows so long that the hardware prefetchers do.
func getLookahead(rowBytes int) int {
	const distanceBytes, maxRowCount = 4 << 10, 32
	if rowBytes > hostTarget.L1Bytes {
		return 0
	}
	return min(distanceBytes/rowBytes+1, maxRowCount)
}

// callWithAux is [callKernel] for the families that take no Args.
//
//go:noinline
func callWithAux(f kernel.Func, dst, src, aux unsafe.Pointer) {
	f(dst, src, hideFromEscapeAnalysis(aux), nil)
}

// A RowCopier copies rows that consist of segments. Each goroutine needs its own copy.
type RowCopier struct {
	// Dst and Src are the origins of the segments' offsets, which may lead to other heap allocations. The caller
	// keeps those alive.
	Dst, Src unsafe.Pointer
	// TotalBytes is the size of the whole call. Its rows have RowBytes, and RunCount long runs.
	TotalBytes, RowBytes, RunCount int
	// AllowsBuffer requires that row i is at Dst + i·RowBytes, and that each call continues the previous one.
	AllowsBuffer bool

	writer lineWriter
}

// maxKernelRunBytes is the length from which the builtin copy amortizes its string instructions. On some CPUs
// those write a line without reading it first.
const maxKernelRunBytes = 16 << 10

// tileBytes keeps the rows in which one run is copied before the next in L1.
const tileBytes = 4 << 10

// getStreamedTileBytes returns the tile beyond the cache. A short one leaves each side one stream for the
// prefetchers, but it must amortize the setup of each run.
func getStreamedTileBytes(segments []kernel.Segment) int {
	const minBytes, bytesPerRun = 1 << 10, 256
	runCount := 0
	for i := range segments {
		runCount += segments[i].Count
	}
	return max(min(runCount, tileBytes/bytesPerRun)*bytesPerRun, minBytes)
}

func (c *RowCopier) usesBuffer() bool {
	// Each run of non-temporal stores has about one line of ordinary ones, which seven lines amortize.
	const minUnbufferedRunBytes = 7 * kernel.CacheLineBytes
	return c.AllowsBuffer && c.RowBytes <= maxChunkBytes && c.RowBytes/minUnbufferedRunBytes < c.RunCount
}

// AllowsShuffles reports whether segments may have a Shuffle, and overwrite earlier ones. That is slow without
// a vector kernel, and in lines that also get non-temporal stores.
func (c *RowCopier) AllowsShuffles() bool {
	return c.RowBytes < maxKernelRunBytes && getTensorKernels().copySegments[0] != nil && (c.usesBuffer() || !PrefersNonTemporalStores(c.TotalBytes))
}

// CopyRows copies the rows from first up to end. In rows of MinLargeBytes or more each Count must be 1.
func (c *RowCopier) CopyRows(segments []kernel.Segment, first, end int) {
	kernels, copySegments := &getTensorKernels().copySegments, kernel.CopySegmentsPortably
	var rows kernel.SegmentRows // assigned by field, because copying a struct that was just stored stalls
	rows.Segments, rows.FirstRow, rows.EndRow, rows.TileRowCount = segments, first, end, end
	switch {
	case c.RowBytes >= MinLargeBytes:
		c.copyLongRows(segments, first, end)
		return
	case kernels[0] == nil || !PrefersNonTemporalStores(c.TotalBytes):
		if kernels[0] != nil && c.RowBytes/maxKernelRunBytes < c.RunCount {
			copySegments = kernels[0].Func
		}
		if c.TotalBytes > tileBytes && end > first+1 {
			rows.TileRowCount = tileBytes/c.RowBytes + 1
		}
	case c.usesBuffer():
		c.copyThroughBuffer(kernels[0].Func, &rows)
		return
	case c.TotalBytes >= hostTarget.L3Bytes && c.RowBytes/kernel.MaxUnrolledRunBytes < c.RunCount:
		// Such runs get ordinary stores, and from memory the hardware prefetchers alone do better.
		const turnBytes = 512
		copySegments, rows.TileRowCount = kernels[0].Func, turnBytes/c.RowBytes+1
	default:
		copySegments, rows.TileRowCount, rows.Lookahead = kernels[1].Func, getStreamedTileBytes(segments)/c.RowBytes+1, getLookahead(c.RowBytes)
	}
	for (end-rows.FirstRow)*c.RowBytes > MinLargeBytes {
		rows.EndRow = rows.FirstRow + MinLargeBytes/c.RowBytes
		callWithAux(copySegments, c.Dst, c.Src, unsafe.Pointer(&rows))
		rows.FirstRow = rows.EndRow
	}
	if rows.EndRow = end; first < end {
		callWithAux(copySegments, c.Dst, c.Src, unsafe.Pointer(&rows))
	}
}

// copyLongRows leaves the long runs to the planner. It is exempt from checkptr because an offset may lead to
// another allocation.
//
//go:nocheckptr
func (c *RowCopier) copyLongRows(segments []kernel.Segment, first, end int) {
	// For a shorter run, the planner estimates too few schedules to do without a tuner.
	const minUntunedRunBytes, uncachedBytesLog2 = 2 << 20, 30
	// Well within L3, no schedule is faster than the builtin copy.
	isCached := c.TotalBytes < hostTarget.L3Bytes/4
	operation := plan.Operation{ElementBytes: 1, TotalBytesLog2: uint8(min(bits.Len(uint(c.TotalBytes)/2*3), bits.UintSize-1) - 1)} // the nearest power
	for row := first; row < end; row++ {
		for i := range segments {
			offset, size := segments[i].Offset.Add(segments[i].Pitch, row), segments[i].Size
			switch to, from, loops := unsafe.Add(c.Dst, offset.Dst), unsafe.Add(c.Src, offset.Src), []nest.Loop{{N: size, Dst: 1, Src: 1}}; {
			case isCached || size < maxKernelRunBytes:
				CopyPreemptibly(unsafe.Slice((*byte)(to), size), unsafe.Slice((*byte)(from), size))
			case size >= minUntunedRunBytes && PrefersNonTemporalStores(c.TotalBytes):
				// A tuner would prefer ordinary stores, whose write-backs delay only the runs that follow.
				j := newJob(to, from, nil)
				executePass(findProgram(hostTarget, loops, &plan.Operation{ElementBytes: 1, TotalBytesLog2: uncachedBytesLog2}, true).pass, &j, 1)
			default:
				Execute(hostTarget, loops, &operation, to, from, nil, 1)
			}
		}
	}
}

func (c *RowCopier) copyThroughBuffer(copySegments kernel.Func, rows *kernel.SegmentRows) {
	end := rows.EndRow
	if c.writer.buffer == nil && rows.FirstRow < end {
		c.writer.open(unsafe.Add(c.Dst, rows.FirstRow*c.RowBytes))
	}
	longest := &rows.Segments[0]
	for i := range rows.Segments {
		if rows.Segments[i].Size > longest.Size {
			longest = &rows.Segments[i]
		}
	}
	for ; rows.FirstRow < end; rows.FirstRow = rows.EndRow {
		source := uintptr(c.Src) + uintptr(longest.Offset.Src+rows.FirstRow*longest.Pitch.Src)
		chunk, rowCount := c.writer.reserveChunk(end-rows.FirstRow, c.RowBytes, source)
		rows.EndRow, rows.DstOrigin = rows.FirstRow+rowCount, -rows.FirstRow*c.RowBytes
		callWithAux(copySegments, chunk, c.Src, unsafe.Pointer(rows))
	}
}

// Finish follows the last rows of each goroutine.
func (c *RowCopier) Finish() {
	if c.writer.buffer != nil {
		c.writer.close()
	} else if PrefersNonTemporalStores(c.TotalBytes) {
		fenceStores()
	}
}

// CountRowWorkers returns the number of goroutines for a call that writes byteCount bytes.
func CountRowWorkers(byteCount, workerLimit int) int {
	if byteCount < MinLargeBytes {
		return 1
	}
	return CountWorkers(&hostTarget.Tuning, byteCount, workerLimit)
}
