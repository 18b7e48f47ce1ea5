package tensor

import (
	"slices"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// A boxCopy is a copy between two disjoint boxes of one shape, which is not empty.
type boxCopy struct {
	shape, dstOrigin, srcOrigin []int
	// If hasStep is set, the source advances by step along stepAxis: 0 repeats srcOrigin, and -1 runs
	// backward from it.
	hasStep        bool
	stepAxis, step int
}

// execute runs r, which is bound to the arrays, on the box. A nil from is a single element.
func (b *boxCopy) execute(r *run.Request, to, from *layout.Layout) {
	if !r.Formula.IsUniform() || to.IsBlocked() || from != nil && from.IsBlocked() {
		b.executeOnSubviews(r, to, from)
		return
	}
	var loops [run.StackRank]nest.Loop
	n := b.buildNest(loops[:0], to, from)
	r.ExecuteDisjointNest(&n)
}

// buildNest returns the nest of strided layouts in normal form.
func (b *boxCopy) buildNest(loops []nest.Loop, to, from *layout.Layout) nest.Nest {
	dstOffset, srcOffset := to.Offset(), 0
	if from != nil {
		srcOffset = from.Offset()
	}
	for axis := len(b.shape) - 1; axis >= 0; axis-- {
		dstStride, srcStride := getStride(to, axis), 0
		if from != nil {
			srcStride = getStride(from, axis)
			srcOffset += b.srcOrigin[axis] * srcStride
		}
		if dstOffset += b.dstOrigin[axis] * dstStride; b.hasStep && axis == b.stepAxis {
			srcStride *= b.step
		}
		loops = append(loops, nest.Loop{N: b.shape[axis], Dst: dstStride, Src: srcStride})
	}
	return nest.Normalize(nest.Nest{Dst: dstOffset, Src: srcOffset, Loops: loops})
}

func (b *boxCopy) executeOnSubviews(r *run.Request, to, from *layout.Layout) {
	dstView := to.Subview(b.dstOrigin, b.shape)
	if from == nil {
		r.ExecuteFill(&dstView)
		return
	}
	var originBuffer, shapeBuffer [run.StackRank]int
	origin, shape := append(originBuffer[:0], b.srcOrigin...), append(shapeBuffer[:0], b.shape...)
	var srcView layout.Layout
	switch {
	case !b.hasStep || b.step == 1:
		srcView = from.Subview(origin, shape)
	case b.step == 0:
		shape[b.stepAxis] = 1
		srcView = from.Subview(origin, shape).Broadcast(b.shape...)
	default:
		origin[b.stepAxis] -= shape[b.stepAxis] - 1
		srcView = from.Subview(origin, shape).Flip(b.stepAxis)
	}
	r.Execute(&dstView, &srcView)
}

// executeWithFormula is execute with the part of the formula of r that starts at origin.
func (b *boxCopy) executeWithFormula(r *run.Request, to, from *layout.Layout, origin []int) {
	if r.Formula.IsUniform() {
		b.execute(r, to, from)
		return
	}
	formula := r.Formula
	r.Formula = formula.Subview(origin, b.shape)
	b.execute(r, to, from)
	r.Formula = formula
}

func getStride(l *layout.Layout, axis int) int {
	stride, _ := l.Stride(axis)
	return stride
}

func appendZeros(values []int, count int) []int {
	for range count {
		values = append(values, 0)
	}
	return values
}

// appendAxesByStride appends the axes of l, innermost in memory first.
func appendAxesByStride(axes []int, l *layout.Layout) []int {
	for axis := l.Rank() - 1; axis >= 0; axis-- {
		axes = append(axes, axis)
		for i := len(axes) - 1; i > 0 && !l.IsBlocked() && intmath.Abs(getStride(l, axis)) < intmath.Abs(getStride(l, axes[i-1])); i-- {
			axes[i], axes[i-1] = axes[i-1], axis
		}
	}
	return axes
}

// A tiling divides a shape into tiles that stay in the cache while several copies complete them, so
// that each line of memory is transferred once.
type tiling struct {
	rank, tileCount         int
	shape, tileShape, order [layout.MaxRank]int // order lists the axes, innermost first
}

// newTiling covers shape with boxes that span about elementCount elements of l. fullAxis, which may
// be -1, is never divided.
func newTiling(l *layout.Layout, shape []int, fullAxis, elementCount int) tiling {
	t := tiling{rank: len(shape), tileCount: 1}
	copy(t.shape[:], shape)
	if fullAxis >= 0 {
		t.tileShape[fullAxis], elementCount = shape[fullAxis], elementCount/l.Dim(fullAxis)
	}
	for _, axis := range appendAxesByStride(t.order[:0], l) {
		if axis != fullAxis {
			t.tileShape[axis] = max(min(shape[axis], elementCount), 1)
			t.tileCount *= intmath.CeilDiv(shape[axis], t.tileShape[axis])
			elementCount /= l.Dim(axis)
		}
	}
	return t
}

// getTile sets origin and shape to those of a tile.
func (t *tiling) getTile(origin, shape []int, tileIndex int) {
	for _, axis := range t.order[:t.rank] {
		origin[axis], shape[axis] = 0, t.shape[axis]
		if length := t.tileShape[axis]; length < t.shape[axis] {
			count := intmath.CeilDiv(t.shape[axis], length)
			origin[axis], tileIndex = tileIndex%count*length, tileIndex/count
			shape[axis] = min(length, t.shape[axis]-origin[axis])
		}
	}
}

// countUndividedAxes returns the number of innermost axes that every tile covers completely.
func (t *tiling) countUndividedAxes() int {
	if i := slices.IndexFunc(t.order[:t.rank], func(axis int) bool { return t.tileShape[axis] < t.shape[axis] }); i >= 0 {
		return i
	}
	return t.rank
}

// runInParallel divides the tiles among workers. Each gets its own copy of r, limited to one worker.
func (t tiling) runInParallel(r run.Request, workerCount int, runTiles func(r *run.Request, t *tiling, first, end int)) {
	r.WorkerLimit = 1
	run.ParallelForRanges(workerCount, t.tileCount, func(first, end int) { runTiles(new(r), &t, first, end) })
}
