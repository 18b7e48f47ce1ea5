package warp_test

import (
	"fmt"
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/strided/strided/tile"
	"github.com/strided/strided/tile/warp"
)

func TestScheduleStringWithOverflowingThreadCounts(t *testing.T) {
	const root = 1 << (strconv.IntSize / 2) // its square wraps to 0
	assert.Contains(t, warp.Schedule{Threads: tile.Shape{H: 2, W: root, C: root}}.String(), fmt.Sprintf("threads 2×(%d·%[1]d)", root))
	assert.Contains(t, warp.Schedule{Threads: tile.Shape{D: math.MaxInt, H: math.MaxInt, W: math.MinInt}}.String(), ")×1")
	assert.Contains(t, warp.Schedule{}.String(), "threads 1×1")
}
