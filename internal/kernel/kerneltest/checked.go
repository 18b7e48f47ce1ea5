package kerneltest

import (
	"fmt"
	"unsafe"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/kernel"
)

// NewReferenceSet returns kernels with the given specs that run on any CPU. Each panics on arguments
// that the real kernel could not take, and then runs the reference.
func NewReferenceSet(name string, specs []kernel.Spec) *kernel.Set {
	table := make([]kernel.Kernel, len(specs))
	for i := range specs {
		spec := &specs[i]
		reference := NewReference(spec)
		table[i] = kernel.Kernel{Spec: *spec, Func: func(dst, src, aux unsafe.Pointer, a *kernel.Args) {
			if spec.Family == kernel.Fence {
				return
			}
			if err := checkArgs(spec, dst, aux, a); err != nil {
				panic(fmt.Errorf("%s: %w", spec.Name, err))
			}
			reference(dst, src, aux, a)
		}}
	}
	return kernel.NewSet(name, 1, table, kernel.BuiltinCopies)
}

// checkArgs checks the preconditions of a kernel whose violation need not show in its result.
func checkArgs(s *kernel.Spec, dst, aux unsafe.Pointer, a *kernel.Args) error {
	const batch = kernel.PrefetchRateScale * kernel.PrefetchBatchSize
	switch lineCount := intmath.CeilDiv(s.CountPrefetchIterations(a)*a.PrefetchRate, batch) * kernel.PrefetchBatchSize; {
	case len(a.Steps) == 0 || len(a.Steps)%s.Batch != 0:
		return fmt.Errorf("len(Steps) = %d, expected a positive multiple of %d", len(a.Steps), s.Batch)
	case s.Family == kernel.Run && (a.Size < s.MinSize || a.Size > s.MaxSize):
		return fmt.Errorf("Args.Size = %d, expected %d to %d", a.Size, s.MinSize, s.MaxSize)
	case s.Family == kernel.Transpose && !s.Strided && (len(a.DstRows) < s.TileX || len(a.SrcRows) < s.TileY):
		return fmt.Errorf("the tables have %d×%d rows, expected at least %d×%d", len(a.DstRows), len(a.SrcRows), s.TileX, s.TileY)
	case s.Strided && (min(a.Inner.Count, a.Outer.Count) < 1 || a.PrefetchRate%batch != 0):
		return fmt.Errorf("loop counts %d and %d and PrefetchRate %d, expected positive counts and a multiple of %d", a.Inner.Count, a.Outer.Count, a.PrefetchRate, batch)
	case len(a.PrefetchOffsets) < lineCount:
		return fmt.Errorf("len(PrefetchOffsets) = %d, expected at least %d", len(a.PrefetchOffsets), lineCount)
	case s.Family == kernel.Flush:
		b := (*kernel.PartialLineBuffer)(aux)
		if slotCount := b.FirstSlot + a.Slot + len(a.Steps); a.Size < line || slotCount > len(b.Ends) {
			return fmt.Errorf("Args.Size = %d with %d slots, expected at least %d with at most %d", a.Size, slotCount, line, len(b.Ends))
		}
	case s.NonTemporal && !s.AlignsStores():
		// Each line's bytes must be stored exactly as often as its first byte.
		counts := map[uintptr]int{}
		for _, m := range ListMoves(s, a) {
			for address := uintptr(dst) + uintptr(m.Dst); m.ByteCount > 0; address, m.ByteCount = address+1, m.ByteCount-1 {
				if counts[address/line]++; address%line == 0 {
					counts[address/line] -= line
				}
			}
		}
		for _, count := range counts {
			if count != 0 {
				return fmt.Errorf("non-temporal stores leave %d bytes of a line", intmath.Abs(count))
			}
		}
	}
	return nil
}
