package vulkan

import (
	"errors"
	"iter"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/tile"
	"github.com/strided/strided/tile/warp"
)

func TestValidationFindsInjectedFaults(t *testing.T) {
	d := openDevice(t)
	matrix := layout.RowMajor(32, 32)
	plan, err := d.Model().PlanWith(matrix, matrix.Transpose(), 4, warp.Schedule{
		Tile: warp.Block(16, 16), Threads: tile.Shape{H: 8, W: 16}, Arrangement: warp.Arrangement{PadEvery: 16, PadBy: 1},
	})
	require.NoError(t, err)
	// validate compares the device with a modified model.
	validate := func(accesses func(*warp.Kernel, int) iter.Seq[warp.Access]) (*Mismatch, Report) {
		v := validation{Device: d, plan: plan, accesses: accesses}
		mismatch, _ := errors.AsType[*Mismatch](v.run())
		return mismatch, v.report
	}
	mismatch, report := validate((*warp.Kernel).Accesses)
	assert.Nil(t, mismatch)
	assert.Equal(t, Report{Kernels: 1, Workgroups: 4, Threads: 512, Accesses: 4*1024 + 512, Bytes: 4096 + 64}, report)

	// A model that omits the padding copies correctly, so only the trace detects it.
	mismatch, _ = validate(func(k *warp.Kernel, group int) iter.Seq[warp.Access] {
		unpadded := *k
		unpadded.Schedule.Arrangement = warp.Arrangement{}
		return unpadded.Accesses(group)
	})
	width := d.model.WarpWidth
	assert.Equal(t, &Mismatch{
		warp.Location{Warp: 16 / width, Lane: 16 % width, Step: 2},
		"a 4-byte shared store at address 64", "a 4-byte shared store at address 68",
	}, mismatch)
	assert.ErrorIs(t, mismatch, ErrMismatch)

	mismatch, _ = validate(func(k *warp.Kernel, group int) iter.Seq[warp.Access] { return k.Accesses(min(group, 2)) })
	require.NotNil(t, mismatch)
	assert.Equal(t, warp.Location{Group: 3}, mismatch.Location)

	mismatch, _ = validate(func(*warp.Kernel, int) iter.Seq[warp.Access] { return func(func(warp.Access) bool) {} })
	assert.Equal(t, &Mismatch{Model: "no further access", Device: "a 4-byte global load at address 0"}, mismatch)
}

func TestValidationComparesResults(t *testing.T) {
	d := openDevice(t)
	plan, err := d.Model().Plan(rows, rows, 1)
	require.NoError(t, err)
	v := validation{Device: d, plan: plan}
	var expected []byte
	v.dst, _ = newRandomBuffer(t, d, 2000)
	v.src, expected = newRandomBuffer(t, d, 2000)
	expected[7]++
	assert.ErrorContains(t, v.compareResults(make([]byte, 2000), expected), "at byte 7:")
}

// A patch can contain tiles that are entirely past the edge. An aligned vector that starts before such a
// tile still has none of its units.
func TestTilesPastTheEdgeLoadNothing(t *testing.T) {
	d := openDevice(t)
	for _, from := range []layout.Layout{
		layout.New(9597, []int{96, 96}, []int{-101, 1}),
		layout.New(97, []int{96, 96}, []int{101, -1}),
	} {
		plan, err := d.Model().PlanWith(layout.ColumnMajor(96, 96), from, 4, warp.Schedule{
			Tile:    tile.Dimensions{TileRows: 64, TileCols: 8, CountRows: 1, CountCols: 8},
			Threads: tile.Shape{H: 4, W: 32}, LoadVector: 4, StoreVector: 4,
		})
		require.NoError(t, err)
		_, err = d.Validate(plan)
		assert.NoError(t, err, "%v", from)
	}
}

// llvmpipe's subgroups have one lane for each 32 bits of this variable, which it reads once in a process.
func TestValidateWithSubgroupsOf4(t *testing.T) {
	const variable, bits = "LP_NATIVE_VECTOR_WIDTH", "128"
	d := openDevice(t)
	if !strings.HasPrefix(d.Info().Name, "llvmpipe") {
		t.Skip("requires llvmpipe")
	}
	if os.Getenv(variable) != bits {
		t.Setenv(variable, bits)
		output, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput()
		require.NoError(t, err, "%s", output)
		return
	}
	require.Equal(t, 4, d.Model().WarpWidth)
	plan, err := d.Model().Plan(columns, rows, 4)
	require.NoError(t, err)
	_, err = d.Validate(plan)
	assert.NoError(t, err)
}

// The generated copies of "strided gpu validate" are mostly edge tiles. These have interior tiles and
// several steps for each thread, at odd pitches.
func TestValidateInteriorTiles(t *testing.T) {
	d := openDevice(t)
	for _, test := range []struct {
		from         layout.Layout
		elementBytes int
		schedule     string
	}{
		{layout.ColumnMajor(75, 201), 1, "tile 64x32, threads 16x2, loads 16, stores 16, align 16"},
		{layout.ColumnMajor(64, 211), 2, "tile 64x32, threads 16x4, loads 8, stores 8, align 32, pad 2 every 256"},
		{layout.RowMajor(90, 3, 37).Transpose(0, 2, 1), 1, "tile 8x111, threads 4x8, loads 16, stores 8"},
		{layout.RowMajor(33, 41, 7).Transpose(1, 0, 2).Flip(0), 2, "tile 8x56, threads 4x8, loads 8, stores 4, align 8"},
	} {
		schedule, err := warp.ParseSchedule(test.schedule)
		require.NoError(t, err)
		plan, err := d.Model().PlanWith(layout.RowMajor(test.from.Dimensions()...), test.from, test.elementBytes, schedule)
		require.NoError(t, err)
		_, err = d.Validate(plan)
		assert.NoError(t, err, test.schedule)
	}
}
