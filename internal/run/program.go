package run

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/plan"
)

// A Program is one planned nest. Goroutines may share it.
type Program struct {
	target     *plan.Target
	loops      []nest.Loop
	operation  plan.Operation
	byteCount  int
	loopBuffer [4]nest.Loop // saves an allocation at low rank

	pass *plan.Pass // nil if the nest has planes that no kernel can address
	// singleCall is set if one kernel call is all of the final pass.
	singleCall atomic.Pointer[plan.Call]
	isTuned    bool
	// tuners select the schedule for runs that may use one worker, and several. Each is made by the
	// first such run.
	tuners [2]atomic.Pointer[tuner]
}

// retainedPlanner survives garbage collections and changes of processor, unlike the pool's contents. So
// the trials of a warm program do not allocate.
var (
	retainedPlanner atomic.Pointer[plan.Planner]
	planners        = sync.Pool{New: func() any { return new(plan.Planner) }}
)

// getPlanner returns a planner that has loaded a nest. The caller returns it with putPlanner.
func getPlanner(target *plan.Target, loops []nest.Loop, operation *plan.Operation) *plan.Planner {
	planner := retainedPlanner.Swap(nil)
	if planner == nil {
		planner = planners.Get().(*plan.Planner)
	}
	planner.Load(target, loops, operation)
	return planner
}

func putPlanner(planner *plan.Planner) {
	if !retainedPlanner.CompareAndSwap(nil, planner) {
		planners.Put(planner)
	}
}

// Compile plans a nest. loops is in normal form and moves at least one element; its strides count
// elements, and Index counts the operands of a formula. Neither loops nor operation is retained.
func Compile(target *plan.Target, loops []nest.Loop, operation *plan.Operation) *Program {
	p := &Program{target: target, operation: *operation}
	p.loops = append(p.loopBuffer[:0], loops...)
	planner := p.loadPlanner()
	p.byteCount = planner.GetByteCount()
	if schedule, ok := chooseFirstSchedule(planner); ok {
		p.pass = p.lowerRetained(planner, schedule)
		p.isTuned = isTuningEnabled && p.byteCount >= target.MinTunedBytes && operation.Indirection != plan.IndirectSteps
		if !p.isTuned {
			p.singleCall.Store(p.pass.GetSingleCall())
		}
	}
	putPlanner(planner)
	return p
}

func (p *Program) loadPlanner() *plan.Planner { return getPlanner(p.target, p.loops, &p.operation) }

// lowerRetained returns a pass in memory of its own. It lowers twice, the first time to learn the size.
func (p *Program) lowerRetained(planner *plan.Planner, schedule plan.Schedule) *plan.Pass {
	planner.Load(p.target, p.loops, &p.operation)
	planner.Lower(schedule)
	owner := planner.NewSizedPlanner()
	owner.Load(p.target, p.loops, &p.operation)
	return owner.Lower(schedule)
}

// Run executes p on at most workerLimit goroutines; 0 means GOMAXPROCS. dst, src and operands point
// at the nest's origins. operands is nil without a formula.
func (p *Program) Run(dst, src unsafe.Pointer, operands *kernel.Operands, workerLimit int) {
	if c := p.singleCall.Load(); c != nil {
		c.Kernel.Func(dst, src, nil, &c.Args)
		return
	}
	j := newJob(dst, src, operands)
	p.runJob(&j, workerLimit)
}

func (p *Program) runJob(j *job, workerLimit int) {
	if !p.isTuned {
		executePass(p.pass, j, CountWorkers(&p.target.Tuning, p.byteCount, workerLimit))
		return
	}
	workerCount := p.countParallelWorkers(workerLimit)
	p.getTuner(workerCount).run(j, workerCount)
}

// countParallelWorkers returns the number of goroutines of a tuned run that uses several, or 1 if it may not.
func (p *Program) countParallelWorkers(workerLimit int) int {
	if workerLimit == 1 || p.byteCount < p.target.MinRetunedBytes {
		return 1
	}
	return min(max(p.byteCount/p.target.BytesPerWorker, 2), resolveWorkerLimit(workerLimit))
}

func (p *Program) getTuner(workerCount int) *tuner {
	slot := &p.tuners[min(workerCount-1, 1)]
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, newTuner(p, workerCount > 1))
	}
	return slot.Load()
}

// GetSingleCall returns the kernel call that is all of p, or nil. A caller may make it in place of
// Run, with a nil aux.
func (p *Program) GetSingleCall() *plan.Call { return p.singleCall.Load() }

// Describe returns the loops, the schedule and the number of workers that p runs with at present.
func (p *Program) Describe(workerLimit int) string {
	pass, workerCount := p.pass, CountWorkers(&p.target.Tuning, p.byteCount, workerLimit)
	if p.isTuned {
		workerCount = p.countParallelWorkers(workerLimit)
		t, planner := p.getTuner(workerCount), p.loadPlanner()
		defer putPlanner(planner)
		t.mutex.Lock()
		best := t.selector.getBest()
		t.mutex.Unlock()
		if pass = planner.Lower(best); !best.Parallel {
			workerCount = 1
		}
	}
	return fmt.Sprintf("%d bytes in %v\n  workers: %d", p.byteCount, pass.Describe(), min(workerCount, pass.BlockCount))
}

// ListCandidates returns at most count programs that each run one schedule, without tuning. They are
// in the order of their estimates.
func (p *Program) ListCandidates(count int) (candidates []*Program) {
	planner := p.loadPlanner()
	defer putPlanner(planner)
	for _, s := range planner.AppendShortlist(nil, count) {
		pass := p.lowerRetained(planner, s.Schedule)
		fixed := &Program{target: p.target, byteCount: p.byteCount, pass: pass}
		fixed.singleCall.Store(pass.GetSingleCall())
		candidates = append(candidates, fixed)
	}
	return candidates
}
