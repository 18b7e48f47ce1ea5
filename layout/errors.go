package layout

import (
	"errors"
	"fmt"
)

// Every error of this package matches one of these with [errors.Is].
var (
	// ErrShape reports an invalid rank, length, axis, order or pitch.
	ErrShape = errors.New("bad shape")
	// ErrBounds reports an index or offset that is out of range.
	ErrBounds = errors.New("out of bounds")
	// ErrOverflow reports a count or offset that overflows int.
	ErrOverflow = errors.New("integer overflow")
	// ErrSyntax reports text that is not a layout, or not a pattern.
	ErrSyntax = errors.New("syntax error")
	// ErrNeedsCopy reports a view that no layout over the same memory can express.
	ErrNeedsCopy = errors.New("view needs a copy")
	// ErrPadding reports a layout whose padding cannot be distinguished from other elements.
	ErrPadding = errors.New("padding unknown")
	// ErrUnset is the error of the zero Layout.
	ErrUnset = errors.New("layout: the zero Layout is not valid; use a constructor")
)

const errorPrefix = "layout: "

// newError returns an error that wraps kind. Callers clone their slice parameters before they pass
// them here, so that those do not escape to the heap when there is no error.
func newError(kind error, format string, args ...any) error {
	return fmt.Errorf("%s%w: %s", errorPrefix, kind, fmt.Sprintf(format, args...))
}

// setError replaces l by a layout that carries err.
func (l *Layout) setError(err error) { *l = Layout{extension: &extension{err: err}} }

func (l *Layout) failf(kind error, format string, args ...any) {
	l.setError(newError(kind, format, args...))
}
