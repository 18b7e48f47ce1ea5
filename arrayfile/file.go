package arrayfile

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"sync"

	"github.com/strided/strided/tensor"
)

// A File is an open array file or sharded checkpoint. Its methods may be called concurrently.
type File struct {
	path       string
	containers []*container
	index      *checkpointIndex // nil unless the file is sharded
	byName     map[string]*storedArray

	closeMutex sync.RWMutex // held for reading while data is read or mapped
	isClosed   bool
}

// Info describes an array.
type Info struct {
	Name string
	// DType is opaque for a type that package tensor lacks, such as a string or a
	// record. It is zero for an unknown or packed sub-byte type, which cannot be read.
	DType tensor.DType
	// TypeName is DType's name or, if DType is opaque or zero, the file's: "<U3", "F4".
	TypeName    string
	Shape       []int
	SizeBytes   int64 // uncompressed
	BigEndian   bool
	ColumnMajor bool
	Path        string // of the file or shard that contains the array
}

// Open opens a .npy, .npz or .safetensors file, whose first bytes give its format,
// and validates its headers. It also opens a sharded checkpoint, given its index
// (model.safetensors.index.json) or a directory with one such index.
func Open(path string) (*File, error) { return openFile(path, noArchiveLimits) }

func openFile(path string, limits archiveLimits) (*File, error) {
	if indexPath, ok := findIndex(path); ok {
		return openCheckpoint(indexPath, limits)
	}
	c, err := openContainer(path, limits)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, byName: make(map[string]*storedArray, len(c.arrays))}
	f.addContainer(c)
	return f, nil
}

// addContainer registers the arrays of c. Of equal names the last wins, as in NumPy.
func (f *File) addContainer(c *container) {
	f.containers = append(f.containers, c)
	for i := range c.arrays {
		if a := &c.arrays[i]; !a.isAttachment {
			f.byName[a.name] = a
		}
	}
}

// Close closes the file and invalidates the results of [File.MapTensor].
// Further calls do nothing.
func (f *File) Close() (err error) {
	if f == nil {
		return errNilFile
	}
	f.closeMutex.Lock()
	defer f.closeMutex.Unlock()
	if !f.isClosed {
		f.isClosed = true
		for _, c := range f.containers {
			err = errors.Join(err, c.close())
		}
		if f.index != nil {
			err = errors.Join(err, f.index.file.Close())
		}
	}
	return err
}

// Names returns the names of the arrays in the order of the file, shard by shard.
// The one array of a .npy file is named "".
func (f *File) Names() []string {
	if f == nil {
		return nil
	}
	names := make([]string, 0, len(f.byName))
	for _, c := range f.containers {
		for i := range c.arrays {
			if a := &c.arrays[i]; f.byName[a.name] == a {
				names = append(names, a.name)
			}
		}
	}
	return names
}

// IsSharded reports whether f is a sharded checkpoint.
func (f *File) IsSharded() bool { return f != nil && f.index != nil }

// Metadata returns the __metadata__ of a .safetensors file, or nil if there is none.
// A value that is not a string is returned as JSON. Of a key in several shards, the
// first value is returned.
func (f *File) Metadata() map[string]string {
	if f == nil {
		return nil
	}
	metadata, _ := f.mergeMetadata()
	return metadata
}

// mergeMetadata also reports whether two shards have different values for a key.
func (f *File) mergeMetadata() (merged map[string]string, hasConflict bool) {
	for _, c := range f.containers {
		var members map[string]jsontext.Value
		_ = json.Unmarshal(c.metadata, &members) // anything but an object has no keys
		for key, value := range members {
			text := string(value)
			if value.Kind() == '"' {
				_ = json.Unmarshal(value, &text) // validated with the header
			}
			if merged == nil {
				merged = map[string]string{}
			}
			if previous, exists := merged[key]; exists {
				hasConflict = hasConflict || previous != text
			} else {
				merged[key] = text
			}
		}
	}
	return merged, hasConflict
}

func (f *File) findArray(name string) (*storedArray, error) {
	if f == nil {
		return nil, errNilFile
	}
	if a := f.byName[name]; a != nil {
		return a, nil
	}
	return nil, fmt.Errorf("%s: %w: %.200q", f.path, ErrNotFound, name)
}

// Info describes an array without reading its data. It fails for a member of a
// .npz file that is pickled, encrypted or damaged.
func (f *File) Info(name string) (Info, error) {
	a, err := f.findArray(name)
	if err != nil {
		return Info{}, err
	}
	if a.err != nil {
		return Info{}, a.wrapError(a.err)
	}
	dtype := a.elementType.DType()
	return Info{
		Name: name, DType: dtype, TypeName: describeDType(dtype, a.elementType), Shape: slices.Clone(a.shape), SizeBytes: a.sizeBytes,
		BigEndian: a.elementType.IsBigEndian(), ColumnMajor: a.isColumnMajor, Path: a.container.path,
	}, nil
}

// ReadTensor reads an array into new memory, which stays valid after Close. The
// tensor has the file's byte order and layout, so it may be big-endian or column-major.
func (f *File) ReadTensor(name string) (tensor.Tensor, error) {
	return f.loadTensor(name, (*storedArray).readBytes)
}

// MapTensor is [File.ReadTensor] without a copy where possible, which excludes
// compressed members of a .npz file. The data is read-only and valid until Close;
// writing to it, or using it after Close or after the file was truncated, is a
// fault. The checksum of a mapped .npz member is not verified.
func (f *File) MapTensor(name string) (tensor.Tensor, error) {
	return f.loadTensor(name, (*storedArray).mapBytes)
}

func (f *File) loadTensor(name string, loadBytes func(*storedArray) ([]byte, error)) (tensor.Tensor, error) {
	if f == nil {
		return tensor.Tensor{}, errNilFile
	}
	f.closeMutex.RLock()
	defer f.closeMutex.RUnlock()
	if f.isClosed {
		return tensor.Tensor{}, wrapPathError(f.path, fs.ErrClosed)
	}
	a, err := f.findArray(name)
	if err != nil {
		return tensor.Tensor{}, err
	}
	l, err := a.getLayout()
	if err != nil {
		return tensor.Tensor{}, a.wrapError(err)
	}
	data, err := loadBytes(a)
	if err != nil {
		return tensor.Tensor{}, a.wrapError(err)
	}
	return tensor.Tensor{DType: a.elementType.DType(), Layout: l, Data: data, BigEndian: a.elementType.IsBigEndian()}, nil
}

func (a *storedArray) readBytes() (data []byte, err error) {
	if a.sizeBytes > math.MaxInt {
		return nil, fmt.Errorf("the size is %d bytes, which exceeds the address space", a.sizeBytes)
	}
	err = a.readData(func(r io.Reader) error {
		data = make([]byte, a.sizeBytes)
		_, err := io.ReadFull(r, data)
		return err
	})
	return data, err
}

func (a *storedArray) mapBytes() ([]byte, error) {
	offset, isStored, err := a.locateData()
	if err != nil {
		return nil, err
	}
	if end := offset + a.sizeBytes; isStored && end <= int64(len(a.container.getMapping())) {
		return a.container.mapping[offset:end:end], nil
	}
	return a.readBytes()
}
