package kernel

import "unsafe"

// A PartialLineBuffer has one slot for each destination row of a [Flush]. A slot stores the row's
// last, incomplete cache line until the row continues.
type PartialLineBuffer struct {
	Lines        [][CacheLineBytes]byte // the pending bytes, from the start of their line
	Ends         []uintptr              // the destination address after them; 0 if the slot is free
	FirstSlot    int                    // added to Args.Slot
	PrefetchBase uintptr                // the base address of Args.PrefetchOffsets
}

// Drain writes all pending bytes and frees their slots. dst points into the destination.
func (b *PartialLineBuffer) Drain(dst unsafe.Pointer) {
	for slot, end := range b.Ends {
		if pendingBytes := end % CacheLineBytes; pendingBytes != 0 {
			copy(bytesAt(dst, int(end-pendingBytes-uintptr(dst)), int(pendingBytes)), b.Lines[slot][:])
		}
	}
	clear(b.Ends)
}
