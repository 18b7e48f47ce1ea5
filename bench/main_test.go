package main

import (
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/benchmark"
)

func TestSubcommandsPrintTables(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for expected, cmd := range map[string]interface{ Run(*printer) error }{
		`\| Transpose \| [\d.]+ \|`:     &smallCmd{},
		`\| all \| 2 \| [\d.]+ \|`:      &viewsCmd{Match: regexp.MustCompile("flip_rows.*x300")},
		`\| all \| 1 \| [\d.]+ \|`:      &workersCmd{caseSelection{Match: regexp.MustCompile("small_f32_8x8")}},
		`\| contiguous copy \| 2 \| \d`: &gcLatencyCmd{MiB: 1, Duration: 200 * time.Millisecond},
	} {
		var out strings.Builder
		require.NoError(t, cmd.Run(&printer{out: &out, Markdown: true}))
		assert.Regexp(t, expected, out.String())
	}
}

func TestViewAndOneshotCasesAreValid(t *testing.T) {
	cases := append(listViewCases(20, 30), listOneshotCases()...)
	dst, src := benchmark.NewBuffers(cases...)
	for _, c := range cases {
		_, err := c.Bind(dst, src)
		assert.NoError(t, err)
	}
}

func TestMeasureAlignmentTimesEveryVariant(t *testing.T) {
	dst, src := benchmark.NewBuffers(benchmark.NewTransposeCase(4, 17, 17))
	row, err := measureAlignment(4, 16, dst, src)
	require.NoError(t, err)
	assert.Len(t, row.Notes, len(alignmentVariants))
	assert.Positive(t, benchmark.ComputeMin(row.Ratios))
}
