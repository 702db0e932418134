//go:build !unix

package modelfile

import (
	"io/fs"
	"os"
)

func copyAccess(draft *os.File, _ string, info fs.FileInfo) { _ = draft.Chmod(info.Mode().Perm()) }

// syncFolder has nothing to do on Windows, where the rename itself is written through.
func syncFolder(string) error { return nil }
