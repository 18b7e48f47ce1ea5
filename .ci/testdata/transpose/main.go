// A minimal program that uses the library.
package main

import (
	"fmt"
	"runtime"

	"github.com/strided/strided"
)

func main() {
	dst := make([]float32, 6)
	err := strided.Transpose(dst, []float32{1, 2, 3, 4, 5, 6}, 2, 3)
	fmt.Println(dst, err, runtime.NumGoroutine())
}
