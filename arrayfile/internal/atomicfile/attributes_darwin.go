package atomicfile

import (
	"errors"
	"os"

	"github.com/ebitengine/purego"
)

// hasACL is false because a macOS ACL is independent of the mode and the group.
func hasACL(*os.File) bool { return false }

// copyAttributes gives dst the ACL and the extended attributes of src with
// fcopyfile(3), since macOS does not expose ACLs as extended attributes.
func copyAttributes(dst, src *os.File) error {
	const copyfileACL, copyfileXattr = 1 << 0, 1 << 2
	fcopyfile, err := purego.Dlsym(purego.RTLD_DEFAULT, "fcopyfile")
	if err != nil {
		return err
	}
	if status, _, _ := purego.SyscallN(fcopyfile, src.Fd(), dst.Fd(), 0, copyfileACL|copyfileXattr); int32(status) < 0 {
		return errors.New("cannot keep the ACL and the extended attributes: fcopyfile failed")
	}
	return nil
}
