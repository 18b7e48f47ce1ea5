package vulkan

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tile"
	"github.com/strided/strided/tile/warp"
)

func TestCopyWithinOneBuffer(t *testing.T) {
	d := openDevice(t)
	for _, offset := range []int{0, 300, 2500} {
		b, expected := newRandomBuffer(t, d, 4500*4)
		from := layout.New(offset, []int{40, 50}, []int{50, 1})
		require.NoError(t, d.Copy(b, columns, b, from, 4))
		require.NoError(t, strided.Copy(expected, columns.Bytes(4), slices.Clone(expected), from.Bytes(4)))
		requireContents(t, b, expected)
	}
}

func TestCopyOfEmptyAndScalarLayouts(t *testing.T) {
	d := openDevice(t)
	requireCorrectCopy(t, d, layout.RowMajor(0, 3), layout.RowMajor(0, 3), 4)
	requireCorrectCopy(t, d, layout.New(5, nil, nil), layout.RowMajor(), 3)
}

func TestCopySplitsAtTheLimits(t *testing.T) {
	d := openDevice(t)
	d.limits.MaxComputeWorkGroupCount[0] = 2
	requireCorrectCopy(t, d, layout.ColumnMajor(200, 150), layout.RowMajor(200, 150), 4)
	d.model.WindowBytes = 8192
	requireCorrectCopy(t, d, layout.ColumnMajor(64, 64), layout.RowMajor(64, 64).Flip(0), 8)
	assert.Greater(t, len(d.planCache[0].plan.steps[0].launches), 4)
}

func TestCopyBeyondTheStorageRange(t *testing.T) {
	d := openDevice(t)
	pitch := d.model.WindowBytes
	large, err := d.NewBuffer(pitch + 3)
	require.NoError(t, err)
	small, data := newRandomBuffer(t, d, 6)
	require.NoError(t, d.Copy(large, layout.New(0, []int{2, 3}, []int{pitch, 1}), small, layout.RowMajor(2, 3), 1))
	actual := make([]byte, 4)
	require.NoError(t, large.Download(pitch-1, actual))
	assert.Equal(t, append([]byte{0}, data[3:]...), actual)
}

func TestPlanCacheIsBounded(t *testing.T) {
	d := openDevice(t)
	b, _ := newRandomBuffer(t, d, 0)
	for i := range 2 * (planCacheCapacity + 5) {
		empty := layout.RowMajor(0, i/2)
		require.NoError(t, d.Copy(b, empty, b, empty, 1))
		require.Len(t, d.programs, min(i/2+1, planCacheCapacity))
	}
}

func TestPlanRunsConcurrently(t *testing.T) {
	d := openDevice(t)
	p, err := d.NewPlan(columns, rows, 2)
	require.NoError(t, err)
	var wg sync.WaitGroup
	results := map[*Buffer][]byte{}
	var pairs [][2]*Buffer
	for range 8 {
		dst, expected := newRandomBuffer(t, d, 4000)
		src, data := newRandomBuffer(t, d, 4000)
		require.NoError(t, strided.Copy(expected, columns.Bytes(2), data, rows.Bytes(2)))
		results[dst], pairs = expected, append(pairs, [2]*Buffer{dst, src})
	}
	for _, pair := range pairs {
		wg.Go(func() { assert.NoError(t, p.Run(pair[0], pair[1])) })
	}
	wg.Wait()
	for dst, expected := range results {
		requireContents(t, dst, expected)
	}
	mean, err := p.Time(pairs[0][0], pairs[0][1], 3)
	require.NoError(t, err)
	assert.Positive(t, mean)
	_, err = p.Time(pairs[0][0], pairs[0][1], 0)
	assert.ErrorIs(t, err, ErrInvalid)
}

func TestInvalidArguments(t *testing.T) {
	d, other := openDevice(t), openDevice(t)
	b, data := newRandomBuffer(t, d, 2000)
	otherBuffer, _ := newRandomBuffer(t, other, 2000)
	short, _ := newRandomBuffer(t, d, 1999)
	assert.ErrorIs(t, d.Copy(b, rows, otherBuffer, rows, 1), ErrInvalid)
	assert.ErrorIs(t, d.Copy(b, rows, nil, rows, 1), ErrInvalid)
	assert.ErrorContains(t, d.Copy(b, rows, short, rows, 1), "src has 1999 bytes, expected at least 2000")
	assert.ErrorIs(t, d.Copy(b, rows, b, rows.Transpose(), 1), warp.ErrLayout)
	assert.ErrorIs(t, d.Copy(b, layout.Layout{}, b, rows, 1), warp.ErrLayout)
	assert.ErrorIs(t, d.Copy(b, rows, b, rows, 17), warp.ErrInvalid)
	requireContents(t, b, data)

	_, err := d.NewBuffer(-1)
	assert.ErrorIs(t, err, ErrInvalid)
	_, err = d.NewBuffer(math.MaxInt)
	assert.ErrorIs(t, err, ErrOutOfMemory)
	_, err = d.Compile(nil)
	assert.ErrorIs(t, err, ErrInvalid)
}

func TestPlanForALargerDevice(t *testing.T) {
	d, large, matrix := openDevice(t), warp.H100(), layout.RowMajor(512, 512)
	large.SharedBytes, large.MaxThreads, d.model.WindowBytes = 1<<20, 4096, 1<<19
	for limit, s := range map[string]warp.Schedule{
		"maxComputeWorkGroupInvocations": {Tile: warp.Block(32, 32), Threads: tile.Shape{W: 4096}},
		"maxComputeSharedMemorySize":     {Tile: warp.Block(128, 256), Threads: tile.Shape{W: 128}, LoadVector: 4, StoreVector: 4},
		"maxStorageBufferRange":          {Tile: warp.Block(32, 32), Threads: tile.Shape{W: 128}},
		"for the emulator only":          {Tile: warp.Block(32, 32), Threads: tile.Shape{W: 128}, Omit: warp.OmitGuards},
	} {
		model, err := large.PlanWith(matrix, matrix.Transpose(), 4, s)
		require.NoError(t, err)
		_, err = d.Compile(model)
		assert.ErrorContains(t, err, limit)
	}
}

func TestMismatchedBlocksUseAnIntermediateBuffer(t *testing.T) {
	d := openDevice(t)
	to, from := layout.RowMajorBlockLinear(56, 56, 7, 7, 0), layout.ColumnMajorBlockLinear(56, 56, 8, 8, 0)
	dst, src := requireCorrectCopy(t, d, to, from, 4)
	require.Len(t, d.planCache[0].plan.steps, 2)
	assert.Len(t, d.buffers, 3, "a cached plan keeps no buffer beyond dst, src and the staging buffer")

	p, err := d.NewPlan(to, from, 4)
	require.NoError(t, err)
	assert.Len(t, d.buffers, 4)
	assert.Contains(t, p.String(), "from that row-major array")
	expected := make([]byte, dst.Size())
	require.NoError(t, dst.Download(0, expected))
	require.NoError(t, p.Run(src, src))
	requireContents(t, src, expected)
	require.NoError(t, p.Close())
	assert.Len(t, d.buffers, 3)
}
