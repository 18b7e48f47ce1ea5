package arrayfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/strided/strided/arrayfile/internal/npy"
	"github.com/strided/strided/tensor"
)

// formats lists the supported formats. To add one, define its format value in a
// file of its own, as npy.go does, and list it here. The first match of the magic
// bytes wins, and the length of a .safetensors header can equal the zip magic.
var formats = []*format{&safetensorsFormat, &npyFormat, &npzFormat}

// A format reads and writes one kind of file.
type format struct {
	extension   string
	hasMetadata bool

	// matchesMagic reports whether a file's first bytes, up to magicBytes, are the format's.
	matchesMagic func(head []byte) bool

	// readHeaders validates c's file and sets c.arrays and c.metadata.
	readHeaders func(c *container) error

	// selectElementType returns the type in which to store dtype, or false if there
	// is none. original is the array's type in its source file, or nil.
	selectElementType func(dtype tensor.DType, original elementType) (elementType, bool)

	// prepareWriter validates the contents of file and returns the function that
	// writes them. It adds to file.workBytes what that function counts as progress
	// beyond the arrays' own writeData.
	prepareWriter func(file *outputFile) (func(*output) error, error)
}

// elementType is an element type as the header of some format describes it.
type elementType interface {
	DType() tensor.DType // zero if an element is not a whole number of bytes
	IsBigEndian() bool
	String() string
}

const magicBytes = 9

// Extensions returns the file name extension of each format, such as ".npy".
func Extensions() []string {
	extensions := make([]string, len(formats))
	for i, f := range formats {
		extensions[i] = f.extension
	}
	return extensions
}

func getExtension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// findFormat returns the format that the extension of path names, or nil.
func findFormat(path string) *format {
	if i := slices.Index(Extensions(), getExtension(path)); i >= 0 {
		return formats[i]
	}
	return nil
}

// detectFormat identifies a file by its first bytes. If they match no format, the
// extension decides, so that its parser reports the specific error.
func detectFormat(src *io.SectionReader, path string) (*format, error) {
	head := make([]byte, min(magicBytes, src.Size()))
	if len(head) == 0 {
		return nil, errors.New("the file is empty")
	}
	if _, err := src.ReadAt(head, 0); err != nil {
		return nil, err
	}
	for _, f := range formats {
		if f.matchesMagic(head) {
			return f, nil
		}
	}
	switch {
	case bytes.HasPrefix(head, []byte("version h")):
		return nil, errors.New("the file is a Git LFS pointer, not the data; run git lfs pull")
	case len(head) > 1 && head[0] == 0x80 && head[1] >= 2 && head[1] <= 5: // pickle protocols 2 to 5
		return nil, npy.ErrPickled
	case findFormat(path) != nil:
		return findFormat(path), nil
	}
	return nil, fmt.Errorf("unknown format: the file starts with %q, expected one of %s", head, strings.Join(Extensions(), ", "))
}

// resolveElementType is f.selectElementType with an error for a type that f lacks.
func (f *format) resolveElementType(dtype tensor.DType, original elementType) (elementType, error) {
	if selected, ok := f.selectElementType(dtype, original); ok {
		return selected, nil
	}
	return nil, fmt.Errorf("%w: the %s format cannot store %.60s", ErrUnsupportedDType, f.extension, describeDType(dtype, original))
}

// describeDType names dtype, or an array's original type if that is more specific.
func describeDType(dtype tensor.DType, original elementType) string {
	if original != nil && (dtype == 0 || dtype.IsOpaque()) {
		return original.String()
	}
	return dtype.String()
}
