package render

import (
	"fmt"
	"math/bits"
	"strconv"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
)

// A Coloring divides cells into groups, and gives each group a color.
type Coloring struct {
	legend   string
	markCell func(coord []int, offset int) mark
}

type mark struct {
	color int    // an index into the palette, or noColor
	tag   string // names the group, in case color is disabled or repeats
}

// The geometry of GPU shared memory.
const (
	bankCount = 32
	bankBytes = 4
)

// maxBytes bounds the sizes of elements and cache lines.
const maxBytes = 1 << 16

// maxThreadValueCount bounds the thread-value pairs that ColorByThread lists.
const maxThreadValueCount = 1 << 20

// ColorByBlock gives one color to each range of size consecutive offsets. A size of 0 selects the
// blocks of l: tiles, interleaved groups, or else rows.
func ColorByBlock(l layout.Layout, size int) (Coloring, error) {
	if size < 0 {
		return Coloring{}, fmt.Errorf("%w blocks of %d elements: the size must be at least 0", ErrOptions, size)
	}
	origin := 0
	if size == 0 {
		origin, size = inferBlocks(l)
	}
	legend := fmt.Sprintf("Each color is a block of %d offsets.", size)
	if size == 1 {
		legend = "Each color is one offset."
	}
	return Coloring{legend, func(_ []int, offset int) mark {
		return mark{color: max(0, offset-origin) / size % len(palette)}
	}}, nil
}

// inferBlocks finds the smallest stride of the outermost mode of any axis that exceeds the
// minimum stride of l. Blocks start at the lowest offset, unless l is a window onto
// blocks that start before it.
func inferBlocks(l layout.Layout) (origin, size int) {
	origin, minStride, isWindow := l.Lowest(), l.Span(), false
	var outerStrides []int
	for _, axis := range l.Axes() {
		isWindow = isWindow || axis.Start != 0
		step := 0
		for _, m := range axis.Modes {
			if m.Size > 1 && m.Stride != 0 {
				step = intmath.Abs(m.Stride)
				minStride = min(minStride, step)
			}
		}
		outerStrides = append(outerStrides, step)
	}
	if isWindow {
		origin = 0
	}
	size = max(1, l.Span()-origin)
	for _, step := range outerStrides {
		if step > minStride {
			size = min(size, step)
		}
	}
	return origin, size
}

// ColorByLine colors a cell by the cache line of its first byte, given that offset 0 starts a line.
func ColorByLine(elementBytes, lineBytes int) (Coloring, error) {
	legend := fmt.Sprintf("L is the %d-byte cache line of a %d-byte element.", lineBytes, elementBytes)
	if min(elementBytes, lineBytes) < 1 || max(elementBytes, lineBytes) > maxBytes {
		return Coloring{}, fmt.Errorf("%w elements of %d bytes in lines of %d: each must be from 1 to %d", ErrOptions, elementBytes, lineBytes, maxBytes)
	}
	return Coloring{legend, func(_ []int, offset int) mark {
		hi, lo := bits.Mul64(uint64(offset), uint64(elementBytes))
		if hi >= uint64(lineBytes) {
			return mark{noColor, "L?"} // past the end of any address space
		}
		line, _ := bits.Div64(hi, lo, uint64(lineBytes))
		return mark{int(line % uint64(len(palette))), "L" + strconv.FormatUint(line, 10)}
	}}, nil
}

// ColorByBank colors a cell by the bank of GPU shared memory that contains its first byte.
func ColorByBank(elementBytes int) (Coloring, error) {
	if elementBytes < 1 || elementBytes > maxBytes {
		return Coloring{}, fmt.Errorf("%w elements of %d bytes: the size must be from 1 to %d", ErrOptions, elementBytes, maxBytes)
	}
	legend := fmt.Sprintf("B is the bank in which a %d-byte element starts.", elementBytes)
	// Wide elements start in only a few banks, which then get the palette's most distinct colors.
	spacing := max(1, min(elementBytes&-elementBytes/bankBytes, bankCount))
	return Coloring{legend, func(_ []int, offset int) mark {
		bank := offset % (bankCount * bankBytes) * elementBytes / bankBytes % bankCount
		return mark{bank / spacing, "B" + strconv.Itoa(bank)}
	}}, nil
}

// ColorByThread colors a cell by its owner in tv, which maps (thread, value) to a column-major index
// in the given shape, as CuTe's thread-value layouts do. A tv of one mode has only threads.
func ColorByThread(shape []int, tv cute.Layout) (Coloring, error) {
	if tv.Rank() > 2 {
		return Coloring{}, fmt.Errorf("%w the threads of %v: it has %d modes, expected at most 2: (thread, value)", ErrOptions, tv, tv.Rank())
	}
	if tv.Size() > maxThreadValueCount {
		return Coloring{}, fmt.Errorf("%w the threads of %v: it has %d entries, above the limit of %d", ErrOptions, tv, tv.Size(), maxThreadValueCount)
	}
	tile := layout.ColumnMajor(shape...)
	if err := tile.Err(); err != nil {
		return Coloring{}, err
	}
	type owner struct {
		thread, value int
		isShared      bool
	}
	owners, threadCount := map[int]owner{}, tv.Mode(0).Size()
	legend := "T is the owning thread, and V its value."
	for i := range tv.Size() {
		index := tv.At(i)
		if index < 0 || index >= tile.Count() {
			return Coloring{}, fmt.Errorf("%w the threads of %v: index %d is outside a %s tile", ErrOptions, tv, index, joinInts(shape, "×"))
		}
		first, isOwned := owners[index]
		if isOwned {
			first.isShared, legend = true, "T is the first owning thread, V its value; + marks more owners."
		} else {
			first = owner{thread: i % threadCount, value: i / threadCount}
		}
		owners[index] = first
	}
	return Coloring{legend, func(coord []int, _ int) mark {
		o, ok := owners[tile.At(coord...)]
		if !ok {
			return mark{noColor, "-"}
		}
		tag := fmt.Sprintf("T%dV%d", o.thread, o.value)
		if o.isShared {
			tag += "+"
		}
		return mark{o.thread % len(palette), tag}
	}}, nil
}
