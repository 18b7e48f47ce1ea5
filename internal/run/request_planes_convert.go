package run

import (
	"math"
	"unsafe"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
)

// ConvertPlanes converts between a packed array and disjoint planes, to the planes if isSplit is set. The
// packed array is r.Src or r.Dst, and the other has the element size of the planes. It interleaves them
// in runs of runLength elements. The request has no ZeroPad, and any formula is uniform.
//
// Each chunk of frames passes through a buffer in the cache, and is converted on the side of the buffer that
// leaves the narrower elements to be interleaved.
func (r *Request) ConvertPlanes(planes [][]byte, runLength int, isSplit bool) {
	count := r.Dst.Length
	if isSplit {
		count = r.Src.Length
	}
	r.prepareDisjoint(count)
	frameCount := count / (len(planes) * runLength)
	if workerCount := r.CountWorkers(count); workerCount > 1 {
		request, planes := *r, append([][]byte(nil), planes...)
		ParallelForRanges(workerCount, frameCount, func(first, end int) { new(request).convertFrames(planes, runLength, isSplit, first, end) })
	} else {
		r.convertFrames(planes, runLength, isSplit, 0, frameCount)
	}
	r.operands.release()
}

func (r *Request) convertFrames(planes [][]byte, runLength int, isSplit bool, first, end int) {
	if isSplit && runLength == 1 && r.trySplitSamples(planes, first, end) {
		return
	}
	packed, planeBytes := r.Dst, r.Src.ElementBytes
	if isSplit {
		packed, planeBytes = r.Src, r.Dst.ElementBytes
	}
	// No vector kernel interleaves elements of 3 bytes. A short plane does not amortize its own call.
	const minPlaneLength = 512
	bufferedBytes, convertsPlanes := planeBytes, packed.ElementBytes < planeBytes && packed.ElementBytes != 3 && (end-first)*runLength >= minPlaneLength
	if convertsPlanes {
		bufferedBytes = packed.ElementBytes
	}
	if isSplit != convertsPlanes { // the conversion writes the buffer
		r.Operation.TotalBytesLog2 = 0
	}
	frameLength, runBytes := len(planes)*runLength, runLength*bufferedBytes
	chunkLength := min(max(GetTileBytes()/(len(planes)*runBytes)&^(kernel.CacheLineBytes-1), kernel.CacheLineBytes), end-first)
	pitch := chunkLength*runBytes + kernel.CacheLineBytes // of the buffer's planes, which so use different cache sets
	buffer, operands := GetBuffer(len(planes)*pitch), r.seekOperands(0)
	convertRow := func(planeSide, packedSide unsafe.Pointer, length int) {
		if !isSplit {
			planeSide, packedSide = packedSide, planeSide
		}
		row := nest.Normalize(nest.Nest{Loops: []nest.Loop{{N: length, Dst: 1, Src: 1}}})
		Execute(hostTarget, row.Loops, &r.Operation, planeSide, packedSide, operands, 1)
	}
	var chunkBuffer [StackRank][]byte
	chunks := append(chunkBuffer[:0], planes...) // ExecutePlanes counts their lengths in runs
	for ; first < end; first += chunkLength {
		length, frames := min(chunkLength, end-first), packed.getAddress(first*frameLength)
		convertChunk := func() {
			if !convertsPlanes {
				convertRow(buffer.GetPointer(), frames, length*frameLength)
				return
			}
			for i, plane := range planes {
				convertRow(unsafe.Pointer(&plane[first*runLength*planeBytes]), unsafe.Pointer(&chunks[i][0]), length*runLength)
			}
		}
		interleaved := buffer.GetPointer()
		for i, plane := range planes {
			if chunks[i] = plane[first*runLength*planeBytes:][:length]; convertsPlanes {
				chunks[i], interleaved = buffer.Bytes[i*pitch:][:length], frames
			}
		}
		if isSplit != convertsPlanes {
			convertChunk()
		}
		ExecutePlanes(hostTarget, runBytes, interleaved, chunks, isSplit, 1)
		if isSplit == convertsPlanes {
			convertChunk()
		}
	}
	buffer.Put()
}

// trySplitSamples converts PCM to float32 planes with one kernel, if there is one.
func (r *Request) trySplitSamples(planes [][]byte, first, end int) bool {
	c, sampleBytes := &r.Operation.Conversion, r.Src.ElementBytes
	if c.From != kernel.Int16 && c.From != kernel.Int24 || c.To != kernel.Float32 || c.SwapFrom || c.SwapTo || c.Float64Operands || c.Formula == kernel.Normalize {
		return false
	}
	converter := r.Operation.Converter
	k := converter.FindTensorKernel(kernel.SplitSamples, sampleBytes, len(planes), false)
	if k == nil || end-first < kernel.SampleBatch {
		return false
	}
	operands := [...]float32{1, float32(math.Copysign(0, -1))} // adding −0 changes nothing
	for i, operand := range []unsafe.Pointer{r.operands.scaleOrMean, r.operands.biasOrStd}[:c.Formula.OperandCount()] {
		operands[i] = *(*float32)(operand)
	}
	var offsets [StackRank]int
	misalignment := 0
	for i := range planes {
		offsets[i] = getPlaneOffset(planes, i)
		misalignment |= offsets[i] % kernel.CacheLineBytes
	}
	args := kernel.Args{DstRows: offsets[:len(planes)], Control: unsafe.Slice((*byte)(unsafe.Pointer(&operands)), unsafe.Sizeof(operands))}
	runFrames := func(k *kernel.Kernel, first, count int, src unsafe.Pointer) {
		args.Size = count
		callKernel(k, unsafe.Pointer(&planes[0][4*first]), src, &args)
	}

	// The last batch is read from a copy, since the kernel reads beyond it. The others may overlap it.
	var lastBatch [kernel.SampleBatch*StackRank*3 + 4]byte
	lastStart := end - kernel.SampleBatch
	copy(lastBatch[:], r.Src.Slice(lastStart*len(planes), end*len(planes)).GetBytes())
	runFrames(k, lastStart, kernel.SampleBatch, hideFromEscapeAnalysis(unsafe.Pointer(&lastBatch)))
	if headBytes := kernel.BytesToLineBoundary(planes[0][4*first:]); PrefersNonTemporalStores(len(planes)*len(planes[0])) &&
		misalignment == 0 && headBytes%4 == 0 && first < lastStart {
		if nonTemporal := converter.FindTensorKernel(kernel.SplitSamples, sampleBytes, len(planes), true); nonTemporal != nil {
			runFrames(k, first, kernel.SampleBatch, r.Src.getAddress(first*len(planes)))
			k, first = nonTemporal, first+headBytes/4
		}
	}
	for first < lastStart {
		count := intmath.RoundUp(min(lastStart-first, maxPlainLoopBytes/(4*StackRank)), kernel.SampleBatch)
		runFrames(k, first, count, r.Src.getAddress(first*len(planes)))
		first += count
	}
	if k.NonTemporal {
		fenceStores()
	}
	return true
}
