package arrayfile

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"io"
	"strings"

	"github.com/strided/strided/arrayfile/internal/convert"
	"github.com/strided/strided/arrayfile/internal/header"
	"github.com/strided/strided/tensor"
)

// An Entry is an array for [WriteFile].
type Entry struct {
	Name   string
	Tensor tensor.Tensor // any view
	DType  tensor.DType  // the stored type; zero keeps the tensor's
}

// WriteFile writes entries, row-major and little-endian, in the format that the
// extension of path names. It streams each view, converting as [tensor.Copy] does.
//
// A .npy file takes exactly one entry, and does not store its name. Only
// .safetensors files take metadata.
//
// The write is atomic: after an error, path is unchanged. A file that is replaced
// keeps its owner, group, permissions, ACL and extended attributes.
func WriteFile(path string, entries []Entry, metadata map[string]string) error {
	file := &outputFile{path: path, format: findFormat(path)}
	if file.format == nil {
		return fmt.Errorf("%s: the extension is %q, expected one of %s", path, getExtension(path), strings.Join(Extensions(), ", "))
	}
	if err := file.setMetadata(metadata); err != nil {
		return err
	}
	isNameUsed := make(map[string]bool, len(entries))
	for _, entry := range entries {
		if isNameUsed[entry.Name] {
			return fmt.Errorf("%s: two entries are named %.200q, expected unique names", path, entry.Name)
		}
		isNameUsed[entry.Name] = true
		a, err := planEntry(entry, file.format)
		if err != nil {
			return &ArrayError{path, entry.Name, err}
		}
		file.arrays = append(file.arrays, a)
	}
	if err := file.prepare(); err != nil {
		return err
	}
	return writeFiles(context.Background(), []*outputFile{file}, nil, func() error { return nil })
}

func (file *outputFile) setMetadata(metadata map[string]string) (err error) {
	if len(metadata) == 0 {
		return nil
	}
	if !file.format.hasMetadata {
		return fmt.Errorf("%s: len(metadata) = %d, but the %s format stores no metadata", file.path, len(metadata), file.format.extension)
	}
	file.metadata, err = json.Marshal(metadata, json.Deterministic(true))
	return wrapPathError(file.path, err)
}

func planEntry(entry Entry, to *format) (outputArray, error) {
	src := entry.Tensor
	if err := src.Validate(); err != nil {
		return outputArray{}, err
	}
	a, conversion, err := planConversion(convert.Encoding{DType: src.DType, BigEndian: src.BigEndian}, nil, src.Layout.Dimensions(), entry.DType, to)
	a.name = entry.Name
	a.writeData = func(_ *output, dst io.WriterAt) error {
		if a.sizeBytes == 0 {
			return nil
		}
		return conversion.WriteView(io.NewOffsetWriter(dst, 0), src.Data, src.Layout)
	}
	return a, err
}

// planConversion returns the type and size in which the output format stores an array, and the
// conversion to it. original is the array's type in its source file, or nil. A zero
// dtype keeps that of the array.
func planConversion(from convert.Encoding, original elementType, shape []int, dtype tensor.DType, to *format) (a outputArray, c convert.Conversion, err error) {
	if dtype != 0 {
		if !from.DType.ConvertsTo(dtype) {
			return a, c, fmt.Errorf("%w: cannot convert %.60s to %v", tensor.ErrDType, describeDType(from.DType, original), dtype)
		}
		original = nil
	}
	dtype = cmp.Or(dtype, from.DType)
	if a.elementType, err = to.resolveElementType(dtype, original); err != nil {
		return a, c, err
	}
	a.shape = shape
	a.sizeBytes, err = header.ComputeArrayBytes(shape, dtype.Size())
	return a, convert.Conversion{From: from, To: convert.Encoding{DType: dtype, BigEndian: a.elementType.IsBigEndian()}}, err
}
