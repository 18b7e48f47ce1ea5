package run

import (
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/layout"
)

// SetConversion makes r convert each element. It follows [Options.Parse], because equal types
// without a formula remain a plain copy.
func (r *Request) SetConversion(to, from kernel.Type) {
	r.SetSwappedConversion(to, from, false, false)
}

// SetSwappedConversion is [Request.SetConversion] for sides that may not be in the host's byte order.
// It replaces any previous conversion.
func (r *Request) SetSwappedConversion(to, from kernel.Type, swapTo, swapFrom bool) {
	conversion := kernel.Conversion{
		From: from, To: to, SwapFrom: swapFrom, SwapTo: swapTo, Truncate: r.Truncate,
		Formula: r.Formula.Kind, Float64Operands: r.Formula.ScaleOrMean.ElementBytes == kernel.Float64.Size(),
	}
	if conversion.IsCopy() {
		r.ClearConversion()
	} else {
		r.Operation.Converter, r.Operation.Conversion = hostConverters.GetConverter(hostTarget.Kernels), conversion
		r.cast = nil
		if !swapTo && !swapFrom && r.Formula.Kind == 0 {
			if f := getSmallConversion(to, from).cast; f != nil {
				r.cast = castFunc(f)
			}
		}
	}
}

// ClearConversion makes r a plain copy.
func (r *Request) ClearConversion() {
	r.Operation.Converter, r.Operation.Conversion = nil, kernel.Conversion{}
}

// An operandTable has the operands of a formula for each value of nest.Nest.Index.
type operandTable struct {
	scaleOrMean, biasOrStd unsafe.Pointer // at Index 0; nil without a formula
	// layout is what Index follows, relative to its offset, in place of a tracked axis. It may be nil.
	layout  *layout.Layout
	current kernel.Operands
	buffer  *Buffer
}

// prepareOperands fills r.operands for a valid request that moves at least one element. It returns
// the axis that nest.Nest.Index must follow, or -1.
func (r *Request) prepareOperands(to, from *layout.Layout) (trackedAxis int) {
	f, t := &r.Formula, &r.operands
	if r.Dst.Data != nil && f.Overlaps(r.Dst.Slice(to.Lowest(), to.Span())) {
		f.Detach()
	}
	if t.layout = f.Layout; t.layout != nil {
		r.prepareScaleFactors(to, from)
		return -1
	}
	return r.prepareAxisOperands(to.Count())
}

// prepareAxisOperands is prepareOperands for count elements, and a formula without a layout that does
// not overlap them.
func (r *Request) prepareAxisOperands(count int) (trackedAxis int) {
	f, t := &r.Formula, &r.operands
	r.Operation.Conversion.Formula = f.Kind
	length := max(f.ScaleOrMean.Length, f.BiasOrStd.Length)
	if f.Kind == kernel.Normalize {
		t.current.SetDivisor(f.Divisor)
		const minUsesPerOperand = 16 // to amortize CanUseReciprocal
		if r.Src.ElementBytes == 1 && length <= count/minUsesPerOperand &&
			kernel.CanUseReciprocal(f.Divisor, getFloat32s(f.ScaleOrMean), getFloat32s(f.BiasOrStd)) {
			r.Operation.Conversion.Formula = kernel.NormalizeByReciprocal
		}
	}
	switch t.scaleOrMean, t.biasOrStd = f.ScaleOrMean.Data, f.BiasOrStd.Data; {
	case f.Kind == kernel.Scale:
		t.biasOrStd = t.scaleOrMean
	case f.ScaleOrMean.Length < length:
		t.scaleOrMean = t.repeatOperand(f.ScaleOrMean, length)
	case f.BiasOrStd.Length < length:
		t.biasOrStd = t.repeatOperand(f.BiasOrStd, length)
	}
	if length == 1 {
		return -1
	}
	return f.Axis
}

func getFloat32s(a Array) []float32 { return unsafe.Slice((*float32)(a.Data), a.Length) }

// prepareScaleFactors uses the factors in place, unless their blocks and those of the arrays have no
// efficient common nests. It then expands them to one for each element.
func (r *Request) prepareScaleFactors(to, from *layout.Layout) {
	t, factors := &r.operands, r.Formula.ScaleOrMean
	t.scaleOrMean = factors.getAddress(t.layout.Offset())
	if !nest.CanIndex(to, from, t.layout) {
		t.buffer = GetBuffer(to.Count() * factors.ElementBytes)
		expansion := Request{Dst: Array{t.buffer.GetPointer(), to.Count(), factors.ElementBytes}, Src: factors, Options: Options{WorkerLimit: r.WorkerLimit}}
		expansion.ExecuteToDense(t.layout)
		t.scaleOrMean, t.layout = expansion.Dst.Data, new(layout.RowMajor(to.Dimensions()...))
	}
	t.biasOrStd = t.scaleOrMean
}

// repeatOperand returns length copies of the one value of operand.
func (t *operandTable) repeatOperand(operand Array, length int) unsafe.Pointer {
	t.buffer = GetBuffer(length * operand.ElementBytes)
	values := t.buffer.Bytes
	for filled := copy(values, operand.GetBytes()); filled < len(values); {
		filled += copy(values[filled:], values[:min(filled, maxPlainLoopBytes)])
	}
	return t.buffer.GetPointer()
}

// listNests returns the nests of one step of r.
func (r *Request) listNests(to, from *layout.Layout, trackedAxis int) []nest.Nest {
	switch {
	case r.Operation.Converter == nil:
		return nest.ListNests(*to, *from, -1)
	case r.operands.layout != nil:
		return nest.ListIndexed(to, from, r.operands.layout)
	}
	return nest.ListNests(*to, *from, trackedAxis)
}

// seekOperands returns the operands of a nest whose origin has the given index, or nil without a formula.
func (r *Request) seekOperands(index int) *kernel.Operands {
	t := &r.operands
	if t.scaleOrMean == nil {
		return nil
	}
	offset := index * r.Formula.ScaleOrMean.ElementBytes
	t.current.ScaleOrMean, t.current.BiasOrStd = unsafe.Add(t.scaleOrMean, offset), unsafe.Add(t.biasOrStd, offset)
	return &t.current
}

// release empties the table, and returns its pooled memory.
func (t *operandTable) release() {
	t.scaleOrMean, t.layout = nil, nil
	if t.buffer != nil {
		t.buffer.Put()
		t.buffer = nil
	}
}
