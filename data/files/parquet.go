package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/xigua-nn/xigua/data"
)

// pandasIndex matches the columns in which pandas keeps row labels that have no name.
var pandasIndex = regexp.MustCompile(`^__index_level_\d+__$`)

// isParquet looks past the letters PAR1, with which a header may begin too.
func isParquet(start []byte) bool {
	return len(start) > 4 && bytes.HasPrefix(start, []byte("PAR1")) && start[4] < ' ' && !bytes.ContainsAny(start[4:5], "\t\r\n")
}

func openParquet(in *input, options Options) (*source, error) {
	stored, err := in.randomAccess(0)
	if err != nil {
		return nil, err
	}
	file, err := parquet.OpenFile(stored, stored.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, fmt.Errorf("the Parquet file is damaged or cut short: %w", err)
	}
	var names []string
	var columns []*parquetColumn
	leaves := slices.DeleteFunc(slices.Clone(file.Metadata().Schema[1:]), func(e format.SchemaElement) bool { return !e.Type.Valid })
	for _, c := range file.Root().Columns() {
		switch {
		case pandasIndex.MatchString(c.Name()):
		case !c.Leaf() || c.Repeated():
			options.note("skipped column %q, which holds lists or nested values", c.Name())
		default:
			if err := checkLZ4(file, c); err != nil {
				return nil, fmt.Errorf("column %q: the Parquet file is damaged: %w", c.Name(), err)
			}
			column := newParquetColumn(c, leaves[c.Index()])
			in.cleanups = append(in.cleanups, column.pages.Close)
			names, columns = append(names, c.Name()), append(columns, column)
		}
	}
	switch {
	case len(columns) == 0:
		return nil, errors.New("the Parquet file has no column of plain values")
	case len(columns) > maxColumns:
		return nil, errWideRow
	case file.NumRows() <= 0 && !options.EveryRow:
		return nil, errors.New("the Parquet file has no rows")
	}
	parsers, err := options.newParsers(names, options.Decimal, data.Stated)
	if err != nil {
		return nil, err
	}
	for i, c := range columns {
		if !c.isText {
			parsers[i].Decimal = '.'
		}
	}
	left := max(0, file.NumRows())
	s := parsedSource(parsers, options, func(rows int) error {
		rows = int(min(int64(rows), left))
		left -= int64(rows)
		return shareColumns(len(columns), func(from, to int) error {
			values := make([]parquet.Value, 1024)
			for i := from; i < to; i++ {
				if err := columns[i].fill(in.ctx, &parsers[i], rows, values); err != nil {
					return fmt.Errorf("column %q: %w", names[i], err)
				}
			}
			return nil
		}).Wait()
	})
	s.rows = file.NumRows()
	return s, nil
}

// parquetColumn reads a column's values one page at a time.
type parquetColumn struct {
	spell  func(cell []byte, v parquet.Value) []byte
	isText bool
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader // of the page; nil once it is used up
}

func newParquetColumn(c *parquet.Column, declared format.SchemaElement) *parquetColumn {
	logical := declared.LogicalType // the library's type forgets Float16, but translates the older annotations
	if t := c.Type().LogicalType(); t != nil {
		logical = *t
	}
	column := &parquetColumn{pages: c.Pages(), spell: parquetSpeller(c.Type().Kind(), logical)}
	if column.spell == nil {
		column.spell, column.isText = spellBytes, true
	}
	return column
}

func (c *parquetColumn) fill(ctx context.Context, parser *data.Parser, rows int, values []parquet.Value) error {
	var cell []byte
	for rows > 0 && ctx.Err() == nil {
		if c.values == nil {
			parquet.Release(c.page)
			var err error
			if c.page, err = c.pages.ReadPage(); errors.Is(err, io.EOF) {
				return io.ErrUnexpectedEOF
			} else if err != nil {
				return fmt.Errorf("the Parquet file is damaged: %w", err)
			}
			c.values = c.page.Values()
		}
		n, err := c.values.ReadValues(values[:min(rows, len(values))])
		for _, v := range values[:n] {
			if cell = cell[:0]; !v.IsNull() {
				cell = c.spell(cell, v)
			}
			parser.Add(borrow(cell))
		}
		if rows -= n; errors.Is(err, io.EOF) || err == nil && n == 0 {
			c.values = nil
		} else if err != nil {
			return fmt.Errorf("the Parquet file is damaged: %w", err)
		}
	}
	return ctx.Err()
}
