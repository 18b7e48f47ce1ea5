//go:build unix && !darwin

package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/pkg/xattr"
)

// posixACLName is the extended attribute in which Linux stores a file's ACL.
const posixACLName = "system.posix_acl_access"

// contentBoundNames are the attributes that writing to a file invalidates.
var contentBoundNames = []string{"security.capability", "security.ima", "security.evm"}

func hasACL(f *os.File) bool {
	_, err := xattr.FGet(f, posixACLName)
	return err == nil && xattr.XATTR_SUPPORTED
}

// copyAttributes gives dst the extended attributes of src, including its ACL.
func copyAttributes(dst, src *os.File) error {
	names, err := xattr.FList(src)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot list the extended attributes: %w", err)
	}
	if i := slices.Index(names, posixACLName); i >= 0 {
		// The ACL is set last: it may remove the write permission that setting the others needs.
		names = append(slices.Delete(names, i, i+1), posixACLName)
	} else if hasACL(dst) {
		if err := xattr.FRemove(dst, posixACLName); err != nil {
			return fmt.Errorf("cannot remove the ACL inherited from the directory: %w", err)
		}
	}
	for _, name := range names {
		if slices.Contains(contentBoundNames, name) {
			continue
		}
		if err := copyAttribute(dst, src, name); err != nil {
			return fmt.Errorf("cannot keep extended attribute %q: %w", name, errors.Unwrap(err))
		}
	}
	return nil
}

func copyAttribute(dst, src *os.File, name string) error {
	value, err := xattr.FGet(src, name)
	if err != nil {
		return err
	}
	if current, err := xattr.FGet(dst, name); err == nil && bytes.Equal(current, value) {
		return nil // setting an SELinux label needs a privilege, even if it is unchanged
	}
	return xattr.FSet(dst, name, value)
}
