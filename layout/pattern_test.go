package layout_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSpacingHint(t *testing.T) {
	for pattern, expected := range map[string]string{
		"hwc->chw":       "h w c -> c h w",
		"h w c -> chw":   "h w c -> c h w",
		"h wc -> h c w":  "h w c -> h c w",
		"hwc->(hw)c":     "h w c -> (h w) c",
		"...wc->...cw":   "... w c -> ... c w",
		"h,w,c -> c,h,w": "h w c -> c h w",
		"hwc->hwc":       "h w c -> h w c",
	} {
		assert.ErrorContains(t, cube.Rearrange(pattern, nil).Err(), "separated by spaces, as in "+strconv.Quote(expected), pattern)
	}
	for _, pattern := range []string{"height width depth -> width height", "ab cd -> cd ab", "h w c -> h w"} {
		assert.NotContains(t, cube.Rearrange(pattern, nil).Err().Error(), "spaces", pattern)
	}
}
