package tile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tile"
)

type dhwc [4]int

func (s dhwc) toShape() tile.Shape { return tile.Shape{D: s[0], H: s[1], W: s[2], C: s[3]} }

func TestShapeVectors(t *testing.T) {
	type vector struct {
		Op                string `json:"op"`
		A                 dhwc   `json:"a"`
		B                 dhwc   `json:"b"`
		Add               dhwc   `json:"add"`
		Sub               dhwc   `json:"sub"`
		Mul               dhwc   `json:"mul"`
		Div               dhwc   `json:"div"`
		DivCeiling        dhwc   `json:"div_ceiling"`
		Max               dhwc   `json:"max"`
		Min               dhwc   `json:"min"`
		Shape             dhwc   `json:"shape"`
		Scaled            dhwc   `json:"scaled"`
		Strides           dhwc   `json:"strides"`
		Coord             dhwc   `json:"coord"`
		Threads           dhwc   `json:"threads"`
		Scale             int    `json:"scale"`
		ElementsPerAccess int    `json:"elements_per_access"`
		WC                int    `json:"wc"`
		HW                int    `json:"hw"`
		HWC               int    `json:"hwc"`
		DHW               int    `json:"dhw"`
		DHWC              int    `json:"dhwc"`
		Count             int    `json:"count"`
		Offset            int    `json:"offset"`
		Offsets           []int  `json:"offsets"`
	}
	testutil.ReadJSONL(t, "cutlass_shape", func(t *testing.T, v vector) {
		s, a, b := v.Shape.toShape(), v.A.toShape(), v.B.toShape()
		switch v.Op {
		case "arith":
			div, err := a.Div(b)
			require.NoError(t, err)
			ceiling, err := a.DivCeiling(b)
			require.NoError(t, err)
			actual := []tile.Shape{a.Add(b), a.Sub(b), a.Mul(b), div, ceiling, a.Max(b), a.Min(b)}
			for k, expected := range []dhwc{v.Add, v.Sub, v.Mul, v.Div, v.DivCeiling, v.Max, v.Min} {
				assert.Equal(t, expected.toShape(), actual[k])
			}
		case "unary":
			assert.Equal(t, []int{v.WC, v.HW, v.HWC, v.DHW, v.DHWC, v.Count}, []int{s.WC(), s.HW(), s.HWC(), s.DHW(), s.Count(), s.Layout().Count()})
			assert.Equal(t, v.Scaled.toShape(), s.Scale(v.Scale))
			assert.Equal(t, v.Strides.toShape(), s.Strides(v.ElementsPerAccess))
		case "offset_from_shape":
			assert.Equal(t, v.Offset, s.Offset(v.Coord.toShape()))
		case "offset_from_strides":
			assert.Equal(t, v.Offset, v.Strides.toShape().Dot(v.Coord.toShape()))
		case "thread_offset":
			for thread, expected := range v.Offsets {
				actual, err := v.Threads.toShape().ThreadOffset(thread, v.Strides.toShape())
				require.NoError(t, err)
				require.Equal(t, expected, actual)
			}
			_, err := v.Threads.toShape().ThreadOffset(len(v.Offsets), v.Strides.toShape())
			assert.ErrorIs(t, err, layout.ErrBounds)
		default:
			t.Fatalf("unknown op %q", v.Op)
		}
	})
}

func TestShapeEdgeCases(t *testing.T) {
	s, err := tile.NewShape(8, 4)
	require.NoError(t, err)
	assert.Equal(t, "(8,4,1,1)", s.String())
	_, err = tile.NewShape(1, 2, 3, 4, 5)
	require.ErrorIs(t, err, layout.ErrShape)
	_, err = s.Div(tile.Shape{D: 1, H: 1, W: 1})
	require.ErrorIs(t, err, layout.ErrShape)
	_, err = tile.Shape{}.Coord(0)
	require.ErrorIs(t, err, layout.ErrShape)
	_, err = s.Coord(-1)
	require.ErrorIs(t, err, layout.ErrBounds)
	ceiling, err := dhwc{-4, -5, 5, -5}.toShape().DivCeiling(dhwc{4, 4, -4, -4}.toShape())
	require.NoError(t, err)
	assert.Equal(t, dhwc{-1, -1, -1, 2}.toShape(), ceiling)
}
