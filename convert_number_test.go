package strided_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

func ExampleFloat8E4M3() {
	values, flat := []float32{0.3, -17, 1e6}, layout.RowMajor(3)
	codes := make([]strided.Float8E4M3, len(values))
	err := strided.Convert(codes, flat, values, flat)
	fmt.Println(codes[0], codes[1], codes[2], err)
	// Output: 0.3125 -16 448 <nil>
}

func TestConvertEdgeCasesMatchReference(t *testing.T) {
	for srcType, from := range numberTypes {
		src := from.ListEdgeCases()
		flat := layout.RowMajor(len(src) / from.Size)
		for dstType, to := range numberTypes {
			dst := testutil.NewGuardedBytes(t, flat.Count()*to.Size, testutil.GuardAtEnd)
			conversionCase{dstType, srcType, dst, dst, src, flat, flat, referenceFormula{}}.requireMatchesReference(t)
			if from.IsFloat() && !to.IsFloat() {
				conversionCase{dstType, srcType, dst, dst, src, flat, flat, referenceFormula{truncate: true}}.requireMatchesReference(t)
			}
		}
	}
}

// Kernels between floats and int64 have a path for batches of small numbers, so each edge case needs a batch of its own.
func TestConvertEdgeCasesAmongZerosMatchReference(t *testing.T) {
	const batchLength = 32
	for srcType, from := range numberTypes {
		for dstType, to := range numberTypes {
			if from.Size < 4 || to.Size < 4 || from.IsFloat() == to.IsFloat() || from.Name != "int64" && to.Name != "int64" {
				continue
			}
			cases := from.ListEdgeCases()
			src := make([]byte, len(cases)*batchLength)
			for i := range len(cases) / from.Size {
				copy(src[(i*batchLength+i%batchLength)*from.Size:], cases[i*from.Size:][:from.Size])
			}
			flat := layout.RowMajor(len(src) / from.Size)
			dst := make([]byte, flat.Count()*to.Size)
			conversionCase{dstType, srcType, dst, dst, src, flat, flat, referenceFormula{}}.requireMatchesReference(t)
			conversionCase{dstType, srcType, dst, dst, src, flat, flat, referenceFormula{truncate: true}}.requireMatchesReference(t)
		}
	}
}

func TestFloat8ValuesMatchReference(t *testing.T) {
	for code := range uint64(256) {
		for name, actual := range map[string]float32{"float8_e4m3fn": strided.Float8E4M3(code).Float32(), "float8_e5m2": strided.Float8E5M2(code).Float32()} {
			expected := testutil.NumberFormats[name].Decode(code).Float64()
			require.Equal(t, testutil.NewNumber(expected), testutil.NewNumber(float64(actual)), "%s %#x", name, code)
		}
	}
	require.Equal(t, "[448 NaN 57344 -Inf]", fmt.Sprint([]any{strided.Float8E4M3(0x7e), strided.Float8E4M3(0x7f), strided.Float8E5M2(0x7b), strided.Float8E5M2(0xfc)}))
}
