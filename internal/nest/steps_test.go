package nest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/nest"
	"github.com/strided/strided/layout"
)

func TestListSteps(t *testing.T) {
	rowMajor := layout.RowMajor(300, 290)
	blocks7, blocks8 := layout.RowMajorBlockLinear(300, 290, 7, 7, 0), layout.ColumnMajorBlockLinear(300, 290, 8, 8, 0)
	padding, err := blocks7.PaddingViews()
	require.NoError(t, err)
	for name, c := range map[string]struct {
		steps    []nest.Step
		expected []nest.StepKind
	}{
		"blocked":    {nest.ListSteps(&blocks7, &rowMajor, nil, false), []nest.StepKind{nest.Direct}},
		"aliased":    {nest.ListSteps(&blocks7, &rowMajor, nil, true), []nest.StepKind{nest.ToIntermediate, nest.FromIntermediate}},
		"mismatched": {nest.ListSteps(&blocks7, &blocks8, nil, false), []nest.StepKind{nest.ToIntermediate, nest.FromIntermediate}},
		"padded":     {nest.ListSteps(&blocks7, &rowMajor, padding, false), []nest.StepKind{nest.Direct, nest.ZeroPadding, nest.ZeroPadding}},
	} {
		var actual []nest.StepKind
		for _, step := range c.steps {
			actual = append(actual, step.Kind)
			assert.Equal(t, step.To.Dimensions(), step.From.Dimensions(), name)
		}
		assert.Equal(t, c.expected, actual, name)
	}
}
