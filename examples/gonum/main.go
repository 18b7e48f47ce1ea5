// Gonum transposes a window of one gonum matrix into a window of another, and writes nothing
// outside it.
//
//	cd examples && go run ./gonum
package main

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
)

// getView returns the data and the layout of a matrix, or a window of one, without a copy.
func getView(m *mat.Dense) ([]float64, layout.Layout) {
	raw := m.RawMatrix()
	return raw.Data, layout.Contiguous(layout.KindRowMajor, raw.Rows, raw.Cols, raw.Stride)
}

// transposeMatrix has the effect of dst.Copy(src.T()).
func transposeMatrix(dst, src *mat.Dense) error {
	dstData, to := getView(dst)
	srcData, from := getView(src)
	return strided.Copy(dstData, to, srcData, from.Transpose())
}

func main() {
	a := mat.NewDense(3, 4, []float64{
		1, 2, 3, 4,
		5, 6, 7, 8,
		9, 10, 11, 12,
	})
	b := mat.NewDense(4, 4, nil)
	if err := transposeMatrix(b.Slice(0, 3, 1, 3).(*mat.Dense), a.Slice(1, 3, 1, 4).(*mat.Dense)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(mat.Formatted(b))
}
