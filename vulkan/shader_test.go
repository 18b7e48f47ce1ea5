package vulkan

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/tile/warp"
)

func TestNoArrayLengthIsASpecializationConstant(t *testing.T) {
	var c constants
	for id := range len(c) * warp.MaxLoops {
		c[id/warp.MaxLoops][id%warp.MaxLoops] = int32(1000 + id)
	}
	for _, test := range []struct {
		spirv           []byte
		expectedLengths []uint32
	}{{copyShader, []uint32{1015, 1024}}, {accessShader, []uint32{1009, 1010, 1011}}} {
		frozen, err := binary.Append(nil, binary.LittleEndian, freezeArrayLengths(test.spirv, &c))
		require.NoError(t, err)
		values, lengths := map[uint32]uint32{}, []uint32{}
		for _, in := range splitInstructions(frozen) {
			switch getOpcode(in) {
			case opConstant:
				values[in[2]] = in[3]
			case opTypeArray:
				require.Contains(t, values, in[3], "the length of array %d is not an OpConstant", in[1])
				lengths = append(lengths, values[in[3]])
			}
		}
		assert.Subset(t, lengths, test.expectedLengths)
	}
}
