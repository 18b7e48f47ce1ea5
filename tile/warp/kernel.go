package warp

import (
	"fmt"
	"math"
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// A Kernel is a [Schedule] fitted to one part of a copy: all that a shader needs to compute its
// own addresses. Offsets and strides count units. Treat it as read-only.
type Kernel struct {
	Schedule Schedule
	Unit     int // bytes; see [Schedule]
	Groups   int // workgroups, one for each tile
	Threads  int // in a workgroup

	Loops       []Loop // in the destination's order, innermost first
	SourceOrder []int  // their indices in the source's order
	Load, Store Side
	// Halo is how many indices before its own a tile also loads, on the last loop of the store's
	// runs. Each run can then start early, on an aligned address.
	Halo int

	SharedBytes     int // the size of the stage; 0 for a direct schedule
	BytesPerUnit    int // bytes of the stage for each unit
	ContiguousUnits int // units that the stage's arrangement keeps contiguous
	// ConstantStride reports that the units of a stored vector are evenly spaced in the stage, so that the
	// address of the first gives the others.
	ConstantStride bool
	// RunStepBytes and VectorStepBytes, if not 0, are the constant distances in the stage from a thread's
	// stored vector to its next one across and along the runs. Those steps then reuse one set of addresses.
	RunStepBytes, VectorStepBytes int

	region     region
	stageUnits int // of the stage, before it is arranged
}

// A Loop is one loop of a copy, with the way that a kernel tiles it.
type Loop struct {
	N         int // length
	Dst, Src  int // strides; Dst is positive
	Extent    int // indices in one tile
	Patch     int // tiles in one patch
	TileStep  int // workgroups from one tile of a patch to the next
	PatchStep int // workgroups from one patch to the next
	// Stage is the stride in the stage, which stores the tile in the source's order. It equals |Src|
	// modulo the load's vector, so that a vector aligned in the source is aligned in the stage.
	Stage int
}

// A Side is a tile as the loads or the stores see it: runs of consecutive units, each covered by
// aligned vectors.
type Side struct {
	Window        Window
	Offset        int // of the copy's first unit, from the window's start
	Vector        int // units in an access
	Align         int // the first vector starts at the run's start rounded down to a multiple of this
	RunLoops      int // how many of the innermost loops make a run; the tile contains all but the last in full
	Inner         int // the stride of that last loop
	Runs          int // in the tile
	Vectors       int // for each run
	ThreadsPerRun int // consecutive threads that take consecutive vectors of one run
	Steps         int // vectors for each thread
	Guard         Guard
}

// A Guard specifies what a thread must check before an access.
type Guard int

// The guards, from the cheapest.
const (
	GuardNothing Guard = iota // every vector is in the copy
	GuardVectors              // a vector is entirely inside the copy or entirely outside
	GuardUnits                // a vector may be partly inside the copy
)

// isPlanned reports whether k comes from a plan, as opposed to being nil or a literal.
func (k *Kernel) isPlanned() bool { return k != nil && k.region.unit > 0 }

// maxSteps bounds the registers that a thread needs.
const maxSteps = 64

// fitSchedule applies a checked schedule to a region.
func (d *Device) fitSchedule(r region, s Schedule) (*Kernel, error) {
	k := &Kernel{Schedule: s, Unit: r.unit, Threads: s.getThreadCount(), Loops: r.listUntiledLoops(), SourceOrder: r.orders[BySource], region: r}
	dstOrder := r.orders[ByDestination]
	growTile(k.Loops, k.SourceOrder, s.Tile.TileCols)
	growTile(k.Loops, dstOrder, s.Tile.TileRows)

	patch := slices.Clone(k.Loops)
	growTile(patch, k.SourceOrder, s.Tile.CountCols)
	growTile(patch, dstOrder, s.Tile.CountRows)
	for i := range patch {
		k.Loops[i].Patch = intmath.CeilDiv(patch[i].Extent, k.Loops[i].Extent)
	}
	k.Store.Window, k.Load.Window = r.getWindows()
	k.Store.Offset, k.Load.Offset = r.dst-k.Store.Window.Start/r.unit, r.src-k.Load.Window.Start/r.unit
	k.fitStore(dstOrder)
	k.fitLoad()
	k.fitGrid()
	if steps := max(k.Load.Steps, k.Store.Steps); steps > maxSteps {
		return nil, fmt.Errorf("%w: each of %d threads would move %d vectors, expected at most %d", ErrLimit, k.Threads, steps, maxSteps)
	}
	if k.Threads > d.MaxThreads {
		return nil, fmt.Errorf("%w: Threads has %d threads, expected at most Device.MaxThreads = %d", ErrLimit, k.Threads, d.MaxThreads)
	}
	return k, k.setArrangement(s.Arrangement)
}

// listUntiledLoops returns the region's loops with a tile of one unit.
func (r region) listUntiledLoops() []Loop {
	loops := make([]Loop, len(r.loops))
	for i, l := range r.loops {
		loops[i] = Loop{N: l.N, Dst: l.Dst, Src: l.Src, Extent: 1}
	}
	return loops
}

// growTile multiplies the tile by about n, taking the loops in order and each in full before the next.
func growTile(loops []Loop, order []int, n int) {
	for _, i := range order {
		l := &loops[i]
		factor := min(n, intmath.CeilDiv(l.N, l.Extent))
		l.Extent = min(l.N, l.Extent*factor)
		n = intmath.CeilDiv(n, factor)
	}
}

func (k *Kernel) getHalo(i int) int {
	if i == k.Store.RunLoops-1 {
		return k.Halo
	}
	return 0
}

// getLoadedExtent returns the indices of loop i that a workgroup loads.
func (k *Kernel) getLoadedExtent(i int) int { return k.Loops[i].Extent + k.getHalo(i) }

// countPatches returns the number of patches along loop i.
func (k *Kernel) countPatches(i int) int {
	l := &k.Loops[i]
	if k.Schedule.Omit&OmitEdgeTiles != 0 {
		return l.N / (l.Extent * l.Patch)
	}
	return intmath.CeilDiv(l.N+k.getHalo(i), l.Extent*l.Patch)
}

// getOrigin returns the first index on loop i that a workgroup loads.
func (k *Kernel) getOrigin(group, i int) int {
	l := &k.Loops[i]
	return (group/l.PatchStep%k.countPatches(i)*l.Patch+group/l.TileStep%l.Patch)*l.Extent - k.getHalo(i)
}

// findRuns divides the loops into those of a run and the others, and returns the run's length.
func (k *Kernel) findRuns(s *Side, order []int, stride func(Loop) int) (run int) {
	run, s.Inner, s.Runs = 1, 1, 1
	isContiguous := true
	for _, i := range order {
		l := k.Loops[i]
		if isContiguous = isContiguous && intmath.Abs(stride(l)) == run && l.Extent > 1; isContiguous {
			s.RunLoops++
			s.Inner, run = run, run*k.getLoadedExtent(i)
			isContiguous = l.Extent == l.N
		} else {
			s.Runs *= k.getLoadedExtent(i)
		}
	}
	return run
}

// getMaxMisalignment returns how far past a multiple of align a run may start, given where the first one starts.
func (k *Kernel) getMaxMisalignment(s *Side, order []int, stride func(Loop) int, first, align int) int {
	step := align
	for n, i := range order {
		if l := k.Loops[i]; n >= s.RunLoops {
			step = getAlignment(stride(l), step)
		} else if l.Extent < l.N {
			step = getAlignment(stride(l)*l.Extent, step)
		}
	}
	return align - step + first&(step-1)
}

// limitVector narrows a vector that is needlessly long for its run.
func (k *Kernel) limitVector(vector, run int) int {
	return min(max(vector, 1), maxAccessBytes/k.Unit, 1<<floorLog2(2*run-1))
}

func (k *Kernel) fitStore(order []int) {
	s, stride := &k.Store, func(l Loop) int { return l.Dst }
	run := k.findRuns(s, order, stride)
	s.Vector = k.limitVector(k.Schedule.StoreVector, run)
	s.Align = 1
	if align := max(k.Schedule.AlignBytes/k.Unit, s.Vector); k.Schedule.AlignBytes > 0 && s.RunLoops > 0 && run%align == 0 {
		if last := k.Loops[s.RunLoops-1]; last.Extent < last.N {
			k.Halo = intmath.CeilDiv(k.getMaxMisalignment(s, order, stride, s.Offset, align), s.Inner)
		}
		if k.Halo > 0 {
			s.Align = align
		}
	}
	if misalignment := k.getMaxMisalignment(s, order, stride, s.Offset, s.Vector); k.Halo == 0 && misalignment > 0 {
		s.Align, run = s.Vector, run+misalignment
	}
	k.assignVectorsToThreads(s, run)
	if s.Vector > 1 && (s.Align > 1 || run%s.Vector != 0 || k.Loops[s.RunLoops-1].N*s.Inner%s.Vector != 0) {
		s.Guard = GuardUnits
	}
}

func (k *Kernel) fitLoad() {
	s, stride := &k.Load, func(l Loop) int { return l.Src }
	run := k.findRuns(s, k.SourceOrder, stride)
	s.Vector, s.Align, k.BytesPerUnit = k.limitVector(k.Schedule.LoadVector, run), 1, k.Unit
	if s.Vector*k.Unit < bankBytes || k.Schedule.Direct {
		s.Vector, k.BytesPerUnit = 1, max(k.Unit, bankBytes) // a thread writes only whole words of the stage
	}
	if misalignment := k.getMaxMisalignment(s, k.SourceOrder, stride, k.getSrcOrigin(func(i int) int { return -k.getHalo(i) }), s.Vector); misalignment > 0 {
		s.Align, run = s.Vector, run+misalignment
	}
	k.assignVectorsToThreads(s, run)
	if s.Align > 1 {
		s.Guard = GuardVectors
	}
	k.stageUnits = s.Vectors * s.Vector
	for n, i := range k.SourceOrder {
		if l := &k.Loops[i]; n < s.RunLoops {
			l.Stage = intmath.Abs(l.Src)
		} else if k.getLoadedExtent(i) > 1 {
			l.Stage = k.stageUnits + (intmath.Abs(l.Src)-k.stageUnits)&(s.Vector-1)
			k.stageUnits = l.Stage * k.getLoadedExtent(i)
		}
	}
	k.stageUnits = intmath.CeilDiv(k.stageUnits, s.Vector) * s.Vector
	if k.Schedule.Direct {
		s.Steps = 0
	}
}

// getSrcOrigin returns the lowest source offset of the tile that starts at origin, including indices past the edge.
func (k *Kernel) getSrcOrigin(origin func(loop int) int) int {
	offset := k.Load.Offset
	for i, l := range k.Loops {
		offset += (origin(i) + k.mirrorIndex(i, 0)) * l.Src
	}
	return offset
}

// mirrorIndex indexes a loop with a negative source stride from its end, so that load addresses increase.
func (k *Kernel) mirrorIndex(i, index int) int {
	if k.Loops[i].Src < 0 {
		return k.getLoadedExtent(i) - 1 - index
	}
	return index
}

// assignVectorsToThreads arranges the threads in rows, each of which moves one run at a time. Every step
// is then a constant distance from the first, which saves a shader its divisions.
func (k *Kernel) assignVectorsToThreads(s *Side, run int) {
	s.Vectors = intmath.CeilDiv(run, s.Vector)
	s.Steps = math.MaxInt
	consider := func(threadsPerRun int) {
		// A later candidate has shorter or unaligned accesses, so it must save an eighth of the steps.
		if steps := intmath.CeilDiv(s.Vectors, threadsPerRun) * intmath.CeilDiv(s.Runs, k.Threads/threadsPerRun); steps < s.Steps-s.Steps/8 {
			s.ThreadsPerRun, s.Steps = threadsPerRun, steps
		}
	}
	requested := k.Schedule.getThreadsPerRun()
	for width := requested; width <= k.Threads && s.Vectors%width == 0; width *= 2 {
		consider(width)
	}
	if s.Vectors%requested != 0 || s.Runs*requested < k.Threads {
		const minThreadsPerRun, maxExtraSteps = 8, 4
		first := intmath.CeilDiv(s.Vectors, k.Threads)
		for stepsPerRun := first; stepsPerRun == first || stepsPerRun <= min(first+maxExtraSteps, s.Vectors/minThreadsPerRun); stepsPerRun++ {
			width := intmath.CeilDiv(s.Vectors, stepsPerRun)
			if stepsPerRun > 1 { // a round width keeps the later steps of a run aligned
				consider(min(intmath.RoundUp(width, minThreadsPerRun), k.Threads))
			}
			consider(width)
		}
	}
	if s.Runs*s.Vectors != s.Steps*k.Threads || k.Halo > 0 || slices.ContainsFunc(k.Loops, func(l Loop) bool { return l.N%(l.Extent*l.Patch) != 0 }) {
		s.Guard = GuardVectors
	}
}

func (s *Side) getStepsPerRun() int { return intmath.CeilDiv(s.Vectors, s.ThreadsPerRun) }

func (k *Kernel) fitGrid() {
	order := k.region.orders[k.Schedule.Order]
	k.Groups = 1
	for _, i := range order {
		k.Loops[i].TileStep = k.Groups
		k.Groups *= k.Loops[i].Patch
	}
	for _, i := range order {
		k.Loops[i].PatchStep = k.Groups
		k.Groups *= k.countPatches(i)
	}
}
