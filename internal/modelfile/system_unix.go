//go:build unix

package modelfile

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// copyAccess gives the draft the owner, group and permissions of the original, as far as the file
// system has them and this user may. Only root can give a file away.
func copyAccess(draft *os.File, original string, info fs.FileInfo) {
	const groupBits = 0o070
	owner := info.Sys().(*syscall.Stat_t)
	mode := info.Mode().Perm()
	if err := draft.Chown(-1, int(owner.Gid)); err != nil {
		mode &^= groupBits &^ (mode << 3) // another group gets no more than everybody has
	} else {
		copyACL(draft, original)
	}
	_ = draft.Chmod(mode)
	_ = draft.Chown(int(owner.Uid), -1)
}

// syncFolder makes a new name in the folder outlast a loss of power.
var syncFolder = func(path string) error {
	folder, err := os.Open(path)
	if err == nil {
		defer folder.Close()
		err = folder.Sync()
	}
	// A folder may be closed to reading, or lie on a file system that syncs none.
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}
