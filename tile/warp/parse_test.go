package warp_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/gpucase"
	"github.com/strided/strided/tile/warp"
)

func TestParseScheduleInvertsString(t *testing.T) {
	for seed := range uint64(200) {
		text := gpucase.GenerateSchedule(seed).String()
		s, err := warp.ParseSchedule(text)
		require.NoError(t, err)
		require.Equal(t, text, s.String())
	}
}

func TestParseScheduleSpellings(t *testing.T) {
	const expected = "tile 32×64, threads 8×32, loads of 4, stores of 1, swizzle Sw<3,2,4> and padding of 4 after every 128, source order"
	for _, text := range []string{
		expected,
		"  schedule     " + expected + "\r\n",
		"tile=32x64,threads=8x32,load=4,swizzle=Sw<3,2,4>,pad=4 every 128,order=source",
		"'Source order; Threads 8 X 32; TILE: 32*64; loads 4; Swizzle<3, 2, 4>{}; padding 4 every 128'",
	} {
		s, err := warp.ParseSchedule(text)
		require.NoError(t, err, text)
		assert.Equal(t, expected, s.String())
	}
}

func TestParseScheduleInvalidText(t *testing.T) {
	for text, expected := range map[string]string{
		"":                                          "at least a tile and threads",
		"tile 32x32":                                "at least a tile and threads",
		"tile 32x32x2, threads 8x32":                `cannot parse "tile 32x32x2`,
		"tile 32x32, threads 8x32, tile 8x8":        "sets the tile a second time",
		"tile 32x32, threads 8x32, loads of 3":      "LoadVector = 3",
		"tile 32x32, threads 8x32, Sw<3,0,1>":       "cute:",
		"tile 99999999999999999999x1, threads 8x32": "overflows an int",
		strings.Repeat("tile 8x8,", 200):            "at most 1024",
	} {
		_, err := warp.ParseSchedule(text)
		assert.ErrorContains(t, err, expected)
	}
}
