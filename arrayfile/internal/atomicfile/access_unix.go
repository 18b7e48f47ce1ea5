//go:build unix

package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// ownership is a file's owner, group and permission bits.
type ownership struct {
	uid, gid int
	mode     fs.FileMode
}

func getOwnership(f *os.File) (ownership, error) {
	info, err := f.Stat()
	if err != nil {
		return ownership{}, err
	}
	status := info.Sys().(*syscall.Stat_t)
	return ownership{int(status.Uid), int(status.Gid), info.Mode().Perm()}, nil
}

// intersectGroupAndOther returns the mode that gives no user more access than
// mode does, whichever group owns the file.
func intersectGroupAndOther(mode fs.FileMode) fs.FileMode {
	common := mode & (mode >> 3) & 0o7
	return mode&0o700 | common<<3 | common
}

// copyAccess gives dst, a new private file, the access rights of src.
func copyAccess(dst, src *os.File) error {
	expected, err := getOwnership(src)
	if err != nil {
		return err
	}
	_ = dst.Chmod(0o600) // setting an attribute needs the write permission that the umask may have removed
	// Only root can set the owner, and only a member the group. The result is checked below.
	_ = dst.Chown(-1, expected.gid)
	_ = dst.Chown(expected.uid, -1)
	actual, err := getOwnership(dst)
	if err != nil {
		return err
	}
	mode := expected.mode
	if actual.gid != expected.gid {
		if hasACL(src) {
			return fmt.Errorf("cannot keep group %d, on which the file's ACL depends: the user is not a member", expected.gid)
		}
		mode = intersectGroupAndOther(mode)
	}
	if err := copyAttributes(dst, src); err != nil {
		return err
	}
	_ = dst.Chmod(mode) // fails on FAT and some network file systems, which have no per-file mode
	return nil
}

// computeModeLimit returns the widest mode that makes dst no more accessible than src.
func computeModeLimit(dst, src *os.File) (fs.FileMode, error) {
	to, dstErr := getOwnership(dst)
	from, srcErr := getOwnership(src)
	switch {
	case dstErr != nil || srcErr != nil:
		return 0, errors.Join(dstErr, srcErr)
	case hasACL(src): // the group bits are the ACL's mask, and an entry may exclude any user
		return from.mode & 0o700, nil
	case to.gid != from.gid || hasACL(dst): // the group bits of dst apply to other users than those of src
		return intersectGroupAndOther(from.mode), nil
	}
	return from.mode, nil
}

// SyncParent makes the directory entry of path durable.
func SyncParent(path string) error {
	directory, err := os.Open(siblingPath(path, "."))
	if errors.Is(err, fs.ErrPermission) {
		return nil // a write-only directory cannot be opened
	} else if err != nil {
		return err
	}
	defer func() { _ = directory.Close() }()
	if err := directory.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil // the file system does not sync directories
}
