// Package reorder copies a view of an array in one file to a row-major array in
// another, in one pass and bounded memory.
//
// It divides the array into chunks that have long contiguous runs in both files.
// Each chunk is read run by run into a buffer, and streamed from there.
package reorder

import (
	"context"
	"errors"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/strided/strided/arrayfile/internal/convert"
	"github.com/strided/strided/internal/chunk"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

const (
	bufferCount = 2 // one chunk is read while the other is written
	readerCount = 4 // for each chunk; a disk serves several reads about as fast as one

	// maxUndividedElementBytes is the size above which chunks may divide an element.
	maxUndividedElementBytes = 16
)

// Copier owns the buffers that its copies reuse.
type Copier struct {
	maxChunkBytes  int
	targetRunBytes int // above it, a larger chunk gains nothing
	minReadBytes   int // below it, the system call costs more than its data
	buffers        chan []byte
}

// NewCopier returns a Copier whose buffers grow to at most memoryBytes in total.
func NewCopier(memoryBytes int) *Copier {
	c := &Copier{maxChunkBytes: memoryBytes / bufferCount, targetRunBytes: 1 << 20, minReadBytes: 2 << 10, buffers: make(chan []byte, bufferCount)}
	for range bufferCount {
		c.buffers <- nil
	}
	return c
}

// Copy converts the elements of a view of src and writes them to dst in row-major
// order. The view must cover a dense array: it may permute, regroup and repeat
// axes. Several goroutines use both files concurrently.
func (c *Copier) Copy(dst io.WriterAt, src io.ReaderAt, view layout.Layout, conversion convert.Conversion) error {
	if view.Err() != nil || view.Count() == 0 || conversion.From.DType.Size() == 0 {
		return view.Err()
	}
	view = splitBlockedAxes(view)
	if size := conversion.From.DType.Size(); size > maxUndividedElementBytes { // an opaque type, of any size
		bytes := convert.Encoding{DType: tensor.Uint8}
		view, conversion = view.Bytes(size), convert.Conversion{From: bytes, To: bytes}
	}
	if view.Err() != nil {
		return view.Err()
	}
	srcBytes, dstBytes := conversion.From.DType.Size(), conversion.To.DType.Size()
	shape := view.Dimensions()
	srcStrides, _ := view.Strides()
	dstStrides, _ := layout.RowMajor(shape...).Strides()
	from, to := chunk.NewArray(shape, srcStrides), chunk.NewArray(shape, dstStrides)
	chunkShape := c.selectChunkShape(from, to, view.Count(), srcBytes)

	group, groupContext := errgroup.WithContext(context.Background())
	for box := range chunk.Cover(shape, chunkShape) {
		buffer := <-c.buffers
		if groupContext.Err() != nil {
			c.buffers <- buffer
			break
		}
		group.Go(func() error {
			defer func() { c.buffers <- buffer }()
			if bufferBytes := intmath.Product(chunkShape) * srcBytes; len(buffer) < bufferBytes {
				buffer = make([]byte, bufferBytes)
			}
			if err := readRuns(buffer, src, from.ListRuns(box), srcBytes); err != nil {
				return err
			}
			return conversion.WriteView(&runWriter{dst: dst, runs: to.ListRuns(box), elementBytes: int64(dstBytes)}, buffer, from.GetPackedLayout(box))
		})
	}
	return group.Wait()
}

// selectChunkShape balances the run lengths of the two files, unless the array is
// likely to fit the page cache. Short reads are cheap then, and sequential writes
// take about half the system time of scattered ones.
func (c *Copier) selectChunkShape(from, to chunk.Array, elementCount, elementBytes int) []int {
	const maxCachedChunkCount = 64
	maxChunkLength, targetRunLength := max(1, c.maxChunkBytes/elementBytes), max(1, c.targetRunBytes/elementBytes)
	if elementCount/maxCachedChunkCount <= maxChunkLength {
		shape := from.ChooseStreamShape(min(targetRunLength, maxChunkLength), maxChunkLength, targetRunLength)
		if runs := from.ListRuns(chunk.Box{Shape: shape}); runs.Count == 1 || runs.Length*elementBytes >= c.minReadBytes {
			return shape
		}
	}
	return from.ChooseCopyShape(to, maxChunkLength, targetRunLength)
}

// splitBlockedAxes returns a view of the same elements, in the same row-major
// order, with one stride for each axis and no axis of length 1.
func splitBlockedAxes(view layout.Layout) layout.Layout {
	var shape, strides []int
	for _, axis := range view.Axes() {
		for _, mode := range slices.Backward(axis.Modes) {
			if mode.Size > 1 {
				shape, strides = append(shape, mode.Size), append(strides, mode.Stride)
			}
		}
	}
	return layout.New(0, shape, strides)
}

// readRuns packs the runs of a chunk into buffer.
func readRuns(buffer []byte, src io.ReaderAt, runs chunk.Runs, elementBytes int) error {
	var group errgroup.Group
	runBytes, runsPerReader := runs.Length*elementBytes, intmath.CeilDiv(runs.Count, readerCount)
	for first := 0; first < runs.Count; first += runsPerReader {
		group.Go(func() error {
			for i := first; i < min(first+runsPerReader, runs.Count); i++ {
				if n, err := src.ReadAt(buffer[i*runBytes:][:runBytes], int64(runs.Offset(i))*int64(elementBytes)); n < runBytes {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// runWriter distributes a stream of bytes over the runs of a chunk.
type runWriter struct {
	dst          io.WriterAt
	runs         chunk.Runs
	elementBytes int64
	writtenBytes int64
}

func (w *runWriter) Write(p []byte) (n int, err error) {
	runBytes := int64(w.runs.Length) * w.elementBytes
	for n < len(p) && err == nil {
		runIndex, offsetInRun := int(w.writtenBytes/runBytes), w.writtenBytes%runBytes
		segment := p[n:][:min(int64(len(p)-n), runBytes-offsetInRun)]
		var segmentBytes int
		segmentBytes, err = w.dst.WriteAt(segment, int64(w.runs.Offset(runIndex))*w.elementBytes+offsetInRun)
		n += segmentBytes
		w.writtenBytes += int64(segmentBytes)
	}
	return n, err
}
