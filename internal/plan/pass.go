package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
)

// A Pass executes one nest by one schedule. It is immutable. Its offsets are bytes from the nest's origins.
type Pass struct {
	OuterLoops []OuterLoop // the loops over blocks, innermost first
	// Blocks is indexed by the sum of RemainderBit over the outer loops that are at their last iteration.
	Blocks     []Block
	BlockCount int

	BufferBytes  int            // of each of the buffers; 0 if there are none
	BufferOrigin int            // the bytes of a buffer that precede its offset 0
	BufferCount  int            // the spaces from Buffer0 that are in use
	SlotCount    int            // of the partial line buffer
	Fence        *kernel.Kernel // nil unless the pass has non-temporal stores

	// UnalignedFallback replaces the pass if the destination does not start a cache line. It is nil if
	// any alignment will do.
	UnalignedFallback *Pass

	Schedule Schedule
	Loops    []nest.Loop // in bytes
}

// An OuterLoop iterates over blocks.
type OuterLoop struct {
	Count        int
	Strides      Offsets
	Extent       int // of a block, along the nest's loop
	Length       int // of the nest's loop
	RemainderBit int // a bit of its own if the last block has another extent, else 0
}

// Offsets locate a block in the arrays, a formula's operands and the partial line buffer.
type Offsets struct{ Dst, Src, Operand, Slot int }

// A Block is the calls that move one block, in order.
type Block []Call

// A Space is the memory that an offset of a [Call] refers to. The first four move with the block.
type Space uint8

// The spaces.
const (
	Dst Space = iota
	Src
	ScaleOrMean
	BiasOrStd
	Buffer0
	Buffer1
	FlushBuffer
	PackedScaleOrMean
	PackedBiasOrStd
	SpaceCount
)

// A Call is one call of a kernel.
type Call struct {
	Kernel *kernel.Kernel
	Args   kernel.Args

	DstSpace, SrcSpace Space
	// OperandSpace has the first operands of a formula, and the next space has the second ones. It is
	// Dst if the kernel takes none.
	OperandSpace      Space
	Dst, Src, Operand int

	// PackingKey is not 0 in a call that packs operands. Such a call can be skipped if the previous one
	// to its DstSpace had the same key and source address.
	PackingKey int
	// PlaneRows has the plane of each entry of Args.DstRows, or of Args.SrcRows if the planes are the
	// source. Each entry is an offset in its plane.
	PlaneRows []int
}

// GetSingleCall returns the only call of a pass that needs nothing else to run, or nil.
func (p *Pass) GetSingleCall() *Call {
	if p.BlockCount > 1 || len(p.Blocks[0]) > 1 || p.Fence != nil || p.Blocks[0][0].OperandSpace != Dst {
		return nil
	}
	return &p.Blocks[0][0]
}

// GetPartitionStart returns the first block of partition index of count, and BlockCount for index =
// count. Partitions have about equal sizes, though blocks do not.
func (p *Pass) GetPartitionStart(index, count int) int {
	if index >= count {
		return p.BlockCount
	}
	block, fraction := 0, float64(index)/float64(count)
	for i := len(p.OuterLoops) - 1; i >= 0; i-- {
		l := &p.OuterLoops[i]
		position := fraction * float64(l.Length)
		iteration, extent := min(int(position)/l.Extent, l.Count-1), l.Extent
		if iteration == l.Count-1 {
			extent = l.Length - iteration*l.Extent
		}
		block, fraction = block*l.Count+iteration, (position-float64(iteration*l.Extent))/float64(extent)
	}
	if fraction > 0.5 {
		block++
	}
	return block
}

// Describe returns the loops, the schedule and the blocks of p.
func (p *Pass) Describe() string {
	var b strings.Builder
	fmt.Fprintf(&b, "runs of %d bytes", p.Loops[0].N*p.Loops[0].Dst)
	for _, l := range p.Loops[1:] {
		fmt.Fprintf(&b, "\n  loop %d: dst %+d, src %+d", l.N, l.Dst, l.Src)
	}
	var names []string
	for i := range p.Blocks[0] {
		if name := p.Blocks[0][i].Kernel.Name; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	fmt.Fprintf(&b, "\n  kernels: %s\n  schedule: %v", strings.Join(names, ", "), p.Schedule)
	for _, l := range p.OuterLoops {
		fmt.Fprintf(&b, "\n  %d blocks of %d: dst %+d, src %+d", l.Count, l.Extent, l.Strides.Dst, l.Strides.Src)
	}
	if p.UnalignedFallback != nil {
		fmt.Fprintf(&b, "\n  if dst does not start a cache line: %v", p.UnalignedFallback.Schedule)
	}
	return b.String()
}
