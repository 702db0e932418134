package files

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/xigua-nn/xigua/internal/panics"
)

// input is the content of a file, unzipped. Reading it stops when ctx does.
type input struct {
	ctx context.Context
	io.Reader
	seekable *io.SectionReader // the same content, if it can be read in any order
	cleanups []func() error
	relay    panics.Relay // for the caller's reader and Note
}

func (in *input) close() {
	for _, cleanup := range slices.Backward(in.cleanups) {
		_ = cleanup() // nothing was written that is still needed
	}
}

// open finds the format of r.
func (in *input) open(r io.Reader, options Options) (s *source, err error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	defer explainDamage(&err)
	in.seekable = in.remainder(r)
	start, err := in.peek(guardedReader{&in.relay, r})
	if err == nil && bytes.HasPrefix(start, []byte("\x1f\x8b")) {
		var unzipped io.Reader
		if unzipped, err = gzip.NewReader(in.Reader); err == nil {
			in.seekable = nil
			start, err = in.peek(unzipped)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return openWorkbook(in, options)
	case options.Sheet != "":
		return nil, errNoWorkbook
	case isParquet(start):
		return openParquet(in, options)
	case bytes.HasPrefix(start, []byte(npyMagic)):
		return openNPY(in, options)
	case isIDX(start):
		return openIDX(in, options)
	}
	for _, format := range otherFormats {
		if bytes.HasPrefix(start, []byte(format.start)) {
			return nil, fmt.Errorf("this is %s, which cannot be read: save the table as CSV", format.name)
		}
	}
	return openTextual(in, options)
}

// openTextual tells apart the formats that are text.
func openTextual(in *input, options Options) (*source, error) {
	text, sample, err := openText(in, options.Encoding)
	if err != nil {
		return nil, err
	}
	var open func(*rereadable, Options) (*source, error)
	switch {
	case options.Separator != 0:
		return openDelimited(text, sample, options)
	case arffStart.Match(sample):
		return openARFF(text, options)
	case jsonStart.Match(sample):
		open = openJSON
	case isLibsvm(sample, options):
		open = openLibsvm
	default:
		return openDelimited(text, sample, options)
	}
	again := &rereadable{in.ctx, in.seekable, options.Encoding}
	if again.stored == nil {
		again.encoding = "" // the copy is decoded already
		if again.stored, err = in.spool(text); err != nil {
			return nil, err
		}
	}
	return open(again, options)
}

var otherFormats = []struct{ start, name string }{
	{"\xd0\xcf\x11\xe0", "an xls workbook, or an xlsx workbook with a password"},
	{"ARROW1\x00", "an Arrow or Feather file"},
	{"\x80\x02", "a Python pickle"},
	{"\x80\x03", "a Python pickle"},
	{"\x80\x04", "a Python pickle"},
	{"\x80\x05", "a Python pickle"},
	{"PARE\x15", "an encrypted Parquet file"},
}

// peek makes r the content, and returns its first bytes.
func (in *input) peek(r io.Reader) ([]byte, error) {
	buffered := bufio.NewReaderSize(contextReader{in.ctx, r}, 64<<10)
	in.Reader = buffered
	start, err := buffered.Peek(8)
	if errors.Is(err, io.EOF) {
		in.Reader, err = bytes.NewReader(start), nil
	}
	return start, err
}

type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

// remainder returns the unread part of r, or nil if r cannot seek, as a pipe cannot.
func (in *input) remainder(r io.Reader) *io.SectionReader {
	file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	end, endErr := file.Seek(0, io.SeekEnd)
	if _, err := file.Seek(start, io.SeekStart); err != nil || endErr != nil {
		return nil
	}
	return io.NewSectionReader(guardedReaderAt{&in.relay, file}, start, end-start)
}

// randomAccess returns the content after the bytes that have been read, to read in any order.
func (in *input) randomAccess(bytesRead int64) (*io.SectionReader, error) {
	if in.seekable != nil {
		return io.NewSectionReader(in.seekable, bytesRead, in.seekable.Size()-bytesRead), nil
	}
	return in.spool(in)
}

// spool copies r to a temporary file.
func (in *input) spool(r io.Reader) (*io.SectionReader, error) {
	file, err := os.CreateTemp("", "xigua-")
	if err != nil {
		return nil, err
	}
	in.cleanups = append(in.cleanups, func() error { return os.Remove(file.Name()) }, file.Close)
	size, err := io.Copy(file, io.LimitReader(r, maxArrayBytes+1))
	if size > maxArrayBytes {
		err = fmt.Errorf("the stream is past the limit of %d GiB: read it from a file that is not gzipped", maxArrayBytes>>30)
	}
	return io.NewSectionReader(file, 0, size), err
}
