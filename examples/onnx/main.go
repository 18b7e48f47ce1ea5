// Command onnx implements the data-movement operators of ONNX with package tensor, and runs a few.
package main

import (
	"fmt"
	"log"

	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// run looks up two tokens in a table of embeddings, and pads the sequence.
func run() error {
	table := tensor.FromSlice([]float32{0, 0.5, 1, 1.5, 2, 2.5}, layout.RowMajor(3, 2))
	embedded, err := Gather(table, tensor.FromSlice([]int64{2, -2}, layout.RowMajor(2)), 0)
	if err != nil {
		return err
	}
	padded, err := Pad(embedded, []int{0, 0, 1, 0}, tensor.Tensor{}, nil, tensor.PadEdge)
	if err != nil {
		return err
	}
	values := make([]float32, padded.Layout.Count())
	if err := tensor.Copy(tensor.FromSlice(values, padded.Layout), padded); err != nil {
		return err
	}
	fmt.Println(padded.Layout.Dimensions(), values)
	return nil
}
