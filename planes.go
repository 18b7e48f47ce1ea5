package strided

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/run"
)

// Interleave sets dst[i·len(planes)+k] = planes[k][i]. The planes must have equal lengths, and dst
// needs at least all their elements. They may overlap it. [Workers] applies.
func Interleave[T any](dst []T, planes [][]T, opts ...Option) error {
	return copyPlanes(dst, planes, false, opts)
}

// Deinterleave sets planes[k][i] = src[i·len(planes)+k]. The planes must have equal lengths and must
// not overlap each other, and src must have exactly all their elements. They may overlap it.
// [Workers] applies.
func Deinterleave[T any](planes [][]T, src []T, opts ...Option) error {
	return copyPlanes(src, planes, true, opts)
}

// copyPlanes copies from planes to packed, or the reverse if split is set.
func copyPlanes[T any](packed []T, planes [][]T, split bool, opts []Option) error {
	workerLimit, err := parseWorkerLimit(opts)
	if err != nil {
		return err
	}
	untyped := *(*[][]byte)(unsafe.Pointer(&planes))
	count, aliased, err := checkPlanes(run.NewArray(packed), untyped, split)
	switch {
	case err != nil || count == 0 || sizeOf[T]() == 0:
		return err
	case !aliased && run.FindPointerType[T]() == nil && run.TryCopyFewPlanes(getAddress(packed, 0), sizeOf[T](), untyped, split):
	case !aliased && run.PrefersPlaneLoop(len(planes), len(planes[0]), sizeOf[T](), workerLimit) && run.CopyPlanesByLoop(packed, planes, split):
	default:
		run.CopyPlanes(run.NewArray(packed), run.FindPointerType[T](), untyped, split, aliased, workerLimit)
	}
	return nil
}

// checkPlanes returns the number of elements in all planes, and whether one overlaps packed. The
// planes' lengths count elements.
func checkPlanes(packed run.Array, planes [][]byte, split bool) (count int, aliased bool, err error) {
	frameCount := 0
	if len(planes) > 0 {
		frameCount = len(planes[0])
	}
	count, ok := intmath.MulChecked(len(planes), frameCount)
	if !ok {
		return 0, false, fmt.Errorf("strided: %w: %d planes of %d elements have more than an int can count", ErrOverflow, len(planes), frameCount)
	}
	const maxPairwiseCount = 12
	s := planeScanner{frameCount, uintptr(frameCount * packed.ElementBytes), uintptr(packed.Data), uintptr(count * packed.ElementBytes), false}
	var equalCount int
	var hasOverlap bool
	if split && len(planes) > maxPairwiseCount {
		equalCount, hasOverlap = s.scanSequences(planes)
	} else {
		equalCount, hasOverlap = s.scanSequence(planes, ^uintptr(0)), split && s.hasOverlappingPair(planes)
	}
	switch {
	case equalCount < len(planes):
		err = fmt.Errorf("strided: %w: len(planes[%d]) = %d, expected len(planes[0]) = %d", ErrLength, equalCount, len(planes[equalCount]), frameCount)
	case split && packed.Length != count:
		err = fmt.Errorf("strided: %w: len(src) = %d, expected %d for %d planes of %d elements", ErrLength, packed.Length, count, len(planes), frameCount)
	case packed.Length < count:
		err = fmt.Errorf("strided: %w: len(dst) = %d, expected at least %d for %d planes of %d elements", ErrLength, packed.Length, count, len(planes), frameCount)
	case hasOverlap:
		err = fmt.Errorf("strided: %w: two of the %d planes share memory, expected disjoint planes", ErrSelfOverlap, len(planes))
	}
	return count, s.isAliased, err
}

// A planeScanner checks planes in one pass, because each further one costs a third of the copy of short planes.
type planeScanner struct {
	frameCount                      int
	planeBytes, packed, packedBytes uintptr
	isAliased                       bool // whether a plane so far overlaps the packedBytes at address packed
}

// scanSequence returns the number of leading planes that have frameCount elements, and that each start at most
// maxGapBytes after the end of the previous one.
//
//go:noinline
func (s *planeScanner) scanSequence(planes [][]byte, maxGapBytes uintptr) int {
	if len(planes) == 0 {
		return 0
	}
	frameCount, planeBytes, end := s.frameCount, s.planeBytes, getPlaneAddress(planes[0])
	lowestAliased, aliasedRange := s.packed-planeBytes+1, s.packedBytes+planeBytes-1
	for k, plane := range planes {
		address := getPlaneAddress(plane)
		if len(plane) != frameCount || address-end > maxGapBytes { // a lower address gives a large gap
			return k
		}
		if end = address + planeBytes; address-lowestAliased < aliasedRange {
			s.isAliased = true
		}
	}
	return len(planes)
}

func (s *planeScanner) hasOverlappingPair(planes [][]byte) bool {
	for k, plane := range planes {
		for _, other := range planes[:k] {
			if distance := getPlaneAddress(plane) - getPlaneAddress(other); min(distance, -distance) < s.planeBytes {
				return true
			}
		}
	}
	return false
}

// scanSequences returns the number of leading planes that have frameCount elements, and whether two of them share memory.
//
// Sorting every address would cost more than copying short planes. An allocator returns long ascending
// sequences, so only the planes of sequences whose ranges intersect are sorted.
func (s *planeScanner) scanSequences(planes [][]byte) (equalCount int, hasOverlap bool) {
	const maxGapBytes = 4096
	type sequence struct {
		start, end uintptr
		planes     [][]byte
	}
	sequences := make([]sequence, 0, 16)
	for equalCount < len(planes) {
		remaining := planes[equalCount:]
		length := s.scanSequence(remaining, maxGapBytes)
		if equalCount += length; length == 0 {
			return equalCount, false
		}
		sequences = append(sequences, sequence{getPlaneAddress(remaining[0]), getPlaneAddress(remaining[length-1]) + s.planeBytes, remaining[:length]})
	}
	slices.SortFunc(sequences, func(a, b sequence) int { return cmp.Compare(a.start, b.start) })
	var addresses []uintptr
	var earlierEnd uintptr
	for i, current := range sequences {
		if current.start < earlierEnd || i+1 < len(sequences) && sequences[i+1].start < current.end {
			for _, plane := range current.planes {
				addresses = append(addresses, getPlaneAddress(plane))
			}
		}
		earlierEnd = max(earlierEnd, current.end)
	}
	slices.Sort(addresses)
	for i := 1; i < len(addresses); i++ {
		if addresses[i]-addresses[i-1] < s.planeBytes {
			return equalCount, true
		}
	}
	return equalCount, false
}

func getPlaneAddress(plane []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(plane))) }
