//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

// computeModeLimit sets no limit: a new file inherits its directory's ACL, as a copy does.
func computeModeLimit(_, _ *os.File) (fs.FileMode, error) { return fs.ModePerm, nil }

// SyncParent does nothing, since only Unix can sync a directory.
func SyncParent(string) error { return nil }
