package benchmark

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTableFormats(t *testing.T) {
	table := Table{Title: "Title", Header: []string{"case", "× copy", "peer"}, NameWidth: 5}
	var flushed strings.Builder
	table.AddRow("a|b", 1.5, "opencv")
	require.NoError(t, table.Flush(&flushed))
	table.AddRow("c", math.NaN())
	require.NoError(t, table.Flush(&flushed))

	const expected = "Title\n\ncase   × copy  peer\na|b      1.50  opencv\nc           -\n"
	assert.Equal(t, expected, table.String())
	assert.Equal(t, expected, flushed.String())
	assert.Equal(t, "Title\n\n| case | × copy | peer |\n|---|--:|---|\n| a\\|b | 1.50 | opencv |\n| c | - |  |\n", table.FormatMarkdown())
}
