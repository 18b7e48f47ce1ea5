package describe

import (
	"fmt"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// The offsets of the fields of kernel.Operands that follow ScaleOrMean and BiasOrStd.
const (
	prefetchBaseOffset = 2 * wordBytes
	divisorOffset      = 3 * wordBytes
	reciprocalOffset   = divisorOffset + 4
)

// formulaOperands is the state of a kernel's formula.
type formulaOperands struct {
	rowOffsets             ir.Scalar // the current entry of Args.SrcRows
	rowAddress             ir.Scalar // of the row's last operand
	scaleOrMean, biasOrStd producer
	stdReciprocal          ir.Vector // only for NormalizeByReciprocal with PerRow
}

func (c *converter) beginFormula(args ir.Scalar) {
	if c.Operation.Formula != 0 {
		c.operands.rowOffsets = c.Read(ir.Field(args, "SrcRows"))
	}
}

// beginFormulaRow locates the operands of a row, and returns the cursors of those that vary along it.
func (c *converter) beginFormulaRow() (cursors []cursor) {
	op := c.Operation
	if op.Formula == 0 {
		return nil
	}
	operands := [...]*producer{&c.operands.scaleOrMean, &c.operands.biasOrStd}
	for i, operand := range operands[:op.Formula.OperandCount()] {
		row := cursor{c.Sum(c.Read(ir.At(c.Param(ir.Aux), i*wordBytes)), c.Read(ir.At(c.operands.rowOffsets, 0))), op.OperandBytes()}
		if c.operands.rowAddress = row.address; op.PerRow {
			constant := c.broadcastOperand(ir.At(row.address, 0))
			*operand = func(int, int) ir.Vector { return constant }
		} else {
			cursors = append(cursors, row)
			*operand = func(first, count int) ir.Vector { return c.widenOperand(c.loadNumbers(row, first, count)) }
		}
	}
	c.Advance(c.operands.rowOffsets, wordBytes)
	if op.Formula == kernel.NormalizeByReciprocal && op.PerRow {
		c.operands.stdReciprocal = c.Compute(ir.OpDivFloats, 4, c.getRepeatedFloat(4, 1), c.operands.biasOrStd(0, 0))
	}
	return cursors
}

func (c *converter) applyFormula(op kernel.Operation, input producer) producer {
	size, scaleOrMean, biasOrStd := op.To.Size(), c.operands.scaleOrMean, c.operands.biasOrStd
	return func(first, count int) ir.Vector {
		x := input(first, count)
		switch op.Formula {
		case kernel.Scale:
			return c.Compute(ir.OpMulFloats, size, x, scaleOrMean(first, count))
		case kernel.Affine:
			return c.Compute(ir.OpAddFloats, size, c.Compute(ir.OpMulFloats, size, x, scaleOrMean(first, count)), biasOrStd(first, count))
		case kernel.Normalize:
			x = c.Compute(ir.OpDivFloats, size, x, c.getScalarOperand(divisorOffset))
		default:
			high, low := c.getScalarOperand(reciprocalOffset), c.getScalarOperand(reciprocalOffset+4)
			x = c.Compute(ir.OpMulAdd, size, c.Compute(ir.OpMulFloats, size, x, low), x, high)
		}
		x, std := c.Compute(ir.OpSubFloats, size, x, scaleOrMean(first, count)), biasOrStd(first, count)
		if c.operands.stdReciprocal != 0 {
			return c.divideByReciprocal(x, std, c.operands.stdReciprocal)
		}
		return c.Compute(ir.OpDivFloats, size, x, std)
	}
}

// divideByReciprocal returns x/y. Correcting an estimate once by its remainder rounds as a division
// would (Brisebarre, Muller and Raina, IEEE Transactions on Computers 53, 2004).
func (c *converter) divideByReciprocal(x, y, reciprocal ir.Vector) ir.Vector {
	estimate := c.Compute(ir.OpMulFloats, 4, x, reciprocal)
	remainder := c.Compute(ir.OpMulSub, 4, x, estimate, y)
	return c.Compute(ir.OpMulAdd, 4, estimate, remainder, reciprocal)
}

// getScalarOperand returns a float32 field of kernel.Operands in every number.
func (c *converter) getScalarOperand(offset int) ir.Vector {
	return c.getInvariant(fmt.Sprint("operand ", offset), func() ir.Vector { return c.broadcastOperand(ir.At(c.Param(ir.Aux), offset)) })
}

func (c *converter) broadcastOperand(address ir.Mem) ir.Vector {
	return c.widenOperand(c.Vector(ir.Op{Code: ir.OpBroadcast, Mem: address, Size: c.Operation.OperandBytes()}))
}

// widenOperand converts operands to the type of the arithmetic.
func (c *converter) widenOperand(v ir.Vector) ir.Vector {
	if c.Operation.To == kernel.Float64 && !c.Operation.Float64Operands {
		return c.Apply(ir.OpFloat32ToFloat64, v)
	}
	return v
}
