package tensor_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/cpu"
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

var hostIsBigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// A generator draws the arguments of one call. All its tensors are views of one buffer, so that a
// comparison of the buffer finds any stray write.
type generator struct {
	*rand.Rand
	memory    []byte
	usedBytes int

	isAliased   bool // sources overlap destinations
	isPacked    bool // most layouts are row-major
	isConverted bool
	hasLongRows bool // in the next shape
	maxCount    int
	baseDType   tensor.DType
	formula     referenceFormula
	opts        []strided.Option
}

// forEachSeed runs a property on the host's profile, and on one whose caches are so small that the
// tensors are tiled and divided among workers.
func forEachSeed(t *testing.T, seedCount int, property func(t *testing.T, g *generator)) {
	if testing.Short() {
		seedCount /= 5
	}
	memory := testutil.NewGuardedBytes(t, 16<<20, testutil.GuardAtEnd)
	for seed := range seedCount {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), memory: memory}
			g.isAliased, g.isPacked, g.isConverted, g.maxCount = g.IntN(6) == 0, g.IntN(2) == 0, g.IntN(2) == 0, g.drawOneOf(30, 1000, 6000)
			if g.baseDType = tensor.DType(1 + g.IntN(int(tensor.Complex128))); !g.isConverted && g.IntN(8) == 0 {
				g.baseDType = tensor.Opaque(g.drawOneOf(0, 5, 12, 40))
			}
			g.hasLongRows = g.baseDType.Size() > 1 && g.IntN(10) == 0
			if seed%2 == 1 {
				useSmallCaches(t)
				g.opts = append(g.opts, strided.Workers(1+g.IntN(3)))
			}
			property(t, g)
		})
	}
}

func useSmallCaches(t *testing.T) {
	host := run.GetHostTarget()
	small := *host
	small.Profile = cpu.NewProfile(1<<10, 4<<10, 16<<10)
	small.BytesPerWorker = 2 << 10
	run.SetHostTarget(&small)
	t.Cleanup(func() { run.SetHostTarget(host) })
}

func (g *generator) drawOneOf[T any](values ...T) T { return values[g.IntN(len(values))] }

// drawShape returns a shape of at least minRank axes, often with a short last one.
func (g *generator) drawShape(minRank int) []int {
	if g.hasLongRows {
		g.hasLongRows = false
		return g.drawRowShape()
	}
	shape := make([]int, minRank+g.IntN(5-minRank))
	for axis := range shape {
		shape[axis] = 1 + g.IntN(g.drawOneOf(1, 4, 4, 9, 70, 900))
	}
	for intmath.Product(shape) > g.maxCount {
		axis := g.IntN(len(shape))
		shape[axis] = (shape[axis] + 1) / 2
	}
	if len(shape) > 0 && g.IntN(30) == 0 {
		shape[g.IntN(len(shape))] = 0
	}
	return shape
}

// drawRowShape returns a shape of many rows, which are long enough to be written one by one.
func (g *generator) drawRowShape() []int {
	g.isAliased, g.isPacked, g.isConverted = false, true, false
	rowLength := (100 + g.IntN(g.drawOneOf(300, 700, 2000))) / max(g.baseDType.Size(), 1)
	return g.drawOneOf([]int{50 + g.IntN(150), rowLength}, []int{1 + g.IntN(12), 20, rowLength}, []int{160, rowLength/3 + 1, 3})
}

func (g *generator) drawLayout(shape []int, isSource bool) layout.Layout {
	if len(shape) == 0 || slices.Contains(shape, 0) || g.isPacked && g.IntN(8) > 0 || g.IntN(4) == 0 {
		return layout.RowMajor(shape...)
	}
	axes, stride := make([]layout.Axis, len(shape)), g.drawOneOf(1, 1, 1, 2)
	blockedAxis := g.IntN(5 * len(shape))
	if blockedAxis < len(shape) {
		axes[blockedAxis].Modes, stride = []layout.Mode{{Size: 3, Stride: stride}}, 3*stride
	}
	for _, axis := range g.Perm(len(shape)) {
		mode := layout.Mode{Size: shape[axis], Stride: stride}
		if axis == blockedAxis {
			mode.Size = intmath.CeilDiv(mode.Size, 3)
		}
		if stride = stride*mode.Size + g.drawOneOf(0, 0, 0, 1); isSource && g.IntN(10) == 0 {
			mode.Stride = 0
		}
		axes[axis] = layout.Axis{Modes: append(axes[axis].Modes, mode), Length: shape[axis]}
	}
	l := layout.FromAxes(g.IntN(3), axes...)
	if g.IntN(3) == 0 {
		l = l.Flip(g.IntN(len(shape)))
	}
	return l
}

// drawDType returns a type that converts to, or for a destination from, every other one of the call.
func (g *generator) drawDType(isSource bool) tensor.DType {
	switch {
	case !g.isConverted || g.IntN(3) == 0:
		return g.baseDType
	case g.baseDType.IsComplex() && (!isSource || g.IntN(2) == 0):
		return g.drawOneOf(tensor.Complex64, tensor.Complex128)
	}
	return tensor.DType(1 + g.IntN(int(tensor.Float64)))
}

func (g *generator) drawTensor(shape []int, isSource bool) tensor.Tensor {
	return g.allocateTensor(g.drawDType(isSource), g.isConverted && g.IntN(4) == 0, g.drawLayout(shape, isSource), isSource)
}

// allocateTensor takes memory downward from a guard page, so a read past the first tensor faults.
func (g *generator) allocateTensor(dtype tensor.DType, isBigEndian bool, l layout.Layout, isSource bool) tensor.Tensor {
	byteCount, skippedBytes := l.Span()*dtype.Size(), g.usedBytes
	if isSource && g.isAliased {
		skippedBytes = g.IntN(g.usedBytes + 1)
	}
	for usedBytes := skippedBytes + byteCount + g.IntN(9); g.usedBytes < usedBytes; g.usedBytes++ {
		g.memory[len(g.memory)-1-g.usedBytes] = byte(g.Uint32())
	}
	end := len(g.memory) - skippedBytes
	return tensor.Tensor{DType: dtype, Layout: l, Data: g.memory[end-byteCount : end : end], BigEndian: isBigEndian}
}

// A referenceFormula multiplies by a power of two, which is exact in any arithmetic unless it overflows.
type referenceFormula struct {
	getFactor func(coordinate []int) float32 // nil without a formula
	truncate  bool
}

// drawFormula adds the options of a conversion whose formula is indexed by shape.
func (g *generator) drawFormula(shape []int) {
	if !g.isConverted || g.baseDType.IsComplex() {
		return
	}
	if g.formula.truncate = g.IntN(4) == 0; g.formula.truncate {
		g.opts = append(g.opts, strided.Truncate())
	}
	makeFactors := func(count int) []float32 {
		factors := make([]float32, count)
		for i := range factors {
			factors[i] = g.drawOneOf[float32](0.5, 1, -2, 4)
		}
		return factors
	}
	switch kind := g.IntN(6); {
	case kind == 0:
		l := g.drawLayout(shape, true)
		factors := makeFactors(l.Span())
		g.opts, g.formula.getFactor = append(g.opts, strided.Scale(factors, l)), func(c []int) float32 { return factors[l.At(c...)] }
	case kind <= 2 && len(shape) > 0:
		axis := g.IntN(len(shape))
		factors := makeFactors(g.drawOneOf(1, shape[axis]))
		g.opts = append(g.opts, strided.Affine(g.drawOneOf(axis, axis-len(shape)), factors, nil))
		g.formula.getFactor = func(c []int) float32 { return factors[c[axis]%len(factors)] }
	}
}

// An expectation is the contents that the generator's memory must have after a call.
type expectation struct {
	*generator
	original, expected []byte
	nanChecks          []func() // each accepts any NaN where one is expected
}

func (g *generator) newExpectation() *expectation {
	used := g.memory[len(g.memory)-g.usedBytes:]
	return &expectation{generator: g, original: slices.Clone(used), expected: slices.Clone(used)}
}

// getElement returns an element's bytes in a copy of the used memory.
func (e *expectation) getElement(contents []byte, t tensor.Tensor, coordinate []int) []byte {
	if t.DType.Size() == 0 {
		return nil
	}
	start := int(uintptr(run.NewArray(t.Data).Data) - uintptr(run.NewArray(e.memory[len(e.memory)-len(contents):]).Data))
	return contents[start+t.Layout.At(coordinate...)*t.DType.Size():][:t.DType.Size()]
}

func getComponentFormat(dtype tensor.DType) *testutil.NumberFormat {
	if dtype.IsComplex() {
		return testutil.NumberFormats[fmt.Sprint("float", 4*dtype.Size())]
	}
	return testutil.NumberFormats[dtype.String()]
}

func loadCode(f *testutil.NumberFormat, number []byte, isBigEndian bool) uint64 {
	if number = slices.Clone(number[:f.Size]); isBigEndian != hostIsBigEndian {
		slices.Reverse(number)
	}
	return f.LoadCode(number)
}

func storeCode(f *testutil.NumberFormat, number []byte, isBigEndian bool, code uint64) {
	if f.StoreCode(number, code); isBigEndian != hostIsBigEndian {
		slices.Reverse(number[:f.Size])
	}
}

// expectCopy records one element's copy. formulaCoordinate is nil if no formula applies.
func (e *expectation) expectCopy(dst tensor.Tensor, dstCoordinate []int, src tensor.Tensor, srcCoordinate, formulaCoordinate []int) {
	output, input := e.getElement(e.expected, dst, dstCoordinate), e.getElement(e.original, src, srcCoordinate)
	if dst.DType.IsOpaque() {
		copy(output, input)
		return
	}
	to, from, hasFormula := getComponentFormat(dst.DType), getComponentFormat(src.DType), e.formula.getFactor != nil && formulaCoordinate != nil
	clear(output)
	for component := range len(input) / from.Size {
		code, number := loadCode(from, input[component*from.Size:], src.BigEndian), output[component*to.Size:]
		if x := from.Decode(code); dst.DType != src.DType || hasFormula {
			if hasFormula {
				product := x.Float64() * float64(e.formula.getFactor(formulaCoordinate))
				if to.FitsFloat32() && from.FitsFloat32() {
					product = float64(float32(product))
				}
				x = testutil.NewNumber(product)
			}
			if code = to.Encode(x, e.formula.truncate); x.IsNaN {
				actual := e.getElement(e.memory[len(e.memory)-len(e.expected):], dst, dstCoordinate)[component*to.Size:]
				e.nanChecks = append(e.nanChecks, func() {
					if to.Decode(loadCode(to, number, dst.BigEndian)).IsNaN && to.Decode(loadCode(to, actual, dst.BigEndian)).IsNaN {
						copy(number[:to.Size], actual)
					}
				})
			}
		}
		storeCode(to, number, dst.BigEndian, code)
	}
}

func describeTensors(tensors ...tensor.Tensor) (descriptions []string) {
	for _, t := range tensors {
		descriptions = append(descriptions, fmt.Sprintf("%v (big-endian: %t) %v", t.DType, t.BigEndian, t.Layout))
	}
	return descriptions
}

func (e *expectation) requireMet(t *testing.T, err error, tensors ...tensor.Tensor) {
	require.NoError(t, err, describeTensors(tensors...))
	for _, acceptNaN := range e.nanChecks {
		acceptNaN()
	}
	for i, actual := range e.memory[len(e.memory)-len(e.expected):] {
		if actual != e.expected[i] {
			require.FailNow(t, "wrong byte", "byte %d of %d is %#x, expected %#x, originally %#x: %q", i, len(e.expected), actual, e.expected[i], e.original[i], describeTensors(tensors...))
		}
	}
}

// A guardedCase has a row-major source next to a guard page, and a destination at any alignment near another.
type guardedCase struct {
	*rand.Rand
	side                 testutil.GuardSide
	srcMemory, dstMemory []byte
	actual, expected     []byte // the destination and its surroundings
}

// forEachGuardedCase runs a property with the guards on each side, and mostly with small caches.
func forEachGuardedCase(t *testing.T, caseCount int, property func(c *guardedCase)) {
	if testing.Short() {
		caseCount /= 5
	}
	var cases []*guardedCase
	for _, side := range []testutil.GuardSide{testutil.GuardAtStart, testutil.GuardAtEnd} {
		c := &guardedCase{Rand: rand.New(rand.NewPCG(uint64(side), 2)), side: side}
		c.srcMemory, c.dstMemory = testutil.NewGuardedBytes(t, 1<<17, side), testutil.NewGuardedBytes(t, 1<<17, side)
		for i := range c.srcMemory {
			c.srcMemory[i] = byte(c.Uint32())
		}
		cases = append(cases, c)
	}
	for i := range caseCount {
		if i == caseCount/4 {
			useSmallCaches(t)
		}
		property(cases[i%2])
	}
}

func (c *guardedCase) sliceNearGuard(memory []byte, gapBytes, byteCount int) []byte {
	if c.side == testutil.GuardAtEnd {
		return memory[len(memory)-gapBytes-byteCount:][:byteCount]
	}
	return memory[gapBytes:][:byteCount]
}

func (c *guardedCase) newSource(elementBytes int, shape ...int) tensor.Tensor {
	l := layout.RowMajor(shape...)
	return tensor.Tensor{DType: tensor.Opaque(elementBytes), Layout: l, Data: c.sliceNearGuard(c.srcMemory, 0, l.Count()*elementBytes)}
}

// newDestination also returns the bytes in which the caller stores the expected result.
func (c *guardedCase) newDestination(elementBytes int, shape ...int) (dst tensor.Tensor, expected []byte) {
	l, gapBytes := layout.RowMajor(shape...), c.IntN(2)*c.IntN(64)
	byteCount := l.Count() * elementBytes
	c.actual = c.sliceNearGuard(c.dstMemory, 0, byteCount+128)
	c.expected = slices.Clone(c.actual)
	dst = tensor.Tensor{DType: tensor.Opaque(elementBytes), Layout: l, Data: c.sliceNearGuard(c.actual, gapBytes, byteCount)}
	return dst, c.sliceNearGuard(c.expected, gapBytes, byteCount)
}

func (c *guardedCase) drawWorkers() strided.Option { return strided.Workers(1 + c.IntN(4)/3) }

func (c *guardedCase) requireExpected(t *testing.T, err error, tensors ...tensor.Tensor) {
	require.NoError(t, err, describeTensors(tensors...))
	require.True(t, slices.Equal(c.expected, c.actual), describeTensors(tensors...))
}

// newTensor returns a dense tensor of rank 1, or of the given shape.
func newTensor[T tensor.Element](data []T, shape ...int) tensor.Tensor {
	if shape == nil {
		shape = []int{len(data)}
	}
	return tensor.FromSlice(data, layout.RowMajor(shape...))
}

// An invalidCall must fail before it writes to dst, which has 24 float32 elements.
type invalidCall struct {
	call     func(dst []float32) error
	expected error
	message  string
}

func requireRejected(t *testing.T, calls []invalidCall) {
	for _, c := range calls {
		dst := slices.Repeat([]float32{7}, 24)
		err := c.call(dst)
		require.ErrorIs(t, err, c.expected, c.message)
		require.ErrorContains(t, err, c.message)
		require.Equal(t, slices.Repeat([]float32{7}, 24), dst, c.message)
	}
}
