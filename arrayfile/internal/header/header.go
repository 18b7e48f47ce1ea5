// Package header has the checks that the headers of all array formats share.
package header

import (
	"fmt"
	"math"
	"slices"

	"github.com/strided/strided/layout"
)

// CheckRank rejects a shape with more axes than a layout can have.
func CheckRank(rank int) error {
	if rank > layout.MaxRank {
		return fmt.Errorf("the shape has %d axes, expected at most %d", rank, layout.MaxRank)
	}
	return nil
}

// CheckLength rejects a header that is longer than its format allows.
func CheckLength(headerBytes, maxHeaderBytes uint64) error {
	if headerBytes > maxHeaderBytes {
		return fmt.Errorf("the header length is %d bytes, and the limit is %d", headerBytes, maxHeaderBytes)
	}
	return nil
}

// CheckEnd rejects a header that ends beyond the end of the file.
func CheckEnd(endOffset, fileBytes int64) error {
	if endOffset > fileBytes {
		return fmt.Errorf("truncated: the header needs %d bytes, but the file has %d", endOffset, fileBytes)
	}
	return nil
}

// CheckDataBytes requires the data that a header declares to fill the rest of
// the file exactly. Rewriting the file would drop any trailing bytes.
func CheckDataBytes(declaredBytes, actualBytes int64) error {
	switch {
	case declaredBytes > actualBytes:
		return fmt.Errorf("truncated: the header declares %d bytes of data, but only %d follow", declaredBytes, actualBytes)
	case declaredBytes < actualBytes:
		return fmt.Errorf("%d trailing bytes follow the %d bytes of data; were several arrays appended to this file?", actualBytes-declaredBytes, declaredBytes)
	}
	return nil
}

// ComputeArrayBytes returns the size of an array whose shape has no negative length.
func ComputeArrayBytes(shape []int, elementBytes int) (int64, error) {
	if slices.Contains(shape, 0) {
		return 0, nil
	}
	sizeBytes := int64(elementBytes)
	for _, length := range shape {
		if sizeBytes > math.MaxInt64/int64(length) {
			return 0, fmt.Errorf("the size of shape %v with %d-byte elements overflows int64", shape, elementBytes)
		}
		sizeBytes *= int64(length)
	}
	return sizeBytes, nil
}
