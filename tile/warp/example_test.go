package warp_test

import (
	"fmt"
	"log"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
	"github.com/strided/strided/tile"
	"github.com/strided/strided/tile/warp"
)

// A warp reads one column of a float32 matrix with 32 columns.
func ExampleDevice_Cost() {
	column := make([]int, 32)
	for lane := range column {
		column[lane] = lane * 32 * 4
	}
	sectors, _ := warp.H100().Cost(warp.Access{Op: warp.GlobalLoad, Width: 4, Addresses: column})
	wavefronts, _ := warp.H100().Cost(warp.Access{Op: warp.SharedLoad, Width: 4, Addresses: column})
	fmt.Println(sectors, "sectors,", wavefronts, "wavefronts")
	// Output: 32 sectors, 32 wavefronts
}

func ExampleDevice_Plan() {
	matrix := layout.RowMajor(4096, 4096)
	plan, err := warp.H100().Plan(matrix, matrix.Transpose(), 4)
	if err != nil {
		log.Fatal(err)
	}
	k := plan.Kernels[0]
	fmt.Println(k.Load.Vector*k.Unit, "bytes in a load, and", k.Store.Vector*k.Unit, "in a store")
	// Output: 16 bytes in a load, and 16 in a store
}

func ExampleDevice_Rank() {
	matrix := layout.RowMajor(4096, 4096)
	plans, err := warp.H100().Rank(matrix, matrix.Transpose(), 2, 10)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(plans), plans[0].Cycles() <= plans[9].Cycles())
	// Output: 10 true
}

// The textbook transpose, before and after its rows of shared memory get one float of padding.
func ExampleDevice_PlanWith() {
	matrix := layout.RowMajor(64, 64)
	for _, pad := range []int{0, 1} {
		plan, err := warp.H100().PlanWith(matrix, matrix.Transpose(), 4, warp.Schedule{
			Tile:        warp.Block(32, 32),
			Threads:     tile.Shape{H: 8, W: 32},
			Arrangement: warp.Arrangement{PadEvery: 32, PadBy: pad},
		})
		if err != nil {
			log.Fatal(err)
		}
		counts, err := plan.Emulate(make([]byte, plan.DstBytes), make([]byte, plan.SrcBytes))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("pitch %d: %v-way conflicts\n", 32+pad, counts[warp.SharedLoad].Ratio())
	}
	// Output:
	// pitch 32: 32-way conflicts
	// pitch 33: 1-way conflicts
}

func ExamplePlan_Emulate() {
	matrix := layout.RowMajor(32, 32)
	plan, err := warp.H100().PlanWith(matrix, matrix.Transpose(), 4, warp.Schedule{
		Tile: warp.Block(32, 32), Threads: tile.Shape{H: 8, W: 32}, Omit: warp.OmitBarrier,
	})
	if err != nil {
		log.Fatal(err)
	}
	_, err = plan.Emulate(make([]byte, plan.DstBytes), make([]byte, plan.SrcBytes))
	fmt.Println(err)
	// Output: warp: shared memory is read with no barrier after its write: kernel 0, workgroup 0, warp 0, lane 1, step 8: shared load at byte 128
}

// The A fragment of SM80's 16x8x16 product, read in pairs of halves from rows that are 64 apart.
func ExampleDevice_SharedCost() {
	rows := warp.SharedTile{Layout: cute.MustParse("(16,16):(64,1)"), Size: 2}
	fragment := warp.Use{Op: warp.SharedLoad, ThreadValue: cute.MustParse("((4,8),(2,2,2)):((32,1),(16,8,128))"), Vector: 2}
	cost, err := warp.H100().SharedCost(rows, fragment)
	fmt.Printf("%+v %v\n", cost, err)
	// Output: {Requests:4 Cost:32 MinCost:4} <nil>
}

// A tile of 8×64 halves is written along its rows and read down its columns, 16 bytes at a time.
func ExampleDevice_Arrange() {
	rows := warp.SharedTile{Layout: cute.MustParse("(8,64):(64,1)"), Size: 2}
	write := warp.Use{Op: warp.SharedStore, ThreadValue: cute.MustParse("((8,8),8):((64,1),8)"), Vector: 8}
	read := warp.Use{Op: warp.SharedLoad, ThreadValue: cute.MustParse("((8,8),8):((1,64),8)"), Vector: 8}
	arrangement, cost, err := warp.H100().Arrange(rows, write, read)
	fmt.Println(arrangement, cost.Ratio(), err)
	// Output: swizzle Sw<3,3,3> 1 <nil>
}

// A warp reads a 32×32 tile of a row-major float32 matrix. An index in the tile is row + 32·column.
func ExampleDevice_GlobalCost() {
	matrix := cute.MustParse("(32,32):(4096,1)")
	for _, threadValue := range []string{
		"(32,32):(32,1)", // thread t reads column t, so adjacent lanes read adjacent elements
		"(32,32):(1,32)", // thread t reads row t
	} {
		stats, err := warp.H100().GlobalCost(matrix, 4, warp.Use{Op: warp.GlobalLoad, ThreadValue: cute.MustParse(threadValue)})
		fmt.Println(stats.Cost, stats.Ratio(), err)
	}
	// Output:
	// 128 1 <nil>
	// 1024 8 <nil>
}

// Rows of 8 halves are half a sector, so the cyclic loader, which goes tile by tile, loads each sector twice.
func ExampleDevice_LoadCost() {
	dimensions := tile.Dimensions{TileRows: 32, TileCols: 8, CountRows: 2, CountCols: 4}
	contiguous, err := tile.ContiguousStage(dimensions, tile.RowMajor, layout.KindRowMajor, 8)
	if err != nil {
		log.Fatal(err)
	}
	strided, err := tile.StridedStage(dimensions, layout.KindRowMajor, 8)
	if err != nil {
		log.Fatal(err)
	}
	printCost := func(stage tile.Stage, loader tile.Loader) {
		load, err := stage.Load(loader, 4, 32)
		if err != nil {
			log.Fatal(err)
		}
		counts, err := warp.H100().LoadCost(load, layout.RowMajor(4096, 4096), 2)
		fmt.Println(loader, counts[warp.GlobalLoad].Cost, counts[warp.SharedStore].Cost, err)
	}
	printCost(contiguous, tile.Cyclic)
	printCost(strided, tile.Strided)
	// Output:
	// cyclic 256 32 <nil>
	// strided 128 32 <nil>
}
