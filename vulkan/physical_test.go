package vulkan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSelectDevice(t *testing.T) {
	all := []physicalDevice{
		{info: Info{Name: "Old Card", Kind: "discrete", Unusable: "needs Vulkan 1.2"}},
		{info: Info{Name: "New Card", Kind: "integrated"}},
		{info: Info{Name: "llvmpipe", Kind: "software"}},
	}
	for selector, name := range map[string]string{"": "New Card", "2": "llvmpipe", " CARD ": "New Card", "software": "llvmpipe"} {
		p, err := selectDevice(all, selector)
		require.NoError(t, err)
		assert.Equal(t, name, p.info.Name)
	}
	for _, selector := range []string{"0", "3", "-1", "old"} {
		_, err := selectDevice(all, selector)
		assert.ErrorIs(t, err, ErrNoDevice)
		assert.ErrorContains(t, err, "needs Vulkan 1.2")
	}
	_, err := selectDevice(nil, "")
	assert.ErrorIs(t, err, ErrNoDevice)
}
