package files

import (
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// Header says whether the first row of a table names its columns.
type Header string

// The choices of Header. The zero value stands for HeaderAuto.
const (
	HeaderAuto Header = "auto"
	HeaderYes  Header = "yes"
	HeaderNo   Header = "no" // the columns are called x1, x2 and so on
)

// Options settles what cannot be found from the content. The zero value works.
type Options struct {
	// Separator is the character between cells. By default it is found among
	// comma, semicolon, tab, | and space. A space stands for any run of spaces and tabs.
	Separator rune
	// Decimal is the decimal mark, '.' or ','. By default the numbers show it.
	Decimal rune
	Header  Header
	// Encoding names the encoding of text that is not UTF-8 and has no byte
	// order mark, as a web page would: gbk or windows-1252, for example.
	Encoding string
	// Text lists columns, by name or number, to read as text even if they
	// look like numbers.
	Text []string
	// Keep is Text for columns that are to be copied, in which cells such as NA stay as they are.
	Keep []string
	// Number lists columns to read as numbers whatever they hold. Words in
	// them become missing values.
	Number []string
	// Date is Number for dates. It also lets 20240105 be a date.
	Date []string
	// Dates says whether 01/02/2024 has the day or the month first. By default
	// the dates must prove it.
	Dates data.DateOrder
	// Missing lists more words or numbers that mean "no value" in any column.
	Missing []string
	// Sheet is a workbook's sheet, by name or by number from 1. The default is
	// the first that is visible and not empty.
	Sheet string
	// Labels is the path of a file with one column, such as the labels of IDX
	// images. It becomes the table's last column.
	Labels string
	// Expect lists the columns that a model needs. A libsvm file leaves out a feature that is 0
	// in all of its rows, and gets it back from this list.
	Expect []string
	// EveryRow suits a caller that answers row by row. A row of empty cells with a row below it is
	// then a row of missing values, a row of totals stays, and a header alone is a table with no rows.
	EveryRow bool
	// KeepTotals keeps the rows that would be skipped as totals, subtotals or means of other rows.
	KeepTotals bool
	// Note, if set, is told of each guess and of lines that were not rows.
	Note func(message string)

	part *part // nil for the whole file
}

func (o Options) validate() error {
	if o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',' {
		return fmt.Errorf("the decimal mark must be '.' or ',', not %q", o.Decimal)
	}
	if o.Dates != "" && o.Dates != data.DayFirst && o.Dates != data.MonthFirst {
		return fmt.Errorf("the Dates option must be %s or %s, not %q", data.DayFirst, data.MonthFirst, o.Dates)
	}
	switch o.Header {
	case "", HeaderAuto, HeaderYes, HeaderNo:
		return nil
	}
	return fmt.Errorf("the Header option must be %s, %s or %s, not %q", HeaderAuto, HeaderYes, HeaderNo, o.Header)
}

func (o Options) note(format string, args ...any) {
	if o.Note != nil {
		o.Note(fmt.Sprintf(format, args...))
	}
}

// newParsers returns a parser for each column, set up as the options say.
func (o Options) newParsers(names []string, decimal rune, evidence data.Evidence) ([]data.Parser, error) {
	parsers := make([]data.Parser, len(names))
	for i, name := range names {
		parsers[i] = data.Parser{Name: name, Decimal: decimal, Evidence: evidence, Dates: o.Dates, Missing: o.Missing}
	}
	empty, err := data.TableFromParsers(parsers)
	if err != nil {
		return nil, err
	}
	for _, list := range []struct {
		option  string
		kind    data.Kind
		columns []string
	}{{"Text", data.Text, o.Text}, {"Keep", data.Text, o.Keep}, {"Number", data.Number, o.Number}, {"Date", data.Date, o.Date}} {
		for _, name := range list.columns {
			column, err := empty.Column(name)
			if err != nil {
				return nil, fmt.Errorf("the %s option: %w", list.option, err)
			}
			parser := &parsers[slices.Index(names, column.Name())]
			if parser.Kind != "" && parser.Kind != list.kind {
				return nil, fmt.Errorf("the %s option: column %q cannot be both %s and %s", list.option, parser.Name, parser.Kind, list.kind)
			}
			parser.Kind, parser.Verbatim = list.kind, list.option == "Keep"
		}
	}
	if o.part != nil {
		o.part.restrict(parsers, empty, o.Labels != "")
	}
	return parsers, nil
}
