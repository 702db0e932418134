package files

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/data"
)

// rowReader picks the rows of data from the records of a text or a sheet.
type rowReader struct {
	layout
	options Options
	// next returns a record or io.EOF. The cells may borrow text that it appends to space.
	next func(space *[]byte) (record, error)
	hint string // for a row of the wrong length
	// secondsPerCount is the unit in which durations are stored, or 0.
	secondsPerCount float64

	namesStartWithDigits bool // some do, so that a repeated header may look like a row

	held     []heldRecord // blank rows and notes, which are no rows if they end the table
	heldText int          // how many of them are notes
	released []heldRecord // the same, once a row has followed them

	rows                    int
	blanks, headers, footer skipped
}

// heldRecord stands for one record, or for a run of blank ones.
type heldRecord struct {
	record
	count int
}

// skipped counts records of one kind.
type skipped struct{ count, firstLine int }

func (s *skipped) add(count, line int) {
	if s.count == 0 {
		s.firstLine = line
	}
	s.count += count
}

func (s skipped) note(options Options, what string) {
	if s.count > 0 {
		options.note("skipped %s: %d, the first on line %d", what, s.count, s.firstLine)
	}
}

func (r *rowReader) open(decimal rune, evidence data.Evidence) (*source, error) {
	names, err := r.names()
	if err != nil {
		return nil, err
	}
	parsers, err := r.options.newParsers(names, decimal, evidence)
	if err != nil {
		return nil, err
	}
	parsers[0].Storage.IsRowLabels = r.hasHeader && strings.TrimSpace(r.first.cells[r.dropped]) == ""
	for i := range parsers {
		parsers[i].Storage.SecondsPerCount = r.secondsPerCount
	}
	r.namesStartWithDigits = r.skipsRepeats && slices.ContainsFunc(names, startsWithDigit)
	s := rowSource(parsers, r.options, r.nextRow)
	s.mayHaveTotals = true
	return s, nil
}

func (r *rowReader) nextRow(space *[]byte) ([]string, error) {
	for len(r.released) == 0 {
		if len(*space) > maxRowBytes { // a long run of skipped lines; earlier rows still point into the old text
			*space = nil
		}
		record, err := r.next(space)
		switch {
		case err == nil && r.isOrdinary(record):
			r.rows++
			return record.cells[r.dropped:], nil
		case errors.Is(err, io.EOF):
			return nil, r.finish()
		case err != nil:
			return nil, explain(err)
		case r.setAside(record):
			continue
		case len(r.held) == 0:
			return r.cellsOf(record)
		}
		r.released = append(r.released, r.held...)
		r.released = append(r.released, heldRecord{record.clone(), 1})
		r.held, r.heldText = nil, 0
	}
	first := r.released[0]
	r.released[0].count--
	if first.count == 1 {
		r.released = r.released[1:]
	}
	return r.cellsOf(first.record)
}

// isOrdinary spares nearly every row the other checks: one with a number in its place is no blank row, header or note.
func (r *rowReader) isOrdinary(record record) bool {
	cells, column := record.cells, r.profile.lastValue
	if column < 0 || len(cells) != r.width || r.rows == 0 || len(r.held) > 0 || r.namesStartWithDigits {
		return false
	}
	return startsWithDigit(cells[column]) && (column == r.width-1 || !isBlank(cells[r.width-1]))
}

func (r *rowReader) cellsOf(record record) ([]string, error) {
	count := len(record.cells)
	if count > r.width {
		count = max(record.extent(), r.width)
	}
	if count != r.width {
		return nil, fmt.Errorf("line %d should have %d cells like line %d, but has %d%s", record.line, r.width, r.first.line, count, r.hint)
	}
	r.rows++
	return record.cells[r.dropped:r.width], nil
}

// setAside skips or holds a record that may be no row of data, and reports whether it did.
func (r *rowReader) setAside(record record) bool {
	switch extent := record.extent(); {
	case record.line < r.first.line, record.line == r.first.line && r.hasHeader:
	case r.repeatsHeader(record):
		r.headers.add(1, record.line)
		r.skipHeld()
	case r.width == 1: // in a lone column, a blank is a missing value and a note is a text
		return false
	case extent == 0 && r.options.EveryRow && len(record.cells) > 1:
		r.holdBlank(record.line)
	case extent == 0, r.rows == 0 && record.isDashes():
		r.blanks.add(1, record.line)
	case r.heldText < maxFooterLines && r.profile.isNote(record, r.heldText > 0, r.options.EveryRow):
		r.held = append(r.held, heldRecord{record.clone(), 1})
		r.heldText++
	default:
		return false
	}
	return true
}

func (r *rowReader) repeatsHeader(record record) bool {
	if !r.skipsRepeats {
		return false
	}
	cells, names := record.cells, r.first.cells[:r.width]
	if r.hasRowNames {
		names = names[1:]
	}
	isSame := func(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }
	return len(cells) >= len(names) && slices.EqualFunc(cells[:len(names)], names, isSame) && record.extent() <= len(names)
}

func (r *rowReader) holdBlank(line int) {
	if last := len(r.held) - 1; last >= 0 && r.held[last].extent() == 0 {
		r.held[last].count++
		return
	}
	r.held = append(r.held, heldRecord{record{line, make([]string, r.width)}, 1})
}

func (r *rowReader) skipHeld() {
	for _, held := range r.held {
		if held.extent() == 0 {
			r.blanks.add(held.count, held.line)
		} else {
			r.footer.add(1, held.line)
		}
	}
	r.held, r.heldText = nil, 0
}

// finish returns io.EOF, unless the table lacks rows.
func (r *rowReader) finish() error {
	r.skipHeld()
	r.blanks.note(r.options, "blank rows")
	r.headers.note(r.options, "repeats of the header")
	r.footer.note(r.options, "lines of text under the table")
	if r.rows == 0 && !r.options.EveryRow {
		return fmt.Errorf("there are no rows below the header on line %d", r.first.line)
	}
	return io.EOF
}
