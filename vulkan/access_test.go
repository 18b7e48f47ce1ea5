package vulkan

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/tile/warp"
)

func TestCompactAddressesKeepsCosts(t *testing.T) {
	rng, model := rand.New(rand.NewPCG(1, 1)), warp.H100()
	for range 500 {
		a := warp.Access{Op: warp.Op(rng.IntN(4)), Width: 1 << rng.IntN(5)}
		for range 1 + rng.IntN(32) {
			a.Addresses = append(a.Addresses, max(warp.Idle, (rng.IntN(4<<rng.IntN(16))-1)*a.Width))
		}
		compacted := warp.Access{Op: a.Op, Width: a.Width}
		for _, address := range compactAddresses(a.Addresses, 32) {
			compacted.Addresses = append(compacted.Addresses, int(address))
		}
		expected, err := model.CountAccesses(a)
		require.NoError(t, err)
		actual, err := model.CountAccesses(compacted)
		require.NoError(t, err)
		require.Equal(t, expected, actual)
		require.Less(t, slices.Max(compacted.Addresses), 32*accessBlockBytes)
	}
}

func TestTimeAccesses(t *testing.T) {
	d := openDevice(t)
	for op, width := range []int{warp.GlobalLoad: 1, warp.GlobalStore: 16, warp.SharedLoad: 8, warp.SharedStore: 2} {
		nanos, err := d.TimeAccesses(warp.Access{Op: warp.Op(op), Width: width, Addresses: []int{0, warp.Idle, 1 << 30}})
		require.NoError(t, err)
		assert.Positive(t, nanos)
	}
	nanos, err := d.TimeAccesses(warp.Access{Op: warp.Barrier, Addresses: []int{0}}, warp.Access{Width: 4, Addresses: []int{warp.Idle}})
	require.NoError(t, err)
	assert.Zero(t, nanos)
	_, err = d.TimeAccesses(warp.Access{Width: 4, Addresses: []int{2}})
	assert.ErrorIs(t, err, warp.ErrInvalid)
	assert.Empty(t, d.programs)
}
