package strided_test

import (
	"fmt"
	"math"
	"math/bits"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
)

func TestInvalidArgumentsReturnErrorBeforeWriting(t *testing.T) {
	const sqrtRange = 1 << (bits.UintSize / 2) // its square wraps around to 0
	dst, src := make([]int, 40), makeSequence[int](41)[1:]
	matrix, blocked := layout.RowMajor(3, 4), layout.RowMajorInterleaved(3, 4, 4, 0)
	newVector := func(offset, n, stride int) layout.Layout { return layout.New(offset, []int{n}, []int{stride}) }
	getError := func(_ any, err error) error { return err }
	plan, err := strided.NewPlan[int](matrix, layout.ColumnMajor(3, 4))
	require.NoError(t, err)

	for name, c := range map[string]struct {
		err, expected error
		numbers       []int
	}{
		"Transpose: short src":            {strided.Transpose(dst, src[:11], 3, 4), strided.ErrLength, []int{11, 12}},
		"Transpose: long src":             {strided.Transpose(dst, src[:13], 3, 4), strided.ErrLength, []int{13, 12}},
		"Transpose: short dst":            {strided.Transpose(dst[:11], src[:12], 3, 4), strided.ErrLength, []int{11, 12}},
		"Transpose: nil":                  {strided.Transpose[int](nil, nil, 4, 4), strided.ErrLength, []int{16}},
		"Transpose: negative":             {strided.Transpose(dst, src[:12], -3, -4), strided.ErrShape, []int{-3}},
		"Transpose: negative by 0":        {strided.Transpose(dst, nil, -3, 0), strided.ErrShape, []int{-3}},
		"Transpose: overflow":             {strided.Transpose(dst, nil, sqrtRange, sqrtRange), strided.ErrOverflow, []int{sqrtRange}},
		"Transpose: no workers":           {strided.Transpose(dst, src[:16], 4, 4, strided.Workers(-2)), strided.ErrOption, []int{-2}},
		"Permute: too few axes":           {strided.Permute(dst, src[:6], []int{1, 2, 3}, []int{1, 0}), strided.ErrOrder, []int{1, 0}},
		"Permute: too many axes":          {strided.Permute(dst, src[:6], []int{2, 3}, []int{2, 1, 0}), strided.ErrOrder, []int{2, 1, 0}},
		"Permute: repeated axis":          {strided.Permute(dst, src[:6], []int{2, 3}, []int{1, 1}), strided.ErrOrder, []int{1}},
		"Permute: axis too high":          {strided.Permute(dst, src[:6], []int{2, 3}, []int{0, 64}), strided.ErrOrder, []int{64}},
		"Permute: negative axis":          {strided.Permute(dst, src[:6], []int{2, 3}, []int{0, -1}), strided.ErrOrder, []int{-1}},
		"Permute: empty, bad order":       {strided.Permute(dst, nil, []int{0, 3}, []int{1, 1}), strided.ErrOrder, []int{1}},
		"Permute: negative length":        {strided.Permute(dst, src[:6], []int{-2, -3}, []int{1, 0}), strided.ErrShape, []int{-2}},
		"Permute: long src":               {strided.Permute(dst, src[:7], []int{2, 3}, []int{1, 0}), strided.ErrLength, []int{7, 6}},
		"Permute: short dst":              {strided.Permute(dst[:5], src[:6], []int{2, 3}, []int{1, 0}), strided.ErrLength, []int{5, 6}},
		"Permute: 2^64 elements":          {strided.Permute(dst, nil, slices.Repeat([]int{2}, 64), makeSequence[int](64)), strided.ErrOverflow, []int{2}},
		"Permute: overflow":               {strided.Permute(dst, nil, []int{sqrtRange, sqrtRange}, []int{1, 0}), strided.ErrOverflow, []int{sqrtRange}},
		"Permute: rank 65":                {strided.Permute(dst, src[:1], slices.Repeat([]int{1}, 65), makeSequence[int](65)), strided.ErrShape, []int{65}},
		"Copy: shapes differ":             {strided.Copy(dst, matrix, src, layout.RowMajor(2, 6)), strided.ErrShape, []int{3, 4, 2, 6}},
		"Copy: ranks differ":              {strided.Copy(dst, matrix, src, layout.RowMajor(3, 4, 1)), strided.ErrShape, []int{3, 4, 1}},
		"Copy: empty shapes differ":       {strided.Copy(dst, layout.RowMajor(0, 2), src, layout.RowMajor(0, 3)), strided.ErrShape, []int{2, 3}},
		"Copy: short dst":                 {strided.Copy(dst[:11], matrix, src, matrix), strided.ErrBounds, []int{11, 12}},
		"Copy: short src":                 {strided.Copy(dst, matrix, src[:11], matrix), strided.ErrBounds, []int{11, 12}},
		"Copy: offset past the end":       {strided.Copy(dst, newVector(0, 4, 1), src[:4], newVector(10, 4, 1)), strided.ErrBounds, []int{4, 14}},
		"Copy: before the start":          {strided.Copy(dst, newVector(0, 4, 1), src[:10], newVector(0, 4, -1)), strided.ErrBounds, []int{-1}},
		"Copy: large negative stride":     {strided.Copy(dst, newVector(0, 4, 1), src[:16], newVector(8, 4, -42)), strided.ErrBounds, []int{-42}},
		"Copy: dst of stride 0":           {strided.Copy(dst, newVector(0, 10, 0), src, newVector(0, 10, 1)), strided.ErrSelfOverlap, []int{10}},
		"Copy: rows overlap":              {strided.Copy(dst, layout.New(0, []int{3, 4}, []int{3, 1}), src, matrix), strided.ErrSelfOverlap, []int{3, 4}},
		"Copy: dst is not injective":      {strided.Copy(dst, layout.New(0, []int{3, 4}, []int{6, 4}), src, matrix), strided.ErrSelfOverlap, []int{6, 4}},
		"Copy: zero to":                   {strided.Copy(dst, layout.Layout{}, src, layout.RowMajor()), layout.ErrUnset, nil},
		"Copy: zero from":                 {strided.Copy(dst, layout.RowMajor(), src, layout.Layout{}), layout.ErrUnset, nil},
		"Copy: failed view":               {strided.Copy(dst, matrix, src, matrix.Slice(0, 0, 9, 1).Flip(0)), strided.ErrBounds, []int{9}},
		"Copy: no workers":                {strided.Copy(dst, matrix, src, matrix, strided.Workers(-2)), strided.ErrOption, []int{-2}},
		"Copy: short dst with ZeroPad":    {strided.Copy(dst[:15], blocked, src, matrix, strided.ZeroPad()), strided.ErrBounds, []int{15, 16}},
		"Copy: padding of a sliced block": {strided.Copy(dst, blocked.Slice(0, 0, 2, 1), src, layout.RowMajor(2, 4), strided.ZeroPad()), layout.ErrPadding, nil},
		"NewPlan: shapes differ":          {getError(strided.NewPlan[int](matrix, matrix.Transpose())), strided.ErrShape, []int{3, 4}},
		"Run: short dst":                  {plan.Run(dst[:11], src), strided.ErrBounds, []int{11, 12}},
		"Run: nil src":                    {plan.Run(dst, nil), strided.ErrBounds, []int{0, 12}},
		"Dense: short src":                {getError(strided.Dense(src[:11], matrix)), strided.ErrBounds, []int{11, 12}},
		"Dense: huge view, short src":     {getError(strided.Dense(src, layout.RowMajor(math.MaxInt/16))), strided.ErrBounds, []int{40}},
		"Dense: too many bytes":           {getError(strided.Dense(src, newVector(0, math.MaxInt/2, 0))), strided.ErrOverflow, []int{math.MaxInt / 2}},
		"Dense: above the limit":          {getError(strided.Dense([]byte{1}, layout.RowMajor().Broadcast(min(1<<45, math.MaxInt)).Bytes(1+32/bits.UintSize))), strided.ErrOverflow, nil},
		"CopyToDense: short dst":          {strided.CopyToDense(dst[:11], src, matrix), strided.ErrBounds, []int{11, 12}},
		"CopyToDense: short src":          {strided.CopyToDense(dst, src[:11], matrix), strided.ErrBounds, []int{11, 12}},
		"CopyToDense: zero from":          {strided.CopyToDense(dst, src, layout.Layout{}), layout.ErrUnset, nil},
		"CopyToDense: ZeroPad":            {strided.CopyToDense(dst, src, matrix, strided.ZeroPad()), strided.ErrOption, nil},
		"Run: nil plan":                   {(*strided.Plan[int])(nil).Run(dst, src), layout.ErrUnset, nil},
		"Run: zero plan":                  {new(strided.Plan[int]).Run(dst, src), layout.ErrUnset, nil},
		"Run: nil ConvertPlan":            {(*strided.ConvertPlan[int8, float32])(nil).Run(nil, nil), layout.ErrUnset, nil},
		"NewConvertPlan: axis":            {getError(strided.NewConvertPlan[int8, float32](matrix, matrix, strided.Affine(7, []float32{1}, []float32{1}))), strided.ErrOption, []int{7}},
		"Write: nil writer":               {getError(strided.Write(nil, src, matrix)), os.ErrInvalid, nil},
		"WriteAs: nil writer":             {getError(strided.WriteAs[int8](nil, []float32{1}, layout.RowMajor())), os.ErrInvalid, nil},
		"Dense: zero from":                {getError(strided.Dense(src, layout.Layout{})), layout.ErrUnset, nil},
		"Fill: short dst":                 {strided.Fill(dst[:11], matrix, 1), strided.ErrBounds, []int{11, 12}},
		"Fill: dst of stride 0":           {strided.Fill(dst, newVector(0, 10, 0), 1), strided.ErrSelfOverlap, []int{10}},
		"Fill: huge and not injective":    {strided.Fill(dst, newVector(0, math.MaxInt/16, 1).Window(0, 2), 1), strided.ErrBounds, []int{40}},
		"Fill: zero to":                   {strided.Fill(dst, layout.Layout{}, 1), layout.ErrUnset, nil},
		"Interleave: unequal lengths":     {strided.Interleave(dst, [][]int{src[:5], src[:5], src[:7]}), strided.ErrLength, []int{5, 7}},
		"Interleave: short dst":           {strided.Interleave(dst[:9], [][]int{src[:5], src[:5]}), strided.ErrLength, []int{9, 10}},
		"Deinterleave: unequal lengths":   {strided.Deinterleave([][]int{dst[:5], dst[5:12]}, src[:10]), strided.ErrLength, []int{5, 7}},
		"Deinterleave: short src":         {strided.Deinterleave([][]int{dst[:5], dst[5:10]}, src[:9]), strided.ErrLength, []int{9, 10}},
	} {
		if assert.ErrorIs(t, c.err, c.expected, name) {
			for _, n := range c.numbers {
				assert.Regexp(t, fmt.Sprintf(`(^|\D)%d(\D|$)`, n), c.err.Error(), name)
			}
		}
	}
	assert.Equal(t, make([]int, len(dst)), dst)
}

// An offset that fits an int in elements may not in bytes.
func TestByteOffsetsDoNotWrap(t *testing.T) {
	sparse := layout.New(0, []int{2}, []int{math.MaxInt/4 + 1})
	data := make([]complex128, 2)
	assert.Error(t, strided.Copy(data, layout.RowMajor(2), data, sparse))
	assert.Error(t, strided.Copy(data, sparse, data, layout.RowMajor(2)))
	assert.Error(t, strided.Fill(data, sparse, 1))
	_, err := strided.NewPlan[complex128](layout.RowMajor(2), sparse)
	assert.ErrorIs(t, err, strided.ErrOverflow)
}
