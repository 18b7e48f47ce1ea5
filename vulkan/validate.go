package vulkan

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/tile/warp"
)

// A Report counts what validation compared.
type Report struct {
	Kernels, Workgroups int
	Threads             int64 // whose warp and lane indices matched
	Accesses            int64 // whose kind, width and address matched
	Bytes               int64 // of the destination, gaps included
}

// Add adds the counts of another report.
func (r *Report) Add(other Report) {
	if r == nil {
		return
	}
	*r = Report{r.Kernels + other.Kernels, r.Workgroups + other.Workgroups, r.Threads + other.Threads, r.Accesses + other.Accesses, r.Bytes + other.Bytes}
}

// A Mismatch is the first access in which a thread differs from the model. It matches [ErrMismatch].
type Mismatch struct {
	Location      warp.Location
	Model, Device string // what each did, with its address
}

// Error describes the location and both accesses.
func (m *Mismatch) Error() string {
	if m == nil {
		return ErrMismatch.Error()
	}
	return fmt.Sprintf("%v: %v: the model has %s, and the device %s", ErrMismatch, m.Location, m.Model, m.Device)
}

// Unwrap returns [ErrMismatch].
func (m *Mismatch) Unwrap() error { return ErrMismatch }

// MaxValidateBytes is the longest buffer that [Device.Validate] takes, since it emulates every lane.
const MaxValidateBytes = 256 << 20

// Validate compares the device with the emulator, on random data. The shader computes its own addresses
// and records them with its warp and lane indices, and each must equal the emulator's. Then the
// shader runs as it does in [Plan.Run], and every byte of its result must equal the emulator's too.
func (d *Device) Validate(model *warp.Plan) (report Report, err error) {
	err = d.runLocked(func() error {
		v := validation{Device: d, plan: model, accesses: (*warp.Kernel).Accesses}
		err := v.run()
		report = v.report
		return err
	})
	return report, err
}

type validation struct {
	*Device
	plan     *warp.Plan
	accesses func(*warp.Kernel, int) iter.Seq[warp.Access] // the model's side of the comparison
	dst, src *Buffer
	report   Report
}

func (v *validation) run() (err error) {
	if err := v.checkLimits(v.plan); err != nil {
		return err
	}
	if size := max(v.plan.DstBytes, v.plan.SrcBytes); size > MaxValidateBytes {
		return fmt.Errorf("%w: the plan needs a buffer of %d bytes, expected at most MaxValidateBytes = %d", ErrInvalid, size, MaxValidateBytes)
	}
	const guardBytes = 64 // detects a write just past the end
	before, src := make([]byte, v.plan.DstBytes+guardBytes), make([]byte, v.plan.SrcBytes)
	random := rand.NewChaCha8([32]byte{})
	_, _ = random.Read(before) // never fails
	_, _ = random.Read(src)
	expected := slices.Clone(before)
	if _, err := v.plan.Emulate(expected, src); err != nil {
		return err
	}

	if v.dst, err = v.allocate(len(before), false); err != nil {
		return err
	}
	defer v.dst.free()
	if v.src, err = v.allocate(len(src), false); err != nil {
		return err
	}
	defer v.src.free()
	if err := v.src.upload(0, src); err != nil {
		return err
	}
	if err := v.compareTraces(); err != nil {
		return err
	}
	return v.compareResults(before, expected)
}

func (v *validation) compareResults(before, expected []byte) error {
	p, err := v.compilePlan(v.plan, false)
	if err != nil {
		return err
	}
	defer p.free()
	if err := v.dst.upload(0, before); err != nil {
		return err
	}
	if err := p.run(v.dst, v.src, p.recordDispatches); err != nil {
		return err
	}
	actual := before
	if err := v.dst.download(0, actual); err != nil {
		return err
	}
	for i := range actual {
		if actual[i] != expected[i] {
			return fmt.Errorf("%w: the device's result differs from the emulator's at byte %d: got %#02x, expected %#02x", ErrMismatch, i, actual[i], expected[i])
		}
	}
	v.report.Bytes = int64(len(actual))
	return nil
}

// A traceEntry is one access of a thread. A thread's first entry is instead a header: its
// warp<<16 | lane, and its access count.
type traceEntry struct{ tag, value uint32 }

// getTraceLength bounds a thread's accesses: loads, stage writes, the barrier, reads and stores.
func getTraceLength(k *warp.Kernel) int {
	return k.Load.Steps*(1+k.Load.Vector/k.ContiguousUnits) + 1 + k.Store.Steps*(k.Store.Vector+1) + 4*intmath.CeilDiv(k.Store.Runs*k.Store.Vector, k.Threads)
}

func (v *validation) compareTraces() error {
	const batchEntries = 1 << 20
	lengths, capacity := make([]int, len(v.plan.Kernels)), 0
	for i, k := range v.plan.Kernels {
		lengths[i] = getTraceLength(k)
		entriesPerGroup := k.Threads * (lengths[i] + 1)
		capacity = max(capacity, entriesPerGroup*max(1, min(k.Groups, batchEntries/entriesPerGroup)))
	}
	p, err := v.compilePlan(v.plan, true)
	if err != nil {
		return err
	}
	defer p.free()
	trace, err := v.allocate(capacity*int(unsafe.Sizeof(traceEntry{})), true)
	if err != nil {
		return err
	}
	defer trace.free()
	entries := unsafe.Slice((*traceEntry)(unsafe.Pointer(unsafe.SliceData(trace.mapped))), capacity)
	for kernelIndex, l := range p.steps[0].launches {
		v.bindDescriptor(l.descriptorSet, v.dst, l.dst, dstBinding)
		v.bindDescriptor(l.descriptorSet, v.src, l.src, srcBinding)
		v.bindDescriptor(l.descriptorSet, trace, warp.Window{End: trace.size}, traceBinding)
		entriesPerGroup := v.plan.Kernels[kernelIndex].Threads * (lengths[kernelIndex] + 1)
		for first := 0; first < l.groupCount; first += capacity / entriesPerGroup {
			end := min(l.groupCount, first+capacity/entriesPerGroup)
			clear(entries)
			if err := v.submit(func() { v.recordDispatch(l, first, end) }); err != nil {
				return err
			}
			for group := first; group < end; group++ {
				if err := v.compareGroup(kernelIndex, group, entries[(group-first)*entriesPerGroup:][:entriesPerGroup]); err != nil {
					return err
				}
			}
		}
		v.report.Kernels++
	}
	return nil
}

func (v *validation) compareGroup(kernelIndex, group int, entries []traceEntry) error {
	k, width := v.plan.Kernels[kernelIndex], v.plan.Device.WarpWidth
	step := 0
	newMismatch := func(thread int, model, device fmt.Stringer) error {
		return &Mismatch{warp.Location{Kernel: kernelIndex, Group: group, Warp: thread / width, Lane: thread % width, Step: step}, model.String(), device.String()}
	}
	remaining := slices.Collect(slices.Chunk(entries, len(entries)/k.Threads))
	for thread, trace := range remaining {
		header := trace[0]
		if model, device := (laneID{thread / width, thread % width}), (laneID{int(header.tag >> 16), int(header.tag & 0xffff)}); model != device {
			return newMismatch(thread, model, device)
		}
		remaining[thread] = trace[1:min(uint32(len(trace)), header.value+1)]
	}
	popEvent := func(thread int) (e event) {
		if len(remaining[thread]) > 0 {
			e, remaining[thread] = decodeEntry(k, remaining[thread][0]), remaining[thread][1:]
		}
		return e
	}
	for a := range v.accesses(k, group) {
		for thread, address := range a.Addresses {
			if address == warp.Idle {
				continue
			}
			if model, device := (event{true, a.Op, a.Width, address}), popEvent(thread); model != device {
				return newMismatch(thread, model, device)
			}
			v.report.Accesses++
		}
		step++
	}
	for thread := range remaining {
		if extra := popEvent(thread); extra.isPresent {
			return newMismatch(thread, event{}, extra)
		}
	}
	v.report.Workgroups++
	v.report.Threads += int64(k.Threads)
	return nil
}

type laneID struct{ warp, lane int }

func (s laneID) String() string {
	return fmt.Sprintf("this thread as lane %d of warp %d", s.lane, s.warp)
}

// An event is one thread's part in an access.
type event struct {
	isPresent      bool
	op             warp.Op
	width, address int
}

func decodeEntry(k *warp.Kernel, e traceEntry) event {
	op := warp.Op(e.tag >> 8)
	start := 0
	switch op {
	case warp.GlobalLoad:
		start = k.Load.Window.Start
	case warp.GlobalStore:
		start = k.Store.Window.Start
	}
	return event{true, op, int(e.tag & 0xff), start + int(int32(e.value))}
}

func (e event) String() string {
	switch {
	case !e.isPresent:
		return "no further access"
	case e.op == warp.Barrier:
		return "a barrier"
	}
	return fmt.Sprintf("a %d-byte %v at address %d", e.width, e.op, e.address)
}
