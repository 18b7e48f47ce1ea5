package run_test

import (
	"math/rand/v2"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/strided/strided/internal/cpu"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/kernel/kerneltest"
	"github.com/strided/strided/internal/plan"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/internal/testutil"
)

// A simulatedHost runs a program on kernels that do nothing, under a clock that advances by the cost
// of the schedule in each run.
type simulatedHost struct {
	program                         *run.Program
	memory                          []byte
	getCost                         func(plan.Schedule) float64
	now, callerTime                 time.Duration
	clockReadCount, modeChangeCount int
	previous                        plan.Schedule
	hasRunStarted                   bool
}

func newSimulatedHost(t *testing.T, side, l3Bytes int, isTuningEnabled bool) *simulatedHost {
	var table []kernel.Kernel
	for _, k := range kernel.NewPortableSet().Kernels {
		table = append(table, kernel.Kernel{Spec: k.Spec})
	}
	table = append(table, kernel.Kernel{Spec: kernel.Spec{Family: kernel.Flush, Batch: 1}}, kernel.Kernel{Spec: kernel.Spec{Family: kernel.Fence}})
	h, rng := &simulatedHost{memory: testutil.NewGuardedBytes(t, 4*side*side, testutil.GuardAtStart)}, rand.New(rand.NewPCG(1, 1))
	h.setNonTemporalCost(1)
	advanceClock := func(_, _, _ unsafe.Pointer, _ *kernel.Args) {
		if h.hasRunStarted {
			return
		}
		s := h.program.GetTrial()
		cost := h.getCost(s) * (1 + 0.02*rng.Float64())
		if s.NonTemporal != h.previous.NonTemporal { // the first run in a mode is misleadingly fast
			cost, h.modeChangeCount = cost/3, h.modeChangeCount+1
		}
		h.now, h.previous, h.hasRunStarted = h.now+time.Duration(cost*1e6), s, true
	}
	for i := range table {
		table[i].Width, table[i].Func = kernel.LaneBytes, advanceClock
	}
	t.Cleanup(run.SetClock(func() time.Duration {
		h.clockReadCount++
		return h.now
	}, isTuningEnabled))
	target := &plan.Target{Kernels: kernel.NewSet("simulated", 1, table), Profile: cpu.NewProfile(32<<10, 512<<10, l3Bytes)}
	h.program = run.Compile(target, testutil.NewTransposeNest(4, side, side).Loops, &plan.Operation{ElementBytes: 4})
	h.previous = h.program.GetTrial()
	return h
}

func (h *simulatedHost) run(count int) {
	for range count {
		h.now, h.hasRunStarted = h.now+h.callerTime, false
		h.program.Run(unsafe.Pointer(&h.memory[0]), unsafe.Pointer(&h.memory[0]), nil, 1)
	}
}

func (h *simulatedHost) setNonTemporalCost(cost float64) {
	h.getCost = func(s plan.Schedule) float64 {
		if s.NonTemporal {
			return cost
		}
		return 1
	}
}

func TestTunerCorrectsWrongProfileWithin20Runs(t *testing.T) {
	for side, l3Bytes := range map[int]int{1000: 1 << 20, 1024: 4 << 20, 1400: 256 << 20, 2800: 1 << 20} {
		h := newSimulatedHost(t, side, l3Bytes, true)
		// The host contradicts the estimate, whichever stores that chose.
		isFirstNonTemporal := h.program.GetTrial().NonTemporal
		h.setNonTemporalCost(map[bool]float64{true: 3, false: 0.5}[isFirstNonTemporal])
		h.run(20)
		assert.NotEqual(t, isFirstNonTemporal, h.program.GetTrial().NonTemporal, "side = %d, l3Bytes = %d", side, l3Bytes)
	}
}

func TestTunerFollowsChangingHost(t *testing.T) {
	h := newSimulatedHost(t, 1000, 32<<20, true)
	for _, cost := range []float64{2, 0.5, 2} {
		h.setNonTemporalCost(cost)
		h.run(1200)
		assert.Equal(t, cost < 1, h.program.GetTrial().NonTemporal)
	}
	assert.Less(t, h.modeChangeCount, 50, "trials are expected to be rare")
}

func TestTunerSearchesSoonAfterItsScheduleSlows(t *testing.T) {
	h := newSimulatedHost(t, 1000, 32<<20, true)
	h.setNonTemporalCost(1.5)
	h.run(2500)
	h.getCost = func(s plan.Schedule) float64 { return map[bool]float64{true: 1.5, false: 3}[s.NonTemporal] }
	h.run(30)
	assert.True(t, h.program.GetTrial().NonTemporal)
}

func TestTunerPenalizesNonTemporalStoresWithinL3IfTheCallerMayRead(t *testing.T) {
	for callerTime, expected := range map[time.Duration]bool{0: true, time.Millisecond: false} {
		h := newSimulatedHost(t, 1000, 32<<20, true)
		h.callerTime = callerTime
		h.setNonTemporalCost(0.9)
		h.run(200)
		assert.Equal(t, expected, h.program.GetTrial().NonTemporal, "callerTime = %v", callerTime)
	}
}

func TestTunerDescendsThroughNeighbors(t *testing.T) {
	h := newSimulatedHost(t, 1000, 32<<20, true)
	h.getCost = func(s plan.Schedule) float64 { // no shape of the profile has both properties
		return map[bool]float64{true: 0.7, false: 1}[s.BufferSrc] * map[bool]float64{true: 0.8, false: 1}[s.BlocksAlongSrc]
	}
	h.run(250)
	assert.InDelta(t, 0.56, h.getCost(h.program.GetTrial()), 1e-9)
}

func TestSmallAndUntunedProgramsReadNoClock(t *testing.T) {
	for side, isTuningEnabled := range map[int]bool{32: true, 1000: false} {
		h := newSimulatedHost(t, side, 32<<20, isTuningEnabled)
		h.run(2000)
		assert.Zero(t, h.clockReadCount)
	}
}

func TestSharedProgramIsExactWhileItTunes(t *testing.T) {
	n, target := testutil.NewTransposeNest(4, 270, 301), *run.GetHostTarget()
	target.TuningDelayBytes = 0
	program, src, expected := run.Compile(&target, n.Loops, &plan.Operation{ElementBytes: 4}), make([]uint32, n.SrcSpan), make([]uint32, n.DstSpan)
	n.VisitElements(func(to, from, _ int) { src[from], expected[to] = uint32(from), uint32(from) })
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			dst := make([]uint32, n.DstSpan)
			for range testutil.ReduceIfShort(200) {
				clear(dst)
				program.Run(unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]), nil, 2)
				assert.NoError(t, kerneltest.CompareBytes(run.NewArray(expected).GetBytes(), run.NewArray(dst).GetBytes()))
			}
		})
	}
	group.Wait()
}

func TestTunerRarelyAdoptsSlowerScheduleUnderNoise(t *testing.T) {
	rng, changeCount := rand.New(rand.NewPCG(2, 2)), 0
	for range 20 {
		h := newSimulatedHost(t, 1000, 32<<20, true)
		first := h.program.GetTrial()
		h.getCost = func(s plan.Schedule) float64 {
			if s.NonTemporal {
				return 4
			}
			return map[bool]float64{true: 1, false: 1.02}[s == first] * (1 + 0.05*rng.ExpFloat64())
		}
		if h.run(300); h.program.GetTrial() != first {
			changeCount++
		}
	}
	assert.LessOrEqual(t, changeCount, 3)
}
