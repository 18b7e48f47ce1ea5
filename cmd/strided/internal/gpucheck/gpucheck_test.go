package gpucheck

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/vulkan"
)

func TestDeviceEmulatorAndCPUAgree(t *testing.T) {
	// Compiling shaders takes most of the time, so the seeds are divided among devices, and only CI runs them all.
	const shardCount = 2
	seedCount := uint64(32)
	if testutil.IsVulkanRequired() {
		seedCount = 200
	}
	for shard := range uint64(shardCount) {
		t.Run(fmt.Sprint("shard", shard), func(t *testing.T) {
			t.Parallel()
			d, err := vulkan.Open(vulkan.Options{Layer: func(message string) { t.Error(message) }})
			testutil.RequireOrSkip(t, err)
			defer d.Close()
			var total vulkan.Report
			for seed := shard; seed < seedCount; seed += shardCount {
				report, err := CheckSeed(d, d.Model(), seed, 2000)
				require.NoError(t, err)
				total.Add(report)
			}
			require.Positive(t, total.Accesses)
			t.Logf("%v: %+v", d.Info(), total)
		})
	}
}

func TestCompareWithCPU(t *testing.T) {
	require.NoError(t, CompareWithCPU("device", []byte{1, 2}, []byte{1, 2}))
	require.EqualError(t, CompareWithCPU("device", []byte{1, 0x12}, []byte{1, 0x34}), "the device's result differs from the CPU's at byte 1: got 0x12, expected 0x34")
}
