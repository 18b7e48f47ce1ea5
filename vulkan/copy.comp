// One workgroup copies one tile, as tile/warp's Schedule describes. Every parameter of the copy is a
// specialization constant, so the driver folds the loops below into straight-line code.
// Offsets count units, unless their name contains "byte".
#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_KHR_shader_subgroup_basic : require

// The ids follow the order in which shader.go lists the values. Most are fields of warp.Kernel.
#define PARAMETER(id, name) layout(constant_id = id) const int name = 1;
layout(local_size_x_id = 0) in;
PARAMETER(1, TRACE_LENGTH) // accesses that each thread may record; 0 outside validation
PARAMETER(2, UNIT)         // bytes
PARAMETER(3, RANK)
PARAMETER(4, HALO)
PARAMETER(5, DIRECT)
PARAMETER(6, BYTES_PER_UNIT)
PARAMETER(7, CONTIGUOUS_UNITS)
PARAMETER(8, PAD_EVERY)
PARAMETER(9, PAD_BY)
PARAMETER(10, SWIZZLE_MASK)
PARAMETER(11, SWIZZLE_SHIFT)
PARAMETER(12, CONSTANT_STRIDE)
PARAMETER(13, RUN_STEP_BYTES)
PARAMETER(14, VECTOR_STEP_BYTES)
PARAMETER(15, STAGE_WORDS)

// warp.Side, for the source and for the destination.
#define SIDE(id, S) \
	PARAMETER(id + 0, S##_OFFSET) PARAMETER(id + 1, S##_VECTOR) PARAMETER(id + 2, S##_ALIGN) \
	PARAMETER(id + 3, S##_RUN_LOOPS) PARAMETER(id + 4, S##_INNER) PARAMETER(id + 5, S##_RUNS) \
	PARAMETER(id + 6, S##_VECTORS) PARAMETER(id + 7, S##_THREADS_PER_RUN) PARAMETER(id + 8, S##_STEPS) \
	PARAMETER(id + 9, S##_GUARD)
SIDE(16, LOAD)
SIDE(32, STORE)

// One value for each loop. The loops are in the destination's order, innermost first.
// A list is a function because GLSL has no array of specialization constants.
#define FOUR(id, name) PARAMETER(id, name##a) PARAMETER(id + 1, name##b) PARAMETER(id + 2, name##c) PARAMETER(id + 3, name##d) \
	const ivec4 name = ivec4(name##a, name##b, name##c, name##d);
#define LIST(id, name) FOUR(id, name##0) FOUR(id + 4, name##1) FOUR(id + 8, name##2) FOUR(id + 12, name##3) \
	int name(int k) { return mix(mix(name##0, name##1, bvec4(k >= 4)), mix(name##2, name##3, bvec4(k >= 12)), bvec4(k >= 8))[k & 3]; }
LIST(48, LENGTH)
LIST(64, DST)
LIST(80, SRC)
LIST(96, EXTENT)       // of the tile
LIST(112, PATCH)        // tiles in a patch
LIST(128, TILE_STEP)    // workgroups from one tile of a patch to the next
LIST(144, PATCH_STEP)   // workgroups from one patch to the next
LIST(160, STAGE)        // stride in the stage, which stores the tile in the source's order
LIST(176, SOURCE_ORDER) // loop indices, innermost first

layout(push_constant) uniform Dispatch { uint firstGroup, firstTracedGroup; };

#define VIEW(slot, access, type, name) layout(binding = slot, std430) restrict access buffer name##Block { type name[]; };
#define VIEWS(slot, access, name) VIEW(slot, access, uint8_t, name##1) VIEW(slot, access, uint16_t, name##2) \
	VIEW(slot, access, uint, name##4) VIEW(slot, access, uvec2, name##8) VIEW(slot, access, uvec4, name##16)
VIEWS(0, readonly, src)
VIEWS(1, writeonly, dst)
VIEW(2, writeonly, uvec2, trace)

shared uint stage[STAGE_WORDS];

#define UNROLLED(i, from, to) [[unroll]] for (int i = from; i < to; i++)

const int THREADS = int(gl_WorkGroupSize.x);
const int GUARD_UNITS = 2; // warp.Guard

// Unsigned division by a constant takes fewer instructions.
int divide(int a, int b) { return int(uint(a) / uint(b)); }
int modulo(int a, int b) { return int(uint(a) % uint(b)); }
int ceilDiv(int a, int b) { return divide(a + b - 1, b); }

// Tracing. Each thread owns one header and TRACE_LENGTH entries.

const int GLOBAL_LOAD = 0, GLOBAL_STORE = 1, SHARED_LOAD = 2, SHARED_STORE = 3, BARRIER = 4; // warp.Op
int recordedCount = 0;

int getTraceStart() {
	return (int(firstGroup + gl_WorkGroupID.x - firstTracedGroup) * THREADS + int(gl_LocalInvocationID.x)) * (TRACE_LENGTH + 1);
}

void recordAccess(int op, int width, int byteAddress) {
	if (TRACE_LENGTH > 0 && ++recordedCount <= TRACE_LENGTH) trace[getTraceStart() + recordedCount] = uvec2(op << 8 | width, byteAddress);
}

// Memory. Every access goes through one of these four functions.

uvec4 loadGlobal(int offset, int unitCount) {
	int width = unitCount * UNIT, i = divide(offset, unitCount);
	recordAccess(GLOBAL_LOAD, width, i * width);
	if (width == 16) return src16[i];
	if (width == 8) return uvec4(src8[i], 0, 0);
	if (width == 4) return uvec4(src4[i], 0, 0, 0);
	if (width == 2) return uvec4(uint(src2[i]), 0, 0, 0);
	return uvec4(uint(src1[i]), 0, 0, 0);
}

void storeGlobal(int offset, int unitCount, uvec4 value) {
	int width = unitCount * UNIT, i = divide(offset, unitCount);
	recordAccess(GLOBAL_STORE, width, i * width);
	if (width == 16) dst16[i] = value;
	else if (width == 8) dst8[i] = value.xy;
	else if (width == 4) dst4[i] = value.x;
	else if (width == 2) dst2[i] = uint16_t(value.x);
	else dst1[i] = uint8_t(value.x);
}

// loadShared returns the unit at a slot (a unit's space in the stage) plus a constant number of bytes,
// which becomes the instruction's immediate offset. The bits above a narrow unit are unspecified.
uvec4 loadShared(int slot, int constantBytes) {
	recordAccess(SHARED_LOAD, UNIT, slot * BYTES_PER_UNIT + constantBytes);
	int byteAddress = slot * BYTES_PER_UNIT + (constantBytes & 3), word = divide(byteAddress, 4) + (constantBytes >> 2);
	uvec4 value = uvec4(0);
	UNROLLED(w, 0, (UNIT + 3) / 4) value[w] = stage[word + w];
	if (UNIT < 4) value.x >>= 8 * (byteAddress & 3);
	return value;
}

// storeShared stores one contiguous part of a loaded vector.
void storeShared(int slot, uvec4 value, int part) {
	const int WORDS = CONTIGUOUS_UNITS * BYTES_PER_UNIT / 4;
	int i = divide(slot, CONTIGUOUS_UNITS);
	recordAccess(SHARED_STORE, 4 * WORDS, 4 * WORDS * i);
	UNROLLED(w, 0, WORDS) stage[i * WORDS + w] = value[part * WORDS + w]; // the driver sees the alignment, and merges these
}

// getSlot applies the swizzle and the padding to an offset in the stage.
int getSlot(int offset) {
	offset ^= (offset & SWIZZLE_MASK) >> max(SWIZZLE_SHIFT, 0) << max(-SWIZZLE_SHIFT, 0);
	return offset + divide(offset, PAD_EVERY) * PAD_BY;
}

// The workgroup's tile, loop by loop. The code below is compiled twice: for an interior tile, whose
// bounds are constants, and for one at an edge.

int getHalo(int k) { return k == STORE_RUN_LOOPS - 1 ? HALO : 0; }
int getLoadedExtent(int k) { return EXTENT(k) + getHalo(k); }
bool hasEdgeTiles(int k) { return getHalo(k) > 0 || modulo(LENGTH(k), EXTENT(k) * PATCH(k)) != 0; }

int getOrigin(int k) {
	int group = int(firstGroup + gl_WorkGroupID.x), span = EXTENT(k) * PATCH(k), patchCount = ceilDiv(LENGTH(k) + getHalo(k), span);
	return modulo(divide(group, PATCH_STEP(k)), patchCount) * span + modulo(divide(group, TILE_STEP(k)), PATCH(k)) * EXTENT(k) - getHalo(k);
}

// getBounds returns the range of the tile's indices that belong to the copy.
ivec2 getBounds(int k, bool isInterior) {
	if (isInterior || !hasEdgeTiles(k)) return ivec2(0, getLoadedExtent(k));
	return ivec2(getHalo(k) > 0 ? max(0, -getOrigin(k)) : 0, min(getLoadedExtent(k), LENGTH(k) - getOrigin(k)));
}

// The load indexes a loop with a negative source stride from its end, so that addresses increase.
int mirrorIndex(int k, int index) { return SRC(k) < 0 ? getLoadedExtent(k) - 1 - index : index; }
ivec2 mirrorBounds(int k, ivec2 bounds) { return SRC(k) < 0 ? getLoadedExtent(k) - bounds.yx : bounds; }

// A Source has a unit's offset in both of the memories that it may be read from.
struct Source { int global, stage; };

Source advanceSource(Source s, int k, int distance) { return Source(s.global + distance * abs(SRC(k)), s.stage + distance * STAGE(k)); }

Source srcOrigin;
int dstOrigin;

// A Task is the run, and the vector in it, that this thread moves at one step. Threads form rows of
// threadsPerRun; the steps go along the runs and then across them, by constant distances.
struct Task { int run, vector; bool isActive; };

Task getTask(int runStep, int vectorStep, int runCount, int vectorCount, int threadsPerRun) {
	int thread = int(gl_LocalInvocationID.x), runsPerStep = THREADS / threadsPerRun;
	int row = divide(thread, threadsPerRun), column = modulo(thread, threadsPerRun);
	int rowCount = min(runsPerStep, runCount - runStep * runsPerStep), columnCount = vectorCount - vectorStep * threadsPerRun;
	bool isActive = (rowCount * threadsPerRun == THREADS || row < rowCount) && (columnCount >= threadsPerRun || column < columnCount);
	return Task(row + runStep * runsPerStep, column + vectorStep * threadsPerRun, isActive);
}

// popIndex removes one loop's index from a run's index. remainingCount is the constant that bounds rest.
int popIndex(inout int rest, inout int remainingCount, int extent) {
	remainingCount /= extent;
	int index = extent == 1 ? 0 : remainingCount == 1 ? rest : modulo(rest, extent);
	rest = divide(rest, extent);
	return index;
}

// Loading the stage.

void fillStage(bool isInterior) {
	int stepsPerRun = ceilDiv(LOAD_VECTORS, LOAD_THREADS_PER_RUN);
	uvec4 values[LOAD_STEPS];
	bool isLoaded[LOAD_STEPS];
	int offsets[LOAD_STEPS];
	// All loads precede the first store, so that they are in flight together.
	UNROLLED(step, 0, LOAD_STEPS) {
		Task task = getTask(step / stepsPerRun, step % stepsPerRun, LOAD_RUNS, LOAD_VECTORS, LOAD_THREADS_PER_RUN);
		Source start = srcOrigin;
		int remainingCount = LOAD_RUNS;
		UNROLLED(i, LOAD_RUN_LOOPS, RANK) {
			int k = SOURCE_ORDER(i), index = popIndex(task.run, remainingCount, getLoadedExtent(k));
			ivec2 bounds = mirrorBounds(k, getBounds(k, isInterior));
			start = advanceSource(start, k, index);
			if (!isInterior && hasEdgeTiles(k)) task.isActive = task.isActive && index >= bounds.x && index < bounds.y;
		}
		int position = task.vector * LOAD_VECTOR - (start.global & LOAD_ALIGN - 1);
		if (LOAD_RUN_LOOPS > 0) {
			int k = SOURCE_ORDER(LOAD_RUN_LOOPS - 1);
			ivec2 bounds = mirrorBounds(k, getBounds(k, isInterior)) * LOAD_INNER;
			// A tile past the edge has empty bounds, which a vector could straddle.
			if (!isInterior && hasEdgeTiles(k)) task.isActive = task.isActive && bounds.x < bounds.y && position + LOAD_VECTOR > bounds.x && position < bounds.y;
			else if (LOAD_ALIGN > 1) task.isActive = task.isActive && position < bounds.y;
		}
		isLoaded[step] = task.isActive;
		offsets[step] = start.stage + position;
		if (task.isActive) values[step] = loadGlobal(start.global + position, LOAD_VECTOR);
	}
	UNROLLED(step, 0, LOAD_STEPS) {
		if (isLoaded[step]) {
			UNROLLED(part, 0, LOAD_VECTOR / CONTIGUOUS_UNITS) storeShared(getSlot(offsets[step] + part * CONTIGUOUS_UNITS), values[step], part);
		}
	}
}

// Storing the tile.

// A Run is a contiguous range of the destination. Positions count units from its start.
struct Run {
	int start;         // in dst
	int firstPosition; // of its first aligned vector
	ivec2 bounds;      // the positions that belong to the copy
	bool isActive;
	Source source;     // of position 0, before the run's loops are mirrored
};

Run getRun(int runIndex, bool isInterior) {
	Run run = Run(dstOrigin, 0, ivec2(0, 1), true, srcOrigin);
	int remainingCount = STORE_RUNS;
	UNROLLED(k, STORE_RUN_LOOPS, RANK) {
		int index = popIndex(runIndex, remainingCount, EXTENT(k));
		run.start += index * DST(k);
		run.source = advanceSource(run.source, k, mirrorIndex(k, index));
		if (!isInterior && hasEdgeTiles(k)) run.isActive = run.isActive && index < getBounds(k, false).y;
	}
	int haloLength = HALO * STORE_INNER;
	run.firstPosition = haloLength - (run.start + haloLength & STORE_ALIGN - 1);
	if (STORE_RUN_LOOPS > 0) run.bounds = getBounds(STORE_RUN_LOOPS - 1, isInterior) * STORE_INNER;
	return run;
}

// locateUnit returns the source of the unit at a position plus a constant.
Source locateUnit(Source s, int position, int constantOffset) {
	if (STORE_RUN_LOOPS == 2) {
		// One division serves the whole vector: a constant offset carries into the outer loop at most once more.
		int index = modulo(position, EXTENT(0)), outerIndex = divide(position, EXTENT(0)), innerOffset = constantOffset % EXTENT(0);
		bool hasCarry = innerOffset > 0 && index >= EXTENT(0) - innerOffset;
		Source carry = advanceSource(advanceSource(Source(0, 0), 0, SRC(0) < 0 ? EXTENT(0) : -EXTENT(0)), 1, SRC(1) < 0 ? -1 : 1);
		s = advanceSource(advanceSource(s, 0, mirrorIndex(0, index)), 1, mirrorIndex(1, outerIndex));
		s = Source(hasCarry ? s.global + carry.global : s.global, hasCarry ? s.stage + carry.stage : s.stage);
		return advanceSource(advanceSource(s, 0, SRC(0) < 0 ? -innerOffset : innerOffset), 1, (SRC(1) < 0 ? -1 : 1) * (constantOffset / EXTENT(0)));
	}
	int rest = position + constantOffset;
	UNROLLED(k, 0, STORE_RUN_LOOPS) {
		s = advanceSource(s, k, mirrorIndex(k, k == STORE_RUN_LOOPS - 1 ? rest : modulo(rest, EXTENT(k))));
		rest = divide(rest, EXTENT(k));
	}
	return s;
}

Task getStoreTask(int runStep, int vectorStep) { return getTask(runStep, vectorStep, STORE_RUNS, STORE_VECTORS, STORE_THREADS_PER_RUN); }

void storeWholeVectors(bool isInterior) {
	int stepsPerRun = ceilDiv(STORE_VECTORS, STORE_THREADS_PER_RUN);
	UNROLLED(step, 0, STORE_STEPS) {
		int runStep = step / stepsPerRun, vectorStep = step % stepsPerRun;
		Task task = getStoreTask(runStep, vectorStep);
		Run run = getRun(task.run, isInterior);
		int position = run.firstPosition + task.vector * STORE_VECTOR;
		bool isActive = task.isActive && run.isActive;
		if (STORE_GUARD == GUARD_UNITS && HALO == 0 || !isInterior && STORE_RUN_LOOPS > 0 && hasEdgeTiles(STORE_RUN_LOOPS - 1)) {
			isActive = isActive && position >= run.bounds.x && position + STORE_VECTOR <= run.bounds.y;
		}

		// Where steps are a constant distance apart in the stage, they share the addresses of the first.
		Task baseTask = getStoreTask(RUN_STEP_BYTES > 0 ? 0 : runStep, VECTOR_STEP_BYTES > 0 ? 0 : vectorStep);
		Run baseRun = getRun(baseTask.run, true);
		int basePosition = baseRun.firstPosition + baseTask.vector * STORE_VECTOR, stepBytes = runStep * RUN_STEP_BYTES + vectorStep * VECTOR_STEP_BYTES;
		int offsets[16];
		UNROLLED(j, 0, STORE_VECTOR) {
			Source s = locateUnit(baseRun.source, basePosition, CONSTANT_STRIDE != 0 ? 0 : j);
			offsets[j] = DIRECT != 0 ? s.global : getSlot(s.stage);
		}
		if (!isActive) continue;
		uvec4 vector = uvec4(0);
		UNROLLED(j, 0, STORE_VECTOR) {
			uvec4 unit = DIRECT != 0 ? loadGlobal(offsets[j], 1) : loadShared(offsets[j], stepBytes + CONSTANT_STRIDE * j * STAGE(0) * BYTES_PER_UNIT);
			int word = j * UNIT / 4, firstBit = j * UNIT % 4 * 8;
			if (firstBit > 0) vector[word] = bitfieldInsert(vector[word], unit.x, firstBit, 8 * UNIT);
			else UNROLLED(w, 0, (UNIT + 3) / 4) vector[word + w] = unit[w];
		}
		storeGlobal(run.start + position, STORE_VECTOR, vector);
	}
}

// storePartialVectors stores the first and the last vector of each run if they are incomplete, with one
// thread for each unit, so that no byte outside the copy is written.
void storePartialVectors() {
	[[dont_unroll]] for (int task = int(gl_LocalInvocationID.x); task < STORE_RUNS * STORE_VECTOR; task += THREADS) {
		Run run = getRun(divide(task, STORE_VECTOR), false);
		int low = max(run.bounds.x, run.firstPosition), high = min(run.bounds.y, run.firstPosition + STORE_VECTORS * STORE_VECTOR);
		int wholeStart = low + (run.firstPosition - low & STORE_VECTOR - 1), wholeEnd = high - (high - run.firstPosition & STORE_VECTOR - 1);
		UNROLLED(end, 0, 2) {
			int position = modulo(task, STORE_VECTOR) + (end == 0 ? wholeStart - STORE_VECTOR : max(wholeStart, wholeEnd));
			if (run.isActive && position >= low && position < high) {
				Source s = locateUnit(run.source, position, 0);
				storeGlobal(run.start + position, 1, DIRECT != 0 ? loadGlobal(s.global, 1) : loadShared(getSlot(s.stage), 0));
			}
		}
	}
}

void main() {
	srcOrigin.global = LOAD_OFFSET;
	dstOrigin = STORE_OFFSET;
	bool isInterior = true;
	UNROLLED(k, 0, RANK) {
		srcOrigin.global += (getOrigin(k) + mirrorIndex(k, 0)) * SRC(k);
		dstOrigin += getOrigin(k) * DST(k);
		isInterior = isInterior && getBounds(k, false) == getBounds(k, true);
	}
	srcOrigin.stage = srcOrigin.global & LOAD_ALIGN - 1;
	if (DIRECT == 0) {
		if (isInterior) fillStage(true);
		else fillStage(false);
		recordAccess(BARRIER, 0, 0);
		barrier();
	}
	if (isInterior) storeWholeVectors(true);
	else storeWholeVectors(false);
	// With a halo, only the tiles at the two ends of a run have partial vectors.
	const int LAST = STORE_RUN_LOOPS - 1;
	if (STORE_GUARD == GUARD_UNITS && (HALO == 0 || getBounds(LAST, false) != getBounds(LAST, true))) storePartialVectors();
	if (TRACE_LENGTH > 0) trace[getTraceStart()] = uvec2(gl_SubgroupID << 16 | gl_SubgroupInvocationID, recordedCount);
}
