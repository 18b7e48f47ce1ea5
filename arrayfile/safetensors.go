package arrayfile

import (
	"bytes"
	"io"

	"github.com/strided/strided/arrayfile/internal/safetensors"
	"github.com/strided/strided/tensor"
)

var safetensorsFormat = format{
	extension:   ".safetensors",
	hasMetadata: true,
	// The format has no magic number: these are the high bytes of the header's length, and its first byte.
	matchesMagic:      func(head []byte) bool { return bytes.HasSuffix(head, []byte("\x00\x00\x00\x00{")) },
	readHeaders:       readSafetensorsHeaders,
	selectElementType: selectSafetensorsElementType,
	prepareWriter:     prepareSafetensorsWriter,
}

func readSafetensorsHeaders(c *container) error {
	h, dataOffset, err := safetensors.ReadHeader(c.reader, c.reader.Size())
	if err != nil {
		return err
	}
	c.metadata, c.arrays = h.Metadata, make([]storedArray, len(h.Tensors))
	for i, t := range h.Tensors {
		c.arrays[i] = storedArray{container: c, name: t.Name, elementType: t.Type, shape: t.Shape, offset: dataOffset + t.Offset, sizeBytes: t.SizeBytes}
	}
	return nil
}

func selectSafetensorsElementType(dtype tensor.DType, original elementType) (elementType, bool) {
	if _, ok := original.(safetensors.ElementType); ok {
		return original, true
	}
	return safetensors.ElementType(dtype.SafetensorsName()), dtype.SafetensorsName() != ""
}

func prepareSafetensorsWriter(file *outputFile) (func(*output) error, error) {
	h := safetensors.Header{Metadata: file.metadata, Tensors: make([]safetensors.Tensor, len(file.arrays))}
	for i, a := range file.arrays {
		h.Tensors[i] = safetensors.Tensor{Name: a.name, Type: a.elementType.(safetensors.ElementType), Shape: a.shape, SizeBytes: a.sizeBytes}
	}
	h.AssignOffsets()
	header, err := h.Encode()
	return func(out *output) error {
		if _, err := out.file.Write(header); err != nil {
			return err
		}
		for i, a := range file.arrays {
			if err := a.writeData(out, io.NewOffsetWriter(out.file, int64(len(header))+h.Tensors[i].Offset)); err != nil {
				return err
			}
		}
		return nil
	}, err
}
