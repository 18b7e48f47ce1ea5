package ir

import (
	"reflect"
	"slices"

	"github.com/strided/strided/internal/kernel"
)

// WordBytes is the size of an int or a pointer on every target.
const WordBytes = 8

// A Builder collects the operations of one kernel.
type Builder struct {
	Program
	Target Target
	Width  int // bytes in the vectors of the operations that follow

	costCounter *int
	addends     []Scalar
	lastScalar  Scalar
	lastVector  Vector
	lastLabel   Label
}

// NewBuilder starts a kernel that works on the target's widest vectors.
func NewBuilder(t Target, spec kernel.Spec) *Builder {
	spec.Name += t.Name
	spec.Batch = max(spec.Batch, 1)
	return &Builder{Program: Program{Spec: spec}, Target: t, Width: t.Width}
}

// Finish assigns registers and sums the costs.
func (b *Builder) Finish() *Program {
	b.allocateVectorRegisters()
	b.allocateScalarRegisters()
	for _, op := range b.Ops {
		if op.costCounter != nil {
			// Most cores execute fewer 64-byte operations in a cycle than narrower ones.
			if *op.costCounter += op.getCost(); op.Width == kernel.CacheLineBytes && op.Code >= OpLoad {
				*op.costCounter += op.getCost() / 2
			}
		}
	}
	return &b.Program
}

// AccumulateCost adds the cost of the operations in body to one of the Spec's costs.
func (b *Builder) AccumulateCost(costCounter *int, body func()) {
	outer := b.costCounter
	b.costCounter = costCounter
	body()
	b.costCounter = outer
}

// Emit appends an operation.
func (b *Builder) Emit(op Op) {
	op.Width, op.costCounter = b.Width, b.costCounter
	b.Ops = append(b.Ops, op)
}

// Scalar appends an operation that defines a new scalar.
func (b *Builder) Scalar(op Op) Scalar {
	b.lastScalar++
	op.R = b.lastScalar
	b.Emit(op)
	return op.R
}

// Vector appends an operation that defines a new vector.
func (b *Builder) Vector(op Op) Vector {
	b.lastVector++
	op.Out = b.lastVector
	b.Emit(op)
	return op.Out
}

// Param loads a parameter.
func (b *Builder) Param(p Param) Scalar { return b.Scalar(Op{Code: OpParam, Imm: int(p)}) }

// Table returns the address of constant bytes.
func (b *Builder) Table(data []byte) Scalar {
	i := slices.IndexFunc(b.Tables, func(t []byte) bool { return slices.Equal(t, data) })
	if i < 0 {
		i, b.Tables = len(b.Tables), append(b.Tables, data)
	}
	return b.Scalar(Op{Code: OpTable, Imm: i})
}

// Field returns the address of a field of the [kernel.Args] at args. path leads through nested
// structs. For a slice the address is that of the pointer, and the next word is the length.
func Field(args Scalar, path ...string) Mem { return FieldOf[kernel.Args](args, path...) }

// FieldOf is [Field] for any struct of words, as a 64-bit machine stores it.
func FieldOf[T any](base Scalar, path ...string) Mem {
	t, offset := reflect.TypeFor[T](), 0
	for _, name := range path {
		field, found := t.FieldByName(name)
		if !found {
			panic(t.String() + " has no field " + name)
		}
		t, offset = field.Type, offset+int(field.Offset/reflect.TypeFor[int]().Size())*WordBytes
	}
	return At(base, offset)
}

// Address returns the address m.
func (b *Builder) Address(m Mem) Scalar { return b.Scalar(Op{Code: OpAddress, Mem: m}) }

// AddWord adds the word at m to x.
func (b *Builder) AddWord(x Scalar, m Mem) { b.Emit(Op{Code: OpAddWord, R: x, A: x, Mem: m}) }

// Const returns a new scalar with the value n.
func (b *Builder) Const(n int) Scalar { return b.Scalar(Op{Code: OpSet, Imm: n}) }

// Copy returns a new scalar with the value of x.
func (b *Builder) Copy(x Scalar) Scalar { return b.Scalar(Op{Code: OpSet, B: x}) }

// Sum returns x + y.
func (b *Builder) Sum(x, y Scalar) Scalar { return b.Scalar(Op{Code: OpAdd, A: x, B: y}) }

// Plus returns x + n.
func (b *Builder) Plus(x Scalar, n int) Scalar { return b.Scalar(Op{Code: OpAdd, A: x, Imm: n}) }

// Minus returns x - y.
func (b *Builder) Minus(x, y Scalar) Scalar { return b.Scalar(Op{Code: OpSub, A: x, B: y}) }

// And returns x & n.
func (b *Builder) And(x Scalar, n int) Scalar { return b.Scalar(Op{Code: OpAnd, A: x, Imm: n}) }

// Times returns x * n.
func (b *Builder) Times(x Scalar, n int) Scalar { return b.Scalar(Op{Code: OpMul, A: x, Imm: n}) }

// Product returns x * y.
func (b *Builder) Product(x, y Scalar) Scalar { return b.Scalar(Op{Code: OpMul, A: x, B: y}) }

// Set assigns y to x.
func (b *Builder) Set(x, y Scalar) { b.Emit(Op{Code: OpSet, R: x, B: y}) }

// Advance adds n to x.
func (b *Builder) Advance(x Scalar, n int) { b.Emit(Op{Code: OpAdd, R: x, A: x, Imm: n}) }

// Add adds y to x.
func (b *Builder) Add(x, y Scalar) { b.Emit(Op{Code: OpAdd, R: x, A: x, B: y}) }

// Read loads a word.
func (b *Builder) Read(m Mem) Scalar { return b.Scalar(Op{Code: OpRead, Mem: m, Size: WordBytes}) }

// ReadAddend is Read for a constant word that is only ever the y of [Builder.Add]. If there are too few
// registers, each addition reads it from m.
func (b *Builder) ReadAddend(m Mem) Scalar {
	b.addends = append(b.addends, b.Read(m))
	return b.lastScalar
}

// Write stores a word.
func (b *Builder) Write(m Mem, x Scalar) { b.Emit(Op{Code: OpWrite, Mem: m, A: x, Size: WordBytes}) }

// NewLabel returns a label that is not yet bound.
func (b *Builder) NewLabel() Label {
	b.lastLabel++
	return b.lastLabel
}

// BindLabel binds l to the next operation.
func (b *Builder) BindLabel(l Label) { b.Emit(Op{Code: OpLabel, Label: l}) }

// NewBoundLabel returns a label bound to the next operation.
func (b *Builder) NewBoundLabel() Label {
	l := b.NewLabel()
	b.BindLabel(l)
	return l
}

// Jump branches to l.
func (b *Builder) Jump(l Label) { b.Emit(Op{Code: OpBranch, Label: l}) }

// JumpIf branches to l if the condition c is true of x and y.
func (b *Builder) JumpIf(x Scalar, c Cond, y Scalar, l Label) {
	b.Emit(Op{Code: OpBranch, A: x, Cond: c, B: y, Label: l})
}

// JumpIfConst branches to l if the condition c is true of x and n.
func (b *Builder) JumpIfConst(x Scalar, c Cond, n int, l Label) {
	b.Emit(Op{Code: OpBranch, A: x, Cond: c, Imm: n, Label: l})
}

// While repeats body as long as x < limit.
func (b *Builder) While(x, limit Scalar, body func()) {
	done := b.NewLabel()
	b.JumpIf(x, GreaterOrEqual, limit, done)
	loop := b.NewBoundLabel()
	body()
	b.JumpIf(x, Less, limit, loop)
	b.BindLabel(done)
}

// Load loads a whole vector.
func (b *Builder) Load(m Mem) Vector { return b.Vector(Op{Code: OpLoad, Mem: m, Size: b.Width}) }

// Store stores a whole vector, with a non-temporal store if nonTemporal is set.
func (b *Builder) Store(m Mem, v Vector, nonTemporal bool) {
	op := Op{Code: OpStore, Mem: m, In: []Vector{v}, Size: b.Width}
	if nonTemporal {
		op.Code = OpStoreNonTemporal
	}
	b.Emit(op)
}

// LoadLane returns v with a lane loaded from m. Lane 0 starts a new vector.
func (b *Builder) LoadLane(v Vector, lane int, m Mem) Vector {
	if lane > 0 {
		return b.Vector(Op{Code: OpLoadLane, Mem: m, In: []Vector{v}, Imm: lane})
	}
	defer b.setWidth(b.setWidth(kernel.LaneBytes))
	return b.Load(m)
}

// StoreLane stores a lane of v.
func (b *Builder) StoreLane(v Vector, lane int, m Mem) {
	if lane > 0 {
		b.Emit(Op{Code: OpStoreLane, Mem: m, In: []Vector{v}, Imm: lane})
		return
	}
	defer b.setWidth(b.setWidth(kernel.LaneBytes))
	b.Store(m, v, false)
}

func (b *Builder) setWidth(width int) (previous int) {
	previous, b.Width = b.Width, width
	return previous
}

// LoadLanes builds a vector from one address for each lane.
func (b *Builder) LoadLanes(getAddress func(lane int) Mem) (v Vector) {
	for lane := range b.Width / kernel.LaneBytes {
		v = b.LoadLane(v, lane, getAddress(lane))
	}
	return v
}

// StoreLanes stores each lane of v to its own address.
func (b *Builder) StoreLanes(v Vector, getAddress func(lane int) Mem) {
	for lane := range b.Width / kernel.LaneBytes {
		b.StoreLane(v, lane, getAddress(lane))
	}
}

// Mask sets the mask of the masked operations that follow.
func (b *Builder) Mask(m Mem) { b.Emit(Op{Code: OpMask, Mem: m}) }

// Apply appends a vector operation whose only operands are its input vectors.
func (b *Builder) Apply(code Code, in ...Vector) Vector { return b.Vector(Op{Code: code, In: in}) }
