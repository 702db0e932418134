package files

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/xigua-nn/xigua/data"
)

// The number formats that every cell is given, by their built-in IDs.
const (
	noFormat   = -1
	dateFormat = 14
	timeFormat = 21

	shownDate = "yyyy-mm-dd"
)

var errLargeSheet = fmt.Errorf("the sheet has more than the limit of %d cells", maxSheetCells)

// sheetReader reads cells at full precision. A stored value does not say whether it is a date or a
// boolean, and a shown one is rounded, so it reads both.
type sheetReader struct {
	book     *excelize.File
	from1904 bool
}

// newSheetReader replaces the workbook's number formats, so that a shown value tells just the cell's type.
func newSheetReader(book *excelize.File) (sheetReader, error) {
	if book.Styles.CellXfs != nil {
		custom := map[int]string{}
		if book.Styles.NumFmts != nil {
			for _, format := range book.Styles.NumFmts.NumFmt {
				custom[format.NumFmtID] = format.FormatCode
			}
			book.Styles.NumFmts = nil
		}
		for i, style := range book.Styles.CellXfs.Xf {
			if id := style.NumFmtID; id != nil {
				book.Styles.CellXfs.Xf[i].NumFmtID = new(simplestFormat(*id, custom[*id]))
			}
		}
	}
	properties, err := book.GetWorkbookProps()
	return sheetReader{book, properties.Date1904 != nil && *properties.Date1904}, err
}

// literals are the parts of a number format that show no part of the value.
var literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`)

func simplestFormat(id int, code string) int {
	code = strings.ToLower(code)
	parts := literals.ReplaceAllString(code, "")
	switch {
	case strings.Contains(code, "[h"): // a duration, which stays a number of days
		return noFormat
	case strings.ContainsAny(parts, "yd") || strings.Contains(parts, "mmm"):
		return dateFormat
	case strings.ContainsAny(parts, "hs"):
		return timeFormat
	case code != "":
		return noFormat
	case id >= 18 && id <= 21, id >= 32 && id <= 35, id == 45, id == 47:
		return timeFormat
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return dateFormat
	}
	return noFormat
}

// read returns the rows that are not blank.
func (s sheetReader) read(ctx context.Context, name string) (records []record, err error) {
	stored, err := s.book.Rows(name)
	if err != nil {
		return nil, err
	}
	defer stored.Close()
	shown, err := s.book.Rows(name)
	if err != nil {
		return nil, err
	}
	defer shown.Close()
	for line, count := 1, 0; stored.Next() && shown.Next(); line++ {
		cells, storedErr := stored.Columns(excelize.Options{RawCellValue: true})
		texts, shownErr := shown.Columns()
		if err := cmp.Or(storedErr, shownErr, ctx.Err()); err != nil {
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		if count += len(cells); count > maxSheetCells {
			return nil, errLargeSheet
		}
		for i := range min(len(cells), len(texts)) {
			cells[i] = s.spell(cells[i], texts[i])
		}
		if r := (record{line, cells}); r.extent() > 0 {
			records = append(records, r)
		}
	}
	return records, stored.Error()
}

func (s sheetReader) spell(stored, shown string) string {
	value, err := strconv.ParseFloat(stored, 64)
	switch {
	case err != nil:
		return stored
	case shown == "TRUE" || shown == "FALSE":
		return string(appendBool(nil, value != 0))
	case strings.Contains(shown, ":"):
		return shown
	case data.IsDate(shown):
		if date, err := excelize.ExcelDateToTime(value, s.from1904); err == nil {
			return string(data.AppendDate(nil, date.Round(time.Millisecond)))
		}
	case len(stored) > 16 && strings.Contains(stored, "."): // Excel stores 1.1 as 1.1000000000000001
		return string(appendFloat(nil, value, 64))
	}
	return stored
}
