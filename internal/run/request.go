package run

import (
	"unsafe"

	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/plan"
	"github.com/strided/strided/layout"
)

// An Array is a slice without its element type.
type Array struct {
	Data         unsafe.Pointer
	Length       int // in elements
	ElementBytes int
}

// NewArray returns the array of s.
func NewArray[T any](s []T) Array {
	return Array{unsafe.Pointer(unsafe.SliceData(s)), len(s), int(unsafe.Sizeof(s[0]))}
}

// getAddress returns the address of an element, which must exist.
func (a Array) getAddress(index int) unsafe.Pointer { return unsafe.Add(a.Data, index*a.ElementBytes) }

// Slice returns the elements of a from start up to end, where start < end.
func (a Array) Slice(start, end int) Array {
	return Array{a.getAddress(start), end - start, a.ElementBytes}
}

// GetBytes returns the memory of a, whose elements contain no pointers.
func (a Array) GetBytes() []byte { return unsafe.Slice((*byte)(a.Data), a.Length*a.ElementBytes) }

// Overlaps reports whether two arrays, neither of them empty, share memory.
func (a Array) Overlaps(b Array) bool {
	distance := uintptr(a.Data) - uintptr(b.Data)
	return distance < uintptr(b.Length*b.ElementBytes) || -distance < uintptr(a.Length*a.ElementBytes)
}

// A Request is one copy or conversion. Every entry point of the library fills one in, calls
// [Request.Validate] and then [Request.Execute].
//
// The layouts are parameters of those methods. Escape analysis does not distinguish a struct's
// fields, so as fields they would move to the heap with the arrays.
type Request struct {
	Dst, Src Array
	Pointers *PointerType // nil if the elements contain no pointers
	// Operation is a plain copy unless [Request.SetConversion] is called. A caller may set KeepCached.
	Operation plan.Operation
	Options
	operands operandTable
	cast     caster // nil unless the conversion has a plain loop
}

// SetSlices sets the arrays of r, and its element type.
func (r *Request) SetSlices[T any](dst, src []T) {
	r.Dst, r.Src, r.Pointers = NewArray(dst), NewArray(src), FindPointerType[T]()
}

// StackRank is the number of loops or axes for which a call needs no allocation.
const StackRank = 8

// Execute runs a valid request, as if it read all of the source before its first write.
func (r *Request) Execute(to, from *layout.Layout) {
	count := to.Count()
	if count == 0 || r.Dst.ElementBytes == 0 {
		return
	}
	r.Operation.ElementBytes = r.Dst.ElementBytes
	trackedAxis := -1
	if r.Formula.Kind != 0 {
		trackedAxis = r.prepareOperands(to, from)
	}
	if to.IsBlocked() || from.IsBlocked() || r.ZeroPad || r.operands.layout != nil {
		r.executeCachedSteps(to, from, trackedAxis, false)
	} else {
		var loops [StackRank]nest.Loop
		var n nest.Nest // assigned by field, because copying a returned struct stalls
		n.Dst, n.Src, n.Index, n.Loops = nest.BuildStridedLoops(loops[:], to, from, trackedAxis)
		if !r.rangesOverlap(to, from) || !r.executeIfAliased(&n) {
			r.executeNest(&n, count)
		}
	}
	r.operands.release()
}

// executeNest runs a nest of count elements whose destination and source are disjoint.
func (r *Request) executeNest(n *nest.Nest, count int) {
	dst, src := r.Dst.getAddress(n.Dst), r.Src.getAddress(n.Src)
	if r.prefersPlainLoop(n.Loops, count) {
		r.runPlainLoop(dst, src, n.Loops)
		return
	}
	Execute(r.Pointers.GetTarget(), n.Loops, &r.Operation, dst, src, r.seekOperands(n.Index), r.WorkerLimit)
}

// newStagingRequest returns the plain copy from the source of r to scratch, which is read next.
func (r *Request) newStagingRequest(scratch unsafe.Pointer) Request {
	return Request{
		Dst: Array{Data: scratch, ElementBytes: r.Src.ElementBytes}, Src: r.Src, Pointers: r.Pointers,
		Operation: plan.Operation{ElementBytes: r.Src.ElementBytes, KeepCached: true},
		Options:   Options{WorkerLimit: r.WorkerLimit},
	}
}

// ExecuteToDense is [Request.Execute] to the row-major layout of from's shape.
func (r *Request) ExecuteToDense(from *layout.Layout) {
	if from.Count() == 0 {
		return
	}
	var shape [StackRank]int
	to := layout.RowMajor(AppendShape(shape[:0], from)...)
	r.Execute(&to, from)
}

// ExecuteFill is [Request.Execute] from the first element of the source to every element of to.
func (r *Request) ExecuteFill(to *layout.Layout) {
	if to.IsBlocked() || r.ZeroPad || r.Formula.Kind != 0 {
		var shape [StackRank]int
		from := layout.RowMajor().Broadcast(AppendShape(shape[:0], to)...)
		r.Execute(to, &from)
		return
	}
	var loops [StackRank]nest.Loop
	var n nest.Nest
	n.Dst, _, _, n.Loops = nest.BuildStridedLoops(loops[:], to, to, -1)
	for i := range n.Loops {
		n.Loops[i].Src = 0
	}
	r.Operation.ElementBytes = r.Dst.ElementBytes
	if to.Count() > 0 && r.Dst.ElementBytes > 0 && (!r.Dst.Overlaps(r.Src) || !r.executeIfAliased(&n)) {
		r.executeNest(&n, to.Count())
	}
}

// AppendShape appends the length of each axis of l.
func AppendShape(shape []int, l *layout.Layout) []int {
	for axis := range l.Rank() {
		shape = append(shape, l.Dim(axis))
	}
	return shape
}
