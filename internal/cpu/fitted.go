package cpu

// These tables were fitted on an AMD Zen 3, to the times of tens to hundreds of schedules on each of
// 1,200 permutations of 16 bytes to 220 MB of random data. The shapes are those that together came closest to the
// best time of each permutation. Those for data in the caches come first, because a small copy
// estimates only the first few. An AccessCosts lists line, segment, resume and scatter cycles.

var defaultCosts = Costs{
	Levels: [LevelCount]LevelCosts{
		L2: {
			Read:             AccessCosts{0.059, 3.4, 0.33, 0.13},
			PrefetchedRead:   AccessCosts{0.8, 1, 1.7, 0.1},
			Write:            AccessCosts{0.11, 5.9, 0.18, 0.0095},
			NonTemporalWrite: AccessCosts{3.2, 5.6, 4.5, 0.1},
		},
		L3: {
			Read:             AccessCosts{0.5, 1.3, 1.8, 0.088},
			PrefetchedRead:   AccessCosts{0.79, 1.1, 0.29, 0.1},
			Write:            AccessCosts{1.1, 0.82, 2, 0.004},
			NonTemporalWrite: AccessCosts{4, 0.75, 4.8, 4.3},
		},
		Memory: {
			Read:             AccessCosts{2.6, 13, 7.2, 1.2},
			PrefetchedRead:   AccessCosts{0.1, 18, 0.06, 1.9},
			Write:            AccessCosts{7.7, 6.5, 6.2, 0.089},
			NonTemporalWrite: AccessCosts{2.6, 8, 2.5, 1.3},
		},
	},
	InstructionCycles:    0.1,
	OuterLoopCycles:      2,
	StepCycles:           1,
	TableStepCycles:      1,
	UnalignedStoreCycles: 0.04,
	SplitLineStoreCycles: 1.5, // assumed, since Zen 3 has no such store
	CallCycles:           40,
	IndexedCallCycles:    20,
	BufferCycles:         1.7,
	BufferRowCycles:      1.2,
	PrefetchCycles:       0.23,
	SrcConflicts:         ConflictCosts{1.3, 0.21, 0.99},
	DstConflicts:         ConflictCosts{1.6, 0.22, 2.9},
	AliasCycles:          11,
	RevisitCycles:        0.56,
	LargeBlockCycles:     1.5,
	InterleavedGain:      0.13,
	UsableL3Fraction:     0.67,
	SerialFraction:       0.9,
}

var defaultBlockShapes = []BlockShape{
	{SrcRowBytes: Unlimited, DstRowBytes: Unlimited, TilesAlongSrc: true, BlocksAlongSrc: true},
	{SrcRowBytes: Unlimited, DstRowBytes: 128, BlocksAlongSrc: true},
	{SrcRowBytes: Unlimited, DstRowBytes: Unlimited},
	{SrcRowBytes: 4096, DstRowBytes: 512, TilesAlongSrc: true},
	{SrcRowBytes: 512, DstRowBytes: Unlimited, TilesAlongSrc: true},
	{SrcRowBytes: 256, DstRowBytes: 512, BufferSrc: true},
	{SrcRowBytes: Unlimited, DstRowBytes: 128, TilesAlongSrc: true, BlocksAlongSrc: true},
	{SrcRowBytes: 128, DstRowBytes: Unlimited, TilesAlongSrc: true},
	{SrcRowBytes: 128, DstRowBytes: 1024, TilesAlongSrc: true, BlocksAlongSrc: true},
	{SrcRowBytes: 64, DstRowBytes: 1024, TilesAlongSrc: true},
	{SrcRowBytes: 256, DstRowBytes: 256, BlocksAlongSrc: true},
	{SrcRowBytes: 512, DstRowBytes: 4096, BlocksAlongSrc: true},
	{SrcRowBytes: 2048, DstRowBytes: 1024, TilesAlongSrc: true},
	{SrcRowBytes: 128, DstRowBytes: 512, TilesAlongSrc: true, BufferDst: true},
	{SrcRowBytes: 256, DstRowBytes: 128, BlocksAlongSrc: true, BufferSrc: true},
	{SrcRowBytes: 512, DstRowBytes: 512, TilesAlongSrc: true, BufferDst: true},
	{SrcRowBytes: Unlimited, DstRowBytes: Unlimited, TilesAlongSrc: true, Interleaved: true},
	{SrcRowBytes: Unlimited, DstRowBytes: Unlimited, TilesAlongSrc: true, Interleaved: true, NonTemporal: true},
	{SrcRowBytes: 2048, DstRowBytes: 64, Prefetch: true},
	{SrcRowBytes: 4096, DstRowBytes: 64, NonTemporal: true},
	{SrcRowBytes: 512, DstRowBytes: 512, TilesAlongSrc: true, BlocksAlongSrc: true, Prefetch: true, NonTemporal: true},
	{SrcRowBytes: 1024, DstRowBytes: 512, TilesAlongSrc: true, BufferDst: true, NonTemporal: true},
	{SrcRowBytes: 64, DstRowBytes: 512, TilesAlongSrc: true, BlocksAlongSrc: true, BufferDst: true, Prefetch: true, NonTemporal: true},
	{SrcRowBytes: Unlimited, DstRowBytes: Unlimited, NonTemporal: true},
	{SrcRowBytes: 2048, DstRowBytes: 256, TilesAlongSrc: true, BufferDst: true, NonTemporal: true},
	{SrcRowBytes: 512, DstRowBytes: 512, TilesAlongSrc: true, BufferSrc: true, BufferDst: true, NonTemporal: true},
	{SrcRowBytes: 256, DstRowBytes: 1024, Prefetch: true, NonTemporal: true},
	{SrcRowBytes: 1024, DstRowBytes: 1024, TilesAlongSrc: true, BlocksAlongSrc: true, BufferDst: true, Prefetch: true, NonTemporal: true},
	{SrcRowBytes: 256, DstRowBytes: 1024, TilesAlongSrc: true, BlocksAlongSrc: true, BufferDst: true, Prefetch: true, NonTemporal: true},
	{SrcRowBytes: 1024, DstRowBytes: 256, BufferDst: true, Prefetch: true, NonTemporal: true},
	{SrcRowBytes: 2048, DstRowBytes: 256, TilesAlongSrc: true, BlocksAlongSrc: true, Prefetch: true, NonTemporal: true},
	{SrcRowBytes: Unlimited, DstRowBytes: 64, TilesAlongSrc: true, NonTemporal: true},
	{SrcRowBytes: Unlimited, DstRowBytes: 128, TilesAlongSrc: true, BlocksAlongSrc: true, NonTemporal: true},
	{SrcRowBytes: 32768, DstRowBytes: 2048, NonTemporal: true},
	{SrcRowBytes: 16384, DstRowBytes: 512, Prefetch: true, NonTemporal: true},
}
