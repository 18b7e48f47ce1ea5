package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
	"github.com/strided/strided/internal/intmath"
)

// firstCallCmd times the first call of Permute with a shape against later ones, which find their plan in the cache.
type firstCallCmd struct {
	Seed *uint64 `help:"Seed of the random shapes. By default a new one, which is printed."`
}

const maxFirstCallCount = 12000

func (cmd *firstCallCmd) Run(p *printer) error {
	if cmd.Seed == nil {
		cmd.Seed = new(rand.Uint64N(1e6))
	}
	table := &benchmark.Table{
		Title:  fmt.Sprint(benchmark.DescribeMachine(), ". Permute of elements of 1, 4 or 8 bytes. Seed ", *cmd.Seed, "."),
		Header: []string{"elements", "rank", "first call, median ns", "ns over a repeated call, median", "ns over a repeated call, 90th percentile"},
	}
	g := callGenerator{Rand: rand.New(rand.NewPCG(*cmd.Seed, 1))}
	permuteFuncs := []permuteFunc{newPermuteFunc[uint8](), newPermuteFunc[float32](), newPermuteFunc[float64]()}
	for _, counts := range [][2]int{{100, 3000}, {3000, maxFirstCallCount}} {
		for rank := 2; rank <= 4; rank++ {
			const shapeCount = 1000
			var firstNanos, extraNanos []float64
			for drawn := map[string]bool{}; len(drawn) < shapeCount; {
				shape, order := g.drawShape(rank, g.drawLogUniform(counts[0], counts[1])), g.Perm(rank)
				name := fmt.Sprint(shape, order)
				if slices.IsSorted(order) || intmath.Product(shape) > counts[1] || drawn[name] {
					continue
				}
				drawn[name] = true
				first, repeated, err := g.drawOneOf(permuteFuncs...).measureCalls(shape, order)
				if err != nil {
					return fmt.Errorf("shape and order %s: %w", name, err)
				}
				firstNanos, extraNanos = append(firstNanos, first), append(extraNanos, first-repeated)
			}
			slices.Sort(extraNanos)
			table.AddRow(fmt.Sprint(counts[0], " to ", counts[1]), rank, int(benchmark.ComputeMedian(firstNanos)), int(extraNanos[shapeCount/2]), int(extraNanos[shapeCount*9/10]))
		}
	}
	return p.printTables(table)
}

// A permuteFunc permutes at most maxFirstCallCount elements between its own buffers.
type permuteFunc func(shape, order []int) error

func newPermuteFunc[T any]() permuteFunc {
	dst, src := allocateOperands[T, T](new(callMemory), maxFirstCallCount, maxFirstCallCount)
	return func(shape, order []int) error {
		return strided.Permute(dst, src[:intmath.Product(shape)], shape, order, oneWorker)
	}
}

// measureCalls returns the times of the first call with a shape, and of a call that finds its plan in the cache.
func (f permuteFunc) measureCalls(shape, order []int) (firstNanos, repeatedNanos float64, err error) {
	// A contiguous copy loads the buffers into the CPU's caches.
	err = f([]int{intmath.Product(shape)}, []int{0})
	const callCount = 40 // enough to enter a full plan cache
	for call := 0; call < callCount && err == nil; call++ {
		start := time.Now()
		err = f(shape, order)
		if repeatedNanos = float64(time.Since(start)); call == 0 {
			firstNanos = repeatedNanos
		}
	}
	return firstNanos, repeatedNanos, err
}
