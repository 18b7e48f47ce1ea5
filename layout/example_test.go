package layout_test

import (
	"errors"
	"fmt"
	"math"

	"github.com/strided/strided/layout"
)

func printOffsets(matrix layout.Layout) {
	for r := range matrix.Dim(0) {
		row := make([]int, matrix.Dim(1))
		for c := range row {
			row[c] = matrix.At(r, c)
		}
		fmt.Println(row)
	}
}

func Example() {
	image := layout.RowMajor(480, 640, 3)
	view := image.Subview([]int{100, 200, 0}, []int{224, 224, 3}).Flip(1).Transpose(2, 0, 1)
	fmt.Println(view, view.Err())
	fmt.Println(view.At(0, 0, 0), view.Count())
	// Output:
	// (3,224,224):(1,1920,-3)+193269 <nil>
	// 193269 150528
}

func ExampleNew() {
	printOffsets(layout.New(8, []int{2, 3}, []int{-8, 2}))
	// Output:
	// [8 10 12]
	// [0 2 4]
}

func ExampleColumnMajor() {
	printOffsets(layout.ColumnMajor(2, 3))
	// Output:
	// [0 2 4]
	// [1 3 5]
}

func ExampleContiguous() {
	l := layout.Contiguous(layout.KindRowMajor, 2, 5, 8)
	fmt.Println(l.Count(), l.Span(), l.Capacity())
	// Output: 10 13 16
}

func ExampleRowMajorInterleaved() {
	printOffsets(layout.RowMajorInterleaved(4, 3, 2, 0))
	// Output:
	// [0 2 4]
	// [1 3 5]
	// [6 8 10]
	// [7 9 11]
}

func ExampleRowMajorBlockLinear() {
	printOffsets(layout.RowMajorBlockLinear(3, 5, 2, 2, 0))
	// Output:
	// [0 1 4 5 8]
	// [2 3 6 7 10]
	// [12 13 16 17 20]
}

func ExampleNCxHWx() {
	l := layout.NCxHWx(layout.Dims{N: 1, H: 2, W: 2, C: 5}, 4)
	fmt.Println(l.At(0, 0, 1, 3), l.At(0, 0, 1, 4), l.Capacity())
	// Output: 7 20 32
}

func ExampleMorton() {
	printOffsets(layout.Morton(4, 4))
	// Output:
	// [0 1 4 5]
	// [2 3 6 7]
	// [8 9 12 13]
	// [10 11 14 15]
}

// Blocks of 2×2 that are column-major inside and follow one another in row-major order.
func ExampleFromModes() {
	rows := []layout.Mode{{Size: 2, Stride: 1}, {Size: 2, Stride: 8}}
	cols := []layout.Mode{{Size: 2, Stride: 2}, {Size: 2, Stride: 4}}
	printOffsets(layout.FromModes(0, rows, cols))
	// Output:
	// [0 2 4 6]
	// [1 3 5 7]
	// [8 10 12 14]
	// [9 11 13 15]
}

// Seven rows in panels of four leave one row of padding.
func ExampleFromAxes() {
	rows := layout.Axis{Modes: []layout.Mode{{Size: 4, Stride: 1}, {Size: 2, Stride: 12}}, Length: 7, Padding: 1}
	cols := layout.Axis{Modes: []layout.Mode{{Size: 3, Stride: 4}}, Length: 3}
	l := layout.FromAxes(0, rows, cols)
	fmt.Println(l, l.Equal(layout.RowMajorInterleaved(7, 3, 4, 0)))
	// Output: ((4,2)[0:7+1],3):((1,12),4) true
}

func ExampleParse() {
	l, err := layout.Parse("(3, 4):(-4, 1) + 8")
	fmt.Println(l.Equal(layout.RowMajor(3, 4).Flip(0)), err)
	// Output: true <nil>
}

func ExampleOverlaps() {
	m := layout.RowMajor(4, 6)
	even, odd := m.Slice(1, 0, 6, 2), m.Slice(1, 1, 6, 2)
	fmt.Println(layout.Overlaps(even, odd), layout.Overlaps(even, m.Diagonal(0, 1)))
	// Output: false true
}

func ExampleLayout_Err() {
	err := layout.RowMajor(3, 4).Slice(0, 1, 5, 1).Transpose().Err()
	fmt.Println(errors.Is(err, layout.ErrBounds), err)
	// Output: true layout: out of bounds: Slice: start:stop 1:5 must be an ascending range within axis 0 of shape [3 4]
}

func ExampleLayout_Transpose() {
	hwc := layout.RowMajor(480, 640, 3)
	fmt.Println(hwc.Transpose(2, 0, 1))
	fmt.Println(hwc.Transpose())
	// Output:
	// (3,480,640):(1,1920,3)
	// (3,640,480):(1,3,1920)
}

func ExampleLayout_Subview() {
	printOffsets(layout.RowMajor(10, 10).Subview([]int{4, 5}, []int{2, 3}))
	// Output:
	// [45 46 47]
	// [55 56 57]
}

func ExampleLayout_Slice() {
	printOffsets(layout.RowMajor(2, 10).Slice(1, 1, 10, 4))
	// Output:
	// [1 5 9]
	// [11 15 19]
}

func ExampleLayout_SliceClamped() {
	row := layout.RowMajor(1, 7)
	printOffsets(row.SliceClamped(1, -3, 100, 1))                   // [-3:100]
	printOffsets(row.SliceClamped(1, math.MaxInt, math.MinInt, -2)) // [::-2]
	// Output:
	// [4 5 6]
	// [6 4 2 0]
}

func ExampleLayout_Flip() {
	printOffsets(layout.RowMajor(2, 3).Flip(1))
	// Output:
	// [2 1 0]
	// [5 4 3]
}

func ExampleLayout_Broadcast() {
	printOffsets(layout.RowMajor(3).Broadcast(2, 3))
	// Output:
	// [0 1 2]
	// [0 1 2]
}

func ExampleLayout_Window() {
	printOffsets(layout.RowMajor(5).Window(0, 3))
	// Output:
	// [0 1 2]
	// [1 2 3]
	// [2 3 4]
}

func ExampleLayout_AsStrided() {
	printOffsets(layout.RowMajor(10).AsStrided([]int{2, 3}, []int{4, 1}, 1))
	// Output:
	// [1 2 3]
	// [5 6 7]
}

func ExampleLayout_Reshape() {
	fmt.Println(layout.RowMajor(2, 6).Reshape(3, -1))
	printOffsets(layout.ColumnMajor(2, 3).Reshape(1, 6)) // NumPy would copy
	// Output:
	// (3,4):(4,1)
	// [0 2 4 1 3 5]
}

func ExampleLayout_Rearrange() {
	weights := layout.RowMajor(512, 64)
	fmt.Println(weights.Rearrange("(heads d) in -> heads in d", map[string]int{"heads": 8}))
	// Output: (8,64,64):(4096,1,64)
}

func ExampleLayout_Bytes() {
	fmt.Println(layout.ColumnMajor(2, 3).Bytes(4))
	// Output: (2,3,4):(4,8,1)
}

func ExampleLayout_Coord() {
	l := layout.Contiguous(layout.KindRowMajor, 2, 5, 8)
	fmt.Println(l.Coord(9))
	fmt.Println(l.Coord(6))
	// Output:
	// [1 1] true
	// [] false
}

func ExampleLayout_IsInjective() {
	l := layout.New(0, []int{3, 2}, []int{2, 3})
	fmt.Println(l.ProvedInjective(), l.IsInjective())
	// Output: false true
}

func ExampleLayout_PaddingViews() {
	views, _ := layout.RowMajorInterleaved(3, 3, 4, 0).PaddingViews()
	printOffsets(views[0])
	// Output: [3 7 11]
}
