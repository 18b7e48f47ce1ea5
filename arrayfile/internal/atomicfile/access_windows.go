package atomicfile

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

// copyAccess gives dst the discretionary ACL of src and, if the user has the
// privilege, its owner and group.
func copyAccess(dst, src *os.File) error {
	const ownerAndGroup = windows.OWNER_SECURITY_INFORMATION | windows.GROUP_SECURITY_INFORMATION
	descriptor, err := windows.GetNamedSecurityInfo(src.Name(), windows.SE_FILE_OBJECT, ownerAndGroup|windows.DACL_SECURITY_INFORMATION)
	if errors.Is(err, errors.ErrUnsupported) || err == nil && descriptor == nil {
		return nil // the file system has no ACLs
	} else if err != nil {
		return fmt.Errorf("cannot read the ACL: %w", err)
	}
	if acl, _, err := descriptor.DACL(); err == nil { // the error means that there is none
		fields := windows.SECURITY_INFORMATION(windows.DACL_SECURITY_INFORMATION)
		if control, _, _ := descriptor.Control(); control&windows.SE_DACL_PROTECTED != 0 {
			fields |= windows.PROTECTED_DACL_SECURITY_INFORMATION
		}
		if err := windows.SetNamedSecurityInfo(dst.Name(), windows.SE_FILE_OBJECT, fields, nil, nil, acl, nil); err != nil {
			return fmt.Errorf("cannot keep the ACL: %w", err)
		}
	}
	owner, _, _ := descriptor.Owner()
	group, _, _ := descriptor.Group()
	_ = windows.SetNamedSecurityInfo(dst.Name(), windows.SE_FILE_OBJECT, ownerAndGroup, owner, group, nil, nil)
	return nil
}
