package benchmark

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// GenerateRandomCases returns caseCount cases of the same groups as [ListStandardCases], in similar proportions.
// A seed always gives the same cases.
func GenerateRandomCases(seed uint64, caseCount int) []Case {
	const maxBytes = 128 << 20
	g := generator{Random{rand.New(rand.NewPCG(seed, 0))}}
	kinds := []func() Case{g.drawMatrix, g.drawImage, g.drawML, g.drawSmall, g.drawHighRank, g.drawMatrix, g.drawImage, g.drawML, g.drawMatrix}
	cases := make([]Case, 0, caseCount)
	for len(cases) < caseCount {
		c := kinds[len(cases)%len(kinds)]()
		sizeBytes := float64(c.ElementBytes) // an int could overflow on 32-bit targets
		for _, extent := range c.Shape {
			sizeBytes *= float64(extent)
		}
		if sizeBytes > maxBytes || slices.IsSorted(c.Order) {
			continue
		}
		c.Name = fmt.Sprintf("%s%d_%s", c.Group, len(cases), c.DescribePermutation())
		cases = append(cases, c)
	}
	return cases
}

// A Random draws the parameters of seeded cases.
type Random struct{ *rand.Rand }

// DrawOneOf returns one of values.
func (r Random) DrawOneOf[T any](values ...T) T { return values[r.IntN(len(values))] }

// DrawLogUniform returns an integer from low to high, uniform on a logarithmic scale, or low if high is less.
func (r Random) DrawLogUniform(low, high int) int {
	return int(float64(low) * math.Pow(float64(max(high, low)+1)/float64(low), r.Float64()))
}

// A generator draws the cases of each group.
type generator struct{ Random }

// drawExtent favors the extents that programs use: powers of two and multiples of 16.
func (g generator) drawExtent(low, high int) int {
	n := g.DrawLogUniform(low, high)
	return g.DrawOneOf(n, n, 1<<int(math.Round(math.Log2(float64(n)))), (n+15)&^15)
}

func (g generator) drawMatrix() Case {
	rowCount := g.drawExtent(48, 6000)
	shape := []int{rowCount, g.DrawOneOf(rowCount, g.drawExtent(max(rowCount/3, 40), rowCount*3))}
	if g.IntN(8) == 0 {
		shape = []int{g.DrawLogUniform(20_000, 500_000), g.DrawLogUniform(5, 24)}
		g.Shuffle(2, func(i, j int) { shape[i], shape[j] = shape[j], shape[i] })
	}
	return Case{Group: "matrix", ElementBytes: g.DrawOneOf(1, 1, 2, 4, 4, 4, 8, 16), Shape: shape, Order: []int{1, 0}}
}

func (g generator) drawImage() Case {
	height := g.drawExtent(200, 2400)
	width, channels := g.drawExtent(height, 2*height), g.DrawOneOf(2, 3, 3, 3, 4)
	c := Case{Group: "image", ElementBytes: g.DrawOneOf(1, 1, 1, 2, 4)}
	switch g.IntN(5) {
	case 0, 1:
		c.Shape, c.Order = []int{height, width, channels}, []int{2, 0, 1}
	case 2, 3:
		c.Shape, c.Order = []int{channels, height, width}, []int{1, 2, 0}
	default:
		c.Shape, c.Order = []int{height, width, channels}, []int{1, 0, 2}
	}
	return c
}

func (g generator) drawML() Case {
	batch, channels, side := g.DrawLogUniform(1, 16), 8*g.DrawLogUniform(3, 128), g.DrawLogUniform(7, 112)
	tokens, heads, depth := g.drawExtent(64, 2048), g.DrawOneOf(8, 12, 16, 32), g.DrawOneOf(32, 64, 80, 96, 128)
	window, block, scale := g.DrawOneOf(3, 3, 5, 7), g.DrawOneOf(4, 8, 16), g.DrawOneOf(2, 3, 4)
	patch, patches := g.DrawOneOf(8, 14, 16, 32), g.DrawLogUniform(7, 32)
	templates := [][2][]int{
		{{batch, channels, side, side}, {0, 2, 3, 1}},                                    // NCHW to NHWC
		{{batch, side, side, channels}, {0, 3, 1, 2}},                                    // NHWC to NCHW
		{{channels, g.DrawLogUniform(3, 512), window, window}, {2, 3, 1, 0}},             // filters
		{{batch, channels / 4, block, side, side}, {0, 1, 3, 4, 2}},                      // channel blocks
		{{batch/4 + 1, tokens, heads, depth}, {0, 2, 1, 3}},                              // attention heads
		{{batch/4 + 1, heads, tokens, depth}, {0, 1, 3, 2}},                              // attention keys
		{{batch, 3, patches, patch, patches, patch}, {0, 2, 4, 3, 5, 1}},                 // patches
		{{1, 3, scale, scale, 4 * side, 6 * side}, {0, 1, 4, 2, 5, 3}},                   // pixel shuffle
		{{g.DrawLogUniform(16, 128), g.DrawOneOf(4, 6, 8, 12, 14), channels}, {0, 2, 1}}, // GEMM's left panels
		{{channels, g.DrawLogUniform(16, 128), g.DrawOneOf(8, 16, 24, 32)}, {1, 0, 2}},   // GEMM's right panels
	}
	template := templates[g.IntN(len(templates))]
	return Case{Group: "ml", ElementBytes: g.DrawOneOf(1, 2, 2, 4, 4, 4), Shape: template[0], Order: template[1]}
}

func (g generator) drawSmall() Case {
	shape := make([]int, g.DrawOneOf(2, 2, 2, 3, 4))
	for i := range shape {
		shape[i] = g.DrawLogUniform(2, []int{2: 64, 3: 12, 4: 6}[len(shape)])
	}
	return Case{Group: "small", ElementBytes: g.DrawOneOf(1, 2, 4, 4, 8), Shape: shape, Order: g.Perm(len(shape))}
}

func (g generator) drawHighRank() Case {
	var shape []int
	maxExtent, count := g.DrawOneOf(2, 3, 4, 5), g.DrawLogUniform(1<<13, 1<<20)
	for intmath.Product(shape) < count {
		shape = append(shape, g.DrawOneOf(maxExtent, g.DrawLogUniform(2, maxExtent)))
	}
	return Case{Group: "highrank", ElementBytes: g.DrawOneOf(2, 4, 4, 8, 8, 16), Shape: shape, Order: g.Perm(len(shape))}
}
