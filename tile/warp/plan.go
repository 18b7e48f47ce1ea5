package warp

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/strided/strided/layout"
)

// A Plan is the kernels that set dst[to.At(c)] = src[from.At(c)] for every coordinate c. Most
// copies take one; remainder blocks and very large buffers take more, and an empty copy none.
type Plan struct {
	Device             Device
	Kernels            []*Kernel
	DstBytes, SrcBytes int // the lengths that the buffers need
}

func (d Device) newPlan(to, from layout.Layout, size int) *Plan {
	return &Plan{Device: d, DstBytes: to.Span() * size, SrcBytes: from.Span() * size}
}

// Plan returns the plan of least modeled cost for a copy of elements of size bytes, 1 to 16.
func (d Device) Plan(to, from layout.Layout, size int) (*Plan, error) {
	plans, err := d.Rank(to, from, size, 1)
	if err != nil {
		return nil, err
	}
	return plans[0], nil
}

// Rank returns up to n plans for a copy, by increasing modeled cost. It times nothing.
func (d Device) Rank(to, from layout.Layout, size, n int) ([]*Plan, error) {
	if n < 1 {
		return nil, fmt.Errorf("%w: n = %d, expected at least 1 plan", ErrInvalid, n)
	}
	regions, err := d.listRegions(to, from, size)
	if err != nil {
		return nil, err
	}
	// The parts of a split copy mostly have the same loops, and so the same schedules.
	schedulesByLoops, ranked, count := map[string][]Schedule{}, make([][]Schedule, len(regions)), 1
	for i, r := range regions {
		key := fmt.Sprint(r.unit, r.dst*r.unit%WindowAlign, r.src*r.unit%WindowAlign, r.loops)
		if schedulesByLoops[key] == nil {
			schedulesByLoops[key] = d.searchSchedules(r, n)
		}
		ranked[i], count = schedulesByLoops[key], max(count, len(schedulesByLoops[key]))
	}
	plans := make([]*Plan, count)
	for rank := range plans {
		plans[rank] = d.newPlan(to, from, size)
		for i, r := range regions {
			if err := plans[rank].addKernel(r, ranked[i][min(rank, len(ranked[i])-1)]); err != nil {
				return nil, err
			}
		}
	}
	return plans, nil
}

// PlanWith returns the plan that follows a schedule of the caller's. It accepts one that would fault
// on a device, so that [Plan.Emulate] can report the fault.
func (d Device) PlanWith(to, from layout.Layout, size int, s Schedule) (*Plan, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	regions, err := d.listRegions(to, from, size)
	if err != nil {
		return nil, err
	}
	p := d.newPlan(to, from, size)
	for _, r := range regions {
		if err := p.addKernel(r, s); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Plan) addKernel(r region, s Schedule) error {
	k, err := p.Device.fitSchedule(r, s)
	p.Kernels = append(p.Kernels, k)
	return err
}

// check returns an error unless p has a valid device, and kernels as the planner made them.
func (p *Plan) check() error {
	if p == nil {
		return fmt.Errorf("%w: the plan is nil", ErrInvalid)
	}
	if err := p.Device.check(); err != nil {
		return err
	}
	if p.DstBytes < 0 || p.SrcBytes < 0 {
		return fmt.Errorf("%w: DstBytes = %d and SrcBytes = %d, expected at least 0 each", ErrInvalid, p.DstBytes, p.SrcBytes)
	}
	for i, k := range p.Kernels {
		if !k.isPlanned() || k.Schedule.check() != nil {
			return fmt.Errorf("%w: Kernels[%d] is not a result of Plan, Rank or PlanWith", ErrInvalid, i)
		}
		if original, err := p.Device.fitSchedule(k.region, k.Schedule); err != nil || !reflect.DeepEqual(k, original) {
			return cmp.Or(err, fmt.Errorf("%w: Kernels[%d] was modified; use PlanWith for another schedule", ErrInvalid, i))
		}
		if dst, src := k.region.getByteRanges(); dst.End > p.DstBytes || src.End > p.SrcBytes {
			return fmt.Errorf("%w: DstBytes = %d and SrcBytes = %d, expected at least %d and %d for Kernels[%d]", ErrInvalid, p.DstBytes, p.SrcBytes, dst.End, src.End, i)
		}
	}
	return nil
}

// Cycles returns the modeled time of the plan, in clock cycles of the device, or 0 for an invalid plan.
func (p *Plan) Cycles() float64 {
	if p.check() != nil {
		return 0
	}
	total := 0.0
	for _, k := range p.Kernels {
		total += p.Device.estimateCycles(k, p.Device.sampleAccesses(k))
	}
	return total
}

// String describes the first few kernels: their loops, schedules and costs.
func (p *Plan) String() string {
	if err := p.check(); err != nil {
		return "invalid plan: " + err.Error()
	}
	const maxKernelsShown = 4
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s, about %.0f cycles", p.Device.Name, formatCount(len(p.Kernels), "kernel"), p.Cycles())
	for index, k := range p.Kernels[:min(len(p.Kernels), maxKernelsShown)] {
		fmt.Fprintf(&b, "\nkernel %d: %s of %d threads, units of %s", index, formatCount(k.Groups, "workgroup"), k.Threads, formatCount(k.Unit, "byte"))
		writeRow := func(label, format string, args ...any) {
			fmt.Fprintf(&b, "\n  %-13s"+format, append([]any{label}, args...)...)
		}
		for _, l := range k.Loops {
			writeRow("loop", "%d in tiles of %d, destination stride %d, source stride %d", l.N, l.Extent, l.Dst, l.Src)
		}
		writeRow("schedule", "%v", k.Schedule)
		if !k.Schedule.Direct {
			writeRow("stage", "%d bytes", k.SharedBytes)
		}
		var counts Counts
		for a := range k.Accesses(k.findTypicalGroup()) {
			counts.add(&p.Device, a)
		}
		for _, op := range []Op{GlobalLoad, SharedStore, SharedLoad, GlobalStore} {
			if t := counts[op]; t.Requests > 0 {
				writeRow(op.String(), "%s and %s in a workgroup, %.2f × minimum",
					formatCount(t.Requests, "request"), formatCount(t.Cost, op.CostUnit()), t.Ratio())
			}
		}
	}
	if rest := len(p.Kernels) - maxKernelsShown; rest > 0 {
		fmt.Fprintf(&b, "\nand %d more", rest)
	}
	return b.String()
}

func formatCount(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
