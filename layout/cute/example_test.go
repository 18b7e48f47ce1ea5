package cute_test

import (
	"fmt"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/layout/cute"
)

func ExampleParse() {
	l, _ := cute.Parse("(_2, (_3, _4)) : (_12, (_1, _3))")
	coord, _ := l.Coord(7)
	fmt.Println(l, l.Size(), coord, l.At(7))
	// Output: (2,(3,4)):(12,(1,3)) 24 (1,(0,1)) 15
}

func ExampleCoalesce() {
	fmt.Println(cute.Coalesce(cute.MustParse("(2,(1,6)):(1,(6,2))")))
	// Output: 12:1
}

func ExampleCompose() {
	a := cute.MustParse("(4,6):(1,8)")
	fmt.Println(cute.Compose(a, cute.MustParse("6:2")))
	_, err := cute.Compose(a, cute.MustParse("6:1"))
	fmt.Println(err)
	// Output:
	// (2,3):(2,8) <nil>
	// cute: no such layout: along 6:1 the stride changes after 4 of 6 indices, which is not a divisor, in (4,6):(1,8) composed with 6:1
}

func ExampleComplement() {
	fmt.Println(cute.Complement(cute.MustParse("4:2"), 24))
	// Output: (2,3):(1,8) <nil>
}

func ExampleRightInverse() {
	fmt.Println(cute.RightInverse(cute.MustParse("(4,8):(8,1)")))
	// Output: (8,4):(4,1)
}

func ExampleLeftInverse() {
	fmt.Println(cute.LeftInverse(cute.MustParse("(4,8):(1,5)")))
	// Output: (5,8):(1,4) <nil>
}

func ExampleLogicalDivide() {
	matrix := cute.MustParse("(8,12):(12,1)")
	tiles := cute.ByMode{cute.Tile(2), cute.Tile(4)}
	fmt.Println(cute.LogicalDivide(matrix, tiles))
	fmt.Println(cute.ZippedDivide(matrix, tiles))
	fmt.Println(cute.TiledDivide(matrix, tiles))
	// Output:
	// ((2,4),(4,3)):((12,24),(1,4)) <nil>
	// ((2,4),(4,3)):((12,1),(24,4)) <nil>
	// ((2,4),4,3):((12,1),24,4) <nil>
}

func ExampleLogicalProduct() {
	fmt.Println(cute.LogicalProduct(cute.MustParse("(2,2):(4,1)"), cute.Tile(6)))
	// Output: ((2,2),(2,3)):((4,1),(2,8)) <nil>
}

// A swizzle moves the start of each row of an 8×8 tile to a different column.
func ExampleSwizzle() {
	swizzle, _ := cute.NewSwizzle(3, 0, 3)
	var columns []int
	for row := range 8 {
		columns = append(columns, swizzle.Apply(8*row)%8)
	}
	fmt.Println(columns)
	// Output: [0 1 2 3 4 5 6 7]
}

func ExampleFromLayout() {
	fmt.Println(cute.FromLayout(layout.RowMajorInterleaved(8, 3, 4, 0)))
	// Output: ((4,2),3):((1,12),4) <nil>
}
