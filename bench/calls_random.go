package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
)

// A callGenerator draws calls over every entry point, element size, kind of view and size.
type callGenerator struct {
	*rand.Rand
	isSmall  bool
	maxBytes int
}

func (g callGenerator) drawOneOf[T any](values ...T) T { return values[g.IntN(len(values))] }

func (g callGenerator) drawLogUniform(low, high int) int {
	return int(float64(low) * math.Pow(float64(high)/float64(low), g.Float64()))
}

type callElement struct {
	name      string
	sizeBytes int
	binder    elementBinder
}

var callElements = []callElement{
	{"byte", 1, binderOf[byte]{}}, {"byte", 1, binderOf[byte]{}}, {"uint16", 2, binderOf[uint16]{}},
	{"uint32", 4, binderOf[uint32]{}}, {"uint32", 4, binderOf[uint32]{}}, {"uint64", 8, binderOf[uint64]{}},
	{"[3]byte", 3, binderOf[[3]byte]{}}, {"[3]uint32", 12, binderOf[[3]uint32]{}}, {"[2]uint64", 16, binderOf[[2]uint64]{}},
	{"[5]uint64", 40, binderOf[[5]uint64]{}}, {"*int", 8, binderOf[*int]{}},
}

var callConversions = []struct {
	name string
	bind func(memory *callMemory, to, from viewBuilder, planned bool) boundCall
}{
	{"uint8 to float32", bindConvert[float32, uint8]}, {"int16 to float32", bindConvert[float32, int16]},
	{"int32 to float64", bindConvert[float64, int32]}, {"float32 to float64", bindConvert[float64, float32]},
	{"int32 to float32", bindConvert[float32, int32]}, {"uint8 to int32", bindConvert[int32, uint8]},
}

// drawShape returns a shape of about count elements and no fewer than 1,024, unless g.isSmall.
// A third of its axes are short, as channels are.
func (g callGenerator) drawShape(rank, count int) []int {
	shape, axes := make([]int, rank), g.Perm(rank)
	for i, axis := range axes {
		length := count
		if i < rank-1 {
			root := math.Pow(float64(count), 1/float64(rank-i))
			length = min(g.drawOneOf(2+g.IntN(7), int(root*(0.5+g.Float64())), 1<<int(math.Log2(root)+g.Float64())), count)
		}
		if shape[axis] = max(length, 1); g.isSmall {
			count /= shape[axis]
		} else {
			count = intmath.CeilDiv(count, shape[axis])
		}
	}
	return shape
}

// drawView returns a constructor with at most two views. Only a source is broadcast.
func (g callGenerator) drawView(shape []int, isSource bool) viewBuilder {
	axis, order, parent := g.IntN(len(shape)), g.Perm(len(shape)), slices.Clone(shape)
	kind := g.IntN(10)
	if !isSource && (kind == 0 || g.IntN(2) == 0) {
		kind = 1
	}
	permuted := make([]int, len(shape))
	for k, parentAxis := range order {
		permuted[parentAxis] = shape[k]
	}
	switch kind {
	case 0:
		parent[axis] = 1
		return func() layout.Layout { return layout.RowMajor(parent...).Broadcast(shape...) }
	case 1:
		return func() layout.Layout { return layout.RowMajor(shape...) }
	case 2:
		origin := make([]int, len(shape))
		for k := range parent {
			origin[k] = g.IntN(min(shape[k]/4, 9) + 1)
			parent[k] += origin[k] + g.IntN(2)
		}
		return func() layout.Layout { return layout.RowMajor(parent...).Subview(origin, shape) }
	case 3:
		step := 2 + g.IntN(3)
		parent[axis] *= step
		return func() layout.Layout { return layout.RowMajor(parent...).Slice(axis, 0, parent[axis], step) }
	case 4:
		return func() layout.Layout { return layout.RowMajor(shape...).Flip(axis) }
	case 5:
		parent = append(parent, 2+g.IntN(3))
		return func() layout.Layout { return layout.RowMajor(parent...).Select(len(shape), 1) }
	case 6:
		return func() layout.Layout { return layout.RowMajor(permuted...).Transpose(order...).Flip(axis) }
	case 7:
		step := 2 + g.IntN(2)
		permuted[order[axis]] *= step
		return func() layout.Layout {
			return layout.RowMajor(permuted...).Transpose(order...).Slice(axis, 0, shape[axis]*step, step)
		}
	}
	return func() layout.Layout { return layout.RowMajor(permuted...).Transpose(order...) }
}

func (g callGenerator) drawBlockedMatrix(rows, cols int) (string, viewBuilder) {
	block := g.drawOneOf(4, 6, 8, 16, 32)
	switch kind := g.IntN(4); {
	case kind == 0 && rows < 2*cols && cols < 2*rows:
		return "Morton", func() layout.Layout { return layout.Morton(rows, cols) }
	case kind <= 1:
		return fmt.Sprint("BlockLinear", block), func() layout.Layout { return layout.RowMajorBlockLinear(rows, cols, block, block, 0) }
	case kind == 2:
		return fmt.Sprint("ColumnMajorInterleaved", block), func() layout.Layout { return layout.ColumnMajorInterleaved(rows, cols, block, 0) }
	}
	return fmt.Sprint("RowMajorInterleaved", block), func() layout.Layout { return layout.RowMajorInterleaved(rows, cols, block, 0) }
}

func (g callGenerator) drawCall() callCase {
	group := g.drawOneOf("Copy", "Copy", "Copy", "Copy", "Copy", "Plan.Run", "CopyToDense", "Dense", "Write", "Fill", "Convert", "ConvertPlan.Run",
		"Permute", "PermuteInPlace", "Interleave", "Deinterleave", "shift", "flip", "blocked")
	element, conversion := g.drawOneOf(callElements...), g.drawOneOf(callConversions...)
	switch group {
	case "Write":
		element = g.drawOneOf(callElements[:len(callElements)-1]...) // without pointers
	case "Convert", "ConvertPlan.Run":
		element = callElement{name: conversion.name, sizeBytes: 8}
	}
	count := g.drawLogUniform(1024, g.maxBytes/element.sizeBytes)
	if g.isSmall {
		count = g.drawLogUniform(4, 1024)
	}
	b, shape := element.binder, g.drawShape(g.drawOneOf(1, 2, 2, 2, 3, 3, 3, 4, 4), count)
	to, from := g.drawView(shape, false), g.drawView(shape, true)
	newCase := func(arguments string, bind func(*callMemory) boundCall) callCase {
		return callCase{group, element.name + " " + arguments, bind}
	}
	views, source := fmt.Sprint(to(), " from ", from()), fmt.Sprint("from ", from())

	switch group {
	case "Plan.Run":
		return newCase(views, func(m *callMemory) boundCall { return b.bindPlan(m, to, from) })
	case "CopyToDense":
		return newCase(source, func(m *callMemory) boundCall { return b.bindCopyToDense(m, from) })
	case "Dense":
		return newCase(source, func(m *callMemory) boundCall { return b.bindDense(m, from) })
	case "Write":
		return newCase(source, func(m *callMemory) boundCall { return b.bindWrite(m, from) })
	case "Fill":
		return newCase(to().String(), func(m *callMemory) boundCall { return b.bindFill(m, to) })
	case "Convert", "ConvertPlan.Run":
		return newCase(views, func(m *callMemory) boundCall { return conversion.bind(m, to, from, group != "Convert") })
	case "Permute", "PermuteInPlace":
		shape = g.drawShape(2+g.IntN(3), count)
		order := g.Perm(len(shape))
		if slices.IsSorted(order) {
			slices.Reverse(order)
		}
		return newCase(fmt.Sprint(shape, order), func(m *callMemory) boundCall { return b.bindPermute(m, shape, order, group != "Permute") })
	case "Interleave", "Deinterleave":
		planeCount := min(g.drawOneOf(2+g.IntN(3), 2+g.IntN(7), g.drawLogUniform(2, count/2)), count)
		frameCount := intmath.CeilDiv(count, planeCount)
		return newCase(fmt.Sprint(planeCount, " planes of ", frameCount), func(m *callMemory) boundCall {
			return b.bindPlanes(m, planeCount, frameCount, group != "Interleave")
		})
	case "shift", "flip":
		axes := [3]int(g.drawShape(3, count))
		if axes[1] = max(axes[1], 2); g.IntN(3) == 0 {
			axes[0], axes[2] = axes[0]*axes[2], 1
		}
		if distance := 1 + g.IntN(min(axes[1]/2, 8)); group == "shift" {
			return newCase(fmt.Sprint(axes, " by ", distance), func(m *callMemory) boundCall { return b.bindShift(m, axes, distance) })
		}
		return newCase(fmt.Sprint(axes), func(m *callMemory) boundCall { return b.bindFlip(m, axes) })
	case "blocked":
		rows := max(int(math.Sqrt(float64(count))*(0.5+g.Float64())), 2)
		cols := intmath.CeilDiv(count, rows)
		toName, to := g.drawBlockedMatrix(rows, cols)
		fromName, from := "RowMajor", viewBuilder(func() layout.Layout { return layout.RowMajor(rows, cols) })
		switch g.IntN(4) {
		case 0:
			fromName, from = g.drawBlockedMatrix(rows, cols)
		case 1:
			toName, to, fromName, from = fromName, from, toName, to
		}
		return newCase(fmt.Sprintf("%d×%d %s from %s", rows, cols, toName, fromName), func(m *callMemory) boundCall { return b.bindCopy(m, to, from) })
	}
	if element.sizeBytes > 16 || element.name == "*int" {
		group = "Copy, wide or pointers"
	}
	return newCase(views, func(m *callMemory) boundCall { return b.bindCopy(m, to, from) })
}
