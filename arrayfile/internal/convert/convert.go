// Package convert converts a stream of elements to another dtype or byte order.
package convert

import (
	"io"
	"sync/atomic"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

// Encoding is a dtype with its byte order.
type Encoding struct {
	DType     tensor.DType
	BigEndian bool
}

// Conversion describes a change of encoding, by the rules of tensor.Copy. If the
// dtypes differ, To must be little-endian.
type Conversion struct {
	From, To Encoding

	// OverflowCount, if not nil, is incremented for each finite value that
	// overflows to infinity or saturates.
	OverflowCount *atomic.Int64
}

// IsIdentity reports whether c leaves every byte unchanged.
func (c Conversion) IsIdentity() bool {
	hasByteOrder := c.From.DType.Size() > 1 && !c.From.DType.IsOpaque()
	return c.From.DType == c.To.DType && (c.From.BigEndian == c.To.BigEndian || !hasByteOrder)
}

// WriteView writes the elements of a view of src to w, in row-major order and converted.
func (c Conversion) WriteView(w io.Writer, src []byte, view layout.Layout) error {
	if !c.IsIdentity() {
		w = &writer{Conversion: c, dst: w}
	}
	for axis := view.Rank() - 1; axis >= 0; axis-- {
		if view.Dim(axis) == 1 {
			view = view.Squeeze(axis) // so that the axis that Bytes adds stays within the rank limit
		}
	}
	_, err := strided.Write(w, src, view.Bytes(c.From.DType.Size()))
	return err
}

// batchBytes is large enough for one system call, and small enough to stay in L2.
const batchBytes = 256 << 10

// writer converts what it is given, which may end within an element.
type writer struct {
	Conversion
	dst            io.Writer
	partialElement []byte
}

func (w *writer) Write(p []byte) (int, error) {
	srcBytes := w.From.DType.Size()
	maxSourceBytes := batchBytes / w.To.DType.Size() * srcBytes
	for rest := p; len(rest) > 0; {
		length := min(len(rest)/srcBytes*srcBytes, maxSourceBytes)
		elements := rest[:length]
		if len(w.partialElement) > 0 || length == 0 {
			length = min(len(rest), srcBytes-len(w.partialElement))
			if w.partialElement = append(w.partialElement, rest[:length]...); len(w.partialElement) < srcBytes {
				break
			}
			elements, w.partialElement = w.partialElement, nil
		}
		if err := w.writeBatch(elements); err != nil {
			return len(p) - len(rest), err
		}
		rest = rest[length:]
	}
	return len(p), nil
}

func (w *writer) writeBatch(src []byte) error {
	batch := run.GetBuffer(batchBytes)
	defer batch.Put()
	dst := batch.Bytes[:len(src)/w.From.DType.Size()*w.To.DType.Size()]
	if err := convertElements(dst, w.To, src, w.From); err != nil {
		return err
	}
	if w.OverflowCount != nil {
		count, err := countOverflows(dst, w.To.DType, src, w.From)
		if err != nil {
			return err
		}
		w.OverflowCount.Add(count)
	}
	_, err := w.dst.Write(dst)
	return err
}

// convertElements converts contiguous elements.
func convertElements(dst []byte, to Encoding, src []byte, from Encoding) error {
	flat := layout.RowMajor(len(src) / from.DType.Size())
	return tensor.Copy(
		tensor.Tensor{DType: to.DType, Layout: flat, Data: dst, BigEndian: to.BigEndian},
		tensor.Tensor{DType: from.DType, Layout: flat, Data: src, BigEndian: from.BigEndian},
		strided.Workers(1))
}
