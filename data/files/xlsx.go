package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/xigua-nn/xigua/data"
)

var (
	errNoWorkbook    = errors.New("the Sheet option is set, but this is no xlsx workbook")
	errLargeWorkbook = fmt.Errorf("the workbook is past the limit of %d GiB unzipped", maxWorkbookBytes>>30)
)

func openWorkbook(in *input, options Options) (*source, error) {
	content, err := io.ReadAll(io.LimitReader(in, maxWorkbookBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(content) > maxWorkbookBytes:
		return nil, errLargeWorkbook
	}
	survey, err := checkWorkbook(in.ctx, content)
	if err != nil {
		return nil, err
	}
	book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{UnzipSizeLimit: maxWorkbookBytes, ShortDatePattern: shownDate})
	if book != nil {
		defer book.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("this zip archive cannot be read as an xlsx workbook: %w", err)
	}
	names, err := candidateSheets(book, options.Sheet)
	if err != nil {
		return nil, err
	}
	sheets, err := newSheetReader(book)
	if err != nil {
		return nil, err
	}
	sheets.calculates = survey.lacksResults
	name, records, err := sheets.firstTable(in.ctx, names)
	if err != nil {
		return nil, err
	}
	if others := names[slices.Index(names, name)+1:]; len(others) > 0 {
		options.note("read sheet %q: set the Sheet option for another of %q", name, others)
	} else if name != names[0] {
		options.note("read sheet %q, the first with a table", name)
	}
	return openSheet(records, options)
}

// firstTable reads the first sheet with several columns, which a cover page lacks, or else the first with cells.
func (s sheetReader) firstTable(ctx context.Context, names []string) (name string, records []record, err error) {
	for _, candidate := range names {
		found, err := s.read(ctx, candidate)
		if err != nil {
			return "", nil, fmt.Errorf("sheet %q: %w", candidate, err)
		}
		if slices.ContainsFunc(found, func(r record) bool { return r.filled() > 1 }) {
			return candidate, found, nil
		}
		if len(records) == 0 {
			name, records = candidate, found
		}
	}
	if len(records) == 0 {
		return "", nil, fmt.Errorf("there are no cells in the sheets %q", names)
	}
	return name, records, nil
}

// candidateSheets returns the chosen sheet, or else the visible ones.
func candidateSheets(book *excelize.File, chosen string) ([]string, error) {
	names := book.GetSheetList()
	if len(names) == 0 {
		return nil, errors.New("this zip archive is no xlsx workbook: unpack it, and read one of its files")
	}
	if chosen == "" {
		return slices.DeleteFunc(names, func(name string) bool {
			visible, _ := book.GetSheetVisible(name) // a sheet with an impossible name is passed over
			return !visible
		}), nil
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, chosen) }); i >= 0 {
		return names[i : i+1], nil
	}
	if n, err := strconv.Atoi(chosen); err == nil && n >= 1 && n <= len(names) {
		return names[n-1 : n], nil
	}
	return nil, fmt.Errorf("the Sheet option: there is no sheet %q: the sheets are %q", chosen, names)
}

// openSheet reads records that are not blank as the CSV file that a spreadsheet would save: a
// rectangle, without the empty columns on its left.
func openSheet(records []record, options Options) (*source, error) {
	left, right := maxColumns, 0
	for _, r := range records {
		left = min(left, slices.IndexFunc(r.cells, func(cell string) bool { return !isBlank(cell) }))
		right = max(right, r.extent())
	}
	if lines := records[len(records)-1].line; right-left > maxSheetCells/lines {
		return nil, errLargeSheet
	}
	padded := func(r record) record {
		cells := make([]string, right-left)
		copy(cells, r.cells[min(left, len(r.cells)):])
		return record{r.line, cells}
	}
	var sample []record
	for _, r := range records[:min(sampleRecords, len(records))] {
		sample = append(sample, padded(r))
	}
	l, _, err := findLayout(sample, options)
	if err != nil {
		return nil, err
	}
	line := 0
	next := func(*[]byte) (record, error) {
		if line++; len(records) == 0 {
			return record{}, io.EOF
		}
		r := record{line: line}
		if records[0].line == line {
			r, records = records[0], records[1:]
		}
		return padded(r), nil
	}
	return (&rowReader{layout: l, options: options, next: next, secondsPerCount: secondsPerDay}).open('.', data.Stated)
}
