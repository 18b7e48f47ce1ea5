package analysis

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout/cute"
	"github.com/strided/strided/tile/warp"
)

// AddShared adds the section for the uses of a tile in shared memory.
func (r *Report) AddShared(l cute.Swizzled, uses []Use) (err error) {
	original := r.newSharedTile(l)
	if r.Shared, err = r.newSection(l.String(), uses, listWith(original)); err != nil {
		return err
	}
	var warpUses []warp.Use
	for _, u := range uses {
		warpUses = append(warpUses, u.Use)
	}
	suggest := func(text string, t warp.SharedTile) {
		if changed, err := r.newSection(text, uses, listWith(t)); err == nil {
			r.Shared.suggest(Suggestion{Layout: text, ExtraBytes: r.ElementBytes * max(0, getArrangedSpan(t)-getArrangedSpan(original))}, changed)
		}
	}
	// A search fails only if the vectors are contiguous under the tile's own swizzle alone.
	swizzled, stats, err := r.device.ArrangeLayout(original, warpUses...)
	if err == nil {
		suggest(swizzled.String(), r.newSharedTile(swizzled))
	}
	if stats.Cost > stats.MinCost {
		// Strides cannot express every padding, but a composition with a padding layout can.
		general := original
		if general.Arrangement, _, err = r.device.Arrange(original, warpUses...); err == nil {
			l.Swizzle = general.Arrangement.Swizzle
			suggest(fmt.Sprintf("%v o %v", general.Arrangement.PaddingLayout(l.Span()), l), general)
		}
	}
	return nil
}

func (r *Report) newSharedTile(s cute.Swizzled) warp.SharedTile {
	return warp.SharedTile{Layout: s.Layout, Size: r.ElementBytes, Offset: s.Offset, Arrangement: warp.Arrangement{Swizzle: s.Swizzle}}
}

func listWith(t warp.SharedTile) func(warp.Use) ([]warp.Access, error) {
	return func(u warp.Use) ([]warp.Access, error) { return t.ListAccesses(u) }
}

// getArrangedSpan returns the elements that a buffer needs for t. A swizzle too can move an offset past the layout's end.
func getArrangedSpan(t warp.SharedTile) int {
	span := cute.Swizzled{Swizzle: t.Arrangement.Swizzle, Offset: t.Offset, Layout: t.Layout}.Span()
	return t.Arrangement.PaddingLayout(span).At(span-1) + 1
}

// AddGlobal adds the section for the uses of a tile in global memory, which must have no swizzle.
func (r *Report) AddGlobal(l cute.Swizzled, uses []Use) (err error) {
	if l.Swizzle.Bits() > 0 {
		return fmt.Errorf("the layout has the swizzle %v, expected none in global memory", l.Swizzle)
	}
	listAccesses := func(u warp.Use) ([]warp.Access, error) {
		accesses, err := warp.ListGlobalAccesses(l.Layout, r.ElementBytes, u)
		for _, a := range accesses {
			for lane := range a.Addresses {
				a.Addresses[lane] += l.Offset % warp.WindowAlign * r.ElementBytes
			}
		}
		return accesses, err
	}
	if r.Global, err = r.newSection(l.String(), uses, listAccesses); err != nil {
		return err
	}
	var suggestion Suggestion
	coalesced := slices.Clone(uses)
	for i := range coalesced {
		u := &coalesced[i]
		if threadValue, err := coalesceThreads(l.Layout, u.Use); err == nil && r.Global.Uses[i].Ratio > 1 {
			u.ThreadValue = threadValue
		}
		u.Name = u.ThreadValue.String()
		suggestion.ThreadValues = append(suggestion.ThreadValues, u.Name)
	}
	if changed, err := r.newSection(l.String(), coalesced, listAccesses); err == nil {
		r.Global.suggest(suggestion, changed)
	}
	return nil
}

// coalesceThreads returns a thread-value layout with u's threads, vector and elements, in which
// consecutive threads take consecutive vectors in the order of their addresses.
func coalesceThreads(l cute.Layout, u warp.Use) (cute.Layout, error) {
	// Composing splits u's modes where they cross modes of the tile, so that each has one stride in memory.
	offsets, err := cute.Compose(l, u.ThreadValue)
	if err != nil {
		return cute.Layout{}, err
	}
	type mode struct{ size, memoryStride, indexStride int }
	var modes []mode
	memoryStrides, position := flatten(offsets.Stride()), 1
	for i, size := range flatten(offsets.Shape()) {
		if size > 1 {
			modes = append(modes, mode{size, intmath.Abs(memoryStrides[i]), u.ThreadValue.At(position)})
		}
		position *= size
	}
	slices.SortStableFunc(modes, func(a, b mode) int { return cmp.Compare(a.memoryStride, b.memoryStride) })
	sizes, strides := []int{1}, []int{0}
	for _, m := range modes {
		sizes, strides = append(sizes, m.size), append(strides, m.indexStride)
	}
	byAddress, err := cute.New(cute.Ints(sizes...), cute.Ints(strides...))
	if err != nil {
		return cute.Layout{}, err
	}
	threadCount, vector := u.ThreadValue.Mode(0).Size(), max(u.Vector, 1)
	roundRobin, err := cute.New(
		cute.Nest(cute.Int(threadCount), cute.Ints(vector, u.ThreadValue.Mode(1).Size()/vector)),
		cute.Nest(cute.Int(vector), cute.Ints(1, threadCount*vector)))
	if err != nil {
		return cute.Layout{}, err
	}
	threadValue, err := cute.Compose(cute.Coalesce(byAddress), roundRobin)
	if err != nil {
		return cute.Layout{}, err
	}
	return cute.Join(cute.Coalesce(threadValue.Mode(0)), cute.Coalesce(threadValue.Mode(1)))
}

func flatten(t cute.Tuple) (values []int) {
	if value, isInt := t.Int(); isInt {
		return []int{value}
	}
	for _, item := range t.Items() {
		values = append(values, flatten(item)...)
	}
	return values
}
