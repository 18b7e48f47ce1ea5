package arrayfile

import (
	"errors"
	"fmt"
	"io/fs"
)

// Match these errors with [errors.Is].
var (
	// ErrNotFound reports a name that no array of the file has.
	ErrNotFound = errors.New("no such array")
	// ErrUnsupportedDType reports a dtype that the output format cannot store.
	ErrUnsupportedDType = errors.New("unsupported dtype")
	// ErrArrayCount reports a .npy output for more or fewer arrays than one.
	ErrArrayCount = errors.New("a .npy file stores exactly one array")
)

var errNilFile = fmt.Errorf("%w: the *File is nil, expected a result of Open", fs.ErrInvalid)

// An ArrayError is an error that concerns one array of a file.
type ArrayError struct {
	Path string
	Name string
	Err  error
}

func (e *ArrayError) Error() string {
	if e.Name == "" {
		return fmt.Sprintf("%s: %v", e.Path, e.Err)
	}
	return fmt.Sprintf("%s: array %.200q: %v", e.Path, e.Name, e.Err)
}

func (e *ArrayError) Unwrap() error { return e.Err }

// wrapPathError prefixes err with path. It replaces the path of an
// [fs.PathError], which may be that of a temporary file.
func wrapPathError(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathError, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one has context to keep
		err = pathError.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
