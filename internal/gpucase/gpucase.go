// Package gpucase generates seeded copies and GPU schedules, for validating a device and its model against each other.
package gpucase

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
	"github.com/strided/strided/tile"
	"github.com/strided/strided/tile/warp"
)

// A Copy is two layouts of one shape and the bytes in an element.
type Copy struct {
	To, From     layout.Layout
	ElementBytes int
}

func (c Copy) String() string {
	return fmt.Sprintf("%d-byte elements from %v to %v", c.ElementBytes, c.From, c.To)
}

type generator struct{ *rand.Rand }

func (g generator) drawOneOf[T any](items ...T) T { return items[g.IntN(len(items))] }

// GenerateCopy returns the copy for a seed. Any 32 consecutive seeds have every element size from 1 to 16.
// The copy has about count elements at most.
func GenerateCopy(seed uint64, count int) Copy {
	g := generator{rand.New(rand.NewPCG(seed, 1))}
	c := Copy{ElementBytes: int(seed/2%16) + 1}
	if seed%2 == 1 {
		c.ElementBytes = g.drawOneOf(1, 1, 2, 2, 4, 4, 8)
	}
	shape := g.drawShape(g.drawOneOf(1, 2, 2, 2, 2, 2, 3, 3, 4, 4, 5, 7), count)
	if g.IntN(100) == 0 {
		shape = g.drawOneOf([]int{}, []int{3, 0})
	}
	// Blocks with remainders on both sides multiply into many kernels, so that is the rarer case.
	blocked := g.drawOneOf(0, 0, 0, 0, 0, 1, 1, 2, 2, 3)
	c.To, c.From = g.drawLayout(shape, blocked&1 != 0), g.drawLayout(shape, blocked&2 != 0)
	if len(shape) > 0 && c.From.Count() > 0 && g.IntN(10) == 0 {
		broadcastShape := slices.Clone(shape)
		broadcastShape[g.IntN(len(broadcastShape))] = 1
		c.From = g.drawLayout(broadcastShape, false).Broadcast(shape...)
	}
	return c
}

func (g generator) drawShape(rank, count int) []int {
	shape := make([]int, rank)
	isAligned := g.IntN(2) == 0
	for i := range shape {
		maxLength := max(2, int(2*math.Pow(float64(count), 1/float64(rank-i))))
		shape[i] = min(max(count, 1), maxLength/4+1+g.IntN(maxLength-maxLength/4))
		if i < rank-1 && g.IntN(6) == 0 {
			shape[i] = g.drawOneOf(1, 2, 3, 3, 4)
		} else if isAligned {
			shape[i] = max(shape[i]&^15, 1<<(bits.Len(uint(min(shape[i], 16)))-1))
		}
		count /= shape[i]
	}
	g.Shuffle(rank, func(i, j int) { shape[i], shape[j] = shape[j], shape[i] })
	return shape
}

// drawLayout returns an injective layout: often a dense array, and otherwise a view of a larger one.
func (g generator) drawLayout(shape []int, blocked bool) layout.Layout {
	outer, origin, step := slices.Clone(shape), make([]int, len(shape)), slices.Repeat([]int{1}, len(shape))
	for i := range shape {
		switch g.IntN(5 * len(shape)) {
		case 0:
			origin[i] = g.IntN(5)
			outer[i] += origin[i] + g.IntN(4)
		case 1:
			if !blocked {
				step[i] = g.drawOneOf(2, 3)
				outer[i] *= step[i]
			}
		}
	}
	l := g.drawPermutedLayout(outer)
	if blocked {
		l = g.drawBlockedLayout(outer)
	}
	for i, n := range shape {
		l = l.Slice(i, origin[i], origin[i]+n*step[i], step[i])
		if g.IntN(6*len(shape)) == 0 {
			l = l.Flip(i)
		}
	}
	return l
}

func (g generator) drawPermutedLayout(shape []int) layout.Layout {
	order, stored := g.Perm(len(shape)), make([]int, len(shape))
	for axis, position := range order {
		stored[position] = shape[axis]
	}
	return layout.RowMajor(stored...).Transpose(order...)
}

func (g generator) drawBlockedLayout(shape []int) layout.Layout {
	a, b := g.drawOneOf(2, 3, 4, 8, 16), g.drawOneOf(2, 4, 4, 8)
	switch len(shape) {
	case 2:
		rows, cols := shape[0], shape[1]
		return g.drawOneOf(
			layout.RowMajorInterleaved(rows, cols, a, 0), layout.ColumnMajorInterleaved(rows, cols, a, 0),
			layout.RowMajorBlockLinear(rows, cols, a, b, 0), layout.ColumnMajorBlockLinear(rows, cols, a, b, 0),
			layout.Morton(rows, cols))
	case 4:
		d := layout.Dims{N: shape[0], H: shape[1], W: shape[2], C: shape[3]}
		return g.drawOneOf(layout.NCxHWx(d, a), layout.CxRSKx(d, a))
	}
	return g.drawPermutedLayout(shape)
}

// GenerateSchedule returns the schedule for a seed. It is safe and fits every device, but is seldom fast.
func GenerateSchedule(seed uint64) warp.Schedule {
	g := generator{rand.New(rand.NewPCG(seed, 2))}
	s := warp.Schedule{
		Tile:        g.drawOneOf(warp.Block(16, 16), warp.Block(4, 64), warp.Block(32, 8), warp.Block(7, 24), warp.Block(12, 5), warp.Block(16, 32)),
		Threads:     g.drawOneOf(tile.Shape{H: 8, W: 16}, tile.Shape{H: 32, W: 2, C: 2}, tile.Shape{D: 2, H: 2, W: 32}, tile.Shape{H: 40, W: 3}),
		LoadVector:  g.drawOneOf(1, 4, 8, 16),
		StoreVector: g.drawOneOf(1, 2, 4, 16),
		AlignBytes:  g.drawOneOf(0, 0, 4, 16, 32),
		Direct:      g.IntN(5) == 0,
		Order:       g.drawOneOf(warp.ByDestination, warp.BySource, warp.ByNearest),
	}
	s.Tile.CountRows, s.Tile.CountCols = g.drawOneOf(1, 1, 2), g.drawOneOf(1, 1, 3)
	if g.IntN(2) == 0 {
		s.Arrangement.Swizzle, _ = cute.NewSwizzle(g.drawOneOf(1, 2), g.drawOneOf(2, 3), g.drawOneOf(2, 3, 4, -2)) // all valid
	}
	if g.IntN(2) == 0 {
		s.Arrangement.PadEvery, s.Arrangement.PadBy = g.drawOneOf(24, 32, 64, 256), g.drawOneOf(4, 8)
	}
	return s
}
