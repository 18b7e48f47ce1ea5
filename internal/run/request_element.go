package run

import (
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/strided/strided/internal/kernel"
	"github.com/strided/strided/internal/plan"
)

// The root package contains the assembly, so it sets these when it is initialized.
var (
	hostTarget     *plan.Target
	hostConverters ConverterProvider
)

// A ConverterProvider supplies the conversion kernels that go with a set. The linker drops a method
// that no reachable code calls through an interface, so a program that never converts links none.
// The result is an interface, because a concrete type in the signature would keep its own methods.
type ConverterProvider interface {
	GetConverter(s *kernel.Set) plan.Converter
}

// SetHost sets the target and the conversion kernels of all later calls. No call may be running.
func SetHost(target *plan.Target, converters ConverterProvider) {
	hostTarget, hostConverters = target, converters
	elementTypes.Clear()
	for i := range recentElementTypes {
		recentElementTypes[i].Store(nil)
	}
	for i := range smallConversions {
		smallConversions[i].Store(nil)
	}
}

// SetHostTarget is [SetHost] with the same conversion kernels.
func SetHostTarget(target *plan.Target) { SetHost(target, hostConverters) }

// GetHostTarget returns the target for elements that contain no pointers. The caller must import
// the root package.
func GetHostTarget() *plan.Target { return hostTarget }

// hasVectorKernels reports whether the host runs assembly.
func hasVectorKernels() bool { return hostTarget.Kernels.Name != "generic" }

// A PointerType is an element type that contains pointers. The garbage collector must see each move
// of such an element, and must scan each buffer that stores one.
type PointerType struct {
	target                                     plan.Target
	allocate                                   func(count int) unsafe.Pointer
	clear                                      func(memory []byte)
	scratchPool                                sync.Pool
	copyMatrix, copyRows, swapMatrix, swapRows matrixFunc
	copyByTable                                tableFunc
}

// An elementType caches the result of [FindPointerType].
type elementType struct {
	key      any // a nil *T
	pointers *PointerType
}

var (
	elementTypes sync.Map // from key to *elementType
	// recentElementTypes is direct-mapped by the address of the type's descriptor. A look-up in
	// elementTypes costs as much as a tiny copy.
	recentElementTypes [64]atomic.Pointer[elementType]
)

// FindPointerType returns nil if T contains no pointers.
func FindPointerType[T any]() *PointerType {
	var element *T
	if unsafe.Alignof(*element) < unsafe.Alignof(element) {
		return nil
	}
	return findPointerType[T]()
}

func findPointerType[T any]() *PointerType {
	var key any = (*T)(nil)
	slot := &recentElementTypes[*(*uintptr)(unsafe.Pointer(&key))/32%uintptr(len(recentElementTypes))]
	if t := slot.Load(); t != nil {
		if _, ok := t.key.(*T); ok {
			return t.pointers
		}
	}
	cached, ok := elementTypes.Load(key)
	if !ok {
		t := &elementType{key: key}
		if containsPointers(reflect.TypeFor[T]()) {
			t.pointers = newPointerType[T]()
		}
		cached, _ = elementTypes.LoadOrStore(key, t)
	}
	t := cached.(*elementType)
	slot.Store(t)
	return t.pointers
}

func newPointerType[T any]() *PointerType {
	t := &PointerType{
		target:     *hostTarget,
		allocate:   func(count int) unsafe.Pointer { return unsafe.Pointer(&make([]T, count)[0]) },
		copyMatrix: copyMatrix[T], copyRows: copyRows[T], swapMatrix: swapMatrix[kernel.Wrapper[T]], swapRows: swapRows[T, T],
		clear: func(memory []byte) {
			clear(unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), len(memory)/max(int(unsafe.Sizeof(*new(T))), 1)))
		},
		copyByTable: copyByTable[T],
	}
	if unsafe.Sizeof(*new(T)) <= 64 {
		t.swapRows = swapRows[T, [128]T]
	}
	t.target.Kernels = kernel.NewTypedSet[T]()
	return t
}

func containsPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && containsPointers(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if containsPointers(field.Type) {
				return true
			}
		}
		return false
	default:
		return t.Kind() > reflect.Complex128
	}
}

// GetTarget returns the target whose kernels may move elements of type t, which may be nil.
func (t *PointerType) GetTarget() *plan.Target {
	if t == nil {
		return hostTarget
	}
	return &t.target
}

// GetScratch returns uninitialized memory for count > 0 elements of type t, which may be nil. The
// caller must Put the buffer.
func (t *PointerType) GetScratch(count, elementBytes int) (unsafe.Pointer, *Buffer) {
	if t == nil {
		buffer := GetBuffer(count * elementBytes)
		return buffer.GetPointer(), buffer
	}
	// An allocation in each call would keep the garbage collector, and so the write barriers, running.
	const minPooledBytes, maxPooledBytes = 64 << 10, 16 << 20
	if count > maxPooledBytes/elementBytes {
		return t.allocate(count), nil
	}
	buffer, _ := t.scratchPool.Get().(*Buffer)
	if buffer == nil || cap(buffer.Bytes) < count*elementBytes {
		capacity := max(count, minPooledBytes/elementBytes)
		buffer = &Buffer{Bytes: Array{t.allocate(capacity), capacity, elementBytes}.GetBytes(), owner: t}
	}
	buffer.Bytes = buffer.Bytes[:count*elementBytes]
	return buffer.GetPointer(), buffer
}
