package strided

import (
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// A Plan is a [Copy] that has been validated and planned, and can run on any slices that are long
// enough. Goroutines may share it.
type Plan[T any] struct{ plan run.Plan }

// NewPlan plans the copy from one layout to another. [Workers] and [ZeroPad] apply.
func NewPlan[T any](to, from layout.Layout, opts ...Option) (*Plan[T], error) {
	var r run.Request
	r.SetSlices[T](nil, nil)
	if err := r.Parse(opts, run.OptionWorkers|run.OptionZeroPad); err != nil {
		return nil, err
	}
	p := new(Plan[T])
	if err := p.plan.Init(&r, &to, &from); err != nil {
		return nil, err
	}
	return p, nil
}

// Run copies from src to dst. Each needs its layout's Span, and they may overlap.
func (p *Plan[T]) Run(dst, src []T) error {
	if p == nil {
		p = new(Plan[T])
	}
	if q := &p.plan; q.SingleCall != nil && len(dst) >= q.DstSpan && len(src) >= q.SrcSpan && !slicesOverlap(dst, src) {
		q.SingleCall.Kernel.Func(getAddress(dst, q.DstOrigin), getAddress(src, q.SrcOrigin), nil, &q.SingleCall.Args)
		return nil
	}
	return p.plan.Run(run.NewArray(dst), run.NewArray(src))
}

// String describes the loops, the tile and the kernel of each nest, for a dst that is aligned to a
// cache line and disjoint from src. Strides count bytes.
func (p *Plan[T]) String() string {
	if p == nil {
		p = new(Plan[T])
	}
	return p.plan.String()
}

// A ConvertPlan is a [Convert] that has been validated and planned, and can run on any slices that
// are long enough. Goroutines may share it.
type ConvertPlan[D, S Number] struct{ plan run.Plan }

// NewConvertPlan plans the conversion from one layout to another. It takes the options of [Convert],
// and copies their operands.
func NewConvertPlan[D, S Number](to, from layout.Layout, opts ...Option) (*ConvertPlan[D, S], error) {
	r := run.Request{Dst: run.NewArray[D](nil), Src: run.NewArray[S](nil)}
	if err := r.Parse(opts, run.OptionWorkers|run.OptionZeroPad|run.OptionConversion); err != nil {
		return nil, err
	}
	r.SetConversion(getNumberType[D](), getNumberType[S]())
	p := new(ConvertPlan[D, S])
	if err := p.plan.Init(&r, &to, &from); err != nil {
		return nil, err
	}
	return p, nil
}

// Run converts from src to dst. Each needs its layout's Span, and they may overlap.
func (p *ConvertPlan[D, S]) Run(dst []D, src []S) error {
	if p == nil {
		p = new(ConvertPlan[D, S])
	}
	return p.plan.Run(run.NewArray(dst), run.NewArray(src))
}

// String is [Plan.String] for a conversion.
func (p *ConvertPlan[D, S]) String() string {
	if p == nil {
		p = new(ConvertPlan[D, S])
	}
	return p.plan.String()
}
