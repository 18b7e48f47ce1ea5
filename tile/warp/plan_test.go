package warp_test

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/gpucase"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tile"
	"github.com/strided/strided/tile/warp"
)

func newPermutation(size int, shape []int, order ...int) gpucase.Copy {
	from := layout.RowMajor(shape...).Transpose(order...)
	return gpucase.Copy{To: layout.RowMajor(from.Dimensions()...), From: from, ElementBytes: size}
}

var largeCopies = map[string]gpucase.Copy{
	"float32":  newTranspose(4096, 4096, 4),
	"bytes":    newTranspose(8192, 8192, 1),
	"odd":      newTranspose(4095, 4097, 4),
	"planes":   newPermutation(1, []int{4, 2160, 3840, 3}, 0, 3, 1, 2),
	"pixels":   newPermutation(4, []int{4, 3, 1080, 1920}, 0, 2, 3, 1),
	"heads":    newPermutation(2, []int{2, 4096, 32, 128}, 0, 2, 1, 3),
	"reversal": newPermutation(4, []int{32, 8, 8, 8, 8, 32}),
}

func TestSearchKeepsAccessesWide(t *testing.T) {
	for name, c := range largeCopies {
		plans, err := warp.H100().Rank(c.To, c.From, c.ElementBytes, 10)
		require.NoError(t, err)
		require.Len(t, plans, 10, name)
		assert.True(t, slices.IsSortedFunc(plans, func(a, b *warp.Plan) int { return int(a.Cycles() - b.Cycles()) }), name)
		require.Len(t, plans[0].Kernels, 1, name)
		k := plans[0].Kernels[0]
		assert.GreaterOrEqual(t, k.Store.Vector*k.Unit, 8, name)
		if !k.Schedule.Direct {
			assert.Equal(t, 16, k.Load.Vector*k.Unit, name)
		}
		assert.Equal(t, name == "odd", k.Halo > 0, name)
	}
}

func TestModelOrdersTheTextbookSchedules(t *testing.T) {
	c := largeCopies["float32"]
	getCycles := func(change func(*warp.Schedule)) float64 {
		s := newTextbookSchedule()
		change(&s)
		p, err := warp.H100().PlanWith(c.To, c.From, c.ElementBytes, s)
		require.NoError(t, err)
		return p.Cycles()
	}
	padded := getCycles(func(s *warp.Schedule) { s.Arrangement = warp.Arrangement{PadEvery: 32, PadBy: 1} })
	assert.Less(t, padded, getCycles(func(*warp.Schedule) {}))
	assert.Less(t, padded, getCycles(func(s *warp.Schedule) { s.Direct = true }))
	best, err := warp.H100().Plan(c.To, c.From, c.ElementBytes)
	require.NoError(t, err)
	assert.Less(t, best.Cycles(), padded)
}

func TestDeviceWithNoSharedMemory(t *testing.T) {
	d, c := warp.Generic(8), newTranspose(50, 70, 4)
	d.SharedBytes, d.MaxThreads = 0, 8
	p, err := d.Plan(c.To, c.From, c.ElementBytes)
	require.NoError(t, err)
	requireCorrectEmulation(t, p, c)
}

func TestInvalidCopies(t *testing.T) {
	row := layout.RowMajor(10)
	for text, test := range map[string]struct {
		gpucase.Copy
		expected error
	}{
		"size = 0":                       {gpucase.Copy{To: row, From: row}, warp.ErrInvalid},
		"size = 17":                      {gpucase.Copy{To: row, From: row, ElementBytes: 17}, warp.ErrInvalid},
		"shape [10] and the source [11]": {gpucase.Copy{To: row, From: layout.RowMajor(11), ElementBytes: 1}, warp.ErrLayout},
		"is not injective":               {gpucase.Copy{To: layout.RowMajor(1).Broadcast(10), From: row, ElementBytes: 1}, warp.ErrLayout},
		"define no copy":                 {gpucase.Copy{From: row, ElementBytes: 1}, warp.ErrLayout},
		"overflow an int":                {gpucase.Copy{To: row, From: layout.New(math.MaxInt/4, []int{10}, []int{1}), ElementBytes: 8}, warp.ErrLimit},
	} {
		_, err := warp.H100().Plan(test.To, test.From, test.ElementBytes)
		assert.ErrorIs(t, err, test.expected)
		assert.ErrorContains(t, err, text)
	}
	smallWindows, c := warp.H100(), largeCopies["bytes"]
	smallWindows.WindowBytes = 512
	_, err := smallWindows.Plan(c.To, c.From, c.ElementBytes)
	assert.ErrorContains(t, err, "more than "+strconv.Itoa(warp.MaxKernels)+" kernels")
}

func TestInvalidSchedules(t *testing.T) {
	for text, change := range map[string]func(*warp.Schedule){
		"invalid argument":           func(s *warp.Schedule) { s.Tile = tile.Dimensions{} },
		"at most 1048576 units":      func(s *warp.Schedule) { s.Tile = warp.Block(4096, 4096) },
		"Threads = (0,0,0,0)":        func(s *warp.Schedule) { s.Threads = tile.Shape{} },
		"at most 4096 threads":       func(s *warp.Schedule) { s.Threads = tile.Shape{D: math.MaxInt, H: 2, W: 2} },
		"MaxThreads = 1024":          func(s *warp.Schedule) { s.Threads.H = 64 },
		"would move 1024 vectors":    func(s *warp.Schedule) { s.Threads = tile.Shape{W: 1} },
		"LoadVector = 3":             func(s *warp.Schedule) { s.LoadVector = 3 },
		"AlignBytes = 48":            func(s *warp.Schedule) { s.AlignBytes = 48 },
		"Order = 7":                  func(s *warp.Schedule) { s.Order = 7 },
		"PadEvery = 0 and PadBy = 1": func(s *warp.Schedule) { s.Arrangement.PadBy = 1 },
		"keeps only 1 bytes":         func(s *warp.Schedule) { s.LoadVector, s.Arrangement = 4, warp.Arrangement{PadEvery: 32, PadBy: 1} },
	} {
		s, c := newTextbookSchedule(), largeCopies["bytes"]
		change(&s)
		_, err := warp.H100().PlanWith(c.To, c.From, c.ElementBytes, s)
		assert.ErrorContains(t, err, text)
	}
}

func BenchmarkPlan(b *testing.B) {
	for name, c := range largeCopies {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := warp.H100().Plan(c.To, c.From, c.ElementBytes)
				require.NoError(b, err)
			}
		})
	}
}

func TestPlansThatThePlannerDidNotMakeAreRejected(t *testing.T) {
	modify := func(change func(*warp.Plan)) *warp.Plan {
		c := newTranspose(40, 50, 4)
		p, err := warp.H100().PlanWith(c.To, c.From, c.ElementBytes, newTextbookSchedule())
		require.NoError(t, err)
		change(p)
		return p
	}
	for i, p := range []*warp.Plan{
		nil, {}, {Device: warp.H100(), DstBytes: -1},
		modify(func(p *warp.Plan) { p.Device = warp.Device{} }),
		modify(func(p *warp.Plan) { p.DstBytes-- }),
		modify(func(p *warp.Plan) { p.Kernels[0] = nil }),
		modify(func(p *warp.Plan) { p.Kernels[0] = &warp.Kernel{Groups: 1} }),
		modify(func(p *warp.Plan) { p.Kernels[0].Loops[0].Extent = 0 }),
		modify(func(p *warp.Plan) { p.Kernels[0].Schedule = warp.Schedule{} }),
	} {
		assert.ErrorIs(t, p.Runnable(), warp.ErrInvalid, i)
		_, err := p.Emulate(make([]byte, 8000), make([]byte, 8000))
		assert.ErrorIs(t, err, warp.ErrInvalid, i)
		assert.Contains(t, p.String(), "invalid plan", i)
		assert.Zero(t, p.Cycles(), i)
	}
	for _, k := range []*warp.Kernel{nil, {}, {Groups: 1, Threads: -1}} {
		assert.Empty(t, slices.Collect(k.Accesses(0)))
	}
	for _, f := range []*warp.Fault{nil, {}} {
		assert.NotEmpty(t, f.Error())
		assert.NoError(t, f.Unwrap())
	}
}
