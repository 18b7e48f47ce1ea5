package tensor

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// This file has the steps that the calls have in common. Tensors and the request are always separate
// parameters: as fields of one struct, the tensors would escape to the heap with the request's arrays.

// parseOptions counts a negative axis of a formula from the end of rank axes.
func parseOptions(r *run.Request, opts []strided.Option, rank int) error {
	if len(opts) == 0 {
		return nil
	}
	err := r.Parse(opts, run.OptionWorkers|run.OptionZeroPad|run.OptionConversion)
	if axis := r.Formula.Axis; -max(rank, 1) <= axis && axis < 0 {
		r.Formula.Axis += max(rank, 1)
	}
	return err
}

// parseArguments parses the options, and checks each of two tensors and the conversion between them.
func parseArguments(r *run.Request, dst, src *Tensor, opts []strided.Option) error {
	switch err := parseOptions(r, opts, src.Layout.Rank()); {
	case err != nil:
		return err
	case !dst.isValid():
		return dst.newValidationError("dst")
	case !src.isValid():
		return src.newValidationError("src")
	case !canConvert(r, dst, src):
		return newConversionError(r, "dst", dst, "src", src)
	}
	return nil
}

func canConvert(r *run.Request, dst, src *Tensor) bool {
	return (dst.DType == src.DType || src.DType.ConvertsTo(dst.DType)) && (r.Formula.Kind == 0 || !dst.DType.IsOpaque() && !dst.DType.IsComplex())
}

func newConversionError(r *run.Request, dstName string, dst *Tensor, srcName string, src *Tensor) error {
	if src.DType.ConvertsTo(dst.DType) {
		return fmt.Errorf("tensor: %w: %v applies to real numbers, and %s.DType = %v", strided.ErrOption, r.Formula.Option, dstName, dst.DType)
	}
	return fmt.Errorf("tensor: %w: %s.DType = %v does not convert to %s.DType = %v", ErrDType, srcName, src.DType, dstName, dst.DType)
}

// resolveAxis returns the axis of the named tensor, counted from 0.
func resolveAxis(axis int, name string, t *Tensor) (int, error) {
	switch rank := t.Layout.Rank(); {
	case axis < -rank || axis >= rank:
		return 0, fmt.Errorf("tensor: %w: axis = %d is out of range for the %d axes of %s, which has shape %v", strided.ErrShape, axis, rank, name, t.Layout.Dimensions())
	case axis < 0:
		return axis + rank, nil
	}
	return axis, nil
}

// getCapacity returns the number of elements in Data.
func getCapacity(t *Tensor) int {
	if size := t.DType.Size(); size > 0 {
		return len(t.Data) / size
	}
	return math.MaxInt
}

// validateDestination checks that dst is injective, and has the capacity for any ZeroPad.
func validateDestination(r *run.Request, dst *Tensor) error {
	if dst.Layout.ProvedInjective() && !r.ZeroPad {
		return nil
	}
	array := run.Array{Length: getCapacity(dst)}
	identity := run.Request{Dst: array, Src: array, Options: run.Options{ZeroPad: r.ZeroPad}}
	return identity.Validate(&dst.Layout, &dst.Layout)
}

// protectOperands copies the operands of a valid formula if writing to dst could change them.
func protectOperands(r *run.Request, dst *Tensor) {
	if r.Formula.Kind != 0 && r.Formula.Overlaps(dst.getRange()) {
		r.Formula.Detach()
	}
}

// setTotalBytes tells the planner the size of the call of which r copies a part.
func setTotalBytes(r *run.Request, t *Tensor) {
	if byteCount := uint64(t.Layout.Count()) * uint64(t.DType.Size()); byteCount >= uint64(run.GetHostTarget().L2Bytes) {
		r.Operation.TotalBytesLog2 = uint8(min(bits.Len64(byteCount), bits.UintSize-1) - 1)
	}
}

// bindTensors sets the arrays and the conversion of r.
func bindTensors(r *run.Request, dst, src *Tensor) {
	r.Dst, r.Src = dst.getArray(), src.getArray()
	if r.Formula.Kind == 0 && dst.hasSameFormat(src) {
		r.ClearConversion()
	} else {
		r.SetSwappedConversion(kernelTypes[dst.DType], kernelTypes[src.DType], dst.BigEndian != hostIsBigEndian, src.BigEndian != hostIsBigEndian)
	}
}

// copyTensor copies or converts all of src, with the options of r.
func copyTensor(r *run.Request, dst, src *Tensor) {
	bindTensors(r, dst, src)
	r.Execute(&dst.Layout, &src.Layout)
}

// newCopyRequest returns a request that has only the worker limit of r.
func newCopyRequest(r *run.Request) run.Request {
	return run.Request{Options: run.Options{WorkerLimit: r.WorkerLimit}}
}

// newScratch returns an uninitialized row-major tensor with the DType and byte order of format. The
// caller must Put the buffer.
func newScratch(format *Tensor, shape []int) (Tensor, *run.Buffer) {
	l := layout.RowMajor(shape...)
	buffer := run.GetBuffer(l.Count() * format.DType.Size())
	return Tensor{DType: format.DType, Layout: l, Data: buffer.Bytes, BigEndian: format.BigEndian}, buffer
}

// moveToScratch replaces t, which has bytes, by a copy that is no larger than its range. The caller must
// Put the buffer.
func moveToScratch(r *run.Request, t *Tensor) *run.Buffer {
	var shapeBuffer, storedBuffer [run.StackRank]int
	shape, source := run.AppendShape(shapeBuffer[:0], &t.Layout), *t
	if dropBroadcast(&source); source.Layout.Count() > source.Layout.Extent() { // overlapping windows
		buffer := run.GetBuffer(t.Layout.Extent() * t.DType.Size())
		run.CopyPreemptibly(buffer.Bytes, t.getRange().GetBytes())
		t.Data, t.Layout = buffer.Bytes, t.Layout.WithOffset(t.Layout.Offset()-t.Layout.Lowest())
		return buffer
	}
	scratch, buffer := newScratch(t, run.AppendShape(storedBuffer[:0], &source.Layout))
	copyTensor(new(newCopyRequest(r)), &scratch, &source)
	t.Data, t.Layout = scratch.Data, scratch.Layout.Broadcast(shape...)
	return buffer
}

// dropBroadcast shortens each axis of stride 0 to at most one index.
func dropBroadcast(t *Tensor) {
	for axis := range t.Layout.Rank() {
		if stride, isUniform := t.Layout.Stride(axis); isUniform && stride == 0 {
			t.Layout = t.Layout.Slice(axis, 0, min(t.Layout.Dim(axis), 1), 1)
		}
	}
}

// mayAlias reports whether two valid tensors may address a common byte.
func mayAlias(dst, src *Tensor) bool {
	if !dst.hasBytes() || !src.hasBytes() || !dst.getRange().Overlaps(src.getRange()) {
		return false
	}
	r := run.Request{Dst: dst.getArray(), Src: src.getArray()}
	return r.ViewsMayAlias(&dst.Layout, &src.Layout)
}

// isInPlace reports whether copying part to or from the box of whole at origin would change nothing.
func isInPlace(r *run.Request, whole *Tensor, origin []int, part *Tensor) bool {
	if r.Formula.Kind != 0 || !whole.hasSameFormat(part) {
		return false
	}
	var shape [run.StackRank]int
	box := whole.Layout.Subview(origin, run.AppendShape(shape[:0], &part.Layout))
	return whole.getArray().Slice(box.Offset(), box.Span()).Data == part.getArray().Slice(part.Layout.Offset(), part.Layout.Span()).Data &&
		box.WithOffset(part.Layout.Offset()).Equal(part.Layout)
}

// getZeroElement returns an element of size bytes. The caller must Put the buffer.
func getZeroElement(size int) (element run.Array, buffer *run.Buffer) {
	data := zeroPattern[:]
	if size > len(data) {
		buffer = run.GetBuffer(size)
		data = buffer.Bytes
		clear(data)
	}
	return run.Array{Data: run.NewArray(data).Data, Length: 1, ElementBytes: size}, buffer
}

// zeroBlockPadding implements ZeroPad for a destination that validateDestination has accepted.
func zeroBlockPadding(r *run.Request, dst *Tensor) {
	views, _ := dst.Layout.PaddingViews()
	fill := newCopyRequest(r)
	zero, buffer := getZeroElement(dst.DType.Size())
	fill.Dst, fill.Src = dst.getArray(), zero
	fill.Dst.Length = getCapacity(dst)
	for i := range views {
		fill.ExecuteFill(&views[i])
	}
	buffer.Put()
}
