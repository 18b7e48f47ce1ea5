package arrayfile

import (
	"bytes"
	"fmt"
	"io"

	"github.com/strided/strided/arrayfile/internal/npy"
	"github.com/strided/strided/tensor"
)

var npyFormat = format{
	extension:         ".npy",
	matchesMagic:      func(head []byte) bool { return bytes.HasPrefix(head, []byte(npy.Magic)) },
	readHeaders:       readNPYHeaders,
	selectElementType: selectNPYElementType,
	prepareWriter:     prepareNPYWriter,
}

func readNPYHeaders(c *container) error {
	c.arrays = []storedArray{{container: c}}
	return c.arrays[0].readNPYHeader(c.reader, c.reader.Size())
}

// readNPYHeader describes a by the header of a .npy file or archive member.
func (a *storedArray) readNPYHeader(r io.Reader, fileBytes int64) error {
	h, offset, err := npy.ReadHeader(r, fileBytes)
	if err == nil {
		a.elementType, a.shape, a.isColumnMajor, a.offset, a.sizeBytes = h.Descr, h.Shape, h.IsColumnMajor, offset, fileBytes-offset
	}
	return err
}

func selectNPYElementType(dtype tensor.DType, original elementType) (elementType, bool) {
	if _, ok := original.(npy.Descr); ok {
		return original, true // with its byte order and field names
	}
	descr, ok := npy.NewDescr(dtype)
	return descr, ok && (original == nil || !dtype.IsOpaque()) // a void type would erase another format's type
}

func encodeNPYHeader(a *outputArray) ([]byte, error) {
	return npy.Header{Descr: a.elementType.(npy.Descr), Shape: a.shape}.Encode()
}

// writeNPY writes a .npy file or archive member.
func writeNPY(out *output, dst io.WriterAt, header []byte, a *outputArray) error {
	if _, err := dst.WriteAt(header, 0); err != nil {
		return err
	}
	return a.writeData(out, io.NewOffsetWriter(dst, int64(len(header))))
}

func prepareNPYWriter(file *outputFile) (func(*output) error, error) {
	if len(file.arrays) != 1 {
		return nil, fmt.Errorf("%w, but there are %d", ErrArrayCount, len(file.arrays))
	}
	header, err := encodeNPYHeader(&file.arrays[0])
	return func(out *output) error { return writeNPY(out, out.file, header, &file.arrays[0]) }, err
}
