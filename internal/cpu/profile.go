// Package cpu describes a processor to the planner: its cache geometry, and the tuned numbers
// of schedules.
//
// The costs only rank schedules. They choose the first run of a copy and the order of the trials
// that follow, so a CPU on which they are wrong loses a few runs and not its steady speed.
package cpu

// A Level is where the data of a copy is found.
type Level int

// The levels. Data in the first-level cache has no memory cost.
const (
	L2 Level = iota
	L3
	Memory
	LevelCount
)

// A Profile is what the planner knows about a CPU.
type Profile struct {
	L1Bytes, L2Bytes, L3Bytes int
	L1Ways                    int
	// L1WayBytes is the distance between addresses that map to one set.
	L1WayBytes int
	// StreamCount is the number of rows that the hardware prefetchers follow at once.
	StreamCount int

	Costs

	// BlockShapes are the shapes that the planner proposes for each kernel.
	BlockShapes []BlockShape
	// MinBlockBytes amortizes the Go code between two kernel calls.
	MinBlockBytes int
	// MinParallelBlockCount keeps the time short in which one worker waits for another's last block.
	MinParallelBlockCount int
	// MaxBufferedBlockBytes keeps a buffered or prefetched block, and the next one, in the cache.
	MaxBufferedBlockBytes int
	// SubBlockBytes is the part of a block that passes through a buffer in L1 at once.
	SubBlockBytes int
	// MaxTableLength keeps the table of an indexed kernel in L1.
	MaxTableLength int
	// MinFlushedRowBytes is the shortest row for which buffered non-temporal stores are faster.
	MinFlushedRowBytes int
	// InterleavedStreamCount and InterleavedBytes are the least source rows and the size of a sub-block
	// with [BlockShape.Interleaved].
	InterleavedStreamCount, InterleavedBytes int
	// MaxPrefetchedRunBytes is the longest run that the hardware prefetchers do not cover.
	MaxPrefetchedRunBytes int

	Tuning
}

// Costs are in cycles, for each cache line unless their names say otherwise.
type Costs struct {
	Levels [LevelCount]LevelCosts

	InstructionCycles          float64 // for each unit of a kernel's Cost
	OuterLoopCycles            float64 // for each iteration of a strided kernel's outer loop
	StepCycles                 float64 // for each step of a strided kernel or a transpose
	TableStepCycles            float64 // for each batch of steps of a shuffle or an indexed run kernel
	UnalignedStoreCycles       float64 // for each store that is not aligned to its size
	SplitLineStoreCycles       float64 // for each such store of a whole line, which always spans two
	CallCycles                 float64 // for each kernel call
	IndexedCallCycles          float64 // more for each call of an indexed transpose
	BufferCycles               float64 // to copy a line to or from a buffer
	BufferRowCycles            float64 // for each row of that copy
	PrefetchCycles             float64 // to issue a prefetch
	SrcConflicts, DstConflicts ConflictCosts
	// AliasCycles applies if each load has the offset in a page of a recent store, and so waits for it.
	AliasCycles float64
	// RevisitCycles applies for each further sweep over a line that has left L1.
	RevisitCycles float64
	// LargeBlockCycles applies for each L2Bytes of a block that is buffered or prefetched.
	LargeBlockCycles float64
	// InterleavedGain is the fraction of the time of lines in memory that interleaving saves.
	InterleavedGain float64
	// UsableL3Fraction is the part of L3 that other cores and machines leave to a copy.
	UsableL3Fraction float64
	// SerialFraction is the part of the lesser of computation and memory time that the greater does not hide.
	SerialFraction float64
}

// ConflictCosts apply if the rows in use exceed a set of L1.
type ConflictCosts struct {
	// PartialCycles applies each time that a kernel returns to a line that it used in part.
	PartialCycles float64
	// UnalignedCycles applies for a line that two tiles share.
	UnalignedCycles float64
	// L2Cycles applies for each L2Bytes that the rows would occupy if all sets were as full as theirs.
	L2Cycles float64
}

// LevelCosts are the costs of data at one level.
type LevelCosts struct {
	Read, PrefetchedRead, Write, NonTemporalWrite AccessCosts
}

// AccessCosts are the costs of one kind of access.
type AccessCosts struct {
	LineCycles    float64 // in a long contiguous segment
	SegmentCycles float64 // to start a segment
	ResumeCycles  float64 // to continue a segment that the previous block left
	// ScatterCycles is added for each line and each doubling of the rows in use beyond half of
	// StreamCount. For non-temporal stores it is for each doubling of the rows in one cache set, and for
	// prefetched reads for each doubling of the lines that are prefetched at once.
	ScatterCycles float64
}

// A BlockShape gives the contiguous bytes that a block should have on each side, and how it is traversed.
type BlockShape struct {
	SrcRowBytes, DstRowBytes int
	// TilesAlongSrc and BlocksAlongSrc make the innermost loop over tiles, and over blocks, follow
	// the source's rows instead of the destination's. A buffered block with TilesAlongSrc is one sub-block.
	TilesAlongSrc, BlocksAlongSrc bool

	BufferSrc   bool // copy each block to a buffer, and read it from there
	BufferDst   bool // write to a buffer, and copy that to the destination
	NonTemporal bool
	Prefetch    bool // prefetch the source of the next block
	// Interleaved moves short sub-blocks that read several sequential streams, from several parts of the block
	// if needed. The hardware prefetchers run only about a kilobyte ahead in each stream.
	Interleaved bool
}

// Tuning limits the selection of schedules at run time, and the use of workers.
type Tuning struct {
	// MinTunedBytes is the smallest copy that reads the clock.
	MinTunedBytes int
	// TuningDelayBytes are copied before the first trial, which amortizes the search for candidates.
	TuningDelayBytes int
	// MinRetunedBytes is the smallest copy that repeats its trials later, and that tries a second worker.
	MinRetunedBytes int
	// MinRetuneRunCount and MaxRetuneRunCount bound the runs between those repetitions.
	MinRetuneRunCount, MaxRetuneRunCount int
	// MinRetuneDelayBytes are also copied between them, which amortizes the lowering of each timed run.
	MinRetuneDelayBytes int
	// ShortlistLength is the number of schedules that are tried for their estimates alone. Short runs try twice as many.
	ShortlistLength int
	// MinGain is the fraction of the time that a schedule must save to replace the current one.
	MinGain float64
	// CachedNonTemporalPenalty is added to the time of non-temporal stores, as a fraction, while the
	// data fits L3. The next reader of the destination pays it.
	CachedNonTemporalPenalty float64
	// ParallelPenalty is added likewise to the time of several workers.
	ParallelPenalty float64
	// BytesPerWorker is the least work that amortizes waking an idle thread, about 20 µs in a virtual machine.
	BytesPerWorker int
}

// Unlimited is a row length that no block reaches.
const Unlimited = 1 << 20

// NewProfile returns the profile for cache sizes in bytes. A size that is not positive is unknown.
// An unknown L3 is assumed to be large, which errs toward ordinary stores.
func NewProfile(l1Bytes, l2Bytes, l3Bytes int) Profile {
	getKnown := func(size, fallback int) int {
		if size <= 0 {
			return fallback
		}
		return size
	}
	// A larger cache is distributed over many cores, and to one of them hardly faster than memory.
	const maxUsefulL3Bytes = 32 << 20
	return Profile{
		L1Bytes: getKnown(l1Bytes, 32<<10), L2Bytes: getKnown(l2Bytes, 1<<20), L3Bytes: min(getKnown(l3Bytes, maxUsefulL3Bytes), maxUsefulL3Bytes),
		L1Ways: 8, L1WayBytes: 4 << 10, StreamCount: 32,
		Costs: defaultCosts, BlockShapes: defaultBlockShapes,
		MinBlockBytes: 16 << 10, MinParallelBlockCount: 16, MaxBufferedBlockBytes: 192 << 10, SubBlockBytes: 16 << 10, MaxTableLength: 1024,
		MinFlushedRowBytes: 128, MaxPrefetchedRunBytes: 1024, InterleavedStreamCount: 4, InterleavedBytes: 4 << 10,
		Tuning: Tuning{
			MinTunedBytes: 8 << 10, TuningDelayBytes: 4 << 20, MinRetunedBytes: 128 << 10,
			MinRetuneRunCount: 64, MaxRetuneRunCount: 16 << 10, MinRetuneDelayBytes: 128 << 20, ShortlistLength: 12,
			MinGain: 0.02, CachedNonTemporalPenalty: 0.2, ParallelPenalty: 0.1, BytesPerWorker: 1792 << 10,
		},
	}
}
