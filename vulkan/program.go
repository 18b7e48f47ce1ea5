package vulkan

import (
	"unsafe"

	"github.com/strided/strided/tile/warp"
	"github.com/strided/strided/vulkan/internal/vk"
)

// The shaders' buffers, by binding.
const (
	srcBinding = iota
	dstBinding
	traceBinding
	bindingCount
)

type pushConstants struct{ firstGroup, firstTracedGroup uint32 }

// A program is a list of launches of one shader, with the Vulkan objects that they need.
type program struct {
	device         *Device
	launches       []launch
	pipelines      map[constants]vk.Handle // launches that differ only in their windows share one
	descriptorPool vk.Handle
}

// A launch is one kernel.
type launch struct {
	constants               constants
	groupCount              int
	dst, src                warp.Window
	pipeline, descriptorSet vk.Handle
}

// createLayouts creates the descriptor set layout and the pipeline layout, which all shaders share.
func (d *Device) createLayouts() error {
	var buffers [bindingCount]vk.DescriptorSetLayoutBinding
	for i := range buffers {
		buffers[i] = vk.DescriptorSetLayoutBinding{
			Binding: uint32(i), DescriptorType: vk.DescriptorTypeStorageBuffer, DescriptorCount: 1, StageFlags: vk.ShaderStageComputeBit,
		}
	}
	if err := d.createObject(d.api.CreateDescriptorSetLayout, &vk.DescriptorSetLayoutCreateInfo{
		SType: vk.StructureTypeDescriptorSetLayoutCreateInfo, BindingCount: bindingCount, PBindings: &buffers[0],
	}, &d.setLayout); err != nil {
		return err
	}
	return d.createObject(d.api.CreatePipelineLayout, &vk.PipelineLayoutCreateInfo{
		SType: vk.StructureTypePipelineLayoutCreateInfo, SetLayoutCount: 1, PSetLayouts: &d.setLayout, PushConstantRangeCount: 1,
		PPushConstantRanges: &vk.PushConstantRange{StageFlags: vk.ShaderStageComputeBit, Size: uint32(unsafe.Sizeof(pushConstants{}))},
	}, &d.pipelineLayout)
}

// newProgram sets the pipeline and the descriptor set of each launch.
func (d *Device) newProgram(spirv []byte, launches []launch) (*program, error) {
	p := &program{device: d, launches: launches, pipelines: map[constants]vk.Handle{}}
	d.programs[p] = true
	setCount := uint32(max(len(launches), 1))
	err := d.createObject(d.api.CreateDescriptorPool, &vk.DescriptorPoolCreateInfo{
		SType: vk.StructureTypeDescriptorPoolCreateInfo, MaxSets: setCount, PoolSizeCount: 1,
		PPoolSizes: &vk.DescriptorPoolSize{Type: vk.DescriptorTypeStorageBuffer, DescriptorCount: bindingCount * setCount},
	}, &p.descriptorPool)
	for i := 0; i < len(launches) && err == nil; i++ {
		err = p.prepareLaunch(spirv, &launches[i])
	}
	if err != nil {
		p.free()
		return nil, err
	}
	return p, nil
}

func (p *program) prepareLaunch(spirv []byte, l *launch) (err error) {
	d := p.device
	if l.pipeline = p.pipelines[l.constants]; l.pipeline == 0 {
		if l.pipeline, err = d.compilePipeline(spirv, l.constants); err != nil {
			return err
		}
		p.pipelines[l.constants] = l.pipeline
	}
	return d.api.AllocateDescriptorSets.CallChecked(d.device, &vk.DescriptorSetAllocateInfo{
		SType: vk.StructureTypeDescriptorSetAllocateInfo, DescriptorPool: p.descriptorPool, DescriptorSetCount: 1, PSetLayouts: &d.setLayout,
	}, &l.descriptorSet)
}

func (p *program) free() {
	if d := p.device; d.programs[p] {
		delete(d.programs, p)
		for _, pipeline := range p.pipelines {
			d.api.DestroyPipeline.Call(d.device, pipeline, nil)
		}
		d.api.DestroyDescriptorPool.Call(d.device, p.descriptorPool, nil)
	}
}

// bindBuffers binds each launch's windows. src contains the source from byte srcStart on.
func (p *program) bindBuffers(dst, src *Buffer, srcStart int) {
	for _, l := range p.launches {
		// Outside validation the shader does not write its trace, so any valid buffer can be bound there.
		p.device.bindDescriptor(l.descriptorSet, dst, l.dst, dstBinding, traceBinding)
		p.device.bindDescriptor(l.descriptorSet, src, warp.Window{Start: l.src.Start - srcStart, End: l.src.End - srcStart}, srcBinding)
	}
}

// getBoundingWindows returns the smallest windows that contain those of all launches.
func (p *program) getBoundingWindows() (dst, src warp.Window) {
	for i, l := range p.launches {
		if i == 0 {
			dst, src = l.dst, l.src
		}
		dst = warp.Window{Start: min(dst.Start, l.dst.Start), End: max(dst.End, l.dst.End)}
		src = warp.Window{Start: min(src.Start, l.src.Start), End: max(src.End, l.src.End)}
	}
	return dst, src
}

// bindDescriptor makes bindings of a descriptor set refer to a window of a buffer.
func (d *Device) bindDescriptor(set vk.Handle, b *Buffer, w warp.Window, bindings ...uint32) {
	for _, binding := range bindings {
		d.api.UpdateDescriptorSets.Call(d.device, 1, &vk.WriteDescriptorSet{
			SType: vk.StructureTypeWriteDescriptorSet, DstSet: set, DstBinding: binding, DescriptorCount: 1, DescriptorType: vk.DescriptorTypeStorageBuffer,
			PBufferInfo: &vk.DescriptorBufferInfo{Buffer: b.handle, Offset: uint64(w.Start), Range: uint64(w.End - w.Start)},
		}, 0, nil)
	}
}

// recordDispatch records a range of a launch's workgroups, split at the device's limit for one dispatch.
func (d *Device) recordDispatch(l launch, first, end int) {
	d.api.CmdBindPipeline.Call(d.commandBuffer, vk.PipelineBindPointCompute, l.pipeline)
	d.api.CmdBindDescriptorSets.Call(d.commandBuffer, vk.PipelineBindPointCompute, d.pipelineLayout, 0, 1, &l.descriptorSet, 0, nil)
	maxGroupCount := int(min(d.limits.MaxComputeWorkGroupCount[0], 1<<30))
	for group := first; group < end; group += maxGroupCount {
		push := pushConstants{uint32(group), uint32(first)}
		d.api.CmdPushConstants.Call(d.commandBuffer, d.pipelineLayout, vk.ShaderStageComputeBit, 0, unsafe.Sizeof(push), &push)
		d.api.CmdDispatch.Call(d.commandBuffer, min(maxGroupCount, end-group), 1, 1)
		d.recordBarrier(vk.PipelineStageComputeShaderBit, vk.AccessShaderWriteBit, vk.PipelineStageComputeShaderBit, vk.AccessShaderReadBit|vk.AccessShaderWriteBit)
	}
}
