package plan_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/asm"
	"github.com/strided/strided/internal/cpu"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/kernel/kerneltest"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/plan"
	"github.com/strided/strided/internal/testutil"
)

var isUpdate = flag.Bool("update", false, "rewrite testdata/schedules.txt")

var listKernelSets = sync.OnceValue(func() map[string]*kernel.Set {
	sets := map[string]*kernel.Set{"generic": kernel.NewPortableSet()}
	for name, specs := range asm.ListCopySpecs() {
		sets[name] = kerneltest.NewReferenceSet(name, specs)
	}
	return sets
})

func newTarget(t testing.TB, set string, l1KiB, l2KiB, l3KiB int) *plan.Target {
	if testing.Short() {
		t.Skip("describing the kernels is slow under emulation")
	}
	return &plan.Target{Kernels: listKernelSets()[set], Profile: cpu.NewProfile(l1KiB<<10, l2KiB<<10, l3KiB<<10)}
}

func newPermutationNest(elementBytes int, shape, order []int) testutil.SizedNest {
	var loops []nest.Loop
	dstStride := 1
	for _, axis := range slices.Backward(order) {
		loops = append(loops, nest.Loop{N: shape[axis], Dst: dstStride, Src: intmath.Product(shape[axis+1:])})
		dstStride *= shape[axis]
	}
	return testutil.NewSizedNest(elementBytes, loops...)
}

type namedNest struct {
	name string
	testutil.SizedNest
}

var commonNests = []namedNest{
	{"float32 20×28", testutil.NewTransposeNest(4, 20, 28)},
	{"float32 2×3×4×5", newPermutationNest(4, []int{2, 3, 4, 5}, []int{3, 1, 0, 2})},
	{"uint8 512×512", testutil.NewTransposeNest(1, 512, 512)},
	{"float32 1000×1003", testutil.NewTransposeNest(4, 1000, 1003)},
	{"float32 1024×1024", testutil.NewTransposeNest(4, 1024, 1024)},
	{"float32 1600×1600", testutil.NewTransposeNest(4, 1600, 1600)},
	{"float32 2400×2400", testutil.NewTransposeNest(4, 2400, 2400)},
	{"float32 4097×4095", testutil.NewTransposeNest(4, 4097, 4095)},
	{"uint8 8192×8192", testutil.NewTransposeNest(1, 8192, 8192)},
	{"1080p RGB to planes", testutil.NewTransposeNest(1, 1080*1920, 3)},
	{"8K planes to RGBA", testutil.NewTransposeNest(1, 4, 4320*7680)},
	{"VGA RGB transposed", testutil.NewTransposeNest(3, 480, 640)},
	{"attention heads", newPermutationNest(2, []int{2048, 32, 128}, []int{1, 0, 2})},
	{"8 axes reversed", newPermutationNest(4, slices.Repeat([]int{4}, 8), []int{7, 6, 5, 4, 3, 2, 1, 0})},
}

// A change of any tuned number that alters a decision shows here. Review the difference that
// "go test -run Golden -update" makes.
func TestFirstSchedulesMatchGolden(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("fused multiplications break the estimate's ties differently")
	}
	var actual strings.Builder
	var planner plan.Planner
	for _, machine := range []struct {
		name   string
		target *plan.Target
	}{
		{"Zen 3", newTarget(t, "avx2", 32, 512, 32<<10)},
		{"Zen 5", newTarget(t, "avx512", 48, 1<<10, 32<<10)},
		{"Sapphire Rapids", newTarget(t, "avx512", 48, 2<<10, 105<<10)},
		{"Graviton 3", newTarget(t, "neon", 64, 1<<10, 32<<10)},
		{"Apple M2", newTarget(t, "neon", 128, 16<<10, 0)},
		{"unknown caches", newTarget(t, "avx2", 0, 0, 0)},
		{"small L3", newTarget(t, "avx2", 32, 256, 6<<10)},
		{"portable", newTarget(t, "generic", 0, 0, 0)},
	} {
		fmt.Fprintf(&actual, "# %s\n", machine.name)
		for _, n := range commonNests {
			planner.Load(machine.target, n.Loops, &plan.Operation{ElementBytes: n.ElementBytes})
			s, _ := planner.ChooseSchedule(1)
			fmt.Fprintf(&actual, "%s: %v\n", n.name, s)
		}
	}
	const path = "testdata/schedules.txt"
	if *isUpdate {
		require.NoError(t, os.WriteFile(path, []byte(actual.String()), 0o644))
	}
	expected, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, strings.ReplaceAll(string(expected), "\r\n", "\n"), actual.String())
}

func TestKeepCachedExcludesNonTemporalStores(t *testing.T) {
	var planner plan.Planner
	hasNonTemporal := func(side int, keepsCached bool) bool {
		planner.Load(newTarget(t, "avx2", 32, 512, 32<<10), testutil.NewTransposeNest(4, side, side).Loops, &plan.Operation{ElementBytes: 4, KeepCached: keepsCached})
		return slices.ContainsFunc(slices.Collect(planner.ListSchedules()), func(s plan.Schedule) bool { return s.NonTemporal })
	}
	assert.Equal(t, []bool{true, false, true}, []bool{hasNonTemporal(1024, false), hasNonTemporal(1024, true), hasNonTemporal(4096, true)})
}

func TestShortlistHasBothStoreModesWhateverTheL3(t *testing.T) {
	var planner plan.Planner
	for _, l3KiB := range []int{1 << 10, 256 << 10} {
		for _, n := range commonNests[3:11] {
			planner.Load(newTarget(t, "avx2", 32, 512, l3KiB), n.Loops, &plan.Operation{ElementBytes: n.ElementBytes})
			list := planner.AppendShortlist(nil, 2)
			assert.NotEqual(t, list[0].NonTemporal, list[1].NonTemporal, n.name)
		}
	}
}

func TestEveryGeneratedKernelIsProposed(t *testing.T) {
	var planner plan.Planner
	isProposed, generated := map[string]bool{}, []string(nil)
	for _, set := range []string{"avx2", "avx512", "neon"} {
		target, rng := newTarget(t, set, 0, 0, 0), rand.New(rand.NewPCG(1, 2))
		for i := range 30000 {
			n := testutil.DrawNest(rng, 0, 64<<rng.IntN(10))
			if i%4 == 0 {
				sides := [2]int{2 + rng.IntN(15), 64 << rng.IntN(5)}
				n = testutil.NewTransposeNest(1<<rng.IntN(4), sides[i/4%2], sides[1-i/4%2])
			}
			planner.Load(target, n.Loops, &plan.Operation{ElementBytes: n.ElementBytes})
			for s := range planner.ListSchedules() {
				isProposed[s.Kernel.Name] = true
			}
		}
		for _, k := range target.Kernels.Kernels {
			// A non-temporal kernel is proposed as its variant, and a builtin copy is not generated.
			if k.Family <= kernel.Shuffle && !k.NonTemporal && k.Width > 0 {
				generated = append(generated, k.Name)
			}
		}
	}
	assert.Empty(t, slices.DeleteFunc(generated, func(name string) bool { return isProposed[name] }))
}

func BenchmarkMinimalPlan(b *testing.B) {
	target := newTarget(b, "avx2", 32, 512, 32<<10)
	var planner plan.Planner
	for _, n := range append([]namedNest{
		{"uint8 37×41×3", newPermutationNest(1, []int{37, 41, 3}, []int{2, 0, 1})},
		{"float32 4×9×7×11", newPermutationNest(4, []int{4, 9, 7, 11}, []int{0, 2, 3, 1})},
		{"float32 100×131", testutil.NewTransposeNest(4, 100, 131)},
	}, commonNests[:2]...) {
		b.Run(n.name, func(b *testing.B) {
			for b.Loop() {
				planner.Load(target, n.Loops, &plan.Operation{ElementBytes: n.ElementBytes})
				planner.Lower(planner.ChooseMinimalSchedule())
			}
		})
	}
}
