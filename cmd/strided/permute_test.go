package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
)

// makeByteArray returns a .npy file of uint8.
func makeByteArray(t *testing.T, data string, shape ...int) string {
	t.Helper()
	lengths := strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
	header := fmt.Sprintf("%-117s\n", "{'descr': '|u1', 'fortran_order': False, 'shape': ("+lengths+"), }")
	return "\x93NUMPY\x01\x00\x76\x00" + header + data
}

// saveFile writes a file into a directory of its own.
func saveFile(t *testing.T, contents string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my array.npy")
	require.NoError(t, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

// requireOnlyFile checks a file's contents, and that its directory has no other file.
func requireOnlyFile(t *testing.T, path, expected string) {
	t.Helper()
	require.Equal(t, map[string]string{filepath.Base(path): expected}, testutil.ReadDirectory(t, filepath.Dir(path)))
}

func TestPermuteArgumentsAsTyped(t *testing.T) {
	for _, args := range [][]string{
		{"--axes", "2,0,1"}, {"--axes=2,0,1,"}, {"--axes", " (2, 0, 1) "}, {"--axes", "[2 0 1]"}, {"--axes", "'2;0;1'"},
		{"--axes", "-1,0,1"}, {"--axes", "−1, −3, −2"},
		{"--pattern", "h w c -> c h w"},
		{"--pattern", "h w (a b) -> (a b) h w", "--sizes", "a=1,b=3"},
		{"--pattern", "h w (a b) -> (a b) h w", "--size", "a = 1", "--size", "b=3"},
		{"--pattern", "h w (a b) -> (a b) h w", "--sizes", `{"a": 1, "b": 3}`},
		{"--axes", "2,0,1", "--dtype", "np.uint8"},
	} {
		path := saveFile(t, makeByteArray(t, "rgbRGB", 1, 2, 3))
		stdout, stderr, status := execute(t, append([]string{"permute", path, path}, args...)...)
		require.Zero(t, status, "%q: %s", args, stderr)
		assert.Empty(t, stdout+stderr)
		requireOnlyFile(t, path, makeByteArray(t, "rRgGbB", 3, 1, 2))
	}
}

func TestPermuteInvalidArguments(t *testing.T) {
	original := makeByteArray(t, "rgbRGB", 1, 2, 3)
	path := saveFile(t, original)
	for expected, args := range map[string][]string{
		"my array.npy: shape [1 2 3] has 3 axes, but the order [1 0] has 2": {"--axes", "1,0"},
		"the order [] has 0":              {"--axes", ""},
		"no axis 3: axes count from 0":    {"--axes", "3,1,2"},
		"has axis 2 twice":                {"--axes", "2,-1,0"},
		`"chw" is not an axis number`:     {"--axes", "chw"},
		"can't be used together":          {"--axes", "2,0,1", "--pattern", "a -> a"},
		"--pattern is empty":              {"--pattern", ""},
		"a b -> b a":                      {"--pattern", "a b -> b a"},
		"--sizes needs --pattern":         {"--sizes", "a=1"},
		`"a" is both 1 and 2`:             {"--pattern", "a -> a", "--sizes", "a=1,a=2"},
		"is not name=length":              {"--pattern", "a -> a", "--sizes", "8"},
		`--dtype: unknown name "float33"`: {"--dtype", "float33", "--axes", "2,0,1"},
		`unknown name "F4"`:               {"--dtype", "F4", "--axes", "2,0,1"},
		"cannot store bfloat16 (--dtype":  {"--dtype", "bfloat16", "--axes", "2,0,1"},
		"needs --axes or --pattern: to keep the axes use 'strided convert": {"--dtype", "float16"},
		"--pattern is given more than once":                                {"--pattern", "a b c -> c b a", "--pattern=a b c -> b a c"},
		"--dtype is given more than once":                                  {"--axes", "2,0,1", "--dtype", "f16", "--dtype", "f32"},
		`separated by spaces, as in "h w c -> c h w"`:                      {"--pattern", "hwc->chw"},
		"separated by spaces":                                              {"--pattern", "hwc -> hwc"},
		`"height" is missing`:                                              {"--pattern", "height w c -> c w"},
		"put quotes around a value":                                        {"--axes", "2", "0", "1"},
		"as in --axes '2 0 1'":                                             {"--axes=2", "-3", "1"},
		"--pattern takes one argument":                                     {"--pattern", "h", "w", "c", "-", "h", "w"},
		"--tensors does not apply":                                         {"--tensors", "*"},
	} {
		_, stderr, status := execute(t, append([]string{"permute", path, path}, args...)...)
		assert.NotZero(t, status, args)
		assert.Contains(t, stderr, expected)
		assert.Equal(t, 1, strings.Count(stderr, "\n"), stderr)
		requireOnlyFile(t, path, original)
	}
}

// FuzzPermuteLists checks that every accepted list survives a round trip through its canonical form.
func FuzzPermuteLists(f *testing.F) {
	f.Add("(-1, 0, +1,)")
	f.Add("{'h': 8, w=2}")
	f.Fuzz(func(t *testing.T, s string) {
		if axes, err := parseAxes(s); err == nil {
			reparsed, err := parseAxes(fmt.Sprint(axes))
			require.NoError(t, err)
			require.Equal(t, axes, reparsed)
		}
		if sizes, err := parseSizes(s); err == nil {
			reparsed, err := parseSizes(strings.TrimPrefix(fmt.Sprint(sizes), "map"))
			require.NoError(t, err)
			require.Equal(t, sizes, reparsed)
		}
	})
}
