package kerneltest

import (
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
)

// newIndexedRunsReference returns the reference of a [kernel.Gather] or a [kernel.Scatter].
func newIndexedRunsReference(family kernel.Family) kernel.Func {
	return func(dst, src, aux unsafe.Pointer, _ *kernel.Args) {
		runs := (*kernel.IndexedRuns)(aux)
		for i := range runs.Count {
			step := getIndexedStep(family, runs, i)
			copy(getBytes(dst, step.Dst, runs.Size), getBytes(src, step.Src, runs.Size))
		}
	}
}

func getIndexedStep(family kernel.Family, runs *kernel.IndexedRuns, i int) kernel.Step {
	list, table := i*runs.ListStride, int(binary.LittleEndian.Uint32(runs.Indices[i*runs.IndexBytes:]))*runs.TableStride
	if family == kernel.Scatter {
		return kernel.Step{Dst: table, Src: list}
	}
	return kernel.Step{Dst: list, Src: table}
}

func storeLines(dst, src, aux unsafe.Pointer, _ *kernel.Args) {
	size := (*kernel.LineRun)(aux).Size
	copy(getBytes(dst, 0, size), getBytes(src, 0, size))
}

func (g sampleGenerator) drawLineRun() sample {
	lines := &kernel.LineRun{Size: line * (1 + g.IntN(5)), PrefetchOffset: g.IntN(1 << 20)}
	run := []span{{0, lines.Size}}
	return sample{name: fmt.Sprint(lines.Size, " bytes"), calls: []kernel.Args{{}}, writes: run, reads: run, aux: lines}
}

// listRunSizes returns each size from minSize to just above the unrolled ones, and two lines more.
func listRunSizes(minSize int) (sizes []int) {
	for size := minSize; size <= kernel.MaxUnrolledRunBytes+2*line; size++ {
		sizes = append(sizes, size)
	}
	return sizes
}

func (g sampleGenerator) drawIndexedRuns(size int) sample {
	drawStride := func() int { return g.drawPitch(size, 1) * (1 - 2*g.IntN(2)) }
	runs := &kernel.IndexedRuns{IndexBytes: 4 << g.IntN(2), Count: 1 + g.IntN(4), Size: size, ListStride: drawStride(), TableStride: drawStride(), Lookahead: g.IntN(3)}
	runs.Indices = make([]byte, (runs.Count+runs.Lookahead)*runs.IndexBytes)
	s := sample{name: fmt.Sprint(size, " bytes"), calls: []kernel.Args{{}}, aux: runs}
	for i := range runs.Count {
		runs.Indices[i*runs.IndexBytes] = byte(g.IntN(5))
		s.allowAccess([]kernel.Step{getIndexedStep(g.Family, runs, i)}, []span{{0, size}}, []span{{0, size}})
	}
	return s
}

// drawSegments returns rows whose first segment has runs of size bytes.
func (g sampleGenerator) drawSegments(size int) sample {
	rows := &kernel.SegmentRows{FirstRow: g.IntN(3), EndRow: 3 + g.IntN(2), DstOrigin: g.IntN(line), TileRowCount: 1 + g.IntN(3), Lookahead: g.IntN(3)}
	s, dstOffset := sample{name: fmt.Sprint(size, " bytes"), calls: []kernel.Args{{}}, aux: rows}, -g.IntN(line)
	for range 1 + g.IntN(3) {
		segment := kernel.Segment{Offset: kernel.Step{Dst: dstOffset - rows.DstOrigin, Src: g.IntN(200) - 100}, Size: size, Count: 1 + g.IntN(3), SrcStride: size * (g.IntN(3) - 1)}
		segment.Pitch = kernel.Step{Dst: g.drawPitch(size*segment.Count, 1), Src: g.IntN(2 * size)}
		if size == kernel.LaneBytes && !g.NonTemporal && g.IntN(3) > 0 {
			segment.Shuffle = new([kernel.LaneBytes]byte)
			for i := range segment.Shuffle {
				segment.Shuffle[i] = byte(g.IntN(size))
			}
		}
		for row := rows.FirstRow; row < rows.EndRow; row++ {
			origin := segment.Offset.Add(segment.Pitch, row).Add(kernel.Step{Dst: rows.DstOrigin}, 1)
			for i := range segment.Count {
				s.allowAccess([]kernel.Step{origin.Add(kernel.Step{Dst: size, Src: segment.SrcStride}, i)}, []span{{0, size}}, []span{{0, size}})
			}
		}
		rows.Segments = append(rows.Segments, segment)
		dstOffset, size = dstOffset+rows.EndRow*segment.Pitch.Dst, 1+g.IntN(5*line)
	}
	return s
}
