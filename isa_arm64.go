//go:build !purego

package strided

import (
	"sync"

	"github.com/klauspost/cpuid/v2"

	"github.com/strided/strided/internal/kernel"
)

// listAssemblySets asks nothing of the CPU: Go itself requires NEON on arm64, and the kernels use no more.
func listAssemblySets(*cpuid.CPUInfo) []*kernel.Set {
	return []*kernel.Set{kernel.NewSet("neon", 1, kernelsNEON, kernel.BuiltinCopies)}
}

// The converters have no initializers, which would link their kernels into every program.
var (
	converterNEON, converterPortable kernel.Converter
	convertersOnce                   sync.Once
)

// getConverter returns the conversion kernels that go with a set.
func getConverter(s *kernel.Set) *kernel.Converter {
	convertersOnce.Do(func() { converterNEON.Vector = conversionsNEON })
	if s.Name == "neon" {
		return &converterNEON
	}
	return &converterPortable
}
