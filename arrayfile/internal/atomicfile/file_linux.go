package atomicfile

import (
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

const descriptorDirectory = "/proc/self/fd"

func createUnnamed(directory string, mode fs.FileMode) (*os.File, error) {
	if _, err := os.Stat(descriptorDirectory); err != nil {
		return nil, err // linkUnnamed would fail, after all data was written
	}
	return os.OpenFile(directory, os.O_RDWR|unix.O_TMPFILE, mode)
}

func linkUnnamed(f *os.File, path string) error {
	return unix.Linkat(unix.AT_FDCWD, fmt.Sprintf("%s/%d", descriptorDirectory, f.Fd()), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}

// startWriteback is only a hint: Sync reports any error.
func startWriteback(f *os.File) {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
