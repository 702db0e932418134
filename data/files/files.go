// Package files reads tables from delimited text, xlsx, Parquet, JSON, ARFF, libsvm, npy
// and IDX, gzipped or not. The format is found from the content, never from the file's name.
package files

import (
	"context"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/xigua-nn/xigua/data"
)

// Limits on what is read. Input beyond them is refused.
const (
	maxColumns       = 100_000
	maxCells         = 1_000_000_000 // in one table
	maxRowBytes      = 4 << 20
	maxArrayBytes    = 8 << 30
	maxWorkbookBytes = 1 << 30 // unzipped
	maxSheetCells    = 50_000_000
	maxDepth         = 32   // of JSON objects, and of folders
	maxKeyBytes      = 1000 // in JSON, with the keys of the objects around it
)

// blockCells is the size of the tables that [Blocks] yields. A pixel counts as a cell.
const blockCells = 250_000

var errTooManyCells = fmt.Errorf("the table has more than the limit of %d cells", maxCells)

// ReadFile is [Read] for the file at path, or for a folder of Parquet files.
func ReadFile(ctx context.Context, path string, options Options) (*data.Table, error) {
	return only(fileTables(ctx, path, options, wholeTable))
}

// Read reads a table, with its rows in the order of the file. Images give one
// column called "image", and IDX labels one called "label". Totals, subtotals, repeats
// of the header and notes under the table are left out.
func Read(ctx context.Context, r io.Reader, options Options) (*data.Table, error) {
	return only(tables(ctx, r, options, wholeTable))
}

// FileBlocks is [Blocks] for the file at path, or for a folder of Parquet files.
func FileBlocks(ctx context.Context, path string, options Options) iter.Seq2[*data.Table, error] {
	return fileTables(ctx, path, options, blockCells)
}

// Blocks is [Read] in constant memory: it yields the rows in order, as tables
// of about 250,000 cells, and ends at the first error. Errors about a cell
// count rows from the start of the file.
//
// A column's kind is found anew in each block, so fit encoders on a whole table
// and use blocks to predict. A row of totals stays, since it shows only once all rows
// are read. A workbook is held in memory. Parquet, JSON, libsvm, and npy in Fortran
// order, are copied to a temporary file unless r can seek.
func Blocks(ctx context.Context, r io.Reader, options Options) iter.Seq2[*data.Table, error] {
	return tables(ctx, r, options, blockCells)
}

// wholeTable is the size of block that asks for all rows at once.
const wholeTable = 0

func only(tables iter.Seq2[*data.Table, error]) (table *data.Table, err error) {
	tables(func(t *data.Table, e error) bool {
		table, err = t, e
		return false
	})
	return table, err
}

func fileTables(ctx context.Context, path string, options Options, cells int) iter.Seq2[*data.Table, error] {
	return func(yield func(*data.Table, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		open := func(in *input, options Options) (*source, error) { return in.open(file, options) }
		if info, err := file.Stat(); err == nil && info.IsDir() {
			open = func(in *input, options Options) (*source, error) { return openFolder(in, path, options) }
		}
		for table, err := range sourceTables(ctx, open, options, cells) {
			if err != nil {
				err = fmt.Errorf("%s: %w", path, err)
			}
			if !yield(table, err) {
				return
			}
		}
	}
}

func tables(ctx context.Context, r io.Reader, options Options, cells int) iter.Seq2[*data.Table, error] {
	return sourceTables(ctx, func(in *input, options Options) (*source, error) { return in.open(r, options) }, options, cells)
}

func sourceTables(ctx context.Context, open func(*input, Options) (*source, error), options Options, cells int) iter.Seq2[*data.Table, error] {
	return func(toCaller func(*data.Table, error) bool) {
		in, options := &input{ctx: ctx}, options
		defer in.close()
		options.Note = guardedNote(&in.relay, options.Note)
		yield := func(table *data.Table, err error) bool {
			in.relay.Resume()
			return toCaller(table, err)
		}
		s, err := open(in, options)
		if err == nil && options.Labels != "" {
			s, err = withLabels(in, s, options)
		}
		if err != nil {
			yield(nil, err)
			return
		}
		if cells == wholeTable {
			yield(s.readWhole(ctx, options))
			return
		}
		rows := max(1, cells/s.width)
		for isFirst := true; ; isFirst = false {
			table, err := s.read(rows)
			in.relay.Resume()
			if err == nil && table.Len() == 0 && !isFirst {
				return
			}
			if isWhole := err == nil && isFirst && table.Len() < rows; isWhole && s.mayHaveTotals {
				options.EveryRow = true
				_, err = findTotals(ctx, table, options) // for the note
			}
			if !yield(table, err) || err != nil || table.Len() < rows {
				return
			}
		}
	}
}
