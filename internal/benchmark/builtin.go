package benchmark

import (
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/strided/strided/internal/intmath"
)

var (
	//go:embed cases.tsv
	standardTable string
	//go:embed weak_cases.tsv
	weakTable string
)

// ListStandardCases returns the cases of cases.tsv, in the groups matrix, image, ml, small and highrank.
func ListStandardCases() []Case { return readEmbeddedTable(standardTable) }

// ListWeakCases returns the cases of weak_cases.tsv: common shapes on which the peers are most competitive.
func ListWeakCases() []Case { return readEmbeddedTable(weakTable) }

func readEmbeddedTable(table string) []Case {
	cases, err := ReadCases(strings.NewReader(table))
	if err != nil {
		panic(err)
	}
	return cases
}

// ttcOrders are the 19 permutations of the benchmark of TTC (github.com/HPAC/TTC), for row-major arrays.
var ttcOrders = [][]int{
	{1, 0},
	{1, 0, 2}, {0, 2, 1}, {2, 1, 0},
	{2, 1, 0, 3}, {3, 0, 2, 1}, {2, 0, 3, 1}, {1, 0, 3, 2}, {3, 2, 1, 0},
	{1, 3, 2, 0, 4}, {4, 0, 3, 2, 1}, {1, 3, 0, 4, 2}, {2, 0, 4, 1, 3}, {4, 3, 2, 1, 0},
	{4, 1, 0, 3, 2, 5}, {1, 4, 0, 5, 3, 2}, {2, 0, 4, 1, 5, 3}, {1, 5, 4, 0, 3, 2}, {5, 4, 3, 2, 1, 0},
}

// GenerateTTCCases returns 57 float32 tensors of about 200 MiB by the rule of the TTC benchmark. Each permutation has
// three shapes: about equal extents, a long innermost axis of the source, and a long innermost axis of the destination.
// The rounding is this package's, so the extents are close to the published ones but not equal to them.
func GenerateTTCCases() []Case {
	var cases []Case
	for _, order := range ttcOrders {
		last := len(order) - 1
		dstAxis := order[last]
		if dstAxis == last { // the innermost axis does not move
			dstAxis = order[last-1]
		}
		for _, longAxis := range []int{-1, last, dstAxis} {
			cases = append(cases, Case{
				Name: fmt.Sprintf("ttc%02d", len(cases)+1), Group: fmt.Sprint("rank", len(order)),
				ElementBytes: 4, Shape: computeTTCShape(order, longAxis, dstAxis), Order: slices.Clone(order),
			})
		}
	}
	return cases
}

// computeTTCShape makes longAxis, unless it is negative, 6 times as long as the mean extent, and one other axis 6 times
// as short. The innermost axes of both arrays are whole cache lines, and the remaining axes restore the total size.
func computeTTCShape(order []int, longAxis, dstAxis int) []int {
	const elementCount, aspectRatio, lineElements = 200 << 20 / 4, 6, 16
	last := len(order) - 1
	meanExtent := math.Pow(elementCount, 1/float64(len(order)))
	extents := slices.Repeat([]float64{meanExtent}, len(order))
	if longAxis >= 0 {
		shortAxis := last - 1
		if len(order) == 2 {
			shortAxis = 1 - longAxis
		} else if shortAxis == dstAxis {
			shortAxis--
		}
		extents[longAxis] *= aspectRatio
		extents[shortAxis] /= aspectRatio
	}
	shape, scale, freeCount := make([]int, len(order)), 1.0, len(order)
	for _, axis := range slices.Compact([]int{last, order[last]}) {
		shape[axis] = intmath.RoundUp(int(math.Ceil(extents[axis])), lineElements)
		scale, freeCount = scale*extents[axis]/float64(shape[axis]), freeCount-1
	}
	for axis, extent := range slices.Backward(extents) {
		if shape[axis] == 0 {
			shape[axis] = int(math.Round(extent * math.Pow(scale, 1/float64(freeCount))))
			scale, freeCount = scale*extent/float64(shape[axis]), freeCount-1
		}
	}
	return shape
}
