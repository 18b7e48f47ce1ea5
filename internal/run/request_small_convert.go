package run

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/layout"
)

// maxSmallConversionCount applies to row-major views. Others are packed by the plain loop, within its limit.
const maxSmallConversionCount = 1024

// maxOneShotCastCount exceeds maxCastCount, because the pipeline also needs a request and a look-up of its plan.
const maxOneShotCastCount = 768

const typeBits = 5 // of a kernel.Type

// A smallConversion has the kernels of one pair of types, for short rows and for rows of at least
// kernel.ConvertBatch elements.
type smallConversion struct {
	kernels [2][]kernel.Func
	cast    matrixFunc // may be nil
}

// smallConversions has an entry for each pair of types.
var smallConversions [1 << (2 * typeBits)]atomic.Pointer[smallConversion]

func getSmallConversion(to, from kernel.Type) *smallConversion {
	slot := &smallConversions[int(to)<<typeBits|int(from)]
	c := slot.Load()
	if c == nil {
		c = &smallConversion{cast: findCast(to, from)}
		converter := hostConverters.GetConverter(hostTarget.Kernels)
		for _, operation := range converter.AppendSteps(nil, kernel.Conversion{From: from, To: to}) {
			c.kernels[0] = append(c.kernels[0], converter.FindKernel(operation, 1).Func)
			c.kernels[1] = append(c.kernels[1], converter.FindKernel(operation, kernel.ConvertBatch).Func)
		}
		slot.Store(c)
	}
	return c
}

// A smallWorkspace is pooled, because the arguments of a kernel escape to the heap.
type smallWorkspace struct {
	buffers [2][maxSmallConversionCount]uint64 // no step of a conversion has wider numbers
	args    kernel.Args
}

var smallWorkspaces = sync.Pool{New: func() any { return &smallWorkspace{args: kernel.Args{Steps: []kernel.Step{{}}}} }}

// TryConvert is [TryCopy] for strided.Convert without a formula, between two types of strided.Number in the host's
// byte order. It declines large conversions. Unless a cast is faster, it packs each side that is not contiguous, and calls
// the row kernels directly.
func TryConvert(dst Array, to *layout.Layout, toType kernel.Type, src Array, from *layout.Layout, fromType kernel.Type, workerLimit int) bool {
	count := from.Count()
	if toType == fromType || count > maxSmallConversionCount {
		return toType == fromType && TryCopy(dst, to, src, from, nil, workerLimit)
	}
	var buffer [nest.MaxInlineRank]nest.Loop
	dstOrigin, srcOrigin, loopCount := nest.BuildInline(&buffer, dst.Length, to, src.Length, from)
	if loopCount < 0 {
		return false
	}
	loops, input, result, isAliased := buffer[:loopCount], src.getAddress(srcOrigin), dst.getAddress(dstOrigin), dst.Overlaps(src)
	loadsSource, storesResult, packedStride := isAliased, false, 1
	for i := range loops {
		l := &loops[i]
		loadsSource, storesResult, packedStride = loadsSource || l.Src != packedStride, storesResult || l.Dst != packedStride, packedStride*l.N
	}
	conversion := getSmallConversion(toType, fromType)
	if conversion.cast != nil && !isAliased && count <= maxOneShotCastCount && (loadsSource || storesResult || count < kernel.ConvertBatch || !hasVectorKernels()) {
		for i := range loops {
			loops[i].Dst, loops[i].Src = loops[i].Dst*dst.ElementBytes, loops[i].Src*src.ElementBytes
		}
		moveLongestLoopsFirst(loops)
		conversion.cast.runLoops(result, input, loops, 1, 1)
		return true
	}
	if (loadsSource || storesResult) && count > maxPlainLoopElements {
		return false
	}
	kernels := conversion.kernels[min(count/kernel.ConvertBatch, 1)]
	w := smallWorkspaces.Get().(*smallWorkspace)
	w.args.Size = count
	if loadsSource {
		copyPacked(unsafe.Pointer(&w.buffers[1]), input, loops, true, src.ElementBytes)
		input = unsafe.Pointer(&w.buffers[1])
	}
	for i, convert := range kernels {
		output := unsafe.Pointer(&w.buffers[i%2])
		if i == len(kernels)-1 && !storesResult {
			output = result
		}
		convert(output, input, nil, &w.args)
		input = output
	}
	if storesResult {
		copyPacked(result, input, loops, false, dst.ElementBytes)
	}
	smallWorkspaces.Put(w)
	return true
}

// copyPacked runs loops with one side, the destination if isDstPacked is set, contiguous in their order.
func copyPacked(dst, src unsafe.Pointer, loops []nest.Loop, isDstPacked bool, size int) {
	var buffer [nest.MaxInlineRank]nest.Loop
	packedStride := 1
	for i := range loops {
		l, packed := &loops[i], &buffer[i]
		if packed.N, packed.Dst, packed.Src = l.N, l.Dst, packedStride; isDstPacked {
			packed.Dst, packed.Src = packedStride, l.Src
		}
		packedStride *= l.N
	}
	(*PointerType)(nil).copyReordered(dst, src, buffer[:len(loops)], size)
}
