// Package files reads tables from delimited text and from IDX files, gzipped or
// not. The format is found from the content, never from the file's name.
package files

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/xigua-nn/xigua/data"
)

// Limits on what is read. Input beyond them is refused.
const (
	maxColumns  = 100_000
	maxCells    = 1_000_000_000
	maxRowBytes = 4 << 20
	maxIDXBytes = 8 << 30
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
	// comma, semicolon, tab and |.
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
	// Labels is the path of a file with one column, such as the labels of IDX
	// images. It becomes the table's last column.
	Labels string
	// EveryRow suits a caller that answers row by row. A row of empty cells with a row below it is
	// then a row of missing values, and a header alone is a table with no rows.
	EveryRow bool
	// Note, if set, is told of each guess and of lines that were not rows.
	Note func(message string)
}

func (o Options) validate() error {
	if o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',' {
		return fmt.Errorf("the decimal mark must be '.' or ',', not %q", o.Decimal)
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

// ReadFile is [Read] for the file at path.
func ReadFile(ctx context.Context, path string, options Options) (*data.Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	table, err := Read(ctx, file, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, nil
}

// Read reads a table, with its rows in the order of the file. IDX images give
// one column called "image", and IDX labels one called "label".
func Read(ctx context.Context, r io.Reader, options Options) (*data.Table, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	table, err := readAnyFormat(ctx, r, options)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("the file is cut short: %w", err)
	}
	if err != nil || options.Labels == "" {
		return table, err
	}
	return addLabels(ctx, table, options)
}

func readAnyFormat(ctx context.Context, r io.Reader, options Options) (*data.Table, error) {
	content, start, err := peek(ctx, r)
	if err == nil && bytes.HasPrefix(start, []byte("\x1f\x8b")) {
		var unzipped io.Reader
		if unzipped, err = gzip.NewReader(content); err == nil {
			content, start, err = peek(ctx, unzipped)
		}
	}
	if err != nil {
		return nil, err
	}
	if isIDX(start) {
		return readIDX(content)
	}
	for _, format := range otherFormats {
		if bytes.HasPrefix(start, []byte(format.start)) {
			return nil, fmt.Errorf("this is %s, which cannot be read: save the table as CSV", format.name)
		}
	}
	return readDelimited(content, options)
}

var otherFormats = []struct{ start, name string }{
	{"PK\x03\x04", "an xlsx workbook or a zip archive"},
	{"\xd0\xcf\x11\xe0", "an xls workbook"},
	{"PAR1\x15", "a Parquet file"},
	{"\x93NUMPY", "a NumPy file"},
	{`{"`, "JSON"},
	{`[{`, "JSON"},
}

// peek returns the first bytes of r, and a reader of all of r that stops when ctx does.
func peek(ctx context.Context, r io.Reader) (io.Reader, []byte, error) {
	buffered := bufio.NewReaderSize(contextReader{ctx, r}, 64<<10)
	start, err := buffered.Peek(8)
	if errors.Is(err, io.EOF) {
		return bytes.NewReader(start), start, nil
	}
	return buffered, start, err
}

type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

func addLabels(ctx context.Context, table *data.Table, options Options) (*data.Table, error) {
	labels, err := ReadFile(ctx, options.Labels, Options{Encoding: options.Encoding, Note: options.Note})
	if err != nil {
		return nil, fmt.Errorf("labels: %w", err)
	}
	switch columns := labels.Columns(); {
	case columns[0].Kind() == data.Image:
		return nil, fmt.Errorf("%s holds images, not labels", options.Labels)
	case len(columns) != 1:
		return nil, fmt.Errorf("%s has %d columns, but labels are one", options.Labels, len(columns))
	case labels.Len() != table.Len():
		return nil, fmt.Errorf("there are %d rows, but %s has %d labels", table.Len(), options.Labels, labels.Len())
	case columns[0].Name() == data.DefaultName(0):
		return table.With(columns[0].Renamed(labelName))
	default:
		return table.With(columns[0])
	}
}
