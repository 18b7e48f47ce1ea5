package run

import (
	"unsafe"

	"github.com/strided/strided/internal/kernel"
)

const (
	// pageBytes bounds the buffer of a lineWriter, because a store that crosses a page boundary waits for all
	// earlier non-temporal stores.
	pageBytes = 4 << 10
	// maxChunkBytes leaves one line for the pending bytes, and one that the caller may overwrite.
	maxChunkBytes = pageBytes - 2*kernel.CacheLineBytes
)

// A lineWriter fills a contiguous destination that exceeds the cache, in ascending order. Its caller writes
// chunks to a buffer, from which whole lines are stored non-temporally.
type lineWriter struct {
	buffer *Buffer
	page   *[pageBytes]byte // in buffer
	dst    unsafe.Pointer
	// The page has the bytes of dst from start up to end. start is a line boundary, so it may be negative.
	start, end int
}

func (w *lineWriter) open(dst unsafe.Pointer) {
	buffer := GetBuffer(2 * pageBytes)
	page := (*[pageBytes]byte)(buffer.Bytes[-uintptr(buffer.GetPointer())%pageBytes:])
	*w = lineWriter{buffer, page, dst, -int(uintptr(dst) % kernel.CacheLineBytes), 0}
}

// reserveChunk returns the next rows, at least one and at most maxRowCount, of rowBytes ≤ maxChunkBytes. The
// caller sets them before its next call, and may overwrite a line after them. source is the address from which
// it reads them, and later chunks.
func (w *lineWriter) reserveChunk(maxRowCount, rowBytes int, source uintptr) (chunk unsafe.Pointer, rowCount int) {
	const capacity = pageBytes - kernel.CacheLineBytes
	if w.end-w.start+rowBytes > capacity {
		w.storeLines(source)
	}
	pendingBytes := w.end - w.start
	if rowCount = maxRowCount; rowCount*rowBytes > capacity-pendingBytes {
		rowCount = (capacity - pendingBytes) / rowBytes
	}
	w.end += rowCount * rowBytes
	return unsafe.Pointer(&w.page[pendingBytes]), rowCount
}

func (w *lineWriter) storeLines(source uintptr) {
	const line = kernel.CacheLineBytes
	pending := w.page[:]
	if w.start < 0 {
		moveBytes(w.dst, unsafe.Pointer(&pending[-w.start]), line+w.start)
		pending, w.start = pending[line:], w.start+line
	}
	lines := kernel.LineRun{Size: (w.end - w.start) &^ (line - 1), PrefetchOffset: int(source - uintptr(unsafe.Pointer(&pending[0])))}
	if lines.Size > 0 {
		callWithAux(getTensorKernels().storeLines.Func, unsafe.Add(w.dst, w.start), unsafe.Pointer(&pending[0]), unsafe.Pointer(&lines))
	}
	*(*[line]byte)(w.page[:]), w.start = [line]byte(pending[lines.Size:]), w.start+lines.Size
}

// close writes the pending bytes, and releases the buffer.
func (w *lineWriter) close() {
	fenceStores()
	if start := max(w.start, 0); start < w.end {
		moveBytes(unsafe.Add(w.dst, start), unsafe.Pointer(&w.page[start-w.start]), w.end-start)
	}
	w.buffer.Put()
}
