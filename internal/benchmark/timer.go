package benchmark

import (
	"math"
	"math/rand/v2"
	"time"
)

// A Batch makes callCount calls and returns their total duration.
type Batch func(callCount int) time.Duration

// NewBatch returns the Batch that calls f.
func NewBatch(f func()) Batch {
	return func(callCount int) time.Duration {
		start := time.Now()
		for range callCount {
			f()
		}
		return time.Since(start)
	}
}

// A Config sets how long the timer spends on each function.
type Config struct {
	SampleDuration time.Duration // the minimum duration of one timed batch
	MinRounds      int           // the number of samples that every function gets
	MaxRounds      int
	Budget         time.Duration // after MinRounds, a function that has used this much time gets no more samples
	WarmUpBudget   time.Duration // the timeout of WarmUp
}

var (
	// Quick is for interactive use.
	Quick = Config{SampleDuration: time.Millisecond, MinRounds: 3, MaxRounds: 9, Budget: 20 * time.Millisecond, WarmUpBudget: 300 * time.Millisecond}
	// Full is for published figures.
	Full = Config{SampleDuration: 2 * time.Millisecond, MinRounds: 5, MaxRounds: 15, Budget: 100 * time.Millisecond, WarmUpBudget: 1500 * time.Millisecond}
)

const (
	// A plan selects its schedule within about minWarmUpCalls long runs. Short runs are sampled more often,
	// and the selection starts later, so they get minWarmUpDuration or maxWarmUpCalls.
	minWarmUpCalls, maxWarmUpCalls = 100, 1200
	minWarmUpDuration              = 20 * time.Millisecond
	// A call longer than longCallNanos gets no untimed call before each sample: its data exceeds the caches.
	longCallNanos = float64(10 * time.Millisecond)
)

// WarmUp repeats each call until its plan has selected a schedule, or until it has used c.WarmUpBudget.
func (c Config) WarmUp(calls ...func()) {
	for _, call := range calls {
		c.WarmUpBatch(NewBatch(call))
	}
}

// WarmUpBatch is WarmUp for a Batch.
func (c Config) WarmUpBatch(batch Batch) {
	var elapsed time.Duration
	for i := 0; elapsed < c.WarmUpBudget && (i < minWarmUpCalls || i < maxWarmUpCalls && elapsed < minWarmUpDuration); i++ {
		elapsed += batch(1)
	}
}

// MeasureCalls returns the median nanoseconds per call of each function. The samples are interleaved,
// so that a change in the machine's load affects all functions equally.
func (c Config) MeasureCalls(calls ...func()) []float64 {
	batches := make([]Batch, len(calls))
	for i, call := range calls {
		batches[i] = NewBatch(call)
	}
	return c.MeasureBatches(batches...)
}

// MeasureBatches is MeasureCalls for functions that have their own clock, such as those in another process.
func (c Config) MeasureBatches(batches ...Batch) []float64 {
	estimatedNanos := make([]float64, len(batches))
	for i, batch := range batches {
		estimatedNanos[i] = c.EstimateNanos(batch)
	}
	samples := make([][]float64, len(batches))
	// Each function inherits the cache state of the previous one, so the order changes in each round.
	rng := rand.New(rand.NewPCG(1, 1))
	for round := range c.MaxRounds {
		for _, i := range rng.Perm(len(batches)) {
			if round < c.MinRounds || float64(round)*estimatedNanos[i] < float64(c.Budget) {
				samples[i] = append(samples[i], c.takeSample(batches[i], estimatedNanos[i]))
			}
		}
	}
	medians := make([]float64, len(batches))
	for i := range samples {
		medians[i] = ComputeMedian(samples[i])
	}
	return medians
}

// EstimateNanos returns the approximate nanoseconds per call, from batches that grow until the clock resolves their duration.
func (c Config) EstimateNanos(batch Batch) float64 {
	firstNanos := float64(batch(1)) // may include cache misses and lazy initialization
	if firstNanos > longCallNanos {
		return firstNanos
	}
	for callCount := 1; ; callCount *= 4 {
		if elapsed := batch(callCount); elapsed >= c.SampleDuration/4 {
			return float64(elapsed) / float64(callCount)
		}
	}
}

func (c Config) takeSample(batch Batch, estimatedNanos float64) float64 {
	if estimatedNanos < longCallNanos {
		batch(1)
	}
	// A coarse clock, as on Windows, can report 0 for a batch that ran faster than its estimate.
	for callCount := int(math.Ceil(float64(c.SampleDuration) / estimatedNanos)); ; callCount *= 2 {
		if elapsed := batch(callCount); elapsed > 0 {
			return float64(elapsed) / float64(callCount)
		}
	}
}
