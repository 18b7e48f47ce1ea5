package strided

import (
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// Convert is [Copy] with a change of element type, in one pass over memory.
//
// Each value is rounded once, to nearest with ties to even. To an integer type it saturates, and a
// NaN gives 0. Between floats a NaN stays a NaN, of any sign and payload; all other results have
// the same bits on every instruction set. [Affine] or [Normalize], [Workers] and [ZeroPad] apply.
func Convert[D, S Number](dst []D, to layout.Layout, src []S, from layout.Layout, opts ...Option) error {
	return convertArrays(run.NewArray(dst), &to, getNumberType[D](), run.NewArray(src), &from, getNumberType[S](), opts)
}

func convertArrays(dst run.Array, to *layout.Layout, toType kernel.Type, src run.Array, from *layout.Layout, fromType kernel.Type, opts []Option) error {
	if workerLimit, ok := run.ParseWorkerLimit(opts); ok && run.TryConvert(dst, to, toType, src, from, fromType, workerLimit) {
		return nil
	}
	var r run.Request
	r.Dst, r.Src = dst, src
	if err := r.Parse(opts, run.OptionWorkers|run.OptionZeroPad|run.OptionConversion); err != nil {
		return err
	}
	r.SetConversion(toType, fromType)
	if err := r.Validate(to, from); err != nil {
		return err
	}
	r.Execute(to, from)
	return nil
}
