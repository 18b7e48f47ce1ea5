package strided

import (
	"maps"
	"slices"

	"github.com/strided/strided/internal/cpu"
	"github.com/strided/strided/internal/plan"
	"github.com/strided/strided/internal/run"
)

var setsByName = listKernelSets()

// KernelSetNames lists the sets that this CPU can run on any pointer-free data.
var KernelSetNames = slices.DeleteFunc(slices.Sorted(maps.Keys(setsByName)), func(name string) bool { return name == "typed" })

// SetTargetForTest makes calls plan for other kernels and cache sizes, until restore is called.
// With very small caches, small copies take the paths of large ones.
func SetTargetForTest(kernels string, l2Bytes, l3Bytes int) (restore func()) {
	original := run.GetHostTarget()
	setHostTarget(&plan.Target{Kernels: setsByName[kernels], Profile: cpu.NewProfile(min(original.L1Bytes, l2Bytes), l2Bytes, l3Bytes)})
	return func() { setHostTarget(original) }
}
