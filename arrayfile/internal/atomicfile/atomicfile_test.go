//go:build unix

package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/strided/strided/internal/testutil"
)

func writeAtomically(path, text string, sources ...*os.File) error {
	f, err := Create(path, sources...)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.WriteString(text); err != nil {
		return err
	}
	return f.Commit()
}

func TestCommitIsAtomic(t *testing.T) {
	for _, create := range []func(string) (*File, error){
		func(path string) (*File, error) { return Create(path) },
		func(path string) (*File, error) { return createNamed(path, 0o666) },
	} {
		for _, expected := range []string{"old", "new"} {
			directory := t.TempDir()
			path := filepath.Join(directory, "out")
			require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
			f, err := create(path)
			require.NoError(t, err)
			_, err = f.WriteString("new")
			require.NoError(t, err)
			assert.Equal(t, "old", testutil.ReadDirectory(t, directory)["out"])
			if expected == "new" {
				require.NoError(t, f.Commit())
			}
			f.Discard()
			assert.Equal(t, map[string]string{"out": expected}, testutil.ReadDirectory(t, directory))
		}
	}
}

func TestCreateFollowsLinksAndKeepsMode(t *testing.T) {
	directory := t.TempDir()
	path, linkPath := filepath.Join(directory, "target"), filepath.Join(directory, "link")
	require.NoError(t, os.Symlink("target", linkPath))
	require.NoError(t, writeAtomically(linkPath, "through a dangling link"))
	require.NoError(t, os.Chmod(path, 0o640))
	require.NoError(t, writeAtomically(linkPath, "replaced"))
	assert.Equal(t, map[string]string{"target": "replaced", "link": "replaced"}, testutil.ReadDirectory(t, directory))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o640), info.Mode())
}

func TestCreateInvalidPaths(t *testing.T) {
	directory := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(directory, "locked"), nil, 0o400))
	require.NoError(t, os.Symlink("loop", filepath.Join(directory, "loop")))
	for name, expected := range map[string]string{
		".": "not a regular file", "locked": "read-only", "loop": "levels of symbolic links", "missing/out": "no such file",
	} {
		_, err := Create(filepath.Join(directory, name))
		assert.ErrorContains(t, err, expected)
	}
}
