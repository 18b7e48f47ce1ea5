package kernel

import "slices"

// A Set is the kernels that the planner may choose from, indexed by what they do. Its Run kernels
// cover every size. If any kernel is non-temporal, the set has a Flush and a Fence.
type Set struct {
	Name string
	// Granularity is the number of bytes that must move together: 1, or the size of an element that
	// contains pointers.
	Granularity int
	Kernels     []*Kernel

	Flush, Fence    *Kernel
	Move, Swap      *Kernel                                          // nil in a portable set
	StridedShuffles []*Kernel                                        // by ascending Inputs
	Runs, Shuffles  []*Kernel                                        // those with ordinary stores
	tiles           [LaneBytes + 1][]*Kernel                         // likewise Transpose, Split and Merge, by element size
	channels        [2][LaneBytes/2 + 1][MaxChannelCount + 1]*Kernel // Split and Merge, by element size and channel count
	nonTemporal     []*Kernel
}

// NewSet returns the set of all kernels in the tables.
func NewSet(name string, granularity int, tables ...[]Kernel) *Set {
	s := &Set{Name: name, Granularity: granularity}
	for _, table := range tables {
		for i := range table {
			k, list := &table[i], &s.Runs
			switch s.Kernels = append(s.Kernels, k); {
			case k.Family == Flush:
				s.Flush = k
				continue
			case k.Family == Fence:
				s.Fence = k
				continue
			case k.Family == Move:
				s.Move = k
				continue
			case k.Family == Swap:
				s.Swap = k
				continue
			case k.NonTemporal:
				list = &s.nonTemporal
			case k.Family == Shuffle && k.Strided:
				list = &s.StridedShuffles
			case k.Family == Shuffle:
				list = &s.Shuffles
			case k.Family != Run:
				s.indexChannelKernel(k)
				list = &s.tiles[min(k.ElementBytes, LaneBytes)]
			}
			*list = append(*list, k)
		}
	}
	return s
}

// MaxChannelCount is the greatest channelCount of [Set.GetChannelKernel].
const MaxChannelCount = 8

func (s *Set) indexChannelKernel(k *Kernel) {
	channelCount := k.TileX
	if k.Family == Merge {
		channelCount = k.TileY
	}
	if k.Family != Transpose && k.ElementBytes <= LaneBytes/2 && channelCount <= MaxChannelCount {
		s.channels[k.Family-Split][k.ElementBytes][channelCount] = k
	}
}

// GetChannelKernel returns the kernel of a family, Split or Merge, with ordinary stores, or nil.
func (s *Set) GetChannelKernel(family Family, elementBytes, channelCount int) *Kernel {
	if elementBytes > LaneBytes/2 || channelCount > MaxChannelCount {
		return nil
	}
	return s.channels[family-Split][elementBytes][channelCount]
}

// GetTileKernels returns the Transpose, Split and Merge kernels with ordinary stores for an element size.
func (s *Set) GetTileKernels(elementBytes int) []*Kernel {
	if list := s.tiles[min(elementBytes, LaneBytes)]; len(list) > 0 && list[0].ElementBytes == elementBytes {
		return list
	}
	return nil
}

// FindNonTemporalVariant returns the kernel that does the work of k with non-temporal stores, or nil.
func (s *Set) FindNonTemporalVariant(k *Kernel) *Kernel {
	i := slices.IndexFunc(s.nonTemporal, func(v *Kernel) bool {
		return v.Family == k.Family && !k.Converts() && v.Strided == k.Strided && v.ElementBytes == k.ElementBytes && v.TileX == k.TileX && v.TileY == k.TileY &&
			v.Width == k.Width && v.MinSize <= k.MinSize && k.MaxSize <= v.MaxSize && v.Batch == k.Batch && v.Inputs == k.Inputs && v.Outputs == k.Outputs && v.ShuffleKind == k.ShuffleKind
	})
	if i < 0 {
		return nil
	}
	return s.nonTemporal[i]
}
