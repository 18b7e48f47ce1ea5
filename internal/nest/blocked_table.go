package nest

import (
	"cmp"
	"slices"
	"sync"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/layout"
)

// Offsets are the offsets of one coordinate in the two layouts of a copy, in elements.
type Offsets struct{ Dst, Src int }

// maxTableLength keeps a table, and the cache lines that it addresses, in the L1 cache.
const maxTableLength = 256

// VisitOffsets enumerates two valid layouts of one shape without nests, in time proportional to their
// elements and in constant memory. It calls visit with batches of at most 256 coordinates, whose
// offsets are dst+table[i].Dst and src+table[i].Src. visit must not modify or retain table.
func VisitOffsets(to, from *layout.Layout, visit func(dst, src int, table []Offsets)) {
	if to.Count() == 0 {
		return
	}
	e := enumeratorPool.Get().(*enumerator)
	defer enumeratorPool.Put(e)
	e.loadAxes(to, from)

	// A longer table amortizes the calls of visit, and a shorter one is reused more often.
	minTableLength := min(max(to.Count()/128, 8), maxTableLength/4)
	// The table covers the innermost axes and, if those are too short, a chunk of the next one.
	table, axes := append(e.table[:0], Offsets{}), e.axes
	for ; len(axes) > 0 && len(table) < minTableLength && axes[0].length <= maxTableLength/len(table); axes = axes[1:] {
		table = axes[0].extendTable(table, axes[0].length)
	}
	if len(axes) == 0 || len(table) >= minTableLength {
		visitOuterAxes(axes, to.Offset(), from.Offset(), table, visit)
		return
	}
	chunkedAxis, innerLength := &axes[0], len(table)
	chunkLength := maxTableLength / innerLength
	copy(e.innerTable[:], table)
	for first := 0; first < chunkedAxis.length; first += chunkLength {
		table = chunkedAxis.extendTable(append(table[:0], e.innerTable[:innerLength]...), min(chunkLength, chunkedAxis.length-first))
		visitOuterAxes(axes[1:], to.Offset(), from.Offset(), table, visit)
	}
}

func visitOuterAxes(axes []axisCursor, dst, src int, table []Offsets, visit func(dst, src int, table []Offsets)) {
	if len(axes) == 0 {
		visit(dst, src, table)
		return
	}
	outer := &axes[len(axes)-1]
	outer.dst.rewind()
	outer.src.rewind()
	for range outer.length {
		visitOuterAxes(axes[:len(axes)-1], dst+outer.dst.advance(), src+outer.src.advance(), table, visit)
	}
}

// An enumerator is the working memory of VisitOffsets.
type enumerator struct {
	table, innerTable [maxTableLength]Offsets
	axes              []axisCursor
	modes             []layout.Mode
	digits            []digit
}

var enumeratorPool = sync.Pool{New: func() any { return new(enumerator) }}

// loadAxes sets e.axes to the axes that are longer than 1, by ascending destination stride.
func (e *enumerator) loadAxes(to, from *layout.Layout) {
	e.axes, e.digits = e.axes[:0], e.digits[:0]
	for axis := range to.Rank() {
		if length := to.Dim(axis); length > 1 {
			e.axes = append(e.axes, axisCursor{length, e.newOdometer(to, axis), e.newOdometer(from, axis)})
		}
	}
	slices.SortFunc(e.axes, func(a, b axisCursor) int {
		return cmp.Compare(intmath.Abs(a.dst.digits[0].Stride), intmath.Abs(b.dst.digits[0].Stride))
	})
}

func (e *enumerator) newOdometer(l *layout.Layout, axis int) odometer {
	a := l.AxisInto(e.modes, axis)
	e.modes = a.Modes
	start := len(e.digits)
	for _, mode := range a.Modes {
		if mode.Size > 1 {
			e.digits = append(e.digits, digit{Mode: mode, start: a.Start % mode.Size, value: a.Start % mode.Size})
			a.Start /= mode.Size
		}
	}
	return odometer{digits: e.digits[start:]}
}

// An axisCursor is the current index of one axis in both layouts.
type axisCursor struct {
	length   int
	dst, src odometer
}

// extendTable replaces table by its sums with the offsets of the next count indices of the axis.
func (c *axisCursor) extendTable(table []Offsets, count int) []Offsets {
	innerLength, first := len(table), Offsets{c.dst.advance(), c.src.advance()}
	for range count - 1 {
		dst, src := c.dst.advance(), c.src.advance()
		for _, inner := range table[:innerLength] {
			table = append(table, Offsets{inner.Dst + dst, inner.Src + src})
		}
	}
	for i := range innerLength {
		table[i].Dst += first.Dst
		table[i].Src += first.Src
	}
	return table
}

// An odometer yields the offsets of consecutive indices of an axis without division.
type odometer struct {
	digits []digit
	offset int
}

type digit struct {
	layout.Mode
	start, value int
}

func (o *odometer) rewind() {
	for k := range o.digits {
		o.digits[k].value = o.digits[k].start
	}
	o.offset = 0
}

// advance returns the current offset, and moves to the next index.
func (o *odometer) advance() int {
	current := o.offset
	for k := range o.digits {
		d := &o.digits[k]
		o.offset += d.Stride
		if d.value++; d.value < d.Size {
			break
		}
		d.value, o.offset = 0, o.offset-d.Size*d.Stride
	}
	return current
}
