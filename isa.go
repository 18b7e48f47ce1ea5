package strided

import (
	"os"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/strided/strided/internal/cpu"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/plan"
	"github.com/strided/strided/internal/run"
)

// ISA returns the instruction set in use: "generic", "avx2", "avx512" or "neon".
//
// It is the best that the CPU and the operating system support, unless the environment variable
// STRIDED_ISA names a lower one when the program starts. Any other value of it is ignored.
func ISA() string { return run.GetHostTarget().Kernels.Name }

func init() {
	setHostTarget(newTarget(chooseSet(listAssemblySets(&cpuid.CPU), os.Getenv("STRIDED_ISA"))))
}

func setHostTarget(target *plan.Target) { run.SetHost(target, converterProvider{}) }

// chooseSet returns the named set, or else the last and best one.
func chooseSet(sets []*kernel.Set, name string) *kernel.Set {
	name = strings.ToUpper(strings.TrimSpace(name))
	if before, after, found := strings.Cut(name, "-"); found { // as in AVX-512
		name = before + after
	}
	if len(sets) == 0 || name == "GENERIC" {
		return kernel.NewPortableSet()
	}
	for _, s := range sets {
		if name == strings.ToUpper(s.Name) {
			return s
		}
	}
	return sets[len(sets)-1]
}

func newTarget(kernels *kernel.Set) *plan.Target {
	caches := &cpuid.CPU.Cache
	return &plan.Target{Kernels: kernels, Profile: cpu.NewProfile(caches.L1D, caches.L2, caches.L3)}
}
