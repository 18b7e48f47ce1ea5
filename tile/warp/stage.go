package warp

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// setArrangement sets the stage's arrangement, and what depends on it.
func (k *Kernel) setArrangement(a Arrangement) error {
	k.Schedule.Arrangement, k.ContiguousUnits = a, a.getGranularity(k.Load.Vector)
	if k.Schedule.Direct {
		return nil
	}
	if k.ContiguousUnits*k.BytesPerUnit < bankBytes {
		return fmt.Errorf("%w: Arrangement = %v keeps only %d bytes contiguous, expected at least %d, the narrowest shared store", ErrInvalid, a, k.ContiguousUnits*k.BytesPerUnit, bankBytes)
	}
	span := a.getSpan(k.stageUnits)
	if span > maxWindowBytes/k.BytesPerUnit {
		return fmt.Errorf("%w: Arrangement = %v makes the stage exceed %d bytes", ErrLimit, a, maxWindowBytes)
	}
	k.SharedBytes = intmath.RoundUp(span*k.BytesPerUnit, bankBytes)
	k.ConstantStride, k.RunStepBytes, k.VectorStepBytes = k.hasConstantStride(), k.getRunStepBytes(), k.getVectorStepBytes()
	return nil
}

func (k *Kernel) hasConstantStride() bool {
	if k.Store.Vector == 1 || k.Loops[0].Src < 0 {
		return false
	}
	a, first := k.Schedule.Arrangement, k.Loops[0]
	aligned := k.Store.Align == 1 && first.Extent%k.Store.Vector == 0
	if a == (Arrangement{}) {
		return aligned || k.Store.RunLoops == 1
	}
	// The vector must stay within one block of span units, which the arrangement moves as a whole.
	span := first.Stage * k.Store.Vector
	if !aligned || k.Load.Align > 1 || slices.ContainsFunc(k.Loops, func(l Loop) bool { return l.Stage > first.Stage && l.Stage%span != 0 }) {
		return false
	}
	sw := a.Swizzle
	return cmp.Or(a.PadEvery, span)%span == 0 &&
		(sw.Bits() == 0 || sw.Shift() > 0 && 1<<(sw.Base()+sw.Shift())%span == 0 && first.Stage%(1<<(sw.Base()+sw.Bits())) == 0)
}

// getVectorStepBytes returns the value of VectorStepBytes.
func (k *Kernel) getVectorStepBytes() int {
	s := &k.Store
	stepUnits := s.ThreadsPerRun * s.Vector
	// Without a halo, an unaligned run's first vector starts at a negative position, which has no address.
	if s.getStepsPerRun() == 1 || stepUnits%s.Inner != 0 || s.Align > 1 && k.Halo == 0 {
		return 0
	}
	return k.getDistanceBytes(s.RunLoops-1, stepUnits/s.Inner)
}

// getRunStepBytes returns the value of RunStepBytes.
func (k *Kernel) getRunStepBytes() int {
	s := &k.Store
	runsPerStep := k.Threads / s.ThreadsPerRun
	i := s.RunLoops + slices.IndexFunc(k.Loops[s.RunLoops:], func(l Loop) bool { return l.Extent == s.Runs })
	if s.Runs <= runsPerStep || i < s.RunLoops || runsPerStep%s.Align*(k.Loops[i].Dst%s.Align)%s.Align != 0 {
		return 0
	}
	return k.getDistanceBytes(i, runsPerStep)
}

// getDistanceBytes returns the distance in the arranged stage between any two units that are
// indexCount apart on loop i, or 0 if that varies or is not positive.
func (k *Kernel) getDistanceBytes(i, indexCount int) int {
	a, stride := k.Schedule.Arrangement, k.Loops[i].Stage
	distance := indexCount * stride
	switch {
	case k.Loops[i].Src < 0 || a.Swizzle.Bits() > 0 && distance%a.Swizzle.Period() != 0:
		return 0
	case a.PadBy == 0 || distance%a.PadEvery == 0:
		return a.applyPadding(distance) * k.BytesPerUnit
	case a.Swizzle.Bits() > 0:
		return 0
	}
	// The distance also stays constant within a row of the stage, if padding comes only between rows.
	for position, row := range k.SourceOrder {
		pitch := k.Loops[row].Stage
		if pitch > stride && a.PadEvery%pitch == 0 && (position >= k.Load.RunLoops || k.Load.Align == 1) &&
			!slices.ContainsFunc(k.Loops, func(l Loop) bool { return l.Stage > pitch && l.Stage%pitch != 0 }) {
			return distance * k.BytesPerUnit
		}
	}
	return 0
}

// countAddressSteps returns the number of store steps that compute their own addresses in the stage.
func (k *Kernel) countAddressSteps() int {
	stepsPerRun := k.Store.getStepsPerRun()
	runSteps := k.Store.Steps / stepsPerRun
	if k.RunStepBytes > 0 {
		runSteps = 1
	}
	if k.VectorStepBytes > 0 {
		stepsPerRun = 1
	}
	return runSteps * stepsPerRun
}
