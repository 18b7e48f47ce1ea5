package strided

import (
	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// Affine makes a conversion store x·scale + bias. Each slice has one value, or one for each index
// of axis, and is read during the call that takes the option. A nil bias adds nothing, so −0 stays −0.
//
// The arithmetic is in float32, or in float64 if F is float64 or either side is float64 or an integer
// of 32 or 64 bits. It rounds after each step and never fuses two, so it gives NumPy's bits. A call
// takes only one of Affine, [Normalize] and [Scale].
func Affine[F float32 | float64](axis int, scale, bias []F) Option {
	formula := run.Formula{Kind: kernel.Affine, Option: run.OptionAffine, Axis: axis, ScaleOrMean: run.NewArray(scale), BiasOrStd: run.NewArray(bias)}
	if bias == nil {
		formula.Kind = kernel.Scale
	}
	return Option(run.NewFormulaOption(&formula))
}

// Normalize makes a conversion store (x/divisor − mean) / std, under the rules of [Affine]. With
// a divisor of 255 it is the usual preparation of an image for a model.
func Normalize(axis int, divisor float32, mean, std []float32) Option {
	return Option(run.NewFormulaOption(&run.Formula{
		Kind: kernel.Normalize, Option: run.OptionNormalize, Axis: axis, Divisor: divisor, ScaleOrMean: run.NewArray(mean), BiasOrStd: run.NewArray(std),
	}))
}

// Scale makes a conversion store x·factors[l.At(c)] at each coordinate c, under the rules of
// [Affine]. l must have the shape of the elements. A mode of stride 0 repeats a factor over a block.
func Scale(factors []float32, l layout.Layout) Option {
	return Option(run.NewFormulaOption(&run.Formula{Kind: kernel.Scale, Option: run.OptionScale, ScaleOrMean: run.NewArray(factors), Layout: &l}))
}

// Truncate makes a conversion round floats toward zero on their way to an integer type, as C and
// NumPy do. They still saturate, and a NaN still gives 0. It has no effect on other conversions.
func Truncate() Option { return Option(run.NewTruncateOption()) }
