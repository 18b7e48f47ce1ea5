// Package cute is a checked version of the layout algebra of NVIDIA's CuTe.
//
// A [Layout] is written shape:stride, two congruent nested tuples, such as (2,(3,4)):(12,(1,3)).
// It maps an index to an offset: the index is split over the shape with the leftmost mode fastest,
// and each part is multiplied by its stride. Note that package layout counts the other way, with
// the last axis fastest; both give a coordinate such as (row, column) the same offset.
//
// Each operation states its law. It returns a layout that satisfies the law, or an error that gives
// the reason why there is none. Its cost depends on the number of modes and not on their sizes, except in the
// rare cases described at [ErrUndecided], which use a bounded search.
//
// All values are immutable and safe to share.
package cute

import "errors"

// Limits of a layout and of its text. Sizes and offsets must also not overflow int.
const (
	MaxDepth  = 32       // tuples within tuples
	MaxLeaves = 256      // integers in a shape
	MaxText   = 64 << 10 // bytes of text
)

// Every error of this package matches one of these with [errors.Is].
var (
	// ErrSyntax reports text that is not in CuTe's notation.
	ErrSyntax = errors.New("cute: bad syntax")
	// ErrInvalid reports an invalid argument: a size below 1, tuples that are not congruent, or a
	// coordinate out of range.
	ErrInvalid = errors.New("cute: invalid argument")
	// ErrTooLarge reports a value beyond MaxDepth, MaxLeaves, MaxText or the range of an int.
	ErrTooLarge = errors.New("cute: too large")
	// ErrNotInjective reports a layout that maps two indices to one offset, where the operation forbids that.
	ErrNotInjective = errors.New("cute: not injective")
	// ErrNoLayout means that no layout satisfies the operation's law.
	ErrNoLayout = errors.New("cute: no such layout")
	// ErrUndecided means that a bounded search neither found a result nor ruled one out. Only large
	// layouts cause it: in [Compose] when carries between modes cancel each other, and in
	// [LeftInverse] when the sorted strides do not divide each other.
	ErrUndecided = errors.New("cute: undecided")
)

// maxSearchSteps bounds the work of an operation that has no closed form.
const maxSearchSteps = 1 << 16
