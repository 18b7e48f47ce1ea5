package layout_test

import (
	"encoding/json/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/layout"
)

func mustParse(t testing.TB, text string) layout.Layout {
	l, err := layout.Parse(text)
	require.NoError(t, err)
	return l
}

func TestJSON(t *testing.T) {
	text, err := json.Marshal(layout.RowMajor(3, 4).Flip(0))
	require.NoError(t, err)
	assert.JSONEq(t, `"(3,4):(-4,1)+8"`, string(text))
	var l layout.Layout
	require.NoError(t, json.Unmarshal(text, &l))
	require.ErrorIs(t, json.Unmarshal([]byte(`"(3"`), &l), layout.ErrSyntax)
	assert.True(t, l.Equal(layout.RowMajor(3, 4).Flip(0)))
	_, err = json.Marshal(layout.Layout{})
	assert.ErrorIs(t, err, layout.ErrUnset)
}

var spellings = map[string]string{
	"():()":                            "():()",
	"5:1":                              "(5):(1)",
	" ( 3 , 4, ) :\t(4, 1) + 2\n":      "(3,4):(4,1)+2",
	"[3, 4]:[4, 1]":                    "(3,4):(4,1)",
	"(_3,_4):(_4,_-1)+3":               "(3,4):(4,-1)+3",
	"(2,(3,(4,5))):(60,(1,(3,12)))":    "(2,(3,4,5)):(60,(1,3,12))",
	"((4,2)[1:7],3):((1,12),4)+1":      "((4,2)[1:7],3):((1,12),4)+1",
	"((4,2)[0:7+1],3):((1,12),4)":      "((4,2)[0:7+1],3):((1,12),4)",
	"((4,2)[1-1:8],3):((-1,-12),4)+14": "((4,2)[1-1:8],3):((-1,-12),4)+14",
	"8[2:5]:3":                         "(3):(3)",
}

func TestParse(t *testing.T) {
	for text, expected := range spellings {
		assert.Equal(t, expected, mustParse(t, text).String())
	}
}

func TestParseErrors(t *testing.T) {
	for _, c := range []struct {
		text     string
		kind     error
		expected string
	}{
		{"", layout.ErrSyntax, "expected a number, found the end"},
		{"(3,4)", layout.ErrSyntax, "and the strides"},
		{"(3 4):(4,1)", layout.ErrSyntax, "column 4"},
		{"(3,4]:(4,1)", layout.ErrSyntax, "column 5"},
		{"(3,4):(4)", layout.ErrSyntax, "a tuple of 2 where the strides have a tuple of 1"},
		{"((3,4),2):(4,1)", layout.ErrSyntax, "column 12"},
		{"(3,4):(4,1)x", layout.ErrSyntax, `found "x"`},
		{"(3,4):(4[0:1],1)", layout.ErrSyntax, "only in the shape"},
		{"(3,4)[0:1]:(4,1)", layout.ErrSyntax, "only an axis"},
		{"4[3:2]:1", layout.ErrBounds, "3:2"},
		{"4[3:5]:1", layout.ErrBounds, "the 4 indices"},
		{"4:-1", layout.ErrBounds, "-3"},
		{"-4:1", layout.ErrShape, "-4"},
		{"99999999999999999999:1", layout.ErrOverflow, "column 1"},
		{strings.Repeat("(", 1000), layout.ErrSyntax, "32 deep"},
		{strings.Repeat(" ", 1<<20), layout.ErrSyntax, "limit"},
	} {
		l, err := layout.Parse(c.text)
		require.ErrorIs(t, err, c.kind, c.expected)
		assert.ErrorContains(t, err, c.expected)
		assert.Less(t, len(err.Error()), 400)
		assert.Equal(t, err, l.Err())
	}
}

// checkPropertiesAtAnySize checks a layout of any size: fully if it is small, and otherwise at its last element.
func checkPropertiesAtAnySize(t *testing.T, l layout.Layout) {
	if l.Count() <= 512 {
		checkProperties(t, l)
		return
	}
	require.Equal(t, l.String(), mustParse(t, l.String()).String())
	last := l.Dimensions()
	for k := range last {
		last[k]--
	}
	require.GreaterOrEqual(t, l.At(last...), l.Lowest())
	require.Less(t, l.At(last...), l.Span())
	require.GreaterOrEqual(t, l.Capacity(), l.Span())
}

func FuzzParse(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	f.Add("((2,2)[1:4],2):((4611686018427387904,-1),2305843009213693952)+7")
	f.Fuzz(func(t *testing.T, text string) {
		l, err := layout.Parse(text)
		if err != nil {
			require.Equal(t, err, l.Err())
			return
		}
		checkPropertiesAtAnySize(t, l)
		for _, view := range []layout.Layout{l.Flip(0), l.Bytes(3), l.Reshape(-1), l.Reshape(-1, 2), l.Diagonal(0, 1), l.Slice(0, 1, 6, 2)} {
			if view.Err() == nil {
				checkPropertiesAtAnySize(t, view)
			}
		}
		if l.Count() <= 512 && l.Capacity() <= 1<<20 {
			views, _ := l.PaddingViews()
			for _, padding := range views {
				require.NoError(t, padding.Err())
				require.False(t, layout.Overlaps(l, padding))
			}
		}
	})
}
