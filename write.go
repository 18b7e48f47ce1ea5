package strided

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/strided/strided/internal/chunk"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// Write streams the elements of a view to w, in row-major order and the host's byte order. It
// returns the number of bytes that w accepted, and w's error unchanged. A nil w is an [os.ErrInvalid].
//
// For a view of any size, Write uses at most 16 MiB of scratch, or one element if that is more, and
// none for a view that is already row-major. T must contain no pointers. [Workers] applies.
func Write[T any](w io.Writer, src []T, from layout.Layout, opts ...Option) (int64, error) {
	if err := checkNoPointers[T](); err != nil {
		return 0, err
	}
	r := run.Request{Dst: run.NewArray[T](nil), Src: run.NewArray(src)}
	if err := r.Parse(opts, run.OptionWorkers); err != nil {
		return 0, err
	}
	return writeView(w, &r, &from)
}

// WriteAs is [Write] with the elements converted to D, as by [Convert]. It takes the options of
// Convert, except [ZeroPad].
func WriteAs[D, S Number](w io.Writer, src []S, from layout.Layout, opts ...Option) (int64, error) {
	r := run.Request{Dst: run.NewArray[D](nil), Src: run.NewArray(src)}
	if err := r.Parse(opts, run.OptionWorkers|run.OptionConversion); err != nil {
		return 0, err
	}
	r.SetConversion(getNumberType[D](), getNumberType[S]())
	return writeView(w, &r, &from)
}

// writeView validates r, which has no destination, and streams its result one chunk at a time.
func writeView(w io.Writer, r *run.Request, from *layout.Layout) (written int64, err error) {
	elementBytes := r.Dst.ElementBytes
	if w == nil {
		return 0, fmt.Errorf("strided: %w: w is nil, expected an io.Writer", os.ErrInvalid)
	}
	if err := checkSource(r.Src.Length, from); err != nil {
		return 0, err
	}
	if err := checkResultBytes(from, elementBytes, math.MaxInt64); err != nil {
		return 0, err
	}
	if err := r.Formula.Validate(from); err != nil || from.Count() == 0 || elementBytes == 0 {
		return 0, err
	}
	if r.Operation.Converter == nil && from.Extent() == from.Count() && from.IsDense() { // IsDense copies the layout
		return writeBytes(w, r.Src.Slice(from.Lowest(), from.Span()).GetBytes())
	}
	r.Operation.KeepCached = true
	// The scratch also has the expanded operands of a formula, and both sides of a conversion between
	// layouts with too many nests.
	scratchBytes := elementBytes + r.Formula.ScaleOrMean.ElementBytes
	if r.Operation.Converter != nil && from.IsBlocked() {
		scratchBytes += elementBytes + r.Src.ElementBytes
	}
	if from.Count() > max(1, minChunkBytes/scratchBytes) {
		return writeChunks(w, r, from, scratchBytes)
	}
	buffer := run.GetBuffer(from.Count() * elementBytes)
	written, err = writeChunk(w, r, from, buffer)
	buffer.Put()
	return written, err
}

// writeChunks streams a view that needs scratchBytes for each element of a chunk.
func writeChunks(w io.Writer, r *run.Request, from *layout.Layout, scratchBytes int) (written int64, err error) {
	shape, formula := from.Dimensions(), r.Formula
	chunkShape := chooseChunkShape(from, shape, scratchBytes)
	buffer := run.GetBuffer(intmath.Product(chunkShape) * r.Dst.ElementBytes)
	defer buffer.Put()
	for box := range chunk.CoverReusingBox(shape, chunkShape) {
		view := from.Subview(box.Origin, box.Shape)
		r.Formula = formula.Subview(box.Origin, box.Shape)
		byteCount, err := writeChunk(w, r, &view, buffer)
		if written += byteCount; err != nil {
			return written, err
		}
	}
	return written, nil
}

func writeChunk(w io.Writer, r *run.Request, view *layout.Layout, buffer *run.Buffer) (int64, error) {
	r.Dst.Data, r.Dst.Length = buffer.GetPointer(), view.Count()
	// A large chunk needs the request, which keeps it in the cache.
	if r.Operation.Converter != nil || len(buffer.Bytes) >= run.MinLargeBytes || !run.TryCopy(r.Dst, nil, r.Src, view, nil, r.WorkerLimit) {
		r.ExecuteToDense(view)
	}
	return writeBytes(w, r.Dst.GetBytes())
}

const (
	minChunkBytes  = 2 << 20
	maxChunkBytes  = 16 << 20
	sourceRunBytes = 1 << 10 // a chunk grows until it reads the source in runs of this length
	// maxWriteBytes bounds each call of a writer, which may pass its argument to the builtin copy.
	// That cannot be preempted.
	maxWriteBytes = 256 << 10
)

// chooseChunkShape returns a chunk that is small enough to stay in cache, and large enough for a copy
// to prefetch and to read the source in long runs.
func chooseChunkShape(from *layout.Layout, shape []int, elementBytes int) []int {
	countElements := func(byteCount int) int { return max(1, byteCount/elementBytes) }
	if strides, ok := from.Strides(); ok {
		return chunk.NewArray(shape, strides).ChooseStreamShape(countElements(minChunkBytes), countElements(maxChunkBytes), countElements(sourceRunBytes))
	}
	return chunk.ChooseContiguousShape(shape, countElements(maxChunkBytes))
}

func writeBytes(w io.Writer, b []byte) (written int64, err error) {
	for part := range slices.Chunk(b, maxWriteBytes) {
		n, err := w.Write(part)
		if err == nil && n < len(part) {
			err = io.ErrShortWrite
		}
		// A wrapped system call may return -1 with its error.
		if written += int64(min(max(n, 0), len(part))); err != nil {
			return written, err
		}
	}
	return written, nil
}
