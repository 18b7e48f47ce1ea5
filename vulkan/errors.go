package vulkan

import (
	"errors"
	"fmt"

	"github.com/strided/strided/vulkan/internal/vk"
)

// Errors that calls wrap. Errors in layouts and schedules match the errors of package warp.
var (
	// ErrNoLoader means that the system has no Vulkan library, or that this build cannot load one.
	ErrNoLoader = errors.New("vulkan: no loader")
	// ErrNoDevice means that no device, or none that the options select, can run the copies.
	ErrNoDevice = errors.New("vulkan: no usable device")
	// ErrOutOfMemory means that the device or the driver has run out of memory.
	ErrOutOfMemory = errors.New("vulkan: out of memory")
	// ErrDeviceLost means that the device has failed. Close it; opening it again may succeed.
	ErrDeviceLost = errors.New("vulkan: device lost")
	// ErrClosed marks the use of a device, buffer or plan after its Close.
	ErrClosed = errors.New("vulkan: use after Close")
	// ErrInvalid marks a range outside its buffer, a buffer of another device, or a nil value.
	ErrInvalid = errors.New("vulkan: invalid argument")
	// ErrLimit marks a request beyond a limit of the device, which the message names.
	ErrLimit = errors.New("vulkan: device limit exceeded")
	// ErrMismatch means that validation found the device and the model to differ.
	ErrMismatch = errors.New("vulkan: the device and the model differ")
)

// classifyError wraps a driver's error in the sentinel that callers test for.
func classifyError(err error) error {
	result, _ := errors.AsType[vk.Result](err)
	switch result {
	case 0:
		return err
	case vk.ErrorOutOfHostMemory, vk.ErrorOutOfDeviceMemory, vk.ErrorTooManyObjects:
		return fmt.Errorf("%w: %w", ErrOutOfMemory, err)
	case vk.ErrorDeviceLost:
		return fmt.Errorf("%w: %w", ErrDeviceLost, err)
	case vk.ErrorIncompatibleDriver, vk.ErrorInitializationFailed:
		return fmt.Errorf("%w: %w", ErrNoDevice, err)
	}
	return fmt.Errorf("vulkan: %w", err)
}
