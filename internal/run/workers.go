package run

import (
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/strided/strided/internal/cpu"
	"github.com/strided/strided/internal/kernel"
)

// partitionsPerWorker lets the running workers take over from one that starts late or is descheduled.
const partitionsPerWorker = 16

// maxSpinTime is about the cost of blocking a thread and waking it.
const maxSpinTime = 30 * time.Microsecond

// CountWorkers returns the number of goroutines to use on byteCount bytes without a measurement. It
// is at most workerLimit, or GOMAXPROCS if that is 0.
func CountWorkers(tuning *cpu.Tuning, byteCount, workerLimit int) int {
	if usefulCount := byteCount / tuning.BytesPerWorker; usefulCount > 1 && workerLimit != 1 {
		return min(usefulCount, resolveWorkerLimit(workerLimit))
	}
	return 1
}

func resolveWorkerLimit(workerLimit int) int {
	if workerLimit == 0 {
		return runtime.GOMAXPROCS(0)
	}
	return workerLimit
}

// ParallelFor divides blockCount blocks into count partitions, and calls runPartition(index, count)
// once for each, on the caller's goroutine and workerCount-1 others. Each worker runs a contiguous
// range of them, so that a repeated call finds them in its cache, and then steals from the ends of the others.
//
// A panic on any worker, such as a fault under [debug.SetPanicOnFault], reaches the caller after all
// workers have stopped.
func ParallelFor(workerCount, blockCount int, runPartition func(index, count int)) {
	g := getWorkerGroup()
	g.run(workerCount, blockCount, runPartition)
	workerGroups.Put(g)
}

// A workerGroup runs one ParallelFor at a time. It is pooled with its function values, so that
// starting a goroutine does not allocate.
type workerGroup struct {
	runPartition  func(index, count int)
	workers       []*worker // the first is the caller
	allWorkers    []*worker
	rangeLength   int
	panicsOnFault bool
	firstPanic    atomic.Pointer[any]

	// isInBurst is set if the call followed the previous one within maxSpinTime. Only then do
	// the goroutines wait that long for the next call before they exit.
	isInBurst   atomic.Bool
	lastCallEnd time.Duration // from clockOrigin; a pooled time.Time would link all its methods

	placeholder    sync.WaitGroup
	runPlaceholder func()

	// sharedPass is on the heap, so that the caller's job can stay on its stack.
	sharedPass       sharedPass
	runPassPartition func(index, count int)
}

// A worker has a range of partitions, and at most one goroutine.
type worker struct {
	claimedCount, stolenCount atomic.Int32
	state                     atomic.Int32
	// mutex is held in the state running. Unlike a channel or a WaitGroup, it may be shared by
	// goroutines of different [testing/synctest] bubbles.
	mutex sync.Mutex
	serve func()
	_     [kernel.CacheLineBytes]byte
}

// The states of a worker. The caller enters and revokes assigned, and the goroutine makes the other transitions.
const (
	exited = iota
	idle
	assigned
	running
)

var workerGroups sync.Pool

func getWorkerGroup() *workerGroup {
	g, isPooled := workerGroups.Get().(*workerGroup)
	if !isPooled {
		g = new(workerGroup)
		g.runPlaceholder, g.runPassPartition = g.placeholder.Done, g.sharedPass.runPartition
	}
	return g
}

// run leaves g unfit for another call if it panics.
func (g *workerGroup) run(workerCount, blockCount int, runPartition func(index, count int)) {
	workerCount = min(workerCount, blockCount)
	for len(g.allWorkers) < workerCount {
		w, index := new(worker), len(g.allWorkers)
		w.serve, g.allWorkers = func() { g.serve(w, index) }, append(g.allWorkers, w)
	}
	g.runPartition, g.workers, g.rangeLength = runPartition, g.allWorkers[:workerCount], min(partitionsPerWorker, blockCount/workerCount)
	for _, w := range g.workers {
		w.claimedCount.Store(0)
		w.stolenCount.Store(0)
	}
	g.panicsOnFault = debug.SetPanicOnFault(false)
	debug.SetPanicOnFault(g.panicsOnFault)
	g.isInBurst.Store((time.Since(clockOrigin) - g.lastCallEnd).Abs() < maxSpinTime)
	g.runWorkers()
	if value := g.firstPanic.Load(); value != nil {
		panic(*value)
	}
	g.runPartition, g.lastCallEnd = nil, time.Since(clockOrigin)
}

func (g *workerGroup) runWorkers() {
	defer g.joinWorkers() // also in a panic: a caller that recovers may unmap what the others still use
	hasNewGoroutine := false
	for _, w := range g.workers[1:] {
		if w.state.Swap(assigned) == exited {
			hasNewGoroutine = true
			go w.serve()
		}
	}
	// The scheduler reserves the newest goroutine for this thread, and lets others steal it only after
	// a sleep. An empty goroutine takes that slot, and runs at once.
	if hasNewGoroutine {
		g.placeholder.Add(1)
		go g.runPlaceholder()
		g.placeholder.Wait()
	}
	g.runPartitions(0)
}

// joinWorkers revokes the call from the workers that have not started it, and waits for the others.
func (g *workerGroup) joinWorkers() {
	for _, w := range g.workers[1:] {
		w.state.CompareAndSwap(assigned, idle)
	}
	for _, w := range g.workers[1:] {
		// A caller that blocks resumes on the worker's core, away from the data in its cache.
		if !w.spinWhile(running) {
			w.mutex.Lock()
			w.mutex.Unlock() //nolint:staticcheck // the lock is the wait
		}
	}
}

// spinWhile reports whether w leaves state within maxSpinTime. It also counts its iterations,
// since the clock of a synctest bubble stands still.
func (w *worker) spinWhile(state int32) bool {
	const maxIterationCount = 4096
	start := time.Now()
	for i := 0; w.state.Load() == state; i++ {
		if i == maxIterationCount || time.Since(start) > maxSpinTime {
			return false
		}
	}
	return true
}

// serve is the goroutine of a worker.
func (g *workerGroup) serve(w *worker, index int) {
	for {
		g.runAssignedCall(w, index)
		if (!g.isInBurst.Load() || !w.spinWhile(idle)) && w.state.CompareAndSwap(idle, exited) {
			return
		}
	}
}

func (g *workerGroup) runAssignedCall(w *worker, index int) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !w.state.CompareAndSwap(assigned, running) {
		return
	}
	defer func() {
		if value := recover(); value != nil {
			g.firstPanic.CompareAndSwap(nil, new(value))
		}
		w.state.Store(idle)
	}()
	debug.SetPanicOnFault(g.panicsOnFault)
	g.runPartitions(index)
}

func (g *workerGroup) runPartitions(self int) {
	for i := range g.workers {
		owner := (self + i) % len(g.workers)
		w := g.workers[owner]
		for index := 0; g.firstPanic.Load() == nil && int(w.claimedCount.Add(1)) <= g.rangeLength; index++ {
			if owner != self {
				index = g.rangeLength - int(w.stolenCount.Add(1))
			}
			g.runPartition(owner*g.rangeLength+index, len(g.workers)*g.rangeLength)
		}
	}
}
