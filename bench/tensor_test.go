package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTensorCallsMatchTheirLoops(t *testing.T) {
	memory := arena{dst: make([]byte, 2<<20), src: make([]byte, 2<<20)}
	for c := range drawTensorCases(1, 30, 4<<10, 1<<20, memory) {
		assert.NoError(t, c.verify(map[string]func(){}), "%s %s", c.group, c.name)
	}
}
