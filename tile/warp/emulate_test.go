package warp_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/gpucase"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
	"github.com/strided/strided/tile"
	"github.com/strided/strided/tile/warp"
)

// requireCorrectEmulation runs a plan on random bytes, and compares the result with the definition of a copy.
func requireCorrectEmulation(t *testing.T, p *warp.Plan, c gpucase.Copy) warp.Counts {
	t.Helper()
	src, dst := make([]byte, p.SrcBytes), make([]byte, p.DstBytes)
	random := rand.NewChaCha8([32]byte{})
	_, _ = random.Read(src)
	_, _ = random.Read(dst)
	expected, shape := slices.Clone(dst), c.To.Dimensions()
	coord := make([]int, len(shape))
	for i := range c.To.Count() {
		for axis, n := range shape {
			coord[axis], i = i%n, i/n
		}
		copy(expected[c.To.At(coord...)*c.ElementBytes:][:c.ElementBytes], src[c.From.At(coord...)*c.ElementBytes:])
	}
	counts, err := p.Emulate(dst, src)
	require.NoError(t, err, "%v\n%v", c, p)
	require.True(t, bytes.Equal(expected, dst), "%v\n%v", c, p)
	return counts
}

func TestAnyScheduleCopies(t *testing.T) {
	for seed := range uint64(300) {
		c := gpucase.GenerateCopy(seed, 600)
		p, err := warp.Generic(1<<(seed%8)).PlanWith(c.To, c.From, c.ElementBytes, gpucase.GenerateSchedule(seed))
		require.NoError(t, err, "seed %d", seed)
		require.NoError(t, p.Runnable(), "seed %d", seed)
		requireCorrectEmulation(t, p, c)
	}
}

func TestChosenSchedulesCopy(t *testing.T) {
	for seed := range uint64(48) {
		c := gpucase.GenerateCopy(seed, 4000)
		plans, err := warp.Generic(1<<(seed%8)).Rank(c.To, c.From, c.ElementBytes, 2)
		require.NoError(t, err, "seed %d", seed)
		for _, p := range plans {
			requireCorrectEmulation(t, p, c)
		}
	}
}

func TestSplitsIntoWindows(t *testing.T) {
	d := warp.Generic(32)
	d.WindowBytes = 2048
	for seed := range uint64(40) {
		c := gpucase.GenerateCopy(seed, 1000)
		p, err := d.PlanWith(c.To, c.From, c.ElementBytes, gpucase.GenerateSchedule(seed))
		require.NoError(t, err)
		for _, k := range p.Kernels {
			for _, w := range []warp.Window{k.Load.Window, k.Store.Window} {
				require.LessOrEqual(t, w.End-w.Start, d.WindowBytes)
				require.Zero(t, w.Start%warp.WindowAlign)
			}
		}
		requireCorrectEmulation(t, p, c)
	}
}

func TestSplitsManyLoops(t *testing.T) {
	bits := layout.RowMajor(slices.Repeat([]int{2}, warp.MaxLoops+1)...)
	c := gpucase.Copy{To: bits, From: bits.Transpose(), ElementBytes: 1}
	p, err := warp.H100().Plan(c.To, c.From, c.ElementBytes)
	require.NoError(t, err)
	assert.Len(t, p.Kernels, 2)
	requireCorrectEmulation(t, p, c)
}

func newTranspose(rows, cols, size int) gpucase.Copy {
	return gpucase.Copy{To: layout.RowMajor(cols, rows), From: layout.RowMajor(rows, cols).Transpose(), ElementBytes: size}
}

func newTextbookSchedule() warp.Schedule {
	return warp.Schedule{Tile: warp.Block(32, 32), Threads: tile.Shape{H: 8, W: 32}}
}

func TestTextbookTransposes(t *testing.T) {
	swizzle, err := cute.NewSwizzle(5, 0, 5)
	require.NoError(t, err)
	naive, padded, swizzled := newTextbookSchedule(), newTextbookSchedule(), newTextbookSchedule()
	naive.Direct = true
	padded.Arrangement = warp.Arrangement{PadEvery: 32, PadBy: 1}
	swizzled.Arrangement = warp.Arrangement{Swizzle: swizzle}
	for name, test := range map[string]struct {
		schedule               warp.Schedule
		globalLoad, sharedLoad float64
	}{"naive": {naive, 8, 1}, "tiled": {newTextbookSchedule(), 1, 32}, "padded": {padded, 1, 1}, "swizzled": {swizzled, 1, 1}} {
		c := newTranspose(64, 96, 4)
		p, err := warp.H100().PlanWith(c.To, c.From, c.ElementBytes, test.schedule)
		require.NoError(t, err)
		counts := requireCorrectEmulation(t, p, c)
		assert.Equal(t, test.globalLoad, counts[warp.GlobalLoad].Ratio(), name)
		assert.Equal(t, test.sharedLoad, counts[warp.SharedLoad].Ratio(), name)
		assert.Equal(t, 1.0, counts[warp.SharedStore].Ratio(), name)
		assert.Equal(t, warp.AccessStats{Requests: 64 * 96 / 32, Cost: 64 * 96 / 8, MinCost: 64 * 96 / 8}, counts[warp.GlobalStore], name)
	}
}

func TestEmulatorFindsFaults(t *testing.T) {
	newOmittingSchedule := func(o warp.Omission) warp.Schedule {
		s := newTextbookSchedule()
		s.Omit = o
		return s
	}
	oversized := warp.Schedule{Tile: warp.Block(128, 128), Threads: tile.Shape{H: 32, W: 32}}
	// Here the part of a tile past the edge reads within the source, and writes into the next row or into a gap.
	pitched := layout.RowMajor(64, 64).Subview([]int{0, 0}, []int{32, 40})
	for name, test := range map[string]struct {
		copy     gpucase.Copy
		schedule warp.Schedule
		expected error
		text     string
	}{
		"no barrier":   {newTranspose(32, 32, 4), newOmittingSchedule(warp.OmitBarrier), warp.ErrNoBarrier, "warp 0, lane 1, step 8: shared load at byte 128"},
		"read outside": {newTranspose(40, 32, 4), newOmittingSchedule(warp.OmitGuards), warp.ErrOutOfBounds, "workgroup 1, warp 0, lane 0, step 1: global load at byte 5120"},
		"gap written":  {gpucase.Copy{To: pitched, From: layout.RowMajor(32, 1).Broadcast(32, 40), ElementBytes: 4}, newOmittingSchedule(warp.OmitGuards), warp.ErrOutOfBounds, "global store at byte 160"},
		"twice":        {gpucase.Copy{To: layout.RowMajor(32, 40), From: layout.RowMajor(32, 1).Broadcast(32, 40), ElementBytes: 4}, newOmittingSchedule(warp.OmitGuards), warp.ErrWrittenTwice, "global store at byte 160"},
		"never":        {newTranspose(40, 32, 4), newOmittingSchedule(warp.OmitEdgeTiles), warp.ErrNeverWritten, "byte 128 of the destination"},
		"too large":    {newTranspose(128, 128, 4), oversized, warp.ErrSharedMemory, "65536 bytes, expected at most Device.SharedBytes = 49152"},
	} {
		t.Run(name, func(t *testing.T) {
			p, err := warp.H100().PlanWith(test.copy.To, test.copy.From, test.copy.ElementBytes, test.schedule)
			require.NoError(t, err)
			require.Error(t, p.Runnable())
			_, err = p.Emulate(make([]byte, p.DstBytes), make([]byte, p.SrcBytes))
			require.ErrorIs(t, err, test.expected)
			assert.ErrorContains(t, err, test.text)
			_, isFault := errors.AsType[*warp.Fault](err)
			assert.Equal(t, name != "too large", isFault)
		})
	}
}

func TestEmulateReadsSourceFirst(t *testing.T) {
	c := newTranspose(2, 3, 1)
	p, err := warp.H100().Plan(c.To, c.From, c.ElementBytes)
	require.NoError(t, err)
	data := []byte{0, 1, 2, 3, 4, 5}
	_, err = p.Emulate(data, data)
	require.NoError(t, err)
	assert.Equal(t, []byte{0, 3, 1, 4, 2, 5}, data)
	_, err = p.Emulate(data[:5], data)
	assert.ErrorIs(t, err, warp.ErrInvalid)
}
