// Package atomicfile creates and replaces files atomically, without widening
// access to their contents.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
)

// File is a temporary file in the directory of its target. Where the system
// supports it, the file is unnamed until Commit, so that a killed process does
// not leak it.
type File struct {
	*os.File
	targetPath    string
	temporaryPath string // "" while the file has no directory entry
	isScratch     bool
	writtenBytes  atomic.Int64
}

// Create starts a file that Commit moves to path, following symbolic links.
//
// If path exists, it must be writable, and the replacement gets its owner,
// group, permissions, ACL and extended attributes; if it cannot, access is
// narrowed or Create fails. A new file is no more accessible than any of
// sources, the files that its data comes from.
func Create(path string, sources ...*os.File) (*File, error) {
	targetPath, err := resolveLinks(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(targetPath)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return createNew(targetPath, sources)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Mode().Perm()&0o222 == 0: // root could open it for writing
		return nil, fmt.Errorf("the file is read-only (mode %#o)", info.Mode().Perm())
	}
	return createReplacement(targetPath)
}

func createReplacement(targetPath string) (*File, error) {
	// A rename needs write permission on the directory only, so check the file's here.
	target, err := os.OpenFile(targetPath, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = target.Close() }()
	f, err := createTemporary(targetPath, 0o600)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot create its replacement in the same directory: %w", pathError.Err)
	} else if err != nil {
		return nil, err
	}
	if err := copyAccess(f.File, target); err != nil {
		f.Discard()
		return nil, err
	}
	return f, nil
}

// createNew passes the mode to open(2), so that the umask or the directory's
// default ACL applies. The file's group is known only after it is created, so a
// first, empty file determines it.
func createNew(targetPath string, sources []*os.File) (*File, error) {
	const defaultMode = 0o666
	probe, err := createTemporary(targetPath, defaultMode)
	if err != nil || len(sources) == 0 {
		return probe, err
	}
	defer probe.Discard()
	mode := fs.FileMode(defaultMode)
	for _, source := range sources {
		limit, err := computeModeLimit(probe.File, source)
		if err != nil {
			return nil, err
		}
		mode &= limit
	}
	return createTemporary(targetPath, mode)
}

// RestrictDirectory makes the new directory at path no more accessible to other
// users than the directory at sourcePath.
func RestrictDirectory(path, sourcePath string) error {
	source, err := os.Open(sourcePath)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	directory, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = directory.Close() }()
	info, err := directory.Stat()
	if err != nil {
		return err
	}
	limit, err := computeModeLimit(directory, source)
	if excess := info.Mode() & 0o077 &^ limit; err == nil && excess != 0 {
		_ = directory.Chmod(info.Mode() &^ excess) // fails on file systems that have no per-file mode
	}
	return err
}

// resolveLinks follows symbolic links in the last element of path, including
// one whose target does not exist.
func resolveLinks(path string) (string, error) {
	const maxLinkCount = 40
	for range maxLinkCount {
		target, _ := os.Readlink(path) // the caller's Stat reports errors
		if target == "" {
			return path, nil
		}
		if !filepath.IsAbs(target) {
			target = siblingPath(path, target)
		}
		path = target
	}
	return "", fmt.Errorf("more than %d levels of symbolic links", maxLinkCount)
}

// siblingPath returns the path of name in path's directory. filepath.Join would
// remove "link/..", which changes the directory.
func siblingPath(path, name string) string {
	directory, _ := filepath.Split(path)
	return directory + name
}

func newTemporaryPath(targetPath string) string {
	return siblingPath(targetPath, ".strided-"+rand.Text()+".tmp")
}

func createTemporary(targetPath string, mode fs.FileMode) (*File, error) {
	if f, err := createUnnamed(siblingPath(targetPath, "."), mode); err == nil {
		return &File{File: f, targetPath: targetPath}, nil
	}
	return createNamed(targetPath, mode)
}

func createNamed(targetPath string, mode fs.FileMode) (*File, error) {
	temporaryPath := newTemporaryPath(targetPath)
	f, err := os.OpenFile(temporaryPath, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, err
	}
	return &File{File: f, targetPath: targetPath, temporaryPath: temporaryPath}, nil
}

// CreateScratch returns a private temporary file on f's file system. The caller
// must Discard it.
func (f *File) CreateScratch() (*File, error) {
	scratch, err := createTemporary(f.targetPath, 0o600)
	if err == nil {
		scratch.isScratch = true
	}
	return scratch, err
}

// WriteAt also starts writeback at intervals, so that the disk works while the
// caller computes and Sync has little left to wait for.
func (f *File) WriteAt(data []byte, offset int64) (int, error) {
	const intervalBytes = 16 << 20
	n, err := f.File.WriteAt(data, offset)
	if total := f.writtenBytes.Add(int64(n)); !f.isScratch && total%intervalBytes < int64(n) {
		startWriteback(f.File)
	}
	return n, err
}

// Commit closes the file, renames it to its target and syncs the directory.
// Call Sync first, so that a power failure cannot leave the target with
// unwritten data.
func (f *File) Commit() error {
	if f.temporaryPath == "" {
		temporaryPath := newTemporaryPath(f.targetPath)
		if err := linkUnnamed(f.File, temporaryPath); err != nil {
			return err
		}
		f.temporaryPath = temporaryPath
	}
	if err := f.Close(); err != nil {
		return err
	}
	if err := os.Rename(f.temporaryPath, f.targetPath); err != nil {
		return err
	}
	f.temporaryPath = ""
	if err := SyncParent(f.targetPath); err != nil {
		return fmt.Errorf("the file was written, but its directory was not synced: %w", err)
	}
	return nil
}

// Discard closes and removes the file. After Commit it does nothing.
func (f *File) Discard() {
	_ = f.Close()
	if f.temporaryPath != "" {
		_ = os.Remove(f.temporaryPath)
	}
}
