package vulkan

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/strided/strided/vulkan/internal/vk"
)

// An instance is a connection to the loader.
type instance struct {
	*vk.Commands
	handle, messenger vk.Handle
	id                uintptr // its key in messageHandlers
}

// The C callback is created once, because it can never be freed, and finds its instance by id.
var (
	messageHandlers sync.Map
	instanceID      atomic.Uintptr
	getCallback     = sync.OnceValue(func() uintptr {
		return vk.NewCallback(func(_, _ uintptr, data *vk.DebugUtilsMessengerCallbackDataEXT, id uintptr) uintptr {
			if handleMessage, ok := messageHandlers.Load(id); ok {
				handleMessage.(func(string))(vk.CopyCString(data.PMessage))
			}
			return 0
		})
	})
)

// newInstance turns on the validation layer if handleMessage is not nil.
func newInstance(handleMessage func(string)) (*instance, error) {
	loader, err := vk.Load()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoLoader, err)
	}
	info := vk.InstanceCreateInfo{
		SType:            vk.StructureTypeInstanceCreateInfo,
		PApplicationInfo: &vk.ApplicationInfo{SType: vk.StructureTypeApplicationInfo, APIVersion: vk.APIVersion13},
	}
	// Without this extension the loader hides MoltenVK.
	extensions, err := listIfSupported("VK_KHR_portability_enumeration", loader.Command(0, "EnumerateInstanceExtensionProperties"), nil)
	if err != nil {
		return nil, err
	}
	if extensions != nil {
		info.Flags = vk.InstanceCreateEnumeratePortabilityBitKHR
	}
	if handleMessage != nil {
		extensions = append(extensions, vk.NewCString("VK_EXT_debug_utils"), vk.NewCString("VK_EXT_validation_features"))
		info.EnabledLayerCount, info.PpEnabledLayerNames = 1, new(vk.NewCString("VK_LAYER_KHRONOS_validation"))
		info.PNext = unsafe.Pointer(&vk.ValidationFeaturesEXT{
			SType: vk.StructureTypeValidationFeaturesEXT, EnabledValidationFeatureCount: 1,
			PEnabledValidationFeatures: new(uint32(vk.ValidationFeatureEnableSynchronizationValidationEXT)),
		})
	}
	info.EnabledExtensionCount, info.PpEnabledExtensionNames = uint32(len(extensions)), unsafe.SliceData(extensions)
	in := &instance{id: instanceID.Add(1)}
	if err := loader.Command(0, "CreateInstance").CallChecked(&info, nil, &in.handle); err != nil {
		return nil, err
	}
	in.Commands = loader.Commands(in.handle)
	if handleMessage == nil {
		return in, nil
	}
	messageHandlers.Store(in.id, handleMessage)
	if err := in.CreateDebugUtilsMessengerEXT.CallChecked(in.handle, &vk.DebugUtilsMessengerCreateInfoEXT{
		SType:           vk.StructureTypeDebugUtilsMessengerCreateInfoEXT,
		MessageSeverity: vk.DebugUtilsMessageSeverityWarningBitEXT | vk.DebugUtilsMessageSeverityErrorBitEXT,
		MessageType:     vk.DebugUtilsMessageTypeValidationBitEXT,
		PfnUserCallback: getCallback(), PUserData: in.id,
	}, nil, &in.messenger); err != nil {
		in.destroy()
		return nil, err
	}
	return in, nil
}

// listIfSupported returns a list that contains an extension's name if the command enumerates it, or else nil.
func listIfSupported(name string, enumerate vk.Command, args ...any) ([]*byte, error) {
	supported, err := enumerate.List[vk.ExtensionProperties](args...)
	if !slices.ContainsFunc(supported, func(e vk.ExtensionProperties) bool { return vk.CopyCString(&e.ExtensionName[0]) == name }) {
		return nil, err
	}
	return []*byte{vk.NewCString(name)}, err
}

func (in *instance) destroy() {
	if in.messenger != 0 {
		in.DestroyDebugUtilsMessengerEXT.Call(in.handle, in.messenger, nil)
	}
	in.DestroyInstance.Call(in.handle, nil)
	messageHandlers.Delete(in.id)
}
