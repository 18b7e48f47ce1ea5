package cute

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Tuple is an integer or a list of Tuples. Shapes, strides and coordinates are Tuples.
// The zero value is the integer 0.
type Tuple struct {
	value int
	items []Tuple // nil for an integer
}

// Int returns the integer n as a Tuple.
func Int(n int) Tuple { return Tuple{value: n} }

// Ints returns the flat list of the given integers.
func Ints(values ...int) Tuple {
	items := make([]Tuple, len(values))
	for i, n := range values {
		items[i] = Int(n)
	}
	return Tuple{items: items}
}

// Nest returns the list of the given Tuples.
func Nest(items ...Tuple) Tuple { return Tuple{items: append([]Tuple{}, items...)} }

// Int returns t's value, and whether t is an integer.
func (t Tuple) Int() (int, bool) { return t.value, t.items == nil }

// Items returns the entries of a list, or nil for an integer.
func (t Tuple) Items() []Tuple { return slices.Clone(t.items) }

// String prints t as CuTe does, as in "(2,(3,4))".
func (t Tuple) String() string {
	if t.items == nil {
		return strconv.Itoa(t.value)
	}
	parts := make([]string, len(t.items))
	for i, item := range t.items {
		parts[i] = item.String()
	}
	return "(" + strings.Join(parts, ",") + ")"
}

// validate rejects a tuple that is too deep or too long, or has an empty list.
func (t Tuple) validate() error {
	leaves := 0
	var validateItem func(t Tuple, depth int) error
	validateItem = func(t Tuple, depth int) error {
		switch {
		case depth > MaxDepth:
			return errTooDeep
		case t.items == nil:
			if leaves++; leaves > MaxLeaves {
				return errTooLong
			}
		case len(t.items) == 0:
			return fmt.Errorf("%w: a tuple is empty", ErrInvalid)
		}
		for _, item := range t.items {
			if err := validateItem(item, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	return validateItem(t, 0)
}

var (
	errTooDeep = fmt.Errorf("%w: tuples nest more than %d deep", ErrTooLarge, MaxDepth)
	errTooLong = fmt.Errorf("%w: a tuple has more than %d integers", ErrTooLarge, MaxLeaves)
)
