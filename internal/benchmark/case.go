// Package benchmark has what the benchmarks of this repository have in common: the case type and the built-in cases,
// the timer, the table printer, and the comparison of layouts.
package benchmark

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
)

// A Case is one copy to measure. It has either Shape and Order, or To and From.
type Case struct {
	Name, Group  string
	ElementBytes int // 1, 2, 3, 4, 6, 8, 12 or 16

	// A permutation of the axes of a row-major array into another row-major array.
	Shape []int // of the source
	Order []int // axis k of the destination is axis Order[k] of the source

	// A copy between any two layouts.
	To, From layout.Layout
}

// NewViewCase returns the case that copies the view from into a dense row-major array.
func NewViewCase(name string, elementBytes int, from layout.Layout) Case {
	return Case{Name: name, ElementBytes: elementBytes, To: layout.RowMajor(from.Dimensions()...), From: from}
}

// NewTransposeCase returns the case that transposes a row-major matrix.
func NewTransposeCase(elementBytes, rowCount, columnCount int) Case {
	c := Case{ElementBytes: elementBytes, Shape: []int{rowCount, columnCount}, Order: []int{1, 0}}
	c.Name = fmt.Sprintf("e%d_%s", elementBytes, FormatShape(c.Shape))
	return c
}

// IsPermutation reports whether c is given by Shape and Order.
func (c Case) IsPermutation() bool { return c.Shape != nil }

// Layouts returns the layouts of the destination and the source, in elements.
func (c Case) Layouts() (to, from layout.Layout) {
	if !c.IsPermutation() {
		return c.To, c.From
	}
	from = layout.RowMajor(c.Shape...).Transpose(c.Order...)
	return layout.RowMajor(from.Dimensions()...), from
}

// Count returns the number of elements that the copy writes.
func (c Case) Count() int {
	if c.IsPermutation() {
		return intmath.Product(c.Shape)
	}
	return c.To.Count()
}

// Bytes returns the number of bytes that the copy writes.
func (c Case) Bytes() int { return c.Count() * c.ElementBytes }

// BufferBytes returns a length that is sufficient for both the source and the destination.
func (c Case) BufferBytes() int {
	to, from := c.Layouts()
	return max(to.Span(), from.Span()) * c.ElementBytes
}

// DescribePermutation returns a name for a permutation, such as "e4_2x3x4_2.0.1".
func (c Case) DescribePermutation() string {
	const maxSpelledRank = 6
	if len(c.Shape) > maxSpelledRank {
		return fmt.Sprintf("e%d_rank%d", c.ElementBytes, len(c.Shape))
	}
	return fmt.Sprintf("e%d_%s_%s", c.ElementBytes, FormatShape(c.Shape), joinIntegers(c.Order, "."))
}

// SelectCases returns the cases whose name contains a match of pattern, or whose whole group name matches it.
func SelectCases(cases []Case, pattern *regexp.Regexp) []Case {
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool {
		return !pattern.MatchString(c.Name) && (c.Group == "" || pattern.FindString(c.Group) != c.Group)
	})
}

// FormatShape returns text such as "3x4".
func FormatShape(shape []int) string { return joinIntegers(shape, "x") }

func joinIntegers(values []int, separator string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", separator)
}
