package run_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/plan"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/internal/testutil"
)

func TestPlanCacheKeysAreDistinct(t *testing.T) {
	host, loops := run.GetHostTarget(), testutil.NewTransposeNest(4, 40, 50).Loops
	other := *host
	findAll := func() []*run.Program {
		return []*run.Program{
			run.FindProgram(host, loops, &plan.Operation{ElementBytes: 4}, true),
			run.FindProgram(&other, loops, &plan.Operation{ElementBytes: 4}, true),
			run.FindProgram(host, loops, &plan.Operation{ElementBytes: 4, KeepCached: true}, true),
			run.FindProgram(host, loops, &plan.Operation{ElementBytes: 2}, true),
			run.FindProgram(host, testutil.NewTransposeNest(4, 50, 40).Loops, &plan.Operation{ElementBytes: 4}, true),
		}
	}
	findAll()
	first, second := findAll(), findAll()
	for i, p := range first {
		assert.Equal(t, i, slices.Index(second, p))
	}
}

func TestFullPlanCacheAdmitsOnlyRepeatedSmallNests(t *testing.T) {
	target := *run.GetHostTarget()
	findTranspose := func(rows, cols int) *run.Program {
		return run.FindProgram(&target, testutil.NewTransposeNest(2, rows, cols).Loops, &plan.Operation{ElementBytes: 2}, false)
	}
	for cols := range 3000 { // fills every set
		findTranspose(11, 2+cols)
	}
	for cols := 100; cols < 1100; cols++ {
		require.True(t, findTranspose(13, cols) == nil, "first call with %d columns", cols)
	}
	var first, second *run.Program
	for range 200 {
		first, second = findTranspose(17, 19), findTranspose(19, 17)
	}
	assert.NotNil(t, first)
	assert.NotNil(t, second)
	assert.NotNil(t, findTranspose(1001, 1003), "first call of a large nest")
}
