package kernel

import (
	"encoding/binary"
	"unsafe"
)

func transposeStrided[E any](dst, src unsafe.Pointer, count int, a *Args) {
	dstPitch, srcPitch := a.Pitch.Dst, a.Pitch.Src
	for {
		r0, r1 := (*[4]E)(src), (*[4]E)(unsafe.Add(src, srcPitch))
		r2, r3 := (*[4]E)(unsafe.Add(src, 2*srcPitch)), (*[4]E)(unsafe.Add(src, 3*srcPitch))
		storeColumn := func(x int) {
			out := (*[4]E)(unsafe.Add(dst, x*dstPitch))
			out[0] = r0[x]
			out[1] = r1[x]
			out[2] = r2[x]
			out[3] = r3[x]
		}
		storeColumn(0)
		storeColumn(1)
		storeColumn(2)
		storeColumn(3)
		if count--; count == 0 {
			return
		}
		dst, src = unsafe.Add(dst, a.Inner.Stride.Dst), unsafe.Add(src, a.Inner.Stride.Src)
	}
}

func loadWord(base unsafe.Pointer, offset int) uint64 {
	return binary.LittleEndian.Uint64(at[[8]byte](base, offset)[:])
}

func storeWord(base unsafe.Pointer, offset int, word uint64) {
	binary.LittleEndian.PutUint64(at[[8]byte](base, offset)[:], word)
}

// swapBits exchanges the bits of b under mask with the bits of a that are shift higher.
func swapBits(a, b uint64, shift int, mask uint64) (uint64, uint64) {
	difference := (a>>shift ^ b) & mask
	return a ^ difference<<shift, b ^ difference
}

const lowWords, lowHalfWords, lowBytes = 0x00000000ffffffff, 0x0000ffff0000ffff, 0x00ff00ff00ff00ff

// transposeHalfWordsStrided keeps each row of a 4×4 tile in a word, and exchanges ever smaller blocks
// across the diagonal.
func transposeHalfWordsStrided(dst, src unsafe.Pointer, count int, a *Args) {
	for i := range count {
		to, from := unsafe.Add(dst, i*a.Inner.Stride.Dst), unsafe.Add(src, i*a.Inner.Stride.Src)
		r0, r2 := swapBits(loadWord(from, 0), loadWord(from, 2*a.Pitch.Src), 32, lowWords)
		r1, r3 := swapBits(loadWord(from, a.Pitch.Src), loadWord(from, 3*a.Pitch.Src), 32, lowWords)
		r0, r1 = swapBits(r0, r1, 16, lowHalfWords)
		r2, r3 = swapBits(r2, r3, 16, lowHalfWords)
		pitch := a.Pitch.Dst
		storeWord(to, 0, r0)
		storeWord(to, pitch, r1)
		storeWord(to, 2*pitch, r2)
		storeWord(to, 3*pitch, r3)
	}
}

func transposeBytesStrided(dst, src unsafe.Pointer, count int, a *Args) {
	var dstRows, srcRows [8]int
	for i := range 8 {
		dstRows[i], srcRows[i] = i*a.Pitch.Dst, i*a.Pitch.Src
	}
	for i := range count {
		transposeByteTile(dst, src, i*a.Inner.Stride.Dst, i*a.Inner.Stride.Src, &dstRows, &srcRows)
	}
}

func transposeBytes(dst, src, _ unsafe.Pointer, a *Args) {
	for _, step := range a.Steps {
		for x := 0; x < len(a.DstRows); x += 8 {
			x = min(x, len(a.DstRows)-8)
			for y := 0; y < len(a.SrcRows); y += 8 {
				y = min(y, len(a.SrcRows)-8)
				transposeByteTile(dst, src, step.Dst+y, step.Src+x, (*[8]int)(a.DstRows[x:]), (*[8]int)(a.SrcRows[y:]))
			}
		}
	}
}

// transposeByteTile is the method of [transposeHalfWordsStrided] for 8×8 bytes.
func transposeByteTile(dst, src unsafe.Pointer, dstOffset, srcOffset int, dstRows, srcRows *[8]int) {
	loadRow := func(y int) uint64 { return loadWord(src, srcOffset+srcRows[y]) }
	r0, r4 := swapBits(loadRow(0), loadRow(4), 32, lowWords)
	r1, r5 := swapBits(loadRow(1), loadRow(5), 32, lowWords)
	r2, r6 := swapBits(loadRow(2), loadRow(6), 32, lowWords)
	r3, r7 := swapBits(loadRow(3), loadRow(7), 32, lowWords)
	storeRows := func(x int, a, b uint64) {
		a, b = swapBits(a, b, 8, lowBytes)
		storeWord(dst, dstOffset+dstRows[x], a)
		storeWord(dst, dstOffset+dstRows[x+1], b)
	}
	r0, r2 = swapBits(r0, r2, 16, lowHalfWords)
	r1, r3 = swapBits(r1, r3, 16, lowHalfWords)
	storeRows(0, r0, r1)
	storeRows(2, r2, r3)
	r4, r6 = swapBits(r4, r6, 16, lowHalfWords)
	r5, r7 = swapBits(r5, r7, 16, lowHalfWords)
	storeRows(4, r4, r5)
	storeRows(6, r6, r7)
}

// transposeToRows writes one destination row after another, for tiles that have few.
func transposeToRows[E any](dst, src, _ unsafe.Pointer, a *Args) {
	size, rows := int(unsafe.Sizeof(*new(E))), a.SrcRows
	for _, step := range a.Steps {
		for x, row := range a.DstRows {
			to, from := step.Dst+row, step.Src+x*size
			for y := 0; y < len(rows); y += 8 {
				y := min(y, len(rows)-8)
				out, r := at[[8]E](dst, to+y*size), (*[8]int)(rows[y:])
				out[0] = *at[E](src, from+r[0])
				out[1] = *at[E](src, from+r[1])
				out[2] = *at[E](src, from+r[2])
				out[3] = *at[E](src, from+r[3])
				out[4] = *at[E](src, from+r[4])
				out[5] = *at[E](src, from+r[5])
				out[6] = *at[E](src, from+r[6])
				out[7] = *at[E](src, from+r[7])
			}
		}
	}
}

// transposeFromRows is the mirror image of transposeToRows.
func transposeFromRows[E any](dst, src, _ unsafe.Pointer, a *Args) {
	size, rows := int(unsafe.Sizeof(*new(E))), a.DstRows
	for _, step := range a.Steps {
		for y, row := range a.SrcRows {
			to, from := step.Dst+y*size, step.Src+row
			for x := 0; x < len(rows); x += 8 {
				x := min(x, len(rows)-8)
				in, r := at[[8]E](src, from+x*size), (*[8]int)(rows[x:])
				*at[E](dst, to+r[0]) = in[0]
				*at[E](dst, to+r[1]) = in[1]
				*at[E](dst, to+r[2]) = in[2]
				*at[E](dst, to+r[3]) = in[3]
				*at[E](dst, to+r[4]) = in[4]
				*at[E](dst, to+r[5]) = in[5]
				*at[E](dst, to+r[6]) = in[6]
				*at[E](dst, to+r[7]) = in[7]
			}
		}
	}
}
