package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The layout is found from a sample at the start: one step of bytes, or more
// if that holds too few lines.
const (
	sampleStep     = 128 << 10
	sampleMinLines = 30
)

var (
	errNotUTF8 = errors.New("the file is not UTF-8: if it is text, name its encoding with the Encoding option (--encoding), for example gbk or windows-1252")
	errBinary  = errors.New("this is a binary file, or UTF-16 that needs the Encoding option (--encoding utf-16le)")
)

// openText returns all of r, decoded, and the whole lines at its start.
func openText(r io.Reader, encodingName string) (text io.Reader, sample []byte, err error) {
	var decoder transform.Transformer = transform.Nop
	if encodingName != "" {
		named, err := htmlindex.Get(encodingName)
		if err != nil {
			return nil, nil, fmt.Errorf("unknown encoding %q: use a name such as gbk, shift_jis or windows-1252", encodingName)
		}
		decoder = named.NewDecoder()
	}
	text = transform.NewReader(r, unicode.BOMOverride(decoder))

	var head bytes.Buffer
	for err == nil && head.Len() < 2*maxRowBytes && bytes.Count(head.Bytes(), []byte("\n")) < sampleMinLines {
		_, err = io.CopyN(&head, text, sampleStep)
	}
	sample = head.Bytes()
	switch before, _, hasNUL := bytes.Cut(sample, []byte{0}); {
	case hasNUL:
		return nil, nil, fmt.Errorf("line %d has a NUL byte: %w", bytes.Count(before, []byte("\n"))+1, errBinary)
	case err != nil && !errors.Is(err, io.EOF):
		return nil, nil, err
	case encodingName != "" && bytes.ContainsRune(sample, '\ufffd'):
		return nil, nil, fmt.Errorf("the text is not valid %s: check the Encoding option (--encoding)", encodingName)
	}
	text = io.MultiReader(bytes.NewReader(sample), text)
	if !bytes.Contains(sample, []byte("\n")) { // encoding/csv does not know lines that end in CR alone
		text = carriageReturns{text}
		sample = bytes.ReplaceAll(sample, []byte("\r"), []byte("\n"))
	}
	if end := bytes.LastIndexByte(sample, '\n'); err == nil && end >= 0 {
		sample = sample[:end]
	}
	return text, sample, nil
}

// rereadable is a text that can be read more than once.
type rereadable struct {
	ctx      context.Context
	stored   *io.SectionReader
	encoding string
}

// start returns the text from its beginning.
func (r *rereadable) start() io.Reader {
	text, _, err := openText(contextReader{r.ctx, io.NewSectionReader(r.stored, 0, r.stored.Size())}, r.encoding)
	if err != nil {
		return failedReader{err}
	}
	return text
}

type failedReader struct{ err error }

func (f failedReader) Read([]byte) (int, error) { return 0, f.err }

// carriageReturns turns each CR into a newline.
type carriageReturns struct{ io.Reader }

func (c carriageReturns) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	replace(p[:n], '\r', '\n')
	return n, err
}

func replace(text []byte, from, to byte) {
	for i, b := range text {
		if b == from {
			text[i] = to
		}
	}
}
