package plan_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/plan"
	"github.com/strided/strided/internal/testutil"
)

// getMaxBlockBytes returns the size of a pass's largest block.
func getMaxBlockBytes(pass *plan.Pass, totalBytes int) int {
	byteCount := float64(totalBytes)
	for _, l := range pass.OuterLoops {
		byteCount *= float64(max(l.Extent, l.Length-(l.Count-1)*l.Extent)) / float64(l.Length)
	}
	return int(byteCount)
}

func TestBlocksStayWithinPreemptionBound(t *testing.T) {
	var planner plan.Planner
	for _, set := range []string{"avx2", "avx512", "neon", "generic"} {
		target, rng := newTarget(t, set, 128, 16<<10, 0), rand.New(rand.NewPCG(3, 4))
		for range 150 {
			n := testutil.DrawNest(rng, 0, 1<<(17+rng.IntN(10)))
			planner.Load(target, n.Loops, &plan.Operation{ElementBytes: n.ElementBytes})
			for _, s := range planner.AppendShortlist(nil, 6) {
				for pass := planner.Lower(s.Schedule); pass != nil; pass = pass.UnalignedFallback {
					require.LessOrEqual(t, getMaxBlockBytes(pass, planner.GetByteCount()), plan.MaxBlockBytes, "%v\n%s", n, pass.Describe())
				}
			}
		}
	}
}

func TestPartitionsHaveEqualSizes(t *testing.T) {
	const partitionCount = 64
	var planner plan.Planner
	for _, n := range []testutil.SizedNest{
		testutil.NewTransposeNest(4, 5003, 7001), testutil.NewTransposeNest(1, 12000, 12001), testutil.NewTransposeNest(2, 300, 250001),
		newPermutationNest(4, []int{33, 17, 29, 31, 70}, []int{4, 2, 0, 3, 1}), testutil.NewTransposeNest(1, 1, 150_000_001),
	} {
		planner.Load(newTarget(t, "avx2", 0, 0, 0), n.Loops, &plan.Operation{ElementBytes: n.ElementBytes})
		s, _ := planner.ChooseSchedule(1)
		pass, sizes := planner.Lower(s), make([]float64, partitionCount)
		for i := range sizes {
			for block := pass.GetPartitionStart(i, partitionCount); block < pass.GetPartitionStart(i+1, partitionCount); block++ {
				size, index := 1, block
				for _, l := range pass.OuterLoops {
					extent := l.Extent
					if index%l.Count == l.Count-1 {
						extent = l.Length - (l.Count-1)*l.Extent
					}
					size, index = size*extent, index/l.Count
				}
				sizes[i] += float64(size)
			}
		}
		assert.Less(t, slices.Max(sizes)/slices.Min(sizes), 1.2, "%v", n)
	}
}
