package kernel

import (
	"math"
	"strconv"
	"unsafe"

	"github.com/strided/strided/internal/intmath"
)

// NewPortableSet returns the kernels that are written in Go. Their elements are byte arrays, which
// may be stored at any address.
func NewPortableSet() *Set {
	var t portableTable
	addElement[[1]byte](&t)
	addElement[[2]byte](&t)
	t.addExactRuns(3, moveIndexed[[3]byte], moveStrided[[3]byte])
	addElement[[4]byte](&t)
	t.addExactRuns(6, moveIndexed[[6]byte], moveStrided[[6]byte])
	addElement[[8]byte](&t)
	t.addExactRuns(12, moveIndexed[[12]byte], moveStrided[[12]byte])
	t.addExactRuns(16, moveIndexed[[16]byte], moveStrided[[16]byte])
	t.addExactRuns(32, moveIndexed[Wrapper[[32]byte]], moveStrided[Wrapper[[32]byte]])
	t.addShortRun(4, 4, moveEndsIndexed[[4]byte, [4]byte], moveEnds[[4]byte, [4]byte])
	t.addShortRun(8, 8, moveEndsIndexed[[8]byte, [8]byte], moveEnds[[8]byte, [8]byte])
	t.addShortRun(16, 8, moveEndsIndexed[[16]byte, [8]byte], moveEnds[[16]byte, [8]byte])
	t.addShortRun(16, 16, moveEndsIndexed[[16]byte, [16]byte], moveEnds[[16]byte, [16]byte])
	t.addShortRun(32, 8, moveEndsIndexed[Wrapper[[32]byte], [8]byte], moveEnds[Wrapper[[32]byte], [8]byte])
	t.addShortRun(32, 16, moveEndsIndexed[Wrapper[[32]byte], [16]byte], moveEnds[Wrapper[[32]byte], [16]byte])
	t.addShortRun(32, 32, moveEndsIndexed[Wrapper[[32]byte], Wrapper[[32]byte]], moveEnds[Wrapper[[32]byte], Wrapper[[32]byte]])
	t.addShortRun(64, 16, moveEndsIndexed[Wrapper[[64]byte], [16]byte], moveEnds[Wrapper[[64]byte], [16]byte])
	t.addShortRun(64, 32, moveEndsIndexed[Wrapper[[64]byte], Wrapper[[32]byte]], moveEnds[Wrapper[[64]byte], Wrapper[[32]byte]])
	t.addShortRun(64, 64, moveEndsIndexed[Wrapper[[64]byte], Wrapper[[64]byte]], moveEnds[Wrapper[[64]byte], Wrapper[[64]byte]])
	t.addTile(Transpose, 1, 8, 8, 330, transposeBytesStrided)
	t.addIndexedTranspose(1, 8, 8, 380, transposeBytes)
	t.addTile(Transpose, 2, 4, 4, 130, transposeHalfWordsStrided)
	return NewSet("generic", 1, t, BuiltinCopies)
}

// NewTypedSet returns kernels that move values of type T with write barriers, for types that
// contain pointers.
func NewTypedSet[T any]() *Set {
	var t portableTable
	addElement[Wrapper[T]](&t)
	t.addElementRuns(sizeOf[T](), moveElementsIndexed[Wrapper[T]], moveElementsStrided[Wrapper[T]])
	return NewSet("typed", sizeOf[T](), t, []Kernel{
		{Spec: newCopySpec("copy", false), Func: copyIndexed[T]}, {Spec: newCopySpec("copyStrided", true), Func: addLoops(copyStrided[T])},
	})
}

// A Wrapper hides an array type. The compiler calls memmove to assign a long array through a pointer,
// in case the two partly overlap, but moves a struct inline.
type Wrapper[T any] struct{ Value T }

// BuiltinCopies are the Run kernels that call the builtin copy. Every set includes them, since the
// runtime uses instructions such as REP MOVSB where it has measured a gain.
var BuiltinCopies = []Kernel{
	{Spec: newCopySpec("copy", false), Func: copyIndexed[byte]}, {Spec: newCopySpec("copyStrided", true), Func: addLoops(copyStrided[byte])},
}

func newCopySpec(name string, strided bool) Spec {
	return Spec{Name: name, Family: Run, Strided: strided, Batch: 1, TileY: 1, MinSize: 1, MaxSize: math.MaxInt, Cost: 150, ExtraCost: 15}
}

// A portableTable has methods that are not generic and not inlined, so that each element type adds
// little code to a program.
type portableTable []Kernel

func sizeOf[E any]() int {
	var element *E
	return int(unsafe.Sizeof(*element))
}

// getMoveCost returns the cost of one load and store of an element.
func getMoveCost(elementBytes int) int { return 7 * intmath.CeilDiv(elementBytes, LaneBytes) }

func addElement[E any](t *portableTable) {
	size := sizeOf[E]()
	t.addExactRuns(size, moveIndexed[E], moveStrided[E])
	cost := getMoveCost(size)
	if size > 2 {
		t.addTile(Transpose, size, 4, 4, 16*cost+16, transposeStrided[E])
	}
	t.addIndexedTranspose(size, 1, 8, 8*cost+20, transposeToRows[E])
	t.addIndexedTranspose(size, 8, 1, 8*cost+20, transposeFromRows[E])
	for channelCount := 2; channelCount <= 7; channelCount++ {
		t.addTile(Split, size, channelCount, channelFrameCount, channelCount*(channelFrameCount*cost+3), split[E])
		t.addTile(Merge, size, channelFrameCount, channelCount, channelCount*(channelFrameCount*cost+3), merge[E])
	}
}

//go:noinline
func (t *portableTable) addExactRuns(size int, indexed Func, strided innerLoopFunc) {
	name, cost := "run"+strconv.Itoa(size), 4*getMoveCost(size)
	*t = append(*t,
		Kernel{Spec{Name: name, Family: Run, Batch: 4, TileY: 1, MinSize: size, MaxSize: size, Cost: cost + 20}, indexed},
		Kernel{Spec{Name: name + "Strided", Family: Run, Strided: true, Batch: 1, TileY: 4, MinSize: size, MaxSize: size, Cost: cost + 12}, addLoops(strided)})
}

//go:noinline
func (t *portableTable) addShortRun(headBytes, tailBytes int, indexed Func, strided innerLoopFunc) {
	name, cost := "runUpTo"+strconv.Itoa(headBytes+tailBytes), getMoveCost(headBytes)+getMoveCost(tailBytes)
	minBytes, maxBytes := headBytes+1, headBytes+tailBytes
	*t = append(*t,
		Kernel{Spec{Name: name, Family: Run, Batch: 1, TileY: 1, MinSize: minBytes, MaxSize: maxBytes, Cost: cost + 9}, indexed},
		Kernel{Spec{Name: name + "Strided", Family: Run, Strided: true, Batch: 1, TileY: 1, MinSize: minBytes, MaxSize: maxBytes, Cost: cost + 6}, addLoops(strided)})
}

// addElementRuns serves the runs that are too short to amortize a typed copy, which calls the runtime twice.
//
//go:noinline
func (t *portableTable) addElementRuns(elementBytes int, indexed Func, strided innerLoopFunc) {
	for _, k := range [...]Kernel{{newCopySpec("elements", false), indexed}, {newCopySpec("elementsStrided", true), addLoops(strided)}} {
		k.MinSize, k.MaxSize, k.Cost = elementBytes, max(elementBytes, CacheLineBytes/max(elementBytes, 1)*elementBytes), 60
		*t = append(*t, k)
	}
}

//go:noinline
func (t *portableTable) addTile(family Family, elementBytes, x, y, cost int, f innerLoopFunc) {
	spec := newTileSpec(family, elementBytes, x, y, cost)
	spec.Name, spec.Strided = spec.Name+"Strided", true
	*t = append(*t, Kernel{spec, addLoops(f)})
}

//go:noinline
func (t *portableTable) addIndexedTranspose(elementBytes, x, y, cost int, f Func) {
	*t = append(*t, Kernel{newTileSpec(Transpose, elementBytes, x, y, cost), f})
}

func newTileSpec(family Family, elementBytes, x, y, cost int) Spec {
	name := [...]string{Transpose: "transpose", Split: "split", Merge: "merge"}[family]
	return Spec{
		Name:   name + strconv.Itoa(elementBytes) + "By" + strconv.Itoa(x) + "x" + strconv.Itoa(y),
		Family: family, Batch: 1, ElementBytes: elementBytes, TileX: x, TileY: y, Cost: cost,
	}
}

// at is exempt from checkptr because a row may be in another plane than base, and so in another allocation.
//
//go:nocheckptr
func at[E any](base unsafe.Pointer, offset int) *E { return (*E)(unsafe.Add(base, offset)) }

func bytesAt(base unsafe.Pointer, offset, byteCount int) []byte {
	if byteCount == 0 {
		return nil
	}
	return unsafe.Slice(at[byte](base, offset), byteCount)
}

// An innerLoopFunc does count > 0 iterations of a strided kernel's inner loop.
type innerLoopFunc func(dst, src unsafe.Pointer, count int, a *Args)

// addLoops returns the strided kernel that has f as its inner loop.
//
//go:noinline
func addLoops(f innerLoopFunc) Func {
	return func(dst, src, _ unsafe.Pointer, a *Args) { runLoops(dst, src, a, f) }
}

// runLoops implements the loops of a strided kernel. It computes with offsets, because the address
// after the last iteration may be outside the slice. A step may lead to another allocation.
//
//go:nocheckptr
func runLoops(dst, src unsafe.Pointer, a *Args, runInnerLoop innerLoopFunc) {
	inner, outer := &a.Inner, &a.Outer
	overlaps := inner.Count > 1 && inner.Overlap != Step{}
	for _, offset := range a.Steps {
		for remaining := outer.Count; remaining > 0; remaining-- {
			count := inner.Count
			if overlaps {
				runInnerLoop(unsafe.Add(dst, offset.Dst), unsafe.Add(src, offset.Src), count-1, a)
				offset, count = offset.Add(inner.Stride, count-1).Add(inner.Overlap, 1), 1
			}
			runInnerLoop(unsafe.Add(dst, offset.Dst), unsafe.Add(src, offset.Src), count, a)
			if offset = offset.Add(inner.Stride, count).Add(outer.Stride, 1); remaining == 2 {
				offset = offset.Add(outer.Overlap, 1)
			}
		}
	}
}
