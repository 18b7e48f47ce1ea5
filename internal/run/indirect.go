package run

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/plan"
)

// ExecuteIndirect is [Execute] once for each step, whose offsets count bytes. On one worker the steps
// run in order, so the last of two equal destinations wins. If the nest is one kernel call, many steps
// share a call.
func ExecuteIndirect(target *plan.Target, loops []nest.Loop, operation *plan.Operation, dst, src unsafe.Pointer, steps []kernel.Step, operands *kernel.Operands, workerLimit int) {
	if len(steps) == 0 {
		return
	}
	indirect, count := *operation, nest.Nest{Loops: loops}.Count()
	// A nest of several blocks amortizes its call, and may use prefetches and non-temporal stores.
	if count < plan.MaxBlockBytes/max(operation.ElementBytes, 1) {
		indirect.Indirection, indirect.TotalBytesLog2 = plan.IndirectSteps, 0
	}
	p, j := findProgram(target, loops, &indirect, true), newJob(dst, src, operands)
	workerCount := CountWorkers(&target.Tuning, min(p.byteCount, math.MaxInt/len(steps))*len(steps), workerLimit)
	if workerCount == 1 || len(steps) < workerCount {
		p.runSteps(&j, steps, workerLimit)
		return
	}
	g, sharedSteps := getWorkerGroup(), append([]kernel.Step(nil), steps...)
	g.sharedPass.setJob(&j)
	g.run(workerCount, len(steps), func(index, count int) {
		getStart := func(index int) int { return int(int64(len(sharedSteps)) * int64(index) / int64(count)) }
		p.runSteps(&g.sharedPass.job, sharedSteps[getStart(index):getStart(index+1)], 1)
	})
}

// runSteps is exempt from checkptr because a step may lead to another allocation.
//
//go:nocheckptr
func (p *Program) runSteps(j *job, steps []kernel.Step, workerLimit int) {
	c := p.singleCall.Load()
	if c == nil || c.Args.SrcRows != nil && c.Kernel.Family == kernel.Convert || slices.ContainsFunc(c.Args.Steps, func(s kernel.Step) bool { return s != c.Args.Steps[0] }) {
		for _, step := range steps {
			p.runJob(&job{dst: unsafe.Add(j.dst, step.Dst), src: unsafe.Add(j.src, step.Src), operands: j.operands}, workerLimit)
		}
		return
	}
	args, batch := c.Args, c.Kernel.Batch
	dst, src := unsafe.Add(j.dst, args.Steps[0].Dst), unsafe.Add(j.src, args.Steps[0].Src)
	stepsPerCall := max(plan.MaxBlockBytes/p.byteCount/batch, 1) * batch
	for len(steps) >= batch {
		length := min(stepsPerCall, len(steps)-len(steps)%batch)
		args.Steps, steps = steps[:length], steps[length:]
		callKernel(c.Kernel, dst, src, &args)
	}
	if len(steps) > 0 {
		var lastBatch [kernel.MaxBatch]kernel.Step
		for i := range batch {
			lastBatch[i] = steps[min(i, len(steps)-1)]
		}
		args.Steps = lastBatch[:batch]
		callKernel(c.Kernel, dst, src, &args)
	}
}

// callKernel is not inlined, because its prologue is where the garbage collector can stop a copy.
//
//go:noinline
func callKernel(k *kernel.Kernel, dst, src unsafe.Pointer, args *kernel.Args) {
	k.Func(dst, src, nil, (*kernel.Args)(hideFromEscapeAnalysis(unsafe.Pointer(args))))
}

// maxPlanesPerPass is enough planes to fill a cache line of the packed side, whatever the element.
const maxPlanesPerPass = kernel.CacheLineBytes

// ExecutePlanes copies between packed and separately allocated planes, to the planes if toPlanes is
// set. planes is a reinterpreted [][]T: its lengths count elements, are equal, and are not 0.
func ExecutePlanes(target *plan.Target, elementBytes int, packed unsafe.Pointer, planes [][]byte, toPlanes bool, workerLimit int) {
	frameCount := len(planes[0])
	operation := plan.Operation{ElementBytes: elementBytes, Indirection: plan.IndirectPlanes}
	if byteCount := frameCount * len(planes) * elementBytes; len(planes) > maxPlanesPerPass {
		operation.TotalBytesLog2 = uint8(bits.Len(uint(byteCount)) - 1)
	}
	var p *Program
	for first, groupLength := 0, 0; first < len(planes); first += maxPlanesPerPass {
		group := planes[first:min(first+maxPlanesPerPass, len(planes))]
		j := job{dst: unsafe.Add(packed, first*elementBytes), src: unsafe.Pointer(&group[0][0]), toPlanes: toPlanes}
		j.planes = unsafe.Slice((*[]byte)(hideFromEscapeAnalysis(unsafe.Pointer(&group[0]))), len(group))
		// The planner sees planes at a constant pitch, with a gap so that it does not fuse them.
		planeLoop := nest.Loop{N: len(group), Dst: 1, Src: frameCount + kernel.CacheLineBytes, Index: 1}
		frameLoop := nest.Loop{N: frameCount, Dst: len(planes), Src: 1}
		loops := [2]nest.Loop{planeLoop, frameLoop}
		if toPlanes {
			j.dst, j.src = j.src, j.dst
			loops = [2]nest.Loop{swapSides(frameLoop), swapSides(planeLoop)}
		}
		if len(group) != groupLength {
			if p, groupLength = nil, len(group); groupLength > 1 && frameCount > 1 {
				p = findProgram(target, loops[:], &operation, true)
			}
		}
		if p == nil || p.pass == nil {
			copyPlanesSequentially(target, elementBytes, &j, frameLoop, workerLimit)
		} else if c := p.singleCall.Load(); c != nil {
			callWithPlanes(c, j.dst, j.src, group, toPlanes)
		} else {
			p.runJob(&j, workerLimit)
		}
	}
}

func swapSides(l nest.Loop) nest.Loop {
	l.Dst, l.Src = l.Src, l.Dst
	return l
}

// callWithPlanes makes a call with its own copy of the row table, in which each plane has its real address.
//
//go:noinline
func callWithPlanes(c *plan.Call, dst, src unsafe.Pointer, planes [][]byte, toPlanes bool) {
	var table []int
	if len(c.PlaneRows) <= 8 { // clears less memory
		table = new([8]int)[:]
	} else {
		table = new([maxPlanesPerPass]int)[:]
	}
	args := c.Args
	rows := args.SrcRows
	if toPlanes {
		rows, args.DstRows = args.DstRows, table[:len(args.DstRows)]
	} else {
		args.SrcRows = table[:len(rows)]
	}
	for i, plane := range c.PlaneRows {
		table[i] = rows[i] + getPlaneOffset(planes, plane)
	}
	c.Kernel.Func(dst, src, nil, (*kernel.Args)(hideFromEscapeAnalysis(unsafe.Pointer(&args))))
}

func getPlaneOffset(planes [][]byte, index int) int {
	return int(uintptr(unsafe.Pointer(unsafe.SliceData(planes[index]))) - uintptr(unsafe.Pointer(unsafe.SliceData(planes[0]))))
}

// copyPlanesSequentially serves the planes that no tile kernel suits. It takes them in turn, over a
// chunk of the packed side that stays in L1. frameLoop has the planes as its source.
func copyPlanesSequentially(target *plan.Target, elementBytes int, j *job, frameLoop nest.Loop, workerLimit int) {
	var table [maxPlanesPerPass]kernel.Step
	steps, frameCount, chunkLength := table[:len(j.planes)], frameLoop.N, frameLoop.N
	if len(steps) > 1 {
		chunkLength = max(target.L1Bytes/2/(len(steps)*elementBytes), 1)
	}
	for i := range steps {
		steps[i] = kernel.Step{Dst: i * elementBytes, Src: getPlaneOffset(j.planes, i)}
		if j.toPlanes {
			steps[i].Dst, steps[i].Src = steps[i].Src, steps[i].Dst
		}
	}
	if j.toPlanes {
		frameLoop = swapSides(frameLoop)
	}
	for start := 0; start < frameCount; start += chunkLength {
		frameLoop.N = min(chunkLength, frameCount-start)
		dst, src := unsafe.Add(j.dst, start*frameLoop.Dst*elementBytes), unsafe.Add(j.src, start*frameLoop.Src*elementBytes)
		n := nest.Normalize(nest.Nest{Loops: []nest.Loop{frameLoop}})
		ExecuteIndirect(target, n.Loops, &plan.Operation{ElementBytes: elementBytes}, dst, src, steps, nil, workerLimit)
	}
}
