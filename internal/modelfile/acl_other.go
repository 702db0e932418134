//go:build unix && !linux

package modelfile

import "os"

func copyACL(*os.File, string) {}
