//go:build !purego

package strided

import (
	"slices"
	"sync"

	"github.com/klauspost/cpuid/v2"

	"github.com/strided/strided/internal/kernel"
)

// listAssemblySets returns the sets that a CPU can run, the best one last. cpuid reports AVX and AVX-512
// only if the operating system saves their registers. The macOS versions that lost mask registers in
// a signal, up to 12.1, are older than Go supports.
func listAssemblySets(cpu *cpuid.CPUInfo) []*kernel.Set {
	if !cpu.Supports(cpuid.AVX, cpuid.AVX2, cpuid.F16C, cpuid.FMA3) {
		return nil
	}
	sets := []*kernel.Set{kernel.NewSet("avx2", 1, kernelsAVX2, kernel.BuiltinCopies)}
	if !cpu.Supports(cpuid.AVX512F, cpuid.AVX512BW, cpuid.AVX512VL, cpuid.AVX512DQ) {
		return sets
	}
	var bytePermutes []kernel.Kernel
	if cpu.Supports(cpuid.AVX512VBMI) {
		bytePermutes = kernelsVBMI
	}
	// The narrower kernels compete with the wide ones.
	return append(sets, kernel.NewSet("avx512", 1, kernelsAVX512, bytePermutes, kernelsAVX2, kernel.BuiltinCopies))
}

// The converters have no initializers, which would link their kernels into every program.
var (
	converterAVX2, converterAVX512, converterPortable kernel.Converter
	convertersOnce                                    sync.Once
)

// getConverter returns the conversion kernels that go with a set.
func getConverter(s *kernel.Set) *kernel.Converter {
	convertersOnce.Do(func() {
		converterAVX2.Vector, converterAVX512.Vector = conversionsAVX2, slices.Concat(conversionsAVX512, conversionsAVX2[len(conversionsAVX512):])
	})
	switch s.Name {
	case "avx512":
		return &converterAVX512
	case "avx2":
		return &converterAVX2
	default:
		return &converterPortable
	}
}
