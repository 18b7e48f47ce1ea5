package arrayfile_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/strided/strided/arrayfile"
	"github.com/strided/strided/layout"
	"github.com/strided/strided/tensor"
)

func Example() {
	directory, err := os.MkdirTemp("", "arrayfile")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(directory)
	path := filepath.Join(directory, "model.safetensors")

	// Store the transpose of a float32 matrix as bytes.
	transposed := tensor.FromSlice([]float32{1, 2, 3, 4, 5, 6}, layout.RowMajor(2, 3).Transpose())
	if err := arrayfile.WriteFile(path, []arrayfile.Entry{{Name: "weight", Tensor: transposed, DType: tensor.Uint8}}, nil); err != nil {
		log.Fatal(err)
	}

	file, err := arrayfile.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()
	weight, err := file.MapTensor("weight")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v %v %d\n", weight.DType, weight.Layout.Dimensions(), weight.Data)
	// Output: uint8 [3 2] [1 4 2 5 3 6]
}
