package strided_test

import (
	"bytes"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

func TestWarmCallsDoNotAllocate(t *testing.T) {
	testutil.SkipIfRaceDetector(t)
	for _, c := range []struct{ shape, order []int }{
		{[]int{4, 4}, []int{1, 0}},
		{[]int{100, 131}, []int{1, 0}},
		{[]int{1000, 1003}, []int{1, 0}},
		{[]int{50, 70, 3}, []int{2, 0, 1}},
		{[]int{50, 70, 3}, []int{1, 0, 2}},
		{[]int{2, 3, 4, 5}, []int{3, 1, 0, 2}},
		{[]int{3, 2, 4, 2, 3, 2, 5, 2}, []int{6, 3, 0, 7, 2, 5, 1, 4}},
		{slices.Repeat([]int{4}, 8), []int{7, 6, 5, 4, 3, 2, 1, 0}},
	} {
		from := layout.RowMajor(c.shape...).Transpose(c.order...)
		to, flipped := getRowMajor(from), from.Flip(0)
		dst, src := make([]float32, from.Count()), make([]float32, from.Count())
		plan, err := strided.NewPlan[float32](to, from, strided.Workers(1))
		require.NoError(t, err)
		for name, call := range map[string]func() error{
			"Run":       func() error { return plan.Run(dst, src) },
			"Copy":      func() error { return strided.Copy(dst, to, src, flipped, strided.Workers(1)) },
			"Permute":   func() error { return strided.Permute(dst, src, c.shape, c.order, strided.Workers(1)) },
			"Transpose": func() error { return strided.Transpose(dst, src, c.shape[0], len(src)/c.shape[0], strided.Workers(1)) },
		} {
			assert.Zero(t, testing.AllocsPerRun(10, func() { err = call() }), "%s %v %v", name, c.shape, c.order)
			assert.NoError(t, err)
		}
	}
}

func TestLiteralShapesDoNotEscape(t *testing.T) {
	testutil.SkipIfRaceDetector(t)
	dst, src := make([]float32, 24), make([]float32, 24)
	var err error
	assert.Zero(t, testing.AllocsPerRun(10, func() { err = strided.Permute(dst, src, []int{2, 3, 4}, []int{2, 0, 1}) }))
	assert.NoError(t, err)
}

// CI sets STRIDED_EXPECT_ISA to the kernels that it must test.
func TestISA(t *testing.T) {
	possible := map[string][]string{"amd64": {"avx2", "avx512"}, "arm64": {"neon"}}[runtime.GOARCH]
	assert.Contains(t, append(possible, "generic"), strided.ISA())
	if expected := os.Getenv("STRIDED_EXPECT_ISA"); expected != "" {
		assert.Equal(t, expected, strided.ISA())
	}
}

// A kernel that rewrote the old value of an adjacent element would undo another goroutine's write.
func TestGoroutinesFillInterleavedViews(t *testing.T) {
	const rows, cols, lanes = 37, 67, 2
	for _, run := range []int{1, 3, 20} {
		memory, allocation := make([]byte, rows*cols*lanes*run), layout.RowMajor(rows, cols, lanes, run)
		var wg sync.WaitGroup
		for lane := range lanes {
			wg.Go(func() {
				to := allocation.Select(2, lane)
				sources := []layout.Layout{getRowMajor(to), layout.ColumnMajor(rows, cols, run), layout.RowMajor().Broadcast(rows, cols, run)}
				for round := range 120 / run {
					src := slices.Repeat([]byte{byte(round)}, to.Count())
					assert.NoError(t, strided.Copy(memory, to, src, sources[round%len(sources)]))
					for i := lane * run; i < len(memory); i += lanes * run {
						if string(memory[i:i+run]) != string(src[:run]) {
							t.Errorf("runs of %d: lane %d lost round %d at byte %d", run, lane, round, i)
							return
						}
					}
				}
			})
		}
		wg.Wait()
	}
}

// runConcurrently calls f repeatedly on another goroutine until the test ends, and counts the calls.
func runConcurrently(t *testing.T, f func()) *atomic.Int64 {
	var calls atomic.Int64
	var wg sync.WaitGroup
	wg.Go(func() {
		for ; t.Context().Err() == nil; calls.Add(1) {
			f()
			runtime.Gosched()
		}
	})
	t.Cleanup(wg.Wait)
	return &calls
}

// Each string is reachable from one slice at a time, so a move that the garbage collector missed would free it.
func TestPointersSurviveConcurrentGC(t *testing.T) {
	const n = 64
	text := func(i int) string { return strings.Repeat(strconv.Itoa(i), 6) }
	data := make([]string, n*n)
	for i := range data {
		data[i] = text(i)
	}
	collections := runConcurrently(t, runtime.GC)
	for round := 0; round < 30 || collections.Load() < 10; round++ {
		other := make([]string, n*n)
		planes := slices.Collect(slices.Chunk(other, n))
		require.NoError(t, strided.Transpose(other, data, n, n))
		clear(data)
		require.NoError(t, strided.Transpose(other, other, n, n))
		require.NoError(t, strided.Interleave(data, planes))
		clear(other)
		require.NoError(t, strided.Deinterleave(planes, data))
		data = other
		for i := range 200 { // reuses any memory that was freed
			runtime.KeepAlive(text(-i))
		}
		runtime.Gosched()
	}
	for i, actual := range data {
		require.Equal(t, text(i), actual)
	}
}

// The profiler's signals arrive inside kernels, and both it and the tracer follow frame pointers.
func TestCopiesUnderProfilerAndTracer(t *testing.T) {
	if pprof.StartCPUProfile(io.Discard) == nil { // else go test has started it
		defer pprof.StopCPUProfile()
	}
	if trace.Start(io.Discard) == nil {
		defer trace.Stop()
	}
	runConcurrently(t, func() { time.Sleep(time.Millisecond); runtime.GC() })
	for _, kind := range viewKinds {
		from := kind.view(67, 203)
		src := fillRandom(make([]byte, from.Span()*kind.size), 1)
		actual, expected := make([]byte, from.Count()*kind.size), make([]byte, from.Count()*kind.size)
		copyReference(kind.size, expected, getRowMajor(from), src, from)
		for start := time.Now(); time.Since(start) < 10*time.Millisecond; {
			clear(actual)
			require.NoError(t, callsByElementBytes[kind.size].copy(actual, getRowMajor(from), src, from))
			requireSameBytes(t, expected, actual, kind.name)
		}
	}
}

// callAtDepth calls f with the given number of stack frames beneath it.
//
//go:noinline
func callAtDepth(frames int, f func()) byte {
	var padding [100]byte
	if frames == 0 {
		f()
		return 0
	}
	padding[frames%len(padding)] = callAtDepth(frames-1, f)
	return padding[0]
}

// At some depth the stack of a new goroutine grows, and so moves, in the middle of each call.
func TestCopiesWhileTheStackMoves(t *testing.T) {
	empty := layout.New(8, []int{0, 3}, []int{3, 1})
	for frames := range 300 {
		var wg sync.WaitGroup
		wg.Go(func() {
			callAtDepth(frames, func() { assert.NoError(t, strided.Copy[float32](nil, empty, nil, empty)) })
		})
		wg.Go(func() {
			callAtDepth(frames, func() {
				var dst, src, expected [17 * 19]uint16
				for i := range src {
					src[i], expected[i%19*17+i/19] = uint16(i), uint16(i)
				}
				assert.NoError(t, strided.Transpose(dst[:], src[:], 17, 19))
				assert.NoError(t, strided.Transpose(src[:], src[:], 17, 19))
				assert.True(t, dst == expected && src == expected)
			})
		})
		wg.Wait()
	}
}

func TestWorkersExitWithCall(t *testing.T) {
	const n = 1500
	require.NoError(t, strided.Transpose(make([]float64, n*n), make([]float64, n*n), n, n, strided.Workers(8)))
	// A worker that has reported completion may not have exited yet.
	assert.Eventually(t, func() bool {
		stacks := make([]byte, 1<<20)
		return !bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("/strided/internal/"))
	}, time.Minute, time.Millisecond)
}

func TestSmallCallsDoNotRetainLargeScratch(t *testing.T) {
	copyMismatched := func(side int) {
		to, from := layout.RowMajorBlockLinear(side, side, 7, 7, 0), layout.ColumnMajorBlockLinear(side, side, 8, 8, 0)
		require.NoError(t, strided.Copy(make([]uint64, to.Capacity()), to, make([]uint64, from.Capacity()), from))
	}
	measureHeapBytes := func() int {
		for range 4 {
			copyMismatched(300)
			runtime.GC()
		}
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := measureHeapBytes()
	copyMismatched(1500) // through 18 MB of scratch
	assert.Less(t, measureHeapBytes()-before, 8<<20)
}

func TestCallsWithNewViewsDoNotAllocate(t *testing.T) {
	testutil.SkipIfRaceDetector(t)
	dst, src, halves := make([]float32, 1<<15), make([]float32, 1<<15), make([]strided.Float16, 1<<15)
	planes, scale, bias := slices.Collect(slices.Chunk(src[:3000], 1000)), make([]float32, 40), []float32{1}
	morton := layout.Morton(127, 127)
	buildView := func() layout.Layout { return layout.RowMajor(50, 60).Subview([]int{1, 2}, []int{30, 40}).Flip(0) }
	for name, call := range map[string]func() error{
		"Copy":        func() error { return strided.Copy(dst, layout.ColumnMajor(30, 40), src, buildView()) },
		"CopyToDense": func() error { return strided.CopyToDense(dst, src, buildView().Transpose()) },
		"Fill":        func() error { return strided.Fill(dst, buildView(), 1) },
		"Convert": func() error {
			return strided.Convert(halves, layout.RowMajor(30, 40), src, buildView(), strided.Affine(1, scale, bias))
		},
		"Write": func() error { _, err := strided.Write(io.Discard, src, buildView()); return err },
		"blocked": func() error {
			return strided.Copy(dst, layout.RowMajorInterleaved(30, 40, 8, 0), src, buildView(), strided.ZeroPad())
		},
		"Morton": func() error { return strided.Copy(dst, morton, src, layout.RowMajor(127, 127)) },
		"shift":  func() error { return strided.Copy(src, buildView().WithOffset(2000), src, buildView()) },
		"flip": func() error {
			return strided.Copy(src, layout.RowMajor(128, 256), src, layout.RowMajor(128, 256).Flip(0))
		},
		"reversal": func() error {
			return strided.Copy(src, layout.RowMajor(len(src)), src, layout.RowMajor(len(src)).Flip(0))
		},
		"overlapping transpose": func() error {
			return strided.Copy(src, layout.RowMajor(128, 256), src, layout.ColumnMajor(128, 256))
		},
		"Interleave":   func() error { return strided.Interleave(dst, planes) },
		"Deinterleave": func() error { return strided.Deinterleave(planes, dst[:3000]) },
	} {
		var err error
		assert.Zero(t, testing.AllocsPerRun(100, func() { err = call() }), name)
		assert.NoError(t, err, name)
	}
}

func TestPooledScratchRetainsNoElements(t *testing.T) {
	data := make([]*[64]byte, 40*30)
	data[7] = new([64]byte)
	element := weak.Make(data[7])
	require.NoError(t, strided.PermuteInPlace(data, []int{40, 30}, []int{1, 0}))
	clear(data)
	runtime.GC() // a pool survives one collection
	assert.Nil(t, element.Value())
}
