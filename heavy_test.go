//go:build heavy && linux && (amd64 || arm64)

// These tests need 5 GiB of memory and a C compiler: go test -tags heavy -run Heavy .

package strided_test

import (
	"bytes"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/strided/strided"
	"github.com/strided/strided/internal/testutil"
	"github.com/strided/strided/layout"
)

// Copies of more than 2^32 elements. The source is zero except at a few offsets, so it commits little memory.
func TestHeavyCopiesBeyond4GiB(t *testing.T) {
	const side = 1<<16 + 20
	const n = side * side
	dst, src := testutil.NewGuardedBytes(t, n, testutil.GuardAtEnd), testutil.NewGuardedBytes(t, n, testutil.GuardAtEnd)
	rng := rand.New(rand.NewPCG(1, 1))
	markedOffsets := map[int]bool{0: true, 1<<31 - 1: true, 1 << 31: true, 1<<32 - 1: true, 1 << 32: true, n - 1: true}
	for range 2000 {
		markedOffsets[rng.IntN(n)] = true
	}
	for offset := range markedOffsets {
		src[offset] = byte(1 + offset%255)
	}
	for name, from := range map[string]layout.Layout{
		"transpose":  layout.ColumnMajor(side, side),
		"split":      layout.ColumnMajor(3, n/3),
		"merge":      layout.ColumnMajor(n/4, 4),
		"runs":       layout.RowMajor(side, side/36, 36).Transpose(1, 0, 2),
		"reverse":    layout.RowMajor(n).Flip(0),
		"contiguous": layout.RowMajor(n),
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, n, from.Count())
			to := getRowMajor(from)
			require.NoError(t, strided.Copy(dst, to, src, from))
			require.Equal(t, n-len(markedOffsets), bytes.Count(dst, []byte{0}))
			for offset := range markedOffsets {
				coord, _ := from.Coord(offset)
				require.Equal(t, src[offset], dst[to.At(coord...)], "at %v", coord)
			}
		})
	}
	require.NoError(t, strided.Fill(dst, layout.RowMajor(n), 7))
	require.Equal(t, n, bytes.Count(dst, []byte{7}))
}

// Server CPUs have caches that the sizes of the ordinary tests do not exceed.
func TestHeavyPermutations(t *testing.T) { checkPermutations(t, 12<<20, 200<<20) }

// In a plugin, the linker takes R15 to reach global data.
func TestHeavyPlugin(t *testing.T) {
	run := func(name string, args ...string) string {
		out, err := exec.Command(name, args...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	plugin, host := filepath.Join(t.TempDir(), "plugin.so"), filepath.Join(t.TempDir(), "host")
	run("go", "build", "-buildmode=plugin", "-o", plugin, "./testdata/plugin")
	run("go", "build", "-o", host, "./testdata/pluginhost")
	require.Equal(t, strided.ISA()+" <nil>\n", run(host, plugin))
}
