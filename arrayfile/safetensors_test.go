package arrayfile

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/tensor"
)

func TestSafetensorsChangesOnlySelectedArrays(t *testing.T) {
	actual, err := rewriteInPlace(t, "m.safetensors", modelFile, map[string]Change{"fp8.weight": transpose})
	require.NoError(t, err)
	assert.Equal(t, strings.NewReplacer("[2,3]", "[3,2]", "abcdef", "adbecf").Replace(modelFile), actual)
}

func TestSafetensorsStaysAlignedAfterConversion(t *testing.T) {
	actual, err := rewriteInPlace(t, "m.bin", modelFile, map[string]Change{"mask": {DType: tensor.BFloat16}})
	require.NoError(t, err)
	assert.Equal(t, makeSafetensors(`{"__metadata__":{"format":"pt"},`+
		`"fp8.weight":{"dtype":"F8_E5M2","shape":[2,3],"data_offsets":[6,12]},`+
		`"mask":{"dtype":"BF16","shape":[1,3],"data_offsets":[0,6]},`+
		`"packed":{"dtype":"F4","shape":[2,2],"data_offsets":[12,14]}}`, "\x80\x3f\x00\x40\x40\x40abcdefxy"), actual)
}

func TestSafetensorsHeaderAbove16MiB(t *testing.T) {
	if testing.Short() {
		t.Skip("the header takes 17 MiB")
	}
	path := filepath.Join(t.TempDir(), "m.safetensors")
	require.NoError(t, WriteFile(path, nil, map[string]string{"notes": strings.Repeat("x", 17<<20)}))
	assert.Equal(t, 17<<20, len(openForTest(t, path).Metadata()["notes"]))
}

func TestSafetensorsHeaderLengthEqualToZipMagic(t *testing.T) {
	const head = "PK\x03\x04\x00\x00\x00\x00{"
	actual, err := detectFormat(io.NewSectionReader(strings.NewReader(head), 0, int64(len(head))), "")
	require.NoError(t, err)
	assert.Same(t, &safetensorsFormat, actual)
}
