//go:build !unix && !windows

package atomicfile

import "os"

// copyAccess leaves dst private: these systems cannot set a file's group.
func copyAccess(_, _ *os.File) error { return nil }
