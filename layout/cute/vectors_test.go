package cute_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout/cute"
)

func TestSwizzleVectors(t *testing.T) {
	type vector struct {
		Op      string `json:"op"`
		Bits    int    `json:"bits"`
		Base    int    `json:"base"`
		Shift   int    `json:"shift"`
		Offset  int    `json:"offset"`
		Layout  string `json:"layout"`
		Inputs  []int  `json:"inputs"`
		Outputs []int  `json:"outputs"`
	}
	testutil.ReadJSONL(t, "swizzle", func(t *testing.T, v vector) {
		swizzle, err := cute.NewSwizzle(v.Bits, v.Base, v.Shift)
		if v.Op == "invalid" {
			require.ErrorIs(t, err, cute.ErrInvalid)
			return
		}
		require.NoError(t, err)
		var actual []int
		for _, x := range v.Inputs {
			actual = append(actual, swizzle.Apply(x))
		}
		if v.Op == "composed" {
			s := cute.Swizzled{Swizzle: swizzle, Offset: v.Offset, Layout: cute.MustParse(v.Layout)}
			for i := range s.Layout.Size() {
				actual = append(actual, s.At(i))
				assert.Less(t, s.At(i), s.Span())
			}
		}
		assert.Equal(t, v.Outputs, actual)
	})
}

type algebraVector struct {
	Op        string         `json:"op"`
	A         string         `json:"a"`
	B         jsontext.Value `json:"b"`
	Cotarget  int            `json:"cotarget"`
	Shape     string         `json:"shape"`
	Coord     string         `json:"coord"`
	Index     int            `json:"index"`
	Size      int            `json:"size"`
	Cosize    int            `json:"cosize"`
	Offsets   []int          `json:"offsets"`
	Result    string         `json:"result"`
	ResultCpp string         `json:"result_cpp"`
	Why       string         `json:"why"`
}

var tilerOperations = map[string]func(cute.Layout, cute.Tiler) (cute.Layout, error){
	"composition":     cute.Compose,
	"logical_divide":  cute.LogicalDivide,
	"zipped_divide":   cute.ZippedDivide,
	"tiled_divide":    cute.TiledDivide,
	"logical_product": cute.LogicalProduct,
}

func decodeTiler(t *testing.T, b jsontext.Value) cute.Tiler {
	switch b.Kind() {
	case '[':
		var items []jsontext.Value
		require.NoError(t, json.Unmarshal(b, &items))
		var byMode cute.ByMode
		for _, item := range items {
			byMode = append(byMode, decodeTiler(t, item))
		}
		return byMode
	case '0':
		var n cute.Tile
		require.NoError(t, json.Unmarshal(b, &n))
		return n
	default:
		var text string
		require.NoError(t, json.Unmarshal(b, &text))
		return cute.MustParse(text)
	}
}

func (v algebraVector) runOperation(t *testing.T) (cute.Layout, error) {
	a := cute.MustParse(v.A)
	switch v.Op {
	case "coalesce":
		return cute.Coalesce(a), nil
	case "right_inverse":
		return cute.RightInverse(a), nil
	case "left_inverse":
		return cute.LeftInverse(a)
	case "complement":
		return cute.Complement(a, v.Cotarget)
	}
	require.Contains(t, tilerOperations, v.Op)
	return tilerOperations[v.Op](a, decodeTiler(t, v.B))
}

func TestAlgebraVectors(t *testing.T) {
	testutil.ReadJSONL(t, "cute_algebra", func(t *testing.T, v algebraVector) {
		switch v.Op {
		case "eval":
			a := cute.MustParse(v.A)
			assert.Equal(t, v.A, a.String())
			assert.Equal(t, v.Size, a.Size())
			assert.Equal(t, v.Cosize, a.Cosize())
			assert.Equal(t, v.Offsets, listOffsets(a))
		case "crd2idx":
			coord, err := cute.ParseTuple(v.Coord)
			require.NoError(t, err)
			offset, err := cute.MustParse(v.A).AtCoord(coord)
			require.NoError(t, err)
			assert.Equal(t, v.Index, offset)
		case "idx2crd":
			coord, err := cute.MustParse(v.Shape).Coord(v.Index)
			require.NoError(t, err)
			assert.Equal(t, v.Coord, coord.String())
		default:
			r, err := v.runOperation(t)
			require.NoError(t, err)
			assert.Contains(t, []string{v.Result, v.ResultCpp}, r.String())
			assert.Equal(t, cute.MustParse(r.String()).Size(), r.Size())
		}
	})
}

func TestErrorVectors(t *testing.T) {
	testutil.ReadJSONL(t, "cute_errors", func(t *testing.T, v algebraVector) {
		expected := cute.ErrNoLayout
		if v.Why == "not_injective" {
			expected = cute.ErrNotInjective
		}
		_, err := v.runOperation(t)
		require.ErrorIs(t, err, expected)
	})
}

func TestThreadValueVectors(t *testing.T) {
	type vector struct {
		Layout string  `json:"layout"`
		Tile   [2]int  `json:"tile"`
		Index  [][]int `json:"index"`
	}
	testutil.ReadJSONL(t, "mma_tv", func(t *testing.T, v vector) {
		tv := cute.MustParse(v.Layout)
		require.Len(t, v.Index, tv.Mode(0).Size())
		inverse, err := cute.LeftInverse(tv)
		require.NoError(t, err)
		converted := tv.ToLayout(0)
		assert.Equal(t, v.Tile[0]*v.Tile[1], converted.Span())
		for thread, values := range v.Index {
			require.Len(t, values, tv.Mode(1).Size())
			for value, expected := range values {
				actual, err := tv.AtCoord(cute.Ints(thread, value))
				require.NoError(t, err)
				assert.Equal(t, expected, actual)
				assert.Equal(t, expected, converted.At(thread, value))
				assert.Equal(t, thread+value*len(v.Index), inverse.At(expected))
			}
		}
	})
}
