// Package plan turns a loop nest into a [Pass]: the kernel calls of each block, and the loops over
// blocks. It accesses no data.
//
// Planning has three steps. [Planner.ListSchedules] proposes schedules, each of which contains every
// decision. [Planner.EstimateCycles] ranks them. [Planner.Lower] builds the pass of one, and decides nothing.
//
// A schedule defines three nested sets of loop extents. The tile is what a kernel moves in one
// iteration. The block is the unit of prefetching, of preemption and of the division among workers.
// The sub-block is the part of a block that passes through a buffer at once.
package plan

import (
	"github.com/strided/strided/internal/cpu"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
)

// A Target is the kernels and the CPU to plan for.
type Target struct {
	Kernels *kernel.Set
	cpu.Profile
}

// An Operation is what a pass does to each element. It is part of the key of a cached plan.
type Operation struct {
	// ElementBytes is the size of an element that is copied unchanged. A conversion ignores it.
	ElementBytes int
	// Converter is nil for a plain copy. Otherwise it supplies the kernels of Conversion.
	Converter  Converter
	Conversion kernel.Conversion
	// InPlace is set if each element of a conversion is written to the address that it is read from.
	InPlace bool
	// KeepCached is set if the destination is read next, which rules out non-temporal stores while
	// it fits the cache.
	KeepCached bool
	// TotalBytesLog2 is not 0 if the nest is a part of a call that writes about that many bytes.
	TotalBytesLog2 uint8
	// Indirection is the loop whose offsets come with each call.
	Indirection Indirection
}

// An Indirection is a kind of loop whose offsets are not known to the planner.
type Indirection uint8

const (
	// IndirectSteps is an outermost loop, which is not in the nest. The pass has no prefetches and no
	// non-temporal stores.
	IndirectSteps Indirection = iota + 1
	// IndirectPlanes is the loop of a plain copy that has an Index; see [Call.PlaneRows].
	IndirectPlanes
)

// A Converter plans conversions. The interface keeps their code and kernels out of programs that only copy.
type Converter interface {
	AppendSteps(steps []kernel.Operation, c kernel.Conversion) []kernel.Operation
	FindKernel(operation kernel.Operation, rowLength int) *kernel.Kernel
	FindTranspose(operation kernel.Operation) *kernel.Kernel
	FindTensorKernel(family kernel.Family, elementBytes, tileX int, nonTemporal bool) *kernel.Kernel
	lowerSubBlock(l *lowering, e extents) []Call
}

// NewConverter returns the converter that uses the given kernels.
func NewConverter(kernels *kernel.Converter) Converter { return converter{kernels} }

type converter struct{ *kernel.Converter }

func (converter) lowerSubBlock(l *lowering, e extents) []Call { return l.lowerConversion(e) }

// A Planner plans one nest at a time. It owns the memory of what it returns, and reuses that for the
// next nest. The zero value is ready for [Planner.Load].
type Planner struct {
	problem
	memory memory
}

// A problem is a nest in bytes, with what is derived from it alone. It does not change once loaded.
type problem struct {
	*memory
	*Target
	Operation

	// In a copy, loop 0 is the bytes that are contiguous on both sides. In a conversion it has one iteration.
	loops          []nest.Loop
	fullExtents    extents
	dst, src       operandStrides
	formulaStrides []int // through a formula's operands
	unitBytes      int   // of one iteration of loop 0, on the wider side
	planeLoop      int   // or 0

	x, y       fusedAxis // the loops that are contiguous in the source, and in the destination
	candidates []kernelCandidate
	steps      []kernel.Operation // of a conversion
}

// Load starts the planning of a nest in normal form that moves at least one element. Its strides
// count elements. Load invalidates all that p has returned.
func (p *Planner) Load(target *Target, loops []nest.Loop, operation *Operation) {
	p.memory.reset()
	p.load(&p.memory, target, loops, operation)
}

// GetByteCount returns the bytes of the nest's elements, on the wider side.
func (p *problem) GetByteCount() int { return p.fullExtents.getVolume() * p.unitBytes }

func (p *problem) load(m *memory, target *Target, loops []nest.Loop, operation *Operation) {
	p.memory, p.Target, p.Operation, p.planeLoop, p.steps, p.candidates = m, target, *operation, 0, nil, nil
	dstBytes, srcBytes, operandBytes := p.ElementBytes, p.ElementBytes, 0
	first := nest.Loop{N: p.ElementBytes, Dst: 1, Src: 1}
	if p.Converter != nil {
		p.steps = p.Converter.AppendSteps(m.operations.allocate(maxConversionStepCount)[:0], p.Conversion)
		dstBytes, srcBytes, operandBytes = p.Conversion.To.Size(), p.Conversion.From.Size(), p.Conversion.OperandBytes()
		first = nest.Loop{N: 1, Dst: dstBytes, Src: srcBytes}
	} else if len(loops) > 0 && loops[0].Dst == 1 && loops[0].Src == 1 {
		first.N, loops = first.N*loops[0].N, loops[1:]
	}

	n := len(loops) + 1
	p.loops, p.unitBytes = m.loops.allocate(n), max(first.Dst, first.Src)
	p.loops[0] = first
	for i := range loops {
		l := &loops[i]
		p.loops[i+1] = nest.Loop{N: l.N, Dst: l.Dst * dstBytes, Src: l.Src * srcBytes, Index: l.Index * operandBytes}
		if l.Index != 0 && p.Indirection == IndirectPlanes {
			p.planeLoop = i + 1
		}
	}
	ints := m.ints.allocate(6 * n)
	p.fullExtents, p.formulaStrides = ints[:n], ints[n:2*n]
	p.dst, p.src = operandStrides{ints[2*n : 3*n], ints[3*n : 4*n], first.Dst}, operandStrides{ints[4*n : 5*n], ints[5*n:], first.Src}
	for i := range p.loops {
		l := &p.loops[i]
		p.fullExtents[i], p.formulaStrides[i], p.dst.strides[i], p.src.strides[i] = l.N, l.Index, l.Dst, l.Src
		p.dst.order[i], p.src.order[i] = i, i
	}
	intmath.SortBy(p.src.order[1:], func(i *int) int { return intmath.Abs(p.src.strides[*i]) })
	if p.Converter == nil {
		p.x, p.y = p.findFusedAxes(0)
	} else {
		p.loadConversionCandidate()
	}
}

const maxConversionStepCount = 8

// getRunBytes returns the bytes of a copy that are contiguous on both sides.
func (p *problem) getRunBytes() int { return p.fullExtents[0] }
