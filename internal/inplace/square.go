package inplace

// swapTiles transposes an n×n matrix whose entries are runs of elements. Each tile above the diagonal
// is saved in the scratch while its mirror image overwrites it.
func (lim *limits) swapTiles(n, runLength int) pass {
	side := 1
	for 4*side*side*runLength <= lim.maxTile {
		side *= 2
	}
	side = min(side, n)
	pitch := n * runLength

	// planSwap plans the exchange of the rows×cols tile at offset upper with the one at offset lower.
	planSwap := func(rows, cols int) func(c Copier, upper, lower, scratch int) {
		shape := []int{rows, cols, runLength}
		upperStrides, lowerStrides, scratchStrides := []int{pitch, runLength, 1}, []int{runLength, pitch, 1}, []int{runLength, rows * runLength, 1}
		save, transpose := buildLoops(shape, scratchStrides, upperStrides), buildLoops(shape, upperStrides, lowerStrides)
		restore := buildLoops(shape, lowerStrides, scratchStrides)
		return func(c Copier, upper, lower, scratch int) {
			c.Copy(scratch, upper, save)
			if upper != lower {
				c.Copy(upper, lower, transpose)
			}
			c.Copy(lower, scratch, restore)
		}
	}
	swapInterior, swapEdge, swapCorner := planSwap(side, side), planSwap(side, n%side), planSwap(n%side, n%side)
	return pass{side * side * runLength, func(c Copier, data, scratch int) {
		for row := 0; row < n; row += side {
			for col := row; col < n; col += side {
				swap := swapInterior
				if row+side > n {
					swap = swapCorner
				} else if col+side > n {
					swap = swapEdge
				}
				swap(c, data+row*pitch+col*runLength, data+col*pitch+row*runLength, scratch)
			}
		}
	}}
}
