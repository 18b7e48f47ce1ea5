package inplace

import (
	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/internal/nest"
)

// followCycles applies p to an array of chunks. Each chunk is read once and written once, and each
// write goes to the memory that was just read.
//
// The array may be rotated: source chunk i is stored at index i−sourceShift, and target chunk i at
// index i−targetShift, modulo the number of chunks.
func (lim *limits) followCycles(p permutation, chunkLength, sourceShift, targetShift int) pass {
	chunkCount, strides := intmath.Product(p.shape), p.getSourceStrides()
	getSourceIndex := func(index int) int {
		if index += targetShift - chunkCount; index < 0 {
			index += chunkCount
		}
		if index = getOffset(index, p.shape, p.order, strides) - sourceShift; index < 0 {
			index += chunkCount
		}
		return index
	}
	segmentLength := min(lim.maxSegment, chunkLength)
	segment, lastSegment := buildContiguousLoops(segmentLength), buildContiguousLoops((chunkLength-1)%segmentLength+1)
	visited := make([]uint64, chunkCount/64+1)

	// rotateCycle moves one segment of each chunk in a cycle. That of chunk 0 is at offset data.
	rotateCycle := func(c Copier, start, data, scratch int, loops []nest.Loop) {
		c.Copy(scratch, data+start*chunkLength, loops)
		index := start
		for source := getSourceIndex(index); source != start; index, source = source, getSourceIndex(source) {
			c.Copy(data+index*chunkLength, data+source*chunkLength, loops)
			visited[source/64] |= 1 << (source % 64)
		}
		c.Copy(data+index*chunkLength, scratch, loops)
	}
	return pass{segmentLength, func(c Copier, data, scratch int) {
		for start := range chunkCount {
			if visited[start/64]&(1<<(start%64)) == 0 && getSourceIndex(start) != start {
				offset := 0
				for ; offset < chunkLength-segmentLength; offset += segmentLength {
					rotateCycle(c, start, data+offset, scratch, segment)
				}
				rotateCycle(c, start, data+offset, scratch, lastSegment)
			}
			visited[start/64] &^= 1 << (start % 64) // for the next array of a batch
		}
	}}
}
