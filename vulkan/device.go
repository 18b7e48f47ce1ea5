package vulkan

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/strided/strided/tile/warp"
	"github.com/strided/strided/vulkan/internal/vk"
)

// Options selects and configures a device. The zero value opens the best one.
type Options struct {
	// Device selects a device by its index in [Devices], or by a part of its name or kind in any
	// case: "1", "nvidia", "software".
	Device string
	// Layer, if not nil, turns on Khronos's validation layer and receives its warnings and errors.
	// It must not call the device.
	Layer func(message string)
}

// A Device is an open Vulkan device. It is safe for concurrent use: calls are serialized, and each
// returns when the device has finished.
type Device struct {
	mu sync.Mutex
	physicalDevice
	api     *instance
	failure error // ErrClosed or ErrDeviceLost, for every later call

	device, queue, commandPool, commandBuffer, queryPool vk.Handle
	setLayout, pipelineLayout                            vk.Handle

	buffers   map[*Buffer]bool
	programs  map[*program]bool
	planCache []planCacheEntry // the plans of Copy, the most recently used first
	staging   *Buffer          // host memory that uploads and downloads pass through
}

// Open opens a device: a real GPU rather than a software one, unless the options choose.
func Open(options Options) (*Device, error) {
	api, err := newInstance(options.Layer)
	if err != nil {
		return nil, classifyError(err)
	}
	d := &Device{api: api, buffers: map[*Buffer]bool{}, programs: map[*program]bool{}}
	if err := d.open(options.Device); err != nil {
		return nil, errors.Join(classifyError(err), d.Close())
	}
	return d, nil
}

func (d *Device) open(selector string) error {
	all, err := d.api.listPhysicalDevices()
	if err != nil {
		return err
	}
	if d.physicalDevice, err = selectDevice(all, selector); err != nil {
		return err
	}
	// A device that supports this extension requires it.
	extensions, err := listIfSupported("VK_KHR_portability_subset", d.api.EnumerateDeviceExtensionProperties, d.handle, nil)
	if err != nil {
		return err
	}
	var enable features
	enable.storage8.StorageBuffer8BitAccess, enable.storage16.StorageBuffer16BitAccess, enable.width.SubgroupSizeControl = 1, 1, 1
	if err := d.api.CreateDevice.CallChecked(d.handle, &vk.DeviceCreateInfo{
		SType: vk.StructureTypeDeviceCreateInfo, PNext: enable.buildChain(d.canRequireWidth),
		QueueCreateInfoCount: 1, PQueueCreateInfos: &vk.DeviceQueueCreateInfo{
			SType: vk.StructureTypeDeviceQueueCreateInfo, QueueFamilyIndex: d.queueFamilyIndex, QueueCount: 1, PQueuePriorities: new(float32(1)),
		},
		EnabledExtensionCount: uint32(len(extensions)), PpEnabledExtensionNames: unsafe.SliceData(extensions),
	}, nil, &d.device); err != nil {
		return err
	}
	d.api.GetDeviceQueue.Call(d.device, d.queueFamilyIndex, 0, &d.queue)
	if err := d.createObject(d.api.CreateCommandPool, &vk.CommandPoolCreateInfo{
		SType: vk.StructureTypeCommandPoolCreateInfo, QueueFamilyIndex: d.queueFamilyIndex,
	}, &d.commandPool); err != nil {
		return err
	}
	if err := d.api.AllocateCommandBuffers.CallChecked(d.device, &vk.CommandBufferAllocateInfo{
		SType: vk.StructureTypeCommandBufferAllocateInfo, CommandPool: d.commandPool, CommandBufferCount: 1,
	}, &d.commandBuffer); err != nil {
		return err
	}
	if err := d.createObject(d.api.CreateQueryPool, &vk.QueryPoolCreateInfo{
		SType: vk.StructureTypeQueryPoolCreateInfo, QueryType: vk.QueryTypeTimestamp, QueryCount: 2,
	}, &d.queryPool); err != nil {
		return err
	}
	return d.createLayouts()
}

// createObject runs a vkCreate command. A failed one leaves its output undefined, so handle is set only on success.
func (d *Device) createObject(command vk.Command, info any, handle *vk.Handle) error {
	var created vk.Handle
	err := command.CallChecked(d.device, info, nil, &created)
	if err == nil {
		*handle = created
	}
	return err
}

// Info describes the device.
func (d *Device) Info() Info {
	if d == nil {
		return Info{}
	}
	return d.info
}

// Model returns the device as a description for package warp. The warp width and the limits are the driver's.
// The rest is [warp.H200] for that card, [warp.H100] for NVIDIA's other devices, and [warp.Generic] for others.
func (d *Device) Model() warp.Device {
	if d == nil {
		return warp.Device{}
	}
	return d.model
}

// Close frees the device with all its buffers and plans. Closing again does nothing.
func (d *Device) Close() error {
	if d == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.api == nil {
		return nil
	}
	if d.device != 0 {
		for p := range d.programs {
			p.free()
		}
		for b := range d.buffers {
			b.free()
		}
		d.api.DestroyPipelineLayout.Call(d.device, d.pipelineLayout, nil)
		d.api.DestroyDescriptorSetLayout.Call(d.device, d.setLayout, nil)
		d.api.DestroyQueryPool.Call(d.device, d.queryPool, nil)
		d.api.DestroyCommandPool.Call(d.device, d.commandPool, nil)
		d.api.DestroyDevice.Call(d.device, nil)
	}
	d.api.destroy()
	d.api, d.planCache, d.failure = nil, nil, fmt.Errorf("%w of the device", ErrClosed)
	return nil
}

// runLocked runs an exported call's work, unless the device is closed or lost.
func (d *Device) runLocked(work func() error) error {
	if d == nil {
		return fmt.Errorf("%w: the receiver is nil or zero, expected a result of Open, NewBuffer, NewPlan or Compile", ErrInvalid)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failure != nil || d.api == nil {
		return cmp.Or(d.failure, ErrClosed)
	}
	err := classifyError(work())
	if errors.Is(err, ErrDeviceLost) {
		d.failure = err
	}
	return err
}

// submit records commands and waits for them. They run after all earlier ones, and their writes are visible to the host.
func (d *Device) submit(record func()) error {
	if err := d.api.ResetCommandPool.CallChecked(d.device, d.commandPool, 0); err != nil {
		return err
	}
	if err := d.api.BeginCommandBuffer.CallChecked(d.commandBuffer, &vk.CommandBufferBeginInfo{SType: vk.StructureTypeCommandBufferBeginInfo}); err != nil {
		return err
	}
	record()
	d.recordBarrier(vk.PipelineStageAllCommandsBit, vk.AccessMemoryWriteBit,
		vk.PipelineStageAllCommandsBit|vk.PipelineStageHostBit, vk.AccessMemoryReadBit|vk.AccessMemoryWriteBit|vk.AccessHostReadBit)
	if err := d.api.EndCommandBuffer.CallChecked(d.commandBuffer); err != nil {
		return err
	}
	if err := d.api.QueueSubmit.CallChecked(d.queue, 1, &vk.SubmitInfo{
		SType: vk.StructureTypeSubmitInfo, CommandBufferCount: 1, PCommandBuffers: &d.commandBuffer,
	}, 0); err != nil {
		return err
	}
	return d.api.QueueWaitIdle.CallChecked(d.queue)
}

// measureNanos returns the device time of the commands that record records, when submit submits them.
func (d *Device) measureNanos(submit func(record func()) error, record func()) (float64, error) {
	if d.timestampBits == 0 {
		return 0, fmt.Errorf("%w: timestampValidBits = 0, expected a queue with timestamps", ErrLimit)
	}
	if err := submit(func() {
		d.api.CmdResetQueryPool.Call(d.commandBuffer, d.queryPool, 0, 2)
		d.api.CmdWriteTimestamp.Call(d.commandBuffer, vk.PipelineStageComputeShaderBit, d.queryPool, 0)
		record()
		d.api.CmdWriteTimestamp.Call(d.commandBuffer, vk.PipelineStageComputeShaderBit, d.queryPool, 1)
	}); err != nil {
		return 0, err
	}
	var timestamps [2]uint64
	err := d.api.GetQueryPoolResults.CallChecked(d.device, d.queryPool, 0, 2, unsafe.Sizeof(timestamps), &timestamps, 8, vk.QueryResult64Bit|vk.QueryResultWaitBit)
	tickCount := (timestamps[1] - timestamps[0]) & (1<<d.timestampBits - 1)
	return float64(tickCount) * float64(d.limits.TimestampPeriod), err
}

func (d *Device) recordBarrier(fromStage, fromAccess, toStage, toAccess uint32) {
	d.api.CmdPipelineBarrier.Call(d.commandBuffer, fromStage, toStage, 0,
		1, &vk.MemoryBarrier{SType: vk.StructureTypeMemoryBarrier, SrcAccessMask: fromAccess, DstAccessMask: toAccess}, 0, nil, 0, nil)
}
