package kernel

// A Conversion is the whole change that a call applies to each element. A complex type converts only
// to a complex type, and takes no formula.
type Conversion struct {
	From, To         Type
	SwapFrom, SwapTo bool // that side is not in the host's byte order
	Formula          Formula
	Float64Operands  bool // the formula's operands, and so its arithmetic, are float64
	Truncate         bool // floats round toward zero on their way to an integer type
}

// IsCopy reports whether c leaves every byte as it is.
func (c Conversion) IsCopy() bool {
	return c.From == c.To && c.Formula == 0 && (c.SwapFrom == c.SwapTo || c.From.Size() == 1)
}

// OperandBytes returns the size of each operand of the formula.
func (c Conversion) OperandBytes() int {
	return Operation{Float64Operands: c.Float64Operands}.OperandBytes()
}

// An Operation is what a [Convert] kernel does to each number: a byte swap, or a [Conversion] in the
// host's byte order. A primitive operation does one thing: it swaps, truncates, applies a formula or
// changes the type. A fused one does what [Operation.ListPrimitives] returns.
type Operation struct {
	From, To        Type
	Swap            bool
	Truncate        bool
	Formula         Formula
	Float64Operands bool
	PerRow          bool // the operands are constant along a row
}

// ConvertBatch is the number of elements that a vector kernel converts in an iteration, and so the
// length of its shortest row.
const ConvertBatch = 32

// OperandBytes returns the size of each operand of the formula.
func (o Operation) OperandBytes() int {
	if o.Float64Operands {
		return Float64.Size()
	}
	return Float32.Size()
}

// Name returns the name of the operation's kernels, without their instruction set.
func (o Operation) Name() string {
	verb, suffix := formulaNames[o.Formula], ""
	switch {
	case o.Swap:
		verb = "swap"
	case o.Truncate:
		verb = "truncate"
	}
	if o.To != o.From {
		suffix = "To" + o.To.String()
	}
	if o.Float64Operands {
		suffix += "ByFloat64"
	}
	if o.PerRow {
		suffix += "PerRow"
	}
	return verb + o.From.String() + suffix
}

// CanReadStride4 reports whether o also has kernels whose source is [Uint8Stride4].
func (o Operation) CanReadStride4() bool { return o.From == Uint8 && o.To == Float32 }

// ListPrimitives returns the primitive operations that define o.
func (o Operation) ListPrimitives() []Operation {
	if findCatalogEntry(o).isPrimitive {
		return []Operation{o}
	}
	steps := appendPrimitives(nil, Conversion{From: o.From, To: o.To, Formula: o.Formula, Float64Operands: o.Float64Operands, Truncate: o.Truncate})
	for i := range steps {
		steps[i].PerRow = o.PerRow && steps[i].Formula != 0
	}
	return steps
}

// canonicalize returns the one operation that has kernels among those that write the same bytes as o.
func (o Operation) canonicalize() Operation {
	switch size := o.From.Size(); {
	case o.Formula != 0 || o.From == Int24 || o.To == Int24 || o.From.IsComplex():
	case o.Swap:
		o.From, o.To = getUnsignedType(size), getUnsignedType(size)
	case o.To == Bool && o.From.IsInteger():
		o.From = getUnsignedType(size)
	case o.To == Bool && o.From.isShortFloat():
		o.From = [...]Type{1: Float8E4M3, 2: Float16}[size]
	case o.From <= Uint64 && o.To.IsSigned() && (o.To.Size() > size || o.From == Bool): // zero extension
		o.To = getUnsignedType(o.To.Size())
	}
	return o
}

// AppendConversionSteps appends the operations that make up c, each of which has a kernel. Only the
// sizes of their types are meaningful: Uint32 may stand for Int32.
func AppendConversionSteps(steps []Operation, c Conversion) []Operation {
	var buffer [maxPrimitiveCount]Operation
	for primitives := appendPrimitives(buffer[:0], c); len(primitives) > 0; {
		count := len(primitives)
		for count > 1 && findCatalogEntry(fuseOperations(primitives[:count])) == nil {
			count--
		}
		steps, primitives = append(steps, fuseOperations(primitives[:count]).canonicalize()), primitives[count:]
	}
	return steps
}

const maxPrimitiveCount = 10

// fuseOperations returns the operation that has the effect of consecutive primitives.
func fuseOperations(primitives []Operation) Operation {
	fused := primitives[0]
	for _, next := range primitives[1:] {
		if fused.Swap || next.Swap {
			return Operation{}
		}
		fused.To, fused.Truncate = next.To, fused.Truncate || next.Truncate
		if next.Formula != 0 {
			fused.Formula, fused.Float64Operands = next.Formula, next.Float64Operands
		}
	}
	return fused
}

// appendPrimitives appends the primitive operations of c. After the formula, at most one of them
// rounds in a way that can affect the result.
func appendPrimitives(steps []Operation, c Conversion) []Operation {
	current := c.From
	if c.SwapFrom && current.Size() > 1 {
		steps = append(steps, Operation{From: current, To: current, Swap: true})
	}
	if formula := c.Formula; formula != 0 {
		arithmetic := Float32
		if c.Float64Operands || !c.From.fitsFloat32() || !c.To.fitsFloat32() {
			arithmetic = Float64
		}
		if isByte := current == Uint8 || current == Uint8Stride4 || current == Int8; formula == NormalizeByReciprocal && (!isByte || arithmetic != Float32) {
			formula = Normalize
		}
		steps, current = appendTypeChanges(steps, current, arithmetic, false), arithmetic
		steps = append(steps, Operation{From: current, To: current, Formula: formula, Float64Operands: c.Float64Operands})
	}
	steps = appendTypeChanges(steps, current, c.To, c.Truncate && c.To.IsInteger())
	if c.SwapTo && c.To.Size() > 1 {
		steps = append(steps, Operation{From: c.To, To: c.To, Swap: true})
	}
	return steps
}

func appendTypeChanges(steps []Operation, current, to Type, truncate bool) []Operation {
	for current != to {
		if truncate && (current == Float32 || current == Float64) {
			steps, truncate = append(steps, Operation{From: current, To: current, Truncate: true}), false
		}
		next := selectNextType(current, to)
		if steps, current = append(steps, Operation{From: current, To: next}), next; next == Float32RoundToOdd {
			current = Float32
		}
	}
	return steps
}

// selectNextType returns the type that the first primitive between two different types produces.
func selectNextType(from, to Type) Type {
	if entry := findCatalogEntry(Operation{From: from, To: to}); entry != nil && entry.isPrimitive {
		return to
	}
	switch {
	case from == Bool:
		return Uint8
	case to.IsComplex():
		return selectNextType(from, to.ComponentType())
	case from.isShortFloat():
		return Float32
	case from == Float32 && to != Int24, from == Uint32 && to == Float32:
		return Float64
	case from == Uint64 && to.IsInteger(), from != Int24 && to == Uint64:
		return Int64
	case !to.isShortFloat(): // Saturation to int32 does not change that to a narrower type.
		return Int32
	case from == Float64, to == BFloat16 && from.Size() == 8:
		return Float32RoundToOdd
	case to == BFloat16 && !from.fitsFloat32():
		return Float64
	default: // An integer that float32 must round is beyond the range of the other short floats.
		return selectNextType(from, Float32)
	}
}

// A Converter supplies the conversion kernels of one instruction set.
type Converter struct {
	// Vector is empty, or has a kernel for each of [ListVectorOperations], in that order, and then
	// those of the tensor families.
	Vector []Kernel
}

// AppendSteps is [AppendConversionSteps].
func (*Converter) AppendSteps(steps []Operation, c Conversion) []Operation {
	return AppendConversionSteps(steps, c)
}

// FindKernel returns the fastest kernel of an operation for rows of rowLength elements.
func (c *Converter) FindKernel(operation Operation, rowLength int) *Kernel {
	entry := findCatalogEntry(operation)
	if i := entry.vectorIndex; i >= 0 && i < len(c.Vector) && rowLength >= c.Vector[i].MinSize {
		return &c.Vector[i]
	}
	return entry.getPortableKernel()
}

// FindTranspose returns the [Transpose] kernel that also applies an operation, or nil.
func (c *Converter) FindTranspose(operation Operation) *Kernel {
	for i := len(c.Vector) - 1; i >= 0 && c.Vector[i].Family != Convert; i-- {
		if k := &c.Vector[i]; k.Operation == operation {
			return k
		}
	}
	return nil
}

// FindTensorKernel returns the kernel of a tensor family that has the given fields, or nil.
func (c *Converter) FindTensorKernel(family Family, elementBytes, tileX int, nonTemporal bool) *Kernel {
	for i := len(c.Vector) - 1; i >= 0 && c.Vector[i].Family.IsTensorFamily(); i-- {
		if k := &c.Vector[i]; k.TileX == tileX && k.Family == family && k.ElementBytes == elementBytes && k.NonTemporal == nonTemporal {
			return k
		}
	}
	return nil
}

// GetPortableKernel returns the kernel that takes rows of any length. It defines the results of the
// vector kernels, except for the bits of a NaN.
func (o Operation) GetPortableKernel() *Kernel { return findCatalogEntry(o).getPortableKernel() }
