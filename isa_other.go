//go:build purego || !(amd64 || arm64)

package strided

import (
	"github.com/klauspost/cpuid/v2"

	"github.com/strided/strided/internal/kernel"
)

func listAssemblySets(*cpuid.CPUInfo) []*kernel.Set { return nil }

var converterPortable kernel.Converter

func getConverter(*kernel.Set) *kernel.Converter { return &converterPortable }
