package files

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
)

var (
	errLongRow = fmt.Errorf("a row is longer than the limit of %d MiB: is a closing quote missing?", maxRowBytes>>20)
	errWideRow = fmt.Errorf("a row has more than the limit of %d columns", maxColumns)
)

// dialect is how cells are written.
type dialect struct {
	separator rune
	// bareQuotes allows quotes in unquoted cells, as in 5" pipe.
	bareQuotes bool
}

// record is a line of cells, or several lines if a quoted cell spans them.
type record struct {
	line  int
	cells []string
}

// recordReader is a csv.Reader with limits. It reuses each record's cells.
type recordReader struct {
	csv     *csv.Reader
	text    io.Reader
	pending int // bytes read since the last record ended
}

func newRecordReader(text io.Reader, d dialect) *recordReader {
	r := &recordReader{text: text}
	r.csv = csv.NewReader(r)
	r.csv.Comma, r.csv.LazyQuotes = d.separator, d.bareQuotes
	r.csv.FieldsPerRecord, r.csv.ReuseRecord = -1, true
	r.csv.TrimLeadingSpace = d.separator != '\t' && (d.separator == ' ' || !unicode.IsSpace(d.separator))
	return r
}

func (r *recordReader) Read(p []byte) (int, error) {
	if r.pending > maxRowBytes {
		return 0, errLongRow
	}
	n, err := r.text.Read(p)
	r.pending += n
	return n, err
}

func (r *recordReader) next() (record, error) {
	cells, err := r.csv.Read()
	r.pending = 0
	if err != nil {
		return record{}, err
	}
	if len(cells) > maxColumns {
		return record{}, errWideRow
	}
	line, _ := r.csv.FieldPos(0)
	// With lazy quotes, an unclosed one would swallow the rows after it.
	if r.csv.LazyQuotes && slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "\n") }) {
		return record{}, &csv.ParseError{StartLine: line, Line: line, Err: csv.ErrQuote}
	}
	return record{line, cells}, nil
}

// explain rewords the errors of the libraries that read text.
func explain(err error) error {
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return errNotUTF8
	}
	if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
		return fmt.Errorf(`line %d: a quote is unclosed or misplaced: quote the whole cell, and write "" for a quote inside it`, parseErr.StartLine)
	}
	return err
}

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

// extent is the number of cells up to the last one that is not blank.
func (r record) extent() int {
	n := len(r.cells)
	for n > 0 && isBlank(r.cells[n-1]) {
		n--
	}
	return n
}

// isDashes reports whether the record holds only dashes, as a rule under a header does.
func (r record) isDashes() bool {
	return strings.Trim(strings.Join(r.cells, ""), "- ") == ""
}

func (r record) filled() int {
	n := 0
	for _, cell := range r.cells {
		if !isBlank(cell) {
			n++
		}
	}
	return n
}
