package strided_test

import (
	"fmt"
	"log"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

// A plan is validated and compiled once, and then runs on any slices that are long enough.
func ExampleNewPlan() {
	plan, err := strided.NewPlan[int](layout.ColumnMajor(2, 2), layout.RowMajor(2, 2))
	if err != nil {
		log.Fatal(err)
	}
	batch := []int{1, 2, 3, 4, 5, 6, 7, 8}
	dst := make([]int, len(batch))
	for offset := 0; offset < len(batch); offset += 4 {
		if err := plan.Run(dst[offset:], batch[offset:]); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(dst)
	// Output: [1 3 2 4 5 7 6 8]
}

// The first line names the layouts. The rest depends on the CPU.
func ExamplePlan_String() {
	plan, err := strided.NewPlan[float32](layout.RowMajor(64, 48), layout.ColumnMajor(64, 48))
	if err != nil {
		log.Fatal(err)
	}
	summary, _, _ := strings.Cut(plan.String(), ", "+strided.ISA()+" kernels\n")
	fmt.Println(summary)
	// Output: (64,48):(1,64) to (64,48):(48,1), 4-byte elements
}

func TestPlanRunsAtAnyOffset(t *testing.T) {
	plan, err := strided.NewPlan[uint16](layout.RowMajor(20, 33), layout.ColumnMajor(20, 33))
	require.NoError(t, err)
	src := makeSequence[uint16](800)
	for k := range 70 {
		actual, expected := make([]uint16, 800), make([]uint16, 800)
		for i := range 20 * 33 {
			expected[k+i] = src[2*k+i%33*20+i/33]
		}
		require.NoError(t, plan.Run(actual[k:], src[2*k:]))
		require.Equal(t, expected, actual)
	}
}

func TestPlanStringDependsOnLayouts(t *testing.T) {
	describe := func(from layout.Layout) string {
		plan, err := strided.NewPlan[float32](getRowMajor(from), from)
		require.NoError(t, err)
		return plan.String()
	}
	assert.NotEmpty(t, describe(layout.RowMajor(0)))
	assert.NotEqual(t, describe(layout.RowMajor(300, 500)), describe(layout.ColumnMajor(300, 500)))
}

func TestMismatchedBlocksUseIntermediate(t *testing.T) {
	to, from := layout.RowMajorBlockLinear(300, 290, 7, 7, 0), layout.ColumnMajorBlockLinear(300, 290, 8, 8, 0)
	src := fillRandom(make([]byte, from.Capacity()), 1)
	expected := make([]byte, to.Capacity())
	copyReference(1, expected, to, src, from)

	plan, err := strided.NewPlan[byte](to, from)
	require.NoError(t, err)
	assert.Contains(t, plan.String(), "row-major array")
	for name, call := range map[string]func(dst []byte) error{
		"Run":  func(dst []byte) error { return plan.Run(dst, src) },
		"Copy": func(dst []byte) error { return strided.Copy(dst, to, src, from) },
	} {
		actual := make([]byte, len(expected))
		require.NoError(t, call(actual))
		requireSameBytes(t, expected, actual, name)
	}
}

// A pooled intermediate buffer would hide pointers from the garbage collector.
func TestPointerElementsUseNoIntermediate(t *testing.T) {
	to, from := layout.RowMajorBlockLinear(60, 60, 7, 7, 0), layout.ColumnMajorBlockLinear(60, 60, 8, 8, 0)
	src, dst := make([]string, from.Capacity()), make([]string, to.Capacity())
	for i := range src {
		src[i] = strconv.Itoa(i)
	}
	plan, err := strided.NewPlan[string](to, from)
	require.NoError(t, err)
	assert.NotContains(t, plan.String(), "row-major array")
	require.NoError(t, plan.Run(dst, src))
	for c := range testutil.EnumerateCoordinates(to.Dimensions()) {
		require.Equal(t, src[from.At(c...)], dst[to.At(c...)])
	}
}

func TestPlanIsSafeForConcurrentUse(t *testing.T) {
	for _, from := range []layout.Layout{
		layout.ColumnMajor(67, 130),
		layout.RowMajor(3, 2, 4, 2, 3, 2, 5, 2).Transpose(6, 3, 0, 7, 2, 5, 1, 4),
		layout.RowMajorBlockLinear(33, 70, 3, 8, 0),
	} {
		plan, err := strided.NewPlan[uint32](getRowMajor(from), from)
		require.NoError(t, err)
		offsets, err := strided.Dense(makeSequence[uint32](from.Span()), from)
		require.NoError(t, err)
		var wg sync.WaitGroup
		for g := range uint32(100) {
			wg.Go(func() {
				src, dst := makeSequence[uint32](from.Span() + 100)[g:], make([]uint32, from.Count())
				assert.NoError(t, plan.Run(dst, src))
				assert.NotEmpty(t, plan.String())
				assert.True(t, slices.EqualFunc(dst, offsets, func(actual, offset uint32) bool { return actual == offset+g }), "%v", from)
				assert.NoError(t, strided.Copy(src, getRowMajor(from), src, from)) // uses scratch
				assert.True(t, slices.Equal(dst, src[:len(dst)]), "%v onto itself", from)
			})
		}
		wg.Wait()
	}
}

func TestParallelPlanIsSafeForConcurrentUse(t *testing.T) {
	const rows, cols = 1030, 701
	plan, err := strided.NewPlan[float64](layout.RowMajor(rows, cols), layout.ColumnMajor(rows, cols), strided.Workers(3))
	require.NoError(t, err)
	src, expected := makeSequence[float64](rows*cols), make([]float64, rows*cols)
	for i := range expected {
		expected[i] = float64(i%cols*rows + i/cols)
	}
	var wg sync.WaitGroup
	for range 6 {
		wg.Go(func() {
			dst := make([]float64, rows*cols)
			assert.NoError(t, plan.Run(dst, src))
			assert.True(t, slices.Equal(expected, dst))
		})
	}
	wg.Wait()
}

func TestConvertPlanMatchesConvert(t *testing.T) {
	checkProperty(t, 200, func(t *rapid.T) {
		gen := newGenerator(t)
		shape := append(gen.drawShape(maxDrawnCount/16), 1+gen.drawIndex(4))
		to, from, axis := gen.drawView(shape, false), gen.drawView(shape, true), gen.drawIndex(len(shape))
		t.Logf("from %v to %v, axis %d", from, to, axis)
		scale := makeSequence[float32](gen.drawOneOf(1, shape[axis]))
		opts := []strided.Option{strided.Affine(axis, scale, []float32{0.5})}[:gen.drawIndex(2)]
		src, expected, actual := makeSequence[uint16](from.Span()), make([]float32, to.Span()), make([]float32, to.Span())
		require.NoError(t, strided.Convert(expected, to, src, from, opts...))

		plan, err := strided.NewConvertPlan[float32, uint16](to, from, opts...)
		require.NoError(t, err)
		clear(scale) // the plan has its own copy
		require.NoError(t, plan.Run(actual, src))
		require.True(t, slices.Equal(expected, actual))
		require.Contains(t, plan.String(), from.String())
	})
}

func TestPlanChecksLengthOfPadding(t *testing.T) {
	plan, err := strided.NewConvertPlan[int8, float32](layout.RowMajorInterleaved(3, 1, 4, 0), layout.RowMajor(3, 1), strided.ZeroPad())
	require.NoError(t, err)
	dst, src := []int8{9, 9, 9, 9}, []float32{1, 2, 3}
	require.ErrorIs(t, plan.Run(dst[:3], src), strided.ErrBounds)
	assert.Equal(t, []int8{9, 9, 9, 9}, dst)
	require.NoError(t, plan.Run(dst, src))
	assert.Equal(t, []int8{1, 2, 3, 0}, dst)
}
