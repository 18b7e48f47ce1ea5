package pix

import (
	"image"
	"image/color"
	"sync"
	"unsafe"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/run"
)

// Block sizes, in pixels.
const (
	// A block that goes through scratch memory has about 16 KiB there, which stays in any L1 cache.
	byteBlockPixelCount = 4 << 10
	wideBlockPixelCount = 2 << 10
	// A conversion of interleaved channels repeats their operands for each block, so a larger one is faster.
	interleavedBlockPixelCount = 16 << 10
	// A block that one kernel converts is bounded only by the 256 KiB between preemption points. It
	// may have twice these pixels, if that is one row or the whole image.
	directBlockPixelCount = 32 << 10
	fusedBlockPixelCount  = 8 << 10
)

// A job is one call. It divides the image into blocks, and each goes through all stages of the
// conversion before the next is read.
type job struct {
	dst, src surface
	tensor   tensorOperand
	options  run.Options

	size, blockSize image.Point
	convertBlock    func(w *worker, origin, size image.Point)

	fused  fusedState
	fits   fitCache
	worker worker // of a job that is one block

	isInPlace     bool // each pixel's destination is its source
	isNonTemporal bool // the destination cannot stay in cache
	isInterleaved bool // some of the pixels are not in cache
	palette       [paletteCapacity]color.RGBA64
}

// A worker is the state of one goroutine's part of a job.
type worker struct {
	*job
	args           kernel.ColorArgs
	planes, pixels surface // in scratchPlanes and scratchPixels
	stage          tensorStage

	// Each scratch area has capacity for a block, and is taken from the pool on first use.
	scratch [scratchAreaCount]*run.Buffer
}

// The scratch areas.
const (
	scratchPlanes = iota // between two color kernels
	scratchPixels        // 8-bit pixels on their way from or to 16-bit colors
	scratchColors        // 16-bit colors
	scratchChroma        // chroma samples of four pixels, repeated for two each
	scratchTensor        // what the conversion from or to the tensor's type writes or reads
	scratchAreaCount
)

// Jobs and workers are pooled because kernels and goroutines make them escape.
var (
	jobPool    = sync.Pool{New: func() any { return new(job) }}
	workerPool = sync.Pool{New: func() any { return new(worker) }}
)

// release returns j to the pool, without its references to the caller's memory.
func (j *job) release() {
	j.dst.reset()
	j.src.reset()
	if j.options = (run.Options{}); j.tensor.numberType != 0 {
		j.tensor = tensorOperand{}
	}
	j.isInPlace, j.isNonTemporal, j.isInterleaved = false, false, false
	jobPool.Put(j)
}

// setBlockSize divides j.size, which is not empty, into blocks of about pixelCount pixels whose sides
// are multiples of alignment. Whole rows are preferred: they are what hardware prefetchers follow.
func (j *job) setBlockSize(pixelCount int, alignment image.Point) {
	if j.blockSize = j.size; j.size.X*j.size.Y <= 2*pixelCount {
		return
	}
	maxWidth := max(2*pixelCount/alignment.Y, 1)
	width := intmath.CeilDiv(j.size.X, intmath.CeilDiv(j.size.X, maxWidth))
	j.blockSize.X = min(intmath.RoundUp(width, alignment.X), j.size.X)
	j.blockSize.Y = min(max(pixelCount/j.blockSize.X/alignment.Y, 1)*alignment.Y, j.size.Y)
}

// mergeRows makes the job's images one row, in which every block then starts at a multiple of the
// vector width, whatever their width. Each is dense.
func (j *job) mergeRows(images ...*surface) {
	j.size = image.Pt(j.size.X*j.size.Y, 1)
	for _, s := range images {
		p := &s.planes[0]
		p.size, p.stride = j.size, j.size.X*p.sampleBytes
	}
}

// selectMemoryAccess adapts a job that reads and writes byteCount bytes to the last-level cache.
func (j *job) selectMemoryAccess(byteCount int) {
	profile := &run.GetHostTarget().Profile
	j.isInterleaved = float64(byteCount) > profile.UsableL3Fraction*float64(profile.L3Bytes)
	j.isNonTemporal = byteCount > profile.L3Bytes
}

// getBlockAlignment returns the alignment that keeps vectors and the source's chroma cells whole.
func (j *job) getBlockAlignment() image.Point {
	return image.Pt(kernel.CacheLineBytes, max(j.src.chroma.y.cellLength, 1))
}

// run converts every block. pixelBytes is the size of a pixel on the larger side.
func (j *job) run(pixelBytes int, convertBlock func(w *worker, origin, size image.Point)) {
	if j.blockSize == j.size {
		j.worker.job = j
		convertBlock(&j.worker, image.Point{}, j.size)
		j.worker.reset()
		return
	}
	j.convertBlock = convertBlock
	blockCount := j.countBlockColumns() * intmath.CeilDiv(j.size.Y, j.blockSize.Y)
	workerCount := run.CountWorkers(&run.GetHostTarget().Tuning, j.size.X*j.size.Y*pixelBytes, j.options.WorkerLimit)
	if workerCount == 1 {
		j.runBlocks(0, blockCount)
		return
	}
	run.ParallelFor(workerCount, blockCount, func(i, partitionCount int) {
		getStart := func(i int) int { return int(int64(i) * int64(blockCount) / int64(partitionCount)) }
		j.runBlocks(getStart(i), getStart(i+1))
	})
}

func (j *job) countBlockColumns() int { return intmath.CeilDiv(j.size.X, j.blockSize.X) }

func (j *job) runBlocks(start, end int) {
	w, columnCount := workerPool.Get().(*worker), j.countBlockColumns()
	w.job = j
	for i := start; i < end; i++ {
		origin := image.Pt(i%columnCount*j.blockSize.X, i/columnCount*j.blockSize.Y)
		j.convertBlock(w, origin, image.Pt(min(j.blockSize.X, j.size.X-origin.X), min(j.blockSize.Y, j.size.Y-origin.Y)))
	}
	w.release()
}

func (w *worker) release() {
	w.reset()
	workerPool.Put(w)
}

// reset removes the references of w. Clearing all of it takes as long as converting a thousand pixels.
func (w *worker) reset() {
	w.job = nil
	clear(w.args.Dst[:])
	clear(w.args.Src[:])
	if w.scratch != [scratchAreaCount]*run.Buffer{} {
		for _, buffer := range w.scratch {
			buffer.Put()
		}
		*w = worker{}
	}
}

// getPlanePitch returns the samples from one scratch plane to the next. It is an odd number of cache
// lines, so that the planes do not compete for cache sets.
func (j *job) getPlanePitch() int {
	return intmath.RoundUp(j.blockSize.X*j.blockSize.Y, kernel.CacheLineBytes) | kernel.CacheLineBytes
}

// getScratch returns a scratch area with capacity for four planes. A worker uses each area with one type.
func (w *worker) getScratch[T any](area int) []T {
	count := 4 * w.getPlanePitch()
	if w.scratch[area] == nil {
		w.scratch[area] = run.GetBuffer(count * int(unsafe.Sizeof(*new(T))))
	}
	return unsafe.Slice((*T)(w.scratch[area].GetPointer()), count)
}

// setScratchSurface makes s a dense block of 8-bit pixels in a scratch area.
func (w *worker) setScratchSurface(s *surface, area int, t pixelType, size image.Point) {
	data, pitch, pixelBytes := w.getScratch[uint8](area), w.getPlanePitch(), t.format.UnitBytes(0)
	s.pixelType = t
	for i := range s.planes {
		p := &s.planes[i]
		p.data, p.stride, p.size, p.sampleBytes = data[i*pitch:], size.X*pixelBytes, size, pixelBytes
	}
}

// convertPixels converts a block between two surfaces, as draw.Draw with draw.Src does.
func (w *worker) convertPixels(dst, src window, size image.Point) {
	if dst.encoding == encodingRGB && src.hasColorKernel() && (dst.format != kernel.Planar || src.format != kernel.Planar) {
		w.convertBytes(dst, src, size)
		return
	}
	w.readColors(dst.pixelType, src, size)
	w.writeColors(dst, size)
}
