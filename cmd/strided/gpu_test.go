package main

import (
	"encoding/json/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/cmd/strided/internal/gpubench"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/vulkan"
)

func requireDevice(t *testing.T) vulkan.Info {
	t.Helper()
	d, err := vulkan.Open(vulkan.Options{})
	testutil.RequireOrSkip(t, err)
	assert.NoError(t, d.Close())
	return d.Info()
}

func TestGPUValidate(t *testing.T) {
	device := requireDevice(t)
	stdout, stderr, status := execute(t, "gpu", "validate", "--copies=2", "--elements=200")
	assert.Zero(t, status, stderr)
	assert.Contains(t, stdout, device.Name)
	assert.Regexp(t, `agree on 2 copies:\n\d+ kernels, \d+ workgroups, \d+ threads, [1-9]\d* accesses`, stdout)

	wrongWidth := strconv.Itoa(8 + 8*(8/device.WarpWidth))
	stdout, stderr, status = execute(t, "gpu", "validate", "--copies=1", "--elements=200", "--warp-width", wrongWidth)
	assert.Equal(t, exitFailure, status)
	assert.NotContains(t, stdout, "agree")
	assert.Regexp(t, `seed 0, .* workgroup 0, warp \d+, lane \d+, step 0: the model has this thread as lane`, stderr)
}

func TestGPUBench(t *testing.T) {
	device := requireDevice(t)
	stdout, stderr, status := execute(t, "gpu", "bench", "--match=f64", "--limit=0.05", "--candidates=2")
	assert.Zero(t, status, stderr)
	assert.Contains(t, stdout, device.Name)
	assert.Regexp(t, `\nmat_f64_6000x7000( +[\d.]+){6} +2 +[\d.]+%  tile .*\n`, stdout)
	assert.Contains(t, stdout, "geometric mean")

	stdout, stderr, status = execute(t, "gpu", "bench", "--shape=70x90", "--type=float16", "--schedule=tile 32x32, threads 8x32, pad 1 every 32")
	assert.Zero(t, status, stderr)
	assert.Regexp(t, `\n  --schedule 1( +[\d.]+){5} +tile 32×32, threads 8×32, .*padding of 1 after every 32`, stdout)
}

func TestGPUBenchJSON(t *testing.T) {
	device := requireDevice(t)
	stdout, stderr, status := execute(t, "gpu", "bench", "--shape=70x90", "--candidates=2", "--schedule=tile 32x32, threads 8x32", "--json")
	require.Zero(t, status, stderr)
	var actual gpubench.Result
	require.NoError(t, json.Unmarshal([]byte(stdout), &actual))
	assert.Equal(t, device.Name, actual.Device)
	assert.Equal(t, []int{70, 90}, actual.Shape)
	assert.Equal(t, []int{1, 0}, actual.Order)
	assert.Positive(t, actual.CopyNanos)
	assert.Len(t, actual.Candidates, 2)
	require.Len(t, actual.Schedules, 1)
	assert.Contains(t, actual.Schedules[0].Schedule, "tile 32×32, threads 8×32")
	assert.Positive(t, actual.Schedules[0].Nanos)
}

func TestGPUInvalidArguments(t *testing.T) {
	for expected, args := range map[string][]string{
		"--copies = 0":     {"validate", "--copies=0"},
		"--candidates = 0": {"bench", "--candidates=0"},
		"--schedule: ":     {"bench", "--schedule=tile"},
		"--random = 5000":  {"bench", "--random=5000"},
		"require --shape":  {"bench", "--axes=1,0"},
		"matches no case":  {"bench", "--match=nothing"},
		"gpu_test.go: ":    {"bench", "--cases=gpu_test.go"},
		"vulkan: no ":      {"validate", "--device=no such device"},
	} {
		_, stderr, status := execute(t, append([]string{"gpu"}, args...)...)
		assert.Equal(t, exitFailure, status)
		assert.Contains(t, stderr, expected)
	}
}

func TestInfoListsDevices(t *testing.T) {
	device := requireDevice(t)
	stdout, _, _ := execute(t, "info")
	assert.Regexp(t, `Vulkan device \d+: `, stdout)
	assert.Contains(t, stdout, device.String())
}
