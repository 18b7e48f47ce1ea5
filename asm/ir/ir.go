// Package ir is the language in which each kernel is described once: a list of scalar and vector
// operations that names no instruction set. It also assigns registers, and simulates the result.
package ir

import "github.com/strided/strided/internal/kernel"

// A Target has the properties of an instruction set that a description may depend on.
type Target struct {
	Name                string // the suffix of its kernels' names
	Width               int    // bytes in the widest vector
	VectorRegisterCount int
	ScalarRegisterCount int
	ShuffleKind         kernel.ShuffleKind

	MaxChannelCount int  // of a deinterleaving load or an interleaving store; 0 if there are none
	HasScaleAdd     bool // a fused multiply-add can overwrite a factor, and so needs no copy of its addend
}

// IsMasked reports whether the target has masked loads and stores.
func (t Target) IsMasked() bool { return t.ShuffleKind == kernel.PermuteTwoSourcesMasked }

// Scalar and Vector name values, from 1; 0 is none. After [Builder.Finish] they name registers,
// loop from 1. A Scalar may be assigned many times, a Vector only once.
type (
	Scalar int
	Vector int
)

// A Label is a branch target in a program.
type Label int

// A Mem is the address Base + Index<<Shift + Disp. Shift is at most 3.
type Mem struct {
	Base, Index Scalar
	Shift, Disp int
}

// At returns the address base + disp.
func At(base Scalar, disp int) Mem { return Mem{Base: base, Disp: disp} }

// Plus returns m moved by disp bytes.
func (m Mem) Plus(disp int) Mem { return Mem{m.Base, m.Index, m.Shift, m.Disp + disp} }

// A Param is one of the four pointers that a [kernel.Func] takes.
type Param int

// The parameters, in order.
const (
	Dst Param = iota
	Src
	Aux
	Args
)

// Name returns the parameter's name in Go.
func (p Param) Name() string { return [...]string{"dst", "src", "aux", "args"}[p] }

// A Cond compares two signed scalars.
type Cond int

// The conditions of a branch.
const (
	Always Cond = iota
	Equal
	Less
	LessOrEqual
	GreaterOrEqual
	Greater
)

// A Code is the kind of an operation. In the comments, B means Imm if B is 0.
type Code int

// The operations.
const (
	OpParam            Code = iota // R = parameter Imm
	OpTable                        // R = address of Program.Tables[Imm]
	OpFrame                        // R = address of Program.FrameBytes bytes of stack, aligned to a line
	OpSet                          // R = B
	OpAdd                          // R = A + B
	OpSub                          // R = A - B
	OpAnd                          // R = A & Imm
	OpMul                          // R = A * B
	OpAddress                      // R = the address Mem
	OpAddWord                      // R = A + the word at Mem; R is A
	OpRead                         // R = Size bytes at Mem, zero-extended
	OpWrite                        // Size bytes at Mem = A
	OpLabel                        // binds Label
	OpBranch                       // go to Label if A Cond B
	OpPrefetch                     // prefetch Mem into the second-level cache
	OpPrefetchForStore             // the same for a line that will be written
	OpFence                        // order non-temporal stores before later stores

	OpLoad             // Out = Size bytes at Mem; Size is a whole vector, or three quarters of one
	OpStore            // Size bytes at Mem = In[0]; likewise
	OpStoreNonTemporal // a non-temporal OpStore of a whole vector; Mem is aligned
	OpLoadLane         // Out = In[0], with lane Imm from Mem
	OpStoreLane        // Mem = lane Imm of In[0]
	OpMask             // the mask = 64 bits at Mem
	OpLoadMasked       // Out = the masked bytes at Mem, else zero
	OpStoreMasked      // the masked bytes at Mem = those of In[0]
	OpLoadChannel      // Out = the Size-byte units Imm, Imm + Spec.TileX, ... at Mem; all are loaded together, in order
	OpStoreChannels    // Mem = one Size-byte unit of each of In in turn; In are consecutive registers

	OpZip           // in each lane, interleave Size-byte units of the low (Imm 0) or high halves of In
	OpUnzipLanes    // Out = the even (Imm 0) or odd lanes of In[0], then those of In[1]
	OpShuffle       // in each lane, byte i = In[0][In[1][i]], or zero for kernel.ZeroIndex
	OpPermuteWords  // 4-byte word i = In[0][In[1][i]], across lanes
	OpPermute       // each Size-byte unit is the unit of In[1:] that the same unit of In[0] indexes
	OpPermuteMasked // each masked Size-byte unit of In[0] is replaced by the unit of In[1:] that it indexes
	OpLookUp        // byte i = byte In[0][i] of In[1:], or zero; In[1:] are consecutive registers
	OpLookUpExtend  // as OpLookUp with In[1:], but an index out of range gives the byte of In[0]
	OpOr            // Out = In[0] | In[1]
	OpBlendWords    // 4-byte word i = that of In[1] if bit i of Imm is set, else that of In[0]; 32-byte vectors only
	OpSelect        // Out = In[1] where the bytes of In[0] are all ones, and In[2] where they are zero
)

// An Op is one operation. Out may be the register of In[0], and never that of another input.
type Op struct {
	Code    Code
	R, A, B Scalar
	Out     Vector
	In      []Vector
	Mem     Mem
	Width   int // bytes in its vectors
	Size    int
	Imm     int
	Cond    Cond
	Label   Label

	costCounter *int // the cost that this operation adds to
}

// A Program is a kernel whose registers have been assigned.
type Program struct {
	kernel.Spec
	Ops        []Op
	Tables     [][]byte
	FrameBytes int
}

// getCost estimates the relative time of an operation on a wide out-of-order core.
func (op Op) getCost() int {
	switch op.Code {
	case OpLabel:
		return 0
	case OpLoad, OpBroadcast, OpLoadMasked, OpLoadChannel, OpZip, OpUnzipLanes, OpShuffle, OpPermuteWords:
		return 2
	case OpLoadLane:
		return 3
	case OpPermute, OpPermuteMasked:
		return 2 + 1/op.Size
	case OpMask:
		return 4
	case OpLookUp, OpLookUpExtend:
		return [...]int{2: 2, 3: 3, 4: 6, 5: 10, 6: 12}[len(op.In)] // Neoverse cores read two table registers per micro-operation
	case OpWrite, OpStore, OpStoreNonTemporal, OpStoreMasked:
		return 5
	case OpStoreLane:
		return 6
	case OpStoreChannels:
		return 5 * len(op.In)
	default:
		return 1
	}
}
