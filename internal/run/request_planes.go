package run

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/plan"
)

const (
	// maxDirectPlaneCount is the number of planes up to which one pass addresses them all.
	maxDirectPlaneCount = 64
	// planeTileBytes is the size of the scratch through which other planes are transposed.
	planeTileBytes = 32 << 10
)

// TryCopyFewPlanes is [CopyPlanes] for disjoint slices without pointers, in one call of a [kernel.Split] or a [kernel.Merge]. It
// returns false, and writes nothing, unless one suits them and they are small enough that no other schedule would be faster.
func TryCopyFewPlanes(packed unsafe.Pointer, size int, planes [][]byte, split bool) bool {
	family, frameCount, frameBytes := kernel.Merge, len(planes[0]), len(planes)*size
	if split {
		family = kernel.Split
	}
	k := hostTarget.Kernels.GetChannelKernel(family, size, len(planes))
	if k == nil || frameCount*frameBytes > maxPlainLoopBytes {
		return false
	}
	var call struct {
		kernel.Args
		rows  [kernel.MaxChannelCount]int
		steps [1]kernel.Step
	}
	for i := range planes {
		call.rows[i] = getPlaneOffset(planes, i)
	}
	a, dst, src := (*kernel.Args)(hideFromEscapeAnalysis(unsafe.Pointer(&call.Args))), packed, unsafe.Pointer(unsafe.SliceData(planes[0]))
	call.Steps, call.Outer.Count = call.steps[:], 1
	tileLength, dstBytes, srcBytes := k.TileX, frameBytes, size // for each frame
	if call.SrcRows = call.rows[:len(planes)]; split {
		call.DstRows, dst, src, tileLength, dstBytes, srcBytes = call.SrcRows, src, dst, k.TileY, size, frameBytes
	}
	if frameCount < tileLength {
		return false
	}
	overlapLength := -frameCount & (tileLength - 1) // a tile has a power of two of frames
	call.Inner.Count = (frameCount + overlapLength) >> bits.TrailingZeros(uint(tileLength))
	call.Inner.Stride.Dst, call.Inner.Stride.Src = tileLength*dstBytes, tileLength*srcBytes
	call.Inner.Overlap.Dst, call.Inner.Overlap.Src = -overlapLength*dstBytes, -overlapLength*srcBytes
	k.Func(dst, src, nil, a)
	return true
}

// PrefersPlaneLoop reports whether [CopyPlanesByLoop] is faster than [CopyPlanes].
func PrefersPlaneLoop(planeCount, frameCount, elementBytes, workerLimit int) bool {
	const minKernelFrameCount = 32 // to amortize the cost of each plane
	if elementBytes > maxPlainLoopBytes/maxPlainLoopElements {
		return false // a loop of such moves is not preemptible
	}
	count := planeCount * frameCount
	// A wide element needs no shuffle, so a plan gains only by its workers and non-temporal stores. Beyond
	// a lane, no tile kernel exists to provide those.
	return count <= 2*maxPlainLoopElements || frameCount < minKernelFrameCount || elementBytes > kernel.LaneBytes ||
		planeCount > kernel.MaxChannelCount && (elementBytes > 8 || !hasVectorKernels()) ||
		elementBytes > 8 && PrefersBuiltinCopy(count*elementBytes, workerLimit)
}

// CopyPlanesByLoop is [CopyPlanes] in typed code, for disjoint slices. It returns false, and
// writes nothing, if a slice is misaligned for a processor that requires alignment.
func CopyPlanesByLoop[T any](packed []T, planes [][]T, split bool) bool {
	// The lines of the packed side that one plane's chunk touches stay in L1 for the next planes.
	const chunkLength = 64
	size, frameCount := int(unsafe.Sizeof(packed[0])), len(planes[0])
	isMisaligned := func(s []T) bool { return uintptr(unsafe.Pointer(&s[0]))%unsafe.Alignof(s[0]) != 0 }
	if !allowsMisalignedAccess && (isMisaligned(packed) || slices.ContainsFunc(planes, isMisaligned)) {
		return false
	}
	for first := 0; first < frameCount; first += chunkLength {
		frames, length := unsafe.Pointer(&packed[first*len(planes)]), min(chunkLength, frameCount-first)
		if split {
			splitFrames(frames, planes, first*size, length*size)
		} else {
			mergeFrames(frames, planes, first*size, length*size)
		}
	}
	return true
}

// splitFrames fills chunkBytes of each plane, from byte offset start. It takes four planes at a time, so
// that short planes amortize the inner loop too.
func splitFrames[T any](frames unsafe.Pointer, planes [][]T, start, chunkBytes int) {
	type element = kernel.Wrapper[T]
	size := int(unsafe.Sizeof(planes[0][0]))
	pitch, column := len(planes)*size, 0
	for ; len(planes) >= 4; planes, column = planes[4:], column+4*size {
		a, b := unsafe.Pointer(unsafe.SliceData(planes[0])), unsafe.Pointer(unsafe.SliceData(planes[1]))
		c, d := unsafe.Pointer(unsafe.SliceData(planes[2])), unsafe.Pointer(unsafe.SliceData(planes[3]))
		for i, offset := start, column; i < start+chunkBytes; i, offset = i+size, offset+pitch {
			frame := (*[4]element)(unsafe.Add(frames, offset))
			*(*element)(unsafe.Add(a, i)) = frame[0]
			*(*element)(unsafe.Add(b, i)) = frame[1]
			*(*element)(unsafe.Add(c, i)) = frame[2]
			*(*element)(unsafe.Add(d, i)) = frame[3]
		}
	}
	for k, plane := range planes {
		copyMatrix[T](unsafe.Add(unsafe.Pointer(&plane[0]), start), unsafe.Add(frames, column+k*size), 1, chunkBytes/max(size, 1), size, pitch, 1, 0, 0)
	}
}

// mergeFrames is the inverse of [splitFrames].
func mergeFrames[T any](frames unsafe.Pointer, planes [][]T, start, chunkBytes int) {
	type element = kernel.Wrapper[T]
	size := int(unsafe.Sizeof(planes[0][0]))
	pitch, column := len(planes)*size, 0
	// Wide elements amortize the loop over planes, and memory serves sequential stores best.
	if size > kernel.LaneBytes && len(planes) <= kernel.MaxChannelCount {
		for i, offset := start, 0; i < start+chunkBytes; i += size {
			for _, plane := range planes {
				*(*element)(unsafe.Add(frames, offset)) = *(*element)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(plane)), i))
				offset += size
			}
		}
		return
	}
	for ; len(planes) >= 4; planes, column = planes[4:], column+4*size {
		a, b := unsafe.Pointer(unsafe.SliceData(planes[0])), unsafe.Pointer(unsafe.SliceData(planes[1]))
		c, d := unsafe.Pointer(unsafe.SliceData(planes[2])), unsafe.Pointer(unsafe.SliceData(planes[3]))
		for i, offset := start, column; i < start+chunkBytes; i, offset = i+size, offset+pitch {
			frame := (*[4]element)(unsafe.Add(frames, offset))
			frame[0] = *(*element)(unsafe.Add(a, i))
			frame[1] = *(*element)(unsafe.Add(b, i))
			frame[2] = *(*element)(unsafe.Add(c, i))
			frame[3] = *(*element)(unsafe.Add(d, i))
		}
	}
	for k, plane := range planes {
		copyMatrix[T](unsafe.Add(frames, column+k*size), unsafe.Add(unsafe.Pointer(&plane[0]), start), 1, chunkBytes/max(size, 1), pitch, size, 1, 0, 0)
	}
}

// CopyPlanes copies between packed and planes, to the planes if split is set. planes is as for
// [ExecutePlanes], and may overlap packed only if aliased is set.
func CopyPlanes(packed Array, pointers *PointerType, planes [][]byte, split, aliased bool, workerLimit int) {
	size, count := packed.ElementBytes, len(planes)*len(planes[0])
	if !aliased && (pointers != nil || size > 16 || len(planes) <= maxDirectPlaneCount) {
		ExecutePlanes(pointers.GetTarget(), size, packed.Data, planes, split, workerLimit)
		return
	}
	r := Request{Dst: packed, Src: packed, Pointers: pointers, Operation: plan.Operation{ElementBytes: size}, Options: Options{WorkerLimit: workerLimit}}
	if !aliased {
		r.transposePlanesThroughScratch(planes, split)
		return
	}
	scratch, buffer := pointers.GetScratch(count, size)
	contiguous := nest.Normalize(nest.Nest{Loops: []nest.Loop{{N: count, Dst: 1, Src: 1}}})
	if split {
		r.loadScratch(scratch, &contiguous)
	}
	CopyPlanes(Array{scratch, count, size}, pointers, planes, split, false, workerLimit)
	if !split {
		r.storeScratch(scratch, &contiguous)
	}
	buffer.Put()
}

// transposePlanesThroughScratch serves many planes. Each tile of planes and frames is contiguous in the
// scratch, so that one cached plan transposes it wherever the planes are.
func (r *Request) transposePlanesThroughScratch(planes [][]byte, split bool) {
	const packedRowBytes = 128 // the minimum that a tile covers of each frame
	size, frameCount := r.Dst.ElementBytes, len(planes[0])
	tileFrameCount := min(frameCount, planeTileBytes/packedRowBytes)
	tilePlaneCount := min(len(planes), planeTileBytes/(tileFrameCount*size)&^3)
	buffer := GetBuffer(planeTileBytes)
	packed, scratch, tile := r.Dst.Data, buffer.GetPointer(), *r
	for firstFrame := 0; firstFrame < frameCount; firstFrame += tileFrameCount {
		frames := min(tileFrameCount, frameCount-firstFrame)
		for firstPlane := 0; firstPlane < len(planes); firstPlane += tilePlaneCount {
			group, rowBytes := planes[firstPlane:min(firstPlane+tilePlaneCount, len(planes))], frames*size
			loops := [...]nest.Loop{{N: len(group), Dst: 1, Src: frames}, {N: frames, Dst: len(planes), Src: 1}}
			tile.Dst.Data, tile.Src.Data = unsafe.Add(packed, (firstFrame*len(planes)+firstPlane)*size), scratch
			if split {
				loops = [...]nest.Loop{{N: frames, Dst: 1, Src: len(planes)}, {N: len(group), Dst: frames, Src: 1}}
				tile.Dst.Data, tile.Src.Data = scratch, tile.Dst.Data
			} else {
				for i, plane := range group {
					moveBytes(unsafe.Add(scratch, i*rowBytes), unsafe.Add(unsafe.Pointer(&plane[0]), firstFrame*size), rowBytes)
				}
			}
			n := nest.Normalize(nest.Nest{Loops: loops[:]})
			tile.executeNest(&n, len(group)*frames)
			if split {
				for i, plane := range group {
					moveBytes(unsafe.Add(unsafe.Pointer(&plane[0]), firstFrame*size), unsafe.Add(scratch, i*rowBytes), rowBytes)
				}
			}
		}
	}
	buffer.Put()
}
