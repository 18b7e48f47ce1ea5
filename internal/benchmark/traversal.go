package benchmark

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/strided/strided/layout"
)

// cacheLineBytes is the size of a cache line on x86 and on most Arm cores.
const cacheLineBytes = 64

// A Traversal reads an array one region at a time: a row, a column, the channels of a pixel, a tile, or the window of a stencil.
// It reads each region in address order, and contiguous bytes in 64-bit words. All index arithmetic happens in
// [ListTraversals], so that the speed of Read depends on the memory system.
type Traversal struct {
	Name           string
	LinesPerRegion float64 // the mean number of cache lines, if offset 0 is at the start of one

	spanBytes int
	steps     []readStep
}

// findPlaneAxes returns the axes that index rows and columns: h and w for the ranks of the tensor layouts, or else the last two.
func findPlaneAxes(rank int) (rowAxis, columnAxis int) {
	if rank == 4 || rank == 5 {
		return rank - 3, rank - 2
	}
	return rank - 2, rank - 1
}

// ListTraversals returns the traversals of l, which must not be empty: by rows, by columns, by channels (for ranks 4 and 5),
// by tiles, and for a stencil that reads each row together with the rows above and below it, in strips of tile.Columns.
func ListTraversals(l layout.Layout, elementBytes int, tile Size) []Traversal {
	for l.Rank() < 2 {
		l = l.Unsqueeze(0)
	}
	b := traversalBuilder{axes: l.Axes(), elementBytes: elementBytes, spanBytes: l.Span() * elementBytes}
	b.originBytes = l.At(make([]int, l.Rank())...) * elementBytes
	rowAxis, columnAxis := findPlaneAxes(l.Rank())
	selectWhole := func(axis int) window { return window{axis: axis, step: l.Dim(axis)} }
	var channels []window
	if last := l.Rank() - 1; last != columnAxis {
		channels = append(channels, selectWhole(last))
	}

	traversals := []Traversal{b.build("rows", selectWhole(columnAxis)), b.build("columns", selectWhole(rowAxis))}
	if channels != nil {
		traversals = append(traversals, b.build("channels", channels...))
	}
	strip := window{axis: columnAxis, step: min(tile.Columns, l.Dim(columnAxis))}
	return append(traversals,
		b.build("tiles", append(channels, strip, window{axis: rowAxis, step: min(tile.Rows, l.Dim(rowAxis))})...),
		b.build("stencil", append(channels, strip, window{axis: rowAxis, step: 1, halo: 1})...))
}

// A window selects step consecutive indices of an axis, and halo more on each side. An axis without one has a step of 1.
type window struct{ axis, step, halo int }

// An axisRanges has the positions of a window along its axis. Offsets are in bytes.
type axisRanges struct {
	starts   []int32   // for each position, the offset of its first index
	shapeIDs []int32   // for each position, an index into shapes
	shapes   [][]int32 // the distinct lists of offsets relative to a start
}

type traversalBuilder struct {
	axes                                 []layout.Axis
	elementBytes, originBytes, spanBytes int
}

func (b traversalBuilder) listRanges(w window) (ranges axisRanges) {
	axis, idsByKey := b.axes[w.axis], map[string]int32{}
	var shape []int32
	var key []byte
	for position := 0; position < axis.Length; position += w.step {
		first := max(position-w.halo, 0)
		start := axis.At(first)
		shape, key = shape[:0], key[:0]
		for i := first; i < min(position+w.step+w.halo, axis.Length); i++ {
			offset := (axis.At(i) - start) * b.elementBytes
			shape, key = append(shape, int32(offset)), binary.AppendVarint(key, int64(offset))
		}
		id, known := idsByKey[string(key)]
		if !known {
			id = int32(len(ranges.shapes))
			idsByKey[string(key)], ranges.shapes = id, append(ranges.shapes, slices.Clone(shape))
		}
		ranges.starts, ranges.shapeIDs = append(ranges.starts, int32(start*b.elementBytes)), append(ranges.shapeIDs, id)
	}
	return ranges
}

// A region is the runs of one product of ranges, relative to base. Regions with equal shapeID have equal runs.
type region struct {
	base, shapeID int
	runs          []byteRun
	endsLoop      bool // whether it is the last iteration of the innermost loop
}

// enumerateRegions visits the products of the ranges in row-major order.
func (b traversalBuilder) enumerateRegions(ranges []axisRanges) iter.Seq[region] {
	return func(yield func(region) bool) {
		positions, runsByShape := make([]int, len(ranges)), map[int][]byteRun{}
		for isLast := false; !isLast; {
			r := region{base: b.originBytes}
			for axis, position := range positions {
				r.base += int(ranges[axis].starts[position])
				r.shapeID = r.shapeID*len(ranges[axis].shapes) + int(ranges[axis].shapeIDs[position])
			}
			if r.runs = runsByShape[r.shapeID]; r.runs == nil {
				r.runs = b.listRuns(ranges, positions)
				runsByShape[r.shapeID] = r.runs
			}
			isLast = true
			for axis := len(ranges) - 1; axis >= 0 && isLast; axis-- {
				positionCount := len(ranges[axis].starts)
				if positions[axis]++; positions[axis] < positionCount {
					isLast = false
				} else {
					positions[axis], r.endsLoop = 0, r.endsLoop || positionCount > 1
				}
			}
			if !yield(r) {
				return
			}
		}
	}
}

// listRuns returns the contiguous runs of the region at positions, in address order.
func (b traversalBuilder) listRuns(ranges []axisRanges, positions []int) (runs []byteRun) {
	offsets := []int32{0}
	for axis, position := range positions {
		var product []int32
		for _, outer := range offsets {
			for _, inner := range ranges[axis].shapes[ranges[axis].shapeIDs[position]] {
				product = append(product, outer+inner)
			}
		}
		offsets = product
	}
	slices.Sort(offsets)
	for _, offset := range offsets {
		runs = appendRun(runs, byteRun{offset, int32(b.elementBytes)})
	}
	return runs
}

// build divides the regions into steps of many runs or bytes, which amortizes the cost of a step over small regions.
// Steps with the same relative addresses use one table, so that the tables stay in cache.
func (b traversalBuilder) build(name string, windows ...window) Traversal {
	const minStepRuns, maxStepRuns = 32, 512
	ranges := make([]axisRanges, len(b.axes))
	for axis := range ranges {
		w := window{axis: axis, step: 1}
		if i := slices.IndexFunc(windows, func(w window) bool { return w.axis == axis }); i >= 0 {
			w = windows[i]
		}
		ranges[axis] = b.listRanges(w)
	}

	t, groupsByKey := Traversal{Name: name, spanBytes: b.spanBytes}, map[string][]runGroup{}
	var pending []region
	var key []byte
	runCount, regionCount, lineCount := 0, 0, 0.0
	flushStep := func() {
		if groupsByKey[string(key)] == nil {
			groupsByKey[string(key)] = groupRuns(pending)
		}
		t.steps = append(t.steps, readStep{pending[0].base, groupsByKey[string(key)]})
		pending, key, runCount = pending[:0], key[:0], 0
	}
	for r := range b.enumerateRegions(ranges) {
		regionCount, lineCount = regionCount+1, lineCount+float64(r.countLines())
		pending, runCount = append(pending, r), runCount+len(r.runs)
		key = binary.AppendVarint(binary.AppendVarint(key, int64(r.shapeID)), int64(r.base-pending[0].base))
		if runCount >= maxStepRuns || r.endsLoop && runCount >= minStepRuns {
			flushStep()
		}
	}
	if len(pending) > 0 {
		flushStep()
	}
	t.LinesPerRegion = lineCount / float64(regionCount)
	return t
}

func (r region) countLines() (lineCount int) {
	previousLine := -1
	for _, span := range r.runs {
		start := r.base + int(span.offset)
		lastLine := (start + int(span.sizeBytes) - 1) / cacheLineBytes
		lineCount += lastLine - max(start/cacheLineBytes-1, previousLine)
		previousLine = lastLine
	}
	return lineCount
}
