package arrayfile

import (
	"archive/zip"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"sync"

	"github.com/edsrzf/mmap-go"

	"github.com/strided/strided/layout"
)

// A container is one open file of any format. A sharded checkpoint has several.
type container struct {
	path   string
	file   *os.File
	reader *io.SectionReader
	format *format
	limits archiveLimits

	arrays         []storedArray
	metadata       jsontext.Value // an object, or nil
	archiveComment string

	mapOnce sync.Once
	mapping mmap.MMap // nil if the file is not mapped
}

// A storedArray is one array of a container.
type storedArray struct {
	container     *container
	name          string
	elementType   elementType
	shape         []int
	offset        int64 // of the data in member, or without one in the file
	sizeBytes     int64
	member        *zip.File // in a .npz only
	err           error     // why the header of member is unusable
	isColumnMajor bool
	isAttachment  bool // member is not an array, and is only ever copied
}

// openRegularFile rejects directories, pipes and devices.
func openRegularFile(path string) (*os.File, int64, error) {
	info, err := os.Stat(path) // first, because opening a pipe can block indefinitely
	if err != nil {
		return nil, 0, err
	}
	if info.IsDir() {
		return nil, 0, fmt.Errorf("not a regular file, nor a directory with exactly one *%s", indexSuffix)
	} else if !info.Mode().IsRegular() {
		return nil, 0, errors.New("not a regular file")
	}
	file, err := os.Open(path)
	return file, info.Size(), err
}

func openContainer(path string, limits archiveLimits) (*container, error) {
	file, fileBytes, err := openRegularFile(path)
	if err != nil {
		return nil, wrapPathError(path, err)
	}
	c := &container{path: path, file: file, reader: io.NewSectionReader(file, 0, fileBytes), limits: limits}
	if c.format, err = detectFormat(c.reader, path); err == nil {
		err = c.format.readHeaders(c)
	}
	if err != nil {
		_ = file.Close()
		return nil, wrapPathError(path, err)
	}
	return c, nil
}

// getMapping maps the whole file on first use. It returns nil where that is not
// possible: on WebAssembly, on some file systems, or beyond the address space.
func (c *container) getMapping() []byte {
	c.mapOnce.Do(func() {
		if c.reader.Size() <= math.MaxInt {
			c.mapping, _ = mmap.MapRegion(c.file, int(c.reader.Size()), mmap.RDONLY, 0, 0)
		}
	})
	return c.mapping
}

func (c *container) close() (err error) {
	if c.mapping != nil {
		err = c.mapping.Unmap()
	}
	return errors.Join(err, c.file.Close())
}

func (a *storedArray) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return &ArrayError{a.container.path, a.name, err}
}

// getLayout returns the layout of a's data, or why its elements cannot be addressed.
func (a *storedArray) getLayout() (layout.Layout, error) {
	if a.err != nil {
		return layout.Layout{}, a.err
	}
	if a.elementType.DType() == 0 {
		return layout.Layout{}, fmt.Errorf("dtype %.20q is unknown, or packs several elements into a byte", a.elementType)
	}
	l := layout.RowMajor(a.shape...)
	if a.isColumnMajor {
		l = layout.ColumnMajor(a.shape...)
	}
	return l, l.Err()
}

// locateData returns the offset of a's data in the file, or false if it is compressed.
func (a *storedArray) locateData() (offset int64, isStored bool, err error) {
	if a.member == nil {
		return a.offset, true, nil
	}
	memberOffset, err := a.member.DataOffset()
	return memberOffset + a.offset, a.member.Method == zip.Store, err
}

// readData calls consume, which must read all of a's data, and then verifies any checksum.
func (a *storedArray) readData(consume func(io.Reader) error) error {
	if a.member == nil {
		return consume(io.NewSectionReader(a.container.reader, a.offset, a.sizeBytes))
	}
	member, err := a.member.Open()
	if err != nil {
		return err
	}
	defer func() { _ = member.Close() }()
	if _, err := io.CopyN(io.Discard, member, a.offset); err != nil {
		return err
	}
	if err := consume(member); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, member) // the checksum is verified at EOF
	return err
}
