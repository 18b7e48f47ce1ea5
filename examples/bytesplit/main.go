// Bytesplit applies Parquet's BYTE_STREAM_SPLIT, which is also Blosc's shuffle: byte 0 of every
// value, then byte 1 of every value, and so on. Similar bytes become adjacent, so they compress better.
//
//	cd examples && go run ./bytesplit
package main

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"

	"github.com/strided/strided"
)

func main() {
	if err := printSizes(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// splitBytes transposes a matrix with one value in each row. len(values) must be a multiple of valueBytes.
func splitBytes(values []byte, valueBytes int) ([]byte, error) {
	streams := make([]byte, len(values))
	return streams, strided.Transpose(streams, values, len(values)/valueBytes, valueBytes)
}

// mergeBytes is the inverse of splitBytes.
func mergeBytes(streams []byte, valueBytes int) ([]byte, error) {
	values := make([]byte, len(streams))
	return values, strided.Transpose(values, streams, valueBytes, len(streams)/valueBytes)
}

func printSizes(out io.Writer) error {
	var column []byte // a slowly changing float32 signal
	for i := range 100_000 {
		column = binary.LittleEndian.AppendUint32(column, math.Float32bits(float32(20+math.Sin(float64(i)/5000))))
	}
	streams, err := splitBytes(column, 4)
	if err != nil {
		return err
	}
	restored, err := mergeBytes(streams, 4)
	if err != nil {
		return err
	}
	unsplitSize, unsplitErr := measureDeflatedBytes(column)
	splitSize, splitErr := measureDeflatedBytes(streams)
	_, err = fmt.Fprintf(out, "%d bytes deflate to %d, and after the split to %d; restored: %t\n",
		len(column), unsplitSize, splitSize, bytes.Equal(column, restored))
	return errors.Join(unsplitErr, splitErr, err)
}

func measureDeflatedBytes(data []byte) (int, error) {
	var compressed bytes.Buffer
	w, err := flate.NewWriter(&compressed, flate.DefaultCompression)
	if err != nil {
		return 0, err
	}
	_, err = w.Write(data)
	err = errors.Join(err, w.Close())
	return compressed.Len(), err
}
