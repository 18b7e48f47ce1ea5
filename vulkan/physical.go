package vulkan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/strided/strided/tile/warp"
	"github.com/strided/strided/vulkan/internal/vk"
)

// Info describes a device.
type Info struct {
	Name      string
	Kind      string // "discrete", "integrated", "virtual", "other" or "software"
	Version   string // of Vulkan, such as "1.3.230"
	WarpWidth int
	Unusable  string // why it cannot run the copies; empty if it can
}

// String describes the device on one line.
func (i Info) String() string {
	if i.Unusable != "" {
		return fmt.Sprintf("%s: %s, Vulkan %s, unusable: %s", i.Name, i.Kind, i.Version, i.Unusable)
	}
	return fmt.Sprintf("%s: %s, Vulkan %s, warps of %d", i.Name, i.Kind, i.Version, i.WarpWidth)
}

// Devices lists the machine's devices in the order that [Open] prefers them: real GPUs first.
func Devices() ([]Info, error) {
	in, err := newInstance(nil)
	if err != nil {
		return nil, classifyError(err)
	}
	defer in.destroy()
	all, err := in.listPhysicalDevices()
	var infos []Info
	for _, p := range all {
		infos = append(infos, p.info)
	}
	return infos, classifyError(err)
}

// A physicalDevice is the driver's description of a device.
type physicalDevice struct {
	handle             vk.Handle
	info               Info
	model              warp.Device
	limits             vk.PhysicalDeviceLimits
	memory             vk.PhysicalDeviceMemoryProperties
	maxAllocationBytes uint64
	queueFamilyIndex   uint32
	timestampBits      uint32
	canRequireWidth    bool // whether a pipeline can require the reported warp width
}

var (
	kindNames = map[uint32]string{
		vk.PhysicalDeviceTypeDiscreteGPU: "discrete", vk.PhysicalDeviceTypeIntegratedGPU: "integrated",
		vk.PhysicalDeviceTypeVirtualGPU: "virtual", vk.PhysicalDeviceTypeCPU: "software",
	}
	kindsByPreference = []string{"discrete", "integrated", "virtual", "other", "software"}
)

func (in *instance) listPhysicalDevices() ([]physicalDevice, error) {
	handles, err := in.EnumeratePhysicalDevices.List[vk.Handle](in.handle)
	var all []physicalDevice
	for _, handle := range handles {
		all = append(all, in.describeDevice(handle))
	}
	slices.SortStableFunc(all, func(a, b physicalDevice) int {
		return slices.Index(kindsByPreference, a.info.Kind) - slices.Index(kindsByPreference, b.info.Kind)
	})
	return all, err
}

// selectDevice returns the first usable device that matches [Options.Device].
func selectDevice(all []physicalDevice, selector string) (physicalDevice, error) {
	index, err := strconv.Atoi(strings.TrimSpace(selector))
	var seen []string
	for i, p := range all {
		matches := i == index
		if err != nil {
			matches = strings.Contains(strings.ToLower(p.info.Name+" "+p.info.Kind), strings.ToLower(strings.TrimSpace(selector)))
		}
		if matches && p.info.Unusable == "" {
			return p, nil
		}
		seen = append(seen, fmt.Sprintf("[%d] %v", i, p.info))
	}
	found := cmp.Or(strings.Join(seen, "; "), "none")
	if selector != "" {
		return physicalDevice{}, fmt.Errorf("%w matches %q; found %s", ErrNoDevice, selector, found)
	}
	return physicalDevice{}, fmt.Errorf("%w; found %s", ErrNoDevice, found)
}

// features are the optional ones that the shader uses, chained for a query or for enabling them.
type features struct {
	storage8  vk.PhysicalDevice8BitStorageFeatures
	storage16 vk.PhysicalDevice16BitStorageFeatures
	width     vk.PhysicalDeviceSubgroupSizeControlFeatures
}

func (f *features) buildChain(withWidth bool) unsafe.Pointer {
	f.storage8.SType, f.storage8.PNext = vk.StructureTypePhysicalDevice8BitStorageFeatures, unsafe.Pointer(&f.storage16)
	f.storage16.SType = vk.StructureTypePhysicalDevice16BitStorageFeatures
	if withWidth {
		f.width.SType, f.storage16.PNext = vk.StructureTypePhysicalDeviceSubgroupSizeControlFeatures, unsafe.Pointer(&f.width)
	}
	return unsafe.Pointer(&f.storage8)
}

func (in *instance) describeDevice(handle vk.Handle) physicalDevice {
	var basic vk.PhysicalDeviceProperties
	in.GetPhysicalDeviceProperties.Call(handle, &basic)
	version := basic.APIVersion
	p := physicalDevice{handle: handle, limits: basic.Limits, info: Info{
		Name:    vk.CopyCString(&basic.DeviceName[0]),
		Kind:    cmp.Or(kindNames[basic.DeviceType], "other"),
		Version: fmt.Sprintf("%d.%d.%d", version>>22&0x7f, version>>12&0x3ff, version&0xfff),
	}}
	if version < vk.APIVersion12 {
		p.info.Unusable = "needs Vulkan 1.2"
		return p
	}

	widths := vk.PhysicalDeviceSubgroupSizeControlProperties{SType: vk.StructureTypePhysicalDeviceSubgroupSizeControlProperties}
	subgroups := vk.PhysicalDeviceSubgroupProperties{SType: vk.StructureTypePhysicalDeviceSubgroupProperties}
	allocation := vk.PhysicalDeviceMaintenance3Properties{SType: vk.StructureTypePhysicalDeviceMaintenance3Properties, PNext: unsafe.Pointer(&subgroups)}
	if version >= vk.APIVersion13 {
		subgroups.PNext = unsafe.Pointer(&widths)
	}
	var supported features
	in.GetPhysicalDeviceProperties2.Call(handle, &vk.PhysicalDeviceProperties2{SType: vk.StructureTypePhysicalDeviceProperties2, PNext: unsafe.Pointer(&allocation)})
	in.GetPhysicalDeviceFeatures2.Call(handle, &vk.PhysicalDeviceFeatures2{SType: vk.StructureTypePhysicalDeviceFeatures2, PNext: supported.buildChain(version >= vk.APIVersion13)})
	in.GetPhysicalDeviceMemoryProperties.Call(handle, &p.memory)
	var count uint32
	in.GetPhysicalDeviceQueueFamilyProperties.Call(handle, &count, nil)
	families := make([]vk.QueueFamilyProperties, count)
	in.GetPhysicalDeviceQueueFamilyProperties.Call(handle, &count, families)
	queueFamilyIndex := slices.IndexFunc(families, func(f vk.QueueFamilyProperties) bool { return f.QueueFlags&vk.QueueComputeBit != 0 })

	p.info.WarpWidth, p.maxAllocationBytes = int(subgroups.SubgroupSize), allocation.MaxMemoryAllocationSize
	switch {
	case queueFamilyIndex < 0:
		p.info.Unusable = "needs a compute queue"
	case supported.storage8.StorageBuffer8BitAccess == 0 || supported.storage16.StorageBuffer16BitAccess == 0:
		p.info.Unusable = "needs storageBuffer8BitAccess and storageBuffer16BitAccess"
	case subgroups.SupportedStages&vk.ShaderStageComputeBit == 0 || subgroups.SupportedOperations&vk.SubgroupFeatureBasicBit == 0:
		p.info.Unusable = "needs subgroups in compute shaders"
	default:
		p.queueFamilyIndex, p.timestampBits = uint32(queueFamilyIndex), families[queueFamilyIndex].TimestampValidBits
	}

	// Only the ranking of schedules depends on this choice.
	p.model = warp.Generic(p.info.WarpWidth)
	const nvidiaVendorID = 0x10de
	if basic.VendorID == nvidiaVendorID {
		if p.model = warp.H100(); strings.Contains(p.info.Name, "H200") {
			p.model = warp.H200()
		}
	}
	threads := min(p.limits.MaxComputeWorkGroupInvocations, p.limits.MaxComputeWorkGroupSize[0], 1024)
	if p.canRequireWidth = supported.width.SubgroupSizeControl != 0 && widths.RequiredSubgroupSizeStages&vk.ShaderStageComputeBit != 0; p.canRequireWidth {
		threads = min(threads, min(widths.MaxComputeWorkgroupSubgroups, 1024)*subgroups.SubgroupSize)
	}
	p.model.Name, p.model.MaxThreads = p.info.Name, int(threads)
	p.model.SharedBytes = int(p.limits.MaxComputeSharedMemorySize)
	p.model.WindowBytes = int(min(p.limits.MaxStorageBufferRange, uint32(warp.H100().WindowBytes)))
	return p
}
