package strided

import (
	"slices"
	"testing"

	"github.com/klauspost/cpuid/v2"
	"github.com/stretchr/testify/assert"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/kernel/kerneltest"
)

// listKernelSets returns by name each set that this CPU can run, or could if it had fewer features.
// The typed set has no pointers in its type, since the sweep stores arbitrary bytes.
func listKernelSets() map[string]*kernel.Set {
	sets := map[string]*kernel.Set{"generic": kernel.NewPortableSet(), "typed": kernel.NewTypedSet[[5]byte]()}
	for _, s := range listAssemblySets(&cpuid.CPU) {
		sets[s.Name] = s
	}
	if cpu := cpuid.CPU; cpu.Supports(cpuid.AVX512VBMI) {
		cpu.Disable(cpuid.AVX512VBMI)
		lesser := listAssemblySets(&cpu)
		if n := len(lesser); n > 0 {
			sets["avx512 without VBMI"] = lesser[n-1]
		}
	}
	return sets
}

func TestKernelsMatchReference(t *testing.T) {
	sweeper, isSwept := kerneltest.NewSweeper(t), map[*kernel.Kernel]bool{}
	for name, set := range listKernelSets() {
		sweeper.Granularity = set.Granularity
		kernels, conversions := slices.Clone(set.Kernels), getConverter(set).Vector
		for i := range conversions {
			kernels = append(kernels, &conversions[i])
		}
		for _, k := range kernels {
			if !isSwept[k] {
				t.Run(k.Name, func(t *testing.T) {
					assert.NoError(t, sweeper.Sweep(&k.Spec, kerneltest.NewDirectRunner(k.Func)), name)
				})
			}
			isSwept[k] = true
		}
	}
}
