package benchmark

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/tensor"
)

// maxRank is the largest rank of a layout.
const maxRank = 64

var listSeparator = regexp.MustCompile(`[\s\p{Zs}]*[,;xX×*][\s\p{Zs}]*|[\s\p{Zs}]+`)

// parseIntegers reads a list such as "3,4", "3x4", "3 4", "(3, 4)" or "torch.Size([3, 4])".
func parseIntegers(text string) ([]int, error) {
	list := strings.TrimPrefix(strings.Trim(strings.TrimSpace(text), `'"`), "torch.Size")
	list = strings.TrimRight(strings.TrimLeft(list, "([{ "), ")]}, ")
	fields := listSeparator.Split(strings.ReplaceAll(list, "−", "-"), maxRank+1)
	if len(fields) > maxRank {
		return nil, fmt.Errorf("%.40q has more than %d values", text, maxRank)
	}
	values := make([]int, len(fields))
	for i, field := range fields {
		var err error
		if values[i], err = strconv.Atoi(field); err != nil {
			return nil, fmt.Errorf("%.40q is not a list of integers, such as 2,3,4 or 2x3x4: cannot read %.20q", text, field)
		}
	}
	return values, nil
}

var thousandsSeparator = regexp.MustCompile(`(^|\D)0\d`)

// ParseShape reads a list of positive extents. It rejects a shape whose size in bytes, with
// elements of elementBytes, overflows an int.
func ParseShape(text string, elementBytes int) ([]int, error) {
	shape, err := parseIntegers(text)
	if err != nil {
		return nil, err
	}
	if thousandsSeparator.MatchString(text) || strings.Contains(text, ",") && strings.ContainsAny(text, "xX×*") {
		return nil, fmt.Errorf("%.40q is ambiguous: write one shape, with no thousands separator or leading zero", text)
	}
	sizeBytes := elementBytes
	for _, extent := range shape {
		if extent < 1 {
			return nil, fmt.Errorf("%.40q has an extent of %d, expected at least 1", text, extent)
		}
		var ok bool
		if sizeBytes, ok = intmath.MulChecked(sizeBytes, extent); !ok {
			return nil, fmt.Errorf("%.40q is too large: its size in bytes overflows an int", text)
		}
	}
	return shape, nil
}

// ParseOrder reads a permutation of the axes of shape. A negative axis counts from the end.
func ParseOrder(text string, shape []int) ([]int, error) {
	order, err := parseIntegers(text)
	if err != nil {
		return nil, err
	}
	for i, axis := range order {
		if axis < 0 {
			order[i] += len(shape)
		}
	}
	isPermutation := len(order) == len(shape)
	for axis := range shape {
		isPermutation = isPermutation && slices.Contains(order, axis)
	}
	if !isPermutation {
		return nil, fmt.Errorf("%.40q is not a permutation of the axes of shape %v: expected each of 0 to %d once", text, shape, len(shape)-1)
	}
	return order, nil
}

// ParseElementBytes reads the size of an element, as a number of bytes or as the name of a type.
func ParseElementBytes(text string) (int, error) {
	size, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(text), ",", ".", 1), 64) // a spreadsheet may write 4.0 or 4,0
	if err != nil {
		elementType, err := tensor.ParseDType(text)
		if err != nil {
			return 0, err
		}
		size = float64(elementType.Size())
	}
	if _, supported := binders[int(size)]; !supported || size != float64(int(size)) {
		return 0, fmt.Errorf("element size is %v bytes, expected 1, 2, 3, 4, 6, 8, 12 or 16", size)
	}
	return int(size), nil
}
