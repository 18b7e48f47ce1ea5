package vulkan_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/vulkan"
)

// TestExamples runs the examples, which go test only compiles.
func TestExamples(t *testing.T) {
	d, err := vulkan.Open(vulkan.Options{})
	testutil.RequireOrSkip(t, err)
	require.NoError(t, d.Close())
	out, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	require.NoError(t, err)
	defer out.Close()
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = out
	ExampleDevices()
	ExampleDevice_Copy()
	ExamplePlan_Time()
	ExampleDevice_Validate()
	text, err := os.ReadFile(out.Name())
	require.NoError(t, err)
	require.Regexp(t, `(?s)^0 .*\n\[0 3 1 4 2 5\]\n[\d.]+.?s\n[1-9]\d* accesses`, string(text))
}
