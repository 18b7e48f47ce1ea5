package kernel_test

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/kernel/kerneltest"
)

func TestPortableColorKernelsMatchReference(t *testing.T) {
	for _, spec := range kernel.ListColorSpecs() {
		if !spec.IsPortable() {
			continue
		}
		for _, minUnitCount := range []int{1, 100} {
			assert.NoError(t, kerneltest.SweepColor(t, spec, minUnitCount, func(_, _ kerneltest.Buffer, a *kernel.ColorArgs) error {
				spec.RunPortable(a)
				return nil
			}))
		}
	}
}

func TestVectorColorKernelsMatchReference(t *testing.T) {
	if strided.ISA() == "generic" {
		t.Skip("the instruction set is generic")
	}
	kernels := kernel.VectorColors.ListColorKernels(strided.ISA())
	assert.GreaterOrEqual(t, len(kernels), len(kernel.ListColorSpecs()))
	for _, k := range kernels {
		assert.NoError(t, kerneltest.SweepColor(t, k.ColorSpec, k.MinUnitCount, func(_, _ kerneltest.Buffer, a *kernel.ColorArgs) error {
			k.Func(nil, nil, unsafe.Pointer(a), nil)
			return nil
		}))
	}
}
