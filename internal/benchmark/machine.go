package benchmark

import (
	"fmt"
	"runtime"

	"github.com/klauspost/cpuid/v2"

	"github.com/strided/strided"
)

// DescribeMachine names what the measurements of this process depend on.
func DescribeMachine() string {
	cpu := runtime.GOARCH
	if cpuid.CPU.BrandName != "" {
		cpu = fmt.Sprintf("%s (family %d, model %d)", cpuid.CPU.BrandName, cpuid.CPU.Family, cpuid.CPU.Model)
	}
	return fmt.Sprintf("%s, %s kernels, %s, GOMAXPROCS %d", cpu, strided.ISA(), runtime.Version(), runtime.GOMAXPROCS(0))
}
