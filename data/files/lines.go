package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

var errLongRow = fmt.Errorf("a row is longer than the limit of %d MiB: is a closing quote missing?", maxRowBytes>>20)

// lineReader reads and counts lines of UTF-8, and limits the length of a record.
type lineReader struct {
	text     *bufio.Reader
	isSpaced bool // tabs become spaces, and those that end a line are dropped

	count       int
	recordBytes int
	unread      []byte // of the latest line
	joined      []byte // holds a line that is longer than the buffer
}

func newLineReader(text io.Reader, isSpaced bool) *lineReader {
	return &lineReader{text: bufio.NewReaderSize(text, 64<<10), isSpaced: isSpaced}
}

// startRecord returns the next line with its ending. Read then begins with the same line.
func (l *lineReader) startRecord() ([]byte, error) {
	l.recordBytes = 0
	err := l.advance()
	return l.unread, err
}

// Read gives at most one line, so that a csv.Reader takes nothing beyond its record.
func (l *lineReader) Read(p []byte) (int, error) {
	if len(l.unread) == 0 {
		if err := l.advance(); err != nil {
			return 0, err
		}
	}
	n := copy(p, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

func (l *lineReader) advance() error {
	line, err := l.text.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		l.joined = append(l.joined[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) && len(l.joined) <= maxRowBytes {
			line, err = l.text.ReadSlice('\n')
			l.joined = append(l.joined, line...)
		}
		line = l.joined
	}
	l.count++
	switch l.recordBytes += len(line); {
	case l.recordBytes > maxRowBytes:
		return errLongRow
	case err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)):
		return err
	case !utf8.Valid(line):
		return fmt.Errorf("line %d: %w", l.count, errNotUTF8)
	}
	line = bytes.TrimPrefix(line, []byte("\ufeff")) // where files were joined
	if l.isSpaced {
		if bytes.IndexByte(line, '\\') >= 0 {
			line = bytes.ReplaceAll(line, []byte(`\"`), []byte(`""`)) // as R's write.table escapes a quote
		}
		replace(line, '\t', ' ')
		line = append(bytes.TrimRight(line, " \r\n"), '\n')
	}
	l.unread = line
	return nil
}
