package cute

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// maxSearchSize is the largest layout whose offsets are listed to search for a left inverse.
const maxSearchSize = 1 << 10

// An inverseSearch looks for a left inverse whose shape does not follow from the strides, such as
// (2,4):(2,1) for (3,2):(2,3). Any layout can be split into leaves of prime size, so it tries each
// sequence of primes as the shape. Given the shape, the law is a linear system in the strides.
type inverseSearch struct {
	points      []point // by ascending offset
	stepCount   int
	isExhausted bool
}

type point struct{ offset, index int }

func searchLeftInverse(a Layout) (Layout, error) {
	s := inverseSearch{isExhausted: a.Size() > maxSearchSize}
	if !s.isExhausted {
		for i := range a.Size() {
			s.points = append(s.points, point{a.At(i), i})
		}
		slices.SortFunc(s.points, func(p, q point) int { return cmp.Compare(p.offset, q.offset) })
		if leaves := s.extendShape(nil, 1, solutions{}); leaves != nil {
			return coalesceLeaves(leaves)
		}
	}
	if s.isExhausted {
		return Layout{}, fmt.Errorf("%w: the sorted strides of %v do not divide each other, and it is too large to search for a left inverse",
			ErrUndecided, a)
	}
	return Layout{}, fmt.Errorf("%w: %v is injective, but no shape and strides give its inverse", ErrNoLayout, a)
}

// extendShape completes a shape whose product is block. The known strides already give the correct
// difference between any two points within one aligned block.
func (s *inverseSearch) extendShape(shape []int, block int, known solutions) []Layout {
	highest := s.points[len(s.points)-1].offset / block
	if strides, ok := s.addConstraints(append(shape, highest+1), block, known); ok {
		leaves := make([]Layout, len(shape)+1)
		for i, size := range append(shape, highest+1) {
			leaves[i] = newLeaf(size, strides.base[i])
		}
		return leaves
	}
	for radix := 2; radix <= highest && !s.isExhausted; radix++ {
		if !isPrime(radix) {
			continue
		}
		if strides, ok := s.addConstraints(append(shape, radix), block, known); ok {
			if leaves := s.extendShape(append(shape, radix), block*radix, strides); leaves != nil {
				return leaves
			}
		}
	}
	return nil
}

// addConstraints adds the equations of the adjacent points that the shape's last leaf brings into
// one block.
func (s *inverseSearch) addConstraints(shape []int, block int, known solutions) (solutions, bool) {
	strides := known.cloneWithUnknown()
	radix := shape[len(shape)-1]
	row := make([]int, len(shape))
	for i, q := range s.points[1:] {
		p := s.points[i]
		if s.stepCount++; s.stepCount > 16*maxSearchSteps {
			s.isExhausted = true
			return strides, false
		}
		if p.offset/block == q.offset/block || p.offset/block/radix != q.offset/block/radix {
			continue
		}
		for k, size := range shape {
			row[k] = q.offset%size - p.offset%size
			p.offset, q.offset = p.offset/size, q.offset/size
		}
		if ok := strides.addEquation(row, q.index-p.index); !ok || strides.Overflow {
			s.isExhausted = s.isExhausted || strides.Overflow
			return strides, false
		}
	}
	return strides, true
}

func isPrime(n int) bool {
	for d := 2; d*d <= n; d++ {
		if n%d == 0 {
			return false
		}
	}
	return true
}

// solutions is the set of integer vectors that satisfy some linear equations: base, plus any integer
// combination of the free vectors.
type solutions struct {
	intmath.Checked
	base []int
	free [][]int
}

// cloneWithUnknown returns a copy with one more component, which may take any value.
func (s *solutions) cloneWithUnknown() solutions {
	grow := func(v []int, last int) []int { return append(slices.Clip(v), last) }
	extended := solutions{base: grow(s.base, 0)}
	for _, v := range s.free {
		extended.free = append(extended.free, grow(v, 0))
	}
	extended.free = append(extended.free, grow(make([]int, len(s.base)), 1))
	return extended
}

// addEquation keeps the vectors x with row·x == expected, and reports whether any is left.
func (s *solutions) addEquation(row []int, expected int) bool {
	// Euclid's algorithm on the free vectors leaves only the first with a product other than 0.
	for i := 1; i < len(s.free); i++ {
		for d := s.computeDot(row, s.free[i]); d != 0 && !s.Overflow; d = s.computeDot(row, s.free[i]) {
			s.addScaled(s.free[0], s.free[i], -s.computeDot(row, s.free[0])/d)
			s.free[0], s.free[i] = s.free[i], s.free[0]
		}
	}
	residual := s.Add(expected, -s.computeDot(row, s.base))
	if len(s.free) == 0 {
		return residual == 0
	}
	step := s.computeDot(row, s.free[0])
	if step == 0 || residual%step != 0 {
		return residual == 0
	}
	s.addScaled(s.base, s.free[0], residual/step)
	s.free = s.free[1:]
	return true
}

func (s *solutions) computeDot(a, b []int) (sum int) {
	for i := range a {
		sum = s.Add(sum, s.Mul(a[i], b[i]))
	}
	return sum
}

func (s *solutions) addScaled(dst, src []int, factor int) {
	for i := range dst {
		dst[i] = s.Add(dst[i], s.Mul(src[i], factor))
	}
}
