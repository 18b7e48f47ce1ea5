package run

import (
	"slices"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
)

// An IndirectLoop runs over a list of indices. One side of the copy, the list, advances by a constant
// stride. The other, the table, is at each index times its stride. Strides count elements.
type IndirectLoop struct {
	ListStride, TableStride int
	TableLength             int
	IsScatter               bool // the table is the destination
}

// Index is the types of indices that [Request.ExecuteIndexed] takes.
type Index interface{ int32 | int64 }

// getStrides returns the strides of l on the destination and the source.
func (l *IndirectLoop) getStrides() (dst, src int) {
	if l.IsScatter {
		return l.TableStride, l.ListStride
	}
	return l.ListStride, l.TableStride
}

// getOffsets returns the offsets of the iteration at a position in the list, which has an index.
func (l *IndirectLoop) getOffsets(position, index int) (dst, src int) {
	if l.IsScatter {
		return index * l.TableStride, position * l.ListStride
	}
	return position * l.ListStride, index * l.TableStride
}

// The sizes of a block.
const (
	maxBlockStepCount     = 64
	maxBlockBytes         = 128 << 10
	scratchBlockBytes     = 16 << 10
	maxTransposedRunCount = 64 // indices, each of which keeps a cache line in use for several rows
)

// An indexedNest is a nest whose indirect loop is between its inner and outer loops, in the order of
// the destination. A block is a range of the indices in a range of rows.
type indexedNest struct {
	IndirectLoop
	inner, outer []nest.Loop
	rows         nest.Loop // the first of the outer loops, which outer omits
	innerCount   int
	isContiguous bool // the inner loops are one run on both sides
	exceedsCache bool // the blocks together prefer non-temporal stores

	dstOrigin, srcOrigin           int
	rowsPerBlock, indicesPerBlock  int
	rowBlockCount, indexBlockCount int
}

// ExecuteIndexed runs n, which is in normal form, once for each of indices. All of them are in
// [0, loop.TableLength), and of equal ones in a scatter the last wins. The destination is disjoint from
// the source and from indices. The request has no ZeroPad, and any formula is uniform.
func (r *Request) ExecuteIndexed[I Index](n *nest.Nest, loop *IndirectLoop, indices []I) {
	count := n.Count()
	r.prepareDisjoint(count * len(indices))
	if len(indices) == 1 {
		single := *n
		dst, src := loop.getOffsets(0, int(indices[0]))
		single.Dst, single.Src = n.Dst+dst, n.Src+src
		r.executeNest(&single, count)
	} else if x := r.newIndexedNest(n, loop, len(indices)); !r.executeAsRecords(&x, indices) {
		// Different indices of a scatter may be equal, so one worker takes all of a row's.
		rowGroupCount, blocksPerTask := nest.Nest{Loops: x.outer}.Count()*x.rowBlockCount, 1
		if loop.IsScatter {
			blocksPerTask = x.indexBlockCount
		}
		taskCount := rowGroupCount * x.indexBlockCount / blocksPerTask
		if workerCount := min(r.CountWorkers(count*len(indices)), taskCount); workerCount > 1 {
			r.runBlocksInParallel(&x, indices, workerCount, taskCount, blocksPerTask)
		} else {
			r.runBlocks(&x, indices, 0, taskCount*blocksPerTask)
		}
	}
	r.operands.release()
}

func (r *Request) newIndexedNest(n *nest.Nest, loop *IndirectLoop, indexCount int) indexedNest {
	x := indexedNest{IndirectLoop: *loop, rows: nest.Loop{N: 1}, innerCount: 1, dstOrigin: n.Dst, srcOrigin: n.Src}
	dstStride, _ := loop.getStrides()
	innerLoopCount := 0
	for ; innerLoopCount < len(n.Loops) && n.Loops[innerLoopCount].Dst < intmath.Abs(dstStride); innerLoopCount++ {
		x.innerCount *= n.Loops[innerLoopCount].N
	}
	if x.inner, x.outer = n.Loops[:innerLoopCount], n.Loops[innerLoopCount:]; len(x.outer) > 0 {
		x.rows, x.outer = x.outer[0], x.outer[1:]
	}
	x.isContiguous = innerLoopCount == 0 || innerLoopCount == 1 && isContiguous(&x.inner[0])
	x.exceedsCache = r.Operation.Converter == nil && PrefersNonTemporalStores(n.Count()*indexCount*r.Dst.ElementBytes)

	sliceCount := maxBlockStepCount
	if r.convertsThroughScratch(&x) {
		sliceCount = scratchBlockBytes / (x.innerCount * max(r.Dst.ElementBytes, r.Src.ElementBytes))
	} else if r.Operation.Converter == nil && x.isContiguous {
		sliceCount = max(maxBlockBytes/(x.innerCount*r.Dst.ElementBytes), 1)
	}
	x.indicesPerBlock, x.rowsPerBlock, x.indexBlockCount, x.rowBlockCount = indexCount, x.rows.N, 1, 1
	if indexCount*x.rows.N > sliceCount {
		x.indicesPerBlock = min(indexCount, sliceCount)
		if x.rows.N > 1 && intmath.Abs(x.rows.Src) < intmath.Abs(loop.TableStride) && !loop.IsScatter {
			x.indicesPerBlock = min(x.indicesPerBlock, maxTransposedRunCount)
		}
		x.rowsPerBlock = sliceCount / x.indicesPerBlock
		x.indexBlockCount, x.rowBlockCount = intmath.CeilDiv(indexCount, x.indicesPerBlock), intmath.CeilDiv(x.rows.N, x.rowsPerBlock)
	}
	return x
}

// convertsThroughScratch reports whether the inner loops are too short for the conversion kernels.
func (r *Request) convertsThroughScratch(x *indexedNest) bool {
	return r.Operation.Converter != nil && x.innerCount < 2*kernel.ConvertBatch
}

func (r *Request) runBlocksInParallel[I Index](x *indexedNest, indices []I, workerCount, taskCount, blocksPerTask int) {
	// The workers get copies, so that the originals can stay on the stack.
	request, shared := *r, indexedNest{
		x.IndirectLoop, slices.Clone(x.inner), slices.Clone(x.outer), x.rows, x.innerCount, x.isContiguous, x.exceedsCache,
		x.dstOrigin, x.srcOrigin, x.rowsPerBlock, x.indicesPerBlock, x.rowBlockCount, x.indexBlockCount,
	}
	request.WorkerLimit = 1
	ParallelForRanges(workerCount, taskCount, func(first, end int) {
		new(request).runBlocks(&shared, indices, first*blocksPerTask, end*blocksPerTask)
	})
}

func (r *Request) runBlocks[I Index](x *indexedNest, indices []I, first, end int) {
	for blockIndex := first; blockIndex < end; blockIndex++ {
		position, row, dst, src := 0, 0, 0, 0
		if blockIndex > 0 {
			rowGroup := blockIndex / x.indexBlockCount
			position, row = blockIndex%x.indexBlockCount*x.indicesPerBlock, rowGroup%x.rowBlockCount*x.rowsPerBlock
			dst, src = getIterationOffsets(x.outer, rowGroup/x.rowBlockCount)
		}
		listDst, listSrc := x.getOffsets(position, 0)
		block := *x
		block.dstOrigin, block.srcOrigin = x.dstOrigin+dst+listDst+row*x.rows.Dst, x.srcOrigin+src+listSrc+row*x.rows.Src
		block.rows.N = min(x.rowsPerBlock, x.rows.N-row)
		if blockIndices := indices[position:min(position+x.indicesPerBlock, len(indices))]; r.convertsThroughScratch(x) {
			r.convertBlockThroughScratch(&block, blockIndices)
		} else {
			r.moveBlock(&block, blockIndices)
		}
	}
}

// getIterationOffsets returns the offsets of an iteration of loops, of which the first varies fastest.
func getIterationOffsets(loops []nest.Loop, iteration int) (dst, src int) {
	for _, l := range loops {
		dst, src, iteration = dst+iteration%l.N*l.Dst, src+iteration%l.N*l.Src, iteration/l.N
	}
	return dst, src
}

// convertBlockThroughScratch keeps the list side of the indirect copy packed in scratch, in the table's
// type, and converts between that and the list in long rows.
func (r *Request) convertBlockThroughScratch[I Index](x *indexedNest, indices []I) {
	var copyBuffer, conversionBuffer [StackRank + 2]nest.Loop
	listDst, listSrc := x.getOffsets(1, 0)
	copyLoops := append(append(copyBuffer[:0], x.inner...), nest.Loop{N: len(indices), Dst: listDst, Src: listSrc}, x.rows)
	conversionLoops, count := append(conversionBuffer[:0], copyLoops...), 1
	for i := range copyLoops {
		if x.IsScatter {
			copyLoops[i].Src, conversionLoops[i].Dst = count, count
		} else {
			copyLoops[i].Dst, conversionLoops[i].Src = count, count
		}
		count *= copyLoops[i].N
	}
	packed := *x
	packed.inner, packed.rows, packed.ListStride = copyLoops[:len(x.inner)], copyLoops[len(x.inner)+1], x.innerCount

	table, conversion := r.Src, *r
	if x.IsScatter {
		table = r.Dst
	}
	buffer := GetBuffer(count * table.ElementBytes)
	scratch := Array{buffer.GetPointer(), count, table.ElementBytes}
	indirect := Request{Dst: scratch, Src: table, Options: Options{WorkerLimit: 1}}
	indirect.Operation.ElementBytes = table.ElementBytes
	if x.IsScatter {
		conversion.Dst, conversion.Operation.TotalBytesLog2 = scratch, 0
		conversion.executeNest(new(nest.Normalize(nest.Nest{Src: x.srcOrigin, Loops: conversionLoops})), count)
		indirect.Dst, indirect.Src, packed.srcOrigin = table, scratch, 0
		indirect.moveBlock(&packed, indices)
	} else {
		packed.dstOrigin, conversion.Src = 0, scratch
		indirect.moveBlock(&packed, indices)
		conversion.executeNest(new(nest.Normalize(nest.Nest{Dst: x.dstOrigin, Loops: conversionLoops})), count)
	}
	buffer.Put()
}

// moveBlock runs the rows of x, and no outer loop.
func (r *Request) moveBlock[I Index](x *indexedNest, indices []I) {
	dst, src, size := r.Dst.getAddress(x.dstOrigin), r.Src.getAddress(x.srcOrigin), r.Dst.ElementBytes
	if runBytes := x.innerCount * size; r.Operation.Converter == nil && x.isContiguous && runBytes <= maxPlainLoopBytes {
		m := indexedMatrix{x.rows.N, x.rows.Dst * size, x.rows.Src * size, x.ListStride * size, x.TableStride * size, x.TableLength, x.IsScatter, x.exceedsCache}
		moveIndexedRuns(dst, src, &m, runBytes, indices)
		return
	}
	var stepBuffer [maxBlockStepCount]kernel.Step
	steps, srcSize := stepBuffer[:0], r.Src.ElementBytes
	inner := nest.Normalize(nest.Nest{Loops: append(make([]nest.Loop, 0, StackRank), x.inner...)}).Loops
	for row := range x.rows.N {
		for position, index := range indices {
			dstOffset, srcOffset := x.getOffsets(position, int(index))
			steps = append(steps, kernel.Step{Dst: (dstOffset + row*x.rows.Dst) * size, Src: (srcOffset + row*x.rows.Src) * srcSize})
			if len(steps) == len(stepBuffer) {
				ExecuteIndirect(hostTarget, inner, &r.Operation, dst, src, steps, r.seekOperands(0), 1)
				steps = steps[:0]
			}
		}
	}
	ExecuteIndirect(hostTarget, inner, &r.Operation, dst, src, steps, r.seekOperands(0), 1)
}

// executeAsRecords runs a copy whose rows are short records as a shuffle, if it can. A scatter must
// write every element of its records.
func (r *Request) executeAsRecords[I Index](x *indexedNest, indices []I) bool {
	dstStride, srcStride := x.getStrides()
	sliceCount := len(indices)
	if x.IsScatter {
		sliceCount = x.TableLength
	}
	if x.rows.N < minRecordCount || r.Operation.Converter != nil || !x.isContiguous || dstStride != x.innerCount ||
		sliceCount > MaxRecordBytes/(x.innerCount*r.Dst.ElementBytes) {
		return false
	}
	var offsetBuffer [MaxRecordBytes]int
	offsets := offsetBuffer[:sliceCount*x.innerCount]
	for i := range offsets {
		offsets[i] = FillOffset
	}
	for position, index := range indices {
		dstSlice, srcSlice := position, int(index)
		if x.IsScatter {
			dstSlice, srcSlice = srcSlice, dstSlice
		}
		for i := range x.innerCount {
			offsets[dstSlice*x.innerCount+i] = srcSlice*srcStride + i
		}
	}
	var loops [StackRank]nest.Loop
	records := nest.Nest{Dst: x.dstOrigin, Src: x.srcOrigin, Loops: append(append(loops[:0], x.rows), x.outer...)}
	return !slices.Contains(offsets, FillOffset) && r.ExecuteRecords(&records, offsets, nil)
}
