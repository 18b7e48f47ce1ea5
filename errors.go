package strided

import (
	"errors"

	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// An error from this package names the parameter, its value and the constraint, and matches one of
// these with [errors.Is]. The error of a [layout.Layout], and that of a writer, is returned unchanged.
var (
	// ErrShape reports a negative length, or two shapes that must be equal and are not.
	ErrShape = layout.ErrShape
	// ErrBounds reports a slice that is too short for its layout.
	ErrBounds = layout.ErrBounds
	// ErrOverflow reports a count or offset that overflows an int, or a result above a stated limit.
	ErrOverflow = layout.ErrOverflow
	// ErrOrder reports an order that does not list every axis exactly once.
	ErrOrder = errors.New("not a permutation")
	// ErrLength reports a slice whose length does not match the shape, or planes of unequal length.
	ErrLength = errors.New("wrong length")
	// ErrSelfOverlap reports a destination that is not injective.
	ErrSelfOverlap = run.ErrSelfOverlap
	// ErrOption reports an option that has an invalid value, or does not apply to the call.
	ErrOption = run.ErrOption
	// ErrPointers reports an element type that contains pointers, in a call that treats elements as bytes.
	ErrPointers = errors.New("element type contains pointers")
)
