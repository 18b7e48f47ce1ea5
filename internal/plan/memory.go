package plan

import (
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
)

// memory is the storage of one nest's planning.
type memory struct {
	ints       arena[int]
	bytes      arena[byte]
	steps      arena[kernel.Step]
	operations arena[kernel.Operation]
	loops      arena[nest.Loop]
	candidates arena[kernelCandidate]
	outerLoops arena[OuterLoop]
	calls      arena[Call]
	blocks     arena[Block]
	passes     arena[Pass]

	rankedSchedules arena[RankedSchedule]

	// These would move to the heap as local variables. The inner ones plan a copy inside a conversion.
	lowering, innerLowering lowering
	innerProblem            problem
	innerSchedule           Schedule
}

func (m *memory) reset() {
	m.ints.reset()
	m.bytes.reset()
	m.steps.reset()
	m.operations.reset()
	m.loops.reset()
	m.candidates.reset()
	m.outerLoops.reset()
	m.calls.reset()
	m.blocks.reset()
	m.passes.reset()
	m.rankedSchedules.reset()
}

// NewSizedPlanner returns a planner with just the memory that p has needed for its nest. That takes
// at most five allocations for a nest of low rank.
func (p *Planner) NewSizedPlanner() *Planner {
	m, sized := &p.memory, new(struct {
		Planner
		operations [maxConversionStepCount]kernel.Operation
		loops      [4]nest.Loop
		outerLoops [4]OuterLoop
		blocks     [4]Block
		passes     [1]Pass
	})
	sized.memory = memory{
		ints: m.ints.newEmpty(nil), bytes: m.bytes.newEmpty(nil), steps: m.steps.newEmpty(nil), calls: m.calls.newEmpty(nil),
		operations: m.operations.newEmpty(sized.operations[:]), loops: m.loops.newEmpty(sized.loops[:]),
		outerLoops: m.outerLoops.newEmpty(sized.outerLoops[:]), blocks: m.blocks.newEmpty(sized.blocks[:]), passes: m.passes.newEmpty(sized.passes[:]),
	}
	return &sized.Planner
}

// Reserve makes the next [Planner.Load] allocate enough memory for any schedule of nearly every nest,
// about 1 MB, unless p already has it.
func (p *Planner) Reserve() {
	m := &p.memory
	m.ints.reserve(48 << 10)
	m.steps.reserve(16 << 10)
	m.calls.reserve(1 << 10)
	m.bytes.reserve(16 << 10)
	m.rankedSchedules.reserve(256)
	m.candidates.reserve(128)
	m.loops.reserve(128)
	m.outerLoops.reserve(64)
	m.blocks.reserve(128)
	m.passes.reserve(2)
}

// An arena allocates zeroed slices. It takes nothing from the heap once it has served as large a plan.
type arena[E any] struct {
	chunk                   []E
	usedLength              int // of chunk
	wholeLength, peakLength int // in use in all chunks, and its maximum since the last reset
}

// allocate is not inlined, because its copies would add tens of kilobytes to every program.
//
//go:noinline
func (a *arena[E]) allocate(length int) []E {
	a.wholeLength += length
	a.peakLength = max(a.peakLength, a.wholeLength)
	if a.usedLength+length > len(a.chunk) {
		a.chunk, a.usedLength = make([]E, max(length, 4*len(a.chunk))), 0
	}
	s := a.chunk[a.usedLength : a.usedLength+length : a.usedLength+length]
	a.usedLength += length
	clear(s)
	return s
}

func (a *arena[E]) clone(s []E) []E { return append(a.allocate(len(s))[:0], s...) }

// releaseTo frees what was allocated since wholeLength had the given value.
func (a *arena[E]) releaseTo(wholeLength int) {
	a.usedLength, a.wholeLength = max(a.usedLength-(a.wholeLength-wholeLength), 0), wholeLength
}

func (a *arena[E]) reset() {
	if a.peakLength > len(a.chunk) {
		a.chunk = make([]E, a.peakLength)
	}
	a.usedLength, a.wholeLength, a.peakLength = 0, 0, 0
}

func (a *arena[E]) reserve(length int) { a.peakLength = max(a.peakLength, length) }

func (a *arena[E]) newEmpty(chunk []E) arena[E] {
	return arena[E]{chunk: chunk, peakLength: a.peakLength}
}
