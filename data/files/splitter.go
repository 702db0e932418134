package files

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var errWideRow = fmt.Errorf("a row has more than the limit of %d columns", maxColumns)

// dialect is how cells are written.
type dialect struct {
	separator rune // a space stands for any run of spaces and tabs
	// bareQuotes allows quotes in unquoted cells, as in 5" pipe.
	bareQuotes bool
}

// splitter reads the grammar of encoding/csv. It splits a well-formed line itself, which is faster
// and makes no garbage, and hands any other record to a csv.Reader.
type splitter struct {
	dialect
	lines *lineReader
	csv   *csv.Reader
	cells []string // reused for each record
}

func newSplitter(text io.Reader, d dialect) *splitter {
	s := &splitter{dialect: d, lines: newLineReader(text, d.separator == ' ')}
	s.csv = csv.NewReader(s.lines)
	s.csv.Comma, s.csv.LazyQuotes = d.separator, d.bareQuotes
	s.csv.FieldsPerRecord, s.csv.ReuseRecord = -1, true
	s.csv.TrimLeadingSpace = d.separator == ' ' || !unicode.IsSpace(d.separator)
	return s
}

// next returns the next record. Its cells may borrow text that is appended to space.
func (s *splitter) next(space *[]byte) (record, error) {
	var line []byte
	for len(line) == 0 {
		whole, err := s.lines.startRecord()
		if err != nil {
			return record{}, err
		}
		line = bytes.TrimSuffix(bytes.TrimSuffix(whole, []byte("\n")), []byte("\r"))
	}
	*space = append(*space, line...)
	r := record{line: s.lines.count}
	var err error
	if s.split((*space)[len(*space)-len(line):]) {
		r.cells = s.cells
	} else {
		r.cells, err = s.splitHard(r.line)
	}
	if len(r.cells) > maxColumns {
		err = errWideRow
	}
	return r, err
}

func (s *splitter) splitHard(line int) ([]string, error) {
	cells, err := s.csv.Read()
	if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
		parseErr.StartLine = line // the csv.Reader has not seen every line
	}
	// With lazy quotes, an unclosed one would swallow the rows after it.
	if err == nil && s.bareQuotes && slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "\n") }) {
		err = &csv.ParseError{StartLine: line, Line: line, Err: csv.ErrQuote}
	}
	return cells, err
}

// split sets s.cells, and reports whether it could. It may change line.
func (s *splitter) split(line []byte) bool {
	if s.separator != '\t' && (s.separator < ' ' || s.separator > '~' || s.separator == '"') {
		return false
	}
	separator, trims := byte(s.separator), s.csv.TrimLeadingSpace
	hasQuotes := bytes.IndexByte(line, '"') >= 0
	s.cells = s.cells[:0]
	if !hasQuotes {
		s.cells, line = splitBare(s.cells, line, separator)
	}
	for {
		if trims && len(line) > 0 && (line[0] <= ' ' || line[0] >= utf8.RuneSelf) {
			line = bytes.TrimLeftFunc(line, unicode.IsSpace)
		}
		var cell []byte
		if hasQuotes && len(line) > 0 && line[0] == '"' {
			var closed bool
			if cell, line, closed = unquote(line[1:]); !closed || len(line) > 0 && line[0] != separator {
				return false
			}
		} else {
			end := bytes.IndexByte(line, separator)
			if end < 0 {
				end = len(line)
			}
			if cell, line = line[:end], line[end:]; hasQuotes && bytes.IndexByte(cell, '"') >= 0 {
				return false
			}
		}
		s.cells = append(s.cells, borrow(cell))
		if len(line) == 0 {
			return true
		}
		line = line[1:]
	}
}

// splitBare is the fast part of split, for a line without quotes. It leaves the last cell, and stops
// sooner at one that may start with a space.
func splitBare(cells []string, line []byte, separator byte) (_ []string, rest []byte) {
	text := borrow(line)
	for text != "" && text[0] > ' ' && text[0] < utf8.RuneSelf {
		end := strings.IndexByte(text, separator)
		if end < 0 {
			break
		}
		cells = append(cells, text[:end])
		text = text[end+1:]
	}
	return cells, line[len(line)-len(text):]
}

// unquote reads up to the closing quote, and turns each "" into " in place.
func unquote(text []byte) (cell, rest []byte, closed bool) {
	cell = text[:0]
	for {
		quote := bytes.IndexByte(text, '"')
		if quote < 0 {
			return nil, nil, false
		}
		cell, text = append(cell, text[:quote]...), text[quote+1:]
		if len(text) == 0 || text[0] != '"' {
			return cell, text, true
		}
		cell, text = append(cell, '"'), text[1:]
	}
}

// explain rewords the errors of encoding/csv.
func explain(err error) error {
	if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
		return fmt.Errorf(`line %d: a quote is unclosed or misplaced: quote the whole cell, and write "" for a quote inside it`, parseErr.StartLine)
	}
	return err
}
