package run

import (
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/layout"
)

// This file runs the steps whose layouts have too many nests for their size. It enumerates their
// offsets instead, at a cost in proportion to the elements.

const (
	// maxStoredOffsetCount is the number of elements up to which a step keeps their offsets between runs.
	maxStoredOffsetCount = 2048
	// minNestElementCount is the mean size of a step's nests from which they are faster than stored offsets.
	minNestElementCount = 64
)

// newTableStep returns a step without nests.
func newTableStep(step *nest.Step, storesOffsets bool) compiledStep {
	compiled := compiledStep{Step: *step}
	if storesOffsets && step.To.Count() <= maxStoredOffsetCount { // padding may exceed the elements
		compiled.offsets = make([]nest.Offsets, 0, step.To.Count())
		nest.VisitOffsets(&step.To, &step.From, func(dstBase, srcBase int, table []nest.Offsets) {
			for _, offsets := range table {
				compiled.offsets = append(compiled.offsets, nest.Offsets{Dst: dstBase + offsets.Dst, Src: srcBase + offsets.Src})
			}
		})
	}
	return compiled
}

// A tableFunc copies the element of elementBytes at each pair of offsets, from origins dstBase and srcBase.
type tableFunc func(dst, src unsafe.Pointer, dstBase, srcBase, elementBytes int, table []nest.Offsets)

func copyByTable[T any](dst, src unsafe.Pointer, dstBase, srcBase, _ int, table []nest.Offsets) {
	size := int(unsafe.Sizeof(*(*T)(dst)))
	for _, offsets := range table {
		*(*kernel.Wrapper[T])(unsafe.Add(dst, (dstBase+offsets.Dst)*size)) = *(*kernel.Wrapper[T])(unsafe.Add(src, (srcBase+offsets.Src)*size))
	}
}

// copyEndsByTable moves each element as a Head and 16 bytes that end with it.
func copyEndsByTable[Head any](dst, src unsafe.Pointer, dstBase, srcBase, size int, table []nest.Offsets) {
	for _, offsets := range table {
		to, from := unsafe.Add(dst, (dstBase+offsets.Dst)*size), unsafe.Add(src, (srcBase+offsets.Src)*size)
		*(*kernel.Wrapper[Head])(to) = *(*kernel.Wrapper[Head])(from)
		*(*[16]byte)(unsafe.Add(to, size-16)) = *(*[16]byte)(unsafe.Add(from, size-16))
	}
}

func copyBytesByTable(dst, src unsafe.Pointer, dstBase, srcBase, size int, table []nest.Offsets) {
	for _, offsets := range table {
		moveBytes(unsafe.Add(dst, (dstBase+offsets.Dst)*size), unsafe.Add(src, (srcBase+offsets.Src)*size), size)
	}
}

func (r *Request) chooseTableFunc() tableFunc {
	if r.Pointers != nil {
		return r.Pointers.copyByTable
	}
	switch r.Dst.ElementBytes {
	case 1:
		return copyByTable[[1]byte]
	case 2:
		return copyByTable[[2]byte]
	case 3:
		return copyByTable[[3]byte]
	case 4:
		return copyByTable[[4]byte]
	case 8:
		return copyByTable[[8]byte]
	case 12:
		return copyByTable[[12]byte]
	case 16:
		return copyByTable[[16]byte]
	}
	switch (r.Dst.ElementBytes - 1) / 16 {
	case 1:
		return copyEndsByTable[[16]byte]
	case 2:
		return copyEndsByTable[[32]byte]
	case 3:
		return copyEndsByTable[[48]byte]
	}
	return copyBytesByTable
}

// executeByTable runs r between two disjoint views.
func (r *Request) executeByTable(to, from *layout.Layout) {
	if r.Operation.Converter == nil {
		f, dst, src, size := r.chooseTableFunc(), r.Dst.Data, r.Src.Data, r.Dst.ElementBytes
		nest.VisitOffsets(to, from, func(dstBase, srcBase int, table []nest.Offsets) { f(dst, src, dstBase, srcBase, size, table) })
		return
	}
	// The conversion itself runs between two row-major arrays.
	var shape [StackRank]int
	rowMajor := layout.RowMajor(AppendShape(shape[:0], to)...)
	input, output := GetBuffer(to.Count()*r.Src.ElementBytes), GetBuffer(to.Count()*r.Dst.ElementBytes)
	load, convert := r.newStagingRequest(input.GetPointer()), *r
	load.Execute(&rowMajor, from)
	convert.Dst.Data, convert.Src.Data, convert.ZeroPad, convert.operands = output.GetPointer(), input.GetPointer(), false, operandTable{}
	convert.Execute(&rowMajor, &rowMajor)
	store := Request{Dst: r.Dst, Src: convert.Dst, Options: Options{WorkerLimit: r.WorkerLimit}}
	store.Execute(to, &rowMajor)
	input.Put()
	output.Put()
}
