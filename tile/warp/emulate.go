package warp

import (
	"errors"
	"fmt"

	"github.com/strided/strided/internal/intmath"
)

// The errors that the emulator detects. A [Fault] wraps each of these but ErrSharedMemory.
var (
	// ErrWrittenTwice marks a second store to an element.
	ErrWrittenTwice = errors.New("an element is written twice")
	// ErrNeverWritten marks an element of the destination that no thread stores.
	ErrNeverWritten = errors.New("an element is never written")
	// ErrOutOfBounds marks an access outside its buffer, or a store to no element of the destination.
	ErrOutOfBounds = errors.New("an address is out of bounds")
	// ErrNoBarrier marks a shared read that no barrier separates from another thread's write, or
	// that follows no write at all.
	ErrNoBarrier = errors.New("shared memory is read with no barrier after its write")
	// ErrSharedMemory marks a stage larger than the device's shared memory.
	ErrSharedMemory = errors.New("too much shared memory")
)

// A Location is one instruction of one thread.
type Location struct {
	Kernel, Group, Warp, Lane int
	Step                      int // counts what [Kernel.Accesses] yields, from 0
}

// String describes the location.
func (l Location) String() string {
	return fmt.Sprintf("kernel %d, workgroup %d, warp %d, lane %d, step %d", l.Kernel, l.Group, l.Warp, l.Lane, l.Step)
}

// A Fault is an error that the plan would cause on a device.
type Fault struct {
	Err      error
	Location Location // zero for ErrNeverWritten
	Op       Op
	Address  int
}

// Error describes the fault and its location.
func (f *Fault) Error() string {
	if f == nil {
		return "warp: nil fault"
	}
	if errors.Is(f.Err, ErrNeverWritten) {
		return fmt.Sprintf("warp: %v: byte %d of the destination", f.Err, f.Address)
	}
	return fmt.Sprintf("warp: %v: %v: %v at byte %d", f.Err, f.Location, f.Op, f.Address)
}

// Unwrap returns the kind of fault, for [errors.Is].
func (f *Fault) Unwrap() error {
	if f == nil {
		return nil
	}
	return f.Err
}

// Emulate runs the plan on the CPU lane by lane, through an emulated shared memory, and counts
// every access. It stops at the first [Fault]. It reads src as it
// was before the call, so the slices may overlap.
func (p *Plan) Emulate(dst, src []byte) (Counts, error) {
	if err := p.check(); err != nil {
		return Counts{}, err
	}
	if len(dst) < p.DstBytes || len(src) < p.SrcBytes {
		return Counts{}, fmt.Errorf("%w: len(dst) = %d and len(src) = %d, expected at least %d and %d",
			ErrInvalid, len(dst), len(src), p.DstBytes, p.SrcBytes)
	}
	if err := p.checkSharedMemory(); err != nil {
		return Counts{}, err
	}
	e := emulator{device: &p.Device, dst: dst, state: make([]byteState, p.DstBytes), src: make([]byte, intmath.RoundUp(p.SrcBytes, maxAccessBytes))}
	copy(e.src, src)
	for _, k := range p.Kernels {
		k.region.forEachUnit(func(offset int) {
			for b := range k.Unit {
				e.state[offset*k.Unit+b] = unwritten
			}
		})
	}
	for kernelIndex, k := range p.Kernels {
		if err := e.run(kernelIndex, k); err != nil {
			return e.counts, err
		}
	}
	for address, state := range e.state {
		if state == unwritten {
			return e.counts, &Fault{Err: ErrNeverWritten, Op: GlobalStore, Address: address}
		}
	}
	return e.counts, nil
}

// Runnable returns nil if a device can safely run the plan: no schedule omits anything, and every
// stage fits.
func (p *Plan) Runnable() error {
	if err := p.check(); err != nil {
		return err
	}
	for _, k := range p.Kernels {
		if k.Schedule.Omit != 0 {
			return fmt.Errorf("%w: Omit = %d, expected 0: omissions are for the emulator only", ErrInvalid, k.Schedule.Omit)
		}
	}
	return p.checkSharedMemory()
}

func (p *Plan) checkSharedMemory() error {
	for _, k := range p.Kernels {
		if k.SharedBytes > p.Device.SharedBytes {
			return fmt.Errorf("warp: %w: the stage has %d bytes, expected at most Device.SharedBytes = %d", ErrSharedMemory, k.SharedBytes, p.Device.SharedBytes)
		}
	}
	return nil
}

// byteState is the state of one byte of the destination.
type byteState uint8

const (
	outsideCopy byteState = iota
	unwritten
	written
)

// The owner of a word of shared memory, the only thread that may read it, is its writer or one of these.
const (
	noOwner    = -1
	allThreads = -2
)

type emulator struct {
	device   *Device
	dst, src []byte
	state    []byteState
	shared   []byte
	owner    []int
	counts   Counts
}

func (e *emulator) run(kernelIndex int, k *Kernel) error {
	e.shared, e.owner = make([]byte, k.SharedBytes), make([]int, intmath.CeilDiv(k.SharedBytes, bankBytes))
	registerBytes := max(k.Load.Steps, k.Store.Steps) * maxAccessBytes
	registers := make([]byte, k.Threads*registerBytes)
	for group := range k.Groups {
		for word := range e.owner {
			e.owner[word] = noOwner
		}
		step := 0
		for a := range k.Accesses(group) {
			if a.Op == Barrier {
				e.applyBarrier()
			}
			for thread, address := range a.Addresses {
				if address == Idle || a.Op == Barrier {
					continue
				}
				if err := e.execute(k, a.Op, thread, address, registers[thread*registerBytes+a.registerOffset:][:a.Width]); err != nil {
					width := e.device.WarpWidth
					return &Fault{err, Location{kernelIndex, group, thread / width, thread % width, step}, a.Op, address}
				}
			}
			e.counts.add(e.device, a)
			step++
		}
	}
	return nil
}

func (e *emulator) applyBarrier() {
	for word, owner := range e.owner {
		if owner != noOwner {
			e.owner[word] = allThreads
		}
	}
}

func (e *emulator) execute(k *Kernel, op Op, thread, address int, register []byte) error {
	end := address + len(register)
	bounds := [...]Window{k.Load.Window, {0, len(e.state)}, {0, len(e.shared)}, {0, len(e.shared)}}[op]
	if address < bounds.Start || end > bounds.End {
		return ErrOutOfBounds
	}
	switch op {
	case GlobalLoad:
		copy(register, e.src[address:end])
	case GlobalStore:
		for b := address; b < end; b++ {
			if e.state[b] != unwritten {
				return [...]error{outsideCopy: ErrOutOfBounds, written: ErrWrittenTwice}[e.state[b]]
			}
			e.state[b] = written
		}
		copy(e.dst[address:end], register)
	case SharedLoad:
		for _, owner := range e.owner[address/bankBytes : intmath.CeilDiv(end, bankBytes)] {
			if owner != allThreads && owner != thread {
				return ErrNoBarrier
			}
		}
		copy(register, e.shared[address:end])
	default:
		for word := address / bankBytes; word < end/bankBytes; word++ {
			e.owner[word] = thread
		}
		copy(e.shared[address:end], register)
	}
	return nil
}
