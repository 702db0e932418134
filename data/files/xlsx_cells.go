package files

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/xigua-nn/xigua/data"
)

// The number formats that every cell is given, by their built-in IDs. Each shows a value in a way of
// its own, which tells the cell's type. A real format of time would not show a negative value.
const (
	noFormat       = -1
	dateFormat     = 14 // as shownDate says
	clockFormat    = 10 // 12.50%
	durationFormat = 9  // 13%

	shownDate = "yyyy-mm-dd"
)

// maxClockDays parts the values that are shown as a time alone: one that is larger has a date too.
const maxClockDays = 1000

var errLargeSheet = fmt.Errorf("the sheet has more than the limit of %d cells", maxSheetCells)

// sheetReader reads cells at full precision. A stored value does not say whether it is a date or a
// boolean, and a shown one is rounded, so it reads both.
type sheetReader struct {
	book       *excelize.File
	from1904   bool
	calculates bool // some formulas were saved without their results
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
	return sheetReader{book: book, from1904: properties.Date1904 != nil && *properties.Date1904}, err
}

var (
	// literals are the parts of a number format that show no part of the value.
	literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general`)
	elapsed  = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	digits   = regexp.MustCompile(`(^|[^.0])[0#?]`) // other than a fraction of seconds
)

func simplestFormat(id int, code string) int {
	code = strings.ToLower(code)
	parts := literals.ReplaceAllString(code, "")
	switch {
	case elapsed.MatchString(code), code == "" && id == 46:
		return durationFormat
	case digits.MatchString(parts):
		return noFormat
	case strings.ContainsAny(parts, "yd") || strings.Contains(parts, "mmm") || strings.Contains(parts, "aaa"): // aaa is a weekday
		return dateFormat
	case strings.ContainsAny(parts, "hs"):
		return clockFormat
	case strings.Contains(parts, "m"):
		return dateFormat
	case code != "":
		return noFormat
	case id >= 18 && id <= 21, id >= 32 && id <= 35, id == 45, id == 47:
		return clockFormat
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
			if cells[i] == "" && s.calculates {
				if cells[i], texts[i], err = s.calculate(name, i+1, line); err != nil {
					return nil, err
				}
			}
			cells[i] = s.spell(cells[i], texts[i])
		}
		if r := (record{line, cells}); r.extent() > 0 {
			records = append(records, r)
		}
	}
	return records, stored.Error()
}

// calculate gives the result of a cell's formula, if it has one.
func (s sheetReader) calculate(sheet string, column, line int) (stored, shown string, err error) {
	cell, err := excelize.CoordinatesToCellName(column, line)
	if err != nil {
		return "", "", err
	}
	stored, err = s.book.CalcCellValue(sheet, cell, excelize.Options{RawCellValue: true})
	if err == nil {
		shown, err = s.book.CalcCellValue(sheet, cell)
	}
	switch {
	case err != nil && classify(err.Error()) == missingCell: // such as #DIV/0!
		return "", "", nil
	case err != nil:
		return "", "", fmt.Errorf("the formula in %s has no saved result, so save the workbook from a spreadsheet program: %w", cell, err)
	}
	return stored, shown, nil
}

func (s sheetReader) spell(stored, shown string) string {
	value, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return stored
	}
	isTime := strings.HasSuffix(shown, "%")
	switch {
	case shown == "TRUE" || shown == "FALSE":
		return string(appendBool(nil, value != 0))
	case isTime && !strings.Contains(shown, "."):
		return string(appendDuration(nil, afterDays(value)))
	case isTime && value < maxClockDays:
		return string(appendClock(nil, afterDays(value)))
	case isTime || data.IsDate(shown):
		days, fraction := math.Modf(value)
		if day, err := excelize.ExcelDateToTime(days, s.from1904); err == nil {
			return string(data.AppendDate(nil, day.Add(afterDays(fraction).Sub(time.Unix(0, 0)))))
		}
	case len(stored) > 16 && strings.Contains(stored, "."): // Excel stores 1.1 as 1.1000000000000001
		return string(appendFloat(nil, value, 64))
	}
	return stored
}

// afterDays is [sinceEpoch] for days, to the millisecond as in a spreadsheet.
func afterDays(days float64) time.Time {
	return sinceEpoch(int64(math.Round(days*secondsPerDay*1000)), time.Millisecond)
}
