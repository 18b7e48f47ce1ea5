package gpubench

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/strided/strided/internal/benchmark"
)

// GenerateCases returns count permutations of 128 to 512 MiB, several times any GPU's L2 cache.
// They cycle through matrices, batches of matrices, images and ranks 3 to 6, with elements of 1 to
// 8 bytes. Half of the long axes have an arbitrary length, and the others a multiple of 8, 16 or 64.
func GenerateCases(seed uint64, count int) []benchmark.Case {
	g := generator{benchmark.Random{Rand: rand.New(rand.NewPCG(seed, 3))}}
	kinds := []func(elementCount float64) (shape, order []int){g.drawMatrix, g.drawBatch, g.drawHighRank, g.drawMatrix, g.drawImage, g.drawHighRank, g.drawMatrix}
	var all []benchmark.Case
	for len(all) < count {
		c := benchmark.Case{Group: "gpu", ElementBytes: g.DrawOneOf(1, 2, 2, 4, 4, 8)}
		c.Shape, c.Order = kinds[len(all)%len(kinds)](g.drawLogUniformFloat(160<<20, 400<<20) / float64(c.ElementBytes))
		if c.Bytes() < 128<<20 || c.Bytes() > 512<<20 || slices.IsSorted(c.Order) {
			continue
		}
		c.Name = c.DescribePermutation()
		all = append(all, c)
	}
	return all
}

type generator struct{ benchmark.Random }

func (g generator) drawLogUniformFloat(low, high float64) float64 {
	return low * math.Pow(high/low, g.Float64())
}

// drawLengths returns rank lengths whose product is about elementCount, each within a factor of
// maxRatio of the geometric mean of those that remain.
func (g generator) drawLengths(rank int, elementCount, maxRatio float64) []int {
	lengths := make([]int, rank)
	for i := range lengths {
		length := math.Pow(elementCount, 1/float64(rank-i))
		if i < rank-1 {
			length *= g.drawLogUniformFloat(1/maxRatio, maxRatio)
		}
		lengths[i] = max(2, int(length))
		if multiple := g.DrawOneOf(1, 1, 1, 8, 16, 64); lengths[i] > multiple {
			lengths[i] -= lengths[i] % multiple
		}
		elementCount /= float64(lengths[i])
	}
	g.Shuffle(rank, func(i, j int) { lengths[i], lengths[j] = lengths[j], lengths[i] })
	return lengths
}

func (g generator) drawMatrix(elementCount float64) (shape, order []int) {
	return g.drawLengths(2, elementCount, g.DrawOneOf(2.0, 4, 100)), []int{1, 0}
}

func (g generator) drawBatch(elementCount float64) (shape, order []int) {
	matrix := g.drawLengths(2, g.drawLogUniformFloat(1e4, 4e6), 6)
	return append([]int{int(elementCount) / (matrix[0] * matrix[1])}, matrix...), []int{0, 2, 1}
}

func (g generator) drawImage(elementCount float64) (shape, order []int) {
	sides, channels := g.drawLengths(2, g.drawLogUniformFloat(5e4, 4e6), 1.5), g.DrawOneOf(2, 3, 3, 3, 4)
	batch := int(elementCount) / (sides[0] * sides[1] * channels)
	if g.IntN(3) == 0 {
		return []int{batch, channels, sides[0], sides[1]}, []int{0, 2, 3, 1}
	}
	return []int{batch, sides[0], sides[1], channels}, g.DrawOneOf([]int{0, 3, 1, 2}, []int{0, 3, 1, 2}, []int{0, 2, 1, 3})
}

func (g generator) drawHighRank(elementCount float64) (shape, order []int) {
	rank := g.DrawOneOf(3, 3, 4, 4, 5, 6)
	return g.drawLengths(rank, elementCount, 3), g.Perm(rank)
}
