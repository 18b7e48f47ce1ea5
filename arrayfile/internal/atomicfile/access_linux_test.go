package atomicfile

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/pkg/xattr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/strided/strided/internal/testutil"
)

// createOwned creates a file with the given ownership, in a directory that every user can write.
func createOwned(t *testing.T, o ownership) string {
	t.Helper()
	directory := t.TempDir()
	require.NoError(t, os.Chmod(filepath.Dir(directory), 0o755))
	require.NoError(t, os.Chmod(directory, 0o777))
	path := filepath.Join(directory, "file")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
	if err := os.Chown(path, o.uid, o.gid); err != nil {
		t.Skipf("the test needs root: %v", err)
	}
	require.NoError(t, os.Chmod(path, o.mode))
	return path
}

func openForTest(t *testing.T, path string) *os.File {
	t.Helper()
	f, err := os.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func assertOwnership(t *testing.T, expected ownership, path string) {
	t.Helper()
	actual, err := getOwnership(openForTest(t, path))
	require.NoError(t, err)
	assert.Equal(t, expected, actual)
}

// replaceAsUser replaces path on a thread that has the file system credentials uid and gid.
func replaceAsUser(uid, gid int, path string) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the thread exits with the goroutine
		result <- errors.Join(unix.Setfsgid(gid), unix.Setfsuid(uid), writeAtomically(path, "new"))
	}()
	return <-result
}

// setACL sets user::rw-, user:4002:rw-, group::---, mask::rw-, other::--- and returns the attribute's value.
func setACL(t *testing.T, path, attributeName string) []byte {
	t.Helper()
	type entry struct {
		Tag, Permissions uint16
		ID               uint32
	}
	const noID = 1<<32 - 1
	value, err := binary.Append([]byte{2, 0, 0, 0}, binary.LittleEndian,
		[]entry{{0x01, 6, noID}, {0x02, 6, 4002}, {0x04, 0, noID}, {0x10, 6, noID}, {0x20, 0, noID}})
	require.NoError(t, err)
	if err := xattr.Set(path, attributeName, value); err != nil {
		t.Skipf("the test needs ACLs: %v", err)
	}
	return value
}

func TestReplacementKeepsOrNarrowsOwnership(t *testing.T) {
	for name, c := range map[string]struct {
		uid, gid         int
		before, expected ownership
	}{
		"root":                {0, 0, ownership{4001, 5000, 0o640}, ownership{4001, 5000, 0o640}},
		"owner in group":      {4001, 5000, ownership{4001, 5000, 0o640}, ownership{4001, 5000, 0o640}},
		"owner outside group": {4001, 100, ownership{4001, 5000, 0o640}, ownership{4001, 100, 0o600}},
		"excluded group":      {4001, 100, ownership{4001, 5000, 0o604}, ownership{4001, 100, 0o600}},
		"group member":        {4002, 5000, ownership{4001, 5000, 0o660}, ownership{4002, 5000, 0o660}},
	} {
		t.Run(name, func(t *testing.T) {
			path := createOwned(t, c.before)
			require.NoError(t, replaceAsUser(c.uid, c.gid, path))
			assertOwnership(t, c.expected, path)
		})
	}
}

func TestReplacementNeedsWritePermission(t *testing.T) {
	path := createOwned(t, ownership{4001, 5000, 0o644})
	assert.ErrorIs(t, replaceAsUser(4002, 5000, path), fs.ErrPermission)
	assert.Equal(t, map[string]string{"file": "old"}, testutil.ReadDirectory(t, filepath.Dir(path)))
}

func TestReplacementKeepsACLAndAttributes(t *testing.T) {
	path := createOwned(t, ownership{4001, 5000, 0o600})
	expected := map[string][]byte{posixACLName: setACL(t, path, posixACLName), "user.origin": []byte("run 7")}
	require.NoError(t, xattr.Set(path, "user.origin", expected["user.origin"]))

	assert.ErrorContains(t, replaceAsUser(4001, 100, path), "cannot keep group 5000")
	require.NoError(t, replaceAsUser(4001, 5000, path))
	assert.Equal(t, map[string]string{"file": "new"}, testutil.ReadDirectory(t, filepath.Dir(path)))
	for name, value := range expected {
		actual, err := xattr.Get(path, name)
		require.NoError(t, err)
		assert.Equal(t, value, actual, name)
	}
}

func TestReplacementInheritsNoACL(t *testing.T) {
	before := ownership{os.Getuid(), os.Getgid(), 0o640}
	path := createOwned(t, before)
	setACL(t, filepath.Dir(path), "system.posix_acl_default")
	require.NoError(t, writeAtomically(path, "new"))
	assert.False(t, hasACL(openForTest(t, path)))
	assertOwnership(t, before, path)
}

func TestNewFileIsNoMoreAccessibleThanSource(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	uid, gid := os.Getuid(), os.Getgid()
	for name, c := range map[string]struct {
		source   ownership
		hasACL   bool
		expected fs.FileMode
	}{
		"private":     {ownership{uid, gid, 0o600}, false, 0o600},
		"same group":  {ownership{uid, gid, 0o640}, false, 0o640},
		"umask":       {ownership{uid, gid, 0o777}, false, 0o644},
		"other group": {ownership{uid, gid + 1, 0o640}, false, 0o600},
		"ACL mask":    {ownership{uid, gid, 0o600}, true, 0o600},
	} {
		t.Run(name, func(t *testing.T) {
			sourcePath := createOwned(t, c.source)
			if c.hasACL {
				setACL(t, sourcePath, posixACLName)
			}
			require.NoError(t, writeAtomically(sourcePath+".new", "new", openForTest(t, sourcePath)))
			assertOwnership(t, ownership{uid, gid, c.expected}, sourcePath+".new")
		})
	}
}

func TestDefaultACLDoesNotWidenNewFile(t *testing.T) {
	uid, gid := os.Getuid(), os.Getgid()
	sourcePath := createOwned(t, ownership{uid, gid, 0o640})
	setACL(t, filepath.Dir(sourcePath), "system.posix_acl_default")
	require.NoError(t, writeAtomically(sourcePath+".new", "new", openForTest(t, sourcePath)))
	assertOwnership(t, ownership{uid, gid, 0o600}, sourcePath+".new") // the mask excludes user 4002
}

func TestReplacementKeepsAttributesUnderAnyUmask(t *testing.T) {
	before := ownership{4001, 5000, 0o640}
	path := createOwned(t, before)
	if err := xattr.Set(path, "user.origin", []byte("run 7")); err != nil {
		t.Skipf("the test needs extended attributes: %v", err)
	}
	defer syscall.Umask(syscall.Umask(0o277))
	require.NoError(t, replaceAsUser(4001, 5000, path))
	assertOwnership(t, before, path)
}

func TestReplacementInReadOnlyDirectory(t *testing.T) {
	path := createOwned(t, ownership{4001, 5000, 0o640})
	require.NoError(t, os.Chmod(filepath.Dir(path), 0o555))
	defer func() { require.NoError(t, os.Chmod(filepath.Dir(path), 0o755)) }()
	err := replaceAsUser(4001, 5000, path)
	assert.ErrorIs(t, err, fs.ErrPermission)
	assert.ErrorContains(t, err, "in the same directory")
}
