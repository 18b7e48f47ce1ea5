package run

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/strided/strided/internal/plan"
)

// haveEqualModes reports whether two schedules leave the caches in a like state.
func haveEqualModes(a, b *plan.Schedule) bool {
	return a.NonTemporal == b.NonTemporal && a.Parallel == b.Parallel
}

func withParallel(s plan.Schedule, isParallel bool) plan.Schedule {
	s.Parallel = isParallel
	return s
}

// A trial is a schedule with its least time, which includes penalties. That is 0 until it has run.
type trial struct {
	plan.Schedule
	nanoseconds float64
}

// A selector decides what each timed run executes. It reads no clock and runs nothing.
//
// A search compares the best schedule so far with one challenger at a time, and times the two in
// turn, so that a host whose speed drifts affects both. The challengers are the planner's shortlist,
// and then the neighbors of each new winner. Later searches repeat only the closest comparisons.
type selector struct {
	target        *plan.Target
	byteCount     int
	allowsWorkers bool

	trialBuffer     [maxTrialCount]trial
	trials          []trial // the first is the best; those from challengerIndex on are yet to run
	challengerIndex int
	isSearching     bool
	// expandedNanoseconds is the time of the last winner whose neighbors were added, or 0.
	expandedNanoseconds float64
	expanded            plan.Schedule

	previous, next plan.Schedule
	discardCount   int // of the next runs
	bestRunCount   int // before the next run of a challenger
	sampleCount    int // of the challenger
	retuneRunCount int // between the end of this search and the next one
	// lastBestNanoseconds is the only sample of the best that carries over to the next comparison.
	lastBestNanoseconds float64
}

const (
	maxTrialCount = 56 // in one search
	// maxRoundCount is the number of rounds after which a challenger needs only the profile's MinGain.
	maxRoundCount = 7
	// decisiveRatio is the slowdown at which a challenger needs no further sample.
	decisiveRatio = 1.04
	// earlyExitRatio is the slowdown at which a challenger does not finish its round.
	earlyExitRatio = 1.15
	// eliminationRatio is the slowdown at which a challenger also eliminates the others of its mode.
	eliminationRatio = 1.5
	// A run of longRunBytes is long enough to be timed once, and to replace the state that the previous
	// schedule left in L2 and in the branch predictors.
	longRunBytes = 1 << 20
	// These skip the neighbors that the estimate rules out. The trial of a short run costs little.
	maxNeighborSlowdown, maxShortRunNeighborSlowdown = 1.3, 2
	// neighborSpacing is the number of runs of the best between two long runs of its neighbors. Those
	// gain little, and the caller may stop at any time.
	neighborSpacing = 3
)

func (s *selector) init(target *plan.Target, byteCount int, first plan.Schedule, allowsWorkers bool) {
	s.target, s.byteCount, s.allowsWorkers, s.previous = target, byteCount, allowsWorkers, first
	s.trials = append(s.trialBuffer[:0], trial{Schedule: first})
}

func (s *selector) getBest() plan.Schedule { return s.trials[0].Schedule }

// selectNext returns the schedule of the next timed run, and starts a search if none is in progress.
func (s *selector) selectNext(planner *plan.Planner) plan.Schedule {
	if !s.isSearching {
		s.startSearch(planner)
	}
	if s.next = s.getBest(); s.bestRunCount == 0 {
		s.next = s.trials[s.challengerIndex].Schedule
	}
	// Each mode leaves another state in the caches. Ordinary stores take four runs to refill them. An idle
	// core takes many to wake and to fill its own, because the others steal its blocks while it is slow.
	switch fitsL3 := s.byteCount < s.target.L3Bytes/2; {
	case haveEqualModes(&s.next, &s.previous) || s.byteCount >= 2*s.target.L3Bytes:
	case fitsL3 && s.next.Parallel && !s.previous.Parallel:
		s.discardCount = 14
	case fitsL3 && s.previous.NonTemporal && !s.next.NonTemporal:
		s.discardCount = 4
	default:
		s.discardCount = 1
	}
	s.previous = s.next
	return s.next
}

func (s *selector) startSearch(planner *plan.Planner) {
	best := s.getBest()
	s.isSearching, s.challengerIndex, s.bestRunCount, s.previous = true, 1, s.getRoundLength(), best
	s.trials[0].nanoseconds = math.Inf(1)
	if s.expandedNanoseconds == 0 {
		if !best.NonTemporal && s.byteCount < s.target.L3Bytes/2 { // the caches may still be filling
			s.discardCount = 3
		}
		s.addChallenger(planner, withParallel(best, s.allowsWorkers && !best.Parallel))
		var list [32]plan.RankedSchedule
		length := s.target.ShortlistLength
		if s.byteCount < longRunBytes {
			length *= 2
		}
		for _, ranked := range planner.AppendShortlist(list[:0], length) {
			s.addChallenger(planner, withParallel(ranked.Schedule, best.Parallel))
		}
		return
	}
	// Keep the fastest rejected schedule of each mode: those are the comparisons that a change of the host affects.
	rejected := s.trials[1:]
	for kept := 0; ; kept++ {
		fastest := -1
		for i := kept; i < len(rejected); i++ {
			isKept := slices.ContainsFunc(rejected[:kept], func(t trial) bool { return haveEqualModes(&t.Schedule, &rejected[i].Schedule) })
			if !isKept && (fastest < 0 || rejected[i].nanoseconds < rejected[fastest].nanoseconds) {
				fastest = i
			}
		}
		if fastest < 0 {
			s.trials = s.trials[:1+kept]
			return
		}
		rejected[fastest], rejected[kept] = rejected[kept], trial{Schedule: rejected[fastest].Schedule}
	}
}

func (s *selector) addChallenger(planner *plan.Planner, c plan.Schedule) {
	isKnown := func(t trial) bool { return planner.AreEquivalent(&t.Schedule, &c) }
	if len(s.trials) < maxTrialCount && !slices.ContainsFunc(s.trials, isKnown) {
		s.trials = append(s.trials, trial{Schedule: c})
	}
}

// getRoundLength returns the number of consecutive samples of one schedule.
func (s *selector) getRoundLength() int {
	if s.byteCount < longRunBytes || s.allowsWorkers && s.byteCount < 4*s.target.BytesPerWorker {
		return 3
	}
	return 1
}

// record takes the duration of the run that selectNext chose, and the time that the caller spent between
// the previous run and that one. It reports whether the search goes on.
func (s *selector) record(planner *plan.Planner, duration, callerTime time.Duration) bool {
	if s.discardCount > 0 {
		s.discardCount--
		return true
	}
	nanoseconds := float64(max(duration, 1))
	if s.next.NonTemporal && s.byteCount <= s.target.L3Bytes/2 {
		// The next reader cannot lose more time than the caller spends in all.
		nanoseconds += min(nanoseconds*s.target.CachedNonTemporalPenalty, float64(callerTime))
	}
	if s.next.Parallel {
		nanoseconds *= 1 + s.target.ParallelPenalty
	}
	if s.bestRunCount > 0 {
		s.recordBest(nanoseconds)
	} else {
		s.recordChallenger(nanoseconds)
	}

	if best := &s.trials[0]; s.challengerIndex == len(s.trials) && best.Schedule != s.expanded {
		// A winner that gained little has neighbors much like those of the previous one.
		if s.expandedNanoseconds == 0 || best.nanoseconds*decisiveRatio < s.expandedNanoseconds || !haveEqualModes(&best.Schedule, &s.expanded) {
			s.addNeighbors(planner, best.Schedule)
		}
		s.expanded, s.expandedNanoseconds = best.Schedule, best.nanoseconds
	}
	if s.isSearching = s.challengerIndex < len(s.trials); !s.isSearching {
		s.retuneRunCount = min(max(2*s.retuneRunCount, s.target.MinRetuneRunCount, s.target.MinRetuneDelayBytes/s.byteCount), s.target.MaxRetuneRunCount)
	}
	return s.isSearching
}

// recordBest ends a round, if the challenger has begun one. Since the best runs last, a host that has
// become faster cannot make the challenger win.
func (s *selector) recordBest(nanoseconds float64) {
	best := &s.trials[0]
	best.nanoseconds, s.lastBestNanoseconds = min(best.nanoseconds, nanoseconds), nanoseconds
	if s.bestRunCount--; s.bestRunCount > 0 || s.sampleCount == 0 {
		return
	}
	// The narrower a lead is, the more rounds it takes to tell it from noise. Those cost little.
	roundCount, gain := s.sampleCount/s.getRoundLength(), 1-s.trials[s.challengerIndex].nanoseconds/best.nanoseconds
	if wins := gain > s.target.MinGain*maxRoundCount/float64(roundCount); wins || roundCount > 1 && gain <= s.target.MinGain {
		s.finishComparison(wins)
	}
}

func (s *selector) recordChallenger(nanoseconds float64) {
	best, challenger := &s.trials[0], &s.trials[s.challengerIndex]
	challenger.nanoseconds = min(nanoseconds, cmp.Or(challenger.nanoseconds, math.Inf(1)))
	s.sampleCount++
	roundLength, ratio := s.getRoundLength(), challenger.nanoseconds/best.nanoseconds
	switch {
	case s.sampleCount%roundLength != 0 && (s.sampleCount == 1 || ratio < earlyExitRatio):
	case ratio >= decisiveRatio:
		s.finishComparison(false)
	case haveEqualModes(&challenger.Schedule, &best.Schedule):
		s.bestRunCount = roundLength
	case s.sampleCount == 2*roundLength: // a change of mode wastes runs, so the two do not alternate
		s.finishComparison(ratio < 1-s.target.MinGain)
	}
}

func (s *selector) finishComparison(challengerWins bool) {
	best, challenger := &s.trials[0], &s.trials[s.challengerIndex]
	finished, ratio := challenger.Schedule, challenger.nanoseconds/best.nanoseconds
	if challengerWins {
		*best, *challenger = *challenger, *best
		s.retuneRunCount, s.lastBestNanoseconds = 0, best.nanoseconds
	}
	best.nanoseconds = s.lastBestNanoseconds
	s.challengerIndex, s.sampleCount, s.bestRunCount = s.challengerIndex+1, 0, min(s.getRoundLength(), 2)
	if s.expandedNanoseconds == 0 {
		s.reorderShortlist(finished, haveEqualModes(&finished, &best.Schedule), ratio)
	} else if s.byteCount >= longRunBytes {
		s.bestRunCount = neighborSpacing
	}
}

// reorderShortlist adapts the remaining challengers to the result of one, which was ratio times as slow as the best.
func (s *selector) reorderShortlist(finished plan.Schedule, isInBestMode bool, ratio float64) {
	remaining := s.trials[s.challengerIndex:]
	for i := range remaining {
		remaining[i].Parallel = s.getBest().Parallel
	}
	sharesMode := func(t trial) bool { return haveEqualModes(&t.Schedule, &finished) }
	if !isInBestMode && ratio > eliminationRatio {
		s.trials = s.trials[:s.challengerIndex+len(slices.DeleteFunc(remaining, sharesMode))]
	} else if i := slices.IndexFunc(remaining, sharesMode); i >= 0 && (!isInBestMode || s.challengerIndex > 2) {
		// A change of mode wastes runs, so the next challenger keeps it.
		next := remaining[i]
		copy(remaining[1:], remaining[:i])
		if remaining[0] = next; !isInBestMode {
			s.bestRunCount = 0
		}
	}
}

func (s *selector) addNeighbors(planner *plan.Planner, best plan.Schedule) {
	var list [24]plan.RankedSchedule
	maxCycles := planner.EstimateCycles(&best)
	if s.byteCount < longRunBytes {
		maxCycles *= maxShortRunNeighborSlowdown
	} else {
		maxCycles *= maxNeighborSlowdown
	}
	for _, neighbor := range planner.AppendNeighbors(list[:0], best) {
		if neighbor.Cycles <= maxCycles {
			s.addChallenger(planner, neighbor.Schedule)
		}
	}
	s.addChallenger(planner, withParallel(best, s.allowsWorkers && !best.Parallel))
}

func (s *selector) hasComparedStoreModes() bool {
	return slices.ContainsFunc(s.trials, func(t trial) bool { return t.NonTemporal != s.getBest().NonTemporal })
}

// getMaxDuration returns the time of the best beyond which the fastest trial of another mode would have won.
// It is 0 if there is none, or if a run is too short to amortize the clock.
func (s *selector) getMaxDuration() time.Duration {
	best, fastest := &s.trials[0], math.Inf(1)
	for i := range s.trials {
		if t := &s.trials[i]; t.nanoseconds != 0 && !haveEqualModes(&t.Schedule, &best.Schedule) {
			fastest = min(fastest, t.nanoseconds)
		}
	}
	if s.byteCount < longRunBytes || math.IsInf(fastest, 1) {
		return 0
	}
	return time.Duration(earlyExitRatio * max(fastest, best.nanoseconds))
}
