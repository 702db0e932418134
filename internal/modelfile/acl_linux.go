package modelfile

import (
	"os"

	"golang.org/x/sys/unix"
)

const aclAttribute = "system.posix_acl_access"

// copyACL is needed since the mode of a file with an access control list shows the most that anyone on
// the list may do as the rights of the group. The mode alone would open the file to that group.
func copyACL(draft *os.File, original string) {
	list := make([]byte, 1<<16) // the most that an attribute can hold
	size, err := unix.Getxattr(original, aclAttribute, list)
	if err != nil {
		_ = unix.Fremovexattr(int(draft.Fd()), aclAttribute) // the folder may have handed one down
		return
	}
	_ = unix.Fsetxattr(int(draft.Fd()), aclAttribute, list[:size], 0)
}
