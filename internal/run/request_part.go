package run

import (
	"math"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/layout"
)

// This file serves the calls that consist of several copies, and so resolve overlap beforehand.

// MaxScratchBytes is a size that make accepts, with the rounding of [GetBuffer].
const MaxScratchBytes = min(math.MaxInt, 1<<47) / 2

// ViewsMayAlias reports whether two views, which are not empty, may address a common byte.
func (r *Request) ViewsMayAlias(to, from *layout.Layout) bool {
	return r.rangesOverlap(to, from) && r.blockedViewsMayAlias(to, from)
}

// ExecuteDisjointNest runs a nest in normal form that moves at least one byte. Its destination is
// disjoint from its source and from the operands. The request has no ZeroPad, and any formula is uniform.
func (r *Request) ExecuteDisjointNest(n *nest.Nest) {
	count := n.Count()
	r.prepareDisjoint(count)
	r.executeNest(n, count)
	r.operands.release()
}

func (r *Request) prepareDisjoint(count int) {
	if r.Operation.ElementBytes = r.Dst.ElementBytes; r.Formula.Kind != 0 {
		r.prepareAxisOperands(count)
	}
}

// CountWorkers returns the number of goroutines for count elements that the caller divides among them.
func (r *Request) CountWorkers(count int) int {
	if r.WorkerLimit == 1 {
		return 1
	}
	byteCount, fits := intmath.MulChecked(count, max(r.Dst.ElementBytes, r.Src.ElementBytes))
	if !fits {
		byteCount = math.MaxInt
	}
	return CountWorkers(&hostTarget.Tuning, byteCount, r.WorkerLimit)
}

// ParallelForRanges is [ParallelFor] with the range of blocks of each partition.
func ParallelForRanges(workerCount, blockCount int, runRange func(first, end int)) {
	ParallelFor(workerCount, blockCount, func(index, count int) {
		getStart := func(index int) int { return int(int64(blockCount) * int64(index) / int64(count)) }
		runRange(getStart(index), getStart(index+1))
	})
}

// MinLargeBytes is the size below which a call runs on one worker, and one call of the builtin copy is
// short enough for the garbage collector to wait.
const MinLargeBytes = 256 << 10

// PrefersBuiltinCopy reports whether a call that writes byteCount bytes in long rows gains nothing from
// workers or non-temporal stores.
func PrefersBuiltinCopy(byteCount, workerLimit int) bool {
	return !PrefersNonTemporalStores(byteCount) && CountWorkers(&hostTarget.Tuning, byteCount, workerLimit) == 1
}

// CopyPreemptibly is the builtin copy, which cannot be preempted, in chunks.
func CopyPreemptibly(dst, src []byte) {
	for start := 0; start < len(dst); start += MinLargeBytes {
		copyChunk(dst[start:min(start+MinLargeBytes, len(dst))], src[start:])
	}
}

// copyChunk is not inlined, because its prologue is where the garbage collector can stop a copy.
//
//go:noinline
func copyChunk(dst, src []byte) { copy(dst, src) }

// GetTileBytes returns the size of the data that several copies complete while it is in the cache. It
// leaves most of L2 to their other sides and to prefetched lines.
func GetTileBytes() int { return hostTarget.L2Bytes / 8 }
