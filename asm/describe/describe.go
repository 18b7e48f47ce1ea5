// Package describe implements each kernel once in the language of package ir, for any element size
// and vector width. Package kernel has the specifications.
package describe

import (
	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

const (
	lineBytes = kernel.CacheLineBytes
	laneBytes = kernel.LaneBytes
	wordBytes = ir.WordBytes

	stepBytes = 2 * wordBytes // of a kernel.Step, whose fields are in the order of the parameters ir.Dst and ir.Src
)

// makeBytes returns the bytes getByte(0) to getByte(n-1).
func makeBytes(n int, getByte func(i int) int) []byte {
	t := make([]byte, n)
	for i := range t {
		t[i] = byte(getByte(i))
	}
	return t
}

func getStoreSuffix(nonTemporal bool) string {
	if nonTemporal {
		return "NonTemporal"
	}
	return ""
}

// newSpec starts the specification of a kernel whose name ends in the kinds of its loops and stores.
func newSpec(name string, family kernel.Family, v Variant) kernel.Spec {
	if v.Strided && family != kernel.Split && family != kernel.Merge {
		name += "Strided"
	}
	return kernel.Spec{Name: name + getStoreSuffix(v.NonTemporal), Family: family, Strided: v.Strided, NonTemporal: v.NonTemporal}
}

// A Variant selects the loops and the stores of a kernel.
type Variant struct{ Strided, NonTemporal bool }

// emitZip interleaves the units of x and y: in each lane, those of the low halves and those of the high halves.
func emitZip(b *ir.Builder, x, y ir.Vector, unitBytes int) (low, high ir.Vector) {
	op := ir.Op{Code: ir.OpZip, In: []ir.Vector{x, y}, Size: unitBytes}
	low, op.Imm = b.Vector(op), 1
	return low, b.Vector(op)
}

// memoize returns a function that calls f once for each argument, so that its operations are emitted once.
func memoize[K comparable, T any](f func(K) T) func(K) T {
	results := map[K]T{}
	return func(i K) T {
		if _, ok := results[i]; !ok {
			results[i] = f(i)
		}
		return results[i]
	}
}
