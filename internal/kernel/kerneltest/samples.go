package kerneltest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
)

const line = kernel.CacheLineBytes

// A sample is calls that share a destination, a source and a partial line buffer.
type sample struct {
	name          string
	calls         []kernel.Args
	writes, reads []span
	aux           any // for the families that take no Args
}

// A span is bytes at an offset from a kernel's pointer.
type span struct{ offset, size int }

// A sampleGenerator draws the samples of one kernel.
type sampleGenerator struct {
	*kernel.Spec
	*rand.Rand
	granularity int
}

// listSamples returns functions that draw the samples, from the least size that the kernel takes to
// twice that, or to a few lines.
func (g sampleGenerator) listSamples() (all []func() sample) {
	switch {
	case g.Family == kernel.Run:
		for size := g.MinSize; size <= min(g.MaxSize, 4*line+1); size++ {
			if size%g.granularity == 0 && size%g.getAlignment() == 0 {
				all = append(all, slices.Repeat([]func() sample{func() sample { return g.drawRun(size) }}, 1+8/(1+g.MaxSize-g.MinSize))...)
			}
		}
	case g.Family == kernel.Move || g.Family == kernel.Swap:
		for size := 1; size <= 4*line; size++ {
			all = append(all, func() sample { return g.drawMove(size) })
		}
	case g.Strided && g.Family == kernel.Shuffle:
		all = slices.Repeat([]func() sample{func() sample { return g.drawShuffle(1) }}, 12)
	case g.Strided:
		all = slices.Repeat([]func() sample{g.drawStridedTile}, 12)
	case g.Family == kernel.Transpose:
		// The loops along the two sides are independent, so each length is paired with only a few.
		for i := range max(g.TileX, g.TileY) + 1 {
			x, y := g.TileX+i%(g.TileX+1), g.TileY+i%(g.TileY+1)
			all = append(all, func() sample { return g.drawTranspose(x, y) }, func() sample { return g.drawTranspose(x, 3*g.TileY-y) })
		}
	case g.Family == kernel.Shuffle:
		for outputCount := 1; outputCount <= 2*g.Inputs; outputCount++ {
			all = append(all, func() sample { return g.drawShuffle(cmp.Or(g.Outputs, outputCount)) })
		}
	case g.Family == kernel.Flush:
		for size := line; size <= 3*line; size++ {
			all = append(all, func() sample { return g.drawFlush(size) })
		}
	case g.Family == kernel.Convert:
		for _, extra := range []int{0, 1, 15, kernel.ConvertBatch - 1, kernel.ConvertBatch, 2*kernel.ConvertBatch + 7} {
			all = append(all, func() sample { return g.drawConversion(g.MinSize + extra) })
		}
	case g.Family == kernel.RecordShuffle:
		all = slices.Repeat([]func() sample{g.drawRecordShuffle}, 12)
	case g.Family == kernel.CopySegments:
		for _, size := range append(listRunSizes(1), slices.Repeat([]int{kernel.LaneBytes}, 8)...) { // with and without a Shuffle
			all = append(all, func() sample { return g.drawSegments(size) })
		}
	case g.Family == kernel.Gather || g.Family == kernel.Scatter:
		for _, size := range listRunSizes(g.MinSize) {
			all = append(all, func() sample { return g.drawIndexedRuns(size) })
		}
	case g.Family == kernel.StoreLines:
		all = slices.Repeat([]func() sample{g.drawLineRun}, 6)
	case g.Family == kernel.SplitSamples:
		all = slices.Repeat([]func() sample{g.drawSplitSamples}, 4)
	case g.Family == kernel.ReduceMax:
		all = slices.Repeat([]func() sample{g.drawReduceMax}, 4)
	case g.Family == kernel.Fence:
		all = append(all, func() sample { return sample{calls: []kernel.Args{{}}, writes: []span{{}}, reads: []span{{}}} })
	}
	return all
}

// getAlignment returns what destination rows and their lengths must be multiples of.
func (g sampleGenerator) getAlignment() int {
	if g.NonTemporal && !g.AlignsStores() {
		return line
	}
	return 1
}

func (g sampleGenerator) drawPitch(rowBytes, alignment int) int {
	return intmath.RoundUp(rowBytes, alignment) + alignment*[]int{0, 1, 3, 7}[g.IntN(4)]
}

// drawRows returns the offsets of count rows in any order, often with padding, and the bytes that they
// occupy. Some offsets are negative.
func (g sampleGenerator) drawRows(count, rowBytes, alignment int) (offsets []int, byteCount int) {
	pitch, first := g.drawPitch(rowBytes, alignment), g.IntN(count)
	for _, i := range g.Perm(count) {
		offsets = append(offsets, (i-first)*pitch)
	}
	return offsets, count * pitch
}

// drawSteps returns one or two batches of steps.
func (g sampleGenerator) drawSteps(dstBytes, srcBytes int) []kernel.Step {
	steps := make([]kernel.Step, g.Batch*(1+g.IntN(2)))
	dst, _ := g.drawRows(len(steps), dstBytes, g.getAlignment())
	src, _ := g.drawRows(len(steps), srcBytes, 1)
	for i := range steps {
		steps[i] = kernel.Step{Dst: dst[i], Src: src[i]}
	}
	return steps
}

// drawLoops gives a its loops and steps, around a tile that occupies the given bytes. Iterations do
// not overlap in the destination, even with Loop.Overlap, so their order does not affect the result.
func (g sampleGenerator) drawLoops(a *kernel.Args, dstBytes, srcBytes int) {
	if g.Strided {
		var loops [2]kernel.Loop
		for i := range loops {
			overlap := kernel.Step{Dst: -g.IntN(2) * g.getAlignment(), Src: -g.IntN(3)}
			stride := kernel.Step{Dst: g.drawPitch(dstBytes-overlap.Dst, g.getAlignment()), Src: g.drawPitch(srcBytes, 1) * (1 - g.IntN(3))}
			loops[i] = kernel.Loop{Count: 1 + g.IntN(3), Stride: stride, Overlap: overlap}
			dstBytes, srcBytes = loops[i].Count*stride.Dst, max(loops[i].Count*stride.Src, srcBytes)
		}
		a.SetLoops(loops[0], loops[1])
	}
	a.Steps = g.drawSteps(dstBytes, srcBytes)
}

// drawPrefetches gives a call a list of prefetches that is no longer than the kernel may read.
func (g sampleGenerator) drawPrefetches(a *kernel.Args) {
	const batch = kernel.PrefetchRateScale * kernel.PrefetchBatchSize
	if a.PrefetchRate = []int{0, 1, 5, kernel.PrefetchRateScale, 43}[g.IntN(5)]; g.Strided {
		a.PrefetchRate = intmath.RoundUp(a.PrefetchRate, batch)
	}
	a.PrefetchOffsets = g.Perm(intmath.CeilDiv(g.CountPrefetchIterations(a)*a.PrefetchRate, batch) * kernel.PrefetchBatchSize)
}

// allowAccess allows each step its spans.
func (s *sample) allowAccess(steps []kernel.Step, writes, reads []span) {
	for _, step := range steps {
		for _, w := range writes {
			s.writes = append(s.writes, span{step.Dst + w.offset, w.size})
		}
		for _, r := range reads {
			s.reads = append(s.reads, span{step.Src + r.offset, r.size})
		}
	}
}

// newCopySample returns the sample of one call, which may access what the reference moves.
func (g sampleGenerator) newCopySample(a kernel.Args, name ...any) sample {
	g.drawPrefetches(&a)
	s := sample{name: fmt.Sprint(name...), calls: []kernel.Args{a}}
	for _, m := range ListMoves(g.Spec, &a) {
		s.writes, s.reads = append(s.writes, span{m.Dst, getDstBytes(g.Spec, m.ByteCount)}), append(s.reads, span{m.Src, m.ByteCount})
	}
	return s
}

func (g sampleGenerator) drawRun(size int) sample {
	a := kernel.Args{Size: size, Pitch: kernel.Step{Dst: g.drawPitch(size, g.getAlignment()), Src: g.drawPitch(size, 1)}}
	g.drawLoops(&a, g.TileY*a.Pitch.Dst, g.TileY*a.Pitch.Src)
	return g.newCopySample(a, size, " bytes")
}

func (g sampleGenerator) drawStridedTile() sample {
	dstRowBytes, srcRowBytes := getDstBytes(g.Spec, g.TileY*g.ElementBytes), g.TileX*g.ElementBytes
	a := kernel.Args{Pitch: kernel.Step{Dst: g.drawPitch(dstRowBytes, g.getAlignment()), Src: g.drawPitch(srcRowBytes, 1)}}
	dstBytes, srcBytes := g.TileX*a.Pitch.Dst, g.TileY*a.Pitch.Src
	switch g.Family {
	case kernel.Split:
		a.DstRows, dstBytes = g.drawRows(g.TileX, dstRowBytes, g.getAlignment())
	case kernel.Merge:
		a.SrcRows, srcBytes = g.drawRows(g.TileY, srcRowBytes, 1)
	default:
		a.Pitch.Dst, a.Pitch.Src = a.Pitch.Dst*(1-2*g.IntN(2)), a.Pitch.Src*(1-2*g.IntN(2))
	}
	g.drawLoops(&a, dstBytes, srcBytes)
	return g.newCopySample(a, "loops ", a.Inner, a.Outer)
}

func (g sampleGenerator) drawTranspose(x, y int) sample {
	y -= y * g.ElementBytes % g.getAlignment() / g.ElementBytes
	dstRows, dstBytes := g.drawRows(x, y*g.ElementBytes, g.getAlignment())
	srcRows, srcBytes := g.drawRows(y, x*g.ElementBytes, 1)
	return g.newCopySample(kernel.Args{Steps: g.drawSteps(dstBytes, srcBytes), DstRows: dstRows, SrcRows: srcRows}, x, "×", y)
}

func (g sampleGenerator) drawShuffle(outputCount int) sample {
	dstRows, dstBytes := g.drawRows(outputCount, g.Width, g.getAlignment())
	srcRows, srcBytes := g.drawRows(g.Inputs, g.Width, 1)
	a, outputRepeatCount := kernel.Args{DstRows: dstRows, SrcRows: srcRows, Control: make([]byte, g.ControlBytes(outputCount))}, max(g.TileY, 1)
	a.Pitch.Src = srcBytes * (1 - g.IntN(3))
	g.drawLoops(&a, outputRepeatCount*dstBytes, outputRepeatCount*srcBytes)
	for output := range dstRows {
		sources, isSparse := slices.Repeat([]int{-1}, g.Width), g.IsMasked() && g.IntN(2) == 0
		inputs := g.Perm(g.Width / g.ElementBytes)
		for i := 0; i < g.Width; i += g.ElementBytes {
			if isSparse && i > 0 && g.IntN(2) == 0 {
				continue
			}
			source := g.IntN(g.Inputs*g.Width/g.ElementBytes) * g.ElementBytes
			if g.ShuffleKind == kernel.TransposeShuffle {
				source = inputs[i/g.ElementBytes]%g.Inputs*g.Width + source%g.Width
			}
			for j := range g.ElementBytes {
				sources[i+j] = source + j
			}
		}
		g.Encode(a.Control, output, sources)
	}
	s := g.newCopySample(a, outputCount, " outputs")
	for _, row := range srcRows {
		for y := 0; y < outputRepeatCount && !g.IsMasked(); y++ {
			s.allowAccess(listPositions(g.Spec, &a), nil, []span{{row + y*a.Pitch.Src, g.Width}})
		}
	}
	return s
}

const flushSlotCount, firstFlushSlot = 16, 2

// drawFlush writes rows in three parts. The second continues the first, and the third finds its slots
// occupied by other rows.
func (g sampleGenerator) drawFlush(size int) sample {
	const partCount, rowCount = 3, 3
	dstRows, _ := g.drawRows(rowCount, partCount*size, 1)
	srcRows, _ := g.drawRows(partCount*rowCount, size, 1)
	s, slot := sample{name: fmt.Sprint(size, " bytes")}, g.IntN(flushSlotCount-firstFlushSlot-rowCount+1)
	for part := range partCount {
		a := kernel.Args{Size: size, Slot: slot}
		for i := range rowCount {
			a.Steps = append(a.Steps, kernel.Step{Dst: dstRows[(i+part/2)%rowCount] + part*size, Src: srcRows[part*rowCount+i]})
		}
		g.drawPrefetches(&a)
		s.calls = append(s.calls, a)
		s.allowAccess(a.Steps, []span{{0, size}}, []span{{-line, size + 2*line}})
	}
	return s
}
