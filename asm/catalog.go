package asm

import (
	"slices"

	"github.com/strided/strided/asm/describe"
	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/asm/neon"
	"github.com/strided/strided/asm/x86"
	"github.com/strided/strided/internal/kernel"
)

// A Tier is the kernels that one set of CPU features adds to those of the tiers before it.
type Tier struct {
	Target   ir.Target
	Programs []*ir.Program
}

// ListTiers returns the kernels of an architecture, "amd64" or "arm64".
func ListTiers(arch string) []Tier {
	if arch == "arm64" {
		return []Tier{{neon.Target, listKernels(neon.Target, 1, 1)}}
	}
	return []Tier{
		{x86.AVX2, listKernels(x86.AVX2, 1, 1)},
		{x86.AVX512, listKernels(x86.AVX512, x86.AVX512.Width, 4)},
		{x86.VBMI, listShuffles(x86.VBMI, 1)},
	}
}

// ListCopySpecs returns, by the name of each instruction set, the specs of its kernels other than
// conversions. With them a planner can plan for any CPU.
func ListCopySpecs() map[string][]kernel.Spec {
	listSpecs := func(programs []*ir.Program) (specs []kernel.Spec) {
		for _, p := range programs {
			specs = append(specs, p.Spec)
		}
		return specs
	}
	avx2 := listSpecs(listCopyKernels(x86.AVX2, 1, 1))
	return map[string][]kernel.Spec{
		"avx2":   avx2,
		"avx512": slices.Concat(listSpecs(listCopyKernels(x86.AVX512, lineBytes, 4)), listSpecs(listShuffles(x86.VBMI, 1)), avx2),
		"neon":   listSpecs(listCopyKernels(neon.Target, 1, 1)),
	}
}

// listKernels lists the kernels that access at least minBytes at a time; an earlier tier has the
// others. Its shuffles move units of unitBytes.
func listKernels(t ir.Target, minBytes, unitBytes int) []*ir.Program {
	programs := listCopyKernels(t, minBytes, unitBytes)
	if minBytes <= laneBytes {
		programs = append(programs, describe.MoveOrSwap(t, kernel.Move), describe.MoveOrSwap(t, kernel.Swap))
	}
	for _, operation := range kernel.ListVectorOperations() {
		programs = append(programs, describe.Convert(t, operation))
	}
	return slices.Concat(programs, listConvertingTransposes(t), listTensorKernels(t))
}

// listConvertingTransposes is empty for AVX-512, which uses those of AVX2.
func listConvertingTransposes(t ir.Target) (programs []*ir.Program) {
	if t.Width == lineBytes {
		return nil
	}
	for _, other := range []kernel.Type{kernel.Float16, kernel.BFloat16, kernel.Float64} {
		programs = append(programs, describe.ConvertingTranspose(t, kernel.Operation{From: kernel.Float32, To: other}),
			describe.ConvertingTranspose(t, kernel.Operation{From: other, To: kernel.Float32}))
	}
	return programs
}

// listTensorKernels is empty for AVX-512, which uses those of AVX2.
func listTensorKernels(t ir.Target) []*ir.Program {
	if t.Width == lineBytes {
		return nil
	}
	programs := []*ir.Program{describe.RecordShuffle(t), describe.ReduceMax(t), describe.StoreLines(t)}
	for _, nonTemporal := range []bool{false, true} {
		programs = append(programs, describe.CopySegments(t, nonTemporal),
			describe.MoveIndexedRuns(t, kernel.Gather, nonTemporal), describe.MoveIndexedRuns(t, kernel.Scatter, nonTemporal))
	}
	for channelCount := 2; channelCount <= 8; channelCount++ {
		for sampleBytes := 2; sampleBytes <= 3; sampleBytes++ {
			programs = append(programs, describe.SplitSamples(t, sampleBytes, channelCount, false))
			if t.Width > laneBytes {
				programs = append(programs, describe.SplitSamples(t, sampleBytes, channelCount, true))
			}
		}
	}
	return programs
}

func listCopyKernels(t ir.Target, minBytes, unitBytes int) []*ir.Program {
	return slices.Concat([]*ir.Program{describe.Flush(t), describe.Fence(t)}, listRuns(t, minBytes), listTransposes(t), listChannels(t), listShuffles(t, unitBytes))
}

const lineBytes, halfLineBytes, laneBytes = kernel.CacheLineBytes, kernel.CacheLineBytes / 2, kernel.LaneBytes

func listRuns(t ir.Target, minBytes int) (programs []*ir.Program) {
	for _, strided := range []bool{true, false} {
		temporal, nonTemporal := describe.Variant{Strided: strided}, describe.Variant{Strided: strided, NonTemporal: true}
		programs = append(programs, describe.LongRun(t, temporal), describe.LongRun(t, nonTemporal), describe.ExactRun(t, lineBytes, nonTemporal))
		for byteCount := minBytes; byteCount <= lineBytes; byteCount *= 2 {
			programs = append(programs, describe.ExactRun(t, byteCount, temporal))
			if 1 < byteCount && byteCount < lineBytes {
				programs = append(programs, describe.ShortRun(t, byteCount, byteCount, temporal))
			}
		}
		if strided && minBytes == 1 {
			programs = append(programs, describe.ExactRun(t, 24, temporal))
		}
		tailBytes := lineBytes
		if strided {
			tailBytes = max(t.Width, halfLineBytes)
		}
		for headBytes := lineBytes; headBytes < 4*lineBytes; headBytes += tailBytes {
			programs = append(programs, describe.ShortRun(t, headBytes, tailBytes, temporal))
		}
	}
	return programs
}

// A tileShape is the bytes of a transpose's tile along a source row and along a destination row.
type tileShape struct {
	srcBytes, dstBytes int
	strided            bool
	elementSizes       []int
}

// tileShapes lists the transposes by the width of the target's vectors. Those of AVX2 are each the
// fastest in some measured case. Tiles that spill are kept for pitches that cause cache-set conflicts.
var tileShapes = map[int][]tileShape{
	laneBytes: {
		{laneBytes, halfLineBytes, true, []int{1, 2, 4, 8}}, {laneBytes, lineBytes, true, []int{2, 4, 8}}, {halfLineBytes, halfLineBytes, true, []int{2, 4, 8, 16}},
		{lineBytes, lineBytes, true, []int{4, 8, 16}}, {laneBytes, laneBytes, true, []int{1, 2, 4, 8}},
		{lineBytes, lineBytes, false, []int{1, 4, 8, 16}}, {halfLineBytes, halfLineBytes, false, []int{2, 4, 8, 16}}, {laneBytes, laneBytes, false, []int{1, 2, 4, 8}},
		{4, halfLineBytes, false, []int{2}}, {8, halfLineBytes, false, []int{2, 4}},
	},
	halfLineBytes: {
		{laneBytes, halfLineBytes, true, []int{1, 2, 4, 8}}, {laneBytes, lineBytes, true, []int{1, 2, 4, 8}}, {halfLineBytes, halfLineBytes, true, []int{4, 16}},
		{lineBytes, lineBytes, true, []int{4, 8, 16}}, {halfLineBytes, laneBytes, true, []int{1, 2, 4, 8}}, {laneBytes, laneBytes, true, []int{1, 2, 4, 8}},
		{lineBytes, lineBytes, false, []int{1, 2, 4, 8, 16}}, {laneBytes, lineBytes, false, []int{4, 8}}, {halfLineBytes, laneBytes, false, []int{2}},
		{halfLineBytes, halfLineBytes, false, []int{2, 4, 8, 16}}, {laneBytes, laneBytes, false, []int{1, 2, 4, 8}},
		{4, halfLineBytes, false, []int{1, 2}}, {8, halfLineBytes, false, []int{1, 2, 4}},
		{8, halfLineBytes, true, []int{1}},
	},
	lineBytes: {
		{laneBytes, lineBytes, true, []int{1, 2, 4, 8}}, {lineBytes, lineBytes, true, []int{4, 8, 16}},
		{lineBytes, lineBytes, false, []int{1, 2, 4, 8, 16}}, {laneBytes, lineBytes, false, []int{4, 8}}, {lineBytes, laneBytes, false, []int{1, 2, 4, 8}},
	},
}

func listTransposes(t ir.Target) (programs []*ir.Program) {
	for _, shape := range tileShapes[t.Width] {
		for _, elementBytes := range shape.elementSizes {
			x, y, v := shape.srcBytes/elementBytes, shape.dstBytes/elementBytes, describe.Variant{Strided: shape.strided}
			programs = append(programs, describe.Transpose(t, elementBytes, x, y, v))
			// The spills of a large tile in narrower vectors cost as much as a buffer.
			if v.NonTemporal = true; shape.dstBytes == lineBytes && (x*y < 1024 || t.Width == lineBytes) {
				programs = append(programs, describe.Transpose(t, elementBytes, x, y, v))
			}
		}
	}
	for unitBytes := 4; unitBytes <= laneBytes && unitBytes < t.Width; unitBytes *= 2 {
		side := max(t.Width, halfLineBytes) / unitBytes
		for _, strided := range []bool{true, false} {
			programs = append(programs, describe.Transpose(t, unitBytes/4*3, side, side, describe.Variant{Strided: strided}))
		}
		if t.Width == halfLineBytes {
			programs = append(programs, describe.Transpose(t, unitBytes/4*3, side, 4*side, describe.Variant{Strided: true}))
		}
	}
	return programs
}

// listChannels is empty for AVX-512, where the shuffles permute whole vectors.
func listChannels(t ir.Target) (programs []*ir.Program) {
	for elementBytes := 1; elementBytes < laneBytes && t.Width < lineBytes; elementBytes *= 2 {
		channelCounts := []int{2, 3, 4, 5, 6, 7, 8}
		if elementBytes == 1 { // a transpose needs frames of a whole lane
			channelCounts = append(channelCounts, 10, 12, 14)
		}
		// Image patches have short rows of three channels. The later kernel of a channel count is the default.
		if t.Width == halfLineBytes && elementBytes <= 4 {
			programs = append(programs, describe.ShortMerge(t, elementBytes, 3))
			if elementBytes <= 2 {
				programs = append(programs, describe.ShortMerge(t, elementBytes, 2))
			}
		}
		for _, channelCount := range channelCounts {
			for _, family := range []kernel.Family{kernel.Split, kernel.Merge} {
				programs = append(programs, describe.Channels(t, family, elementBytes, channelCount, false))
				if t.MaxChannelCount < channelCount && channelCount <= 4 {
					programs = append(programs, describe.Channels(t, family, elementBytes, channelCount, true))
				}
			}
		}
	}
	return programs
}

func listShuffles(t ir.Target, unitBytes int) (programs []*ir.Program) {
	add := func(describeShuffle func(ir.Target, int, int, bool) *ir.Program, vectorCounts ...int) {
		for _, vectorCount := range vectorCounts {
			programs = append(programs, describeShuffle(t, unitBytes, vectorCount, false))
			if t.Width == lineBytes && vectorCount <= 4 { // each store must be a whole line, and few rows may be written at once
				programs = append(programs, describeShuffle(t, unitBytes, vectorCount, true))
			}
		}
	}
	add(describe.ShuffleNxN, 1, 2, 3, 4, 6)
	for inputCount := 1; inputCount <= 4 && !t.IsMasked(); inputCount++ {
		programs = append(programs, describe.StridedShuffle(t, inputCount))
	}
	if t.ShuffleKind == kernel.ShuffleOneSource {
		add(describe.TransposeShuffle, 4)
	}
	add(describe.TransposeShuffle, 8)
	inputCounts := []int{1, 2, 3, 4}
	if unitBytes == 1 { // with more inputs than these, wider units have transposes
		if t.Width != halfLineBytes { // AVX2's transposes are as fast
			add(describe.TransposeShuffle, 16)
		}
		inputCounts = append(inputCounts, 6, 8, 12, 16)
	}
	for _, inputCount := range inputCounts {
		programs = append(programs, describe.Shuffle(t, unitBytes, inputCount))
	}
	return programs
}
