package benchmark

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReadSequentialLoadsEveryByte(t *testing.T) {
	data := make([]byte, 150)
	FillRandom(data)
	var expected byte
	for length, next := range data {
		assert.Equal(t, expected, ReadSequential(data[:length]), length)
		expected ^= next
	}
}
