package nest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/layout"
)

func TestIsInlineRowMajor(t *testing.T) {
	for _, l := range []layout.Layout{
		layout.RowMajor(), layout.RowMajor(2, 3, 4, 1, 2, 3), layout.RowMajor(5, 4).Slice(0, 2, 4, 1), layout.ColumnMajor(1, 7), layout.RowMajor(3, 9).Slice(0, 1, 2, 1).Flip(0),
	} {
		if assert.True(t, nest.IsInlineRowMajor(&l), l) && assert.Len(t, nest.GetInlineAxes(&l), l.Rank()) {
			for axis, mode := range nest.GetInlineAxes(&l) {
				assert.Equal(t, l.Dim(axis), mode.Size, l)
			}
		}
	}
	blocked := layout.FromAxes(0, layout.Axis{Modes: []layout.Mode{{Size: 2, Stride: 2}, {Size: 2, Stride: 1}}, Length: 4})
	for _, l := range []layout.Layout{
		{}, blocked, layout.RowMajor(-1), layout.RowMajor(0, 3), layout.RowMajor(1, 1, 1, 1, 1, 1, 1), layout.ColumnMajor(2, 3), layout.RowMajor(4).Flip(0),
		layout.RowMajor(3, 4).Slice(1, 0, 3, 1), layout.RowMajor(4).Broadcast(2, 4),
	} {
		assert.False(t, nest.IsInlineRowMajor(&l), l)
	}
}
