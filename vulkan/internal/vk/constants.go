package vk

// The errors that callers distinguish.
const (
	ErrorOutOfHostMemory      Result = -1
	ErrorOutOfDeviceMemory    Result = -2
	ErrorInitializationFailed Result = -3
	ErrorDeviceLost           Result = -4
	ErrorLayerNotPresent      Result = -6
	ErrorIncompatibleDriver   Result = -9
	ErrorTooManyObjects       Result = -10
)

// Versions, enumerations and flags.
const (
	APIVersion12 = 1<<22 | 2<<12
	APIVersion13 = 1<<22 | 3<<12

	PhysicalDeviceTypeIntegratedGPU = 1
	PhysicalDeviceTypeDiscreteGPU   = 2
	PhysicalDeviceTypeVirtualGPU    = 3
	PhysicalDeviceTypeCPU           = 4

	InstanceCreateEnumeratePortabilityBitKHR = 0x1
	QueueComputeBit                          = 0x2
	SubgroupFeatureBasicBit                  = 0x1
	ShaderStageComputeBit                    = 0x20
	PipelineBindPointCompute                 = 1
	DescriptorTypeStorageBuffer              = 7
	QueryTypeTimestamp                       = 2
	QueryResult64Bit                         = 0x1
	QueryResultWaitBit                       = 0x2

	BufferUsageTransferSrcBit     = 0x1
	BufferUsageTransferDstBit     = 0x2
	BufferUsageStorageBufferBit   = 0x20
	MemoryPropertyDeviceLocalBit  = 0x1
	MemoryPropertyHostVisibleBit  = 0x2
	MemoryPropertyHostCoherentBit = 0x4
	MemoryPropertyHostCachedBit   = 0x8

	PipelineStageComputeShaderBit = 0x800
	PipelineStageHostBit          = 0x4000
	PipelineStageAllCommandsBit   = 0x10000
	AccessShaderReadBit           = 0x20
	AccessShaderWriteBit          = 0x40
	AccessHostReadBit             = 0x2000
	AccessMemoryReadBit           = 0x8000
	AccessMemoryWriteBit          = 0x10000

	DebugUtilsMessageSeverityWarningBitEXT              = 0x100
	DebugUtilsMessageSeverityErrorBitEXT                = 0x1000
	DebugUtilsMessageTypeValidationBitEXT               = 0x2
	ValidationFeatureEnableSynchronizationValidationEXT = 4
)

// The structure types.
const (
	StructureTypeApplicationInfo                                   = 0
	StructureTypeInstanceCreateInfo                                = 1
	StructureTypeValidationFeaturesEXT                             = 1000247000
	StructureTypeDebugUtilsMessengerCreateInfoEXT                  = 1000128004
	StructureTypePhysicalDeviceProperties2                         = 1000059001
	StructureTypePhysicalDeviceSubgroupProperties                  = 1000094000
	StructureTypePhysicalDeviceSubgroupSizeControlProperties       = 1000225000
	StructureTypePhysicalDeviceMaintenance3Properties              = 1000168000
	StructureTypePhysicalDeviceFeatures2                           = 1000059000
	StructureTypePhysicalDevice8BitStorageFeatures                 = 1000177000
	StructureTypePhysicalDevice16BitStorageFeatures                = 1000083000
	StructureTypePhysicalDeviceSubgroupSizeControlFeatures         = 1000225002
	StructureTypeDeviceQueueCreateInfo                             = 2
	StructureTypeDeviceCreateInfo                                  = 3
	StructureTypeBufferCreateInfo                                  = 12
	StructureTypeMemoryAllocateInfo                                = 5
	StructureTypeShaderModuleCreateInfo                            = 16
	StructureTypeDescriptorSetLayoutCreateInfo                     = 32
	StructureTypePipelineLayoutCreateInfo                          = 30
	StructureTypePipelineShaderStageRequiredSubgroupSizeCreateInfo = 1000225001
	StructureTypePipelineShaderStageCreateInfo                     = 18
	StructureTypeComputePipelineCreateInfo                         = 29
	StructureTypeDescriptorPoolCreateInfo                          = 33
	StructureTypeDescriptorSetAllocateInfo                         = 34
	StructureTypeWriteDescriptorSet                                = 35
	StructureTypeCommandPoolCreateInfo                             = 39
	StructureTypeCommandBufferAllocateInfo                         = 40
	StructureTypeCommandBufferBeginInfo                            = 42
	StructureTypeMemoryBarrier                                     = 46
	StructureTypeSubmitInfo                                        = 4
	StructureTypeQueryPoolCreateInfo                               = 11
)
