// Package kernel specifies the kernels, and implements them in portable Go.
//
// A kernel works on sizes and offsets in bytes, without types or shapes. It validates nothing: the
// planner gives it offsets inside the caller's slices. Source and destination are disjoint, so a
// kernel may write a byte twice, and an edge is a last tile that overlaps the previous one.
package kernel

import (
	"unsafe"

	"github.com/strided/strided/internal/intmath"
)

// CacheLineBytes is the unit of non-temporal stores and of prefetching.
const CacheLineBytes = 64

// LaneBytes is the size of the narrowest vector. Most shuffles stay inside one lane of a wider one.
const LaneBytes = 16

// A Family is a kind of kernel. An indexed kernel does the work described below once for each of
// Args.Steps. A strided one does it at each position of Args.Inner and Args.Outer within each step.
type Family uint8

const (
	// Run copies Size contiguous bytes. The strided form copies TileY such runs, Pitch apart.
	Run Family = iota
	// Transpose copies, for all x and y, the element at SrcRows[y] + x·ElementBytes to
	// DstRows[x] + y·ElementBytes. The tables are at least as long as the tile's sides. The strided
	// form copies one tile, whose rows are Pitch apart. If Spec.Operation is set, it converts each element,
	// and ElementBytes is the size of the source's.
	Transpose
	// Split copies TileY frames of TileX packed channels to the planes at DstRows. It is strided.
	Split
	// Merge copies TileX frames from the TileY planes at SrcRows to packed channels. It is strided.
	Merge
	// Shuffle loads one vector from each of SrcRows, and stores to each of DstRows a vector of their
	// bytes, as Control specifies. The strided form has one output, at offset 0. It does that TileY times, for sources that
	// are Pitch.Src apart and consecutive destinations.
	Shuffle
	// Flush copies Size ≥ CacheLineBytes bytes, and writes whole lines with non-temporal stores. The
	// end of a row that does not fill its line stays in a [PartialLineBuffer] until the row
	// continues. Flush may read one line before and after each source row.
	Flush
	// Fence makes the non-temporal stores of this thread visible to others.
	Fence
	// Convert applies Spec.Operation to Size ≥ MinSize contiguous numbers. With a formula, aux is an
	// *[Operands].
	Convert
	// RecordShuffle runs Size iterations, which are Steps[0] apart. Each does the following for
	// i < [RecordLaneCount], in order: it loads a lane from SrcRows[i], selects its bytes by lane i of
	// Control, ORs them with lane RecordLaneCount+i, and stores the result to DstRows[i]. DstRows[0] is 0.
	RecordShuffle
	// CopySegments copies the *[SegmentRows] at aux, which has at least one row. It takes no Args.
	CopySegments
	// Gather copies the *[IndexedRuns] at aux from the table at src to the list at dst. It takes no Args.
	Gather
	// Scatter is the inverse of Gather. Of equal indices the last wins.
	Scatter
	// StoreLines copies the *[LineRun] at aux to an aligned dst, with non-temporal stores. It takes no Args.
	StoreLines
	// SplitSamples converts Size frames, a multiple of [SampleBatch], of TileX signed integers of
	// ElementBytes each to the float32 planes at DstRows. Each becomes x·scale + bias, for the two float32
	// values in Control. SplitSamples may read 4 bytes after the last frame.
	SplitSamples
	// ReduceMax reads 4·Pitch.Src bytes, a positive multiple of [ReductionBytes]. It raises each uint32 of the
	// [ReducedBytes] at dst to the greatest of those at its offset modulo ReducedBytes.
	ReduceMax
	// Move copies Size ≥ 1 bytes from offset Pitch.Src of dst to offset 0, at each position of Inner and Outer in
	// turn. It ignores src, Steps and Loop.Overlap. A row may overlap its source if it starts before it.
	Move
	// Swap is Move that exchanges the two rows, which are disjoint.
	Swap
)

// IsTensorFamily reports whether only package tensor calls the kernels of f. A [Converter] supplies them, so
// that a program which only copies links none.
func (f Family) IsTensorFamily() bool { return RecordShuffle <= f && f <= ReduceMax }

// ReadsDst reports whether the kernels of f load from their destination.
func (f Family) ReadsDst() bool { return f == Move || f == Swap || f == ReduceMax }

// The least input and the output of a [ReduceMax].
const ReductionBytes, ReducedBytes = 512, 32

// SampleBatch is the number of frames that fill a cache line of each plane of a [SplitSamples].
const SampleBatch = CacheLineBytes / 4

// RecordLaneCount is the number of lanes in an iteration of a [RecordShuffle].
const RecordLaneCount = 4

// A Func is a kernel. Unless its family specifies otherwise, aux is the base address of
// [Args.PrefetchOffsets], and is never dereferenced. For a [Flush] it is a *[PartialLineBuffer].
type Func func(dst, src, aux unsafe.Pointer, a *Args)

// A Step is an offset or a stride on both sides.
type Step struct{ Dst, Src int }

// Add returns s + count·stride.
func (s Step) Add(stride Step, count int) Step {
	return Step{s.Dst + count*stride.Dst, s.Src + count*stride.Src}
}

// A Loop of a strided kernel has Count ≥ 1 iterations. Each advances both offsets by Stride, and
// Overlap is added before the last one, unless that is also the first.
type Loop struct {
	Count           int
	Stride, Overlap Step
}

// Args are the parameters of one call.
type Args struct {
	Steps        []Step // not empty; its length is a multiple of Spec.Batch
	Inner, Outer Loop   // set by [Args.SetLoops]
	Pitch        Step
	Size         int

	// PrefetchOffsets lists the lines to prefetch. After i iterations a kernel has read the first
	// i·PrefetchRate/PrefetchRateScale entries, rounded up to a multiple of PrefetchBatchSize. An
	// iteration is a tile or a batch of steps. In a strided kernel it is one of Outer, and the rate is
	// a whole number of batches. Split and Merge do not prefetch.
	PrefetchRate    int
	PrefetchOffsets []int

	DstRows, SrcRows []int
	Control          []byte

	Slot int // the slot of the first step of a Flush, from PartialLineBuffer.FirstSlot
}

// SetLoops sets two nested loops. A kernel does not restore its offsets after the inner loop, so
// Outer.Stride is relative to where that loop ends.
func (a *Args) SetLoops(inner, outer Loop) {
	outer.Stride = outer.Stride.Add(inner.Stride, -inner.Count).Add(inner.Overlap, -min(inner.Count-1, 1))
	a.Inner, a.Outer = inner, outer
}

const (
	// MaxBatch is the greatest Spec.Batch.
	MaxBatch = 4
	// PrefetchBatchSize is the number of lines that are prefetched together.
	PrefetchBatchSize = 4
	// PrefetchRateScale is the [Args.PrefetchRate] at which one line is prefetched in each iteration.
	PrefetchRateScale = 8
)

// A Spec tells the planner what a kernel can do and what it costs.
type Spec struct {
	Name    string
	Family  Family
	Strided bool
	// NonTemporal kernels fill each cache line with consecutive non-temporal stores. Their
	// destination rows must be whole aligned lines, unless [Spec.AlignsStores], and a Fence must follow.
	NonTemporal bool
	ShuffleKind ShuffleKind // Shuffle: the format of Control

	Batch            int // steps in one iteration
	MinSize, MaxSize int // Run: the range of Args.Size

	ElementBytes int // for a Shuffle, the bytes that move together
	TileX, TileY int // elements along a source row, and along a destination row

	Inputs  int // Shuffle: len(SrcRows)
	Outputs int // Shuffle: len(DstRows), or 0 for any
	Width   int // bytes in a vector, or for a Shuffle in one step's part of it; 0 in a portable kernel

	Operation Operation // Convert, and some of Transpose

	// Cost is the weighted number of instructions in an innermost iteration. ExtraCost is added for
	// each output of a Shuffle, and for each line of a long Run.
	Cost, ExtraCost int
}

// Converts reports whether the kernel has an Operation.
func (s *Spec) Converts() bool { return s.Operation.From != 0 }

// AlignsStores reports whether a non-temporal kernel takes rows of any alignment and length.
func (s *Spec) AlignsStores() bool {
	return s.Family == Flush || s.Family == Run && s.MinSize < s.MaxSize
}

// CountPrefetchIterations returns the iterations of a call, in the sense of [Args.PrefetchOffsets].
func (s *Spec) CountPrefetchIterations(a *Args) int {
	switch count := len(a.Steps) / s.Batch; {
	case s.Family == Convert:
		return count * intmath.CeilDiv(a.Size, ConvertBatch)
	case s.Width == 0 && s.Family != Flush, s.Family == Split, s.Family == Merge:
		return 0
	case s.Strided:
		return count * a.Outer.Count
	case s.Family == Transpose:
		return count * intmath.CeilDiv(len(a.DstRows), s.TileX) * intmath.CeilDiv(len(a.SrcRows), s.TileY)
	default:
		return count
	}
}

// A Kernel is an implementation of a Spec.
type Kernel struct {
	Spec
	Func Func
}

// BytesToLineBoundary returns the number of bytes of b that precede the start of a cache line.
func BytesToLineBoundary(b []byte) int {
	return int(-uintptr(unsafe.Pointer(unsafe.SliceData(b))) % CacheLineBytes)
}
