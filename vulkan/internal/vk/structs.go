package vk

import "unsafe"

// Vulkan's structures, as laid out on 64-bit platforms. Blank fields are those that stay zero or unread.
type (
	ApplicationInfo struct {
		SType      uint32
		_          [4]uint64
		_          uint32
		APIVersion uint32
	}
	InstanceCreateInfo struct {
		SType                   uint32
		PNext                   unsafe.Pointer
		Flags                   uint32
		PApplicationInfo        *ApplicationInfo
		EnabledLayerCount       uint32
		PpEnabledLayerNames     **byte
		EnabledExtensionCount   uint32
		PpEnabledExtensionNames **byte
	}
	ExtensionProperties struct {
		ExtensionName [256]byte
		_             uint32
	}
	ValidationFeaturesEXT struct {
		SType                         uint32
		_                             uintptr
		EnabledValidationFeatureCount uint32
		PEnabledValidationFeatures    *uint32
		_                             [2]uint64
	}
	DebugUtilsMessengerCreateInfoEXT struct {
		SType                        uint32
		_                            uintptr
		_                            uint32
		MessageSeverity, MessageType uint32
		PfnUserCallback, PUserData   uintptr
	}
	DebugUtilsMessengerCallbackDataEXT struct {
		_        [5]uint64
		PMessage *byte
		_        [6]uint64
	}

	PhysicalDeviceLimits struct {
		_                              [7]uint32
		MaxStorageBufferRange          uint32
		_, MaxMemoryAllocationCount    uint32
		_                              [22]uint64
		MaxComputeSharedMemorySize     uint32
		MaxComputeWorkGroupCount       [3]uint32
		MaxComputeWorkGroupInvocations uint32
		MaxComputeWorkGroupSize        [3]uint32
		_                              [22]uint64
		TimestampPeriod                float32
		_                              [9]uint64
	}
	PhysicalDeviceProperties struct {
		APIVersion, _, VendorID, _, DeviceType uint32
		DeviceName                             [256]byte
		_                                      [16]byte
		Limits                                 PhysicalDeviceLimits
		_                                      [5]uint32
	}
	PhysicalDeviceProperties2 struct {
		SType      uint32
		PNext      unsafe.Pointer
		Properties PhysicalDeviceProperties
	}
	PhysicalDeviceSubgroupProperties struct {
		SType                                                 uint32
		PNext                                                 unsafe.Pointer
		SubgroupSize, SupportedStages, SupportedOperations, _ uint32
	}
	PhysicalDeviceSubgroupSizeControlProperties struct {
		SType                                                          uint32
		_                                                              uintptr
		_, _, MaxComputeWorkgroupSubgroups, RequiredSubgroupSizeStages uint32
	}
	PhysicalDeviceMaintenance3Properties struct {
		SType                   uint32
		PNext                   unsafe.Pointer
		_                       uint32
		MaxMemoryAllocationSize uint64
	}
	PhysicalDeviceFeatures2 struct {
		SType uint32
		PNext unsafe.Pointer
		_     [55]uint32
	}
	PhysicalDevice8BitStorageFeatures struct {
		SType                         uint32
		PNext                         unsafe.Pointer
		StorageBuffer8BitAccess, _, _ uint32
	}
	PhysicalDevice16BitStorageFeatures struct {
		SType                             uint32
		PNext                             unsafe.Pointer
		StorageBuffer16BitAccess, _, _, _ uint32
	}
	PhysicalDeviceSubgroupSizeControlFeatures struct {
		SType                  uint32
		_                      uintptr
		SubgroupSizeControl, _ uint32
	}
	QueueFamilyProperties struct {
		QueueFlags, _, TimestampValidBits uint32
		_                                 [3]uint32
	}
	MemoryType struct{ PropertyFlags, HeapIndex uint32 }
	MemoryHeap struct {
		Size uint64
		_    uint32
	}
	PhysicalDeviceMemoryProperties struct {
		MemoryTypeCount uint32
		MemoryTypes     [32]MemoryType
		_               uint32
		MemoryHeaps     [16]MemoryHeap
	}

	DeviceQueueCreateInfo struct {
		SType                           uint32
		_                               uintptr
		_, QueueFamilyIndex, QueueCount uint32
		PQueuePriorities                *float32
	}
	DeviceCreateInfo struct {
		SType                   uint32
		PNext                   unsafe.Pointer
		_, QueueCreateInfoCount uint32
		PQueueCreateInfos       *DeviceQueueCreateInfo
		_                       [2]uint64
		EnabledExtensionCount   uint32
		PpEnabledExtensionNames **byte
		_                       uintptr
	}

	BufferCreateInfo struct {
		SType uint32
		_     [2]uint64
		Size  uint64
		Usage uint32
		_     [2]uint64
	}
	MemoryRequirements struct {
		Size, _        uint64
		MemoryTypeBits uint32
	}
	MemoryAllocateInfo struct {
		SType           uint32
		_               uintptr
		AllocationSize  uint64
		MemoryTypeIndex uint32
	}
	BufferCopy struct{ SrcOffset, DstOffset, Size uint64 }

	ShaderModuleCreateInfo struct {
		SType    uint32
		_        [2]uint64
		CodeSize uintptr
		PCode    *uint32
	}
	DescriptorSetLayoutBinding struct {
		Binding, DescriptorType, DescriptorCount, StageFlags uint32
		_                                                    uintptr
	}
	DescriptorSetLayoutCreateInfo struct {
		SType           uint32
		_               uintptr
		_, BindingCount uint32
		PBindings       *DescriptorSetLayoutBinding
	}
	PushConstantRange        struct{ StageFlags, _, Size uint32 }
	PipelineLayoutCreateInfo struct {
		SType                  uint32
		_                      uintptr
		_, SetLayoutCount      uint32
		PSetLayouts            *Handle
		PushConstantRangeCount uint32
		PPushConstantRanges    *PushConstantRange
	}
	SpecializationMapEntry struct {
		ConstantID, Offset uint32
		Size               uintptr
	}
	SpecializationInfo struct {
		MapEntryCount uint32
		PMapEntries   *SpecializationMapEntry
		DataSize      uintptr
		PData         unsafe.Pointer
	}
	PipelineShaderStageRequiredSubgroupSizeCreateInfo struct {
		SType                uint32
		_                    uintptr
		RequiredSubgroupSize uint32
	}
	PipelineShaderStageCreateInfo struct {
		SType               uint32
		PNext               unsafe.Pointer
		Flags, Stage        uint32
		Module              Handle
		PName               *byte
		PSpecializationInfo *SpecializationInfo
	}
	ComputePipelineCreateInfo struct {
		SType  uint32
		_      [2]uint64
		Stage  PipelineShaderStageCreateInfo
		Layout Handle
		_      [2]uint64
	}

	DescriptorPoolSize       struct{ Type, DescriptorCount uint32 }
	DescriptorPoolCreateInfo struct {
		SType                     uint32
		_                         uintptr
		_, MaxSets, PoolSizeCount uint32
		PPoolSizes                *DescriptorPoolSize
	}
	DescriptorSetAllocateInfo struct {
		SType              uint32
		_                  uintptr
		DescriptorPool     Handle
		DescriptorSetCount uint32
		PSetLayouts        *Handle
	}
	DescriptorBufferInfo struct {
		Buffer        Handle
		Offset, Range uint64
	}
	WriteDescriptorSet struct {
		SType                                          uint32
		_                                              uintptr
		DstSet                                         Handle
		DstBinding, _, DescriptorCount, DescriptorType uint32
		_                                              uintptr
		PBufferInfo                                    *DescriptorBufferInfo
		_                                              uintptr
	}

	CommandPoolCreateInfo struct {
		SType               uint32
		_                   uintptr
		_, QueueFamilyIndex uint32
	}
	CommandBufferAllocateInfo struct {
		SType                 uint32
		_                     uintptr
		CommandPool           Handle
		_, CommandBufferCount uint32
	}
	CommandBufferBeginInfo struct {
		SType uint32
		_     [3]uint64
	}
	MemoryBarrier struct {
		SType                        uint32
		_                            uintptr
		SrcAccessMask, DstAccessMask uint32
	}
	SubmitInfo struct {
		SType              uint32
		_                  [4]uint64
		CommandBufferCount uint32
		PCommandBuffers    *Handle
		_                  [2]uint64
	}
	QueryPoolCreateInfo struct {
		SType                       uint32
		_                           uintptr
		_, QueryType, QueryCount, _ uint32
	}
)
