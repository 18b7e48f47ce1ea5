// Package run validates requests, and executes their plans on memory.
//
// Nothing below a [Request] validates: dst and src point at the origins of a nest, inside slices that
// contain it and do not overlap.
package run

import (
	"unsafe"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/plan"
)

// A job is the memory of one run of a pass.
type job struct {
	dst, src unsafe.Pointer
	operands *kernel.Operands // nil without a formula
	planes   [][]byte         // nil unless the nest has a loop over planes
	toPlanes bool             // whether the planes are the destination
}

// newJob keeps operands on the caller's stack. Escape analysis does not distinguish the fields of a
// struct, and dst and src do escape.
func newJob(dst, src unsafe.Pointer, operands *kernel.Operands) job {
	return job{dst: dst, src: src, operands: (*kernel.Operands)(hideFromEscapeAnalysis(unsafe.Pointer(operands)))}
}

// executePass runs a pass on workerCount goroutines.
func executePass(pass *plan.Pass, j *job, workerCount int) {
	if pass.UnalignedFallback != nil && uintptr(j.dst)%kernel.CacheLineBytes != 0 {
		pass = pass.UnalignedFallback
	}
	if workerCount == 1 || pass.BlockCount == 1 {
		executeBlocks(pass, j, 0, pass.BlockCount)
		return
	}
	g := getWorkerGroup()
	g.sharedPass.pass = pass
	g.sharedPass.setJob(j)
	g.run(workerCount, pass.BlockCount, g.runPassPartition)
	g.sharedPass.clear()
	workerGroups.Put(g)
}

// A sharedPass has a copy of a job, and of its operands and planes, for other goroutines.
type sharedPass struct {
	pass     *plan.Pass
	job      job
	operands kernel.Operands
	planes   [maxPlanesPerPass][]byte
}

func (s *sharedPass) setJob(j *job) {
	s.job = job{dst: j.dst, src: j.src, toPlanes: j.toPlanes}
	if j.operands != nil {
		s.operands, s.job.operands = *j.operands, &s.operands
	}
	if j.planes != nil {
		s.job.planes = append(s.planes[:0], j.planes...)
	}
}

// clear releases the caller's memory.
func (s *sharedPass) clear() {
	clear(s.job.planes)
	s.pass, s.job, s.operands = nil, job{}, kernel.Operands{}
}

func (s *sharedPass) runPartition(index, count int) {
	executeBlocks(s.pass, &s.job, s.pass.GetPartitionStart(index, count), s.pass.GetPartitionStart(index+1, count))
}

// An executor is the state of one goroutine in a pass.
type executor struct {
	bases        [plan.SpaceCount]unsafe.Pointer
	prefetchBase unsafe.Pointer
	operands     kernel.Operands
	partialLines kernel.PartialLineBuffer
	// lastPacked identifies the contents of the two buffers of packed operands.
	lastPacked [2]packedOperands
}

type packedOperands struct {
	key int
	src unsafe.Pointer
}

// executeBlocks moves the blocks from first up to end.
func executeBlocks(pass *plan.Pass, j *job, first, end int) {
	var e executor
	var buffer *Buffer
	if pass.BufferCount > 0 {
		buffer = e.allocateBuffers(pass)
	}
	if j.operands != nil {
		e.operands = *j.operands
	}

	var iterations [maxOuterLoopCount]int
	next := seekBlock(pass.OuterLoops, iterations[:], first)
	for range end - first {
		current := next
		next.advance(pass.OuterLoops, iterations[:])
		e.bases[plan.Dst], e.bases[plan.Src], e.prefetchBase = unsafe.Add(j.dst, current.Dst), unsafe.Add(j.src, current.Src), unsafe.Add(j.src, next.Src)
		if j.operands != nil {
			e.bases[plan.ScaleOrMean] = unsafe.Add(j.operands.ScaleOrMean, current.Operand)
			e.bases[plan.BiasOrStd] = unsafe.Add(j.operands.BiasOrStd, current.Operand)
		}
		e.partialLines.FirstSlot = current.Slot
		if block := pass.Blocks[current.remainders]; j.planes != nil {
			callWithPlanes(&block[0], e.bases[plan.Dst], e.bases[plan.Src], j.planes, j.toPlanes)
		} else {
			e.executeBlock(block)
		}
	}

	if pass.Fence != nil {
		e.partialLines.Drain(j.dst)
		pass.Fence.Func(nil, nil, nil, nil)
	}
	buffer.Put()
}

// allocateBuffers lays out the buffers and the partial lines in one pooled buffer. A flush may read a
// line before and after each of its rows.
func (e *executor) allocateBuffers(pass *plan.Pass) *Buffer {
	const line = kernel.CacheLineBytes
	origin := intmath.RoundUp(pass.BufferOrigin, line) + line
	pitch := origin + intmath.RoundUp(pass.BufferBytes, line) + line
	linesStart := pass.BufferCount * pitch
	endsStart := linesStart + pass.SlotCount*line
	buffer := getPassBuffer(endsStart + pass.SlotCount*int(unsafe.Sizeof(uintptr(0))))
	for i := range pass.BufferCount {
		e.bases[plan.Buffer0+plan.Space(i)] = unsafe.Pointer(&buffer.Bytes[i*pitch+origin])
	}
	if pass.SlotCount > 0 {
		e.partialLines.Lines = unsafe.Slice((*[line]byte)(buffer.Bytes[linesStart:]), pass.SlotCount)
		e.partialLines.Ends = unsafe.Slice((*uintptr)(unsafe.Pointer(&buffer.Bytes[endsStart])), pass.SlotCount)
		clear(e.partialLines.Ends)
	}
	return buffer
}

// Nearly all passes take one of two buffer sizes, so that a trial of another schedule finds its buffer pooled.
const smallPassBufferBytes, largePassBufferBytes = 48 << 10, 768 << 10

func getPassBuffer(byteCount int) *Buffer {
	if byteCount <= smallPassBufferBytes {
		return GetBuffer(smallPassBufferBytes)
	}
	return GetBuffer(max(byteCount, largePassBufferBytes))
}

// executeBlock is not inlined, because its prologue is where the garbage collector can stop a copy.
//
//go:noinline
func (e *executor) executeBlock(block plan.Block) {
	for i := range block {
		c, aux := &block[i], e.prefetchBase
		dst, src := unsafe.Add(e.bases[c.DstSpace], c.Dst), unsafe.Add(e.bases[c.SrcSpace], c.Src)
		switch {
		case c.Kernel.Family == kernel.Flush:
			e.partialLines.PrefetchBase, aux = uintptr(aux), hideFromEscapeAnalysis(unsafe.Pointer(&e.partialLines))
		case c.OperandSpace != plan.Dst:
			e.operands.ScaleOrMean, e.operands.BiasOrStd = unsafe.Add(e.bases[c.OperandSpace], c.Operand), unsafe.Add(e.bases[c.OperandSpace+1], c.Operand)
			e.operands.PrefetchBase, aux = aux, hideFromEscapeAnalysis(unsafe.Pointer(&e.operands))
		case c.PackingKey != 0:
			last, packed := &e.lastPacked[c.DstSpace-plan.PackedScaleOrMean], packedOperands{c.PackingKey, src}
			if *last == packed {
				continue
			}
			*last = packed
		}
		c.Kernel.Func(dst, src, aux, &c.Args)
	}
}

// hideFromEscapeAnalysis keeps the argument of a kernel on the stack. The compiler assumes that a call
// through a function value retains its arguments, and no kernel does.
//
//go:nosplit
func hideFromEscapeAnalysis(p unsafe.Pointer) unsafe.Pointer {
	address := uintptr(p)
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}

// maxOuterLoopCount is enough for any nest that fits in memory, since each loop has two iterations or more.
const maxOuterLoopCount = 48

// A blockCursor is the offsets of a block, and its index in Pass.Blocks.
type blockCursor struct {
	plan.Offsets
	remainders int
}

// seekBlock sets iterations to those of a block, and returns its cursor.
func seekBlock(loops []plan.OuterLoop, iterations []int, block int) (c blockCursor) {
	for i := 0; block > 0 && i < len(loops); i++ {
		l := &loops[i]
		iterations[i], block = block%l.Count, block/l.Count
		if c.add(&l.Strides, iterations[i]); iterations[i] == l.Count-1 {
			c.remainders += l.RemainderBit
		}
	}
	return c
}

// advance steps to the next block, and from the last one to the first.
func (c *blockCursor) advance(loops []plan.OuterLoop, iterations []int) {
	for i := range loops {
		l := &loops[i]
		if iterations[i] < l.Count-1 {
			c.add(&l.Strides, 1)
			if iterations[i]++; iterations[i] == l.Count-1 {
				c.remainders += l.RemainderBit
			}
			return
		}
		c.add(&l.Strides, -iterations[i])
		c.remainders, iterations[i] = c.remainders-l.RemainderBit, 0
	}
}

func (c *blockCursor) add(strides *plan.Offsets, count int) {
	c.Dst += count * strides.Dst
	c.Src += count * strides.Src
	c.Operand += count * strides.Operand
	c.Slot += count * strides.Slot
}
