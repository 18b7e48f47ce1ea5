package tile_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/tile"
)

func ExampleShape() {
	block, threads := tile.Shape{D: 1, H: 64, W: 100, C: 1}, tile.Shape{D: 1, H: 8, W: 32, C: 1}
	fmt.Println(block.DivCeiling(threads))
	fmt.Println(threads.ThreadOffset(33, block.Strides(1)))
	// Output:
	// (1,8,4,1) <nil>
	// 101 <nil>
}

func ExampleOperands() {
	lhs, rhs, out := tile.Operands(tile.MNK{M: 16, N: 8, K: 32}, tile.MNK{M: 2, N: 4, K: 1})
	fmt.Printf("%v\n%v\n%v\n", lhs, rhs, out)
	// Output:
	// 2×1 tiles of 16×32
	// 1×4 tiles of 32×8
	// 2×4 tiles of 16×8
}

func ExampleOrder_Layout() {
	indices, err := tile.Ordered(2).Layout(tile.Dimensions{TileRows: 8, TileCols: 8, CountRows: 4, CountCols: 3})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(indices.At(1, 0), indices.At(0, 1), indices.At(2, 0))
	// Output: 1 2 6
}

func ExampleStridedStage() {
	stage, err := tile.StridedStage(tile.Dimensions{TileRows: 4, TileCols: 8, CountRows: 2, CountCols: 2}, layout.KindRowMajor, 4)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(stage.Tile(1, 1), stage.TileStride())
	// Output: (4,8):(16,1)+72 4
}

// Two units load a 2×3 matrix into a stage of two 2×2 tiles, two elements at a time.
func ExampleStage_Load() {
	dims := tile.Dimensions{TileRows: 2, TileCols: 2, CountRows: 1, CountCols: 2}
	stage, err := tile.ContiguousStage(dims, tile.RowMajor, layout.KindRowMajor, 2)
	if err != nil {
		log.Fatal(err)
	}
	load, err := stage.Load(tile.Cyclic, 1, 2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", slices.Collect(load.Tasks(1)))

	shared := make([]int, dims.TotalSize())
	err = load.Run(shared, []int{1, 2, 3, 4, 5, 6}, layout.RowMajor(2, 3), 0, 0)
	fmt.Println(shared, err)
	// Output:
	// [{Line:1 Row:1 Col:0} {Line:3 Row:1 Col:2}]
	// [1 2 4 5 3 0 6 0] <nil>
}
