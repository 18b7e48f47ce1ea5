// Package vk is the part of Vulkan's C interface that the library uses, reached without cgo.
// Every name is the one in vulkan_core.h, less its prefix.
package vk

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"unsafe"
)

// A Handle is any Vulkan object. Only 64-bit platforms load Vulkan, where all handles are one word.
type Handle uintptr

// A Command is a C function.
type Command struct {
	Name    string
	Address uintptr
}

// Call runs c. Each argument is an integer, a pointer, a slice (for its first element) or nil.
func (c Command) Call(args ...any) uintptr {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	words := make([]uintptr, len(args))
	for i, arg := range args {
		switch v := reflect.ValueOf(arg); {
		case arg == nil:
		case v.CanInt():
			words[i] = uintptr(v.Int())
		case v.CanUint():
			words[i] = uintptr(v.Uint())
		default:
			pinner.Pin(v.UnsafePointer())
			words[i] = v.Pointer()
		}
	}
	return call(c.Address, words)
}

// CallChecked runs a command that returns a VkResult. An error wraps that [Result].
func (c Command) CallChecked(args ...any) error {
	if r := Result(c.Call(args...)); r < 0 {
		return fmt.Errorf("%s: %w", c.Name, r)
	}
	return nil
}

// List runs a command that reports a count and then fills an array; args are those before the two.
func (c Command) List[T any](args ...any) ([]T, error) {
	var count uint32
	if err := c.CallChecked(append(args, &count, nil)...); err != nil || count == 0 {
		return nil, err
	}
	items := make([]T, count)
	err := c.CallChecked(append(args, &count, items)...)
	return items[:count], err
}

// A Result is a VkResult; the negative ones are errors.
type Result int32

func (r Result) Error() string {
	if text, ok := resultText[r]; ok {
		return text
	}
	return fmt.Sprintf("VkResult %d", int32(r))
}

var resultText = map[Result]string{
	ErrorOutOfHostMemory:      "out of host memory",
	ErrorOutOfDeviceMemory:    "out of device memory",
	ErrorInitializationFailed: "initialization failed",
	ErrorDeviceLost:           "device lost",
	ErrorLayerNotPresent:      "layer not installed",
	ErrorIncompatibleDriver:   "no compatible driver",
	ErrorTooManyObjects:       "too many objects",
}

// NewCString returns s with a terminating NUL.
func NewCString(s string) *byte { return &append([]byte(s), 0)[0] }

// CopyCString copies a C string.
func CopyCString(p *byte) string {
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}

// Commands contains the entry points of one instance. One that it lacks has the address 0.
type Commands struct {
	DestroyInstance, EnumeratePhysicalDevices, EnumerateDeviceExtensionProperties,
	CreateDebugUtilsMessengerEXT, DestroyDebugUtilsMessengerEXT,
	GetPhysicalDeviceProperties, GetPhysicalDeviceProperties2, GetPhysicalDeviceFeatures2,
	GetPhysicalDeviceQueueFamilyProperties, GetPhysicalDeviceMemoryProperties,
	CreateDevice, DestroyDevice, GetDeviceQueue, QueueSubmit, QueueWaitIdle,
	CreateBuffer, DestroyBuffer, GetBufferMemoryRequirements,
	AllocateMemory, FreeMemory, BindBufferMemory, MapMemory,
	CreateShaderModule, DestroyShaderModule, CreateComputePipelines, DestroyPipeline,
	CreatePipelineLayout, DestroyPipelineLayout, CreateDescriptorSetLayout, DestroyDescriptorSetLayout,
	CreateDescriptorPool, DestroyDescriptorPool, AllocateDescriptorSets, UpdateDescriptorSets,
	CreateCommandPool, DestroyCommandPool, AllocateCommandBuffers, ResetCommandPool,
	BeginCommandBuffer, EndCommandBuffer, CreateQueryPool, DestroyQueryPool, GetQueryPoolResults,
	CmdBindPipeline, CmdBindDescriptorSets, CmdPushConstants, CmdDispatch, CmdPipelineBarrier,
	CmdCopyBuffer, CmdFillBuffer, CmdResetQueryPool, CmdWriteTimestamp Command
}

// A Loader is the system's Vulkan library.
type Loader struct{ getInstanceProcAddr Command }

// Load opens the system's Vulkan library, which then stays loaded.
var Load = sync.OnceValues(func() (Loader, error) { return LoadFrom(listLibraryNames(runtime.GOOS)...) })

// listLibraryNames returns the names and paths of the loader, in the order in which to try them.
func listLibraryNames(goos string) []string {
	switch goos {
	case "windows":
		return []string{"vulkan-1.dll"}
	case "darwin":
		// dyld's default search path includes neither the Vulkan SDK's directory nor Homebrew's.
		return []string{"libvulkan.1.dylib", "/usr/local/lib/libvulkan.1.dylib", "/opt/homebrew/lib/libvulkan.1.dylib"}
	}
	return []string{"libvulkan.so.1"}
}

// LoadFrom opens the first of the libraries that loads. If none does, it returns the first error.
func LoadFrom(libraries ...string) (Loader, error) {
	const name = "vkGetInstanceProcAddr"
	var firstErr error
	for _, library := range libraries {
		address, err := lookUpSymbol(library, name)
		if err == nil {
			return Loader{Command{name, address}}, nil
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return Loader{}, firstErr
}

// Command finds an entry point, named without its "vk". The global ones take the instance 0.
func (l Loader) Command(instance Handle, name string) Command {
	return Command{"vk" + name, l.getInstanceProcAddr.Call(instance, NewCString("vk"+name))}
}

// Commands finds the entry points of an instance.
func (l Loader) Commands(instance Handle) *Commands {
	var c Commands
	for field, value := range reflect.ValueOf(&c).Elem().Fields() {
		value.Set(reflect.ValueOf(l.Command(instance, field.Name)))
	}
	return &c
}
