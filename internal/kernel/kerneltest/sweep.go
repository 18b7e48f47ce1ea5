// Package kerneltest sweeps an implementation of a kernel, real or simulated, against its
// reference: over its sizes, with padded strides and odd alignments, between guard pages.
package kerneltest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/testutil"
)

// A Buffer is the source or the destination of a call. It is the smallest slice that contains the accessed bytes.
type Buffer struct {
	Bytes   []byte
	Origin  int    // the index that the kernel's pointer addresses
	Allowed []bool // the bytes that the kernel may access
}

// Pointer returns the pointer argument of the kernel.
func (b Buffer) Pointer() unsafe.Pointer { return unsafe.Pointer(&b.Bytes[b.Origin]) }

// A Runner makes one call of a kernel. aux is nil, or the pointer that its family specifies.
type Runner func(dst, src Buffer, aux any, a *kernel.Args) error

// NewDirectRunner returns the Runner that calls f.
func NewDirectRunner(f kernel.Func) Runner {
	return func(dst, src Buffer, aux any, a *kernel.Args) error {
		pointer := src.Pointer()
		if aux != nil {
			pointer = reflect.ValueOf(aux).UnsafePointer()
		}
		f(dst.Pointer(), src.Pointer(), pointer, a)
		return nil
	}
}

// maxSampleBytes exceeds the size of every sample's buffers.
const maxSampleBytes = 4 << 20

// A Sweeper owns the guarded buffers in which kernels are tested, one at a time.
type Sweeper struct {
	// Granularity is the [kernel.Set.Granularity] of the kernels.
	Granularity int
	// MaxSampleCount limits the number of samples of each kernel, if it is not 0.
	MaxSampleCount int

	dst, src [2][]byte // by testutil.GuardSide
}

// NewSweeper returns a Sweeper whose buffers are freed when t ends. With -short it runs few samples.
func NewSweeper(t testutil.T) *Sweeper {
	sweeper := new(Sweeper)
	for _, side := range []testutil.GuardSide{testutil.GuardAtStart, testutil.GuardAtEnd} {
		sweeper.dst[side], sweeper.src[side] = testutil.NewGuardedBytes(t, maxSampleBytes, side), testutil.NewGuardedBytes(t, maxSampleBytes, side)
	}
	if testing.Short() {
		sweeper.MaxSampleCount = 6
	}
	return sweeper
}

// Sweep returns an error for the first difference between run and the reference of spec.
//
// Each sample runs once after a guard page and once before one. The source's bytes are
// labeled with their offsets, a part in each run, so each byte of the result is traced to its origin.
func (sweeper *Sweeper) Sweep(spec *kernel.Spec, run Runner) error {
	g := sampleGenerator{spec, rand.New(rand.NewPCG(3, uint64(len(spec.Name)))), max(sweeper.Granularity, 1)}
	samples := g.listSamples()
	if len(samples) == 0 {
		return fmt.Errorf("%s: there are no samples of family %d", spec.Name, spec.Family)
	}
	if sweeper.MaxSampleCount > 0 && len(samples) > sweeper.MaxSampleCount {
		g.Shuffle(len(samples), func(i, j int) { samples[i], samples[j] = samples[j], samples[i] })
		samples = samples[:sweeper.MaxSampleCount]
	}
	for _, drawSample := range samples {
		s := drawSample()
		for _, side := range []testutil.GuardSide{testutil.GuardAtStart, testutil.GuardAtEnd} {
			if err := sweeper.checkSample(spec, run, s, side); err != nil {
				return fmt.Errorf("%s on %s: %w", spec.Name, s.name, err)
			}
		}
	}
	return nil
}

// initialByte fills dst before a call.
const initialByte = 0xa5

func (sweeper *Sweeper) checkSample(spec *kernel.Spec, run Runner, s sample, side testutil.GuardSide) error {
	dst, withMargin := sliceAtGuard(sweeper.dst[side], s.writes, side)
	src, _ := sliceAtGuard(sweeper.src[side], s.reads, side)
	labelBytes(src.Bytes, side)
	aux := s.aux
	if spec.Converts() {
		aux = fillNumbers(spec.Operation, s, src)
	}
	var results [2][]byte
	for i, run := range []Runner{NewDirectRunner(NewReference(spec)), run} {
		copy(withMargin, bytes.Repeat([]byte{initialByte - byte(side)}, len(withMargin)))
		if spec.Family.ReadsDst() {
			labelBytes(dst.Bytes, side)
		}
		var partialLines *kernel.PartialLineBuffer
		if spec.Family == kernel.Flush {
			partialLines = &kernel.PartialLineBuffer{Lines: make([][line]byte, flushSlotCount), Ends: make([]uintptr, flushSlotCount), FirstSlot: firstFlushSlot}
			aux = partialLines
		}
		for _, a := range s.calls {
			if err := run(dst, src, aux, &a); err != nil {
				return err
			}
		}
		if partialLines != nil {
			partialLines.Drain(dst.Pointer())
		}
		if spec.Converts() {
			mergeNaNs(spec.Operation, s, dst)
		}
		results[i] = slices.Clone(withMargin)
	}
	return CompareBytes(results[0], results[1])
}

func labelBytes(b []byte, side testutil.GuardSide) {
	for i := range b {
		b[i] = byte(i + i>>8*(37+int(side))) // the two runs together give 16 bits of i
	}
}

// sliceAtGuard returns the smallest buffer at one side of pages that contains the spans, and the same
// with a margin on the other side.
func sliceAtGuard(pages []byte, spans []span, side testutil.GuardSide) (b Buffer, withMargin []byte) {
	low, high := 0, 1
	for _, s := range spans {
		low, high = min(low, s.offset), max(high, s.offset+s.size)
	}
	n := high - low
	b = Buffer{Bytes: pages[:n], Origin: -low, Allowed: make([]bool, n)}
	if withMargin = pages[:n+2*line]; side == testutil.GuardAtEnd {
		b.Bytes, withMargin = pages[len(pages)-n:], pages[len(pages)-len(withMargin):]
	}
	for _, s := range spans {
		for i := range s.size {
			b.Allowed[s.offset-low+i] = true
		}
	}
	return b, withMargin
}

// CompareBytes returns an error for the first byte that differs. The lengths must be equal.
func CompareBytes(expected, actual []byte) error {
	if bytes.Equal(expected, actual) {
		return nil
	}
	i := 0
	for expected[i] == actual[i] {
		i++
	}
	return fmt.Errorf("byte %d of %d is %#02x, expected %#02x", i, len(expected), actual[i], expected[i])
}
