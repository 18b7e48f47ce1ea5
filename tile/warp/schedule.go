package warp

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/strided/strided/internal/intmath"
	"github.com/strided/strided/tile"
)

// A Schedule specifies how workgroups execute a copy. Each loads one tile of the source into a stage
// in shared memory, waits at a barrier, and stores the tile to the destination.
//
// Its sizes count units. A unit is the widest block, a power of two up to 16 bytes, that the copy
// keeps contiguous: a float32 in a float32 transpose, 16 bytes where aligned rows are copied, and a
// byte where 3-byte pixels are transposed.
type Schedule struct {
	// Tile is one workgroup's tile, and the patch of tiles that consecutive workgroups take.
	// Columns follow the source's innermost loops, as many as are needed, and rows follow the
	// destination's innermost loops among the rest.
	Tile tile.Dimensions
	// Threads is the workgroup. W·C consecutive threads take consecutive vectors of one run of
	// memory, and the next ones take the next run. Where that would leave threads idle, the
	// kernel uses another width (see [Side]). A size of 0 counts as 1.
	Threads tile.Shape
	// LoadVector and StoreVector are the units in a global access, powers of two. 0 counts as 1,
	// and a vector narrows to fit 16 bytes or a short run.
	LoadVector, StoreVector int
	// AlignBytes, if not 0, moves the boundary between tiles in each run of the destination down to a
	// multiple of this power of two. At an odd pitch it avoids partial vectors and partially written sectors, and
	// costs a few more rows of loads.
	AlignBytes int
	// Arrangement pads or swizzles the stage.
	Arrangement Arrangement
	// Direct uses no stage: each thread loads from global memory, unit by unit, what it stores.
	Direct bool
	// Order is the order in which workgroups take the tiles of a patch, and the patches.
	Order Order
	// Omit injects faults, for the emulator to report.
	Omit Omission
}

// An Order maps workgroup indices to tiles.
type Order int

// The orders of tiles.
const (
	ByDestination Order = iota // along the destination
	BySource                   // along the source
	ByNearest                  // along whichever loop has the least stride on either side
)

// String names the order.
func (o Order) String() string {
	if o < ByDestination || o > ByNearest {
		return fmt.Sprintf("Order(%d)", int(o))
	}
	return [...]string{"destination", "source", "nearest"}[o] + " order"
}

// An Omission is a set of required parts that a kernel omits.
type Omission uint

// Common kernel bugs.
const (
	OmitBarrier   Omission = 1 << iota // between the writes to the stage and the reads
	OmitGuards                         // a tile that extends past an edge is copied in full
	OmitEdgeTiles                      // the number of tiles rounds down
)

// Block returns the dimensions of a tile that is a patch by itself, for a [Schedule].
func Block(rows, cols int) tile.Dimensions {
	return tile.Dimensions{TileRows: rows, TileCols: cols, CountRows: 1, CountCols: 1}
}

func (s Schedule) getThreadsPerRun() int { return max(s.Threads.W, 1) * max(s.Threads.C, 1) }

func (s Schedule) getThreadCount() int {
	return max(s.Threads.D, 1) * max(s.Threads.H, 1) * s.getThreadsPerRun()
}

func (s Schedule) check() error {
	if err := s.Tile.Validate(); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	const maxTileUnits, maxThreads = 1 << 20, 1 << 12
	t := s.Threads
	switch {
	case s.Tile.TotalSize() > maxTileUnits:
		return fmt.Errorf("%w: Tile = %v, expected at most %d units in all", ErrLimit, s.Tile, maxTileUnits)
	case min(t.D, t.H, t.W, t.C) < 0 || t == tile.Shape{}:
		return fmt.Errorf("%w: Threads = %v, expected no negative size and at least one positive", ErrInvalid, t)
	case max(t.D, t.H, t.W, t.C) > maxThreads || s.getThreadsPerRun() > maxThreads/max(t.D, 1)/max(t.H, 1):
		return fmt.Errorf("%w: Threads = %v, expected at most %d threads", ErrLimit, t, maxThreads)
	case s.LoadVector != 0 && !isPowerOfTwo(s.LoadVector) || s.StoreVector != 0 && !isPowerOfTwo(s.StoreVector):
		return fmt.Errorf("%w: LoadVector = %d and StoreVector = %d, expected powers of two", ErrInvalid, s.LoadVector, s.StoreVector)
	case s.AlignBytes != 0 && !isPowerOfTwo(s.AlignBytes) || s.AlignBytes > WindowAlign:
		return fmt.Errorf("%w: AlignBytes = %d, expected a power of two up to %d", ErrInvalid, s.AlignBytes, WindowAlign)
	case s.Order < ByDestination || s.Order > ByNearest:
		return fmt.Errorf("%w: Order = %d, expected ByDestination, BySource or ByNearest", ErrInvalid, int(s.Order))
	}
	return s.Arrangement.check()
}

// formatProduct formats a product of thread counts, which may overflow an int in an invalid schedule.
func formatProduct(a, b int) string {
	if product, ok := intmath.MulChecked(max(a, 1), max(b, 1)); ok {
		return strconv.Itoa(product)
	}
	return fmt.Sprintf("(%d·%d)", a, b)
}

// String describes s on one line, in the form that [ParseSchedule] reads. It leaves out Omit.
func (s Schedule) String() string {
	parts := []string{
		fmt.Sprintf("tile %d×%d", s.Tile.TileRows, s.Tile.TileCols),
		fmt.Sprintf("threads %s×%s", formatProduct(s.Threads.D, s.Threads.H), formatProduct(s.Threads.W, s.Threads.C)),
	}
	if s.Direct {
		parts = append(parts, fmt.Sprintf("stores of %d", max(s.StoreVector, 1)), "no stage")
	} else {
		parts = append(parts, fmt.Sprintf("loads of %d, stores of %d", max(s.LoadVector, 1), max(s.StoreVector, 1)), s.Arrangement.String())
	}
	if s.AlignBytes > 0 {
		parts = append(parts, fmt.Sprintf("aligned to %d bytes", s.AlignBytes))
	}
	if s.Tile.TileCount() > 1 {
		parts = append(parts, fmt.Sprintf("patches of %d×%d", s.Tile.CountRows, s.Tile.CountCols))
	}
	return strings.Join(append(parts, s.Order.String()), ", ")
}
