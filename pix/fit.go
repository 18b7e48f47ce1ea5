package pix

import (
	"bytes"
	"math"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/run"
	"github.com/strided/strided/layout"
)

// A color kernel has fewer operations than Normalize, and must still give its bits. A channel has
// only 256 values, so this file runs the kernel on all of them, compares the results with the
// formula's, and accepts only operands with which all are equal.

// A channelFormula is a formula whose operands depend only on the channel, as a comparable value.
type channelFormula struct {
	kind               kernel.Formula
	numberType         kernel.Type // of the tensor
	hasFloat64Operands bool
	// These are the bits of float64 values, which distinguish −0 from 0.
	divisor                uint64
	scaleOrMean, biasOrStd [3]uint64
}

// newChannelFormula returns false if the operands of f, which is valid for three channels, depend on more than the channel.
func newChannelFormula(f *run.Formula, numberType kernel.Type) (channelFormula, bool) {
	if !f.IsUniform() && (f.Layout != nil || f.Axis != 2) {
		return channelFormula{}, false
	}
	getOperands := func(a run.Array, absent float64) (operands [3]uint64) {
		for channel := range operands {
			switch {
			case a.Length == 0:
				operands[channel] = math.Float64bits(absent)
			case a.ElementBytes == kernel.Float64.Size():
				operands[channel] = unsafe.Slice((*uint64)(a.Data), a.Length)[channel%a.Length]
			default:
				operands[channel] = math.Float64bits(float64(unsafe.Slice((*float32)(a.Data), a.Length)[channel%a.Length]))
			}
		}
		return operands
	}
	return channelFormula{
		f.Kind, numberType, f.ScaleOrMean.ElementBytes == kernel.Float64.Size(),
		math.Float64bits(float64(f.Divisor)), getOperands(f.ScaleOrMean, 1), getOperands(f.BiasOrStd, math.Copysign(0, -1)),
	}, true
}

func (f *channelFormula) getOperands(channel int) (scaleOrMean, biasOrStd float64) {
	return math.Float64frombits(f.scaleOrMean[channel]), math.Float64frombits(f.biasOrStd[channel])
}

// approximateAsAffine is exact unless f is Normalize or has float64 operands.
func (f *channelFormula) approximateAsAffine(channel int) kernel.ColorOperands {
	scale, bias := f.getOperands(channel)
	if f.kind == kernel.Normalize {
		mean, std := scale, bias
		scale, bias = 1/(math.Float64frombits(f.divisor)*std), -mean/std
	}
	return kernel.ColorOperands{Scale: float32(scale), Bias: float32(bias)}
}

// approximateAsQuotient returns the operands of [kernel.QuotientPlanes] for a Normalize.
func (f *channelFormula) approximateAsQuotient(channel int) kernel.ColorOperands {
	mean, std := f.getOperands(channel)
	divisor := math.Float64frombits(f.divisor)
	if mean == 0 { // the second division then does the work of both
		divisor, std = 1, divisor*std
	}
	// The first quotient is computed times the power of two nearest to divisor, which keeps its rounding.
	power := math.Copysign(math.Exp2(math.Round(math.Log2(math.Abs(divisor)))), divisor)
	reciprocal := 1 / (std * power)
	o := kernel.ColorOperands{Scale: float32(power/divisor - 1), Bias: float32(-mean * power), High: float32(reciprocal)}
	o.Low = float32(reciprocal - float64(o.High))
	return o
}

// A fit is the kernel format and the operands that reproduce a formula.
type fit struct {
	formula  channelFormula
	isExact  bool // otherwise none was found
	format   kernel.PixelFormat
	operands [3]kernel.ColorOperands
}

// A fitCache has the most recent fits. Finding one takes some microseconds.
type fitCache struct {
	fits      [4]fit
	nextIndex int
}

// findFit returns nil if no kernel reproduces f on planes of the given type and format.
func (c *fitCache) findFit(f *run.Formula, numberType kernel.Type, format kernel.PixelFormat) *fit {
	formula, isPerChannel := newChannelFormula(f, numberType)
	if !isPerChannel {
		return nil
	}
	index := 0
	for index < len(c.fits) && c.fits[index].formula != formula {
		index++
	}
	if index == len(c.fits) {
		index, c.nextIndex = c.nextIndex, (c.nextIndex+1)%len(c.fits)
		c.fits[index] = searchFit(f, &formula, format)
	}
	if !c.fits[index].isExact {
		return nil
	}
	return &c.fits[index]
}

// sampleCount is the number of values of an 8-bit sample.
const sampleCount = 256

// everySample has one pixel for each sample value, with that value in its three channels.
var everySample = func() (pixels [3 * sampleCount]byte) {
	for i := range pixels {
		pixels[i] = byte(i / 3)
	}
	return pixels
}()

// biasSteps and scaleSteps are the distances, in float32 values, at which searchFit tries operands.
// Rounding to float16 hides most of the error of an approximation, and one of these nearly always all of it.
var biasSteps, scaleSteps = [...]int32{0, 1, -1, 2, -2, 3, -3}, [...]int32{0, 1, -1, 2, -2}

func searchFit(f *run.Formula, formula *channelFormula, format kernel.PixelFormat) fit {
	planeBytes := sampleCount * formula.numberType.Size()
	buffer, w := run.GetBuffer(6*planeBytes), workerPool.Get().(*worker)
	defer buffer.Put()
	defer w.release()
	expected, actual := buffer.Bytes[:3*planeBytes], buffer.Bytes[3*planeBytes:]

	shape := []int{1, sampleCount, 3}
	to, from := layout.New(0, shape, []int{0, 1, sampleCount}), layout.RowMajor(shape...)
	r := run.Request{
		Dst: run.Array{Data: buffer.GetPointer(), Length: 3 * sampleCount, ElementBytes: formula.numberType.Size()},
		Src: run.NewArray(everySample[:]), Options: run.Options{WorkerLimit: 1, Formula: *f},
	}
	r.SetConversion(formula.numberType, kernel.Uint8)
	r.Execute(&to, &from)

	a, result := &w.args, fit{formula: *formula, format: format}
	a.Src[0].Data, a.UnitCount, a.RowCount = unsafe.Pointer(&everySample), sampleCount, 1
	var isExact [3]bool
	// try replaces the operands of the channels that are not exact yet, and reports whether all are then.
	try := func(getOperands func(channel int) kernel.ColorOperands) bool {
		for channel := range isExact {
			if a.Dst[channel].Data = unsafe.Pointer(&actual[channel*planeBytes]); !isExact[channel] {
				result.operands[channel] = getOperands(channel)
				a.Operands.SetChannel(channel, result.operands[channel])
			}
		}
		w.callKernel(kernel.ColorSpec{From: kernel.Packed3, To: result.format})
		for channel := range isExact {
			isExact[channel] = bytes.Equal(actual[channel*planeBytes:][:planeBytes], expected[channel*planeBytes:][:planeBytes])
		}
		result.isExact = isExact == [...]bool{true, true, true}
		return result.isExact
	}

	if format == kernel.Float32Planes {
		if !try(formula.approximateAsAffine) && formula.kind == kernel.Normalize {
			result.format, isExact = kernel.QuotientPlanes, [3]bool{}
			try(formula.approximateAsQuotient)
		}
		return result
	}
	step := func(x float32, count int32) float32 { return math.Float32frombits(math.Float32bits(x) + uint32(count)) }
	for _, scaleStep := range scaleSteps {
		for _, biasStep := range biasSteps {
			if try(func(channel int) kernel.ColorOperands {
				o := formula.approximateAsAffine(channel)
				return kernel.ColorOperands{Scale: step(o.Scale, scaleStep), Bias: step(o.Bias, biasStep)}
			}) {
				return result
			}
		}
	}
	return result
}
