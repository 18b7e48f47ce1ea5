package strided_test

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

// A generator draws the random inputs of the property tests.
type generator struct{ *rapid.T }

// newGenerator also draws the target: half the time the host, and otherwise any kernels that it can run,
// with caches so small that the drawn copies fall on both sides of every threshold.
func newGenerator(t *rapid.T) generator {
	gen := generator{t}
	if gen.drawIndex(2) == 1 {
		kernels, l2 := strided.KernelSetNames[gen.drawIndex(len(strided.KernelSetNames))], 256<<gen.drawIndex(9)
		l3 := l2 << gen.drawOneOf(0, 0, 3, 12)
		t.Logf("%s kernels, %d bytes of L2, %d of L3", kernels, l2, l3)
		t.Cleanup(strided.SetTargetForTest(kernels, l2, l3))
	}
	return gen
}

// drawIndex is uniform in [0, n), whereas rapid's integers are biased to the ends of their range. It still shrinks toward 0.
func (gen generator) drawIndex(n int) int {
	v := 0
	for range 2 {
		v += int(rapid.Uint32().Draw(gen.T, "") * 2654435761 >> 8)
	}
	return v % n
}

func (gen generator) drawOneOf(values ...int) int { return values[gen.drawIndex(len(values))] }

func (gen generator) drawOrder(rank int) []int {
	order := makeSequence[int](rank)
	for i := range order {
		j := i + gen.drawIndex(rank-i)
		order[i], order[j] = order[j], order[i]
	}
	return order
}

// drawElementBytes favors the element sizes that have kernels.
func (gen generator) drawElementBytes() int {
	return gen.drawOneOf(1, 2, 4, 8, 16, 1, 4, gen.drawOneOf(3, 6, 12), gen.drawOneOf(7, 20, 32))
}

// drawShape draws at most limit elements. Its lengths are above and below every tile width.
func (gen generator) drawShape(limit int) []int {
	shape := make([]int, gen.drawOneOf(2, 2, 2, 3, 3, 3, 4, 4, 1, 5, gen.drawIndex(13)))
	isHighRank := len(shape) > 5
	for _, axis := range gen.drawOrder(len(shape)) {
		n := gen.drawOneOf(1+gen.drawIndex(4), 1+gen.drawIndex(17), 1<<gen.drawIndex(8), 8<<gen.drawIndex(5)+gen.drawOneOf(-1, 1), 1+gen.drawIndex(150), 1+gen.drawIndex(1200))
		if isHighRank || n > limit {
			n = 1 + gen.drawIndex(min(limit, 4))
		}
		shape[axis], limit = n, limit/n
	}
	if len(shape) > 0 && gen.drawIndex(50) == 49 {
		shape[gen.drawIndex(len(shape))] = 0
	}
	return shape
}

// drawStorage draws the result of a constructor: packed, pitched or blocked.
func (gen generator) drawStorage(shape []int) layout.Layout {
	block := func() int { return gen.drawOneOf(4, 2, 3, 8, 16, 32, 5) }
	kind := gen.drawIndex(8)
	switch {
	case kind < 3:
		return layout.RowMajor(shape...)
	case kind == 3:
		return layout.ColumnMajor(shape...)
	case kind == 4 && len(shape) <= 3:
		return layout.Morton(shape...)
	case kind < 7 && len(shape) == 2:
		rows, cols, a, b := shape[0], shape[1], block(), block()
		pitch := gen.drawOneOf(0, 0, (max(rows, cols)+max(a, b))*max(a, b)+gen.drawIndex(9))
		return []layout.Layout{
			layout.RowMajorInterleaved(rows, cols, a, pitch), layout.ColumnMajorInterleaved(rows, cols, a, pitch),
			layout.RowMajorBlockLinear(rows, cols, a, b, pitch), layout.ColumnMajorBlockLinear(rows, cols, a, b, pitch),
		}[gen.drawIndex(4)]
	case kind < 7 && len(shape) == 4:
		dims := layout.Dims{N: shape[0], H: shape[1], W: shape[2], C: shape[3]}
		return []layout.Layout{layout.NCHW(dims), layout.NCxHWx(dims, block()), layout.CxRSKx(dims, block())}[gen.drawIndex(3)]
	}
	// Up to two axes are blocked, and the modes of all axes are stored in any order, some with gaps.
	axes := make([]layout.Axis, len(shape))
	var modes []*layout.Mode
	for i, axis := range gen.drawOrder(len(shape)) {
		n, a := shape[axis], &axes[axis]
		*a = layout.Axis{Modes: []layout.Mode{{Size: max(n, 1)}}, Length: n}
		if b := block(); i < 2 && n > 0 {
			*a = layout.Axis{Modes: []layout.Mode{{Size: b}, {Size: (n + b - 1) / b}}, Length: n, Padding: (b - n%b) % b}
		}
		for m := range a.Modes {
			modes = append(modes, &a.Modes[m])
		}
	}
	stride := 1
	for _, m := range gen.drawOrder(len(modes)) {
		stride += gen.drawOneOf(0, 0, 0, 0, 1, 3)
		modes[m].Stride = stride
		stride *= modes[m].Size
	}
	return layout.FromAxes(0, axes...)
}

const maxDrawnSpan = 1 << 17

// drawView applies a chain of views, which ends in the given shape, to a constructor. Only a source may repeat elements.
func (gen generator) drawView(shape []int, source bool) layout.Layout {
	l := gen.drawViewChain(shape, source, gen.drawOneOf(0, 1, 1, 2, 2, 3, 4))
	if l.Err() != nil || l.Capacity() > maxDrawnSpan+3*l.Count() { // a view that blocks cannot express, or one too large for a quick test
		return layout.RowMajor(shape...)
	}
	return l
}

// drawViewChain draws the last view first, and from it the shape that the rest of the chain must give.
func (gen generator) drawViewChain(shape []int, source bool, views int) layout.Layout {
	if views == 0 || len(shape) == 0 {
		return gen.drawStorage(shape)
	}
	axis := gen.drawIndex(len(shape))
	n := shape[axis]
	parent := func(lengths ...int) layout.Layout {
		return gen.drawViewChain(slices.Concat(shape[:axis], lengths, shape[axis+1:]), source, views-1)
	}
	switch kind := gen.drawIndex(12); {
	case kind < 2:
		return parent(n).Flip(axis)
	case kind < 4:
		before := gen.drawIndex(6)
		return parent(before+n+gen.drawIndex(6)).Slice(axis, before, before+n, 1)
	case kind == 4:
		step, before := 2+gen.drawIndex(4), gen.drawIndex(2)
		return parent(before+n*step).Slice(axis, before, before+n*step, step)
	case kind == 5:
		choices := 2 + gen.drawIndex(3)
		return parent(n, choices).Select(axis+1, gen.drawIndex(choices))
	case kind == 6 && n%2 == 0:
		return parent(n/2, 2).Reshape(shape...)
	case kind == 7 && source:
		return parent(1).Broadcast(shape...)
	case kind == 8 && source && axis < len(shape)-1 && !slices.Contains(shape, 0):
		last := len(shape) - 1
		longer := slices.Clone(shape[:last])
		longer[axis] += shape[last] - 1
		return gen.drawViewChain(longer, source, views-1).Window(axis, shape[last])
	}
	order := gen.drawOrder(len(shape))
	before := make([]int, len(shape))
	for k, from := range order {
		before[from] = shape[k]
	}
	return gen.drawViewChain(before, source, views-1).Transpose(order...)
}

func (gen generator) drawWorkers() []strided.Option {
	if n := gen.drawOneOf(0, 1, 2, 7); n > 0 {
		return []strided.Option{strided.Workers(n)}
	}
	return nil
}

// drawBuffer returns n random bytes within allocation. They are adjacent to a guard page, or have sentinels and any alignment.
func (gen generator) drawBuffer(n int, seed byte) (buffer, allocation []byte) {
	if guardSide := gen.drawIndex(3); guardSide < 2 {
		allocation = fillRandom(testutil.NewGuardedBytes(gen.T, n, testutil.GuardSide(guardSide)), seed)
		return allocation, allocation
	}
	const sentinels = 128
	allocation = fillRandom(make([]byte, n+3*sentinels), seed)
	return allocation[sentinels+gen.drawIndex(sentinels):][:n], allocation
}

// cloneBuffer returns a copy of allocation, and the part of that copy that corresponds to buffer.
func cloneBuffer(buffer, allocation []byte) (clonedBuffer, clonedAllocation []byte) {
	clonedAllocation = slices.Clone(allocation)
	return clonedAllocation[cap(allocation)-cap(buffer):][:len(buffer)], clonedAllocation
}

// checkProperty runs the same n cases every time, unless RAPID_SEED, RAPID_CHECKS or their flags are set.
func checkProperty(t *testing.T, n int, property func(*rapid.T)) {
	if testing.Short() {
		n /= 4
	}
	for variable, setting := range map[string][2]string{"RAPID_SEED": {"rapid.seed", "1"}, "RAPID_CHECKS": {"rapid.checks", strconv.Itoa(n)}} {
		if f := flag.Lookup(setting[0]); os.Getenv(variable) == "" && f.Value.String() == f.DefValue {
			require.NoError(t, f.Value.Set(setting[1]))
			defer func() { _ = f.Value.Set(f.DefValue) }()
		}
	}
	rapid.Check(t, property)
}

// copyReference defines Copy, for elements of size bytes and buffers that do not overlap.
func copyReference(size int, dst []byte, to layout.Layout, src []byte, from layout.Layout) {
	for c := range testutil.EnumerateCoordinates(to.Dimensions()) {
		copy(dst[to.At(c...)*size:][:size], src[from.At(c...)*size:])
	}
}

// makeSequence returns 0, 1, …, n−1.
func makeSequence[T uint8 | uint16 | uint32 | int32 | int | float32 | float64](n int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = T(i)
	}
	return values
}

// fillRandom fills b with bytes that depend only on seed, and returns it.
func fillRandom(b []byte, seed byte) []byte {
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(b) // never fails
	return b
}

// requireSameBytes names the first difference, where require.Equal would print both buffers.
func requireSameBytes(t require.TestingT, expected, actual []byte, message ...any) {
	if bytes.Equal(expected, actual) {
		return
	}
	require.Equal(t, len(expected), len(actual), message...)
	first := 0
	for expected[first] == actual[first] {
		first++
	}
	end := min(first+16, len(expected))
	t.Errorf("from byte %d of %d: expected % x, actual % x", first, len(expected), expected[first:end], actual[first:end])
	require.FailNow(t, "wrong bytes", message...)
}

// An elementCalls makes the generic calls for one size of element, on buffers of bytes.
type elementCalls interface {
	copy(dst []byte, to layout.Layout, src []byte, from layout.Layout, opts ...strided.Option) error
	run(dst []byte, to layout.Layout, src []byte, from layout.Layout, opts ...strided.Option) error
	permute(dst, src []byte, shape, order []int, opts ...strided.Option) error
	fill(dst []byte, to layout.Layout, value []byte, opts ...strided.Option) error
	interleave(dst []byte, planes [][]byte, opts ...strided.Option) error
	deinterleave(planes [][]byte, src []byte, opts ...strided.Option) error
}

// callsByElementBytes has a type for each size that has kernels of its own, and for a few that have none; each type
// takes long to compile. Byte arrays may be stored at any address.
var callsByElementBytes = map[int]elementCalls{
	1:  typedCalls[[1]byte]{},
	2:  typedCalls[[2]byte]{},
	3:  typedCalls[[3]byte]{},
	4:  typedCalls[[4]byte]{},
	6:  typedCalls[[6]byte]{},
	7:  typedCalls[[7]byte]{},
	8:  typedCalls[[8]byte]{},
	12: typedCalls[[12]byte]{},
	16: typedCalls[[16]byte]{},
	20: typedCalls[[20]byte]{},
	32: typedCalls[[32]byte]{},
}

type typedCalls[T any] struct{}

func (typedCalls[T]) castSlice(b []byte) []T {
	if len(b) == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&b[0])), len(b)/int(unsafe.Sizeof(*new(T))))
}

func (e typedCalls[T]) castPlanes(planes [][]byte) (all [][]T) {
	for _, p := range planes {
		all = append(all, e.castSlice(p))
	}
	return all
}

func (e typedCalls[T]) copy(dst []byte, to layout.Layout, src []byte, from layout.Layout, opts ...strided.Option) error {
	return strided.Copy(e.castSlice(dst), to, e.castSlice(src), from, opts...)
}

func (e typedCalls[T]) run(dst []byte, to layout.Layout, src []byte, from layout.Layout, opts ...strided.Option) error {
	plan, err := strided.NewPlan[T](to, from, opts...)
	if err != nil {
		return err
	}
	return plan.Run(e.castSlice(dst), e.castSlice(src))
}

func (e typedCalls[T]) permute(dst, src []byte, shape, order []int, opts ...strided.Option) error {
	if slices.Equal(order, []int{1, 0}) {
		return strided.Transpose(e.castSlice(dst), e.castSlice(src), shape[0], shape[1], opts...)
	}
	return strided.Permute(e.castSlice(dst), e.castSlice(src), shape, order, opts...)
}

func (e typedCalls[T]) fill(dst []byte, to layout.Layout, value []byte, opts ...strided.Option) error {
	return strided.Fill(e.castSlice(dst), to, e.castSlice(value)[0], opts...)
}

func (e typedCalls[T]) interleave(dst []byte, planes [][]byte, opts ...strided.Option) error {
	return strided.Interleave(e.castSlice(dst), e.castPlanes(planes), opts...)
}

func (e typedCalls[T]) deinterleave(planes [][]byte, src []byte, opts ...strided.Option) error {
	return strided.Deinterleave(e.castPlanes(planes), e.castSlice(src), opts...)
}

// getRowMajor returns the row-major layout of l's shape.
func getRowMajor(l layout.Layout) layout.Layout { return layout.RowMajor(l.Dimensions()...) }

// A viewKind is a view that needs a specific kernel, at any size.
type viewKind struct {
	name string
	size int                                // bytes in an element
	view func(rows, cols int) layout.Layout // about rows·cols elements
}

var viewKinds = func() (kinds []viewKind) {
	add := func(name string, view func(r, c int) layout.Layout, sizes ...int) {
		for _, size := range sizes {
			kinds = append(kinds, viewKind{name + "/e" + strconv.Itoa(size), size, view})
		}
	}
	add("transpose", func(r, c int) layout.Layout { return layout.ColumnMajor(r, c) }, 1, 2, 3, 4, 6, 8, 12, 16, 20)
	for _, n := range []int{2, 3, 4, 7, 12} {
		add("split"+strconv.Itoa(n), func(r, c int) layout.Layout { return layout.RowMajor(r, c/n, n).Transpose(0, 2, 1) }, 1, 4)
		add("merge"+strconv.Itoa(n), func(r, c int) layout.Layout { return layout.RowMajor(r, n, c/n).Transpose(0, 2, 1) }, 1, 2)
	}
	add("crop", func(r, c int) layout.Layout { return layout.RowMajor(r, c+5).Slice(1, 2, c+2, 1) }, 1, 4)
	add("short runs", func(r, c int) layout.Layout { return layout.RowMajor(r, c/10, 13).Slice(2, 0, 10, 1) }, 1, 4)
	add("reverse", func(r, c int) layout.Layout { return layout.RowMajor(r, c).Flip(1) }, 1, 3, 8)
	add("step", func(r, c int) layout.Layout { return layout.RowMajor(r, 2*c).Slice(1, 1, 2*c, 2) }, 1, 4)
	add("broadcast", func(r, c int) layout.Layout { return layout.RowMajor(r, 1).Broadcast(r, c) }, 1, 4)
	add("short axes", func(r, c int) layout.Layout {
		return layout.RowMajor(r, c/48, 2, 3, 2, 2, 2).Transpose(0, 6, 1, 4, 2, 5, 3)
	}, 2, 8)
	return kinds
}()

func mustParse(t *testing.T, text string) layout.Layout {
	l, err := layout.Parse(text)
	require.NoError(t, err)
	return l
}

const maxDrawnCount = 12000

// includePadding extends the window of each axis of l over its padding.
func includePadding(l layout.Layout) layout.Layout {
	offset, axes := l.Offset(), l.Axes()
	for i, a := range axes {
		axes[i] = layout.Axis{Modes: a.Modes, Start: a.Start - a.Lead, Length: a.Lead + a.Length + a.Padding}
		offset -= axes[i].At(a.Lead)
	}
	return layout.FromAxes(offset, axes...)
}

// countAllocatedBytes runs f with every pool emptied.
func countAllocatedBytes(f func()) int {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// listOffsets32 lists a view's offsets in row-major order. It is faster on large views than testutil.ListOffsets.
func listOffsets32(l layout.Layout) []int32 {
	list := []int32{int32(l.Offset())}
	for _, axis := range l.Axes() {
		steps := make([]int32, axis.Length)
		for i := range steps {
			steps[i] = int32(axis.At(i))
		}
		longer := make([]int32, 0, len(list)*len(steps))
		for _, offset := range list {
			for _, step := range steps {
				longer = append(longer, offset+step)
			}
		}
		list = longer
	}
	return list
}
