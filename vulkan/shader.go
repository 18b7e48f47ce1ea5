package vulkan

import (
	_ "embed"
	"encoding/binary"
	"unsafe"

	"github.com/strided/strided/tile/warp"
	"github.com/strided/strided/vulkan/internal/vk"
)

//go:generate glslangValidator --quiet --target-env vulkan1.2 -g0 -o copy.spv copy.comp
//go:generate spirv-val --target-env vulkan1.2 copy.spv
//go:generate glslangValidator --quiet --target-env vulkan1.2 -g0 -o access.spv access.comp
//go:generate spirv-val --target-env vulkan1.2 access.spv

var (
	//go:embed copy.spv
	copyShader []byte
	//go:embed access.spv
	accessShader []byte
)

// constants are a shader's specialization constants, by id, in blocks of 16.
type constants [12][warp.MaxLoops]int32

func (c *constants) setBlock(block int, values ...int) {
	for i, value := range values {
		c[block][i] = int32(value)
	}
}

func convertBool(b bool) int {
	if b {
		return 1
	}
	return 0
}

// listCopyConstants lists a kernel's parameters in the order of copy.comp.
func listCopyConstants(k *warp.Kernel, isTraced bool) (c constants) {
	a := k.Schedule.Arrangement
	c.setBlock(0, k.Threads, convertBool(isTraced)*getTraceLength(k), k.Unit, len(k.Loops), k.Halo, convertBool(k.Schedule.Direct), k.BytesPerUnit, k.ContiguousUnits,
		max(a.PadEvery, 1), a.PadBy, a.Swizzle.Mask(), a.Swizzle.Shift(), convertBool(k.ConstantStride), k.RunStepBytes, k.VectorStepBytes, max(k.SharedBytes/4, 1))
	for i, s := range []warp.Side{k.Load, k.Store} {
		c.setBlock(1+i, s.Offset, s.Vector, s.Align, s.RunLoops, s.Inner, s.Runs, s.Vectors, s.ThreadsPerRun, max(s.Steps, 1), int(s.Guard))
	}
	for i, l := range k.Loops {
		for block, value := range []int{l.N, l.Dst, l.Src, l.Extent, l.Patch, l.TileStep, l.PatchStep, l.Stage, k.SourceOrder[i]} {
			c[3+block][i] = int32(value)
		}
	}
	return c
}

// The parts of SPIR-V's binary form that freezeArrayLengths uses.
const (
	spirvHeaderWords = 5
	opTypeArray      = 28 // result, element type, length
	opConstant       = 43 // type, result, value
	opSpecConstant   = 50 // type, result, default value
	opDecorate       = 71 // target, decoration, literals
	decorationSpecID = 1
)

// splitInstructions returns the header, and then each instruction, of one of our own SPIR-V modules.
func splitInstructions(spirv []byte) [][]uint32 {
	words := make([]uint32, len(spirv)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(spirv[4*i:])
	}
	instructions := [][]uint32{words[:spirvHeaderWords]}
	for words = words[spirvHeaderWords:]; len(words) > 0; words = words[words[0]>>16:] {
		instructions = append(instructions, words[:words[0]>>16])
	}
	return instructions
}

func getOpcode(instruction []uint32) uint16 { return uint16(instruction[0]) }

// freezeArrayLengths turns each specialization constant that is the length of an array into an
// ordinary constant. MoltenVK before 1.3 gives such arrays their default length, and reports no error.
func freezeArrayLengths(spirv []byte, c *constants) []uint32 {
	instructions := splitInstructions(spirv)
	isLength, values := map[uint32]bool{}, map[uint32]int32{}
	for _, in := range instructions {
		if getOpcode(in) == opTypeArray {
			isLength[in[3]] = true
		}
	}
	words := make([]uint32, 0, len(spirv)/4)
	for _, in := range instructions {
		switch opcode := getOpcode(in); {
		case opcode == opDecorate && in[2] == decorationSpecID && isLength[in[1]]:
			values[in[1]] = c[in[3]/warp.MaxLoops][in[3]%warp.MaxLoops]
		case opcode == opSpecConstant && isLength[in[2]]:
			words = append(words, in[0]&^0xffff|opConstant, in[1], in[2], uint32(values[in[2]]))
		default:
			words = append(words, in...)
		}
	}
	return words
}

// compilePipeline has the driver compile a shader for one set of constants.
func (d *Device) compilePipeline(spirv []byte, c constants) (vk.Handle, error) {
	code := freezeArrayLengths(spirv, &c)
	var module vk.Handle
	if err := d.createObject(d.api.CreateShaderModule, &vk.ShaderModuleCreateInfo{
		SType: vk.StructureTypeShaderModuleCreateInfo, CodeSize: uintptr(4 * len(code)), PCode: &code[0],
	}, &module); err != nil {
		return 0, err
	}
	defer d.api.DestroyShaderModule.Call(d.device, module, nil)
	entries := make([]vk.SpecializationMapEntry, unsafe.Sizeof(c)/4)
	for i := range entries {
		entries[i] = vk.SpecializationMapEntry{ConstantID: uint32(i), Offset: uint32(4 * i), Size: 4}
	}
	stage := vk.PipelineShaderStageCreateInfo{
		SType: vk.StructureTypePipelineShaderStageCreateInfo, Stage: vk.ShaderStageComputeBit, Module: module, PName: vk.NewCString("main"),
		PSpecializationInfo: &vk.SpecializationInfo{
			MapEntryCount: uint32(len(entries)), PMapEntries: &entries[0], DataSize: unsafe.Sizeof(c), PData: unsafe.Pointer(&c),
		},
	}
	if d.canRequireWidth { // otherwise the driver may run narrower warps than it reports
		stage.PNext = unsafe.Pointer(&vk.PipelineShaderStageRequiredSubgroupSizeCreateInfo{
			SType: vk.StructureTypePipelineShaderStageRequiredSubgroupSizeCreateInfo, RequiredSubgroupSize: uint32(d.info.WarpWidth),
		})
	}
	var pipeline vk.Handle
	err := d.api.CreateComputePipelines.CallChecked(d.device, 0, 1, &vk.ComputePipelineCreateInfo{
		SType: vk.StructureTypeComputePipelineCreateInfo, Stage: stage, Layout: d.pipelineLayout,
	}, nil, &pipeline)
	return pipeline, err
}
