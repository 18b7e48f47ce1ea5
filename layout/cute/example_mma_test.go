package cute_test

import (
	"fmt"
	"log"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
)

// Pack a row-major 32×64 matrix for the SM80 16x8x16 matrix instruction in one Copy: tile after
// tile, with the eight values of each thread's A fragment contiguous.
func Example_packFragments() {
	const rows, cols = 32, 64
	src := make([]uint16, rows*cols)
	for i := range src {
		src[i] = uint16(100*(i/cols) + i%cols) // 809 is row 8, column 9
	}

	// ((row, column) within a tile, (which tile)) -> offset in src
	tiles, err := cute.ZippedDivide(cute.MustParse("(32,64):(64,1)"), cute.ByMode{cute.Tile(16), cute.Tile(16)})
	if err != nil {
		log.Fatal(err)
	}
	// (thread, value) -> index within a tile, as CuTe's MMA_Traits gives it
	fragment := cute.MustParse("((4,8),(2,2,2)):((32,1),(16,8,128))")
	threadValues, err := cute.Compose(tiles.Mode(0), fragment)
	if err != nil {
		log.Fatal(err)
	}
	from, err := cute.Join(tiles.Mode(1), threadValues.Mode(0), threadValues.Mode(1)) // (tile, thread, value)
	if err != nil {
		log.Fatal(err)
	}

	packed := make([]uint16, len(src))
	to := layout.RowMajor(8, 32, 8)
	if err := strided.Copy(packed, to, src, from.ToLayout(0)); err != nil {
		log.Fatal(err)
	}
	fmt.Println("tile 0, thread 0: ", packed[to.At(0, 0, 0):][:8])
	fmt.Println("tile 0, thread 5: ", packed[to.At(0, 5, 0):][:8])
	fmt.Println("tile 7, thread 31:", packed[to.At(7, 31, 0):][:8])
	// Output:
	// tile 0, thread 0:  [0 1 800 801 8 9 808 809]
	// tile 0, thread 5:  [102 103 902 903 110 111 910 911]
	// tile 7, thread 31: [2354 2355 3154 3155 2362 2363 3162 3163]
}
