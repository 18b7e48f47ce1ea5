package benchmark

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/strided/strided/layout"
)

func TestSelectCases(t *testing.T) {
	cases := []Case{{Name: "x1", Group: "small"}, {Name: "y1", Group: "ml"}, {Name: "z1"}}
	assert.Equal(t, cases[1:2], SelectCases(cases, regexp.MustCompile("ml")))
	assert.Equal(t, cases[:1], SelectCases(cases, regexp.MustCompile("x|m")))
	assert.Equal(t, cases, SelectCases(cases, regexp.MustCompile("")))
}

func TestCaseSizes(t *testing.T) {
	transpose, crop := NewTransposeCase(4, 2, 3), NewViewCase("crop", 2, layout.RowMajor(4, 10).Slice(1, 0, 5, 1))
	assert.Equal(t, []int{24, 24}, []int{transpose.Bytes(), transpose.BufferBytes()})
	assert.Equal(t, []int{40, 70}, []int{crop.Bytes(), crop.BufferBytes()})
}
