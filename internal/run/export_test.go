package run

import (
	"time"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/plan"
)

func ExecutePass(pass *plan.Pass, dst, src unsafe.Pointer, operands *kernel.Operands, workerCount int) {
	executePass(pass, &job{dst: dst, src: src, operands: operands}, workerCount)
}

func SetClock(clock func() time.Duration, isEnabled bool) (restore func()) {
	originalClock, wasEnabled := readClock, isTuningEnabled
	readClock, isTuningEnabled = clock, isEnabled
	return func() { readClock, isTuningEnabled = originalClock, wasEnabled }
}

// GetTrial returns the schedule that a timed run of p on one worker is executing, or else the best so far.
func (p *Program) GetTrial() plan.Schedule {
	t := p.getTuner(1)
	if t.mutex.TryLock() {
		defer t.mutex.Unlock()
		return t.selector.getBest()
	}
	return t.selector.next
}

var FindProgram = findProgram
