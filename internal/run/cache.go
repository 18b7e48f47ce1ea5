package run

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/plan"
)

const (
	cacheSetBits  = 6
	cacheWayCount = 4
	// admissionInterval is the number of repeated misses in a full set for each small program that it admits.
	admissionInterval = 32
)

// planCache has the programs of the one-shot calls, for all goroutines. A hit writes nothing.
var planCache [1 << cacheSetBits]struct {
	hashes    [cacheWayCount]atomic.Uint32
	programs  [cacheWayCount]atomic.Pointer[Program]
	missCount atomic.Uint32 // of the nests that were candidates for admission
	// In a full set, a small nest is a candidate only if it is among the last that missed, so shapes that never repeat do not allocate.
	missedHashes    [cacheWayCount]atomic.Uint32
	missedHashCount atomic.Uint32
}

// findProgram returns the cached program of a nest. On a miss it compiles one, or returns nil if the
// cache does not admit it and isRequired is false.
func findProgram(target *plan.Target, loops []nest.Loop, operation *plan.Operation, isRequired bool) *Program {
	const multiplier = 0x9e3779b97f4a7c15
	key, count := uint64(operation.ElementBytes)+uint64(operation.Conversion.From)<<8+uint64(operation.Conversion.To)<<16, 1
	for i := range loops {
		l := &loops[i]
		key, count = bits.RotateLeft64(key, 23)+uint64(l.N)*0x10001+uint64(l.Dst)<<20+uint64(l.Src)<<40, count*l.N
	}
	hash := uint32(key * multiplier >> 32)
	set := &planCache[hash>>(32-cacheSetBits)]
	for way := range cacheWayCount {
		if set.hashes[way].Load() == hash {
			if p := set.programs[way].Load(); p != nil && p.target == target && p.operation == *operation && areLoopsEqual(p.loops, loops) {
				return p
			}
		}
	}

	isOptional, isRepeated := !isRequired && count < target.MinRetunedBytes/max(operation.ElementBytes, 1), false
	for i := range set.missedHashes {
		isRepeated = isRepeated || set.missedHashes[i].Load() == hash
	}
	if isOptional && !isRepeated && set.missCount.Load() >= cacheWayCount {
		set.missedHashes[set.missedHashCount.Add(1)%cacheWayCount].Store(hash)
		return nil
	}
	missCount := set.missCount.Add(1) - 1
	way := missCount % cacheWayCount
	if missCount >= cacheWayCount && isOptional {
		if missCount%admissionInterval != 0 {
			return nil
		}
		way = missCount / admissionInterval % cacheWayCount
	}
	p := Compile(target, loops, operation)
	set.programs[way].Store(p)
	set.hashes[way].Store(hash)
	return p
}

// areLoopsEqual compares by field. The caller has just stored them so, and a wider load would stall.
func areLoopsEqual(a, b []nest.Loop) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if x, y := &a[i], &b[i]; x.N != y.N || x.Dst != y.Dst || x.Src != y.Src || x.Index != y.Index {
			return false
		}
	}
	return true
}

// Execute is [Compile] and [Program.Run] through the plan cache. Of the calls with one small nest, only the one that
// adds it to the cache allocates.
func Execute(target *plan.Target, loops []nest.Loop, operation *plan.Operation, dst, src unsafe.Pointer, operands *kernel.Operands, workerLimit int) {
	if p := findProgram(target, loops, operation, false); p != nil {
		p.Run(dst, src, operands, workerLimit)
		return
	}
	if target == hostTarget && operation.Converter == nil && tryCopyUnplanned(dst, src, loops, operation.ElementBytes) {
		return
	}
	planner := getPlanner(target, loops, operation)
	j := newJob(dst, src, operands)
	executePass(planner.Lower(planner.ChooseMinimalSchedule()), &j, 1)
	putPlanner(planner)
}

// maxUnplannedRowCount is the number of contiguous rows, or of elements, that the plain loop moves in the time that it
// takes to plan and run a new nest.
const maxUnplannedRowCount = 3072

// tryCopyUnplanned runs the plain loop over elements without pointers, unless that is slower than planning.
func tryCopyUnplanned(dst, src unsafe.Pointer, loops []nest.Loop, size int) bool {
	rowLength, _ := splitRow(loops)
	count := nest.Nest{Loops: loops}.Count()
	if count*size > maxPlainLoopBytes || count > maxUnplannedRowCount*rowLength || len(loops) > StackRank {
		return false
	}
	var buffer [StackRank]nest.Loop
	(*PointerType)(nil).copyReordered(dst, src, buffer[:copy(buffer[:], loops)], size)
	return true
}

// Transpose is [Execute] on one worker for a row-major matrix that is not empty.
func Transpose(target *plan.Target, elementBytes int, dst, src unsafe.Pointer, rowCount, columnCount int) {
	var buffer [2]nest.Loop
	loops := buffer[:]
	if min(rowCount, columnCount) == 1 {
		loops = append(buffer[:0], nest.Loop{N: rowCount * columnCount, Dst: 1, Src: 1})
	} else {
		loops[0].N, loops[0].Dst, loops[0].Src = rowCount, 1, columnCount
		loops[1].N, loops[1].Dst, loops[1].Src = columnCount, rowCount, 1
	}
	Execute(target, loops, &plan.Operation{ElementBytes: elementBytes}, dst, src, nil, 1)
}
