package vulkan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tile/warp"
)

// A Plan is a copy compiled for a device. It runs any number of times, on any of the device's buffers.
type Plan struct {
	device *Device
	steps  []planStep // one, or two through an intermediate buffer
	// intermediate is nil in a cached plan, which allocates the buffer for each run.
	intermediate *Buffer
	isClosed     bool
}

type planStep struct {
	kind  nest.StepKind
	model warp.Plan
	*program
}

// Copy sets dst[to.At(c)] = src[from.At(c)] for every coordinate c, for elements of size bytes, 1
// to 16. It writes no other byte of dst. If dst is src, the source is read first.
//
// The first copy between two layouts compiles a shader. The device caches the last 32, and keeps
// no buffer for them.
func (d *Device) Copy(dst *Buffer, to layout.Layout, src *Buffer, from layout.Layout, size int) error {
	return d.runLocked(func() error {
		p, err := d.getOrCreatePlan(to, from, size)
		if err != nil {
			return err
		}
		return p.run(dst, src, p.recordDispatches)
	})
}

type planCacheEntry struct {
	to, from     layout.Layout
	elementBytes int
	plan         *Plan
}

const planCacheCapacity = 32

func (d *Device) getOrCreatePlan(to, from layout.Layout, elementBytes int) (*Plan, error) {
	entry := planCacheEntry{to: to, from: from, elementBytes: elementBytes}
	matches := func(e planCacheEntry) bool {
		return e.elementBytes == elementBytes && e.to.Equal(to) && e.from.Equal(from)
	}
	if i := slices.IndexFunc(d.planCache, matches); i >= 0 {
		entry = d.planCache[i]
		d.planCache = slices.Delete(d.planCache, i, i+1)
	} else {
		var err error
		if entry.plan, err = d.newPlan(to, from, elementBytes); err != nil {
			return nil, err
		}
	}
	if d.planCache = slices.Insert(d.planCache, 0, entry); len(d.planCache) > planCacheCapacity {
		d.planCache[planCacheCapacity].plan.free()
		d.planCache = slices.Delete(d.planCache, planCacheCapacity, len(d.planCache))
	}
	return entry.plan, nil
}

// NewPlan compiles the model's best plan for the copy that [Device.Copy] describes. If the copy goes
// through an intermediate buffer, the plan owns that buffer until [Plan.Close].
func (d *Device) NewPlan(to, from layout.Layout, size int) (plan *Plan, err error) {
	err = d.runLocked(func() error {
		p, err := d.newPlan(to, from, size)
		if err != nil {
			return err
		}
		if p.needsIntermediate() {
			if p.intermediate, err = p.allocateIntermediate(); err != nil {
				p.free()
				return err
			}
		}
		plan = p
		return nil
	})
	return plan, err
}

func (d *Device) newPlan(to, from layout.Layout, elementBytes int) (*Plan, error) {
	steps := []nest.Step{{Kind: nest.Direct, To: to, From: from}} // the model reports invalid layouts
	if cmp.Or(to.Err(), from.Err()) == nil && slices.Equal(to.Dimensions(), from.Dimensions()) {
		steps = nest.ListSteps(&to, &from, nil, false)
	}
	p := &Plan{device: d}
	for _, step := range steps {
		model, err := d.model.Plan(step.To, step.From, elementBytes)
		if err == nil {
			err = p.addStep(step.Kind, model, false)
		}
		if err != nil {
			p.free()
			return nil, err
		}
	}
	return p, nil
}

// Compile compiles a plan of the caller's choice, such as one that [Device.Model] ranked or made
// from a schedule.
func (d *Device) Compile(model *warp.Plan) (p *Plan, err error) {
	err = d.runLocked(func() error {
		p, err = d.compilePlan(model, false)
		return err
	})
	return p, err
}

// compilePlan compiles a plan of one step. If isTraced, its shaders record their accesses.
func (d *Device) compilePlan(model *warp.Plan, isTraced bool) (*Plan, error) {
	p := &Plan{device: d}
	if err := p.addStep(nest.Direct, model, isTraced); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Plan) addStep(kind nest.StepKind, model *warp.Plan, isTraced bool) error {
	if err := p.device.checkLimits(model); err != nil {
		return err
	}
	launches := make([]launch, len(model.Kernels))
	for i, k := range model.Kernels {
		launches[i] = launch{constants: listCopyConstants(k, isTraced), groupCount: k.Groups, dst: k.Store.Window, src: k.Load.Window}
	}
	program, err := p.device.newProgram(copyShader, launches)
	if err == nil {
		p.steps = append(p.steps, planStep{kind, *model, program})
	}
	return err
}

// checkLimits checks a plan, which may have been made for another device, against this one's limits.
func (d *Device) checkLimits(model *warp.Plan) error {
	if model == nil {
		return fmt.Errorf("%w: the plan is nil", ErrInvalid)
	}
	if err := model.Runnable(); err != nil {
		return err
	}
	for _, k := range model.Kernels {
		windowBytes := max(k.Load.Window.End-k.Load.Window.Start, k.Store.Window.End-k.Store.Window.Start)
		switch {
		case k.Threads > d.model.MaxThreads:
			return fmt.Errorf("%w: a workgroup has %d threads, expected at most maxComputeWorkGroupInvocations = %d", ErrLimit, k.Threads, d.model.MaxThreads)
		case k.SharedBytes > d.model.SharedBytes:
			return fmt.Errorf("%w: the stage has %d bytes, expected at most maxComputeSharedMemorySize = %d", ErrLimit, k.SharedBytes, d.model.SharedBytes)
		case windowBytes > d.model.WindowBytes:
			return fmt.Errorf("%w: a kernel spans %d bytes, expected at most maxStorageBufferRange = %d", ErrLimit, windowBytes, d.model.WindowBytes)
		}
	}
	return nil
}

func (p *Plan) needsIntermediate() bool { return p.steps[0].kind == nest.ToIntermediate }

func (p *Plan) allocateIntermediate() (*Buffer, error) {
	return p.device.allocate(p.steps[0].model.DstBytes, false)
}

// getDevice returns nil for a nil plan, which [Device.runLocked] rejects.
func (p *Plan) getDevice() *Device {
	if p == nil {
		return nil
	}
	return p.device
}

// String describes the kernels, their schedules and their modeled costs.
func (p *Plan) String() string {
	if p.getDevice() == nil {
		return "invalid plan: nil or zero"
	}
	var parts []string
	for _, step := range p.steps {
		parts = append(parts, step.model.String())
	}
	return strings.Join(parts, "\nthen, from that row-major array, ")
}

// Close frees the plan. Closing again, or after the device, does nothing.
func (p *Plan) Close() error {
	if d := p.getDevice(); d != nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		p.free()
	}
	return nil
}

func (p *Plan) free() {
	p.isClosed = true
	for _, step := range p.steps {
		step.free()
	}
	if p.intermediate != nil {
		p.intermediate.free()
	}
}

// Run executes the copy, as [Device.Copy] does.
func (p *Plan) Run(dst, src *Buffer) error {
	return p.getDevice().runLocked(func() error { return p.run(dst, src, p.recordDispatches) })
}

// MaxRepeats is the most runs that [Plan.Time] takes.
const MaxRepeats = 10000

// Time runs the copy repeats times, each after the one before has ended, and returns the mean time
// by the device's clock.
func (p *Plan) Time(dst, src *Buffer, repeats int) (mean time.Duration, err error) {
	err = p.getDevice().runLocked(func() error {
		if repeats < 1 || repeats > MaxRepeats {
			return fmt.Errorf("%w: repeats = %d, expected 1 to %d", ErrInvalid, repeats, MaxRepeats)
		}
		// The driver keeps the memory of the longest command buffer, so long ones are submitted in parts.
		const maxLaunchesPerSubmit = 1 << 14
		launchCount := 1
		for _, step := range p.steps {
			launchCount += len(step.launches)
		}
		batchSize, totalNanos := max(1, maxLaunchesPerSubmit/launchCount), 0.0
		for remaining := repeats; remaining > 0; remaining -= batchSize {
			nanos, err := p.device.measureNanos(func(record func()) error { return p.run(dst, src, record) }, func() {
				for range min(remaining, batchSize) {
					p.recordDispatches()
				}
			})
			if err != nil {
				return err
			}
			totalNanos += nanos
		}
		mean = time.Duration(totalNanos / float64(repeats))
		return nil
	})
	return mean, err
}

// run checks and binds the buffers, and submits the commands that record records.
func (p *Plan) run(dst, src *Buffer, record func()) (err error) {
	d, first, last := p.device, p.steps[0], p.steps[len(p.steps)-1]
	if p.isClosed {
		return fmt.Errorf("%w of the plan", ErrClosed)
	}
	if err := cmp.Or(d.checkBuffer("dst", dst, last.model.DstBytes), d.checkBuffer("src", src, first.model.SrcBytes)); err != nil {
		return err
	}
	if p.needsIntermediate() {
		intermediate := p.intermediate
		if intermediate == nil {
			if intermediate, err = p.allocateIntermediate(); err != nil {
				return err
			}
			defer intermediate.free()
		}
		last.bindBuffers(dst, intermediate, 0)
		dst = intermediate
	}
	srcStart := 0
	if to, from := first.getBoundingWindows(); dst == src && to.Start < from.End && from.Start < to.End {
		snapshot, err := d.allocate(from.End-from.Start, false)
		if err != nil {
			return err
		}
		defer snapshot.free()
		if err := d.copyBytes(snapshot, 0, src, from.Start, snapshot.size); err != nil {
			return err
		}
		src, srcStart = snapshot, from.Start
	}
	first.bindBuffers(dst, src, srcStart)
	return d.submit(record)
}

func (p *Plan) recordDispatches() {
	for _, step := range p.steps {
		for _, l := range step.launches {
			p.device.recordDispatch(l, 0, l.groupCount)
		}
	}
}
