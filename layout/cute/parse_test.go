package cute_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/layout/cute"
)

var spellings = map[string][]string{
	"(4,8):(8,1)": {
		" (_4, _8) :\t(_8, _1)\r\n",
		"[4,8,]:[8,1,]",
		"(4,\u00a08):(8,1)",
		"Layout<Shape<_4,Int<8>>, Stride<_8,_1>>{};",
		"cute::Layout<cute::Shape<cute::_4, cute::C<8>>, LayoutRight>",
		"make_layout(make_shape(_4{}, Int<8>{}), make_stride(8, 1))",
		"make_layout(Shape<_4,_8>{}, LayoutRight{})",
		"cute.make_layout(shape=(4, 8), stride=(8, 1),)",
		"Layout((4, 8),(8, 1))",

		// Keywords, in any order.
		"cute.make_layout(stride=(8, 1), shape=(4, 8))",
		"Layout(_stride=(8, 1), _shape=(4, 8))",
		"cute.make_ordered_layout(order=(1, 0), shape=(4, 8))",
		"make_ordered_layout(make_shape(4, 8), Step<_2,_1>{})",
		"make_ordered_layout(make_shape(4, 8), LayoutRight{})",

		// Source code.
		"using Tile = Layout<Shape<_4,_8>, Stride<_8,_1>>;",
		"typedef Layout<Shape<_4,_8>, Stride<_8,_1>> Tile;",
		"Layout<Shape<_4,_8>, Stride<_8,_1>> order{};",
		"using Tile = decltype(make_layout(Shape<_4,_8>(), GenRowMajor{}));",
		"static constexpr auto tile = make_layout(make_shape(4u, 2 * 4), make_stride(Int<2*4>{}, 1L));",
		"// The tile.\r\nusing Tile = Layout<Shape <_4, _8>,  // (M,K)\r\n                    Stride<_8, _1>>; // 32 elements\r\n",
		"make_layout(make_shape(4, /* M */ 8 // K\n), make_stride(8, 1))",
		"# a comment\nLayout<Shape<_4,_8>, \\\n Stride<_8,_1>>",
		"tile: cute.Layout = cute.make_layout(\n    (4, cutlass.Int32(8)),  # (M, K)\n    stride=(8, 1),\n)",
		"cute.make_layout(torch.Size([4, 8]), stride=(8, 1))",
		"make_layout(Layout<_4,_8>{}, Layout<_8,_1>{})",
		"composition(Layout<Shape<_8,_8>,Stride<_8,_1>>{}, make_layout(make_shape(4, 8), make_stride(1, 8)))",

		// Non-breaking spaces from web pages, and carriage returns alone.
		"using\u00a0Tile\u00a0=\u00a0Layout<Shape<_4,_8>,\u00a0Stride<_8,_1>>;",
		"cute.make_layout(stride\u00a0=\u00a0(8,\u00a01),\u00a0shape\u00a0=\u00a0(4,\u00a08))",
		"tile\u00a0:\u00a0tensor<ptr<f32,\u00a0gmem>\u00a0o\u00a0(4,8):(8,1)>",
		"(4,8) // shape\r:(8,1)",

		// Logs.
		"\ufeff(4,8):(8,1)\u200b",
		"gmem_ptr[32b](0x7f00) o (_4,_8):(_8,1)",
		"tile_4x8 : smem_ptr[16b](0x7f4316000000) o (_4,_8):(_8,_1):",
		"ptr[32b]((nil)) o (4,8):(8,1)",
		"rmem_subptr[4b](0x7f00.0) o (4,8):(8,1)",
		"tmem_[32b](0x0000.0080) o (4,8):(8,1)",
		">>> tile layout: (4,8):(8,1)",
		"tensor<ptr<f32, gmem, align<16>> o (4,8):(8,1)>",
		"raw_ptr(0x0000000017c6b900: f32, generic, align<4>) o (4,8):(8,1)",
		"Tensor<0x0000000017c6b900@generic o (4,8):(8,1)>",
		`!cute.layout<"(4,8):(8,1)">`,

		// Compiler errors.
		"‘\x1b[01m\x1b[Kcute::Layout<cute::tuple<\x1b[01;32m\x1b[Kcute::_4\x1b[m\x1b[K, cute::_8>, cute::tuple<cute::_8, cute::_1>>\x1b[m\x1b[K’",
		"cute::Layout<cute::tuple<cute::_4, cute::_8>, cute::tuple<cute::C<8>, cute::C<1> > >",
		"‘const cute::Layout<cute::tuple<cute::C<4>, cute::C<8> >, cute::tuple<cute::C<8>, cute::C<1> > >&’",
		"[with Layout=cute::Layout<cute::tuple<cute::C<(int)4>, cute::C<(int)8>>, cute::tuple<cute::C<(int)8>, cute::C<(int)1>>>]",
		"struct cute::Layout<cute::tuple<cute::constant<int, 4>, const cute::_8>, std::tuple<std::integral_constant<unsigned int, 8U>, ::cute::_1>>",
	},
	"(4,8):(1,4)":          {"(4,8)", "Layout((4,8))", "make_layout((4,8), stride=None)", "tile: (4,8)", "make_layout((4,8), GenColMajor{})"},
	"(2,(3,4)):(12,(4,1))": {"make_layout((2,(3,4)), LayoutRight{})"},
	"(2,(3,4)):(12,(1,3))": {"make_ordered_layout((2,(3,4)), (1,0))"},
	"(2,(3,4)):(4,(8,1))":  {"make_ordered_layout((2,(3,4)), (5,(9,2)))"},
	"Sw<3,3,3> o 64 o 8:1": {"Sw<3,4,3>_smem_ptr[16b](0x7f0000000080) o _8:_1"},
	"Sw<2,3,3> o 0 o (8,32):(32,1)": {
		"composition(Swizzle<2,3,3>{}, Layout<Shape<_8,_32>,Stride<_32,_1>>{})",
		"using Atom = decltype(cute::composition(Swizzle<2,3,3>{},\n  Layout<Shape <_8,_32>,\n  Stride<_32,_1>>{}));",
		"composition(Swizzle<2,3,3>{}, _0{}, Layout<Shape<_8,_32>,Stride<_32,_1>>{})",
		"cute::ComposedLayout<cute::Swizzle<2, 3, 3>, cute::C<0>, cute::Layout<cute::tuple<cute::_8, cute::_32>, cute::tuple<cute::_32, cute::_1>>>",
		"cute::ComposedLayout<cute::Swizzle<(int)2, (int)4, (int)3>, cute::smem_ptr_flag_bits<(int)16>, Layout<Shape<_8,_32>,Stride<_32,_1>>>",
		"cute.make_composed_layout(outer=cute.make_layout((8, 32), stride=(32, 1)), offset=0, inner=cute.make_swizzle(s=3, m=3, b=2))",
		"smem_ptr[16b](0x7f00) o Sw<2,3,3> o _0 o (_8,_32):(_32,_1)",
		"Sw<2,4,3>_smem_ptr[16b](0x7f0000000400) o (_8,_32):(_32,_1)",
		"tensor<ptr<bf16, smem, align<1024>, S<2,4,3>> o (8,32):(32,1)>",
		`!cute.composed_layout<"S<2,3,3> o 0 o (8,32):(32,1)">`,
	},
	"(4):(-1)":                {"(4,):(-1,)", "(_4):(_-1)", "Layout<Shape<_4>,Stride<_m1>>"},
	"Sw<3,3,3> o 0 o 512:1":   {"Sw<3,3,3> o _0 o _512:_1", "Swizzle<3,3,3>{} o 512", "SW_3_3_3 o 0 o 512:1", "S<3,3,3> ∘ 512:1", "Sw<3,4,3> o smem_ptr[16b](unset) o 512:1"},
	"Sw<2,0,-3> o 34 o 64:1":  {"Swizzle(2, 0, -3) o 34 o 64:1"},
	"Sw<0,0,0> o 3 o (4):(1)": nil,
}

func TestSpellings(t *testing.T) {
	for expected, texts := range spellings {
		for _, text := range append(texts, expected) {
			s, err := cute.ParseSwizzled(text)
			require.NoError(t, err, text)
			assert.Equal(t, expected, s.String(), text)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, expected := range map[string]string{
		"make_layout(stride=(8,1))":                       `has "stride", but not every parameter before it`,
		"make_layout((4,8), shape=(8,1))":                 `parameter "shape" twice`,
		"make_layout(stride=(8,1), (4,8))":                "not every parameter|follows a keyword",
		"make_layout((4,8), strides=(8,1))":               `no parameter "strides"`,
		"make_layout((4,8), (8,1), (1,1))":                "3 arguments",
		"(rows=4, cols=8)":                                `keyword "rows"`,
		"make_ordered_layout((4,8), (0,0))":               "has 0 twice",
		"make_ordered_layout((4,8), (0,1,2))":             "structure",
		"cute.make_layout((4, 128 // 8\n))":               "division in Python",
		"cute.make_layout((128 // vector, 4))":            "division in Python",
		"Layout<Shape<_8,Int<kBlockK>>>":                  `"kBlockK" is not in the text`,
		"torch.Size([4, 8])":                              "no strides",
		"M:1":                                             `"M" is not in the text`,
		"cute::Layout<cute::tuple<int, cute::_8>>":        `"int" is a value that is known only at run time`,
		"(?,8):(8,1)":                                     `"\?" is a value that is known only at run time`,
		"(4,5):(_1@0,_1@1)":                               "coordinates",
		"tile_to_shape(Layout<_8>{}, Shape<_64>{})":       `"tile_to_shape" is not evaluated`,
		"using A = Layout<_4>;\nusing B = Layout<_8>;":    "the end of the one layout.*line 2, column 1",
		"Sw<1,0,1> o Sw<1,2,1> o 8:1":                     "found a swizzle",
		"composition(Layout<_8>{}, Swizzle<1,0,1>{})":     "expected a layout, found a swizzle",
		"Sw<3,4,3>_smem_ptr[16b](0x400) o Sw<1,0,1> o 64": "no swizzle",
		"4:1 /* unterminated":                             "the end",
	} {
		_, err := cute.ParseSwizzled(text)
		require.Error(t, err, text)
		assert.Regexp(t, expected, err.Error(), text)
	}
}

func TestParseRejectsSwizzleAndOffset(t *testing.T) {
	for _, text := range []string{"Sw<1,0,1> o 4:1", "Sw<0,0,0> o 3 o 4:1"} {
		_, err := cute.Parse(text)
		require.ErrorIs(t, err, cute.ErrSyntax, text)
	}
	assert.Equal(t, "(4,8):(1,16)", cute.MustParse("gmem_ptr[32b](0x7f00) o (_4,_8):(_1,16)").String())
}

func TestParseTuple(t *testing.T) {
	for _, text := range []string{"(4,(2,3))", "cute::tuple<cute::_4, cute::tuple<cute::C<2>, cute::C<3>>>", "using Tile = Shape<_4,Shape<_2,_3>>;", "shape = (4, [2, 3])  # M, K"} {
		tuple, err := cute.ParseTuple(text)
		require.NoError(t, err, text)
		assert.Equal(t, "(4,(2,3))", tuple.String())
	}
	_, err := cute.ParseTuple("4:1")
	require.ErrorIs(t, err, cute.ErrSyntax)
}

func TestInvalidText(t *testing.T) {
	huge := strconv.Itoa(math.MaxInt)
	for expected, texts := range map[error][]string{
		cute.ErrSyntax: {"", "()", "(4,8", "(4 8)", "(4,8]", "4:", "4:1:1", "4:1 x", "(4,?):(1,4)", "Sw<3,3> o 4", "Sw<3,3,3>", "Sw<(1),1,1> o 4"},
		cute.ErrInvalid: {
			"(4,8):(1)", "(4):1", "(4,(2,2)):(1,4)", "-4:1", "(4,0)", "Sw<3,3,2> o 4",
			"Sw<3,0,3> o smem_ptr[16b](unset) o 4", "Sw<3,4,3> o smem_ptr[0b](unset) o 4",
		},
		cute.ErrTooLarge: {
			huge + "0", "(2," + huge + ")", "3:" + huge, "Sw<30,30,30> o 4", "Sw<0,0,0> o " + huge + " o 4",
			strings.Repeat("(", cute.MaxDepth+1) + "1" + strings.Repeat(")", cute.MaxDepth+1),
			"(" + strings.Repeat("1,", cute.MaxLeaves+1) + ")",
			"(" + strings.Repeat("(1,1),", cute.MaxLeaves/2+1) + ")",
			strings.Repeat("(", cute.MaxText), strings.Repeat(" ", cute.MaxText) + "1",
		},
	} {
		for _, text := range texts {
			_, err := cute.ParseSwizzled(text)
			require.ErrorIs(t, err, expected, "%.80q", text)
			assert.Less(t, len(err.Error()), 300)
		}
	}
	_, err := cute.Parse(strings.Repeat("(", cute.MaxDepth) + strings.Repeat("1,", cute.MaxLeaves) + strings.Repeat(")", cute.MaxDepth))
	require.NoError(t, err)
}

// FuzzParse checks that whatever parses prints back, and that the algebra satisfies its laws on it.
func FuzzParse(f *testing.F) {
	for expected, texts := range spellings {
		for _, text := range texts {
			f.Add(text, expected)
		}
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		s, err := cute.ParseSwizzled(first)
		if err != nil {
			return
		}
		again, err := cute.ParseSwizzled(s.String())
		require.NoError(t, err)
		require.Equal(t, s, again)

		a, last := s.Layout, s.Layout.Size()-1
		if r, err := cute.LeftInverse(a); err == nil {
			require.Equal(t, last, r.At(a.At(last)))
		}
		if b, err := cute.Parse(second); err == nil {
			if r, err := cute.Compose(a, b); err == nil {
				for _, i := range []int{b.Size() / 3, b.Size() / 2, b.Size() - 1} {
					require.Equal(t, a.At(b.At(i)), r.At(i))
				}
			}
			if r, err := cute.TiledDivide(a, b); err == nil {
				require.Equal(t, b.Size(), r.Mode(0).Size())
			}
		}
	})
}
