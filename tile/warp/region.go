package warp

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/layout"
)

const (
	// MaxLoops is the maximum number of loops in one kernel; a copy with more is split.
	MaxLoops = 16
	// MaxKernels is the maximum number of kernels that a copy is split into; one that needs more is rejected.
	MaxKernels = 1 << 14
	// WindowAlign divides the start of every [Window].
	WindowAlign = 256
)

// A region is a part of a copy that one loop nest describes. Its offsets and strides count units.
type region struct {
	unit     int // bytes: a power of two up to maxAccessBytes
	dst, src int
	loops    []nest.Loop          // by increasing destination stride
	orders   [ByNearest + 1][]int // the loop indices, in each Order
}

// A Window is the bytes of a buffer that a kernel may access. It ends on a multiple of 16, because a
// kernel reads whole aligned vectors; it writes only the elements of the copy.
type Window struct{ Start, End int }

// listRegions splits a copy into parts that each fit one kernel.
func (d *Device) listRegions(to, from layout.Layout, size int) ([]region, error) {
	if err := cmp.Or(d.check(), checkCopy(to, from, size)); err != nil {
		return nil, err
	}
	newLimitError := func() error {
		return fmt.Errorf("%w: the copy needs more than %d kernels of %d loops and %d bytes", ErrLimit, MaxKernels, MaxLoops, d.WindowBytes)
	}
	if nest.CountNests(to, from, MaxKernels) > MaxKernels {
		return nil, newLimitError()
	}
	var pending, done []region
	for _, n := range nest.ListNests(to, from, -1) {
		pending = append(pending, newRegion(n, size))
	}
	for len(pending) > 0 {
		if len(pending)+len(done) > MaxKernels {
			return nil, newLimitError()
		}
		r := pending[0]
		pending = pending[1:]
		if k := r.findLoopToSplit(d.WindowBytes); k >= 0 {
			pending = append(pending, r.splitLoop(k)...)
		} else {
			r.orders = [...][]int{r.sortLoops(getDstStride), r.sortLoops(getSrcStride), r.sortLoops(getMinStride)}
			done = append(done, r)
		}
	}
	return done, nil
}

func checkCopy(to, from layout.Layout, size int) error {
	if err := cmp.Or(to.Err(), from.Err()); err != nil {
		return fmt.Errorf("%w: %w", ErrLayout, err)
	}
	switch span := max(to.Span(), from.Span()); {
	case size < 1 || size > maxAccessBytes:
		return fmt.Errorf("%w: size = %d, expected elements of 1 to %d bytes", ErrInvalid, size, maxAccessBytes)
	case !slices.Equal(to.Dimensions(), from.Dimensions()):
		return fmt.Errorf("%w: the destination has shape %v and the source %v, expected equal shapes", ErrLayout, to.Dimensions(), from.Dimensions())
	case span > math.MaxInt/2/size:
		return fmt.Errorf("%w: the addresses of %d elements of %d bytes overflow an int", ErrLimit, span, size)
	case !to.IsInjective():
		return fmt.Errorf("%w: the destination %v is not injective", ErrLayout, to)
	}
	return nil
}

// newRegion expresses a nest in the widest unit that all its strides and offsets allow.
func newRegion(n nest.Nest, size int) region {
	run, loops := size, slices.Clone(n.Loops)
	if len(loops) > 0 && loops[0].Dst == 1 && loops[0].Src == 1 {
		run, loops = size*loops[0].N, loops[1:]
	}
	all := run | n.Dst*size | n.Src*size
	for _, l := range loops {
		all |= l.Dst*size | l.Src*size
	}
	unit := getAlignment(all, maxAccessBytes)
	for k, l := range loops {
		loops[k] = nest.Loop{N: l.N, Dst: l.Dst * size / unit, Src: l.Src * size / unit}
	}
	if run > unit {
		loops = slices.Insert(loops, 0, nest.Loop{N: run / unit, Dst: 1, Src: 1})
	}
	return region{unit: unit, dst: n.Dst * size / unit, src: n.Src * size / unit, loops: loops}
}

// getByteRanges returns the smallest ranges that contain the region's units.
func (r region) getByteRanges() (dst, src Window) {
	dstHigh, srcLow, srcHigh := r.dst, r.src, r.src
	for _, l := range r.loops {
		dstHigh += (l.N - 1) * l.Dst
		srcLow += (l.N - 1) * min(l.Src, 0)
		srcHigh += (l.N - 1) * max(l.Src, 0)
	}
	return Window{r.dst * r.unit, (dstHigh + 1) * r.unit}, Window{srcLow * r.unit, (srcHigh + 1) * r.unit}
}

func (r region) getWindows() (dst, src Window) {
	align := func(w Window) Window {
		return Window{w.Start &^ (WindowAlign - 1), intmath.RoundUp(w.End, maxAccessBytes)}
	}
	dst, src = r.getByteRanges()
	return align(dst), align(src)
}

// findLoopToSplit returns the loop to halve if r exceeds the limits of one kernel, and otherwise -1.
func (r region) findLoopToSplit(windowBytes int) int {
	dst, src := r.getWindows()
	var weight func(nest.Loop) int
	switch {
	case dst.End-dst.Start > windowBytes:
		weight = func(l nest.Loop) int { return (l.N - 1) * l.Dst }
	case src.End-src.Start > windowBytes:
		weight = func(l nest.Loop) int { return (l.N - 1) * intmath.Abs(l.Src) }
	case len(r.loops) > MaxLoops:
		weight = func(l nest.Loop) int { return getMinStride(l) / l.N } // short, and inner to neither side
	default:
		return -1
	}
	return slices.Index(r.loops, slices.MaxFunc(r.loops, func(a, b nest.Loop) int { return cmp.Compare(weight(a), weight(b)) }))
}

// splitLoop halves loop k at a multiple of a power of two, which keeps the alignment of the second half.
func (r region) splitLoop(k int) []region {
	l := r.loops[k]
	granularity := 1 << floorLog2(max(1, l.N/8))
	middle := intmath.CeilDiv(l.N/2, granularity) * granularity
	part := func(start, n int) region {
		loops := slices.Clone(r.loops)
		if loops[k].N = n; n == 1 {
			loops = slices.Delete(loops, k, k+1)
		}
		return region{unit: r.unit, dst: r.dst + start*l.Dst, src: r.src + start*l.Src, loops: loops}
	}
	return []region{part(0, middle), part(middle, l.N-middle)}
}

// sortLoops returns the loop indices by increasing key.
func (r region) sortLoops(key func(nest.Loop) int) []int {
	order := make([]int, len(r.loops))
	for k := range order {
		order[k] = k
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(key(r.loops[a]), key(r.loops[b])) })
	return order
}

func getDstStride(l nest.Loop) int { return l.Dst }

// getSrcStride ranks a broadcast loop last: it addresses no further memory.
func getSrcStride(l nest.Loop) int { return cmp.Or(intmath.Abs(l.Src), math.MaxInt) }

func getMinStride(l nest.Loop) int { return min(getDstStride(l), getSrcStride(l)) }

// forEachUnit calls visit with the destination offset of every unit.
func (r region) forEachUnit(visit func(dst int)) {
	if len(r.loops) == 0 {
		visit(r.dst)
		return
	}
	outer := r.loops[len(r.loops)-1]
	for i := range outer.N {
		region{dst: r.dst + i*outer.Dst, loops: r.loops[:len(r.loops)-1]}.forEachUnit(visit)
	}
}
