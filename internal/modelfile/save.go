package modelfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Save writes f to path atomically: after any failure, path holds either the
// old file or the new one. A new file gets ordinary permissions under the
// umask, a replaced file keeps its own, and a symbolic link is followed.
func Save(path string, f *File) error {
	content, err := f.marshal()
	if err != nil {
		return err
	}
	return Replace(path, content)
}

// Replace writes content to path in one step, so that a failure leaves any old file as it was.
func Replace(path string, content []byte) error {
	draft, destination, err := createDraft(path)
	if err != nil {
		return writeError(path, err)
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err = cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		return writeError(path, err)
	}
	return writeError(path, atomic.ReplaceFile(draft.Name(), destination))
}

// CheckWritable reports whether Save could write to path, and leaves nothing
// behind. It also refuses a path that is the same file as one of the inputs.
func CheckWritable(path string, inputs ...string) error {
	if existing, err := os.Stat(path); err == nil {
		for _, input := range inputs {
			if info, err := os.Stat(input); err == nil && os.SameFile(existing, info) {
				return writeError(path, fmt.Errorf("it would replace the input %s", input))
			}
		}
	}
	draft, _, err := createDraft(path)
	if err != nil {
		return writeError(path, err)
	}
	return writeError(path, cmp.Or(draft.Close(), os.Remove(draft.Name())))
}

// createDraft opens an empty file beside the destination, with the permissions
// that the model is to have. atomic.WriteFile would make a new file private.
func createDraft(path string) (draft *os.File, destination string, err error) {
	if path == "" {
		return nil, "", errors.New("the path is empty")
	}
	destination, mode := path, fs.FileMode(0o666)
	existing, err := os.Stat(path)
	if err == nil {
		if err := checkReplaceable(path, existing); err != nil {
			return nil, "", err
		}
		mode = existing.Mode().Perm()
		destination, err = filepath.EvalSymlinks(path)
	}
	if err != nil && (existing != nil || !errors.Is(err, fs.ErrNotExist)) {
		return nil, "", err
	}
	folder, _ := filepath.Split(destination)
	draft, err = os.OpenFile(folder+".xigua-"+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil && existing != nil {
		// This restores what the umask took. Some file systems have no modes.
		_ = draft.Chmod(mode)
	}
	return draft, destination, err
}

// checkReplaceable keeps a rename from replacing a device or a protected file.
func checkReplaceable(path string, existing fs.FileInfo) error {
	if existing.IsDir() {
		return errors.New("it is a folder")
	}
	if !existing.Mode().IsRegular() {
		return errors.New("it is not an ordinary file")
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

func writeError(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the draft's name would only confuse
	}
	return fmt.Errorf("cannot write to %s: %w", path, err)
}
