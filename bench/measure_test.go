package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/benchmark"
)

func TestVerifyVariantsDropsWrongResults(t *testing.T) {
	m := measurer{memory: arena{dst: make([]byte, 2), src: []byte{1, 2}}, expected: []byte{2, 1}}
	writeAll, writeHalf := func() { copy(m.memory.dst, m.expected) }, func() { m.memory.dst[0] = m.expected[0] }
	correct, err := m.verifyVariants([]variant{newLocalVariant("a", writeAll, nil, false), newLocalVariant("b", writeHalf, nil, false)}, 2)
	require.NoError(t, err)
	require.Len(t, correct, 1)
	assert.Equal(t, "a", correct[0].Implementation)
	_, err = m.verifyVariants([]variant{newLocalVariant(stridedName, writeHalf, nil, false)}, 2)
	assert.ErrorContains(t, err, "differs from the Go loop's")
}

func TestScreenVariantsKeepsCompetitivePeers(t *testing.T) {
	newVariant := func(implementation, label string, firstNanos float64, callDuration time.Duration) variant {
		return variant{variantID: variantID{implementation, label}, estimatedNanos: firstNanos,
			batch: func(callCount int) time.Duration { return time.Duration(callCount) * callDuration }}
	}
	m := measurer{config: benchmark.Quick}
	s := m.screenVariants([]variant{
		newVariant(stridedName, "", 900, 900), newVariant("a", "slow", 150, 150), newVariant("a", "slow first call", 1e6, 100),
		newVariant("b", "", 140, 140), newVariant("c", "", 400, 400),
	})
	assert.ElementsMatch(t, []variantID{{stridedName, ""}, {"a", "slow first call"}, {"b", ""}}, s.contenders)
	assert.Equal(t, map[string]float64{"c": 400}, s.slowNanos)
}
