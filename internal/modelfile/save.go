package modelfile

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Save writes the file to path, as [Replace] does.
func (c *Content) Save(path string) error { return Output{Path: path}.replace(c.header, c.Write) }

// Replace is [Output.Replace] for a path.
func Replace(path string, content []byte) error { return Output{Path: path}.Replace(content) }

// Output is a file to be written. A symbolic link is followed, even to a file that is not there yet.
// After any failure, or a loss of power, the path holds either the old file or the whole new one.
type Output struct {
	Path string
	// Like names a file whose owner and permissions this one takes. If there is none, a replaced
	// file keeps its own, and a new one gets ordinary permissions under the umask.
	Like string
}

// Replace writes content over an empty file or one of the same [Kind], or where there is none.
func (o Output) Replace(content []byte) error { return o.replace(content, writing(content)) }

// Save is [Output.Replace] for a file's content, which it writes without first making a copy.
func (o Output) Save(f *File) error {
	content, err := f.content()
	if err != nil {
		return err
	}
	return o.replace(content.header, content.Write)
}

func writing(content []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	}
}

// replace is Replace for what fill writes, whose start tells its kind.
func (o Output) replace(start []byte, fill func(io.Writer) error) error {
	kind, err := kindOf(bytes.NewReader(start))
	if err = cmp.Or(err, checkReplaceable(o.Path, kind)); err != nil {
		return writeError(o.Path, err)
	}
	return writeError(o.Path, o.write(fill, atomic.ReplaceFile))
}

// Create writes content only if there is no file. Of several processes that try at once, all but one
// get [fs.ErrExist].
func (o Output) Create(content []byte) error {
	if _, err := os.Stat(o.Path); err == nil {
		return writeError(o.Path, fs.ErrExist)
	}
	return writeError(o.Path, o.write(writing(content), renameIfFree))
}

func renameIfFree(from, to string) error {
	if err := os.Link(from, to); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// Where there are no hard links, as on FAT, an empty file holds the name.
	holder, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return cmp.Or(holder.Close(), atomic.ReplaceFile(from, to))
}

// write fills a draft beside the destination, and lets publish give it its name.
func (o Output) write(fill func(io.Writer) error, publish func(draft, destination string) error) error {
	destination, err := followLinks(o.Path)
	if err != nil {
		return err
	}
	folder, _ := filepath.Split(destination)
	draft, err := o.createDraft(folder + ".xigua-" + rand.Text() + ".tmp")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := cmp.Or(fill(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := publish(draft.Name(), destination); err != nil {
		return err
	}
	return syncFolder(cmp.Or(folder, "."))
}

func (o Output) createDraft(name string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	for _, original := range []string{o.Like, o.Path} {
		if info, err := os.Stat(original); err == nil {
			draft, err := os.OpenFile(name, flags, 0o600) // nobody may open it before it has its permissions
			if err == nil {
				copyAccess(draft, original, info)
			}
			return draft, err
		}
	}
	return os.OpenFile(name, flags, 0o666)
}

// followLinks returns the name that a write to path would reach.
func followLinks(path string) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	for {
		// This fails on a loop of links, and on a link that the system forbids us to follow.
		if _, err := os.Stat(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		target, err := os.Readlink(path)
		if err != nil { // it is no link
			return path, nil
		}
		if !filepath.IsAbs(target) {
			folder, _ := filepath.Split(path)
			target = folder + target // Join would cancel ".." against a folder that is itself a link
		}
		path = target
	}
}

// CheckWritable reports whether a file of that kind could be written to path, and leaves nothing behind.
func CheckWritable(path string, kind Kind) error {
	if err := checkReplaceable(path, kind); err != nil {
		return writeError(path, err)
	}
	return writeError(path, Output{Path: path}.write(writing(nil), func(string, string) error { return nil }))
}

// Remove deletes the file that path leads to, if it is one that a file of that kind could replace.
func Remove(path string, kind Kind) error {
	destination, err := followLinks(path)
	if err != nil || checkReplaceable(destination, kind) != nil {
		return nil
	}
	if err := os.Remove(destination); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func checkReplaceable(path string, kind Kind) error {
	switch existing, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case existing.IsDir():
		return errors.New("it is a folder")
	case !existing.Mode().IsRegular():
		return errors.New("it is not an ordinary file")
	}
	return checkKind(path, kind)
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
