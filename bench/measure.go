package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/strided/strided/internal/benchmark"
)

// One call of slowCallNanos or more is a sufficient estimate.
const slowCallNanos = float64(10 * time.Millisecond)

// A variant is one way in which one implementation runs a case.
type variant struct {
	variantID
	batch          benchmark.Batch
	exportResult   func() // copies the last result into the arena, if it is elsewhere
	estimatedNanos float64
}

// isUncompetitive reports whether v is a peer that is too slow to be the fastest, even with the error of its estimate,
// which is larger for short calls. Such a variant keeps its estimate, and gets no more samples.
func (v variant) isUncompetitive(fastestPeerNanos float64) bool {
	maxSlowdown := 2.5
	if v.estimatedNanos > slowCallNanos {
		maxSlowdown = 1.6
	}
	return isPeer(v.Implementation) && v.estimatedNanos > maxSlowdown*fastestPeerNanos
}

// A screening records the first run of a case, so that later runs repeat only the variants that can be the fastest.
type screening struct {
	contenders []variantID
	slowNanos  map[string]float64 // the estimates of the other implementations
}

// A measurer times all implementations on one arena.
type measurer struct {
	memory                            arena
	expected                          []byte
	servers                           []*server
	config                            benchmark.Config
	includesGoLoop, thenRead, verbose bool
}

// measureCase returns the nanoseconds per call of each implementation. It fills s in the first run of the case.
func (m *measurer) measureCase(c benchmark.Case, s *screening) (map[string]float64, error) {
	calls, err := c.Bind(m.memory.dst, m.memory.src)
	if err != nil {
		return nil, err
	}
	dst := m.memory.dst[:c.Bytes()]
	goLoop := newLocalVariant(goLoopName, calls.GoLoop, dst, m.thenRead)
	variants := []variant{newLocalVariant(stridedName, calls.RunPlan, dst, m.thenRead), newLocalVariant(memcpyName, calls.BuiltinCopy, dst, m.thenRead)}
	for _, server := range m.servers {
		variants = append(variants, server.prepareVariants(c, m.thenRead, s.contenders)...)
	}
	for _, v := range variants {
		if strings.HasPrefix(v.Implementation, stridedName) {
			m.config.WarmUpBatch(v.batch)
		}
	}

	if s.contenders == nil {
		// The Go loop, which a test compares with the reference, is fast enough to supply the expected result.
		goLoop.estimatedNanos = float64(goLoop.batch(1))
		copy(m.expected, dst)
		if variants, err = m.verifyVariants(variants, c.Bytes()); err != nil {
			return nil, err
		}
		if m.includesGoLoop {
			variants = append(variants, goLoop)
		}
		*s = m.screenVariants(variants)
	} else {
		variants = append(variants, goLoop)
	}

	variants = slices.DeleteFunc(variants, func(v variant) bool { return !slices.Contains(s.contenders, v.variantID) })
	batches := make([]benchmark.Batch, len(variants))
	for i, v := range variants {
		batches[i] = v.batch
	}
	times := maps.Clone(s.slowNanos)
	for i, nanos := range m.config.MeasureBatches(batches...) {
		times[variants[i].Implementation] = nanos
	}
	if m.verbose {
		fmt.Fprintf(os.Stderr, "%s: %s\n", c.Name, calls.DescribePlan())
	}
	return times, nil
}

// newLocalVariant returns a variant that runs in this process. With thenRead, each call also reads dst.
func newLocalVariant(implementation string, call func(), dst []byte, thenRead bool) variant {
	v := variant{variantID: variantID{Implementation: implementation}, batch: benchmark.NewBatch(call), exportResult: func() {}}
	if thenRead {
		v.batch = benchmark.NewBatch(func() { call(); benchmark.ReadSequential(dst) })
	}
	return v
}

// verifyVariants compares every byte of each variant's result with m.expected, and returns the correct variants,
// each with the time of that call. A wrong result of strided is an error.
func (m *measurer) verifyVariants(variants []variant, sizeBytes int) (correct []variant, err error) {
	dst := m.memory.dst[:sizeBytes]
	for _, v := range variants {
		clear(dst)
		if v.estimatedNanos = float64(v.batch(1)); v.estimatedNanos < 0 { // the library rejected the call
			continue
		}
		v.exportResult()
		expected := m.expected
		if v.Implementation == memcpyName {
			expected = m.memory.src
		}
		switch {
		case bytes.Equal(dst, expected[:sizeBytes]):
			correct = append(correct, v)
		case strings.HasPrefix(v.Implementation, stridedName):
			return nil, fmt.Errorf("the result of %s differs from the Go loop's", v.Implementation)
		default:
			fmt.Fprintf(os.Stderr, "omitted for a wrong result: %s %s\n", v.Implementation, v.Label)
		}
	}
	return correct, nil
}

// screenVariants selects the fastest variant of each implementation, and drops the peers that are far slower than the fastest.
// It estimates the variants in the order of their first times, so that few slow ones are repeated.
func (m *measurer) screenVariants(variants []variant) screening {
	fastestPeerNanos, fastestVariants := math.Inf(1), map[string]variant{}
	for _, v := range slices.SortedFunc(slices.Values(variants), func(a, b variant) int { return cmp.Compare(a.estimatedNanos, b.estimatedNanos) }) {
		for attempt := range 3 {
			isSlow := v.isUncompetitive(fastestPeerNanos)
			// A first call can include page faults and lazy initialization, so only a very slow one is final.
			if attempt == 0 && isSlow && v.estimatedNanos > max(slowCallNanos, 3*fastestPeerNanos) || attempt > 0 && (isSlow || v.estimatedNanos > slowCallNanos) {
				break
			}
			v.estimatedNanos = min(v.estimatedNanos, m.config.EstimateNanos(v.batch))
		}
		if isPeer(v.Implementation) {
			fastestPeerNanos = min(fastestPeerNanos, v.estimatedNanos)
		}
		if fastest, exists := fastestVariants[v.Implementation]; !exists || v.estimatedNanos < fastest.estimatedNanos {
			fastestVariants[v.Implementation] = v
		}
		if m.verbose {
			fmt.Fprintf(os.Stderr, "%12.0f ns  %s %s\n", v.estimatedNanos, v.Implementation, v.Label)
		}
	}
	s := screening{slowNanos: map[string]float64{}}
	for implementation, v := range fastestVariants {
		if v.isUncompetitive(fastestPeerNanos) {
			s.slowNanos[implementation] = v.estimatedNanos
		} else {
			s.contenders = append(s.contenders, v.variantID)
		}
	}
	return s
}
