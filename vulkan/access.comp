// Each warp repeats one warp access from a table, so that the memory system limits the run time.
#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require

// The ids follow the order in which access.go lists the values.
#define PARAMETER(id, name) layout(constant_id = id) const int name = 1;
layout(local_size_x_id = 0) in;
PARAMETER(1, OP)             // warp.Op
PARAMETER(2, WIDTH)          // bytes for each lane
PARAMETER(3, WARP_WIDTH)
PARAMETER(4, ACCESS_COUNT)   // rows of the table
PARAMETER(5, REPEAT_COUNT)   // of its access by each warp
PARAMETER(6, UNROLL_COUNT)
PARAMETER(7, BLOCK_BYTES)    // a displacement that changes neither banks nor sector boundaries
PARAMETER(8, GLOBAL_BYTES)   // the range, a power of two, over which global accesses are displaced
PARAMETER(9, SHARED4_LENGTH) // 1 for the arrays that WIDTH does not use
PARAMETER(10, SHARED8_LENGTH)
PARAMETER(11, SHARED16_LENGTH)

const int GLOBAL_LOAD = 0, GLOBAL_STORE = 1, SHARED_LOAD = 2, SHARED_STORE = 3;

// The compiler cannot know that zero is 0, so it cannot hoist an access whose address depends on it.
layout(push_constant) uniform Dispatch { uint firstGroup, zero; };

layout(binding = 0, std430) readonly buffer Table { int addresses[]; };
// coherent makes global accesses bypass the L1 cache, which would hide the sector count.
#define VIEW(type, name) layout(binding = 1, std430) coherent buffer name##Block { type name[]; };
VIEW(uint8_t, global1) VIEW(uint16_t, global2) VIEW(uint, global4) VIEW(uvec2, global8) VIEW(uvec4, global16)

// Lanes that access parts of one word do not conflict, so narrower accesses use whole words.
shared uint shared4[SHARED4_LENGTH];
shared uvec2 shared8[SHARED8_LENGTH];
shared uvec4 shared16[SHARED16_LENGTH];

uint reduce(uvec4 v) { return v.x ^ v.y ^ v.z ^ v.w; }

uint loadShared(uint i) { return WIDTH == 16 ? reduce(shared16[i]) : WIDTH == 8 ? shared8[i].x ^ shared8[i].y : shared4[i]; }

void storeShared(uint i, uvec4 value) {
	if (WIDTH == 16) shared16[i] = value;
	else if (WIDTH == 8) shared8[i] = value.xy;
	else shared4[i] = value.x;
}

uint loadGlobal(uint i) {
	if (WIDTH == 16) return reduce(global16[i]);
	if (WIDTH == 8) return reduce(uvec4(global8[i], 0, 0));
	return WIDTH == 4 ? global4[i] : WIDTH == 2 ? uint(global2[i]) : uint(global1[i]);
}

void storeGlobal(uint i, uvec4 value) {
	if (WIDTH == 16) global16[i] = value;
	else if (WIDTH == 8) global8[i] = value.xy;
	else if (WIDTH == 4) global4[i] = value.x;
	else if (WIDTH == 2) global2[i] = uint16_t(value.x);
	else global1[i] = uint8_t(value.x);
}

void main() {
	uint thread = gl_LocalInvocationID.x, checksum = 0;
	uint warp = (firstGroup + gl_WorkGroupID.x) * (gl_WorkGroupSize.x / WARP_WIDTH) + thread / WARP_WIDTH;
	int address = addresses[warp % ACCESS_COUNT * WARP_WIDTH + thread % WARP_WIDTH];
	uvec4 value = uvec4(thread) + uvec4(0, 1, 2, 3);
	if (OP == SHARED_LOAD) {
		storeShared(thread, value); // or the compiler could remove loads of memory that nothing wrote
		barrier();
	}
	if (address >= 0 && OP >= SHARED_LOAD) {
		uint indexBytes = max(WIDTH, 4), index = address / indexBytes;
		[[dont_unroll]] for (int round = 0; round < REPEAT_COUNT / UNROLL_COUNT; round++) {
			[[unroll]] for (int i = 0; i < UNROLL_COUNT; i++) {
				if (OP == SHARED_LOAD) checksum ^= loadShared(index + i * BLOCK_BYTES / indexBytes);
				else storeShared(index + i * BLOCK_BYTES / indexBytes, value);
			}
			index += zero;
		}
	} else if (address >= 0) {
		// An odd number of blocks between repeats spreads them over all slices of the L2 cache.
		uint step = (WARP_WIDTH | 1) * BLOCK_BYTES, start = warp * (REPEAT_COUNT + 1) * step;
		[[dont_unroll]] for (int round = 0; round < REPEAT_COUNT / UNROLL_COUNT; round++) {
			[[unroll]] for (int i = 0; i < UNROLL_COUNT; i++) {
				uint index = ((start += step) % GLOBAL_BYTES + address) / WIDTH;
				if (OP == GLOBAL_LOAD) checksum ^= loadGlobal(index);
				else storeGlobal(index, value);
			}
		}
	}
	if (OP == SHARED_STORE) {
		barrier();
		checksum = loadShared(thread);
	}
	if (checksum == 0x9e3779b9u) global4[0] = checksum; // keeps the loads live
}
