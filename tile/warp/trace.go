package warp

import (
	"iter"

	"github.com/strided/strided/internal/intmath"
)

// Accesses yields the instructions of one workgroup in order, each with the address of every
// thread. Global addresses count from the start of the buffer. Addresses is reused between steps.
func (k *Kernel) Accesses(group int) iter.Seq[Access] {
	if !k.isPlanned() {
		return func(func(Access) bool) {}
	}
	return k.traceAccesses(group, k.Threads, maxSteps)
}

// traceAccesses covers only the first threadCount threads and, on each side, the first stepLimit steps.
func (k *Kernel) traceAccesses(group, threadCount, stepLimit int) iter.Seq[Access] {
	return func(yield func(Access) bool) {
		if group < 0 || group >= k.Groups {
			return
		}
		w := k.newWorkgroup(group)
		w.stepLimit, w.addresses, w.yield = stepLimit, make([]int, threadCount), yield
		if !k.Schedule.Direct {
			w.fillStage()
		}
		w.storeTile()
	}
}

// indices has one index for each loop, counted from a tile's origin.
type indices [MaxLoops]int

// A workgroup computes addresses from coordinates, with none of a shader's optimizations.
type workgroup struct {
	*Kernel
	origin    indices
	srcOrigin int // see getSrcOrigin
	stepLimit int
	addresses []int
	yield     func(Access) bool // nil once the consumer has stopped
}

func (k *Kernel) newWorkgroup(group int) *workgroup {
	w := &workgroup{Kernel: k}
	for i := range k.Loops {
		w.origin[i] = k.getOrigin(group, i)
	}
	w.srcOrigin = k.getSrcOrigin(func(i int) int { return w.origin[i] })
	return w
}

// emit yields the instruction in which each thread has the given address, unless all are idle.
func (w *workgroup) emit(op Op, width, registerOffset int, getAddress func(thread int) int) {
	if w.yield == nil {
		return
	}
	hasActiveLane := false
	for t := range w.addresses {
		w.addresses[t] = getAddress(t)
		hasActiveLane = hasActiveLane || w.addresses[t] != Idle
	}
	if hasActiveLane && !w.yield(Access{op, width, w.addresses, registerOffset}) {
		w.yield = nil
	}
}

// getBounds returns the range of the tile's indices on loop i that a guarded access may use.
func (w *workgroup) getBounds(i int) (low, high int) {
	if w.Schedule.Omit&OmitGuards != 0 {
		return 0, w.getLoadedExtent(i)
	}
	return max(0, -w.origin[i]), min(w.getLoadedExtent(i), w.Loops[i].N-w.origin[i])
}

// A vector is the work of one thread at one step.
type vector struct {
	index       indices // of its run
	start       int     // the offset of that run
	stageOffset int     // and its offset in the stage
	position    int     // of its first unit in the run; negative if it starts before the run
	low, high   int     // its units from low up to high belong to the copy
}

// getTask returns the run, and the vector in it, that a thread takes at a step.
func (w *workgroup) getTask(s *Side, step, thread int) (run, vectorIndex int, isActive bool) {
	runsPerStep, row := w.Threads/s.ThreadsPerRun, thread/s.ThreadsPerRun
	run, vectorIndex = step/s.getStepsPerRun()*runsPerStep+row, step%s.getStepsPerRun()*s.ThreadsPerRun+thread%s.ThreadsPerRun
	return run, vectorIndex, row < runsPerStep && run < s.Runs && vectorIndex < s.Vectors
}

// clipUnits sets v's range of units, given that of its run's last loop.
func (v *vector) clipUnits(s *Side, low, high int) {
	v.low, v.high = max(0, low*s.Inner-v.position), min(s.Vector, high*s.Inner-v.position)
}

func (w *workgroup) getLoadVector(step, thread int) (v vector) {
	s := &w.Load
	run, vectorIndex, isActive := w.getTask(s, step, thread)
	v.start, v.stageOffset = w.srcOrigin, w.srcOrigin&(s.Align-1)
	for _, i := range w.SourceOrder[s.RunLoops:] {
		distance := run % w.getLoadedExtent(i)
		run /= w.getLoadedExtent(i)
		v.start += distance * intmath.Abs(w.Loops[i].Src)
		v.stageOffset += distance * w.Loops[i].Stage
		low, high := w.getBounds(i)
		isActive = isActive && low <= w.mirrorIndex(i, distance) && w.mirrorIndex(i, distance) < high
	}
	v.position = vectorIndex*s.Vector - v.start&(s.Align-1)
	if !isActive {
		return v
	}
	low, high := 0, 1
	if s.RunLoops > 0 {
		i := w.SourceOrder[s.RunLoops-1]
		if low, high = w.getBounds(i); w.Loops[i].Src < 0 {
			low, high = w.getLoadedExtent(i)-high, w.getLoadedExtent(i)-low
		}
	}
	v.clipUnits(s, low, high)
	return v
}

func (w *workgroup) getStoreVector(step, thread int) vector {
	return w.getVectorOfRun(w.getTask(&w.Store, step, thread))
}

func (w *workgroup) getVectorOfRun(run, vectorIndex int, isActive bool) (v vector) {
	s := &w.Store
	v.start = s.Offset
	for i, l := range w.Loops {
		if i >= s.RunLoops {
			v.index[i] = run % l.Extent
			run /= l.Extent
			_, high := w.getBounds(i)
			isActive = isActive && v.index[i] < high
		}
		v.start += (w.origin[i] + v.index[i]) * l.Dst
	}
	haloLength := w.Halo * s.Inner
	v.position = haloLength + vectorIndex*s.Vector - (v.start+haloLength)&(s.Align-1)
	if !isActive {
		return v
	}
	low, high := 0, 1
	if s.RunLoops > 0 {
		low, high = w.getBounds(s.RunLoops - 1)
	}
	v.clipUnits(s, low, high)
	return v
}

// getGlobalAddress returns the address of an offset. An unguarded kernel's address below the buffer
// must differ from Idle.
func (w *workgroup) getGlobalAddress(s *Side, offset int) int {
	address := s.Window.Start + offset*w.Unit
	if address == Idle {
		address--
	}
	return address
}

func (w *workgroup) getSharedAddress(offset int) int {
	return w.Schedule.Arrangement.Apply(offset) * w.BytesPerUnit
}

// getSourceAddress returns the address that a unit of a stored vector is read from.
func (w *workgroup) getSourceAddress(v *vector, unit int) int {
	index, rest := v.index, v.position+unit
	for i := range w.Store.RunLoops {
		index[i] = rest % w.getLoadedExtent(i)
		rest /= w.getLoadedExtent(i)
	}
	offset, stageOffset := w.Load.Offset, w.srcOrigin&(w.Load.Align-1)
	for i := range w.Loops {
		offset += (w.origin[i] + index[i]) * w.Loops[i].Src
		stageOffset += w.mirrorIndex(i, index[i]) * w.Loops[i].Stage
	}
	if w.Schedule.Direct {
		return w.getGlobalAddress(&w.Load, offset)
	}
	return w.getSharedAddress(stageOffset)
}

// listVectors lists each step's vectors, thread by thread.
func (w *workgroup) listVectors(s *Side, getVector func(step, thread int) vector) [][]vector {
	steps := make([][]vector, min(s.Steps, w.stepLimit))
	for step := range steps {
		steps[step] = make([]vector, len(w.addresses))
		for t := range w.addresses {
			steps[step][t] = getVector(step, t)
		}
	}
	return steps
}

// maskAddresses turns an address for each vector into one for each thread, idle unless isActive reports true.
func maskAddresses(vectors []vector, isActive func(*vector) bool, getAddress func(*vector) int) func(thread int) int {
	return func(t int) int {
		if !isActive(&vectors[t]) {
			return Idle
		}
		return getAddress(&vectors[t])
	}
}

func (w *workgroup) fillStage() {
	s := &w.Load
	steps := w.listVectors(s, w.getLoadVector)
	isActive := func(v *vector) bool { return v.low < v.high }
	for step, vectors := range steps {
		w.emit(GlobalLoad, s.Vector*w.Unit, step*maxAccessBytes, maskAddresses(vectors, isActive, func(v *vector) int {
			return w.getGlobalAddress(s, v.start+v.position)
		}))
	}
	for step, vectors := range steps {
		for unit := 0; unit < s.Vector; unit += w.ContiguousUnits {
			w.emit(SharedStore, w.ContiguousUnits*w.BytesPerUnit, step*maxAccessBytes+unit*w.Unit, maskAddresses(vectors, isActive, func(v *vector) int {
				return w.getSharedAddress(v.stageOffset + v.position + unit)
			}))
		}
	}
	if w.Schedule.Omit&OmitBarrier == 0 {
		w.emit(Barrier, 0, 0, func(int) int { return 0 })
	}
}

func (w *workgroup) storeTile() {
	s, read := &w.Store, SharedLoad
	if w.Schedule.Direct {
		read = GlobalLoad
	}
	isWhole := func(v *vector) bool { return v.high-v.low == s.Vector }
	for _, vectors := range w.listVectors(s, w.getStoreVector) {
		for unit := range s.Vector {
			w.emit(read, w.Unit, unit*w.Unit, maskAddresses(vectors, isWhole, func(v *vector) int { return w.getSourceAddress(v, unit) }))
		}
		w.emit(GlobalStore, s.Vector*w.Unit, 0, maskAddresses(vectors, isWhole, func(v *vector) int { return w.getGlobalAddress(s, v.start+v.position) }))
	}
	if s.Guard != GuardUnits || w.stepLimit < maxSteps {
		return
	}
	// Each run's first and last vector, if partial, are stored with one thread for each unit.
	units := make([]vector, len(w.addresses))
	isActive := func(v *vector) bool { return v.low < v.high }
	for first := 0; first < s.Runs*s.Vector; first += w.Threads {
		for end := range 2 {
			for thread := range units {
				units[thread] = w.getPartialUnit(first+thread, end == 1)
			}
			w.emit(read, w.Unit, 0, maskAddresses(units, isActive, func(v *vector) int { return w.getSourceAddress(v, 0) }))
			w.emit(GlobalStore, w.Unit, 0, maskAddresses(units, isActive, func(v *vector) int { return w.getGlobalAddress(s, v.start+v.position) }))
		}
	}
}

// getPartialUnit returns, as a vector of one unit or of none, unit task%Vector of the partial vector at
// the start or the end of run task/Vector. A vector that is partial at both ends counts as the start.
func (w *workgroup) getPartialUnit(task int, isEnd bool) vector {
	s := &w.Store
	run, unit := task/s.Vector, task%s.Vector
	v := w.getVectorOfRun(run, 0, run < s.Runs)
	low, high := w.getBounds(s.RunLoops - 1)
	vectorIndex := (low*s.Inner - v.position) / s.Vector
	if isEnd {
		vectorIndex = (high*s.Inner - v.position) / s.Vector
	}
	v = w.getVectorOfRun(run, vectorIndex, run < s.Runs && vectorIndex >= 0 && vectorIndex < s.Vectors)
	if v.high-v.low == s.Vector || unit < v.low || unit >= v.high || isEnd != (v.low == 0) {
		return vector{}
	}
	v.position, v.low, v.high = v.position+unit, 0, 1
	return v
}
