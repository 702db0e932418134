package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/xigua-nn/xigua/data"
)

// parquetPart is one of the files that hold a table.
type parquetPart struct {
	name       string // within its folder; empty for a file on its own
	partitions []partition
	open       func() (*io.SectionReader, error) // may close the part that was opened before
}

// partition is a column whose value a folder's name gives, as year=2024 does.
type partition struct{ name, value string }

func openParquet(in *input, options Options) (*source, error) {
	stored, err := in.randomAccess(0)
	if err != nil {
		return nil, err
	}
	return openParquetParts(in.ctx, []parquetPart{{open: func() (*io.SectionReader, error) { return stored, nil }}}, options)
}

// load opens a part. Its partitions come first, so that the last column is the one that the file has last.
func (p parquetPart) load() (*parquetFile, error) {
	stored, err := p.open()
	if err != nil {
		return nil, err
	}
	file, err := openParquetFile(stored)
	if err != nil {
		return nil, p.named(err)
	}
	for _, key := range slices.Backward(p.partitions) {
		if !slices.Contains(file.names(), key.name) {
			file.columns = slices.Insert(file.columns, 0, &parquetColumn{name: key.name, isConstant: true, constant: key.value})
		}
	}
	return file, nil
}

func (p parquetPart) named(err error) error {
	if p.name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", p.name, err)
}

func (f *parquetFile) names() []string {
	names := make([]string, len(f.columns))
	for i, c := range f.columns {
		names[i] = c.name
	}
	return names
}

// arrange puts the columns in the order of names, and reports whether it has just those.
func (f *parquetFile) arrange(names []string) bool {
	places := make(map[string]int, len(names))
	for i, name := range names {
		places[name] = i
	}
	slices.SortStableFunc(f.columns, func(a, b *parquetColumn) int { return cmp.Compare(places[a.name], places[b.name]) })
	return slices.Equal(f.names(), names)
}

func openParquetParts(ctx context.Context, parts []parquetPart, options Options) (*source, error) {
	first, err := parts[0].load()
	if err != nil {
		return nil, err
	}
	r := &parquetReader{ctx: ctx, names: first.names(), parts: parts}
	if len(r.names) > maxColumns {
		return nil, errWideRow
	}
	rows := first.rows
	for _, part := range parts[1:] { // a part that does not fit is refused before any row is given
		file, err := r.load(part)
		if err != nil {
			return nil, err
		}
		rows += file.rows
	}
	if rows == 0 && !options.EveryRow {
		return nil, errors.New("the Parquet file has no rows")
	}
	for _, name := range first.nested {
		options.note("skipped column %q, which holds lists or nested values", name)
	}
	if count := slices.IndexFunc(first.columns, func(c *parquetColumn) bool { return !c.isConstant }); count > 0 {
		options.note("the folders' names give the first columns, %q; the last column is %q", r.names[:count], r.names[len(r.names)-1])
	}
	if r.parsers, err = options.newParsers(r.names, options.Decimal, data.Stated); err != nil {
		return nil, err
	}
	for i, c := range first.columns {
		if !c.isText {
			r.parsers[i].Decimal = '.'
		}
		r.parsers[i].Storage = c.storage
	}
	s := parsedSource(r.parsers, options, r.fill)
	s.rows, s.mayHaveTotals = rows, true
	return s, nil
}

// parquetReader reads parts one after another.
type parquetReader struct {
	ctx     context.Context
	names   []string
	parsers []data.Parser
	parts   []parquetPart // not yet begun

	part     parquetPart
	file     *parquetFile
	rowsLeft int64 // in that file
}

func (r *parquetReader) load(part parquetPart) (*parquetFile, error) {
	file, err := part.load()
	if err := cmp.Or(err, r.ctx.Err()); err != nil {
		return nil, err
	}
	if !file.arrange(r.names) {
		return nil, part.named(fmt.Errorf("its columns are %.40q, but those of the first part are %.40q", file.names(), r.names))
	}
	return file, nil
}

func (r *parquetReader) fill(rows int) (err error) {
	for rows > 0 && (r.rowsLeft > 0 || len(r.parts) > 0) {
		if r.rowsLeft == 0 {
			r.part, r.parts = r.parts[0], r.parts[1:]
			if r.file, err = r.load(r.part); err != nil {
				return err
			}
			r.rowsLeft = r.file.rows
		}
		count := int(min(int64(rows), r.rowsLeft))
		if err := r.fillFromFile(count); err != nil {
			return r.part.named(err)
		}
		rows, r.rowsLeft = rows-count, r.rowsLeft-int64(count)
	}
	return nil
}

func (r *parquetReader) fillFromFile(rows int) error {
	return shareColumns(len(r.names), func(from, to int) error {
		values := make([]parquet.Value, 1024)
		for i := from; i < to; i++ {
			if err := r.file.columns[i].fill(r.ctx, &r.parsers[i], rows, values); err != nil {
				return fmt.Errorf("column %q: the Parquet file is damaged or of an unknown form: %w", r.names[i], err)
			}
		}
		return r.ctx.Err()
	}).Wait()
}
