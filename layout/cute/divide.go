package cute

import (
	"fmt"

	"github.com/strided/strided/internal/intmath"
)

// LogicalDivide divides a into tiles. Mode 0 of the result r moves within a tile, and mode 1 selects one:
//
//	r == Compose(a, Join(b, Complement(b, a.Size())))
//
// If the tile does not divide a, the last tile extends past its end, and the caller must mask the excess.
// With a [ByMode] tiler, (M,N,L) gives ((tileM,restM),(tileN,restN),L).
func LogicalDivide(a Layout, b Tiler) (Layout, error) { return applyTiler(a, b, divideLayout) }

func divideLayout(a, b Layout) (Layout, error) {
	rest, err := Complement(b, a.Size())
	if err != nil {
		return Layout{}, err
	}
	joined, err := Join(b, rest)
	if err != nil {
		return Layout{}, err
	}
	return composeLayouts(a, joined)
}

// ZippedDivide is [LogicalDivide] with every tile mode grouped in mode 0, and all others in mode 1:
// (M,N,L) gives ((tileM,tileN),(restM,restN,L)).
func ZippedDivide(a Layout, b Tiler) (Layout, error) {
	divided, err := LogicalDivide(a, b)
	if err != nil {
		return Layout{}, err
	}
	return unzipModes(divided, b)
}

func unzipModes(divided Layout, b Tiler) (Layout, error) {
	tilers, ok := b.(ByMode)
	if !ok {
		return divided, nil
	}
	tiles, remainders := make([]Layout, len(tilers)), divided.Modes()
	for i, tiler := range tilers {
		pair, err := unzipModes(remainders[i], tiler)
		if err != nil {
			return Layout{}, err
		}
		tiles[i], remainders[i] = pair.modes[0], pair.modes[1]
	}
	inner, err := Join(tiles...)
	if err != nil {
		return Layout{}, err
	}
	outer, err := Join(remainders...)
	if err != nil {
		return Layout{}, err
	}
	return Join(inner, outer)
}

// TiledDivide is [ZippedDivide] with mode 1 unpacked: (M,N,L) gives ((tileM,tileN),restM,restN,L).
func TiledDivide(a Layout, b Tiler) (Layout, error) {
	zipped, err := ZippedDivide(a, b)
	if err != nil {
		return Layout{}, err
	}
	return Join(append([]Layout{zipped.modes[0]}, zipped.modes[1].Modes()...)...)
}

// LogicalProduct repeats a in the pattern of b. Mode 0 of the result r is a, and mode 1 selects a copy:
//
//	r == Join(a, Compose(Complement(a, a.Size()·b.Cosize()), b))
func LogicalProduct(a Layout, b Tiler) (Layout, error) { return applyTiler(a, b, multiplyLayouts) }

func multiplyLayouts(a, b Layout) (Layout, error) {
	var checked intmath.Checked
	size := checked.Mul(a.Size(), b.Cosize())
	if checked.Overflow {
		return Layout{}, fmt.Errorf("%w: the product of %v and %v overflows int", ErrTooLarge, a, b)
	}
	complement, err := Complement(a, size)
	if err != nil {
		return Layout{}, err
	}
	repetition, err := composeLayouts(complement, b)
	if err != nil {
		return Layout{}, err
	}
	return Join(a, repetition)
}
