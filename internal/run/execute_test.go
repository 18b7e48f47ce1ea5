package run_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	_ "github.com/strided/strided" // sets the host's target
	"github.com/strided/strided/asm"
	"github.com/strided/strided/internal/cpu"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/kernel/kerneltest"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/plan"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/internal/testutil"
)

const line = kernel.CacheLineBytes

// listKernelSets returns the host's kernels, the portable ones, and references for every instruction set.
var listKernelSets = sync.OnceValue(func() map[string]*kernel.Set {
	sets := map[string]*kernel.Set{"host": run.GetHostTarget().Kernels, "generic": kernel.NewPortableSet(), "typed": kernel.NewTypedSet[[5]byte]()}
	if !testing.Short() {
		for name, specs := range asm.ListCopySpecs() {
			sets["reference_"+name] = kerneltest.NewReferenceSet(name, specs)
		}
	}
	return sets
})

// forEachKernelSet reduces caseCount for the slow reference kernels.
func forEachKernelSet(t *testing.T, caseCount int, test func(t *testing.T, set *kernel.Set, f *fixture, rng *rand.Rand)) {
	f := newFixture(t)
	for _, name := range slices.Sorted(maps.Keys(listKernelSets())) {
		t.Run(name, func(t *testing.T) {
			rng, count := rand.New(rand.NewPCG(5, uint64(len(name)))), testutil.ReduceIfShort(caseCount)
			if name != "host" {
				count /= 4
			}
			for range count {
				test(t, listKernelSets()[name], f, rng)
			}
		})
	}
}

// drawTarget shrinks the caches, so that small nests take the paths of large ones.
func drawTarget(rng *rand.Rand, set *kernel.Set) *plan.Target {
	target := &plan.Target{Kernels: set, Profile: cpu.NewProfile(0, 0, 0)}
	if rng.IntN(4) > 0 {
		target.Profile = cpu.NewProfile(64, 64, 64<<(20*rng.IntN(2)))
		target.MinBlockBytes, target.SubBlockBytes = 1<<rng.IntN(15), 256<<rng.IntN(7)
		target.InterleavedBytes = 64 << rng.IntN(7)
	}
	return target
}

func drawSchedule(rng *rand.Rand, planner *plan.Planner) plan.Schedule {
	schedules := slices.Collect(planner.ListSchedules())
	for {
		s := schedules[rng.IntN(len(schedules))]
		drawBool := func() bool { return rng.IntN(3) == 0 }
		s.BlockShape = cpu.BlockShape{
			SrcRowBytes: 16 << rng.IntN(10), DstRowBytes: 16 << rng.IntN(10), TilesAlongSrc: drawBool(), BlocksAlongSrc: drawBool(),
			BufferSrc: drawBool(), BufferDst: drawBool(), NonTemporal: drawBool(), Prefetch: drawBool(), Interleaved: rng.IntN(2) == 0,
		}
		if s.Parallel = drawBool(); planner.Legalize(&s) {
			return s
		}
	}
}

// A fixture has a destination and a random source between guard pages.
type fixture struct {
	dst, src []byte
	runCount int
}

func newFixture(t *testing.T) *fixture {
	const byteCount = 8 << 20
	allocate := func() []byte {
		return unsafe.Slice(&testutil.NewGuardedBytes(t, byteCount-1, testutil.GuardAtStart)[0], byteCount)
	}
	f := &fixture{dst: allocate(), src: allocate()}
	_, _ = rand.NewChaCha8([32]byte{}).Read(f.src)
	return f
}

func (f *fixture) drawNest(rng *rand.Rand, set *kernel.Set) testutil.SizedNest {
	for {
		n := testutil.DrawNest(rng, set.Granularity*min(set.Granularity-1, 1), []int{300, 4 << 10, 4 << 10, 30 << 10, 30 << 10, 300 << 10}[rng.IntN(6)])
		if max(n.DstSpan, n.SrcSpan) < len(f.src)/8/max(n.ElementBytes, 4) {
			return n
		}
	}
}

// getSource returns bytes that touch the guard page before them and the one after them, in turn.
func (f *fixture) getSource(byteCount int) []byte {
	if f.runCount++; f.runCount%2 == 0 {
		return f.src[len(f.src)-byteCount:]
	}
	return f.src[:byteCount]
}

// compare calls execute with a zeroed destination at each offset from a cache line.
func (f *fixture) compare(expected []byte, execute func(dst unsafe.Pointer), misalignments ...int) error {
	for _, misalignment := range misalignments {
		padded := slices.Concat(make([]byte, misalignment), expected, make([]byte, 2*line))
		actual := f.dst[:len(padded)]
		clear(actual)
		execute(unsafe.Pointer(&actual[misalignment]))
		if err := kerneltest.CompareBytes(padded, actual); err != nil {
			return fmt.Errorf("dst at offset %d of a line: %w", misalignment, err)
		}
	}
	return nil
}

func (f *fixture) checkCopy(n testutil.SizedNest, execute func(dst, src unsafe.Pointer), misalignments ...int) error {
	size := n.ElementBytes
	src, expected := f.getSource(n.SrcSpan*size), make([]byte, n.DstSpan*size)
	n.VisitElements(func(to, from, _ int) { copy(expected[to*size:][:size], src[from*size:]) })
	return f.compare(expected, func(dst unsafe.Pointer) { execute(dst, unsafe.Pointer(&src[n.Src*size])) }, misalignments...)
}

func TestEveryScheduleEqualsPlainLoop(t *testing.T) {
	var planner plan.Planner
	forEachKernelSet(t, 1600, func(t *testing.T, set *kernel.Set, f *fixture, rng *rand.Rand) {
		n := f.drawNest(rng, set)
		planner.Load(drawTarget(rng, set), n.Loops, &plan.Operation{ElementBytes: n.ElementBytes})
		first, _ := planner.ChooseSchedule(1)
		for _, s := range []plan.Schedule{first, planner.ChooseMinimalSchedule(), drawSchedule(rng, &planner), drawSchedule(rng, &planner)} {
			pass, workerCount, misalignments := planner.Lower(s), 1+rng.IntN(2)*rng.IntN(5), []int{rng.IntN(line)}
			if s.NonTemporal {
				misalignments = append(misalignments, 0)
			}
			require.NoError(t, f.checkCopy(n, func(dst, src unsafe.Pointer) { run.ExecutePass(pass, dst, src, nil, workerCount) }, misalignments...), "%v\n%v", n, pass.Describe())
		}
	})
}

// A non-temporal store faults unless it is aligned. Few drawn nests have the aligned rows that let a kernel
// issue such stores itself, so these have a side of whole lines, and a side of any length.
func TestDirectNonTemporalSchedulesEqualPlainLoop(t *testing.T) {
	var planner plan.Planner
	forEachKernelSet(t, 400, func(t *testing.T, set *kernel.Set, f *fixture, rng *rand.Rand) {
		if set.Flush == nil {
			return
		}
		size, sides := 1<<rng.IntN(9), []int{[]int{2, 3, 4, 64}[rng.IntN(4)], 1}
		sides[1] = 1 + rng.IntN(128<<10/size/sides[0])
		rng.Shuffle(2, func(i, j int) { sides[i], sides[j] = sides[j], sides[i] })
		n := testutil.NewTransposeNest(size, sides[0], sides[1])
		planner.Load(drawTarget(rng, set), n.Loops, &plan.Operation{ElementBytes: size})
		for range 4 {
			s := drawSchedule(rng, &planner)
			if s.NonTemporal, s.BufferDst = true, false; planner.Legalize(&s) && !s.BufferDst {
				pass := planner.Lower(s)
				require.NoError(t, f.checkCopy(n, func(dst, src unsafe.Pointer) { run.ExecutePass(pass, dst, src, nil, 1) }, 0), "%v\n%v", n, pass.Describe())
			}
		}
	})
}

// Matrices smaller than a tile fall to other kernels, so their sizes are swept through the planner.
func TestSmallMatricesEqualPlainLoop(t *testing.T) {
	forEachKernelSet(t, 6000, func(t *testing.T, set *kernel.Set, f *fixture, rng *rand.Rand) {
		size := max(set.Granularity, []int{1, 1, 2, 3, 4, 6, 8, 12, 16}[rng.IntN(9)]/set.Granularity*set.Granularity)
		rowCount, columnCount, padding := 1+rng.IntN(8<<rng.IntN(5)), 1+rng.IntN(8<<rng.IntN(4)), rng.IntN(2)*rng.IntN(4)
		n := testutil.NewSizedNest(size, nest.Loop{N: rowCount, Dst: 1, Src: columnCount + padding}, nest.Loop{N: columnCount, Dst: rowCount + rng.IntN(2)*padding, Src: 1})
		target := &plan.Target{Kernels: set, Profile: cpu.NewProfile(0, 0, 0)}
		require.NoError(t, f.checkCopy(n, func(dst, src unsafe.Pointer) {
			run.Execute(target, n.Loops, &plan.Operation{ElementBytes: size}, dst, src, nil, 1)
		}, rng.IntN(line)), "%v", n)
	})
}

func TestEveryConversionScheduleEqualsPlainLoop(t *testing.T) {
	var planner plan.Planner
	forEachKernelSet(t, 600, func(t *testing.T, set *kernel.Set, f *fixture, rng *rand.Rand) {
		if set.Granularity > 1 {
			return
		}
		n, operandCount := f.drawNest(rng, set), 1
		for i := range n.Loops {
			if rng.IntN(4) == 0 {
				n.Loops[i].Index, operandCount = operandCount, operandCount*n.Loops[i].N
			}
		}
		scales, biases := make([]float32, operandCount), make([]float32, operandCount)
		for i := range scales {
			scales[i], biases[i] = float32(rng.IntN(9)), float32(rng.IntN(99))
		}
		conversion := kernel.Conversion{From: kernel.Uint8, To: kernel.Uint16, Formula: kernel.Affine}
		src, expected := f.getSource(n.SrcSpan), make([]uint16, n.DstSpan)
		n.VisitElements(func(to, from, index int) { expected[to] = uint16(float32(src[from])*scales[index] + biases[index]) })

		planner.Load(drawTarget(rng, set), n.Loops, &plan.Operation{Converter: plan.NewConverter(new(kernel.Converter)), Conversion: conversion})
		pass, workerCount := planner.Lower(drawSchedule(rng, &planner)), 1+rng.IntN(3)
		operands := &kernel.Operands{ScaleOrMean: unsafe.Pointer(&scales[0]), BiasOrStd: unsafe.Pointer(&biases[0])}
		require.NoError(t, f.compare(run.NewArray(expected).GetBytes(), func(dst unsafe.Pointer) {
			run.ExecutePass(pass, dst, unsafe.Pointer(&src[n.Src]), operands, workerCount)
		}, 0, 2*rng.IntN(line/2)), "%v\n%v", n, pass.Describe())
	})
}

func TestEveryConvertingTransposeScheduleEqualsPlainLoop(t *testing.T) {
	testConvertingTransposes[float32, float64](t, kernel.Float32, kernel.Float64)
	testConvertingTransposes[float64, float32](t, kernel.Float64, kernel.Float32)
}

func testConvertingTransposes[D, S float32 | float64](t *testing.T, to, from kernel.Type) {
	var planner plan.Planner
	var request run.Request
	request.SetConversion(to, from)
	f, rng := newFixture(t), rand.New(rand.NewPCG(7, 7))
	for range testutil.ReduceIfShort(300) {
		x, y, batchCount := 2+rng.IntN(8<<rng.IntN(5)), 2+rng.IntN(8<<rng.IntN(5)), 2+rng.IntN(2)
		srcPitch, dstPitch, sign := x+rng.IntN(2), y+rng.IntN(2), 1-2*rng.IntN(2)
		n := testutil.NewSizedNest(from.Size(), nest.Loop{N: y, Dst: 1, Src: srcPitch}, nest.Loop{N: x, Dst: dstPitch, Src: sign},
			nest.Loop{N: batchCount, Dst: x * dstPitch, Src: y * srcPitch})
		src, expected := unsafe.Slice((*S)(unsafe.Pointer(&f.getSource(n.SrcSpan * from.Size())[0])), n.SrcSpan), make([]D, n.DstSpan)
		for i := range src {
			src[i] = S(rng.Float64())
		}
		n.VisitElements(func(to, from, _ int) { expected[to] = D(src[from]) })
		planner.Load(drawTarget(rng, run.GetHostTarget().Kernels), n.Loops, &request.Operation)
		pass, workerCount := planner.Lower(drawSchedule(rng, &planner)), 1+rng.IntN(3)
		require.NoError(t, f.compare(run.NewArray(expected).GetBytes(), func(dst unsafe.Pointer) {
			run.ExecutePass(pass, dst, unsafe.Pointer(&src[n.Src]), nil, workerCount)
		}, 0, 8*rng.IntN(line/8)), "%v\n%v", n, pass.Describe())
	}
}

// A program may recover from a fault in mapped memory, on any worker. The lines that the failed copy
// had yet to write must not be written by the next copy.
func TestFaultReachesCallerAndLeavesNoPendingLines(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("needs guard pages")
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	n, f := testutil.NewTransposeNest(4, 501, 301), newFixture(t)
	var planner plan.Planner
	planner.Load(run.GetHostTarget(), n.Loops, &plan.Operation{ElementBytes: 4})
	s, _ := planner.ChooseSchedule(1)
	s.BlockShape = cpu.BlockShape{SrcRowBytes: 128, DstRowBytes: 128, BufferDst: true, NonTemporal: planner.Kernels.Flush != nil}
	pass := planner.Lower(s)

	truncated := testutil.NewGuardedBytes(t, 4*n.SrcSpan-100, testutil.GuardAtEnd)
	copy(truncated, bytes.Repeat([]byte{1}, len(truncated)))
	for _, workerCount := range []int{1, 2, 8, 8, 8} {
		failedDst := make([]byte, 4*n.DstSpan)
		func() {
			defer func() { assert.Implements(t, (*interface{ Addr() uintptr })(nil), recover()) }()
			run.ExecutePass(pass, unsafe.Pointer(&failedDst[0]), unsafe.Pointer(&truncated[0]), nil, workerCount)
		}()
		clear(failedDst)
		require.NoError(t, f.checkCopy(n, func(dst, src unsafe.Pointer) { run.ExecutePass(pass, dst, src, nil, 1) }, 0))
		assert.NoError(t, kerneltest.CompareBytes(make([]byte, len(failedDst)), failedDst))
	}
}
