package arrayfile

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/strided/strided/arrayfile/internal/atomicfile"
)

// createParents creates the missing directories of files and returns them, outermost first.
// If inputPath is a directory, a new outputDirectory is no more accessible than it.
func createParents(files []*outputFile, inputPath, outputDirectory string) (created []string, err error) {
	var createDirectory func(path string) error
	createDirectory = func(path string) error {
		if _, err := os.Stat(path); !os.IsNotExist(err) || filepath.Dir(path) == path {
			return err
		}
		if err := createDirectory(filepath.Dir(path)); err != nil {
			return err
		}
		if err := os.Mkdir(path, 0o777); err != nil {
			return err
		}
		created = append(created, path)
		return atomicfile.SyncParent(path)
	}
	for _, file := range files {
		if err := createDirectory(filepath.Dir(file.path)); err != nil {
			return created, wrapPathError(filepath.Dir(file.path), err)
		}
	}
	if info, err := os.Stat(inputPath); err == nil && info.IsDir() && slices.Contains(created, filepath.Clean(outputDirectory)) {
		return created, wrapPathError(outputDirectory, atomicfile.RestrictDirectory(outputDirectory, inputPath))
	}
	return created, nil
}

// removeEmptyDirectories undoes createParents after a failure. After a success none is empty.
func removeEmptyDirectories(paths []string) {
	for _, path := range slices.Backward(paths) {
		_ = os.Remove(path)
	}
}
