package plan

import (
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
)

// A conversion takes each sub-block through a pipeline. The conversion kernels work on contiguous
// rows, so a side that lacks them is copied to or from a buffer, which is where a transposition
// happens. Between two stages the sub-block is packed in Buffer0 or Buffer1, in turn.

// An iterationSpace is a sub-block with the strides, in bytes, of all that its stages access.
// Conversion kernels run along its first loops.
type iterationSpace struct {
	extents
	dst, src, operands []int
}

func (p *problem) getWidestBytes() (widest int) {
	for _, step := range p.steps {
		widest = max(widest, step.From.Size(), step.To.Size())
	}
	return widest
}

// convertsInOneCall reports whether the pipeline of e is a single kernel, without buffers.
func (p *problem) convertsInOneCall(s *Schedule, e extents) bool {
	return len(p.steps) == 1 && !s.BufferDst && p.getSourceType(&iterationSpace{extents: e, src: p.src.strides}) != 0 &&
		e.hasRows(p.dst.strides, p.dst.unitBytes) && (e.hasRows(p.formulaStrides, 0) || e.hasRows(p.formulaStrides, p.Conversion.OperandBytes()))
}

// lowerConversion returns the pipeline of one sub-block.
func (l *lowering) lowerConversion(e extents) []Call {
	l.packingKey++
	pipeline := pipeline{lowering: l, calls: l.calls.allocate(l.getMaxStageCount())[:0], space: Src}
	s, dstSpace := iterationSpace{e, l.dst.strides, l.src.strides, l.formulaStrides}, Dst
	var flush Call
	if l.BufferDst {
		s.dst, dstSpace = l.lowerRowCopy(&flush, e, &l.dst, FlushBuffer, true).strides, FlushBuffer
	}
	// In the source's order, the elements are rearranged after they have narrowed, or only once.
	if l.getSourceType(&s) == 0 && (l.dst.unitBytes < l.src.unitBytes || !e.hasRows(s.dst, l.dst.unitBytes)) {
		reorder := func(values []int) []int {
			reordered := l.ints.allocate(len(values))
			for i, loop := range l.src.order {
				reordered[i] = values[loop]
			}
			return reordered
		}
		if sourceOrdered := (iterationSpace{reorder(e), reorder(s.dst), reorder(s.src), reorder(s.operands)}); l.getSourceType(&sourceOrdered) != 0 {
			s = sourceOrdered
		}
	}
	pipeline.addStages(&s, dstSpace)
	if l.BufferDst {
		return append(pipeline.calls, flush)
	}
	return pipeline.calls
}

// getSourceType returns the type as which a conversion kernel can read the source directly, or 0.
func (p *problem) getSourceType(s *iterationSpace) kernel.Type {
	switch from := p.steps[0].From; {
	case p.InPlace && len(p.steps) == 1: // a kernel may read a number again after writing it
		return 0
	case s.hasRows(s.src, from.Size()):
		return from
	case p.steps[0].CanReadStride4() && s.hasRows(s.src, kernel.Uint8Stride4.Size()):
		return kernel.Uint8Stride4
	}
	return 0
}

// A pipeline is the calls of one sub-block so far. The data is in space.
type pipeline struct {
	*lowering
	calls []Call
	space Space
}

// addStage returns a new call that moves the data to the space next.
func (p *pipeline) addStage(next Space) *Call {
	p.calls = append(p.calls, Call{DstSpace: next, SrcSpace: p.space})
	p.space = next
	return &p.calls[len(p.calls)-1]
}

// reserveNextBuffer returns the buffer that does not contain the data.
func (p *pipeline) reserveNextBuffer(byteCount int) Space {
	next := Buffer0
	if p.space == Buffer0 {
		next = Buffer1
	}
	p.reserveBuffer(next, byteCount)
	return next
}

func (p *pipeline) addStages(s *iterationSpace, dstSpace Space) {
	e, src, from, volume := s.extents, s.src, p.getSourceType(s), s.getVolume()
	if from == 0 {
		from = p.steps[0].From
		src = p.getPackedStrides(e, from.Size())
		p.lowerCopy(p.addStage(p.reserveNextBuffer(volume*from.Size())), e, src, s.src, from.Size())
	}
	storesDirectly := e.hasRows(s.dst, p.dst.unitBytes)
	for i, step := range p.steps {
		if i == 0 {
			step.From = from
		}
		dst, next := s.dst, dstSpace
		if !storesDirectly || i < len(p.steps)-1 {
			dst, next = p.getPackedStrides(e, step.To.Size()), p.reserveNextBuffer(volume*step.To.Size())
		}
		rowLoopCount := min(e.countContiguousLoops(src, step.From.Size()), e.countContiguousLoops(dst, step.To.Size()))
		operands, operandSpace := []int(nil), Dst
		if step.Formula != 0 {
			operandBytes := 0
			if operands, operandSpace, step.PerRow = s.operands, ScaleOrMean, e.hasRows(s.operands, 0); !step.PerRow {
				if operandBytes = step.OperandBytes(); !e.hasRows(operands, operandBytes) {
					operands, operandSpace = p.packOperands(s, operandBytes), PackedScaleOrMean
				}
			}
			rowLoopCount = min(rowLoopCount, e.countContiguousLoops(operands, operandBytes))
		}

		c, row := p.addStage(next), extents(p.ints.clone(e))
		for j := rowLoopCount; j < len(row); j++ {
			row[j] = 1
		}
		c.Args.Steps, c.Args.Size = p.listSteps(e, row, dst, src, p.dst.order, kernel.Step{}, 1), row.getVolume()
		if c.OperandSpace = operandSpace; step.Formula != 0 {
			c.Args.SrcRows = p.listOffsets(operands, p.dst.order, e, allLoops<<rowLoopCount, 0)
		}
		c.Kernel, src = p.Converter.FindKernel(step, c.Args.Size), dst
	}
	if !storesDirectly {
		p.lowerCopy(p.addStage(dstSpace), e, s.dst, src, p.dst.unitBytes)
	}
}

// packOperands adds the calls that give each element its own operands, and returns their strides.
func (p *pipeline) packOperands(s *iterationSpace, operandBytes int) []int {
	strides := p.getPackedStrides(s.extents, operandBytes)
	c := Call{PackingKey: p.packingKey}
	p.lowerCopy(&c, s.extents, strides, s.operands, operandBytes)
	for i := range Space(p.Conversion.Formula.OperandCount()) {
		c.DstSpace, c.SrcSpace = PackedScaleOrMean+i, ScaleOrMean+i
		p.reserveBuffer(c.DstSpace, s.getVolume()*operandBytes)
		p.calls = append(p.calls, c)
	}
	return strides
}

// lowerCopy sets c to copy e between two sets of strides in bytes, with the cheapest kernel.
func (l *lowering) lowerCopy(c *Call, e extents, dst, src []int, elementBytes int) {
	// A first loop over the element's bytes admits strides that are no multiple of its size.
	loops := append(l.memory.loops.allocate(len(e) + 1)[:0], nest.Loop{N: elementBytes, Dst: 1, Src: 1})
	for i, length := range e {
		loops = append(loops, nest.Loop{N: length, Dst: dst[i], Src: src[i]})
	}
	p, s, inner := &l.innerProblem, &l.innerSchedule, &l.innerLowering
	p.load(l.memory, l.Target, nest.Normalize(nest.Nest{Loops: loops}).Loops, &Operation{ElementBytes: 1, Indirection: IndirectSteps})
	*s, _ = p.chooseCachedSchedule(bestSearch)
	*inner = lowering{problem: p, Schedule: s, blocking: blocking{tile: p.getTile(s.Tiling)}}
	inner.prepareShuffle()
	inner.lowerKernelCall(c, p.fullExtents, &p.dst, &p.src)
}

// countContiguousLoops returns the number of innermost loops of e that together advance by a constant stride.
func (e extents) countContiguousLoops(strides []int, stride int) int {
	for i, length := range e {
		if length > 1 && strides[i] != stride {
			return i
		}
		stride *= length
	}
	return len(e)
}

// hasRows reports whether the contiguous loops are all of e, or long enough for a vector kernel.
func (e extents) hasRows(strides []int, stride int) bool {
	count := e.countContiguousLoops(strides, stride)
	return count == len(e) || e[:count].getVolume() >= kernel.ConvertBatch
}

func (p *problem) getPackedStrides(e extents, elementBytes int) []int {
	strides := p.ints.allocate(len(e))
	for i, length := range e {
		strides[i], elementBytes = elementBytes, elementBytes*length
	}
	return strides
}
