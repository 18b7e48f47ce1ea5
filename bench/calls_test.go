package main

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCallsMatchTheirLoops(t *testing.T) {
	cases := listFixedCalls()
	for _, isSmall := range []bool{false, true} {
		generator := callGenerator{rand.New(rand.NewPCG(1, 1)), isSmall, 256 << 10}
		for range 500 {
			cases = append(cases, generator.drawCall())
		}
	}
	var memory callMemory
	for _, c := range cases {
		bound := c.bind(&memory)
		assert.NoError(t, bound.verify(), "%s %s", c.group, c.name)
	}
}
