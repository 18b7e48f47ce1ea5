package warp

import (
	"fmt"
	"slices"

	"github.com/strided/strided/internal/intmath"
)

// An Op is a kind of instruction.
type Op int

// The instructions that the model supports.
const (
	GlobalLoad Op = iota
	GlobalStore
	SharedLoad
	SharedStore
	Barrier
)

// String names the kind of access.
func (o Op) String() string {
	if o < GlobalLoad || o > Barrier {
		return fmt.Sprintf("Op(%d)", int(o))
	}
	return [...]string{"global load", "global store", "shared load", "shared store", "barrier"}[o]
}

// IsGlobal reports whether o is GlobalLoad or GlobalStore.
func (o Op) IsGlobal() bool { return o == GlobalLoad || o == GlobalStore }

// IsShared reports whether o is SharedLoad or SharedStore.
func (o Op) IsShared() bool { return o == SharedLoad || o == SharedStore }

// CostUnit returns the unit in which the cost of an access is counted: "sector" or "wavefront".
func (o Op) CostUnit() string {
	if o.IsGlobal() {
		return "sector"
	}
	return "wavefront"
}

// Idle is the address of an inactive lane.
const Idle = -1

// An Access is one instruction, as consecutive threads execute it.
type Access struct {
	Op        Op
	Width     int   // bytes for each lane: 1, 2, 4, 8 or 16
	Addresses []int // in bytes, one for each lane: a multiple of Width, or Idle

	registerOffset int // of the accessed bytes in a thread's emulated registers
}

func (a Access) check() error {
	if !a.Op.IsGlobal() && !a.Op.IsShared() {
		return fmt.Errorf("%w: Op = %v, expected a load or a store", ErrInvalid, a.Op)
	}
	if err := checkAccessBytes("Width", a.Width); err != nil {
		return err
	}
	for lane, address := range a.Addresses {
		if address != Idle && (address < 0 || address%a.Width != 0) {
			return fmt.Errorf("%w: Addresses[%d] = %d, expected Idle or a non-negative multiple of Width = %d", ErrInvalid, lane, address, a.Width)
		}
	}
	return nil
}

func checkAccessBytes(name string, value int) error {
	if !isPowerOfTwo(value) || value > maxAccessBytes {
		return fmt.Errorf("%w: %s = %d, expected 1, 2, 4, 8 or 16 bytes", ErrInvalid, name, value)
	}
	return nil
}

func (d *Device) checkWarpAccess(a Access) error {
	if err := d.check(); err != nil {
		return err
	}
	if len(a.Addresses) > d.WarpWidth {
		return fmt.Errorf("%w: len(Addresses) = %d, expected at most WarpWidth = %d", ErrInvalid, len(a.Addresses), d.WarpWidth)
	}
	return a.check()
}

// Cost returns the sectors that a warp's global access touches, or the wavefronts that its shared
// access takes. Lanes beyond the addresses given are idle.
func (d Device) Cost(a Access) (int, error) {
	if err := d.checkWarpAccess(a); err != nil {
		return 0, err
	}
	return d.computeCost(a), nil
}

func (d *Device) computeCost(a Access) int {
	if a.Op.IsGlobal() {
		return countBlocks(a.Addresses, d.SectorBytes)
	}
	total := 0
	for phase := range slices.Chunk(a.Addresses, d.getLanesPerPhase(a)) {
		total += d.countWavefronts(phase)
	}
	return total
}

// computeMinCost returns the cost of a if its distinct vectors were contiguous. Moving them does not
// change which lanes have equal addresses, so the phases of a shared access stay as they are.
func (d *Device) computeMinCost(a Access) int {
	if a.Op.IsGlobal() {
		return intmath.CeilDiv(countBlocks(a.Addresses, a.Width)*a.Width, d.SectorBytes)
	}
	total := 0
	for phase := range slices.Chunk(a.Addresses, d.getLanesPerPhase(a)) {
		total += intmath.CeilDiv(countBlocks(phase, a.Width)*a.Width, d.getBankRowBytes())
	}
	return total
}

// countWavefronts returns the maximum number of distinct words that a phase accesses in one bank.
// An aligned vector occupies consecutive banks, so its first word represents it.
func (d *Device) countWavefronts(phase []int) int {
	var words [maxWarpWidth]int
	var previous [maxWarpWidth]uint8 // 1 + the index in words of the same bank's previous word
	var last, depths [maxBanks]uint8
	var count, maxDepth uint8
	for _, address := range phase {
		if address == Idle {
			continue
		}
		word := address / bankBytes
		bank := word & (d.Banks - 1)
		i := last[bank]
		for i != 0 && words[i-1] != word {
			i = previous[i-1]
		}
		if i == 0 {
			words[count], previous[count] = word, last[bank]
			count++
			last[bank] = count
			depths[bank]++
			maxDepth = max(maxDepth, depths[bank])
		}
	}
	return int(maxDepth)
}

// getLanesPerPhase returns how many consecutive lanes shared memory serves together.
func (d *Device) getLanesPerPhase(a Access) int {
	laneCount := min(d.WarpWidth, d.getBankRowBytes()/max(a.Width, bankBytes))
	if d.PairedLoads && a.Op == SharedLoad && a.Width > bankBytes && (arePaired(a.Addresses, 1) || arePaired(a.Addresses, 2)) {
		return 2 * laneCount
	}
	return laneCount
}

// arePaired reports whether every two active lanes whose indices differ by bit have one address.
func arePaired(addresses []int, bit int) bool {
	for lane, address := range addresses {
		if other := lane ^ bit; other < len(addresses) && address != Idle && addresses[other] != Idle && addresses[other] != address {
			return false
		}
	}
	return true
}

// countBlocks returns the number of distinct aligned blocks of blockBytes, a power of two, that
// contain an address of a warp.
func countBlocks(addresses []int, blockBytes int) int {
	var storage [maxWarpWidth]int
	blocks := storage[:0]
	for _, address := range addresses {
		if address != Idle {
			blocks = append(blocks, address&-blockBytes)
		}
	}
	slices.Sort(blocks)
	return len(slices.Compact(blocks))
}

// ListWavefronts returns the lanes that each wavefront of one warp's shared access serves. Its length
// is the access's cost. A global access has no wavefronts.
func (d Device) ListWavefronts(a Access) ([][]int, error) {
	if err := d.checkWarpAccess(a); err != nil || a.Op.IsGlobal() {
		return nil, err
	}
	var wavefronts [][]int
	d.forEachBank(a, func(phaseStart, _ int, lanesByWord [][]int) {
		for depth, lanes := range lanesByWord {
			if phaseStart+depth == len(wavefronts) {
				wavefronts = append(wavefronts, nil)
			}
			wavefronts[phaseStart+depth] = append(wavefronts[phaseStart+depth], lanes...)
		}
	})
	return wavefronts, nil
}

// forEachBank calls visit for each phase and bank, with the index of the phase's first wavefront, and
// the lanes whose access starts in that bank, grouped by word.
func (d *Device) forEachBank(a Access, visit func(phaseStart, bank int, lanesByWord [][]int)) {
	firstLane, phaseStart := 0, 0
	for phase := range slices.Chunk(a.Addresses, d.getLanesPerPhase(a)) {
		for bank := range d.Banks {
			var words []int
			var lanesByWord [][]int
			for i, address := range phase {
				if word := address / bankBytes; address != Idle && word%d.Banks == bank {
					if !slices.Contains(words, word) {
						words, lanesByWord = append(words, word), append(lanesByWord, nil)
					}
					depth := slices.Index(words, word)
					lanesByWord[depth] = append(lanesByWord[depth], firstLane+i)
				}
			}
			visit(phaseStart, bank, lanesByWord)
		}
		firstLane, phaseStart = firstLane+len(phase), phaseStart+d.countWavefronts(phase)
	}
}

// A Conflict is a set of lanes in one phase that access different words of one bank.
type Conflict struct {
	Bank       int   // of the first word that each lane accesses
	Lanes      []int // in increasing order
	Wavefronts int   // the number of distinct words
}

// FindConflicts returns the bank conflicts of one warp's shared access, those with the most
// wavefronts first. A global access has none.
func (d Device) FindConflicts(a Access) ([]Conflict, error) {
	if err := d.checkWarpAccess(a); err != nil || a.Op.IsGlobal() {
		return nil, err
	}
	var conflicts []Conflict
	d.forEachBank(a, func(_, bank int, lanesByWord [][]int) {
		if len(lanesByWord) > 1 {
			conflicts = append(conflicts, Conflict{bank, slices.Sorted(slices.Values(slices.Concat(lanesByWord...))), len(lanesByWord)})
		}
	})
	slices.SortStableFunc(conflicts, func(a, b Conflict) int { return b.Wavefronts - a.Wavefronts })
	return conflicts, nil
}

// AccessStats is the sum over a set of warp accesses.
type AccessStats struct {
	Requests int // accesses with an active lane
	Cost     int // their sectors or wavefronts
	MinCost  int // their cost if each had the best possible addresses
}

// Ratio returns Cost over MinCost: 1 when coalesced or free of conflicts, 32 for a 32-way conflict.
func (s AccessStats) Ratio() float64 { return float64(max(s.Cost, 1)) / float64(max(s.MinCost, 1)) }

// Add returns the sum of s and other.
func (s AccessStats) Add(other AccessStats) AccessStats {
	return AccessStats{s.Requests + other.Requests, s.Cost + other.Cost, s.MinCost + other.MinCost}
}

// Counts has the statistics of each Op that accesses memory: counts[GlobalLoad], and so on.
type Counts [Barrier]AccessStats

// CountAccesses returns the statistics of accesses by any number of threads, each divided into warps.
// It ignores barriers.
func (d Device) CountAccesses(accesses ...Access) (Counts, error) {
	if err := d.check(); err != nil {
		return Counts{}, err
	}
	var counts Counts
	for _, a := range accesses {
		if err := a.check(); err != nil && a.Op != Barrier {
			return Counts{}, err
		}
		counts.add(&d, a)
	}
	return counts, nil
}

// SplitByWarp returns the part of a that each warp executes. They share a's Addresses.
// A warpWidth below 1 counts as 1.
func (a Access) SplitByWarp(warpWidth int) []Access {
	var parts []Access
	for addresses := range slices.Chunk(a.Addresses, max(warpWidth, 1)) {
		parts = append(parts, Access{Op: a.Op, Width: a.Width, Addresses: addresses})
	}
	return parts
}

func (c *Counts) add(d *Device, a Access) {
	if a.Op == Barrier {
		return
	}
	for addresses := range slices.Chunk(a.Addresses, d.WarpWidth) {
		part := Access{Op: a.Op, Width: a.Width, Addresses: addresses}
		if minCost := d.computeMinCost(part); minCost > 0 {
			c[a.Op] = c[a.Op].Add(AccessStats{1, d.computeCost(part), minCost})
		}
	}
}
