package kernel

import (
	"sync"
	"unsafe"
)

// A catalogEntry is an operation that has kernels.
type catalogEntry struct {
	operation   Operation
	isPrimitive bool
	vectorIndex int     // in Converter.Vector, or -1
	convertRow  rowFunc // of a primitive

	once     sync.Once
	portable Kernel
}

// catalog has no initializer, which would link the kernels into programs that never convert.
var catalog struct {
	once             sync.Once
	entriesByTypes   [typeCount][typeCount][]*catalogEntry
	vectorOperations []Operation
}

// ListVectorOperations returns the operations for which the generator writes kernels.
func ListVectorOperations() []Operation {
	catalog.once.Do(buildCatalog)
	return catalog.vectorOperations
}

// findCatalogEntry returns nil if o has no kernel.
func findCatalogEntry(o Operation) *catalogEntry {
	catalog.once.Do(buildCatalog)
	o = o.canonicalize()
	for _, entry := range catalog.entriesByTypes[o.From][o.To] {
		if entry.operation == o {
			return entry
		}
	}
	return nil
}

func buildCatalog() {
	addSwapPrimitives()
	addIntegerPrimitives()
	addBoolPrimitives()
	addFloatPrimitives()
	addFormulaPrimitives[float32, float32](Float32, Affine, Scale, Normalize, NormalizeByReciprocal)
	addFormulaPrimitives[float64, float32](Float64, Affine, Scale, Normalize)
	addFormulaPrimitives[float64, float64](Float64, Affine, Scale)

	// Fused operations save a store and a load of each element. These are the frequent ones.
	addFused(Operation{From: Bool}, Uint32, Uint64, Float32)
	addFused(Operation{From: Uint8}, Float64)
	addFused(Operation{From: Uint32}, Uint16, Float32)
	addFused(Operation{From: Int16}, Float64)
	addFused(Operation{From: Int64}, Uint8, Uint16, Int8, Int16)
	addFused(Operation{From: Float8E4M3}, Float16, BFloat16)
	addFused(Operation{From: Float8E5M2}, Float16, BFloat16)
	addFused(Operation{From: Float16}, BFloat16)
	addFused(Operation{From: BFloat16}, Float16)
	addFused(Operation{From: Float32}, Int64)
	addFused(Operation{From: Float64}, Float16, BFloat16)
	addFused(Operation{From: Float32, Truncate: true}, Uint8, Int16, Int32, Int64)
	addFused(Operation{From: Float64, Truncate: true}, Int32, Int64)
	for _, formula := range []Formula{Affine, Scale, NormalizeByReciprocal} {
		for _, from := range []Type{Uint8, Uint8Stride4, Int8} {
			addFused(Operation{From: from, Formula: formula}, Float32)
		}
	}
	addFused(Operation{From: Int16, Formula: Affine}, Float32)
	addFused(Operation{From: Int16, Formula: Scale}, Float32)
	addFused(Operation{From: Int24, Formula: Scale}, Float32)
	addFused(Operation{From: Float8E4M3, Formula: Scale}, BFloat16)
	addFused(Operation{From: Float8E5M2, Formula: Scale}, BFloat16)
}

// addOperation adds a primitive, or with a nil convertRow a fused operation.
func addOperation(o Operation, convertRow rowFunc) {
	entry := &catalogEntry{operation: o, isPrimitive: convertRow != nil, convertRow: convertRow, vectorIndex: -1}
	// The first is always fused with its source, and the second only moves words.
	if isPortableOnly := o.From == Float32 && o.Formula == NormalizeByReciprocal || o.From == Float64 && o.To == Complex128; !isPortableOnly {
		entry.vectorIndex, catalog.vectorOperations = len(catalog.vectorOperations), append(catalog.vectorOperations, o)
	}
	catalog.entriesByTypes[o.From][o.To] = append(catalog.entriesByTypes[o.From][o.To], entry)
}

func addFused(o Operation, destinations ...Type) {
	for _, o.To = range destinations {
		addOperation(o, nil)
		if perRow := o; o.Formula != 0 {
			perRow.PerRow = true
			addOperation(perRow, nil)
		}
	}
}

func (e *catalogEntry) getPortableKernel() *Kernel {
	e.once.Do(func() {
		o, convertRow := e.operation, e.convertRow
		if !e.isPrimitive {
			convertRow = composeRowFuncs(o)
		}
		e.portable.Spec = Spec{Name: o.Name(), Family: Convert, Batch: 1, MinSize: 1, Operation: o}
		e.portable.Func = func(dst, src, aux unsafe.Pointer, a *Args) {
			for i, step := range a.Steps {
				var operands rowOperands
				if o.Formula != 0 {
					all := (*Operands)(aux)
					operands = rowOperands{all.ScaleOrMean, all.BiasOrStd, all.Divisor}.advance(o.Formula, a.SrcRows[i])
				}
				convertRow(unsafe.Add(dst, step.Dst), unsafe.Add(src, step.Src), a.Size, operands)
			}
		}
	})
	return &e.portable
}

const fusedChunkLength = 256

// fusedBuffers hold the results of alternate primitives.
type fusedBuffers [2][fusedChunkLength]uint64

var fusedBufferPool sync.Pool

// composeRowFuncs returns the function that applies the primitives of a fused operation to each
// chunk of a row in turn.
func composeRowFuncs(o Operation) rowFunc {
	var primitives []rowFunc
	for _, primitive := range o.ListPrimitives() {
		primitives = append(primitives, findCatalogEntry(primitive).convertRow)
	}
	last, operandStride := len(primitives)-1, o.OperandBytes()
	if o.PerRow {
		operandStride = 0
	}
	return func(dst, src unsafe.Pointer, length int, operands rowOperands) {
		buffers, found := fusedBufferPool.Get().(*fusedBuffers)
		if !found {
			buffers = new(fusedBuffers)
		}
		for first := 0; first < length; first += fusedChunkLength {
			input := unsafe.Add(src, first*o.From.Size())
			for i, convertRow := range primitives {
				output := unsafe.Pointer(&buffers[i%2])
				if i == last {
					output = unsafe.Add(dst, first*o.To.Size())
				}
				convertRow(output, input, min(fusedChunkLength, length-first), operands.advance(o.Formula, first*operandStride))
				input = output
			}
		}
		fusedBufferPool.Put(buffers)
	}
}
