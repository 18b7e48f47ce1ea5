package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime"

	"github.com/klauspost/cpuid/v2"

	"github.com/strided/strided"
	"github.com/strided/strided/vulkan"
)

type infoCmd struct{}

func (infoCmd) Run(out io.Writer) error {
	cpu := cpuid.CPU
	_, err := fmt.Fprintf(out, `CPU:             %s
Caches:          L1 data %s, L2 %s, L3 %s
Instruction set: %s
Workers:         up to %d
Go:              %s %s/%s
%s`,
		cmp.Or(cpu.BrandName, "unknown"),
		formatCacheSize(cpu.Cache.L1D), formatCacheSize(cpu.Cache.L2), formatCacheSize(cpu.Cache.L3),
		strided.ISA(),
		runtime.GOMAXPROCS(0),
		runtime.Version(), runtime.GOOS, runtime.GOARCH,
		describeVulkanDevices())
	return err
}

// describeVulkanDevices returns a line for each device. The absence of Vulkan is not an error.
func describeVulkanDevices() (lines string) {
	devices, err := vulkan.Devices()
	if err != nil {
		return fmt.Sprintf("Vulkan devices:  none (%v)\n", err)
	}
	for i, device := range devices {
		lines += fmt.Sprintf("Vulkan device %d: %v\n", i, device)
	}
	return cmp.Or(lines, "Vulkan devices:  none\n")
}

func formatCacheSize(sizeBytes int) string {
	if sizeBytes <= 0 {
		return "unknown"
	}
	return fmt.Sprintf("%d KiB", sizeBytes>>10)
}
