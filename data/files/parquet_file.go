package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/xigua-nn/xigua/data"
)

// unnamedIndex matches the columns in which pandas keeps row labels that have no name.
var unnamedIndex = regexp.MustCompile(`^__index_level_\d+__$`)

// isParquet looks past the letters PAR1, with which a header may begin too.
func isParquet(start []byte) bool {
	return len(start) > 4 && bytes.HasPrefix(start, []byte("PAR1")) && start[4] < ' ' && !bytes.ContainsAny(start[4:5], "\t\r\n")
}

// parquetFile is the plain columns of one file, with pandas' index first.
type parquetFile struct {
	columns []*parquetColumn
	nested  []string // the names of the other columns
	rows    int64
}

func openParquetFile(stored *io.SectionReader) (_ *parquetFile, err error) {
	defer explainDamage(&err)
	file, err := parquet.OpenFile(stored, stored.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, fmt.Errorf("the Parquet file is damaged or cut short: %w", err)
	}
	annotations, err := readAnnotations(file)
	if err := cmp.Or(err, checkRowCounts(file.Metadata())); err != nil {
		return nil, fmt.Errorf("the Parquet file is damaged: %w", err)
	}
	f := &parquetFile{rows: file.NumRows()}
	leaves := slices.DeleteFunc(slices.Clone(file.Metadata().Schema[1:]), func(e format.SchemaElement) bool { return !e.Type.Valid })
	for _, c := range file.Root().Columns() {
		switch {
		case unnamedIndex.MatchString(c.Name()):
		case !c.Leaf() || c.Repeated():
			f.nested = append(f.nested, c.Name())
		default:
			column := &parquetColumn{name: c.Name(), pages: pageReader{file: stored, column: c, groups: file.Metadata().RowGroups}}
			if column.spell, err = parquetSpeller(c.Type(), leaves[c.Index()], annotations[c.Name()]); err != nil {
				return nil, fmt.Errorf("column %q: %w", c.Name(), err)
			}
			if column.spell == nil {
				column.spell, column.isText = spellBytes, true
			}
			column.storage = data.Storage{IsInstant: !column.isText, SecondsPerCount: annotations[c.Name()].durationUnit.Seconds()}
			f.columns = append(f.columns, column)
		}
	}
	place := func(c *parquetColumn) int { return cmp.Or(annotations[c.name].indexLevel, math.MaxInt) }
	slices.SortStableFunc(f.columns, func(a, b *parquetColumn) int { return cmp.Compare(place(a), place(b)) })
	if len(f.columns) == 0 {
		return nil, errors.New("the Parquet file has no column of plain values")
	}
	return f, nil
}

func checkRowCounts(metadata *format.FileMetaData) error {
	var rows int64
	for _, group := range metadata.RowGroups {
		if group.NumRows < 0 {
			return fmt.Errorf("a row group has %d rows", group.NumRows)
		}
		rows += group.NumRows
	}
	if rows != metadata.NumRows || rows < 0 {
		return fmt.Errorf("it should have %d rows, but its row groups have %d", metadata.NumRows, rows)
	}
	return nil
}

// parquetColumn is a column of one file, or a partition's value.
type parquetColumn struct {
	name    string
	isText  bool
	storage data.Storage

	isConstant bool
	constant   string

	spell valueSpeller
	pages pageReader
	page  page
}

// fill gives the parser the next rows. values is room to work in.
func (c *parquetColumn) fill(ctx context.Context, parser *data.Parser, rows int, values []parquet.Value) (err error) {
	if c.isConstant {
		for range rows {
			parser.Add(c.constant)
		}
		return nil
	}
	var cell []byte
	for rows > 0 && ctx.Err() == nil {
		if c.page.rows == 0 {
			if c.page, err = c.pages.next(); err != nil {
				return err
			}
		}
		batch := values[:min(rows, c.page.rows, len(values))]
		if err := c.page.read(batch); err != nil {
			return err
		}
		for _, v := range batch {
			cell = cell[:0]
			if !v.IsNull() {
				cell = c.spell(cell, v)
			}
			parser.Add(borrow(cell))
		}
		rows -= len(batch)
	}
	return nil
}
