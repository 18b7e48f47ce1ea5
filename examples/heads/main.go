// Heads splits an attention projection by head, and streams the result to a file with no second
// copy in memory. The weights are bfloat16 values within a []byte, at an odd address, as they may
// be in a mapped checkpoint.
//
//	cd examples && go run ./heads heads.bf16
package main

import (
	"encoding/binary"
	"errors"
	"io"
	"log"
	"os"

	"github.com/strided/strided"
	"github.com/strided/strided/layout"
)

const (
	inputCount  = 512
	headCount   = 8
	headWidth   = 64
	headerBytes = 13 // before the weights
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: heads OUT")
	}
	if err := writeFile(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func writeFile(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(splitHeads(file, generateCheckpoint()[headerBytes:]), file.Close())
}

// splitHeads writes an inputCount × (headCount·headWidth) matrix as one headWidth × inputCount matrix for each head.
func splitHeads(w io.Writer, raw []byte) error {
	weights, err := strided.As[strided.BFloat16](raw) // the same memory, whatever its alignment
	if err != nil {
		return err
	}
	byHead := layout.RowMajor(inputCount, headCount*headWidth).
		Rearrange("input (head d) -> head d input", map[string]int{"head": headCount})
	_, err = strided.Write(w, weights, byHead)
	return err
}

// generateCheckpoint returns the bytes of a synthetic model file, in which adjacent weights differ.
func generateCheckpoint() []byte {
	file := make([]byte, headerBytes, headerBytes+2*inputCount*headCount*headWidth)
	for i := range inputCount * headCount * headWidth {
		file = binary.LittleEndian.AppendUint16(file, uint16(i%65521))
	}
	return file
}
