package notation_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/cmd/strided/internal/notation"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
)

var imageDims = layout.Dims{N: 1, H: 2, W: 3, C: 6}

var spellings = []struct {
	expected layout.Layout
	texts    []string
}{
	{layout.RowMajor(3, 4), []string{
		"3x4", " 3 × 4\r\n", "'3X4'", "(3,4):(4,1)", "[3, 4,] : [4, 1]", "(_3,_4):(_4,_1)", "(Int<3>,_4{}):(4,1)",
		"RowMajor(3,4)", "layout.RowMajor(3, 4,)", "row-major:3x4", "row_major 3 4", "rowmajor((3,4))", "rowmajor([3,4])",
		"Layout<Shape<_3,_4>,Stride<_4,_1>>{}", "cute.make_layout((3, 4), stride=(4, 1))", "Layout((3, 4),(4, 1))",
		"Sw<0,4,3> o _0 o (3,4):(4,1)", "Identity((3,4), (4,1))", "4x3.Reshape(3,-1)", "(4,3):(1,4) . transpose()",
		"torch.Size([3, 4])", "torch.Size((3, 4))", "TensorShape([3, 4])", "shape = torch.Size([3, 4])", "x.shape: torch.Size([3, 4])", "RowMajor(torch.Size([3, 4]))",
		"torch.Size([4, 3]).Reshape(3, 4)", "torch.Size([3, 4]):(4, 1)", "Identity(torch.Size([3, 4]), (4, 1))", "RowMajor(shape=(3, 4))",
		"4x3 // rows\r.Reshape(3, 4)", "\x1b[1;32m3x4\x1b[0m", "\x1b[01m\x1b[Kcute::Layout<Shape<_3,_4>,Stride<_4,_1>>\x1b[m\x1b[K",
		"layout.RowMajor([]int{3, 4}...)", "RowMajor(3, 1<<2)", "Identity([]int{3, 2 * 2}, []int{1 << 1 * 2, 1})",
		"layout.Identity([]int{3, 4}, []int{4, 1})", "Identity(strides=(4, 1), shape=(3, 4))", "layout.New(0, []int{3, 4}, []int{4, 1})",
		"view := layout.RowMajor(3, 4) // rows, columns", "var view = layout.RowMajor(3, /* rows */ 4);", "“3x4”", "\ufeff3x4", "3\u00a0x\u00a04",
		`layout.Parse("(3,4):(4,1)")`, "(3,4):(4,1) // row-major (C order)", "(3,4):(4,1) # x.Flip(0)", "1_2.Reshape(3, 4)",
		"gmem_ptr[32b](0x7f00) o (_3,_4):(4,_1)", "tile : (_3,_4):(_4,_1)", "tensor<ptr<f32, gmem> o (3,4):(4,1)>", `!cute.layout<"(3,4):(4,1)">`,
		"using Tile = Layout<Shape<_3,_4>, // (M,N)\n Stride<_4,_1>>;", "cute.make_layout(stride=(4,1), shape=(3,4))", "tile = cute.make_ordered_layout((3, 4), order=(1, 0))",
		"cute::Layout<cute::tuple<cute::C<4>, cute::C<3>>, cute::tuple<cute::C<1>, cute::C<4>>>.Transpose()",
	}},
	{layout.RowMajor(), []string{"torch.Size([])", "RowMajor()"}},
	{layout.RowMajor(4, 6).Subview([]int{1, 2}, []int{2, 3}), []string{
		"layout.RowMajor(4, 6).Subview([]int{1, 2}, []int{2, 3})", "4x6.Subview((1,2), (2,3))", "4x6.Subview(shape=2x3, origin=[1,2])",
		"layout.RowMajor(4, 6).\n\tSubview([]int{1, 2}, []int{2, 3}). // crop\n\tUnsqueeze(0).Squeeze(0)",
		"4x6.SliceClamped(0, 1, -1).SliceClamped(1, -4, 5, 1)", "4x6.AsStrided([]int{2, 3}, []int{6, 1}, 8)", "(2,3):(6,1).WithOffset(8)",
	}},
	{layout.RowMajor(4, 2, 3).Transpose(1, 0, 2), []string{
		`layout.RowMajor(4, 6).Rearrange("t (h d) -> h t d", map[string]int{"h": 2})`, "4x6.Rearrange(`t (h d) -> h t d`, h=2, d=3)",
		`4x6.rearrange('t (h d) -> h t d', sizes={'d': 3})`, `4x2x3.Rearrange("... h d -> h ... d", nil)`, `'4x2x3.Rearrange("t h d -> h t d")'`,
	}},
	{layout.RowMajor(3, 4).Diagonal(0, 1).Window(0, 2), []string{"3x4.Diagonal(0, 1).Window(0, 2)"}},
	{layout.RowMajor(5), []string{"5", "5:1", "_5:_1"}},
	{layout.ColumnMajor(3, 4), []string{"ColMajor(3,4)", "column-major(3x4)", "make_layout(make_shape(3,4))"}},
	{layout.RowMajor(3, 4).Flip(0), []string{"(3,4):(-4,1)+8", "(3,4):(-4,1)", "(_3,_4):(_m4,_1)", "3x4.Flip(axis=0)", "Identity([]int{3, 4}, []int{-4, 1})", "3x4.SliceClamped(0, math.MaxInt, math.MinInt, -1)"}},
	{layout.RowMajor(3, 4).Slice(1, 1, 3, 1).Bytes(2), []string{"RowMajor(3,4).Slice(1,1,3).Bytes(2)"}},
	{layout.RowMajor(4).Broadcast(2, 4), []string{"3x4.Select(0,0).Broadcast(2x4)"}},
	{layout.Contiguous(layout.KindColumnMajor, 3, 4, 5), []string{"Contiguous(layout.KindColumnMajor, 3, 4, 5)", "contiguous(column-major,3x4,pitch=5)"}},
	{layout.RowMajorInterleaved(7, 3, 4, 0), []string{"RowMajorInterleaved(7,3,4)", "row-major-interleaved(7x3, interleave=4)"}},
	{layout.ColumnMajorInterleaved(3, 7, 4, 16), []string{"ColumnMajorInterleaved(3,7,4,16)"}},
	{layout.RowMajorBlockLinear(8, 6, 4, 2, 0), []string{"RowMajorBlockLinear(8x6, 4x2)", "((4,2),(2,3)):((2,24),(1,8))",
		"layout.FromModes(0, []layout.Mode{{4, 2}, {2, 24}}, []layout.Mode{{Stride: 1, Size: 2}, {Size: 3, Stride: 8}})"}},
	{layout.ColumnMajorBlockLinear(8, 6, 4, 2, 0), []string{"ColumnMajorBlockLinear(8,6,block_cols=2,block-rows=4)"}},
	{layout.Morton(4, 8), []string{"morton(4,8)"}},
	{layout.NHWC(imageDims), []string{"nhwc(h=2,w=3,c=6)"}},
	{layout.NCHW(imageDims), []string{"NCHW(n=1, c=6, h=2, w=3)", "layout.NCHW(layout.Dims{N: 1, H: 2, W: 3, C: 6})", "NCHW(layout.Dims{1, 2, 3, 6})"}},
	{layout.NCxHWx(imageDims, 4), []string{"NCxHWx(h=2,w=3,c=6,interleave=4)", "NCxHWx(Dims{H: 2, W: 3, C: 6,}, 4)"}},
	{layout.CxRSKx(imageDims, 4), []string{"cxrskx:h=2,w=3,c=6,interleave=4"}},
	{layout.NDHWC(layout.VolumeDims{N: 2, D: 3, H: 4, W: 5, C: 6}), []string{"NDHWC(n=2,d=3,h=4,w=5,c=6)"}},
}

func TestSpellings(t *testing.T) {
	for _, c := range spellings {
		for _, text := range append(c.texts, c.expected.String()) {
			actual, err := notation.ParseLayout(text)
			assert.NoError(t, err, text)
			assert.True(t, c.expected.Equal(actual), "%s gives %v", text, actual)
		}
	}
}

func TestSwizzle(t *testing.T) {
	const text = "Sw<3,0,3> o _8 o (_8,_8):(_8,_1)"
	l, swizzle, err := notation.ParseSwizzled(text)
	require.NoError(t, err)
	assert.Equal(t, 16+2, swizzle.Apply(l.At(1, 0)))
	_, err = notation.ParseLayout(text)
	require.ErrorIs(t, err, notation.ErrSwizzled)

	l, swizzle, err = notation.ParseSwizzled("using Atom = decltype(composition(Swizzle<3,0,3>{}, Layout<Shape<_8,_8>,Stride<_8,_1>>{}));")
	require.NoError(t, err)
	assert.Equal(t, 8+1, swizzle.Apply(l.At(1, 0)))
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, expected := range map[string]string{
		"":                                        "no strides",
		"(3,4)":                                   "ColumnMajor(3,4)",
		"zigzag(3,4)":                             "none of RowMajor, ColumnMajor",
		"RowMajor(3,4":                            "closing bracket",
		"RowMajor(3,,4)":                          "expected an argument",
		"RowMajor(3.5)":                           `"3.5" is not an integer`,
		"RowMajor(rowmajor)":                      "not an integer",
		"RowMajor(3,pitch=4)":                     `"pitch" is unknown`,
		"RowMajor":                                "shape",
		"99999999999999999999":                    "not an integer",
		"NCHW(1,3,640,640)":                       "by name",
		"NCHW(h=1,w=2)":                           "c is missing",
		"NCHW(h=1,h=2)":                           "twice",
		"RowMajorInterleaved(rows=2,8,8,4)":       "twice",
		"RowMajorInterleaved(8,8)":                "interleave is missing",
		"RowMajorInterleaved(8,8,4,0,0)":          "too many",
		"RowMajorInterleaved(8,8,4,3)":            "pitch",
		"shape = (3,4)":                           "no strides",
		">>> shape: (3,4)":                        "no strides",
		"M:1":                                     `"M"`,
		"RowMajor(8 -1)":                          "only * and << are evaluated",
		"RowMajor(8/2)":                           `found "/"`,
		"RowMajor(8*n)":                           `"n" is not an integer`,
		"RowMajor(1<<99)":                         "the shift count is 99",
		"RowMajor(1<<30*1<<30*1<<30)":             "range of int",
		"RowMajor(0x10)":                          "hexadecimal",
		"RowMajor(rows, 4)":                       `"rows" is not an integer`,
		"RowMajor(3,4) RowMajor(4,3)":             "expected a view",
		"Identity((3,4))":                         "strides is missing",
		"Identity(((2,2),3),((1,2),4))":           "found a list",
		"FromModes(0, 4)":                         "list of modes",
		"3x4.Subview(1,1,2,2)":                    "too many",
		"3x4.Rearrange(a b)":                      "quotes",
		`3x4.Rearrange("hw->wh", nil)`:            `separated by spaces, as in "h w -> w h"`,
		`3x4.Rearrange("h w -> h w c", c=2, c=3)`: "distinct name",
		"(?,4):(4,1)":                             "run time",
		"Layout<Shape<kM,_4>>":                    `"kM"`,
		"RowMajor" + strings.Repeat("(", 100):     "deep",
		"3x4.Flip(2)":                             "axis",
		"3x4.Spin(2)":                             "none of Transpose",
		"3x4.Flip(0)x":                            "expected a view",
		"Sw<3,3,2> o (8,8):(8,1)":                 "overlap",
		"(3,4):(-4,1)+2":                          "-6",
		strings.Repeat("(", cute.MaxText+1):       "limit",
		strings.Repeat("(", cute.MaxText/2) + ":": "deep",
	} {
		_, err := notation.ParseLayout(text)
		assert.ErrorContains(t, err, expected, "%.60q", text)
	}
}

func FuzzNotation(f *testing.F) {
	for _, c := range spellings {
		for _, text := range c.texts {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		l, _, err := notation.ParseSwizzled(text)
		if err != nil {
			require.Less(t, len(err.Error()), 1<<16)
			return
		}
		again, err := notation.ParseLayout(l.String())
		require.NoError(t, err)
		require.True(t, l.Equal(again), "%v and %v", l, again)
	})
}
