package run_test

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/kernel/kerneltest"
	"github.com/strided/strided/internal/plan"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/internal/testutil"
)

func TestIndirectStepsRunInOrder(t *testing.T) {
	forEachKernelSet(t, 600, func(t *testing.T, set *kernel.Set, f *fixture, rng *rand.Rand) {
		n := testutil.DrawNest(rng, set.Granularity*min(set.Granularity-1, 1), 8<<rng.IntN(10))
		size, steps := n.ElementBytes, make([]kernel.Step, rng.IntN(12))
		const slotCount = 5
		if max(n.DstSpan, n.SrcSpan)*size*slotCount > len(f.src)/2 {
			return
		}
		src, expected := f.getSource(slotCount*n.SrcSpan*size), make([]byte, slotCount*n.DstSpan*size)
		for i := range steps {
			step := kernel.Step{Dst: rng.IntN(slotCount) * n.DstSpan * size, Src: rng.IntN(slotCount) * n.SrcSpan * size}
			n.VisitElements(func(to, from, _ int) { copy(expected[step.Dst+to*size:][:size], src[step.Src+from*size:]) })
			steps[i] = step
		}
		require.NoError(t, f.compare(expected, func(dst unsafe.Pointer) {
			run.ExecuteIndirect(drawTarget(rng, set), n.Loops, &plan.Operation{ElementBytes: size}, dst, unsafe.Pointer(&src[n.Src*size]), steps, nil, 1)
		}, rng.IntN(line)), "%v, steps %v", n, steps)
	})
}

func TestPlanesRoundTrip(t *testing.T) {
	forEachKernelSet(t, 600, func(t *testing.T, set *kernel.Set, f *fixture, rng *rand.Rand) {
		size := set.Granularity * []int{1, 1, 2, 3, 4, 8, 16, 40}[rng.IntN(8)]
		planeCount, frameCount := 1+rng.IntN(8<<(rng.IntN(3)*rng.IntN(3))), 1+rng.IntN(4<<rng.IntN(8))
		frameCount = min(frameCount, 1+1<<20/planeCount/size)
		packed, target := f.getSource(planeCount*frameCount*size), drawTarget(rng, set)
		memory, planes := make([][]byte, planeCount), make([][]byte, planeCount)
		for i := range planes {
			memory[i] = make([]byte, frameCount*size+1)[1:]
			planes[i] = memory[i][:frameCount]
		}
		run.ExecutePlanes(target, size, unsafe.Pointer(&packed[0]), planes, true, 1)
		for i, plane := range memory {
			var expected []byte
			for frame := range frameCount {
				expected = append(expected, packed[(frame*planeCount+i)*size:][:size]...)
			}
			require.NoError(t, kerneltest.CompareBytes(expected, plane), "plane %d of %d, %d frames of %d bytes", i, planeCount, frameCount, size)
		}
		require.NoError(t, f.compare(packed, func(dst unsafe.Pointer) { run.ExecutePlanes(target, size, dst, planes, false, 1) }, 0, rng.IntN(line)),
			"%d planes, %d frames of %d bytes", planeCount, frameCount, size)
	})
}
