package warp

import (
	"errors"
	"fmt"
	"math"
)

// Errors for rejected arguments. The emulator's errors are declared with [Fault].
var (
	// ErrInvalid marks an invalid device, access, use, plan, schedule or element size.
	ErrInvalid = errors.New("warp: invalid argument")
	// ErrLayout marks layouts that define no copy.
	ErrLayout = errors.New("warp: the layouts define no copy")
	// ErrLimit marks a copy or schedule beyond a limit of the device or of the model.
	ErrLimit = errors.New("warp: limit exceeded")
)

const (
	maxAccessBytes = 16 // bytes that one lane can move at once
	bankBytes      = 4
	maxBanks       = 64
	maxWarpWidth   = 128
	maxWindowBytes = 1 << 30 // keeps a kernel's offsets, including those of partial tiles, within 32 bits
)

// A Device describes a GPU. Start from [H100], [H200] or [Generic], and change what differs.
type Device struct {
	Name string

	WarpWidth   int  // lanes: a power of two from 1 to 128, as in Vulkan
	SectorBytes int  // the access granularity of global memory: a power of two from 16 to 256
	Banks       int  // of shared memory, each 4 bytes wide: a power of two from 4 to 64
	PairedLoads bool // whether wide shared loads serve twice the lanes when adjacent lanes read one address

	MaxThreads  int // in a workgroup
	SharedBytes int // for a workgroup
	WindowBytes int // of a buffer that one kernel can address; a copy that spans more is split

	// These only rank schedules.
	Multiprocessors     int
	ResidentThreads     int     // on one multiprocessor
	ResidentSharedBytes int     // on one multiprocessor
	BytesPerCycle       float64 // of memory traffic, for one multiprocessor with all of them busy
}

// H100 describes NVIDIA's H100 SXM, on which the cost rules were measured.
func H100() Device {
	return Device{
		Name:      "NVIDIA H100",
		WarpWidth: 32, SectorBytes: 32, Banks: 32, PairedLoads: true,
		MaxThreads: 1024, SharedBytes: 48 << 10, WindowBytes: maxWindowBytes,
		Multiprocessors: 132, ResidentThreads: 2048, ResidentSharedBytes: 100 << 10, BytesPerCycle: 11.7,
	}
}

// H200 describes NVIDIA's H200 SXM: the H100's processor with faster memory.
func H200() Device {
	d := H100()
	d.Name, d.BytesPerCycle = "NVIDIA H200", 16.5
	return d
}

// Generic describes a mid-range GPU with warps of the given width. Its figures are not measured.
func Generic(warpWidth int) Device {
	return Device{
		Name:      fmt.Sprintf("generic GPU with warps of %d", warpWidth),
		WarpWidth: warpWidth, SectorBytes: 32, Banks: 32,
		MaxThreads: 256, SharedBytes: 32 << 10, WindowBytes: 128 << 20,
		Multiprocessors: 32, ResidentThreads: 1024, ResidentSharedBytes: 64 << 10, BytesPerCycle: 6,
	}
}

// getBankRowBytes returns the bytes that one wavefront can transfer: one word of each bank.
func (d *Device) getBankRowBytes() int { return d.Banks * bankBytes }

func (d *Device) check() error {
	for _, field := range []struct {
		name             string
		value, low, high int
		needsPowerOfTwo  bool
	}{
		{"WarpWidth", d.WarpWidth, 1, maxWarpWidth, true},
		{"SectorBytes", d.SectorBytes, maxAccessBytes, WindowAlign, true},
		{"Banks", d.Banks, 4, maxBanks, true},
		{"MaxThreads", d.MaxThreads, d.WarpWidth, 1 << 12, false},
		{"SharedBytes", d.SharedBytes, 0, 1 << 24, false},
		{"WindowBytes", d.WindowBytes, 2 * WindowAlign, maxWindowBytes, false},
		{"Multiprocessors", d.Multiprocessors, 1, 1 << 16, false},
		{"ResidentThreads", d.ResidentThreads, 1, math.MaxInt32, false},
		{"ResidentSharedBytes", d.ResidentSharedBytes, 0, math.MaxInt32, false},
	} {
		if field.value < field.low || field.value > field.high {
			return fmt.Errorf("%w: Device.%s = %d, expected %d to %d", ErrInvalid, field.name, field.value, field.low, field.high)
		}
		if field.needsPowerOfTwo && !isPowerOfTwo(field.value) {
			return fmt.Errorf("%w: Device.%s = %d, expected a power of two", ErrInvalid, field.name, field.value)
		}
	}
	if !(d.BytesPerCycle > 0) {
		return fmt.Errorf("%w: Device.BytesPerCycle = %v, expected a positive number", ErrInvalid, d.BytesPerCycle)
	}
	return nil
}
