package run

import (
	"math/bits"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/strided/strided/internal/plan"
)

var isTuningEnabled = strings.ToUpper(strings.TrimSpace(os.Getenv("STRIDED_TUNE"))) != "OFF"

// readClock returns a monotonic time. Tests replace it.
var readClock = func() time.Duration { return time.Since(clockOrigin) }

var clockOrigin = time.Now()

// A tuner runs a program, and times some of those runs to find its fastest schedule.
type tuner struct {
	program *Program
	// published is what runs without timing. It changes only when a search ends.
	published atomic.Pointer[publishedPass]
	// untimedRunCount is the number of runs until the next search.
	untimedRunCount atomic.Int64
	// slowRunCount is the number of consecutive runs that exceeded maxDuration.
	slowRunCount atomic.Int32
	isFinal      atomic.Bool
	// maxDuration is the time of a run beyond which another mode may be faster, or 0 if runs are not monitored.
	maxDuration atomic.Int64

	mutex      sync.Mutex // held for a timed run; other runs do not wait for it
	selector   selector
	lastRunEnd time.Duration // of the last timed run
	initial    publishedPass
}

type publishedPass struct {
	pass       *plan.Pass
	singleCall *plan.Call
	isParallel bool
}

func (p *publishedPass) countWorkers(parallelCount int) int {
	if p.isParallel {
		return parallelCount
	}
	return 1
}

func newTuner(p *Program, allowsWorkers bool) *tuner {
	isParallel := allowsWorkers && CountWorkers(&p.target.Tuning, p.byteCount, 2) > 1
	t := &tuner{program: p, initial: publishedPass{p.pass, p.pass.GetSingleCall(), isParallel}}
	t.selector.init(p.target, p.byteCount, withParallel(p.pass.Schedule, isParallel), allowsWorkers)
	t.published.Store(&t.initial)
	// The memory of the trials is allocated now, and not in the runs of a warm program.
	if p.byteCount >= p.target.MinRetunedBytes {
		getPassBuffer(smallPassBufferBytes).Put()
		getPassBuffer(largePassBufferBytes).Put()
	}
	planner := p.loadPlanner()
	planner.Reserve()
	planner.Load(p.target, p.loops, &p.operation)
	putPlanner(planner)
	// The first run is never timed, since it may fault in the destination's pages.
	t.untimedRunCount.Store(int64(max(p.target.TuningDelayBytes/p.byteCount, 1)))
	return t
}

// run executes the job, on parallelCount goroutines if several are faster than one.
func (t *tuner) run(j *job, parallelCount int) {
	if !t.isFinal.Load() && t.untimedRunCount.Add(-1) < 0 && t.mutex.TryLock() {
		t.runTimed(j, parallelCount)
		return
	}
	switch p, maxDuration := t.published.Load(), time.Duration(t.maxDuration.Load()); {
	case p.singleCall != nil && j.planes == nil:
		p.singleCall.Kernel.Func(j.dst, j.src, nil, &p.singleCall.Args)
	case maxDuration == 0:
		executePass(p.pass, j, p.countWorkers(parallelCount))
	default:
		start := readClock()
		if executePass(p.pass, j, p.countWorkers(parallelCount)); readClock()-start <= maxDuration {
			t.slowRunCount.Store(0)
		} else if t.slowRunCount.Add(1) == maxSlowRunCount {
			t.untimedRunCount.Store(0)
		}
	}
}

// maxSlowRunCount slow runs in a row start a search early. It raises maxDuration, so a slower host causes only one.
const maxSlowRunCount = 6

// runTimed lowers its schedule in pooled memory, so that only the winner of a search allocates.
func (t *tuner) runTimed(j *job, parallelCount int) {
	defer t.mutex.Unlock()
	p, s := t.program, &t.selector
	callerTime := readClock() - t.lastRunEnd
	planner := p.loadPlanner()
	defer putPlanner(planner)
	c := s.selectNext(planner)
	trial := publishedPass{pass: planner.Lower(c), isParallel: c.Parallel}
	start := readClock()
	executePass(trial.pass, j, trial.countWorkers(parallelCount))
	if t.lastRunEnd = readClock(); s.record(planner, t.lastRunEnd-start, callerTime) {
		return
	}

	best := s.getBest()
	if published := t.published.Load(); best != withParallel(published.pass.Schedule, published.isParallel) {
		pass := p.lowerRetained(planner, best)
		t.published.Store(&publishedPass{pass, pass.GetSingleCall(), best.Parallel})
	}
	if hint := getStoreHint(planner); hint != nil && s.hasComparedStoreModes() {
		if hint.Store(prefersTemporal); best.NonTemporal {
			hint.Store(prefersNonTemporal)
		}
	}
	t.untimedRunCount.Store(int64(s.retuneRunCount))
	t.maxDuration.Store(int64(s.getMaxDuration()))
	t.slowRunCount.Store(0)
	if p.byteCount < p.target.MinRetunedBytes {
		t.isFinal.Store(true)
		p.singleCall.Store(t.published.Load().singleCall)
	}
}

// storeHints remember which kind of store won the last search in each class of nests, so that a new
// nest starts with it. A class is copies or conversions of about one size.
var storeHints [2][bits.UintSize + 1]atomic.Int32

const prefersTemporal, prefersNonTemporal = 1, 2

func getStoreHint(planner *plan.Planner) *atomic.Int32 {
	if planner.Target != hostTarget || planner.KeepCached {
		return nil
	}
	class := &storeHints[0]
	if planner.Converter != nil {
		class = &storeHints[1]
	}
	return &class[max(bits.Len(uint(planner.GetByteCount())), int(planner.TotalBytesLog2)+1)]
}

func chooseFirstSchedule(planner *plan.Planner) (plan.Schedule, bool) {
	nonTemporalFactor := 1.0
	if hint := getStoreHint(planner); hint != nil {
		nonTemporalFactor = [...]float64{1, prefersTemporal: 1.3, prefersNonTemporal: 1 / 1.3}[hint.Load()]
	}
	return planner.ChooseSchedule(nonTemporalFactor)
}
