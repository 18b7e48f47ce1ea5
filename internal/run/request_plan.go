package run

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/internal/plan"
	"github.com/strided/strided/layout"
)

// A stepList is the compiled steps of a request. It is immutable, and contains no caller's data.
type stepList struct {
	to, from    layout.Layout
	operands    layout.Layout // that of Scale, or the zero Layout
	trackedAxis int
	steps       []compiledStep
	zero        unsafe.Pointer // one element, if a step is of kind ZeroPadding
}

type compiledStep struct {
	nest.Step
	nests   []compiledNest // nil if the step enumerates its offsets
	offsets []nest.Offsets // those of all its elements, if it is small
}

type compiledNest struct {
	nest.Nest
	program *Program // nil for the plain loop
}

// compileSteps routes and plans a valid request that moves at least one byte.
func (r *Request) compileSteps(to, from *layout.Layout, trackedAxis int, aliased bool) *stepList {
	list := &stepList{to: *to, from: *from, trackedAxis: trackedAxis}
	if r.operands.layout != nil {
		list.operands = *r.operands.layout
	}
	var padding []layout.Layout
	if r.ZeroPad {
		padding, _ = to.PaddingViews() // Validate has checked the error
	}
	if len(padding) > 0 {
		list.zero = r.allocateZero()
	}
	steps, isFragmented := nest.ListSteps(to, from, padding, aliased), false
	storesOffsets := r.Operation.Converter == nil && (to.IsBlocked() || from.IsBlocked()) && to.Count() <= maxStoredOffsetCount
	isScalar := r.Pointers != nil || r.Operation.Converter == nil && r.Dst.ElementBytes > kernel.LaneBytes
	if (isScalar || storesOffsets && to.Count() <= maxStoredOffsetCount/8) && !aliased && steps[0].Kind == nest.ToIntermediate {
		// Pointers and wide elements have no vector kernels to gain from an intermediate, and few elements do not amortize its two steps.
		steps, isFragmented = steps[1:], true
		steps[0].Kind, steps[0].From = nest.Direct, *from
	}
	for _, step := range steps {
		if isFragmented && step.Kind == nest.Direct || nest.IsFragmented(step.To, step.From) {
			list.steps = append(list.steps, newTableStep(&step, storesOffsets))
			continue
		}
		request := r.newStepRequest(step.Kind, nil, nil)
		nests := request.listNests(&step.To, &step.From, trackedAxis)
		rowLength, _ := splitRow(nests[0].Loops)
		if storesOffsets && (len(nests) > 1 && step.To.Count() < len(nests)*minNestElementCount ||
			isScalar && rowLength < minRowLength && len(nests[0].Loops) > 2) {
			list.steps = append(list.steps, newTableStep(&step, true))
			continue
		}
		compiled := compiledStep{Step: step, nests: make([]compiledNest, len(nests))}
		for i, n := range nests {
			if compiled.nests[i].Nest = n; !request.prefersPlainLoop(n.Loops, n.Count()) {
				compiled.nests[i].program = Compile(r.Pointers.GetTarget(), n.Loops, &request.Operation)
			}
		}
		list.steps = append(list.steps, compiled)
	}
	return list
}

func (r *Request) allocateZero() unsafe.Pointer {
	if r.Pointers != nil {
		return r.Pointers.allocate(1)
	}
	return unsafe.Pointer(&make([]byte, r.Dst.ElementBytes)[0])
}

// newStepRequest returns the request that runs one step of r.
func (r *Request) newStepRequest(kind nest.StepKind, intermediate, zero unsafe.Pointer) Request {
	step := *r
	switch kind {
	case nest.Direct:
	case nest.ToIntermediate:
		return r.newStagingRequest(intermediate)
	case nest.FromIntermediate:
		step.Src.Data = intermediate
	case nest.ZeroPadding:
		step.Src, step.operands = Array{zero, 1, r.Dst.ElementBytes}, operandTable{}
		step.Operation = plan.Operation{ElementBytes: r.Dst.ElementBytes, KeepCached: r.Operation.KeepCached}
	}
	return step
}

// execute runs the steps on the arrays and operands of r.
func (list *stepList) execute(r *Request) {
	steps := list.steps
	var intermediate unsafe.Pointer
	var buffer *Buffer
	switch first := &steps[0]; {
	case first.Kind == nest.ToIntermediate:
		intermediate, buffer = r.Pointers.GetScratch(list.from.Count(), r.Src.ElementBytes)
	case !r.rangesOverlap(&list.to, &list.from):
	case len(first.nests) == 1:
		if r.executeIfAliased(&first.nests[0].Nest) {
			steps = steps[1:]
		}
	case first.nests != nil && r.Dst.Data == r.Src.Data && r.Dst.ElementBytes == r.Src.ElementBytes && list.to.Equal(list.from):
		for i := range first.nests { // each is its own source
			r.executeIfAliased(&first.nests[i].Nest)
		}
		steps = steps[1:]
	case r.blockedViewsMayAlias(&list.to, &list.from):
		r.executeCachedSteps(&list.to, &list.from, list.trackedAxis, true)
		return
	}
	for i := range steps {
		if step := &steps[i]; step.Kind == nest.Direct {
			step.execute(r)
		} else {
			request := r.newStepRequest(step.Kind, intermediate, list.zero)
			step.execute(&request)
		}
	}
	buffer.Put()
}

func (step *compiledStep) execute(r *Request) {
	if step.offsets != nil {
		r.chooseTableFunc()(r.Dst.Data, r.Src.Data, 0, 0, r.Dst.ElementBytes, step.offsets)
	} else if step.nests == nil {
		r.executeByTable(&step.To, &step.From)
	}
	for i := range step.nests {
		n := &step.nests[i]
		n.execute(r, r.Dst.getAddress(n.Dst), r.Src.getAddress(n.Src))
	}
}

// execute takes the origins of n. It modifies r only if that has a formula.
func (n *compiledNest) execute(r *Request, dst, src unsafe.Pointer) {
	if n.program == nil {
		r.runPlainLoop(dst, src, n.Loops)
	} else {
		n.program.Run(dst, src, r.seekOperands(n.Index), r.WorkerLimit)
	}
}

// A Plan is a request that has been validated and compiled for any arrays that are long enough.
// Goroutines may share it.
type Plan struct {
	DstSpan, SrcSpan int // the minimum lengths

	// If SingleCall is not nil, it is the whole plan for disjoint arrays, from these origins.
	SingleCall           *plan.Call
	DstOrigin, SrcOrigin int

	onlyNest *compiledNest // the whole plan for disjoint arrays, if it has one nest and no formula
	request  Request
	to, from layout.Layout
	list     *stepList // nil if the plan moves no bytes
}

// Init validates and compiles r, of whose arrays it uses only ElementBytes.
func (p *Plan) Init(r *Request, to, from *layout.Layout) (err error) {
	p.request, p.to, p.from, p.DstSpan, p.SrcSpan = *r, *to, *from, to.Span(), from.Span()
	r = &p.request
	r.Dst.Length, r.Src.Length, r.Operation.ElementBytes = math.MaxInt, math.MaxInt, r.Dst.ElementBytes
	if err := checkShapes(to, from); err != nil {
		return err
	}
	if r.ZeroPad {
		if p.DstSpan, err = getPaddedSpan(to); err != nil {
			return err
		}
	}
	if err := cmp.Or(checkSpanBytes("dst", p.DstSpan, r.Dst.ElementBytes), checkSpanBytes("src", p.SrcSpan, r.Src.ElementBytes)); err != nil {
		return err
	}
	if err := r.Validate(to, from); err != nil || to.Count() == 0 || r.Dst.ElementBytes == 0 {
		return err
	}
	trackedAxis := -1
	if r.Formula.Kind != 0 {
		r.Formula.Detach()
		trackedAxis = r.prepareOperands(to, from)
		r.operands.buffer = nil // the plan owns it
	}
	p.list = r.compileSteps(to, from, trackedAxis, false)
	if steps := p.list.steps; len(steps) == 1 && len(steps[0].nests) == 1 {
		n := &steps[0].nests[0]
		if n.program == nil && r.Operation.Converter == nil { // a plan needs no look-up, so a kernel is faster even on a few elements
			n.program = Compile(r.Pointers.GetTarget(), n.Loops, &r.Operation)
		}
		if n.program != nil {
			p.SingleCall, p.DstOrigin, p.SrcOrigin = n.program.GetSingleCall(), n.Dst, n.Src
		}
		if r.Formula.Kind == 0 {
			p.onlyNest = n
		}
	}
	return nil
}

// Run checks the arrays' lengths and executes p, which may be uninitialized.
func (p *Plan) Run(dst, src Array) error {
	switch {
	case p.from.Err() != nil:
		return fmt.Errorf("strided: %w: the plan is nil or a zero value, expected the result of its constructor", layout.ErrUnset)
	case dst.Length < p.to.Span():
		return NewBoundsError("dst", dst.Length, &p.to)
	case dst.Length < p.DstSpan:
		return newPaddingBoundsError(dst.Length, &p.to, p.DstSpan)
	case src.Length < p.SrcSpan:
		return NewBoundsError("src", src.Length, &p.from)
	case p.onlyNest != nil && !dst.Overlaps(src):
		p.onlyNest.execute(&p.request, dst.getAddress(p.onlyNest.Dst), src.getAddress(p.onlyNest.Src))
	case p.list != nil:
		r := p.request
		r.Dst, r.Src = dst, src
		p.list.execute(&r)
	}
	return nil
}

// String describes each nest of p, which may be uninitialized.
func (p *Plan) String() string {
	if p.from.Err() != nil {
		return "no plan"
	}
	r := &p.request
	var b strings.Builder
	fmt.Fprintf(&b, "%v to %v, %d-byte elements", p.from, p.to, r.Src.ElementBytes)
	if r.Operation.Converter != nil {
		fmt.Fprintf(&b, " converted to %d-byte elements", r.Dst.ElementBytes)
	}
	fmt.Fprintf(&b, ", %s kernels", r.Pointers.GetTarget().Kernels.Name)
	if p.list == nil {
		return b.String()
	}
	for _, step := range p.list.steps {
		if step.nests == nil {
			fmt.Fprintf(&b, "\n%v %d elements through tables of offsets", step.Kind, step.To.Count())
		}
		for _, n := range step.nests {
			if n.program == nil {
				fmt.Fprintf(&b, "\n%v %d elements in a plain loop", step.Kind, n.Count())
			} else {
				fmt.Fprintf(&b, "\n%v %s", step.Kind, n.program.Describe(r.WorkerLimit))
			}
		}
	}
	return b.String()
}
