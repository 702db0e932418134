package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

func readDelimited(r io.Reader, options Options) (*data.Table, error) {
	text, sample, err := openText(r, options.Encoding)
	if err != nil {
		return nil, err
	}
	l, err := findLayout(sample, options)
	if err != nil {
		return nil, err
	}
	parsers, err := newParsers(l, options.Text)
	if err != nil {
		return nil, err
	}
	if err := readRows(newRecordReader(text, l.dialect), l, parsers, options); err != nil {
		return nil, err
	}
	table, err := collect(parsers)
	if err == nil && !parsers[0].AsText {
		err = checkNoTotals(table.Columns()[0])
	}
	if err != nil {
		return nil, err
	}
	return table, nil
}

var totalsLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum|合计|总计)[:：]?$`)

// checkNoTotals refuses a spreadsheet's last row of sums, which would pass for a
// huge outlier.
func checkNoTotals(first *data.Column) error {
	last := first.Len() - 1
	label := first.Text(last)
	if last < 2 || !totalsLabel.MatchString(label) {
		return nil
	}
	for row := range last {
		if first.Text(row) == label {
			return nil
		}
	}
	return fmt.Errorf("the last row, %q, looks like a row of totals: delete it, or list column %q in the Text option to keep it", label, first.Name())
}

func newParsers(l layout, textColumns []string) ([]data.Parser, error) {
	names, err := l.names()
	if err != nil {
		return nil, err
	}
	parsers := make([]data.Parser, len(names))
	for i, name := range names {
		parsers[i] = data.Parser{Name: name, Decimal: l.decimal, Evidence: l.evidence}
	}
	empty, err := collect(parsers)
	if err != nil {
		return nil, err
	}
	for _, name := range textColumns {
		column, err := empty.Column(name)
		if err != nil {
			return nil, fmt.Errorf("the Text option: %w", err)
		}
		parsers[slices.Index(names, column.Name())].AsText = true
	}
	return parsers, nil
}

func collect(parsers []data.Parser) (*data.Table, error) {
	columns := make([]*data.Column, len(parsers))
	for i := range parsers {
		columns[i] = parsers[i].Column()
	}
	return data.NewTable(columns...)
}

func readRows(reader *recordReader, l layout, parsers []data.Parser, options Options) error {
	var rows, blanks, firstBlank int
	var empty, firstEmpty int // rows for EveryRow that wait for a row below them
	for {
		r, err := reader.next()
		if errors.Is(err, io.EOF) {
			break
		}
		switch {
		case err != nil:
			return explain(err)
		case rows+blanks+empty >= maxCells/l.width:
			return fmt.Errorf("line %d: the table has more than the limit of %d cells", r.line, maxCells)
		case r.line < l.first.line, r.line == l.first.line && l.hasHeader:
			continue
		case options.EveryRow && l.width > 1 && len(r.cells) > 1 && r.extent() == 0:
			if empty++; empty == 1 {
				firstEmpty = r.line
			}
			continue
		case l.width > 1 && (r.extent() == 0 || rows == 0 && r.isDashes()): // in a lone column, these are missing values
			if blanks++; blanks == 1 {
				firstBlank = r.line
			}
			continue
		case len(r.cells) < l.width || r.extent() > l.width:
			return fmt.Errorf("line %d should have %d cells like line %d, but has %d (the separator is %q)", r.line, l.width, l.first.line, len(r.cells), l.separator)
		case l.hasHeader && options.Header != HeaderYes && slices.Equal(r.cells, l.first.cells):
			return fmt.Errorf("line %d repeats the header on line %d", r.line, l.first.line)
		}
		for i := range parsers {
			for range empty {
				parsers[i].Add("")
			}
			parsers[i].Add(r.cells[i])
		}
		rows, empty = rows+empty+1, 0
	}
	if blanks+empty > 0 {
		options.note("skipped blank rows: %d, the first on line %d", blanks+empty, cmp.Or(firstBlank, firstEmpty))
	}
	if rows == 0 && !options.EveryRow {
		return fmt.Errorf("there are no rows below the header on line %d", l.first.line)
	}
	return nil
}
