package kernel

import (
	"math"
	"unsafe"
)

// A Formula is arithmetic on each number x and its operands, rounded after each step.
type Formula uint8

// The formulas. The zero value is none.
const (
	Affine    Formula = iota + 1 // x·scale + bias
	Normalize                    // (x/divisor − mean) / std
	// NormalizeByReciprocal is Normalize where [CanUseReciprocal] holds. For a source of bytes, a
	// kernel then gets the same quotients from fused multiplications.
	NormalizeByReciprocal
	Scale // x·scale
)

var formulaNames = [...]string{"convert", Affine: "affine", Normalize: "normalize", NormalizeByReciprocal: "normalizeByReciprocal", Scale: "scale"}

// OperandCount returns the number of operands that each element has.
func (f Formula) OperandCount() int {
	return int([...]uint8{Affine: 2, Normalize: 2, NormalizeByReciprocal: 2, Scale: 1}[f])
}

// Operands are the aux of a kernel that has a formula. Those of step i start SrcRows[i] bytes
// after ScaleOrMean and BiasOrStd, and have [Operation.OperandBytes] each.
type Operands struct {
	ScaleOrMean, BiasOrStd unsafe.Pointer
	PrefetchBase           unsafe.Pointer // the base of Args.PrefetchOffsets

	Divisor    float32
	Reciprocal [2]float32 // 1/Divisor rounded, and the rounding error
}

// SetDivisor sets the divisor and its reciprocal.
func (o *Operands) SetDivisor(divisor float32) {
	exact := 1 / float64(divisor)
	o.Divisor, o.Reciprocal = divisor, [2]float32{float32(exact), float32(exact - float64(float32(exact)))}
}

// CanUseReciprocal reports whether [NormalizeByReciprocal] may replace Normalize. No step may overflow,
// underflow or have a negative zero as input. The divisor must have at most 16 significant bits: a
// quotient's relative distance from any tie is then at least 2^-41, and the relative error of the
// product with the reciprocal at most 2^-46.
func CanUseReciprocal(divisor float32, mean, std []float32) bool {
	inSafeRange := func(x float32) bool { return 0x1p-20 <= x && x <= 0x1p20 }
	for _, x := range mean {
		if x != 0 && !inSafeRange(x) && !inSafeRange(-x) {
			return false
		}
	}
	for _, x := range std {
		if !inSafeRange(x) {
			return false
		}
	}
	return inSafeRange(divisor) && math.Float32bits(divisor)%(1<<(24-16)) == 0
}

// rowOperands are the operands of the first element of a row.
type rowOperands struct {
	scaleOrMean, biasOrStd unsafe.Pointer
	divisor                float32
}

// advance offsets only the pointers that f reads, since the others may be nil.
func (o rowOperands) advance(f Formula, offsetBytes int) rowOperands {
	if f != 0 {
		o.scaleOrMean = unsafe.Add(o.scaleOrMean, offsetBytes)
	}
	if f.OperandCount() > 1 {
		o.biasOrStd = unsafe.Add(o.biasOrStd, offsetBytes)
	}
	return o
}

// addFormulaPrimitives adds formulas whose arithmetic is in F, of type t, with operands of type O.
func addFormulaPrimitives[F, O float](t Type, formulas ...Formula) {
	for _, formula := range formulas {
		perElement, perRow := applyNormalize[F, O], applyNormalizePerRow[F, O]
		switch formula {
		case Affine:
			perElement, perRow = applyAffine[F, O], applyAffinePerRow[F, O]
		case Scale:
			perElement, perRow = applyScale[F, O], applyScalePerRow[F, O]
		}
		o := Operation{From: t, To: t, Formula: formula, Float64Operands: unsafe.Sizeof(O(0)) == 8}
		addOperation(o, perElement)
		o.PerRow = true
		addOperation(o, perRow)
	}
}

func applyScale[F, O float](dst, src unsafe.Pointer, length int, o rowOperands) {
	output, scale := asRow[F](dst, length), asRow[O](o.scaleOrMean, length)
	for i, x := range asRow[F](src, length) {
		output[i] = x * F(scale[i])
	}
}

func applyScalePerRow[F, O float](dst, src unsafe.Pointer, length int, o rowOperands) {
	output, scale := asRow[F](dst, length), F(*(*O)(o.scaleOrMean))
	for i, x := range asRow[F](src, length) {
		output[i] = x * scale
	}
}

// The conversion of the product to its own type forbids the compiler to fuse it with the sum.
func applyAffine[F, O float](dst, src unsafe.Pointer, length int, o rowOperands) {
	output, scale, bias := asRow[F](dst, length), asRow[O](o.scaleOrMean, length), asRow[O](o.biasOrStd, length)
	for i, x := range asRow[F](src, length) {
		output[i] = F(x*F(scale[i])) + F(bias[i])
	}
}

func applyAffinePerRow[F, O float](dst, src unsafe.Pointer, length int, o rowOperands) {
	output, scale, bias := asRow[F](dst, length), F(*(*O)(o.scaleOrMean)), F(*(*O)(o.biasOrStd))
	for i, x := range asRow[F](src, length) {
		output[i] = F(x*scale) + bias
	}
}

func applyNormalize[F, O float](dst, src unsafe.Pointer, length int, o rowOperands) {
	output, mean, std := asRow[F](dst, length), asRow[O](o.scaleOrMean, length), asRow[O](o.biasOrStd, length)
	for i, x := range asRow[F](src, length) {
		output[i] = (x/F(o.divisor) - F(mean[i])) / F(std[i])
	}
}

func applyNormalizePerRow[F, O float](dst, src unsafe.Pointer, length int, o rowOperands) {
	output, mean, std := asRow[F](dst, length), F(*(*O)(o.scaleOrMean)), F(*(*O)(o.biasOrStd))
	for i, x := range asRow[F](src, length) {
		output[i] = (x/F(o.divisor) - mean) / std
	}
}
