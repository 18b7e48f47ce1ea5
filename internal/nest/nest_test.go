package nest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/layout"
)

func TestBuildStridedDoesNotAllocate(t *testing.T) {
	to, from, count := layout.RowMajor(2, 3, 4, 5), layout.ColumnMajor(2, 3, 4, 5), 0
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		var buffer [8]nest.Loop
		count = nest.BuildStrided(buffer[:0], &to, &from, -1).Count()
	}))
	assert.Equal(t, 120, count)
}

func BenchmarkBuildStridedLoops(b *testing.B) {
	to, from := layout.RowMajor(4, 4), layout.ColumnMajor(4, 4)
	var buffer [8]nest.Loop
	for b.Loop() {
		nest.BuildStridedLoops(buffer[:0], &to, &from, -1)
	}
}
