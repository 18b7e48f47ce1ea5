//go:build !purego

package strided

import (
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/cpuid/v2"
	"github.com/stretchr/testify/assert"

	"github.com/strided/strided/internal/kernel"
)

// newCPUWithout returns a CPU that has every feature but one.
func newCPUWithout(missing cpuid.FeatureID) *cpuid.CPUInfo {
	var cpu cpuid.CPUInfo
	for f := cpuid.FeatureID(1); !strings.HasPrefix(f.String(), "FeatureID("); f++ {
		cpu.Enable(f)
	}
	cpu.Disable(missing)
	return &cpu
}

func TestSetNeedsEveryFeature(t *testing.T) {
	for missing, expected := range map[cpuid.FeatureID]string{
		cpuid.AVX: "generic", cpuid.AVX2: "generic", cpuid.F16C: "generic", cpuid.FMA3: "generic",
		cpuid.AVX512F: "avx2", cpuid.AVX512BW: "avx2", cpuid.AVX512VL: "avx2", cpuid.AVX512DQ: "avx2",
		cpuid.AVX512VBMI: "avx512", cpuid.SSE4A: "avx512",
	} {
		for _, requested := range []string{"", "avx512"} {
			set := chooseSet(listAssemblySets(newCPUWithout(missing)), requested)
			hasTier := func(tier string) bool {
				return slices.ContainsFunc(set.Kernels, func(k *kernel.Kernel) bool { return strings.HasSuffix(k.Name, tier) })
			}
			assert.Equal(t, expected, set.Name, "without %v", missing)
			assert.Equal(t, expected != "generic", hasTier("AVX2"), "without %v", missing)
			assert.Equal(t, expected == "avx512", hasTier("AVX512"), "without %v", missing)
			assert.Equal(t, missing == cpuid.SSE4A, hasTier("VBMI"), "without %v", missing)
		}
	}
}

func TestVariableLowersTheSet(t *testing.T) {
	sets := listAssemblySets(newCPUWithout(cpuid.SSE4A))
	for value, expected := range map[string]string{
		"generic": "generic", "avx2": "avx2", "avx512": "avx512",
		" AVX2\n": "avx2", "Generic": "generic", "AVX-512": "avx512",
		"": "avx512", "neon": "avx512", "avx": "avx512",
	} {
		assert.Equal(t, expected, chooseSet(sets, value).Name, "STRIDED_ISA=%q", value)
	}
}
