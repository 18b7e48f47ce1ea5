package describe

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/strided/strided/asm/ir"
	"github.com/strided/strided/internal/kernel"
)

// Transpose describes a kernel whose tile has x elements along a source row and y along a
// destination row. Each side is one lane, or whole vectors; a source row may also be 4 or 8 bytes. An element of 3, 6 or 12 bytes is widened
// to a power of two in registers, and its sides are whole vectors.
func Transpose(t ir.Target, elementBytes, x, y int, v Variant) *ir.Program {
	unitBytes := 1 << bits.Len(uint(elementBytes-1))
	spec := newSpec(fmt.Sprintf("transpose%dBy%dx%d", elementBytes, x, y), kernel.Transpose, v)
	spec.ElementBytes, spec.TileX, spec.TileY, spec.Width = elementBytes, x, y, min(t.Width, max(x, y)*unitBytes)
	b := ir.NewBuilder(t, spec)
	b.Width = spec.Width
	tile := tileEmitter{Builder: b, unitBytes: unitBytes}
	tile.load = func(m ir.Mem, _ bool) ir.Vector { return b.Load(m) }
	tile.expandLanes = func(v ir.Vector, _ bool) ir.Vector { return v }
	tile.store = func(m ir.Mem, vector ir.Vector, _ bool) { b.Store(m, vector, v.NonTemporal) }
	if unitBytes != elementBytes {
		tile.setWideningAccessors()
	}

	args := b.Param(ir.Args)
	if v.Strided {
		tile.emitStrided(args)
		return b.Finish()
	}
	prefetcher := newPrefetcher(b, args)
	emitStepLoop(b, args, func(step ir.Scalar) {
		emitTileLoop(b, args, "DstRows", x, func() ir.Scalar { return computeStepAddresses(b, ir.Src, step)[0] }, func(dstRows, src ir.Scalar) {
			emitTileLoop(b, args, "SrcRows", y, func() ir.Scalar { return computeStepAddresses(b, ir.Dst, step)[0] }, func(srcRows, dst ir.Scalar) {
				b.AccumulateCost(&b.Cost, func() {
					prefetcher.emitPrefetches()
					tile.getSrcRow = func(y int) ir.Mem { return loadIndexedAddress(b, src, srcRows, y) }
					tile.getDstRow = func(x int) ir.Mem { return loadIndexedAddress(b, dst, dstRows, x) }
					tile.emit()
				})
			})
		})
	})
	return b.Finish()
}

// emitTileLoop iterates over a table of rows, rowCount at a time, and advances an address along the
// rows of the other operand. The last tile ends with the table, and so may overlap the previous one.
func emitTileLoop(b *ir.Builder, args ir.Scalar, table string, rowCount int, getStart func() ir.Scalar, emitBody func(rows, address ir.Scalar)) {
	getLastIndex := func() ir.Scalar { return b.Plus(loadLength(b, args, table), -rowCount) }
	rows, address, done := b.Read(ir.Field(args, table)), getStart(), b.NewLabel()
	getLastRows := func() ir.Scalar { return b.Sum(b.Times(getLastIndex(), wordBytes), b.Read(ir.Field(args, table))) }
	if table == "SrcRows" { // the inner loop
		lastRows := getLastRows()
		getLastRows = func() ir.Scalar { return lastRows }
	}
	loop := b.NewBoundLabel()
	emitBody(rows, address)
	b.Advance(rows, rowCount*wordBytes)
	b.Advance(address, rowCount*b.ElementBytes)
	limit := getLastRows()
	b.JumpIf(rows, ir.LessOrEqual, limit, loop)
	b.Advance(rows, -rowCount*wordBytes)
	b.JumpIf(rows, ir.Equal, limit, done)
	b.Set(rows, limit)
	b.Set(address, b.Sum(getStart(), b.Times(getLastIndex(), b.ElementBytes)))
	b.Jump(loop)
	b.BindLabel(done)
}

// A tileEmitter emits the transposition of one tile.
type tileEmitter struct {
	*ir.Builder
	unitBytes            int // the size of an element in a register
	load                 func(m ir.Mem, endsRow bool) ir.Vector
	store                func(m ir.Mem, v ir.Vector, endsRow bool)
	expandLanes          func(v ir.Vector, endsRow bool) ir.Vector // widens the elements of a vector that was loaded by lanes
	getSrcRow, getDstRow func(row int) ir.Mem
}

// A columnVector is a vector that will contain the given column after the last round of interleaves.
type columnVector struct {
	vector ir.Vector
	column int
}

// isLoadedByLanes is true for most strided tiles: two lanes are loaded faster than they are shuffled across.
func (t *tileEmitter) isLoadedByLanes() bool {
	return t.TileX*t.unitBytes < t.Width || t.Strided && t.Width <= 2*laneBytes
}

// emitStrided emits the loops of a strided kernel around the tile.
func (t *tileEmitter) emitStrided(args ir.Scalar) {
	dstPitch, srcPitch := loadPitch(t.Builder, args, "Dst", t.TileX), loadPitch(t.Builder, args, "Src", t.TileY)
	emitStridedLoops(t.Builder, args, func(dst, src ir.Scalar) {
		t.getDstRow, t.getSrcRow = dstPitch.getRows(dst), srcPitch.getRows(src)
		t.emit()
	})
}

func (t *tileEmitter) emit() {
	switch {
	case t.TileX*t.unitBytes < laneBytes:
		t.emitShortRows()
	case t.TileY*t.unitBytes < t.Width:
		t.emitLaneStores()
	case t.isLoadedByLanes():
		t.emitLaneLoads()
	default:
		t.emitWholeRows()
	}
}

// interleave emits the rounds that join rowCount, then 2·rowCount, ... rows into one unit. s has a
// vector for each group of rowCount rows. Units smaller than a lane are zipped; larger ones are lanes.
func (t *tileEmitter) interleave(s []columnVector, rowCount int) {
	for distance := 1; distance < len(s); distance *= 2 {
		unitBytes := rowCount * distance * t.unitBytes
		op, columnCount := ir.Op{Code: ir.OpZip, Size: unitBytes}, laneBytes/unitBytes/2
		if unitBytes >= laneBytes {
			op, columnCount = ir.Op{Code: ir.OpUnzipLanes}, unitBytes/t.unitBytes
		}
		for i := range s {
			if i&distance != 0 {
				continue
			}
			op.In, op.Imm = []ir.Vector{s[i].vector, s[i+distance].vector}, 0
			s[i].vector = t.Vector(op)
			op.Imm = 1
			s[i+distance] = columnVector{t.Vector(op), s[i].column + columnCount}
		}
	}
}

// emitWholeRows reads and writes each row of the tile with consecutive instructions, so that no line is accessed twice and
// cache-set conflicts cost nothing. What does not fit the registers is spilled between the first
// rounds and the last.
func (t *tileEmitter) emitWholeRows() {
	side := t.Width / t.unitBytes
	vectorCountX, vectorCountY := t.TileX/side, t.TileY/side
	groupSize := min(side, max(t.Target.VectorRegisterCount/max(vectorCountX, 2), 1))

	strips := make([][]columnVector, vectorCountX)
	for first := 0; first < t.TileY; first += groupSize {
		for y := range groupSize {
			row := t.getSrcRow(first + y)
			for i := range strips {
				strips[i] = append(strips[i], columnVector{t.load(row.Plus(i*side*t.ElementBytes), i == vectorCountX-1), i * side})
			}
		}
		for _, strip := range strips {
			t.interleave(strip[first:], 1)
		}
	}

	for _, strip := range strips {
		for i := range groupSize {
			squares := make([][]columnVector, vectorCountY)
			for j := range squares {
				for y := j*side + i; y < (j+1)*side; y += groupSize {
					squares[j] = append(squares[j], strip[y])
				}
				t.interleave(squares[j], groupSize)
			}
			t.storeRows(squares, 0)
		}
	}
}

// storeRows stores the vectors of each column in all squares, consecutively, to that column's row.
func (t *tileEmitter) storeRows(squares [][]columnVector, firstSquare int) {
	side := t.Width / t.unitBytes
	for _, square := range squares {
		sortByColumn(square)
	}
	for i, first := range squares[0] {
		row := t.getDstRow(first.column)
		for j, square := range squares {
			y := (firstSquare + j) * side
			t.store(row.Plus(y*t.ElementBytes), square[i].vector, y+side == t.TileY)
		}
	}
}

func sortByColumn(s []columnVector) {
	slices.SortFunc(s, func(a, b columnVector) int { return a.column - b.column })
}

// emitLaneLoads loads each lane from its own row, so that no shuffle crosses lanes.
func (t *tileEmitter) emitLaneLoads() {
	laneLength, squareCount := laneBytes/t.unitBytes, t.TileY*t.unitBytes/t.Width
	for x := 0; x < t.TileX; x += laneLength {
		var pending [][]columnVector
		for j := range squareCount {
			// Widened elements never fill whole lines, so their squares are stored immediately.
			isStored := t.unitBytes != t.ElementBytes || j == squareCount-1
			var square []columnVector
			t.emitSquare(x, j, func(columns []columnVector) {
				if square = append(square, columns...); !isStored {
					return
				}
				var parts [][]columnVector
				for _, earlier := range append(pending, square) {
					parts = append(parts, earlier[len(square)-len(columns):len(square)])
				}
				t.storeRows(parts, j-len(pending))
			})
			if !isStored {
				pending = append(pending, square)
			}
		}
	}
}

// emitSquare transposes a lane of columns from x on, in the rows of a square. It passes them to consume in
// ascending order. With 16 registers, a square of 8 vectors or more is loaded in two halves, and is
// finished two columns at a time, which spills less and overlaps the stores with the shuffles.
func (t *tileEmitter) emitSquare(x, squareIndex int, consume func([]columnVector)) {
	side, laneLength := t.Width/t.unitBytes, laneBytes/t.unitBytes
	// The last lane of widened elements starts early, so that it ends with the row.
	offset := min(x*t.ElementBytes, t.TileX*t.ElementBytes-laneBytes)
	loadRows := func(first, rowCount int) []columnVector {
		rows := make([]columnVector, rowCount)
		for lane := range side / laneLength {
			for i := range rows {
				rows[i] = columnVector{t.LoadLane(rows[i].vector, lane, t.getSrcRow(squareIndex*side+lane*laneLength+first+i).Plus(offset)), x}
			}
		}
		for i := range rows {
			rows[i].vector = t.expandLanes(rows[i].vector, x+laneLength == t.TileX)
		}
		t.interleave(rows, 1)
		sortByColumn(rows)
		return rows
	}
	if laneLength < 8 || t.Target.VectorRegisterCount > 16 {
		consume(loadRows(0, laneLength))
		return
	}
	half := laneLength / 2
	first, second := loadRows(0, half), loadRows(half, half)
	for i := range first {
		pair := []columnVector{first[i], second[i]}
		t.interleave(pair, half)
		consume(pair)
	}
}

// emitShortRows packs source rows of 4 or 8 bytes into vectors, and then splits them as frames of channels.
func (t *tileEmitter) emitShortRows() {
	rowBytes, laneLength := t.TileX*t.unitBytes, laneBytes/t.unitBytes
	rowsPerLane := laneBytes / rowBytes
	// loadRows returns a vector that has rows from y on in its first byteCount bytes. Longer parts repeat them.
	var loadRows func(y, byteCount int) ir.Vector
	loadRows = func(y, byteCount int) ir.Vector {
		if byteCount == rowBytes {
			return t.Vector(ir.Op{Code: ir.OpBroadcast, Mem: t.getSrcRow(y), Size: rowBytes})
		}
		half, next := byteCount/2, y+byteCount/2/rowBytes
		if half == laneBytes {
			next = y + laneLength
		}
		op := ir.Op{Code: ir.OpZip, In: []ir.Vector{loadRows(y, half), loadRows(next, half)}, Size: half}
		if t.Width > laneBytes { // a blend runs on more ports than an interleave
			op.Code, op.Imm = ir.OpBlendWords, map[int]int{4: 0xaa, 8: 0xcc, 16: 0xf0}[half]
		}
		return t.Vector(op)
	}
	for first := 0; first < t.TileY; first += t.Width / t.unitBytes {
		vectors := make([]ir.Vector, t.TileX)
		for i := range vectors {
			vectors[i] = loadRows(first+i*rowsPerLane, t.Width)
		}
		for x, v := range emitPerfectShuffles(t.Builder, vectors, t.unitBytes) {
			t.store(t.getDstRow(x).Plus(first*t.unitBytes), v, true)
		}
	}
}

// emitLaneStores stores each lane to its own row, so that no shuffle crosses lanes.
func (t *tileEmitter) emitLaneStores() {
	side := t.Width / t.unitBytes
	strips := make([][]columnVector, t.TileX/side)
	for y := range t.TileY {
		row := t.getSrcRow(y)
		for i := range strips {
			strips[i] = append(strips[i], columnVector{t.Load(row.Plus(i * t.Width)), i * side})
		}
	}
	for _, strip := range strips {
		t.interleave(strip, 1)
		sortByColumn(strip)
		for x := range side {
			t.StoreLane(strip[x%t.TileY].vector, x/t.TileY, t.getDstRow(strip[0].column+x))
		}
	}
}

// setWideningAccessors sets the loads and the store for elements of 3, 6 or 12 bytes, which fill three
// quarters of a vector in memory and all of it in a register. Three words go to each lane, and then
// bytes are shuffled inside it. Before the end of a row, a whole vector may extend into the next one.
func (t *tileEmitter) setWideningAccessors() {
	b, elementBytes, unitBytes := t.Builder, t.ElementBytes, t.unitBytes
	packedBytes := b.Width / 4 * 3
	newPermutation := func(code ir.Code, isNeeded bool, getIndex func(i int) int) func(ir.Vector) ir.Vector {
		if !isNeeded {
			return func(v ir.Vector) ir.Vector { return v }
		}
		indices := b.Load(ir.At(b.Table(makeBytes(b.Width, getIndex)), 0))
		return func(v ir.Vector) ir.Vector { return b.Apply(code, v, indices) }
	}
	permuteWords := func(getSource func(w int) int) func(ir.Vector) ir.Vector {
		return newPermutation(ir.OpPermuteWords, b.Width > laneBytes, func(i int) int { return getSource(i/4) % (b.Width / 4) >> (i % 4 * 8) })
	}
	permuteBytes := func(getSource func(i int) int) func(ir.Vector) ir.Vector {
		return newPermutation(ir.OpShuffle, unitBytes < laneBytes, func(i int) int { return getSource(i%laneBytes) % laneBytes })
	}
	compactWords := permuteWords(func(w int) int { return w/3*4 + w%3 })
	expandBytes := permuteBytes(func(i int) int { return i/unitBytes*elementBytes + i%unitBytes })
	compactBytes := permuteBytes(func(i int) int { return i/elementBytes*unitBytes + i%elementBytes })
	loadCode, storeCode := ir.OpLoad, ir.OpStore
	if b.Target.IsMasked() {
		b.Mask(ir.At(getPrefixMasks(b), packedBytes*wordBytes))
		loadCode, storeCode = ir.OpLoadMasked, ir.OpStoreMasked
	}
	sizes := map[bool]int{false: b.Width, true: packedBytes}
	t.store = func(m ir.Mem, v ir.Vector, endsRow bool) {
		if t.isLoadedByLanes() && !endsRow {
			b.StoreLanes(compactBytes(v), func(l int) ir.Mem { return m.Plus(l * laneBytes / 4 * 3) })
			return
		}
		b.Emit(ir.Op{Code: storeCode, Mem: m, In: []ir.Vector{compactWords(compactBytes(v))}, Size: sizes[endsRow]})
	}
	if t.isLoadedByLanes() {
		expandLast := newPermutation(ir.OpShuffle, true, func(i int) int { return (i%laneBytes/unitBytes*elementBytes + i%unitBytes + laneBytes/4) % laneBytes })
		t.expandLanes = func(v ir.Vector, endsRow bool) ir.Vector {
			if endsRow {
				return expandLast(v)
			}
			return expandBytes(v)
		}
		return
	}
	expandWords := permuteWords(func(w int) int { return w/4*3 + w%4 })
	t.load = func(m ir.Mem, endsRow bool) ir.Vector {
		return expandBytes(expandWords(b.Vector(ir.Op{Code: loadCode, Mem: m, Size: sizes[endsRow]})))
	}
}
