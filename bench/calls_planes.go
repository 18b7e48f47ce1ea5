package main

import (
	"fmt"
	"slices"

	"github.com/tphakala/simd/f32"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/benchmark"
)

// planesCmd times Interleave and Deinterleave on audio buffers.
type planesCmd struct{}

func (*planesCmd) Run(p *printer) error {
	const frameCount = 1000
	table := &benchmark.Table{
		Title:  benchmark.DescribeMachine() + ". 1,000 float32 frames. The peer is github.com/tphakala/simd.",
		Header: []string{"channels", "Interleave × peer", "Interleave × Go loop", "Deinterleave × peer", "Deinterleave × Go loop"},
	}
	for channelCount := 2; channelCount <= 8; channelCount++ {
		expected, packed, planes := make([]float32, channelCount*frameCount), make([]float32, channelCount*frameCount), make([][]float32, channelCount)
		for i := range expected {
			expected[i] = float32(i)
		}
		for k := range planes {
			planes[k] = make([]float32, frameCount)
		}
		calls := []func(){
			func() { _ = strided.Interleave(packed, planes) },
			func() { f32.InterleaveN(packed, planes) },
			func() { interleaveByLoop(packed, planes) },
			func() { _ = strided.Deinterleave(planes, expected) },
			func() { f32.DeinterleaveN(planes, expected) },
			func() { deinterleaveByLoop(planes, expected) },
		}
		for i := range 3 { // each Deinterleave against another implementation's Interleave
			clear(packed)
			for _, plane := range planes {
				clear(plane)
			}
			calls[3+i]()
			calls[(i+1)%3]()
			if !slices.Equal(packed, expected) {
				return fmt.Errorf("%d channels: implementations %d and %d do not restore the input", channelCount, i, (i+1)%3)
			}
		}
		benchmark.Full.WarmUp(calls...)
		nanos := benchmark.Full.MeasureCalls(calls...)
		table.AddRow(channelCount, nanos[1]/nanos[0], nanos[2]/nanos[0], nanos[4]/nanos[3], nanos[5]/nanos[3])
	}
	return p.printTables(table)
}
